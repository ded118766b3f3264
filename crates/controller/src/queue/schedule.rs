//! The queue's rules, free of clocks and tasks.
//!
//! An object has at most one entry. Waking it twice keeps the higher urgency and its earlier place; equal urgencies
//! are first in, first out. An object that is being worked on is not handed out again until that work has finished.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use tokio::time::Instant;

use crate::key::Key;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    /// An abort or a change of replicas.
    Urgent,
    /// Any other change that matters, or a deadline.
    Normal,
    /// What can wait its turn, such as the first look at an object after a start.
    Low,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    urgency: Urgency,
    arrival: u64,
}

#[derive(Clone, Copy, Debug)]
enum Entry {
    Sleeping { due: Instant },
    Ready { place: Place, since: Instant },
    Working { woken: Option<Urgency> },
}

#[derive(Debug, Default)]
pub struct Schedule {
    entries: HashMap<Key, Entry>,
    ready: BTreeMap<Place, Key>,
    sleeping: BTreeSet<(Instant, Key)>,
    arrivals: u64,
}

impl Schedule {
    pub fn wake(&mut self, key: &Key, urgency: Urgency, now: Instant) {
        self.arrivals += 1;
        let (mut place, mut since) = (Place { urgency, arrival: self.arrivals }, now);
        match self.entries.get_mut(key) {
            Some(Entry::Working { woken }) => {
                *woken = Some(woken.map_or(urgency, |earlier| earlier.min(urgency)));
                return;
            }
            Some(Entry::Ready { place: earlier, since: waiting }) => {
                self.ready.remove(earlier);
                place = Place { urgency: earlier.urgency.min(urgency), arrival: earlier.arrival };
                since = *waiting;
            }
            Some(Entry::Sleeping { due }) => {
                self.sleeping.remove(&(*due, key.clone()));
            }
            None => {}
        }
        self.entries.insert(key.clone(), Entry::Ready { place, since });
        self.ready.insert(place, key.clone());
    }

    /// The next object to work on, and since when it has been ready.
    pub fn take(&mut self, now: Instant) -> Option<(Key, Instant)> {
        while let Some((due, key)) = self.sleeping.first().filter(|(due, _)| *due <= now).cloned() {
            self.wake(&key, Urgency::Normal, due);
        }
        let (_, key) = self.ready.pop_first()?;
        match self.entries.insert(key.clone(), Entry::Working { woken: None }) {
            Some(Entry::Ready { since, .. }) => Some((key, since)),
            _ => Some((key, now)),
        }
    }

    /// Forgets the wakes of an object being worked on, because its worker is about to look at it afresh.
    pub fn acknowledge(&mut self, key: &Key) {
        if let Some(Entry::Working { woken }) = self.entries.get_mut(key) {
            *woken = None;
        }
    }

    pub fn finish(&mut self, key: &Key, due: Option<Instant>, now: Instant) {
        match (self.entries.remove(key), due) {
            (Some(Entry::Working { woken: Some(urgency) }), _) => self.wake(key, urgency, now),
            (_, Some(due)) => {
                self.entries.insert(key.clone(), Entry::Sleeping { due });
                self.sleeping.insert((due, key.clone()));
            }
            (_, None) => {}
        }
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.sleeping.first().map(|(due, _)| *due)
    }

    /// Objects that are due and not yet being worked on.
    pub fn depth(&self) -> usize {
        self.ready.len()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn key(name: &str) -> Key {
        Key::new("shop", name)
    }

    fn drain(schedule: &mut Schedule, now: Instant) -> Vec<String> {
        std::iter::from_fn(|| schedule.take(now)).map(|(key, _)| key.name().to_owned()).collect()
    }

    #[test]
    fn urgent_objects_go_first_and_equals_keep_their_order() {
        let (mut schedule, now) = (Schedule::default(), Instant::now());
        for (name, urgency) in
            [("idle", Urgency::Low), ("a", Urgency::Normal), ("b", Urgency::Normal), ("abort", Urgency::Urgent)]
        {
            schedule.wake(&key(name), urgency, now);
        }
        assert_eq!(drain(&mut schedule, now), ["abort", "a", "b", "idle"]);
    }

    #[test]
    fn a_second_wake_keeps_one_entry_with_the_higher_urgency_and_the_earlier_place() {
        let (mut schedule, now) = (Schedule::default(), Instant::now());
        schedule.wake(&key("a"), Urgency::Low, now);
        schedule.wake(&key("b"), Urgency::Normal, now);
        schedule.wake(&key("a"), Urgency::Normal, now);
        schedule.wake(&key("a"), Urgency::Low, now);
        assert_eq!(schedule.depth(), 2);
        assert_eq!(drain(&mut schedule, now), ["a", "b"]);
    }

    #[test]
    fn a_wake_during_work_waits_for_that_work_unless_the_worker_saw_it() {
        let (mut schedule, now) = (Schedule::default(), Instant::now());
        for name in ["missed", "seen"] {
            schedule.wake(&key(name), Urgency::Normal, now);
            schedule.take(now);
            schedule.wake(&key(name), Urgency::Normal, now);
        }
        assert!(schedule.take(now).is_none());
        schedule.acknowledge(&key("seen"));
        schedule.finish(&key("missed"), None, now);
        schedule.finish(&key("seen"), None, now);
        assert_eq!(drain(&mut schedule, now), ["missed"]);
    }

    #[test]
    fn a_deadline_fires_once_and_an_earlier_wake_replaces_it() {
        let (mut schedule, now) = (Schedule::default(), Instant::now());
        let due = now + Duration::from_secs(30);
        schedule.finish(&key("timed"), Some(due), now);
        schedule.finish(&key("woken"), Some(due), now);
        assert_eq!((schedule.depth(), schedule.next_due()), (0, Some(due)));

        schedule.wake(&key("woken"), Urgency::Normal, now);
        assert_eq!(drain(&mut schedule, now), ["woken"]);
        schedule.finish(&key("woken"), None, now);
        assert_eq!(drain(&mut schedule, due), ["timed"]);
        schedule.finish(&key("timed"), None, due);
        assert!(schedule.entries.is_empty() && schedule.next_due().is_none());
    }
}
