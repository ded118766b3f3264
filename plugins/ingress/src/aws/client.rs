//! Signed, paced requests to the API. An error is in words for a Rollout's status.

use std::error::Error;
use std::time::Duration;

use reqsign_aws_v4::{Credential, DefaultCredentialProvider, EMPTY_STRING_SHA256, RequestSigner};
use reqsign_core::{Context, OsEnv, Signer};
use reqsign_crypto_rustcrypto::RustCryptoProvider;
use reqsign_file_read_tokio::TokioFileRead;
use reqsign_http_send_reqwest::ReqwestHttpSend;
use reqwest::Url;
use serde::de::DeserializeOwned;
use tokio::sync::Mutex;
use tokio::time::{Interval, MissedTickBehavior, interval};

use super::replies::Refusal;

const SERVICE: &str = "elasticloadbalancing";
const API_VERSION: &str = "2015-12-01";
const ENDPOINT_VARIABLES: [&str; 2] = ["AWS_ENDPOINT_URL_ELASTIC_LOAD_BALANCING_V2", "AWS_ENDPOINT_URL"];
/// An account's limit on these reads is shared with the Load Balancer Controller, which must not be starved.
const PACE: Duration = Duration::from_millis(200);
const PATIENCE: Duration = Duration::from_secs(10);
const MAX_REPLY_BYTES: usize = 4 << 20;

pub struct Client {
    http: reqwest::Client,
    /// It keeps the credentials until they run out.
    signer: Signer<Credential>,
    pace: Mutex<Interval>,
}

impl Client {
    pub fn new() -> Result<Self, String> {
        // An error only says that a provider is installed already.
        #[expect(deprecated, reason = "the one provider in this build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let http = reqwest::Client::builder().timeout(PATIENCE).redirect(reqwest::redirect::Policy::none()).build();
        let http = http.map_err(|error| format!("AWS cannot be asked: {}", root_cause(&error)))?;
        let context = Context::new()
            .with_env(OsEnv)
            .with_crypto(RustCryptoProvider::new())
            .with_file_read(TokioFileRead)
            .with_http_send(ReqwestHttpSend::new(http.clone()));
        let signer = Signer::new(context, DefaultCredentialProvider::new(), RequestSigner::new(SERVICE, ""));
        let mut pace = interval(PACE);
        pace.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Ok(Self { http, signer, pace: Mutex::new(pace) })
    }

    pub async fn get<T: DeserializeOwned>(
        &self,
        region: &str,
        action: &str,
        query: &[(String, String)],
    ) -> Result<T, String> {
        self.pace.lock().await.tick().await;
        let reading = async {
            let (is_success, text) = self.send(self.signed(region, action, query).await?).await?;
            if !is_success {
                // The message may quote the request, with its session token.
                return Err(quick_xml::de::from_str(&text).map_or("it was refused".into(), |it: Refusal| it.error.code));
            }
            quick_xml::de::from_str(&text).map_err(|_| "the reply is not AWS's".to_owned())
        };
        reading.await.map_err(|cause: String| format!("AWS's {action} failed: {cause}"))
    }

    async fn signed(&self, region: &str, action: &str, query: &[(String, String)]) -> Result<reqwest::Request, String> {
        let mut url = Url::parse(&endpoint(region)).map_err(|error| format!("its endpoint is wrong: {error}"))?;
        url.query_pairs_mut().append_pair("Action", action).append_pair("Version", API_VERSION).extend_pairs(query);
        let request = http::Request::get(url.as_str()).header("x-amz-content-sha256", EMPTY_STRING_SHA256).body(());
        let (mut parts, ()) = request.map_err(|error| error.to_string())?.into_parts();
        let signer = self.signer.clone().with_request_signer(RequestSigner::new(SERVICE, region));
        signer
            .sign(&mut parts, None)
            .await
            .map_err(|error| format!("no credentials could be had ({})", error.kind()))?;
        http::Request::from_parts(parts, "").try_into().map_err(|error| root_cause(&error))
    }

    async fn send(&self, request: reqwest::Request) -> Result<(bool, String), String> {
        let mut response = self.http.execute(request).await.map_err(|error| root_cause(&error.without_url()))?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| root_cause(&error.without_url()))? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_REPLY_BYTES {
                return Err(format!("the reply is larger than {} MiB", MAX_REPLY_BYTES >> 20));
            }
        }
        Ok((response.status().is_success(), String::from_utf8_lossy(&body).into_owned()))
    }
}

fn endpoint(region: &str) -> String {
    let given = ENDPOINT_VARIABLES.iter().find_map(|name| std::env::var(name).ok().filter(|url| !url.is_empty()));
    let domain = if region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
    given.unwrap_or_else(|| format!("https://{SERVICE}.{region}.{domain}/"))
}

fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| (*error).source()).last().unwrap_or(error).to_string()
}
