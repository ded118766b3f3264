//! Arguments as Argo fills them in: as they are, with no escaping.

use rollweir_api::analysis::Argument;
use serde_json::Value;

/// Pastes into every string. The placeholder of an argument without a value, such as a Secret's, stays.
pub fn paste_arguments(written: &Value, args: &[Argument]) -> Value {
    match written {
        Value::String(text) => paste(text, args).into(),
        Value::Array(items) => items.iter().map(|item| paste_arguments(item, args)).collect(),
        Value::Object(fields) => fields.iter().map(|(key, it)| (paste(key, args), paste_arguments(it, args))).collect(),
        scalar => scalar.clone(),
    }
}

/// More than any metric may take in, so that a long argument used many times cannot fill the memory.
const LONGEST_TEXT: usize = 2 << 20;

fn paste(text: &str, args: &[Argument]) -> String {
    let mut pieces = text.split("{{");
    let mut pasted = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let found = placeholder(piece)
            .filter(|_| pasted.len() < LONGEST_TEXT)
            .and_then(|(name, rest)| Some([args.iter().find(|arg| arg.name == name)?.value.as_deref()?, rest]));
        pasted.extend(found.unwrap_or(["{{", piece]));
    }
    pasted
}

/// The names of the arguments that a text uses.
pub(crate) fn arguments_in(text: &str) -> impl Iterator<Item = &str> {
    text.split("{{").skip(1).filter_map(|piece| Some(placeholder(piece)?.0))
}

/// In what follows a `{{`: the argument's name, and the text after its `}}`.
fn placeholder(piece: &str) -> Option<(&str, &str)> {
    let (tag, rest) = piece.split_once("}}")?;
    Some((tag.trim().strip_prefix("args.")?, rest))
}
