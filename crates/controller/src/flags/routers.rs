//! Argo's flags for its routers. The controller hands them to its plugins, which act on them.

use std::collections::HashMap;

use clap::Args;

use super::switch::Switch;

#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "Routers")]
pub struct RouterFlags {
    /// Wait for AWS to show a load balancer's weights and targets, and fill in status.alb
    #[arg(long, alias = "alb-verify-weight", switch())]
    pub aws_verify_target_group: bool,
    /// The tag by which a target group is known [default: ingress.k8s.aws/resource]
    #[arg(long, value_name = "KEY")]
    alb_tag_key_resource_id: Option<String>,
    /// [default: elbv2.k8s.aws/v1beta1]
    #[arg(long, value_name = "GROUP/VERSION")]
    aws_target_group_binding_api_version: Option<String>,
    /// [default: traefik.io, or else traefik.containo.us]
    #[arg(long, value_name = "GROUP")]
    traefik_api_group: Option<String>,
    /// [default: v1alpha1]
    #[arg(long, value_name = "VERSION")]
    traefik_api_version: Option<String>,
    /// [default: v2, or else v3alpha1]
    #[arg(long, value_name = "VERSION")]
    ambassador_api_version: Option<String>,
    /// [default: the oldest that the cluster serves, from v1alpha1 to v1alpha4]
    #[arg(long, value_name = "VERSION")]
    traffic_split_api_version: Option<String>,
}

impl RouterFlags {
    /// Those that were given, by name.
    pub fn given(&self) -> HashMap<String, String> {
        let flags = [
            ("aws-verify-target-group", &self.aws_verify_target_group.then(|| "true".to_owned())),
            ("alb-tag-key-resource-id", &self.alb_tag_key_resource_id),
            ("aws-target-group-binding-api-version", &self.aws_target_group_binding_api_version),
            ("traefik-api-group", &self.traefik_api_group),
            ("traefik-api-version", &self.traefik_api_version),
            ("ambassador-api-version", &self.ambassador_api_version),
            ("traffic-split-api-version", &self.traffic_split_api_version),
        ];
        let given = |(name, value): (&str, &Option<String>)| {
            Some((name.to_owned(), value.clone().filter(|it| !it.is_empty())?))
        };
        flags.into_iter().filter_map(given).collect()
    }
}
