//! A scenario's figures: for the terminal, as JSON and as plots.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::json;

use crate::Settings;
use crate::plot::Plot;
use crate::scenarios::Selection;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    figures: Vec<Figure>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub requests_per_update: BTreeMap<String, f64>,
    #[serde(skip)]
    pub plots: Vec<(&'static str, Plot)>,
}

#[derive(Serialize)]
pub struct Measured {
    pub controller: String,
    #[serde(flatten)]
    pub report: Report,
}

#[derive(Serialize)]
pub struct Figure {
    name: String,
    /// Not a number, which JSON shows as null, if the controller does not tell it.
    value: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<Target>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
enum Target {
    AtMost(f64),
    AtLeast(f64),
}

impl Report {
    /// The name ends in the unit, unless the figure is a count.
    pub fn add(&mut self, name: impl Into<String>, value: f64) -> &mut Figure {
        self.figures.push_mut(Figure { name: name.into(), value, target: None })
    }
}

impl Figure {
    pub fn at_most(&mut self, limit: f64) {
        self.target = Some(Target::AtMost(limit));
    }

    pub fn at_least(&mut self, limit: f64) {
        self.target = Some(Target::AtLeast(limit));
    }

    fn verdict(&self) -> String {
        let (words, limit, met) = match self.target {
            None => return String::new(),
            Some(Target::AtMost(limit)) => ("at most", limit, self.value <= limit),
            Some(Target::AtLeast(limit)) => ("at least", limit, self.value >= limit),
        };
        format!("  {words} {limit}: {}", if met { "met" } else { "MISSED" })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for figure in &self.figures {
            writeln!(f, "  {:<62}{:>9.2}{}", figure.name, figure.value, figure.verdict())?;
        }
        for (kind, count) in &self.requests_per_update {
            writeln!(f, "    {kind:<60}{count:>9.2}  per update")?;
        }
        Ok(())
    }
}

/// Writes `<scenario>.json`, and `<scenario>-<controller>-<plot>.svg`.
pub fn write(folder: &Path, selection: Selection, settings: &Settings, results: &[Measured]) -> Result<()> {
    let save = |name: String, text: String| {
        std::fs::write(folder.join(&name), text).with_context(|| format!("cannot write {name} in {}", folder.display()))
    };
    let scenario = selection.name();
    for Measured { controller, report } in results {
        for (name, plot) in &report.plots {
            save(format!("{scenario}-{controller}-{name}.svg"), plot.to_svg())?;
        }
    }
    let document = json!({
        "scenario": scenario,
        "size": selection.size,
        "settings": settings,
        "cores": std::thread::available_parallelism()?.get(),
        "releaseBuild": !cfg!(debug_assertions),
        "results": results,
    });
    save(format!("{scenario}.json"), format!("{document:#}\n"))
}
