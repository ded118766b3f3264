//! Checks metrics without taking a measurement, and with some of their arguments still unknown.

use rollweir_api::analysis::{AnalysisRunSpec, AnalysisTemplateSpec, Argument};
use rollweir_api::{RawJson, SpecError, parse_duration};
use rollweir_engine::analysis::{
    SpecProblem, check_metric, fill_metric, passes_without_data, validate_run, validate_template,
};
use serde_json::Value;

use crate::paste::{arguments_in, paste_arguments};
use crate::routes::items;
use crate::{Cause, Concern, escaping};

/// What an unknown argument may turn out to be. A field is at fault only if none of these mends it.
const GUESSES: [&str; 9] = ["1", "true", "result", ">", "1m", "now()", "{$}", "POST", "http://host"];
/// How many of a metric's unknown arguments are guessed at one by one.
const MOST_VARIED: usize = 8;

pub fn of_template(spec: &AnalysisTemplateSpec) -> Vec<Concern> {
    of_all(validate_template(spec), spec.metrics.iter().map(|it| of_template_metric(it, &spec.args)))
}

pub fn of_run(spec: &AnalysisRunSpec) -> Vec<Concern> {
    of_all(validate_run(spec), spec.metrics.iter().map(|it| of_metric(it, &spec.args)))
}

fn of_all(validity: Result<(), SpecProblem>, by_metric: impl Iterator<Item = Vec<Concern>>) -> Vec<Concern> {
    let mut all = Vec::from_iter(validity.err().iter().map(of_problem));
    for (index, concerns) in by_metric.enumerate() {
        all.extend(
            concerns.into_iter().map(|it| Concern { field: format!("spec.metrics[{index}].{}", it.field), ..it }),
        );
    }
    all
}

/// A default may be there only to be overridden, so a fault that another value would mend is not the template's.
pub(crate) fn of_template_metric(written: &RawJson, args: &[Argument]) -> Vec<Concern> {
    let lasting = faults(written, &Vec::from_iter(args.iter().map(|arg| Argument { value: None, ..arg.clone() })));
    let mut concerns = of_metric(written, args);
    concerns.retain(|it| it.cause != Cause::BROKEN_ANALYSIS || lasting.iter().any(|fault| fault.path == it.field));
    concerns
}

/// A message names its metric, as in `Analysis spec invalid: metrics[1]: count must be positive`.
fn of_problem(problem: &SpecProblem) -> Concern {
    let cause =
        if matches!(problem, SpecProblem::Lacking { .. }) { Cause::LACKING_PROVIDER } else { Cause::BROKEN_ANALYSIS };
    let message = problem.to_string();
    match message.split_once("metrics[").and_then(|(_, rest)| rest.split_once("]: ")) {
        Some((index, detail)) => cause.at(format!("spec.metrics[{index}]"), detail),
        None => cause.at("spec.metrics", message),
    }
}

/// An argument without a value is unknown. Fields are relative to the metric.
pub(crate) fn of_metric(written: &RawJson, args: &[Argument]) -> Vec<Concern> {
    let faults = faults(written, args).into_iter().map(|fault| Cause::BROKEN_ANALYSIS.at(fault.path, fault.detail));
    let differences = differences(&paste_arguments(&written.to_value(), args));
    let is_lenient = fill_metric(written, &assume(args, |_| GUESSES[0])).is_ok_and(|it| passes_without_data(&it));
    let field =
        if written.to_value()["successCondition"].is_string() { "successCondition" } else { "failureCondition" };
    let lenient = is_lenient.then(|| {
        Cause::PASSES_WITHOUT_DATA.at(field, "it passes when there is no data; unless that is meant, make that fail")
    });
    faults.chain(escaping::concerns(written, args)).chain(differences).chain(lenient).collect()
}

fn faults(written: &RawJson, args: &[Argument]) -> Vec<SpecError> {
    let is_used = |arg: &&Argument| arguments_in(written.as_str()).any(|name| name == arg.name);
    let unknown = args.iter().filter(|arg| arg.value.is_none()).filter(is_used).take(MOST_VARIED);
    let one_by_one = unknown.clone().map(|arg| Some(arg.name.as_str()));
    let all_alike = unknown.take(1).map(|_| None);
    let mut faults = faults_with(written, &assume(args, |_| GUESSES[0]));
    for (varied, guess) in all_alike.chain(one_by_one).flat_map(|varied| GUESSES.map(|guess| (varied, guess))) {
        if faults.is_empty() {
            break;
        }
        let guessed = |arg: &Argument| if varied.is_none_or(|name| name == arg.name) { guess } else { GUESSES[0] };
        let others = faults_with(written, &assume(args, guessed));
        faults.retain(|fault| others.iter().any(|other| other.path == fault.path));
    }
    faults
}

/// An argument that cannot be filled in makes the whole spec invalid, and is reported as that.
fn faults_with(written: &RawJson, args: &[Argument]) -> Vec<SpecError> {
    fill_metric(written, args).map(|filled| check_metric(&filled)).unwrap_or_default()
}

/// The arguments, with a guess for each that has no value.
pub(crate) fn assume<'a>(args: &[Argument], guess: impl Fn(&Argument) -> &'a str) -> Vec<Argument> {
    args.iter().map(|arg| Argument::with_value(&arg.name, arg.value.as_deref().unwrap_or(guess(arg)))).collect()
}

fn differences(metric: &Value) -> Vec<Concern> {
    let (provider, web) = (&metric["provider"], &metric["provider"]["web"]);
    let has_text = |value: &Value| value.as_str().is_some_and(|text| !text.is_empty());
    let conditions = ["successCondition", "failureCondition"].into_iter().filter(|field| has_text(&metric[field]));
    let mut concerns = Vec::new();
    let mut header_names = items(&web["headers"]).iter().filter_map(|header| header["key"].as_str());
    let has_basic_auth =
        ["username", "password"].iter().any(|field| has_text(&web["authentication"]["basicAuth"][field]));
    let prometheus = &provider["prometheus"];
    if has_text(&prometheus["authentication"]["oauth2"]["tokenUrl"]) && !items(&prometheus["headers"]).is_empty() {
        concerns.push(
            Cause::TOKEN_HEADERS.at("provider.prometheus.headers", "the token endpoint must answer without them"),
        );
    }
    if has_basic_auth && !header_names.any(|name| name.eq_ignore_ascii_case("authorization")) {
        concerns.push(
            Cause::BASIC_AUTH_SENT
                .at("provider.web.authentication.basicAuth", "remove it if the server must not get it"),
        );
    }
    if web.is_object() && !has_text(&web["jsonPath"]) && conditions.clone().count() > 0 {
        concerns.push(Cause::REPLY_NOT_JSON.at("provider.web", "it has no jsonPath, so its reply may be plain text"));
    }
    for field in
        conditions.filter(|field| provider["prometheus"].is_object() && metric[field].to_string().contains("asInt("))
    {
        concerns.push(Cause::AS_INT.at(field, "compare the value itself, or test it with isNaN first"));
    }
    let interval = metric["interval"].as_str().and_then(|text| parse_duration(text.trim()).ok());
    if interval.is_some_and(|interval| interval.as_secs() < 1) {
        concerns.push(Cause::SHORT_INTERVAL.at("interval", "the analysis will take longer"));
    }
    concerns
}
