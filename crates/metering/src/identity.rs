//! The certificate and tokens that last as long as one process.

use std::io;
use std::path::Path;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair,
    KeyUsagePurpose,
};
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;

/// The authority's key is dropped once it has signed, and the server's is never written down.
pub struct Identity {
    /// In PEM.
    pub(crate) authority: String,
    pub(crate) tls: Arc<ServerConfig>,
    /// Every proxy accepts it, beside its own.
    pub(crate) shared_token: Option<String>,
}

impl Identity {
    pub fn new() -> io::Result<Self> {
        Self::generate().map_err(io::Error::other)
    }

    #[expect(deprecated, reason = "ring lacks only post-quantum key exchange, which loopback does not need")]
    fn generate() -> Result<Self, Box<dyn std::error::Error + Send + Sync>> {
        let mut authority = CertificateParams::default();
        authority.distinguished_name.push(DnType::CommonName, "Rollweir's proxy for plugins");
        (authority.is_ca, authority.key_usages) =
            (IsCa::Ca(BasicConstraints::Constrained(0)), vec![KeyUsagePurpose::KeyCertSign]);
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;

        let (mut server, key) = (CertificateParams::new(["127.0.0.1".to_owned()])?, KeyPair::generate()?);
        server.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        // Python 3.13 insists on it.
        server.use_authority_key_identifier_extension = true;
        let chain = vec![server.signed_by(&key, &authority)?.der().clone()];
        let mut tls = ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(chain, PrivatePkcs8KeyDer::from(key.serialize_der()).into())?;
        tls.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        Ok(Self { authority: authority.pem(), tls: tls.into(), shared_token: None })
    }

    /// Writes what a client that only works in a cluster expects in its service account's folder.
    pub fn stand_in_for_service_account(&mut self, folder: &Path, namespace: &str) -> io::Result<()> {
        let token = self.shared_token.insert(token()?);
        let files = [("ca.crt", self.authority.as_str()), ("token", token), ("namespace", namespace)];
        files.into_iter().try_for_each(|(name, contents)| std::fs::write(folder.join(name), contents))
    }
}

pub(crate) fn token() -> io::Result<String> {
    let random = ring::rand::generate::<[u8; 32]>(&ring::rand::SystemRandom::new());
    let random = random.map_err(|_| io::Error::other("the system gives no random numbers"))?;
    Ok(BASE64_URL_SAFE_NO_PAD.encode(random.expose()))
}
