//! What `ephapax parity` found, as text and as JSON.

use std::{collections::BTreeMap, fmt, io, path::PathBuf};

use ephapax::{
    Backend, Error, FailureKind, Result,
    parity::{Parting, Verdict},
    record::Mismatch,
};
use serde::{Serialize, Serializer};

use crate::terminal::Status;

/// The comparison of one program.
pub struct Finding {
    pub name: String,
    pub verdict: Result<Verdict>,
    /// Where it was written, if it was generated and failed.
    pub case: Option<io::Result<PathBuf>>,
}

#[derive(Default, Serialize)]
pub struct Summary {
    backends: Vec<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    seed: Option<u64>,
    pub programs: u64,
    agree: u64,
    differ: u64,
    undecided: u64,
    failed: u64,
    /// Of the programs that agree.
    endings: BTreeMap<&'static str, u64>,
    /// The programs that do not, in order.
    #[serde(serialize_with = "as_list")]
    findings: BTreeMap<u64, Entry>,
}

#[derive(Serialize)]
struct Entry {
    program: String,
    verdict: &'static str,
    message: String,
    backends: Vec<&'static str>,
    mismatches: Vec<Mismatch>,
    parting: Option<Parting>,
    case: Option<String>,
    #[serde(skip)]
    status: Status,
}

fn as_list<S: Serializer>(findings: &BTreeMap<u64, Entry>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(findings.values())
}

fn ending(kind: Option<FailureKind>) -> &'static str {
    match kind {
        None => "ok",
        Some(FailureKind::Refused | FailureKind::Arguments) => "refused",
        Some(FailureKind::Depth) => "depth limit",
        Some(FailureKind::Memory) => "memory limit",
        Some(FailureKind::Fuel) => "fuel limit",
        Some(FailureKind::Output) => "output limit",
        Some(_) => "runtime error",
    }
}

impl Summary {
    pub fn new(backends: &[Backend], seed: Option<u64>) -> Summary {
        Summary { backends: backends.iter().map(|backend| backend.name()).collect(), seed, ..Summary::default() }
    }

    pub fn add(&mut self, index: u64, Finding { name, verdict, case }: Finding) {
        self.programs += 1;
        let (count, word, status) = match &verdict {
            Ok(Verdict::Agree(run)) => {
                self.agree += 1;
                *self.endings.entry(ending(run.failure_kind())).or_default() += 1;
                return;
            }
            Ok(Verdict::Undecided(_)) => (&mut self.undecided, "undecided", Status::ProgramFault),
            Ok(Verdict::Differ(_)) => (&mut self.differ, "differ", Status::Internal),
            Err(Error::Read { .. }) => (&mut self.failed, "failed", Status::Usage),
            Err(_) => (&mut self.failed, "failed", Status::Internal),
        };
        *count += 1;
        let mut message = verdict.as_ref().map_or_else(|error| format!("{error}\n"), Verdict::to_string);
        match &case {
            Some(Ok(path)) => message += &format!("  shrunk to {}\n", path.display()),
            Some(Err(error)) => message += &format!("  cannot write the shrunk program: {error}\n"),
            None => {}
        }
        let case = case.and_then(io::Result::ok).map(|path| path.display().to_string());
        let (backends, mismatches, parting) = match verdict {
            Ok(Verdict::Differ(found)) => (found.backends.map(Backend::name).into(), found.mismatches, found.parting),
            _ => Default::default(),
        };
        let entry = Entry { program: name, verdict: word, message, backends, mismatches, parting, case, status };
        self.findings.insert(index, entry);
    }

    pub fn agreed(&self) -> u64 {
        self.agree
    }

    pub fn status(&self) -> Status {
        self.findings.values().map(|entry| entry.status).max().unwrap_or(Status::Success)
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.findings.values().try_for_each(|entry| writeln!(f, "{}: {}", entry.program, entry.message))?;
        let noun = if self.programs == 1 { "program" } else { "programs" };
        let series = self.seed.map(|seed| format!(" of seed {seed}")).unwrap_or_default();
        write!(f, "{} {noun}{series} on {}: {} agree", self.programs, self.backends.join(", "), self.agree)?;
        let others = [(self.differ, "differ"), (self.undecided, "undecided"), (self.failed, "failed")];
        others.iter().filter(|(count, _)| *count > 0).try_for_each(|(count, word)| write!(f, ", {count} {word}"))?;
        writeln!(f)?;
        let mut endings: Vec<_> = self.endings.iter().collect();
        endings.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
        endings.into_iter().try_for_each(|(ending, &count)| {
            writeln!(f, "  {ending:<14}{count:>9}{:>7.1}%", 100.0 * count as f64 / self.programs as f64)
        })
    }
}
