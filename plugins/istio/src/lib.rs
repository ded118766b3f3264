//! Shifts a Rollout's traffic on Istio VirtualServices and DestinationRules.
