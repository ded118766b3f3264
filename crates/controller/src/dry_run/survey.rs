//! Reads what a running controller never looks at: the routes themselves, and what lies outside its scope.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use kube::api::{ApiResource, DynamicObject, GroupVersionKind, ListParams};
use kube::{Api, Client, ResourceExt};
use rollweir_api::{Rollout, names};
use rollweir_checks::{self as checks, RouteKind};
use serde_json::{Value, json};

use super::Finding;
use super::finding::{CANNOT_SERVE, ISTIO_ELSEWHERE, NOT_READ, OTHER_INSTANCE, UNCHECKED, address};
use crate::cache::Resource;
use crate::flags::{Flags, controller_namespace};
use crate::key::Key;

const ISTIO_PRIMARY_LABEL: &str = "istio.argoproj.io/primary-cluster=true";

pub struct Survey<'a> {
    client: Client,
    flags: &'a Flags,
}

impl<'a> Survey<'a> {
    pub fn new(client: Client, flags: &'a Flags) -> Self {
        Self { client, flags }
    }

    /// Such as `in any namespace, without an instance id`.
    pub fn scope(&self) -> String {
        let place = self.namespace().map_or("any namespace".to_owned(), |namespace| format!("namespace {namespace}"));
        format!("in {place}, {}", instance(&self.flags.instance_id))
    }

    fn namespace(&self) -> Option<&str> {
        self.flags.namespaced.then(|| self.client.default_namespace())
    }

    fn api(&self, resource: &ApiResource, namespace: Option<&str>) -> Api<DynamicObject> {
        match namespace {
            Some(namespace) => Api::namespaced_with(self.client.clone(), namespace, resource),
            None => Api::all_with(self.client.clone(), resource),
        }
    }

    pub async fn other_instances(&self) -> Vec<Finding> {
        let selector = match self.flags.instance_id.as_str() {
            _ if self.flags.analysis_only() => return Vec::new(),
            "" => names::INSTANCE_LABEL.to_owned(),
            id => format!("{}!={id}", names::INSTANCE_LABEL),
        };
        let api = self.api(&Resource::ROLLOUT.api_resource(), self.namespace());
        let others = match api.list_metadata(&ListParams::default().labels(&selector)).await {
            Ok(others) => others,
            Err(error) => {
                return vec![Finding::trouble(
                    NOT_READ,
                    "",
                    format!("the Rollouts of other instances: {}", cause(error)),
                )];
            }
        };
        let mut counts: BTreeMap<String, usize> = BTreeMap::new();
        for other in &others {
            *counts.entry(other.labels().get(names::INSTANCE_LABEL).cloned().unwrap_or_default()).or_default() += 1;
        }
        counts
            .iter()
            .map(|(id, count)| Finding::trouble(OTHER_INSTANCE, "", format!("{count} {}", instance(id))))
            .collect()
    }

    /// One list for each kind of route in use. That a route is missing is for its plugin to say.
    pub async fn routes(&self, rollouts: &[Arc<Rollout>]) -> Vec<Finding> {
        let (mut findings, mut listed, mut steering) = (Vec::new(), BTreeMap::new(), BTreeMap::new());
        for (rollout, reference) in
            rollouts.iter().flat_map(|it| checks::routes_of(it).into_iter().map(move |route| (it, route)))
        {
            if let Entry::Vacant(entry) = listed.entry(reference.kind) {
                let unread =
                    |error| Finding::trouble(UNCHECKED, "", format!("{}s: {}", reference.kind.name, cause(error)));
                let routes = self.list(reference.kind).await.map_err(|error| findings.push(unread(error)));
                entry.insert(routes.unwrap_or_default());
            }
            let nearby = listed[&reference.kind].get(&reference.namespace).into_iter().flatten();
            for route in nearby.filter(|route| reference.matches(route)) {
                let name = Key::new(&reference.namespace, route["metadata"]["name"].as_str().unwrap_or_default());
                let (place, this) =
                    (address(reference.kind.name, &name), address("Rollout", &Key::of(&rollout.metadata)));
                for backend in checks::steered_backends(rollout, route) {
                    let first = steering.entry((place.clone(), backend)).or_insert_with(|| this.clone());
                    if *first != this {
                        findings.push(Finding::trouble(
                            CANNOT_SERVE,
                            &this,
                            format!("{first} steers the same backends of {place}"),
                        ));
                    }
                }
                findings.extend(Finding::concerns(
                    "Rollout",
                    &rollout.metadata,
                    checks::of_route(rollout, &reference, route),
                ));
            }
        }
        if listed.keys().any(|kind| kind.name == "VirtualService") {
            findings.extend(self.istio_elsewhere().await);
        }
        findings
    }

    /// By namespace.
    async fn list(&self, kind: RouteKind) -> kube::Result<BTreeMap<String, Vec<Value>>> {
        let mut all: BTreeMap<String, Vec<Value>> = BTreeMap::new();
        for version in kind.versions {
            let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(kind.group, version, kind.name));
            let routes = match self.api(&resource, self.namespace()).list(&ListParams::default()).await {
                Err(kube::Error::Api(status)) if status.code == 404 => continue,
                routes => routes?,
            };
            for route in routes {
                let metadata = json!({"name": route.name_any(), "labels": route.labels()});
                let trimmed = json!({"kind": kind.name, "metadata": metadata, "spec": route.data["spec"]});
                all.entry(route.namespace().unwrap_or_default()).or_default().push(trimmed);
            }
            break;
        }
        Ok(all)
    }

    /// Argo looks for this Secret in its own namespace. Only its name is used.
    async fn istio_elsewhere(&self) -> Option<Finding> {
        let namespace = controller_namespace();
        let api = self.api(&Resource::SECRET.api_resource(), Some(&namespace));
        match api.list_metadata(&ListParams::default().labels(ISTIO_PRIMARY_LABEL)).await {
            Ok(secrets) => secrets.items.first().map(|secret| {
                Finding::trouble(
                    ISTIO_ELSEWHERE,
                    format!("Secret {namespace}/{}", secret.name_any()),
                    format!("it has the label {ISTIO_PRIMARY_LABEL}"),
                )
            }),
            Err(error) => Some(Finding::trouble(
                NOT_READ,
                "",
                format!("whether a Secret is labelled {ISTIO_PRIMARY_LABEL}: {}", cause(error)),
            )),
        }
    }
}

fn instance(id: &str) -> String {
    if id.is_empty() { "without an instance id".to_owned() } else { format!("with the instance id {id:?}") }
}

fn cause(error: kube::Error) -> String {
    match error {
        kube::Error::Api(status) => status.message,
        other => other.to_string(),
    }
}
