//! Prometheus's Alertmanager.

use super::*;

pub const KIND: Kind = Kind {
    block: &["labels", "annotations", "generatorURL"],
    needs_block: true,
    merges_blocks: true,
    rate: MACHINE_RATE,
    ..Kind::new("alertmanager", &["targets", "scheme", "apiPath", "basicAuth", "bearerToken", "timeout"], build)
};

const MAX_TARGETS: usize = 16;
const USUAL_SECONDS: f64 = 3.0;
const LONGEST_SECONDS: f64 = 30.0;

struct Alertmanager {
    targets: Vec<Url>,
    login: Option<(String, String)>,
    token: Option<String>,
    timeout: Duration,
}

fn build(settings: Settings) -> Built {
    let (scheme, path) = (settings.text_or("scheme", "http"), settings.text_or("apiPath", "/api/v2/alerts"));
    let mut hosts = settings.get("targets").words();
    hosts.extend(hosts.is_empty().then(|| "127.0.0.1:9093".to_owned()));
    if hosts.len() > MAX_TARGETS || hosts.iter().any(|host| host.contains("://")) {
        return Err(format!("targets must be up to {MAX_TARGETS} of host:port"));
    }
    Ok(Box::new(Alertmanager {
        targets: hosts
            .iter()
            .map(|it| settings.checked_url("a target", &format!("{scheme}://{it}{path}")))
            .collect::<Result<_, _>>()?,
        login: settings.basic_auth(),
        token: settings.required("bearerToken").ok(),
        timeout: Duration::from_secs_f64(settings.number("timeout")?.unwrap_or(USUAL_SECONDS).min(LONGEST_SECONDS)),
    }))
}

#[async_trait]
impl Service for Alertmanager {
    async fn send(&self, letter: &Letter, attempt: &Attempt<'_>) -> Sent {
        let block = letter.fields();
        let mut labels = block.get("labels").texts_by_name();
        labels.entry("alertname".to_owned()).or_insert_with(|| letter.template.clone());
        let link = block.word("generatorURL");
        let alerts = [without_blanks(json!({
            "labels": labels,
            "annotations": block.get("annotations").texts_by_name(),
            "generatorURL": link.strip_prefix("git@").map_or(link.clone(), |it| format!("https://{}", it.replacen(':', "/", 1))),
            "startsAt": letter.at,
        }))];
        let tell = async |target: &Url| {
            let request = attempt.post(target)?.timeout(self.timeout).json(&alerts);
            send(match (&self.login, &self.token) {
                (Some((user, password)), _) => request.basic_auth(user, Some(password)),
                (None, Some(token)) => request.bearer_auth(token),
                (None, None) => request,
            })
            .await
        };
        // The targets are one cluster, whose members tell each other.
        let mut tries = Vec::new();
        for target in &self.targets {
            tries.push(tell(target));
        }
        futures::future::join_all(tries).await.into_iter().reduce(Result::or).unwrap_or(Ok(()))
    }
}
