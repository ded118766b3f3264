//! Who gets the free places under the limits, and in what order the rest wait.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rollweir_engine::rollout::{Gate, GateKind, Standing, Start};

use crate::groups::Group;
use crate::member::{Id, Member};
use crate::report::LimitReport;
use crate::rules::{Limit, Per};

/// A limit by its index, and the namespace if it counts each apart.
type Counter<'a> = (usize, &'a str);

#[derive(Clone, Copy, Debug, Default)]
struct Load {
    updates: u64,
    pods: u64,
}

#[derive(Debug, Default)]
struct Count {
    taken: Load,
    waiting: usize,
    /// Nobody passes one that does not fit, or small updates would starve a large one.
    is_blocked: bool,
}

pub struct Line<'a> {
    limits: &'a [Limit],
    counts: BTreeMap<Counter<'a>, Count>,
}

/// When each namespace last had an update start, as a serial number.
#[derive(Debug, Default)]
pub struct Turns(BTreeMap<String, u64>);

impl Turns {
    /// Sorts by priority, and then lets namespaces take turns, each in its order of arrival. A group that has begun
    /// without some of its members goes before all.
    pub fn sort(&self, groups: &mut [(&Group, usize)]) {
        let rank = |group: &Group| {
            let priority = group.in_line().map(|(_, member)| member.standing.priority).max();
            (!group.has_started(), Reverse(priority))
        };
        let arrival = |group: &Group| group.in_line().map(|(_, member)| member.arrived_at).min();
        groups.sort_by_cached_key(|(group, _)| arrival(group));
        let mut rounds = BTreeMap::<_, usize>::new();
        for (group, round) in groups.iter_mut() {
            *round = *rounds.entry((group.namespace, rank(group))).and_modify(|it| *it += 1).or_default();
        }
        groups.sort_by_cached_key(|(group, round)| (rank(group), *round, self.0.get(group.namespace).copied()));
    }

    pub fn serve(&mut self, namespace: &str) {
        self.0.insert(namespace.to_owned(), self.0.values().max().map_or(0, |last| last + 1));
    }

    pub fn retain(&mut self, is_busy: impl Fn(&str) -> bool) {
        self.0.retain(|namespace, _| is_busy(namespace));
    }
}

impl<'a> Line<'a> {
    pub fn new(limits: &'a [Limit], members: impl Iterator<Item = (&'a Id, &'a Member)>) -> Self {
        let counts =
            loads(limits, members, held).into_iter().map(|(at, taken)| (at, Count { taken, ..Count::default() }));
        Self { limits, counts: counts.collect() }
    }

    /// Lets all of a group that are in line start, or gives the gate that holds them and their place before it.
    pub fn admit(&mut self, group: &Group<'a>) -> Result<(), (Gate, usize)> {
        // The pods that it still has from an earlier update count already, but must not carry it past a full limit.
        let pods = |it: &Standing| it.surge.saturating_sub(it.surplus).max(it.surge.min(1));
        let added = |it: &Member| Load { updates: 1, pods: pods(&it.standing).into() };
        let needs = loads(self.limits, group.in_line(), added);
        let own = loads(self.limits, group.members.iter().copied(), held);
        let mut refusals = Vec::new();
        for (counter, need) in &needs {
            let (limit, count) = (&self.limits[counter.0], self.counts.entry(*counter).or_default());
            count.is_blocked |= !fits(limit, count.taken, own.get(counter).copied().unwrap_or_default(), *need);
            if count.is_blocked {
                refusals.push((gate(limit), count.waiting + 1));
                count.waiting += need.updates as usize;
            }
        }
        // Staying with the limit that was last named saves a write of the status.
        let was_named = |(gate, _): &&(Gate, usize)| {
            let is_this = |it: &Start| matches!(it, Start::Held(last) if Gate::stem(&last.message) == gate.message);
            group.in_line().any(|(_, member)| is_this(&member.clearance.start))
        };
        if let Some(refusal) = refusals.iter().find(was_named).or(refusals.first()) {
            return Err(refusal.clone());
        }
        needs.into_iter().for_each(|(counter, need)| self.counts.entry(counter).or_default().taken.add(need));
        Ok(())
    }

    pub fn report(&self) -> Vec<LimitReport> {
        let mut reports = Vec::new();
        for (index, Limit { name, max_active, max_surge_pods, .. }) in self.limits.iter().enumerate() {
            let report = |namespace: &str, count: &Count| LimitReport {
                name: name.clone(),
                namespace: namespace.to_owned(),
                active: count.taken.updates,
                max_active: *max_active,
                surge_pods: count.taken.pods,
                max_surge_pods: *max_surge_pods,
                waiting: count.waiting,
                halted: None,
            };
            let busy = self.counts.range((index, "")..(index + 1, ""));
            reports.extend(busy.clone().next().is_none().then(|| report("", &Count::default())));
            reports.extend(busy.map(|((_, namespace), count)| report(namespace, count)));
        }
        reports
    }
}

impl Load {
    fn add(&mut self, other: Self) {
        (self.updates, self.pods) = (self.updates + other.updates, self.pods + other.pods);
    }
}

fn held(member: &Member) -> Load {
    Load { updates: member.has_place().into(), pods: member.pods() }
}

fn loads<'a>(
    limits: &[Limit],
    members: impl Iterator<Item = (&'a Id, &'a Member)>,
    load: impl Fn(&Member) -> Load,
) -> BTreeMap<Counter<'a>, Load> {
    let mut loads = BTreeMap::<_, Load>::new();
    for (id, member) in members {
        let counting =
            limits.iter().enumerate().filter(|(_, it)| it.is_counted() && it.covers(&id.namespace, &member.labels));
        for (index, limit) in counting {
            let namespace = if limit.per == Per::Namespace { id.namespace.as_str() } else { "" };
            loads.entry((index, namespace)).or_default().add(load(member));
        }
    }
    loads
}

/// `own` is the group's part of what is taken. One that is larger than the limit would never fit, and goes alone.
fn fits(limit: &Limit, taken: Load, own: Load, need: Load) -> bool {
    let has_room = |most: Option<u32>, of: fn(Load) -> u64| {
        most.map(u64::from).is_none_or(|most| {
            of(taken) + of(need) <= most || of(need) == 0 || (of(own) + of(need) > most && taken.updates == own.updates)
        })
    };
    has_room(limit.max_active, |load| load.updates) && has_room(limit.max_surge_pods, |load| load.pods)
}

fn gate(limit: &Limit) -> Gate {
    let bounds = [("maxActive", limit.max_active), ("maxSurgePods", limit.max_surge_pods)];
    let bounds: Vec<_> = bounds.into_iter().filter_map(|(key, most)| Some(format!("{key} {}", most?))).collect();
    let each = if limit.per == Per::Namespace { " in each namespace" } else { "" };
    let message = format!("waiting for a place under the limit {} ({}{each})", limit.name, bounds.join(", "));
    Gate { kind: GateKind::Limit, message }
}
