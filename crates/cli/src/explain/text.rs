//! An explanation in words.

use jiff::Timestamp;
use rollweir_views::explain::{Explanation, MetricTrouble, PodTrouble, Reading, RunTrouble};

use crate::output::{Cell, Table, span};

const LONGEST_VALUE: usize = 80;

struct Lines {
    table: Table,
    now: Timestamp,
}

pub fn describe(explanation: &Explanation, name: &str, now: Timestamp) -> String {
    let mut lines = Lines { table: Table::default(), now };
    lines.add("Rollout", Some(name));
    lines.table.field("Status", Cell::state(&explanation.health));
    lines.add("Step", explanation.step.as_ref());
    let wait = explanation.waiting.as_ref();
    lines.add("Waiting", Some(wait.map_or("for nothing", |wait| &wait.cause)));
    lines.add("Place", explanation.place.map(|place| format!("{place} in line now")));
    lines.add("Since", wait.and_then(|wait| wait.since).map(|since| lines.moment(since)));
    lines.add("Until", wait.and_then(|wait| wait.until).map(|until| lines.moment(until)));
    explanation.pods.iter().for_each(|trouble| lines.pod(trouble));
    explanation.analysis.iter().for_each(|trouble| lines.run(trouble));
    if let Some(deadline) = &explanation.deadline {
        let then = if deadline.aborts { "the update is aborted" } else { "it turns Degraded, and is not aborted" };
        lines.add(
            "Deadline",
            Some(format!("no earlier than {}; without progress by then, {then}", lines.moment(deadline.at))),
        );
    }
    lines.add("Budget", &explanation.budget);
    lines.add("Not read", &explanation.unread);
    lines.add("To go on", wait.and_then(|wait| wait.remedy.as_ref()));
    lines.table.to_string()
}

impl Lines {
    fn add(&mut self, label: &str, texts: impl IntoIterator<Item = impl AsRef<str>>) {
        for text in texts.into_iter().filter(|text| !text.as_ref().is_empty()) {
            self.table.field(label, Cell::new(text.as_ref()));
        }
    }

    fn moment(&self, time: Timestamp) -> String {
        let distance = span(self.now.duration_since(time).abs());
        if time <= self.now { format!("{time:.0} ({distance} ago)") } else { format!("{time:.0} (in {distance})") }
    }

    fn pod(&mut self, trouble: &PodTrouble) {
        self.add("Pods", Some(trouble.headline()));
        self.add("  Message", Some(&trouble.message));
        if let Some(exit) = &trouble.last_exit {
            let reason = if exit.reason.is_empty() { String::new() } else { format!(" ({})", exit.reason) };
            let at = exit.at.map(|at| format!(" at {}", self.moment(at))).unwrap_or_default();
            self.add("  Last exit", Some(format!("code {}{reason}{at}; restarts: {}", exit.code, trouble.restarts)));
        }
        self.add("  See", Some(&trouble.command));
    }

    fn run(&mut self, trouble: &RunTrouble) {
        let message = if trouble.message.is_empty() { String::new() } else { format!(": {}", trouble.message) };
        self.add("Analysis", Some(format!("run {} is {}{message}", trouble.run, trouble.phase)));
        trouble.metrics.iter().for_each(|metric| self.metric(metric));
    }

    fn metric(&mut self, metric: &MetricTrouble) {
        let reading = |Reading { value, phase }: &Reading| match value.chars().count() {
            0 => phase.to_string(),
            1..=LONGEST_VALUE => format!("{value} ({phase})"),
            _ => format!("{value:.LONGEST_VALUE$}… ({phase})"),
        };
        self.add("  Metric", Some(format!("{} is {}", metric.name, metric.phase)));
        self.add(
            "  Query",
            metric.terms.query.as_ref().map(|query| Vec::from_iter(query.split_whitespace()).join(" ")),
        );
        self.add("  Passes if", metric.terms.success_condition.as_ref());
        self.add("  Fails if", metric.terms.failure_condition.as_ref());
        self.add(
            "  Measured",
            Some(Vec::from_iter(metric.measurements.iter().map(reading)).join(", ")).filter(|it| !it.is_empty()),
        );
        self.add("  Delayed", metric.delay.as_ref());
        self.add("  Error", metric.error.as_ref());
        self.add("  See", metric.command.as_ref());
    }
}
