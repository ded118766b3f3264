//! Lines of coloured text, for a terminal or a picture.

use anstyle::{AnsiColor, Style};
use rollweir_tests::svg;

const CELL: (f64, f64) = (8.4, 19.0);
const MARGIN: f64 = 20.0;
const COLUMNS: f64 = 80.0;
const BAR: &str = "█";
const BAR_WIDTH: f64 = 25.0;

#[derive(Clone, Copy)]
pub enum Tone {
    Plain,
    Heading,
    Faint,
    Stable,
    Canary,
    Good,
    Bad,
}

pub type Line = Vec<(Tone, String)>;

#[derive(Clone, Default)]
pub struct Frame {
    pub lines: Vec<Line>,
    /// What has changed since the previous frame, for output that cannot be redrawn.
    pub news: Vec<String>,
}

impl Frame {
    pub fn to_ansi(&self) -> Vec<String> {
        let span = |(tone, text): &(Tone, String)| format!("{0}{text}{0:#}", tone.style());
        self.lines.iter().map(|line| line.iter().map(span).collect()).collect()
    }

    pub fn to_svg(&self) -> String {
        let mut parts = Vec::new();
        for (row, line) in (1..).zip(&self.lines) {
            let (mut x, y) = (MARGIN, MARGIN + CELL.1 * f64::from(row) - 5.0);
            for (tone, text) in line {
                let (width, fill) = (CELL.0 * text.chars().count() as f64, tone.colour());
                // Bars are drawn rather than typeset, so that they fit in any font.
                parts.push(if text.starts_with(BAR) {
                    format!(r#"<rect x="{x:.1}" y="{}" width="{width:.1}" height="13" fill="{fill}"/>"#, y - 11.0)
                } else {
                    format!(
                        r#"<text x="{x:.1}" y="{y}" fill="{fill}" xml:space="preserve">{}</text>"#,
                        svg::escape(text)
                    )
                });
                x += width;
            }
        }
        let size = (2.0 * MARGIN + CELL.0 * COLUMNS, 2.0 * MARGIN + CELL.1 * self.lines.len() as f64);
        svg::document(
            size,
            "#16181d",
            r#"font-family="Menlo, Consolas, DejaVu Sans Mono, monospace" font-size="14""#,
            &parts,
        )
    }
}

/// A bar of fixed width, divided among `parts` by their amounts.
pub fn bar(parts: &[(Tone, f64)]) -> Line {
    let total = parts.iter().map(|(_, amount)| amount).sum::<f64>();
    if total == 0.0 {
        return vec![(Tone::Faint, BAR.repeat(BAR_WIDTH as usize))];
    }
    let (mut sum, mut drawn) = (0.0, 0);
    let mut segment = |&(tone, amount): &(Tone, f64)| {
        sum += amount;
        let cells = (BAR_WIDTH * sum / total).round() as usize - drawn;
        drawn += cells;
        (tone, BAR.repeat(cells))
    };
    parts.iter().map(&mut segment).filter(|(_, cells)| !cells.is_empty()).collect()
}

pub fn label(text: &str) -> (Tone, String) {
    (Tone::Plain, format!("  {text:<12}"))
}

pub fn row(name: &str, bar: Line, text: String) -> Line {
    [vec![label(name)], bar, vec![(Tone::Plain, format!("  {text}"))]].concat()
}

/// A line's text, without its bars and padding.
pub fn words(line: &Line) -> String {
    let texts = line.iter().map(|(_, text)| text.trim()).filter(|text| !text.starts_with(BAR));
    texts.collect::<Vec<_>>().join("  ")
}

impl Tone {
    fn style(self) -> Style {
        match self {
            Self::Plain => Style::new(),
            Self::Heading => Style::new().bold(),
            Self::Faint => AnsiColor::BrightBlack.on_default(),
            Self::Stable => AnsiColor::Blue.on_default(),
            Self::Canary => AnsiColor::Yellow.on_default(),
            Self::Good => AnsiColor::Green.on_default(),
            Self::Bad => AnsiColor::Red.on_default(),
        }
    }

    fn colour(self) -> &'static str {
        match self {
            Self::Plain => "#c9ced6",
            Self::Heading => "#ffffff",
            Self::Faint => "#7d8594",
            Self::Stable => "#5b9bf0",
            Self::Canary => "#e8b93a",
            Self::Good => "#5cc583",
            Self::Bad => "#f0685b",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bar_keeps_its_width_however_it_is_divided() {
        for amounts in [[0.0, 0.0, 0.0], [1.0, 1.0, 1.0], [50.0, 0.0, 50.0]] {
            let line = bar(&amounts.map(|amount| (Tone::Plain, amount)));
            assert_eq!(line.iter().map(|(_, text)| text.chars().count()).sum::<usize>(), 25);
        }
    }
}
