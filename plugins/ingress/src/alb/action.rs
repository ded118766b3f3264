//! The JSON of a forward action. Its fields are in Argo's order, so that neither controller rewrites the other's.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::config::Config;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Action {
    r#type: String,
    forward_config: Forward,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Forward {
    target_groups: Vec<Group>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    target_group_stickiness_config: Option<Stickiness>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Group {
    service_name: String,
    service_port: Value,
    weight: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Stickiness {
    enabled: bool,
    duration_seconds: u32,
}

impl Action {
    pub fn forward<'a>(config: &Config, weights: impl IntoIterator<Item = (&'a str, u32)>) -> Self {
        let group = |(service, weight): (&str, u32)| Group {
            service_name: service.into(),
            service_port: json!(config.port.to_string()),
            weight,
        };
        let stickiness = config.sticky_seconds.map(|duration_seconds| Stickiness { enabled: true, duration_seconds });
        let target_groups = weights.into_iter().map(group).collect();
        Self {
            r#type: "forward".into(),
            forward_config: Forward { target_groups, target_group_stickiness_config: stickiness },
        }
    }

    /// None for anything that is not in the form that we write.
    pub fn parse(text: &str) -> Option<Self> {
        serde_json::from_str(text).ok()
    }

    pub fn weight_of(&self, service: &str) -> u32 {
        self.forward_config.target_groups.iter().find(|group| group.service_name == service).map_or(0, |it| it.weight)
    }

    /// Everything to the Service that the action is named after, or else to the stable one, which comes last.
    pub fn without_canary(mut self, name: &str) -> Self {
        let groups = &mut self.forward_config.target_groups;
        let kept = groups.iter().position(|group| group.service_name == name).or(groups.len().checked_sub(1));
        *groups = kept.map(|index| Group { weight: 100, ..groups.swap_remove(index) }).into_iter().collect();
        self
    }

    pub fn text(&self) -> String {
        serde_json::to_string(self).expect("all keys are strings")
    }
}
