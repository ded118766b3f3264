//! Follows the fleet, and works out each update's clearance.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use rollweir_api::Rollout;
use rollweir_engine::rollout::{Clearance, Gate, Mark, Stage, Standing, Start};

use crate::brakes::Brakes;
use crate::closures::Closures;
use crate::groups::{self, Group};
use crate::line::{Line, Turns};
use crate::member::{self, Id, Member, Members};
use crate::orders::{Brake, Orders};
use crate::report::{LimitReport, Queued, Report, WindowReport};
use crate::rules::Rules;

#[derive(Debug, Default)]
pub struct Gatekeeper {
    rules: Rules,
    orders: Orders,
    members: Members,
    closures: Closures,
    brakes: Brakes,
    turns: Turns,
    counts: Vec<LimitReport>,
    /// When the clock alone next changes a decision.
    next_change: Option<Timestamp>,
}

type Verdicts = BTreeMap<Id, (Clearance, Option<usize>)>;

impl Gatekeeper {
    /// Show it every Rollout again after this, as others may now be covered.
    pub fn configure(&mut self, rules: Rules, orders: Orders, now: Timestamp) {
        self.brakes.set_stored(orders.brakes.clone(), now);
        (self.rules, self.orders, self.closures) = (rules, orders, Closures::default());
    }

    fn covers(&self, rollout: &Rollout, now: Timestamp) -> bool {
        let (namespace, labels) = (&rollout.metadata.namespace, &rollout.metadata.labels);
        !rollout.metadata.is_deleting()
            && (member::group(labels).is_some()
                || self.rules.limits.iter().any(|limit| limit.covers(namespace, labels))
                || self.rules.windows.iter().any(|window| window.covers(namespace, labels))
                || self.orders.freezes.values().any(|it| it.is_in_force(now) && it.covers(namespace, labels)))
    }

    /// Takes in a Rollout as it is stored. This and the next two say whether a new decision is due.
    pub fn see(&mut self, rollout: &Rollout, now: Timestamp) -> bool {
        if !self.covers(rollout, now) {
            return !self.members.is_empty() && self.forget(&Id::of(rollout));
        }
        let (id, standing) = (Id::of(rollout), Standing::of(rollout));
        let is_news = match self.members.get_mut(&id) {
            Some(member) => member.update(rollout, standing, now),
            None => {
                let member = Member::new(rollout, standing, now);
                !member.is_idle() && self.members.insert(id.clone(), member).is_none()
            }
        };
        if let Some(Member { aborted_at: Some(time), labels, .. }) = self.members.get(&id) {
            self.brakes.note_abort(&id, labels, *time);
        }
        is_news
    }

    /// Takes in what a pass over this Rollout was ready for.
    pub fn hear(&mut self, rollout: &Rollout, asks: Option<Mark>, now: Timestamp) -> bool {
        let id = Id::of(rollout);
        if !self.covers(rollout, now) || (asks != Some(Mark::Start) && !self.members.contains_key(&id)) {
            return false;
        }
        let member = self.members.entry(id).or_insert_with(|| Member::new(rollout, Standing::of(rollout), now));
        member.ask(asks, now) && (member.group().is_some() || asks.is_none_or(|mark| mark == Mark::Start))
    }

    pub fn forget(&mut self, id: &Id) -> bool {
        self.members.remove(id).is_some()
    }

    /// None where no gate applies.
    pub fn clearance(&self, rollout: &Rollout, now: Timestamp) -> Option<Clearance> {
        let known = || self.members.get(&Id::of(rollout)).map(|member| member.clearance.clone());
        self.covers(rollout, now).then(|| known().unwrap_or_default())
    }

    /// When to decide again even if nothing is seen or heard.
    pub fn next_change(&self) -> Option<Timestamp> {
        self.next_change
    }

    /// The brakes that were set off, by their limits' names, and that the caller has yet to store.
    pub fn unstored_brakes(&self) -> &BTreeMap<String, Brake> {
        &self.brakes.unstored
    }

    /// Gives the Rollouts that need a pass, as their clearances have changed.
    pub fn decide(&mut self, now: Timestamp) -> Vec<Id> {
        self.members.values_mut().for_each(|member| _ = member.reserved_until.take_if(|until| *until <= now));
        self.members.retain(|_, member| !member.is_idle());
        self.brakes.check(&self.rules.limits, now);
        self.next_change = self.closures.refresh(&self.rules.windows, &self.orders, now);

        let mut changed = Vec::new();
        for (id, (clearance, place)) in self.verdicts(now) {
            let Some(member) = self.members.get_mut(&id) else { continue };
            if clearance.start == Start::Granted && !matches!(member.standing.stage, Stage::Running(_)) {
                member.reserve(now);
            }
            if gist(&clearance) != gist(&member.clearance) {
                changed.push(id);
            }
            (member.clearance, member.place) = (clearance, place);
        }
        // This comes last, as those that were just admitted must already be waited for.
        let locksteps: Vec<_> = groups::all(&self.members).iter().flat_map(Group::locksteps).collect();
        for (id, lockstep) in locksteps {
            if let Some(member) = self.members.get_mut(&id).filter(|it| it.clearance.lockstep != lockstep) {
                member.clearance.lockstep = lockstep;
                changed.push(id);
            }
        }
        let lapses = self.members.values().filter_map(|member| member.reserved_until);
        self.next_change = lapses.chain(self.next_change).min();
        changed
    }

    fn verdicts(&mut self, now: Timestamp) -> Verdicts {
        let (groups, mut verdicts, mut in_line) = (groups::all(&self.members), Verdicts::new(), Vec::new());
        let Self { rules, orders, closures, brakes, .. } = self;
        for group in &groups {
            // What holds one member holds them all.
            let updating = group.members.iter().filter(|(_, it)| it.asks_to_start() || it.has_place());
            let closed = (updating.clone().filter(|(_, it)| it.asks_to_start() || !it.standing.is_exempt))
                .find_map(|(id, it)| closures.gate((&rules.windows, orders), &id.namespace, &it.labels, now));
            let halted = || {
                let mut asking = updating.clone().filter(|(_, it)| it.asks_to_start());
                asking.find_map(|(id, it)| brakes.gate(&rules.limits, &id.namespace, &it.labels))
            };
            let (barred, gathering) = (closed.clone().or_else(halted), group.gathering(rules.group_wait, now));
            self.next_change = self.next_change.into_iter().chain(gathering.as_ref().map(|(until, _)| *until)).min();
            let barred = barred.or(gathering.map(|(_, gate)| gate));
            in_line.extend((barred.is_none() && group.in_line().next().is_some()).then_some((group, 0)));
            verdicts.extend(clearances(group, closed, barred));
        }

        self.turns.sort(&mut in_line);
        let mut line = Line::new(&self.rules.limits, self.members.iter());
        for (group, _) in in_line {
            let admitted = line.admit(group);
            if admitted.is_ok() {
                self.turns.serve(group.namespace);
            }
            for (id, _) in group.in_line() {
                let (Some((clearance, place)), Err((gate, at))) = (verdicts.get_mut(id), &admitted) else { continue };
                (clearance.start, *place) = (Start::Held(gate.clone().with_place(*at)), Some(*at));
            }
        }
        self.counts = line.report();
        let busy: BTreeSet<_> = self.members.keys().map(|id| id.namespace.as_str()).collect();
        self.turns.retain(|namespace| busy.contains(namespace));
        verdicts
    }

    pub fn report(&self, now: Timestamp) -> Report {
        let halted =
            |name: &str| self.brakes.halted(self.rules.limits.iter().find(|limit| limit.name == name)?).cloned();
        let limits = self.counts.iter().map(|it| LimitReport { halted: halted(&it.name), ..it.clone() }).collect();
        let windows = self.rules.windows.iter().map(|window| {
            let state = window.state(now);
            WindowReport { name: window.name.clone(), closed: state.is_closed, until: state.until }
        });
        let queued = self.members.iter().filter_map(|(id, member)| {
            let Start::Held(gate) = &member.clearance.start else { return None };
            let (reason, message) = (gate.kind.reason().to_owned(), Gate::stem(&gate.message).to_owned());
            Some(Queued {
                namespace: id.namespace.clone(),
                name: id.name.clone(),
                reason,
                message,
                place: member.place,
            })
        });
        let freezes = self.orders.freezes.values().filter(|freeze| freeze.is_in_force(now)).cloned().collect();
        Report { limits, windows: windows.collect(), freezes, queued: queued.collect(), problem: None }
    }
}

/// Each member's clearance, with a start granted unless it is `barred`. The line may yet take that back.
fn clearances(group: &Group, closed: Option<Gate>, barred: Option<Gate>) -> Verdicts {
    let last_abort = group.last_abort();
    let verdict = |member: &Member| {
        let start = match &barred {
            _ if !member.asks_to_start() => Start::Undecided,
            Some(gate) => Start::Held(gate.clone()),
            None => Start::Granted,
        };
        let is_under_way = matches!(member.standing.stage, Stage::Queued | Stage::Running(_));
        let aborted_member = last_abort.filter(|(time, _)| is_under_way && *time >= member.arrived_at);
        let aborted_member = aborted_member.map(|(_, name)| name.to_owned());
        let lockstep = member.clearance.lockstep.clone().filter(|_| group.name.is_some());
        Clearance { start, closed: closed.clone(), lockstep, aborted_member }
    };
    group.members.iter().map(|(id, member)| ((*id).clone(), (verdict(member), None))).collect()
}

/// All of a clearance but its place in line.
fn gist(clearance: &Clearance) -> impl PartialEq {
    let start = match &clearance.start {
        Start::Held(gate) => Err(Gate::stem(&gate.message)),
        other => Ok(*other == Start::Granted),
    };
    (start, &clearance.closed, &clearance.lockstep, &clearance.aborted_member)
}
