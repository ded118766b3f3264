//! An admission webhook that allows everything: after the milliseconds in its path, or with the patch in it.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::Path;
use axum::routing::post;
use axum::{Json, Router};
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;

use crate::Result;
use crate::error::During;

pub async fn serve(port: u16, tls: rustls::ServerConfig) -> Result<()> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.during("listen for admission reviews")?;
    let acceptor = TlsAcceptor::from(Arc::new(tls));
    let routes = Router::new().route("/{milliseconds}", post(allow_slowly)).route("/patch/{*patch}", post(rewrite));
    let service = TowerToHyperService::new(routes);
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let _ = stream.set_nodelay(true);
            let (handshake, service) = (acceptor.accept(stream), service.clone());
            tokio::spawn(async move {
                if let Ok(stream) = handshake.await {
                    let _ = http1::Builder::new().serve_connection(TokioIo::new(stream), service).await;
                }
            });
        }
    });
    Ok(())
}

async fn allow_slowly(Path(milliseconds): Path<u64>, Json(review): Json<Value>) -> Json<Value> {
    tokio::time::sleep(Duration::from_millis(milliseconds)).await;
    Json(allowance(&review))
}

/// `patch` is a JSON patch in Base64.
async fn rewrite(Path(patch): Path<String>, Json(review): Json<Value>) -> Json<Value> {
    let mut answer = allowance(&review);
    answer["response"]["patchType"] = "JSONPatch".into();
    answer["response"]["patch"] = patch.into();
    Json(answer)
}

fn allowance(review: &Value) -> Value {
    json!({
        "apiVersion": "admission.k8s.io/v1",
        "kind": "AdmissionReview",
        "response": {"uid": review["request"]["uid"], "allowed": true},
    })
}
