//! Our requests for `cases.yaml`, against those that Argo's `template notify` sent for the same config.

use axum::response::Response;

use super::listener::Listener;
use super::*;

const MESSAGE: &str = "{{.rollout.metadata.name}}: {{.rollout.metadata.annotations.note}}";

async fn compare(is_wanted: impl Fn(&str) -> bool, key: &str) {
    let file = parse_yaml(include_str!("cases.yaml")).unwrap();
    let (expected, replies) = (parse_yaml(include_str!("requests.yaml")).unwrap(), file["replies"].clone());
    let listener = Listener::start(move |method, path| {
        let last = path.rsplit('/').next().unwrap();
        let reply = [&format!("{method} {last}"), path, last].iter().find_map(|name| replies.get(name));
        Response::new(reply.unwrap_or(&json!({})).to_string())
    })
    .await;
    let (clients, scene) = (Clients::from_env(), scene(file["rollout"].clone()));
    for (name, case) in file["cases"].as_object().unwrap().iter().filter(|(name, _)| is_wanted(name)) {
        let (kind, service) = name.split_once('.').unwrap_or((name, name));
        let data = json!({format!("service.{name}"): case["service"], "template.t": {"message": MESSAGE, kind: case["block"]}});
        let config = load_for(
            Owner::Operator,
            &data.to_string(),
            &[("url", &listener.url), ("host", &listener.host), ("key", key)],
        );
        assert_eq!(config.problems, [], "{name}");
        let destination = Destination::parse(&format!("{service}:{}", case["recipient"].as_str().unwrap_or_default()));
        let letter = config.compose(&["t".into()], &destination, &scene.data(&config), scene.now).unwrap();
        assert_eq!(clients.deliver(&config, &letter, &NoThreads, &Default::default()).await, Ok(()), "{name}");
        let (sent, expected) = (json!(listener.take()), &expected[name]);
        assert!(sent == *expected, "{name}:\n    sent {sent}\nexpected {expected}");
    }
}

#[tokio::test]
async fn each_service_is_sent_what_argo_sends() {
    compare(|name| name != "github", "").await;
}

#[tokio::test]
#[ignore = "needs openssl"]
async fn github_is_sent_what_argo_sends() {
    compare(|name| name == "github", &super::services::new_key()).await;
}
