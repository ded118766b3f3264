//! Runs the engine against a fake cluster, router and user, on a fake clock, with seeded faults.
//!
//! `ROLLWEIR_STORIES` sets how many stories run, and `ROLLWEIR_SEED` the seed of the first. A failure prints its seed
//! and all that happened; `ROLLWEIR_STORIES=1` with that seed replays it. `ROLLWEIR_ROUGH=1` draws harder stories.

mod analysis;
mod cluster;
mod controller;
mod experiments;
mod fleet;
mod kubernetes;
mod overdue;
mod referee;
mod router;
mod sabotage;
mod scenarios;
mod step_plugin;
mod story;
mod surroundings;
mod user;
mod world;

use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use rollweir_engine::rollout::Start;
use sabotage::Sabotage;
use story::Story;
use world::World;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

fn play(seed: u64, sabotage: Option<Sabotage>, keep_log: bool) -> World {
    let story = if setting("ROLLWEIR_ROUGH", 0) > 0 { Story::rough(seed) } else { Story::random(seed) };
    let mut world = World::new(story, seed);
    world.controller.sabotage = sabotage;
    world.log = keep_log.then(Vec::new);
    world.play();
    world
}

/// Plays the seeds on all cores. `play` gives a story's writes, and what it broke.
fn sweep(count: u64, play: impl Fn(u64) -> (usize, Option<String>) + Sync, report: impl Fn(u64) -> String) {
    let first = setting("ROLLWEIR_SEED", 0);
    let (next, writes) = (AtomicU64::new(first), AtomicU64::new(0));
    let work = || {
        let seeds = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let broken = seeds.take_while(|seed| *seed < first + count).filter_map(|seed| {
            let (requests, violation) = play(seed);
            writes.fetch_add(requests as u64, Ordering::Relaxed);
            Some((seed, violation?))
        });
        broken.take(20).collect::<Vec<_>>()
    };
    let mut broken: Vec<_> = thread::scope(|scope| {
        let workers: Vec<_> =
            (0..thread::available_parallelism().map_or(1, usize::from)).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });
    broken.sort();
    if let Some((seed, _)) = broken.first() {
        panic!("{}\nbroken stories, by seed: {broken:#?}", report(*seed));
    }
    println!("{count} stories and {} writes kept the rules", writes.into_inner());
}

#[test]
fn every_story_keeps_the_rules_and_ends() {
    let outcome = |world: World| (world.requests.len(), world.violation);
    let report = |seed| play(seed, None, true).report();
    sweep(setting("ROLLWEIR_STORIES", 2000), |seed| outcome(play(seed, None, false)), report);
}

#[test]
fn every_fleet_keeps_to_its_gates_and_ends() {
    let outcome =
        |it: fleet::Fleet| (it.seats.iter().map(|seat| seat.world.requests.len()).sum(), it.violation().cloned());
    let report = |seed| fleet::play(seed, |_| {}, true).report();
    sweep(setting("ROLLWEIR_STORIES", 200), |seed| outcome(fleet::play(seed, |_| {}, false)), report);
}

#[test]
fn a_gate_that_is_ignored_is_caught() {
    let caught = |sabotage, fault: &str| {
        let breaks = |seed| fleet::play(seed, sabotage, false).violation().is_some_and(|it| it.contains(fault));
        assert!((0..500).any(breaks), "never: {fault}");
    };
    caught(|it| it.iter_mut().for_each(|it| it.start = Start::Granted), "maxActive is exceeded");
    caught(|it| it.iter_mut().for_each(|it| it.start = Start::Granted), "maxSurgePods is exceeded");
    caught(|it| it.iter_mut().for_each(|it| it.start = Start::Granted), "started in a closed window");
    caught(|it| it.iter_mut().for_each(|it| it.closed = None), "the share rose");
    caught(|it| it.iter_mut().for_each(|it| it.lockstep = None), "began with");
}

#[test]
fn a_broken_ordering_is_caught() {
    let cases = [
        (Sabotage::WeightBeforePods, "A"),
        (Sabotage::WeightBeforeSettling, "A"),
        (Sabotage::PodsBeforeDelay, "B"),
        (Sabotage::UnguardedStatus, "D"),
        (Sabotage::ErrorsPass, "J"),
    ];
    for (sabotage, rule) in cases {
        let breaks_rule = |seed| play(seed, Some(sabotage), false).violation.is_some_and(|it| it.starts_with(rule));
        assert!((0..2000).any(breaks_rule), "{sabotage:?} never broke rule {rule}");
    }
}
