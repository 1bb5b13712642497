//! Puts off the signals that end the process, so that it can save its work first.
//!
//! The process then dies by the same signal and not with an exit status, since only that stops a shell's loop.

#[cfg(unix)]
pub use unix::*;

#[cfg(unix)]
mod unix {
    use std::{mem, process, ptr, sync::OnceLock, thread};

    use anyhow::Result;
    use nix::{
        libc,
        sys::signal::{SigSet, Signal, raise},
    };

    static DEFERRED: OnceLock<Signal> = OnceLock::new();

    /// Has a thread call `clean_up` at Ctrl-C, SIGTERM or a hang-up, and then end the process.
    ///
    /// Call it before any thread starts: the signals must be blocked in all, and a thread inherits that.
    pub fn defer_termination(clean_up: impl FnOnce() + Send + 'static) -> Result<()> {
        let mut signals = Signal::SIGINT | Signal::SIGTERM;
        signals.extend(Some(Signal::SIGHUP).filter(|&signal| !is_ignored(signal)));
        signals.thread_block()?;
        thread::Builder::new().spawn(move || {
            if let Ok(signal) = signals.wait() {
                DEFERRED.get_or_init(|| signal);
                clean_up();
                terminate_if_deferred();
            }
        })?;
        Ok(())
    }

    pub fn termination_is_deferred() -> bool {
        DEFERRED.get().is_some()
    }

    /// Call it when the command has done its work.
    pub fn terminate_if_deferred() {
        if let Some(&signal) = DEFERRED.get() {
            let _ = SigSet::from(signal).thread_unblock().and_then(|()| raise(signal));
            // The parent had the signal ignored. This is how a shell would report it.
            process::exit(128 + signal as i32);
        }
    }

    /// Whether the parent asked for that, as `nohup` does for a hang-up.
    #[allow(unsafe_code)]
    fn is_ignored(signal: Signal) -> bool {
        // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only fills in the old one.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            libc::sigaction(signal as i32, ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
        }
    }
}

#[cfg(not(unix))]
pub use other::*;

#[cfg(not(unix))]
mod other {
    use std::{process, sync::OnceLock};

    static DEFERRED: OnceLock<()> = OnceLock::new();

    pub fn defer_termination(clean_up: impl Fn() + Send + 'static) -> anyhow::Result<()> {
        Ok(ctrlc::set_handler(move || {
            DEFERRED.get_or_init(|| ());
            clean_up();
            terminate_if_deferred();
        })?)
    }

    pub fn termination_is_deferred() -> bool {
        DEFERRED.get().is_some()
    }

    pub fn terminate_if_deferred() {
        if termination_is_deferred() {
            process::exit(crate::terminal::INTERRUPTED_STATUS);
        }
    }
}
