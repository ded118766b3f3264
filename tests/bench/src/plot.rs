//! Stacked area charts over time, as SVG.

use rollweir_tests::svg;

const SIZE: (f64, f64) = (760.0, 320.0);
const LEFT: f64 = 56.0;
const RIGHT: f64 = 740.0;
const TOP: f64 = 64.0;
const BOTTOM: f64 = 276.0;
const COLOURS: [&str; 5] = ["#3b6fb6", "#e8973a", "#4fa168", "#b75fa0", "#8a8a8a"];

pub struct Plot {
    pub title: String,
    /// The seconds that each value of a layer covers.
    pub step: f64,
    pub layers: Vec<(String, Vec<f64>)>,
    /// A named level to draw across the chart.
    pub limit: Option<(String, f64)>,
}

struct Scale {
    seconds: f64,
    highest: f64,
}

impl Plot {
    pub fn to_svg(&self) -> String {
        let stacks = self.stacks();
        let totals = stacks.last().cloned().unwrap_or_default();
        let highest = totals.iter().chain(self.limit.iter().map(|(_, level)| level)).fold(1.0, |a: f64, &b| a.max(b));
        let scale = Scale { seconds: self.step * totals.len().max(1) as f64, highest: highest * 1.1 };

        let mut parts = vec![label(LEFT, 24.0, r#"font-size="15" font-weight="bold""#, &self.title), scale.axes()];
        let coloured = stacks.iter().zip(COLOURS.iter().cycle()).collect::<Vec<_>>();
        parts.extend(coloured.iter().rev().map(|(stack, colour)| self.area(stack, colour, &scale)));
        let mut x = LEFT;
        for ((name, _), colour) in self.layers.iter().zip(COLOURS.iter().cycle()) {
            parts.push(format!(r#"<rect x="{x}" y="38" width="10" height="10" fill="{colour}"/>"#));
            parts.push(label(x + 15.0, 47.0, "", name));
            x += 35.0 + 6.5 * name.len() as f64;
        }
        if let Some((name, level)) = &self.limit {
            let y = scale.y(*level);
            parts.push(format!(r##"<path d="M{LEFT} {y:.1}H{RIGHT}" stroke="#c0392b" stroke-dasharray="6 4"/>"##));
            parts.push(label(RIGHT, 47.0, r##"text-anchor="end" fill="#c0392b""##, name));
        }
        svg::document(SIZE, "#fff", r##"font-family="sans-serif" font-size="12" fill="#222""##, &parts)
    }

    /// Each layer on top of those before it.
    fn stacks(&self) -> Vec<Vec<f64>> {
        let mut stacks: Vec<Vec<f64>> = Vec::new();
        for (_, values) in &self.layers {
            let below = stacks.last().cloned().unwrap_or_else(|| vec![0.0; values.len()]);
            stacks.push(below.iter().zip(values).map(|(below, value)| below + value).collect());
        }
        stacks
    }

    fn area(&self, values: &[f64], colour: &str, scale: &Scale) -> String {
        let step =
            |(end, &value): (u32, &f64)| format!("V{:.1}H{:.1}", scale.y(value), scale.x(self.step * f64::from(end)));
        let outline: String = (1..).zip(values).map(step).collect();
        format!(r#"<path d="M{LEFT} {BOTTOM}{outline}V{BOTTOM}Z" fill="{colour}"/>"#)
    }
}

impl Scale {
    fn x(&self, seconds: f64) -> f64 {
        LEFT + (RIGHT - LEFT) * seconds / self.seconds
    }

    fn y(&self, value: f64) -> f64 {
        BOTTOM - (BOTTOM - TOP) * value / self.highest
    }

    fn axes(&self) -> String {
        let across = ticks(self.highest).map(|value| {
            let y = self.y(value);
            let text = label(LEFT - 8.0, y + 4.0, r#"text-anchor="end""#, &value.to_string());
            format!(r##"<path d="M{LEFT} {y:.1}H{RIGHT}" stroke="#ddd"/>{text}"##)
        });
        let centred = |x, y, text: &str| label(x, y, r#"text-anchor="middle""#, text);
        let along = ticks(self.seconds).map(|seconds| centred(self.x(seconds), BOTTOM + 16.0, &seconds.to_string()));
        across.chain(along).chain([centred((LEFT + RIGHT) / 2.0, BOTTOM + 34.0, "seconds")]).collect()
    }
}

/// At most nine round numbers from zero to `highest`.
fn ticks(highest: f64) -> impl Iterator<Item = f64> {
    let mut intervals = (0..9).flat_map(|power| [1.0, 2.0, 5.0].map(|factor| factor * 10_f64.powi(power)));
    let interval = intervals.find(|interval| highest / interval <= 8.0).unwrap_or(highest);
    (0..9).map(move |index| f64::from(index) * interval).filter(move |&tick| tick <= highest)
}

fn label(x: f64, y: f64, attributes: &str, text: &str) -> String {
    format!(r#"<text x="{x:.1}" y="{y:.1}" {attributes}>{}</text>"#, svg::escape(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn layers_stack_and_ticks_are_round() {
        let layers = vec![("a<b".to_owned(), vec![1.0, 2.0]), ("c".to_owned(), vec![10.0, 20.0])];
        let plot = Plot { title: String::new(), step: 1.0, layers, limit: None };
        assert_eq!(plot.stacks(), [[1.0, 2.0], [11.0, 22.0]]);
        assert!(plot.to_svg().contains("a&lt;b"));
        assert_eq!(ticks(44.0).collect::<Vec<_>>(), [0.0, 10.0, 20.0, 30.0, 40.0]);
    }
}
