//! Fetches a plugin's program. No error holds its location or headers, which can be credentials.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use k8s_openapi::api::core::v1::Secret;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use ring::digest::SHA256;
use rollweir_plugin_sdk::kube::{Api, Client};
use tokio::io::AsyncWriteExt;

use crate::brief::{Brief, Listed};

const MAX_BYTES: u64 = 512 << 20;
const TOO_LARGE: &str = "it is larger than the limit of 512 MiB";
const TIME_LIMIT: Duration = Duration::from_secs(300);
const SILENCE_LIMIT: Duration = Duration::from_secs(30);

pub async fn fetch(brief: &Brief, listed: &Listed, cluster: Client, to: &Path) -> Result<()> {
    let location = listed.location.trim();
    match location.split_once("://") {
        // The file may not be executable where it lies. As in Argo, `sha256` is for downloads only.
        Some(("file", path)) => {
            let file = tokio::fs::metadata(path).await.with_context(|| path.to_owned())?;
            ensure!(file.is_file(), "{path} is not a file");
            ensure!(file.len() <= MAX_BYTES, TOO_LARGE);
            tokio::fs::copy(path, to).await.with_context(|| path.to_owned())?;
        }
        Some(("http" | "https", _)) => {
            ensure!(brief.may_download, "downloads are turned off (--plugin-downloads)");
            let digest =
                download(location, headers(listed, Api::namespaced(cluster, &brief.namespace)).await?, to).await?;
            let wanted = listed.sha256.as_deref().unwrap_or_default().trim();
            ensure!(wanted.is_empty() || wanted.eq_ignore_ascii_case(&digest), "its sha256 is {digest}, not {wanted}");
        }
        _ => bail!("its location must begin with https://, http:// or file://"),
    }
    Ok(tokio::fs::set_permissions(to, Permissions::from_mode(0o700)).await?)
}

async fn headers(listed: &Listed, secrets: Api<Secret>) -> Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    for name in listed.secrets() {
        let secret = secrets.get(name).await.with_context(|| format!("cannot read the Secret {name}"))?;
        for (key, value) in secret.data.into_iter().flatten() {
            let header = HeaderName::try_from(&key).ok().zip(HeaderValue::from_bytes(value.0.trim_ascii()).ok());
            let (key, value) = header.with_context(|| format!("{key} in the Secret {name} cannot be a header"))?;
            headers.try_append(key, value)?;
        }
    }
    Ok(headers)
}

/// Returns the SHA-256, in hex.
async fn download(url: &str, headers: HeaderMap, to: &Path) -> Result<String> {
    #[expect(deprecated, reason = "ring lacks only post-quantum key exchange, and the Kubernetes client uses it too")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let client = reqwest::Client::builder().timeout(TIME_LIMIT).read_timeout(SILENCE_LIMIT).referer(false).build()?;
    let response = client.get(url).headers(headers).send().await.and_then(reqwest::Response::error_for_status);
    let mut response = response.map_err(reqwest::Error::without_url)?;
    ensure!(response.content_length().unwrap_or(0) <= MAX_BYTES, TOO_LARGE);
    let (mut file, mut digest, mut bytes) =
        (tokio::fs::File::create(to).await?, ring::digest::Context::new(&SHA256), 0);
    while let Some(chunk) = response.chunk().await.map_err(reqwest::Error::without_url)? {
        bytes += chunk.len() as u64;
        ensure!(bytes <= MAX_BYTES, TOO_LARGE);
        digest.update(&chunk);
        file.write_all(&chunk).await?;
    }
    // A file that is open for writing cannot be run.
    file.flush().await?;
    drop(file.into_std().await);
    Ok(digest.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect())
}
