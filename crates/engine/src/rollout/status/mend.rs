//! Replaces the values of a stored status that could not be read.

use jiff::Timestamp;

use crate::plan::EventLevel;
use crate::rollout::draft::Draft;
use crate::rollout::view::View;

/// A time that is lost counts as now, so that no pause or deadline ends early for it.
pub fn mend(view: &View, draft: &mut Draft) {
    let status = &mut draft.status;
    let unreadable = std::mem::take(&mut status.unreadable);
    if unreadable.is_empty() {
        return;
    }
    let pauses = status.pause_conditions.iter_mut().map(|pause| &mut pause.start_time);
    let conditions =
        status.conditions.iter_mut().flat_map(|it| [&mut it.last_update_time, &mut it.last_transition_time]);
    pauses.chain(conditions).filter(|time| **time == Timestamp::UNIX_EPOCH).for_each(|time| *time = view.stamp());
    let fields: Vec<_> = unreadable.iter().map(|pointer| format!("status{}", pointer.replace('/', "."))).collect();
    draft.announce(
        EventLevel::Warning,
        "StatusMended",
        format!("Replaced what could not be read: {}", fields.join(", ")),
    );
}
