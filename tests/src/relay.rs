//! A way to the API server that a test can break, without disturbing other tests.

use std::path::PathBuf;

use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinHandle;

use crate::{OrFail, World};

#[derive(Clone, Copy, PartialEq)]
enum State {
    Open,
    Stalled,
    Cut,
}

pub struct Relay {
    /// The world's identity, by way of this relay.
    pub kubeconfig: PathBuf,
    state: watch::Sender<State>,
    acceptor: JoinHandle<()>,
}

impl World {
    pub async fn relay(&self) -> Relay {
        let listener = TcpListener::bind("127.0.0.1:0").await.or_fail();
        let (server, address) = (format!("127.0.0.1:{}", self.sandbox.api_port()), listener.local_addr().or_fail());
        let direct = std::fs::read_to_string(&self.identity.kubeconfig).or_fail();
        let name = format!("relay-{}.kubeconfig", address.port());
        let kubeconfig = self.write(&name, &direct.replace(&server, &address.to_string()));
        let (state, states) = watch::channel(State::Open);
        let acceptor = tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(forward(client, server.clone(), states.clone()));
            }
        });
        Relay { kubeconfig, state, acceptor }
    }
}

impl Relay {
    /// Closes every connection, new ones too.
    pub fn cut(&self) {
        self.state.send_replace(State::Cut);
    }

    /// Holds back all bytes, and closes nothing.
    pub fn stall(&self) {
        self.state.send_replace(State::Stalled);
    }

    pub fn restore(&self) {
        self.state.send_replace(State::Open);
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.acceptor.abort();
    }
}

async fn forward(mut client: TcpStream, server: String, mut states: watch::Receiver<State>) -> std::io::Result<()> {
    let mut server = TcpStream::connect(server).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let mut copying = std::pin::pin!(tokio::io::copy_bidirectional(&mut client, &mut server));
    loop {
        let state = *states.borrow_and_update();
        if state == State::Cut {
            return Ok(());
        }
        tokio::select! {
            biased;
            changed = states.changed() => changed.map_err(std::io::Error::other)?,
            copied = &mut copying, if state == State::Open => return copied.map(drop),
        }
    }
}
