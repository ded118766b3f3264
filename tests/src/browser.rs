//! Headless Chromium, driven through ChromeDriver.

use std::process::Command;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rollweir_sandbox::http_client;
use serde_json::{Value, json};

use crate::{OrFail, Process, World, eventually, free_port, items};

/// WebDriver's codes for keys.
pub mod keys {
    pub const TAB: &str = "\u{e004}";
    pub const ENTER: &str = "\u{e007}";
    pub const ESCAPE: &str = "\u{e00c}";
}

pub struct Browser {
    _driver: Process,
    client: reqwest::Client,
    session: String,
}

impl Browser {
    pub async fn start(world: &World) -> Self {
        let is_installed = Command::new("chromedriver").arg("--version").output().is_ok();
        assert!(is_installed, "this needs chromedriver and Chromium, as in Debian's chromium-driver");
        let (port, client) = (free_port(), http_client().or_fail());
        let driver =
            world.spawn(&format!("chromedriver-{port}"), Command::new("chromedriver").arg(format!("--port={port}")));
        let flags = "--headless --no-sandbox --disable-gpu --disable-dev-shm-usage --no-proxy-server --disable-background-networking \
                     --disable-component-update --window-size=1280,900";
        let arguments: Vec<_> =
            flags.split_whitespace().chain(["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]).collect();
        let wishes = json!({"goog:chromeOptions": {"args": arguments}, "goog:loggingPrefs": {"browser": "SEVERE"}});
        let (url, body) =
            (format!("http://127.0.0.1:{port}/session"), json!({"capabilities": {"alwaysMatch": wishes}}));
        let reply = eventually("chromedriver", || async { client.post(&url).json(&body).send().await.ok() }).await;
        let reply: Value = reply.json().await.or_fail();
        let id = reply["value"]["sessionId"].as_str().unwrap_or_else(|| panic!("no browser: {reply}"));
        Self { _driver: driver, client, session: format!("{url}/{id}") }
    }

    async fn try_call(&self, path: &str, body: Value) -> Result<Value, String> {
        let reply = self.client.post(format!("{}/{path}", self.session)).json(&body).send().await.or_fail();
        let (is_done, mut reply) = (reply.status().is_success(), reply.json::<Value>().await.or_fail());
        if is_done { Ok(reply["value"].take()) } else { Err(reply["value"]["message"].to_string()) }
    }

    async fn call(&self, path: &str, body: Value) -> Value {
        self.try_call(path, body).await.or_fail()
    }

    pub async fn open(&self, url: &str) {
        self.call("url", json!({"url": url})).await;
    }

    /// The value of a JavaScript expression, once it has one.
    pub async fn evaluate(&self, expression: &str) -> Value {
        self.call("execute/sync", json!({"script": format!("return {expression}"), "args": []})).await
    }

    /// What an element shows, with all white space made single spaces.
    pub async fn text(&self, selector: &str) -> String {
        let text = self.evaluate(&format!("document.querySelector({})?.innerText", json!(selector))).await;
        Vec::from_iter(text.as_str().unwrap_or_default().split_whitespace()).join(" ")
    }

    pub async fn until_says(&self, selector: &str, phrases: &[&str]) -> String {
        let says =
            || async { Some(self.text(selector).await).filter(|text| phrases.iter().all(|it| text.contains(it))) };
        eventually(&format!("{selector} to say {phrases:?}"), says).await
    }

    /// Waits for the element, as a person would.
    pub async fn click(&self, xpath: &str) {
        let click = || async {
            let found = self.try_call("element", json!({"using": "xpath", "value": xpath})).await.ok()?;
            let id = found.as_object()?.values().next()?.as_str()?.to_owned();
            self.try_call(&format!("element/{id}/click"), json!({})).await.ok()
        };
        eventually(&format!("a click on {xpath}"), click).await;
    }

    /// Presses these keys on whatever has the focus.
    pub async fn press(&self, keys: &str) {
        let strokes = keys.chars().flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key})));
        self.call("actions", json!({"actions": [{"type": "key", "id": "keys", "actions": Vec::from_iter(strokes)}]}))
            .await;
    }

    /// A command of the DevTools protocol.
    pub async fn devtools(&self, command: &str, parameters: Value) -> Value {
        self.call("goog/cdp/execute", json!({"cmd": command, "params": parameters})).await
    }

    pub async fn emulate(&self, width: u32, height: u32, scheme: &str) {
        let screen = json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 600});
        self.devtools("Emulation.setDeviceMetricsOverride", screen).await;
        self.devtools(
            "Emulation.setEmulatedMedia",
            json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]}),
        )
        .await;
    }

    /// Saves a picture, if `ROLLWEIR_SCREENSHOTS` names a folder.
    pub async fn screenshot(&self, name: &str) {
        let Some(folder) = std::env::var_os("ROLLWEIR_SCREENSHOTS") else { return };
        let picture = self.devtools("Page.captureScreenshot", json!({})).await;
        let bytes = BASE64_STANDARD.decode(picture["data"].as_str().unwrap_or_default()).or_fail();
        std::fs::write(std::path::Path::new(&folder).join(format!("{name}.png")), bytes).or_fail();
    }

    /// Exceptions and breaches of the content security policy since the last call.
    pub async fn errors(&self) -> Vec<String> {
        let log = self.call("se/log", json!({"type": "browser"})).await;
        items(&log).iter().filter(|it| it["source"] != "network").map(|it| it["message"].to_string()).collect()
    }
}
