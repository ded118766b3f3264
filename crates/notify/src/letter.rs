//! Renders the templates of one `send` into a message for one destination.

use std::collections::HashMap;

use jiff::Timestamp;
use rollweir_gotemplate::{Data, Template};
use serde_json::Value;

use crate::config::Config;
use crate::fields::Fields;
use crate::services::{KINDS, Kind};
use crate::subscriptions::Destination;

/// Of all that one template prints for one message.
const MAX_LETTER_BYTES: usize = 256 << 10;

#[derive(Clone, Debug)]
pub struct Letter {
    pub destination: Destination,
    pub message: String,
    /// The templates' block for this type of service, or null.
    pub block: Value,
    /// The name of the last template that had such a block.
    pub template: String,
    pub at: Timestamp,
}

/// A `template.<name>` entry.
pub struct MessageTemplate {
    pub source: Value,
    /// Each string in it that has an action, by its text.
    parsed: HashMap<String, Template>,
}

impl MessageTemplate {
    pub fn new(source: Value, warnings: &mut Vec<String>) -> Result<Self, String> {
        let fields = Fields(&source).require_map("it")?;
        if fields.get("message").0.is_object() {
            return Err("message must be text: put a value that begins with {{ in quotes".to_owned());
        }
        warnings.extend(fields.unknown(&KINDS.iter().map(|kind| kind.name).chain(["message"]).collect::<Vec<_>>()));
        for kind in KINDS {
            let block = fields.get(kind.name).require_map(kind.name)?;
            let blocks =
                if kind.has_block_per_name { block.entries().map(|(_, it)| it).collect() } else { vec![block] };
            for block in blocks {
                let unknown = block.require_map(&format!("each entry of {}", kind.name))?.unknown(kind.block);
                warnings.extend(unknown.into_iter().map(|line| format!("{}.{line}", kind.name)));
            }
        }
        let mut parsed = HashMap::new();
        map_texts(&source, "", &mut |text| {
            parsed.insert(text.to_owned(), Template::parse(text).map_err(|error| error.to_string())?);
            Ok(String::new())
        })?;
        Ok(Self { source, parsed })
    }

    fn render(&self, part: Fields, path: &str, data: &Data, room: &mut usize) -> Result<Value, String> {
        map_texts(part.0, path, &mut |text| {
            let printed = self.parsed[text].render(data).map_err(|error| error.to_string())?;
            let too_long = || format!("the message is over the limit of {} KiB", MAX_LETTER_BYTES >> 10);
            *room = room.checked_sub(printed.len()).ok_or_else(too_long)?;
            Ok(printed)
        })
    }
}

/// Replaces each string that has an action. An error names the string's place.
fn map_texts(
    value: &Value,
    path: &str,
    change: &mut dyn FnMut(&str) -> Result<String, String>,
) -> Result<Value, String> {
    match value {
        Value::String(text) if text.contains("{{") => {
            change(text).map(Value::from).map_err(|error| format!("{}: {error}", path.trim_start_matches('.')))
        }
        Value::Array(items) => items.iter().map(|item| map_texts(item, path, change)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, it)| Ok((key, map_texts(it, &format!("{path}.{key}"), change)?))).collect()
        }
        other => Ok(other.clone()),
    }
}

impl Config {
    /// Fails if the destination could not take it.
    pub fn compose(
        &self,
        templates: &[String],
        destination: &Destination,
        data: &Data,
        at: Timestamp,
    ) -> Result<Letter, String> {
        let Destination { service, recipient } = destination;
        let receiver = self.receiver(service)?;
        receiver.service.accepts(recipient)?;
        let mut letter = Letter {
            destination: destination.clone(),
            message: String::new(),
            block: Value::Null,
            template: String::new(),
            at,
        };
        let data = data.with("serviceType", service).with("recipient", recipient);
        for name in templates {
            let added = add_to(&mut letter, name, self.template(name)?, receiver.kind, &data);
            added.map_err(|error| self.fit_to_show(&format!("template.{name}: {error}")))?;
        }
        if receiver.kind.needs_block && letter.block.is_null() {
            return Err(format!("none of the templates has a block for {}", receiver.kind.name));
        }
        Ok(letter)
    }

    /// A template with all its blocks filled in.
    pub fn preview(&self, name: &str, destination: &Destination, data: &Data) -> Result<Value, String> {
        let (template, data) = (
            self.template(name)?,
            data.with("serviceType", &destination.service).with("recipient", &destination.recipient),
        );
        template
            .render(Fields(&template.source), "", &data, &mut { MAX_LETTER_BYTES })
            .map_err(|error| self.fit_to_show(&error))
    }
}

fn add_to(letter: &mut Letter, name: &str, template: &MessageTemplate, kind: &Kind, data: &Data) -> Result<(), String> {
    let (fields, mut room) = (Fields(&template.source), MAX_LETTER_BYTES);
    let message = Fields(&template.render(fields.get("message"), "message", data, &mut room)?).as_text();
    if !message.is_empty() {
        letter.message = message;
    }
    let block = fields.get(kind.name);
    let block = if kind.has_block_per_name { block.get(&letter.destination.service) } else { block };
    let block = template.render(block, kind.name, data, &mut room)?;
    for field in kind.json_fields {
        Fields(&block).json(field).map_err(|error| format!("{}.{error}", kind.name))?;
    }
    match (&mut letter.block, block) {
        (_, Value::Null) => return Ok(()),
        (Value::Object(earlier), Value::Object(later)) if kind.merges_blocks => {
            earlier.extend(later.into_iter().filter(|(_, value)| value != ""));
        }
        (earlier, later) => *earlier = later,
    }
    name.clone_into(&mut letter.template);
    Ok(())
}

impl Letter {
    pub(crate) fn fields(&self) -> Fields<'_> {
        Fields(&self.block)
    }

    pub(crate) fn recipient(&self) -> &str {
        &self.destination.recipient
    }

    /// Roughly the memory that it takes in a queue.
    pub(crate) fn bytes(&self) -> usize {
        const OVERHEAD: usize = 1024;
        OVERHEAD + self.message.len() + self.recipient().len() + self.block.to_string().len()
    }
}
