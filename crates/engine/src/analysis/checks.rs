//! The mistakes in a metric that would only show once it is measured, for those who check a file beforehand.

use jiff::Timestamp;
use rollweir_api::analysis::Argument;
use rollweir_api::{AnalysisPhase, RawJson, SpecError};
use rollweir_expr::{Meter, check_condition};
use serde_json::Value;

use super::masking::MASK;
use super::placeholders::{Filler, MAX_FILLED_BYTES, PlaceholderError};
use super::probe::phase_by;
use super::secrets::Secrets;
use super::source::Filled;

/// The metric as it would be sent, but that its Secrets stand masked.
pub fn fill_metric(written: &RawJson, args: &[Argument]) -> Result<Value, PlaceholderError> {
    Filler::new(&Secrets::default().values_of(args)?, MAX_FILLED_BYTES).metric(&written.to_value())
}

/// The paths start inside the metric. A field that holds a Secret or a placeholder is passed over.
pub fn check_metric(filled: &Value) -> Vec<SpecError> {
    let Ok(read) = Filled::read("metric", filled.clone()) else { return Vec::new() };
    let conditions =
        [("successCondition", &read.metric.success_condition), ("failureCondition", &read.metric.failure_condition)];
    let conditions = conditions.into_iter().filter(|(_, source)| !source.is_empty());
    let conditions =
        conditions.filter_map(|(field, source)| Some((field.to_owned(), check_condition(source).err()?.to_string())));
    let settings = read.http().into_iter().flat_map(|metric| {
        metric
            .query
            .faults()
            .into_iter()
            .map(|(field, problem)| (format!("provider.{}.{field}", metric.kind.key), problem))
    });
    let is_known = |(path, _): &(String, String)| {
        let text = path.split('.').fold(filled, |value, key| &value[key]).as_str().unwrap_or_default();
        !text.contains(MASK) && !text.contains("{{")
    };
    conditions.chain(settings).filter(is_known).map(|(path, problem)| SpecError::new(path, problem)).collect()
}

/// Whether the metric has a condition, and a reply without data would count as a success.
pub fn passes_without_data(filled: &Value) -> bool {
    let Ok(read) = Filled::read("metric", filled.clone()) else { return false };
    let conditions = [read.metric.success_condition.as_str(), &read.metric.failure_condition];
    let result = read.http().and_then(|metric| metric.kind.without_data).filter(|_| conditions != ["", ""]);
    let phase = result.and_then(|result| phase_by(conditions, &result(), &Meter::QUICK, Timestamp::UNIX_EPOCH).ok());
    phase == Some(AnalysisPhase::Successful)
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
