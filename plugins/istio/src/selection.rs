//! Finds the HTTP, TLS and TCP routes of a VirtualService that carry a Rollout's split.

use std::collections::{BTreeMap, BTreeSet};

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
#[derive(PartialEq, Eq, PartialOrd, Ord)]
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
    // Indexed, because both the routes and the criteria may run to thousands.
    let mut fitting: BTreeMap<Criterion, Vec<usize>> = BTreeMap::new();
    for (position, route) in routes {
        if let Some(criterion) = Criterion::met_by(section, route) {
            fitting.entry(criterion).or_default().push(*position);
        }
    }
    let (mut positions, mut done) = (Vec::new(), BTreeSet::new());
    for criterion in criteria.iter().filter(|criterion| done.insert(*criterion)) {
        let found = fitting.get(criterion).ok_or_else(|| format!("has no {section} route {}", criterion.describe()))?;
        positions.extend(if section == HTTP { &found[..1] } else { found });
    }
    Ok(positions)
}

impl<'a> Criterion<'a> {
    /// None for a route that matches several ports.
    fn met_by(section: &str, route: &'a Value) -> Option<Self> {
        if section == HTTP {
            return Some(Self::Name(json::text(&route["name"])));
        }
        let matches = json::items(&route["match"]);
        let mut ports = matches.iter().map(|one| json::whole_number(&one["port"]).unwrap_or_default());
        let port = ports.next().unwrap_or_default();
        let sni_hosts = matches.iter().flat_map(|one| json::items(&one["sniHosts"])).map(json::text).collect();
        ports.all(|other| other == port).then_some(Self::Match { port, sni_hosts })
    }

    fn describe(&self) -> String {
        match self {
            Self::Name(name) => format!("named {name}"),
            Self::Match { port, sni_hosts } if sni_hosts.is_empty() => format!("that matches only port {port}"),
            Self::Match { port, sni_hosts } => format!("that matches only port {port} and the sniHosts {sni_hosts:?}"),
        }
    }
}
