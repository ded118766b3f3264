//! GitHub, as an App: the login, and the repository that a letter is about.

mod repository;

use reqwest::Method;

use self::repository::Repository;
use super::jwt::{AccessToken, SigningKey};
use super::*;

pub const KIND: Kind = Kind {
    block: &[
        "repoURLPath",
        "revisionPath",
        "status",
        "deployment",
        "pullRequestComment",
        "checkRun",
        "repositoryDispatch",
    ],
    needs_block: true,
    merges_blocks: true,
    ..Kind::new("github", &["appID", "installationID", "privateKey", "enterpriseBaseURL"], build)
};

const MEDIA_TYPE: &str = "application/vnd.github.v3+json";

struct GitHub {
    api: Url,
    app: String,
    installation: String,
    key: SigningKey,
    token: AccessToken,
}

fn build(settings: Settings) -> Built {
    let mut api = settings.url_or("enterpriseBaseURL", "https://api.github.com")?;
    let is_api_host = api.host_str().is_some_and(|host| host.starts_with("api.") || host.contains(".api."));
    if !is_api_host && !api.path().trim_end_matches('/').ends_with("/api/v3") {
        api = below(&api, &["api", "v3"]);
    }
    let key = SigningKey::parse(&settings.required("privateKey")?).ok_or("privateKey is not an RSA key in PEM")?;
    let (app, installation) = (settings.required("appID")?, settings.required("installationID")?);
    Ok(Box::new(GitHub { api, app, installation, key, token: AccessToken::default() }))
}

#[async_trait]
impl Service for GitHub {
    async fn send(&self, letter: &Letter, attempt: &Attempt<'_>) -> Sent {
        let block = letter.fields();
        let (address, revision) = (block.required("repoURLPath")?, block.required("revisionPath")?);
        let (owner, name) = full_name(&address).ok_or("repoURLPath gives no owner and repository")?;
        let login = async {
            let url = below(&self.api, &["app", "installations", &self.installation, "access_tokens"]);
            let proof = self.key.token(json!({"iss": self.app}))?;
            exchange(attempt.post(&url)?.bearer_auth(proof).header("accept", MEDIA_TYPE)).await
        };
        let token = self.token.get_or("token", login).await?;
        Repository { attempt, url: below(&self.api, &["repos", owner, name]), token, revision }.tell(letter).await
    }
}

/// Of `https://host/owner/name.git`, `git@host:owner/name` or `owner/name`.
fn full_name(address: &str) -> Option<(&str, &str)> {
    let path = match address.split_once("://") {
        Some((_, rest)) => rest.split_once('/')?.1,
        None => address.rsplit(':').next()?,
    };
    let mut parts = path.trim_end_matches(".git").split('/').filter(|part| !part.is_empty());
    parts.next().zip(parts.next())
}
