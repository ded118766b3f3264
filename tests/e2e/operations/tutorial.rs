//! docs/tutorial.md, typed into a shell: each command of its `console` blocks must print what the page shows.

use std::sync::LazyLock;

use regex::Regex;
use rollweir_sandbox::poll;
use rollweir_tests::{OrFail, World};

use super::deploy_path;
use super::shell::{HELM_4, Shell};

/// Times, ages, the random ends of pods' names, and a note that depends on the Leases of other tests.
static VARYING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\d{4}-[-\d]+T[:\d]+Z|\b(\d+[hms])+\b|-[b-df-hj-np-tv-xz2-9]{5}\b|note: the API budget.*").unwrap()
});

/// Each command, with its output.
fn session(page: &str) -> Vec<(&str, &str)> {
    let blocks = page.split("```console").skip(1).filter_map(|rest| rest.split("```").next());
    blocks.flat_map(|block| block.split("\n$ ").skip(1)).map(|it| it.split_once('\n').unwrap_or((it, ""))).collect()
}

fn steady_words(output: &str) -> Vec<String> {
    VARYING.replace_all(output, "").split_whitespace().map(str::to_owned).collect()
}

#[tokio::test]
async fn the_tutorial_prints_what_it_shows() {
    let world = World::new("tutorial").await;
    let _controller = world.controller().args(&["--leader-elect=false"]).start().await;
    let shell = Shell::in_world(&world, HELM_4).await;
    let page = std::fs::read_to_string(deploy_path("../docs/tutorial.md")).or_fail();
    let session = session(&page);
    assert!(session.len() > 10, "{session:?}");

    for (line, shown) in session {
        let printed = parking_lot::Mutex::new(String::new());
        let agrees = || {
            let output = shell.command(&format!("exec 2>&1; {line}")).output().or_fail();
            *printed.lock() = String::from_utf8_lossy(&output.stdout).replace(&world.namespace, "default");
            let (printed, shown) = (steady_words(&printed.lock()), steady_words(shown));
            // `status` tells of each phase that it happens to see, and the page shows the last.
            if line.contains(" status ") { !shown.is_empty() && printed.ends_with(&shown) } else { printed == shown }
        };
        // A reader is slower than the controller, so what only looks may look again.
        let agreed = match line.contains(" get ") || line.contains(" explain ") {
            true => poll(line, || async { agrees().then_some(()) }).await.is_ok(),
            false => agrees(),
        };
        assert!(agreed, "docs/tutorial.md shows\n$ {line}\n{shown}\nbut it prints\n{}", printed.lock());
    }
}

#[test]
fn the_tutorials_manifest_is_the_example() {
    let read = |path: &str| std::fs::read_to_string(deploy_path("../docs").join(path)).or_fail();
    assert!(read("tutorial.md").contains(&read("examples/canary.yaml")));
}
