//! The cache of one kind: a table, the watch that fills it, and those who want to hear of its changes.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Once};
use std::time::Duration;

use futures::{FutureExt, StreamExt};
use kube::runtime::watcher::Event;
use parking_lot::RwLock;
use rollweir_budget::{Priority, with_priority};
use serde::de::DeserializeOwned;
use tokio::sync::{Notify, watch};

use super::raw::RawObject;
use super::size;
use super::source::{Source, WatchError};
use super::table::{Change, Decoded, Indexed, Reference, Table};
use crate::key::Key;

/// A missing right or CRD takes a person to mend.
const REFUSED_RETRY: Duration = Duration::from_secs(30);

pub trait Cached: Indexed + DeserializeOwned + Send + Sync + 'static {}

impl<T: Indexed + DeserializeOwned + Send + Sync + 'static> Cached for T {}

type Subscriber<T> = Box<dyn Fn(&Change<T>) + Send + Sync>;

pub struct Store<T> {
    source: Source,
    table: RwLock<Table<T>>,
    subscribers: RwLock<Vec<Subscriber<T>>>,
    changed: Notify,
    started: Once,
    /// How the first list went; a failure gives way to success once a retry succeeds.
    listed: watch::Sender<Option<Result<(), WatchError>>>,
}

impl<T: Cached> Store<T> {
    pub fn new(source: Source) -> Arc<Self> {
        Arc::new(Self {
            source,
            table: RwLock::default(),
            subscribers: RwLock::default(),
            changed: Notify::new(),
            started: Once::new(),
            listed: watch::Sender::new(None),
        })
    }

    /// Starts the watch if this is its first use, and waits until a list has arrived or failed.
    pub async fn open(self: &Arc<Self>) -> Result<(), WatchError> {
        self.started.call_once(|| drop(tokio::spawn(self.clone().follow_or_exit())));
        let mut listed = self.listed.subscribe();
        let outcome = listed.wait_for(Option::is_some).await.ok().and_then(|outcome| outcome.clone());
        outcome.unwrap_or(Ok(()))
    }

    /// Reads one object from the server, for a verdict that must not rest on a watch that trails. If that fails, the
    /// cache stays as it is.
    pub async fn refresh(&self, key: &Key, priority: Priority) {
        if let (Ok(object), _) = with_priority(priority, self.source.get(key)).await {
            self.written(&object);
        }
    }

    /// Whether the cache holds a whole list, so that an object's absence means something.
    pub fn is_listed(&self) -> bool {
        matches!(*self.listed.borrow(), Some(Ok(())))
    }

    /// Whether the first list is on its way. All who need the cache are then waiting in [`Store::open`].
    pub fn is_opening(&self) -> bool {
        self.listed.borrow().is_none()
    }

    /// Calls `subscriber` after each change, our own writes included and their echoes not.
    pub fn subscribe(&self, subscriber: impl Fn(&Change<T>) + Send + Sync + 'static) {
        self.subscribers.write().push(Box::new(subscriber));
    }

    pub fn get(&self, key: &Key) -> Option<Arc<T>> {
        self.decoded(key)?.ok()
    }

    /// Like [`Store::get`], but tells an object that could not be read from one that is absent.
    pub fn decoded(&self, key: &Key) -> Option<Decoded<T>> {
        self.table.read().get(key).cloned()
    }

    pub fn all(&self) -> Vec<Arc<T>> {
        self.table.read().iter().filter_map(|(_, object)| object.clone().ok()).collect()
    }

    pub fn keys(&self) -> Vec<Key> {
        self.table.read().iter().map(|(key, _)| key.clone()).collect()
    }

    pub fn keys_in(&self, namespace: &str) -> Vec<Key> {
        self.table.read().keys_in(namespace).cloned().collect()
    }

    pub fn keys_referring_to(&self, target: &Reference) -> Vec<Key> {
        self.table.read().keys_referring_to(target).cloned().collect()
    }

    pub fn referring_to(&self, target: &Reference) -> Vec<Arc<T>> {
        let table = self.table.read();
        table.keys_referring_to(target).filter_map(|key| table.get(key)?.clone().ok()).collect()
    }

    /// A leader with a frozen cache would do harm for as long as it held the Lease.
    async fn follow_or_exit(self: Arc<Self>) {
        let _ = AssertUnwindSafe(self.follow()).catch_unwind().await;
        tracing::error!("the watch of {} has ended", self.source.resource.plural);
        std::process::exit(1);
    }

    async fn follow(&self) {
        let mut events = self.source.events();
        while let Some(event) = events.next().await {
            match event {
                Ok(event) => self.apply(event),
                Err(error) => self.note_failure(error).await,
            }
        }
    }

    async fn note_failure(&self, error: WatchError) {
        // Whoever opened the cache reports its first failure.
        if self.listed.borrow().is_some() {
            tracing::warn!("{error}");
        }
        if !self.is_listed() {
            self.listed.send_replace(Some(Err(error.clone())));
        }
        if !matches!(error, WatchError::Interrupted { .. }) {
            tokio::time::sleep(REFUSED_RETRY).await;
        }
    }

    fn apply(&self, event: Event<RawObject>) {
        match event {
            Event::Init => self.table.write().begin_list(),
            Event::InitApply(raw) => self.edit(|table| table.listed(raw.key(), raw.version(), || self.decode(&raw))),
            Event::InitDone => {
                self.edit(Table::end_list);
                self.listed.send_replace(Some(Ok(())));
            }
            Event::Apply(raw) => self.edit(|table| table.watched(raw.key(), raw.version(), || self.decode(&raw))),
            Event::Delete(raw) => self.edit(|table| table.watched_deletion(raw.key(), raw.version())),
        }
    }

    fn edit<C: IntoIterator<Item = Change<T>>>(&self, edit: impl FnOnce(&mut Table<T>) -> C) {
        let changes = edit(&mut self.table.write());
        for change in changes {
            for subscriber in self.subscribers.read().iter() {
                // The panic is in the log. Ending the watch over one object would stop all others.
                let _ = catch_unwind(AssertUnwindSafe(|| subscriber(&change)));
            }
            self.changed.notify_waiters();
        }
    }

    fn decode(&self, raw: &RawObject) -> Decoded<T> {
        let decoded = catch_unwind(AssertUnwindSafe(|| self.decode_within_limits(raw.json())));
        decoded.unwrap_or_else(|_| Err("reading it has panicked".to_owned())).map(Arc::new).map_err(|error| {
            tracing::warn!("cannot read {} {}: {error}", self.source.resource.kind, raw.key());
            error.into()
        })
    }

    fn decode_within_limits(&self, json: &str) -> Result<T, String> {
        // What we make from a spec that fits must fit too, with all of Kubernetes' defaults.
        let leeway = if self.source.resource.is_custom() { 1 } else { 3 };
        let cut = size::cut(json, T::LIMITED, leeway);
        let mut object: T =
            serde_json::from_str(cut.as_ref().map_or(json, |cut| &cut.json)).map_err(|it| it.to_string())?;
        match cut.and_then(|cut| cut.error) {
            Some(error) if !object.refuse(error.clone()) => Err(error.to_string()),
            _ => Ok(object),
        }
    }
}

/// What the executor needs of a cache, whatever it holds.
pub trait WriteThrough: Send + Sync {
    fn version(&self, key: &Key) -> Option<u64>;
    fn written(&self, reply: &RawObject);
    fn erased(&self, key: &Key, version: u64);
    /// Notified after every change of any object.
    fn changes(&self) -> &Notify;
}

impl<T: Cached> WriteThrough for Store<T> {
    fn version(&self, key: &Key) -> Option<u64> {
        self.table.read().version(key)
    }

    fn written(&self, reply: &RawObject) {
        // Without a watch on it, nothing would ever update or remove the entry.
        if self.started.is_completed() && self.source.covers(reply) {
            self.edit(|table| table.written(reply.key(), reply.version(), || self.decode(reply)));
        }
    }

    fn erased(&self, key: &Key, version: u64) {
        self.edit(|table| table.erased(key.clone(), version));
    }

    fn changes(&self) -> &Notify {
        &self.changed
    }
}
