//! The certificates, keys and tokens of one sandbox.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;

use rcgen::{BasicConstraints, Certificate, CertificateParams, DnType, IsCa, Issuer, KeyPair};
use rustls::pki_types::PrivateKeyDer;
use tempfile::TempDir;

use crate::identity::kubeconfig;
use crate::manifest::Manifest;
use crate::net::crypto;
use crate::{ADMIN, Result};

pub struct Credentials {
    pub ca_pem: String,
    pub admin_token: String,
    leaf: Certificate,
    leaf_key: KeyPair,
}

impl Credentials {
    pub fn generate() -> Result<Self> {
        let mut ca = CertificateParams::default();
        ca.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        ca.distinguished_name.push(DnType::CommonName, "Rollweir sandbox");
        let ca_key = KeyPair::generate()?;
        let ca_pem = ca.self_signed(&ca_key)?.pem();
        let leaf_key = KeyPair::generate()?;
        let leaf = CertificateParams::new(["127.0.0.1".to_owned()])?.signed_by(&leaf_key, &Issuer::new(ca, ca_key))?;
        Ok(Self { ca_pem, admin_token: random_token()?, leaf, leaf_key })
    }

    pub fn write(&self, manifest: &Manifest) -> Result<()> {
        let signing_key = KeyPair::generate()?;
        manifest.write("server.crt", &self.leaf.pem())?;
        manifest.write("server.key", &self.leaf_key.serialize_pem())?;
        manifest.write("service-accounts.key", &signing_key.serialize_pem())?;
        manifest.write("service-accounts.pub", &signing_key.public_key_pem())?;
        manifest.write("tokens.csv", &format!("{},{ADMIN},{ADMIN},system:masters\n", self.admin_token))?;
        manifest.write("kubeconfig", &kubeconfig(manifest, &self.admin_token, "default")).map(drop)
    }

    /// Serves TLS with the API server's own certificate, which the CA vouches for.
    pub fn server_config(&self) -> Result<rustls::ServerConfig> {
        let key = PrivateKeyDer::Pkcs8(self.leaf_key.serialize_der().into());
        let builder = rustls::ServerConfig::builder_with_provider(crypto().into());
        let builder = builder.with_safe_default_protocol_versions()?.with_no_client_auth();
        Ok(builder.with_single_cert(vec![self.leaf.der().clone()], key)?)
    }
}

fn random_token() -> Result<String> {
    let mut bytes = [0; 16];
    crypto().secure_random.fill(&mut bytes).map_err(rustls::Error::from)?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

/// A folder that other users of the machine cannot read credentials from.
pub fn private_folder() -> std::io::Result<TempDir> {
    tempfile::Builder::new().prefix("rollweir-sandbox-").permissions(Permissions::from_mode(0o700)).tempdir()
}
