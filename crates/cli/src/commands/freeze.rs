//! `freeze`, `thaw` and `resume`: edit the ConfigMap of freezes and brakes that the controller watches.

use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use clap::Args;
use jiff::Timestamp;
use rollweir_duration::parse_setting;
use rollweir_releases::Selector;
use rollweir_releases::orders::{self, Brake, Orders};
use serde_json::{Map, Value, json};

use crate::context::Context;
use crate::output::printable;
use crate::subject::parse_name;
use rollweir_access::Cluster;
use rollweir_access::{lease_name, lease_namespace};
use rollweir_views::decode;

/// It goes into the status of every Rollout that is held.
const LONGEST_REASON: usize = 200;
/// Several renewals of the Lease.
const NOTICE_PATIENCE: Duration = Duration::from_secs(20);
const RECHECK: Duration = Duration::from_millis(250);

#[derive(Args)]
pub struct Freeze {
    /// Only the Rollouts with these labels; with -n, only that namespace's
    #[arg(long, short = 'l', value_name = "LABELS")]
    selector: Option<Selector>,
    /// Why, for those whose updates are held
    #[arg(long, value_name = "TEXT")]
    reason: String,
    /// Thaw by itself after this long, such as 2h
    #[arg(long = "for", value_name = "TIME", value_parser = parse_setting)]
    length: Option<Duration>,
    #[command(flatten)]
    controller: Controller,
}

#[derive(Args)]
pub struct Thaw {
    /// The freeze that was made with these labels, and the same -n
    #[arg(long, short = 'l', value_name = "LABELS")]
    selector: Option<Selector>,
    /// Every freeze
    #[arg(long, conflicts_with = "selector")]
    all: bool,
    #[command(flatten)]
    controller: Controller,
}

#[derive(Args)]
pub struct Resume {
    /// The name of the limit in the controller's config
    limit: String,
    #[command(flatten)]
    controller: Controller,
}

#[derive(Args)]
struct Controller {
    /// Where the controller runs [default: wherever its Lease is found]
    #[arg(long, value_name = "NAME", value_parser = parse_name)]
    controller_namespace: Option<String>,
    /// The controller's --instance-id
    #[arg(long, value_name = "ID", value_parser = parse_name)]
    instance_id: Option<String>,
}

struct Record {
    cluster: Cluster,
    name: String,
    exists: bool,
    orders: Orders,
}

impl Freeze {
    pub async fn run(self, context: &Context) -> Result<()> {
        let (reason, now) = (printable(self.reason.trim()), Timestamp::now());
        ensure!(
            (1..=LONGEST_REASON).contains(&reason.chars().count()),
            "--reason takes 1 to {LONGEST_REASON} characters"
        );
        ensure!(
            self.length != Some(Duration::ZERO),
            "--for 0 would freeze nothing; leave it out to freeze until `thaw`"
        );
        let until = self.length.map(|length| now.checked_add(length)).transpose()?;
        let freeze = orders::Freeze { reason, until, ..scope(self.selector, context)? };
        let record = self.controller.record(context).await?;
        // This one replaces an earlier one of the same scope.
        let mut changes = record.removing(|it| !it.is_in_force(now) || it.scope() == freeze.scope());
        changes.insert(
            format!("{}{}", orders::FREEZE_PREFIX, now.as_nanosecond()),
            serde_json::to_string(&freeze)?.into(),
        );
        record.change(changes).await?;
        self.controller.call(&record.cluster).await.context("the freeze is stored, but may not be in force")?;
        context.printer.show(&freeze, || format!("{}: {}\n", freeze.scope(), freeze.message()))
    }
}

impl Thaw {
    pub async fn run(self, context: &Context) -> Result<()> {
        let (wanted, now) = (scope(self.selector, context)?.scope(), Timestamp::now());
        let record = self.controller.record(context).await?;
        let in_force = record.orders.freezes.values().filter(|it| it.is_in_force(now));
        let is_only = in_force.clone().count() == 1 && wanted == orders::Freeze::default().scope();
        let is_meant = |it: &orders::Freeze| self.all || is_only || it.scope() == wanted;
        let (thawed, left): (Vec<_>, Vec<_>) = in_force.partition(|it| is_meant(it));
        left.iter().for_each(|it| eprintln!("{}", printable(&format!("still frozen: {} ({})", it.scope(), it.reason))));
        if thawed.is_empty() && !left.is_empty() {
            bail!("no freeze is for {wanted}; give the -l and -n of one, or --all");
        }
        record.change(record.removing(|it| !it.is_in_force(now) || is_meant(it))).await?;
        let lines: String = thawed.iter().map(|it| format!("{}: thawed\n", printable(&it.scope()))).collect();
        context.printer.show(&thawed, || if lines.is_empty() { "nothing is frozen\n".to_owned() } else { lines })
    }
}

impl Resume {
    pub async fn run(self, context: &Context) -> Result<()> {
        let record = self.controller.record(context).await?;
        let mut halted = record.orders.brakes.iter().filter(|(_, brake)| brake.is_halted());
        let names = Vec::from_iter(halted.clone().map(|(name, _)| name.as_str())).join(", ");
        let Some((_, brake)) = halted.find(|(name, _)| **name == self.limit) else {
            bail!(
                "no limit {:?} is halted; halted are: {}",
                self.limit,
                if names.is_empty() { "none" } else { &names }
            );
        };
        let brake = Brake { resumed_at: Some(Timestamp::now()), ..brake.clone() };
        record
            .change(Map::from_iter([(orders::brake_key(&self.limit), serde_json::to_string(&brake)?.into())]))
            .await?;
        context.printer.show(&brake, || format!("limit {} resumed\n", self.limit))
    }
}

/// The context's own namespace does not narrow a freeze; only one that is typed does.
fn scope(selector: Option<Selector>, context: &Context) -> Result<orders::Freeze> {
    let namespaces = context.typed_namespace().map(parse_name).transpose()?.into_iter().collect();
    Ok(orders::Freeze { selector: selector.unwrap_or_default(), namespaces, ..orders::Freeze::default() })
}

impl Controller {
    async fn record(&self, context: &Context) -> Result<Record> {
        let (cluster, id) = (context.connect().await?, self.instance_id.as_deref());
        let namespace = match &self.controller_namespace {
            Some(namespace) => namespace.clone(),
            None => lease_namespace(&cluster, &lease_name(id)).await?,
        };
        let (cluster, name) = (cluster.within(Some(&namespace)), orders::config_map_name(id.unwrap_or_default()));
        let found: Option<Value> = cluster.find("ConfigMap", &name).await?;
        let data = found.as_ref().and_then(|it| decode(&it["data"]).ok()).unwrap_or_default();
        Ok(Record { orders: Orders::read(&data), exists: found.is_some(), cluster, name })
    }

    /// Has a controller that does not watch the ConfigMap yet begin to, and waits until it has heard.
    async fn call(&self, cluster: &Cluster) -> Result<()> {
        let name = lease_name(self.instance_id.as_deref());
        let Some(lease) = cluster.find::<Value>("Lease", &name).await? else {
            eprintln!("warning: found no Lease; only a controller with `releases` in its config will see this freeze");
            return Ok(());
        };
        if lease["metadata"]["annotations"][orders::LEASE_ANNOTATION].is_string() {
            return Ok(());
        }
        let patch = json!({"metadata": {"annotations": {orders::LEASE_ANNOTATION: "true"}}});
        let called = cluster.patch("Lease", &name, &patch).await?;
        let renewed = async {
            while cluster.get::<Value>("Lease", &name).await?["spec"]["renewTime"] == called["spec"]["renewTime"] {
                tokio::time::sleep(RECHECK).await;
            }
            Ok(())
        };
        tokio::time::timeout(NOTICE_PATIENCE, renewed).await.context("no controller renews the Lease")?
    }
}

impl Record {
    fn removing(&self, goes: impl Fn(&orders::Freeze) -> bool) -> Map<String, Value> {
        self.orders.freezes.iter().filter(|(_, it)| goes(it)).map(|(key, _)| (key.clone(), Value::Null)).collect()
    }

    /// Touches only these keys, so that two people at once do not undo each other.
    async fn change(&self, data: Map<String, Value>) -> Result<()> {
        if data.is_empty() {
            return Ok(());
        }
        let empty = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": self.name}});
        let created = if self.exists { Ok(()) } else { self.cluster.create("ConfigMap", &empty).await.map(drop) };
        // Someone else may have just created it.
        let patched = self.cluster.patch("ConfigMap", &self.name, &json!({"data": data})).await;
        patched.map(drop).map_err(|error| created.err().unwrap_or(error))
    }
}
