//! Real requests through Traefik.

use std::collections::BTreeMap;

use http::header::{CONTENT_TYPE, HOST};
use http::{HeaderMap, Request};
use http_body_util::Full;
use hyper::body::Bytes;
use hyper_util::rt::{TokioExecutor, TokioIo};
use rollweir_sandbox::http_client;
use tokio::net::TcpStream;

use crate::app::hostname;
use crate::{OrFail, World, eventually};

/// Sends requests for one host name.
#[derive(Clone)]
pub struct Gateway {
    /// The name that an [`App`](crate::App)'s route has; give it to routes of your own.
    pub host: String,
    http: reqwest::Client,
    port: u16,
    path: String,
    headers: HeaderMap,
}

#[derive(Clone, Debug, Default)]
pub struct Answer {
    /// 0 if the connection failed.
    pub status: u16,
    /// The answering pod's image tag.
    pub version: String,
    pub pod: String,
    pub service: String,
}

#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// Successful requests, by the version that answered.
    pub versions: BTreeMap<String, u32>,
    pub failures: Vec<Answer>,
}

impl World {
    pub fn gateway(&self, app: &str) -> Gateway {
        let port = self.sandbox.gateway_port().ok_or("this sandbox runs no gateway").or_fail();
        Gateway::new(hostname(app, &self.namespace), port)
    }
}

impl Gateway {
    pub(crate) fn new(host: String, port: u16) -> Self {
        Self { host, http: http_client().or_fail(), port, path: "/".to_owned(), headers: HeaderMap::new() }
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.insert(name, value.parse().or_fail());
        self
    }

    pub fn path(self, path: &str) -> Self {
        Self { path: path.to_owned(), ..self }
    }

    pub async fn get(&self) -> Answer {
        let request = self.http.get(format!("http://127.0.0.1:{}{}", self.port, self.path)).header(HOST, &self.host);
        let Ok(response) = request.headers(self.headers.clone()).send().await else { return Answer::default() };
        let answer = Answer::new(response.status().as_u16(), response.headers());
        response.bytes().await.map(|_| answer).unwrap_or_default()
    }

    /// Calls the gRPC method at the path with an empty message, over HTTP/2 without TLS.
    pub async fn grpc(&self) -> Answer {
        let stream = TokioIo::new(TcpStream::connect(("127.0.0.1", self.port)).await.or_fail());
        let (mut sender, connection) =
            hyper::client::conn::http2::handshake(TokioExecutor::new(), stream).await.or_fail();
        tokio::spawn(connection);
        let request = Request::post(format!("http://{}{}", self.host, self.path));
        let request = request.header(CONTENT_TYPE, "application/grpc").header("te", "trailers");
        let mut request = request.body(Full::new(Bytes::from_static(&[0; 5]))).or_fail();
        request.headers_mut().extend(self.headers.clone());
        let response = sender.send_request(request).await;
        response.map(|response| Answer::new(response.status().as_u16(), response.headers())).unwrap_or_default()
    }

    /// Sends `count` requests, one after another.
    pub async fn sample(&self, count: u32) -> Tally {
        let mut tally = Tally::default();
        for _ in 0..count {
            tally.add(self.get().await);
        }
        tally
    }

    /// Waits until no request fails and `version` answers about this share. Traffic trails a route's status.
    pub async fn until_share(&self, version: &str, share: f64) {
        let holds = || async {
            let tally = self.sample(50).await;
            let tolerance = if share == 0.0 || share == 1.0 { 0.0 } else { 0.03 };
            (tally.failures.is_empty() && (tally.share(version) - share).abs() <= tolerance).then_some(())
        };
        eventually(&format!("{version} to answer {share} of the requests for {}", self.host), holds).await;
    }
}

impl Answer {
    fn new(status: u16, headers: &HeaderMap) -> Self {
        let text = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default().to_owned();
        Self { status, version: text("x-version"), pod: text("x-pod"), service: text("x-service") }
    }
}

impl Tally {
    pub fn add(&mut self, answer: Answer) {
        if answer.status == 200 {
            *self.versions.entry(answer.version).or_default() += 1;
        } else {
            self.failures.push(answer);
        }
    }

    pub fn total(&self) -> u32 {
        self.versions.values().sum::<u32>() + self.failures.len() as u32
    }

    /// The share of all requests that `version` answered with success, from 0 to 1.
    pub fn share(&self, version: &str) -> f64 {
        f64::from(self.versions.get(version).copied().unwrap_or(0)) / f64::from(self.total().max(1))
    }
}
