//! Looks at the cluster, the real traffic and the audit log, and describes them.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use anyhow::Result;
use rollweir_tests::{AuditLog, SteadyTraffic, Tally, World};

use crate::BUDGET;
use crate::apps::{BAD_VERSION, ON_GATEWAY, ON_ISTIO};
use crate::frame::{Frame, Line, Tone, bar, label, row, words};
use crate::release::Release;

/// The traffic bar covers this many frames.
const RECENT_FRAMES: usize = 6;
const HISTORY_LINES: usize = 6;
const PLAIN_TOTALS_PERIOD: Duration = Duration::from_secs(8);

pub struct Scene<'a> {
    world: &'a World,
    began: Instant,
    audit: AuditLog,
    traffic: SteadyTraffic,
    recent: VecDeque<Tally>,
    headlines: BTreeMap<&'static str, String>,
    history: Vec<String>,
    totals_told: u32,
    /// Failed requests that the bad version did not answer.
    pub dropped: usize,
    /// The last frame in which the bad version had traffic.
    pub highlight: Option<Frame>,
}

impl<'a> Scene<'a> {
    pub fn new(world: &'a World) -> Self {
        Self {
            world,
            began: Instant::now(),
            audit: world.audit(),
            traffic: world.gateway(ON_GATEWAY).steady(),
            recent: VecDeque::new(),
            headlines: BTreeMap::new(),
            history: Vec::new(),
            totals_told: 1,
            dropped: 0,
            highlight: None,
        }
    }

    pub async fn look(&mut self) -> Result<Frame> {
        let shop = Release::read(self.world, ON_GATEWAY, "Gateway API", "HTTPRoute").await;
        let cart = Release::read(self.world, ON_ISTIO, "Istio", "VirtualService").await;
        let (answered, budget) = (self.answered().await?, self.budget()?);
        let mut news: Vec<String> = [&shop, &cart].into_iter().filter_map(|release| self.record(release)).collect();
        if self.began.elapsed() > PLAIN_TOTALS_PERIOD * self.totals_told {
            self.totals_told += 1;
            news.push(format!("       {}", words(&answered)));
            news.push(format!("       budget: {}", budget.iter().map(words).collect::<Vec<_>>().join("; ")));
        }

        let mut lines = shop.lines();
        lines.push(self.recent_traffic(&shop));
        lines.push(answered);
        lines.push(Line::new());
        lines.extend(cart.lines());
        lines.push(Line::new());
        let heading = format!("One API budget of {} requests a second, as the audit log saw it", BUDGET.qps);
        lines.push(vec![(Tone::Heading, heading)]);
        lines.extend(budget);
        lines.push(Line::new());
        let latest = &self.history[self.history.len().saturating_sub(HISTORY_LINES)..];
        lines.extend(latest.iter().map(|line| vec![(Tone::Faint, line.clone())]));

        let frame = Frame { lines, news };
        if shop.canary == BAD_VERSION && shop.weight > 0 {
            self.highlight = Some(frame.clone());
        }
        Ok(frame)
    }

    /// Adds a line to the history if the app's weights or state have changed.
    fn record(&mut self, release: &Release) -> Option<String> {
        let headline = format!("{}  {:<20} {}", release.app, release.weights(), release.state.1);
        if self.headlines.insert(release.app, headline.clone()).as_ref() == Some(&headline) {
            return None;
        }
        Some(self.history.push_mut(format!("{:>3} s  {headline}", self.began.elapsed().as_secs())).clone())
    }

    fn recent_traffic(&mut self, shop: &Release) -> Line {
        let latest = self.traffic.take();
        self.dropped += latest.failures.iter().filter(|answer| answer.version != BAD_VERSION).count();
        self.recent.truncate(RECENT_FRAMES - 1);
        self.recent.push_front(latest);
        let sum = |count: &dyn Fn(&Tally) -> f64| self.recent.iter().map(count).sum::<f64>();
        let (total, failed) = (sum(&|tally| tally.total().into()), sum(&|tally| tally.failures.len() as f64));
        let stable = sum(&|tally| tally.versions.get(&shop.stable).copied().unwrap_or(0).into());
        let parts = [(Tone::Stable, stable), (Tone::Canary, total - stable - failed), (Tone::Bad, failed)];
        row("traffic", bar(&parts), format!("through Traefik, {:.0}% failing", 100.0 * failed / total.max(1.0)))
    }

    async fn answered(&self) -> Result<Line> {
        let mut totals = BTreeMap::<_, u64>::new();
        for answered in self.world.sandbox.answered(&self.world.namespace).await? {
            *totals.entry((answered.version, answered.code)).or_default() += answered.count;
        }
        let span = |((version, code), count)| match code {
            200 => (Tone::Plain, format!("{count} by {version}   ")),
            _ => (Tone::Bad, format!("{count} errors by {version}   ")),
        };
        Ok([label("answered")].into_iter().chain(totals.into_iter().map(span)).collect())
    }

    fn budget(&mut self) -> Result<Vec<Line>> {
        let requests = self.audit.requests()?;
        let line = |(name, process): (&str, &str)| {
            let own = requests.iter().filter(|request| request.process == process).count() as f64;
            let share = 100.0 * own / requests.len().max(1) as f64;
            let parts = [(Tone::Good, share), (Tone::Faint, 100.0 - share)];
            row(name, bar(&parts), format!("{own:>3} requests, {share:.0}%"))
        };
        let gateway_plugin = ("gateway-api", "rollweir-plugin-gateway-api");
        Ok([("controller", "rollweir"), gateway_plugin, ("istio", "rollweir-plugin-istio")].map(line).into())
    }
}
