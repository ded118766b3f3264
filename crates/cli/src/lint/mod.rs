//! Checks a manifest in two rounds, as a cluster does: against the CRD's schema, then by the controller's rules.

mod neighbours;
mod problem;
mod rules;
mod schema;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::fmt;
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use rollweir_api::{ResourceKind, SpecError, names};
use serde::Serialize;
use serde_json::Value;

use self::neighbours::Neighbours;
use self::problem::Problem;
pub use self::problem::Severity;
pub use self::rules::Options;
use self::rules::Rules;
use crate::manifest::{Document, Unreadable};
use crate::output::{Cell, printable};
use crate::subject::parse_name;

static SCHEMAS: LazyLock<HashMap<ResourceKind, Value>> =
    LazyLock::new(|| ResourceKind::ALL.map(|kind| (kind, kind.schema())).into());

#[derive(Debug, Serialize)]
pub struct Finding {
    file: String,
    line: Option<u64>,
    pub severity: Severity,
    /// `Kind/name`.
    #[serde(skip_serializing_if = "String::is_empty")]
    object: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    field: String,
    message: String,
}

pub struct Linter<'a> {
    neighbours: Neighbours<'a>,
    options: Options,
}

impl<'a> Linter<'a> {
    pub fn new(documents: &'a [Document]) -> Self {
        Self::with(documents, Options::default())
    }

    pub fn with(documents: &'a [Document], options: Options) -> Self {
        Self { neighbours: Neighbours::new(documents), options }
    }

    pub fn check(&self, document: &Document) -> Vec<Finding> {
        let mut problems: Vec<Problem> =
            identity_error(document).map(|error| (Severity::Error, error)).into_iter().collect();
        if let Some(kind) = document.resource_kind() {
            problems.extend(schema::check(&document.object, &SCHEMAS[&kind]));
            if problems.iter().all(|(severity, _)| *severity == Severity::Warning) {
                problems.extend(Rules { document, neighbours: &self.neighbours, options: self.options }.check(kind));
            }
        }
        let mut findings: Vec<Finding> = problems.into_iter().map(|problem| Finding::new(document, problem)).collect();
        findings.sort_by_key(|finding| finding.line);
        findings
    }

    /// For commands that go on to use a document.
    pub fn refuse_errors(&self, document: &Document) -> Result<()> {
        let errors = self.check(document).into_iter().filter(|finding| finding.severity == Severity::Error);
        let errors: Vec<String> = errors.map(|finding| format!("{}: {}", finding.place(), finding.text())).collect();
        ensure!(errors.is_empty(), errors.join("\n"));
        Ok(())
    }
}

fn identity_error(document: &Document) -> Option<SpecError> {
    let object = &document.object;
    if !object.is_object() {
        return Some(SpecError::new("", "this is not a Kubernetes object: it has no apiVersion and kind"));
    }
    if let Some(field) =
        ["apiVersion", "kind"].into_iter().find(|field| object[field].as_str().is_none_or(str::is_empty))
    {
        return Some(SpecError::new(field, "is required"));
    }
    if !document.kind().chars().all(|letter| letter.is_ascii_alphanumeric()) {
        return Some(SpecError::new(
            "kind",
            format!("{} is not a kind: a kind has only ASCII letters and digits", object["kind"]),
        ));
    }
    let kind = document.resource_kind()?.name();
    if object["apiVersion"] != names::API_VERSION {
        Some(SpecError::new("apiVersion", format!("must be {}", names::API_VERSION)))
    } else if document.kind() != kind {
        Some(SpecError::new("kind", format!("must be written {kind}")))
    } else {
        name_problem(&object["metadata"]).map(|problem| SpecError::new("metadata.name", problem))
    }
}

fn name_problem(metadata: &Value) -> Option<String> {
    match &metadata["name"] {
        Value::String(name) => parse_name(name).err().map(|error| error.to_string()),
        Value::Null if metadata["generateName"].is_null() => Some("is required".to_owned()),
        _ => None,
    }
}

impl Finding {
    fn new(document: &Document, (severity, SpecError { path, detail }): Problem) -> Self {
        let object =
            document.resource_kind().map(|kind| format!("{}/{}", kind.name(), document.name())).unwrap_or_default();
        let line = Some(document.line_of(&path));
        Self { file: document.file.clone(), line, severity, object, field: path, message: detail }
    }

    pub fn warning(skipped: Unreadable) -> Self {
        Self { severity: Severity::Warning, ..skipped.into() }
    }

    fn place(&self) -> String {
        printable(&self.line.map_or_else(|| self.file.clone(), |line| format!("{}:{line}", self.file)))
    }

    fn text(&self) -> String {
        let parts = [&self.object, &self.field, &self.message].map(String::as_str);
        printable(&parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": "))
    }
}

impl From<Unreadable> for Finding {
    fn from(Unreadable { file, line, reason }: Unreadable) -> Self {
        Self { file, line, severity: Severity::Error, object: String::new(), field: String::new(), message: reason }
    }
}

/// As compilers print them, so that editors can follow.
impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let severity = Cell::state(if self.severity == Severity::Error { "error" } else { "warning" });
        write!(formatter, "{}: {severity}: {}", self.place(), self.text())
    }
}
