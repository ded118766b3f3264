//! The structs of `types.txt`.
//!
//! It has one a line, continued by indenting: its name, then its fields. A field is `GoName[=key][:type]`. Its key in
//! JSON is by default its name with a small first letter, and empty for a struct that is inlined. It is a string if it
//! has no type. `[type]` is a slice and `{type}` a map. Pointers do not show, as gob has none.

use std::collections::HashMap;
use std::sync::LazyLock;

static STRUCTS: LazyLock<HashMap<&str, Vec<Field>>> = LazyLock::new(|| parse(include_str!("types.txt")));

#[derive(Debug)]
pub enum Type {
    String,
    Bool,
    Int,
    /// Bytes that hold JSON.
    Json,
    Time,
    IntOrString,
    Slice(Box<Type>),
    Map(Box<Type>),
    Struct(&'static str),
}

pub struct Field {
    pub name: &'static str,
    pub key: String,
    pub holds: Type,
}

pub fn fields_of(name: &str) -> &'static [Field] {
    // The table is part of the program, and a test follows every name in it.
    &STRUCTS[name]
}

fn parse(table: &'static str) -> HashMap<&'static str, Vec<Field>> {
    let (mut structs, mut name) = (HashMap::<_, Vec<_>>::new(), "");
    for line in table.lines().filter(|line| !line.starts_with('#')) {
        let mut words = line.split_whitespace();
        if !line.starts_with(' ') {
            name = words.next().unwrap_or_default();
        }
        structs.entry(name).or_default().extend(words.map(parse_field));
    }
    structs
}

fn parse_field(word: &'static str) -> Field {
    let (names, holds) = word.split_once(':').unwrap_or((word, "string"));
    let (name, key) = match names.split_once('=') {
        Some((name, key)) => (name, key.to_owned()),
        None => (names, names[..1].to_lowercase() + &names[1..]),
    };
    Field { name, key, holds: parse_type(holds) }
}

fn parse_type(name: &'static str) -> Type {
    let element = || Box::new(parse_type(&name[1..name.len() - 1]));
    match name {
        "string" => Type::String,
        "bool" => Type::Bool,
        "int" => Type::Int,
        "json" => Type::Json,
        "time" => Type::Time,
        "intOrString" => Type::IntOrString,
        _ if name.starts_with('[') => Type::Slice(element()),
        _ if name.starts_with('{') => Type::Map(element()),
        _ => Type::Struct(name),
    }
}
