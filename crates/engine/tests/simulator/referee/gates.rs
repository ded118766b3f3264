//! Judges a fleet after each event: no limit is exceeded, no share rises in a closed window, and no member of a group
//! is a step ahead (rule M).

use std::time::Duration;

use jiff::Timestamp;
use rollweir_api::{ConditionType, Rollout};

use crate::controller::MAX_CACHE_LAG_MILLIS;
use crate::fleet::{Fleet, Seat};
use crate::router::MAX_CALL_MILLIS;
use crate::story::Style;
use crate::world::World;

/// From a write to the last decision that may not know of it.
const LAG: Duration = Duration::from_millis(MAX_CACHE_LAG_MILLIS + 200);

type Measure = fn(&Seat) -> u64;

/// What the referee keeps in mind of one Rollout.
#[derive(Default)]
pub struct Watch {
    /// Whether the user has ever asked for what no gate holds. It is then no longer judged.
    pub was_let_through: bool,
    pub was_resized: bool,
    /// The hash and the step index of the update in flight, and since when.
    position: Option<((String, usize), Timestamp)>,
    share: (String, i32),
}

fn position(Rollout { status, .. }: &Rollout) -> Option<(String, usize)> {
    let reason = status.condition(&ConditionType::Progressing).map_or("", |it| &it.reason);
    let is_in_flight = !status.is_fully_promoted() && !["RolloutQueued", "RolloutAborted"].contains(&reason);
    is_in_flight.then(|| (status.current_pod_hash.clone(), status.current_step_index.unwrap_or(0) as usize))
}

impl World {
    /// The weight of the revision that is not stable yet or, without a router, its pods.
    fn share(&self) -> (String, i32) {
        let status = &self.cluster.rollout().status;
        let hash = &status.current_pod_hash;
        let share = match self.story.style {
            _ if status.is_fully_promoted() => 0,
            Style::Plain | Style::PlainWithServices => self.cluster.revision(hash).map_or(0, |set| set.spec.replicas),
            _ => self.carrying(&self.router.written).iter().filter(|it| it.hash == *hash).map(|it| it.weight).sum(),
        };
        (hash.clone(), share)
    }
}

impl Fleet {
    /// `requests` is how many this Rollout had made before the event.
    pub fn judge(&mut self, index: usize, requests: usize) {
        let Seat { world, watch, .. } = &mut self.seats[index];
        let (position, share) = (position(world.cluster.rollout()), world.share());
        let (earlier, earlier_share) =
            (watch.position.clone().map(|(it, _)| it), std::mem::replace(&mut watch.share, share.clone()));
        if position != earlier {
            watch.position = position.clone().map(|it| (it, self.now));
        }
        if watch.was_let_through {
            return;
        }
        let is_plain = matches!(world.story.style, Style::Plain | Style::PlainWithServices);
        let has_risen = share.0 == earlier_share.0 && share.1 > earlier_share.1 && !(is_plain && watch.was_resized);
        let has_created = world.requests[requests..].iter().any(|it| it.starts_with("create ReplicaSet"));
        let has_started = position.is_some() && position.as_ref().map(|it| &it.0) != earlier.as_ref().map(|it| &it.0);
        let is_gated = world.controller.clearance.is_some();
        let fault = match &position {
            None if has_created && is_gated => Some("an update that waits has made a ReplicaSet".to_owned()),
            _ if has_started && self.is_closed_for(Duration::ZERO) => {
                Some("an update started in a closed window".into())
            }
            _ if has_risen && self.is_closed_for(Duration::from_millis(MAX_CALL_MILLIS)) => {
                Some(format!("the share rose from {} to {} in a closed window", earlier_share.1, share.1))
            }
            Some(_) if earlier.is_none() => self.exceeded_limit(index),
            Some((_, step)) if earlier.is_some_and(|(_, last)| last < *step) => self.member_behind(index, *step),
            _ => None,
        };
        fault.into_iter().for_each(|why| self.seats[index].world.fail("M", why));
    }

    fn is_closed_for(&self, span: Duration) -> bool {
        let time = |key: &str| self.releases["windows"][0][key].as_str().map(|it| it.parse::<Timestamp>().unwrap());
        time("from").zip(time("until")).is_some_and(|(from, until)| from + span <= self.now && self.now < until)
    }

    fn exceeded_limit(&self, index: usize) -> Option<String> {
        let own = &self.seats[index];
        self.releases["limits"].as_array()?.iter().find_map(|limit| {
            let is_counted = |it: &&Seat| {
                it.watch.position.is_some()
                    && !it.watch.was_let_through
                    && (limit["per"] != "namespace" || it.namespace == own.namespace)
            };
            let counted: Vec<_> = self.seats.iter().filter(is_counted).collect();
            let surge = |it: &Seat| {
                let spec = &it.world.cluster.rollout().spec;
                let keeps_stable =
                    spec.canary().is_none_or(|it| it.traffic_routing.is_some() && !it.dynamic_stable_scale);
                if keeps_stable && !it.watch.was_resized { spec.replicas() as u64 } else { 0 }
            };
            let measures: [(&str, Measure); 2] = [("maxActive", |_| 1), ("maxSurgePods", surge)];
            measures.into_iter().find_map(|(key, measure)| {
                let taking: Vec<_> = counted.iter().filter(|it| measure(it) > 0).collect();
                let count: u64 = taking.iter().map(|it| measure(it)).sum();
                // What is larger than the limit goes alone.
                let is_alone =
                    taking.windows(2).all(|pair| pair[0].group.is_some() && is_in_group_of(pair[0], pair[1]));
                (count > limit[key].as_u64()? && !is_alone).then(|| format!("{key} is exceeded, with {count}"))
            })
        })
    }

    fn member_behind(&self, index: usize, step: usize) -> Option<String> {
        let own = self.seats.get(index).filter(|it| it.group.is_some())?;
        let is_last = step >= own.world.cluster.rollout().spec.steps().len();
        let others = self.seats.iter().enumerate().filter(|(at, it)| *at != index && is_in_group_of(it, own));
        others.filter(|(_, it)| !it.watch.was_let_through).find_map(|(at, other)| {
            let ((_, reached), _) = other.watch.position.as_ref().filter(|(_, since)| *since + LAG < self.now)?;
            let rollout = other.world.cluster.rollout();
            let count = rollout.spec.steps().len();
            let waits_for_user =
                rollout.current_step().and_then(|it| it.pause.as_ref()).is_some_and(|it| it.duration.is_none())
                    && !rollout.status.pause_conditions.is_empty();
            let finished = reached + usize::from(!waits_for_user);
            (finished < if is_last { count } else { step.min(count) })
                .then(|| format!("step {step} began with {at} at {reached}"))
        })
    }
}

fn is_in_group_of(seat: &Seat, other: &Seat) -> bool {
    (seat.namespace, seat.group) == (other.namespace, other.group)
}
