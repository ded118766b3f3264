//! The routes that a Rollout names for the bundled plugins. The plugins judge them; this only finds them.

use rollweir_api::{LabelSelector, Rollout, Router, StringMap};
use serde::Deserialize;
use serde_json::Value;

pub(crate) const GATEWAY_API: &str = "argoproj-labs/gatewayAPI";
pub const BUNDLED_ROUTERS: [&str; 8] = ["istio", GATEWAY_API, "nginx", "alb", "traefik", "apisix", "ambassador", "smi"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RouteKind {
    pub name: &'static str,
    pub group: &'static str,
    /// The preferred one first.
    pub versions: &'static [&'static str],
}

#[derive(Debug)]
pub struct RouteReference {
    pub kind: RouteKind,
    /// Empty if neither the reference nor the Rollout has one.
    pub namespace: String,
    /// Where the Rollout names it.
    pub field: String,
    pick: Pick,
}

#[derive(Debug)]
enum Pick {
    Name(String),
    Labels(LabelSelector),
}

pub fn routes_of(rollout: &Rollout) -> Vec<RouteReference> {
    let routers = rollout.spec.traffic_routing().into_iter().flat_map(|routing| routing.routers());
    let of_router = |router: Router<'_>| match router.name {
        "istio" => of_istio(router, &rollout.metadata.namespace),
        GATEWAY_API => of_gateway_api(router, &rollout.metadata.namespace),
        _ => of_ingress(router, &rollout.metadata.namespace),
    };
    routers.flat_map(of_router).collect()
}

fn of_gateway_api(router: Router<'_>, own_namespace: &str) -> Vec<RouteReference> {
    let config = router.config.to_value();
    let namespace = text(&config["namespace"]).unwrap_or(own_namespace);
    let mut references = Vec::new();
    for (key, name) in
        [("httpRoute", "HTTPRoute"), ("grpcRoute", "GRPCRoute"), ("tcpRoute", "TCPRoute"), ("tlsRoute", "TLSRoute")]
    {
        let kind = RouteKind {
            name,
            group: "gateway.networking.k8s.io",
            versions: &["v1", "v1beta1", "v1alpha3", "v1alpha2"],
        };
        let named = |name: &Value| text(name).map(|name| Pick::Name(name.to_owned()));
        let mut picks = vec![(key.to_owned(), named(&config[key]))];
        let listed = items(&config[format!("{key}s")]).iter().enumerate();
        picks.extend(listed.map(|(index, route)| (format!("{key}s[{index}]"), named(&route["name"]))));
        let selector = config.get(format!("{key}Selector")).and_then(|it| LabelSelector::deserialize(it).ok());
        picks.push((format!("{key}Selector"), selector.map(Pick::Labels)));
        references.extend(
            picks.into_iter().filter_map(|(key, pick)| Some(RouteReference::new(kind, namespace, router, &key, pick?))),
        );
    }
    references
}

fn of_istio(router: Router<'_>, own_namespace: &str) -> Vec<RouteReference> {
    let config = router.config.to_value();
    let kind = |name| RouteKind { name, group: "networking.istio.io", versions: &["v1", "v1beta1", "v1alpha3"] };
    let listed = items(&config["virtualServices"])
        .iter()
        .enumerate()
        .map(|(index, it)| (format!("virtualServices[{index}]"), it));
    let services =
        listed.chain([("virtualService".to_owned(), &config["virtualService"])]).filter_map(|(key, service)| {
            let address = text(&service["name"])?.trim_end_matches(".cluster.local").trim_end_matches('.');
            let (name, namespace) = address.rsplit_once('.').unwrap_or((address, own_namespace));
            Some(RouteReference::new(kind("VirtualService"), namespace, router, &key, Pick::Name(name.to_owned())))
        });
    let rule = text(&config["destinationRule"]["name"]).map(|name| {
        RouteReference::new(
            kind("DestinationRule"),
            own_namespace,
            router,
            "destinationRule",
            Pick::Name(name.to_owned()),
        )
    });
    services.chain(rule).collect()
}

/// SMI is not among them: a TrafficSplit is the plugin's to create.
fn of_ingress(router: Router<'_>, namespace: &str) -> Vec<RouteReference> {
    let kind = |name, group, versions| RouteKind { name, group, versions };
    let ingress = kind("Ingress", "networking.k8s.io", &["v1"]);
    let (kind, fields): (_, &[&str]) = match router.name {
        "nginx" => (ingress, &["stableIngress", "stableIngresses"]),
        "alb" => (ingress, &["ingress", "ingresses"]),
        "traefik" => (kind("TraefikService", "traefik.io", &["v1alpha1"]), &["weightedTraefikServiceName"]),
        "apisix" => (kind("ApisixRoute", "apisix.apache.org", &["v2"]), &["route.name"]),
        "ambassador" => (kind("Mapping", "getambassador.io", &["v2", "v3alpha1"]), &["mappings"]),
        _ => return Vec::new(),
    };
    let config = router.config.to_value();
    let named = fields.iter().flat_map(|field| {
        let value = field.split('.').fold(&config, |value, key| &value[key]);
        let listed = items(value).iter().enumerate().map(move |(index, name)| (format!("{field}[{index}]"), name));
        listed.chain([((*field).to_owned(), value)])
    });
    let reference = |(field, name): (String, &Value)| {
        Some(RouteReference::new(kind, namespace, router, &field, Pick::Name(text(name)?.to_owned())))
    };
    named.filter_map(reference).collect()
}

impl RouteReference {
    fn new(kind: RouteKind, namespace: &str, router: Router<'_>, key: &str, pick: Pick) -> Self {
        Self { kind, namespace: namespace.to_owned(), field: format!("{}.{key}", router.field_path()), pick }
    }

    /// A namespace that either leaves to `kubectl -n` matches any.
    pub fn matches(&self, object: &Value) -> bool {
        let metadata = &object["metadata"];
        let is_picked = || match &self.pick {
            Pick::Name(name) => metadata["name"] == **name,
            Pick::Labels(selector) => {
                selector.matches(&StringMap::deserialize(&metadata["labels"]).unwrap_or_default())
            }
        };
        let is_near = text(&metadata["namespace"]).is_none_or(|its| self.namespace.is_empty() || its == self.namespace);
        object["kind"] == self.kind.name && is_near && is_picked()
    }

    /// Such as `HTTPRoute "web"`.
    pub fn describe(&self) -> String {
        match &self.pick {
            Pick::Name(name) => format!("{} {name:?}", self.kind.name),
            Pick::Labels(_) => format!("{} with these labels", self.kind.name),
        }
    }
}

pub(crate) fn text(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

pub(crate) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
