//! The queues, on a paused clock, before a receiver that fails as it is told to.

use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

use super::*;
use crate::attempt::Attempt;
use crate::services::Service;

type Log = Arc<Mutex<Vec<(u64, String)>>>;

/// A recipient is the second from which it works, or `hang`, or `busy`.
struct Flaky(Instant);

#[async_trait]
impl Service for Flaky {
    async fn send(&self, letter: &Letter, _: &Attempt<'_>) -> Result<(), Failure> {
        match letter.recipient() {
            "hang" => std::future::pending().await,
            "busy" if self.0.elapsed().as_secs() < 100 => {
                Err(Failure::Passing("busy".into(), Some(Duration::from_secs(111))))
            }
            second if self.0.elapsed().as_secs() < second.parse().unwrap_or(0) => Err(Failure::passing("down")),
            _ if letter.message == "refused" => Err("refused".into()),
            _ => Ok(()),
        }
    }
}

struct Office {
    courier: Arc<Courier>,
    config: Arc<Config>,
    log: Log,
    began: Instant,
}

struct Poster(Arc<Config>, Log, Instant, String);

impl Threads for Poster {
    fn thread(&self, _: &str) -> Option<String> {
        None
    }

    fn began_thread(&self, _: &str, _: &str) {}
}

#[async_trait]
impl Sender for Poster {
    fn config(&self) -> Option<Arc<Config>> {
        Some(self.0.clone())
    }

    fn ended(&self, ending: Ending) {
        let ending = if let Ending::Arrived(_) = ending { String::new() } else { format!(" {ending:?}") };
        self.1.lock().push((self.2.elapsed().as_secs(), format!("{}{ending}", self.3)));
    }

    async fn until_recorded(&self) {
        sleep(Duration::from_secs(2)).await;
    }
}

impl Office {
    fn new() -> Self {
        Self::leading_from(0)
    }

    fn leading_from(second: u64) -> Self {
        let (mut config, began) =
            (load_for(Owner::Operator, "service.webhook: {url: 'http://a', rateLimit: 10000}", &[]), Instant::now());
        config.receivers.get_mut("webhook").unwrap().service = Box::new(Flaky(began));
        Self {
            courier: Courier::new(Clients::from_env(), Arc::new(move || began.elapsed().as_secs() >= second)),
            config: Arc::new(config),
            log: Log::default(),
            began,
        }
    }

    fn post(&self, recipient: &str, message: &str, is_recorded: bool) {
        let letter =
            Letter { message: message.into(), ..compose(&self.config, &[], &format!("webhook:{recipient}")).unwrap() };
        let sender =
            Arc::new(Poster(self.config.clone(), self.log.clone(), self.began, format!("{recipient} {message:.8}")));
        self.courier.post("central", Parcel { letter, is_recorded, sender });
    }

    async fn log_after(&self, seconds: u64) -> Vec<String> {
        sleep(Duration::from_secs(seconds)).await;
        self.log.lock().iter().map(|(second, line)| format!("{second}: {line}")).collect()
    }
}

#[tokio::test(start_paused = true)]
async fn a_receiver_that_is_down_for_five_minutes_gets_all_in_order_and_delays_no_other() {
    let office = Office::new();
    for (recipient, message) in
        [("hang", "a"), ("300", "a"), ("300", "refused"), ("300", "b"), ("busy", "a"), ("0", "a")]
    {
        office.post(recipient, message, false);
    }
    let expected = ["0: 0 a", "111: busy a", "301: 300 a", "301: 300 refused Failed(\"refused\")", "301: 300 b"];
    assert_eq!(office.log_after(400).await, expected);
    assert_eq!(office.courier.depths().into_values().collect::<Vec<_>>(), [1]);
}

#[tokio::test(start_paused = true)]
async fn a_dead_receivers_letters_are_given_up_together_and_its_queue_goes() {
    let office = Office::new();
    ["a", "b"].into_iter().for_each(|message| office.post("99999", message, false));
    let failed = |message| format!("901: 99999 {message} Failed(\"given up after 15 minutes: down\")");
    assert_eq!(office.log_after(1000).await, ["a", "b"].map(failed));
    assert!(office.courier.depths().is_empty());
}

#[tokio::test(start_paused = true)]
async fn an_outcome_waits_for_the_record_of_the_one_before_it() {
    let office = Office::new();
    [("a", true), ("b", false), ("c", true)]
        .into_iter()
        .for_each(|(message, is_recorded)| office.post("0", message, is_recorded));
    assert_eq!(office.log_after(5).await, ["0: 0 a", "0: 0 b", "2: 0 c"]);
}

#[tokio::test(start_paused = true)]
async fn the_fullest_queue_gives_way_and_its_outcomes_last() {
    let office = Office::new();
    office.post("1", "small", false);
    (0..40).for_each(|index| office.post("2", &format!("{index:<1000}").repeat(1000), index < 2));
    let dropped: Vec<_> =
        office.log_after(0).await.iter().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(dropped, (2..9).map(|index| format!("0: 2 {index} Dropped")).collect::<Vec<_>>());
}

#[tokio::test(start_paused = true)]
async fn nothing_is_sent_while_the_lease_is_in_doubt() {
    let office = Office::leading_from(3);
    office.post("0", "a", true);
    assert_eq!(office.log_after(5).await, ["3: 0 a"]);
}
