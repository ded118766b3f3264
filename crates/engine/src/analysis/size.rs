//! Keeps a status small enough to be stored. etcd takes 1.5 MiB for the whole object.

use rollweir_api::StringMap;
use rollweir_api::analysis::{Measurement, MetricResult};

use super::jobs::{NAME_KEY, NAMESPACE_KEY};
use super::metric_spec::MAX_NAME_BYTES;

const MAX_STATUS_BYTES: usize = 500_000;
/// Leaves the rest to the metadata.
const MAX_SPEC_AND_STATUS_BYTES: usize = 1_250_000;
/// Of the message of a run, an Experiment or a part of one.
const MAX_MESSAGE_BYTES: usize = 2048;
/// The field names, times and counts of a measurement or a result.
const FIXED_BYTES: usize = 250;

pub(super) fn status_room(spec_bytes: usize) -> usize {
    MAX_SPEC_AND_STATUS_BYTES.saturating_sub(spec_bytes).min(MAX_STATUS_BYTES)
}

/// The most that the API server's JSON takes for this text. It escapes HTML's marks too.
pub(super) fn stored_bytes(text: &str) -> usize {
    text.chars().map(stored_width).sum()
}

fn stored_width(character: char) -> usize {
    match character {
        '"' | '\\' | '\n' | '\r' | '\t' => 2,
        ..' ' | '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => 6,
        _ => character.len_utf8(),
    }
}

pub(crate) fn brief(mut message: String) -> String {
    cut(&mut message, MAX_MESSAGE_BYTES);
    message
}

fn cut(text: &mut String, bytes: usize) {
    if text.len() * 6 <= bytes || stored_bytes(text) <= bytes {
        return;
    }
    let mut total = "...".len();
    let end = text.char_indices().find(|(_, character)| {
        total += stored_width(*character);
        total > bytes
    });
    text.truncate(end.map_or(0, |(at, _)| at));
    text.push_str(if text.is_empty() { "" } else { "..." });
    text.shrink_to_fit();
}

/// A metric's `share` of the status holds its name and one measurement. What is left has six equal parts: two for the
/// value, and one each for the message and the metadata of the measurement and of the result.
fn part_of(share: usize) -> usize {
    share.saturating_sub(2 * FIXED_BYTES + MAX_NAME_BYTES) / 6
}

pub(super) fn fit_measurement(measurement: &mut Measurement, share: usize) {
    cut(&mut measurement.value, 2 * part_of(share));
    cut(&mut measurement.message, part_of(share));
    fit_metadata(&mut measurement.metadata, part_of(share));
}

/// Cuts the texts, and drops the oldest measurements that are beyond `share` or `retention`.
pub(super) fn fit_result(result: &mut MetricResult, share: usize, retention: usize) {
    cut(&mut result.message, part_of(share));
    fit_metadata(&mut result.metadata, part_of(share));
    let own = FIXED_BYTES + stored_bytes(&result.name) + stored_bytes(&result.message) + weight(&result.metadata);
    let totals = result.measurements.iter_mut().rev().take(retention).scan(own, |total, it| {
        fit_measurement(it, share);
        *total += FIXED_BYTES + stored_bytes(&it.value) + stored_bytes(&it.message) + weight(&it.metadata);
        Some(*total)
    });
    let kept = totals.take_while(|total| *total <= share).count().max(1);
    result.measurements.drain(..result.measurements.len().saturating_sub(kept));
}

/// A Job is found by its name, so that stays whole.
fn fit_metadata(metadata: &mut StringMap, bytes: usize) {
    if weight(metadata) > bytes {
        let each = bytes / metadata.iter().count();
        let fitted = metadata.iter().map(|(key, text)| {
            let mut text = text.to_owned();
            if ![NAME_KEY, NAMESPACE_KEY].contains(&key) {
                cut(&mut text, each);
            }
            (key, text)
        });
        *metadata = fitted.collect();
    }
}

fn weight(metadata: &StringMap) -> usize {
    metadata.iter().map(|(_, text)| stored_bytes(text)).sum()
}
