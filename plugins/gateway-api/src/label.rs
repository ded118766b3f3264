//! The label that tells GitOps tools that a route is mid-canary.

use std::borrow::Cow;

use rollweir_plugin_sdk::routes::Draft;

const DEFAULT_KEY: &str = "rollouts.argoproj.io/gatewayapi-canary";
const DEFAULT_VALUE: &str = "in-progress";

pub struct Label {
    key: Cow<'static, str>,
    value: Cow<'static, str>,
}

impl Label {
    /// An empty key or value stands for the default.
    pub fn new(key: &str, value: &str) -> Self {
        let or = |text: &str, default| if text.is_empty() { Cow::Borrowed(default) } else { text.to_owned().into() };
        Self { key: or(key, DEFAULT_KEY), value: or(value, DEFAULT_VALUE) }
    }

    /// Call it after [`remove_own`].
    pub fn set(&self, draft: &mut Draft, is_in_progress: bool) {
        let labels = &mut draft.object.metadata.labels;
        if !draft.others.labels.contains(self.key.as_ref()) {
            labels.remove(self.key.as_ref());
        }
        if is_in_progress {
            labels.entry(self.key.to_string()).or_insert_with(|| self.value.to_string());
            draft.own.labels.insert(self.key.to_string());
        }
    }
}

/// On a shared route a label stays until the last Rollout is done with it.
pub fn remove_own(draft: &mut Draft) {
    for key in std::mem::take(&mut draft.own.labels).difference(&draft.others.labels) {
        draft.object.metadata.labels.remove(key);
    }
}
