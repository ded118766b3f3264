//! Which of two Rollouts keeps a part of an object that both want: the one on record, else the one that came first.

use std::collections::BTreeSet;

use super::claims::Hold;
use super::marks::{Marks, RolloutName};

/// The Rollout that has one of these parts, and that part.
pub(super) fn find<'a>(
    rollout: &RolloutName,
    stakes: &'a BTreeSet<String>,
    marks: &Marks,
    holds: &[Hold],
) -> Option<(RolloutName, &'a str)> {
    let on_record = marks.stakes_of(rollout);
    // Two records overlap only after an edit of the object. Then the names decide, so that both see the same winner.
    let recorded = marks.rollouts().filter(|other| other != rollout).find_map(|other| {
        let theirs = marks.stakes_of(&other);
        let part =
            stakes.iter().find(|part| theirs.contains(*part) && (other < *rollout || !on_record.contains(*part)))?;
        Some((other, part.as_str()))
    });
    recorded.or_else(|| {
        holds.iter().filter(|hold| hold.rollout != *rollout).find_map(|hold| {
            let part = stakes.iter().find(|part| hold.lore.stakes.contains(*part) && !on_record.contains(*part))?;
            Some((hold.rollout.clone(), part.as_str()))
        })
    })
}
