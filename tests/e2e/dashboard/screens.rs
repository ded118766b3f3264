//! Each screen and each action, in Chromium.

use rollweir_tests::*;

use super::{deploy_all, grant, local, pausing};

const MARKUP: &str = "<img src=x onerror=alert(1)>";

async fn act(browser: &Browser, label: &str, effect: &str) {
    browser.click(&format!("//main//button[starts-with(., '{label}')]")).await;
    browser.until_says("dialog", &[effect]).await;
    confirm(browser).await;
}

async fn confirm(browser: &Browser) {
    browser.click("//dialog//button[@class='primary']").await;
    let is_closed =
        || async { (browser.evaluate("document.querySelector('dialog').open").await == false).then_some(()) };
    eventually("the dialog to close", is_closed).await;
}

async fn names(browser: &Browser) -> Value {
    browser.evaluate("[...document.querySelectorAll('.fleet .name a')].map(it => it.textContent)").await
}

/// In light and dark, and on a phone without scrolling sideways.
async fn look(browser: &Browser, name: &str, height: u32) {
    for (width, scheme) in [(375, "light"), (1280, "dark"), (1280, "light")] {
        browser.emulate(width, height, scheme).await;
        assert!(
            browser.evaluate("document.documentElement.scrollWidth").await.as_u64() <= Some(width.into()),
            "{name} at {width}"
        );
        browser.screenshot(&format!("{name}-{width}-{scheme}")).await;
    }
    assert_eq!(browser.errors().await, [""; 0]);
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn the_fleet_puts_trouble_first_and_each_rollout_shows_its_cause() {
    let world = World::new("shop").await;
    let inbox = Inbox::start().await;
    world.configure_notifications(inbox.stock_config()).await;
    let config = "releases: {limits: [{name: prod, selector: tier=prod, maxActive: 1}], \
                  windows: [{name: holidays, from: 2200-12-24, until: 2201-01-02}]}";
    let controller = world.controller().config(config).start().await;
    let endpoint = Endpoint::start().await;
    endpoint.set("error-rate", 0.01);
    let metric = endpoint.metric(
        "error-rate",
        json!({"interval": "1s", "count": 600, "successCondition": "result < 0.05", "failureCondition": null}),
    );
    world
        .create(json!({"kind": "AnalysisTemplate", "metadata": {"name": "errors"}, "spec": {"metrics": [metric]}}))
        .await;
    let trial = json!({"experiment": {"duration": "1s", "templates": [{"name": "trial", "specRef": "canary"}]}});
    let judged = json!([trial, {"setWeight": 50}, {"analysis": {"templates": [{"templateName": "errors"}]}}]);
    let in_prod = json!({"labels": {"tier": "prod"}});
    let apps = [
        pausing("accounts"),
        pausing("billing").metadata(in_prod.clone()),
        App::gateway("cart")
            .unserved()
            .steps(json!([{"setWeight": 20}, {"pause": {"duration": "1h"}}, {"setWeight": 60}])),
        pausing("checkout").metadata(in_prod),
        pausing("payments").steps(judged),
        pausing("search"),
    ];
    deploy_all(&world, &apps).await;
    for (name, tag) in [("checkout", "v2"), ("cart", "v2"), ("payments", "v2"), ("search", "v2-crashing")] {
        world.set_image(name, &format!("{name}:{tag}")).await;
    }
    world.until_paused_at("checkout", 1).await;
    world.set_image("billing", "billing:v2").await;
    let has_passed_thrice = |run: &&Value| run["status"]["metricResults"][0]["successful"].as_u64() >= Some(3);
    world.until_list("AnalysisRun", "three measurements", |all| all.iter().any(has_passed_thrice)).await;
    endpoint.set("error-rate", 0.4);

    let browser = Browser::start(&world).await;
    let dashboard = local(&world, &["--address", &controller.address("metrics").unwrap()]).await;
    browser.open(&dashboard.address).await;
    let causes = [
        "Metric \"error-rate\" assessed Failed",
        "CrashLoopBackOff: pod search-",
        "until promoted",
        "until its time is up",
        "the limit prod",
    ];
    browser.until_says(".fleet", &causes).await;
    assert_eq!(names(&browser).await, json!(["payments", "search", "checkout", "cart", "billing", "accounts"]));
    assert_eq!(browser.evaluate("location.hash").await, "");
    look(&browser, "fleet", 600).await;

    browser.click("//a[.='Budget']").await;
    browser
        .until_says(
            "main",
            &["requests a second are in use", "argoproj-labs/gatewayAPI", "recovery", "holidays", "1/1", "billing"],
        )
        .await;
    browser.click("//a[.='Fleet']").await;
    browser.click("//input[@type='search']").await;
    browser.press("tier=prod").await;
    browser.click("//button[contains(., 'Held')]").await;
    let url = browser.evaluate("location.href").await;
    assert!(url.to_string().ends_with("?q=tier%3Dprod&status=held\""), "{url}");
    browser.open(url.as_str().unwrap()).await;
    browser.until_says(".fleet", &["billing"]).await;
    assert_eq!(names(&browser).await, json!(["billing"]));

    let page = |name: &str| dashboard.url(&format!("rollout/{}/{name}", world.namespace));
    world.patch("Rollout/payments", json!({"metadata": {"annotations": {"kubernetes.io/change-cause": MARKUP}}})).await;
    browser.open(&page("payments")).await;
    assert!(browser.until_says(".cause", &["result < 0.05"]).await.starts_with("The metric error-rate measured 0.4"));
    browser
        .until_says(
            "main",
            &["+ ", "payments:v2", MARKUP, "Experiments", "trial", "aborted update", "on-rollout-aborted"],
        )
        .await;
    let marks =
        browser.evaluate("[...document.querySelectorAll('.mark text')].map(it => it.textContent).join('')").await;
    assert!(marks.as_str().unwrap().ends_with("✓✓✓✕"), "{marks}");
    assert_eq!(browser.evaluate("document.querySelectorAll('main img').length").await, 0);
    look(&browser, "failed", 1500).await;
    browser.open(&page("search")).await;
    assert!(browser.until_says(".cause", &["code 137"]).await.starts_with("CrashLoopBackOff: pod search-"));
    browser.open(&page("cart")).await;
    browser.until_says("[aria-current=step]", &["pause", "m ", "s left"]).await;
    browser.until_says("main", &["20% 1/1", "80% 5/5"]).await;
    look(&browser, "moving", 900).await;
    browser.click("//a[.='Budget']").await;
    browser.until_says("main", &["Requests waiting"]).await;
    look(&browser, "budget", 1100).await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn every_action_says_what_it_will_do_and_does_it_unless_the_rollout_has_moved_on() {
    let world = World::new("dashboard-actions").await;
    let _controller = world.controller().start().await;
    deploy_all(&world, &["a", "b", "c"].map(pausing)).await;
    let (dashboard, browser) = (local(&world, &["--root-path=/ops/cd/"]).await, Browser::start(&world).await);
    browser.open(&dashboard.address).await;
    browser.until_says(".fleet", &["Healthy"]).await;
    browser.open(&dashboard.url("").replace("/ops/cd/", &format!("/rollouts/rollout/{}/a", world.namespace))).await;
    let until = async |words: &[&str]| browser.until_says("main", words).await;
    let is_paused = ["paused by a pause step"];

    browser.click("//button[.='Set image']").await;
    browser.click("//dialog//input").await;
    browser.press("-two").await;
    browser.screenshot("dialog").await;
    confirm(&browser).await;
    until(&[is_paused[0], "app:v1-two"]).await;
    act(&browser, "Abort", "sends all traffic back").await;
    until(&["aborted update to revision 2"]).await;
    act(&browser, "Retry", "from its first step").await;
    until(&is_paused).await;
    act(&browser, "Promote", "Ends the pause, and goes on to all traffic").await;
    world.until_finished("a").await;
    browser.until_says("h1", &["Healthy"]).await;
    act(&browser, "Restart", "new ones of the same revision").await;
    world.until_rollout("a", "the restart", |it| it["status"]["restartedAt"].is_string()).await;
    world.until_finished("a").await;
    browser.until_says("h1", &["Healthy"]).await;
    act(&browser, "Pause", "until it is promoted").await;
    until(&["spec.paused"]).await;
    act(&browser, "Promote", "skips nothing").await;
    browser.until_says("h1", &["Healthy"]).await;
    browser.click("//summary[contains(., 'Revision 1')]").await;
    act(&browser, "Roll back to revision 1", "an update with steps").await;
    until(&is_paused).await;
    act(&browser, "Promote fully", "Skips all remaining steps").await;
    assert_eq!(world.until_promoted("a").await["spec"]["template"]["spec"]["containers"][0]["image"], "app:v1");

    // Several at once, by the keyboard alone. One of them moves on while the question is open.
    for name in ["b", "c"] {
        world.set_image(name, "app:v2").await;
    }
    browser.open(&dashboard.url("")).await;
    browser.until_says(".chips", &["2 ‖ Paused", "1 ✓ Healthy"]).await;
    let tab_to = async |label: &str| {
        let label_of_focus = "document.activeElement.ariaLabel ?? document.activeElement.textContent.trim()";
        for _ in 0..60 {
            browser.press(keys::TAB).await;
            if browser.evaluate(label_of_focus).await == label {
                return;
            }
        }
        panic!("the Tab key never reaches {label}");
    };
    tab_to("Select all on this page").await;
    browser.press(" ").await;
    tab_to("Promote 2").await;
    browser.press(keys::ENTER).await;
    browser.until_says("dialog", &["Promote 2 Rollouts?", "does not apply to the other 1"]).await;
    world.set_image("c", "app:v3").await;
    tab_to("Promote").await;
    browser.press(keys::ENTER).await;
    browser.until_says("dialog", &["/b ✓ Done", "/c ✕ Not done The Rollout has moved on"]).await;
    browser.screenshot("moved-on").await;
    browser.press(keys::ESCAPE).await;
    world.until_promoted("b").await;
    world.until_paused_at("c", 1).await;
    browser.until_says(".chips", &["1 ‖ Paused", "2 ✓ Healthy"]).await;
    browser.click("//input[@aria-label='Select all on this page']").await;
    act(&browser, "Abort 1", "Abort c?").await;
    world.until_phase("c", "Degraded").await;
    assert_eq!(browser.errors().await, [""; 0]);
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn it_says_when_it_is_empty_forbidden_deleted_or_cut_off_and_comes_back_by_itself() {
    let world = World::new("dashboard-states").await;
    let (relay, port) = (world.relay().await, format!("--port={}", free_port()));
    let start =
        async || Dashboard::start(&world, &relay.kubeconfig, &["-n", &world.namespace, "--auth=token", &port]).await;
    let (dashboard, browser) = (start().await, Browser::start(&world).await);
    let account = async |name| world.sandbox.service_account(&world.namespace, name).await.or_fail();
    let (stranger, reader) = (account("stranger").await, account("reader").await);
    grant(&world, "User", &reader.user, &["list"]).await;
    let sign_in = async |token: &str| {
        browser.click("//input[@id='token']").await;
        browser.evaluate(&format!("document.querySelector('#token').value = '{token}'")).await;
        browser.press(keys::ENTER).await;
    };
    let page = dashboard.url(&format!("rollout/{}/web", world.namespace));

    browser.open(&page).await;
    browser.until_says("main", &["Not signed in"]).await;
    browser.screenshot("sign-in").await;
    sign_in(&stranger.token).await;
    browser.until_says("main", &["Forbidden", "You may not list the Rollouts"]).await;
    browser.click("//button[.='Sign out']").await;
    sign_in(&reader.token).await;
    browser.until_says("body", &["Not found", ":reader · read-only"]).await;
    browser.click("//a[.='Fleet']").await;
    browser.until_says("main", &["has no Rollouts"]).await;
    world.create_app(&pausing("web")).await;
    browser.click("//a[.='web']").await;
    browser
        .until_says(
            "main",
            &["the controller has not acted", "You may look, but not steer", "Pods: you may not list them"],
        )
        .await;

    relay.cut();
    browser.until_says("#notices", &["cannot read the cluster"]).await;
    browser.screenshot("outage").await;
    relay.restore();
    eventually("the notice to go", || async { browser.text("#notices").await.is_empty().then_some(()) }).await;
    drop(dashboard);
    browser.until_says("#notices", &["Disconnected"]).await;
    let _again = start().await;
    eventually("the notice to go", || async { browser.text("#notices").await.is_empty().then_some(()) }).await;
    world.delete("Rollout/web").await;
    browser.until_says("main", &["This Rollout has been deleted"]).await;
    assert_eq!(browser.errors().await, [""; 0]);
}
