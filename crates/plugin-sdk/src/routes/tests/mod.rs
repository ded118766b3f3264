//! The reconciler's rules, shown on an editor that keeps one weight and one label.

mod claims;
mod lag;
mod neighbours;
mod writes;

use std::time::Duration;

use futures::executor::block_on;
use serde_json::{Value, json};

use super::access::Failure;
use super::object::Packed;
use super::store::Availability;
use super::testing::{Message, NAMESPACE, Rehearsal, Server, apply_request, rollout_ref, split};
use super::*;
use crate::v1::{ApplyResponse, Call, Capability, ReleaseRequest, Verdict};

const DIAL: Kind = Kind { name: "Dial", plural: "dials", group: "example.com", versions: &["v1"] };

struct Dials;

impl RouteEditor for Dials {
    const NAME: &'static str = "dials";
    const VERSION: &'static str = "1";
    const CAPABILITIES: &'static [Capability] = &[];
    const KINDS: &'static [&'static Kind] = &[&DIAL];
    type Settings = ();

    fn targets(config_json: &str, _: &Wanted) -> Result<Vec<Target<()>>, Problem> {
        let config: Value = parse_config(config_json)?;
        let named = json::items(&config["names"]).iter().map(|name| Pick::Name(json::text(name).into()));
        let selected = serde_json::from_value(config["selector"].clone()).ok().map(Pick::Labels);
        let target = |pick| {
            let goes_last = matches!(&pick, Pick::Name(name) if name == "after");
            Target { kind: &DIAL, namespace: NAMESPACE.into(), pick, settings: (), goes_last }
        };
        Ok(named.chain(selected).map(target).collect())
    }

    fn edit(draft: &mut Draft, (): &(), wanted: &Wanted) -> Result<Seen, Problem> {
        if draft.object.spec["broken"] == true {
            return Err(Problem::invalid("names", "is broken"));
        }
        std::thread::sleep(Duration::from_millis(draft.object.spec["cost"].as_u64().unwrap_or_default()));
        let (name, mut seen) = (&wanted.rollout.name, Seen::default());
        seen.add_weights(0, json::whole_number(&draft.object.spec[name]).unwrap_or_default());
        draft.object.spec[name] = json!(wanted.canary.weight);
        Self::release(draft);
        if wanted.canary.weight > 0 {
            draft.object.metadata.labels.insert(name.clone(), "on".into());
            draft.own.labels.insert(name.clone());
        }
        Ok(seen)
    }

    fn release(draft: &mut Draft) {
        let own = std::mem::take(&mut draft.own);
        draft.object.metadata.labels.retain(|key, _| !own.labels.contains(key));
    }

    fn acknowledgement(object: &Object, _: &Wanted) -> Acknowledgement {
        match object.status["seen"].as_i64() {
            None => Acknowledgement::Unreported,
            Some(seen) if seen == object.metadata.generation => Acknowledgement::Accepted,
            Some(_) => Acknowledgement::Pending("is not seen yet".into()),
        }
    }
}

fn key(name: &str) -> Key {
    Key::new(&DIAL, NAMESPACE, name)
}

fn cluster(names: &[&str]) -> Rehearsal<Dials> {
    let cluster = Rehearsal::default();
    for name in names {
        cluster.put(&DIAL, json!({"metadata": {"name": name}, "spec": {"app": 0}}));
    }
    cluster
}

impl Rehearsal<Dials> {
    fn turn(&self, weight: u32) -> ApplyResponse {
        self.apply("app", &json!({"names": ["a"]}), &split(weight))
    }

    fn weight(&self, name: &str) -> Value {
        self.get(&DIAL, name)["spec"]["app"].clone()
    }

    /// An outside edit whose watch event is still on its way.
    fn edit_unseen(&self, edit: impl FnOnce(&mut Value)) {
        let mut object = self.get(&DIAL, "a");
        edit(&mut object);
        self.server().store(&key("a"), object);
    }

    fn acknowledge(&self) {
        self.edit(&DIAL, "a", |dial| dial["status"]["seen"] = dial["metadata"]["generation"].clone());
    }
}

fn notice() -> [Message; 1] {
    [Message::Notice(rollout_ref("app"))]
}
