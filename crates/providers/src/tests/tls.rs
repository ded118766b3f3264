//! Which certificates are accepted.

use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, IsCa, KeyPair};
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};
use serde_json::json;

use super::transport::answer;
use super::{assert_fails, listen, web};
use crate::{Error, trust};

/// A server whose certificate is signed by itself and marked as a CA, as `openssl req -x509` makes it.
async fn serve(name: &str, last_year: i32) -> (String, rcgen::Certificate) {
    let (key, mut parameters) = (KeyPair::generate().unwrap(), CertificateParams::new([name.to_owned()]).unwrap());
    parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    parameters.not_after = rcgen::date_time_ymd(last_year, 1, 1);
    let certificate = parameters.self_signed(&key).unwrap();
    let builder = rustls::ServerConfig::builder_with_provider(Arc::new(trust::cryptography()));
    let builder = builder.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let key = PrivatePkcs8KeyDer::from(key.serialize_der());
    let config = builder.with_single_cert(vec![certificate.der().clone()], key.into()).unwrap();
    let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(config));
    let (listener, url) = listen("https").await;
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            if let Ok(stream) = acceptor.accept(stream).await {
                answer(stream, b"true").await;
            }
        }
    });
    (url, certificate)
}

async fn get(url: &str, roots: &[&CertificateDer<'static>]) -> Result<(), String> {
    let config = trust::config(roots.iter().copied().cloned().collect()).unwrap();
    let client = reqwest::ClientBuilder::new().no_proxy().tls_backend_preconfigured(config).build().unwrap();
    client.get(url).send().await.map(drop).map_err(|error| Error::from(error).to_string())
}

#[tokio::test]
async fn a_self_signed_certificate_needs_insecure() {
    let (url, _) = serve("127.0.0.1", 3000).await;
    assert_eq!(web(json!({"url": url, "insecure": true})).await.unwrap().value.text(), "true");
    assert_fails(web(json!({"url": url})).await, "certificate");
}

#[tokio::test]
async fn a_certificate_that_is_itself_a_root_is_accepted_for_its_name_and_dates() {
    let (url, good) = serve("127.0.0.1", 3000).await;
    let (expired_url, expired) = serve("127.0.0.1", 2001).await;
    let (misnamed_url, misnamed) = serve("other", 3000).await;
    assert_eq!(get(&url, &[good.der()]).await, Ok(()));
    assert!(get(&url, &[misnamed.der()]).await.unwrap_err().contains("certificate"));
    assert!(get(&url, &[]).await.unwrap_err().contains("certificate"));
    assert!(get(&expired_url, &[expired.der()]).await.unwrap_err().contains("expired"));
    assert!(get(&misnamed_url, &[misnamed.der()]).await.unwrap_err().contains("not valid for name"));
}

/// The variable is the whole process's, so the test runs itself again with it.
#[tokio::test]
async fn ssl_cert_file_adds_to_the_systems_roots() {
    if let Ok(url) = std::env::var("TRUSTED_URL") {
        web(json!({"url": url})).await.unwrap();
        return assert!(trust::roots().len() > 1, "the system has no roots, or they were dropped");
    }
    let ((url, certificate), file) = (serve("127.0.0.1", 3000).await, tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, certificate.pem()).unwrap();
    let mut again = tokio::process::Command::new(std::env::current_exe().unwrap());
    again.arg("ssl_cert_file_adds").env("TRUSTED_URL", url).env("SSL_CERT_FILE", file.path());
    let report = String::from_utf8(again.env_remove("SSL_CERT_DIR").output().await.unwrap().stdout).unwrap();
    assert!(report.contains("1 passed"), "{report}");
}
