//! New Relic: NRQL, through its GraphQL API.

use super::*;
use crate::reply::{document, parse_json};

/// New Relic allows a user 25 requests at once, and an account 3,000 queries a minute.
pub const KIND: Kind = Kind {
    fields: &[("query", Field::Code)],
    shown_as: Some("ResolvedNewRelicQuery"),
    limit: Limit::at_once(25).per_second(49.0, 25),
    ..Kind::of::<NewRelic>("newRelic")
};

const OPERATION: &str = "query($query: Nrql!, $accountId: Int!, $timeout: Seconds!) \
    { actor { account(id: $accountId) { nrql(query: $query, timeout: $timeout) { results } } } }";
const DEFAULT_TIMEOUT_SECONDS: u32 = 5;
/// The server is told the query's timeout, and needs this much more to say that it has passed.
const TIMEOUT_MARGIN: Duration = Duration::from_secs(25);

#[derive(Default, Deserialize)]
#[serde(default)]
struct NewRelic {
    profile: String,
    query: String,
    timeout: Option<u32>,
}

impl Query for NewRelic {
    fn text(&self) -> String {
        self.query.clone()
    }

    fn faults(&self) -> Vec<Fault> {
        faults([filled("query", &self.query).err()])
    }

    fn secret(&self, _: &Environment) -> Option<SecretName> {
        SecretName::of_controller(&self.profile, "newrelic")
    }

    fn call(&self, occasion: &Occasion) -> Result<Call, Error> {
        let url = match occasion.optional("base-url-nerdgraph") {
            Some(url) => url,
            None => url_of(occasion.optional("region").unwrap_or("us"))?,
        };
        let account = occasion.required("account-id")?.parse::<u64>();
        let account = account.map_err(|_| Error::invalid("account-id in the Secret", "it is not a number"))?;
        let seconds = self.timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS);
        let variables = json!({"accountId": account, "query": self.query, "timeout": seconds});
        let timeout = Duration::from_secs(seconds.into()) + TIMEOUT_MARGIN;
        Call::get(http_url("base-url-nerdgraph in the Secret", url)?, timeout)
            .post_json(&json!({"query": OPERATION, "variables": variables}))
            .key("api-key", "", occasion.required("personal-api-key")?)
    }

    /// One row is given as a map, and several as a list.
    fn read(&self, _: &Call, reply: &Reply, _: &Occasion, _: Meter) -> Result<Step, Error> {
        const EXPECTED: &str = "the JSON of an NRQL query";
        let results =
            ["actor", "account", "nrql", "results"].into_iter().try_fold(graphql_data(reply)?, |json, key| {
                let fields: std::collections::BTreeMap<&str, Option<&RawValue>> =
                    parse_json(json.as_bytes(), EXPECTED)?;
                fields.get(key).copied().flatten().map(RawValue::get).ok_or(Error::NoData)
            })?;
        let result = match parse_json::<Vec<&RawValue>>(results.as_bytes(), EXPECTED)?[..] {
            [] => return Err(Error::NoData),
            [row] if row.get().trim_matches(['{', '}']).trim().is_empty() => return Err(Error::NoData),
            [row] => row.get(),
            _ => results,
        };
        Ok(Step::Done(document(result)?.into()))
    }

    fn is_throttled(&self, reply: &Reply) -> bool {
        reply.status.as_u16() == 429 || reply.mentions(r#""errors""#) && reply.mentions(r#""TOO_MANY_REQUESTS""#)
    }
}

fn url_of(region: &str) -> Result<&'static str, Error> {
    Ok(match region.to_ascii_lowercase().as_str() {
        "us" => "https://api.newrelic.com/graphql",
        "eu" => "https://api.eu.newrelic.com/graphql",
        "jp" => "https://api.jp.newrelic.com/graphql",
        "gov" | "fedramp" => "https://gov-api.newrelic.com/graphql",
        _ => return Err(Error::invalid("region in the Secret", "use us, eu, jp or gov, or else base-url-nerdgraph")),
    })
}
