//! A cache that lags gives no verdict.

use super::*;

#[test]
fn an_object_that_the_watch_has_yet_to_bring_is_read_from_the_server() {
    let cluster = cluster(&[]);
    cluster.server().store(&key("a"), json!({"metadata": {"name": "a"}, "spec": {"app": 0}}));
    assert_eq!(cluster.turn(20).verdict(), Verdict::Applied);
    assert_eq!(cluster.sent(), ["get", "patch"]);
}

#[test]
fn a_real_absence_is_confirmed_once() {
    let cluster = cluster(&[]);
    for weight in [0, 20, 20] {
        assert_eq!(cluster.turn(weight).reason, "Dial shop/a does not exist");
    }
    assert_eq!(cluster.sent(), ["get"]);
}

#[test]
fn an_outdated_object_is_not_called_invalid() {
    let cluster = cluster(&["a"]);
    cluster.edit(&DIAL, "a", |dial| dial["spec"]["broken"] = json!(true));
    cluster.edit_unseen(|dial| dial["spec"]["broken"] = json!(false));
    assert_eq!(cluster.turn(0).verdict(), Verdict::Applied);

    cluster.edit(&DIAL, "a", |dial| dial["spec"]["broken"] = json!(true));
    assert_eq!([cluster.turn(0).verdict(), cluster.turn(0).verdict()], [Verdict::Invalid; 2]);
    assert_eq!(cluster.sent(), ["get", "get"]);
}
