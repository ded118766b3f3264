use super::*;
use crate::alb::Alb;

const MARK: &str = "rollouts.argoproj.io/managed-alb-annotations";

fn cluster(root: &str) -> Rehearsal<Alb> {
    let cluster = Rehearsal::default();
    cluster.put(&INGRESS, ingress("web", root));
    cluster
}

fn annotation(cluster: &Rehearsal<Alb>, key: &str) -> String {
    let key = if key.contains('/') { key.to_owned() } else { format!("alb.ingress.kubernetes.io/{key}") };
    cluster.get(&INGRESS, "web")["metadata"]["annotations"][key].as_str().unwrap_or_default().to_owned()
}

fn forward(groups: &[(&str, u32)], rest: &str) -> String {
    let groups = groups
        .iter()
        .map(|(name, weight)| format!(r#"{{"ServiceName":"{name}","ServicePort":"80","Weight":{weight}}}"#));
    format!(r#"{{"Type":"forward","ForwardConfig":{{"TargetGroups":[{}]{rest}}}}}"#, Vec::from_iter(groups).join(","))
}

fn services(cluster: &Rehearsal<Alb>) -> Vec<String> {
    let ingress = cluster.get(&INGRESS, "web");
    crate::ingress::paths(&ingress["spec"]["rules"][0])
        .iter()
        .map(|path| crate::ingress::service(path).to_owned())
        .collect()
}

#[test]
fn the_action_lists_canary_experiments_and_stable_on_every_ingress() {
    let cluster = cluster("root");
    cluster.put(&INGRESS, ingress("second", "root"));
    let sticky = json!({"enabled": true, "durationSeconds": 60});
    let config =
        json!({"ingresses": ["web", "second"], "servicePort": 80, "rootService": "root", "stickinessConfig": sticky});
    applied(cluster.apply("app", &config, &with_trial(20)));
    let stickiness = r#","TargetGroupStickinessConfig":{"Enabled":true,"DurationSeconds":60}"#;
    assert_eq!(
        annotation(&cluster, "actions.root"),
        forward(&[("canary", 20), ("trial", 10), ("stable", 70)], stickiness)
    );
    assert_eq!(annotation(&cluster, MARK), r#"{"app":["alb.ingress.kubernetes.io/actions.root"]}"#);

    cluster.sent();
    cluster.edit(&INGRESS, "second", |it| it["metadata"]["annotations"] = json!({}));
    applied(cluster.apply("app", &config, &with_trial(20)));
    assert_eq!(cluster.sent(), ["patch"], "one that needs no change does not hide the next");

    cluster.release("app");
    assert_eq!(annotation(&cluster, "actions.root"), forward(&[("stable", 100)], stickiness));
    assert_eq!(cluster.get(&INGRESS, "web")["metadata"]["annotations"].as_object().unwrap().len(), 1);
}

#[test]
fn header_routes_come_first_in_the_order_of_managed_routes_and_leave_no_trace() {
    let (mut cluster, config) = (cluster("stable"), json!({"ingress": "web", "servicePort": 80}));
    applied(cluster.apply("app", &config, &split(0)));
    let plain = cluster.get(&INGRESS, "web");
    let matches = [("a", "1"), ("b", "<2>"), ("a", "3")]
        .map(|(name, value)| header_rule("", name, exact(value)).matches)
        .concat();
    let rules = [header_rule("staff", "c", exact("4")), HeaderRule { name: "testers".into(), matches }];
    applied(cluster.apply("app", &config, &with_headers(0, &rules)));
    assert_eq!(services(&cluster), ["testers", "staff", "stable"]);
    assert_eq!(annotation(&cluster, "actions.staff"), forward(&[("canary", 100)], ""));
    let condition =
        |name, values| json!({"field": "http-header", "httpHeaderConfig": {"httpHeaderName": name, "values": values}});
    let conditions = json!([condition("a", vec!["1", "3"]), condition("b", vec!["<2>"])]).to_string();
    assert_eq!(annotation(&cluster, "conditions.testers"), conditions);

    // As Argo leaves it: without our record, and with Go's escapes.
    cluster.edit(&INGRESS, "web", |it| {
        let annotations = it["metadata"]["annotations"].as_object_mut().unwrap();
        annotations.remove("rollweir.io/owned");
        annotations["alb.ingress.kubernetes.io/conditions.testers"] = json!(conditions.replace('<', r"\u003c"));
    });
    cluster.restart();
    let taken_over = applied(cluster.apply("app", &config, &with_headers(0, &rules)));
    assert_eq!((taken_over.changes, taken_over.observed.unwrap().managed_rules.len()), (vec![], 2));

    applied(cluster.apply("app", &config, &with_headers(0, &[])));
    let after = cluster.get(&INGRESS, "web");
    assert_eq!(
        [&after["spec"], &after["metadata"]["annotations"]],
        [&plain["spec"], &plain["metadata"]["annotations"]]
    );
}

#[test]
fn two_rollouts_share_an_ingress_without_a_fight_but_not_an_action() {
    let cluster = cluster("one");
    cluster.edit(&INGRESS, "web", |it| {
        it["spec"]["rules"][0]["http"]["paths"] = json!([path("/1", "one"), path("/2", "two")])
    });
    let apply = |rollout: &str, root: &str, route: &str| {
        let config = json!({"ingress": "web", "servicePort": 80, "rootService": root});
        cluster.apply(rollout, &config, &with_headers(20, &[header_rule(route, "a", exact("b"))]))
    };
    for _ in 0..3 {
        applied(apply("app", "one", "testers"));
        applied(apply("other", "two", "staff"));
    }
    assert_eq!(cluster.sent(), ["patch", "patch"]);
    assert!(
        refused(Verdict::Blocked, apply("third", "one", "testers")).contains("belongs to another Rollout, shop/app")
    );
    cluster.release("app");
    assert_eq!(services(&cluster), ["staff", "one", "two"]);
    assert!(annotation(&cluster, MARK).starts_with(r#"{"other":"#));
}

#[test]
fn what_alb_cannot_take_is_refused_and_an_abort_still_lands() {
    let (cluster, config) = (cluster("stable"), json!({"ingress": "web", "servicePort": 80}));
    let sticky = json!({"ingress": "web", "servicePort": 80, "stickinessConfig": {"enabled": true}});
    for (config, traffic, cause) in [
        (&json!({"ingress": "web"}), split(0), "servicePort"),
        (&json!({"ingress": "web", "servicePort": "http"}), split(0), "servicePort"),
        (&json!({"ingress": "absent", "servicePort": 80}), split(0), "ingress: Ingress shop/absent does not exist"),
        (
            &json!({"ingress": "web", "servicePort": 80, "rootService": "x"}),
            split(0),
            "no rule that leads to the Service x",
        ),
        (&sticky, split(0), "durationSeconds"),
        (&config, with_headers(0, &[header_rule("staff", "a", prefix("b"))]), "only by exact"),
        (&config, Traffic { managed_routes: vec!["stable".into()], ..split(0) }, "the root Service"),
        (&config, Traffic { stable: Some(backend("stable", 1000)), ..split(0) }, "999"),
    ] {
        let message = refused(Verdict::Invalid, cluster.apply("app", config, &traffic));
        assert!(message.contains(cause), "{message}");
    }
    assert!(!cluster.sent().contains(&"patch"));

    applied(cluster.apply("app", &config, &with_headers(40, &[header_rule("staff", "a", exact("b"))])));
    cluster.edit(&INGRESS, "web", |it| it["spec"]["rules"][0]["http"]["paths"][1] = path("/", "elsewhere"));
    refused(Verdict::Invalid, cluster.apply("app", &config, &split(0)));
    assert_eq!(services(&cluster), ["elsewhere"]);
    assert_eq!(annotation(&cluster, "actions.stable"), forward(&[("canary", 0), ("stable", 100)], ""));
}
