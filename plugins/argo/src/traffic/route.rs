//! Carries out the orders for one Rollout, and keeps track of what the plugin has been told.

use anyhow::Result;
use gobwire::Gob;
use serde_json::{Value, json};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::orders::{Order, Told};
use crate::gob::{Arguments, RpcError};
use crate::rpc::Client;

const WEIGHT_ARGUMENTS: &str = "SetWeightAndVerifyWeightArgs";

#[derive(Default)]
pub struct Route {
    pub told: Told,
    /// What `VerifyWeight` has said of the weight in `told`, once that is not "no": whether it checks at all.
    pub verified: Option<bool>,
    /// When the weight was last set.
    pub set_at: Option<Instant>,
    /// Whether everything is to be said again.
    pub needs_repair: bool,
    /// Kept while it has rules, as removing them takes a Rollout, and by then it may be gone.
    pub last_rollout: Option<Value>,
}

#[derive(Default, Gob)]
struct Verification {
    /// 0 is no, 1 is yes, and 2 that the plugin cannot tell.
    verified: i64,
    err: RpcError,
}

impl Route {
    /// Stops early, with no error, once `abandoned` is cancelled. Returns why the weight is not verified, if it is not.
    pub async fn carry_out(
        &mut self,
        plugin: &Client,
        orders: Vec<Order>,
        wanted: &Told,
        rollout: Value,
        abandoned: CancellationToken,
    ) -> Result<Option<String>> {
        let has_rules = wanted.rules.iter().chain(&self.told.rules).any(|rules| !rules.is_empty());
        self.last_rollout = has_rules.then(|| rollout.clone());
        let mut arguments = arguments(wanted, rollout);
        if self.told.config != wanted.config || std::mem::take(&mut self.needs_repair) {
            self.told = Told { config: wanted.config.clone(), ..Told::default() };
        }
        let is_about_rules = |order: &Order| matches!(order, Order::RemoveManagedRoutes | Order::SetRule(_));
        self.told.rules = wanted.rules.clone().filter(|_| !orders.iter().any(is_about_rules));
        for order in orders {
            if abandoned.is_cancelled() {
                return Ok(None);
            }
            self.give(plugin, order, wanted, &mut arguments).await?;
        }
        self.told.rules.clone_from(&wanted.rules);
        if self.verified.is_some() {
            return Ok(None);
        }
        let Verification { verified, err } =
            plugin.call("Plugin.VerifyWeight", &Arguments(WEIGHT_ARGUMENTS, &arguments)).await?;
        let doubt = err.into_result().err().map(|error| format!("cannot verify the weight: {error}"));
        self.verified = [1, 2].contains(&verified).then_some(verified == 1).filter(|_| doubt.is_none());
        Ok(self.verified.is_none().then(|| doubt.unwrap_or_else(|| "the weight is not verified yet".to_owned())))
    }

    async fn give(&mut self, plugin: &Client, order: Order, wanted: &Told, arguments: &mut Value) -> Result<()> {
        match order {
            Order::RemoveManagedRoutes => remove_managed_routes(plugin, arguments).await?,
            Order::UpdateHash => {
                self.told.hashes = None;
                say(plugin, "Plugin.UpdateHash", "UpdateHashArgs", arguments).await?;
                self.told.hashes.clone_from(&wanted.hashes);
            }
            Order::SetWeight => {
                (self.told.weight, self.verified) = (None, None);
                say(plugin, "Plugin.SetWeight", WEIGHT_ARGUMENTS, arguments).await?;
                (self.told.weight, self.set_at) = (wanted.weight.clone(), Some(Instant::now()));
            }
            Order::SetRule(rule) if rule.is_mirror => {
                arguments["setMirrorRoute"] = rule.step;
                say(plugin, "Plugin.SetMirrorRoute", "SetMirrorArgs", arguments).await?;
            }
            Order::SetRule(rule) => {
                arguments["setHeaderRoute"] = rule.step;
                say(plugin, "Plugin.SetHeaderRoute", "SetHeaderArgs", arguments).await?;
            }
        }
        Ok(())
    }
}

pub async fn remove_managed_routes(plugin: &Client, arguments: &Value) -> Result<()> {
    say(plugin, "Plugin.RemoveManagedRoutes", "RemoveManagedRoutesArgs", arguments).await
}

async fn say(plugin: &Client, method: &str, name: &'static str, arguments: &Value) -> Result<()> {
    plugin.call::<RpcError>(method, &Arguments(name, arguments)).await?.into_result()
}

/// Those of every method. Each takes the ones that its struct has.
fn arguments(wanted: &Told, mut rollout: Value) -> Value {
    let (weight, additional) = wanted.weight.as_ref().map_or((0, json!([])), |it| (it.canary, it.additional.clone()));
    // Plugins route to an Experiment by the status, which names its Services for longer than they may have traffic.
    if let Some(Value::Object(canary)) = rollout.pointer_mut("/status/canary") {
        if additional == json!([]) {
            canary.remove("currentExperiment");
        }
        if let Some(Value::Object(weights)) = canary.get_mut("weights") {
            weights.insert("additional".to_owned(), additional.clone());
        }
    }
    let [canary, stable] = wanted.hashes.clone().unwrap_or_default();
    json!({
        "rollout": rollout, "canaryHash": canary, "stableHash": stable,
        "desiredWeight": weight, "additionalDestinations": additional,
    })
}
