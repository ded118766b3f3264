//! Counting requests.

use std::collections::BTreeMap;

use rollweir_tests::Request;

/// How many requests pass `test`, the lease and the watches aside.
pub fn count(requests: &[Request], test: impl Fn(&Request) -> bool) -> f64 {
    requests.iter().filter(|request| !request.is_upkeep() && test(request)).count() as f64
}

/// Requests by process, verb and resource, divided by `updates`: the list that sets the floor.
pub fn breakdown(requests: &[Request], updates: usize) -> BTreeMap<String, f64> {
    let mut counts = BTreeMap::<String, f64>::new();
    for Request { process, verb, resource, .. } in requests.iter().filter(|request| !request.is_upkeep()) {
        *counts.entry(format!("{process} {verb} {resource}")).or_default() += 1.0;
    }
    counts.into_iter().map(|(kind, count)| (kind, count / updates as f64)).collect()
}
