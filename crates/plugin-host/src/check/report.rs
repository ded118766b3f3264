//! Prints a line for each clause as it is judged.

use std::io::Write;

use anyhow::Result;

use super::clauses::Clause;

pub struct Report {
    unjudged: Vec<Clause>,
    failed: Vec<&'static str>,
}

impl Report {
    pub fn of(clauses: Vec<Clause>) -> Self {
        Self { unjudged: clauses, failed: Vec::new() }
    }

    /// Takes what was found, or how the clause was broken. Returns whether it holds.
    pub fn record(&mut self, clause: Clause, outcome: Result<String>) -> bool {
        self.unjudged.retain(|other| *other != clause);
        match &outcome {
            Ok(finding) => print_clause("ok", clause, finding),
            Err(breach) => {
                self.failed.push(clause.name());
                print_clause("FAIL", clause, &format!("{breach:#}"));
            }
        }
        outcome.is_ok()
    }

    /// Takes a step towards a clause, whose failure breaks it.
    pub fn require<T>(&mut self, clause: Clause, step: Result<T>) -> Option<T> {
        step.map_err(|breach| self.record(clause, Err(breach))).ok()
    }

    /// Returns whether every clause holds.
    pub fn conclude(self) -> bool {
        for clause in self.unjudged {
            print_clause("skip", clause, "it needs a clause that failed");
        }
        match self.failed.as_slice() {
            [] => print("The plugin keeps the contract."),
            failed => print(&format!("The plugin breaks the contract: {}.", failed.join(", "))),
        }
        self.failed.is_empty()
    }
}

fn print_clause(mark: &str, clause: Clause, text: &str) {
    // The text may quote the plugin, and must stay one line.
    print(&format!("{mark:<5} {:<15} {}", clause.name(), text.replace(char::is_control, " ")));
}

fn print(line: &str) {
    // A reader that has gone must not stop the check before it has cleared up.
    let _ = writeln!(std::io::stdout(), "{line}");
}
