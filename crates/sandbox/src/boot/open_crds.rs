//! Routers' CRDs that accept any field. They fill in only the defaults that a gateway relies on.

use serde_json::{Value, json};

use crate::client::paths::plural;

const GATEWAY_API: &str = "gateway.networking.k8s.io";
const ISTIO: &str = "networking.istio.io";
/// Traefik serves none of them until all exist.
const TRAEFIK_KINDS: [&str; 10] = [
    "IngressRoute",
    "IngressRouteTCP",
    "IngressRouteUDP",
    "Middleware",
    "MiddlewareTCP",
    "ServersTransport",
    "ServersTransportTCP",
    "TLSOption",
    "TLSStore",
    "TraefikService",
];

pub fn all() -> Vec<Value> {
    let any = || open(json!({}));
    let mut gateway_class = crd(GATEWAY_API, "GatewayClass", &["v1"], any());
    gateway_class["spec"]["scope"] = "Cluster".into();
    let mut all = vec![
        gateway_class,
        crd(GATEWAY_API, "Gateway", &["v1"], any()),
        crd(GATEWAY_API, "ReferenceGrant", &["v1", "v1beta1"], any()),
        crd(GATEWAY_API, "BackendTLSPolicy", &["v1"], any()),
        crd(GATEWAY_API, "HTTPRoute", &["v1", "v1beta1"], route(Some(http_matches()))),
        crd(GATEWAY_API, "GRPCRoute", &["v1"], route(Some(grpc_matches()))),
        crd(GATEWAY_API, "TLSRoute", &["v1", "v1alpha3", "v1alpha2"], route(None)),
        crd(GATEWAY_API, "TCPRoute", &["v1alpha2"], route(None)),
        crd(ISTIO, "VirtualService", &["v1", "v1beta1", "v1alpha3"], any()),
        crd(ISTIO, "DestinationRule", &["v1", "v1beta1", "v1alpha3"], any()),
        crd("apisix.apache.org", "ApisixRoute", &["v2"], any()),
        crd("elbv2.k8s.aws", "TargetGroupBinding", &["v1beta1"], any()),
        crd("getambassador.io", "Mapping", &["v2", "v3alpha1"], any()),
        crd("split.smi-spec.io", "TrafficSplit", &["v1alpha1", "v1alpha2"], any()),
    ];
    all.extend(TRAEFIK_KINDS.map(|kind| crd("traefik.io", kind, &["v1alpha1"], any())));
    all
}

fn crd(group: &str, kind: &str, versions: &[&str], spec: Value) -> Value {
    let schema = json!({"openAPIV3Schema": open(json!({"spec": spec}))});
    let version = |name: &&str| json!({"name": name, "served": true, "storage": *name == versions[0], "schema": schema, "subresources": {"status": {}}});
    json!({
        "kind": "CustomResourceDefinition",
        "metadata": {
            "name": format!("{}.{group}", plural(kind)),
            "annotations": {"api-approved.kubernetes.io": "unapproved, a stand-in for tests"},
        },
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural(kind)},
            "versions": versions.iter().map(version).collect::<Vec<_>>(),
        },
    })
}

fn route(matches: Option<Value>) -> Value {
    let weight = json!({"type": "integer", "default": 1});
    let mut rule = json!({"backendRefs": list(json!({"group": text(""), "kind": text("Service"), "weight": weight}))});
    if let Some(matches) = matches {
        rule["matches"] = matches;
    }
    open(json!({"parentRefs": list(json!({"group": text(GATEWAY_API), "kind": text("Gateway")})), "rules": list(rule)}))
}

fn http_matches() -> Value {
    let any_path = json!({"type": "PathPrefix", "value": "/"});
    let mut path = open(json!({"type": text("PathPrefix"), "value": text("/")}));
    path["default"] = any_path.clone();
    let mut matches = list(json!({"path": path, "headers": list(exact()), "queryParams": list(exact())}));
    matches["default"] = json!([{"path": any_path}]);
    matches
}

fn grpc_matches() -> Value {
    list(json!({"method": open(exact()), "headers": list(exact())}))
}

fn exact() -> Value {
    json!({"type": text("Exact")})
}

fn text(default: &str) -> Value {
    json!({"type": "string", "default": default})
}

fn list(properties: Value) -> Value {
    json!({"type": "array", "items": open(properties)})
}

fn open(properties: Value) -> Value {
    json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": properties})
}
