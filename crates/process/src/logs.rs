//! Text or JSON logs on standard error, with the object's name on each line.

use std::io::{IsTerminal, stderr};

use clap::ValueEnum;
use tracing::Span;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// The log flags of every binary. A spawned plugin inherits them through [`LogArgs::environment`].
#[derive(Clone, Copy, Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Logs")]
pub struct LogArgs {
    /// The least severe level that is logged
    #[arg(long = "loglevel", env = LEVEL_VARIABLE, default_value = "info", ignore_case = true)]
    pub level: Level,
    /// The form of each line
    #[arg(long = "logformat", env = FORMAT_VARIABLE, default_value = "text", ignore_case = true)]
    pub format: Format,
}

const LEVEL_VARIABLE: &str = "ROLLWEIR_LOG_LEVEL";
const FORMAT_VARIABLE: &str = "ROLLWEIR_LOG_FORMAT";

#[derive(Clone, Copy, Debug, Default, PartialEq, ValueEnum)]
pub enum Level {
    #[value(alias = "fatal", alias = "panic")]
    Error,
    #[value(alias = "warning")]
    Warn,
    #[default]
    Info,
    Debug,
    Trace,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, ValueEnum)]
pub enum Format {
    #[default]
    #[value(alias = "")]
    Text,
    Json,
}

impl LogArgs {
    /// Starts logging. Later calls change nothing.
    pub fn init(&self) {
        let lines = tracing_subscriber::fmt::layer().with_writer(stderr);
        let lines = match self.format {
            Format::Text => lines.with_target(false).with_ansi(stderr().is_terminal()).boxed(),
            Format::Json => lines.json().flatten_event(true).with_span_list(false).boxed(),
        };
        let _ = tracing_subscriber::registry().with(self.filter()).with(lines).try_init();
    }

    /// The variables that give a child process the same settings.
    pub fn environment(&self) -> [(&'static str, String); 2] {
        [(LEVEL_VARIABLE, name_of(self.level)), (FORMAT_VARIABLE, name_of(self.format))]
    }

    /// The HTTP libraries stay quiet at every level: their detail includes bodies, and so Secrets, and they
    /// repeat errors that their callers report.
    fn filter(&self) -> Targets {
        let ours = match self.level {
            Level::Error => LevelFilter::ERROR,
            Level::Warn => LevelFilter::WARN,
            Level::Info => LevelFilter::INFO,
            Level::Debug => LevelFilter::DEBUG,
            Level::Trace => LevelFilter::TRACE,
        };
        let libraries = ["h2", "hyper", "kube", "reqsign", "reqwest", "rustls", "tonic", "tower", "axum"];
        Targets::new().with_default(ours).with_targets(libraries.map(|library| (library, LevelFilter::OFF)))
    }
}

fn name_of(value: impl ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

/// A span that puts an object's name on every line logged inside it, whatever the level.
pub fn object_span(kind: &str, namespace: &str, name: &str) -> Span {
    tracing::error_span!("object", kind = %kind, namespace = %namespace, object = %name)
}

#[cfg(test)]
mod tests {
    use tracing::Level as Severity;

    use super::*;

    #[test]
    fn libraries_stay_quiet_even_when_tracing() {
        let filter = LogArgs { level: Level::Trace, format: Format::Text }.filter();
        assert!(filter.would_enable("rollweir_plugin_istio::routes", &Severity::TRACE));
        assert!(!filter.would_enable("kube_client::client", &Severity::WARN));
    }

    #[test]
    fn a_child_is_given_values_that_it_can_parse() {
        let [(_, level), (_, format)] = LogArgs { level: Level::Warn, format: Format::Json }.environment();
        assert_eq!(Level::from_str(&level, false), Ok(Level::Warn));
        assert_eq!(Format::from_str(&format, false), Ok(Format::Json));
    }
}
