//! A way to the API server that a test can break, without disturbing other tests.

use std::path::PathBuf;

use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinHandle;

use crate::{OrFail, World};

pub struct Relay {
    /// The world's identity, by way of this relay.
    pub kubeconfig: PathBuf,
    is_cut: watch::Sender<bool>,
    silences: watch::Sender<()>,
    acceptor: JoinHandle<()>,
}

impl World {
    pub async fn relay(&self) -> Relay {
        let listener = TcpListener::bind("127.0.0.1:0").await.or_fail();
        let (server, address) = (format!("127.0.0.1:{}", self.sandbox.api_port()), listener.local_addr().or_fail());
        let direct = std::fs::read_to_string(&self.identity.kubeconfig).or_fail();
        let name = format!("relay-{}.kubeconfig", address.port());
        let kubeconfig = self.write(&name, &direct.replace(&server, &address.to_string()));
        let (is_cut, cuts) = watch::channel(false);
        let silences = watch::Sender::new(());
        let later_silences = silences.clone();
        let acceptor = tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(forward(client, server.clone(), cuts.clone(), later_silences.subscribe()));
            }
        });
        Relay { kubeconfig, is_cut, silences, acceptor }
    }
}

impl Relay {
    /// Closes every connection, new ones too.
    pub fn cut(&self) {
        self.is_cut.send_replace(true);
    }

    /// The open connections stay open and carry nothing more, as when a load balancer loses them. New ones work.
    pub fn silence(&self) {
        self.silences.send_replace(());
    }

    pub fn restore(&self) {
        self.is_cut.send_replace(false);
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.acceptor.abort();
    }
}

async fn forward(
    mut client: TcpStream,
    server: String,
    mut is_cut: watch::Receiver<bool>,
    mut silences: watch::Receiver<()>,
) -> std::io::Result<()> {
    let mut server = TcpStream::connect(server).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    tokio::select! {
        biased;
        _ = is_cut.wait_for(|&is_cut| is_cut) => return Ok(()),
        _ = silences.changed() => {}
        copied = tokio::io::copy_bidirectional(&mut client, &mut server) => return copied.map(drop),
    }
    tokio::io::copy(&mut client, &mut tokio::io::sink()).await.map(drop)
}
