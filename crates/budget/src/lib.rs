//! One API budget for many processes, and the only way to build a Kubernetes client.
