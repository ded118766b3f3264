//! Finds the manifests among the files and folders of a command line.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use super::{Document, Unreadable, name_of, read_file};

const KUSTOMIZATIONS: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

#[derive(Args)]
pub struct Files {
    /// A YAML or JSON file, a folder of them with its subfolders, or - for standard input; may be repeated
    #[arg(long = "filename", short = 'f', value_name = "FILE", required = true, num_args = 1..)]
    paths: Vec<PathBuf>,
}

#[derive(Default)]
pub struct Input {
    pub documents: Vec<Document>,
    pub failures: Vec<Unreadable>,
    /// What is no manifest as it stands, and was left out.
    pub skipped: Vec<Unreadable>,
}

impl Files {
    /// One file that cannot be read does not hide the others.
    pub fn read(&self) -> Input {
        let mut input = Input::default();
        let listed: Vec<(&PathBuf, Vec<PathBuf>)> =
            self.paths.iter().map(|path| (path, input.files_at(path))).collect();
        let patches: HashSet<PathBuf> =
            listed.iter().flat_map(|(_, files)| files).flat_map(|it| patches_of(it)).collect();
        for (path, files) in listed {
            let found_before = input.documents.len() + input.failures.len();
            let mut has_other_content = false;
            for file in files {
                if is_kustomization(&file) {
                    has_other_content = true;
                } else if file.canonicalize().is_ok_and(|file| patches.contains(&file)) {
                    has_other_content = true;
                    input
                        .skipped
                        .push(about(&file, "Kustomize has yet to apply this; lint the output of `kubectl kustomize`"));
                } else {
                    input.read(&file, file != *path);
                }
            }
            // Often the command that was to fill a pipe has failed.
            if input.documents.len() + input.failures.len() == found_before && !has_other_content {
                input.failures.push(about(path, "there is no manifest here"));
            }
        }
        input
    }
}

impl Input {
    fn files_at(&mut self, path: &Path) -> Vec<PathBuf> {
        if !path.is_dir() {
            return vec![path.to_owned()];
        }
        let is_visible =
            |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
        let mut walk = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_visible);
        let mut files = Vec::new();
        while let Some(entry) = walk.next() {
            match entry {
                Ok(entry) if entry.path().join("Chart.yaml").is_file() => {
                    self.skipped
                        .push(about(entry.path(), "Helm has yet to render this; lint the output of `helm template`"));
                    walk.skip_current_dir();
                }
                Ok(entry) if entry.file_type().is_file() && is_manifest(entry.path()) => files.push(entry.into_path()),
                Ok(_) => {}
                // A link to a folder above it leads to nothing new, and one to nowhere matters only if it is a manifest.
                Err(error) if error.loop_ancestor().is_some() => {}
                Err(error) if error.path().is_some_and(|it| !it.exists() && !is_manifest(it)) => {}
                Err(error) => self.failures.push(about(error.path().unwrap_or(path), &error.to_string())),
            }
        }
        files
    }

    /// A folder can hold other YAML too, such as a tool's settings. A file that was named must be a manifest.
    fn read(&mut self, file: &Path, is_in_folder: bool) {
        let is_foreign = |it: &Document| ["apiVersion", "kind", "spec"].iter().all(|field| it.object[field].is_null());
        match read_file(file) {
            Ok(found) if is_in_folder && !found.is_empty() && found.iter().all(is_foreign) => {
                self.skipped.push(about(file, "this is no Kubernetes object, and was left out"));
            }
            Ok(found) => self.documents.extend(found),
            Err(failure) => self.failures.push(failure),
        }
    }
}

fn about(path: &Path, reason: &str) -> Unreadable {
    Unreadable { file: name_of(path), line: None, reason: reason.to_owned() }
}

fn is_manifest(file: &Path) -> bool {
    let is_known = |its: &std::ffi::OsStr| ["yaml", "yml", "json"].iter().any(|known| its.eq_ignore_ascii_case(known));
    file.extension().is_some_and(is_known) || is_kustomization(file)
}

fn is_kustomization(file: &Path) -> bool {
    file.file_name().is_some_and(|name| KUSTOMIZATIONS.iter().any(|known| name == *known))
}

/// The files that a kustomization names as anything but a resource: patches, schemas and the contents of ConfigMaps.
fn patches_of(file: &Path) -> Vec<PathBuf> {
    let documents = if is_kustomization(file) { read_file(file).unwrap_or_default() } else { Vec::new() };
    let sections = documents.iter().filter_map(|document| document.object.as_object()).flatten();
    let mut pending: Vec<&Value> =
        sections.filter(|(key, _)| *key != "resources").map(|(_, section)| section).collect();
    let mut named = Vec::new();
    while let Some(value) = pending.pop() {
        match value {
            // A generator's file can be written `KEY=PATH`.
            Value::String(text) => {
                named.extend(text.rsplit('=').next().and_then(|it| file.parent()?.join(it).canonicalize().ok()))
            }
            Value::Array(items) => pending.extend(items),
            Value::Object(fields) => pending.extend(fields.values()),
            _ => {}
        }
    }
    named
}
