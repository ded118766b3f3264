//! What a request was and how it ended, for metrics.

use std::sync::Arc;
use std::time::Duration;

use http::{Method, Uri};

/// Called once for each request that was sent.
pub type RequestObserver = Arc<dyn Fn(&RequestRecord<'_>) + Send + Sync>;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RequestRecord<'a> {
    /// As in RBAC: `get`, `list`, `watch`, `create`, `update`, `patch` or `delete`.
    pub verb: &'static str,
    /// Such as `rollouts`. This and the next three are empty where the path has none, as in discovery.
    pub resource: &'a str,
    pub subresource: &'a str,
    pub namespace: &'a str,
    pub name: &'a str,
    /// Absent when no answer came.
    pub status: Option<u16>,
    /// Present when the server said that it is overloaded: how long it asked us to wait.
    pub throttled_for: Option<Duration>,
}

impl<'a> RequestRecord<'a> {
    pub(super) fn of(method: &Method, uri: &'a Uri) -> Self {
        let segments: Vec<_> = uri.path().split('/').filter(|segment| !segment.is_empty()).collect();
        let within_version = match segments.as_slice() {
            ["api", _, rest @ ..] | ["apis", _, _, rest @ ..] => rest,
            _ => &[],
        };
        let (namespace, rest) = match within_version {
            ["namespaces", namespace, rest @ ..] if !rest.is_empty() => (*namespace, rest),
            rest => ("", rest),
        };
        let [resource, name, subresource] = [0, 1, 2].map(|index| rest.get(index).copied().unwrap_or_default());
        // Python's client writes `True`.
        let is_watch = |pair: &str| pair.eq_ignore_ascii_case("watch=true") || pair == "watch=1";
        let watches = uri.query().is_some_and(|query| query.split('&').any(is_watch));
        let verb = match *method {
            Method::POST => "create",
            Method::PUT => "update",
            Method::PATCH => "patch",
            Method::DELETE => "delete",
            _ if watches => "watch",
            _ if name.is_empty() && !resource.is_empty() => "list",
            _ => "get",
        };
        Self { verb, resource, subresource, namespace, name, status: None, throttled_for: None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_read_as_the_api_server_reads_them() {
        let cases = [
            (Method::GET, "/apis/apps/v1/replicasets?&limit=500", ["list", "replicasets", "", "", ""]),
            (Method::GET, "/api/v1/namespaces/a/pods?&watch=true", ["watch", "pods", "a", "", ""]),
            (Method::GET, "/api/v1/namespaces/a", ["get", "namespaces", "", "a", ""]),
            (Method::GET, "/apis/networking.istio.io", ["get", "", "", "", ""]),
            (Method::PATCH, "/apis/x.io/v1/namespaces/a/rollouts/b/status", ["patch", "rollouts", "a", "b", "status"]),
        ];
        for (method, path, expected) in cases {
            let uri = Uri::from_static(path);
            let record = RequestRecord::of(&method, &uri);
            assert_eq!([record.verb, record.resource, record.namespace, record.name, record.subresource], expected);
        }
    }
}
