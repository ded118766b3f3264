//! The series of the release gates, computed at each scrape.

use std::fmt;
use std::sync::Weak;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::DescriptorEncoder;
use rollweir_releases::report::LimitReport;

use super::Releases;
use crate::key::Key;
use crate::metrics::Rows;

type Figure = fn(&LimitReport) -> Option<f64>;

const OF_LIMITS: [(&str, &str, Figure); 6] = [
    ("rollweir_release_limit_active", "Updates under way that a limit counts.", |it| Some(it.active as f64)),
    ("rollweir_release_limit_max_active", "A limit's maxActive.", |it| it.max_active.map(f64::from)),
    ("rollweir_release_limit_surge_pods", "Surge pods that a limit counts.", |it| Some(it.surge_pods as f64)),
    ("rollweir_release_limit_max_surge_pods", "A limit's maxSurgePods.", |it| it.max_surge_pods.map(f64::from)),
    ("rollweir_release_limit_waiting", "Updates in a limit's line.", |it| Some(it.waiting as f64)),
    ("rollweir_release_limit_halted", "1 while a limit's brake is on.", |it| Some(it.halted.is_some().into())),
];

#[derive(Debug)]
pub struct Series(pub Weak<Releases>);

impl Collector for Series {
    fn encode(&self, mut to: DescriptorEncoder) -> fmt::Result {
        let report = self.0.upgrade().map(|releases| releases.report()).unwrap_or_default();
        for (name, help, figure) in OF_LIMITS {
            let mut rows = Rows::gauge(&mut to, name, help)?;
            for (limit, value) in report.limits.iter().filter_map(|limit| Some((limit, figure(limit)?))) {
                rows.add(&[("limit", &limit.name), ("namespace", &limit.namespace)], value)?;
            }
        }
        let mut rows = Rows::gauge(&mut to, "rollweir_release_window_closed", "1 while a window is closed.")?;
        report.windows.iter().try_for_each(|window| rows.add(&[("window", &window.name)], window.closed))?;
        let help = "When a window next opens or closes.";
        let mut rows = Rows::gauge(&mut to, "rollweir_release_window_change_timestamp_seconds", help)?;
        for (window, time) in report.windows.iter().filter_map(|window| Some((window, window.until?))) {
            rows.add(&[("window", &window.name)], time.as_second() as f64)?;
        }
        Rows::gauge(&mut to, "rollweir_release_freezes", "Freezes in force.")?.add(&[], report.freezes.len() as f64)?;
        let mut rows = Rows::gauge(&mut to, "rollweir_rollout_place_in_line", "An update's place in a limit's line.")?;
        for (queued, place) in report.queued.iter().filter_map(|queued| Some((queued, queued.place?))) {
            rows.add_for(&Key::new(&queued.namespace, &queued.name), &[], place as f64)?;
        }
        Ok(())
    }
}
