//! Real receivers.

use std::process::Command;

use rollweir_sandbox::boot::Tool;
use rollweir_sandbox::http_client;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use super::*;

const MAILPIT: Tool = Tool::new("mailpit", "mailpit", "1.30.1");
const ODD: &str = "a \"b\"\r\nBcc: thief@example.com\r\n\r\n.\r\né";

fn local_address() -> String {
    format!("127.0.0.1:{}", free_port())
}

async fn until_json(url: &str, test: impl Fn(&Value) -> bool) -> Value {
    let read = || async { http_client().or_fail().get(url).send().await.ok()?.json().await.ok().filter(&test) };
    eventually(url, read).await
}

/// Deploys an app whose completion is told with `template`, by `service` of this type.
async fn tell(world: &World, kind: &str, service: Value, template: Value, recipient: &str) -> Controller {
    let data = json!({
        format!("service.{kind}"): service.to_string(),
        "trigger.on-rollout-completed": "- send: [released]",
        "template.released": template.to_string(),
    });
    world.configure_notifications(data).await;
    let controller = hasty(world).env("AWS_EC2_METADATA_DISABLED", "true").start().await;
    let app = pausing("app").metadata(json!({"annotations": {"note": ODD}}));
    world.deploy(&subscribed(app, &[(&format!("on-rollout-completed.{kind}"), recipient)])).await;
    controller
}

#[tokio::test]
async fn mail_arrives_with_its_text_as_text() {
    let (world, smtp, web) = (World::new("mail").await, local_address(), local_address());
    let mut command = Command::new(MAILPIT.locate().await.or_fail());
    command.args([
        "--smtp",
        &smtp,
        "--listen",
        &web,
        "--disable-version-check",
        "--smtp-disable-rdns",
        "--smtp-auth-allow-insecure",
    ]);
    let _mailpit = world.spawn("mailpit", command.env("MP_SMTP_AUTH", "me:word"));
    let (host, port) = smtp.split_once(':').unwrap();
    let service =
        json!({"host": host, "port": port, "from": "Releases <cd@example.com>", "username": "me", "password": "word"});
    let note = "{{.rollout.metadata.annotations.note}}";
    let _controller = tell(
        &world,
        "email",
        service,
        json!({"message": note, "email": {"subject": note}}),
        "a@example.com, b@example.com",
    )
    .await;

    let mail = until_json(&format!("http://{web}/api/v1/message/latest"), |mail| mail["ID"].is_string()).await;
    assert_eq!((items(&mail["To"]).len(), items(&mail["Bcc"]).len(), &mail["Username"]), (2, 0, &json!("me")));
    assert_eq!(mail["Subject"], "a \"b\" Bcc: thief@example.com . é");
    assert_eq!(mail["Text"].as_str().unwrap().trim_end(), ODD);
}

#[tokio::test]
#[ignore = "needs prometheus-alertmanager"]
async fn alertmanager_gets_the_alert_though_one_target_is_dead() {
    let (world, address) = (World::new("alertmanager").await, local_address());
    let mut command = Command::new("prometheus-alertmanager");
    command
        .arg("--config.file")
        .arg(world.write("alertmanager.yaml", "{route: {receiver: a}, receivers: [{name: a}]}"));
    command.arg("--storage.path").arg(world.folder()).args([
        "--cluster.listen-address=",
        "--web.listen-address",
        &address,
    ]);
    let _alertmanager = world.spawn("alertmanager", &mut command);
    let block = json!({"labels": {"app": "{{.rollout.metadata.name}}"}, "annotations": {"note": "{{.rollout.metadata.annotations.note}}"}});
    let _controller =
        tell(&world, "alertmanager", json!({"targets": ["127.0.0.1:1", address]}), json!({"alertmanager": block}), "")
            .await;

    let alerts = until_json(&format!("http://{address}/api/v2/alerts"), |alerts| alerts[0].is_object()).await;
    assert_eq!(
        (&alerts[0]["labels"], &alerts[0]["annotations"]),
        (&json!({"alertname": "released", "app": "app"}), &json!({"note": ODD}))
    );
    until_nothing_is_owed(&world, "app").await;
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn nats_passes_the_message_on() {
    let (world, port) = (World::new("nats").await, free_port());
    let mut command = Command::new("nats-server");
    let _server = world
        .spawn("nats", command.args(["-a", "127.0.0.1", "-p", &port.to_string(), "--user", "me", "--pass", "word"]));
    let mut socket = eventually("NATS", || async { TcpStream::connect(("127.0.0.1", port)).await.ok() }).await;
    socket
        .write_all(b"CONNECT {\"user\":\"me\",\"pass\":\"word\",\"headers\":true}\r\nSUB releases 1\r\n")
        .await
        .or_fail();
    let service = json!({"url": format!("nats://127.0.0.1:{port}"), "username": "me", "password": "word", "headers": {"From": "cd"}});
    let _controller =
        tell(&world, "nats", service, json!({"message": "{{.rollout.metadata.name}} is out"}), "releases").await;

    let (mut lines, mut seen) = (BufReader::new(socket).lines(), Vec::new());
    while seen.last().is_none_or(|line| line != "app is out") {
        seen.push(tokio::time::timeout(world.patience, lines.next_line()).await.or_fail().or_fail().unwrap());
    }
    assert!(seen.contains(&"From: cd".to_owned()), "{seen:?}");
}
