//! Programs that state their own results, in comment lines. A file with none is a module for others to import.
//!
//! | line | |
//! |---|---|
//! | `// out: TEXT` | one line of standard output; together they are the whole of it |
//! | `// trap: TEXT` | it fails, and standard error starts with `Runtime error: TEXT` |
//! | `// refused: E002` | it is refused with this code; `ownership` is any of E001 to E006, and `any` is any |
//! | `// mentions: TEXT` | standard error has this, in a warning or elsewhere |
//! | `// flags: …`, `// args: …` | the command's limits or `--call`, and the program's arguments |
//! | `// stdin: TEXT` | one line of input |

use std::{
    env, fs,
    io::Cursor,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use ephapax::{Backend, Delivery, Limits, Report, Sandbox, Source, Task};
use walkdir::WalkDir;

const KEYS: [&str; 7] = ["out", "trap", "refused", "mentions", "flags", "args", "stdin"];

pub struct Case {
    /// Its path from the root of the project, with the line if it stands in a page.
    pub name: String,
    pub source: Source,
    pub limits: Limits,
    /// The function that `--call` names.
    pub call: Option<String>,
    directives: Vec<(String, String)>,
}

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the tests are in the workspace")
}

/// Whether `EPHAPAX_FULL=1` asks for the slow tests at their full sizes.
pub fn is_full_run() -> bool {
    env::var_os("EPHAPAX_FULL").is_some_and(|value| value == "1")
}

/// Every backend, or only the native one while `EPHAPAX_SKIP_GUEST` leaves the others out of the build.
pub fn backends() -> &'static [Backend] {
    if ephapax::backend::wasm::GUEST.is_empty() { &[Backend::Native] } else { Backend::ALL }
}

/// The files with this extension under a path of the project, in order.
pub fn files(path: &str, extension: &str) -> Vec<PathBuf> {
    let entries = WalkDir::new(root().join(path)).sort_by_file_name().into_iter().flatten();
    entries.map(|entry| entry.into_path()).filter(|path| path.extension().is_some_and(|it| it == extension)).collect()
}

fn relative(path: &Path) -> String {
    path.strip_prefix(root()).unwrap_or(path).display().to_string()
}

impl Case {
    /// The cases under a folder of the project.
    pub fn in_folder(folder: &str) -> Result<Vec<Case>> {
        let read = |path: &PathBuf| Case::new(relative(path), Source::read(path)?, &fs::read(path)?);
        let cases: Vec<Case> = files(folder, "eph").iter().map(read).collect::<Result<_>>()?;
        Ok(cases.into_iter().filter(|case| !case.directives.is_empty()).collect())
    }

    /// The fenced `ephapax` blocks of a page. One that states no result must succeed and print nothing.
    pub fn in_page(page: &Path) -> Result<Vec<Case>> {
        let text = fs::read_to_string(page)?;
        let mut lines = (1..).zip(text.lines());
        let mut cases = Vec::new();
        while let Some((number, _)) = lines.find(|(_, line)| line.trim() == "```ephapax") {
            let block = lines.by_ref().map(|(_, line)| line).take_while(|line| line.trim() != "```");
            let block: String = block.flat_map(|line| [line, "\n"]).collect();
            cases.push(Case::from_text(&format!("{}:{number}", relative(page)), block.as_bytes())?);
        }
        Ok(cases)
    }

    pub fn from_text(name: &str, text: &[u8]) -> Result<Case> {
        Case::new(name.into(), Source::new("main.eph", text), text)
    }

    fn new(name: String, source: Source, text: &[u8]) -> Result<Case> {
        let directive = |line: &str| {
            let (key, value) = line.strip_prefix("// ")?.split_once(':')?;
            KEYS.contains(&key).then(|| (key.to_owned(), value.strip_prefix(' ').unwrap_or(value).to_owned()))
        };
        let directives = String::from_utf8_lossy(text).lines().filter_map(directive).collect();
        let mut case = Case { name, source, limits: Limits::generous(), call: None, directives };
        case.read_flags().with_context(|| format!("in the flags of {}", case.name))?;
        Ok(case)
    }

    fn read_flags(&mut self) -> Result<()> {
        let size = |text: &str| parse_size::Config::new().with_binary().parse_size(text);
        for pair in self.words("flags").chunks(2) {
            let [flag, value] = pair else { bail!("a flag lacks its value") };
            match flag.as_str() {
                "--depth" => self.limits.depth = value.parse()?,
                "--memory" => self.limits.memory = size(value)?,
                "--fuel" => self.limits.fuel = Some(value.parse()?),
                "--output" => self.limits.output = Some(size(value)?),
                "--timeout" => self.limits.time = Some(humantime::parse_duration(value)?),
                "--call" => self.call = Some(value.clone()),
                _ => bail!("a case cannot have {flag}"),
            }
        }
        Ok(())
    }

    /// The texts of the lines with this key.
    pub fn stated(&self, key: &str) -> impl Iterator<Item = &str> {
        self.directives.iter().filter(move |(it, _)| it == key).map(|(_, text)| text.as_str())
    }

    pub fn words(&self, key: &str) -> Vec<String> {
        self.stated(key).flat_map(str::split_whitespace).map(Into::into).collect()
    }

    pub fn lines(&self, key: &str) -> String {
        self.stated(key).flat_map(|line| [line, "\n"]).collect()
    }

    /// Runs it as `ephapax run` does. The report's `stderr` has the error and the warnings too.
    pub fn run(&self, backend: Backend) -> Result<Report> {
        let mut argv = [vec![self.source.name().into()], self.words("args")].concat();
        let task = self.call.clone().map_or(Task::Main, |name| Task::Call { name, args: argv.split_off(1) });
        let sandbox = Sandbox::new().backend(backend).limits(self.limits);
        let (mut report, warnings) = match sandbox.prepare(&self.source, self.call.as_deref().unwrap_or("main")) {
            Ok(instance) => {
                let mut instance = instance.argv(argv).stdin(Cursor::new(self.lines("stdin")));
                (instance.execute(task, Delivery::Print)?, instance.warnings().to_vec())
            }
            Err(error) => (error.into_failure()?.into(), Vec::new()),
        };
        report.stderr.extend(report.outcome.error.iter().map(|failure| failure.text.as_str()));
        report.stderr.extend(warnings.into_iter().map(|warning| warning.text));
        Ok(report)
    }

    /// Fails if a run differs from what the case states.
    pub fn verify(&self, report: &Report) -> Result<()> {
        let Report { outcome, stdout, stderr } = report;
        let expected = ["refused", "trap"].into_iter().find(|key| self.stated(key).next().is_some()).unwrap_or("ok");
        ensure!(outcome.status() == expected, "the status is {}, not {expected}:\n{stderr}", outcome.status());
        ensure!(*stdout == self.lines("out"), "it printed\n{stdout:.2000}\nand not\n{:.2000}", self.lines("out"));
        for text in self.stated("mentions") {
            ensure!(stderr.contains(text), "`{text}` is not mentioned in:\n{stderr}");
        }
        for text in self.stated("trap") {
            ensure!(stderr.starts_with(&format!("Runtime error: {text}")), "the error is not `{text}`:\n{stderr}");
        }
        for code in self.stated("refused") {
            let errors = outcome.error.iter().flat_map(|failure| &failure.diagnostics).filter(|it| !it.warning);
            let found = errors.filter(|error| !error.labels.is_empty()).any(|error| match code {
                "any" => true,
                "ownership" => error.code.as_str() <= "E006",
                code => error.code == code,
            });
            ensure!(found, "there is no error {code} with a place in:\n{stderr}");
        }
        Ok(())
    }

    /// Runs it on every backend, gives each report to `verify`, and checks that they are the same.
    pub fn check_with(&self, verify: impl Fn(&Report) -> Result<()>) -> Result<()> {
        let mut first: Option<Report> = None;
        for &backend in backends() {
            let backend = match (backend, &first) {
                (Backend::Auto, Some(first)) => ephapax::parity::forced_switch(first.outcome.usage.fuel),
                _ => backend,
            };
            let report = self.run(backend).and_then(|report| verify(&report).map(|()| report));
            let report = report.with_context(|| format!("on {backend:?}"))?;
            let first = first.get_or_insert_with(|| report.clone());
            ensure!(
                report == *first || self.limits.time.is_some(),
                "{backend} differs:\n{report:#?}\nfrom\n{first:#?}"
            );
        }
        Ok(())
    }

    pub fn check(&self) -> Result<()> {
        self.check_with(|report| self.verify(report))
    }
}
