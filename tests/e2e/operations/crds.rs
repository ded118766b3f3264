//! No way of installing, upgrading or removing Rollweir changes a CRD that exists, and so none can lose a Rollout.
//!
//! CRDs are the whole cluster's, so each test has a sandbox of its own, and plays several cases in it.

use rollweir_tests::{App, Value, World, eventually, from_yaml, json, name_of};

use super::shell::{HELM_3, HELM_4, Shell};

const CHART: &str = "deploy/helm/rollweir";
const OTHER_CHART: &str = "tests/e2e/operations/other-chart";
const CRD: &str = "CustomResourceDefinition";

#[tokio::test]
async fn installing_creates_missing_crds_and_leaves_others_as_they_are() {
    let world = World::isolated("crds").await;
    for helm in [HELM_3, HELM_4] {
        let shell = Shell::in_world(&world, helm).await;
        on_an_empty_cluster(&world, &shell).await;
        beside_another_chart(&world, &shell).await;
        over_crds_from_kubectl(&world, &shell).await;
    }
    let shell = Shell::in_world(&world, HELM_4).await;
    with_kubectl_and_kustomize(&world, &shell).await;
    as_argo_cd_does(&world, &shell).await;
    when_asked_to_replace_them(&world, &shell).await;
}

#[tokio::test]
#[ignore = "needs the repository's history"]
async fn an_upgrade_from_the_released_chart_keeps_the_crds() {
    let world = World::isolated("crds-upgrade").await;
    for helm in [HELM_3, HELM_4] {
        let shell = Shell::in_world(&world, helm).await;
        shell.unpack_released_chart();
        remove_crds(&world).await;
        shell.run("helm install rollweir ~/released --set budget.qps=12.5,serviceMonitor.labels.team=a");
        let before = Kept::with_a_rollout(&world).await;

        for step in [
            &format!("helm upgrade rollweir {CHART} --reuse-values"),
            &format!("helm upgrade rollweir {CHART} --reset-then-reuse-values"),
            "kubectl get configmap rollweir -o yaml | grep 12.5",
            "kubectl get clusterrole rollweir-aggregate-to-view",
            "helm rollback rollweir 1",
            "helm uninstall rollweir",
        ] {
            before.outlasts(&shell, step).await;
        }
    }
}

async fn on_an_empty_cluster(world: &World, shell: &Shell) {
    remove_crds(world).await;
    shell.run(&format!("helm install rollweir {CHART} --set crds.install=never"));
    assert!(crds(world).await.is_empty());
    shell.run("helm uninstall rollweir");

    shell.run(&format!("helm install rollweir {CHART}"));
    assert_are_ours(world, shell).await;
    assert!(!shell.run("helm get manifest rollweir").contains(&format!("kind: {CRD}")));
    let before = Kept::with_a_rollout(world).await;
    until_built_in_roles_cover_rollouts(shell).await;
    before.outlasts_a_release(shell).await;
}

async fn beside_another_chart(world: &World, shell: &Shell) {
    remove_crds(world).await;
    shell.run(&format!("helm install other {OTHER_CHART}"));
    let before = Kept::with_a_rollout(world).await;
    before.outlasts(shell, &format!("helm install rollweir {CHART}")).await;
    // This deletes them unless their annotation is still there.
    before.outlasts(shell, &format!("helm upgrade other {OTHER_CHART} --set installCRDs=false")).await;
    before.outlasts(shell, &format!("helm uninstall other && helm upgrade rollweir {CHART}")).await;
    before.outlasts(shell, "helm uninstall rollweir").await;
}

async fn over_crds_from_kubectl(world: &World, shell: &Shell) {
    remove_crds(world).await;
    shell.run(&format!("helm template {OTHER_CHART} | kubectl apply -f -"));
    let before = Kept::with_a_rollout(world).await;
    before.outlasts(shell, &format!("helm install rollweir {CHART}")).await;
    before.outlasts_a_release(shell).await;
}

/// The commands of docs/install.md, over the CRDs of the case before.
async fn with_kubectl_and_kustomize(world: &World, shell: &Shell) {
    let before = Kept::now(world).await;
    assert!(shell.refusal("rollweir crds | kubectl create -f -").contains("AlreadyExists"));
    for step in [
        "kubectl create namespace argo-rollouts",
        "kubectl apply -k deploy/kustomize/cluster-wide",
        "kubectl delete -k deploy/kustomize/cluster-wide",
        &format!("helm template rollweir {CHART} --include-crds | kubectl apply -f -"),
        &format!("helm template rollweir {CHART} --include-crds | kubectl delete -f -"),
    ] {
        before.outlasts(shell, step).await;
    }

    shell.run("rollweir crds | kubectl apply --server-side --force-conflicts -f -");
    assert_are_ours(world, shell).await;
    assert_eq!(Kept::now(world).await.rollout_uid, before.rollout_uid);
}

/// Argo CD renders with the cluster's kinds and no connection to it, and applies the result.
async fn as_argo_cd_does(world: &World, shell: &Shell) {
    let kinds = r#"$(kubectl api-resources --no-headers | awk '{print "-a", $(NF-2), "-a", $(NF-2) "/" $NF}')"#;
    let render = format!("helm template rollweir {CHART} -n {} --include-crds {kinds}", world.namespace);
    let sync = format!("{render} | kubectl apply -f -");
    let rendered_crds =
        || from_yaml(&shell.run(&render)).into_iter().filter(|it| it["kind"] == CRD).collect::<Vec<_>>();
    assert_eq!(rendered_crds(), [Value::Null; 0]);

    remove_crds(world).await;
    eventually("the kinds to go", || async { (rendered_crds().len() == 5).then_some(()) }).await;
    for crd in rendered_crds() {
        // Argo CD deletes a hook before each sync, and the next render will lack the CRD.
        let spared =
            json!({"helm.sh/resource-policy": "keep", "argocd.argoproj.io/sync-options": "Prune=false,Delete=false"});
        assert_eq!(crd["metadata"]["annotations"], spared);
    }
    shell.run(&sync);
    assert_are_ours(world, shell).await;
    let before = Kept::with_a_rollout(world).await;
    before.outlasts(shell, &sync).await;
    before.outlasts(shell, &format!("{render} | kubectl delete -f -")).await;
}

async fn when_asked_to_replace_them(world: &World, shell: &Shell) {
    remove_crds(world).await;
    shell.run(&format!("helm install other {OTHER_CHART}"));
    let before = Kept::with_a_rollout(world).await;
    let install = format!("helm install rollweir {CHART} --set crds.install=always");
    assert!(shell.refusal(&install).contains("ownership"));

    shell.run(&format!("{install} --take-ownership --force-conflicts"));
    assert_are_ours(world, shell).await;
    let after = Kept::now(world).await;
    assert_eq!(after.rollout_uid, before.rollout_uid);
    after.outlasts(shell, "helm uninstall other").await;
    after.outlasts(shell, &format!("helm upgrade rollweir {CHART} --set crds.install=missing")).await;
    after.outlasts(shell, "helm rollback rollweir 1 && helm uninstall rollweir").await;
}

async fn until_built_in_roles_cover_rollouts(shell: &Shell) {
    for (role, promotes) in [("view", "no"), ("edit", "yes"), ("admin", "yes")] {
        shell.run(&format!("kubectl create rolebinding {role} --clusterrole {role} --user {role}"));
        let can = |what: &str| shell.run(&format!("kubectl auth can-i --as {role} {what} || true")).trim().to_owned();
        let agrees = || can("list rollouts") == "yes" && can("patch rollouts --subresource status") == promotes;
        eventually(&format!("the rights of {role}"), || async { agrees().then_some(()) }).await;
        shell.run(&format!("kubectl delete rolebinding {role}"));
    }
}

/// The CRDs as they are stored, and a Rollout that would go with them.
struct Kept<'a> {
    world: &'a World,
    crds: Vec<Value>,
    rollout_uid: Value,
}

impl<'a> Kept<'a> {
    async fn with_a_rollout(world: &'a World) -> Self {
        let mut rollout = App::plain("app").rollout;
        rollout["apiVersion"] = "argoproj.io/v1alpha1".into();
        eventually("the Rollout to be taken", || async { world.cluster.create(&rollout).await.ok() }).await;
        Self::now(world).await
    }

    async fn now(world: &'a World) -> Self {
        let rollout_uid = world.get("Rollout/app").await["metadata"]["uid"].take();
        Self { world, crds: crds(world).await, rollout_uid }
    }

    async fn outlasts(&self, shell: &Shell, line: &str) {
        shell.run(line);
        let after = Self::now(self.world).await;
        assert!(after.crds == self.crds, "{line} changed a CRD");
        assert_eq!(after.rollout_uid, self.rollout_uid, "{line}");
    }

    async fn outlasts_a_release(&self, shell: &Shell) {
        self.outlasts(shell, &format!("helm upgrade rollweir {CHART} --set budget.qps=20")).await;
        self.outlasts(shell, "helm rollback rollweir 1").await;
        self.outlasts(shell, "helm uninstall rollweir").await;
    }
}

/// Without what the API server's own controllers write.
async fn crds(world: &World) -> Vec<Value> {
    let stored = |crd: &Value| {
        let metadata = ["name", "uid", "labels", "annotations", "deletionTimestamp"]
            .map(|key| (key, crd["metadata"][key].clone()));
        json!({"metadata": Value::from_iter(metadata), "spec": crd["spec"]})
    };
    world.list(CRD).await.iter().filter(|crd| crd["spec"]["group"] == "argoproj.io").map(stored).collect()
}

async fn assert_are_ours(world: &World, shell: &Shell) {
    let stored = crds(world).await;
    for ours in from_yaml(&shell.run("rollweir crds")) {
        let is_same =
            |crd: &Value| name_of(crd) == name_of(&ours) && crd["spec"]["versions"] == ours["spec"]["versions"];
        assert!(stored.iter().any(is_same), "{} is not Rollweir's", name_of(&ours));
    }
}

async fn remove_crds(world: &World) {
    for crd in crds(world).await {
        world.delete(&format!("{CRD}/{}", name_of(&crd))).await;
    }
    eventually("the CRDs to go", || async { crds(world).await.is_empty().then_some(()) }).await;
}
