//! Amazon SQS.

use std::sync::OnceLock;

use reqsign_aws_v4::{Credential, DefaultCredentialProvider, RequestSigner, StaticCredentialProvider};
use reqsign_core::{Context, OsEnv, Signer};
use reqsign_crypto_rustcrypto::RustCryptoProvider;
use reqsign_file_read_tokio::TokioFileRead;
use reqsign_http_send_reqwest::ReqwestHttpSend;
use ring::digest::{SHA256, digest};

use super::*;

pub const KIND: Kind = Kind {
    block: &["messageAttributes", "messageGroupId"],
    merges_blocks: true,
    rate: MACHINE_RATE,
    ..Kind::new("awssqs", &["queue", "account", "region", "endpointUrl", "key", "secret"], build)
};

/// Argo asks for this on every message. A FIFO queue refuses it, so a message with a group goes without.
const DELAY_SECONDS: u32 = 10;

struct Sqs {
    endpoint: Url,
    region: String,
    queue: String,
    account: String,
    keys: Option<(String, String)>,
    signer: OnceLock<Signer<Credential>>,
}

fn build(settings: Settings) -> Built {
    let from_environment = ["AWS_REGION", "AWS_DEFAULT_REGION"].iter().find_map(|name| std::env::var(name).ok());
    let region = settings.required("region").or_else(|missing| from_environment.ok_or(missing))?;
    let keys = settings.required("key").ok().zip(settings.required("secret").ok());
    if keys.is_none() {
        settings.require_operator("the controller's AWS identity: give key and secret")?;
    }
    let domain = if region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
    let endpoint = settings.url_or("endpointUrl", &format!("https://sqs.{region}.{domain}"))?;
    let (queue, account) = (settings.word("queue"), settings.word("account"));
    Ok(Box::new(Sqs { endpoint, region, queue, account, keys, signer: OnceLock::new() }))
}

#[async_trait]
impl Service for Sqs {
    async fn send(&self, letter: &Letter, attempt: &Attempt<'_>) -> Sent {
        let block = letter.fields();
        let name = if letter.recipient().is_empty() { &self.queue } else { letter.recipient() };
        let queue = self
            .call(attempt, "GetQueueUrl", json!({"QueueName": name, "QueueOwnerAWSAccountId": self.account}))
            .await?;
        let attributes =
            block.get("messageAttributes").texts_by_name().into_iter().filter(|(_, text)| !text.is_empty());
        let attributes: Value =
            attributes.map(|(name, it)| (name, json!({"DataType": "String", "StringValue": it}))).collect();
        let message = json!({
            "QueueUrl": queue["QueueUrl"],
            "MessageBody": letter.message,
            "MessageAttributes": attributes,
            "MessageGroupId": block.text("messageGroupId"),
            "DelaySeconds": block.text("messageGroupId").is_empty().then_some(DELAY_SECONDS),
        });
        self.call(attempt, "SendMessage", message).await.map(drop)
    }

    fn accepts(&self, recipient: &str) -> Result<(), String> {
        needs_recipient(recipient).or_else(|_| needs_recipient(&self.queue))
    }
}

impl Sqs {
    async fn call(&self, attempt: &Attempt<'_>, action: &str, input: Value) -> Result<Value, Failure> {
        let body = without_blanks(input).to_string();
        let sum: String = digest(&SHA256, body.as_bytes()).as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
        let head = http::Request::post(self.endpoint.as_str()).header("content-type", "application/x-amz-json-1.0");
        let head = head.header("x-amz-target", format!("AmazonSQS.{action}")).header("x-amz-content-sha256", sum);
        let (mut head, ()) = head.body(()).map_err(|error| error.to_string())?.into_parts();
        let signed = self.signer(attempt).sign(&mut head, None).await;
        signed.map_err(|error| Failure::passing(format!("no AWS credentials could be had ({})", error.kind())))?;
        exchange(attempt.post(&self.endpoint)?.headers(head.headers).body(body)).await
    }

    fn signer(&self, attempt: &Attempt<'_>) -> &Signer<Credential> {
        self.signer.get_or_init(|| {
            let context =
                Context::new().with_env(OsEnv).with_crypto(RustCryptoProvider::new()).with_file_read(TokioFileRead);
            let context = context.with_http_send(ReqwestHttpSend::new(attempt.client.clone()));
            let signing = RequestSigner::new("sqs", &self.region);
            match &self.keys {
                Some((key, secret)) => Signer::new(context, StaticCredentialProvider::new(key, secret), signing),
                None => Signer::new(context, DefaultCredentialProvider::new(), signing),
            }
        })
    }
}
