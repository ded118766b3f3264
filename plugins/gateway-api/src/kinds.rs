//! The kinds that the plugin reads. Routes' rules and backends have the same form in every version listed.

use rollweir_plugin_sdk::routes::Kind;

pub const GROUP: &str = "gateway.networking.k8s.io";

pub const HTTP_ROUTE: Kind =
    Kind { name: "HTTPRoute", plural: "httproutes", group: GROUP, versions: &["v1", "v1beta1"] };
pub const GRPC_ROUTE: Kind =
    Kind { name: "GRPCRoute", plural: "grpcroutes", group: GROUP, versions: &["v1", "v1alpha2"] };
pub const TCP_ROUTE: Kind = Kind { name: "TCPRoute", plural: "tcproutes", group: GROUP, versions: &["v1", "v1alpha2"] };
pub const TLS_ROUTE: Kind =
    Kind { name: "TLSRoute", plural: "tlsroutes", group: GROUP, versions: &["v1", "v1alpha3", "v1alpha2"] };

pub const GATEWAY_CLASS: Kind =
    Kind { name: "GatewayClass", plural: "gatewayclasses", group: GROUP, versions: &["v1", "v1beta1"] };

/// Whether the kind's rules can match on headers.
pub fn sees_headers(kind: &Kind) -> bool {
    *kind == HTTP_ROUTE || *kind == GRPC_ROUTE
}
