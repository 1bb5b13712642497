//! Parity of generated programs.

use std::{
    fs,
    io::Write,
    mem,
    path::{Path, PathBuf},
    sync::atomic::{AtomicUsize, Ordering},
    time::Duration,
};

use ephapax::{
    Error, Result,
    generate::Generated,
    parity::{Parity, Verdict},
};

use super::summary::Finding;

/// Shrinking is slow, and one fault makes many programs fail.
const MOST_CASES: usize = 5;

pub struct Series<'folder> {
    parity: Parity,
    seed: u64,
    time: Option<Duration>,
    folder: &'folder Path,
    failures: AtomicUsize,
}

impl<'folder> Series<'folder> {
    pub fn new(parity: Parity, seed: u64, time: Option<Duration>, folder: &'folder Path) -> Self {
        Series { parity, seed, time, folder, failures: AtomicUsize::new(0) }
    }

    pub fn check(&self, index: u64) -> Finding {
        let (name, program) = (format!("generated-{}-{index}", self.seed), Generated::new(self.seed, index));
        let parity = self.parity.clone().limits(program.limits(self.time)).bisects(false);
        let verdict = judge(&parity, &program.source());
        let failed = matches!(verdict, Ok(Verdict::Differ(_)) | Err(_));
        if !failed || self.failures.fetch_add(1, Ordering::Relaxed) >= MOST_CASES {
            return Finding { name, verdict, case: None };
        }
        let small = program.shrink(|source| fails_alike(&verdict, &judge(&parity, source)));
        let verdict = judge(&parity.bisects(true), &small.source());
        Finding { case: Some(self.write_case(&name, &small, &verdict)), name, verdict }
    }

    /// The case expects what the first backend did, which a reader must confirm.
    fn write_case(&self, name: &str, program: &Generated, verdict: &Result<Verdict>) -> std::io::Result<PathBuf> {
        let case = match verdict {
            Ok(Verdict::Differ(difference)) => {
                let run = &difference.runs[0];
                let ending = run.outcome.error.as_ref().map(|failure| &*failure.message);
                let ending = ending.map_or(Ok(run.outcome.value.as_deref().unwrap_or("()")), Err);
                program.case(&String::from_utf8_lossy(&run.stdout), ending)
            }
            _ => program.case("", Ok("()")),
        };
        let path = self.folder.join(name).with_extension("eph");
        fs::create_dir_all(self.folder)?;
        // A case from an earlier run may have been edited since.
        fs::File::create_new(&path)?.write_all(case.as_bytes()).map(|()| path)
    }
}

/// A generated program is well typed, so its refusal is a failure even if every backend refuses it.
fn judge(parity: &Parity, source: &str) -> Result<Verdict> {
    match parity.check(Generated::trial(source))? {
        Verdict::Agree(run) if run.outcome.status() == "refused" => {
            Err(run.outcome.error.map_or_else(|| Error::Backend("a refusal has no reason".into()), Error::from))
        }
        verdict => Ok(verdict),
    }
}

fn fails_alike(first: &Result<Verdict>, next: &Result<Verdict>) -> bool {
    match (first, next) {
        (Ok(first), Ok(next)) => mem::discriminant(first) == mem::discriminant(next),
        (Err(first), Err(next)) => first.failure().map(|it| &it.message) == next.failure().map(|it| &it.message),
        _ => false,
    }
}
