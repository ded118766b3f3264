//! Keeps the updating members of a group in step.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use rollweir_engine::rollout::{Gate, GateKind, Mark, Stage};

use crate::member::{Id, Member, Members};

/// A message names the members that are waited for only when they are this few, as each change of it costs a request.
const MAX_NAMED: usize = 3;

/// The Rollouts of one namespace with one group label, or a Rollout with none.
pub struct Group<'a> {
    pub namespace: &'a str,
    pub name: Option<&'a str>,
    pub members: Vec<(&'a Id, &'a Member)>,
}

pub fn all(members: &Members) -> Vec<Group<'_>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (id, member) in members {
        groups.entry((&*id.namespace, member.group().ok_or(&id.name))).or_default().push((id, member));
    }
    groups.into_iter().map(|((namespace, name), members)| Group { namespace, name: name.ok(), members }).collect()
}

impl<'a> Group<'a> {
    /// For each member, the furthest mark that all other running ones have passed or are ready for. One that waits in
    /// line is not waited for, or two groups could each hold the places that the other needs.
    pub fn locksteps(&self) -> Vec<(Id, Option<(Mark, Gate)>)> {
        let Some(name) = self.name else { return Vec::new() };
        let running = self.members.iter().filter(|(_, it)| it.has_place() && !it.standing.is_exempt);
        let mut marks: Vec<_> = running.map(|(id, member)| (progress(member), id.name.as_str())).collect();
        marks.sort();
        let lockstep = |own: &str| {
            let others = marks.iter().filter(|(_, name)| *name != own).take(MAX_NAMED + 1);
            let (furthest, _) = *others.clone().next()?;
            let last: Vec<_> = others.filter(|(mark, _)| *mark == furthest).map(|(_, name)| *name).collect();
            let whom = if last.len() <= MAX_NAMED { last.join(", ") } else { "the others".to_owned() };
            Some((furthest, Gate { kind: GateKind::Group, message: format!("waiting for {whom} in the group {name}") }))
        };
        // One that is about to follow an abort goes no further meanwhile.
        let stop = || (Mark::Start, Gate { kind: GateKind::Group, message: format!("the group {name} is aborted") });
        let of =
            |id: &Id, it: &Member| it.clearance.aborted_member.as_ref().map(|_| stop()).or_else(|| lockstep(&id.name));
        self.members.iter().map(|(id, member)| ((*id).clone(), of(id, member))).collect()
    }

    /// The member whose abort stands and came last, with its time.
    pub fn last_abort(&self) -> Option<(Timestamp, &'a str)> {
        self.name?;
        self.members.iter().filter_map(|(id, member)| Some((member.aborted_at?, id.name.as_str()))).max()
    }

    pub fn in_line(&self) -> impl Iterator<Item = (&'a Id, &'a Member)> + Clone {
        self.members.iter().copied().filter(|(_, member)| member.asks_to_start() && !member.has_place())
    }

    pub fn has_started(&self) -> bool {
        self.members.iter().any(|(_, member)| member.has_place())
    }

    /// Until when those in line wait for the templates of the rest.
    pub fn gathering(&self, wait: Duration, now: Timestamp) -> Option<(Timestamp, Gate)> {
        let is_whole = self.members.iter().all(|(_, member)| member.asks_to_start() || member.has_place());
        let last =
            self.in_line().map(|(_, member)| member.arrived_at).max().filter(|_| !is_whole && !self.has_started())?;
        let message = format!("waiting a moment for the templates of the others in the group {}", self.name?);
        Some((last.checked_add(wait).ok().filter(|until| *until > now)?, Gate { kind: GateKind::Group, message }))
    }
}

fn progress(member: &Member) -> Mark {
    match member.standing.stage {
        Stage::Running(passed) if !member.asks_to_start() => member.asks.map_or(passed, |asks| asks.max(passed)),
        _ => Mark::Step(0),
    }
}
