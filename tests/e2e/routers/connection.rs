//! The way from the controller and its plugins to the API server: proxies, and connections that go silent.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

use super::*;

/// `me:secret`, as HTTP's basic authentication sends it.
const CREDENTIALS: &str = "bWU6c2VjcmV0";

/// An HTTP and SOCKS5 proxy on one port. Whatever it is asked for, it leads to `server`.
struct Proxy {
    address: String,
    /// The greeting of each connection.
    asked: Arc<Mutex<Vec<String>>>,
}

impl Proxy {
    async fn to(server: String) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.or_fail();
        let proxy = Self { address: listener.local_addr().or_fail().to_string(), asked: Arc::default() };
        let asked = proxy.asked.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(tunnel(BufReader::new(client), server.clone(), asked.clone()));
            }
        });
        proxy
    }
}

async fn tunnel(
    mut client: BufReader<TcpStream>,
    server: String,
    asked: Arc<Mutex<Vec<String>>>,
) -> std::io::Result<()> {
    let mut greeting = String::new();
    if client.fill_buf().await?.starts_with(b"CONNECT") {
        while client.read_line(&mut greeting).await? > 2 {}
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
    } else {
        // An offer of no authentication, then a request for an IPv4 address and port.
        client.read_exact(&mut [0; 3]).await?;
        client.write_all(&[5, 0]).await?;
        client.read_exact(&mut [0; 10]).await?;
        client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).await?;
        greeting.push_str("SOCKS5");
    }
    asked.lock().push(greeting);
    tokio::io::copy_bidirectional(&mut client, &mut TcpStream::connect(server).await?).await.map(drop)
}

#[tokio::test]
async fn connections_that_go_silent_behind_a_live_proxy_are_replaced_in_every_process() {
    let mut world = World::new("silence").await;
    let relay = world.relay().await;
    let kubeconfig = from_yaml(&std::fs::read_to_string(&relay.kubeconfig).or_fail()).remove(0);
    let proxy =
        Proxy::to(kubeconfig["clusters"][0]["cluster"]["server"].as_str().unwrap().replace("https://", "")).await;
    let url = format!("http://me:secret@{}", proxy.address);
    let controller = hasty(&world).args(&["--proxy-url", &url]).start().await;
    for app in [App::gateway("app").unserved(), App::istio_host("other")] {
        world.deploy(&app.clone().replicas(2).steps(pause_at(50))).await;
        update_until_paused(&world, &app.name, 1).await;
    }
    let mid_canary = world.get("VirtualService/other").await;

    relay.silence();
    // Without pings, the watches would be given up only after minutes.
    world.patience = Duration::from_secs(90);
    world.abort("app").await;
    let reset = json!([{"op": "replace", "path": "/spec/http/0/route/1/weight", "value": 0}]);
    world.patch("VirtualService/other", reset).await;
    world.until("HTTPRoute/app", "to leave the canary", |route| canary_weight(route) == 0).await;
    world.until("VirtualService/other", "to be repaired", |now| now["spec"] == mid_canary["spec"]).await;

    controller.until_ready().await;
    assert!(proxy.asked.lock().iter().all(|greeting| greeting.contains(CREDENTIALS)));
    assert!(!controller.log().contains("me:secret"));
}

#[tokio::test]
async fn a_socks_proxy_in_the_kubeconfig_is_used_and_a_dead_one_is_named() {
    let world = World::new("socks").await;
    let proxy = Proxy::to(format!("127.0.0.1:{}", world.sandbox.api_port())).await;
    let by_way_of = |address: &str| {
        let mut kubeconfig = from_yaml(&std::fs::read_to_string(&world.identity.kubeconfig).or_fail()).remove(0);
        kubeconfig["clusters"][0]["cluster"]["proxy-url"] = json!(format!("socks5://{address}"));
        hasty(&world).kubeconfig(&world.write("socks.kubeconfig", &kubeconfig.to_string()))
    };
    // A port that is ours, and on which nothing listens.
    let closed = tokio::net::TcpSocket::new_v4().or_fail();
    closed.bind(([127, 0, 0, 1], 0).into()).or_fail();
    let dead = closed.local_addr().or_fail().to_string();
    let refused = by_way_of(&dead).spawn();
    refused.until_logged(&format!("by way of the proxy socks5://{dead}")).await;

    let _controller = by_way_of(&proxy.address).start().await;
    world.deploy(&App::istio_host("app").replicas(1)).await;
    assert!(proxy.asked.lock().len() >= 3, "the controller and both plugins connect");
}
