//! The parts of the API's XML that we read.

use serde::Deserialize;

/// Each reply wraps its result in an element that is named after the action.
#[derive(Deserialize)]
pub struct Reply<T> {
    #[serde(
        rename = "DescribeLoadBalancersResult",
        alias = "DescribeListenersResult",
        alias = "DescribeRulesResult",
        alias = "DescribeTagsResult",
        alias = "DescribeTargetHealthResult"
    )]
    pub result: Page<T>,
}

#[derive(Deserialize)]
pub struct Page<T> {
    #[serde(
        default = "Members::default",
        rename = "LoadBalancers",
        alias = "Listeners",
        alias = "Rules",
        alias = "TagDescriptions",
        alias = "TargetHealthDescriptions"
    )]
    pub items: Members<T>,
    #[serde(default, rename = "NextMarker")]
    pub next_marker: String,
}

#[derive(Deserialize)]
pub struct Members<T> {
    #[serde(default = "Vec::new")]
    pub member: Vec<T>,
}

impl<T> Default for Members<T> {
    fn default() -> Self {
        Self { member: Vec::new() }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Refusal {
    pub error: Fault,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Fault {
    pub code: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct LoadBalancer {
    pub load_balancer_arn: String,
    pub load_balancer_name: String,
    #[serde(rename = "DNSName")]
    pub dns_name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Listener {
    pub listener_arn: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Rule {
    pub actions: Members<Action>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Action {
    pub forward_config: Forward,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Forward {
    pub target_groups: Members<WeightedGroup>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct WeightedGroup {
    pub target_group_arn: String,
    pub weight: u32,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Tagged {
    pub resource_arn: String,
    pub tags: Members<Tag>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Tag {
    pub key: String,
    pub value: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct TargetHealth {
    pub target: Target,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Target {
    pub id: String,
}
