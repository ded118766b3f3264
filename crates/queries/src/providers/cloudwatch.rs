//! Amazon CloudWatch: `GetMetricData`, in AWS's Query protocol.

use rollweir_api::IntOrString;
use rollweir_expr::go_float;

use super::*;
use crate::reply::{finite, unreadable};
use crate::{AwsIdentity, Credentials};

/// AWS allows an account 500 of these requests a second in a region.
pub const KIND: Kind = Kind {
    fields: &[("metricDataQueries.expression", Field::Code)],
    limit: Limit::NONE.per_second(450.0, 50),
    without_data: Some(|| {
        MetricValue::Json(json!([{"Values": [], "Timestamps": [], "StatusCode": "Complete"}]).into())
    }),
    ..Kind::of::<CloudWatch>("cloudWatch")
};

const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_QUERIES: usize = 500;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct CloudWatch {
    interval: String,
    metric_data_queries: Vec<DataQuery>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct DataQuery {
    id: String,
    expression: Option<String>,
    label: Option<String>,
    metric_stat: Option<Statistic>,
    period: Option<IntOrString>,
    return_data: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Statistic {
    metric: Source,
    period: Option<IntOrString>,
    stat: String,
    unit: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Source {
    namespace: Option<String>,
    metric_name: String,
    dimensions: Vec<Dimension>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Dimension {
    name: String,
    value: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Response {
    get_metric_data_result: Page,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Page {
    metric_data_results: List<Series>,
    messages: List<Message>,
    next_token: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Series {
    id: String,
    label: String,
    status_code: String,
    timestamps: List<String>,
    values: List<String>,
    messages: List<Message>,
}

#[derive(Default, Deserialize, serde::Serialize)]
#[serde(default, rename_all = "PascalCase")]
struct Message {
    code: String,
    value: String,
}

#[derive(Default, Deserialize)]
struct List<T> {
    #[serde(default = "Vec::new")]
    member: Vec<T>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Failure {
    error: Cause,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Cause {
    code: String,
    message: String,
}

impl DataQuery {
    /// Those that are set, by their names below the query's own.
    fn parameters(&self) -> impl Iterator<Item = (String, String)> {
        let seconds = |period: &Option<IntOrString>| period.as_ref().map(|it| it.to_string().trim().to_owned());
        let stat = self.metric_stat.as_ref();
        let single = [
            ("Id", Some(self.id.clone())),
            ("Expression", self.expression.clone()),
            ("Label", self.label.clone()),
            ("Period", seconds(&self.period)),
            ("ReturnData", self.return_data.map(|it| it.to_string())),
            ("MetricStat.Period", stat.and_then(|it| seconds(&it.period))),
            ("MetricStat.Stat", stat.map(|it| it.stat.clone())),
            ("MetricStat.Unit", stat.map(|it| it.unit.clone()).filter(|unit| !unit.is_empty())),
            ("MetricStat.Metric.Namespace", stat.and_then(|it| it.metric.namespace.clone())),
            ("MetricStat.Metric.MetricName", stat.map(|it| it.metric.metric_name.clone())),
        ];
        let dimensions = (1..).zip(stat.into_iter().flat_map(|it| &it.metric.dimensions)).flat_map(|(number, it)| {
            [("Name", &it.name), ("Value", &it.value)]
                .map(|(part, text)| (format!("MetricStat.Metric.Dimensions.member.{number}.{part}"), text.clone()))
        });
        single.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).chain(dimensions)
    }
}

impl CloudWatch {
    fn check(&self) -> Result<(), Error> {
        let queries = &self.metric_data_queries;
        if !(1..=MAX_QUERIES).contains(&queries.len()) {
            return Err(Error::invalid("metricDataQueries", format!("it must have 1 to {MAX_QUERIES} queries")));
        }
        if queries.iter().any(|it| it.id.is_empty() || it.expression.is_some() == it.metric_stat.is_some()) {
            return Err(Error::invalid("metricDataQueries", "each needs an id, and either expression or metricStat"));
        }
        Ok(())
    }
}

impl Query for CloudWatch {
    fn text(&self) -> String {
        let line = |query: &DataQuery| {
            let definition = query.metric_stat.as_ref().map(|Statistic { metric, stat, .. }| {
                let dimensions =
                    bracketed(metric.dimensions.iter().map(|it| format!("{}={}", it.name, it.value)), ", ");
                format!(
                    "{stat} of {} {} {dimensions}",
                    metric.namespace.as_deref().unwrap_or_default(),
                    metric.metric_name
                )
            });
            format!("{} = {}", query.id, query.expression.clone().or(definition).unwrap_or_default())
        };
        Vec::from_iter(self.metric_data_queries.iter().map(line)).join("\n")
    }

    fn faults(&self) -> Vec<Fault> {
        faults([self.check().err(), span("interval", &self.interval, "5m").err()])
    }

    fn call(&self, occasion: &Occasion) -> Result<Call, Error> {
        self.check()?;
        let identity = AwsIdentity::default().located(&occasion.environment)?;
        let domain = if identity.region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
        let usual = format!("https://monitoring.{}.{domain}", identity.region);
        let given =
            ["AWS_ENDPOINT_URL_CLOUDWATCH", "AWS_ENDPOINT_URL"].iter().find_map(|it| occasion.environment.get(it));
        let start = occasion.ago(span("interval", &self.interval, "5m")?);
        let common = [
            ("Action", "GetMetricData".to_owned()),
            ("Version", "2010-08-01".to_owned()),
            ("StartTime", format!("{start:.3}")),
            ("EndTime", format!("{:.3}", occasion.now)),
        ];
        let mut form = Vec::from(common.map(|(name, value)| (name.to_owned(), value)));
        for (number, query) in (1..).zip(&self.metric_data_queries) {
            form.extend(query.parameters().map(|(name, it)| (format!("MetricDataQueries.member.{number}.{name}"), it)));
        }
        let call = Call::get(http_url("AWS_ENDPOINT_URL", given.unwrap_or(&usual))?, TIMEOUT).post_form(&form);
        Ok(Call { credentials: Credentials::Aws { service: "monitoring", identity }, ..call })
    }

    /// The names in `result` are capitalised, as in AWS's SDK for Go.
    fn read(&self, _: &Call, reply: &Reply, _: &Occasion, _: Meter) -> Result<Step, Error> {
        let page = page_of(reply)?;
        let (mut result, mut texts, mut lacks_data) = (Vec::new(), Vec::new(), false);
        for Series { id, label, status_code, timestamps, values, messages } in page.metric_data_results.member {
            if ["InternalError", "Forbidden"].contains(&status_code.as_str()) {
                return Err(Error::refused(status_code, format!("query {id} failed: {}", json!(messages.member))));
            }
            let values: Vec<f64> = values.member.iter().map(|text| finite(text)).collect::<Result<_, _>>()?;
            lacks_data |= values.is_empty();
            texts.push(bracketed(values.iter().copied().map(go_float), " "));
            let series = json!({
                "Id": id, "Label": label, "StatusCode": status_code,
                "Timestamps": timestamps.member, "Values": values, "Messages": messages.member,
            });
            result.push(series.to_string());
        }
        let messages = Some(page.messages.member).filter(|all| !all.is_empty());
        Ok(Step::Done(Reading {
            lacks_data: lacks_data || result.is_empty(),
            text: Some(bracketed(texts, " ")),
            metadata: messages.map(|all| ("messages", json!(all).to_string())).into_iter().collect(),
            ..crate::reply::document(&bracketed(result, ","))?.into()
        }))
    }

    fn is_throttled(&self, reply: &Reply) -> bool {
        reply.status.as_u16() == 429 || !reply.status.is_success() && reply.mentions("<Code>Throttling")
    }
}

fn page_of(reply: &Reply) -> Result<Page, Error> {
    let text = String::from_utf8_lossy(&reply.body);
    if !reply.status.is_success()
        && let Ok(Failure { error }) = quick_xml::de::from_str(&text)
    {
        return Err(Error::refused(error.code, error.message));
    }
    let body = reply.accepted()?;
    let is_cut = text.contains("<GetMetricDataResponse") && !text.contains("</GetMetricDataResponse>");
    let parsed = quick_xml::de::from_str::<Response>(&text).ok().filter(|_| !is_cut);
    let page = parsed.ok_or_else(|| unreadable(body, is_cut, "the XML of GetMetricData"))?.get_metric_data_result;
    // Half of the points could pass a condition that the other half fails.
    if page.next_token.is_empty() { Ok(page) } else { Err(Error::Paged) }
}
