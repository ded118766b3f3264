//! Which proxy, if any, a request goes through, by the rules of Go's HTTP client.
//!
//! A Deployment's `HTTP_PROXY`, `HTTPS_PROXY` and `NO_PROXY` were written for Go programs, and must mean the same here.

mod exemption;

use self::exemption::{Destination, Exemption};

/// The proxy settings of a process. It has no `Debug`, because a proxy's URL may hold a password.
#[derive(Clone, Default)]
pub struct Proxies {
    http: Option<String>,
    https: Option<String>,
    exemptions: Vec<Exemption>,
}

impl Proxies {
    pub fn from_env() -> Self {
        Self::from_variables(|name| std::env::var(name).ok())
    }

    /// The upper-case name wins, an empty value counts as none, and `ALL_PROXY` plays no part.
    pub fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Self {
        let given = |name: &str| Some(variable(name)?.trim().to_owned()).filter(|value| !value.is_empty());
        let read = |name: &str| given(name).or_else(|| given(&name.to_lowercase()));
        Self {
            http: read("HTTP_PROXY").map(with_scheme),
            https: read("HTTPS_PROXY").map(with_scheme),
            exemptions: read("NO_PROXY").unwrap_or_default().split(',').filter_map(Exemption::parse).collect(),
        }
    }

    /// The URL of the proxy for a request, always with a scheme. An IPv6 `host` may have its brackets.
    pub fn proxy_for(&self, scheme: &str, host: &str, port: Option<u16>) -> Option<&str> {
        let (proxy, usual_port) = match scheme {
            "http" => (self.http.as_deref()?, 80),
            "https" => (self.https.as_deref()?, 443),
            _ => return None,
        };
        let destination = Destination::new(host, port.unwrap_or(usual_port));
        let is_exempt = destination.is_local() || self.exemptions.iter().any(|entry| entry.covers(&destination));
        (!is_exempt).then_some(proxy)
    }
}

/// A bare `host:port` is an HTTP proxy.
pub fn with_scheme(proxy: String) -> String {
    if proxy.contains("://") { proxy } else { format!("http://{proxy}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proxies(variables: &[(&str, &str)]) -> Proxies {
        Proxies::from_variables(|name| variables.iter().find(|(key, _)| *key == name).map(|(_, v)| (*v).to_owned()))
    }

    #[test]
    fn each_scheme_has_its_own_variable() {
        let set =
            proxies(&[("HTTP_PROXY", ""), ("http_proxy", "a:1"), ("HTTPS_PROXY", "socks5://b"), ("https_proxy", "c")]);
        assert_eq!(set.proxy_for("http", "web", None), Some("http://a:1"));
        assert_eq!(set.proxy_for("https", "web", None), Some("socks5://b"));
        assert_eq!(proxies(&[("HTTP_PROXY", "a"), ("ALL_PROXY", "b")]).proxy_for("https", "web", None), None);
    }

    #[test]
    fn no_proxy_takes_every_form_that_go_takes() {
        let cases = [
            ("", "localhost", true),
            ("", "127.8.0.1", true),
            ("", "[::1]", true),
            ("", "[::ffff:127.0.0.1]", true),
            ("", "web.corp", false),
            ("x, *", "192.0.2.1", true),
            ("corp", "corp", true),
            (" other , CORP ", "Web.Corp", true),
            ("corp", "megacorp", false),
            (".corp", "corp", false),
            (".corp", "web.corp", true),
            ("*.corp", "a.web.corp", true),
            ("*.corp", "corp", false),
            ("web.corp:443", "web.corp", true),
            ("web.corp:8443", "web.corp", false),
            ("192.0.2.0/24", "192.0.2.7", true),
            ("192.0.2.0/24", "198.51.100.7", false),
            ("192.0.2.7:443", "192.0.2.7", true),
            ("192.0.2.7:80", "192.0.2.7", false),
            ("2.7", "192.0.2.7", false),
            ("2001:db8::/32", "[2001:db8::1]", true),
            ("2001:db8::1", "[2001:db8:0::1]", true),
            ("[2001:db8::1]:443", "2001:db8::1", true),
            (",:443,web.corp:x,192.0.2.0/99", "web.corp", false),
        ];
        for (no_proxy, host, is_direct) in cases {
            let proxies = proxies(&[("HTTPS_PROXY", "proxy"), ("NO_PROXY", no_proxy)]);
            assert_eq!(proxies.proxy_for("https", host, None).is_none(), is_direct, "{host} with {no_proxy:?}");
        }
    }
}
