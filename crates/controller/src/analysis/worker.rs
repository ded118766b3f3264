//! A thread that does the computing of measurements, one job at a time, so that the controller's own thread does none.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock, mpsc};

use tokio::sync::{Semaphore, oneshot};

/// As much as a main thread has, since conditions and JSON are read by recursion.
const STACK_BYTES: usize = 8 << 20;

type Job = Box<dyn FnOnce() + Send>;

/// The job panicked, or the thread could not be started.
#[derive(Debug, PartialEq)]
pub struct Crashed;

/// The thread starts with the first job. Being always the same one, it reuses the memory that the last job freed.
pub struct Worker {
    name: &'static str,
    jobs: OnceLock<mpsc::Sender<Job>>,
}

impl Worker {
    pub fn new(name: &'static str) -> Self {
        Self { name, jobs: OnceLock::new() }
    }

    /// Those who share a `turn` have one job in line at a time, which bounds the line and makes it fair. A job whose
    /// caller has gone is not begun.
    pub async fn run<T: Send + 'static>(
        &self,
        turn: &Arc<Semaphore>,
        job: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Crashed> {
        let turn = turn.clone().acquire_owned().await;
        let (answer, answered) = oneshot::channel();
        let job = move || {
            let _turn = turn;
            if !answer.is_closed() {
                _ = answer.send(job());
            }
        };
        self.jobs.get_or_init(|| self.start()).send(Box::new(job)).map_err(|_| Crashed)?;
        answered.await.map_err(|_| Crashed)
    }

    fn start(&self) -> mpsc::Sender<Job> {
        let (jobs, line) = mpsc::channel::<Job>();
        let work = move || line.into_iter().for_each(|job| drop(catch_unwind(AssertUnwindSafe(job))));
        if let Err(error) = std::thread::Builder::new().name(self.name.to_owned()).stack_size(STACK_BYTES).spawn(work) {
            tracing::error!("cannot start a thread for measurements: {error}");
        }
        jobs
    }
}

#[cfg(test)]
mod tests {
    use parking_lot::Mutex;

    use super::*;

    #[tokio::test]
    async fn a_panic_fails_its_own_job_and_no_other() {
        let (worker, turn) = (Worker::new("test"), Arc::new(Semaphore::new(1)));
        assert_eq!(worker.run(&turn, || -> u8 { panic!("in a condition") }).await, Err(Crashed));
        assert_eq!(worker.run(&turn, || 1).await, Ok(1));
    }

    #[tokio::test]
    async fn a_newcomer_overtakes_a_long_line() {
        let (worker, order) = (Worker::new("test"), Arc::new(Mutex::new(String::new())));
        let [busy, newcomer] = [(); 2].map(|()| Arc::new(Semaphore::new(1)));
        let (open, gate) = mpsc::channel::<()>();
        let note = |mark| {
            let order = order.clone();
            move || order.lock().push(mark)
        };
        let first = worker.run(&busy, move || gate.recv());
        let line = futures::future::join_all([(); 3].map(|()| worker.run(&busy, note('b'))));
        _ = tokio::join!(biased; first, line, worker.run(&newcomer, note('n')), async { drop(open) });
        assert_eq!(*order.lock(), "nbbb");
    }
}
