//! Turns what a plugin asks for and what the operator allows into a grant.

use crate::config::{Mode, PluginBudget, Rate, SLOWEST_QPS};

/// What a plugin states in its offer.
#[derive(Clone, Debug, PartialEq)]
pub struct Needs {
    pub modes: Vec<Mode>,
    pub needed_qps: f64,
    /// Zero means as much as there is.
    pub wanted_qps: f64,
}

/// What a plugin is told: a ceiling when pooled, its own rate when reserved.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grant {
    pub mode: Mode,
    pub rate: Rate,
}

/// A grant, and how the pool treats its holder under contention.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Terms {
    pub grant: Grant,
    pub min_qps: f64,
    pub weight: f64,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("it cannot keep to a {} budget; remove budget.mode from its config", .0.as_str())]
    Mode(Mode),
    #[error("it needs a reserved budget and none is left; give it mode: reserved, maxQps and burst in the config")]
    NothingLeft,
    #[error("it has no limiter of its own; give it `budget: {{mode: metered}}` in the config")]
    NotMetered,
}

/// Settles the terms of the plugin whose limits are `own`, one of `all`, which have passed [`crate::validate`].
///
/// The result depends on no other plugin's offer, so the grants fit the total whichever plugins are running.
pub fn negotiate(total: Rate, all: &[PluginBudget], own: &PluginBudget, needs: &Needs) -> Result<Terms, Refusal> {
    let preferred = if needs.modes.contains(&Mode::Pooled) { Mode::Pooled } else { Mode::Reserved };
    let mode = own.mode.unwrap_or(preferred);
    if mode != Mode::Metered && !needs.modes.contains(&mode) {
        return Err(if needs.modes == [Mode::Metered] { Refusal::NotMetered } else { Refusal::Mode(mode) });
    }
    let affordable = affordable(total, all, own);
    let wanted = usable(needs.wanted_qps).map(|wanted| wanted.max(own.min_qps.unwrap_or(0.0)));
    let ceiling = [own.max_qps, wanted].into_iter().flatten().fold(total.qps, f64::min);
    let (rate, min_qps) = match mode {
        Mode::Pooled | Mode::Metered => {
            let default_burst = if ceiling < total.qps { one_second_of(ceiling) } else { total.burst };
            let needed = usable(needs.needed_qps).unwrap_or(0.0).min(affordable.qps).min(ceiling);
            let burst = own.burst.unwrap_or(default_burst).min(total.burst);
            (Rate { qps: ceiling, burst }, own.min_qps.unwrap_or(needed))
        }
        Mode::Reserved => {
            let qps = ceiling.min(affordable.qps);
            (Rate { qps, burst: own.burst.unwrap_or(one_second_of(qps)).min(affordable.burst) }, qps)
        }
    };
    if rate.qps < SLOWEST_QPS || rate.burst == 0 {
        return Err(Refusal::NothingLeft);
    }
    Ok(Terms { grant: Grant { mode, rate }, min_qps, weight: own.weight.unwrap_or(1.0) })
}

/// What the config promises this plugin, plus one process's share of what it promises nobody.
fn affordable(total: Rate, all: &[PluginBudget], own: &PluginBudget) -> Rate {
    let promises = || all.iter().map(PluginBudget::promised).chain([total.controller_minimum()]);
    let spare_qps = (total.qps - promises().map(|rate| rate.qps).sum::<f64>()).max(0.0);
    let spare_burst = promises().fold(total.burst, |left, rate| left.saturating_sub(rate.burst));
    let processes = u32::try_from(all.len() + 1).unwrap_or(u32::MAX);
    let own = own.promised();
    Rate { qps: own.qps + spare_qps / f64::from(processes), burst: own.burst + spare_burst / processes }
}

fn usable(offered_qps: f64) -> Option<f64> {
    (offered_qps.is_finite() && offered_qps > 0.0).then(|| offered_qps.max(SLOWEST_QPS))
}

fn one_second_of(qps: f64) -> u32 {
    qps.ceil() as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOTAL: Rate = Rate { qps: 41.0, burst: 81 };

    fn needs(modes: &[Mode], wanted_qps: f64) -> Needs {
        Needs { modes: modes.to_vec(), needed_qps: 1.0, wanted_qps }
    }

    fn alone(own: PluginBudget, needs: &Needs) -> Result<Terms, Refusal> {
        negotiate(TOTAL, &[own], &own, needs)
    }

    #[test]
    fn by_default_a_plugin_is_pooled_and_may_use_everything() {
        let terms = alone(PluginBudget::default(), &needs(&[Mode::Reserved, Mode::Pooled], 0.0)).unwrap();
        assert_eq!(terms, Terms { grant: Grant { mode: Mode::Pooled, rate: TOTAL }, min_qps: 1.0, weight: 1.0 });
    }

    #[test]
    fn the_operators_limits_outrank_the_offer() {
        let own = PluginBudget { max_qps: Some(0.5), ..Default::default() };
        let terms = alone(own, &needs(&[Mode::Pooled], 30.0)).unwrap();
        assert_eq!((terms.grant.rate, terms.min_qps), (Rate { qps: 0.5, burst: 1 }, 0.5));
    }

    #[test]
    fn an_unconfigured_reservation_is_what_is_wanted_up_to_an_equal_share() {
        let rate = |wanted| alone(PluginBudget::default(), &needs(&[Mode::Reserved], wanted)).unwrap().grant.rate;
        assert_eq!(rate(2.0), Rate { qps: 2.0, burst: 2 });
        for greedy in [0.0, 1e9, f64::NAN, -1.0] {
            assert_eq!(rate(greedy), Rate { qps: 20.0, burst: 20 });
        }
    }

    #[test]
    fn a_mode_that_the_plugin_lacks_is_refused() {
        let own = PluginBudget { mode: Some(Mode::Pooled), ..Default::default() };
        assert_eq!(alone(own, &needs(&[Mode::Reserved], 0.0)), Err(Refusal::Mode(Mode::Pooled)));
    }

    #[test]
    fn any_plugin_can_be_metered_and_one_without_a_limiter_must_be() {
        let own = PluginBudget { mode: Some(Mode::Metered), ..Default::default() };
        assert_eq!(
            alone(own, &needs(&[Mode::Reserved], 0.0)).unwrap().grant,
            Grant { mode: Mode::Metered, rate: TOTAL }
        );
        assert_eq!(alone(PluginBudget::default(), &needs(&[Mode::Metered], 0.0)), Err(Refusal::NotMetered));
    }

    #[test]
    fn valid_limits_never_grant_away_the_controllers_minimum() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5_000 {
            let total = Rate { qps: 0.5 + random.f64() * 40.0, burst: random.u32(1..30) };
            let all: Vec<_> = (0..random.usize(1..4)).map(|_| any_budget(&mut random)).collect();
            if crate::validate(total, &all).is_err() {
                continue;
            }
            let offer = needs(if random.bool() { &[Mode::Reserved] } else { &[Mode::Reserved, Mode::Pooled] }, 0.0);
            let terms: Vec<_> = all.iter().filter_map(|own| negotiate(total, &all, own, &offer).ok()).collect();
            let promised: f64 = terms.iter().map(|terms| terms.min_qps).sum();
            let reserved = terms.iter().filter(|terms| terms.grant.mode == Mode::Reserved);
            assert!(promised + total.controller_minimum().qps <= total.qps + 1e-6, "{total:?} {all:?}");
            assert!(reserved.map(|terms| terms.grant.rate.burst).sum::<u32>() < total.burst, "{total:?} {all:?}");
        }
    }

    fn any_budget(random: &mut fastrand::Rng) -> PluginBudget {
        PluginBudget {
            mode: [None, Some(Mode::Pooled), Some(Mode::Reserved)][random.usize(..3)],
            min_qps: random.bool().then(|| 0.1 + random.f64() * 10.0),
            max_qps: random.bool().then(|| 0.1 + random.f64() * 20.0),
            burst: random.bool().then(|| random.u32(1..10)),
            weight: None,
        }
    }
}
