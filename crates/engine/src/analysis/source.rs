//! A metric's provider, with its settings read.

use rollweir_api::analysis::{JobMetric, Metric};
use rollweir_api::{SpecError, decode_strictly};
use rollweir_queries::Kind;
use serde_json::Value;

const JOB_KEY: &str = "job";
const PLUGIN_KEY: &str = "plugin";

/// It may hold a Secret's value.
pub(super) enum Source {
    Job(JobMetric),
    Http(rollweir_queries::Metric),
    /// With its name.
    Plugin(String),
}

/// A metric with its arguments filled in.
pub(super) struct Filled {
    pub metric: Metric,
    /// A valid metric has one.
    pub sources: Vec<Source>,
    /// All of it, if its provider is a plugin.
    pub whole: Option<Value>,
}

pub(super) fn is_supported(provider: &str) -> bool {
    [JOB_KEY, PLUGIN_KEY].contains(&provider) || Kind::named(provider).is_some()
}

impl Filled {
    /// An error names its field, starting from `path`.
    pub fn read(path: &str, filled: Value) -> Result<Self, SpecError> {
        let whole = filled["provider"][PLUGIN_KEY].is_object().then(|| filled.clone());
        let mut metric: Metric = strictly(path, filled)?;
        let source = |(key, settings): (String, Value)| {
            let path = format!("{path}.provider.{key}");
            match Kind::named(&key) {
                Some(kind) => kind.metric(&path, settings).map(Source::Http),
                None if key == JOB_KEY => strictly(&path, settings).map(Source::Job),
                None if key == PLUGIN_KEY => {
                    match settings.as_object().map(|all| Vec::from_iter(all.keys())).as_deref() {
                        Some([name]) => Ok(Source::Plugin((*name).clone())),
                        _ => Err(SpecError::new(path, "it must have one key, the plugin's name")),
                    }
                }
                None => Err(SpecError::new(path, "unknown field")),
            }
        };
        let given = std::mem::take(&mut metric.provider).into_iter().filter(|(_, settings)| !settings.is_null());
        Ok(Self { sources: given.map(source).collect::<Result<_, _>>()?, metric, whole })
    }

    pub fn http(&self) -> Option<&rollweir_queries::Metric> {
        self.sources.iter().find_map(|source| if let Source::Http(metric) = source { Some(metric) } else { None })
    }
}

fn strictly<T: serde::de::DeserializeOwned + Default>(path: &str, value: Value) -> Result<T, SpecError> {
    let (decoded, errors) = decode_strictly(path, value);
    errors.into_iter().next().map_or(Ok(decoded.unwrap_or_default()), Err)
}
