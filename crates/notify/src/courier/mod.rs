//! Delivers letters: a queue and a task for each destination, so that none waits for another.

mod line;

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::Instant;

use crate::attempt::{Clients, Threads};
use crate::config::Config;
use crate::letter::Letter;
use crate::subscriptions::Destination;

/// Of all queues together. Past it, the fullest gives way.
const MAX_QUEUED_BYTES: usize = 32 << 20;

pub struct Courier {
    clients: Clients,
    queues: Mutex<Queues>,
    is_closed: AtomicBool,
    /// While it is false, another process may be sending the same letters.
    is_leader: Arc<dyn Fn() -> bool + Send + Sync>,
}

pub struct Parcel {
    pub letter: Letter,
    /// Whether its arrival gets a record. Such a parcel is the last to be dropped.
    pub is_recorded: bool,
    pub sender: Arc<dyn Sender>,
}

/// Whoever posted a parcel.
#[async_trait]
pub trait Sender: Threads {
    /// As it is now, so that a mended token serves the letters that wait.
    fn config(&self) -> Option<Arc<Config>>;
    /// Called once, unless the courier is closed first.
    fn ended(&self, ending: Ending);
    /// Returns when the ending has been stored, or that has taken too long.
    async fn until_recorded(&self);
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    /// With the time that the last attempt took.
    Arrived(Duration),
    Failed(String),
    /// To make room.
    Dropped,
}

/// A config's namespace, and a destination of that config.
type Address = (String, Destination);

#[derive(Default)]
struct Queues {
    by_address: HashMap<Address, Queue>,
    bytes: usize,
}

#[derive(Default)]
struct Queue {
    waiting: VecDeque<Queued>,
    bytes: usize,
    head: Head,
    stirred: Arc<Notify>,
}

/// What the queue's task does with the parcel that it has taken.
#[derive(Clone, Copy, Default, PartialEq)]
enum Head {
    #[default]
    None,
    Waiting,
    Sending,
    BackingOff,
}

struct Queued {
    parcel: Parcel,
    bytes: usize,
    since: Instant,
}

impl Courier {
    pub fn new(clients: Clients, is_leader: Arc<dyn Fn() -> bool + Send + Sync>) -> Arc<Self> {
        Arc::new(Self { clients, queues: Mutex::default(), is_closed: AtomicBool::new(false), is_leader })
    }

    /// `namespace` is that of the config.
    pub fn post(self: &Arc<Self>, namespace: &str, parcel: Parcel) {
        let (address, bytes) = ((namespace.to_owned(), parcel.letter.destination.clone()), parcel.letter.bytes());
        let mut queues = self.queues.lock();
        let queue = queues.by_address.entry(address.clone()).or_insert_with(|| {
            tokio::spawn(line::serve(self.clone(), address));
            Queue::default()
        });
        queue.waiting.push_back(Queued { parcel, bytes, since: Instant::now() });
        queue.stirred.notify_one();
        queue.bytes += bytes;
        queues.bytes += bytes;
        let dropped: Vec<_> = std::iter::from_fn(|| queues.shed()).collect();
        drop(queues);
        dropped.into_iter().for_each(|queued| queued.parcel.sender.ended(Ending::Dropped));
    }

    /// The letters that have yet to arrive, by the config's namespace and the service.
    pub fn depths(&self) -> BTreeMap<(String, String), u32> {
        let mut depths = BTreeMap::new();
        for ((namespace, destination), queue) in &self.queues.lock().by_address {
            let depth = queue.waiting.len() as u32 + u32::from(queue.head != Head::None);
            *depths.entry((namespace.clone(), destination.service.clone())).or_default() += depth;
        }
        depths
    }

    /// Whether letters are on their way to a receiver that works.
    pub fn is_busy(&self) -> bool {
        let is_busy = |queue: &Queue| match queue.head {
            Head::Sending => true,
            _ if self.is_closed() => false,
            Head::None => !queue.waiting.is_empty(),
            head => head == Head::Waiting,
        };
        self.queues.lock().by_address.values().any(is_busy)
    }

    /// No attempt begins after this.
    pub fn close(&self) {
        self.is_closed.store(true, Ordering::Relaxed);
    }

    fn is_closed(&self) -> bool {
        self.is_closed.load(Ordering::Relaxed)
    }
}

impl Queues {
    fn take(&mut self, address: &Address, index: usize) -> Option<Queued> {
        let queue = self.by_address.get_mut(address)?;
        let queued = queue.waiting.remove(index)?;
        queue.bytes -= queued.bytes;
        self.bytes -= queued.bytes;
        Some(queued)
    }

    /// While there is too much, takes the oldest parcel from the fullest queue of the fullest config.
    fn shed(&mut self) -> Option<Queued> {
        if self.bytes <= MAX_QUEUED_BYTES {
            return None;
        }
        let mut by_config = HashMap::<&str, usize>::new();
        self.by_address
            .iter()
            .for_each(|((namespace, _), queue)| *by_config.entry(namespace).or_default() += queue.bytes);
        let (address, queue) =
            self.by_address.iter().max_by_key(|((namespace, _), queue)| (by_config[&**namespace], queue.bytes))?;
        let index = queue.waiting.iter().position(|queued| !queued.parcel.is_recorded).unwrap_or(0);
        self.take(&address.clone(), index)
    }
}
