//! A program's standard input.

use std::io::{self, ErrorKind, Read};

use interp_core::session::Reply;

use super::wait::{in_background, unless_interrupted};
use crate::backend::Surroundings;

const CHUNK: usize = 1 << 16;

type Reader = Box<dyn Read + Send>;

/// Without a reader, the input has ended.
#[derive(Default)]
pub struct Input(pub Option<Reader>);

impl Input {
    pub async fn next(&mut self, surroundings: &mut Surroundings, may_block: bool) -> Reply {
        let Some(reader) = self.0.take() else { return Reply::Input(Vec::new()) };
        // A prompt must show before the program waits for its answer.
        surroundings.flush();
        let read = if may_block && !surroundings.can_interrupt() {
            read_chunk(reader)
        } else {
            match unless_interrupted(surroundings, in_background(|| read_chunk(reader))).await {
                Ok(read) => read.flatten(),
                Err(reason) => return Reply::Interrupt(reason),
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

fn read_chunk(mut reader: Reader) -> io::Result<(Reader, Vec<u8>)> {
    let mut chunk = vec![0; CHUNK];
    loop {
        match reader.read(&mut chunk) {
            Ok(length) => {
                chunk.truncate(length);
                return Ok((reader, chunk));
            }
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}
