//! The objects that a command acts on, named as kubectl names them: `NAME`, `TYPE NAME` or `TYPE/NAME`.

use anyhow::{Result, anyhow, bail};
use clap::Args;
pub use rollweir_access::parse_name;
use rollweir_api::{ResourceKind, names};

#[derive(Args)]
pub struct Subjects {
    /// NAME, TYPE NAME or TYPE/NAME; the type defaults to rollout
    #[arg(required = true, value_name = "NAME")]
    words: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub struct Subject {
    pub kind: ResourceKind,
    pub name: String,
}

impl From<Vec<String>> for Subjects {
    fn from(words: Vec<String>) -> Self {
        Self { words }
    }
}

impl Subjects {
    pub fn all(&self, allowed: &[ResourceKind]) -> Result<Vec<Subject>> {
        // A lone word is a name even if it is also a type: a Rollout may well be called "rollout".
        let (kind, names) = match self.words.as_slice() {
            [first, names @ ..] if !names.is_empty() => parse_kind(first).map(|kind| (kind, names)).ok(),
            _ => None,
        }
        .unwrap_or((ResourceKind::Rollout, &self.words));
        names.iter().map(|word| Subject::parse(word, kind, allowed)).collect()
    }

    pub fn one(&self, allowed: &[ResourceKind]) -> Result<Subject> {
        let [subject] = self.all(allowed)?.try_into().map_err(|_| anyhow!("this command takes one object"))?;
        Ok(subject)
    }

    pub fn one_rollout(&self) -> Result<String> {
        Ok(self.one(&[ResourceKind::Rollout])?.name)
    }
}

impl Subject {
    fn parse(word: &str, default_kind: ResourceKind, allowed: &[ResourceKind]) -> Result<Self> {
        let (kind, name) = match word.split_once('/') {
            Some((kind, name)) => (parse_kind(kind)?, name),
            None => (default_kind, word),
        };
        if !allowed.contains(&kind) {
            let forms: Vec<_> = allowed.iter().map(|kind| format!("`{} NAME`", kind.name().to_lowercase())).collect();
            bail!("this command takes {}", forms.join(" or "));
        }
        Ok(Self { kind, name: parse_name(name)? })
    }
}

pub fn parse_kind(word: &str) -> Result<ResourceKind> {
    let bare = word.strip_suffix(&format!(".{}", names::GROUP)).unwrap_or(word);
    let is_called = |kind: &ResourceKind| {
        [kind.name(), kind.plural(), kind.short_name()].iter().any(|name| name.eq_ignore_ascii_case(bare))
    };
    let kind = ResourceKind::ALL.into_iter().find(is_called);
    kind.ok_or_else(|| anyhow!("unknown type {word:?}: use rollout, experiment or analysisrun"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(typed: &str) -> Result<Vec<String>> {
        let subjects = Subjects::from(typed.split(' ').map(str::to_owned).collect::<Vec<_>>());
        let all = subjects.all(&[ResourceKind::Rollout, ResourceKind::Experiment])?;
        Ok(all.into_iter().map(|subject| format!("{}/{}", subject.kind.name(), subject.name)).collect())
    }

    #[test]
    fn takes_every_form_that_kubectl_does() {
        for typed in ["web", "rollout web", "ro web", "Rollouts/web", "rollout.argoproj.io/web"] {
            assert_eq!(parse(typed).unwrap(), ["Rollout/web"]);
        }
        assert_eq!(parse("exp a ro/b").unwrap(), ["Experiment/a", "Rollout/b"]);
        assert_eq!(parse("rollout").unwrap(), ["Rollout/rollout"]);
    }

    #[test]
    fn refuses_other_types_and_what_is_not_a_name() {
        for typed in ["deployment/web", "analysisrun web", "ro/", "ro/web/status", "web?watch=1", ".."] {
            assert!(parse(typed).is_err(), "{typed}");
        }
    }
}
