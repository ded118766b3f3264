//! Load balancers, their rules and their targets.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;

use super::client::Client;
use super::replies::{Listener, LoadBalancer, Reply, Rule, Tagged, TargetHealth};
use super::shared::Shared;

/// A load balancer keeps its address for life. One that is new is looked for again sooner.
const LIST_AGE: Duration = Duration::from_secs(3600);
const LIST_AGE_AFTER_A_MISS: Duration = Duration::from_secs(10);
const MAX_PAGES: usize = 100;
/// AWS's limit.
const TAGS_AT_ONCE: usize = 20;

pub struct Elb {
    client: Client,
    /// The tag that says which Service a target group is for.
    id_tag: String,
    /// By region, and then by DNS name.
    balancers: Shared<HashMap<String, Balancer>>,
    /// By the load balancer's ARN.
    rules: Shared<Rules>,
}

#[derive(Clone)]
pub struct Balancer {
    pub arn: String,
    pub name: String,
}

pub struct Rules {
    /// Each action that forwards to several target groups, as their ARNs and weights.
    pub splits: Vec<Vec<(String, u32)>>,
    /// Those groups' tags, by ARN.
    pub ids: HashMap<String, String>,
}

impl Elb {
    pub fn new(id_tag: &str) -> Result<Self, String> {
        Ok(Self { client: Client::new()?, id_tag: id_tag.into(), balancers: Shared::new(), rules: Shared::new() })
    }

    pub async fn balancer(&self, hostname: &str) -> Result<Balancer, String> {
        let (region, hostname) = (region_of_host(hostname)?, hostname.to_lowercase());
        for age in [LIST_AGE, LIST_AGE_AFTER_A_MISS] {
            if let Some(found) = self.balancers.get(region, age, |_| self.read_balancers(region)).await?.get(&hostname)
            {
                return Ok(found.clone());
            }
        }
        Err(format!("AWS has no load balancer at {hostname}"))
    }

    /// As they are now.
    pub async fn rules(&self, balancer: &Balancer) -> Result<Arc<Rules>, String> {
        self.rules.get(&balancer.arn, Duration::ZERO, |earlier| self.read_rules(&balancer.arn, earlier)).await
    }

    /// The addresses that are registered in a target group.
    pub async fn targets(&self, arn: &str) -> Result<BTreeSet<String>, String> {
        let all: Vec<TargetHealth> =
            self.all(region_of_arn(arn)?, "DescribeTargetHealth", by("TargetGroupArn", arn)).await?;
        Ok(all.into_iter().map(|health| health.target.id).collect())
    }

    async fn read_balancers(&self, region: &str) -> Result<HashMap<String, Balancer>, String> {
        let all: Vec<LoadBalancer> = self.all(region, "DescribeLoadBalancers", Vec::new()).await?;
        let entry = |it: LoadBalancer| {
            (it.dns_name.to_lowercase(), Balancer { arn: it.load_balancer_arn, name: it.load_balancer_name })
        };
        Ok(all.into_iter().map(entry).collect())
    }

    async fn read_rules(&self, arn: &str, earlier: Option<Arc<Rules>>) -> Result<Rules, String> {
        let (region, mut splits) = (region_of_arn(arn)?, Vec::<Vec<_>>::new());
        for Listener { listener_arn } in self.all(region, "DescribeListeners", by("LoadBalancerArn", arn)).await? {
            let rules: Vec<Rule> = self.all(region, "DescribeRules", by("ListenerArn", &listener_arn)).await?;
            let forwards =
                rules.into_iter().flat_map(|rule| rule.actions.member).map(|it| it.forward_config.target_groups.member);
            let weights = forwards.filter(|groups| groups.len() > 1);
            splits
                .extend(weights.map(|groups| groups.into_iter().map(|it| (it.target_group_arn, it.weight)).collect()));
        }
        let groups: BTreeSet<&String> = splits.iter().flatten().map(|(arn, _)| arn).collect();
        // A group keeps its tag, so only new ones are asked about.
        let mut ids = earlier.map(|rules| rules.ids.clone()).unwrap_or_default();
        ids.retain(|arn, _| groups.contains(arn));
        let new = Vec::from_iter(groups.into_iter().filter(|arn| !ids.contains_key(*arn)));
        for batch in new.chunks(TAGS_AT_ONCE) {
            let query = Vec::from_iter(
                (1..).zip(batch).map(|(number, arn)| (format!("ResourceArns.member.{number}"), (*arn).clone())),
            );
            for Tagged { resource_arn, tags } in self.all(region, "DescribeTags", query).await? {
                ids.extend(
                    tags.member.into_iter().find(|tag| tag.key == self.id_tag).map(|tag| (resource_arn, tag.value)),
                );
            }
        }
        Ok(Rules { splits, ids })
    }

    async fn all<T: DeserializeOwned>(
        &self,
        region: &str,
        action: &str,
        mut query: Vec<(String, String)>,
    ) -> Result<Vec<T>, String> {
        let (mut items, fixed) = (Vec::new(), query.len());
        for _ in 0..MAX_PAGES {
            let Reply::<T> { result: page } = self.client.get(region, action, &query).await?;
            items.extend(page.items.member);
            if page.next_marker.is_empty() {
                return Ok(items);
            }
            query.splice(fixed.., by("Marker", &page.next_marker));
        }
        Err(format!("AWS's {action} has more than {MAX_PAGES} pages"))
    }
}

fn by(name: &str, value: &str) -> Vec<(String, String)> {
    vec![(name.to_owned(), value.to_owned())]
}

/// Such as `web-123.eu-west-1.elb.amazonaws.com`.
fn region_of_host(hostname: &str) -> Result<&str, String> {
    let region = hostname.rsplit_once(".elb.").and_then(|(front, _)| Some(front.rsplit_once('.')?.1));
    region
        .filter(|it| is_region(it))
        .ok_or_else(|| format!("{hostname} is not the address of an application load balancer"))
}

fn region_of_arn(arn: &str) -> Result<&str, String> {
    arn.split(':').nth(3).filter(|it| is_region(it)).ok_or_else(|| format!("{arn:?} is not an ARN"))
}

/// It comes from objects that any tenant may write, and becomes part of the host that our credentials go to.
fn is_region(text: &str) -> bool {
    let parts = Vec::from_iter(text.split('-'));
    let is_word = |part: &&str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_lowercase());
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    matches!(&parts[..], [country, words @ .., number] if country.len() == 2 && is_word(country)
        && (1..=2).contains(&words.len()) && words.iter().all(is_word) && is_number(number))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_regions_name_can_become_part_of_the_endpoint() {
        assert_eq!(region_of_host("internal-k8s-a-1.us-gov-west-1.elb.amazonaws.com"), Ok("us-gov-west-1"));
        assert_eq!(region_of_host("a-1.cn-north-1.elb.amazonaws.com.cn"), Ok("cn-north-1"));
        assert_eq!(region_of_arn("arn:aws:elasticloadbalancing:eu-west-1:1:targetgroup/a/b"), Ok("eu-west-1"));
        for region in ["", "example.test/", "s3", "s3-us-west-1", "eu-west-1.example", "eu-west-1@a"] {
            assert!(
                region_of_arn(&format!("arn:aws:elasticloadbalancing:{region}:1:targetgroup/a/b")).is_err(),
                "{region}"
            );
        }
    }
}
