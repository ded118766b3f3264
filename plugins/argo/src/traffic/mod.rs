//! Argo's traffic plugins, behind our declarative contract.

mod orders;
mod route;
mod turns;

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::{Error, Result};
use parking_lot::Mutex;
use rollweir_plugin_sdk::v1::{
    ApplyRequest, ApplyResponse, Capability, Change, ObjectRef, ReleaseRequest, ReleaseResponse, RolloutRef, Verdict,
};
use rollweir_plugin_sdk::{Router, Session};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use self::orders::Told;
use self::route::{Route, remove_managed_routes};
use self::turns::Turns;
use crate::bridge::Bridge;
use crate::brief::Kind;

/// How often, in one interval, to look for routes whose repair is due.
const LOOKS_PER_REPAIR: u32 = 10;

type Shared = Arc<tokio::sync::Mutex<Route>>;
type Routes = HashMap<(String, String), (String, Shared)>;

/// By namespace and name, with the UID. They outlast a session, as a call that the plugin is still working on does. That
/// call holds the route's lock, so that no later one can overtake it.
static ROUTES: LazyLock<Mutex<Routes>> = LazyLock::new(Mutex::default);
static TURNS: LazyLock<Turns> = LazyLock::new(Turns::default);

pub struct Traffic {
    bridge: Arc<Bridge>,
    _repairs: AbortOnDropHandle<()>,
}

impl Router for Traffic {
    const NAME: &'static str = "rollweir-plugin-argo";
    const VERSION: &'static str = env!("CARGO_PKG_VERSION");
    /// A plugin cannot say what it lacks. As under Argo, it fails such a call or ignores it.
    const CAPABILITIES: &'static [Capability] =
        &[Capability::HeaderRules, Capability::MirrorRules, Capability::AdditionalBackends, Capability::WholeObject];

    fn start(session: Session) -> Self {
        let bridge = Bridge::in_session(&session);
        let repairs = ask_for_repairs(session, Duration::from_secs(bridge.brief.repair_seconds));
        Self { bridge, _repairs: AbortOnDropHandle::new(tokio::spawn(repairs)) }
    }

    async fn apply(&self, request: ApplyRequest) -> ApplyResponse {
        let blocked = |error: Error| answer(Verdict::Blocked, format!("{error:#}"));
        if self.bridge.brief.is_rehearsal {
            return answer(Verdict::Applied, String::new());
        }
        self.try_apply(request).await.unwrap_or_else(blocked)
    }

    async fn release(&self, request: ReleaseRequest) -> ReleaseResponse {
        match self.try_release(request).await {
            Ok(()) => ReleaseResponse { verdict: Verdict::Applied.into(), ..ReleaseResponse::default() },
            Err(error) => {
                ReleaseResponse { verdict: Verdict::Blocked.into(), reason: format!("{error:#}"), ..Default::default() }
            }
        }
    }
}

impl Traffic {
    async fn try_apply(&self, request: ApplyRequest) -> Result<ApplyResponse> {
        let ApplyRequest { call, rollout, config_json, traffic, .. } = request;
        let (call, subject, traffic) =
            (call.unwrap_or_default(), rollout.unwrap_or_default(), traffic.unwrap_or_default());
        let mut route = route_of(&subject).lock_owned().await;
        let plugin = self.bridge.plugin(Kind::TrafficRouter).map_err(Error::msg)?;
        let (wanted, has_managed_routes) = (
            Told::wanted(&config_json, &traffic, &rollout_from(&request.rollout_json)),
            !traffic.managed_routes.is_empty(),
        );
        let mut orders = route.told.orders(&wanted, has_managed_routes);
        let changes = Vec::from_iter((!orders.is_empty()).then(|| change(subject, &wanted)));
        if route.needs_repair {
            orders = Told::default().orders(&wanted, has_managed_routes);
        }
        if call.dry_run || (orders.is_empty() && route.verified.is_some()) {
            let verified = route.verified == Some(true) && changes.is_empty();
            return Ok(ApplyResponse { verified, changes, ..answer(Verdict::Applied, String::new()) });
        }

        let turn = TURNS.take(call.priority.unwrap_or_default(), || self.bridge.throttling.is_recent()).await;
        let abandoned = CancellationToken::new();
        let _abandon_on_drop = abandoned.clone().drop_guard();
        let work = tokio::spawn(async move {
            let doubt =
                route.carry_out(&plugin, orders, &wanted, rollout_from(&request.rollout_json), abandoned).await?;
            drop(turn);
            let verdict = if doubt.is_some() { Verdict::Pending } else { Verdict::Applied };
            let verified = route.verified == Some(true);
            Ok(ApplyResponse { verified, changes, ..answer(verdict, doubt.unwrap_or_default()) })
        });
        work.await?
    }

    async fn try_release(&self, request: ReleaseRequest) -> Result<()> {
        let subject = request.rollout.unwrap_or_default();
        let key = (subject.namespace, subject.name);
        let known = ROUTES.lock().get(&key).filter(|(uid, _)| subject.uid.is_empty() || *uid == subject.uid).cloned();
        let Some((_, shared)) = known else { return Ok(()) };
        let route = shared.clone().lock_owned().await;
        if let Some(rollout) = route.last_rollout.as_ref().filter(|_| !request.call.is_some_and(|call| call.dry_run)) {
            let plugin = self.bridge.plugin(Kind::TrafficRouter).map_err(Error::msg)?;
            // Its route may have gone with the Rollout, and a plugin's error does not say if trying again would help.
            if let Err(error) = remove_managed_routes(&plugin, &json!({"rollout": rollout})).await {
                tracing::warn!("the plugin cannot remove the managed routes: {error:#}");
            }
        }
        let mut routes = ROUTES.lock();
        if routes.get(&key).is_some_and(|(_, current)| Arc::ptr_eq(current, &shared)) {
            routes.remove(&key);
        }
        Ok(())
    }
}

fn route_of(RolloutRef { namespace, name, uid }: &RolloutRef) -> Shared {
    let mut routes = ROUTES.lock();
    let entry = routes.entry((namespace.clone(), name.clone())).or_default();
    if entry.0 != *uid {
        *entry = (uid.clone(), Shared::default());
    }
    entry.1.clone()
}

/// These plugins cannot tell us of an outside edit, so now and then each is told everything again.
async fn ask_for_repairs(session: Session, interval: Duration) {
    while !interval.is_zero() {
        tokio::time::sleep(interval / LOOKS_PER_REPAIR).await;
        for ((namespace, name), (uid, route)) in ROUTES.lock().iter() {
            let Ok(mut route) = route.try_lock() else { continue };
            if route.set_at.take_if(|time| time.elapsed() >= interval).is_some() {
                route.needs_repair = true;
                session.notify(RolloutRef { namespace: namespace.clone(), name: name.clone(), uid: uid.clone() });
            }
        }
    }
}

pub fn rollout_from(json: &str) -> Value {
    let mut rollout: Value = serde_json::from_str(json).unwrap_or_default();
    // Go's `TemplateResolvedFromRef` and its like have the key "-". They keep a borrowed template from being saved.
    if let Some(spec) =
        rollout.get_mut("spec").and_then(Value::as_object_mut).filter(|it| it.contains_key("workloadRef"))
    {
        spec.insert("-".to_owned(), true.into());
    }
    rollout
}

fn answer(verdict: Verdict, reason: String) -> ApplyResponse {
    ApplyResponse { verdict: verdict.into(), reason, ..ApplyResponse::default() }
}

/// We do not know which objects the plugin writes.
fn change(RolloutRef { namespace, name, .. }: RolloutRef, wanted: &Told) -> Change {
    let weight = wanted.weight.as_ref().map_or(0, |weight| weight.canary);
    let object = Some(ObjectRef { kind: "Rollout".to_owned(), namespace, name });
    Change { object, summary: format!("its routes are set for a canary weight of {weight}") }
}
