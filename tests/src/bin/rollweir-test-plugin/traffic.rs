//! Keeps the canary's weight in `data.weight` of the ConfigMap that the config `{configMap: NAME}` names.

use http::header::CONTENT_TYPE;
use rollweir_budget::{Cluster, Lane};
use rollweir_protocol::time_until;
use rollweir_protocol::v1::traffic_service_server::TrafficService;
use rollweir_protocol::v1::{ApplyRequest, ApplyResponse, Call, Change, ReleaseRequest, ReleaseResponse, Verdict};
use serde_json::{Value, json};
use tonic::{Request, Response, Status};

use crate::{Fault, Plugin};

#[tonic::async_trait]
impl TrafficService for Plugin {
    async fn apply(&self, request: Request<ApplyRequest>) -> Result<Response<ApplyResponse>, Status> {
        let ApplyRequest { call, rollout, config_json, traffic, .. } = request.into_inner();
        let (call, rollout) = (call.unwrap_or_default(), rollout.unwrap_or_default());
        let cluster = self.admit(&call, rollout.uid)?;
        if self.fault == Fault::Hang {
            std::future::pending::<()>().await;
        }
        let config: Value = serde_json::from_str(&config_json).unwrap_or_default();
        let Some(name) = config["configMap"].as_str() else {
            return Ok(answer(Verdict::Invalid, "configMap is missing".to_owned(), Vec::new()));
        };
        let path = format!("/api/v1/namespaces/{}/configmaps/{name}", rollout.namespace);
        let weight = traffic.and_then(|traffic| traffic.canary).unwrap_or_default().weight;
        Ok(match self.write(&cluster, &path, weight, call.dry_run).await {
            Ok(changes) => answer(Verdict::Applied, String::new(), changes),
            Err(error) => answer(Verdict::Blocked, error.to_string(), Vec::new()),
        })
    }

    async fn release(&self, request: Request<ReleaseRequest>) -> Result<Response<ReleaseResponse>, Status> {
        let ReleaseRequest { call, rollout, .. } = request.into_inner();
        self.admit(&call.unwrap_or_default(), rollout.unwrap_or_default().uid)?;
        Ok(Response::new(ReleaseResponse { verdict: Verdict::Applied.into(), ..ReleaseResponse::default() }))
    }
}

impl Plugin {
    fn admit(&self, call: &Call, uid: String) -> Result<Cluster, Status> {
        let mut live = self.live.lock();
        let live = live.as_mut().filter(|live| live.id == call.session_id);
        let live = live.ok_or_else(|| Status::failed_precondition("not the live session"))?;
        let highest = live.sequences.entry(uid).or_default();
        if call.sequence < *highest && self.fault != Fault::StaleSequence {
            return Err(Status::aborted("an older call"));
        }
        *highest = call.sequence;
        if time_until(call.deadline_unix_micros).is_zero() && self.fault != Fault::LateWrite {
            return Err(Status::deadline_exceeded("too late"));
        }
        Ok(live.cluster.clone())
    }

    async fn write(&self, cluster: &Cluster, path: &str, weight: u32, dry_run: bool) -> anyhow::Result<Vec<Change>> {
        let client = cluster.client(Lane::Progress);
        let read = || async { anyhow::Ok(client.request::<Value>(http::Request::get(path).body(Vec::new())?).await?) };
        if self.fault == Fault::Overspend {
            futures::future::try_join_all((0..30).map(|_| read())).await?;
        }
        let data = json!({"weight": weight.to_string()});
        if read().await?["data"] == data {
            return Ok(Vec::new());
        }
        if !dry_run {
            let patch = http::Request::patch(path).header(CONTENT_TYPE, "application/merge-patch+json");
            client.request::<Value>(patch.body(json!({"data": data}).to_string().into_bytes())?).await?;
        }
        Ok(vec![Change { object: None, summary: format!("weight {weight}") }])
    }
}

fn answer(verdict: Verdict, reason: String, changes: Vec<Change>) -> Response<ApplyResponse> {
    Response::new(ApplyResponse { verdict: verdict.into(), reason, changes, ..ApplyResponse::default() })
}
