//! Random well-typed programs, to test the evaluator with.
//!
//! ```
//! let program = ephapax::generate::Generated::new(7, 0);
//! assert_eq!(program.source(), ephapax::generate::Generated::new(7, 0).source());
//! ```

mod arithmetic;
mod calls;
mod control;
mod conversions;
mod declarations;
mod exprs;
mod generator;
mod large;
mod library;
mod linear;
mod marked;
mod opaque;
mod patterns;
mod pipelines;
mod scalars;
mod shrink;
mod types;
mod updates;
mod values;

use std::time::Duration;

use fastrand::Rng;
use generator::{Generator, Goal, Helper, Variable};

use crate::{Limits, Source, parity::Trial};

/// The standard input of every generated program.
pub const INPUT: &str = "first line\n\nthe third, with é\n";

/// The path and the arguments of every generated program.
pub const ARGV: [&str; 3] = ["generated.eph", "one", "the-second-é"];

/// What most programs run under. A few need more, and then test that limit.
const ROOMY: Limits = Limits { depth: 1000, memory: 1 << 20, fuel: Some(50_000), output: Some(1 << 16), time: None };

/// A program that passes the checks, with limits under which it ends soon.
#[derive(Clone, Debug)]
pub struct Generated {
    marked: String,
    /// For each type that the marks name, its simplest expression.
    simplest: Vec<String>,
    limits: Limits,
}

impl Generated {
    /// The program of this `index` in the series of `seed`. A release always makes the same one.
    pub fn new(seed: u64, index: u64) -> Generated {
        let start = Rng::with_seed(seed).u64(..) ^ Rng::with_seed(!index).u64(..);
        let mut generator = Generator::new(Rng::with_seed(start), library::standard());
        let marked = generator.program();
        let simplest = generator.marked_types.iter().map(|ty| generator.simplest(ty)).collect();
        Generated { marked, simplest, limits: random_limits(&mut generator.rng) }
    }

    pub fn source(&self) -> String {
        marked::render(&self.marked)
    }

    /// For about one program in eight, one of them is tight.
    pub fn limits(&self, time: Option<Duration>) -> Limits {
        Limits { time, ..self.limits }
    }

    /// A run of a generated `source`, with [`ARGV`] and [`INPUT`].
    pub fn trial(source: &str) -> Trial {
        Trial::new(Source::new(ARGV[0], source)).argv(ARGV).stdin(INPUT.as_bytes())
    }

    /// The program as a test case that expects this output, and then this value or runtime error.
    pub fn case(&self, stdout: &str, ending: Result<&str, &str>) -> String {
        let Limits { depth, memory, fuel, output, .. } = self.limits;
        let (fuel, output) = (fuel.unwrap_or(u64::MAX), output.unwrap_or(u64::MAX));
        let mut case = self.source();
        let needs = (case.contains("Argv."), case.contains("IO."));
        case += &format!("\n// flags: --depth {depth} --memory {memory} --fuel {fuel} --output {output}\n");
        let mut state =
            |directive: &str, text: &str| text.lines().for_each(|line| case += &format!("// {directive}: {line}\n"));
        state("args", &if needs.0 { ARGV[1..].join(" ") } else { String::new() });
        state("stdin", if needs.1 { INPUT } else { "" });
        state(
            "out",
            &[stdout, ending.ok().filter(|value| !matches!(*value, "()" | "Ok(())")).unwrap_or_default()].concat(),
        );
        state("trap", ending.err().and_then(|message| message.lines().next()).unwrap_or_default());
        case
    }

    /// Copies of the source, each with one small change that breaks a rule of ownership.
    pub fn breaches(&self) -> impl Iterator<Item = String> {
        marked::regions(&self.marked).into_iter().filter_map(|region| match region.role {
            marked::Role::Breakable(broken) => Some(marked::render(&region.replaced(&self.marked, broken))),
            _ => None,
        })
    }

    /// A small program whose source `still_fails`. It is also asked about sources that do not pass the checks.
    pub fn shrink(self, mut still_fails: impl FnMut(&str) -> bool) -> Generated {
        Generated { marked: shrink::shrink(self.marked, &self.simplest, &mut still_fails), ..self }
    }
}

fn random_limits(rng: &mut Rng) -> Limits {
    let kind = rng.u8(..32);
    let mut up_to = |bits: u32| rng.u64(..1 << bits) >> rng.u32(..4);
    match kind {
        0 => Limits { fuel: Some(up_to(10)), ..ROOMY },
        1 => Limits { memory: 800 + up_to(12), ..ROOMY },
        2 => Limits { depth: up_to(3) as u32 + 1, ..ROOMY },
        3 => Limits { output: Some(up_to(8)), ..ROOMY },
        _ => ROOMY,
    }
}
