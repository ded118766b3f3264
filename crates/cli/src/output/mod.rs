//! Standard output: text for people, in colour on a terminal, or JSON or YAML for programs.

mod table;
mod time;

use std::io::{self, IsTerminal, Write};

use anstream::{AutoStream, ColorChoice};
use anyhow::Result;
use clap::{Args, ValueEnum};
use serde::Serialize;
use serde_json::Value;

pub use self::table::{Cell, Table};
pub use self::time::{age, span};

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Printer {
    /// Print data instead of text
    #[arg(long, short, global = true, value_name = "FORMAT")]
    output: Option<Format>,
    /// Use no colour, even on a terminal
    #[arg(long, global = true)]
    no_color: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Json,
    Yaml,
}

impl Printer {
    pub fn wants_data(&self) -> bool {
        self.output.is_some()
    }

    /// `data` in the format that was asked for, or else `text`.
    pub fn render(&self, data: &impl Serialize, text: impl FnOnce() -> String) -> Result<String> {
        Ok(match self.output {
            None => text(),
            Some(Format::Json) => serde_json::to_string_pretty(data)? + "\n",
            Some(Format::Yaml) => format!("---\n{}", serde_saphyr::to_string(data)?),
        })
    }

    pub fn show(&self, data: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
        self.print(&self.render(data, text)?)
    }

    /// Confirms a write as kubectl does: `rollout.argoproj.io/web promoted`.
    pub fn confirm(&self, object: &Value, outcome: &str) -> Result<()> {
        let [api_version, kind, name] = [&object["apiVersion"], &object["kind"], &object["metadata"]["name"]]
            .map(|it| it.as_str().unwrap_or_default());
        let group = api_version.split_once('/').map(|(group, _)| format!(".{group}")).unwrap_or_default();
        self.show(object, || format!("{}{group}/{name} {outcome}\n", kind.to_lowercase()))
    }

    pub fn print(&self, text: &str) -> Result<()> {
        let colour = if self.no_color { ColorChoice::Never } else { ColorChoice::Auto };
        let mut stdout = AutoStream::new(io::stdout().lock(), colour);
        stdout.write_all(text.as_bytes())?;
        Ok(stdout.flush()?)
    }

    pub fn screen(&self) -> Screen<'_> {
        Screen { printer: self, in_place: io::stdout().is_terminal() && !self.wants_data(), shown: String::new() }
    }
}

/// A view that changes. A terminal shows the latest frame, and a pipe gets one after another.
pub struct Screen<'a> {
    printer: &'a Printer,
    pub in_place: bool,
    shown: String,
}

impl Screen<'_> {
    pub fn draw(&mut self, frame: String) -> Result<()> {
        const CLEAR: &[u8] = b"\x1b[H\x1b[J";
        if frame == self.shown {
            return Ok(());
        }
        if self.in_place {
            io::stdout().write_all(CLEAR)?;
        } else if !self.shown.is_empty() && !self.printer.wants_data() {
            self.printer.print("\n")?;
        }
        self.shown = frame;
        self.printer.print(&self.shown)
    }
}

/// Text from a cluster or a file must not be able to steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
