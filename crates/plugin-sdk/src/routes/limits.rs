//! Bounds on what one call may ask for. All Rollouts share the plugin's one thread.

use std::time::{Duration, Instant};

use super::editor::{Problem, Wanted};

const MAX_CONFIG_BYTES: usize = 64 << 10;
const MAX_NAMES: usize = 256;
const MAX_RULES: usize = 64;
const MAX_MATCHES: usize = 128;

/// How long work on many objects, or for many Rollouts, goes on before others get a turn.
const SLICE: Duration = Duration::from_millis(10);

pub(super) fn check(config_json: &str, wanted: &Wanted) -> Result<(), Problem> {
    if config_json.len() > MAX_CONFIG_BYTES {
        return Err(Problem::invalid("", format!("it is larger than {} KiB", MAX_CONFIG_BYTES >> 10)));
    }
    let header_matches = wanted.header_rules.iter().map(|rule| rule.matches.len());
    let mirror_matches = wanted.mirror_rules.iter().map(|rule| rule.matches.len());
    let mirror_headers = wanted.mirror_rules.iter().flat_map(|rule| &rule.matches).map(|one| one.headers.len());
    let counts = [
        ("managedRoutes", wanted.managed_routes.len(), MAX_NAMES),
        ("experiment Services", wanted.additional.len().max(wanted.retired_services.len()), MAX_NAMES),
        ("header and mirror routes", wanted.header_rules.len() + wanted.mirror_rules.len(), MAX_RULES),
        (
            "matches in a step",
            header_matches.chain(mirror_matches).chain(mirror_headers).max().unwrap_or(0),
            MAX_MATCHES,
        ),
    ];
    match counts.into_iter().find(|(_, count, most)| count > most) {
        Some((what, count, most)) => {
            Err(Problem::Blocked(format!("there are {count} {what}, and {most} is the limit")))
        }
        None => Ok(()),
    }
}

/// One turn at the thread.
pub(super) struct Slice(Instant);

impl Slice {
    pub fn begin() -> Self {
        Self(Instant::now())
    }

    pub fn is_over(&self) -> bool {
        self.0.elapsed() >= SLICE
    }

    pub async fn yield_if_over(&mut self) {
        if self.is_over() {
            tokio::task::yield_now().await;
            *self = Self::begin();
        }
    }
}
