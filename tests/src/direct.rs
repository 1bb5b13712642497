//! A native session with no host around it: quick to run many times, and open to inspection.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ephapax::{
    backend::HostIo,
    generate::{ARGV, INPUT},
};
use ephapax_session::{
    Compile, Delivery, Environment, File, Goal, Limits, Outcome, Pause, Reply, Report, Request, Response, Run, Session,
    Stream, Task,
};

/// Why a session gave no outcome of a run.
#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    Refused {
        message: String,
        text: String,
    },
    /// It panicked, or a check of the checked build failed.
    Crashed(String),
}

/// Its runs get the arguments and the input of a generated program.
#[derive(Default)]
pub struct Direct {
    pub session: Session,
    io: HostIo,
}

impl Direct {
    pub fn compile(source: &str) -> Result<Direct, Fault> {
        Direct::open(source, Goal::Function("main".into()))
    }

    pub fn open(source: &str, goal: Goal) -> Result<Direct, Fault> {
        let mut direct = Direct::default();
        let compile = Compile { file: file(source), goal, environment: Environment::default() };
        match direct.converse(Request::Compile(compile))? {
            Response::Done(Outcome { error: Some(failure), .. }) => {
                Err(Fault::Refused { message: failure.message, text: failure.text })
            }
            _ => Ok(direct),
        }
    }

    /// Another session, which has loaded what this one exports.
    #[allow(unsafe_code)]
    pub fn reloaded(mut self) -> Result<Direct, Fault> {
        let Response::Exported(exported) = self.converse(Request::Export)? else { unreachable!("it has a program") };
        let mut other = Direct::default();
        // SAFETY: a session has just exported it.
        match unsafe { other.session.load(&exported.0, Limits::default().memory) } {
            Response::Invalid(why) => Err(Fault::Crashed(why)),
            _ => Ok(other),
        }
    }

    /// With a `slice`, the run pauses and goes on each time that it has used so much fuel.
    pub fn run(&mut self, task: Task, limits: Limits, slice: Option<u64>) -> Result<Report, Fault> {
        let run =
            Run { task, limits, argv: ARGV.map(String::from).into(), delivery: Delivery::Report, slice, fresh: false };
        let Response::Done(outcome) = self.converse(Request::Run(run))? else { unreachable!("a run ends in `Done`") };
        let [stdout, stderr] = [Stream::Stdout, Stream::Stderr].map(|stream| self.io.take(stream));
        Ok(Report { outcome, stdout, stderr })
    }

    fn converse(&mut self, mut request: Request) -> Result<Response, Fault> {
        let mut input = INPUT;
        loop {
            let response = catch_unwind(AssertUnwindSafe(|| self.session.handle(request, &mut self.io)));
            let panicked = |panic: Box<dyn std::any::Any + Send>| {
                let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
                Fault::Crashed(text.unwrap_or_default().to_owned())
            };
            request = Request::Reply(match response.map_err(panicked)? {
                Response::Invalid(why) => return Err(Fault::Crashed(why)),
                Response::Paused(Pause::Modules(names)) => {
                    Reply::Modules(names.iter().map(|name| module(name)).collect())
                }
                Response::Paused(Pause::Input) => Reply::Input(std::mem::take(&mut input).into()),
                Response::Paused(_) => Reply::Continue,
                response => return Ok(response),
            });
        }
    }
}

/// The only one that there is holds the time zones.
fn module(name: &str) -> Option<File> {
    static ZONES: std::sync::LazyLock<String> = std::sync::LazyLock::new(ephapax_zones::database);
    (name == ephapax_zones::MODULE).then(|| file(&ZONES))
}

pub fn file(source: &str) -> File {
    File { name: ARGV[0].into(), bytes: source.into() }
}
