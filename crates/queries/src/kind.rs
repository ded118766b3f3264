//! All that the engine, the controller and the linter need to know of a provider.

use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroU32;
use std::sync::{Arc, LazyLock};

use rollweir_api::{SpecError, decode_strictly};
use rollweir_expr::MetricValue;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{KINDS, Occasion, Query};

/// Keyed, so that nobody can make their query pass for another's.
pub(crate) static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);

type Decode = fn(&str, Value) -> Result<Arc<dyn Query>, SpecError>;

pub struct Kind {
    /// Under a metric's `provider`.
    pub key: &'static str,
    /// The dotted paths of the settings in which an argument must be escaped.
    pub fields: &'static [(&'static str, Field)],
    /// The key of the result's metadata under which Argo shows the query.
    pub shown_as: Option<&'static str>,
    /// What applies unless the config says otherwise.
    pub limit: Limit,
    /// Whether a request only reads, so that one reply can serve identical metrics.
    pub only_reads: bool,
    /// Whether the server may be the release under test, whose 429 is then a finding and no reason to wait.
    pub may_be_the_release: bool,
    /// The `result` of a reply without data, unless that is an Error.
    pub without_data: Option<fn() -> MetricValue>,
    pub(crate) decode: Decode,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    Url,
    /// A query language with quoted strings.
    Code,
    /// JSON, a form or plain text, as its start and the headers say.
    Body,
    Form,
}

/// The most that one address of a provider is sent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limit {
    /// Requests a second, and how many may be saved up.
    pub rate: Option<(f64, NonZeroU32)>,
    pub concurrency: Option<NonZeroU32>,
}

/// A provider with its settings.
#[derive(Clone)]
pub struct Metric {
    pub kind: &'static Kind,
    pub query: Arc<dyn Query>,
    settings_hash: u64,
}

impl Limit {
    pub const NONE: Self = Self { rate: None, concurrency: None };

    pub(crate) const fn at_once(requests: u32) -> Self {
        Self { rate: None, concurrency: NonZeroU32::new(requests) }
    }

    pub(crate) const fn per_second(self, qps: f64, burst: u32) -> Self {
        Self { rate: Some((qps, NonZeroU32::MIN.saturating_add(burst - 1))), ..self }
    }
}

impl Kind {
    pub(crate) const fn of<T: Query + DeserializeOwned + 'static>(key: &'static str) -> Self {
        Self {
            key,
            fields: &[],
            shown_as: None,
            limit: Limit::NONE,
            only_reads: true,
            may_be_the_release: false,
            without_data: None,
            decode: |path, settings| {
                let (query, errors) = decode_strictly::<T>(path, settings);
                match (query, errors.into_iter().next()) {
                    (Some(query), None) => Ok(Arc::new(query)),
                    (_, error) => Err(error.unwrap_or_else(|| SpecError::new(path, "cannot be read"))),
                }
            },
        }
    }

    pub fn named(key: &str) -> Option<&'static Self> {
        KINDS.iter().find(|kind| kind.key == key)
    }

    pub fn field(&self, path: &[&str]) -> Option<Field> {
        self.fields.iter().find(|(name, _)| name.split('.').eq(path.iter().copied())).map(|(_, field)| *field)
    }

    pub fn has(&self, field: Field) -> bool {
        self.fields.iter().any(|(_, it)| *it == field)
    }

    /// An error names its field, starting from `path`.
    pub fn metric(&'static self, path: &str, settings: Value) -> Result<Metric, SpecError> {
        let settings_hash = HASHER.hash_one((self.key, &settings));
        Ok(Metric { kind: self, query: (self.decode)(path, settings)?, settings_hash })
    }
}

impl Metric {
    /// The same for measurements that one reply can serve. None if each needs a request of its own.
    pub fn likeness(&self, occasion: &Occasion) -> Option<u64> {
        self.kind.only_reads.then(|| HASHER.hash_one((self.settings_hash, &occasion.secret)))
    }
}
