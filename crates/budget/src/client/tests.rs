//! The metered client against a small HTTP server on loopback.

use axum::extract::Request as Received;
use axum::response::IntoResponse;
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
        _ => request.headers()[USER_AGENT].to_str().unwrap().to_owned().into_response(),
    }
}

async fn connect(write_gate: Option<WriteGate>) -> (Cluster, Pool, Seen) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let seen = Seen::default();
    let log = seen.clone();
    let serve = move |request: Received| {
        log.lock().push(request.uri().path().to_owned());
        reply(request)
    };
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(serve)).into_future());
    #[expect(clippy::disallowed_types, reason = "a kubeconfig on this machine must play no part")]
    let target = Target { config: kube::Config::new(url.parse().unwrap()), timeout: Duration::from_secs(600) };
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
