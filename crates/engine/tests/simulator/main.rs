//! Runs the engine against a fake cluster, router and user, on a fake clock, with seeded faults.
//!
//! `ROLLWEIR_STORIES` sets how many stories run, and `ROLLWEIR_SEED` the seed of the first. A failure prints its seed
//! and all that happened; `ROLLWEIR_STORIES=1` with that seed replays it.

mod analysis;
mod cluster;
mod controller;
mod kubernetes;
mod overdue;
mod referee;
mod router;
mod scenarios;
mod story;
mod user;
mod world;

use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use controller::Sabotage;
use story::Story;
use world::World;

/// One more draw turns a seed into another story, so lower seeds keep theirs.
const FIRST_SEED_WITH_SLOW_WRITES: u64 = 1_000_000;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

fn play(seed: u64, sabotage: Option<Sabotage>, keep_log: bool) -> World {
    let has_slow_writes = seed >= FIRST_SEED_WITH_SLOW_WRITES;
    let mut world = World::new(Story { has_slow_writes, ..Story::random(seed) }, seed);
    world.controller.sabotage = sabotage;
    world.log = keep_log.then(Vec::new);
    world.play();
    world
}

#[test]
fn every_story_keeps_the_rules_and_ends() {
    let (first, count) =
        (setting("ROLLWEIR_SEED", FIRST_SEED_WITH_SLOW_WRITES - 1000), setting("ROLLWEIR_STORIES", 2000));
    let (next, writes) = (AtomicU64::new(first), AtomicU64::new(0));
    let work = || {
        let seeds = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let broken = seeds.take_while(|seed| *seed < first + count).filter_map(|seed| {
            let world = play(seed, None, false);
            writes.fetch_add(world.requests.len() as u64, Ordering::Relaxed);
            Some((seed, world.violation?))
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
        panic!("{}\nbroken stories, by seed: {broken:#?}", play(*seed, None, true).report());
    }
    println!("{count} stories and {} writes kept the rules", writes.into_inner());
}

#[test]
fn rare_stories_keep_the_rules() {
    let stories = [
        (2_967, "a restart meets pods that are ready and not yet available"),
        (25_762, "the reply to an eviction is lost just before an abort shrinks the canary"),
        (27_839, "the reply to a scale-down is lost just before a restart's eviction"),
        (42_065, "the active Service is repaired while its revision is too small"),
        (48_246, "a restart, an abort and a retry come before any route is confirmed"),
        (50_303, "the reply to an eviction is lost just before weight returns to that revision"),
        (57_121, "a route's state is in doubt while a pause keeps the pods too few for any weight"),
        (60_188, "the pods of a restart trail their ReplicaSet's status at a scale-down"),
        (63_638, "a weight is written, and is no longer safe to repeat when it is acknowledged"),
        (82_975, "a subset's move is sent again when its pods no longer suffice"),
        (99_094, "a restart begins just before a third revision"),
        (103_299, "the reply to a canary's scale-down is lost just before its weight rises"),
        (115_407, "a router that reports nothing is restarted at a header step that a pause holds open"),
        (123_624, "the stable revision grows while the weight leaves a canary that is scaled to zero"),
        (265_681, "an abort and a promotion cross, and leave both a weight and a hash in doubt"),
    ];
    for (seed, story) in stories {
        assert_eq!(play(seed, None, false).violation, None, "{story}");
    }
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
