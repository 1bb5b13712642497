//! A run or a session as bytes, and the ways back.

use ephapax_session::{
    File, Goal,
    record::{self, PendingCall},
};

use crate::{Error, Handles, Instance, Program, Result, Run, Sandbox, Source};

/// A run that waits for its host, or a session, in a form that any backend, binding and later release can go on from.
///
/// It holds the source, the arguments, the input and every host call with its reply. Going on runs the program again up
/// to where it was, with those replies and with its output muted.
///
/// ```
/// use ephapax::{Answer, Host, Progress, Sandbox, Suspended, Untyped};
///
/// let host = Host::new().function("approve", |_cents: i64| Answer::<bool>::Later("mail 17".into()));
/// let sandbox = Sandbox::new().host(host);
/// let program = sandbox.compile("fn pay(cents: I64): I64 = if approve(cents) then cents else 0")?;
/// let Progress::Suspended(suspended) = program.instance().start("pay", (900,))?.finish()? else { panic!() };
/// let bytes = suspended.to_bytes();
///
/// let suspended = Suspended::from_bytes(&bytes)?;
/// let [call] = &suspended.pending()[..] else { panic!() };
/// assert_eq!((&*call.function, &*call.args, &*call.ticket), ("approve", "[900]", "mail 17"));
/// let mut run = sandbox.resume(&suspended)?;
/// run.reply(call.number, Untyped::of(&true))?;
/// run.finish()?;
/// assert_eq!(run.result::<i64>()?, 900);
/// # Ok::<(), ephapax::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Suspended(pub(crate) record::Suspended);

impl Suspended {
    /// The bytes are JSON.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.to_bytes()
    }

    /// Any bytes are safe to give it. But whoever can write them chooses the program, the earlier replies, and what the
    /// host's `restore` functions get, so keep them as you would the program.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        record::Suspended::from_bytes(bytes).map(Suspended).map_err(Error::Resume)
    }

    /// The calls that have no reply yet, oldest first.
    pub fn pending(&self) -> Vec<PendingCall> {
        self.0.pending()
    }

    /// Whether it is a session, and not a run of a program.
    pub fn is_session(&self) -> bool {
        self.0.build.is_none()
    }
}

impl Sandbox {
    /// Brings a suspended run back to where it was, under this sandbox's limits and with its host functions.
    ///
    /// After an error nothing has happened, and the run can be tried again. After success its resources are live again, so
    /// resume it only once.
    pub fn resume(&self, suspended: &Suspended) -> Result<Run> {
        self.instance_for(suspended)?.resume(suspended)
    }

    /// Compiles the program of a suspended run, so that the instance can be given grants before [`Instance::resume`].
    pub fn instance_for(&self, suspended: &Suspended) -> Result<Instance> {
        let (Some(build), Some(run)) = (&suspended.0.build, suspended.0.waiting()) else {
            return Err(Error::Resume("it is a session, and not a run of a program".into()));
        };
        let File { name, bytes } = (&run.script.source).into();
        let modules = run.script.modules.iter().map(|(name, source)| (name.clone(), source.into()));
        let source = Source::new(name, bytes).module_files(modules);
        if build.shares_constants {
            return Ok(
                Program::compile_with_data(self, &source, build.function.clone(), build.data.clone())?.instance()
            );
        }
        let goal = build.function.clone().map_or(Goal::Library, Goal::Function);
        Instance::compile(self, source, if build.expression { Goal::Expression } else { goal })
    }

    /// Ends a suspended run or session that will not go on: its resources are restored and dropped, newest first.
    pub fn abandon(&self, suspended: &Suspended) -> Result<()> {
        Handles::new(self.host.clone()).restore(&suspended.0.host).map_err(|error| Error::Resume(format!("{error:#}")))
    }
}
