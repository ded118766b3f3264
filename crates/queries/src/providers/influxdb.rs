//! InfluxDB 2: Flux, answered in annotated CSV.

use csv::{ReaderBuilder, StringRecord};
use rollweir_expr::go_float;

use super::*;
use crate::reply::{document, finite, unreadable};

pub const KIND: Kind = Kind { fields: &[("query", Field::Code)], ..Kind::of::<InfluxDb>("influxdb") };

const TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Default, Deserialize)]
#[serde(default)]
struct InfluxDb {
    profile: String,
    query: String,
}

/// The rows that come before a table's data.
#[derive(Default)]
struct Head {
    types: StringRecord,
    defaults: StringRecord,
    names: Option<StringRecord>,
    value_column: Option<usize>,
}

impl Query for InfluxDb {
    fn text(&self) -> String {
        self.query.clone()
    }

    fn faults(&self) -> Vec<Fault> {
        faults([filled("query", &self.query).err()])
    }

    fn secret(&self, _: &Environment) -> Option<SecretName> {
        SecretName::of_controller(&self.profile, "influxdb")
    }

    fn call(&self, occasion: &Occasion) -> Result<Call, Error> {
        let dialect = json!({"annotations": ["datatype", "group", "default"], "delimiter": ",", "header": true});
        Call::get(below("address in the Secret", occasion.required("address")?, &["api", "v2", "query"])?, TIMEOUT)
            .query(&[("org", occasion.required("org")?)])
            .post_json(&json!({"query": self.query, "type": "flux", "dialect": dialect}))
            .key("authorization", "Token ", occasion.required("authToken")?)
    }

    /// The `_value` of every row of every table.
    fn read(&self, _: &Call, reply: &Reply, _: &Occasion, _: Meter) -> Result<Step, Error> {
        let body = reply.accepted()?;
        let not_csv = |ends_early| unreadable(body, ends_early, "the annotated CSV of a Flux query");
        let (mut head, mut items, mut shown) = (Head::default(), String::new(), Vec::new());
        for row in ReaderBuilder::new().has_headers(false).flexible(true).from_reader(body).records() {
            let row = row.map_err(|_| not_csv(false))?;
            match (row.get(0).unwrap_or_default(), &head.names) {
                ("#datatype", _) => head = Head { types: row, ..Head::default() },
                _ if row.len() != head.types.len() => return Err(not_csv(!head.types.is_empty())),
                ("#default", _) => head.defaults = row,
                ("#group", _) => {}
                (_, None) => (head.value_column, head.names) = (row.iter().position(|it| it == "_value"), Some(row)),
                // A query that fails half-way has sent its status already.
                (_, Some(names)) if names.get(1) == Some("error") => {
                    return Err(Error::refused("the query was refused", row.get(1).unwrap_or_default()));
                }
                _ => {
                    let (value, text) = head.value_in(&row)?;
                    items.extend([if items.is_empty() { "" } else { "," }, &value.to_string()]);
                    shown.extend((shown.len() < MAX_SHOWN).then_some(text));
                }
            }
        }
        if items.is_empty() {
            return Err(Error::NoData);
        }
        // Every row ends with a line break, and `12` may be what is left of `1250`.
        if !body.ends_with(b"\n") {
            return Err(not_csv(true));
        }
        Ok(Step::Done(Reading { text: Some(bracketed(shown, " ")), ..document(&format!("[{items}]"))?.into() }))
    }
}

impl Head {
    /// The value, and its text as Go prints it.
    fn value_in(&self, row: &StringRecord) -> Result<(Value, String), Error> {
        let cell = |row: &'_ StringRecord| Some(row.get(self.value_column?)?.to_owned()).filter(|it| !it.is_empty());
        let Some(text) = cell(row).or_else(|| cell(&self.defaults)) else { return Ok((Value::Null, "<nil>".into())) };
        Ok(match cell(&self.types).unwrap_or_default().as_str() {
            "double" => finite(&text).map(|number| (number.into(), go_float(number)))?,
            "long" | "unsignedLong" => (finite(&text)?.into(), text),
            "boolean" => ((text == "true").into(), text),
            _ => (text.as_str().into(), text),
        })
    }
}
