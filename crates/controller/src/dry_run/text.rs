//! A report in words: the writes, then the causes with the worst last, where a terminal leaves them in view.

use super::finding::{CANNOT_SERVE, DISTURBS, Trouble};
use super::report::{Group, PlannedWrite, Report, Severity};

impl Report {
    pub(super) fn describe(&self) -> String {
        let mut lines = Vec::new();
        for PlannedWrite { action, namespace, patch } in &self.writes {
            let patch = patch.as_ref().map(|patch| format!(": {patch}")).unwrap_or_default();
            lines.push(format!("would {action} in {namespace}{patch}"));
        }
        for change in &self.route_changes {
            lines.push(format!("would patch {}: {}", change.object, change.summary));
            lines.extend(change.diff.iter().flat_map(|diff| diff.lines()).map(|line| format!("  {line}")));
        }
        lines.extend(self.lacks.iter().map(|feature| format!("lacks: {feature}")));
        self.causes.iter().rev().for_each(|group| group.describe(&mut lines));
        let (rollouts, writes) = (self.rollouts, self.writes.len() + self.route_changes.len());
        let [problems, warnings] = [Severity::Problem, Severity::Warning].map(|severity| self.count(severity));
        let verdict = if self.safe { "Safe to take over." } else { "Not safe to take over." };
        let counts = format!("Rollouts: {rollouts}, writes: {writes}, problems: {problems}, warnings: {warnings}");
        lines.extend([String::new(), format!("{counts}, templates: {}. {verdict}", self.templates)]);
        // Text from a cluster must not be able to steer the terminal, or to add a line of its own.
        Vec::from_iter(lines.iter().map(|line| line.replace(char::is_control, " "))).join("\n").trim_start().to_owned()
    }
}

impl Group {
    /// Objects that have the very same finding are listed under it.
    fn describe(&self, lines: &mut Vec<String>) {
        let severity = format!("{:?}", self.severity).to_lowercase();
        lines.extend([String::new(), format!("{severity} {} ({}): {}", self.cause, self.findings.len(), self.summary)]);
        let verb = [(CANNOT_SERVE, "cannot serve "), (DISTURBS, "would disturb ")]
            .into_iter()
            .find(|(it, _)| it.id == self.cause);
        let who = |trouble: &Trouble| format!("{}{}", verb.map_or("", |(_, verb)| verb), trouble.object);
        let joined = |parts: &[&str]| Vec::from_iter(parts.iter().copied().filter(|part| !part.is_empty())).join(": ");
        let findings = Vec::from_iter(&self.findings);
        for alike in findings.chunk_by(|left, right| (&left.field, &left.message) == (&right.field, &right.message)) {
            let first = alike[0];
            if alike.len() == 1 {
                lines.push(format!("  {}", joined(&[&who(first), &first.field, &first.message])));
            } else {
                lines.push(format!("  {}", joined(&[&first.field, &first.message])));
                lines.extend(alike.iter().map(|trouble| format!("    {}", who(trouble))));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rollweir_checks::Cause;

    use super::*;
    use crate::dry_run::Finding;
    use crate::flags::ReportFlags;

    fn report(findings: &[(&'static Cause, &str, &str)], accept: &[&str]) -> Report {
        let findings = findings.iter().map(|(cause, object, message)| Finding::trouble(cause, *object, *message));
        let flags = ReportFlags { accept: accept.iter().map(|id| id.to_string()).collect(), ..ReportFlags::default() };
        Report::new(3, 0, findings.collect(), &flags)
    }

    #[test]
    fn findings_are_grouped_by_cause_and_then_by_their_words() {
        let findings = [
            (CANNOT_SERVE, "Rollout a/one", "no nginx"),
            (Cause::AS_INT, "AnalysisTemplate a/t", "two\nlines"),
            (CANNOT_SERVE, "Rollout a/two", "no alb"),
            (CANNOT_SERVE, "Rollout b/three", "no nginx"),
        ];
        let expected = format!(
            "warning as-int (1): {}\n  AnalysisTemplate a/t: two lines\n\n\
             problem cannot-serve (3): {}\n  cannot serve Rollout a/two: no alb\n  no nginx\n    \
             cannot serve Rollout a/one\n    cannot serve Rollout b/three\n\n\
             Rollouts: 3, writes: 0, problems: 3, warnings: 1, templates: 0. Not safe to take over.",
            Cause::AS_INT.summary,
            CANNOT_SERVE.summary,
        );
        assert_eq!(report(&findings, &[]).to_string(), expected);
    }

    #[test]
    fn a_difference_fails_the_run_until_it_is_accepted() {
        let findings = [(Cause::MIRROR_BEGINS, "Rollout a/one", ""), (Cause::AS_INT, "AnalysisTemplate a/t", "")];
        assert!(!report(&findings, &["as-int"]).passes());
        assert!(report(&findings, &["mirror-begins"]).to_string().ends_with(". Safe to take over."));
    }
}
