//! The objects that a manifest names, as far as the same files hold them.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use rollweir_api::AnalysisTemplateRef;
use rollweir_api::analysis::AnalysisTemplate;
use rollweir_checks::RouteReference;
use serde::de::DeserializeOwned;

use crate::manifest::Document;
use rollweir_views::decode;

/// All the documents, by kind and then by name.
pub(super) struct Neighbours<'a>(HashMap<&'a str, HashMap<&'a str, Vec<&'a Document>>>);

impl<'a> Neighbours<'a> {
    pub fn new(documents: &'a [Document]) -> Self {
        let mut index: HashMap<_, HashMap<_, Vec<_>>> = HashMap::new();
        for document in documents {
            index.entry(document.kind()).or_default().entry(document.name()).or_default().push(document);
        }
        Self(index)
    }

    /// In the same namespace, or where either leaves its namespace to `kubectl -n`.
    pub fn document(&self, kind: &str, name: &str, beside: &Document) -> Option<&'a Document> {
        let namespace = |document: &Document| document.object["metadata"]["namespace"].as_str().map(str::to_owned);
        let is_global = kind.starts_with("Cluster");
        let is_near = |it: &&Document| {
            is_global || namespace(it).zip(namespace(beside)).is_none_or(|(left, right)| left == right)
        };
        nearest(self.0.get(kind)?.get(name)?.iter().copied().filter(is_near), beside)
    }

    pub fn find<T: DeserializeOwned>(&self, kind: &str, name: &str, beside: &Document) -> Option<T> {
        decode(&self.document(kind, name, beside)?.object).ok()
    }

    pub fn template(&self, reference: &AnalysisTemplateRef, beside: &Document) -> Option<Arc<AnalysisTemplate>> {
        let (kind, name) = crate::templates::key(reference);
        self.find(kind.name(), &name, beside)
    }

    pub fn routes(&self, reference: &RouteReference, beside: &Document) -> Vec<&'a Document> {
        let by_name = self.0.get(reference.kind.name).into_iter().flat_map(HashMap::values);
        let pick = |alike: &Vec<&'a Document>| {
            nearest(alike.iter().copied().filter(|it| reference.matches(&it.object)), beside)
        };
        let mut routes: Vec<_> = by_name.filter_map(pick).collect();
        routes.sort_by_key(|route| route.name());
        routes
    }
}

/// Each environment's folder can have an object of the same name: the one whose path is most alike is meant.
fn nearest<'a>(candidates: impl Iterator<Item = &'a Document>, beside: &Document) -> Option<&'a Document> {
    let shared = |it: &&Document| {
        Path::new(&it.file).iter().zip(Path::new(&beside.file)).take_while(|(left, right)| left == right).count()
    };
    candidates.max_by_key(shared)
}
