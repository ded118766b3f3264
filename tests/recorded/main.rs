//! Checks against reference data recorded from Argo Rollouts, found through `ROLLWEIR_REFERENCE_DATA`.

mod expressions;

mod crds;
mod hashes;
mod lint;
mod replay;
