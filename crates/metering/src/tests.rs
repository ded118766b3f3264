use std::sync::atomic::{AtomicUsize, Ordering};

use futures::{FutureExt, StreamExt, stream};
use http::StatusCode;
use serde_json::Value;

use super::*;
use crate::admission::{Door, MAX_BODY_BYTES};

/// Echoes a request's head, and then keeps the answer open as a watch does.
#[derive(Default)]
struct Echo(AtomicUsize);

impl Upstream for Echo {
    fn send(&self, request: Request<Bytes>) -> BoxFuture<'_, Result<Answer, Refusal>> {
        self.0.fetch_add(1, Ordering::Relaxed);
        let head = Bytes::from(format!("{} {:?}", request.uri(), request.headers()));
        std::future::ready(Ok(Response::new(stream::iter([Ok(head)]).chain(stream::pending()).boxed()))).boxed()
    }
}

struct Plugin {
    client: reqwest::Client,
    server: String,
    token: String,
    _proxy: Proxy,
}

async fn plugin(identity: &Identity, upstream: Arc<Echo>) -> Plugin {
    let _ = (**identity.tls.crypto_provider()).clone().install_default();
    let proxy = Proxy::start(identity, upstream, &std::env::temp_dir(), "team").await.unwrap();
    let config: Value = serde_json::from_slice(&std::fs::read(proxy.kubeconfig()).unwrap()).unwrap();
    let text = |pointer| config.pointer(pointer).unwrap().as_str().unwrap().to_owned();
    let authority = BASE64_STANDARD.decode(text("/clusters/0/cluster/certificate-authority-data")).unwrap();
    let authority = reqwest::Certificate::from_pem(&authority).unwrap();
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([authority]).build().unwrap();
    Plugin { client, server: text("/clusters/0/cluster/server"), token: text("/users/0/user/token"), _proxy: proxy }
}

impl Plugin {
    fn get(&self, token: &str) -> reqwest::RequestBuilder {
        self.client.get(format!("{}/api?watch=true", self.server)).bearer_auth(token)
    }
}

#[tokio::test]
async fn only_the_plugins_own_token_gets_through_and_it_goes_no_further() {
    let (identity, upstream) = (Identity::new().unwrap(), Arc::new(Echo::default()));
    let (one, other) = (plugin(&identity, upstream.clone()).await, plugin(&identity, upstream.clone()).await);
    for token in [&other.token, ""] {
        assert_eq!(one.get(token).send().await.unwrap().status(), StatusCode::UNAUTHORIZED);
    }
    let impersonating = one.get(&one.token).header("Impersonate-User", "admin");
    assert_eq!(impersonating.send().await.unwrap().status(), StatusCode::FORBIDDEN);
    assert_eq!(upstream.0.load(Ordering::Relaxed), 0);
    let mut answer = one.get(&one.token).header("Accept", "x/y").send().await.unwrap();
    assert_eq!(answer.chunk().await.unwrap().unwrap(), r#"/api?watch=true {"accept": "x/y"}"#);
}

#[tokio::test]
async fn open_requests_are_capped_and_a_closed_one_frees_its_place() {
    let plugin = plugin(&Identity::new().unwrap(), Arc::default()).await;
    let mut watches = Vec::new();
    for _ in 0..serve::MAX_OPEN {
        watches.push(plugin.get(&plugin.token).send().await.unwrap().error_for_status().unwrap());
    }
    let refused = plugin.get(&plugin.token).send().await.unwrap();
    assert_eq!((refused.status().as_u16(), refused.headers()["retry-after"].as_bytes()), (429, &b"1"[..]));
    watches.pop();
    for _ in 0..10_000 {
        if plugin.get(&plugin.token).send().await.unwrap().status().is_success() {
            return;
        }
    }
    panic!("the place was never freed");
}

#[test]
fn whatever_a_request_says_only_a_path_and_two_headers_go_on() {
    let (mut random, door) = (fastrand::Rng::with_seed(1), Door::new(["t".to_owned()].into_iter()));
    let uris = ["/api", "//other.example/x", "https://other.example/x?a=b", "other.example:443", "*", "/a/../b?%"];
    let names = ["authorization", "content-length", "accept", "host", "upgrade", "impersonate-group", "cookie"];
    let values = ["Bearer t", "bearer  t", "Bearer", "Basic t", "t", "-1", "5", "99999999999999999999", "4000000", "é"];
    let mut admitted = 0;
    for _ in 0..20_000 {
        let mut request = Request::builder().uri(random.choice(uris).unwrap());
        request = request.method(random.choice(["GET", "PUT", "CONNECT"]).unwrap());
        for _ in 0..random.usize(..5) {
            let value = http::HeaderValue::from_bytes(random.choice(values).unwrap().as_bytes()).unwrap();
            request = request.header(random.choice(names).unwrap(), value);
        }
        let (head, ()) = request.body(()).unwrap().into_parts();
        let Ok((passed, length)) = door.admit(&head) else { continue };
        admitted += 1;
        assert!(head.headers["authorization"].as_bytes().to_ascii_lowercase().starts_with(b"bearer "));
        assert!(passed.uri().authority().is_none() && length <= MAX_BODY_BYTES);
        assert!(passed.headers().keys().all(|name| name == "accept"), "{passed:?}");
    }
    assert!(admitted > 100);
}
