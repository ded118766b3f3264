//! Who is asking, and what the API server says that they may do.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use axum::http::{HeaderMap, HeaderName, StatusCode, header};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use parking_lot::Mutex;
use ring::digest::{SHA256, digest};
use rollweir_access::{Cluster, USER_AGENT};
use rollweir_budget::{ClientOptions, Lane, Pool, Target};
use serde_json::{Value, json};
use tokio::sync::{OnceCell, Semaphore};

use crate::failure::Failure;
use crate::flags::{Auth, Flags};

const MAX_VIEWERS: usize = 512;
/// Tokens that are being checked. More are turned away, so that wrong ones cannot use up the budget.
const MAX_STRANGERS: usize = 16;
const MAX_ANSWERS: usize = 20_000;
/// How long a right may outlast its withdrawal.
const TRUST: Duration = Duration::from_secs(60);
/// Most viewers lack most namespaces, and asking after each of those every minute would take the whole budget.
const DISTRUST: Duration = Duration::from_secs(300);

/// Makes clients that all draw on one budget.
#[derive(Clone)]
pub struct Connector {
    pub pool: Pool,
    pub target: Target,
}

impl Connector {
    pub fn own(&self, lane: Lane) -> Result<Cluster> {
        self.to(&self.target, lane)
    }

    fn to(&self, target: &Target, lane: Lane) -> Result<Cluster> {
        let options = ClientOptions { user_agent: USER_AGENT.to_owned(), ..ClientOptions::default() };
        Ok(Cluster::new(rollweir_budget::Cluster::connect(target, self.pool.meter(), options)?.client(lane), target))
    }
}

/// A verb, an API group and a resource.
pub type Right = (&'static str, &'static str, &'static str);

pub const SEE_ROLLOUTS: Right = ("list", "argoproj.io", "rollouts");
pub const SEE_PODS: Right = ("list", "", "pods");
pub const STEER: Right = ("patch", "argoproj.io", "rollouts/status");

pub struct Viewer {
    pub name: String,
    /// Acts with the viewer's rights, ahead of all other requests.
    pub cluster: Cluster,
    /// Asks after them: as the viewer, or with `subject` about the viewer.
    reviewer: Cluster,
    subject: Option<Value>,
    /// By namespace, which is empty for all of them.
    answers: Mutex<HashMap<(Right, String), (bool, Instant)>>,
    /// One question at a time, so that several tabs do not each ask the same one.
    asking: tokio::sync::Mutex<()>,
}

pub struct Viewers {
    connector: Connector,
    key: String,
    /// By a digest of the credentials, with when each was last seen.
    known: Mutex<HashMap<Fingerprint, (Meeting, Instant)>>,
    strangers: Semaphore,
}

enum Credentials<'a> {
    Ours,
    Token(&'a str),
    Named(&'a str, Vec<String>),
}

impl Viewers {
    pub fn new(connector: Connector) -> Result<Self> {
        let key: [u8; 24] =
            ring::rand::generate(&ring::rand::SystemRandom::new()).map_err(|_| anyhow!("no randomness"))?.expose();
        Ok(Self {
            connector,
            key: BASE64_URL_SAFE_NO_PAD.encode(key),
            known: Mutex::default(),
            strangers: Semaphore::new(MAX_STRANGERS),
        })
    }

    pub fn local_key(&self, flags: &Flags) -> Option<&str> {
        (flags.auth == Auth::Local).then_some(&self.key)
    }

    pub async fn identify(&self, flags: &Flags, headers: &HeaderMap, peer: IpAddr) -> Result<Arc<Viewer>, Failure> {
        let credentials = self.credentials(flags, headers, peer)?;
        let id = fingerprint(&match &credentials {
            Credentials::Ours => String::new(),
            Credentials::Token(token) => (*token).to_owned(),
            Credentials::Named(user, groups) => json!([user, groups]).to_string(),
        });
        let cell = {
            let mut known = self.known.lock();
            let (cell, seen) = known.entry(id).or_insert_with(|| (Arc::default(), Instant::now()));
            *seen = Instant::now();
            cell.clone()
        };
        let meet = || async {
            let busy =
                |_| Failure::new(StatusCode::TOO_MANY_REQUESTS, "too many people are signing in at once; try again");
            let _place = self.strangers.try_acquire().map_err(busy)?;
            Ok(Arc::new(self.meet(credentials).await?))
        };
        let viewer = cell.get_or_try_init(meet).await.cloned();
        drop(cell);
        self.forget_some();
        viewer
    }

    /// Those who were turned away, and beyond the bound the one who was seen longest ago.
    fn forget_some(&self) {
        let mut known = self.known.lock();
        known.retain(|_, (cell, _)| cell.initialized() || Arc::strong_count(cell) > 1);
        let met = known.values().filter(|(cell, _)| cell.initialized()).map(|(_, seen)| *seen);
        if let Some(oldest) = met.clone().min().filter(|_| met.count() > MAX_VIEWERS) {
            known.retain(|_, (_, seen)| *seen != oldest);
        }
    }

    fn credentials<'a>(&self, flags: &Flags, headers: &'a HeaderMap, peer: IpAddr) -> Result<Credentials<'a>, Failure> {
        let all = |name: Option<&HeaderName>| -> Vec<&'a str> {
            name.into_iter()
                .flat_map(|name| headers.get_all(name))
                .map(|value| value.to_str().unwrap_or_default().trim())
                .collect()
        };
        let bearer = all(Some(&header::AUTHORIZATION)).first().and_then(|value| value.split_once(' '));
        let token = bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
        let stranger = |message| Failure::new(StatusCode::UNAUTHORIZED, message);
        match flags.auth {
            // Comparing digests takes no longer for a guess that is nearly right.
            Auth::Local if token.map(fingerprint) == Some(fingerprint(&self.key)) => Ok(Credentials::Ours),
            Auth::Local => {
                Err(stranger("Open the address that `kubectl rollweir dashboard` printed. It changes with each start."))
            }
            Auth::Token => {
                token.map(Credentials::Token).ok_or_else(|| stranger("Sign in with a token that the cluster accepts."))
            }
            Auth::Proxy => {
                let is_trusted = flags.trusted_proxy.iter().any(|network| network.contains(&peer.to_canonical()));
                let user = match all(flags.user_header.as_ref())[..] {
                    // The names of Kubernetes' own accounts and groups are not a proxy's to give.
                    [user] if is_trusted && !user.is_empty() && !user.starts_with("system:") => user,
                    _ => return Err(stranger("The proxy in front of the dashboard has not said who you are.")),
                };
                let groups =
                    all(flags.groups_header.as_ref()).into_iter().flat_map(|list| list.split(',')).map(str::trim);
                let groups = groups.filter(|group| !group.is_empty() && !group.starts_with("system:"));
                Ok(Credentials::Named(user, groups.map(str::to_owned).collect()))
            }
        }
    }

    async fn meet(&self, credentials: Credentials<'_>) -> Result<Viewer> {
        let own = &self.connector.target;
        let (target, subject) = match &credentials {
            Credentials::Ours => (own.clone(), None),
            Credentials::Token(token) => (own.with_token(token), None),
            Credentials::Named(user, groups) => {
                let all_groups = [groups.as_slice(), &["system:authenticated".to_owned()]].concat();
                (own.impersonating(user, groups), Some(json!({"user": user, "groups": all_groups})))
            }
        };
        let reviewer = self.connector.to(if subject.is_some() { own } else { &target }, Lane::Bulk)?.within(None);
        let name = match &subject {
            Some(subject) => subject["user"].clone(),
            None => match reviewer.create("SelfSubjectReview", &json!({"metadata": {}})).await {
                Ok(mut review) => review["status"]["userInfo"]["username"].take(),
                Err(error) if matches!(rollweir_access::Refusal::code_of(&error), Some(401)) => return Err(error),
                // Before Kubernetes 1.28 there is no asking for one's name.
                Err(_) => Value::Null,
            },
        };
        let (name, cluster) =
            (name.as_str().unwrap_or_default().to_owned(), self.connector.to(&target, Lane::Recovery)?);
        Ok(Viewer {
            name,
            cluster,
            reviewer,
            subject,
            answers: Mutex::default(),
            asking: tokio::sync::Mutex::default(),
        })
    }
}

/// Requests that come at once with the same credentials share one.
type Meeting = Arc<OnceCell<Arc<Viewer>>>;
type Fingerprint = Vec<u8>;

fn fingerprint(text: &str) -> Fingerprint {
    digest(&SHA256, text.as_bytes()).as_ref().to_vec()
}

impl Viewer {
    /// In this namespace, or in all.
    pub async fn may(&self, right: Right, namespace: &str) -> Result<bool> {
        Ok(self.ask(right, "").await? || self.ask(right, namespace).await?)
    }

    /// The last answer for just this namespace, and whether it is recent enough not to ask again.
    pub fn recall(&self, right: Right, namespace: &str) -> Option<(bool, bool)> {
        let (is_allowed, asked_at) = *self.answers.lock().get(&(right, namespace.to_owned()))?;
        // The question about all namespaces is also what finds out that a token has expired.
        Some((is_allowed, asked_at.elapsed() < if is_allowed || namespace.is_empty() { TRUST } else { DISTRUST }))
    }

    pub async fn ask(&self, right @ (verb, group, resource): Right, namespace: &str) -> Result<bool> {
        if let Some((is_allowed, true)) = self.recall(right, namespace) {
            return Ok(is_allowed);
        }
        let _turn = self.asking.lock().await;
        if let Some((is_allowed, true)) = self.recall(right, namespace) {
            return Ok(is_allowed);
        }
        let (resource, subresource) = resource.split_once('/').unwrap_or((resource, ""));
        let mut spec = self.subject.clone().unwrap_or_default();
        spec["resourceAttributes"] = json!({"verb": verb, "group": group, "resource": resource, "subresource": subresource, "namespace": namespace});
        let kind = if self.subject.is_some() { "SubjectAccessReview" } else { "SelfSubjectAccessReview" };
        let is_allowed =
            self.reviewer.create(kind, &json!({"metadata": {}, "spec": spec})).await?["status"]["allowed"] == true;
        let mut answers = self.answers.lock();
        if answers.len() >= MAX_ANSWERS {
            answers.clear();
        }
        answers.insert((right, namespace.to_owned()), (is_allowed, Instant::now()));
        Ok(is_allowed)
    }
}
