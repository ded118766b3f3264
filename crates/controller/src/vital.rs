//! The thread for what must never wait behind a pass: the Lease, the pool's clock and the admin ports (rule L).

use std::time::Duration;

use tokio::runtime::{Builder, Handle};

/// No pass may take this long, and no machine be this busy.
const HANG_LIMIT: Duration = Duration::from_secs(60);
const HANG_CHECK_PERIOD: Duration = Duration::from_secs(10);

/// Starts the thread, which lives as long as the process.
pub fn start() -> std::io::Result<Handle> {
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let (handle, main) = (runtime.handle().clone(), Handle::current());
    std::thread::Builder::new().name("vital".to_owned()).spawn(move || runtime.block_on(exit_if_hung(main)))?;
    Ok(handle)
}

/// Without this, a leader whose work has hung would go on renewing its Lease and passing its health checks.
async fn exit_if_hung(main: Handle) {
    // Counted in checks, so that a stop of the whole process, as by a debugger, counts as one.
    let mut missed = Duration::ZERO;
    let mut sign_of_life = main.spawn(async {});
    while missed < HANG_LIMIT {
        tokio::time::sleep(HANG_CHECK_PERIOD).await;
        missed += HANG_CHECK_PERIOD;
        if sign_of_life.is_finished() {
            (missed, sign_of_life) = (Duration::ZERO, main.spawn(async {}));
        }
    }
    tracing::error!("the controller's thread has not answered for {HANG_LIMIT:?}");
    std::process::exit(1);
}
