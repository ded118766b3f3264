//! Which servers' certificates are trusted: those that Go trusts.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};

use crate::Error;

type Checked<T> = Result<T, rustls::Error>;

#[expect(deprecated, reason = "ring lacks only post-quantum key exchange, and the Kubernetes client uses it too")]
pub fn cryptography() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// The system's, and those of `SSL_CERT_FILE` and `SSL_CERT_DIR`, which the library alone would put in their place.
pub fn roots() -> Vec<CertificateDer<'static>> {
    let mut roots = rustls_native_certs::load_native_certs().certs;
    for folder in openssl_probe::candidate_cert_dirs() {
        roots.extend(rustls_native_certs::load_certs_from_paths(None, Some(folder)).certs);
    }
    roots.sort_unstable_by(|left, right| left[..].cmp(&right[..]));
    roots.dedup();
    roots
}

pub fn config(roots: Vec<CertificateDer<'static>>) -> Result<ClientConfig, Error> {
    let unusable = |error: &dyn std::error::Error| Error::Transport(error.to_string());
    let cryptography = Arc::new(cryptography());
    let builder = ClientConfig::builder_with_provider(cryptography.clone());
    let builder = builder.with_safe_default_protocol_versions().map_err(|error| unusable(&error))?;
    let mut store = RootCertStore::empty();
    store.add_parsable_certificates(roots.iter().cloned());
    // In an image with no certificates, plain HTTP must still work.
    if store.is_empty() {
        return Ok(builder.with_root_certificates(store).with_no_client_auth());
    }
    let chains = WebPkiServerVerifier::builder_with_provider(store.into(), cryptography).build();
    let verifier = Verifier { chains: chains.map_err(|error| unusable(&error))?, roots };
    Ok(builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier)).with_no_client_auth())
}

/// Also accepts a server whose own certificate is a trusted root, such as one made by `openssl req -x509`.
#[derive(Debug)]
struct Verifier {
    chains: Arc<WebPkiServerVerifier>,
    roots: Vec<CertificateDer<'static>>,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Checked<ServerCertVerified> {
        match self.chains.verify_server_cert(own, intermediates, name, ocsp, now) {
            Err(error) if lacks_only_a_chain(&error) && self.roots.iter().any(|root| root[..] == own[..]) => {
                verify_server_name(&own.try_into()?, name).map(|()| ServerCertVerified::assertion())
            }
            outcome => outcome,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        self.chains.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        self.chains.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.chains.supported_verify_schemes()
    }
}

/// The library checks a certificate's dates before it comes to either of these.
fn lacks_only_a_chain(error: &rustls::Error) -> bool {
    match error {
        rustls::Error::InvalidCertificate(CertificateError::UnknownIssuer) => true,
        rustls::Error::InvalidCertificate(CertificateError::Other(other)) => {
            matches!(other.0.downcast_ref(), Some(webpki::Error::CaUsedAsEndEntity))
        }
        _ => false,
    }
}
