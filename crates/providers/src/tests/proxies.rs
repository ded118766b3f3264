//! Which requests go through a proxy.

use rollweir_proxy::Proxies;
use serde_json::json;

use super::Mock;
use crate::clients::Clients;
use crate::{Providers, Room};

#[tokio::test]
async fn a_proxy_takes_all_but_loopback_and_its_password_is_told_of() {
    let (proxy, server) = (Mock::start(|_| "1").await, Mock::start(|_| "2").await);
    let address = proxy.url.replace("//", "//u:p@");
    let proxies = Proxies::from_variables(|name| (name == "HTTP_PROXY").then(|| address.clone()));
    let providers = Providers { clients: Clients::new(proxies), ..Providers::default() };

    let call = providers.call("web", &json!({"url": "http://web.invalid/ready"}));
    assert_eq!(providers.fetch(&call, &Room::default()).await.credentials, ["dTpw"]);
    assert_eq!(providers.measure_web(&json!({"url": server.url})).await.unwrap().value.text(), "2");
    let seen: Vec<_> =
        proxy.seen().iter().map(|it| format!("{} {}", it.line, it.header("proxy-authorization"))).collect();
    assert_eq!(seen, ["GET http://web.invalid/ready Basic dTpw"]);
}
