//! The objects that a check runs against: it creates them, and deletes only what it created.

use anyhow::{Context, Result};
use http::header::CONTENT_TYPE;
use http::{Method, Request};
use rollweir_protocol::v1::RolloutRef;
use serde_json::{Value, json};

const NAME: &str = "rollweir-check";

pub struct Stage {
    client: kube::Client,
    /// API paths, in order of creation.
    created: Vec<String>,
}

impl Stage {
    pub fn new(client: kube::Client) -> Self {
        Self { client, created: Vec::new() }
    }

    /// Creates the objects, in a new namespace unless one is given, and returns the Rollout to make calls for.
    pub async fn build(&mut self, namespace: Option<&str>, objects: &[Value]) -> Result<RolloutRef> {
        let namespace = match namespace.filter(|namespace| !namespace.is_empty()) {
            Some(given) => given.to_owned(),
            None => {
                let name = format!("{NAME}-{:06x}", fastrand::u32(..1 << 24));
                self.create("", &json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})).await?;
                name
            }
        };
        for object in objects {
            self.create(&namespace, object).await?;
        }
        // What a plugin creates with the Rollout as its owner would be collected if that did not exist. The label
        // keeps controllers away from it. Without the CRD there is no collection either.
        let metadata = json!({"name": NAME, "labels": {"argo-rollouts.argoproj.io/controller-instance-id": NAME}});
        let rollout =
            json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout", "metadata": metadata, "spec": {}});
        let rollout = self.create(&namespace, &rollout).await.unwrap_or_default();
        let uid = rollout["metadata"]["uid"].as_str().unwrap_or(NAME).to_owned();
        Ok(RolloutRef { namespace, name: NAME.to_owned(), uid })
    }

    async fn create(&mut self, namespace: &str, object: &Value) -> Result<Value> {
        let (kind, name) = (text(&object["kind"]), text(&object["metadata"]["name"]));
        let creating = async {
            let collection = self.collection(namespace, object).await?;
            let created = self.send(Method::POST, &collection, serde_json::to_vec(object)?).await?;
            anyhow::Ok((collection, created))
        };
        let (collection, created) = creating.await.with_context(|| format!("cannot create {kind} {name}"))?;
        self.created.push(format!("{collection}/{name}"));
        Ok(created)
    }

    async fn collection(&self, namespace: &str, object: &Value) -> Result<String> {
        let version = text(&object["apiVersion"]);
        let root = format!("/{}/{version}", if version.contains('/') { "apis" } else { "api" });
        let served = self.get(&root).await?;
        let is_it = |resource: &&Value| resource["kind"] == object["kind"] && !text(&resource["name"]).contains('/');
        let resource = served["resources"].as_array().into_iter().flatten().find(is_it);
        let resource = resource.with_context(|| format!("the cluster does not serve it in {version}"))?;
        let scope = if resource["namespaced"] == true { format!("/namespaces/{namespace}") } else { String::new() };
        Ok(format!("{root}{scope}/{}", text(&resource["name"])))
    }

    /// Null for what does not exist.
    async fn get(&self, path: &str) -> Result<Value> {
        match self.send(Method::GET, path, Vec::new()).await {
            Err(error) if matches!(error.downcast_ref(), Some(kube::Error::Api(status)) if status.code == 404) => {
                Ok(Value::Null)
            }
            other => other,
        }
    }

    /// An object without the parts that change with every write, or that others write.
    pub async fn content(&self, path: &str) -> Result<Value> {
        let mut object = self.get(path).await?;
        if let Some(fields) = object.as_object_mut() {
            fields.remove("status");
            let metadata = fields.remove("metadata").unwrap_or_default();
            fields.extend(["labels", "annotations"].map(|kept| (kept.to_owned(), metadata[kept].clone())));
        }
        Ok(object)
    }

    pub async fn clear(&self) {
        for path in self.created.iter().rev() {
            if let Err(error) = self.send(Method::DELETE, path, Vec::new()).await {
                tracing::warn!("cannot delete {path}: {error}");
            }
        }
    }

    async fn send(&self, method: Method, path: &str, body: Vec<u8>) -> Result<Value> {
        let request =
            Request::builder().method(method).uri(path).header(CONTENT_TYPE, "application/json").body(body)?;
        Ok(self.client.request(request).await?)
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
