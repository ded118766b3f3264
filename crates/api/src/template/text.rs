//! A template's JSON, which may be kept as its differences from another's. A Rollout's revisions differ in little.

use std::borrow::Cow;
use std::ops::Range;

use ecow::EcoString;

use crate::RawJson;

/// Keys are sorted, so this parts the labels, of which the hash always differs, from the containers.
const SPEC: &str = ",\"spec\":{";
/// Differences beyond this fraction of the text are not worth keeping another text alive for.
const LARGEST_SHARE: usize = 4;

#[derive(Clone, Default)]
pub struct Text {
    base: RawJson,
    /// In order: a range of `base`, and what stands in its place.
    edits: Box<[(Range<usize>, EcoString)]>,
}

impl Text {
    pub fn new(json: RawJson) -> Self {
        Self { base: json, edits: Box::default() }
    }

    pub fn get(&self) -> Cow<'_, str> {
        let mut text = Cow::Borrowed(self.base.as_str());
        self.edits.iter().rev().for_each(|(range, with)| text.to_mut().replace_range(range.clone(), with));
        text
    }

    /// The same text on the other's base, if they are much alike.
    pub fn beside(&self, other: &Self) -> Option<Self> {
        let (own, base) = (self.get(), other.base.as_str());
        let [(own_head, own_tail), (head, tail)] =
            [&*own, base].map(|text| text.split_at(text.find(SPEC).unwrap_or(0)));
        let edits = [difference(0, head, own_head), difference(head.len(), tail, own_tail)];
        let size: usize = edits.iter().flatten().map(|(_, with)| with.len()).sum();
        (size <= own.len() / LARGEST_SHARE)
            .then(|| Self { base: other.base.clone(), edits: edits.into_iter().flatten().collect() })
    }
}

/// What lies between their common beginning and their common end. `from` starts at `offset` in its text.
fn difference(offset: usize, from: &str, to: &str) -> Option<(Range<usize>, EcoString)> {
    let is_same = |(left, right): &(u8, u8)| left == right;
    let start = from.floor_char_boundary(from.bytes().zip(to.bytes()).take_while(is_same).count());
    let common_end = from[start..].bytes().rev().zip(to[start..].bytes().rev()).take_while(is_same).count();
    let end = from.ceil_char_boundary(from.len() - common_end);
    (from != to).then(|| (offset + start..offset + end, to[start..to.len() - (from.len() - end)].into()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn any_text_reads_the_same_beside_any_other() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut text = || {
            let mut word = || -> String {
                (0..random.usize(..4)).map(|_| random.choice(["a", "é", "ê", "ѩ", "😀", "\""]).unwrap()).collect()
            };
            Text::new((&json!({"metadata": {"hash": word()}, "spec": {"env": "x".repeat(60), "image": word()}})).into())
        };
        let mut last = text();
        for _ in 0..5000 {
            let next = text();
            last = next.beside(&last).unwrap();
            assert_eq!(last.get(), next.get());
        }
        assert!(Text::new((&json!({"spec": {"env": "y".repeat(60)}})).into()).beside(&last).is_none());
    }
}
