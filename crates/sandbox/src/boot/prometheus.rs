//! A real Prometheus that scrapes the kube-proxy stand-in.

use serde_json::{Value, json};

use super::programs::Programs;
use super::tools::PROMETHEUS;
use crate::manifest::{Manifest, loopback_url};
use crate::{Result, free_port, http_client, items};

/// Returns its URL, once it has scraped for the first time.
pub async fn start(programs: &mut Programs, manifest: &Manifest) -> Result<String> {
    let target = format!("127.0.0.1:{}", manifest.control_port);
    let config = json!({
        "global": {"scrape_interval": "500ms", "scrape_timeout": "500ms"},
        "scrape_configs": [{"job_name": "sandbox", "static_configs": [{"targets": [target]}]}],
    });
    manifest.write("prometheus.yaml", &config.to_string())?;
    let port = free_port();
    let listen = format!("--web.listen-address=127.0.0.1:{port}");
    programs.start(PROMETHEUS, &["--config.file=prometheus.yaml", "--storage.tsdb.path=prometheus", &listen]).await?;

    let url = loopback_url("http", port);
    let http = http_client()?;
    let has_scraped = || async {
        let Ok(reply) = http.get(format!("{url}/api/v1/query?query=up")).send().await else { return false };
        reply.json::<Value>().await.is_ok_and(|reply| !items(&reply["data"]["result"]).is_empty())
    };
    programs.until("Prometheus", has_scraped).await?;
    Ok(url)
}
