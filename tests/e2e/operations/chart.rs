//! The chart's values: what it refuses, what it must go on taking, and what a platform team can set.

use rollweir_tests::{Identity, OrFail, Value, World, from_yaml, items, json};

use super::shell::{HELM_3, HELM_4, Shell};

const CHART: &str = "deploy/helm/rollweir";

/// Values that the released chart took, and that its controller ran with.
const RELEASED_VALUES: [&str; 5] = [
    "{}",
    r#"
budget: {qps: "0.5", burst: "10"}
traffic: {settle: 0, drain: 1m30s}
analysis: {defaultTTL: 30d}
process: {priority: above-normal}
plugins: {istio: null, gateway-api: {enabled: false}}
log: {level: WARNING, format: ""}
replicas: "1"
instanceId: 7
image: {repository: example/rollweir, tag: 2, pullPolicy: Always}
extraArgs: [--ephemeral-metadata-threads, 3]
"#,
    r#"
x-limits: &limits {mode: reserved, maxQps: 5, burst: 2}
global: {team: a}
enabled: true
namespaced: true
sidecars: true
plugins:
  istio: {budget: *limits, process: {priority: high}, env: [{name: A, value: b}], resources: null}
  acme: {name: acme/router, image: example/acme, command: [router, --port, 80], budget: {weight: 0.5}, rules: []}
  unused: {enabled: false}
serviceMonitor: {enabled: true, labels: {release: prometheus}}
"#,
    "{budget: null, traffic: null, plugins: null, resources: null, podSecurityContext: null, securityContext: null,
      extraArgs: null, tolerations: null, affinity: null, podAnnotations: null, imagePullSecrets: null}",
    "
podSecurityContext: {runAsNonRoot: false, runAsUser: 0}
securityContext: {capabilities: {add: [SYS_NICE]}}
podLabels: {team: a}
podAnnotations: {note: b}
priorityClassName: high
nodeSelector: {pool: system}
tolerations: [{operator: Exists}]
imagePullSecrets: [{name: pull}]
extraEnv: [{name: A, value: b}]
affinity: {podAntiAffinity: {}}
",
];

fn render(shell: &Shell, chart: &str, values: &str) -> Vec<Value> {
    shell.write("values.yaml", values);
    from_yaml(&shell.run(&format!("helm template rollweir {chart} -f ~/values.yaml")))
}

fn find<'a>(objects: &'a [Value], kind: &str, name: &str) -> &'a Value {
    let is_it = |object: &&Value| object["kind"] == kind && object["metadata"]["name"] == name;
    objects.iter().find(is_it).unwrap_or_else(|| panic!("there is no {kind} {name}"))
}

#[tokio::test]
async fn a_typo_or_a_bad_value_is_refused_by_name() {
    for helm in [HELM_3, HELM_4] {
        let shell = Shell::offline(helm).await;
        for (setting, named) in [
            ("replicaCount=1", "replicaCount"),
            ("budget.qps=0", "/budget/qps"),
            ("budget.qps=0.0", "/budget/qps"),
            ("budget.burst=1.5", "/budget/burst"),
            ("budget.QPS=5", "QPS"),
            ("plugins.istio.budget.maxQPS=5", "maxQPS"),
            ("plugins.istio.budget.mode=shared", "/plugins/istio/budget/mode"),
            ("plugins.gatewayapi.budget.maxQps=5", "/plugins/gatewayapi"),
            ("traffic.drain=soon", "/traffic/drain"),
            ("log.level=verbose", "/log/level"),
            ("image.digest=latest", "/image/digest"),
            ("resources.limit.cpu=1", "limit"),
            ("crds.install=false", "/crds/install"),
            ("podDisruptionBudget.minAvailable=1,podDisruptionBudget.maxUnavailable=1", "maxUnavailable"),
        ] {
            let refusal = shell.refusal(&format!("helm template {CHART} --set {setting}"));
            assert!(refusal.contains("schema") && refusal.contains(named), "{setting}: {refusal}");
        }
    }
}

#[tokio::test]
async fn the_chart_and_the_controller_take_the_same_settings() {
    let shell = Shell::offline(HELM_4).await;
    let mut settings = Value::Null;
    for values in RELEASED_VALUES.iter().rev() {
        let objects = render(&shell, CHART, values);
        shell.write("config.yaml", find(&objects, "ConfigMap", "rollweir")["data"]["config.yaml"].as_str().unwrap());
        settings = from_yaml(&shell.run("rollweir config check ~/config.yaml")).remove(0);
    }
    // With its defaults filled in, the config has every key that the controller knows.
    settings["plugins"] = json!({"istio": settings["plugins"][1]});
    render(&shell, CHART, &settings.to_string());
}

#[tokio::test]
async fn a_metered_plugin_is_never_a_sidecar_and_may_be_given_the_place_of_the_service_account() {
    let shell = Shell::offline(HELM_4).await;
    let values = "{sidecars: true, inClusterPlugins: true, plugins: {consul: {name: hashicorp/consul, protocol: argo, repairEvery: 1h}}}";
    let objects = render(&shell, CHART, values);
    let files = &find(&objects, "ConfigMap", "rollweir")["data"];
    shell.write("config.yaml", files["config.yaml"].as_str().unwrap());
    let consul = &from_yaml(&shell.run("rollweir config check ~/config.yaml"))[0]["plugins"][0];
    assert_eq!(json!([consul["protocol"], consul["socket"], consul["repairEvery"]]), json!(["argo", null, "1h"]));

    let controller = &find(&objects, "Deployment", "rollweir")["spec"]["template"]["spec"]["containers"][0];
    let mount = |name: &str| {
        items(&controller["volumeMounts"]).iter().find(|it| it["name"] == name).unwrap()["mountPath"].clone()
    };
    let flag = format!("--plugin-service-account-dir={}", mount("plugin-account").as_str().unwrap());
    assert!(items(&controller["args"]).contains(&flag.into()));
    let user = &from_yaml(files["kubeconfig"].as_str().unwrap())[0]["users"][0]["user"];
    assert_eq!(user["tokenFile"], format!("{}/token", mount("account").as_str().unwrap()));
}

#[tokio::test]
#[ignore = "needs the repository's history"]
async fn released_values_give_what_they_gave() {
    let shell = Shell::offline(HELM_4).await;
    shell.unpack_released_chart();
    // What docs/upgrading.md lists.
    let comparable = |mut object: Value| {
        let pod = "/spec/template/spec";
        for (parent, key) in [
            (pod, "topologySpreadConstraints"),
            (&format!("{pod}/securityContext"), "runAsUser"),
            (&format!("{pod}/securityContext"), "runAsGroup"),
            (&format!("{pod}/containers/1/securityContext"), "runAsUser"),
            ("/spec", "namespaceSelector"),
        ] {
            object.pointer_mut(parent).and_then(Value::as_object_mut).map(|fields| fields.remove(key));
        }
        object
    };
    for values in RELEASED_VALUES {
        let now = render(&shell, CHART, values);
        for then in render(&shell, "~/released", values) {
            let now = find(&now, then["kind"].as_str().unwrap(), then["metadata"]["name"].as_str().unwrap());
            match then["rules"].as_array() {
                Some(rules) => assert!(rules.iter().all(|rule| items(&now["rules"]).contains(rule)), "{now}"),
                None => assert_eq!(comparable(now.clone()), comparable(then), "{values}"),
            }
        }
    }
}

#[tokio::test]
async fn the_chart_makes_a_notification_config_that_passes_its_check() {
    let shell = Shell::offline(HELM_4).await;
    let values = r#"
notifications:
  selfService: true
  tenantHosts: []
  configmap: {create: true}
  secret: {create: true, items: {slack-token: 123}}
  notifiers: {service.slack: "token: $slack-token"}
  templates: {template.rollout-paused: {message: "{{.context.cluster}} waits"}}
  context: {cluster: east}
  subscriptions: [{recipients: ["slack:releases"], triggers: [on-rollout-paused, on-rollout-stuck]}]
"#;
    let objects = render(&shell, CHART, values);
    assert!(
        find(&objects, "ConfigMap", "rollweir")["data"]["config.yaml"].as_str().unwrap().contains("tenantHosts: []")
    );
    assert!(find(&objects, "ClusterRole", "rollweir").to_string().contains("argo-rollouts-notification-secret"));
    shell.write("all.json", &json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string());
    let run = |words: &str| {
        shell.run(&format!("kubectl-rollweir notifications {words} docs/examples/canary.yaml --config-map ~/all.json --secret ~/all.json"))
    };
    assert!(run("check").lines().count() == 4 && run("template notify rollout-paused").contains("east waits"));
}

const PRODUCTION: &str = r#"
fullnameOverride: releases
nameOverride: weir
commonLabels: {team: platform}
namespaced: true
image: {digest: "sha256:0000000000000000000000000000000000000000000000000000000000000000"}
serviceAccount: {name: deployer, annotations: {example.com/role: rollouts}}
extraRules: [{apiGroups: [""], resources: [nodes], verbs: [get]}]
extraVolumes: [{name: ca, configMap: {name: ca}}]
extraVolumeMounts: [{name: ca, mountPath: /etc/ca}]
extraContainers: [{name: proxy, image: example/proxy}]
initContainers: [{name: fetch, image: example/fetch}]
extraObjects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: ca}, data: {ca.pem: "{{ text }}"}}]
plugins: {acme: {name: acme, image: example/acme, volumeMounts: [{name: ca, mountPath: /ca}]}}
podDisruptionBudget: {enabled: true, minAvailable: 50%}
dashboard: {enabled: true, labels: {grafana_dashboard: 2}}
deployment: {annotations: {note: a}}
service: {annotations: {prometheus.io/scrape: "true"}}
"#;

#[tokio::test]
async fn a_platform_teams_values_reach_the_cluster() {
    let world = World::new("chart").await;
    let shell = Shell::in_world(&world, HELM_4).await;
    shell.write("values.yaml", PRODUCTION);
    shell.run(&format!("helm install rollweir {CHART} -f ~/values.yaml"));

    let deployment = world.get("Deployment/releases").await;
    let pods = world.until_list("Pod?labelSelector=team=platform", "both", |pods| pods.len() == 2).await;
    let (pod, selector) = (&pods[0]["spec"], &deployment["spec"]["selector"]);
    let (account, budget) =
        (world.get("ServiceAccount/deployer").await, world.get("PodDisruptionBudget/releases").await);
    let dashboard = world.get("ConfigMap/releases-dashboard").await;
    let digest = format!("rollweir:{}@sha256:{}", env!("CARGO_PKG_VERSION"), "0".repeat(64));
    for (found, wanted) in [
        (&selector["matchLabels"]["app.kubernetes.io/name"], json!("weir")),
        (&deployment["metadata"]["annotations"]["note"], json!("a")),
        (&world.get("Service/releases").await["metadata"]["annotations"]["prometheus.io/scrape"], json!("true")),
        (&pod["containers"][0]["image"], json!(digest)),
        (&pod["containers"][0]["volumeMounts"][3]["mountPath"], json!("/etc/ca")),
        (&pod["containers"][1]["volumeMounts"][2]["mountPath"], json!("/ca")),
        (&pod["containers"][1]["securityContext"]["runAsUser"], json!(65532)),
        (&pod["containers"][2]["name"], json!("proxy")),
        (&pod["initContainers"][0]["name"], json!("fetch")),
        (&pod["securityContext"]["runAsUser"], Value::Null),
        (&pod["topologySpreadConstraints"][1]["labelSelector"], selector.clone()),
        (&pod["serviceAccountName"], json!("deployer")),
        (&account["metadata"]["annotations"]["example.com/role"], json!("rollouts")),
        (&world.get("RoleBinding/releases-leader").await["subjects"][0]["name"], json!("deployer")),
        (&items(&world.get("Role/releases").await["rules"]).last().unwrap()["resources"], json!(["nodes"])),
        (&budget["spec"], json!({"minAvailable": "50%", "selector": selector})),
        (&world.get("ConfigMap/ca").await["data"]["ca.pem"], json!("{{ text }}")),
        (&dashboard["metadata"]["labels"]["grafana_dashboard"], json!("2")),
        (&dashboard["data"]["rollweir.json"], json!(shell.run("cat deploy/monitoring/dashboard.json"))),
    ] {
        assert_eq!(*found, wanted);
    }
    let on_openshift = format!("helm template {CHART} -f ~/values.yaml -a security.openshift.io/v1");
    assert!(!shell.run(&on_openshift).contains("runAsUser"));
}

#[tokio::test]
async fn the_chart_can_scrape_as_argos_does_and_holds_the_alerts() {
    let shell = Shell::offline(HELM_4).await;
    let values = "
alerts: {enabled: true, namespace: monitoring}
serviceMonitor:
  enabled: true
  jobName: argo-rollouts-metrics
  honorLabels: false
  relabelings: [{targetLabel: cluster, replacement: a}]
  metricRelabelings: [{action: labeldrop, regex: pod}]
";
    let objects = render(&shell, CHART, values);
    let endpoint = json!({
        "port": "metrics",
        "honorLabels": false,
        "relabelings": [
            {"action": "replace", "targetLabel": "job", "replacement": "argo-rollouts-metrics"},
            {"targetLabel": "cluster", "replacement": "a"},
        ],
        "metricRelabelings": [{"action": "labeldrop", "regex": "pod"}],
    });
    assert_eq!(find(&objects, "ServiceMonitor", "rollweir")["spec"]["endpoints"], json!([endpoint]));
    let rules = find(&objects, "PrometheusRule", "rollweir");
    assert_eq!(rules["metadata"]["namespace"], "monitoring");
    assert_eq!(rules["spec"], from_yaml(&shell.run("cat deploy/monitoring/alerts.yaml"))[0]);
}

/// Creates the chart's objects of the web dashboard, and gives its account and its arguments, moved to loopback.
pub async fn install_web_dashboard(world: &World, values: &str) -> (Identity, Vec<String>) {
    let (shell, namespace) = (Shell::offline(HELM_4).await, &world.namespace);
    shell.write("values.yaml", values);
    let only = "--show-only templates/web-dashboard.yaml";
    let objects =
        from_yaml(&shell.run(&format!("helm template {namespace} {CHART} -n {namespace} -f ~/values.yaml {only}")));
    for object in &objects {
        world.create(object.clone()).await;
    }
    let pod = &objects.last().unwrap()["spec"]["template"]["spec"];
    let arguments =
        items(&pod["containers"][0]["args"]).iter().map(|it| it.as_str().unwrap().replace("0.0.0.0", "127.0.0.1"));
    let identity =
        world.sandbox.service_account(namespace, pod["serviceAccountName"].as_str().unwrap()).await.or_fail();
    (identity, arguments.collect())
}
