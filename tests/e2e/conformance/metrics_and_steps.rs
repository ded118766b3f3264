//! The check's clauses for metrics and steps, and the example in Python, whose environment must have been set up in
//! the folder of the other binaries.

use rollweir_tests::{App, Value, World, binary, json};

use super::{Checked, fixture_of};

fn example() -> [String; 2] {
    let script = fixture_of("examples/restarts").with_file_name("restarts.py");
    [binary("python-example/bin/python"), script].map(|path| path.display().to_string())
}

#[tokio::test]
#[ignore = "needs the example's Python environment"]
async fn the_python_example_passes_the_check() {
    let (world, [python, script]) = (World::new("python-check").await, example());
    let arguments = ["--namespace", &world.namespace, "--", &python, &script];
    let checked = Checked::run(&world, &fixture_of("examples/restarts"), &arguments).await;
    assert!(checked.passed && checked.lines("ok ").len() == 10, "{}", checked.output);
}

#[tokio::test]
#[ignore = "needs the example's Python environment"]
async fn the_python_example_gates_a_release_once_it_is_metered() {
    let world = World::new("python").await;
    let mut audit = world.audit();
    let mut plugin = json!({"name": "example.com/restarts", "command": example()});
    let controller = world.controller().config(&json!({"plugins": [plugin]}).to_string()).start().await;
    controller.until_logged("give it `budget: {mode: metered}`").await;
    plugin["budget"] = json!({"mode": "metered", "maxQps": 5});
    world.write("config.yaml", &json!({"plugins": [plugin]}).to_string());

    let provider = json!({"plugin": {"example.com/restarts": {"selector": "app=app"}}});
    let spec = json!({"args": [{"name": "most"}], "metrics": [{"name": "m", "successCondition": "result < {{args.most}}", "provider": provider}]});
    world.create(json!({"kind": "AnalysisTemplate", "metadata": {"name": "restarts"}, "spec": spec})).await;
    let gate = |most| json!({"analysis": {"templates": [{"templateName": "restarts"}], "args": [{"name": "most", "value": most}]}});
    world.deploy(&App::plain("app").replicas(2).steps(json!([gate("1"), gate("0")]))).await;
    world.set_image("app", "app:v2").await;
    world.until_phase("app", "Degraded").await;
    let runs = world.list("AnalysisRun").await;
    let measured = |run: &Value| {
        let measurement = &run["status"]["metricResults"][0]["measurements"][0];
        json!([measurement["phase"], measurement["value"], measurement["metadata"]])
    };
    let expected = ["Successful", "Failed"].map(|phase| json!([phase, "0", {"pods": "2"}]));
    assert_eq!(Vec::from_iter(runs.iter().map(measured)), expected);
    assert_eq!(audit.requests().unwrap().iter().filter(|it| it.process == "rollweir-metered").count(), 2);
}

#[tokio::test]
#[ignore = "needs the test plugins built with Go"]
async fn a_step_plugin_passes_the_check_unless_its_abort_does_not_end() {
    let test = async |abort: &str, failures: usize| {
        let world = World::new("step-check").await;
        let config = json!({"Run": {"phase": "Successful"}, "Abort": {"phase": abort}});
        let fixture = world.write("fixture.yaml", &json!({"step": "test/echo", "config": config}).to_string());
        let brief =
            format!("ROLLWEIR_ARGO_PLUGIN={}", json!({"command": [binary("argo-plugin-v1.10.0"), "-kind=step"]}));
        let bridge = binary("rollweir-plugin-argo");
        let checked = Checked::run(&world, &fixture, &["--", "env", &brief, bridge.to_str().unwrap()]).await;
        assert_eq!(
            (checked.lines("FAIL  abort").len(), checked.lines("ok ").len()),
            (failures, 12 - failures),
            "{}",
            checked.output
        );
    };
    tokio::join!(test("Successful", 0), test("Running", 1));
}
