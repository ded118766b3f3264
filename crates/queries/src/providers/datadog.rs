//! Datadog: a time series from its API v1, or scalars from v2.

use std::collections::BTreeMap;

use super::*;
use crate::reply::parse_json;

/// Datadog publishes no figure, and tells each organisation's in its replies. Few at once let those arrive in time.
pub const KIND: Kind = Kind {
    fields: &[("query", Field::Code)],
    limit: Limit::at_once(10),
    without_data: Some(nil),
    ..Kind::of::<Datadog>("datadog")
};

const DEFAULT_ADDRESS: &str = "https://api.datadoghq.com";
const VARIABLES: [&str; 3] = ["DD_ADDRESS", "DD_API_KEY", "DD_APP_KEY"];
const EXPECTED: &str = "the JSON of a Datadog query";
const MAX_GROUPS_SHOWN: usize = 100;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Datadog {
    api_version: String,
    query: String,
    queries: BTreeMap<String, String>,
    formula: String,
    aggregator: String,
    interval: String,
    request_timeout: String,
    secret_ref: SecretRef,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SecretRef {
    name: String,
    namespaced: bool,
}

#[derive(Deserialize)]
struct SeriesReply {
    error: Option<String>,
    series: Option<Vec<Series>>,
}

#[derive(Deserialize)]
struct Series {
    pointlist: Option<Vec<(f64, Option<f64>)>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct ScalarReply<'a> {
    data: Option<ScalarData<'a>>,
    errors: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct ScalarData<'a> {
    attributes: Attributes<'a>,
    errors: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Attributes<'a> {
    columns: Option<Vec<Column<'a>>>,
}

#[derive(Deserialize)]
struct Column<'a> {
    #[serde(rename = "type")]
    holds: Option<&'a str>,
    #[serde(borrow)]
    values: Option<&'a RawValue>,
}

fn nil() -> MetricValue {
    MetricValue::Json(Value::Null.into())
}

impl Datadog {
    fn is_v2(&self) -> bool {
        self.api_version == "v2"
    }

    fn check(&self) -> Result<(), Error> {
        let (has_query, has_formula) = (!self.query.is_empty(), !self.formula.is_empty());
        let rules = [
            (!["", "v1", "v2"].contains(&self.api_version.as_str()), "apiVersion", "it must be v1 or v2"),
            (has_query != self.queries.is_empty(), "query", "give either query or queries"),
            (!has_query && !self.is_v2(), "queries", "it needs apiVersion v2"),
            (!self.aggregator.is_empty() && !self.is_v2(), "aggregator", "it needs apiVersion v2"),
            (has_formula && has_query, "formula", "it goes with queries, and not with query"),
            (!has_formula && self.queries.len() > 1, "formula", "several queries need one"),
            (self.secret_ref.namespaced && self.secret_ref.name.is_empty(), "secretRef", "namespaced needs a name"),
        ];
        rules.into_iter().find(|rule| rule.0).map_or(Ok(()), |(_, field, problem)| Err(Error::invalid(field, problem)))
    }

    /// The address and the two keys, if the environment is where they come from.
    fn variables<'a>(&self, environment: &'a Environment) -> Option<[&'a str; 3]> {
        let is_complete = VARIABLES.iter().all(|name| environment.0.contains_key(*name));
        let [address, api_key, app_key] = VARIABLES.map(|name| environment.get(name));
        (is_complete && self.secret_ref.name.is_empty()).then_some([
            address.unwrap_or(DEFAULT_ADDRESS),
            api_key?,
            app_key?,
        ])
    }

    fn scalar_request(&self, from: i64, to: i64) -> Value {
        let aggregator = if self.aggregator.is_empty() { "last" } else { &self.aggregator };
        let single = BTreeMap::from([("query".to_owned(), self.query.clone())]);
        let queries = if self.queries.is_empty() { &single } else { &self.queries }.iter().map(
            |(name, query)| json!({"data_source": "metrics", "name": name, "query": query, "aggregator": aggregator}),
        );
        let formulas = (!self.formula.is_empty()).then(|| json!({"formula": self.formula}));
        let (queries, formulas) = (Value::from_iter(queries), Value::from_iter(formulas));
        let attributes = json!({"from": from * 1000, "to": to * 1000, "queries": queries, "formulas": formulas});
        json!({"data": {"type": "scalar_request", "attributes": attributes}})
    }
}

impl Query for Datadog {
    fn text(&self) -> String {
        let named = self.queries.iter().map(|(name, query)| format!("{name} = {query}"));
        let lines = named.chain([self.query.clone(), self.formula.clone()]).filter(|line| !line.is_empty());
        Vec::from_iter(lines).join("\n")
    }

    fn faults(&self) -> Vec<Fault> {
        let timeout = span("requestTimeout", &self.request_timeout, "10s");
        faults([self.check().err(), span("interval", &self.interval, "5m").err(), timeout.err()])
    }

    fn secret(&self, environment: &Environment) -> Option<SecretName> {
        let SecretRef { name, namespaced } = &self.secret_ref;
        let secret = SecretName::of_controller(name, "datadog").filter(|_| self.variables(environment).is_none())?;
        Some(SecretName { is_beside_run: *namespaced && !name.is_empty(), ..secret })
    }

    fn call(&self, occasion: &Occasion) -> Result<Call, Error> {
        self.check()?;
        let [address, api_key, app_key] = match self.variables(&occasion.environment) {
            Some(variables) => variables,
            None => {
                let address = occasion.optional("address").unwrap_or(DEFAULT_ADDRESS);
                [address, occasion.required("api-key")?, occasion.required("app-key")?]
            }
        };
        let timeout = span("requestTimeout", &self.request_timeout, "10s")?.unsigned_abs();
        let (from, to) = (occasion.ago(span("interval", &self.interval, "5m")?).as_second(), occasion.now.as_second());
        let at = |path| below("address in the Secret", address, path).map(|url| Call::get(url, timeout));
        let call = if self.is_v2() {
            at(&["api", "v2", "query", "scalar"])?.post_json(&self.scalar_request(from, to))
        } else {
            let parameters = [("from", from.to_string()), ("query", self.query.clone()), ("to", to.to_string())];
            at(&["api", "v1", "query"])?.query(&parameters)
        };
        call.key("dd-api-key", "", api_key)?.key("dd-application-key", "", app_key)
    }

    fn read(&self, _: &Call, reply: &Reply, _: &Occasion, _: Meter) -> Result<Step, Error> {
        if self.is_v2() { read_scalars(reply.json(EXPECTED)?) } else { read_series(reply.json(EXPECTED)?) }
            .map(Step::Done)
    }
}

fn without_data() -> Reading {
    Reading { text: Some("[]".to_owned()), lacks_data: true, ..nil().into() }
}

fn refuse_on(error: Option<String>) -> Result<(), Error> {
    error.filter(|text| !text.is_empty()).map_or(Ok(()), |text| Err(Error::refused("the query was refused", text)))
}

/// The last point of the first series. Argo reads a null there as 0, and conditions are written against that.
fn read_series(SeriesReply { error, series }: SeriesReply) -> Result<Reading, Error> {
    refuse_on(error)?;
    Ok(match series.into_iter().flatten().next().and_then(|series| series.pointlist?.pop()) {
        Some((_, value)) => Reading { lacks_data: value.is_none(), ..MetricValue::Float(value.unwrap_or(0.0)).into() },
        None => without_data(),
    })
}

/// The first column of numbers: one value, or with columns of groups beside it, all that are not null.
fn read_scalars(ScalarReply { data, errors }: ScalarReply<'_>) -> Result<Reading, Error> {
    let data = data.unwrap_or_default();
    refuse_on(errors.or(data.errors))?;
    let columns = data.attributes.columns.unwrap_or_default();
    let numbers = columns.iter().find(|column| matches!(column.holds, None | Some("" | "number")));
    let numbers: Vec<Option<f64>> = numbers.map(Column::values).transpose()?.unwrap_or_default();
    let groups = columns.iter().filter(|column| column.holds == Some("group")).map(Column::values);
    let groups: Vec<Vec<&RawValue>> = groups.collect::<Result<_, _>>()?;
    let mut rows: Vec<_> = numbers.into_iter().enumerate().filter_map(|(row, value)| Some((row, value?))).collect();
    let Some((_, first)) = rows.first() else { return Ok(without_data()) };
    if groups.is_empty() {
        return Ok(MetricValue::Float(*first).into());
    }
    let mut reading = Reading::from(MetricValue::Floats(rows.iter().map(|(_, value)| *value).collect()));
    if rows.len() > MAX_GROUPS_SHOWN {
        // Whichever way a condition points, the groups that break it are at one of the ends.
        rows.sort_by(|a, b| a.1.total_cmp(&b.1));
        rows.drain(MAX_GROUPS_SHOWN / 2..rows.len() - MAX_GROUPS_SHOWN / 2);
        reading.metadata.insert("groups_truncated", "true");
    }
    let shown = rows.into_iter().map(|(row, value)| {
        let tags = groups.iter().map(|column| {
            parse_json::<Vec<String>>(
                column.get(row).map_or("null", |it| it.get()).as_bytes(),
                "a list of a group's tags",
            )
        });
        let name = Value::from(tags.collect::<Result<Vec<_>, _>>()?.concat().join(","));
        Ok(format!(r#"{{"name":{name},"value":{value}}}"#))
    });
    reading.metadata.insert("groups", bracketed(shown.collect::<Result<Vec<_>, Error>>()?, ","));
    Ok(reading)
}

impl<'a> Column<'a> {
    fn values<T: Deserialize<'a>>(&self) -> Result<Vec<T>, Error> {
        parse_json(self.values.map_or("[]", RawValue::get).as_bytes(), EXPECTED)
    }
}
