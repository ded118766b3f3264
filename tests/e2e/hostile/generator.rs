//! Draws objects that a CRD accepts: a sound one, with a few of its fields replaced by anything that the schema allows.

use fastrand::Rng;
use rollweir_tests::{Value, items, json};

/// The names of things that exist, then values that parsers and arithmetic trip over. None is a host's name.
const TEXTS: [&str; 26] = [
    "a",
    "app",
    "check",
    "stable",
    "canary",
    "istio",
    "",
    " ",
    "0",
    "-1",
    "1s",
    "-5s",
    "9999999h",
    "50%",
    "2147483647%",
    "{{args.a}}",
    "{{",
    "^[\\w-]{1,150}$",
    "(",
    "result[",
    "1/0 > 0",
    "true",
    "{$..a}",
    "é\u{0}\n",
    "a/../b",
    "metadata.name",
];
const NUMBERS: [i64; 10] = [0, 1, 2, 3, -1, 50, 100, 101, i32::MAX as i64, i32::MIN as i64];
const TIMES: [&str; 4] =
    ["1970-01-01T00:00:00Z", "0001-01-01T00:00:00Z", "2025-01-01T00:00:00+14:00", "9999-12-31T23:59:59Z"];
const MAX_DEPTH: usize = 7;

pub struct Generator {
    rng: Rng,
    /// Every field that names a server gets this one.
    url: String,
}

impl Generator {
    pub fn new(seed: u64, url: String) -> Self {
        Self { rng: Rng::with_seed(seed), url }
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    /// Replaces up to three parts of the object's `spec` or `status`.
    pub fn damage(&mut self, object: &mut Value, part: &str) {
        let crds = rollweir_api::crds();
        let crd = crds.iter().find(|crd| crd["spec"]["names"]["kind"] == object["kind"]).unwrap();
        let schema = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"][part];
        for _ in 0..self.rng.usize(1..=3) {
            self.replace_a_part(&mut object[part], part, schema, 0);
        }
    }

    fn replace_a_part(&mut self, value: &mut Value, name: &str, schema: &Value, depth: usize) {
        let goes_deeper = depth == 0 || self.rng.u8(..8) > 0;
        match (value, schema["properties"].as_object()) {
            (Value::Array(all), _) if goes_deeper && !all.is_empty() => {
                let index = self.rng.usize(..all.len());
                self.replace_a_part(&mut all[index], name, &schema["items"], depth + 1);
            }
            (Value::Object(fields), Some(known)) if goes_deeper => {
                // A pod's fields are the API server's to judge, and would take up most of the draws.
                let is_ours = |key: &&String| known.contains_key(*key) && *key != "template";
                let present: Vec<_> = fields.keys().filter(is_ours).cloned().collect();
                let any: Vec<_> = known.keys().cloned().collect();
                let key = if present.is_empty() || self.rng.bool() { self.pick(&any) } else { self.pick(&present) };
                self.replace_a_part(fields.entry(&key).or_insert(Value::Null), &key, &known[&key], depth + 1);
            }
            (value, _) => *value = self.draw(name, schema, depth),
        }
    }

    fn draw(&mut self, name: &str, schema: &Value, depth: usize) -> Value {
        match schema["type"].as_str() {
            _ if ["url", "address", "tokenUrl"].contains(&name) => self.url.as_str().into(),
            // A user who asks for two billion pods gets them.
            _ if ["replicas", "previewReplicaCount", "minPodsPerReplicaSet", "weight"].contains(&name) => {
                self.pick(&[0, 1, 2, -1, i32::MIN]).into()
            }
            Some("string") if schema["format"] == "date-time" => self.pick(&TIMES).into(),
            Some("string") => self.pick(&TEXTS).into(),
            Some("integer") => self.pick(&NUMBERS).into(),
            Some("boolean") => self.rng.bool().into(),
            Some("array") => (0..self.rng.usize(..3)).map(|_| self.draw(name, &schema["items"], depth + 1)).collect(),
            Some(_) => self.draw_object(schema, depth),
            None if self.rng.bool() => self.pick(&NUMBERS).into(),
            None => self.pick(&TEXTS).into(),
        }
    }

    fn draw_object(&mut self, schema: &Value, depth: usize) -> Value {
        let mut object = json!({});
        let Some(known) = schema["properties"].as_object() else {
            object[self.pick(&TEXTS[..6])] = self.pick(&TEXTS).into();
            return object;
        };
        for (key, field) in known {
            let is_required = items(&schema["required"]).contains(&key.as_str().into());
            if is_required || (depth < MAX_DEPTH && self.rng.usize(..known.len()) < 2) {
                object[key] = self.draw(key, field, depth + 1);
            }
        }
        object
    }
}
