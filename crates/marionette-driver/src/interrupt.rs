//! Ctrl-C and its kin cancel the command, so cleaning up is a matter of `Drop`.

use std::{io, time::Duration};

use tokio::{runtime::Runtime, signal};

use crate::exit::{About, Failure, Status};

/// How long cancelled tasks get to end their browsers and finish the file that they are writing.
const GRACE: Duration = Duration::from_secs(15);

/// Runs `command`. However it ends, it and every task that it spawned are dropped before this returns.
pub fn run_until_interrupted(
    command: impl Future<Output = Result<Status, Failure>>,
) -> Result<Status, Failure> {
    let runtime = Runtime::new().about("cannot start")?;
    let ending = runtime.block_on(async {
        tokio::select! {
            // The handlers must be in place before the command starts a browser.
            biased;
            heard = interruption() => heard.map(|()| Status::Interrupted).about("cannot listen for Ctrl-C"),
            ending = command => ending,
        }
    });
    runtime.shutdown_timeout(GRACE);
    ending
}

#[cfg(unix)]
async fn interruption() -> io::Result<()> {
    use signal::unix::{SignalKind, signal};

    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    tokio::select! {
        _ = interrupt.recv() => Ok(()),
        _ = terminate.recv() => Ok(()),
    }
}

#[cfg(not(unix))]
async fn interruption() -> io::Result<()> {
    signal::ctrl_c().await
}
