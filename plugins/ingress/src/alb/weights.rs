//! Whether a load balancer's rules hold the wanted weights. No I/O.

use serde_json::{Value, json};

use super::question::{Finding, Question};
use crate::aws::{Balancer, Rules};

/// Returns the Ingress's entry in `status.albs`.
pub fn judge(question: &Question, ingress: &str, balancer: &Balancer, rules: &Rules) -> Result<Value, Finding> {
    let (canary, _) = question.others.first().cloned().unwrap_or_default();
    let id = |service: &str| format!("{}/{ingress}-{service}:{}", question.namespace, question.port);
    let find = |split: &[(String, u32)], service: &str| {
        let id = id(service);
        split.iter().find(|(arn, _)| rules.ids.get(arn) == Some(&id)).cloned()
    };
    let mut groups = None;
    // A header route's rule has the canary alone, and says nothing of the split.
    for split in &rules.splits {
        let Some(pair) = find(split, &question.stable.service).zip(find(split, &canary)) else { continue };
        let wanted = question.others.iter().map(|(service, weight)| (service, *weight));
        for (service, weight) in wanted.chain([(&question.stable.service, question.stable.weight)]) {
            if find(split, service).map_or(0, |(_, held)| held) != weight {
                let name = &balancer.name;
                return Err(Finding::Differs(format!(
                    "the load balancer {name} has yet to give {service} the weight {weight}"
                )));
            }
        }
        groups = Some(pair);
    }
    let ((stable_arn, _), (canary_arn, _)) = groups.ok_or_else(|| {
        let (name, stable, canary) = (&balancer.name, id(&question.stable.service), id(&canary));
        Finding::Unknown(format!(
            "no rule of the load balancer {name} splits between groups tagged {stable} and {canary}"
        ))
    })?;
    Ok(json!({
        "ingress": ingress,
        "loadBalancer": resource(&balancer.arn),
        "canaryTargetGroup": resource(&canary_arn),
        "stableTargetGroup": resource(&stable_arn),
    }))
}

/// Both kinds of ARN end in `/name/id`, which is what Argo calls the full name.
fn resource(arn: &str) -> Value {
    let mut parts = arn.rsplit('/');
    let (id, name) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    json!({"name": name, "arn": arn, "fullName": format!("{name}/{id}")})
}

#[cfg(test)]
mod tests {
    use rollweir_plugin_sdk::routes::testing::backend;

    use super::*;

    fn judged(splits: &[&[(&str, u32)]]) -> Result<Value, Finding> {
        let arn = |service: &str| format!("arn:aws:elasticloadbalancing:eu-west-1:1:targetgroup/k8s-{service}/9f");
        let rules = Rules {
            splits: splits
                .iter()
                .map(|split| split.iter().map(|(service, weight)| (arn(service), *weight)).collect())
                .collect(),
            ids: ["stable", "canary", "trial"].map(|service| (arn(service), format!("shop/web-{service}:80"))).into(),
        };
        let others = vec![("canary".into(), 20), ("trial".into(), 5)];
        let question = Question {
            namespace: "shop".into(),
            port: 80,
            stable: backend("stable", 75),
            others,
            ..Default::default()
        };
        let arn = "arn:aws:elasticloadbalancing:eu-west-1:1:loadbalancer/app/edge/50d".into();
        judge(&question, "web", &Balancer { arn, name: "edge".into() }, &rules)
    }

    #[test]
    fn every_rule_that_splits_must_hold_every_weight() {
        let right: &[_] = &[("canary", 20), ("trial", 5), ("stable", 75)];
        let status = judged(&[right, &[("canary", 100)], &[("other", 1), ("another", 2)]]).unwrap();
        assert_eq!(status["loadBalancer"]["fullName"], "edge/50d");
        assert_eq!(
            [&status["canaryTargetGroup"]["name"], &status["stableTargetGroup"]["fullName"]],
            ["k8s-canary", "k8s-stable/9f"]
        );

        let without_trial: &[_] = &[("canary", 20), ("stable", 80)];
        assert!(
            matches!(judged(&[without_trial, right]), Err(Finding::Differs(why)) if why.contains("trial the weight 5"))
        );
        assert!(
            matches!(judged(&[&[("canary", 100)]]), Err(Finding::Unknown(why)) if why.contains("shop/web-stable:80"))
        );
    }
}
