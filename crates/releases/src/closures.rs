//! Which window or freeze, if any, is closed to a Rollout.

use std::collections::HashMap;

use jiff::Timestamp;
use rollweir_api::StringMap;
use rollweir_engine::rollout::{Gate, GateKind};

use crate::orders::Orders;
use crate::window::Window;

/// How many closed spans of different windows, each leading into the next, are followed to find the opening.
const MAX_HOPS: usize = 32;

/// Schedules are costly to work out, so their results are kept until one of them changes.
#[derive(Debug, Default)]
pub struct Closures {
    /// By the indices of the windows that cover a Rollout.
    known: HashMap<Vec<usize>, Option<Gate>>,
    valid_until: Option<Timestamp>,
}

impl Closures {
    /// Gives the time at which a window or freeze next opens or closes.
    pub fn refresh(&mut self, windows: &[Window], orders: &Orders, now: Timestamp) -> Option<Timestamp> {
        if self.valid_until.is_none_or(|until| until <= now) {
            // A span with no end in sight is looked at again each day.
            let tomorrow = now.checked_add(jiff::SignedDuration::from_hours(24)).unwrap_or(Timestamp::MAX);
            self.valid_until = windows.iter().map(|window| window.state(now).until.unwrap_or(tomorrow)).min();
            self.known.clear();
        }
        let thaws = orders.freezes.values().filter_map(|freeze| freeze.until).filter(|until| *until > now);
        thaws.chain(self.valid_until).min()
    }

    pub fn gate(
        &mut self,
        (windows, orders): (&[Window], &Orders),
        namespace: &str,
        labels: &StringMap,
        now: Timestamp,
    ) -> Option<Gate> {
        let freezes = orders.freezes.values().filter(|it| it.is_in_force(now) && it.covers(namespace, labels));
        if let Some(freeze) = freezes.max_by_key(|freeze| freeze.until.unwrap_or(Timestamp::MAX)) {
            return Some(Gate { kind: GateKind::Freeze, message: freeze.message() });
        }
        let covering = (0..windows.len()).filter(|index| windows[*index].covers(namespace, labels)).collect();
        let work_out =
            |indices: &Vec<usize>| closed(&indices.iter().map(|index| &windows[*index]).collect::<Vec<_>>(), now);
        self.known.entry(covering).or_insert_with_key(work_out).clone()
    }
}

fn closed(windows: &[&Window], now: Timestamp) -> Option<Gate> {
    let (window, until) = closing(windows, now)?;
    let mut hops = std::iter::successors(until.map(|time| (time, closing(windows, time))), |(_, next)| {
        next.and_then(|(_, until)| until).map(|time| (time, closing(windows, time)))
    })
    .take(MAX_HOPS);
    let opening = hops.find_map(|(time, next)| next.is_none().then_some(time));
    let until = opening.map_or(", with no opening in sight".to_owned(), |time| format!(" until {}", window.show(time)));
    Some(Gate { kind: GateKind::Window, message: format!("the release window {} is closed{until}", window.name) })
}

/// The window that is closed at this time, and until when. Any one that denies is enough, and any one that allows.
fn closing<'a>(windows: &[&'a Window], time: Timestamp) -> Option<(&'a Window, Option<Timestamp>)> {
    let states = windows.iter().map(|window| (*window, window.state(time)));
    let (allowing, denying): (Vec<_>, Vec<_>) = states.partition(|(window, _)| window.allows());
    let first_to_open =
        allowing.iter().min_by_key(|(_, state)| (state.is_closed, state.until.unwrap_or(Timestamp::MAX)));
    denying.iter().chain(first_to_open).find(|(_, state)| state.is_closed).map(|(window, state)| (*window, state.until))
}
