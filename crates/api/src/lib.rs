//! The argoproj.io types, with their defaults, validation, hashes and CRDs.
