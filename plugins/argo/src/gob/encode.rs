//! Writes JSON as the Go type that it stands for. A value of the wrong kind goes as Go's zero.

use gobwire::{Describer, Encode, GoTime, Gob, GobType, Result, ValueEncoder, Zone, ids};
use serde_json::Value;

use super::layout::{Type, fields_of};

/// A call's argument: an interface that holds the struct which is registered under this name.
pub struct Arguments<'a>(pub &'static str, pub &'a Value);

impl Encode for Arguments<'_> {
    fn describe_value(&self, _: &mut Describer<'_>) -> Result<i64> {
        Ok(ids::INTERFACE)
    }

    fn is_zero(&self) -> bool {
        false
    }

    fn encode(&self, out: &mut ValueEncoder<'_>) -> Result<()> {
        out.interface(Some((self.0, &Typed(&Type::Struct(self.0), self.1))))
    }
}

#[derive(Default, Gob)]
struct IntOrString {
    /// 1 for a string.
    #[gob(name = "Type")]
    kind: i64,
    int_val: i64,
    str_val: String,
}

struct Typed<'a>(&'a Type, &'a Value);

impl Encode for Typed<'_> {
    fn describe_value(&self, types: &mut Describer<'_>) -> Result<i64> {
        describe(self.0, types)
    }

    fn is_zero(&self) -> bool {
        match (self.0, self.1) {
            (Type::String, text) => text.as_str().is_none_or(str::is_empty),
            (Type::Bool, flag) => *flag != true,
            (Type::Int, number) => number.as_i64().unwrap_or(0) == 0,
            (Type::Time, text) => time(text).is_none(),
            (_, value) => value.is_null(),
        }
    }

    fn frames_as_struct(&self) -> bool {
        matches!(self.0, Type::Struct(_))
    }

    fn encode(&self, out: &mut ValueEncoder<'_>) -> Result<()> {
        let Self(layout, value) = *self;
        match layout {
            Type::String => out.bytes(value.as_str().unwrap_or_default().as_bytes()),
            Type::Bool => out.bool(*value == true),
            Type::Int => out.int(value.as_i64().unwrap_or(0)),
            Type::Json => out.bytes(value.to_string().as_bytes()),
            Type::Time => time(value).unwrap_or_default().encode(out)?,
            Type::IntOrString => {
                let (int_val, str_val) = (value.as_i64().unwrap_or(0), value.as_str().unwrap_or_default().to_owned());
                IntOrString { kind: value.is_string().into(), int_val, str_val }.encode(out)?;
            }
            Type::Slice(element) => {
                let items = value.as_array().map_or(&[][..], Vec::as_slice);
                out.uint(items.len() as u64);
                items.iter().try_for_each(|item| Typed(element, item).encode(out))?;
            }
            Type::Map(element) => {
                out.uint(value.as_object().map_or(0, |entries| entries.len() as u64));
                for (key, item) in value.as_object().into_iter().flatten() {
                    out.bytes(key.as_bytes());
                    Typed(element, item).encode(out)?;
                }
            }
            Type::Struct(name) => {
                let mut fields = out.structure();
                for (index, field) in (0..).zip(fields_of(name)) {
                    let is_inlined = field.key.is_empty() && matches!(field.holds, Type::Struct(_));
                    fields.field(index, &Typed(&field.holds, if is_inlined { value } else { &value[&field.key] }))?;
                }
                fields.end();
            }
        }
        Ok(())
    }
}

fn time(value: &Value) -> Option<GoTime> {
    let time: jiff::Timestamp = value.as_str()?.parse().ok()?;
    Some(GoTime::from_unix(time.as_second(), 0, Zone::Utc))
}

fn describe(layout: &Type, types: &mut Describer<'_>) -> Result<i64> {
    Ok(match layout {
        Type::String => ids::STRING,
        Type::Bool => ids::BOOL,
        Type::Int => ids::INT,
        Type::Json => ids::BYTES,
        Type::Time => GoTime::describe(types)?,
        Type::IntOrString => IntOrString::describe(types)?,
        Type::Slice(element) => {
            let element = describe(element, types)?;
            types.slice(format!("[]{element}"), element)
        }
        Type::Map(element) => {
            let element = describe(element, types)?;
            types.map(format!("map[string]{element}"), ids::STRING, element)
        }
        Type::Struct(name) => types.structure(*name, name, |types| {
            fields_of(name).iter().map(|field| Ok((field.name, describe(&field.holds, types)?))).collect()
        })?,
    })
}

#[cfg(test)]
mod tests {
    use gobwire::{Encoder, StreamDecoder};
    use serde_json::json;

    use super::*;

    /// Mostly of the right shape.
    fn any_value(layout: &Type, random: &mut fastrand::Rng) -> Value {
        let odd = [
            json!(null),
            json!("é"),
            json!(-1),
            json!(1e300),
            json!([[]]),
            json!({"": 1}),
            json!("2026-01-01T00:00:00Z"),
        ];
        match layout {
            _ if random.u8(..8) == 0 => random.choice(odd).unwrap(),
            Type::Slice(element) => json!([any_value(element, random)]),
            Type::Map(element) => json!({"key": any_value(element, random)}),
            Type::Struct(name) => fields_of(name).iter().map(|it| (&it.key, any_value(&it.holds, random))).collect(),
            _ => random.choice(odd).unwrap(),
        }
    }

    #[test]
    fn any_json_gives_a_stream_that_can_be_read() {
        let mut random = fastrand::Rng::with_seed(1);
        for name in ["UpdateHashArgs", "SetMirrorArgs", "TerminateAndResumeArgs", "step.AbortArgs"].repeat(10) {
            let bytes = Encoder::new().encode(&Arguments(name, &any_value(&Type::Struct(name), &mut random))).unwrap();
            let read: Option<gobwire::Interface> = StreamDecoder::new(&bytes[..]).decode().unwrap().unwrap();
            assert_eq!(read.unwrap().name, name);
        }
    }
}
