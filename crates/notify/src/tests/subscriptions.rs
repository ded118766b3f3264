use rollweir_api::ObjectMeta;

use super::*;

/// Each subscription as `config trigger destination`, and then each problem.
fn subscribed(configs: &[Arc<Config>], labels: Value, annotations: &[(&str, &str)]) -> Vec<String> {
    let annotations: Value =
        annotations.iter().map(|(key, value)| (format!("notifications.argoproj.io/{key}"), *value)).collect();
    let metadata: ObjectMeta = serde_json::from_value(json!({"labels": labels, "annotations": annotations})).unwrap();
    let mut problems = Vec::new();
    let all = audiences(configs, &metadata, &mut problems);
    let lines = all.iter().flat_map(|it| {
        it.subscriptions.iter().map(|wish| format!("{} {} {}", it.config.namespace, wish.trigger, wish.destination))
    });
    lines.chain(problems).collect()
}

#[test]
fn every_form_of_annotation_subscribes_once() {
    let config = load("{defaultTriggers: [general], defaultTriggers.mail: [own]}");
    let listed = "- trigger: [a, b]\n  destinations: [{service: slack, recipients: [one]}]\n- destinations: [{service: hook, recipients: ['']}]";
    let annotations = [
        ("subscribe.a.slack", " one; two;"),
        ("subscribe.b.hook", ""),
        ("subscribe.mail", "me"),
        ("subscriptions.x", listed),
    ];
    let expected = ["a slack:one", "a slack:two", "b hook", "b slack:one", "general hook", "own mail:me"];
    assert_eq!(subscribed(&[config], json!({}), &annotations), expected.map(|line| format!("central {line}")));
}

#[test]
fn a_bad_or_huge_annotation_is_named_and_stops_no_other() {
    let many = (0..200).map(|it| it.to_string()).collect::<Vec<_>>().join(";");
    let annotations = [
        ("subscribe.a.slack", &*many),
        ("subscribe.b.slack", &"x".repeat(20_000)),
        ("subscriptions", "[a"),
        ("subscribe.hook", ""),
    ];
    let lines = subscribed(&[load("{}")], json!({}), &annotations);
    assert_eq!(lines.iter().filter(|line| line.starts_with("central a slack")).count(), 100);
    for words in ["may have 16 KiB", "not YAML", "past the limit of 100", "no defaultTriggers"] {
        assert!(lines.iter().any(|line| line.contains(words)), "{words}: {:?}", &lines[100..]);
    }
}

#[test]
fn a_configs_subscriptions_go_by_labels() {
    for (selector, is_selected) in [
        ("", true),
        ("team=shop, tier in (web, api),!old", true),
        ("team==shop,tier notin (db),team", true),
        ("team!=shop", false),
        ("tier in (db)", false),
        ("absent", false),
        ("team: shop", false),
    ] {
        let config = load(&format!(
            "{{defaultTriggers: [a], subscriptions: [{{recipients: ['slack:one'], selector: '{selector}'}}]}}"
        ));
        assert_eq!(
            subscribed(&[config], json!({"team": "shop", "tier": "web"}), &[]).len(),
            usize::from(is_selected),
            "{selector}"
        );
    }
}

#[test]
fn an_annotation_that_both_configs_can_serve_goes_to_the_tenants_alone() {
    let shared = "service.slack: {token: a}\ntrigger.a: [{send: [t]}]\n";
    let central = load(&format!(
        "{shared}trigger.b: [{{send: [t]}}]\nsubscriptions: [{{recipients: ['slack:audit'], triggers: [a]}}]"
    ));
    let tenant = Arc::new(load_for(Owner::Tenant { hosts: None }, shared, &[]));
    let lines =
        subscribed(&[central, tenant], json!({}), &[("subscribe.a.slack", "team"), ("subscribe.b.slack", "team")]);
    assert_eq!(lines, ["central a slack:audit", "central b slack:team", "shop a slack:team"]);
}
