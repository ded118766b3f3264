//! A Rollout and the faults that befall it, drawn from a seed.

use fastrand::Rng;
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    PlainWithServices,
    Services,
    Subsets,
    PingPong,
    BlueGreen,
}

#[derive(Clone, Debug)]
pub struct Story {
    pub style: Style,
    pub spec: Value,
    /// How many things the user and the world do before calm returns.
    pub acts: usize,
    /// Whether writes and calls fail, caches lag and the controller crashes.
    pub has_faults: bool,
    /// By how much each fault is likelier than in an ordinary story.
    pub severity: u8,
    pub has_bad_images: bool,
    /// Whether a write can take seconds to land, while the controller goes on.
    pub has_slow_writes: bool,
    /// Whether the router reports what its routes hold, and whether a data plane acknowledges them.
    pub router_observes: bool,
    pub router_verifies: bool,
    pub has_second_router: bool,
    /// Whether a blue-green switch waits for a load balancer to have the new pods.
    pub checks_targets: bool,
    pub backlog: bool,
}

impl Style {
    pub fn is_routed(self) -> bool {
        matches!(self, Self::Services | Self::Subsets | Self::PingPong)
    }

    /// The stable, ping or active Service, then the other.
    pub fn services(self) -> &'static [&'static str] {
        match self {
            Self::Plain | Self::Subsets => &[],
            Self::PlainWithServices | Self::Services => &["stable", "canary"],
            Self::PingPong => &["ping", "pong"],
            Self::BlueGreen => &["active", "preview"],
        }
    }
}

impl Story {
    /// A story in which nothing goes wrong. `strategy` is merged into the style's own.
    pub fn calm(style: Style, replicas: i32, strategy: Value) -> Self {
        let routing = json!({"plugins": {"fake": {"route": "app"}}, "managedRoutes": [{"name": "a"}, {"name": "b"}]});
        let mut base = match style {
            Style::Plain => json!({}),
            Style::PlainWithServices => json!({"stableService": "stable", "canaryService": "canary"}),
            Style::Services => json!({"stableService": "stable", "canaryService": "canary", "trafficRouting": routing}),
            Style::Subsets => json!({"trafficRouting": routing}),
            Style::PingPong => {
                json!({"pingPong": {"pingService": "ping", "pongService": "pong"}, "trafficRouting": routing})
            }
            Style::BlueGreen => json!({"activeService": "active", "previewService": "preview"}),
        };
        json_patch::merge(&mut base, &strategy);
        let spec = json!({
            "replicas": replicas,
            "selector": {"matchLabels": {"app": "app"}},
            "template": {"metadata": {"labels": {"app": "app"}}, "spec": {"containers": containers("v1")}},
            "strategy": {if style == Style::BlueGreen { "blueGreen" } else { "canary" }: base},
        });
        Self {
            style,
            spec,
            acts: 0,
            has_faults: false,
            severity: 1,
            has_bad_images: false,
            has_slow_writes: false,
            router_observes: true,
            router_verifies: false,
            has_second_router: false,
            checks_targets: false,
            backlog: false,
        }
    }

    pub fn random(seed: u64) -> Self {
        use Style::*;
        let mut rng = Rng::with_seed(!seed);
        let style =
            pick(&mut rng, &[Plain, PlainWithServices, Services, Services, Subsets, Subsets, PingPong, BlueGreen]);
        let strategy = if style == BlueGreen { blue_green(&mut rng) } else { canary(&mut rng, style) };
        let mut story = Self::calm(style, pick(&mut rng, &[1, 2, 3, 4, 5, 8]), strategy);
        let options = [
            (4, json!({"rollbackWindow": {"revisions": 2}})),
            (5, json!({"revisionHistoryLimit": 1})),
            (5, json!({"progressDeadlineSeconds": 40, "progressDeadlineAbort": rng.bool()})),
        ];
        merge_some(&mut rng, &mut story.spec, options);
        if rng.u8(..5) == 0 {
            story.spec["minReadySeconds"] = 2.into();
        }
        if style.is_routed() && rng.u8(..10) == 0 {
            let canary = &mut story.spec["strategy"]["canary"];
            canary["trafficRouting"]["maxTrafficWeight"] = 1000.into();
            canary["steps"] = steps(&mut rng, style, 1000).into();
        }
        if style.is_routed() && rng.u8(..5) == 0 {
            story.add_second_router();
        }
        if rng.u8(..6) == 0 {
            let scale_down = pick(&mut rng, &["never", "onsuccess", "progressively"]);
            story.spec["workloadRef"] =
                json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "app", "scaleDown": scale_down});
        }
        Self {
            acts: rng.usize(2..10),
            has_faults: rng.u8(..5) > 0,
            has_bad_images: rng.u8(..4) == 0,
            has_slow_writes: rng.bool(),
            router_observes: rng.u8(..8) > 0,
            router_verifies: rng.bool(),
            backlog: rng.u8(..4) == 0,
            checks_targets: rng.u8(..3) == 0,
            ..story
        }
    }

    /// A story with all that the rarest faults have needed: more of every mishap, and more often a second router.
    pub fn rough(seed: u64) -> Self {
        let mut story = Self::random(seed);
        if story.style.is_routed() && seed.is_multiple_of(2) {
            story.add_second_router();
        }
        Self { acts: story.acts + 4, has_faults: true, severity: 2, ..story }
    }

    pub fn add_second_router(&mut self) {
        self.has_second_router = true;
        self.spec["strategy"]["canary"]["trafficRouting"]["plugins"]["other"] = json!({});
    }
}

pub fn containers(image: &str) -> Value {
    json!([{"name": "app", "image": image}])
}

pub fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

/// Merges each option with a chance of one in its number.
fn merge_some(rng: &mut Rng, target: &mut Value, options: impl IntoIterator<Item = (u8, Value)>) {
    for (odds, option) in options {
        if rng.u8(..odds) == 0 {
            json_patch::merge(target, &option);
        }
    }
}

pub fn analysis() -> Value {
    json!({"templates": [{"templateName": "check"}]})
}

fn canary(rng: &mut Rng, style: Style) -> Value {
    let mut strategy = json!({"steps": steps(rng, style, 100)});
    let options = [
        (8, json!({"analysis": analysis()})),
        (8, json!({"replicaProgressThreshold": {"type": "Percent", "value": pick(rng, &[50, 80])}})),
        (
            8,
            json!({"canaryMetadata": {"labels": {"role": "canary"}}, "stableMetadata": {"labels": {"role": "stable"}}}),
        ),
        (3, pick(rng, &[json!({"maxSurge": 0, "maxUnavailable": 1}), json!({"maxSurge": 1, "maxUnavailable": 0})])),
    ];
    merge_some(rng, &mut strategy, options);
    if style.is_routed() {
        let shrinking = [json!({"dynamicStableScale": true}), json!({"scaleDownDelaySeconds": pick(rng, &[0, 1, 10])})];
        let options = [
            (1, pick(rng, &shrinking)),
            (3, json!({"abortScaleDownDelaySeconds": pick(rng, &[1, 10])})),
            (6, json!({"minPodsPerReplicaSet": 2})),
        ];
        merge_some(rng, &mut strategy, options);
    }
    strategy
}

pub fn steps(rng: &mut Rng, style: Style, total_weight: i32) -> Vec<Value> {
    let step = |rng: &mut Rng| {
        let name = pick(rng, &["a", "b"]);
        match rng.u8(..if style.is_routed() { 16 } else { 10 }) {
            0..=4 => json!({"setWeight": pick(rng, &[0, 5, 20, 50, 80, 100]) * total_weight / 100}),
            5 | 6 => json!({"pause": {}}),
            7 | 8 => json!({"pause": {"duration": rng.u8(1..8)}}),
            9 if rng.bool() => json!({"plugin": {"name": "step"}}),
            9 => json!({"analysis": analysis()}),
            10 => {
                json!({"setCanaryScale": pick(rng, &[json!({"replicas": 2}), json!({"replicas": 0}), json!({"matchTrafficWeight": true})])})
            }
            11 => {
                json!({"setHeaderRoute": {"name": name, "match": [{"headerName": "x", "headerValue": {"exact": "1"}}]}})
            }
            12 => json!({"setMirrorRoute": {"name": name, "match": [{"method": {"exact": "GET"}}]}}),
            13 => json!({"setHeaderRoute": {"name": name}}),
            14 => {
                let template = json!({"name": "try", "specRef": "canary", "weight": 10});
                json!({"experiment": {"duration": "8s", "templates": [template]}})
            }
            _ => json!({"experiment": {"duration": "8s", "templates": [{"name": "try", "specRef": "canary"}]}}),
        }
    };
    (0..rng.usize(..7)).map(|_| step(rng)).collect()
}

fn blue_green(rng: &mut Rng) -> Value {
    let mut strategy = json!({});
    let options = [
        (2, pick(rng, &[json!({"autoPromotionEnabled": false}), json!({"autoPromotionSeconds": 5})])),
        (3, json!({"previewReplicaCount": 1})),
        (2, json!({"scaleDownDelaySeconds": pick(rng, &[0, 1, 10])})),
        (2, json!({"abortScaleDownDelaySeconds": pick(rng, &[1, 10])})),
        (6, json!({"scaleDownDelayRevisionLimit": 1})),
        (3, json!({"prePromotionAnalysis": analysis()})),
        (3, json!({"postPromotionAnalysis": analysis()})),
    ];
    merge_some(rng, &mut strategy, options);
    strategy
}
