//! Writes the Ingress, and with `--aws-verify-target-group` has AWS confirm it.

use std::sync::{Arc, OnceLock};

use rollweir_plugin_sdk::routes::{RouteEditor, Routes};
use rollweir_plugin_sdk::v1::{ApplyRequest, ApplyResponse, Capability, ReleaseRequest, ReleaseResponse, Verdict};
use rollweir_plugin_sdk::{Router, Session};

use super::config::Config;
use super::editor::Alb;
use super::inquiries::Inquiries;
use super::inspector::Inspector;
use super::question::Question;

/// The config with which the controller asks about a blue-green Rollout's active Service.
const BLUE_GREEN: &str = r#"{"blueGreen":true}"#;

pub struct VerifiedAlb {
    /// Started by the first canary, so that blue-green needs no right to read Ingresses.
    routes: Arc<OnceLock<Routes<Alb>>>,
    session: Session,
    inquiries: Option<Inquiries>,
    is_replayed: OnceLock<()>,
}

impl VerifiedAlb {
    async fn routes(&self) -> &Routes<Alb> {
        let is_new = self.routes.get().is_none();
        let routes = self.routes.get_or_init(|| Routes::start(self.session.clone()));
        if is_new && self.is_replayed.get().is_some() {
            routes.replay_done().await;
        }
        routes
    }
}

impl Router for VerifiedAlb {
    const NAME: &'static str = Alb::NAME;
    const VERSION: &'static str = Alb::VERSION;
    const CAPABILITIES: &'static [Capability] = Alb::CAPABILITIES;

    fn start(session: Session) -> Self {
        let routes = Arc::new(OnceLock::new());
        let verifies = session.flags().contains_key("aws-verify-target-group");
        let inquiries =
            verifies.then(|| Inquiries::new(session.clone(), Inspector::new(session.clone(), routes.clone())));
        Self { routes, session, inquiries, is_replayed: OnceLock::new() }
    }

    async fn apply(&self, request: ApplyRequest) -> ApplyResponse {
        let (call, rollout) = (request.call.clone().unwrap_or_default(), request.rollout.clone().unwrap_or_default());
        let question = question(&request, &rollout.namespace);
        let response = match question.as_ref().filter(|question| question.ingresses.is_empty()) {
            Some(_) => ApplyResponse { verdict: Verdict::Applied.into(), ..ApplyResponse::default() },
            None => self.routes().await.apply(request).await,
        };
        match (&self.inquiries, question) {
            _ if call.dry_run || response.verdict() != Verdict::Applied => response,
            (Some(inquiries), Some(question)) => {
                let has_written = !response.changes.is_empty();
                let (finding, stakes) =
                    inquiries.ask(rollout, question, has_written, call.priority.unwrap_or_default());
                finding.amend(stakes, response)
            }
            // What an earlier check put into the status would only go stale.
            _ => ApplyResponse { status_json: "{}".into(), ..response },
        }
    }

    async fn release(&self, request: ReleaseRequest) -> ReleaseResponse {
        if let Some((inquiries, rollout)) = self.inquiries.as_ref().zip(request.rollout.as_ref()) {
            inquiries.forget(rollout);
        }
        // Only blue-green Rollouts have called so far, and they mark nothing.
        if self.routes.get().is_none() && self.inquiries.is_some() {
            return ReleaseResponse { verdict: Verdict::Applied.into(), ..ReleaseResponse::default() };
        }
        self.routes().await.release(request).await
    }

    async fn replay_done(&self) {
        self.is_replayed.get_or_init(|| ());
        if let Some(routes) = self.routes.get() {
            routes.replay_done().await;
        }
    }
}

/// None if the config is wrong.
fn question(request: &ApplyRequest, namespace: &str) -> Option<Question> {
    let traffic = request.traffic.as_ref()?;
    let (namespace, stable) = (namespace.to_owned(), traffic.stable.clone()?);
    if request.config_json == BLUE_GREEN && traffic.canary.as_ref().is_none_or(|canary| canary.service.is_empty()) {
        return Some(Question { namespace, stable, ..Question::default() });
    }
    let Config { ingresses, port, .. } = Config::parse(&request.config_json, &stable.service).ok()?;
    let others = traffic.canary.iter().chain(&traffic.additional).map(|it| (it.service.clone(), it.weight)).collect();
    Some(Question { namespace, ingresses: ingresses.into_iter().map(|(_, name)| name).collect(), port, stable, others })
}
