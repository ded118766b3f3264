//! The real controller is fed arbitrary objects that its CRDs accept.
//!
//! `ROLLWEIR_SEED` draws other objects, and `ROLLWEIR_OBJECTS` more of them.

use futures::future::join_all;
use rollweir_tests::{
    App, Endpoint, OrFail, Request, Value, World, condition, is_observed, is_promoted, json, name_of,
};

use super::generator::Generator;
use super::{abort_and_see_it_land, hasty, pause_a_canary};

/// Many times what an update takes, and what a loop would send in a second or two.
const MAX_WRITES_PER_OBJECT: usize = 120;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

fn sound_app(generator: &mut Generator, name: &str) -> App {
    let analysis = json!({"templates": [{"templateName": "check"}]});
    let experiment = json!({"duration": "1s", "templates": [{"name": "a", "specRef": "canary"}]});
    let steps =
        json!([{"setWeight": 50}, {"analysis": analysis}, {"pause": {"duration": 1}}, {"experiment": experiment}]);
    let apps = [
        App::plain(name).steps(steps.clone()),
        App::gateway(name).unserved().steps(steps.clone()),
        App::istio_subset(name).steps(steps),
        App::blue_green(name).strategy(json!({"prePromotionAnalysis": analysis})),
    ];
    generator.pick(&apps).replicas(1)
}

fn sound_run_or_experiment(generator: &mut Generator, name: &str, metric: &Value) -> Value {
    let pods = App::plain(name).rollout["spec"].take();
    let template = json!({"name": "a", "selector": pods["selector"], "template": pods["template"]});
    let experiment =
        json!({"duration": "1s", "templates": [template], "analyses": [{"name": "a", "templateName": "check"}]});
    let (kind, spec) = generator.pick(&[("AnalysisRun", json!({"metrics": [metric]})), ("Experiment", experiment)]);
    json!({"kind": kind, "metadata": {"name": name}, "spec": spec})
}

#[tokio::test]
async fn arbitrary_objects_get_a_status_cause_no_panic_or_loop_and_stop_no_abort() {
    let (seed, count) = (setting("ROLLWEIR_SEED", 0), setting("ROLLWEIR_OBJECTS", 24) as usize);
    let (world, endpoint) = (World::new("arbitrary").await, Endpoint::start().await);
    let mut generator = Generator::new(seed, endpoint.url("m"));
    let controller = hasty(&world).budget(200.0, 200).start().await;
    let metric = endpoint.metric("m", json!({}));
    world
        .create(json!({"kind": "AnalysisTemplate", "metadata": {"name": "check"}, "spec": {"metrics": [metric]}}))
        .await;
    let apps: Vec<_> = (0..count).map(|n| sound_app(&mut generator, &format!("app-{n}"))).collect();
    tokio::join!(pause_a_canary(&world, "bystander"), join_all(apps.iter().map(|app| world.create_app(app))));
    world
        .until_list("Rollout", "all to be deployed", |all| all.iter().filter(|it| is_promoted(it)).count() == count)
        .await;

    let (mut audit, mut accepted) = (world.audit(), 0);
    for app in &apps {
        let (address, mut rollout) = (format!("Rollout/{}", app.name), app.rollout.clone());
        rollout["spec"]["template"]["spec"]["containers"][0]["image"] = "app:v2".into();
        generator.damage(&mut rollout, "spec");
        accepted += usize::from(world.cluster.patch(&address, &json!({"spec": rollout["spec"]})).await.is_ok());
        rollout["status"] = json!({});
        generator.damage(&mut rollout, "status");
        rollout["status"]["abort"] = generator.pick(&[true, false, false]).into();
        accepted += usize::from(
            world.cluster.patch(&format!("{address}/status"), &json!({"status": rollout["status"]})).await.is_ok(),
        );
        let mut other = sound_run_or_experiment(&mut generator, &format!("{}-other", app.name), &metric);
        generator.damage(&mut other, "spec");
        accepted += usize::from(world.cluster.create(&other).await.is_ok());
    }
    assert!(accepted > count * 2, "the server took only {accepted} of {} changes", count * 3);

    abort_and_see_it_land(&world, "bystander").await;
    let has_a_word = |it: &&Value| {
        let is_under_way =
            it["status"]["phase"] == "Progressing" && it["status"]["canary"]["currentExperiment"].is_null();
        !condition(it, "Waiting").is_null() || (is_observed(it) && !is_under_way)
    };
    world.until_list("Rollout", "each to rest or name its wait", |all| all.iter().all(has_a_word)).await;
    for kind in ["AnalysisRun", "Experiment"] {
        world
            .until_list(kind, "each to have a status", |all| all.iter().all(|it| it["status"]["phase"].is_string()))
            .await;
    }
    let log = controller.log();
    assert_eq!(log.lines().find(|line| line.contains("panicked") || line.contains("cannot read")), None, "seed {seed}");
    let requests = audit.requests().or_fail();
    for rollout in world.list("Rollout").await {
        let is_for_it =
            |it: &&Request| it.name == name_of(&rollout) || it.name.starts_with(&format!("{}-", name_of(&rollout)));
        let writes =
            requests.iter().filter(|it| it.is_write() && it.resource != "analysisruns").filter(is_for_it).count();
        assert!(writes <= MAX_WRITES_PER_OBJECT, "seed {seed}: {writes} writes for {rollout}");
    }
}
