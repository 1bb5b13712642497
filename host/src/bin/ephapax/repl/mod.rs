//! `ephapax repl`.

mod editor;
mod pipe;

use std::{
    cell::RefCell,
    io::{self, IsTerminal},
    process,
    sync::atomic::{AtomicBool, Ordering::SeqCst},
};

use anyhow::Result;
use ephapax::{Canceller, Error, Report, Session, Source};

use crate::{
    options::Options,
    streams,
    terminal::{self, INTERRUPTED_STATUS, Status},
};

const HELP: &str = "\
Type an expression, a `let` or a declaration. An unfinished input goes on over the next lines.

  :type EXPR   show its type without running it
  :load FILE   add a program's declarations
  :reset       forget everything
  :help        show this
  :quit        leave, as Ctrl-D does

Tab completes names. Ctrl-C stops an evaluation and keeps the session.
";
const COMMANDS: [&str; 5] = [":type", ":load", ":reset", ":help", ":quit"];
/// About how many bytes of a value are shown.
const SHOWN: u32 = 2000;

static EVALUATING: AtomicBool = AtomicBool::new(false);

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub options: Options,
}

struct Repl {
    /// The line editor asks it for completions too.
    session: RefCell<Session>,
    canceller: Canceller,
    interactive: bool,
}

pub fn run(args: Args) -> Result<Status> {
    let mut session =
        args.options.sandbox(false).session()?.folder("").shorten(SHOWN).stream(streams::stdout(), streams::stderr());
    let repl = Repl { canceller: session.canceller(), session: session.into(), interactive: io::stdin().is_terminal() };
    let (canceller, interactive) = (repl.canceller.clone(), repl.interactive);
    ctrlc::set_handler(move || match interactive || EVALUATING.load(SeqCst) {
        true => canceller.cancel(),
        false => process::exit(INTERRUPTED_STATUS),
    })?;
    if interactive {
        terminal::print(format!("Ephapax {}. Type :help for help.\n", env!("CARGO_PKG_VERSION")).as_bytes())?;
        let mut editor = editor::Editor::new(&repl.session)?;
        repl.serve(|| editor.read())
    } else {
        let mut pipe = pipe::Pipe::new();
        repl.serve(|| pipe.read())
    }
}

impl Repl {
    fn serve(&self, mut read: impl FnMut() -> Result<Option<String>>) -> Result<Status> {
        while let Some(input) = read()?.filter(|input| !matches!(input.trim(), ":quit" | ":q")) {
            self.canceller.reset();
            EVALUATING.store(true, SeqCst);
            let session = &mut *self.session.borrow_mut();
            match self.respond(session, &input) {
                Err(error @ Error::Write(_)) => return Err(error.into()),
                Err(error) => drop(terminal::explain(&error.into())),
                Ok(()) => {}
            }
            EVALUATING.store(false, SeqCst);
            if !session.is_open() {
                terminal::eprint("The session was lost, and starts again empty.\n");
                session.reset()?;
            }
        }
        Ok(Status::Success)
    }

    fn respond(&self, session: &mut Session, input: &str) -> Result<(), Error> {
        let (command, rest) = input.trim().split_once(char::is_whitespace).unwrap_or((input.trim(), ""));
        match (command, rest.trim()) {
            ("", _) => Ok(()),
            (":help" | ":h" | ":?", _) => terminal::print(HELP.as_bytes()),
            (":reset", _) => session.reset(),
            (":type" | ":t", expression) if !expression.is_empty() => {
                terminal::print(format!("{}\n", session.type_of(expression)?).as_bytes())
            }
            (":load" | ":l", path) if !path.is_empty() => {
                self.show(session.load(Source::read(path.trim_matches('"'))?)?)
            }
            _ if command.starts_with(':') => {
                terminal::eprint("error: the commands are :type EXPR, :load FILE, :reset, :help and :quit\n");
                Ok(())
            }
            _ => self.show(session.eval(input)?),
        }
    }

    fn show(&self, report: Report) -> Result<(), Error> {
        terminal::conclude(&report, false)?;
        let Some(input) = report.outcome.interactive else { return Ok(()) };
        terminal::warn(&input.warnings);
        let bindings = input.defined.into_iter().filter(|_| self.interactive);
        let value = report.outcome.value.zip(input.ty).map(|(value, ty)| format!("{value} : {ty}"));
        bindings.chain(value).try_for_each(|line| terminal::print((line + "\n").as_bytes()))
    }
}

/// Whether an input needs another line.
fn is_incomplete(input: &str) -> bool {
    !input.trim_start().starts_with(':') && ephapax_compiler::syntax::is_incomplete(input)
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}
