//! Which routes are chosen, and what is invalid.

use rollweir_plugin_sdk::v1::Verdict;

use super::*;

#[test]
fn tls_and_tcp_routes_are_chosen_by_port_and_exact_hosts() {
    let route = |matches: Value| json!({"match": matches, "route": pair(0)});
    let tls = [
        route(json!([{"port": 443, "sniHosts": ["b"]}, {"port": 443, "sniHosts": ["a"]}])),
        route(json!([{"port": 443, "sniHosts": ["a"]}])),
        route(json!([{"port": 443, "sniHosts": ["a", "b"]}, {"port": 8443}])),
    ];
    let cluster =
        Cluster::with_spec(json!({"tls": tls, "tcp": [route(json!([{"port": 1}])), route(json!([{"port": 2}]))]}));
    let lists = json!({"name": "web", "routes": ["ignored"], "tlsRoutes": [{"port": 443, "sniHosts": ["a", "b"]}], "tcpRoutes": [{"port": 2}]});
    cluster.0.apply("app", &json!({"virtualService": lists}), &managed(20, &["testers"]));
    let spec = cluster.spec();
    let weights = |section: &str| {
        spec[section].as_array().unwrap().iter().map(|route| route["route"][1]["weight"].clone()).collect::<Value>()
    };
    assert_eq!((weights("tls"), weights("tcp"), &spec["http"]), (json!([20, 0, 0]), json!([0, 20]), &Value::Null));
}

#[test]
fn several_virtual_services_are_found_in_any_namespace_and_written_once() {
    let cluster = Cluster::with_http(json!([main_route(0), {"name": "second", "route": pair(0)}]));
    cluster.0.put(
        &VIRTUAL_SERVICE,
        json!({"metadata": {"name": "a.b", "namespace": "edge"}, "spec": {"http": [main_route(0)]}}),
    );
    let listed = json!([{"name": "web", "routes": ["main"]}, {"name": "a.b.edge.cluster.local"}, {"name": "web.shop", "routes": ["second"]}]);
    assert_eq!(cluster.0.apply("app", &json!({"virtualServices": listed}), &split(20)).changes.len(), 2);
    assert_eq!(cluster.spec()["http"][1]["route"], pair(20));
    assert_eq!(cluster.0.get(&VIRTUAL_SERVICE, "edge/a.b")["spec"]["http"][0], main_route(20));
}

#[test]
fn what_argo_calls_invalid_is_invalid_with_its_field() {
    let web = |lists: Value| json!({"virtualService": lists});
    let (one, two) = (json!({"http": [main_route(0)]}), json!({"http": [main_route(0), sharers_route()]}));
    for (spec, config, field, reason) in [
        (&one, json!({}), "virtualService", "exactly one of"),
        (
            &one,
            json!({"virtualService": {"name": "web"}, "virtualServices": [{"name": "web"}]}),
            "virtualService",
            "exactly one of",
        ),
        (
            &one,
            json!({"virtualServices": [{"name": "web"}, {"name": "no"}]}),
            "virtualServices[1].name",
            "VirtualService shop/no does not exist",
        ),
        (&one, web(json!({"name": "web", "route": ["main"]})), "virtualService.route", "unknown field"),
        (&json!({"hosts": []}), web(json!({"name": "web"})), "virtualService.name", "has no http, tls or tcp route"),
        (
            &one,
            web(json!({"name": "web", "routes": ["other"]})),
            "virtualService.routes",
            "has no http route named other",
        ),
        (&one, web(json!({"name": "web", "routes": ["testers"]})), "virtualService.routes", "also in managedRoutes"),
        (&two, web(json!({"name": "web"})), "virtualService.routes", "has 2 http routes"),
        (
            &two,
            web(json!({"name": "web", "routes": ["b-main"]})),
            "virtualService.routes",
            "no destination for the stable Service stable",
        ),
        (&one, by_subset(), "virtualService.routes", "no destination for the stable subset old"),
        (
            &json!({"tcp": [{"route": pair(0)}]}),
            web(json!({"name": "web", "tcpRoutes": [{"port": 9}]})),
            "virtualService.tcpRoutes",
            "port 9",
        ),
    ] {
        let answer = Cluster::with_spec(spec.clone()).0.apply("app", &config, &managed(20, &[]));
        assert_eq!((answer.verdict(), answer.field.as_str()), (Verdict::Invalid, field), "{answer:?}");
        assert!(answer.reason.contains(reason), "{answer:?}");
    }
}
