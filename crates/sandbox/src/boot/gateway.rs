//! Traefik, as a real Gateway API data plane.

use serde_json::{Value, json};

use super::programs::Programs;
use super::tools::TRAEFIK;
use crate::manifest::Manifest;
use crate::{GATEWAY, Result, items};

pub async fn start(programs: &mut Programs, manifest: &Manifest, port: u16) -> Result<()> {
    let cluster = manifest.admin()?.within(GATEWAY);
    let experimental = cluster.find("CustomResourceDefinition/tcproutes.gateway.networking.k8s.io").await?.is_some();
    for object in objects(port) {
        cluster.create(&object).await?;
    }
    let arguments = [
        "--global.checknewversion=false",
        "--global.sendanonymoususage=false",
        &format!("--entrypoints.web.address=127.0.0.1:{port}"),
        "--providers.kubernetesgateway=true",
        &format!("--providers.kubernetesgateway.experimentalchannel={experimental}"),
        // It then dials a Service's ClusterIP, which is on loopback, and never a pod's IP.
        "--providers.kubernetesgateway.nativelbbydefault=true",
        "--providers.kubernetesgateway.statusaddress.ip=127.0.0.1",
        "--providers.providersthrottleduration=10ms",
    ];
    programs.start(TRAEFIK, &arguments).await?;
    let address = format!("Gateway/{GATEWAY}");
    programs
        .until("Traefik", || async { cluster.get(&address).await.is_ok_and(|gateway| is_programmed(&gateway)) })
        .await
}

fn objects(port: u16) -> [Value; 3] {
    let metadata = json!({"name": GATEWAY});
    let listener =
        json!({"name": "web", "protocol": "HTTP", "port": port, "allowedRoutes": {"namespaces": {"from": "All"}}});
    [
        json!({"kind": "Namespace", "metadata": metadata}),
        json!({"kind": "GatewayClass", "metadata": metadata, "spec": {"controllerName": "traefik.io/gateway-controller"}}),
        json!({"kind": "Gateway", "metadata": metadata, "spec": {"gatewayClassName": GATEWAY, "listeners": [listener]}}),
    ]
}

fn is_programmed(gateway: &Value) -> bool {
    let mut conditions = items(&gateway["status"]["conditions"]).iter();
    conditions.any(|condition| condition["type"] == "Programmed" && condition["status"] == "True")
}
