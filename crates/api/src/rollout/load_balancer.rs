//! What the ALB router reports of AWS, for analysis arguments to read.

use serde::{Deserialize, Serialize};

use crate::wire::is_default;

/// The fields of a Rollout's status that a router may set.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RouterStatus {
    pub alb: Option<Box<AlbStatus>>,
    pub albs: Vec<AlbStatus>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AlbStatus {
    #[serde(skip_serializing_if = "is_default")]
    pub ingress: String,
    pub load_balancer: AwsResource,
    pub canary_target_group: AwsResource,
    pub stable_target_group: AwsResource,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AwsResource {
    pub name: String,
    pub arn: String,
    pub full_name: String,
}
