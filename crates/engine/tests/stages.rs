//! Each stage of the Rollout engine imports only from those before it.

use std::path::{Path, PathBuf};

/// The modules of `rollout`, lowest first. Those up to `memory` are the common ground, and the next seven the stages.
const ORDER: [&str; 19] = [
    "arithmetic",
    "settings",
    "reasons",
    "clearance",
    "snapshot",
    "steps",
    "decisions",
    "plugin_steps",
    "waits",
    "memory",
    "observe",
    "classify",
    "locate",
    "target",
    "moves",
    "conclude",
    "report",
    "preview",
    "standing",
];

fn files(path: PathBuf) -> Vec<PathBuf> {
    match std::fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| files(entry.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}

#[test]
fn no_module_imports_from_a_later_one() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/rollout");
    for file in files(root.clone()).into_iter().filter(|file| *file != root.join("mod.rs")) {
        let path = file.strip_prefix(&root).unwrap();
        let module = path.iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs");
        let rank = ORDER.iter().position(|name| *name == module).unwrap_or_else(|| panic!("{module} is not in ORDER"));
        let is_top = path.iter().count() == 1 || path == Path::new(module).join("mod.rs");
        let source = std::fs::read_to_string(&file).unwrap();
        // Names are imported from the module that has them, or this test could not see where they come from.
        for prefix in ["crate::rollout::", "super::"].into_iter().take(1 + usize::from(is_top)) {
            for (_, rest) in source.match_indices(prefix).map(|(at, _)| source.split_at(at + prefix.len())) {
                let imported = rest.split(|letter: char| !letter.is_alphanumeric() && letter != '*').next().unwrap();
                assert!(
                    imported == "*" || ORDER[..=rank].contains(&imported),
                    "{} imports {prefix}{imported}",
                    path.display()
                );
            }
        }
    }
}
