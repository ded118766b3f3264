//! A CPU profile of this process, in the format that `go tool pprof` reads.

use std::time::Duration;

use pprof::protos::Message;

/// The longest profile that can be asked for.
pub const MAX_DURATION: Duration = Duration::from_secs(120);

const SAMPLES_PER_SECOND: i32 = 99;

/// Unwinding from a signal handler inside these can deadlock.
const UNSAFE_TO_SAMPLE: [&str; 4] = ["libc", "libgcc", "pthread", "vdso"];

#[derive(Debug, thiserror::Error)]
pub enum ProfileError {
    #[error("a profile can last {} seconds at most", MAX_DURATION.as_secs())]
    TooLong,
    #[error("cannot start the profiler, which takes one profile at a time: {0}")]
    Start(#[source] pprof::Error),
    #[error("cannot write the profile: {0}")]
    Report(#[source] Box<dyn std::error::Error + Send + Sync>),
}

/// Samples every thread for `duration`. Dropping the future stops the profiler.
pub async fn cpu(duration: Duration) -> Result<Vec<u8>, ProfileError> {
    if duration > MAX_DURATION {
        return Err(ProfileError::TooLong);
    }
    let profiler = pprof::ProfilerGuardBuilder::default()
        .frequency(SAMPLES_PER_SECOND)
        .blocklist(&UNSAFE_TO_SAMPLE)
        .build()
        .map_err(ProfileError::Start)?;
    tokio::time::sleep(duration).await;
    // Resolving symbols reads the whole binary, which must not hold up the lease.
    let report = tokio::task::spawn_blocking(move || Ok(profiler.report().build()?.pprof()?.write_to_bytes()?));
    report.await.map_err(|error| ProfileError::Report(error.into()))?.map_err(ProfileError::Report)
}
