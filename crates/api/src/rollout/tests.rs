//! What survives a trip through our types.

use serde_json::json;

use super::*;

#[test]
fn a_status_patch_leaves_alone_what_we_do_not_know() {
    let time = "2025-01-01T00:00:00Z";
    let foreign = json!({
        "type": "Custom", "status": "Maybe", "reason": "R", "message": "M", "lastUpdateTime": time, "lastTransitionTime": time,
    });
    let stored = json!({"abort": true, "replicas": 2, "later": {}, "canary": {"later": []}, "conditions": [foreign]});
    let old: RolloutStatus = serde_json::from_value(stored).unwrap();
    let mut new = RolloutStatus { abort: false, replicas: 0, current_step_index: Some(0), ..old.clone() };
    new.conditions.push(Condition { kind: ConditionType::Waiting, ..Condition::default() });

    let mut patch = old.patch_to(&new).unwrap();
    assert_eq!(patch["conditions"].take()[0], foreign);
    assert_eq!(patch, json!({"abort": null, "replicas": null, "currentStepIndex": 0, "conditions": null}));
    assert_eq!(old.patch_to(&old), None);
}

#[test]
fn a_spec_of_the_wrong_shape_costs_the_rollout_nothing_but_its_spec() {
    let object = json!({"metadata": {"name": "web"}, "spec": {"strategy": {"canary": {"steps": [7]}}}, "status": {"abort": true}});
    let rollout: Rollout = serde_json::from_value(object).unwrap();
    assert!(rollout.status.abort);
    assert_eq!(rollout.spec.unreadable[0].path, "spec.strategy.canary.steps[0]");
}

#[test]
fn a_number_too_large_leaves_enough_of_the_spec_to_abort_by() {
    let canary = json!({"stableService": "web", "steps": [{"setWeight": 99_999_999_999_i64}]});
    let rollout: Rollout = serde_json::from_value(json!({"spec": {"strategy": {"canary": canary}}})).unwrap();
    assert_eq!(rollout.spec.canary().unwrap().stable_service, "web");
    assert_eq!(rollout.spec.unreadable[0].path, "spec.strategy.canary.steps[0].setWeight");
}

#[test]
fn a_template_and_a_routers_configuration_come_back_whole() {
    let template = json!({"spec": {"fieldOfTheFuture": [1.5, null], "overhead": {"cpu": null}}});
    let routing = json!({"nginx": {"stableIngress": "web"}, "plugins": {"example/router": {"unset": null}}});
    let spec = json!({"template": template, "strategy": {"canary": {"trafficRouting": routing}}});
    let rollout: Rollout = serde_json::from_str(&json!({"spec": spec}).to_string()).unwrap();
    assert_eq!(json!(rollout.spec), spec);
    let routers: Vec<_> = rollout.spec.traffic_routing().unwrap().routers().map(|router| router.name).collect();
    assert_eq!(routers, ["nginx", "example/router"]);
}

#[test]
fn a_status_value_that_cannot_be_read_costs_nothing_else_and_is_overwritten() {
    let late = "9999-12-31T23:59:59Z";
    let condition = json!({"type": "Available", "lastUpdateTime": late, "lastTransitionTime": null});
    for (count, left) in [(1, 1), (100, 0)] {
        let conditions = vec![condition.clone(); count];
        let status =
            json!({"abort": true, "replicas": 1e12, "duration": {"finishedAt": late}, "conditions": conditions});
        let stored = serde_json::from_value::<Rollout>(json!({"status": status})).unwrap().status;
        assert_eq!((stored.abort, stored.conditions.len()), (true, left));
        let patch = stored.patch_to(&RolloutStatus { unreadable: Vec::new(), ..stored.clone() }).unwrap();
        assert_eq!(patch.as_object().unwrap().keys().collect::<Vec<_>>(), ["conditions", "duration", "replicas"]);
    }
}

#[test]
fn only_a_user_s_abort_is_put_in_order_with_the_last_edit() {
    let entry = |second: u8, fields| json!({"time": format!("2025-01-01T00:00:0{second}Z"), "fieldsV1": fields});
    let order = |abort| {
        let edit = entry(1, json!({"f:spec": {"f:template": {}}}));
        let scale = entry(9, json!({"f:spec": {"f:replicas": {}}}));
        let metadata = json!({"managedFields": [edit, scale, entry(2, json!({"f:status": abort}))]});
        let order = serde_json::from_value::<ObjectMeta>(metadata).unwrap().abort_order?;
        Some(order.aborted_by.duration_since(order.edited_by?).as_secs())
    };
    assert_eq!(order(json!({"f:abort": {}})), Some(1));
    assert_eq!(order(json!({"f:abort": {}, "f:abortedAt": {}})), None);
}

#[test]
fn a_rollout_stays_what_it_was_beside_any_other() {
    let rollout = |weight: i32, message: &str| -> Rollout {
        let labels = json!({"app": message});
        let spec = json!({
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": {"app": "a message that is not short", "tier": "web"}}},
            "strategy": {"canary": {"steps": [{"setWeight": weight}]}},
        });
        let status = json!({"conditions": [{"type": "Healthy", "reason": "RolloutHealthy", "message": message}]});
        serde_json::from_value(json!({"spec": spec, "status": status})).unwrap()
    };
    let all = [rollout(20, "a message that is not short"), rollout(20, "another"), rollout(50, "another")];
    for (own, other) in all.iter().flat_map(|own| all.iter().map(move |other| (own, other))) {
        let mut shared = own.clone();
        shared.share_with(other);
        assert_eq!(shared, *own);
    }
}
