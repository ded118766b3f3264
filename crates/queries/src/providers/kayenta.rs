//! Kayenta: looks up a canary config, starts a judgement, and asks after it until it has a score.

use http::Method;
use jiff::Timestamp;
use rollweir_api::AnalysisPhase;

use super::*;

pub const KIND: Kind = Kind { fields: &[("address", Field::Url)], only_reads: false, ..Kind::of::<Kayenta>("kayenta") };

const TIMEOUT: Duration = Duration::from_secs(15);
const POLL: SignedDuration = SignedDuration::from_secs(15);
/// Argo's key, so that either controller can go on with the other's judgement.
const EXECUTION_KEY: &str = "canaryExecutionId";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Kayenta {
    address: String,
    application: String,
    canary_config_name: String,
    metrics_account_name: String,
    configuration_account_name: String,
    storage_account_name: String,
    threshold: Threshold,
    scopes: Vec<Scopes>,
    lookback: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Threshold {
    pass: i64,
    marginal: i64,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Scopes {
    name: String,
    control_scope: Scope,
    experiment_scope: Scope,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Scope {
    scope: String,
    region: String,
    step: i64,
    start: String,
    end: String,
}

#[derive(Deserialize)]
struct Config {
    id: String,
    name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Started {
    canary_execution_id: String,
}

#[derive(Deserialize)]
struct Execution {
    complete: bool,
    status: Option<String>,
    result: Option<Outcome>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Outcome {
    judge_result: Option<Judgement>,
}

#[derive(Deserialize)]
struct Judgement {
    score: Score,
}

#[derive(Deserialize)]
struct Score {
    score: f64,
}

impl Kayenta {
    fn at(&self, path: &[&str]) -> Result<Call, Error> {
        Ok(Call::get(below("address", &self.address, path)?, TIMEOUT))
    }

    fn check(&self) -> Result<(), Error> {
        let given = |scope: &Scope| (scope.start.is_empty(), scope.end.is_empty());
        if self.scopes.iter().any(|it| given(&it.control_scope) != given(&it.experiment_scope)) {
            return Err(Error::invalid("scopes", "give start in both of a pair or in neither, and the same for end"));
        }
        Ok(())
    }

    fn start(&self, config: &str, occasion: &Occasion) -> Result<Call, Error> {
        let pair = |it: &Scopes| {
            let [control, experiment] = [&it.control_scope, &it.experiment_scope].map(|it| self.scope(it, occasion));
            Ok((it.name.clone(), json!({"controlScope": control?, "experimentScope": experiment?})))
        };
        let scopes: Value = self.scopes.iter().map(pair).collect::<Result<_, Error>>()?;
        let thresholds = json!({"pass": self.threshold.pass, "marginal": self.threshold.marginal});
        let accounts = [
            ("application", &self.application),
            ("metricsAccountName", &self.metrics_account_name),
            ("configurationAccountName", &self.configuration_account_name),
            ("storageAccountName", &self.storage_account_name),
        ];
        Ok(self
            .at(&["canary", config])?
            .query(&accounts)
            .post_json(&json!({"scopes": scopes, "thresholds": thresholds})))
    }

    fn scope(&self, scope: &Scope, occasion: &Occasion) -> Result<Value, Error> {
        let written = |time: Timestamp| format!("{time:.0}");
        let start = match (scope.start.as_str(), occasion.interval) {
            ("", _) if self.lookback => written(occasion.run_started_at),
            ("", Some(interval)) => written(occasion.ago(interval)),
            ("", None) => return Err(Error::invalid("scopes", "they need start, lookback or the metric's interval")),
            (start, _) => start.to_owned(),
        };
        let end = if scope.end.is_empty() { written(occasion.now) } else { scope.end.clone() };
        Ok(json!({"scope": scope.scope, "location": scope.region, "step": scope.step, "start": start, "end": end}))
    }

    fn conclude(&self, execution: Execution, id: &str) -> Result<Step, Error> {
        if !execution.complete {
            return Ok(wait_for(id));
        }
        let no_score = || Error::refused("the judgement ended without a score", execution.status.unwrap_or_default());
        let score = execution.result.and_then(|it| it.judge_result).ok_or_else(no_score)?.score.score.trunc();
        let verdict = match score as i64 {
            score if score >= self.threshold.pass => AnalysisPhase::Successful,
            score if score >= self.threshold.marginal => AnalysisPhase::Inconclusive,
            _ => AnalysisPhase::Failed,
        };
        let metadata = [(EXECUTION_KEY, id)].into();
        Ok(Step::Done(Reading { verdict: Some(verdict), metadata, ..MetricValue::Float(score).into() }))
    }
}

impl Query for Kayenta {
    fn text(&self) -> String {
        format!("canary config {} of {}", self.canary_config_name, self.application)
    }

    fn faults(&self) -> Vec<Fault> {
        faults([http_url("address", &self.address).err(), self.check().err()])
    }

    fn call(&self, occasion: &Occasion) -> Result<Call, Error> {
        self.check()?;
        // Argo looks for the config in the storage account, and installations are set up for that.
        let accounts = [("application", &self.application), ("configurationAccountName", &self.storage_account_name)];
        match execution_of(occasion) {
            Some(id) => self.at(&["canary", id]),
            None => Ok(self.at(&["canaryConfig"])?.query(&accounts)),
        }
    }

    fn read(&self, call: &Call, reply: &Reply, occasion: &Occasion, _: Meter) -> Result<Step, Error> {
        if let Some(id) = execution_of(occasion) {
            return self.conclude(reply.json("the JSON of a Kayenta judgement")?, id);
        }
        if call.method == Method::POST {
            return Ok(wait_for(&reply.json::<Started>("the JSON of a started judgement")?.canary_execution_id));
        }
        let configs: Vec<Config> = reply.json("a list of Kayenta's canary configs")?;
        let config = configs.iter().find(|config| config.name == self.canary_config_name);
        let config = config.ok_or_else(|| Error::invalid("canaryConfigName", "Kayenta has no such config"))?;
        Ok(Step::Ask(Box::new(self.start(&config.id, occasion)?)))
    }
}

fn execution_of(occasion: &Occasion) -> Option<&str> {
    occasion.resumed.as_ref()?.get(EXECUTION_KEY)
}

fn wait_for(id: &str) -> Step {
    Step::Wait { metadata: [(EXECUTION_KEY, id)].into(), after: POLL }
}
