//! Whatever came before, a state is reached in one call, kept without a write, and read back after a restart.

use fastrand::Rng;
use rollweir_plugin_sdk::routes::{Kind, RouteEditor};
use rollweir_plugin_sdk::v1::Capability;

use super::*;
use crate::{alb, ambassador, apisix, nginx, smi, traefik};

fn any_traffic(rng: &mut Rng, capabilities: &[Capability]) -> Traffic {
    let weight = [0, 0, 5, 50, 90][rng.usize(..5)];
    let has_trial = capabilities.contains(&Capability::AdditionalBackends) && rng.bool();
    let names =
        ["testers", "staff"].into_iter().filter(|_| capabilities.contains(&Capability::HeaderRules) && rng.bool());
    let rules = Vec::from_iter(names.map(|name| header_rule(name, "x-user", exact(name))));
    let Traffic { managed_routes, header_rules, .. } = with_headers(0, &rules);
    Traffic { managed_routes, header_rules, ..if has_trial { with_trial(weight) } else { split(weight) } }
}

/// `written` is the object that holds the weight.
fn holds<E: RouteEditor>(config: Value, kind: &'static Kind, given: &[Value], written: &str) {
    for seed in 0..50 {
        let (mut rng, mut cluster) = (Rng::with_seed(seed), Rehearsal::<E>::default());
        given.iter().for_each(|object| cluster.put(kind, object.clone()));
        for _ in 0..8 {
            // Someone applies the user's manifests again, or prunes what they do not hold.
            if rng.u8(..4) == 0 {
                cluster.delete(kind, written);
                given.iter().for_each(|object| cluster.put(kind, object.clone()));
            }
            let traffic = any_traffic(&mut rng, E::CAPABILITIES);
            applied(cluster.apply("app", &config, &traffic));
            cluster.restart();
            let again = applied(cluster.apply("app", &config, &traffic));
            let observed = again.observed.unwrap();
            let found = (again.changes.len(), observed.canary_weight, observed.managed_rules.len());
            assert_eq!(found, (0, traffic.canary.unwrap().weight, traffic.header_rules.len()), "seed {seed}");
        }
        cluster.release("app");
        cluster.messages();
        cluster.restart();
        cluster.end_replay();
        assert_eq!(cluster.messages(), [], "seed {seed}: something still bears the Rollout's mark");
    }
}

#[test]
fn every_router_converges() {
    let object = |spec| json!({"metadata": {"name": "web"}, "spec": spec});
    let pair = |key: &str| json!([{key: "stable"}, {key: "canary"}]);
    holds::<nginx::Nginx>(json!({"stableIngress": "web"}), &INGRESS, &[ingress("web", "stable")], "app-web-canary");
    holds::<alb::Alb>(json!({"ingress": "web", "servicePort": 80}), &INGRESS, &[ingress("web", "stable")], "web");
    let weighted = object(json!({"weighted": {"services": pair("name")}}));
    holds::<traefik::Traefik>(
        json!({"weightedTraefikServiceName": "web"}),
        &traefik::TRAEFIK_SERVICE,
        &[weighted],
        "web",
    );
    let route = object(json!({"http": [{"name": "web", "backends": pair("serviceName")}]}));
    holds::<apisix::Apisix>(json!({"route": {"name": "web"}}), &apisix::APISIX_ROUTE, &[route], "testers");
    let mapping = object(json!({"service": "stable"}));
    holds::<ambassador::Ambassador>(json!({"mappings": ["web"]}), &ambassador::MAPPING, &[mapping], "web-canary");
    holds::<smi::Smi>(json!({}), &smi::TRAFFIC_SPLIT, &[], "app");
}
