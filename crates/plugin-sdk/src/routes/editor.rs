//! What a plugin implements: pure functions from an object and a wanted state to the edited object.

use std::collections::BTreeSet;

use super::kind::{Key, Kind};
use super::marks::{self, Mark, RolloutName};
use super::object::{Metadata, Object};
use super::selector::Selector;
use crate::RouterFlags;
use crate::v1::{Backend, Capability, HeaderRule, MirrorRule, Traffic};

/// The part of a plugin that knows one router's objects. None of it does I/O.
pub trait RouteEditor: 'static {
    /// The binary's name.
    const NAME: &'static str;
    const VERSION: &'static str;
    const CAPABILITIES: &'static [Capability];
    /// Whom `managedFields` names as the writer. GitOps tools can be told to ignore one manager's fields.
    const FIELD_MANAGER: &'static str = Self::NAME;
    /// The namespaced kinds that it edits.
    const KINDS: &'static [&'static Kind];
    /// Cluster-scoped kinds that it only reads. They are watched from the first time that [`Self::consults`] says so.
    const CONSULTED_KINDS: &'static [&'static Kind] = &[];
    /// Whether any target has an [`Ownership`]. What a Rollout owns of these kinds is then deleted when it lets go.
    const CREATES_OBJECTS: bool = false;

    /// What the router's config says about one object.
    type Settings: Send + Sync;

    /// The objects that a config names. Where two targets pick the same object, the first counts.
    fn targets(config_json: &str, wanted: &Wanted) -> Result<Vec<Target<Self::Settings>>, Problem>;

    /// Brings the draft to the wanted state, leaves in `draft.own` what the Rollout has now added, and returns what
    /// the object held before. Editing the result again must change nothing.
    fn edit(draft: &mut Draft, settings: &Self::Settings, wanted: &Wanted) -> Result<Seen, Problem>;

    /// Takes away what `draft.own` lists.
    fn release(draft: &mut Draft);

    /// Makes a named target an object of the Rollout's own, which an edit creates and deletes by [`Draft::exists`].
    fn ownership(_settings: &Self::Settings) -> Option<Ownership> {
        None
    }

    /// The Rollouts that have something of this router's in the object, and so must let go of it. Two routers that
    /// edit one kind must each name only their own.
    fn marked_by(metadata: &Metadata) -> BTreeSet<RolloutName> {
        marks::marked_by(metadata).into_iter().chain(metadata.rollout().filter(|_| Self::CREATES_OBJECTS)).collect()
    }

    /// Which of the kind's versions to try, in order. An error holds the Rollouts that need the kind, and says why.
    fn versions(kind: &Kind, _flags: &RouterFlags) -> Result<Vec<&'static str>, String> {
        Ok(kind.versions.to_vec())
    }

    /// Whether a data plane has taken up the object as it now is.
    fn acknowledgement(_object: &Object, _wanted: &Wanted) -> Acknowledgement {
        Acknowledgement::Unreported
    }

    /// A reason to doubt an object that is not pending, worded as [`Acknowledgement::Pending`] is. It holds a step,
    /// but traffic that goes back to stable is only left unverified.
    fn misgiving(_object: &Object, _wanted: &Wanted) -> Option<String> {
        None
    }

    /// The parts of the object that the Rollout must have to itself, in words such as `the backend shop/web`. A later
    /// Rollout that wants one of them is blocked, and writes nothing. They are stored, so their wording must not change.
    fn stakes(_draft: &Draft, _settings: &Self::Settings, _wanted: &Wanted) -> BTreeSet<String> {
        BTreeSet::new()
    }

    /// How many of the object's mirrors copy only a share of requests. An older CRD drops the share, which would mirror
    /// everything. So the first such write is tried as a dry run, and a mirror that loses its share is left out.
    fn partial_mirrors(_object: &Object) -> usize {
        0
    }

    /// Whether an edit towards this state looks at [`Draft::consulted`].
    fn consults(_wanted: &Wanted) -> bool {
        false
    }

    /// The answer when a named object does not exist.
    fn missing(key: &Key, _settings: &Self::Settings) -> Problem {
        Problem::Blocked(format!("{key} does not exist"))
    }
}

/// One Rollout's wanted state.
#[derive(Clone, Debug)]
pub struct Wanted {
    pub rollout: RolloutName,
    pub stable: Backend,
    pub canary: Backend,
    pub additional: Vec<Backend>,
    pub retired_services: Vec<String>,
    pub managed_routes: Vec<String>,
    pub header_rules: Vec<HeaderRule>,
    pub mirror_rules: Vec<MirrorRule>,
}

impl Wanted {
    pub(super) fn new(rollout: RolloutName, mut traffic: Traffic) -> Self {
        // A step without `match` removes its rule. A router would read it as one that matches every request.
        traffic.header_rules.retain(|rule| !rule.matches.is_empty());
        traffic.mirror_rules.retain(|rule| !rule.matches.is_empty());
        Self {
            rollout,
            stable: traffic.stable.unwrap_or_default(),
            canary: traffic.canary.unwrap_or_default(),
            additional: traffic.additional,
            retired_services: traffic.retired_services,
            managed_routes: traffic.managed_routes,
            header_rules: traffic.header_rules,
            mirror_rules: traffic.mirror_rules,
        }
    }

    /// Whether no request is to go anywhere but to the stable backend.
    pub(super) fn is_all_stable(&self) -> bool {
        let are_others_idle = self.additional.iter().chain([&self.canary]).all(|backend| backend.weight == 0);
        are_others_idle && self.header_rules.is_empty() && self.mirror_rules.is_empty()
    }

    pub(super) fn partial_mirror(&self) -> Option<&MirrorRule> {
        self.mirror_rules.iter().find(|rule| rule.percentage < 100)
    }

    pub(super) fn without_partial_mirrors(&self) -> Self {
        let mut reduced = self.clone();
        reduced.mirror_rules.retain(|rule| rule.percentage >= 100);
        reduced
    }

    /// What the weights add up to: `maxTrafficWeight`.
    pub fn total_weight(&self) -> u32 {
        let backends = self.additional.iter().chain([&self.stable, &self.canary]);
        backends.fold(0, |sum, backend| sum.saturating_add(backend.weight))
    }

    pub fn additional_backend(&self, service: &str) -> Option<&Backend> {
        self.additional.iter().find(|backend| backend.service == service)
    }
}

/// One or more objects of one kind, and what to do with them.
pub struct Target<Settings> {
    pub kind: &'static Kind,
    pub namespace: String,
    pub pick: Pick,
    pub settings: Settings,
    /// Written only once all other targets hold the wanted state.
    pub goes_last: bool,
}

pub enum Pick {
    Name(String),
    Labels(Selector),
}

/// The terms on which a Rollout owns an object. One of that name that belongs to anything else is never written.
#[derive(Clone, Debug, Default)]
pub struct Ownership {
    /// The name of an object of the same kind and namespace that it is made from, and follows.
    pub source: Option<String>,
    /// Whether one that has no owner counts as the Rollout's.
    pub adopts: bool,
}

/// An object being edited for one Rollout. Changes to its spec, labels and annotations are written.
pub struct Draft {
    pub rollout: RolloutName,
    pub key: Key,
    pub object: Object,
    /// What this Rollout has added.
    pub own: Mark,
    /// What other Rollouts have added.
    pub others: Mark,
    /// Whether the object itself bears `own`. It does not after a takeover, until the first write that is needed.
    pub is_recorded: bool,
    /// The objects of the consulted kinds, as far as they can be read.
    pub consulted: Vec<Object>,
    /// Set by an edit that could do only part of what is wanted. That part is written, and this is the answer.
    pub shortfall: Option<Problem>,
    /// False for an owned object that is not there, which is then blank. An edit changes this to create or delete it.
    pub exists: bool,
    /// The object that [`Ownership::source`] names, if it exists.
    pub source: Option<Object>,
    /// The one of [`Kind::versions`] at which the object is read and written.
    pub version: &'static str,
}

impl Draft {
    /// The Rollout that Argo's mark names.
    pub fn manager(&self) -> Option<RolloutName> {
        marks::manager(&self.object.metadata)
    }
}

/// What one object holds for one Rollout.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Seen {
    pub weights: Option<Split<u32>>,
    pub hashes: Option<Split<String>>,
    /// The `managedRoutes` entries that have a rule.
    pub rules: BTreeSet<String>,
}

impl Seen {
    /// Keeps the highest weight found for each side.
    pub fn add_weights(&mut self, stable: u32, canary: u32) {
        let weights = self.weights.get_or_insert_default();
        weights.stable = weights.stable.max(stable);
        weights.canary = weights.canary.max(canary);
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Split<T> {
    pub stable: T,
    pub canary: T,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Acknowledgement {
    /// Nothing reports on the object, so the Rollout goes ahead unverified.
    #[default]
    Unreported,
    Accepted,
    /// With the reason, which follows the object's name in the Rollout's status.
    Pending(String),
}

/// Why the wanted state cannot be had.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub enum Problem {
    #[error("{0}")]
    Blocked(String),
    /// `field` is the path within the router's config.
    #[error("{field}: {reason}")]
    Invalid { field: String, reason: String },
}

impl Problem {
    pub fn invalid(field: impl Into<String>, reason: impl Into<String>) -> Self {
        Self::Invalid { field: field.into(), reason: reason.into() }
    }
}
