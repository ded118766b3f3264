//! Graphite's render API.

use serde::de::IgnoredAny;
use url::form_urlencoded;

use super::*;
use crate::reply::finite;

pub const KIND: Kind = Kind {
    fields: &[("address", Field::Url), ("query", Field::Form)],
    without_data: Some(|| MetricValue::Floats(Vec::new())),
    ..Kind::of::<Graphite>("graphite")
};

const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Graphite {
    address: String,
    /// The query of a URL, such as `target=a.b&from=-5min`.
    query: String,
}

#[derive(Deserialize)]
struct Target<'a> {
    #[serde(borrow)]
    datapoints: Vec<(Option<&'a RawValue>, IgnoredAny)>,
}

impl Query for Graphite {
    /// People spread a query over several lines.
    fn text(&self) -> String {
        self.query.split_ascii_whitespace().collect()
    }

    fn faults(&self) -> Vec<Fault> {
        faults([http_url("address", &self.address).err(), filled("query", &self.query).err()])
    }

    fn call(&self, _: &Occasion) -> Result<Call, Error> {
        let query = self.text();
        let given = Vec::from_iter(form_urlencoded::parse(query.as_bytes()).filter(|(name, _)| name != "format"));
        Ok(Call::get(below("address", &self.address, &["render"])?, TIMEOUT).query(&given).query(&[("format", "json")]))
    }

    /// The first target's points, less the nulls.
    fn read(&self, _: &Call, reply: &Reply, _: &Occasion, _: Meter) -> Result<Step, Error> {
        let targets: Vec<Target<'_>> = reply.json("the JSON of a Graphite query")?;
        let points = targets.first().map(|it| &it.datapoints).filter(|it| !it.is_empty()).ok_or(Error::NoData)?;
        let values = points.iter().filter_map(|(value, _)| *value).map(|value| finite(value.get().trim_matches('"')));
        let values: Vec<f64> = values.collect::<Result<_, _>>()?;
        let text = bracketed(values.iter().take(MAX_SHOWN).map(|value| format!("{value:.6}")), ",");
        Ok(Step::Done(Reading {
            text: Some(text),
            lacks_data: values.is_empty(),
            ..MetricValue::Floats(values).into()
        }))
    }
}
