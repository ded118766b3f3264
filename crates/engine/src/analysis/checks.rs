//! The mistakes in a metric that would only show once it is measured, for those who check a file beforehand.

use jiff::Timestamp;
use rollweir_api::analysis::{Argument, Metric};
use rollweir_api::{RawJson, SpecError, decode_strictly, parse_duration};
use rollweir_expr::{JsonPath, check_condition};
use serde_json::Value;

use super::masking::MASK;
use super::placeholders::{Filler, MAX_FILLED_BYTES, PlaceholderError};
use super::secrets::Secrets;

/// The metric as it would be sent, but that its Secrets stand masked.
pub fn fill_metric(written: &RawJson, args: &[Argument]) -> Result<Value, PlaceholderError> {
    Filler::new(&Secrets::default().values_of(args)?, MAX_FILLED_BYTES).metric(&written.to_value())
}

/// The paths start inside the metric. A field that holds a Secret or a placeholder is passed over.
pub fn check_metric(filled: &Value) -> Vec<SpecError> {
    let metric: Metric = decode_strictly("metric", filled.clone()).0.unwrap_or_default();
    let mut errors = Vec::new();
    let mut check = |path: &str, text: &str, problem: &dyn Fn(&str) -> Option<String>| {
        let is_known = !text.contains(MASK) && !text.contains("{{");
        errors.extend(problem(text).filter(|_| is_known).map(|problem| SpecError::new(path, problem)));
    };
    check("successCondition", &metric.success_condition, &condition_problem);
    check("failureCondition", &metric.failure_condition, &condition_problem);
    if let Some(prometheus) = &metric.provider.prometheus {
        check("provider.prometheus.address", &prometheus.address, &|it| url_problem(it).filter(|_| !it.is_empty()));
        if let Some(range) = &prometheus.range_query {
            check("provider.prometheus.rangeQuery.start", &range.start, &time_problem);
            check("provider.prometheus.rangeQuery.end", &range.end, &time_problem);
            check("provider.prometheus.rangeQuery.step", &range.step, &|it| {
                Some(parse_duration(it).err()?.to_string())
            });
        }
    }
    if let Some(web) = &metric.provider.web {
        check("provider.web.url", &web.url, &url_problem);
        check("provider.web.jsonPath", &web.json_path, &|path| JsonPath::parse(path).err());
        if let Some((field, problem)) = web.body_problem() {
            check(&format!("provider.web.{field}"), &web.method, &|_| Some(problem.to_owned()));
        }
    }
    errors
}

fn condition_problem(source: &str) -> Option<String> {
    check_condition(source).err().filter(|_| !source.is_empty()).map(|error| error.to_string())
}

fn time_problem(source: &str) -> Option<String> {
    rollweir_expr::time(source, Timestamp::UNIX_EPOCH).err().map(|error| error.to_string())
}

fn url_problem(url: &str) -> Option<String> {
    let scheme = url.trim().split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
    let is_http = matches!(scheme.as_deref(), Some("http" | "https"));
    (!is_http).then(|| "it is not a URL that starts with http:// or https://".to_owned())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn faults(metric: Value) -> Vec<String> {
        let secret = json!({"name": "secret", "valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}});
        let args = [Argument::with_value("limit", "0.5"), serde_json::from_value(secret).unwrap()];
        check_metric(&fill_metric(&RawJson::from(&metric), &args).unwrap()).into_iter().map(|it| it.path).collect()
    }

    #[test]
    fn names_each_field_that_no_reply_can_mend() {
        let web = json!({"url": "web/ready", "jsonPath": "$.ok", "body": "a"});
        assert_eq!(
            faults(json!({"successCondition": "reslt", "failureCondition": "result >", "provider": {"web": web}})),
            [
                "successCondition",
                "failureCondition",
                "provider.web.url",
                "provider.web.jsonPath",
                "provider.web.method"
            ]
        );
        let range = json!({"start": "now() - 5m", "end": "now()", "step": "1m"});
        assert_eq!(
            faults(json!({"provider": {"prometheus": {"rangeQuery": range}}})),
            ["provider.prometheus.rangeQuery.start"]
        );
    }

    #[test]
    fn passes_arguments_and_what_a_secret_hides() {
        let (success, failure) = ("result < {{args.limit}}", "result == {{args.secret}}");
        let provider = json!({"web": {"url": "{{args.secret}}"}});
        assert!(
            faults(json!({"successCondition": success, "failureCondition": failure, "provider": provider})).is_empty()
        );
    }
}
