//! Counts recent aborts, and halts a limit that has had too many.

use std::collections::BTreeMap;

use jiff::Timestamp;
use rollweir_api::StringMap;
use rollweir_engine::rollout::{Gate, GateKind};

use crate::member::Id;
use crate::orders::Brake;
use crate::rules::Limit;

/// How many of the aborted Rollouts a brake names.
const MAX_NAMED: usize = 5;

#[derive(Debug, Default)]
pub struct Brakes {
    /// Each Rollout's last abort. It still counts once the Rollout is mended or gone.
    aborts: BTreeMap<Id, (Timestamp, StringMap)>,
    /// By their limits' names.
    stored: BTreeMap<String, Brake>,
    /// Those that we have set off, until the store shows them.
    pub unstored: BTreeMap<String, Brake>,
}

impl Brakes {
    pub fn note_abort(&mut self, id: &Id, labels: &StringMap, time: Timestamp) {
        self.aborts.insert(id.clone(), (time, labels.clone()));
    }

    pub fn set_stored(&mut self, stored: BTreeMap<String, Brake>, now: Timestamp) {
        self.unstored.retain(|limit, ours| stored.get(limit).is_none_or(|it| it.halted_at != ours.halted_at));
        // One that is deleted was resumed by that, and its aborts must not set it off again.
        let deleted = std::mem::replace(&mut self.stored, stored);
        for (limit, brake) in deleted {
            self.stored.entry(limit).or_insert(Brake { resumed_at: brake.resumed_at.or(Some(now)), ..brake });
        }
    }

    pub fn check(&mut self, limits: &[Limit], now: Timestamp) {
        let is_within = |time: Timestamp, span| time.checked_add(span).is_ok_and(|end| now < end);
        let longest = limits.iter().filter_map(|limit| Some(limit.halt_after?.within)).max().unwrap_or_default();
        self.aborts.retain(|_, (time, _)| is_within(*time, longest));
        self.unstored.retain(|name, _| limits.iter().any(|limit| limit.name == *name && limit.halt_after.is_some()));
        for limit in limits {
            let Some(rule) = limit.halt_after.filter(|_| self.halted(limit).is_none()) else { continue };
            // The clock of whoever resumed may trail ours.
            let resumed_at = self.stored.get(&limit.name).and_then(|it| it.resumed_at.max(Some(it.halted_at)));
            let counted = self.aborts.iter().filter(|(id, (time, labels))| {
                Some(*time) > resumed_at && is_within(*time, rule.within) && limit.covers(&id.namespace, labels)
            });
            if counted.clone().count() >= rule.failures as usize {
                let aborted = counted.take(MAX_NAMED).map(|(id, _)| format!("{}/{}", id.namespace, id.name)).collect();
                self.unstored.insert(limit.name.clone(), Brake { halted_at: now, aborted, resumed_at: None });
            }
        }
    }

    pub fn halted(&self, limit: &Limit) -> Option<&Brake> {
        let brake = self.unstored.get(&limit.name).or(self.stored.get(&limit.name));
        brake.filter(|brake| brake.is_halted() && limit.halt_after.is_some())
    }

    /// It names no Rollout, as the reader may have no right to know of other namespaces.
    pub fn gate(&self, limits: &[Limit], namespace: &str, labels: &StringMap) -> Option<Gate> {
        let name = &limits.iter().find(|limit| self.halted(limit).is_some() && limit.covers(namespace, labels))?.name;
        let message = format!("too many updates have aborted, and the limit {name} starts none until it is resumed");
        Some(Gate { kind: GateKind::Brake, message })
    }
}
