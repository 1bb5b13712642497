//! What the fuzz targets share: a session that must answer every sound request.

use ephapax_session::{
    Compile, Delivery, Environment, File, Goal, Interrupt, Io, Limits, Outcome, Pause, Reply, Request, Response, Run,
    Session, Stream, Task,
};

/// Small enough that every run ends within milliseconds.
pub const LIMITS: Limits = Limits { depth: 500, memory: 1 << 20, fuel: Some(100_000), output: Some(1 << 16) };

/// Drops the output, and never interrupts: work that no limit bounds shows as a hang.
pub struct Silent;

impl Io for Silent {
    fn write(&mut self, _: Stream, _: &[u8]) {}

    fn interrupted(&mut self) -> Option<Interrupt> {
        None
    }
}

pub fn file(bytes: &[u8]) -> File {
    File { name: "fuzz.eph".into(), bytes: bytes.into() }
}

/// The lower of each limit and that in [`LIMITS`].
pub fn bounded(limits: Limits) -> Limits {
    let lower = |a: Option<u64>, b: Option<u64>| a.into_iter().chain(b).min();
    Limits {
        depth: limits.depth.min(LIMITS.depth),
        memory: limits.memory.min(LIMITS.memory),
        fuel: lower(limits.fuel, LIMITS.fuel),
        output: lower(limits.output, LIMITS.output),
    }
}

/// Sends a request, and has `answer` reply to each pause. A failed heap check is an `Invalid` response, and panics.
pub fn converse(session: &mut Session, mut request: Request, mut answer: impl FnMut(Pause) -> Reply) -> Response {
    loop {
        match session.handle(request, &mut Silent) {
            Response::Paused(pause) => request = Request::Reply(answer(pause)),
            Response::Invalid(why) => panic!("{why}"),
            response => return response,
        }
    }
}

/// The replies of a host that has nothing to give.
pub fn nothing(pause: Pause) -> Reply {
    match pause {
        Pause::Modules(names) => Reply::Modules(vec![None; names.len()]),
        Pause::Input => Reply::Input(Vec::new()),
        Pause::Slice { .. } => Reply::Continue,
        _ => Reply::Fail("there is no answer".into()),
    }
}

/// `None` if the program is refused.
pub fn compile(source: &[u8], goal: Goal, environment: Environment) -> Option<Session> {
    let mut session = Session::default();
    let response = converse(&mut session, Request::Compile(Compile { file: file(source), goal, environment }), nothing);
    matches!(response, Response::Compiled(_)).then_some(session)
}

pub fn request(task: Task) -> Request {
    Request::Run(Run { task, limits: LIMITS, argv: Vec::new(), delivery: Delivery::Report, slice: None, fresh: false })
}

pub fn run(session: &mut Session, task: Task) -> Outcome {
    match converse(session, request(task), nothing) {
        Response::Done(outcome) => outcome,
        other => panic!("a run ended in {other:?}"),
    }
}
