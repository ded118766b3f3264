//! The `releases` section of the config file.

use std::time::Duration;

use rollweir_api::{StringMap, names};
use serde::{Deserialize, Serialize};

use crate::selector::{Selector, is_word};
use crate::window::Window;

/// Of limits, and of windows.
const MAX_ENTRIES: usize = 256;

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "the keys `limits` and `windows`")]
pub struct Rules {
    pub limits: Vec<Limit>,
    pub windows: Vec<Window>,
    /// How long a group's update waits for the templates of its other members.
    #[serde(with = "rollweir_duration::text")]
    pub group_wait: Duration,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "keys such as `name` and `maxActive`")]
pub struct Limit {
    pub name: String,
    #[serde(default, skip_serializing_if = "Selector::is_empty")]
    pub selector: Selector,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub namespaces: Vec<String>,
    #[serde(default)]
    pub per: Per,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_active: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_surge_pods: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub halt_after: Option<HaltAfter>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Per {
    #[default]
    Cluster,
    Namespace,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "the keys `failures` and `within`")]
pub struct HaltAfter {
    pub failures: u32,
    #[serde(with = "rollweir_duration::text")]
    pub within: Duration,
}

/// What is wrong under a key, which is given from `releases` down.
#[derive(Debug, PartialEq)]
pub struct Mistake {
    pub key: String,
    pub problem: &'static str,
    pub fix: &'static str,
}

impl Mistake {
    pub(crate) fn unless(is_right: bool, key: &str, problem: &'static str, fix: &'static str) -> Result<(), Self> {
        if is_right { Ok(()) } else { Err(Self { key: key.to_owned(), problem, fix }) }
    }
}

impl Default for Rules {
    fn default() -> Self {
        Self { limits: Vec::new(), windows: Vec::new(), group_wait: Duration::from_secs(10) }
    }
}

impl Rules {
    pub fn check(&self) -> Result<(), Mistake> {
        check_each("limits", self.limits.iter().map(|it| (&*it.name, &*it.namespaces, it.check())))?;
        check_each("windows", self.windows.iter().map(|it| (&*it.name, &*it.namespaces, it.check())))
    }
}

fn check_each<'a>(
    list: &str,
    entries: impl ExactSizeIterator<Item = (&'a str, &'a [String], Result<(), Mistake>)>,
) -> Result<(), Mistake> {
    let key = format!("releases.{list}");
    Mistake::unless(entries.len() <= MAX_ENTRIES, &key, "has more than 256 entries", "merge some of them")?;
    let mut seen = Vec::new();
    for (index, (name, namespaces, own)) in entries.enumerate() {
        let are_names = namespaces.iter().all(|it| names::is_subdomain(it));
        Mistake::unless(is_word(name), ".name", "is not a name", "use up to 63 letters, digits, '-', '_' and '.'")
            .and(Mistake::unless(!seen.contains(&name), ".name", "is used twice", "give each entry its own"))
            .and(Mistake::unless(are_names, ".namespaces", "holds what is no namespace's name", "list each in full"))
            .and(own)
            .map_err(|mistake| Mistake { key: format!("{key}[{index}]{}", mistake.key), ..mistake })?;
        seen.push(name);
    }
    Ok(())
}

impl Limit {
    fn check(&self) -> Result<(), Mistake> {
        let has_effect = self.is_counted() || self.halt_after.is_some();
        Mistake::unless(has_effect, "", "limits nothing", "add maxActive, maxSurgePods or haltAfter")?;
        let fix = "use at least 1; to stop all updates, use a window or a freeze";
        Mistake::unless(self.max_active != Some(0), ".maxActive", "cannot be 0", fix)?;
        Mistake::unless(self.max_surge_pods != Some(0), ".maxSurgePods", "cannot be 0", fix)?;
        let Some(HaltAfter { failures, within }) = self.halt_after else { return Ok(()) };
        Mistake::unless(failures > 0, ".haltAfter.failures", "cannot be 0", "use at least 1")?;
        Mistake::unless(!within.is_zero(), ".haltAfter.within", "cannot be 0", "use a time such as 30m")
    }

    pub(crate) fn is_counted(&self) -> bool {
        self.max_active.is_some() || self.max_surge_pods.is_some()
    }

    pub(crate) fn covers(&self, namespace: &str, labels: &StringMap) -> bool {
        covers(&self.selector, &self.namespaces, namespace, labels)
    }
}

pub(crate) fn covers(selector: &Selector, namespaces: &[String], namespace: &str, labels: &StringMap) -> bool {
    (namespaces.is_empty() || namespaces.iter().any(|it| it == namespace)) && selector.matches(labels)
}
