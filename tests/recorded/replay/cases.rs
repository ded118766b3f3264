//! Runs the cases of a suite side by side, each in a namespace of its own.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use rollweir_sandbox::Options;
use rollweir_tests::{OrFail, Sandbox, World, reference_data};
use tokio::sync::Semaphore;

/// Comma-separated parts of the names of the cases to run.
const FILTER_VARIABLE: &str = "ROLLWEIR_CASES";
const ECHO_URL_IN_RECORDINGS: &str = "http://127.0.0.1:18080";

/// Shared by all suites. Cases mostly wait for timers, so this many suit two cores.
static TURNS: Semaphore = Semaphore::const_new(14);

static SANDBOX: LazyLock<Arc<Sandbox>> = LazyLock::new(|| {
    let options = Options { crds: Some(reference_data("crds")), no_gateway: true };
    Arc::new(Sandbox::attach_or_start(&options).or_fail())
});

/// Runs `case` on each path that the filter selects, and fails with the names of all that failed.
pub async fn run_all<F>(paths: Vec<PathBuf>, case: fn(World, PathBuf) -> F)
where
    F: Future<Output = ()> + Send + 'static,
{
    assert!(!paths.is_empty(), "the reference data holds no cases");
    let filter = std::env::var(FILTER_VARIABLE).unwrap_or_default();
    let start = |path: PathBuf| {
        let name = name_of_case(&path);
        let task = async move {
            let _turn = TURNS.acquire().await;
            case(World::in_sandbox(SANDBOX.clone(), &name_of_case(&path)).await, path).await;
        };
        (name, tokio::spawn(task))
    };
    let is_selected = |path: &PathBuf| filter.split(',').any(|part| path.to_string_lossy().contains(part));
    let running: Vec<_> = paths.into_iter().filter(is_selected).map(start).collect();
    let total = running.len();
    let mut failures = Vec::new();
    for (name, task) in running {
        if let Err(error) = task.await {
            let message = error.into_panic().downcast::<String>().map(|message| *message).unwrap_or_default();
            failures.push(format!("{FILTER_VARIABLE}={name}: {message}"));
        }
    }
    assert!(failures.is_empty(), "{} of {total} cases failed:\n\n{}", failures.len(), failures.join("\n\n"));
    println!("{total} cases passed");
}

pub fn name_of_case(path: &Path) -> String {
    path.file_stem().unwrap().to_string_lossy().into_owned()
}

pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files: Vec<_> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

/// Reads a recording, with its metrics aimed at this sandbox.
pub fn read_recording(world: &World, path: &Path) -> String {
    std::fs::read_to_string(path).unwrap().replace(ECHO_URL_IN_RECORDINGS, &world.sandbox.echo_url())
}
