use rollweir_plugin_sdk::RouterFlags;
use rollweir_plugin_sdk::routes::RouteEditor;

use super::*;
use crate::traefik::{TRAEFIK_SERVICE, Traefik};

#[test]
fn only_the_two_weights_change_and_both_services_must_be_there() {
    let (cluster, config) = (Rehearsal::<Traefik>::default(), json!({"weightedTraefikServiceName": "web"}));
    assert!(refused(Verdict::Blocked, cluster.apply("app", &config, &split(0))).contains("does not exist"));
    let services = |canary: Value, stable: Value| {
        let (mut canary, mut stable) = (canary, stable);
        (canary["name"], stable["name"]) = (json!("canary"), json!("stable"));
        json!({"weighted": {"sticky": {}, "services": [{"name": "legacy", "weight": 3}, stable, canary]}})
    };
    cluster
        .put(&TRAEFIK_SERVICE, json!({"metadata": {"name": "web"}, "spec": services(json!({"port": 80}), json!({}))}));
    assert_eq!(applied(cluster.apply("app", &config, &split(20))).observed.unwrap().canary_weight, 1);
    assert_eq!(
        cluster.get(&TRAEFIK_SERVICE, "web")["spec"],
        services(json!({"port": 80, "weight": 20}), json!({"weight": 80}))
    );

    cluster.edit(&TRAEFIK_SERVICE, "web", |it| it["spec"] = json!({"mirroring": {}}));
    assert!(
        refused(Verdict::Blocked, cluster.apply("app", &config, &split(20))).contains("no stable in spec.weighted")
    );
}

#[test]
fn the_flags_choose_the_group() {
    let versions = |flags: &[(&str, &str)]| {
        let flags = RouterFlags::from_iter(
            flags.iter().map(|(name, value)| (format!("traefik-api-{name}"), (*value).to_owned())),
        );
        Traefik::versions(&TRAEFIK_SERVICE, &flags)
    };
    assert_eq!(versions(&[]).unwrap().len(), 2);
    let old = [("group", "traefik.containo.us"), ("version", "traefik.containo.us/v1alpha1")];
    assert_eq!(versions(&old).unwrap(), ["traefik.containo.us/v1alpha1"]);
    assert!(versions(&[("version", "v9")]).unwrap_err().contains("--traefik-api-version is v9"));
}
