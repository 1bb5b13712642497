//! How two whole runs of one script differ, in more respects than a record keeps.

use ephapax_session::record::Mismatches;

use super::{Mismatch, Recording};

impl Recording {
    /// Compares all that can be observed of two runs.
    pub(crate) fn mismatches(&self, other: &Recording) -> Vec<Mismatch> {
        let (runs, mut found) = ([self, other], Mismatches::default());
        let failures = runs.map(|run| run.outcome.error.as_ref());
        found.compare_endings([&self.ending(), &other.ending()], true);
        found.compare("host calls", runs.map(|run| &run.script.host.calls));
        found.compare("warnings", runs.map(|run| &run.warnings));
        found.compare("diagnostics", failures.map(|failure| failure.map_or(&[][..], |failure| &failure.diagnostics)));
        found.compare("trace", failures.map(|failure| failure.map_or(&[][..], |failure| &failure.trace)));
        if found.0.is_empty() {
            found.compare("error text", failures.map(|failure| failure.map(|failure| &failure.text)));
        }
        found.0
    }
}
