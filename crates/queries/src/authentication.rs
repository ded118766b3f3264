//! A metric's `authentication`, and the credentials that a request is sent with.

use serde::Deserialize;

use crate::{Environment, Error};

/// Argo stores an unused method as `{}`, so one that equals its default is not in use.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Authentication {
    pub basic_auth: BasicAuth,
    pub oauth2: OAuth2,
    pub sigv4: AwsIdentity,
}

#[derive(Clone, Default, PartialEq, Hash, Deserialize)]
#[serde(default)]
pub struct BasicAuth {
    pub username: String,
    pub password: String,
}

/// The client-credentials flow.
#[derive(Clone, Default, PartialEq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OAuth2 {
    pub token_url: String,
    pub client_id: String,
    pub client_secret: String,
    pub scopes: Vec<String>,
}

#[derive(Clone, Default, PartialEq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AwsIdentity {
    pub region: String,
    pub profile: String,
    pub role_arn: String,
}

#[derive(Clone, Hash)]
pub enum Credentials {
    /// The headers, or else the user and password in the URL, if there are any.
    AsWritten,
    Basic(BasicAuth),
    OAuth2(OAuth2),
    Aws {
        service: &'static str,
        identity: AwsIdentity,
    },
}

impl Credentials {
    /// As in Argo, a block without a `tokenUrl` is not in use.
    pub(crate) fn oauth2(settings: &OAuth2) -> Result<Option<Self>, Error> {
        if settings.token_url.is_empty() {
            return Ok(None);
        }
        if settings.client_id.is_empty() || settings.client_secret.is_empty() {
            return Err(Error::invalid("authentication.oauth2", "it needs clientId and clientSecret"));
        }
        Ok(Some(Self::OAuth2(settings.clone())))
    }

    pub(crate) fn basic(settings: &BasicAuth) -> Option<Self> {
        (!settings.username.is_empty() && !settings.password.is_empty()).then(|| Self::Basic(settings.clone()))
    }
}

impl AwsIdentity {
    /// With the environment's region, unless it names one.
    pub(crate) fn located(&self, environment: &Environment) -> Result<Self, Error> {
        let own = Some(self.region.as_str()).filter(|region| !region.is_empty());
        let region = own.or(environment.get("AWS_REGION")).or(environment.get("AWS_DEFAULT_REGION"));
        let region = region.ok_or(Error::NoRegion)?;
        // It becomes part of a host's name.
        if !region.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
            return Err(Error::invalid("region", "it is not the name of an AWS region"));
        }
        Ok(Self { region: region.to_owned(), ..self.clone() })
    }
}
