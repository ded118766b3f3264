//! One row of a tree, with the rows below it.

use jiff::Timestamp;

use crate::output::{Cell, Table, age};

#[derive(Default)]
pub(super) struct Node {
    pub name: String,
    pub kind: &'static str,
    pub state: String,
    pub created: Option<Timestamp>,
    pub notes: Vec<String>,
    pub children: Vec<Node>,
}

impl Node {
    /// The indents are those of this node's own row, and of the rows below it.
    pub fn draw(&self, [own, below]: [&str; 2], table: &mut Table, now: Timestamp) {
        let state = if self.state.is_empty() { Cell::default() } else { Cell::state(&self.state) };
        let (name, age) = (format!("{own}{}", self.name), age(self.created, now));
        table.push([Cell::new(name), Cell::new(self.kind), state, Cell::new(age), Cell::new(self.notes.join(", "))]);
        for (index, child) in self.children.iter().enumerate() {
            let [branch, trunk] =
                if index + 1 == self.children.len() { ["└─ ", "   "] } else { ["├─ ", "│  "] };
            child.draw([&format!("{below}{branch}"), &format!("{below}{trunk}")], table, now);
        }
    }
}
