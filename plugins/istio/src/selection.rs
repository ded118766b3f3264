//! Finds the HTTP, TLS and TCP routes of a VirtualService that carry a Rollout's split.

use std::collections::BTreeSet;

use rollweir_plugin_sdk::routes::{Key, Problem, json};
use serde_json::Value;

use crate::config::Selection;

pub const HTTP: &str = "http";
pub const SECTIONS: [&str; 3] = [HTTP, "tls", "tcp"];

pub struct Chosen {
    pub section: &'static str,
    pub position: usize,
    /// The path in the config of the list that chose it.
    pub field: String,
}

/// One entry of a list in the config.
enum Criterion<'a> {
    Name(&'a str),
    Match { port: u32, sni_hosts: BTreeSet<&'a str> },
}

/// `spec` is without the Rollout's own managed routes. A list for a section that it lacks is ignored.
pub fn choose(
    key: &Key,
    spec: &Value,
    selection: &Selection,
    others_routes: &BTreeSet<String>,
) -> Result<Vec<Chosen>, Problem> {
    let by_name = selection.routes.iter().map(|name| Criterion::Name(name));
    let by_sni = selection.tls_routes.iter().map(|route| Criterion::Match {
        port: route.port,
        sni_hosts: route.sni_hosts.iter().map(String::as_str).collect(),
    });
    let by_port =
        selection.tcp_routes.iter().map(|route| Criterion::Match { port: route.port, sni_hosts: BTreeSet::new() });
    let lists: [(&str, Vec<Criterion>); 3] =
        [("routes", by_name.collect()), ("tlsRoutes", by_sni.collect()), ("tcpRoutes", by_port.collect())];

    let mut chosen: Vec<Chosen> = Vec::new();
    for (section, (list, criteria)) in SECTIONS.into_iter().zip(lists).filter(|(section, _)| !spec[section].is_null()) {
        let field = format!("{}.{list}", selection.field);
        let routes = json::items(&spec[section]).iter().enumerate();
        let routes = Vec::from_iter(routes.filter(|(_, route)| !others_routes.contains(json::text(&route["name"]))));
        let positions = positions(section, &routes, &criteria)
            .map_err(|fault| Problem::invalid(&field, format!("{key} {fault}")))?;
        chosen.extend(positions.into_iter().map(|position| Chosen { section, position, field: field.clone() }));
    }
    if chosen.is_empty() {
        return Err(Problem::invalid(
            format!("{}.name", selection.field),
            format!("{key} has no http, tls or tcp route"),
        ));
    }
    Ok(chosen)
}

/// In the order of the criteria, each once.
fn positions(section: &str, routes: &[(usize, &Value)], criteria: &[Criterion]) -> Result<Vec<usize>, String> {
    if criteria.is_empty() {
        return match routes {
            [] | [_] => Ok(routes.iter().map(|(position, _)| *position).collect()),
            _ => Err(format!("has {} {section} routes, so list those that carry the canary", routes.len())),
        };
    }
    let mut positions = Vec::new();
    for criterion in criteria {
        let mut found =
            Vec::from_iter(routes.iter().filter(|(_, route)| criterion.fits(route)).map(|(position, _)| *position));
        if found.is_empty() {
            return Err(format!("has no {section} route {}", criterion.describe()));
        }
        if matches!(criterion, Criterion::Name(_)) {
            found.truncate(1);
        }
        found.retain(|position| !positions.contains(position));
        positions.extend(found);
    }
    Ok(positions)
}

impl Criterion<'_> {
    fn fits(&self, route: &Value) -> bool {
        match self {
            Self::Name(name) => json::text(&route["name"]) == *name,
            Self::Match { port, sni_hosts } => {
                let matches = json::items(&route["match"]);
                let mut ports = matches.iter().map(|one| json::whole_number(&one["port"]).unwrap_or_default());
                let hosts = matches.iter().flat_map(|one| json::items(&one["sniHosts"])).map(json::text);
                let has_port = if matches.is_empty() { *port == 0 } else { ports.all(|other| other == *port) };
                has_port && hosts.collect::<BTreeSet<_>>() == *sni_hosts
            }
        }
    }

    fn describe(&self) -> String {
        match self {
            Self::Name(name) => format!("named {name}"),
            Self::Match { port, sni_hosts } if sni_hosts.is_empty() => format!("that matches only port {port}"),
            Self::Match { port, sni_hosts } => format!("that matches only port {port} and the sniHosts {sni_hosts:?}"),
        }
    }
}
