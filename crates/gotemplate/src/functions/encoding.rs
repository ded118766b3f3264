//! JSON, YAML, base64, digests and random names.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use gotmpl::{Result, Value};
use ring::digest::{self, Algorithm};

use super::{Function, exact, text};
use crate::arguments::{Arguments, fault};
use crate::json::{Numbers, from_value, to_value};
use crate::limits::{ELEMENT_BYTES, spend};

pub const FUNCTIONS: &[Function] = &[
    exact("toJson", 1, |it| text(from_value(&it.0[0]).to_string())),
    exact("toRawJson", 1, |it| text(from_value(&it.0[0]).to_string())),
    exact("toPrettyJson", 1, |it| text(format!("{:#}", from_value(&it.0[0])))),
    exact("toYaml", 1, |it| text(serde_saphyr::to_string(&from_value(&it.0[0])).map_err(fault)?.trim_end())),
    exact("fromJson", 1, |it| {
        spend(it.text(0).len().saturating_mul(ELEMENT_BYTES))?;
        Ok(serde_json::from_str(&it.text(0)).map_or(Value::Nil, |json| to_value(&json, Numbers::Floats)))
    }),
    exact("b64enc", 1, |it| text(STANDARD.encode(&*it.text(0)))),
    exact("b64dec", 1, |it| {
        text(String::from_utf8_lossy(&STANDARD.decode(&*it.text(0)).map_err(|_| fault("it is not base64"))?))
    }),
    exact("sha1sum", 1, |it| sum(&digest::SHA1_FOR_LEGACY_USE_ONLY, it)),
    exact("sha256sum", 1, |it| sum(&digest::SHA256, it)),
    exact("sha512sum", 1, |it| sum(&digest::SHA512, it)),
    exact("randAlphaNum", 1, |it| {
        spend(it.size(0))?;
        text(std::iter::repeat_with(fastrand::alphanumeric).take(it.size(0)).collect::<String>())
    }),
    exact("uuidv4", 0, |_| {
        let digit = |mark| match mark {
            'x' => fastrand::digit(16),
            'v' => fastrand::choice("89ab".chars().collect::<Vec<_>>()).unwrap_or('8'),
            other => other,
        };
        text("xxxxxxxx-xxxx-4xxx-vxxx-xxxxxxxxxxxx".chars().map(digit).collect::<String>())
    }),
];

fn sum(algorithm: &'static Algorithm, arguments: Arguments) -> Result<Value> {
    let sum = digest::digest(algorithm, arguments.text(0).as_bytes());
    text(sum.as_ref().iter().map(|byte| format!("{byte:02x}")).collect::<String>())
}
