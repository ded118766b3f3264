//! The metered client against a small HTTP server on loopback.

use axum::extract::Request as Received;
use axum::response::IntoResponse;
use base64::prelude::{BASE64_STANDARD, Engine};
use futures::StreamExt;
use http::StatusCode;
use http::header::{CONTENT_TYPE, RETRY_AFTER};
use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio::sync::watch;

use super::*;

type Seen = Arc<Mutex<Vec<String>>>;

async fn reply(request: Received) -> axum::response::Response {
    let refusal = |kind| (StatusCode::TOO_MANY_REQUESTS, [(CONTENT_TYPE, kind), (RETRY_AFTER, "1")], "{}");
    match request.uri().path().rsplit('/').next() {
        Some("busy") => refusal("text/plain").into_response(),
        Some("eviction") => refusal("application/json").into_response(),
        Some("unavailable") => StatusCode::SERVICE_UNAVAILABLE.into_response(),
        Some("stalled") => std::future::pending().await,
        Some("slow") => {
            tokio::time::sleep(Duration::from_secs(1)).await;
            StatusCode::OK.into_response()
        }
        Some("quiet") => {
            axum::body::Body::from_stream(futures::stream::pending::<std::io::Result<Bytes>>()).into_response()
        }
        _ => request.headers()[USER_AGENT].to_str().unwrap().to_owned().into_response(),
    }
}

async fn connect(write_gate: Option<WriteGate>) -> (Cluster, Pool, Seen) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let seen = Seen::default();
    let log = seen.clone();
    let serve = move |request: Received| {
        log.lock().push(request.uri().to_string());
        reply(request)
    };
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(serve)).into_future());
    #[expect(clippy::disallowed_types, reason = "a kubeconfig on this machine must play no part")]
    let target =
        Target { config: kube::Config::new(url.parse().unwrap()), proxy: None, timeout: Duration::from_secs(600) };
    let pool = Pool::full(Rate::default());
    let options = ClientOptions { user_agent: "tester/1".into(), write_gate, observer: None };
    (Cluster::connect(&target, pool.meter(), options).unwrap(), pool, seen)
}

fn request(method: &str, name: &str) -> Request<Vec<u8>> {
    Request::builder().method(method).uri(format!("/api/v1/namespaces/a/pods/{name}")).body(Vec::new()).unwrap()
}

fn permits_spent(pool: &Pool) -> u64 {
    pool.report().accounts[0].lanes.iter().map(|usage| usage.requests).sum()
}

fn cause(error: kube::Error) -> Unanswered {
    let kube::Error::Service(cause) = error else { panic!("{error}") };
    *cause.downcast().unwrap()
}

#[tokio::test]
async fn each_request_on_the_wire_has_a_permit_retries_included() {
    let (cluster, pool, seen) = connect(None).await;
    let client = cluster.client(Lane::Progress);
    assert_eq!(client.request_text(request("GET", "web")).await.unwrap(), "tester/1");
    client.request_text(request("GET", "unavailable")).await.unwrap_err();
    client.request_text(request("GET", "busy")).await.unwrap_err();
    assert_eq!((seen.lock().len(), permits_spent(&pool), pool.report().throttled), (6, 6, 4));
}

#[tokio::test]
async fn a_disruption_budgets_429_does_not_slow_the_pool() {
    let (cluster, pool, seen) = connect(None).await;
    cluster.client(Lane::Bulk).request_text(request("POST", "web/eviction")).await.unwrap_err();
    assert_eq!((seen.lock().len(), pool.report().throttled), (1, 0));
}

#[tokio::test]
async fn without_the_lease_only_reads_and_the_lease_itself_pass() {
    let (lease, validity) = watch::channel(None);
    let (cluster, pool, seen) = connect(Some(lease_gate(validity))).await;
    let send = async |lane: Lane, method| cluster.send(cluster.reserve(lane).await, request(method, "web")).await;
    assert_eq!(cause(send(Lane::Recovery, "PATCH").await.unwrap_err()), Unanswered::WriteRefused);
    send(Lane::Recovery, "GET").await.unwrap();
    send(Lane::Lease, "PUT").await.unwrap();
    lease.send_replace(Some(Instant::now() + Duration::from_secs(600)));
    send(Lane::Recovery, "PATCH").await.unwrap();
    lease.send_replace(Some(Instant::now()));
    assert_eq!(cause(send(Lane::Recovery, "DELETE").await.unwrap_err()), Unanswered::WriteRefused);
    cluster.close();
    assert_eq!(cause(send(Lane::Recovery, "GET").await.unwrap_err()), Unanswered::Closed);
    assert_eq!((seen.lock().len(), permits_spent(&pool)), (3, 3));
}

#[tokio::test(start_paused = true)]
async fn a_request_that_is_never_answered_times_out_and_frees_its_place() {
    let (cluster, pool, _) = connect(None).await;
    cluster.client(Lane::Progress).request_text(request("GET", "stalled")).await.unwrap_err();
    assert_eq!(pool.report().accounts[0].unanswered, 0);
}

#[tokio::test]
async fn a_scope_lends_its_priority_to_the_clients_requests() {
    let (cluster, pool, _) = connect(None).await;
    let client = cluster.client(Lane::Recovery);
    with_priority(Lane::Bulk.into(), client.request_text(request("GET", "web"))).await.0.unwrap();
    assert_eq!(pool.report().accounts[0].lanes.map(|usage| usage.requests), [0, 0, 0, 1, 0]);
}

#[tokio::test]
async fn a_write_has_the_leases_time_and_is_given_up_when_the_lease_is_lost() {
    let (lease, validity) = watch::channel(Some(Instant::now() + Duration::from_secs(100)));
    let (cluster, _, seen) = connect(Some(lease_gate(validity))).await;
    let client = cluster.client(Lane::Recovery);
    client.request_text(request("PATCH", "web?fieldManager=x")).await.unwrap();
    client.request_text(request("GET", "web")).await.unwrap();
    let sent = seen.lock().clone();
    let timeout = sent[0].split_once("?fieldManager=x&timeout=").unwrap().1.trim_end_matches("ms");
    assert!((1..=100_000).contains(&timeout.parse::<u32>().unwrap()) && sent[1].ends_with("/web"), "{sent:?}");

    lease.send_replace(Some(Instant::now() + Duration::from_millis(500)));
    assert_eq!(cause(client.request_text(request("PATCH", "stalled")).await.unwrap_err()), Unanswered::Abandoned);
}

#[tokio::test]
async fn where_a_write_needs_more_than_the_lease_has_left_the_next_gets_it() {
    struct Renewed;
    impl Gate for Renewed {
        fn time_left(&self) -> Duration {
            Duration::from_millis(900)
        }
    }
    let (cluster, _, seen) = connect(Some(Arc::new(Renewed))).await;
    for _ in 0..2 {
        cluster.client(Lane::Recovery).request_text(request("PATCH", "slow")).await.unwrap();
    }
    assert_eq!(Vec::from_iter(seen.lock().iter().map(|uri| uri.ends_with("?timeout=900ms"))), [true, false]);
}

#[tokio::test]
async fn a_hundred_stuck_aborts_of_one_namespace_hold_up_no_other() {
    let (cluster, pool, seen) = connect(None).await;
    let client = cluster.client(Lane::Recovery);
    let stuck = futures::future::join_all((0..100).map(|_| client.request_text(request("PATCH", "stalled"))));
    let other = async {
        while seen.lock().len() < 16 {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        client.request_text(Request::patch("/api/v1/namespaces/b/pods/web").body(Vec::new()).unwrap()).await.unwrap();
        assert_eq!((seen.lock().len(), permits_spent(&pool)), (17, 1));
    };
    tokio::select! {
        _ = stuck => panic!("the stuck writes ended"),
        () = other => {}
    }
}

#[tokio::test]
async fn a_quiet_watch_that_cannot_be_pinged_ends() {
    let (cluster, _, _) = connect(None).await;
    let client = cluster.client(Lane::Recovery);
    let events = client.request_events::<()>(request("GET", "quiet?watch=true")).await.unwrap();
    tokio::time::pause();
    let started = Instant::now();
    assert_eq!((events.count().await, started.elapsed().as_secs()), (0, 30));
}

#[tokio::test]
async fn a_version_1_client_certificate_is_named_as_the_cause() {
    // The outline of a certificate that begins with its serial number, and so has no version.
    let der = [0x30, 0x0a, 0x30, 0x03, 0x02, 0x01, 0x01, 0x30, 0x00, 0x03, 0x01, 0x00];
    let pem = format!("-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n", BASE64_STANDARD.encode(der));
    #[expect(clippy::disallowed_types, reason = "a kubeconfig on this machine must play no part")]
    let mut config = kube::Config::new("https://api.test".parse().unwrap());
    config.root_cert = Some(Vec::new());
    config.auth_info.client_certificate_data = Some(BASE64_STANDARD.encode(pem));
    let key = rcgen::KeyPair::generate().unwrap().serialize_pem();
    config.auth_info.client_key_data = Some(BASE64_STANDARD.encode(key).into());
    let target = Target { config, proxy: None, timeout: Duration::from_secs(1) };
    let error = standalone_client(&target, "tester/1", Rate::default()).err().unwrap().to_string();
    assert!(error.contains("X.509 version 1"), "{error}");
}
