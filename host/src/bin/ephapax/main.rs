//! The `ephapax` command. Each subcommand has a file, with its arguments and a `run` that gives the exit status.

mod backstop;
mod check;
mod compile;
mod describe;
mod each;
mod eval;
mod options;
mod output_file;
mod parity;
mod playground;
mod record;
mod repl;
mod replay;
mod run;
mod signals;
mod streams;
mod terminal;

use std::{env, ffi::OsString, path::Path, process::ExitCode};

use anyhow::{Result, bail};
use clap::{CommandFactory, Parser, Subcommand};
use terminal::Status;

const EXAMPLES: &str = "\
Examples:
  ephapax report.eph 2024 < sales.txt           Run a program, with an argument and input
  ephapax eval 'List.sort([3, 1, 2])'           Evaluate an expression
  ephapax --timeout 2s --memory 64MiB --output 1MiB bot.eph
                                                Run a program that you do not trust
  ephapax -- tool.eph --timeout 2s              Give the program an argument that reads as a limit
  ephapax --call price rules.eph '{\"items\": 3}' Call a function on JSON
  ephapax --call price --each orders.jsonl rules.eph
                                                Call it on each line, in parallel

Exit status:
  0  success
  1  the program is at fault
  2  wrong usage, or a file cannot be read
  3  the backends disagree, or the implementation failed";

/// Runs Ephapax programs in a sandbox. With no arguments, it starts the REPL.
#[derive(Parser)]
#[command(name = "ephapax", version, after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: run::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Check a program, run its `main` and show the value
    Run(run::Args),
    /// Evaluate one expression
    Eval(eval::Args),
    /// Report errors and warnings, and run nothing
    Check(check::Args),
    /// Print a program's functions as JSON, with their doc comments and JSON Schemas
    Describe(describe::Args),
    /// Print the language and its library on one page, for a model's prompt
    Guide,
    /// Run programs on every backend, and compare all that they do
    Parity(parity::Args),
    /// Write a program as a standalone WASI command, with its limits built in
    Compile(compile::Args),
    /// Evaluate inputs one by one
    Repl(repl::Args),
    /// Serve the browser playground on loopback
    Playground(playground::Args),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

fn main() -> ExitCode {
    let status = parse_arguments().and_then(dispatch).unwrap_or_else(|error| terminal::explain(&error));
    signals::terminate_if_deferred();
    status.into()
}

fn dispatch(cli: Cli) -> Result<Status> {
    match cli.command {
        None if cli.run.is_empty() => repl::run(repl::Args { options: cli.run.options }),
        None => run::run(cli.run),
        Some(Command::Run(args)) => run::run(args),
        Some(Command::Eval(args)) => eval::run(args),
        Some(Command::Check(args)) => check::run(args),
        Some(Command::Describe(args)) => describe::run(args),
        Some(Command::Guide) => Ok(terminal::print(ephapax::GUIDE.as_bytes()).map(|()| Status::Success)?),
        Some(Command::Parity(args)) => parity::run(args),
        Some(Command::Compile(args)) => compile::run(args),
        Some(Command::Repl(args)) => repl::run(args),
        Some(Command::Playground(args)) => playground::run(args),
        Some(Command::Completions { shell }) => completions(shell),
    }
}

fn parse_arguments() -> Result<Cli> {
    let mut words: Vec<OsString> = env::args_os().collect();
    loop {
        let cli = Cli::try_parse_from(&words)?;
        let argv = match &cli.command {
            Some(Command::Run(run)) => &run.argv,
            _ => &cli.run.argv,
        };
        let file_position = words.len() - argv.len();
        let Some((file, args)) = argv.split_first().filter(|_| words[file_position - 1] != "--") else {
            return Ok(cli);
        };
        if cli.command.is_none() && Command::has_subcommand(file) && !Path::new(file).is_file() {
            // Options came before a subcommand, so clap took that for the program to run.
            words[1..=file_position].rotate_right(1);
        } else if let Some(limit) = options::find_limit(args) {
            bail!(
                "`{limit}` comes after {file}, where it would set no limit\n  \
                 hint: put it before the file; to pass it to the program, write `ephapax -- FILE ARG...`"
            );
        } else {
            return Ok(cli);
        }
    }
}

fn completions(shell: clap_complete::Shell) -> Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "ephapax", &mut script);
    terminal::print(&script)?;
    Ok(Status::Success)
}
