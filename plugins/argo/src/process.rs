//! One run of a plugin's program, under HashiCorp's plugin protocol.

use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Error, Result, anyhow, bail};
use parking_lot::Mutex;
use rollweir_process::child::die_with_parent;
use rollweir_protocol::{ARGO_PLUGIN_VARIABLE, SOCKET_VARIABLE, SPAWNED_VARIABLE};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};
use tokio::time::{Instant, sleep, timeout};

use crate::brief::Kind;
use crate::gob::{Empty, RpcError};
use crate::rpc::{Client, Streams};

const START_LIMIT: Duration = Duration::from_secs(60);
const PING_INTERVAL: Duration = Duration::from_secs(5);
const PING_LIMIT: Duration = Duration::from_secs(10);
/// A call cannot be cancelled, and may never end. Only a restart frees the Rollout that waits behind it.
const CALL_LIMIT: Duration = Duration::from_secs(310);
/// A crash breaks the connection a moment before its exit status, which says more, can be read.
const EXIT_LAG: Duration = Duration::from_millis(200);
const LONGEST_LINE: u64 = 16 << 10;

#[derive(Debug)]
pub struct ExitedAtOnce(ExitStatus);

impl std::fmt::Display for ExitedAtOnce {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "its program exited at once ({}); see the controller's log", self.0)
    }
}

/// Dropping it kills the program.
pub struct Process {
    child: Child,
    control: Client,
    pub plugin: Client,
    _streams: Streams,
}

impl Process {
    pub async fn start(
        program: &Path,
        arguments: &[String],
        kind: Kind,
        folder: &Path,
        throttling: &Throttling,
    ) -> Result<Self> {
        let mut command = Command::new(program);
        command.args(arguments).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        command
            .env("ARGO_ROLLOUTS_RPC_PLUGIN", kind.cookie())
            .env("PLUGIN_PROTOCOL_VERSIONS", "1")
            .env("TMPDIR", folder);
        command.env_remove(ARGO_PLUGIN_VARIABLE).env_remove(SOCKET_VARIABLE).env_remove(SPAWNED_VARIABLE);
        die_with_parent(command.as_std_mut());
        let child = command.spawn().context("cannot run its program")?;
        timeout(START_LIMIT, Self::greet(child, kind, throttling))
            .await
            .ok()
            .context("it did not start within a minute")?
    }

    async fn greet(mut child: Child, kind: Kind, throttling: &Throttling) -> Result<Self> {
        let (output, errors) = child.stdout.take().zip(child.stderr.take()).context("it has no output")?;
        let mut output = BufReader::new(output);
        throttling.copy_to_log(errors);
        let Some(greeting) = next_line(&mut output).await else { bail!(ExitedAtOnce(child.wait().await?)) };
        throttling.copy_to_log(output);

        // The plugin tells these three apart by their order.
        let streams = Streams::connect(socket_in(&greeting)?).await?;
        let control = Client::over(streams.open().await?);
        for _ in ["stdout", "stderr"] {
            throttling.copy_to_log(streams.open().await?);
        }
        let id: u32 = control.call("Dispenser.Dispense", &kind.dispensed_as().to_owned()).await?;
        let mut stream = streams.open().await?;
        stream.write_u32_le(id).await?;
        stream.read_u32_le().await?;
        let plugin = Client::over(stream);
        let initialised: RpcError = plugin.call("Plugin.InitPlugin", &None::<gobwire::Interface>).await?;
        initialised.into_result().context("it could not initialise")?;
        Ok(Self { child, control, plugin, _streams: streams })
    }

    /// Waits until it has exited, or must be taken for hung.
    pub async fn ended(&mut self) -> Error {
        let watch = async {
            while self.plugin.longest_wait() < CALL_LIMIT {
                sleep(PING_INTERVAL).await;
                let pong = timeout(PING_LIMIT, self.control.call::<Empty>("Control.Ping", &true)).await;
                if !matches!(pong, Ok(Ok(_))) || self.plugin.is_closed() {
                    sleep(EXIT_LAG).await;
                    return anyhow!("its program does not answer");
                }
            }
            anyhow!("its program has left a call unanswered for 5 minutes")
        };
        tokio::select! {
            status = self.child.wait() => status.map_or_else(Error::from, |it| anyhow!("its program exited ({it})")),
            error = watch => error,
        }
    }
}

/// Of a line such as `1|1|unix|/tmp/plugin1|netrpc|`.
fn socket_in(greeting: &str) -> Result<&Path> {
    match Vec::from_iter(greeting.trim().split('|')).as_slice() {
        ["1", "1", "unix", socket]
        | ["1", "1", "unix", socket, "netrpc"]
        | ["1", "1", "unix", socket, "netrpc", "", ..] => Ok(Path::new(*socket)),
        _ => bail!("its program does not greet as Argo's plugins do"),
    }
}

async fn next_line(output: &mut (impl AsyncBufRead + Unpin)) -> Option<String> {
    let mut bytes = Vec::new();
    output.take(LONGEST_LINE).read_until(b'\n', &mut bytes).await.ok().filter(|count| *count > 0)?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// When the plugin's Kubernetes client last said that its own limiter held a request for over a second.
#[derive(Clone, Default)]
pub struct Throttling(Arc<Mutex<Option<Instant>>>);

impl Throttling {
    /// Go's client says so once in ten seconds at the most.
    const LASTS: Duration = Duration::from_secs(15);
    const WORDS: &str = "client-side throttling";

    pub fn is_recent(&self) -> bool {
        self.0.lock().is_some_and(|said| said.elapsed() < Self::LASTS)
    }

    fn copy_to_log(&self, output: impl AsyncRead + Send + Unpin + 'static) {
        let (said, mut output) = (self.0.clone(), BufReader::new(output));
        tokio::spawn(async move {
            let mut log = tokio::io::stderr();
            while let Some(line) = next_line(&mut output).await {
                if line.contains(Self::WORDS) {
                    *said.lock() = Some(Instant::now());
                }
                let _ = log.write_all(line.as_bytes()).await;
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_greeting_for_plain_net_rpc_gives_a_socket() {
        assert_eq!(socket_in("1|1|unix|/tmp/p|netrpc|\n").unwrap(), Path::new("/tmp/p"));
        assert!(socket_in("1|1|unix|/tmp/p|grpc|").is_err() && socket_in("1|1|unix|/tmp/p|netrpc|MIIC").is_err());
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..50_000 {
            let words = (0..random.usize(..7)).filter_map(|_| random.choice(["1", "unix", "tcp", "netrpc", "", "é"]));
            let greeting = Vec::from_iter(words).join("|");
            assert!(socket_in(&greeting).is_err() || greeting.starts_with("1|1|unix|"), "{greeting}");
        }
    }
}
