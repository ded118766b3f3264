//! Where the API server keeps each kind.

const API_VERSIONS: &[(&str, &[&str])] = &[
    (
        "admissionregistration.k8s.io/v1",
        &[
            "MutatingWebhookConfiguration",
            "ValidatingAdmissionPolicy",
            "ValidatingAdmissionPolicyBinding",
            "ValidatingWebhookConfiguration",
        ],
    ),
    ("apiextensions.k8s.io/v1", &["CustomResourceDefinition"]),
    ("apisix.apache.org/v2", &["ApisixRoute"]),
    ("apps/v1", &["Deployment", "ReplicaSet", "StatefulSet"]),
    ("argoproj.io/v1alpha1", &["Rollout", "AnalysisRun", "AnalysisTemplate", "ClusterAnalysisTemplate", "Experiment"]),
    ("authorization.k8s.io/v1", &["SubjectAccessReview"]),
    ("autoscaling/v2", &["HorizontalPodAutoscaler"]),
    ("batch/v1", &["Job"]),
    ("coordination.k8s.io/v1", &["Lease"]),
    ("elbv2.k8s.aws/v1beta1", &["TargetGroupBinding"]),
    ("flowcontrol.apiserver.k8s.io/v1", &["FlowSchema", "PriorityLevelConfiguration"]),
    ("gateway.networking.k8s.io/v1", &["GatewayClass", "Gateway", "HTTPRoute", "GRPCRoute", "TLSRoute"]),
    ("gateway.networking.k8s.io/v1alpha2", &["TCPRoute"]),
    ("getambassador.io/v2", &["Mapping"]),
    ("networking.istio.io/v1alpha3", &["VirtualService", "DestinationRule"]),
    ("networking.k8s.io/v1", &["Ingress", "IngressClass", "NetworkPolicy"]),
    ("policy/v1", &["PodDisruptionBudget"]),
    ("rbac.authorization.k8s.io/v1", &["Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"]),
    ("split.smi-spec.io/v1alpha1", &["TrafficSplit"]),
    ("traefik.io/v1alpha1", &["IngressRoute", "TraefikService"]),
];

const CLUSTER_WIDE: &[&str] = &[
    "ClusterAnalysisTemplate",
    "ClusterRole",
    "ClusterRoleBinding",
    "CustomResourceDefinition",
    "FlowSchema",
    "GatewayClass",
    "IngressClass",
    "MutatingWebhookConfiguration",
    "Namespace",
    "Node",
    "PriorityClass",
    "PriorityLevelConfiguration",
    "SubjectAccessReview",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
    "ValidatingWebhookConfiguration",
];

pub fn api_version(kind: &str) -> &'static str {
    API_VERSIONS.iter().find(|(_, kinds)| kinds.contains(&kind)).map_or("v1", |(api_version, _)| api_version)
}

/// Splits an address into its kind and the rest.
pub fn split_kind(address: &str) -> (&str, &str) {
    address.split_at(address.find(['/', '?']).unwrap_or(address.len()))
}

pub fn path(api_version: &str, namespace: Option<&str>, address: &str) -> String {
    let (kind, rest) = split_kind(address);
    let root = if api_version.contains('/') { "apis" } else { "api" };
    match namespace.filter(|_| !CLUSTER_WIDE.contains(&kind)) {
        Some(namespace) => format!("/{root}/{api_version}/namespaces/{namespace}/{}{rest}", plural(kind)),
        None => format!("/{root}/{api_version}/{}{rest}", plural(kind)),
    }
}

pub fn plural(kind: &str) -> String {
    let singular = kind.to_lowercase();
    match singular.strip_suffix("cy") {
        Some(stem) => format!("{stem}cies"),
        None if singular.ends_with('s') => format!("{singular}es"),
        None => format!("{singular}s"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_become_paths() {
        let of = |address| path(api_version(split_kind(address).0), Some("shop"), address);
        assert_eq!(of("Pod?labelSelector=a"), "/api/v1/namespaces/shop/pods?labelSelector=a");
        assert_eq!(of("Rollout/web/status"), "/apis/argoproj.io/v1alpha1/namespaces/shop/rollouts/web/status");
        assert_eq!(of("GatewayClass/x"), "/apis/gateway.networking.k8s.io/v1/gatewayclasses/x");
        assert_eq!(of("NetworkPolicy"), "/apis/networking.k8s.io/v1/namespaces/shop/networkpolicies");
    }
}
