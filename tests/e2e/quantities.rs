//! Quantities in a pod template hash, judged by a Go program: the API server.

use std::collections::HashMap;

use rollweir_api::PodTemplate;
use rollweir_tests::*;

#[tokio::test]
async fn a_quantity_hashes_as_the_text_that_go_prints_for_it() {
    let numbers = [
        "0",
        "00",
        "0.0",
        "1",
        "+1",
        "01",
        "8",
        "10",
        "12.",
        ".5",
        "0.001",
        "0.250",
        "1.5",
        "1.500",
        "1.0000000001",
        "100.5",
        "999",
        "1000",
        "1024",
        "1536",
        "2048.0",
        "123456",
        "1000000",
        "0.0000001",
    ];
    let suffixes =
        ["", "n", "u", "m", "k", "M", "G", "Ki", "Mi", "Gi", "Ti", "e0", "e1", "e3", "E6", "e-3", "e-4", "e+2"];
    let typed: Vec<String> =
        numbers.iter().flat_map(|number| suffixes.map(|suffix| format!("{number}{suffix}"))).collect();
    let volume = |(index, size)| json!({"name": format!("v{index}"), "emptyDir": {"sizeLimit": size}});
    let mut spec = App::plain("sizes").replicas(0).spec(json!({"strategy": null})).rollout["spec"].take();
    spec["template"]["spec"]["volumes"] = typed.iter().enumerate().map(volume).collect();

    let world = World::new("quantities").await;
    let stored = world.create(json!({"kind": "ReplicaSet", "metadata": {"name": "sizes"}, "spec": spec})).await;
    let printed =
        items(&stored["spec"]["template"]["spec"]["volumes"]).iter().map(|volume| &volume["emptyDir"]["sizeLimit"]);
    let hash = |size: Value| PodTemplate::from(&json!({"spec": {"overhead": {"memory": size}}})).hash(None);
    let by_hash: HashMap<String, &Value> = typed.iter().map(|typed| hash(json!(typed))).zip(printed.clone()).collect();
    assert_eq!(printed.len(), typed.len());
    for (typed, printed) in typed.iter().zip(printed) {
        assert_eq!(hash(json!(typed)), hash(printed.clone()), "{typed} is printed {printed}");
        assert_eq!(by_hash[&hash(json!(typed))], printed, "Go tells {typed} from another spelling, and we do not");
    }
}
