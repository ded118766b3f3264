use super::*;
use crate::smi::{Smi, TRAFFIC_SPLIT};

#[test]
fn the_split_is_created_keeps_other_fields_and_goes_with_its_name() {
    let cluster = Rehearsal::<Smi>::default();
    applied(cluster.apply("app", &json!({}), &with_trial(20)));
    let backends = |weights: &[(&str, &str)]| {
        Value::from_iter(weights.iter().map(|(service, weight)| json!({"service": service, "weight": weight})))
    };
    let spec =
        json!({"service": "stable", "backends": backends(&[("canary", "20"), ("trial", "10"), ("stable", "70")])});
    assert_eq!(cluster.get(&TRAFFIC_SPLIT, "app")["spec"], spec);

    cluster.edit(&TRAFFIC_SPLIT, "app", |it| {
        (it["spec"]["matches"], it["spec"]["backends"][0]["weight"]) = (json!([]), json!("500m"))
    });
    applied(cluster.apply("app", &json!({"rootService": "root"}), &split(0)));
    let spec = json!({"service": "root", "matches": [], "backends": backends(&[("canary", "0"), ("stable", "100")])});
    assert_eq!(cluster.get(&TRAFFIC_SPLIT, "app")["spec"], spec);

    applied(cluster.apply("app", &json!({"trafficSplitName": "renamed"}), &split(0)));
    assert!(cluster.get(&TRAFFIC_SPLIT, "app").is_null() && cluster.get(&TRAFFIC_SPLIT, "renamed").is_object());
}
