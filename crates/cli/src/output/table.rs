//! Aligned columns.

use std::fmt::{self, Display};

use anstyle::{AnsiColor, Style};

use super::printable;

const GAP: usize = 2;

#[derive(Clone, Default)]
pub struct Cell {
    text: String,
    style: Style,
}

impl Cell {
    pub fn new(text: impl Display) -> Self {
        Self { text: printable(&text.to_string()), style: Style::new() }
    }

    pub fn or_dash(text: Option<impl Display>) -> Self {
        text.map_or_else(|| Self::new("-"), Self::new)
    }

    /// Separated by commas alone, so that a column stays one word.
    pub fn list(items: &[impl Display]) -> Self {
        Self::or_dash(items.iter().map(ToString::to_string).reduce(|left, right| format!("{left},{right}")))
    }

    /// Coloured by its first word, a phase or a state.
    pub fn state(text: impl Display) -> Self {
        let cell = Self::new(text);
        let colour = match cell.text.split(' ').next().unwrap_or_default() {
            "Healthy" | "Successful" | "Ready" | "ready" => AnsiColor::Green,
            "Progressing" | "Running" | "Pending" | "NotReady" | "ContainerCreating" | "starting" => AnsiColor::Cyan,
            "Paused" | "Inconclusive" | "warning" => AnsiColor::Yellow,
            "ScaledDown" | "Terminating" | "-" => AnsiColor::BrightBlack,
            _ => AnsiColor::Red,
        };
        Self { style: colour.on_default(), ..cell }
    }

    fn width(&self) -> usize {
        self.text.chars().count()
    }
}

impl Display for Cell {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{0}{1}{0:#}", self.style, self.text)
    }
}

#[derive(Default)]
pub struct Table {
    rows: Vec<Vec<Cell>>,
    widths: Vec<usize>,
}

impl Table {
    pub fn headed(headings: &[&str]) -> Self {
        let mut table = Self::default();
        table.push(headings.iter().map(Cell::new));
        table
    }

    pub fn push(&mut self, row: impl IntoIterator<Item = Cell>) {
        let row: Vec<Cell> = row.into_iter().collect();
        self.widths.resize(self.widths.len().max(row.len()), 0);
        self.widths.iter_mut().zip(&row).for_each(|(width, cell)| *width = cell.width().max(*width));
        self.rows.push(row);
    }

    /// Adds a `Label:  value` row.
    pub fn field(&mut self, label: &str, value: Cell) {
        self.push([Cell::new(format_args!("{label}:")), value]);
    }

    /// The rows so far, which it then forgets. Later rows keep at least the same widths.
    pub fn flush(&mut self) -> String {
        let text = self.to_string();
        self.rows.clear();
        text
    }
}

impl Display for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for row in &self.rows {
            let padded = |(cell, width): (&Cell, &usize)| format!("{cell}{}", " ".repeat(width + GAP - cell.width()));
            writeln!(formatter, "{}", row.iter().zip(&self.widths).map(padded).collect::<String>().trim_end())?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_whatever_their_colour_and_text_cannot_steer_the_terminal() {
        let mut table = Table::headed(&["STATUS", "NAME"]);
        table.push([Cell::state("Progressing"), Cell::new("a\x1b[2Jb")]);
        let text = anstream::adapter::strip_str(&table.to_string()).to_string();
        assert_eq!(text, "STATUS       NAME\nProgressing  a [2Jb\n");
    }
}
