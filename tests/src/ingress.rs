//! Fixtures for the routers of the ingress plugin, and a data plane for two of them.

use std::process::Command;

use rollweir_sandbox::boot::TRAEFIK;

use crate::app::object;
use crate::{App, Gateway, OrFail, Process, SERVICE_PORT, Value, World, free_port, items, json};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum IngressRouter {
    Nginx,
    Alb,
    Traefik,
    Apisix,
    Ambassador,
    Smi,
}

impl IngressRouter {
    pub const ALL: [Self; 6] = [Self::Nginx, Self::Alb, Self::Traefik, Self::Apisix, Self::Ambassador, Self::Smi];

    /// Its key in `trafficRouting`.
    pub fn key(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// The kind that it writes.
    pub fn kind(self) -> &'static str {
        match self {
            Self::Nginx | Self::Alb => "Ingress",
            Self::Traefik => "TraefikService",
            Self::Apisix => "ApisixRoute",
            Self::Ambassador => "Mapping",
            Self::Smi => "TrafficSplit",
        }
    }

    /// Has the Services `<name>-stable` and `<name>-canary`, and whatever the user gives the router, named `name`.
    pub fn app(self, name: &str) -> App {
        let (stable, canary, host) = (format!("{name}-stable"), format!("{name}-canary"), format!("{name}.test"));
        let pair = |name_key: &str, port_key: &str| {
            [(&stable, 100), (&canary, 0)]
                .map(|(it, weight)| json!({name_key: it, port_key: SERVICE_PORT, "weight": weight}))
        };
        let ingress = |class: &str, port: Value| {
            let path =
                json!({"path": "/", "pathType": "Prefix", "backend": {"service": {"name": stable, "port": port}}});
            object(
                "Ingress",
                name,
                json!({"ingressClassName": class, "rules": [{"host": host, "http": {"paths": [path]}}]}),
            )
        };
        let (config, objects) = match self {
            Self::Nginx => {
                let mut ingress = ingress("nginx", json!({"number": SERVICE_PORT}));
                // Traefik then dials a Service's ClusterIP, which is on loopback, and never a pod's IP.
                ingress["metadata"]["annotations"] = json!({"nginx.ingress.kubernetes.io/service-upstream": "true"});
                (json!({"stableIngress": name}), vec![ingress])
            }
            Self::Alb => (
                json!({"ingress": name, "servicePort": SERVICE_PORT}),
                vec![ingress("alb", json!({"name": "use-annotation"}))],
            ),
            Self::Traefik => {
                let route = json!({"kind": "Rule", "match": format!("Host(`{host}`)"), "services": [{"kind": "TraefikService", "name": name}]});
                let mut services = pair("name", "port");
                // As above. Traefik's own default for this does not reach a TraefikService.
                services.iter_mut().for_each(|service| service["nativeLB"] = json!(true));
                let weighted = object("TraefikService", name, json!({"weighted": {"services": services}}));
                (
                    json!({"weightedTraefikServiceName": name}),
                    vec![weighted, object("IngressRoute", name, json!({"routes": [route]}))],
                )
            }
            Self::Apisix => {
                let rule = json!({"name": name, "match": {"hosts": [host], "paths": ["/*"]}, "backends": pair("serviceName", "servicePort")});
                (json!({"route": {"name": name}}), vec![object("ApisixRoute", name, json!({"http": [rule]}))])
            }
            Self::Ambassador => {
                let spec = json!({"prefix": "/", "service": format!("{stable}:{SERVICE_PORT}")});
                (json!({"mappings": [name]}), vec![object("Mapping", name, spec)])
            }
            Self::Smi => (json!({}), Vec::new()),
        };
        App::routed(name, json!({self.key(): config}), objects).with_stable_and_canary_services()
    }

    /// The canary's weight, given all objects of [`Self::kind`] in the namespace of one such app.
    pub fn canary_weight(self, objects: &[&Value]) -> u64 {
        let number = |value: &Value| value.as_u64().or_else(|| value.as_str()?.parse().ok());
        let of_canary = |backends: &Value, name: &str, weight: &str| {
            let is_canary = |it: &&Value| it[name].as_str().is_some_and(|name| name.ends_with("-canary"));
            number(&items(backends).iter().find(is_canary).filter(|_| items(backends).len() > 1)?[weight])
        };
        let weight = |object: &&Value| {
            let (annotations, spec) = (&object["metadata"]["annotations"], &object["spec"]);
            match self {
                Self::Nginx => number(&annotations["nginx.ingress.kubernetes.io/canary-weight"]),
                Self::Alb => annotations.as_object()?.values().find_map(|text| {
                    let action: Value = serde_json::from_str(text.as_str()?).ok()?;
                    of_canary(&action["ForwardConfig"]["TargetGroups"], "ServiceName", "Weight")
                }),
                Self::Traefik => of_canary(&spec["weighted"]["services"], "name", "weight"),
                Self::Apisix => of_canary(&spec["http"][0]["backends"], "serviceName", "weight"),
                Self::Ambassador => number(&spec["weight"]),
                Self::Smi => of_canary(&spec["backends"], "service", "weight"),
            }
        };
        objects.iter().find_map(weight).unwrap_or(0)
    }
}

/// A Traefik of one namespace's own, which serves NGINX's annotations and IngressRoutes. Dropping it ends it.
pub struct IngressController {
    port: u16,
    _process: Process,
}

impl IngressController {
    pub fn host_of(&self, app: &str) -> Gateway {
        Gateway::new(format!("{app}.test"), self.port)
    }
}

impl World {
    pub async fn ingress_controller(&self) -> IngressController {
        let class = json!({"kind": "IngressClass", "metadata": {"name": "nginx"}, "spec": {"controller": "k8s.io/ingress-nginx"}});
        self.cluster.ensure(&class).await.or_fail();
        let (port, namespace) = (free_port(), &self.namespace);
        let mut command = Command::new(TRAEFIK.locate().await.or_fail());
        command.env_clear().env("KUBECONFIG", self.sandbox.kubeconfig()).args([
            "--global.checknewversion=false",
            "--global.sendanonymoususage=false",
            &format!("--entrypoints.web.address=127.0.0.1:{port}"),
            &format!("--providers.kubernetesingressnginx.watchnamespace={namespace}"),
            &format!("--providers.kubernetescrd.namespaces={namespace}"),
            "--providers.providersthrottleduration=10ms",
        ]);
        IngressController { port, _process: self.spawn("traefik", &mut command) }
    }

    pub async fn until_weight_on(&self, router: IngressRouter, weight: u64) {
        self.until_list(router.kind(), &format!("the weight {weight}"), |all| router.canary_weight(all) == weight)
            .await;
    }

    /// What a user would find of the router's objects, by name. It leaves out Rollweir's own record.
    pub async fn objects_of(&self, router: IngressRouter) -> Value {
        let outline = |mut object: Value| {
            let metadata = object["metadata"].take();
            let mut annotations = metadata["annotations"].as_object().cloned().unwrap_or_default();
            annotations.remove("rollweir.io/owned");
            let owners = items(&metadata["ownerReferences"]).iter();
            let owners = Vec::from_iter(
                owners.map(|it| [&it["kind"], &it["name"], &it["controller"], &it["blockOwnerDeletion"]]),
            );
            let outline = json!({"labels": metadata["labels"], "annotations": annotations, "owners": owners, "spec": object["spec"]});
            (metadata["name"].as_str().unwrap_or_default().to_owned(), outline)
        };
        self.list(router.kind()).await.into_iter().map(outline).collect()
    }
}
