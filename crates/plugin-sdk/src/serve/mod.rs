//! A plugin's `main`: flags, logs, the socket, and the gRPC services around a [`Router`].

mod allowance;
mod calls;
mod conversation;
mod diagnostics;
mod metrics_and_steps;
mod seat;
mod traffic;

use std::io;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use clap::{CommandFactory, FromArgMatches};
use parking_lot::Mutex;
use rollweir_budget::{ConnectionFlags, Target, TargetError};
use rollweir_process::logs::LogArgs;
use rollweir_process::memory;
use rollweir_process::shutdown::{self, CancellationToken};
use rollweir_protocol::{SOCKET_VARIABLE, SPAWNED_VARIABLE};
use tokio::net::UnixListener;
use tokio_stream::wrappers::UnixListenerStream;

pub(crate) use self::calls::LiveCall;
use self::conversation::{Live, Sessions};
use self::diagnostics::Diagnostics;
use self::metrics_and_steps::{Metrics, Steps};
use self::traffic::Traffic;
use crate::v1::Call;
use crate::v1::diagnostics_service_server::DiagnosticsServiceServer;
use crate::v1::metric_service_server::MetricServiceServer;
use crate::v1::session_service_server::SessionServiceServer;
use crate::v1::step_service_server::StepServiceServer;
use crate::v1::traffic_service_server::TrafficServiceServer;
use crate::{Bundle, Router};
use tonic::Status;

/// The controller may cancel a whole fleet's calls at once, which HTTP/2's default limit takes for an attack.
const CANCELLED_CALLS: usize = 100_000;

/// A plugin for Rollweir. The controller spawns it, or attaches to it as a sidecar.
#[derive(clap::Parser)]
struct Flags {
    /// The Unix socket to listen on
    #[arg(long, env = SOCKET_VARIABLE, value_name = "PATH")]
    socket: PathBuf,
    #[command(flatten)]
    logs: LogArgs,
    #[command(flatten)]
    connection: ConnectionFlags,
}

#[derive(Debug, thiserror::Error)]
enum ServeError {
    #[error("cannot start: {0}")]
    Start(#[from] io::Error),
    #[error(transparent)]
    Cluster(#[from] TargetError),
    #[error("cannot listen on {}: {cause}", socket.display())]
    Listen { socket: PathBuf, cause: io::Error },
    #[error("cannot serve: {0}")]
    Serve(#[from] tonic::transport::Error),
}

/// What the services share.
struct Plugin {
    bundle: Bundle,
    target: Target,
    diagnostics: Arc<Diagnostics>,
    /// Ends the newest session, which may still be waiting for its grant.
    end_session: Mutex<CancellationToken>,
    live: Mutex<Option<Arc<Live>>>,
}

/// Serves `R` until the process is told to stop. A plugin's `main` is this one call.
pub fn run<R: Router>() -> ExitCode {
    run_bundle(Bundle::new(R::NAME, R::VERSION).with_router::<R>())
}

/// The same for a bundle.
pub fn run_bundle(bundle: Bundle) -> ExitCode {
    let matches = Flags::command().name(bundle.name).version(bundle.version).get_matches();
    let flags = Flags::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    flags.logs.init();
    match block_on(serve(bundle, flags)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!("{error}");
            ExitCode::FAILURE
        }
    }
}

/// One thread is plenty for a process that a rate limit holds back, and it saves memory.
fn block_on(work: impl Future<Output = Result<(), ServeError>>) -> Result<(), ServeError> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(work);
    runtime.shutdown_background();
    result
}

async fn serve(bundle: Bundle, flags: Flags) -> Result<(), ServeError> {
    let stop = shutdown::on_signal()?;
    memory::keep_trimmed();
    if std::env::var_os(SPAWNED_VARIABLE).is_some() {
        stop_with_parent(stop.clone());
    }
    let diagnostics = Arc::new(Diagnostics::new());
    let plugin = Arc::new(Plugin {
        bundle,
        target: flags.connection.load().await?,
        diagnostics: diagnostics.clone(),
        end_session: Mutex::default(),
        live: Mutex::default(),
    });
    let listener = listen(&flags.socket).map_err(|cause| ServeError::Listen { socket: flags.socket.clone(), cause })?;
    let (_, health) = tonic_health::server::health_reporter();
    let server = tonic::transport::Server::builder()
        .http2_max_pending_accept_reset_streams(Some(CANCELLED_CALLS))
        .add_service(health)
        .add_service(SessionServiceServer::new(Sessions(plugin.clone())))
        .add_service(MetricServiceServer::new(Metrics(plugin.clone())))
        .add_service(StepServiceServer::new(Steps(plugin.clone())))
        .add_service(TrafficServiceServer::new(Traffic(plugin)))
        .add_service(DiagnosticsServiceServer::from_arc(diagnostics))
        .serve_with_incoming(UnixListenerStream::new(listener));
    // Nothing needs finishing: the controller repeats any call that is cut short.
    let served = stop.run_until_cancelled(server).await.unwrap_or(Ok(()));
    remove_socket(&flags.socket)?;
    Ok(served?)
}

/// The parent holds the other end of standard input, which therefore closes however the parent dies.
fn stop_with_parent(stop: CancellationToken) {
    std::thread::spawn(move || {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        stop.cancel();
    });
}

fn listen(socket: &Path) -> io::Result<UnixListener> {
    // A predecessor that was killed leaves its socket behind.
    remove_socket(socket)?;
    UnixListener::bind(socket)
}

fn remove_socket(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.file_type().is_socket() => std::fs::remove_file(path),
        _ => Ok(()),
    }
}

impl Plugin {
    /// The live session, if the call belongs to it.
    fn accept(&self, call: Option<Call>) -> Result<(Arc<Live>, Call), Status> {
        let call = call.ok_or_else(|| Status::invalid_argument("call is needed"))?;
        Ok((self.live.lock().clone().filter(|live| live.id == call.session_id).ok_or_else(not_live)?, call))
    }
}

fn not_live() -> Status {
    Status::failed_precondition("the call does not belong to the live session")
}
