//! The lines in which two pod templates differ, as YAML.

use serde::Serialize;
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

const CONTEXT_LINES: usize = 3;
/// Comparing can take time by the square of this.
const MAX_LINES: usize = 3000;

#[derive(Debug, PartialEq, Serialize)]
pub struct Line {
    /// `+`, `-`, a space for a line that both have, or `@` for a remark such as a gap.
    mark: char,
    text: String,
}

pub fn of(earlier: &Value, later: &Value) -> Vec<Line> {
    let [earlier, later] = [earlier, later].map(|template| serde_saphyr::to_string(template).unwrap_or_default());
    let remark = |text: &str| Line { mark: '@', text: text.to_owned() };
    if earlier.lines().count().max(later.lines().count()) > MAX_LINES {
        return vec![remark("The templates are too long to compare here.")];
    }
    let diff = TextDiff::from_lines(&earlier, &later);
    let mut lines = Vec::new();
    for group in diff.grouped_ops(CONTEXT_LINES) {
        lines.extend((!lines.is_empty()).then(|| remark("…")));
        lines.extend(group.iter().flat_map(|op| diff.iter_changes(op)).map(|change| {
            let mark = match change.tag() {
                ChangeTag::Insert => '+',
                ChangeTag::Delete => '-',
                ChangeTag::Equal => ' ',
            };
            Line { mark, text: change.value().trim_end().to_owned() }
        }));
    }
    lines
}
