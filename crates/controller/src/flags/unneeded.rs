//! Argo's flags that have nothing to act on here. Each is accepted, with a notice that says why.

use clap::{Arg, ArgMatches, Args, Command, FromArgMatches};

const NO_WORKERS: &str = "objects are worked on concurrently, and only the API budget limits them";
const ANY_CLASS: &str = "an Ingress of any class is watched, repaired and cleaned up";

/// Each flag, and why it is not needed.
const FLAGS: [(&str, &str); 12] = [
    ("rollout-resync", "changes and deadlines wake an object, so nothing is swept"),
    ("rollout-threads", NO_WORKERS),
    ("experiment-threads", NO_WORKERS),
    ("analysis-threads", NO_WORKERS),
    ("service-threads", NO_WORKERS),
    ("ingress-threads", NO_WORKERS),
    ("kloglevel", "there is no klog; --loglevel covers every line"),
    ("istio-api-version", "the Istio plugin uses the version that the cluster serves"),
    ("alb-ingress-classes", ANY_CLASS),
    ("nginx-ingress-classes", ANY_CLASS),
    ("ingress-api-version", "Kubernetes has served only networking.k8s.io/v1 since 1.22"),
    ("appmesh-crd-version", "AWS has shut App Mesh down"),
];

/// Those that were given.
#[derive(Debug)]
pub struct Unneeded(Vec<(&'static str, &'static str)>);

impl Unneeded {
    pub fn notices(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(flag, reason)| format!("--{flag} has no effect: {reason}"))
    }
}

impl Args for Unneeded {
    fn augment_args(command: Command) -> Command {
        let hidden = |(flag, _): (&'static str, _)| Arg::new(flag).long(flag).hide(true);
        command.args(FLAGS.map(hidden))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Unneeded {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(FLAGS.into_iter().filter(|(flag, _)| matches.contains_id(flag)).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|given| *self = given)
    }
}
