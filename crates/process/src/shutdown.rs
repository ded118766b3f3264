//! Turns SIGTERM and Ctrl-C into a token that the whole process can wait on.

use std::io;

pub use tokio_util::sync::CancellationToken;

/// Returns a token that the first signal cancels. Must be called inside a tokio runtime.
pub fn on_signal() -> io::Result<CancellationToken> {
    let signal = first_signal()?;
    let token = CancellationToken::new();
    let cancel = token.clone();
    tokio::spawn(async move {
        signal.await;
        tracing::info!("shutting down");
        cancel.cancel();
    });
    Ok(token)
}

#[cfg(unix)]
fn first_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(windows)]
fn first_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
