//! The `ephapax` command. Each subcommand has a file, with its arguments and a `run` that gives the exit status.

mod backstop;
mod check;
mod compile;
mod each;
mod eval;
mod options;
mod parity;
mod playground;
mod repl;
mod replay;
mod run;
mod terminal;

use std::{env, path::Path, process::ExitCode};

use clap::{CommandFactory, Parser, Subcommand};
use terminal::Status;

const EXAMPLES: &str = "\
Examples:
  ephapax report.eph 2024 < sales.txt           Run a program, with an argument and input
  ephapax eval 'List.sort([3, 1, 2])'           Evaluate an expression
  ephapax --timeout 2s --memory 64MiB --output 1MiB bot.eph
                                                Run a program that you do not trust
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
    let cli = parse_arguments();
    let result = match cli.command {
        None if cli.run.is_empty() => repl::run(repl::Args { options: cli.run.options }),
        None => run::run(cli.run),
        Some(Command::Run(args)) => run::run(args),
        Some(Command::Eval(args)) => eval::run(args),
        Some(Command::Check(args)) => check::run(args),
        Some(Command::Parity(args)) => parity::run(args),
        Some(Command::Compile(args)) => compile::run(args),
        Some(Command::Repl(args)) => repl::run(args),
        Some(Command::Playground(args)) => playground::run(args),
        Some(Command::Completions { shell }) => completions(shell),
    };
    result.unwrap_or_else(|error| terminal::explain(&error)).into()
}

/// Options may also come before a subcommand, which clap then takes for the program to run.
fn parse_arguments() -> Cli {
    let mut words: Vec<_> = env::args_os().collect();
    let cli = Cli::parse_from(&words);
    match cli.run.argv.first() {
        Some(first) if Command::has_subcommand(first) && !Path::new(first).is_file() => {
            let place = words.len() - cli.run.argv.len();
            words[1..=place].rotate_right(1);
            Cli::parse_from(words)
        }
        _ => cli,
    }
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "ephapax", &mut script);
    terminal::print(&script)?;
    Ok(Status::Success)
}
