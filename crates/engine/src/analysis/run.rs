//! One pass over an AnalysisRun.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use rollweir_api::analysis::{AnalysisRunSpec, AnalysisRunStatus, CachedRun, Job, LiveRun};
use rollweir_api::{AnalysisPhase, Pod};

use super::jobs::{self, JobPlace, JobSlot, JobState};
use super::memory::RunMemory;
use super::probe::Probe;
use super::run_status;
use super::size::fit_result;
use super::spec::{ReadSpec, SpecProblem, lacking_plugin};
use super::tally::{self, Tally};
use crate::plan::{Effect, EventLevel, Kind, Lane, Plan};
use crate::plugins::KnownPlugins;
use crate::time::{later, whole_seconds};
use crate::write::{action, delete};

/// How often the deletion of a Job may fail before the run ends without it. The Job then goes with the run.
const DELETION_TRIES: u32 = 5;
/// A metric goes on measuring while its writes wait, up to this many results.
const MAX_UNSAVED: usize = 10;
/// How long a failed run waits for its other metrics' replies. Any other verdict waits in full, as they could be worse.
const STRAGGLER_GRACE: SignedDuration = SignedDuration::from_secs(1);

#[derive(Clone, Copy)]
pub struct RunSnapshot<'a> {
    pub run: &'a CachedRun,
    /// The Jobs whose annotations name this run.
    pub jobs: &'a [Arc<Job>],
    /// Those of their pods that have not started.
    pub job_pods: &'a [Arc<Pod>],
    /// Whether a Rollout owns the run, directly or through an Experiment.
    pub serves_rollout: bool,
    pub memory: &'a RunMemory,
    pub job_place: &'a JobPlace,
    pub plugins: &'a KnownPlugins,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RunPlan {
    pub plan: Plan,
    /// To be started at once, whatever the plan's actions wait for.
    pub probes: Vec<Probe>,
    /// The unfinished measurements of plugins, which are to be told that the run ends. Nothing waits for that.
    pub abandoned: Vec<Probe>,
}

pub fn plan_run(snapshot: RunSnapshot<'_>, now: Timestamp) -> RunPlan {
    let Some(live) = snapshot.run.live.as_deref().filter(|_| !snapshot.run.metadata.is_deleting()) else {
        return RunPlan::default();
    };
    let started_at = live.status.started_at.unwrap_or(whole_seconds(snapshot.memory.started_at.unwrap_or(now)));
    let jobs = snapshot.jobs.iter().map(|job| (job.metadata.name.as_str(), &**job)).collect();
    let mut pass = RunPlanner {
        snapshot,
        live,
        jobs,
        now,
        started_at,
        share: 0,
        tallies: Vec::new(),
        planned: RunPlan::default(),
    };
    let read = snapshot.memory.reading_of(&live.spec);
    let lacking = live.spec.metrics.iter().find_map(|metric| lacking_plugin(metric, snapshot.plugins));
    match lacking.as_ref().map_or(read.rules.as_ref(), Err) {
        Ok(all) => {
            let saved: BTreeMap<_, _> = live.status.metric_results.iter().map(|it| (&it.name, it)).collect();
            pass.tallies = all.iter().map(|rules| Tally::new(rules.clone(), saved.get(&rules.name).copied())).collect();
            pass.share = if snapshot.memory.setbacks.lacks_room { 0 } else { read.status_room / all.len() };
            pass.advance();
        }
        Err(problem) => pass.refuse(problem),
    }
    pass.rest_failed_writes();
    pass.planned
}

/// The first measurement of each metric, whatever its schedule, for those who try a spec without a run.
pub fn first_probes(spec: &AnalysisRunSpec, now: Timestamp) -> Result<Vec<Probe>, SpecProblem> {
    let all = ReadSpec::of(spec).rules?.into_iter().enumerate();
    Ok(all.map(|(index, rules)| Probe::next(&Tally::new(rules, None), index, now, now)).collect())
}

struct RunPlanner<'a> {
    snapshot: RunSnapshot<'a>,
    live: &'a LiveRun,
    jobs: BTreeMap<&'a str, &'a Job>,
    now: Timestamp,
    started_at: Timestamp,
    /// Each metric's bytes of the status.
    share: usize,
    tallies: Vec<Tally>,
    planned: RunPlan,
}

impl<'a> RunPlanner<'a> {
    fn advance(&mut self) {
        for index in 0..self.tallies.len() {
            self.take_in_measurements(index);
            self.follow_job(index);
        }
        let verdict = self.verdict();
        let (phase, message) = if verdict.is_none() && !self.live.spec.terminate {
            self.start_due_measurements();
            let waits = &self.snapshot.memory.waits;
            self.tallies.iter_mut().for_each(|tally| tally.tell_of(waits.get(&tally.rules.name)));
            (AnalysisPhase::Running, String::new())
        } else if self.awaits_replies(verdict.as_ref().map(|(phase, _)| *phase)) {
            (AnalysisPhase::Running, String::new())
        } else {
            self.stop_metrics();
            let ended = verdict.or_else(|| self.verdict()).filter(|(phase, _)| phase.is_bad());
            let quietly = if self.live.spec.terminate { "Run Terminated" } else { "" };
            ended.unwrap_or((AnalysisPhase::Successful, quietly.to_owned()))
        };
        self.tallies.iter_mut().for_each(|tally| fit_result(&mut tally.result, self.share, tally.rules.retention));
        // A finished run is never looked at again, so its Jobs are tidied first.
        if phase.is_final() {
            self.delete_surplus_jobs(Lane::Measurement);
        }
        self.save(self.status(phase, message), EventLevel::Detail);
        if !phase.is_final() {
            self.delete_surplus_jobs(Lane::Housekeeping);
        }
    }

    /// A Rollout is never aborted for a feature we lack: its run waits, while the Rollout is held as invalid.
    fn refuse(&mut self, problem: &SpecProblem) {
        let holds = matches!(problem, SpecProblem::Lacking { .. } | SpecProblem::LacksPlugin { .. })
            && self.snapshot.serves_rollout;
        let phase = if holds && !self.live.spec.terminate { self.live.status.phase } else { AnalysisPhase::Error };
        let status = AnalysisRunStatus { phase, message: problem.to_string(), ..self.live.status.clone() };
        self.planned.plan.waiting = (!phase.is_final()).then(|| status.message.clone());
        self.save(status, EventLevel::Warning);
    }

    fn take_in_measurements(&mut self, index: usize) {
        let tally = &mut self.tallies[index];
        for unsaved in self.snapshot.memory.unsaved.get(&tally.rules.name).into_iter().flatten() {
            if unsaved.is_news_to(&tally.result) {
                tally.record(unsaved.measurement.clone());
                unsaved.result_metadata.iter().for_each(|metadata| tally.result.metadata.clone_from(metadata));
            }
        }
    }

    fn follow_job(&mut self, index: usize) {
        if !self.tallies[index].rules.is_job {
            return;
        }
        // A Job made just before a crash is in no status yet.
        if self.tallies[index].due(self.started_at).is_some()
            && let Some(slot) = self.next_job(index)
            && let Some(job) = self.job(&slot.name)
        {
            self.tallies[index].record(slot.running(job.metadata.creation_timestamp.unwrap_or(self.now)));
        }
        let Some(measurement) = tally::unfinished(&self.tallies[index].result) else { return };
        let job = self.job(jobs::job_name_of(measurement));
        // We delete the Job of a run that is ending, so its absence is then no error.
        if job.is_none() && (self.live.spec.terminate || self.verdict().is_some()) {
            return;
        }
        match jobs::follow(measurement, job, self.snapshot.job_pods, self.now) {
            JobState::Ended(ended) => self.tallies[index].record(ended),
            JobState::Awaited(until) => self.wake_at(until),
            JobState::Running => self.planned.plan.waiting = Some(format!("Job {}", jobs::job_name_of(measurement))),
        }
    }

    /// The run's result, if its measurements already give one.
    fn verdict(&self) -> Option<(AnalysisPhase, String)> {
        let worst = tally::worst(&self.tallies).map(|tally| (tally.result.phase, tally.explanation()));
        let fault = self.snapshot.memory.fault.clone().map(|message| (AnalysisPhase::Error, message));
        let complete = !self.tallies.iter().any(Tally::is_open);
        worst.max(fault).or_else(|| complete.then(|| (AnalysisPhase::Successful, String::new())))
    }

    /// Whether the run must not end yet. A Job being created is always awaited, or it would be left running.
    fn awaits_replies(&mut self, verdict: Option<AnalysisPhase>) -> bool {
        let in_flight = &self.snapshot.memory.in_flight;
        let flying = || self.tallies.iter().filter_map(|tally| Some((tally, *in_flight.get(&tally.rules.name)?)));
        let Some(latest) = flying().map(|(_, began)| began).max() else { return false };
        if flying().any(|(tally, _)| tally.rules.is_job) {
            return true;
        }
        if self.live.spec.terminate || verdict != Some(AnalysisPhase::Failed) {
            return !self.live.spec.terminate;
        }
        let until = later(latest, STRAGGLER_GRACE);
        self.wake_at(until);
        self.now < until
    }

    fn stop_metrics(&mut self) {
        for index in 0..self.tallies.len() {
            if let Some(measurement) = tally::unfinished(&self.tallies[index].result) {
                let job = self.job(jobs::job_name_of(measurement)).filter(|job| !job.metadata.is_deleting());
                let deletion = job.map(|job| action(Lane::Measurement, delete(Kind::Job, &job.metadata)));
                self.planned.plan.actions.extend(deletion);
                let tally = Some(&self.tallies[index]).filter(|tally| tally.rules.is_plugin);
                self.planned.abandoned.extend(tally.map(|tally| Probe::next(tally, index, self.started_at, self.now)));
                let ended =
                    jobs::end(measurement, AnalysisPhase::Inconclusive, "Metric Terminated".to_owned(), self.now);
                self.tallies[index].record(ended);
            }
            self.tallies[index].tell_of(None);
            self.tallies[index].stop();
        }
    }

    fn start_due_measurements(&mut self) {
        let memory = self.snapshot.memory;
        for index in 0..self.tallies.len() {
            let Tally { rules, result } = &self.tallies[index];
            let unsaved = memory.unsaved.get(&rules.name).map_or(0, Vec::len);
            let is_free = unsaved < MAX_UNSAVED && !memory.in_flight.contains_key(&rules.name);
            match self.tallies[index].due(self.started_at).filter(|_| is_free) {
                Some(due) if due <= self.now => {
                    // A first measurement has no schedule to be late for.
                    let is_first = result.measurements.is_empty() && rules.initial_delay.is_zero();
                    let probe = Probe::next(
                        &self.tallies[index],
                        index,
                        self.started_at,
                        if is_first { self.now } else { due },
                    );
                    self.planned.probes.push(Probe { share: self.share, job: self.next_job(index), ..probe });
                }
                Some(due) => self.wake_at(due),
                None => {}
            }
        }
    }

    fn delete_surplus_jobs(&mut self, lane: Lane) {
        let measurements = self.tallies.iter().flat_map(|tally| &tally.result.measurements);
        let kept: BTreeSet<&str> = measurements.map(jobs::job_name_of).collect();
        for metadata in self.snapshot.jobs.iter().map(|job| &job.metadata) {
            let is_ours = metadata.name.starts_with(&self.snapshot.run.metadata.uid);
            if is_ours && !metadata.is_deleting() && !kept.contains(metadata.name.as_str()) {
                self.planned.plan.actions.push(action(lane, delete(Kind::Job, metadata)));
            }
        }
    }

    fn status(&self, phase: AnalysisPhase, message: String) -> AnalysisRunStatus {
        let started = self.tallies.iter().filter(|tally| tally.has_started());
        AnalysisRunStatus {
            phase,
            message,
            metric_results: started.map(|tally| tally.result.clone()).collect(),
            started_at: Some(self.started_at),
            completed_at: None,
            run_summary: tally::summary(&self.tallies, false),
            dry_run_summary: tally::summary(&self.tallies, true),
        }
    }

    fn save(&mut self, status: AnalysisRunStatus, level: EventLevel) {
        // That the run has started can wait for the write of its first result.
        let measuring = !self.planned.probes.is_empty() || !self.snapshot.memory.in_flight.is_empty();
        if !measuring || !status.metric_results.is_empty() || status.phase.is_final() {
            let (saved, setbacks) = ((&self.snapshot.run.metadata, &self.live.status), &self.snapshot.memory.setbacks);
            self.planned.plan.actions.extend(run_status::save(saved, status, level, setbacks, self.now));
        }
    }

    fn rest_failed_writes(&mut self) {
        for action in std::mem::take(&mut self.planned.plan.actions) {
            let Effect::Write(write) = &action.effect else { continue };
            match self.snapshot.memory.setbacks.of(write).filter(|setback| self.now < setback.retry_at) {
                None => self.planned.plan.actions.push(action),
                Some(setback) => {
                    self.planned.plan.waiting = Some(format!("another try to {write}: {}", setback.error));
                    self.wake_at(setback.retry_at);
                    if write.kind == Kind::Job && setback.streak < DELETION_TRIES {
                        return;
                    }
                }
            }
        }
    }

    fn next_job(&self, index: usize) -> Option<JobSlot> {
        let Tally { rules, result } = Some(&self.tallies[index]).filter(|tally| tally.rules.is_job)?;
        let run = &self.snapshot.run.metadata;
        let earlier: Vec<&str> = self.tallies[..index].iter().map(|tally| tally.rules.name.as_str()).collect();
        let JobPlace { namespace, is_other_cluster } = self.snapshot.job_place;
        let namespace = namespace.as_deref().unwrap_or(&run.namespace);
        Some(JobSlot {
            is_beside_run: !is_other_cluster && *namespace == run.namespace,
            run: run.clone(),
            metric: rules.name.clone(),
            namespace: namespace.to_owned(),
            name: jobs::job_name(&run.uid, &earlier, &rules.name, tally::sequence(result)),
        })
    }

    fn job(&self, name: &str) -> Option<&'a Job> {
        self.jobs.get(name).copied()
    }

    fn wake_at(&mut self, time: Timestamp) {
        let wake_at = &mut self.planned.plan.wake_at;
        *wake_at = wake_at.iter().copied().chain(Some(time).filter(|time| *time > self.now)).min();
    }
}
