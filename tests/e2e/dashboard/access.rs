//! Who sees and does what, and what the dashboard costs the API server.

use std::process::Command;

use rollweir_tests::*;

use super::{deploy_all, grant, local, pausing};

async fn answer(request: reqwest::RequestBuilder) -> (u16, Value) {
    let response = request.send().await.or_fail();
    (response.status().as_u16(), response.json().await.unwrap_or_default())
}

async fn paused_app(world: &World) -> Controller {
    let controller = world.controller().start().await;
    deploy_all(world, &[pausing("web")]).await;
    world.set_image("web", "app:v2").await;
    world.until_paused_at("web", 1).await;
    controller
}

#[tokio::test]
async fn on_loopback_it_answers_only_its_own_page_with_the_key_and_refuses_a_stale_action() {
    let world = World::new("dashboard-local").await;
    let _controller = paused_app(&world).await;
    let (dashboard, path) = (local(&world, &[]).await, format!("rollouts/{}/web", world.namespace));
    let signed = |body: Option<&Value>| dashboard.request(&path, body).bearer_auth(dashboard.key());
    assert_eq!(answer(dashboard.request("rollouts", None)).await.0, 401);
    assert_eq!(answer(dashboard.request("rollouts", None).bearer_auth(&world.identity.token)).await.0, 401);
    assert_eq!(answer(signed(None).header("host", "other.example")).await.0, 403);

    let (_, shown) = answer(signed(None)).await;
    let order = json!({"action": "promote", "position": shown["position"]});
    assert_eq!(answer(signed(Some(&order)).header("origin", "http://other.example")).await.0, 403);
    assert_eq!(answer(signed(Some(&json!({"action": "retry", "position": shown["position"]})))).await.0, 400);
    assert_eq!(answer(signed(Some(&json!({"action": "promote"})))).await.0, 422);
    world.scale("web", 3).await;
    assert_eq!(answer(signed(Some(&order))).await.0, 204, "scaling does not move an update on");
    assert_eq!(answer(signed(Some(&order))).await.0, 412, "a second click must skip nothing");
    world.until_promoted("web").await;

    let read_only = local(&world, &["--read-only"]).await;
    assert_eq!(answer(read_only.request(&path, Some(&order)).bearer_auth(read_only.key())).await.0, 403);
    let open = Command::new(binary("kubectl-rollweir"))
        .args(["dashboard", "--listen=0.0.0.0"])
        .env("KUBECONFIG", &world.identity.kubeconfig)
        .output();
    assert!(String::from_utf8_lossy(&open.or_fail().stderr).contains("serves only on loopback"));
}

#[tokio::test]
async fn a_token_sees_and_does_what_its_own_rights_allow() {
    let world = World::new("dashboard-token").await;
    let _controller = paused_app(&world).await;
    let arguments = ["-n", &world.namespace, "--auth=token", "--allow-actions"];
    let dashboard = Dashboard::start(&world, &world.sandbox.kubeconfig(), &arguments).await;
    let account = async |name| world.sandbox.service_account(&world.namespace, name).await.or_fail();
    let (stranger, reader, owner) = (account("stranger").await, account("reader").await, account("owner").await);
    grant(&world, "User", &reader.user, &["get", "list"]).await;
    grant(&world, "User", &owner.user, &["get", "list", "patch"]).await;
    let ask = async |token: &str, path: &str, body: Option<&Value>| {
        answer(dashboard.request(path, body).bearer_auth(token)).await
    };
    let path = format!("rollouts/{}/web", world.namespace);

    assert_eq!(ask("wrong", "rollouts", None).await.0, 401);
    assert_eq!(ask(&stranger.token, "rollouts", None).await.1["rollouts"], json!([]));
    assert_eq!([ask(&stranger.token, &path, None).await.0, ask(&stranger.token, "budget", None).await.0], [403, 403]);
    assert_eq!(ask(&reader.token, "rollouts", None).await.1["rollouts"][0]["attention"], "paused");
    let (_, shown) = ask(&reader.token, &path, None).await;
    assert_eq!(json!([shown["revisions"], shown["timeline"], shown["maySteer"]]), json!([[], [], false]));
    assert!(shown["explanation"]["unread"].to_string().contains("Pods: you may not list them"));

    let order = json!({"action": "abort", "position": shown["position"]});
    let (code, refusal) = ask(&reader.token, &path, Some(&order)).await;
    assert!(code == 403 && refusal["error"].to_string().contains(&reader.user), "{refusal}");
    assert_eq!(ask(&owner.token, &path, Some(&order)).await.0, 204);
    world.until_phase("web", "Degraded").await;
    assert!(!dashboard.process.log().contains(&owner.token));
}

#[tokio::test]
async fn the_charts_dashboard_believes_only_its_proxy_and_shows_each_user_their_own_namespaces() {
    let (world, other) = (World::new("dashboard-proxy").await, World::new("dashboard-other").await);
    let _controller = paused_app(&world).await;
    other.create_app(&pausing("unseen")).await;
    let values = "{webDashboard: {enabled: true, auth: proxy, allowActions: true, rootPath: /ops/cd, proxy: {groupsHeader: X-Groups}}}";
    let (identity, arguments) = crate::operations::install_web_dashboard(&world, values).await;
    let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
    let dashboard = Dashboard::start(&world, &identity.kubeconfig, &arguments).await;
    let group = format!("{}-team", world.namespace);
    grant(&world, "Group", &group, &["get", "list", "patch"]).await;
    let ask = async |dashboard: &Dashboard, user: &str, groups: &str, path: &str, body: Option<&Value>| {
        answer(dashboard.request(path, body).header("x-forwarded-user", user).header("x-groups", groups)).await
    };

    let (_, fleet) = ask(&dashboard, "member", &format!("others, {group}"), "rollouts", None).await;
    assert_eq!(Vec::from_iter(items(&fleet["rollouts"]).iter().map(|it| &it["name"])), ["web"]);
    assert_eq!(ask(&dashboard, "guest", "system:masters", "rollouts", None).await.1["rollouts"], json!([]));
    assert_eq!(ask(&dashboard, &world.identity.user, "", "rollouts", None).await.0, 401);
    let (path, order) = (
        format!("rollouts/{}/web", world.namespace),
        json!({"action": "promote", "position": fleet["rollouts"][0]["position"]}),
    );
    assert_eq!(ask(&dashboard, "guest", "", &path, Some(&order)).await.0, 403);
    assert_eq!(ask(&dashboard, "member", &group, &path, Some(&order)).await.0, 204);
    world.until_promoted("web").await;

    let elsewhere =
        arguments.iter().map(|it| if it.starts_with("--trusted-proxy") { "--trusted-proxy=127.0.0.2/32" } else { it });
    let elsewhere = Dashboard::start(&world, &identity.kubeconfig, &Vec::from_iter(elsewhere)).await;
    assert_eq!(ask(&elsewhere, "member", &group, "rollouts", None).await.0, 401);
}

#[tokio::test]
async fn twenty_viewers_share_the_watches_of_one_and_keep_to_its_budget() {
    let world = World::new("dashboard-cost").await;
    for index in 0..10 {
        world.create_app(&pausing(&format!("app-{index}"))).await;
    }
    let mut audit = world.audit();
    let dashboard = local(&world, &["--qps=30", "--burst=5", "--address=127.0.0.1:1"]).await;
    let views = (0..20).map(async |index| {
        let path = if index < 10 {
            format!("rollouts/{}/app-{index}?watch=1", world.namespace)
        } else {
            "rollouts?watch=1".into()
        };
        let mut response = dashboard
            .request(&path, None)
            .bearer_auth(dashboard.key())
            .send()
            .await
            .or_fail()
            .error_for_status()
            .or_fail();
        response.chunk().await.or_fail();
        response
    });
    let mut views = futures::future::join_all(views).await;
    world.set_image("app-0", "app:live").await;
    for index in [0, 19] {
        while !String::from_utf8_lossy(&views[index].chunk().await.or_fail().unwrap()).contains("app:live") {}
    }
    let requests = audit.requests().or_fail();
    let watched = requests.iter().filter(|it| it.verb == "watch").map(|it| &it.resource);
    assert_eq!(watched.clone().count(), std::collections::BTreeSet::from_iter(watched).len());
    Bound { qps: 30.0, burst: 5.0 }.check(&requests).or_fail();
}
