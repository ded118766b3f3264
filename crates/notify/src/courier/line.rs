//! The task of one destination: its letters in order, at the service's rate, each until it arrives or is given up.

use std::sync::Arc;
use std::time::Duration;

use governor::clock::Clock;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use parking_lot::Mutex;
use tokio::time::{Instant, sleep, timeout};

use super::{Address, Courier, Ending, Head, Queued, Sender};
use crate::attempt::Failure;

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// For how long a letter is tried while its receiver fails.
const PATIENCE: Duration = Duration::from_secs(15 * 60);
/// An idle queue stays for this long, so that its rate limit holds between bursts.
const LINGER: Duration = Duration::from_secs(60);

struct Line {
    courier: Arc<Courier>,
    address: Address,
    limiter: Option<(Quota, DefaultDirectRateLimiter)>,
    failing_since: Option<Instant>,
}

pub async fn serve(courier: Arc<Courier>, address: Address) {
    let mut line = Line { courier, address, limiter: None, failing_since: None };
    let mut unrecorded: Option<Arc<dyn Sender>> = None;
    while let Some(queued) = line.next().await {
        let (sender, is_recorded) = (queued.parcel.sender.clone(), queued.parcel.is_recorded);
        // So that a crash can repeat one letter at most.
        if let Some(earlier) = unrecorded.take_if(|_| is_recorded) {
            earlier.until_recorded().await;
        }
        let ending = line.deliver(queued).await;
        line.mark(Head::None);
        let Some(ending) = ending else { return };
        sender.ended(ending);
        unrecorded = Some(sender).filter(|_| is_recorded).or(unrecorded);
    }
}

impl Line {
    /// None once the queue has been idle for long, and is gone.
    async fn next(&self) -> Option<Queued> {
        let mut has_lingered = false;
        loop {
            let stirred = {
                let mut queues = self.courier.queues.lock();
                let queued = queues.take(&self.address, 0);
                let queue = queues.by_address.get_mut(&self.address)?;
                if queued.is_some() {
                    queue.head = Head::Waiting;
                    return queued;
                } else if has_lingered {
                    queues.by_address.remove(&self.address);
                    return None;
                }
                queue.stirred.clone()
            };
            has_lingered = timeout(LINGER, stirred.notified()).await.is_err();
        }
    }

    /// None if the courier is closed.
    async fn deliver(&mut self, Queued { parcel, since, .. }: Queued) -> Option<Ending> {
        let (done, mut pause) = (Mutex::default(), FIRST_PAUSE);
        loop {
            let Some(config) = parcel.sender.config() else { return Some(Ending::Failed("its config is gone".into())) };
            if let Ok(receiver) = config.receiver(&parcel.letter.destination.service) {
                self.pace(receiver.quota).await;
            }
            if self.courier.is_closed() {
                return None;
            }
            if !(self.courier.is_leader)() {
                sleep(FIRST_PAUSE).await;
                continue;
            }
            self.mark(Head::Sending);
            let began = Instant::now();
            let (cause, asked) =
                match self.courier.clients.deliver(&config, &parcel.letter, &*parcel.sender, &done).await {
                    Err(Failure::Passing(cause, asked)) => (cause, asked.unwrap_or_default()),
                    answered => {
                        self.failing_since = None;
                        return Some(answered.map_or_else(
                            |it| Ending::Failed(it.text().into()),
                            |()| Ending::Arrived(began.elapsed()),
                        ));
                    }
                };
            self.mark(Head::BackingOff);
            if self.failing_since.is_none() {
                let (namespace, destination) = &self.address;
                tracing::warn!("cannot notify {destination} of the config in {namespace}, and will try again: {cause}");
            }
            if self.failing_since.get_or_insert(began).to_owned().max(since).elapsed() >= PATIENCE {
                sleep(asked.min(PATIENCE)).await;
                return Some(Ending::Failed(format!("given up after {} minutes: {cause}", PATIENCE.as_secs() / 60)));
            }
            sleep(pause.max(asked.min(PATIENCE))).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    async fn pace(&mut self, quota: Quota) {
        self.limiter.take_if(|(earlier, _)| *earlier != quota);
        let (_, limiter) = self.limiter.get_or_insert_with(|| (quota, RateLimiter::direct(quota)));
        while let Err(too_soon) = limiter.check() {
            sleep(too_soon.wait_time_from(limiter.clock().now())).await;
        }
    }

    fn mark(&self, head: Head) {
        self.courier.queues.lock().by_address.entry(self.address.clone()).and_modify(|queue| queue.head = head);
    }
}
