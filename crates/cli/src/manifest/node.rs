//! A YAML value as JSON, with the lines that its parts came from.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use serde_saphyr::Spanned;

#[derive(Default)]
pub(super) struct Node {
    pub value: Value,
    pub lines: Lines,
}

#[derive(Default)]
pub(super) struct Lines {
    own: u64,
    /// By the step that leads to each in a path: `.key` or `[index]`.
    children: Vec<(String, Lines)>,
}

impl Lines {
    pub fn find(&self, path: &str) -> u64 {
        let leads_on =
            |step: &str| path.strip_prefix(step).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']));
        // A key may have dots in it, so the longest match is the right one.
        let next = self.children.iter().filter(|(step, _)| leads_on(step)).max_by_key(|(step, _)| step.len());
        next.map_or(self.own, |(step, lines)| lines.find(&path[step.len()..]))
    }
}

impl Node {
    pub fn placed(Spanned { value: mut node, referenced, .. }: Spanned<Self>) -> Self {
        node.lines.own = referenced.line();
        node
    }

    /// Nothing for an empty document, the items of a `List`, or else the node itself.
    pub fn into_objects(mut self) -> Vec<Self> {
        let is_list = self.value["kind"].as_str().is_some_and(|kind| kind.ends_with("List"));
        match self.value.get_mut("items").filter(|_| is_list).map(Value::take) {
            Some(Value::Array(items)) => {
                let lines = self.lines.children.into_iter().filter(|(step, _)| step == ".items");
                let lines = lines.flat_map(|(_, items)| items.children);
                items.into_iter().zip(lines).map(|(value, (_, lines))| Self { value, lines }).collect()
            }
            _ if self.value.is_null() => Vec::new(),
            _ => vec![self],
        }
    }

    fn scalar<E>(value: impl Into<Value>) -> Result<Self, E> {
        Ok(Self { value: value.into(), ..Self::default() })
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a value that JSON can hold")
    }

    fn visit_unit<E>(self) -> Result<Node, E> {
        Node::scalar(())
    }

    fn visit_none<E>(self) -> Result<Node, E> {
        Node::scalar(())
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Node, E> {
        Node::scalar(flag)
    }

    fn visit_i64<E>(self, number: i64) -> Result<Node, E> {
        Node::scalar(number)
    }

    fn visit_u64<E>(self, number: u64) -> Result<Node, E> {
        Node::scalar(number)
    }

    /// kubectl sends `20.0` as `20`.
    fn visit_f64<E>(self, number: f64) -> Result<Node, E> {
        let whole = number as i64;
        if whole as f64 == number { Node::scalar(whole) } else { Node::scalar(number) }
    }

    fn visit_str<E>(self, text: &str) -> Result<Node, E> {
        Node::scalar(text)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Node, A::Error> {
        let (mut items, mut children) = (Vec::new(), Vec::new());
        while let Some(item) = sequence.next_element()?.map(Node::placed) {
            children.push((format!("[{}]", items.len()), item.lines));
            items.push(item.value);
        }
        Ok(Node { value: items.into(), lines: Lines { own: 0, children } })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut mapping: A) -> Result<Node, A::Error> {
        let (mut entries, mut children) = (Map::new(), Vec::new());
        while let Some((key, entry)) = mapping.next_entry::<Spanned<String>, Node>()? {
            children.push((format!(".{}", key.value), Lines { own: key.referenced.line(), ..entry.lines }));
            entries.insert(key.value, entry.value);
        }
        Ok(Node { value: entries.into(), lines: Lines { own: 0, children } })
    }
}
