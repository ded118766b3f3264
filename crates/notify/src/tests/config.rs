use super::*;

fn problems(config: &Config) -> Vec<String> {
    config
        .problems
        .iter()
        .map(|it| format!("{} {}: {}", it.entry, if it.disables { "off" } else { "on" }, it.text))
        .collect()
}

#[test]
fn a_bad_entry_is_named_and_costs_no_other_its_place() {
    let config = load(
        r#"
        service.webhook.good: {URL: "http://example.com", retryWaitMin: 1s}
        service.slack: {token: $absent}
        service.slak: {token: a}
        service.webhook.bad: {url: "ftp://example.com/$token"}
        template.good: {message: "{{.rollout.metadata.name}} {{.context.cluster}}"}
        template.bad: {message: fine, slack: {attachments: "{{genCA 1}}"}}
        template.unquoted: "message: [a"
        trigger.on-rollout-paused: [{send: [good]}, {send: [bad]}]
        trigger.on-typo: [{send: [good]}]
        trigger.on-app: [{when: app.status.phase == 'a', send: [good]}]
        context: {cluster: east}"#,
    );
    assert_eq!(compose(&config, &["good"], "good").unwrap().message, "cart east");
    let problems = problems(&config);
    let expected = [
        "service.slack on: $absent is not in the Secret",
        "service.slak off: the type is none of slack, webhook",
        "service.webhook.bad off: url is not a URL",
        "service.webhook.good on: retryWaitMin has no effect",
        "template.bad off: slack.attachments: there is no function genCA",
        "template.unquoted off: it is not YAML",
        "trigger.on-app off: when: ",
        "trigger.on-typo on: a condition never sends",
        "trigger.on-rollout-paused on: template.bad is disabled",
    ];
    assert!(
        problems.len() == expected.len() && problems.iter().zip(expected).all(|(it, start)| it.starts_with(start)),
        "{problems:#?}"
    );
}

#[test]
fn an_entry_as_people_save_it_reads_like_a_clean_one() {
    let data = [
        (
            "service.email",
            "\u{feff}---\r\n# ours\r\nHost: mail\r\nport: \"587\"\r\nfrom: $from\r\nhtml: yes\r\n---\r\n",
        ),
        ("template.t", "Message: a\r\nmessage: b\r\nEMAIL:\r\n  Subject: 7\r\n"),
        ("trigger.on-rollout-paused", "send: t"),
        ("subscriptions", ""),
    ];
    let data = data.into_iter().map(|(key, text)| (key.to_owned(), text.to_owned())).collect();
    let config = Config::load("a", Owner::Operator, &data, [("from".into(), "a@example.com\n".into())].into());
    assert_eq!(config.problems, []);
    let letter = compose(&config, &["t"], "email:b@example.com").unwrap();
    assert_eq!((letter.fields().text("subject"), letter.message), ("7".into(), "b".into()));
}

#[test]
fn an_entry_that_is_deep_or_explodes_is_refused() {
    let aliases: String = (1..20).map(|it| format!("a{it}: &a{it} [*a{0}, *a{0}, *a{0}]\n", it - 1)).collect();
    let secrets = [("big".to_owned(), "a".repeat(100_000))].into();
    let data = [
        ("template.deep", "[".repeat(100_000)),
        ("template.indented", "- ".repeat(100_000)),
        ("template.aliases", format!("a0: &a0 x\n{aliases}")),
        ("service.slack", format!("token: {}", "$big ".repeat(100_000))),
        ("trigger.on-a", format!("[{{send: [t], when: '{}'}}]", "(".repeat(10_000))),
    ];
    let config = Config::load("a", Owner::Operator, &data.map(|(key, text)| (key.to_owned(), text)).into(), secrets);
    assert_eq!(config.problems.iter().filter(|it| it.disables).count(), 5, "{:?}", config.problems);
}

#[test]
fn later_templates_replace_a_slack_block_and_add_to_a_mail() {
    let config = load(
        "
        service.slack: {token: a}
        service.email: {host: mail, from: a@example.com}
        template.a: {message: first, slack: {icon: i}, email: {subject: s, body: b}}
        template.b: {slack: {username: u}, email: {subject: '', body: later}}",
    );
    let [slack, mail] = ["slack:a", "email:b@example.com"].map(|it| compose(&config, &["a", "b"], it).unwrap());
    assert_eq!(
        (&*slack.message, slack.block, mail.block),
        ("first", json!({"username": "u"}), json!({"subject": "s", "body": "later"}))
    );
}

#[test]
fn a_tenant_reaches_only_the_listed_hosts_and_nothing_of_the_controllers() {
    let hosts = Some(vec!["hooks.example.com".into(), "*.Team.example".into()]);
    let data = "
        service.webhook.a: {url: 'https://HOOKS.example.com/x'}
        service.webhook.b: {url: 'https://deep.er.team.example'}
        service.webhook.c: {url: 'https://hooks.example.com@other.example/'}
        service.webhook.d: {url: 'https://otherteam.example'}
        service.slack: {token: a}
        service.email: {host: mail, from: a@example.com}
        service.nats: {url: 'nats://hooks.example.com,nats://other.example'}
        service.awssqs: {region: a, endpointUrl: 'https://hooks.example.com'}
        service.gcppubsub: {project: a, keyFile: /token, apiURL: 'https://hooks.example.com'}";
    let config = load_for(Owner::Tenant { hosts }, data, &[]);
    assert_eq!(config.receivers.keys().collect::<Vec<_>>(), ["a", "b"], "{:#?}", config.problems);
}

#[test]
fn the_charts_triggers_make_a_message_for_each_service_from_any_text() {
    let manifest = parse_yaml(include_str!("../../../../deploy/helm/rollweir/files/notifications.yaml")).unwrap();
    let mut data = manifest["data"].clone();
    data["service.slack"] = "token: a".into();
    data["service.email"] = "{host: mail, from: a@example.com}".into();
    let config = load(&data.to_string());
    assert_eq!((config.triggers.len(), &config.problems), (11, &Vec::new()));
    let odd = "a \"b\"\n\\";
    let spec = json!({"template": {"spec": {"containers": [{"name": "a", "image": odd}, {"name": "b"}]}}, "strategy": {"canary": {"steps": [{}]}}});
    let event = Some(Occurrence { message: odd.into(), ..Occurrence::default() });
    for scene in [
        Scene { event, ..scene(json!({"metadata": {"name": "cart"}, "spec": spec})) },
        scene(json!({"metadata": {"name": "cart"}})),
    ] {
        for (condition, destination) in
            config.triggers.values().flatten().flat_map(|it| [(it, "slack:a"), (it, "email:a@example.com")])
        {
            let letter = config
                .compose(&condition.send, &Destination::parse(destination), &scene.data(&config), scene.now)
                .unwrap();
            assert!(
                letter.message.contains("cart") && letter.block.is_object() && !letter.message.contains("<no value>"),
                "{letter:?}"
            );
        }
    }
}
