//! Apache SkyWalking: a GraphQL query over the last `interval`.

use jiff::Timestamp;

use super::*;
use crate::reply::document;

pub const KIND: Kind =
    Kind { fields: &[("address", Field::Url), ("query", Field::Code)], ..Kind::of::<SkyWalking>("skywalking") };

const TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Default, Deserialize)]
#[serde(default)]
struct SkyWalking {
    address: String,
    query: String,
    interval: String,
}

impl Query for SkyWalking {
    fn text(&self) -> String {
        self.query.clone()
    }

    fn faults(&self) -> Vec<Fault> {
        let interval = span("interval", &self.interval, "");
        faults([http_url("address", &self.address).err(), filled("query", &self.query).err(), interval.err()])
    }

    fn call(&self, occasion: &Occasion) -> Result<Call, Error> {
        // The server reads these times in its own zone, and `TZ` is how Argo is told of that.
        let zone = rollweir_expr::go_time::named_zone(occasion.environment.get("TZ").unwrap_or("UTC"));
        let zone = zone.ok_or_else(|| Error::invalid("TZ", "it names no time zone"))?;
        let minute = |time: Timestamp| time.to_zoned(zone.clone()).strftime("%Y-%m-%d %H%M").to_string();
        let start = occasion.ago(span("interval", &self.interval, "")?);
        let duration = json!({"start": minute(start), "end": minute(occasion.now), "step": "MINUTE"});
        let body = json!({"query": self.query, "variables": {"duration": duration}});
        Ok(Call::get(below("address", &self.address, &["graphql"])?, TIMEOUT).post_json(&body))
    }

    fn read(&self, _: &Call, reply: &Reply, _: &Occasion, _: Meter) -> Result<Step, Error> {
        Ok(Step::Done(document(graphql_data(reply)?)?.into()))
    }
}
