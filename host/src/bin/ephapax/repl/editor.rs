//! Reads the REPL's inputs from a terminal, with line editing, history and completion.

use std::{cell::RefCell, env, fs, path::PathBuf};

use anyhow::Result;
use ephapax::Session;
use rustyline::{
    CompletionType, Config, Context,
    completion::{Completer, FilenameCompleter},
    error::ReadlineError,
    highlight::Highlighter,
    hint::Hinter,
    history::FileHistory,
    validate::{ValidationContext, ValidationResult, Validator},
};

use super::{COMMANDS, indentation, is_incomplete};

pub struct Editor<'a> {
    editor: rustyline::Editor<Helper<'a>, FileHistory>,
    /// Without a home folder that can be written, the history lasts for this run only.
    history: Option<PathBuf>,
}

impl<'a> Editor<'a> {
    pub fn new(session: &'a RefCell<Session>) -> Result<Self> {
        let config = Config::builder().auto_add_history(true).completion_type(CompletionType::List);
        let mut editor = rustyline::Editor::with_config(config.max_history_size(1000)?.build())?;
        editor.set_helper(Some(Helper(session)));
        let history = history_file();
        if let Some(path) = &history {
            let _ = editor.load_history(path);
        }
        Ok(Editor { editor, history })
    }

    pub fn read(&mut self) -> Result<Option<String>> {
        #[cfg(unix)]
        make_terminal_blocking()?;
        let input = match self.editor.readline("> ") {
            Err(ReadlineError::Interrupted) => String::new(),
            Err(ReadlineError::Eof) => return Ok(None),
            input => input?,
        };
        if let Some(path) = &self.history {
            let _ = self.editor.append_history(path);
        }
        Ok(Some(input))
    }
}

/// Rustyline cannot wait for a terminal that another program left non-blocking, so this resets it, as a shell does.
#[cfg(unix)]
fn make_terminal_blocking() -> nix::Result<()> {
    use std::{io, os::fd::AsFd};

    use nix::fcntl::{FcntlArg, OFlag, fcntl};
    for stream in [io::stdin().as_fd(), io::stdout().as_fd()] {
        let flags = OFlag::from_bits_retain(fcntl(stream, FcntlArg::F_GETFL)?);
        fcntl(stream, FcntlArg::F_SETFL(flags - OFlag::O_NONBLOCK))?;
    }
    Ok(())
}

fn history_file() -> Option<PathBuf> {
    let state = env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let state = state.or_else(|| Some(env::home_dir().filter(|home| home.is_dir())?.join(".local/state")))?;
    let folder = state.join("ephapax");
    fs::create_dir_all(&folder).ok().map(|()| folder.join("history"))
}

struct Helper<'a>(&'a RefCell<Session>);

impl Completer for Helper<'_> {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context) -> rustyline::Result<(usize, Vec<String>)> {
        let before = &line[..cursor];
        if before.starts_with(":load ") {
            let (start, paths) = FilenameCompleter::new().complete_path(line, cursor)?;
            return Ok((start, paths.into_iter().map(|path| path.replacement).collect()));
        }
        if before.starts_with(':') && !before.contains(' ') {
            return Ok((0, COMMANDS.into_iter().filter(|name| name.starts_with(before)).map(Into::into).collect()));
        }
        let start = before.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_' || c == '.').len();
        Ok(match &before[start..] {
            "" => (start, vec!["  ".into()]),
            word => (start, self.0.borrow_mut().completions(word).unwrap_or_default()),
        })
    }
}

impl Validator for Helper<'_> {
    /// An indented line may be followed by more of the same body. A blank line ends that, and two end any input.
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        let input = context.input();
        let last = input.rsplit_once('\n').map_or("", |(_, last)| last);
        let in_a_body = indentation(last) > 0 && !last.trim().is_empty();
        let goes_on = in_a_body || is_incomplete(input) && !input.ends_with("\n\n");
        Ok(if goes_on { ValidationResult::Incomplete } else { ValidationResult::Valid(None) })
    }
}

impl Hinter for Helper<'_> {
    type Hint = String;
}

impl Highlighter for Helper<'_> {}

impl rustyline::Helper for Helper<'_> {}
