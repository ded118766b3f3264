//! Requests to the API server, on objects as plain JSON, with errors in plain words.

use std::fmt;

use anyhow::{Result, anyhow, ensure};
use jiff::Timestamp;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, ListParams, Patch, PatchParams, PostParams};
use kube::{Api, Client};
use rollweir_api::{ResourceKind, names};
use rollweir_budget::{ConnectionFlags, Rate, Target, standalone_client};
use rollweir_views::decode;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

const PROGRAM: &str = "kubectl-rollweir";
pub const USER_AGENT: &str = concat!("kubectl-rollweir/", env!("CARGO_PKG_VERSION"));

/// The API server's answer to a request that it did not carry out.
#[derive(Debug)]
pub struct Refusal {
    pub code: u16,
    message: String,
}

impl Refusal {
    pub fn code_of(error: &anyhow::Error) -> Option<u16> {
        error.downcast_ref::<Self>().map(|refusal| refusal.code)
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Refusal {}

#[derive(Clone)]
pub struct Cluster {
    client: Client,
    server: String,
    /// None stands for all namespaces.
    namespace: Option<String>,
}

/// Which objects of one kind to read.
#[derive(Clone)]
pub struct Query {
    pub kind: &'static str,
    pub selector: ListParams,
    /// A user who may not read this kind sees none of it, rather than an error.
    pub optional: bool,
}

impl Query {
    pub fn all(kind: &'static str) -> Self {
        Self { kind, selector: ListParams::default(), optional: false }
    }

    pub fn named(kind: &'static str, name: &str) -> Self {
        Self { selector: ListParams::default().fields(&format!("metadata.name={name}")), ..Self::all(kind) }
    }

    pub fn labelled(kind: &'static str, selector: &str) -> Self {
        Self { selector: ListParams::default().labels(selector), ..Self::all(kind) }
    }

    pub fn optional(self) -> Self {
        Self { optional: true, ..self }
    }

    pub fn tolerates(&self, error: &kube::Error) -> bool {
        self.optional && matches!(status_code(error), Some(403 | 404))
    }
}

impl Cluster {
    pub async fn connect(flags: &ConnectionFlags) -> Result<Self> {
        let target = flags.load().await?;
        Ok(Self::new(standalone_client(&target, USER_AGENT, Rate::default())?, &target))
    }

    pub fn new(client: Client, target: &Target) -> Self {
        Self { client, server: target.server().to_string(), namespace: Some(target.namespace().to_owned()) }
    }

    pub fn namespace(&self) -> &str {
        self.namespace.as_deref().unwrap_or_default()
    }

    pub fn within(&self, namespace: Option<&str>) -> Self {
        Self { namespace: namespace.map(str::to_owned), ..self.clone() }
    }

    pub fn api(&self, kind: &str) -> Api<DynamicObject> {
        match &self.namespace {
            Some(namespace) if kind != ResourceKind::ClusterAnalysisTemplate.name() => {
                Api::namespaced_with(self.client.clone(), namespace, &resource(kind))
            }
            _ => Api::all_with(self.client.clone(), &resource(kind)),
        }
    }

    pub async fn get<T: DeserializeOwned>(&self, kind: &str, name: &str) -> Result<T> {
        self.find(kind, name).await?.ok_or_else(|| self.not_found(kind, name))
    }

    pub async fn find<T: DeserializeOwned>(&self, kind: &str, name: &str) -> Result<Option<T>> {
        let object = self.api(kind).get_opt(name).await.map_err(|error| self.describe(error))?;
        object.map(|object| decode(&plain(kind, object))).transpose()
    }

    /// When anything but its status last changed, by the API server's record of who wrote which field.
    pub async fn last_edit(&self, kind: &str, name: &str) -> Option<Timestamp> {
        let writes = self.api(kind).get_metadata(name).await.ok()?.metadata.managed_fields?.into_iter();
        writes
            .filter(|write| write.subresource.as_deref() != Some("status"))
            .filter_map(|write| Some(write.time?.0))
            .max()
    }

    pub async fn list(&self, query: &Query) -> Result<Vec<Value>> {
        match self.api(query.kind).list(&query.selector).await {
            Ok(list) => Ok(list.into_iter().map(|object| plain(query.kind, object)).collect()),
            Err(error) if query.tolerates(&error) => Ok(Vec::new()),
            Err(error) => Err(self.describe(error)),
        }
    }

    pub async fn create(&self, kind: &str, object: &Value) -> Result<Value> {
        let options = PostParams { field_manager: Some(PROGRAM.to_owned()), ..PostParams::default() };
        let created = self.api(kind).create(&options, &decode(object)?).await;
        Ok(plain(kind, created.map_err(|error| self.describe(error))?))
    }

    /// Sends a merge patch or, given an array, a JSON patch.
    pub async fn patch(&self, kind: &str, name: &str, patch: &Value) -> Result<Value> {
        let patch = if patch.is_array() { Patch::Json(decode(patch)?) } else { Patch::Merge(patch) };
        let patched = self.api(kind).patch(name, &patch_options(), &patch).await;
        Ok(plain(kind, patched.map_err(|error| self.describe(error))?))
    }

    /// Merges `status` into a Rollout's, unless the Rollout has changed since `resource_version`: then it gives none.
    pub async fn patch_status(
        &self,
        name: &str,
        status: &Value,
        resource_version: Option<&str>,
    ) -> Result<Option<Value>> {
        let mut patch = json!({"status": status});
        if let Some(version) = resource_version {
            patch["metadata"] = json!({"resourceVersion": version});
        }
        match self.api("Rollout").patch_status(name, &patch_options(), &Patch::Merge(patch)).await {
            Ok(rollout) => Ok(Some(plain("Rollout", rollout))),
            Err(error) if status_code(&error) == Some(409) => Ok(None),
            Err(error) => Err(self.describe(error)),
        }
    }

    pub async fn get_path<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.client.request(http::Request::get(path).body(Vec::new())?).await.map_err(|error| self.describe(error))
    }

    pub fn not_found(&self, kind: &str, name: &str) -> anyhow::Error {
        Refusal { code: 404, message: format!("{kind} {name:?} not found in namespace {:?}", self.namespace()) }.into()
    }

    pub fn describe(&self, error: kube::Error) -> anyhow::Error {
        match error {
            kube::Error::Api(status)
                if status.code == 404 && status.details.as_ref().is_none_or(|it| it.name.is_empty()) =>
            {
                anyhow!(
                    "the cluster does not serve this kind; install the CRDs with `rollweir crds | kubectl create -f -`"
                )
            }
            kube::Error::Api(status) => Refusal { code: status.code, message: status.message }.into(),
            other => anyhow!("cannot reach the API server at {}: {}", self.server, anyhow!(other).root_cause()),
        }
    }
}

/// A name goes into a URL or a selector, so it must be no more than a name.
pub fn parse_name(name: &str) -> Result<String> {
    let rule = "lower-case letters, digits, '-' and '.', with a letter or digit at each end";
    ensure!(names::is_subdomain(name), "{name:?} is not a name: a name is up to 253 {rule}");
    Ok(name.to_owned())
}

/// The object as kubectl prints it. The items of a list come without their kind.
pub fn plain(kind: &str, mut object: DynamicObject) -> Value {
    object.metadata.managed_fields = None;
    let mut object = json!(object);
    object["apiVersion"] = resource(kind).api_version.into();
    object["kind"] = kind.into();
    object
}

fn status_code(error: &kube::Error) -> Option<u16> {
    if let kube::Error::Api(status) = error { Some(status.code) } else { None }
}

fn patch_options() -> PatchParams {
    PatchParams { field_manager: Some(PROGRAM.to_owned()), ..PatchParams::default() }
}

fn resource(kind: &str) -> ApiResource {
    let (group, version) = match kind {
        "ConfigMap" | "Event" | "Pod" | "PodTemplate" | "Secret" | "Service" => ("", "v1"),
        "Deployment" | "ReplicaSet" => ("apps", "v1"),
        "SelfSubjectAccessReview" | "SubjectAccessReview" => ("authorization.k8s.io", "v1"),
        "SelfSubjectReview" => ("authentication.k8s.io", "v1"),
        "Job" => ("batch", "v1"),
        "Lease" => ("coordination.k8s.io", "v1"),
        _ => (names::GROUP, names::VERSION),
    };
    ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, kind))
}
