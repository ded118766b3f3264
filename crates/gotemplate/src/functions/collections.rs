//! Lists and maps. Values never change, so sprig's functions that edit a map in place are left out.

use std::collections::BTreeSet;

use gotmpl::{Result, Value};

use super::logic::are_equal;
use super::{Function, at_least, exact, flag};
use crate::arguments::{Arguments, text_of};
use crate::json::{from_value, list, map};

pub const FUNCTIONS: &[Function] = &[
    at_least("list", 0, |it| Ok(copied(it.0))),
    at_least("tuple", 0, |it| Ok(copied(it.0))),
    exact("first", 1, |it| Ok(it.list(0)?.first().cloned().unwrap_or(Value::Nil))),
    exact("last", 1, |it| Ok(it.list(0)?.last().cloned().unwrap_or(Value::Nil))),
    exact("rest", 1, |it| Ok(copied(it.list(0)?.iter().skip(1)))),
    exact("initial", 1, |it| Ok(copied(it.list(0)?.split_last().into_iter().flat_map(|(_, others)| others)))),
    exact("append", 2, |it| Ok(copied(it.list(0)?.iter().chain(&it.0[1..])))),
    exact("prepend", 2, |it| Ok(copied(it.0[1..].iter().chain(it.list(0)?)))),
    at_least("concat", 0, |it| Ok(copied(each(it, Arguments::list)?.into_iter().flatten()))),
    exact("reverse", 1, |it| Ok(copied(it.list(0)?.iter().rev()))),
    exact("compact", 1, |it| Ok(copied(it.list(0)?.iter().filter(|item| item.is_truthy())))),
    exact("uniq", 1, |it| {
        let mut seen = BTreeSet::new();
        Ok(copied(it.list(0)?.iter().filter(|item| seen.insert(identity(item)))))
    }),
    at_least("without", 1, |it| {
        let unwanted: BTreeSet<String> = it.0[1..].iter().map(identity).collect();
        Ok(copied(it.list(0)?.iter().filter(|item| !unwanted.contains(&identity(item)))))
    }),
    exact("has", 2, |it| flag(it.list(1)?.iter().any(|item| are_equal(item, &it.0[0])))),
    exact("sortAlpha", 1, |it| {
        let mut texts: Vec<String> = it.list(0)?.iter().map(|item| text_of(item).into_owned()).collect();
        texts.sort();
        Ok(list(texts))
    }),
    at_least("slice", 1, |it| it.0[0].slice((it.0.len() > 1).then(|| it.int(1)), (it.0.len() > 2).then(|| it.int(2)))),
    at_least("dict", 0, |it| {
        Ok(map(it.0.chunks(2).map(|pair| (text_of(&pair[0]), pair.get(1).cloned().unwrap_or_else(|| "".into())))))
    }),
    exact("get", 2, |it| Ok(it.map(0)?.get(&*it.text(1)).cloned().unwrap_or_else(|| "".into()))),
    exact("hasKey", 2, |it| flag(it.map(0)?.contains_key(&*it.text(1)))),
    at_least("keys", 0, |it| Ok(list(each(it, Arguments::map)?.into_iter().flat_map(|it| it.keys().cloned())))),
    exact("values", 1, |it| Ok(copied(it.map(0)?.values()))),
    at_least("pick", 1, |it| select(it, true)),
    at_least("omit", 1, |it| select(it, false)),
    at_least("pluck", 1, |it| {
        let (key, maps) = (it.text(0), each(Arguments(&it.0[1..]), Arguments::map)?);
        Ok(copied(maps.into_iter().filter_map(|fields| fields.get(&*key))))
    }),
    at_least("dig", 3, |it| {
        let (keys, last) = it.0.split_at(it.0.len() - 2);
        Ok(keys.iter().try_fold(&last[1], |inner, key| inner.field(&text_of(key))).unwrap_or(&last[0]).clone())
    }),
];

fn copied<'a>(items: impl IntoIterator<Item = &'a Value>) -> Value {
    list(items.into_iter().cloned())
}

fn each<'a, T>(arguments: Arguments<'a>, read: fn(Arguments<'a>, usize) -> Result<T>) -> Result<Vec<T>> {
    (0..arguments.0.len()).map(|index| read(arguments, index)).collect()
}

fn identity(value: &Value) -> String {
    from_value(value).to_string()
}

fn select(arguments: Arguments, are_named_kept: bool) -> Result<Value> {
    let named: BTreeSet<_> = Arguments(&arguments.0[1..]).texts().collect();
    let kept = arguments.map(0)?.iter().filter(|(key, _)| named.contains(&***key) == are_named_kept);
    Ok(map(kept.map(|(key, value)| (key.clone(), value.clone()))))
}
