//! Where the recorded reference data is.

use std::path::{Path, PathBuf};

const VARIABLE: &str = "ROLLWEIR_REFERENCE_DATA";

/// A path inside the reference data, such as `argo/hashes.json`.
pub fn reference_data(relative: &str) -> PathBuf {
    let root = std::env::var_os(VARIABLE).unwrap_or_else(|| panic!("set {VARIABLE} to the folder of reference data"));
    let path = Path::new(&root).join(relative);
    assert!(path.exists(), "{} does not exist; is {VARIABLE} an absolute path?", path.display());
    path
}
