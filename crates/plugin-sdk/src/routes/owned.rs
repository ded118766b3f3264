//! Reviews an object that a Rollout owns, and which therefore comes and goes.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::answer;
use super::claims::Claim;
use super::editor::{Acknowledgement, Draft, Ownership, Pick, Problem, RouteEditor, Target};
use super::kind::Key;
use super::marks::{Mark, Marks, Record};
use super::object::Object;
use super::review::{Edit, Finding, Reviewer, Write};

pub(super) fn source_and_copy<E: RouteEditor>(target: &Target<E::Settings>) -> Option<(Key, Key)> {
    let Pick::Name(name) = &target.pick else { return None };
    let key = |name: &str| Key::new(target.kind, &target.namespace, name);
    Some((key(&E::ownership(&target.settings)?.source?), key(name)))
}

impl<E: RouteEditor> Reviewer<'_, E> {
    pub fn edit_owned(
        &self,
        target: &Target<E::Settings>,
        claim: &Claim<E::Settings>,
        ownership: &Ownership,
    ) -> Result<Finding, Problem> {
        let api_version = self.api_version()?;
        let is_ours = |it: &Object| it.metadata.controller().map_or(ownership.adopts, |owner| owner.uid == claim.uid);
        let stored = self.store.unpack(self.key).filter(is_ours);
        let before = stored.clone().unwrap_or_else(|| Object { spec: json!({}), ..Object::default() });
        let source = claim.source_of(self.key).and_then(|source| self.store.unpack(source));
        if source.iter().chain([&before]).any(|object| object.spec.is_string()) {
            return Err(self.odd_form());
        }
        let marks = Marks::read(&before.metadata);
        let mut draft = Draft { exists: stored.is_some(), source, ..self.draft(&before, &marks, api_version) };
        if stored.is_none() {
            draft.own = Mark::default();
        }
        let seen = E::edit(&mut draft, &target.settings, &claim.wanted)?;

        // Its owner says whose it is, so it needs no stakes.
        let record = Record::new(draft.own.clone(), &BTreeSet::new(), false, false);
        let is_going = before.metadata.deletion_timestamp.is_some();
        let write = match (stored.is_some(), draft.exists) {
            (false, false) => None,
            (false, true) if self.store.get(self.key).is_some() => {
                return Err(Problem::Blocked(format!("{} exists, and does not belong to this Rollout", self.key)));
            }
            (false, true) => {
                marks.write(self.rollout, record, &mut draft.object.metadata);
                let manifest = self.manifest(&draft.object, api_version, &claim.uid);
                Some(Write {
                    summary: "created".into(),
                    ..self.plain_write(Edit::Create(manifest), &before, api_version)
                })
            }
            (true, false) if !is_going => self.deletion(&before, api_version),
            // One that a finalizer keeps may still carry traffic.
            (true, _) => match self.write(&before, marks, record, &mut draft.object, api_version) {
                Some(write) => {
                    let after = E::edit(&mut draft, &target.settings, &claim.wanted)?;
                    Some(Write { summary: answer::describe(&seen, &after), ..write })
                }
                None => None,
            },
        };
        let acknowledgement = match &stored {
            Some(_) if is_going => Acknowledgement::Pending("is being deleted, and waits for a finalizer".into()),
            Some(stored) => E::acknowledgement(stored, &claim.wanted),
            None => Acknowledgement::Unreported,
        };
        let is_adopted = stored.is_some_and(|it| it.metadata.controller().is_none());
        let Draft { own: mark, shortfall, .. } = draft;
        Ok(Finding { seen, acknowledgement, mark, write, shortfall, is_adopted, ..Finding::default() })
    }

    /// Whether an object that the Rollout no longer wants is its own.
    pub fn is_left_over(&self, object: &Object) -> bool {
        let is_adopted = self.claims.lore(self.rollout, self.key).is_some_and(|lore| lore.is_adopted);
        E::CREATES_OBJECTS
            && (object.metadata.rollout().as_ref() == Some(self.rollout)
                || (is_adopted && object.metadata.controller().is_none()))
    }

    /// None if it is being deleted already.
    pub fn deletion(&self, object: &Object, api_version: &'static str) -> Option<Write> {
        let write = self.plain_write(Edit::Delete { uid: object.metadata.uid.clone() }, object, api_version);
        object.metadata.deletion_timestamp.is_none().then(|| Write { summary: "deleted".into(), ..write })
    }

    fn manifest(&self, object: &Object, api_version: &str, owner_uid: &str) -> Value {
        let owner = json!({
            "apiVersion": "argoproj.io/v1alpha1",
            "kind": "Rollout",
            "name": self.rollout.name,
            "uid": owner_uid,
            "controller": true,
            "blockOwnerDeletion": true,
        });
        json!({
            "apiVersion": self.key.kind.resource(api_version).api_version,
            "kind": self.key.kind.name,
            "metadata": {
                "name": self.key.name,
                "labels": object.metadata.labels,
                "annotations": object.metadata.annotations,
                "ownerReferences": [owner],
            },
            "spec": object.spec,
        })
    }
}
