//! The scenarios, by name. Each is a function from a bench and a size to a report.

mod dashboard;
mod everyday;
mod fleet;
mod fleet_plots;
mod history;
mod idle;
mod limited;
mod metered;
mod notify;
mod odd;
mod relabel;
mod revisions;
mod rounds;
mod routers;
mod single;
mod status_writes;
mod unrelated;
mod urgent;

use std::fmt;
use std::num::NonZeroUsize;
use std::str::FromStr;

use anyhow::{Context, Result};
use futures::FutureExt;
use futures::future::LocalBoxFuture;

use crate::bench::Bench;
use crate::report::Report;

struct Scenario {
    name: &'static str,
    full_size: usize,
    about: &'static str,
    run: for<'a> fn(&'a Bench, usize) -> LocalBoxFuture<'a, Result<Report>>,
}

const SCENARIOS: &[Scenario] = &[
    Scenario {
        name: "single",
        full_size: 6,
        about: "reference updates, one after another on an idle cluster",
        run: |bench, size| single::run(bench, size).boxed_local(),
    },
    Scenario {
        name: "routers",
        full_size: 3,
        about: "the same on each of Gateway API, NGINX and ALB",
        run: |bench, size| routers::run(bench, size).boxed_local(),
    },
    Scenario {
        name: "fleet",
        full_size: 800,
        about: "reference updates at once, an abort and a scaling amid them, and then rest",
        run: |bench, size| fleet::run(bench, size).boxed_local(),
    },
    Scenario {
        name: "everyday",
        full_size: 200,
        about: "updates of five kinds at once, with slow pods and analysis, and one that comes late",
        run: |bench, size| everyday::run(bench, size).boxed_local(),
    },
    Scenario {
        name: "revisions",
        full_size: 200,
        about: "Rollouts with a pod template of 20 kB and ten old ReplicaSets, for memory",
        run: |bench, size| revisions::run(bench, size).boxed_local(),
    },
    Scenario {
        name: "notify",
        full_size: 100,
        about: "reference updates at once, without notifications and with the stock triggers",
        run: |bench, size| notify::run(bench, size).boxed_local(),
    },
    Scenario {
        name: "limited",
        full_size: 100,
        about: "reference updates at once, under a limit of ten",
        run: |bench, size| limited::run(bench, size).boxed_local(),
    },
    Scenario {
        name: "dashboard",
        full_size: 5000,
        about: "Rollouts on the dashboard, a twenty-fifth of them updating; it needs Chromium",
        run: |bench, size| dashboard::run(bench, size).boxed_local(),
    },
    Scenario {
        name: "metered",
        full_size: 2000,
        about: "reads through a metered plugin's proxy, and as many straight from the API server",
        run: |bench, size| metered::run(bench, size).boxed_local(),
    },
    Scenario {
        name: "rounds",
        full_size: 20,
        about: "Rollouts updated ten times over, for memory",
        run: |bench, size| rounds::run(bench, size).boxed_local(),
    },
    Scenario {
        name: "idle",
        full_size: 20_000,
        about: "empty Rollouts at rest: a restart that finds an abort, and one update among them",
        run: |bench, size| idle::run(bench, size).boxed_local(),
    },
    Scenario {
        name: "unrelated",
        full_size: 5000,
        about: "Services, ReplicaSets and routes that no Rollout uses",
        run: |bench, size| unrelated::run(bench, size).boxed_local(),
    },
    Scenario {
        name: "history",
        full_size: 20_000,
        about: "finished AnalysisRuns, beside a hundredth as many that measure every 10 s",
        run: |bench, size| history::run(bench, size).boxed_local(),
    },
    Scenario {
        name: "odd",
        full_size: 20,
        about: "aborts amid odd objects, huge replies and writes that a webhook holds",
        run: |bench, size| odd::run(bench, size).boxed_local(),
    },
    Scenario {
        name: "relabel",
        full_size: 500,
        about: "pods relabelled behind a 100 ms admission webhook",
        run: |bench, size| relabel::run(bench, size).boxed_local(),
    },
];

/// A scenario at a size.
#[derive(Clone, Copy)]
pub struct Selection {
    scenario: &'static Scenario,
    pub size: usize,
}

impl Selection {
    pub fn all() -> Vec<Self> {
        SCENARIOS.iter().map(|scenario| Self { scenario, size: scenario.full_size }).collect()
    }

    pub fn name(self) -> &'static str {
        self.scenario.name
    }

    pub async fn run(self, bench: &Bench) -> Result<Report> {
        (self.scenario.run)(bench, self.size).await
    }
}

impl FromStr for Selection {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, size) = text.split_once('=').map_or((text, None), |(name, size)| (name, Some(size)));
        let scenario = SCENARIOS.iter().find(|scenario| scenario.name == name);
        let scenario = scenario.with_context(|| format!("there is no such scenario\n\n{}", help()))?;
        let size = size.map(NonZeroUsize::from_str).transpose().context("the size must be a whole number above 0")?;
        Ok(Self { scenario, size: size.map_or(scenario.full_size, NonZeroUsize::get) })
    }
}

impl fmt::Display for Selection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.scenario.name, self.size)
    }
}

pub fn help() -> String {
    let line = |Scenario { name, full_size, about, .. }: &Scenario| format!("\n  {name:<10}{full_size:>6} {about}");
    format!("Scenarios, with their full sizes:{}", SCENARIOS.iter().map(line).collect::<String>())
}
