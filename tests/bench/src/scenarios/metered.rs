//! What the proxy of a metered plugin adds to a request. The bench borrows the plugin's kubeconfig.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rollweir_sandbox::children_of;
use rollweir_tests::{from_yaml, json};

use crate::bench::{AMPLE, Bench};
use crate::report::Report;

/// Keeps the rate far below the budget, so that no request waits for a permit.
const PAUSE: Duration = Duration::from_millis(2);

pub async fn run(bench: &Bench, size: usize) -> Result<Report> {
    let plugin = json!({"name": "istio", "command": ["rollweir-plugin-istio"], "budget": {"mode": "metered"}});
    let config = bench.world.write("config.yaml", &json!({"plugins": [plugin]}).to_string());
    let controller = bench.launch(AMPLE, &[&format!("--config={}", config.display())]).await?;
    let plugin = children_of(controller.process.pid()).pop().context("no plugin runs")?;
    let environment = std::fs::read_to_string(format!("/proc/{plugin}/environ"))?;
    let proxied =
        environment.split('\0').find_map(|it| it.strip_prefix("KUBECONFIG=")).context("it has no KUBECONFIG")?;

    let path = format!("/api/v1/namespaces/{}", bench.world.namespace);
    let ways = [request(&bench.world.identity.kubeconfig, &path)?, request(Path::new(proxied), &path)?];
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..size {
        for (way, times) in ways.iter().zip(&mut times) {
            tokio::time::sleep(PAUSE).await;
            let (request, began) = (way.try_clone().context("a GET has no body")?, Instant::now());
            request.send().await?.error_for_status()?.bytes().await?;
            times.push(began.elapsed().as_secs_f64() * 1000.0);
        }
    }
    let [direct, proxied] = times.map(|mut times| *times.select_nth_unstable_by(size / 2, f64::total_cmp).1);
    let mut report = Report::default();
    report.add("a read from the API server, at the median, ms", direct);
    report.add("more through the proxy, ms", proxied - direct).at_most(1.0);
    Ok(report)
}

fn request(kubeconfig: &Path, path: &str) -> Result<reqwest::RequestBuilder> {
    let config = from_yaml(&std::fs::read_to_string(kubeconfig)?).remove(0);
    let text = |pointer| config.pointer(pointer).and_then(|it| it.as_str()).context(pointer);
    let authority = BASE64_STANDARD.decode(text("/clusters/0/cluster/certificate-authority-data")?)?;
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([reqwest::Certificate::from_pem(&authority)?]);
    let url = format!("{}{path}", text("/clusters/0/cluster/server")?);
    Ok(client.build()?.get(url).bearer_auth(text("/users/0/user/token")?))
}
