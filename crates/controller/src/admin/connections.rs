//! Serves one port with a bounded number of connections.
//!
//! When they are all taken, the oldest makes way for the newest. Refusing the newest would let idle or slow clients
//! shut out the kubelet's probes, and having no bound would let them use up the process's file descriptors.

use std::collections::VecDeque;

use axum::Router;
use axum::serve::Listener;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto::Builder;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

const MOST_CONNECTIONS: usize = 64;

pub async fn serve(mut listener: TcpListener, routes: Router) {
    let mut open = VecDeque::<JoinHandle<()>>::new();
    loop {
        // Axum's `accept` waits out errors.
        let (stream, _) = Listener::accept(&mut listener).await;
        open.retain(|connection| !connection.is_finished());
        if open.len() >= MOST_CONNECTIONS {
            open.pop_front().inspect(JoinHandle::abort);
        }
        let service = TowerToHyperService::new(routes.clone());
        open.push_back(tokio::spawn(async move {
            let _ = Builder::new(TokioExecutor::new()).serve_connection(TokioIo::new(stream), service).await;
        }));
        // So that a connection is answered before a crowd that came just after it can push it out.
        tokio::task::yield_now().await;
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use axum::routing::get;
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio::net::TcpStream;

    use super::*;

    #[tokio::test]
    async fn idle_and_slow_clients_are_bounded_and_shut_out_no_probe() {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let routes = Router::new().route("/healthz", get(async || "ok"));
        tokio::spawn(serve(listener, routes.route("/slow", get(std::future::pending::<()>))));
        let send = async |text: &str| {
            let mut stream = TcpStream::connect(address).await.unwrap();
            stream.write_all(text.as_bytes()).await.unwrap();
            stream
        };
        let until_closed = async |stream: &mut TcpStream| {
            let mut reply = String::new();
            let _ = tokio::time::timeout(Duration::from_secs(60), stream.read_to_string(&mut reply)).await.unwrap();
            reply
        };

        let mut crowd = Vec::new();
        for text in ["", "GET /hea", "GET /slow HTTP/1.1\r\n\r\n"].iter().cycle().take(3 * MOST_CONNECTIONS) {
            crowd.push(send(text).await);
        }
        let mut probe = send("GET /healthz HTTP/1.0\r\n\r\n").await;

        assert!(until_closed(&mut probe).await.ends_with("\r\n\r\nok"));
        for stream in &mut crowd[..2 * MOST_CONNECTIONS] {
            assert_eq!(until_closed(stream).await, "");
        }
    }
}
