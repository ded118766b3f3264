//! The causes by which findings are grouped. `docs/migrating.md` lists them, and users name them by their ids.

/// From worst to least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Harm {
    /// A good release would be aborted or held.
    Fault,
    /// A release would gate or route otherwise than under Argo.
    Difference,
    /// The spec works, as it does under Argo, but is seldom meant so.
    Oversight,
    /// A difference that is mild, or that depends on what cannot be known beforehand.
    Caution,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cause {
    pub harm: Harm,
    pub id: &'static str,
    pub summary: &'static str,
}

macro_rules! causes {
    ($($name:ident: $harm:ident, $id:literal, $summary:literal;)*) => {
        impl Cause {
            $(pub const $name: &'static Self = &Self { harm: Harm::$harm, id: $id, summary: $summary };)*
            pub const ALL: &'static [&'static Self] = &[$(Self::$name),*];
        }
    };
}

causes! {
    BROKEN_ANALYSIS: Fault, "broken-analysis", "The analysis would end in an Error, and abort a good release.";
    BROKEN_EXPERIMENT: Fault, "broken-experiment", "The Experiment cannot be run.";
    LACKING_PROVIDER: Fault, "lacking-provider", "The metric needs a provider that Rollweir does not have.";
    ARGUMENT_ESCAPED: Difference, "argument-escaped",
        "Argo pastes an argument as it is. Rollweir escapes it, which changes this request or condition.";
    SECRET_OVERRIDDEN: Difference, "secret-overridden",
        "Argo takes this argument from the template's Secret. Rollweir takes the value that is given.";
    BASIC_AUTH_SENT: Difference, "basic-auth-sent", "Argo ignores a web metric's basicAuth. Rollweir sends it.";
    MIRROR_BEGINS: Difference, "mirror-begins",
        "Argo's Gateway API plugin skips setMirrorRoute. Rollweir copies live requests to the canary.";
    HEADER_REMOVAL: Difference, "header-removal",
        "In Argo's Gateway API plugin, a header step without match removes all managed rules. Here it removes its own.";
    HEADER_PREFIX: Difference, "header-prefix",
        "On Gateway API and APISIX, Argo reads a header's prefix as a regular expression. Rollweir reads it as text.";
    HEADER_BEGINS: Difference, "header-begins", "Argo skips setHeaderRoute on NGINX. Rollweir routes by the header there too.";
    WEIGHT_SCALE: Difference, "weight-scale",
        "Argo's Gateway API plugin takes weights out of 100. Rollweir takes them out of maxTrafficWeight.";
    PING_PONG: Difference, "ping-pong", "Argo's Gateway API plugin ignores pingPong. Rollweir routes to those Services.";
    EXPERIMENT_WEIGHTS: Difference, "experiment-weights",
        "An experiment's weight comes out of stable's, beside the canary's and in every rule. Argo's plugin differs.";
    RULE_LEFT_ALONE: Difference, "rule-left-alone",
        "Argo's Gateway API plugin rewrites stable's weight in a rule without the canary. Rollweir leaves the rule alone.";
    DESTINATION_KEPT: Difference, "destination-kept",
        "Argo deletes a destination that it does not know. Rollweir keeps it, and takes its weight from stable's.";
    NO_ROUTER: Oversight, "no-router", "trafficRouting names no router, so the steps size pods and set no weight.";
    PASSES_WITHOUT_DATA: Oversight, "passes-without-data",
        "The conditions pass when the provider has no data, as after a typo in the query.";
    SECRET_ESCAPED: Caution, "secret-escaped",
        "Rollweir escapes a Secret's value for this place. A value that is encoded already would be encoded twice.";
    REPLY_NOT_JSON: Caution, "reply-not-json",
        "Argo 1.9 and older pass any 2xx reply that is not JSON. Rollweir puts it through the conditions.";
    TOKEN_HEADERS: Caution, "token-headers",
        "Argo also sends a Prometheus metric's headers to its OAuth2 tokenUrl. Rollweir sends them only to Prometheus.";
    AS_INT: Caution, "as-int", "asInt of NaN or Inf, which Prometheus gives for a division by 0, is an Error here.";
    SHORT_INTERVAL: Caution, "short-interval", "An interval under 1 s is taken as 1 s.";
    EXPERIMENT_PORT: Caution, "experiment-port",
        "In a VirtualService, Argo leaves an experiment's port to Istio. Rollweir names the `http` port, or else the first.";
    ABORT_KEEPS_PODS: Caution, "abort-keeps-pods",
        "With abortScaleDownDelaySeconds: 0, Argo removes an aborted canary's pods. Rollweir keeps them.";
    WORKLOAD_STAYS_DOWN: Caution, "workload-stays-down",
        "With scaleDown: progressively, Argo can scale the Deployment up again. Rollweir only scales it down.";
}
