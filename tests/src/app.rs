//! Fixtures: a Rollout with the Services and routes that it needs.

use rollweir_sandbox::{GATEWAY, START_DELAY_ANNOTATION, STOP_DELAY_ANNOTATION};

use crate::{Value, json};

/// Needs no root, and is unlikely to be taken on all addresses by something else on the machine.
pub const SERVICE_PORT: u16 = 28080;

/// Five replicas of the image `app:v1`, labelled `app: <name>`, with no steps and a scale-down delay of 1 s.
#[derive(Clone)]
pub struct App {
    pub name: String,
    pub rollout: Value,
    /// Its Services and routes. A route has the app's name.
    pub companions: Vec<Value>,
}

impl App {
    /// A canary without traffic routing.
    pub fn plain(name: &str) -> Self {
        Self::new(name, json!({"canary": {}}), Vec::new())
    }

    /// Has the Services `<name>-active` and `<name>-preview`.
    pub fn blue_green(name: &str) -> Self {
        let (active, preview) = (format!("{name}-active"), format!("{name}-preview"));
        let strategy = json!({"activeService": active, "previewService": preview, "scaleDownDelaySeconds": 1});
        Self::new(name, json!({"blueGreen": strategy}), vec![service(&active, name), service(&preview, name)])
    }

    /// Has the Services `<name>-stable` and `<name>-canary`, and an HTTPRoute that Traefik serves.
    pub fn gateway(name: &str) -> Self {
        let backend = |role, weight| json!({"name": format!("{name}-{role}"), "port": SERVICE_PORT, "weight": weight});
        let spec = json!({
            "parentRefs": [{"name": GATEWAY, "namespace": GATEWAY}],
            "rules": [{"backendRefs": [backend("stable", 100), backend("canary", 0)]}],
        });
        let routing = json!({"plugins": {"argoproj-labs/gatewayAPI": {"httpRoute": name}}});
        Self::routed(name, routing, vec![object("HTTPRoute", name, spec)]).with_stable_and_canary_services()
    }

    /// Has the Services `<name>-stable` and `<name>-canary`, and a VirtualService with the route `primary`.
    pub fn istio_host(name: &str) -> Self {
        let route = virtual_service(name, |role| json!({"host": format!("{name}-{role}")}));
        let routing = json!({"istio": {"virtualService": {"name": name, "routes": ["primary"]}}});
        Self::routed(name, routing, vec![route]).with_stable_and_canary_services()
    }

    /// Has a VirtualService with the route `primary`, and a DestinationRule with the subsets `stable` and `canary`.
    pub fn istio_subset(name: &str) -> Self {
        let route = virtual_service(name, |role| json!({"host": name, "subset": role}));
        let subsets = ["stable", "canary"].map(|role| json!({"name": role, "labels": {"app": name}}));
        let rule = object("DestinationRule", name, json!({"host": name, "subsets": subsets}));
        let routing = json!({"istio": {
            "virtualService": {"name": name, "routes": ["primary"]},
            "destinationRule": {"name": name, "stableSubsetName": "stable", "canarySubsetName": "canary"},
        }});
        Self::routed(name, routing, vec![route, rule])
    }

    pub fn replicas(self, replicas: u32) -> Self {
        self.spec(json!({"replicas": replicas}))
    }

    pub fn steps(self, steps: Value) -> Self {
        self.strategy(json!({"steps": steps}))
    }

    /// Applies a merge patch to `canary` or `blueGreen`, whichever the app has.
    pub fn strategy(self, patch: Value) -> Self {
        let kind = if self.rollout["spec"]["strategy"]["canary"].is_object() { "canary" } else { "blueGreen" };
        self.spec(json!({"strategy": {kind: patch}}))
    }

    /// Applies a merge patch to the Rollout's spec.
    pub fn spec(mut self, patch: Value) -> Self {
        json_patch::merge(&mut self.rollout["spec"], &patch);
        self
    }

    /// Applies a merge patch to the Rollout's metadata.
    pub fn metadata(mut self, patch: Value) -> Self {
        json_patch::merge(&mut self.rollout["metadata"], &patch);
        self
    }

    /// Its pods take `start` seconds to turn ready, and answer for `stop` seconds after they are told to end.
    pub fn pod_delays(self, start: f64, stop: f64) -> Self {
        let annotations = json!({START_DELAY_ANNOTATION: start.to_string(), STOP_DELAY_ANNOTATION: stop.to_string()});
        self.spec(json!({"template": {"metadata": {"annotations": annotations}}}))
    }

    /// Keeps its HTTPRoute off the gateway. Use it for fleets: Traefik reports on only five routes a second.
    pub fn unserved(mut self) -> Self {
        for route in self.companions.iter_mut().filter(|object| object["kind"] == "HTTPRoute") {
            route["spec"]["parentRefs"] = json!([{"name": "absent"}]);
        }
        self
    }

    /// All its objects, the Rollout last.
    pub fn objects(&self, namespace: &str) -> Vec<Value> {
        let mut objects = self.companions.clone();
        objects.push(self.rollout.clone());
        for object in &mut objects {
            object["metadata"]["namespace"] = namespace.into();
            if object["kind"] == "HTTPRoute" {
                object["spec"]["hostnames"] = json!([hostname(&self.name, namespace)]);
            }
        }
        objects
    }

    fn new(name: &str, strategy: Value, companions: Vec<Value>) -> Self {
        let container = json!({"name": "app", "image": "app:v1", "ports": [{"containerPort": SERVICE_PORT}]});
        let spec = json!({
            "replicas": 5,
            "selector": {"matchLabels": {"app": name}},
            "template": {"metadata": {"labels": {"app": name}}, "spec": {"containers": [container]}},
            "strategy": strategy,
        });
        Self { name: name.to_owned(), rollout: object("Rollout", name, spec), companions }
    }

    pub(crate) fn routed(name: &str, routing: Value, routes: Vec<Value>) -> Self {
        Self::new(name, json!({"canary": {"trafficRouting": routing, "scaleDownDelaySeconds": 1}}), routes)
    }

    pub(crate) fn with_stable_and_canary_services(mut self) -> Self {
        let (stable, canary) = (format!("{}-stable", self.name), format!("{}-canary", self.name));
        self.companions.splice(0..0, [service(&stable, &self.name), service(&canary, &self.name)]);
        self.strategy(json!({"stableService": stable, "canaryService": canary}))
    }
}

pub(crate) fn hostname(app: &str, namespace: &str) -> String {
    format!("{app}.{namespace}.test")
}

fn service(name: &str, app: &str) -> Value {
    object("Service", name, json!({"selector": {"app": app}, "ports": [{"name": "http", "port": SERVICE_PORT}]}))
}

fn virtual_service(name: &str, destination: impl Fn(&str) -> Value) -> Value {
    let route = [("stable", 100), ("canary", 0)]
        .map(|(role, weight)| json!({"destination": destination(role), "weight": weight}));
    object("VirtualService", name, json!({"hosts": [name], "http": [{"name": "primary", "route": route}]}))
}

pub(crate) fn object(kind: &str, name: &str, spec: Value) -> Value {
    json!({"kind": kind, "metadata": {"name": name}, "spec": spec})
}
