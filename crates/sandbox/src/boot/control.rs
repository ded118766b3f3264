//! The sandbox's own HTTP endpoints: orders from handles, traffic counts, and a JSON echo for `web` metrics.

use std::net::Ipv4Addr;

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::{mpsc, oneshot};

use crate::error::During;
use crate::stand_ins::Traffic;
use crate::{Answered, Result};

pub enum Task {
    RestartApiServer,
    StartPrometheus,
}

pub struct Order {
    pub task: Task,
    pub reply: oneshot::Sender<Result<Value>>,
}

#[derive(Clone)]
struct Control {
    traffic: Traffic,
    orders: mpsc::Sender<Order>,
}

#[derive(Deserialize)]
struct Echo {
    v: String,
}

pub async fn serve(port: u16, traffic: Traffic, orders: mpsc::Sender<Order>) -> Result<()> {
    let router = Router::new()
        .route("/", get(echo).post(echo))
        .route("/metrics", get(|State(control): State<Control>| async move { control.traffic.metrics() }))
        .route("/answered/{namespace}", get(answered))
        .route("/prometheus", post(|control| order(control, Task::StartPrometheus)))
        .route("/restart-api-server", post(|control| order(control, Task::RestartApiServer)))
        .with_state(Control { traffic, orders });
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.during("listen for orders")?;
    tokio::spawn(axum::serve(listener, router).into_future());
    Ok(())
}

async fn echo(Query(Echo { v }): Query<Echo>) -> Json<Value> {
    Json(json!({"v": serde_json::from_str(&v).unwrap_or(Value::String(v))}))
}

async fn answered(State(control): State<Control>, Path(namespace): Path<String>) -> Json<Vec<Answered>> {
    Json(control.traffic.answered_in(&namespace))
}

async fn order(State(control): State<Control>, task: Task) -> Result<Json<Value>, (StatusCode, String)> {
    let (reply, outcome) = oneshot::channel();
    let _ = control.orders.send(Order { task, reply }).await;
    match outcome.await {
        Ok(Ok(value)) => Ok(Json(value)),
        Ok(Err(error)) => Err((StatusCode::INTERNAL_SERVER_ERROR, error.to_string())),
        Err(_) => Err((StatusCode::SERVICE_UNAVAILABLE, "the sandbox is stopping".to_owned())),
    }
}
