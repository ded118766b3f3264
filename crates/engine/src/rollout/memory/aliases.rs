//! Hashes that another controller stored for a template or steps that we hash differently.

use rollweir_api::ObjectMeta;

/// Holds `ours=theirs` pairs, because the evidence for one is gone as soon as the Rollout's generation moves.
pub const ALIASES_ANNOTATION: &str = "rollweir.io/hash-aliases";

/// A takeover adds two at most. More come only from an edit of the annotation.
const MAX_PAIRS: usize = 64;

#[derive(Clone, Debug, Default)]
pub struct Aliases {
    pairs: Vec<(String, String)>,
    /// Whether a pass has run. From then on the status is our own work, and no evidence.
    pub sealed: bool,
}

impl Aliases {
    pub fn load(&mut self, rollout: &ObjectMeta) {
        let stored = rollout.annotations.get(ALIASES_ANNOTATION).unwrap_or_default();
        for (ours, theirs) in stored.split(',').filter_map(|pair| pair.split_once('=')).take(MAX_PAIRS) {
            self.add(ours, theirs);
        }
    }

    pub fn add(&mut self, ours: &str, theirs: &str) {
        if !self.contains(ours, theirs) && self.pairs.len() < MAX_PAIRS {
            self.pairs.push((ours.to_owned(), theirs.to_owned()));
        }
    }

    pub fn contains(&self, ours: &str, theirs: &str) -> bool {
        self.pairs.iter().any(|pair| pair.0 == ours && pair.1 == theirs)
    }

    pub fn annotation(&self) -> Option<String> {
        let pairs: Vec<_> = self.pairs.iter().map(|(ours, theirs)| format!("{ours}={theirs}")).collect();
        (!pairs.is_empty()).then(|| pairs.join(","))
    }
}
