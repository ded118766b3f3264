//! Shifts a Rollout's traffic on Gateway API routes.
