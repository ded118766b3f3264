//! Signs requests to AWS, with credentials from its usual chain of sources.

use parking_lot::Mutex;
use reqsign_aws_v4::{AssumeRoleCredentialProvider, Credential, DefaultCredentialProvider, RequestSigner};
use reqsign_core::{Context, Signer, StaticEnv};
use reqsign_crypto_rustcrypto::RustCryptoProvider;
use reqsign_file_read_tokio::TokioFileRead;
use reqsign_http_send_reqwest::ReqwestHttpSend;
use reqwest::header::AUTHORIZATION;
use reqwest::{Client, Request, StatusCode};
use ring::digest::{SHA256, digest};
use rollweir_queries::{AwsIdentity, Environment, Route};

use crate::http::{Exchanges, Received};
use crate::{Error, Providers};

const MAX_KEPT: usize = 256;

/// Each keeps its credentials until they are about to run out.
#[derive(Default)]
pub struct Signers(Mutex<Vec<(AwsIdentity, Signer<Credential>)>>);

impl Signers {
    fn of(&self, identity: &AwsIdentity, make: impl FnOnce() -> Signer<Credential>) -> Signer<Credential> {
        let mut kept = self.0.lock();
        if let Some((_, signer)) = kept.iter().find(|(other, _)| other == identity) {
            return signer.clone();
        }
        if kept.len() == MAX_KEPT {
            kept.remove(0);
        }
        let signer = make();
        kept.push((identity.clone(), signer.clone()));
        signer
    }
}

impl Providers {
    pub(crate) async fn send_signed(
        &self,
        service: &str,
        identity: &AwsIdentity,
        exchanges: &mut Exchanges<'_>,
        mut request: Request,
    ) -> Result<Received, Error> {
        // A metric's `insecure` is about its own server, and not about those that hand out credentials.
        let client = self.clients.get(Route::Verified).await?;
        let signer = self.signers.of(identity, || signer(identity, &self.environment, client));
        let signer = signer.with_request_signer(RequestSigner::new(service, &identity.region));
        // The library's own message may quote a reply that holds a key.
        let failed = |error: reqsign_core::Error| Error::Aws(error.kind().to_string());
        let credential = exchanges.in_time(signer.credential_for(None)).await?.map_err(failed)?;
        exchanges.credentials.extend(credential.session_token.iter().chain([&credential.access_key_id]).cloned());

        // AWS does not read a `+` as a space.
        let query = request.url().query().map(|query| query.replace('+', "%20"));
        request.url_mut().set_query(query.as_deref());
        let body = request.body().and_then(|body| body.as_bytes()).unwrap_or_default();
        let sum: String = digest(&SHA256, body).as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
        let head = http::Request::builder().method(request.method()).uri(request.url().as_str());
        let head = head.header("x-amz-content-sha256", sum).body(());
        let (mut head, ()) = head.map_err(|error| Error::Transport(error.to_string()))?.into_parts();
        head.headers.extend(request.headers().clone());
        head.headers.remove(AUTHORIZATION);
        signer.sign_with_credential(&mut head, &credential, None).await.map_err(failed)?;
        *request.headers_mut() = head.headers;

        let received = exchanges.exchange(request).await?;
        if [StatusCode::UNAUTHORIZED, StatusCode::FORBIDDEN].contains(&received.reply.status) {
            // Keys in a file have no end that we could see coming.
            self.signers.0.lock().retain(|(other, _)| other != identity);
        }
        Ok(received)
    }
}

fn signer(identity: &AwsIdentity, environment: &Environment, client: &Client) -> Signer<Credential> {
    let AwsIdentity { region, profile, role_arn } = identity;
    let variables = StaticEnv {
        home_dir: environment.get("HOME").map(Into::into),
        envs: environment.0.iter().map(|(name, value)| (name.clone(), value.clone())).collect(),
    };
    let context = Context::new().with_env(variables).with_crypto(RustCryptoProvider::new());
    let context = context.with_file_read(TokioFileRead).with_http_send(ReqwestHttpSend::new(client.clone()));
    let chain = DefaultCredentialProvider::builder();
    let chain = if profile.is_empty() { chain } else { chain.with_profile(profile).no_env() };
    let own = Signer::new(context.clone(), chain.build(), RequestSigner::new("sts", region));
    if role_arn.is_empty() {
        return own;
    }
    let role = AssumeRoleCredentialProvider::new(role_arn.clone(), own).with_role_session_name("rollweir".to_owned());
    let role = role.with_region(region.clone()).with_regional_sts_endpoint();
    let role = match environment.get("AWS_ENDPOINT_URL_STS").or(environment.get("AWS_ENDPOINT_URL")) {
        Some(endpoint) => role.with_sts_endpoint(endpoint),
        None => role,
    };
    Signer::new(context, role, RequestSigner::new("sts", region))
}
