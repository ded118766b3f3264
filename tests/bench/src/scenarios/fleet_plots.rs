//! The plots of a fleet's update.

use std::collections::BTreeMap;

use rollweir_tests::{Bound, Request};

use crate::bench::seconds_between;
use crate::fleet::Update;
use crate::plot::Plot;

pub fn requests(requests: &[Request], update: &Update, budget: Bound) -> Plot {
    let (step, steps) = grid(update, 80.0);
    let mut layers = BTreeMap::new();
    for request in requests {
        let rates = layers.entry(request.process.clone()).or_insert_with(|| vec![0.0; steps]);
        if let Some(rate) = rates.get_mut((seconds_between(update.began, request.at) / step) as usize) {
            *rate += 1.0 / step;
        }
    }
    Plot {
        title: format!("API requests a second, by process, during {} updates", update.finished.len()),
        step,
        layers: layers.into_iter().collect(),
        limit: Some((format!("budget: {} a second, burst {}", budget.qps, budget.burst), budget.qps)),
    }
}

pub fn finished(update: &Update) -> Plot {
    let (step, steps) = grid(update, 240.0);
    let done_by = |index: usize| {
        update.finished.partition_point(|&time| seconds_between(update.began, time) <= step * index as f64) as f64
    };
    Plot {
        title: format!("Rollouts finished, of {}", update.finished.len()),
        step,
        layers: vec![("old ReplicaSet at zero".to_owned(), (0..=steps).map(done_by).collect())],
        limit: None,
    }
}

/// A step of whole seconds, and how many of them cover the update: at most `most`.
fn grid(update: &Update, most: f64) -> (f64, usize) {
    let seconds = update.seconds_to(1.0).max(1.0);
    let step = (seconds / most).ceil();
    (step, (seconds / step).ceil() as usize)
}
