//! The signed tokens that GitHub and Google trade for access.

use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use parking_lot::Mutex;
use ring::rand::SystemRandom;
use ring::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use serde_json::Value;

use crate::attempt::Failure;

/// Google's metadata server may hand out a token that has only five minutes left.
const TOKEN_LIFE: Duration = Duration::from_secs(240);

pub struct SigningKey(RsaKeyPair);

impl SigningKey {
    pub fn parse(pem: &str) -> Option<Self> {
        match PrivateKeyDer::from_pem_slice(pem.as_bytes()).ok()? {
            PrivateKeyDer::Pkcs1(key) => RsaKeyPair::from_der(key.secret_pkcs1_der()).ok().map(Self),
            other => RsaKeyPair::from_pkcs8(other.secret_der()).ok().map(Self),
        }
    }

    /// Adds the times to the claims. They begin a minute early, for a clock that is ahead.
    pub fn token(&self, mut claims: Value) -> Result<String, Failure> {
        let now = jiff::Timestamp::now().as_second();
        (claims["iat"], claims["exp"]) = ((now - 60).into(), (now + 300).into());
        let signed =
            [r#"{"alg":"RS256","typ":"JWT"}"#, &claims.to_string()].map(|it| URL_SAFE_NO_PAD.encode(it)).join(".");
        let mut signature = vec![0; self.0.public().modulus_len()];
        self.0
            .sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), signed.as_bytes(), &mut signature)
            .map_err(|_| "cannot sign")?;
        Ok(format!("{signed}.{}", URL_SAFE_NO_PAD.encode(signature)))
    }
}

#[derive(Default)]
pub struct AccessToken(Mutex<Option<(String, Instant)>>);

impl AccessToken {
    /// `field` is where the reply has it.
    pub async fn get_or(
        &self,
        field: &str,
        fetch: impl Future<Output = Result<Value, Failure>>,
    ) -> Result<String, Failure> {
        let fresh = self.0.lock().clone().filter(|(_, at)| at.elapsed() < TOKEN_LIFE);
        if let Some((token, _)) = fresh {
            return Ok(token);
        }
        let token = fetch.await?[field].as_str().ok_or("the reply to the login has no token")?.to_owned();
        *self.0.lock() = Some((token.clone(), Instant::now()));
        Ok(token)
    }
}
