//! The standard streams, whatever state the parent process left them in.
//!
//! A parent such as Node may hand over a stream that is non-blocking. The flag is shared with every process that has
//! the stream, so it is left alone: a read or a write that would block waits with `poll`, and tries again.

use std::io::{self, ErrorKind, Read, Write};

use same_file::Handle;

pub fn stdin() -> impl Read + Send + 'static {
    blocking(io::stdin())
}

/// It has no buffer.
pub fn stdout() -> impl Write + Send + 'static {
    blocking(io::stdout())
}

pub fn stderr() -> impl Write + Send + 'static {
    Stderr
}

struct Stderr;

impl Write for Stderr {
    /// A broken pipe ends the command with status 0, since its reader has seen enough. That holds here only if the
    /// same reader has standard output too: another one still waits for the result.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        blocking(io::stderr()).write(bytes).map_err(|error| match error.kind() {
            ErrorKind::BrokenPipe if Handle::stderr().ok() != Handle::stdout().ok() => io::Error::other(error),
            _ => error,
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(not(unix))]
use std::convert::identity as blocking;

#[cfg(unix)]
use unix::Blocking as blocking;

#[cfg(unix)]
mod unix {
    use std::{
        io::{self, Read, Write},
        os::fd::AsFd,
    };

    use nix::{
        errno::Errno,
        poll::{PollFd, PollFlags, PollTimeout, poll},
        unistd,
    };

    /// Uses the descriptor itself, since `std` counts a write to a bad one as a success.
    pub struct Blocking<Stream>(pub Stream);

    impl<Stream: AsFd> Blocking<Stream> {
        fn when_ready(&self, event: PollFlags, mut attempt: impl FnMut() -> nix::Result<usize>) -> io::Result<usize> {
            loop {
                match attempt() {
                    Err(Errno::EAGAIN) => poll(&mut [PollFd::new(self.0.as_fd(), event)], PollTimeout::NONE)?,
                    done => return Ok(done?),
                };
            }
        }
    }

    impl<Stream: AsFd> Read for Blocking<Stream> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.when_ready(PollFlags::POLLIN, || unistd::read(&self.0, buffer))
        }
    }

    impl<Stream: AsFd> Write for Blocking<Stream> {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.when_ready(PollFlags::POLLOUT, || unistd::write(&self.0, bytes))
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
}

/// Before `main`, Rust opens `/dev/null` in place of a closed standard output, and the result would vanish with
/// status 0. This runs earlier still, and opens it for reading only, so that writes fail.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
#[used]
// SAFETY: the loader calls each function in this section once, and this one needs nothing that `main` sets up.
#[unsafe(link_section = ".init_array")]
static KEEP_STDOUT_UNWRITABLE: extern "C" fn() = {
    extern "C" fn fill_closed_descriptors() {
        use std::os::fd::AsRawFd;
        // A new file gets the lowest descriptor that is free.
        while let Some(null) = std::fs::File::open("/dev/null").ok().filter(|null| null.as_raw_fd() <= 1) {
            std::mem::forget(null);
        }
    }
    fill_closed_descriptors
};
