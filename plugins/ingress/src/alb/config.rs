//! `trafficRouting.alb`.

use rollweir_plugin_sdk::routes::{Problem, Wanted, parse_config};
use serde::Deserialize;

use crate::common;

const DEFAULT_PREFIX: &str = "alb.ingress.kubernetes.io";
// AWS's limits.
const LONGEST_STICKINESS: u32 = 604_800;
const HIGHEST_WEIGHT: u32 = 999;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Written {
    ingress: String,
    ingresses: Vec<String>,
    service_port: u16,
    root_service: String,
    annotation_prefix: String,
    stickiness_config: Stickiness,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Stickiness {
    enabled: bool,
    duration_seconds: u32,
}

pub struct Config {
    /// Each after its path in the config.
    pub ingresses: Vec<(String, String)>,
    pub port: u16,
    /// The name in the Ingress's paths, and so of the action that splits the traffic.
    pub root: String,
    pub sticky_seconds: Option<u32>,
    prefix: String,
}

impl Config {
    pub fn parse(config_json: &str, stable_service: &str) -> Result<Self, Problem> {
        let written: Written = parse_config(config_json)?;
        let Stickiness { enabled, duration_seconds } = written.stickiness_config;
        if enabled && !(1..=LONGEST_STICKINESS).contains(&duration_seconds) {
            let reason = format!("must be from 1 to {LONGEST_STICKINESS}");
            return Err(Problem::invalid("stickinessConfig.durationSeconds", reason));
        }
        if written.service_port == 0 {
            return Err(Problem::invalid("servicePort", "must be given"));
        }
        let or = |given: String, default: &str| if given.is_empty() { default.to_owned() } else { given };
        Ok(Self {
            ingresses: common::one_or_several("ingress", &written.ingress, &written.ingresses)?,
            port: written.service_port,
            root: or(written.root_service, stable_service),
            sticky_seconds: enabled.then_some(duration_seconds),
            prefix: or(written.annotation_prefix, DEFAULT_PREFIX),
        })
    }

    pub fn check(&self, wanted: &Wanted) -> Result<(), Problem> {
        if wanted.total_weight() > HIGHEST_WEIGHT {
            return Err(Problem::invalid("", format!("AWS takes no maxTrafficWeight above {HIGHEST_WEIGHT}")));
        }
        if wanted.managed_routes.contains(&self.root) {
            return Err(Problem::invalid("", format!("managedRoutes must not hold {}, the root Service", self.root)));
        }
        Ok(())
    }

    pub fn action_key(&self, name: &str) -> String {
        format!("{}/actions.{name}", self.prefix)
    }

    pub fn conditions_key(&self, name: &str) -> String {
        format!("{}/conditions.{name}", self.prefix)
    }
}
