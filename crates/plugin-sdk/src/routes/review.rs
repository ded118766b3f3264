//! Compares one cached object with what one Rollout wants of it.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::claims::{Claim, Claims, Standing};
use super::editor::{Acknowledgement, Draft, Problem, RouteEditor, Seen, Target};
use super::kind::Key;
use super::lore::{Lore, Shares};
use super::marks::{MANAGED_BY_ANNOTATION, Mark, Marks, Record, RolloutName};
use super::object::Object;
use super::store::Store;
use super::{answer, patch, rivals};

pub(super) struct Review {
    pub key: Key,
    /// False when the object is to be let go.
    pub is_targeted: bool,
    pub goes_last: bool,
    /// The object that it is made from, on which any fault in it rests.
    pub source: Option<Key>,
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
    pub stakes: BTreeSet<String>,
    /// The Rollout that has one of the stakes. Nothing else is then found out.
    pub rival: Option<RolloutName>,
    /// Whether the object has a record of this Rollout.
    pub is_on_record: bool,
    pub is_adopted: bool,
}

pub(super) enum Edit {
    Patch(json_patch::Patch),
    /// With the whole manifest.
    Create(serde_json::Value),
    Delete {
        uid: String,
    },
}

pub(super) struct Write {
    pub edit: Edit,
    pub summary: String,
    pub api_version: &'static str,
    /// Of the state that the patch starts from.
    pub resource_version: u64,
    pub generation: i64,
    /// How many the object should then have.
    pub partial_mirrors: usize,
    pub needs_trial: bool,
    /// It is the first to record that the stakes are contested.
    pub tells_of_contest: bool,
}

impl Review {
    pub fn write(&self) -> Option<&Write> {
        self.outcome.as_ref().ok()?.write.as_ref()
    }

    pub fn finding(&self) -> Option<&Finding> {
        self.outcome.as_ref().ok()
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
            Some((claim, target)) => match E::ownership(&target.settings) {
                Some(ownership) => self.edit_owned(target, claim, &ownership),
                None => self.edit(target, claim),
            },
            None => self.let_go(),
        });
        // Indexing JSON of an unforeseen shape panics. That must not end the watch that all Rollouts rely on.
        let outcome = catch_unwind(work).unwrap_or_else(|_| Err(self.odd_form()));
        let goes_last = target.is_none_or(|target| target.goes_last);
        let source = claim.and_then(|claim| claim.source_of(self.key)).cloned();
        Review { key: self.key.clone(), is_targeted: target.is_some(), goes_last, source, outcome }
    }

    fn edit(&self, target: &Target<E::Settings>, claim: &Claim<E::Settings>) -> Result<Finding, Problem> {
        let api_version = self.api_version()?;
        let before = self.store.unpack(self.key).ok_or_else(|| E::missing(self.key, &target.settings))?;
        if before.spec.is_string() {
            return Err(self.odd_form());
        }
        let (marks, holds) = (Marks::read(&before.metadata), self.claims.holds(self.key));
        let mut draft = self.draft(&before, &marks, api_version);
        let stakes = E::stakes(&draft, &target.settings, &claim.wanted);
        if let Some((rival, part)) = rivals::find(self.rollout, &stakes, &marks, holds) {
            let held = Problem::Blocked(format!("{part} of {} belongs to another Rollout, {rival}", self.key));
            return Ok(Finding { mark: draft.own, shortfall: Some(held), rival: Some(rival), ..Finding::default() });
        }
        let unknown = Lore::default();
        let lore = self.claims.lore(self.rollout, self.key).unwrap_or(&unknown);
        let mut wanted = Cow::Borrowed(&claim.wanted);
        if let Some(rule) = claim.wanted.partial_mirror().filter(|_| lore.shares.are_dropped()) {
            wanted = Cow::Owned(claim.wanted.without_partial_mirrors());
            let cause = "its CRD or a webhook drops the percentage, so every request would be mirrored";
            let reason = format!("{} cannot take the mirror route {}: {cause}", self.key, rule.name);
            draft.shortfall = Some(Problem::Blocked(reason));
        }
        if E::consults(&wanted) {
            draft.consulted = E::CONSULTED_KINDS.iter().flat_map(|kind| self.store.cluster_scoped(kind)).collect();
        }
        let seen = E::edit(&mut draft, &target.settings, &wanted)?;

        let is_on_record = marks.get(self.rollout).is_some();
        let contested = marks.get(self.rollout).is_some_and(|record| record.contested)
            || holds.iter().any(|hold| hold.lore.rival.as_ref() == Some(self.rollout));
        let record = Record::new(draft.own.clone(), &stakes, wanted.canary.weight > 0, contested);
        let mut write = self.write(&before, marks, record, &mut draft.object, api_version);
        if let Some(write) = &mut write {
            write.needs_trial = lore.shares == Shares::Untried && write.partial_mirrors > E::partial_mirrors(&before);
            draft.is_recorded = true;
            write.summary = answer::describe(&seen, &E::edit(&mut draft, &target.settings, &wanted)?);
        }
        let acknowledgement = Self::acknowledgement(&before, claim, lore);
        let Draft { own: mark, shortfall, .. } = draft;
        Ok(Finding { seen, acknowledgement, mark, write, shortfall, stakes, is_on_record, ..Finding::default() })
    }

    fn acknowledgement(object: &Object, claim: &Claim<E::Settings>, lore: &Lore) -> Acknowledgement {
        let wanted = &claim.wanted;
        let is_retreat = wanted.is_all_stable() || (claim.is_recovery && lore.fell_to == Some(wanted.canary.weight));
        match (E::acknowledgement(object, wanted), E::misgiving(object, wanted)) {
            (pending @ Acknowledgement::Pending(_), _) => pending,
            (_, Some(_)) if is_retreat => Acknowledgement::Unreported,
            (_, Some(reason)) => Acknowledgement::Pending(reason),
            (acknowledgement, None) => acknowledgement,
        }
    }

    fn let_go(&self) -> Result<Finding, Problem> {
        let Some(before) = self.store.unpack(self.key) else { return Ok(Finding::default()) };
        let (marks, api_version) = (Marks::read(&before.metadata), self.api_version()?);
        if self.is_left_over(&before) {
            return Ok(Finding { write: self.deletion(&before, api_version), ..Finding::default() });
        }
        let mut draft = self.draft(&before, &marks, api_version);
        E::release(&mut draft);
        if draft.manager().as_ref() == Some(self.rollout) {
            draft.object.metadata.annotations.remove(MANAGED_BY_ANNOTATION);
        }
        let write = self.write(&before, marks, Record::default(), &mut draft.object, api_version);
        let write = write.map(|write| Write { summary: "released".into(), ..write });
        Ok(Finding { write, ..Finding::default() })
    }

    pub fn odd_form(&self) -> Problem {
        Problem::Blocked(format!("{} has a form that the plugin cannot edit", self.key))
    }

    pub fn api_version(&self) -> Result<&'static str, Problem> {
        let version = self.store.version(self.key.kind, &self.key.namespace);
        version.map_err(|reason| Problem::Blocked(format!("{} cannot be read: {reason}", self.key)))
    }

    pub fn draft(&self, object: &Object, marks: &Marks, version: &'static str) -> Draft {
        let mut own = marks.get(self.rollout).map(|record| record.mark.clone()).unwrap_or_default();
        let (is_recorded, mut others) = (own != Mark::default(), marks.others(self.rollout));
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
            exists: true,
            source: None,
            version,
        }
    }

    pub fn write(
        &self,
        before: &Object,
        marks: Marks,
        record: Record,
        after: &mut Object,
        api_version: &'static str,
    ) -> Option<Write> {
        let stored = marks.get(self.rollout);
        let has_told = stored.is_some_and(|stored| stored.contested)
            || self.claims.lore(self.rollout, self.key).is_some_and(|lore| lore.has_told_of_contest);
        let tells_of_contest = record.contested && !has_told;
        if after == before && !record.calls_for_a_write(stored) && !tells_of_contest {
            return None;
        }
        marks.write(self.rollout, record, &mut after.metadata);
        let write = self.plain_write(Edit::Patch(patch::between(before, after)), before, api_version);
        Some(Write { partial_mirrors: E::partial_mirrors(after), tells_of_contest, ..write })
    }

    pub fn plain_write(&self, edit: Edit, before: &Object, api_version: &'static str) -> Write {
        Write {
            edit,
            summary: String::new(),
            api_version,
            resource_version: self.store.resource_version(self.key),
            generation: before.metadata.generation,
            partial_mirrors: 0,
            needs_trial: false,
            tells_of_contest: false,
        }
    }
}
