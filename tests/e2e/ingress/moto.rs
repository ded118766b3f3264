//! moto, which serves AWS's API on loopback. The tests play the Load Balancer Controller against it.

use std::process::Command;

use regex::Regex;
use rollweir_sandbox::boot::Tool;
use rollweir_sandbox::http_client;

use super::*;

const MOTO: Tool = Tool::new("moto_server", "moto", "5.1.21");
pub const REGION: &str = "eu-west-1";

/// One load balancer, with one listener.
pub struct Moto {
    url: String,
    process: Process,
    vpc: String,
    listener: String,
    pub hostname: String,
}

impl Moto {
    pub async fn start(world: &World) -> Self {
        let port = free_port().to_string();
        let mut command = Command::new(MOTO.locate().await.or_fail());
        let process = world
            .spawn("moto", command.args(["-H", "127.0.0.1", "-p", &port]).env("MOTO_EC2_LOAD_DEFAULT_AMIS", "false"));
        let (url, blank) = (format!("http://127.0.0.1:{port}"), String::new);
        eventually("moto", || async { http_client().or_fail().get(format!("{url}/moto-api/")).send().await.ok() })
            .await;
        let mut moto = Self { url, process, vpc: blank(), listener: blank(), hostname: blank() };

        let subnets = moto.call("ec2", "DescribeSubnets", &[]).await;
        moto.vpc = field(&subnets, "vpcId");
        let balancer = moto
            .elb("CreateLoadBalancer", &[("Name", "edge"), ("Subnets.member.1", &field(&subnets, "subnetId"))])
            .await;
        moto.hostname = field(&balancer, "DNSName");
        let (arn, fallback) = (field(&balancer, "LoadBalancerArn"), moto.target_group("fallback", "none").await);
        let action =
            [("DefaultActions.member.1.Type", "forward"), ("DefaultActions.member.1.TargetGroupArn", &fallback)];
        let listener =
            [&[("LoadBalancerArn", arn.as_str()), ("Protocol", "HTTP"), ("Port", "80")][..], &action].concat();
        moto.listener = field(&moto.elb("CreateListener", &listener).await, "ListenerArn");
        moto
    }

    pub fn controller<'a>(&self, world: &'a World) -> Launcher<'a> {
        self.serving(hasty(world).args(&["--aws-verify-target-group", "--loglevel=trace"]))
    }

    /// A controller that asks this server, and never the instance's metadata.
    pub fn serving<'a>(&self, launcher: Launcher<'a>) -> Launcher<'a> {
        let environment = [
            ("AWS_ENDPOINT_URL", self.url.as_str()),
            ("AWS_ACCESS_KEY_ID", "sandbox"),
            ("AWS_SECRET_ACCESS_KEY", "sandbox"),
            ("AWS_SESSION_TOKEN", "secret-session-token"),
            ("AWS_EC2_METADATA_DISABLED", "true"),
        ];
        environment.iter().fold(launcher, |launcher, (name, value)| launcher.env(name, value))
    }

    /// Returns its ARN.
    pub async fn target_group(&self, name: &str, id: &str) -> String {
        let group = [("Name", name), ("Protocol", "HTTP"), ("Port", "80"), ("VpcId", &self.vpc), ("TargetType", "ip")];
        let tag = [("Tags.member.1.Key", "ingress.k8s.aws/resource"), ("Tags.member.1.Value", id)];
        field(&self.elb("CreateTargetGroup", &[&group[..], &tag].concat()).await, "TargetGroupArn")
    }

    /// Makes a rule that splits between two groups, in place of `earlier`, and returns its ARN.
    pub async fn split(&self, earlier: Option<&str>, [canary, stable]: &[String; 2], weight: u32) -> String {
        let (weight, rest) = (weight.to_string(), (100 - weight).to_string());
        let mut fields = vec![
            ("Actions.member.1.Type", "forward"),
            ("Actions.member.1.ForwardConfig.TargetGroups.member.1.TargetGroupArn", canary),
            ("Actions.member.1.ForwardConfig.TargetGroups.member.1.Weight", &weight),
            ("Actions.member.1.ForwardConfig.TargetGroups.member.2.TargetGroupArn", stable),
            ("Actions.member.1.ForwardConfig.TargetGroups.member.2.Weight", &rest),
            ("Conditions.member.1.Field", "path-pattern"),
            ("Conditions.member.1.Values.member.1", "/*"),
        ];
        let priority = fastrand::u16(1..50_000).to_string();
        fields.extend(
            earlier
                .map_or(vec![("ListenerArn", &*self.listener), ("Priority", &priority)], |arn| vec![("RuleArn", arn)]),
        );
        field(&self.elb(if earlier.is_some() { "ModifyRule" } else { "CreateRule" }, &fields).await, "RuleArn")
    }

    /// Registers the addresses of all pods that there are now.
    pub async fn register(&self, world: &World, group: &str) {
        for pod in world.list("Pod").await {
            let address = pod["status"]["podIP"].as_str().unwrap();
            self.elb(
                "RegisterTargets",
                &[("TargetGroupArn", group), ("Targets.member.1.Id", address), ("Targets.member.1.Port", "80")],
            )
            .await;
        }
    }

    /// How often the plugin has asked this.
    pub fn count(&self, action: &str) -> usize {
        self.process.log().matches(&format!("GET /?Action={action}&")).count()
    }

    async fn elb(&self, action: &str, fields: &[(&str, &str)]) -> String {
        self.call("elasticloadbalancing", action, &[fields, &[("Version", "2015-12-01")]].concat()).await
    }

    /// moto checks no signature, and takes the service and the region from its scope.
    pub async fn call(&self, service: &str, action: &str, fields: &[(&str, &str)]) -> String {
        let scope = format!(
            "AWS4-HMAC-SHA256 Credential=sandbox/20260101/{REGION}/{service}/aws4_request, SignedHeaders=host, Signature=0"
        );
        let request = http_client().or_fail().post(&self.url).header("authorization", scope);
        request.form(&[fields, &[("Action", action)]].concat()).send().await.or_fail().text().await.or_fail()
    }
}

pub fn field(xml: &str, name: &str) -> String {
    let found = Regex::new(&format!("<{name}>([^<]+)<")).unwrap().captures(xml);
    found.unwrap_or_else(|| panic!("no {name} in {xml}"))[1].to_owned()
}
