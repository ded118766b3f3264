//! Compares one cached object with what one Rollout wants of it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::claims::{Claims, Standing};
use super::editor::{Acknowledgement, Draft, Problem, RouteEditor, Seen, Target, Wanted};
use super::kind::Key;
use super::marks::{MANAGED_BY_ANNOTATION, Mark, Marks, RolloutName};
use super::object::Object;
use super::patch;
use super::store::Store;

pub(super) struct Review {
    pub key: Key,
    /// False when the object is to be let go.
    pub is_targeted: bool,
    pub goes_last: bool,
    pub outcome: Result<Finding, Problem>,
}

#[derive(Default)]
pub(super) struct Finding {
    pub seen: Seen,
    pub acknowledgement: Acknowledgement,
    /// What the Rollout has added once the object is in the wanted state.
    pub mark: Mark,
    pub write: Option<Write>,
    pub shortfall: Option<Problem>,
}

pub(super) struct Write {
    pub patch: json_patch::Patch,
    pub summary: String,
    pub api_version: &'static str,
    /// Of the state that the patch starts from.
    pub resource_version: u64,
    generation: i64,
}

impl Review {
    pub fn write(&self) -> Option<&Write> {
        self.outcome.as_ref().ok()?.write.as_ref()
    }

    pub fn problem(&self) -> Option<&Problem> {
        self.outcome.as_ref().map_or_else(Some, |finding| finding.shortfall.as_ref())
    }

    pub fn standing(&self) -> Standing {
        let mut hasher = DefaultHasher::new();
        let finding = self.outcome.as_ref();
        // With the generation, any edit gives a refused write another try.
        let outstanding = self.write().map(|write| write.generation);
        (finding.map(|finding| (&finding.seen, &finding.shortfall)), outstanding).hash(&mut hasher);
        let acknowledgement = finding.map(|finding| finding.acknowledgement.clone()).unwrap_or_default();
        Standing { digest: hasher.finish(), acknowledgement }
    }
}

pub(super) struct Reviewer<'a, E: RouteEditor> {
    pub store: &'a Store,
    pub claims: &'a Claims<E::Settings>,
    pub rollout: &'a RolloutName,
    pub key: &'a Key,
}

impl<E: RouteEditor> Reviewer<'_, E> {
    pub fn review(&self) -> Review {
        let claim = self.claims.get(self.rollout);
        let target = claim.and_then(|claim| claim.target_of(self.key, self.store.get(self.key)));
        let work = AssertUnwindSafe(|| match claim.zip(target) {
            Some((claim, target)) => self.edit(target, &claim.wanted),
            None => self.let_go(),
        });
        // Indexing JSON of an unforeseen shape panics. That must not end the watch that all Rollouts rely on.
        let panicked = |_| Err(Problem::Blocked(format!("{} has a form that the plugin cannot edit", self.key)));
        let outcome = catch_unwind(work).unwrap_or_else(panicked);
        let goes_last = target.is_none_or(|target| target.goes_last);
        Review { key: self.key.clone(), is_targeted: target.is_some(), goes_last, outcome }
    }

    fn edit(&self, target: &Target<E::Settings>, wanted: &Wanted) -> Result<Finding, Problem> {
        let api_version = self.api_version()?;
        let before = self.store.unpack(self.key).ok_or_else(|| E::missing(self.key, &target.settings))?;
        let mut draft = self.draft(&before);
        if E::consults(wanted) {
            draft.consulted = E::CONSULTED_KINDS.iter().flat_map(|kind| self.store.cluster_scoped(kind)).collect();
        }
        let seen = E::edit(&mut draft, &target.settings, wanted)?;
        let mut write = self.write(&before, &mut draft, api_version);
        if let Some(write) = &mut write {
            draft.is_recorded = true;
            write.summary = describe(&seen, &E::edit(&mut draft, &target.settings, wanted)?);
        }
        let acknowledgement = E::acknowledgement(&before, wanted);
        Ok(Finding { seen, acknowledgement, mark: draft.own, write, shortfall: draft.shortfall })
    }

    fn let_go(&self) -> Result<Finding, Problem> {
        let Some(before) = self.store.unpack(self.key) else { return Ok(Finding::default()) };
        let mut draft = self.draft(&before);
        E::release(&mut draft);
        draft.own = Mark::default();
        if draft.manager().as_ref() == Some(self.rollout) {
            draft.object.metadata.annotations.remove(MANAGED_BY_ANNOTATION);
        }
        let write = self.write(&before, &mut draft, self.api_version()?);
        let write = write.map(|write| Write { summary: "released".into(), ..write });
        Ok(Finding { write, ..Finding::default() })
    }

    fn api_version(&self) -> Result<&'static str, Problem> {
        let version = self.store.version(self.key.kind, &self.key.namespace);
        version.map_err(|reason| Problem::Blocked(format!("{} cannot be read: {reason}", self.key)))
    }

    fn draft(&self, object: &Object) -> Draft {
        let mut marks = Marks::read(&object.metadata);
        let recorded = marks.take(self.rollout);
        let is_recorded = recorded.is_some();
        let (mut own, mut others) = (recorded.unwrap_or_default(), marks.union());
        for hold in self.claims.holds(self.key) {
            let mark = if hold.rollout == *self.rollout { &mut own } else { &mut others };
            mark.include(&hold.mark);
        }
        Draft {
            rollout: self.rollout.clone(),
            key: self.key.clone(),
            object: object.clone(),
            own,
            others,
            is_recorded,
            consulted: Vec::new(),
            shortfall: None,
        }
    }

    /// A mark alone is no reason to write, so that a takeover changes nothing. An outdated one is.
    fn write(&self, before: &Object, draft: &mut Draft, api_version: &'static str) -> Option<Write> {
        let mut marks = Marks::read(&before.metadata);
        let is_outdated = marks.take(self.rollout).is_some_and(|recorded| recorded != draft.own);
        if draft.object == *before && !is_outdated {
            return None;
        }
        marks.write(self.rollout, &draft.own, &mut draft.object.metadata);
        Some(Write {
            patch: patch::between(before, &draft.object),
            summary: String::new(),
            api_version,
            resource_version: self.store.get(self.key)?.resource_version,
            generation: before.metadata.generation,
        })
    }
}

fn describe(before: &Seen, after: &Seen) -> String {
    let mut parts = Vec::new();
    let mut compare = |what: &str, before: String, after: String| {
        let shown = |text: String| if text.is_empty() { "none".to_owned() } else { text };
        if before != after {
            parts.push(format!("{what} {} -> {}", shown(before), shown(after)));
        }
    };
    if let Some((before, after)) = before.weights.as_ref().zip(after.weights.as_ref()) {
        compare("canary weight", before.canary.to_string(), after.canary.to_string());
        compare("stable weight", before.stable.to_string(), after.stable.to_string());
    }
    if let Some((before, after)) = before.hashes.clone().zip(after.hashes.clone()) {
        compare("canary hash", before.canary, after.canary);
        compare("stable hash", before.stable, after.stable);
    }
    let rules = |seen: &Seen| Vec::from_iter(seen.rules.iter().map(String::as_str)).join(" ");
    compare("managed rules", rules(before), rules(after));
    if parts.is_empty() { "managed fields put right".into() } else { parts.join(", ") }
}
