//! A program's standard input.

use std::{
    io::{self, ErrorKind, Read},
    panic::{AssertUnwindSafe, catch_unwind},
    thread,
};

use ephapax_session::{Interrupt, Reply};
use futures_channel::oneshot;

use super::wait::wait_until;
use crate::{backend::HostIo, error::panic_text, fork};

const CHUNK: usize = 1 << 16;
/// A read in the background starts a thread, so it asks for more.
const BACKGROUND_CHUNK: usize = 4 * CHUNK;

type Reader = Box<dyn Read + Send>;

/// Without a reader, the input has ended.
#[derive(Default)]
pub struct Input(pub Option<Reader>);

impl Input {
    pub async fn next(&mut self, io: &mut HostIo, may_block: bool) -> Reply {
        let Some(reader) = self.0.take() else { return Reply::Input(Vec::new()) };
        // A prompt must show before the program waits for its answer.
        io.flush();
        let read = if may_block && !io.can_interrupt() {
            read_chunk(reader, CHUNK)
        } else {
            match wait_until(io.deadline, io, read_in_background(reader)).await {
                Some(read) => read,
                None => return Reply::Interrupt(io.reason_to_stop().unwrap_or(Interrupt::Cancelled)),
            }
        };
        match read {
            Ok((reader, chunk)) => {
                self.0 = Some(reader).filter(|_| !chunk.is_empty());
                Reply::Input(chunk)
            }
            Err(error) => Reply::Fail(format!("cannot read the input: {error}")),
        }
    }
}

/// The thread is left behind if the future is dropped.
async fn read_in_background(reader: Reader) -> io::Result<(Reader, Vec<u8>)> {
    let (sender, receiver) = oneshot::channel();
    thread::Builder::new()
        .name("ephapax-input".into())
        .spawn(fork::thread_body(|| drop(sender.send(read_chunk(reader, BACKGROUND_CHUNK)))))?;
    receiver.await.map_err(io::Error::other)?
}

fn read_chunk(mut reader: Reader, most: usize) -> io::Result<(Reader, Vec<u8>)> {
    let mut chunk = vec![0; most];
    loop {
        let read = catch_unwind(AssertUnwindSafe(|| reader.read(&mut chunk)));
        match read.map_err(|panic| io::Error::other(format!("the reader panicked: {}", panic_text(&*panic))))? {
            Ok(length) => {
                chunk.truncate(length);
                return Ok((reader, chunk));
            }
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}
