//! The controller under measurement, and what it costs the machine.

use std::process::Command;
use std::str::FromStr;

use anyhow::Context;
use rollweir_sandbox::{children_of, free_port, http_client, sibling_binary};
use rollweir_tests::{Bound, Process, World};

/// Linux reports CPU time in these, whatever its timer frequency.
const TICKS_PER_SECOND: f64 = 100.0;

#[derive(Clone)]
pub struct Subject {
    pub name: String,
    command: String,
}

impl FromStr for Subject {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        if text == "rollweir" {
            let binary = sibling_binary("rollweir")?.to_string_lossy().replace('\'', r"'\''");
            return Ok(Self { name: text.to_owned(), command: format!("'{binary}' --bind-address 127.0.0.1") });
        }
        let is_plain = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
        let (name, command) =
            text.split_once('=').filter(|(name, _)| is_plain(name)).context("expected NAME=COMMAND")?;
        Ok(Self { name: name.to_owned(), command: command.to_owned() })
    }
}

impl Subject {
    pub fn spawn(&self, world: &World, budget: Bound, flags: &[&str]) -> Running {
        let metrics_port = free_port();
        let mut command = Command::new("/bin/sh");
        command.args(["-c", &format!("exec {} \"$@\"", self.command), &self.name]);
        command.arg("--kubeconfig").arg(&world.identity.kubeconfig).args(flags);
        command.args([format!("--qps={}", budget.qps), format!("--burst={}", budget.burst)]);
        command.args([format!("--metricsPort={metrics_port}"), format!("--healthzPort={}", free_port())]);
        command.env("POD_NAMESPACE", &world.namespace).env("KUBECONFIG", &world.identity.kubeconfig);
        Running { process: world.spawn(&self.name, &mut command), metrics_port }
    }
}

/// A running controller. Its figures include its plugins'. Dropping it kills them all.
pub struct Running {
    pub process: Process,
    metrics_port: u16,
}

impl Running {
    /// Another program, for its memory and CPU alone.
    pub fn of(process: Process) -> Self {
        Self { process, metrics_port: 0 }
    }

    pub fn resident_mib(&self) -> f64 {
        self.memory_mib("VmRSS:")
    }

    /// Resident memory without the program's own code, which the kernel pages in and out as it likes.
    pub fn data_mib(&self) -> f64 {
        self.memory_mib("RssAnon:")
    }

    /// The sum of each process's own peak.
    pub fn peak_mib(&self) -> f64 {
        self.memory_mib("VmHWM:")
    }

    pub fn cpu_seconds(&self) -> f64 {
        let user_and_system_ticks = |stat: &str| {
            let fields = stat.rsplit(") ").next()?.split(' ').skip(11).take(2);
            fields.map(|ticks| ticks.parse::<f64>().ok()).sum()
        };
        self.sum_over_processes("stat", user_and_system_ticks) / TICKS_PER_SECOND
    }

    /// The sum of all series of a metric, if it has any.
    pub async fn metric(&self, name: &str) -> Option<f64> {
        let url = format!("http://127.0.0.1:{}/metrics", self.metrics_port);
        let page = http_client().ok()?.get(url).send().await.ok()?.text().await.ok()?;
        let series =
            page.lines().filter(|line| line.strip_prefix(name).is_some_and(|rest| rest.starts_with(['{', ' '])));
        series.filter_map(|line| line.rsplit(' ').next()?.parse::<f64>().ok()).reduce(|sum, value| sum + value)
    }

    fn memory_mib(&self, field: &str) -> f64 {
        let kib = |status: &str| status.split_once(field)?.1.split_whitespace().next()?.parse().ok();
        self.sum_over_processes("status", kib) / 1024.0
    }

    fn sum_over_processes(&self, file: &str, read: impl Fn(&str) -> Option<f64>) -> f64 {
        let pids = children_of(self.process.pid()).into_iter().chain([self.process.pid()]);
        pids.filter_map(|pid| read(&std::fs::read_to_string(format!("/proc/{pid}/{file}")).ok()?)).sum()
    }
}
