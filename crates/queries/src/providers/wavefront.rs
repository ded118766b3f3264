//! Wavefront's chart API, asked for the present moment.

use super::*;

pub const KIND: Kind = Kind {
    fields: &[("query", Field::Code)],
    without_data: Some(|| MetricValue::Float(0.0)),
    ..Kind::of::<Wavefront>("wavefront")
};

const TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Wavefront {
    /// A host, which is also the key of its token in the Secret.
    address: String,
    query: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Chart {
    timeseries: Option<Vec<Series>>,
    warnings: Option<String>,
    error_message: Option<String>,
}

#[derive(Deserialize)]
struct Series {
    /// Seconds and values.
    data: Option<Vec<(f64, f64)>>,
}

impl Query for Wavefront {
    fn text(&self) -> String {
        self.query.clone()
    }

    fn faults(&self) -> Vec<Fault> {
        let has_scheme = self.address.contains("://").then(|| Error::invalid("address", "give the host alone"));
        faults([filled("address", &self.address).err(), has_scheme, filled("query", &self.query).err()])
    }

    fn secret(&self, _: &Environment) -> Option<SecretName> {
        SecretName::of_controller("", "wavefront-api-tokens")
    }

    fn call(&self, occasion: &Occasion) -> Result<Call, Error> {
        let token = occasion.required(&self.address)?;
        let url = below("address", &format!("https://{}", self.address), &["api", "v2", "chart", "api"])?;
        let now = (occasion.now.as_second() * 1000).to_string();
        let parameters = [("q", self.query.as_str()), ("s", &now), ("e", &now), ("g", "s"), ("p", "1"), ("i", "true")];
        let off = ["autoEvents", "includeObsoleteMetrics", "listmode", "strict"].map(|option| (option, "false"));
        Call::get(url, TIMEOUT).query(&parameters).query(&off).key("authorization", "Bearer ", token)
    }

    /// Each series' point nearest to now. Argo takes 0 for a series without one, and conditions are written against that.
    fn read(&self, _: &Call, reply: &Reply, occasion: &Occasion, _: Meter) -> Result<Step, Error> {
        let Chart { timeseries, warnings, error_message } = reply.json("the JSON of a Wavefront query")?;
        let [warnings, error] = [warnings, error_message].map(|text| text.filter(|text| !text.is_empty()));
        error.map_or(Ok(()), |message| Err(Error::refused("the query was refused", message)))?;
        let now = occasion.now.as_second() as f64;
        let nearest =
            |series: Series| series.data?.into_iter().min_by(|a, b| (a.0 - now).abs().total_cmp(&(b.0 - now).abs()));
        let points = Vec::from_iter(timeseries.into_iter().flatten().map(nearest));
        let values = Vec::from_iter(points.iter().map(|point| point.map_or(0.0, |(_, value)| value)));
        let value = match values[..] {
            [] => return Err(warnings.map_or(Error::NoData, |text| Error::refused(Error::NoData, text))),
            [value] => MetricValue::Float(value),
            _ => MetricValue::Floats(values),
        };
        let each = |write: &dyn Fn((f64, f64)) -> String| match points[..] {
            [point] => write(point.unwrap_or_default()),
            _ => bracketed(points.iter().take(MAX_SHOWN).map(|point| write(point.unwrap_or_default())), ","),
        };
        let times = [
            ("timestamps", each(&|(time, _)| (time as i64).to_string())),
            ("drift", each(&|(time, _)| ((time - now) as i64).to_string())),
        ];
        Ok(Step::Done(Reading {
            text: Some(each(&|(_, value)| format!("{value:.2}"))),
            metadata: times.into_iter().chain(warnings.map(|text| ("warnings", text))).collect(),
            lacks_data: points.contains(&None),
            ..value.into()
        }))
    }
}
