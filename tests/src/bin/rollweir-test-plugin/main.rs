//! A plugin that keeps the contract but for the one fault that it is given. Its "route" is a ConfigMap.

mod session;
mod traffic;

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::{Parser, ValueEnum};
use parking_lot::Mutex;
use rollweir_budget::{ConnectionFlags, Target};
use rollweir_protocol::SOCKET_VARIABLE;
use rollweir_protocol::v1::session_service_server::SessionServiceServer;
use rollweir_protocol::v1::traffic_service_server::TrafficServiceServer;
use tokio::net::UnixListener;
use tokio_stream::wrappers::UnixListenerStream;

const NAME: &str = env!("CARGO_BIN_NAME");

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Fault {
    None,
    /// Ignores its grant, and reads its ConfigMap thirty times at once in each Apply.
    Overspend,
    /// Offers the pooled mode, and asks for no permits.
    Permitless,
    /// Carries on with a call after its session has ended.
    Linger,
    /// Outlives the closing of its standard input.
    Deaf,
    /// Answers pings, but never Apply.
    Hang,
    /// Makes its offer, and then answers no ping.
    Mute,
    WrongVersion,
    /// Applies calls whatever their sequence number.
    StaleSequence,
    /// Applies calls whatever their deadline.
    LateWrite,
    /// Prints megabytes a second, neither in lines nor in UTF-8.
    Flood,
}

#[derive(Parser)]
struct Flags {
    fault: Fault,
    #[arg(long, env = SOCKET_VARIABLE)]
    socket: PathBuf,
    #[command(flatten)]
    connection: ConnectionFlags,
}

#[derive(Clone)]
struct Plugin {
    fault: Fault,
    target: Arc<Target>,
    live: Arc<Mutex<Option<session::Live>>>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let Flags { fault, socket, connection } = Flags::parse();
    if std::env::var_os(rollweir_protocol::SPAWNED_VARIABLE).is_some() && fault != Fault::Deaf {
        std::thread::spawn(exit_with_parent);
    }
    if fault == Fault::Flood {
        std::thread::spawn(flood);
    }
    let plugin = Plugin { fault, target: Arc::new(connection.load().await?), live: Arc::default() };
    let server = tonic::transport::Server::builder()
        .add_service(SessionServiceServer::new(plugin.clone()))
        .add_service(TrafficServiceServer::new(plugin));
    Ok(server.serve_with_incoming(UnixListenerStream::new(UnixListener::bind(socket)?)).await?)
}

fn exit_with_parent() {
    let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
    std::process::exit(0);
}

fn flood() {
    let noise = b"flood\xff".repeat(10_000);
    while std::io::stdout().write_all(&noise).and(std::io::stderr().write_all(&noise)).is_ok() {
        std::thread::sleep(Duration::from_millis(20));
    }
}
