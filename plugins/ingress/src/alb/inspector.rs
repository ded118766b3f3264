//! Gathers from the cluster and from AWS what it takes to answer one question.

use std::sync::{Arc, OnceLock};

use rollweir_plugin_sdk::Session;
use rollweir_plugin_sdk::routes::{Key, Routes, json};
use rollweir_plugin_sdk::v1::Priority;
use serde_json::{Value, json};

use super::editor::Alb;
use super::question::{Finding, Question};
use super::{targets, weights};
use crate::aws::Elb;
use crate::ingress::INGRESS;

const DEFAULT_TAG: &str = "ingress.k8s.aws/resource";
const DEFAULT_BINDINGS: &str = "elbv2.k8s.aws/v1beta1";
const VERIFY_ANNOTATION: &str = "rollweir.io/verify";

pub struct Inspector {
    session: Session,
    routes: Arc<OnceLock<Routes<Alb>>>,
    elb: Result<Elb, String>,
}

impl Inspector {
    pub fn new(session: Session, routes: Arc<OnceLock<Routes<Alb>>>) -> Self {
        let tag = session.flags().get("alb-tag-key-resource-id").map_or(DEFAULT_TAG, String::as_str);
        Self { elb: Elb::new(tag), session, routes }
    }

    /// With a priority, for the reads that this takes, it checks the stable Service's targets too.
    pub async fn inspect(&self, question: &Question, target_check: Option<Priority>) -> Finding {
        self.try_inspect(question, target_check).await.map_or_else(|finding| finding, Finding::Confirmed)
    }

    async fn try_inspect(&self, question: &Question, target_check: Option<Priority>) -> Result<String, Finding> {
        let elb = self.elb.as_ref().map_err(|why| Finding::Unknown(why.clone()))?;
        let mut statuses = Vec::new();
        for name in &question.ingresses {
            statuses.extend(self.check_weights(elb, question, name).await?);
        }
        if let Some(priority) = target_check {
            let version = self.session.flags().get("aws-target-group-binding-api-version");
            let version = version.map_or(DEFAULT_BINDINGS, String::as_str);
            targets::check(&self.session.client_at(priority), version, elb, &question.namespace, &question.stable)
                .await?;
        }
        Ok(json!({"alb": statuses.last(), "albs": statuses}).to_string())
    }

    /// The Ingress's entry in `status.albs`. None if it has opted out.
    async fn check_weights(&self, elb: &Elb, question: &Question, name: &str) -> Result<Option<Value>, Finding> {
        let key = Key::new(&INGRESS, &question.namespace, name);
        let ingress = self.routes.get().and_then(|routes| routes.cached(&key)).unwrap_or_default();
        if ingress.metadata.annotations.get(VERIFY_ANNOTATION).is_some_and(|it| it.trim().eq_ignore_ascii_case("false"))
        {
            return Ok(None);
        }
        let addresses = json::items(&ingress.status["loadBalancer"]["ingress"]).iter();
        let mut status = None;
        for hostname in addresses.filter_map(|address| address["hostname"].as_str()) {
            let balancer = elb.balancer(hostname).await.map_err(Finding::Unknown)?;
            let rules = elb.rules(&balancer).await.map_err(Finding::Unknown)?;
            status = Some(weights::judge(question, name, &balancer, &rules)?);
        }
        status.map(Some).ok_or_else(|| Finding::Unknown(format!("{key} has no load balancer in its status yet")))
    }
}
