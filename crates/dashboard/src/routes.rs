//! Which code serves each path.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::rejection::JsonRejection;
use axum::extract::{DefaultBodyLimit, FromRequestParts, Path, Query, State};
use axum::http::request::Parts;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use clap::ValueEnum;
use rollweir_access::parse_name;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::actions::{Order, carry_out};
use crate::app::App;
use crate::failure::Failure;
use crate::fleet::Key;
use crate::frames::{self, BudgetScreen, FleetScreen, RolloutScreen, Screen};
use crate::viewers::Viewer;
use crate::{assets, guard};

const MAX_BODY_BYTES: usize = 16 << 10;
/// Where Argo's dashboard is, unless told otherwise.
const ARGOS_ROOT: &str = "/rollouts";

type Shared = State<Arc<App>>;

pub fn all(app: Arc<App>) -> Router {
    let at = |path: &str| format!("{}{path}", app.flags.root_path);
    Router::new()
        .route(&at("/api/v1/session"), get(session))
        .route(&at("/api/v1/rollouts"), get(fleet))
        .route(&at("/api/v1/rollouts/{namespace}/{name}"), get(rollout).post(act))
        .route(&at("/api/v1/budget"), get(budget))
        .route(&at("/api/v1/{*other}"), post(unknown).get(unknown))
        .route(&at("/assets/{file}"), get(assets::file))
        .fallback(get(page))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(middleware::from_fn_with_state(app.clone(), guard::guard))
        .route("/healthz", get(async || "ok\n"))
        .with_state(app)
}

struct Signed(Arc<Viewer>);

impl FromRequestParts<Arc<App>> for Signed {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, Failure> {
        let peer = parts.extensions.get::<SocketAddr>().ok_or_else(|| anyhow::anyhow!("the peer is unknown"))?;
        app.viewers.identify(&app.flags, &parts.headers, peer.ip()).await.map(Self)
    }
}

#[derive(Deserialize)]
struct Options {
    watch: Option<String>,
}

async fn show(app: Arc<App>, viewer: Arc<Viewer>, options: Options, screen: impl Screen) -> Result<Response, Failure> {
    match options.watch.as_deref() {
        None | Some("0" | "false") => frames::once(&app, &viewer, screen).await,
        Some(_) => frames::stream(app, viewer, screen).await,
    }
}

async fn session(State(app): Shared, Signed(viewer): Signed) -> Json<Value> {
    Json(
        json!({"user": viewer.name, "allowsActions": app.flags.allows_actions(), "namespace": app.cluster.namespace()}),
    )
}

async fn fleet(
    State(app): Shared,
    Signed(viewer): Signed,
    Query(options): Query<Options>,
) -> Result<Response, Failure> {
    show(app, viewer, options, FleetScreen::default()).await
}

async fn budget(
    State(app): Shared,
    Signed(viewer): Signed,
    Query(options): Query<Options>,
) -> Result<Response, Failure> {
    show(app, viewer, options, BudgetScreen).await
}

async fn rollout(
    State(app): Shared,
    Signed(viewer): Signed,
    Path(key): Path<Key>,
    Query(options): Query<Options>,
) -> Result<Response, Failure> {
    let screen = RolloutScreen::new(&app, served(&app, key)?);
    show(app, viewer, options, screen).await
}

async fn act(
    State(app): Shared,
    Signed(viewer): Signed,
    Path(key): Path<Key>,
    order: Result<Json<Order>, JsonRejection>,
) -> Result<StatusCode, Failure> {
    Failure::unless(app.flags.allows_actions(), StatusCode::FORBIDDEN, "This dashboard is read-only.")?;
    let Json(order) = order.map_err(|rejection| Failure::new(rejection.status(), rejection.body_text()))?;
    let (namespace, name) = served(&app, key)?;
    // A browser that leaves must not cut an action of two writes in half.
    let done = tokio::spawn(async move { carry_out(&viewer.cluster.within(Some(&namespace)), &name, &order).await });
    done.await.map_err(anyhow::Error::from)?.map(|()| StatusCode::NO_CONTENT)
}

fn served(app: &App, (namespace, name): Key) -> Result<Key, Failure> {
    let only = app.cluster.namespace();
    let refusal = format!("This dashboard serves only the namespace {only}.");
    Failure::unless(only.is_empty() || only == namespace, StatusCode::NOT_FOUND, &refusal)?;
    parse_name(&namespace).and_then(|namespace| Ok((namespace, parse_name(&name)?))).map_err(Failure::bad_request)
}

async fn unknown() -> Failure {
    Failure::new(StatusCode::NOT_FOUND, "There is no such route.")
}

/// The page itself tells the screens apart.
async fn page(State(app): Shared, uri: Uri) -> Response {
    let (root, path) = (&app.flags.root_path, uri.path());
    let of_argo = path.strip_prefix(ARGOS_ROOT).filter(|rest| rest.starts_with("/rollout/") && root != ARGOS_ROOT);
    if of_argo.is_none() && path.strip_prefix(root).is_some_and(|rest| rest.starts_with('/')) {
        let auth = app.flags.auth.to_possible_value().map(|it| it.get_name().to_owned()).unwrap_or_default();
        return assets::page(root, &auth).into_response();
    }
    Redirect::temporary(&format!("{root}{}", of_argo.unwrap_or("/"))).into_response()
}
