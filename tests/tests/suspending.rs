//! Runs and sessions that become bytes, and go on elsewhere.

use std::{
    env, fs,
    io::{BufRead, BufReader, Write},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use ephapax::{
    Answer, Backend, Borrowed, Error, Host, Limits, Owned, Progress, Report, Resource, Run, RunOwner, Sandbox, Source,
    Step, Suspended, Untyped,
};
use ephapax_tests::case::backends;

/// Where every effect is written as it happens.
#[derive(Clone)]
struct Effects(PathBuf);

impl Effects {
    fn note(&self, effect: String) {
        writeln!(fs::OpenOptions::new().create(true).append(true).open(&self.0).unwrap(), "{effect}").unwrap();
    }

    fn all(&self) -> Vec<String> {
        fs::read_to_string(&self.0).unwrap_or_default().lines().map(String::from).collect()
    }
}

struct Cart {
    id: i32,
    /// Unless it has been paid or saved, dropping it is an effect.
    open: Option<Effects>,
}

impl Resource for Cart {
    const NAME: &str = "Cart";
}

impl Drop for Cart {
    fn drop(&mut self) {
        self.open.iter().for_each(|effects| effects.note(format!("abandon {}", self.id)));
    }
}

fn verdict(n: i32) -> i32 {
    n % 7
}

/// Unless it is `patient`, it answers every approval at once.
fn host(effects: &Effects, patient: bool) -> Host {
    let [fetched, approved, opened, paid, restored] = [(); 5].map(|()| effects.clone());
    Host::new()
        .async_function("fetch", move |n: i32| {
            fetched.note(format!("fetch {n}"));
            async move { n % 1000 * 3 + 1 }
        })
        .function("approve", move |n: i32| {
            approved.note(format!("approve {n}"));
            if patient { Answer::Later(n.to_string()) } else { Answer::Now(verdict(n)) }
        })
        .function("open", move |id: i32| {
            opened.note(format!("open {id}"));
            Owned(Cart { id, open: Some(opened.clone()) })
        })
        .function("peek", |cart: Borrowed<Cart>| cart.id)
        .function("pay", move |mut cart: Owned<Cart>| {
            cart.open = None;
            paid.note(format!("pay {}", cart.id));
        })
        .persist(
            Cart::NAME,
            |mut cart: Cart| {
                anyhow::ensure!(cart.id != 13, "it is unlucky");
                cart.open = None;
                Ok(cart.id.to_string())
            },
            move |saved| Ok(Cart { id: saved.parse()?, open: Some(restored.clone()) }),
        )
}

fn sandbox(backend: Backend, effects: &Effects, patient: bool) -> Sandbox {
    Sandbox::new().backend(backend).limits(Limits { time: None, ..Limits::default() }).host(host(effects, patient))
}

fn scratch() -> (tempfile::TempDir, Effects) {
    let folder = tempfile::tempdir().unwrap();
    let effects = Effects(folder.path().join("effects"));
    (folder, effects)
}

fn suspension(progress: ephapax::Result<Progress>) -> Suspended {
    let Ok(Progress::Suspended(suspended)) = progress else { panic!("{progress:?}") };
    Suspended::from_bytes(&suspended.to_bytes()).unwrap()
}

/// Answers the newest approval, and runs on.
fn approve_one(mut run: Run<impl RunOwner>, suspended: &Suspended) -> Progress {
    let call = suspended.pending().pop().unwrap();
    run.reply(call.number, Untyped::of(&verdict(call.ticket.parse().unwrap()))).unwrap();
    run.finish().unwrap()
}

fn script(seed: u64) -> String {
    let mut rng = fastrand::Rng::with_seed(seed);
    let steps = [
        "let n = fetch(n)",
        "let n = n + approve(n)",
        "println(n); IO.eprintln(TABLE[n % 50])",
        "let n = List.sum(Task.map([n, 2, 3], fn(i) => fetch(i) + approve(i)))",
        "let early = Task.start(fn() => open(fetch(n) + 100)); let n = n + approve(1); pay(Task.wait(early))",
        "let next = open(n + 100); let n = approve(peek(&cart)) + n; pay(cart); let cart = next",
        "let n = n + String.len(IO.read_line())",
    ];
    let body: String = (0..8).map(|_| format!("  {}\n", steps[rng.usize(..steps.len())])).collect();
    let ending = if seed % 3 == 2 { "n / (approve(0) * n)" } else { "n + approve(0)" };
    format!(
        "let TABLE = List.init(50, to_string)\nfn main(): I32 {{\n  let (n, cart) = (5, open(1))\n{body}  let n = {ending}\n  pay(cart)\n  n\n}}"
    )
}

const INPUT: &[u8] = b"one\nand two\n";

/// One process of the test below, which takes the run to its next suspension and waits to be killed.
#[test]
#[ignore = "another test starts it"]
fn process() {
    let Some(folder) = env::var_os("SUSPENDING_FOLDER").map(PathBuf::from) else { return };
    let backend = env::var("SUSPENDING_BACKEND").unwrap().parse().unwrap();
    let sandbox = sandbox(backend, &Effects(folder.join("effects")), true);
    let progress = match fs::read(folder.join("suspended")) {
        Err(_) => {
            let program = sandbox.compile(fs::read_to_string(folder.join("source")).unwrap()).unwrap();
            program.instance().stdin(INPUT).start_main().unwrap().finish().unwrap()
        }
        Ok(bytes) => {
            let suspended = Suspended::from_bytes(&bytes).unwrap();
            // The first read takes all of the input.
            let input = if String::from_utf8_lossy(&bytes).contains("and two") { &[] } else { INPUT };
            approve_one(sandbox.instance_for(&suspended).unwrap().stdin(input).resume(&suspended).unwrap(), &suspended)
        }
    };
    match progress {
        Progress::Suspended(suspended) => fs::write(folder.join("suspended"), suspended.to_bytes()),
        Progress::Done(report) => fs::write(folder.join("report"), serde_json::to_string(&report).unwrap()),
    }
    .unwrap();
    println!("\nstored");
    loop {
        thread::park();
    }
}

fn run_and_kill(folder: &Path, backend: Backend) {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", "process", "--ignored", "--nocapture"]).stdout(Stdio::piped());
    let mut child =
        command.env("SUSPENDING_FOLDER", folder).env("SUSPENDING_BACKEND", backend.to_string()).spawn().unwrap();
    let has_stored = BufReader::new(child.stdout.take().unwrap()).lines().any(|line| line.unwrap() == "stored");
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(has_stored);
}

#[test]
fn a_process_that_is_killed_at_every_suspension_gives_the_unbroken_run() {
    let mut suspensions = 0;
    for seed in 0..6 {
        let ((_folder, unbroken), (folder, effects), source) = (scratch(), scratch(), script(seed));
        let program = sandbox(Backend::Native, &unbroken, false).compile(&source).unwrap();
        let expected = serde_json::to_string(&program.instance().stdin(INPUT).run().unwrap()).unwrap();

        fs::write(folder.path().join("source"), &source).unwrap();
        let report = backends().iter().cycle().find_map(|&backend| {
            suspensions += 1;
            run_and_kill(folder.path(), backend);
            fs::read_to_string(folder.path().join("report")).ok()
        });
        assert_eq!(report.unwrap(), expected, "{source}");
        assert_eq!(effects.all(), unbroken.all(), "{source}");
    }
    assert!(suspensions > 30);
}

const ORDER: &str = r#"import prices
fn order(id: I32, extra: I32): I32 {
  let cart = open(id)
  println("before")
  let total = prices.double(fetch(id)) + approve(id) + extra
  println("after")
  pay(cart)
  total
}"#;

fn order_source(text: &str) -> Source {
    Source::from(text).module("prices", "fn double(n: I32): I32 = 2 * n")
}

fn suspended_order(sandbox: &Sandbox, id: i32) -> ephapax::Result<Progress> {
    sandbox.compile(order_source(ORDER))?.with_data("order", (1000,))?.instance().start("order", (id,))?.finish()
}

fn done(progress: Progress) -> Report {
    let Progress::Done(report) = progress else { panic!("{progress:?}") };
    report
}

#[test]
fn version_1_goes_on() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("suspended/version-1.json");
    let suspended = Suspended::from_bytes(&fs::read(path).unwrap()).unwrap();
    for &backend in backends() {
        let (_folder, effects) = scratch();
        let report = done(approve_one(sandbox(backend, &effects, true).resume(&suspended).unwrap(), &suspended));
        assert_eq!((report.outcome.result.as_deref(), &*report.stdout), (Some("1030"), "before\nafter\n"));
        assert_eq!(effects.all(), ["pay 4"]);
    }
}

#[test]
fn streamed_output_is_not_repeated() {
    let (folder, effects) = scratch();
    let (sandbox, path) = (sandbox(backends()[0], &effects, true), folder.path().join("output"));
    let output = || fs::OpenOptions::new().create(true).append(true).open(&path).unwrap();
    let program = sandbox.compile(order_source(ORDER)).unwrap();
    let suspended = suspension(program.instance().stdout(output()).start("order", (4, 0)).unwrap().finish());
    assert_eq!(fs::read_to_string(&path).unwrap(), "before\n");
    done(approve_one(program.instance().stdout(output()).resume(&suspended).unwrap(), &suspended));
    assert_eq!(fs::read_to_string(&path).unwrap(), "before\nafter\n");
}

#[test]
fn input_that_was_supplied_but_not_yet_read_is_kept() {
    let (_folder, effects) = scratch();
    let sandbox = sandbox(backends()[0], &effects, true)
        .limits(Limits { time: Some(Duration::from_secs(120)), ..Limits::default() });
    let source = "fn main(): I32 = String.len(IO.read_line()) + approve(0) + String.len(IO.read_all())";
    let mut run = sandbox.prepare(source, "main").unwrap().start_main().unwrap();
    assert!(matches!(run.step().unwrap(), Step::Input));
    run.supply_input(b"line\n".repeat(40_000)).unwrap();
    let suspended = suspension(run.finish());
    assert_eq!(
        done(approve_one(sandbox.resume(&suspended).unwrap(), &suspended)).outcome.value.as_deref(),
        Some("199999")
    );
}

#[test]
fn the_time_before_a_start_or_a_reply_is_not_computing() {
    let (_folder, effects) = scratch();
    let (sandbox, time) = (sandbox(Backend::Native, &effects, true), Duration::from_secs(1));
    let program = sandbox.compile("fn main(): I32 = fetch(approve(fetch(0)))").unwrap();
    let instance = || program.instance().limits(Limits { time: Some(time), ..Limits::default() });
    let suspended = suspension(instance().start_main().unwrap().finish());
    let (mut started, resumed) = (instance().start_main().unwrap(), instance().resume(&suspended).unwrap());
    thread::sleep(time);
    suspension(started.finish());
    assert_eq!(done(approve_one(resumed, &suspended)).outcome.error, None);
}

#[test]
fn a_run_that_is_given_up_leaves_no_output() {
    let (_folder, effects) = scratch();
    let instance =
        sandbox(backends()[0], &effects, true).prepare("fn main(): I32 { println(1); fetch(1) }", "main").unwrap();
    let mut run = instance.start_main().unwrap();
    assert!(matches!(run.step().unwrap(), Step::Call(_)));
    assert_eq!(run.into_inner().run().unwrap().stdout, "1\n");
}

#[test]
fn a_replay_that_departs_stops_before_any_effect() {
    for &backend in backends() {
        let (_folder, effects) = scratch();
        let sandbox = sandbox(backend, &effects, true);
        let suspended = suspension(suspended_order(&sandbox, 4));
        let resume = |from: &str, to: &str| {
            let program = sandbox.compile(order_source(&ORDER.replace(from, to)))?.with_data("order", (1000,))?;
            program.instance().resume(&suspended)
        };
        for (from, to, cause) in [
            ("fetch(id)", "fetch(id + 1)", "no such call here: `fetch` with [5]"),
            ("\"before\"", "\"befoRe\"", "it prints something else"),
            ("approve(id)", "id / 0", "Division by zero"),
            ("println(\"before\")", "println(IO.read_line())", "it reads more input"),
        ] {
            let Err(Error::Resume(why)) = resume(from, to) else { panic!("{to}") };
            assert!(why.contains("departs from its record") && why.contains(cause), "{why}");
        }
        assert_eq!(effects.all(), ["open 4", "fetch 4", "approve 4"]);
        let mended = resume("\"after\"", "\"mended\"").unwrap();
        assert_eq!(done(approve_one(mended, &suspended)).stdout, "before\nmended\n");
    }
}

#[test]
fn each_handle_is_ended_once_however_it_goes() {
    let (_folder, effects) = scratch();
    let sandbox = sandbox(backends()[0], &effects, true);
    let ended = || effects.all().into_iter().filter(|effect| effect.starts_with("abandon")).collect::<Vec<_>>();
    sandbox.abandon(&suspension(suspended_order(&sandbox, 1))).unwrap();
    drop(sandbox.resume(&suspension(suspended_order(&sandbox, 2))).unwrap());
    let error = sandbox.compile(order_source(ORDER)).unwrap().call::<i32>("order", (3, 0)).unwrap_err();
    assert!(error.to_string().contains("cannot be suspended"), "{error}");
    assert_eq!(ended(), ["abandon 1", "abandon 2", "abandon 3"]);

    let three = "fn main() { let (a, b, c) = (open(12), open(13), open(14)); approve(0); pay(a); pay(b); pay(c) }";
    let unsaved = sandbox.prepare(three, "main").unwrap().start_main().unwrap().finish();
    assert!(matches!(&unsaved, Err(Error::Suspend(why)) if why.contains("unlucky")), "{unsaved:?}");
    assert_eq!(ended()[3..], ["abandon 13", "abandon 14", "abandon 12"]);

    let two = "fn main() { let (a, b) = (open(20), open(21)); approve(0); pay(a); pay(b) }";
    let bytes = suspension(sandbox.prepare(two, "main").unwrap().start_main().unwrap().finish()).to_bytes();
    let spoilt = String::from_utf8(bytes).unwrap().replace(r#""saved":"21""#, r#""saved":"x""#);
    assert!(matches!(sandbox.resume(&Suspended::from_bytes(spoilt.as_bytes()).unwrap()), Err(Error::Resume(_))));
    assert_eq!(ended().len(), 6);
}

#[test]
fn a_run_that_outgrows_its_journal_goes_on_but_cannot_be_suspended() {
    let (_folder, effects) = scratch();
    let sandbox = sandbox(backends()[0], &effects, true).limits(Limits { memory: 1 << 14, ..Limits::generous() });
    let source = "fn spin(n: I32): I32 = if n == 0 then 0 else { fetch(n); spin(n - 1) }  fn ask(n: I32): I32 = approve(spin(n))";
    let program = sandbox.compile(source).unwrap();
    done(program.instance().start("spin", (500,)).unwrap().finish().unwrap());
    let outgrown = program.instance().start("ask", (500,)).unwrap().finish();
    assert!(matches!(&outgrown, Err(Error::Suspend(why)) if why.contains("memory limit")), "{outgrown:?}");
}

#[test]
fn sessions_are_saved_between_inputs_and_within_one() {
    for (&first, &second) in backends().iter().zip(backends().iter().rev()) {
        let (_folder, effects) = scratch();
        let (here, there) = (sandbox(first, &effects, true), sandbox(second, &effects, true));
        let mut session = here.resumable_session().unwrap();
        session.load(order_source("import prices\nfn quadruple(n: I32): I32 = double(double(n))")).unwrap();
        for input in ["let a = open(1); let b = open(2)", "let n = fetch(2); println(n)", "unknown", "pay(a); n / 0"] {
            session.eval(input).unwrap();
        }
        let saved = Suspended::from_bytes(&session.suspend().unwrap().to_bytes()).unwrap();
        assert!(matches!(there.resume(&saved), Err(Error::Resume(_))));

        let mut session = there.session().unwrap().restore(&saved).unwrap();
        assert_eq!(session.eval("pay(a)").unwrap().outcome.status(), "refused");
        let waiting = suspension(session.start("let m = quadruple(n) + approve(10)").finish());

        let mut run = here.session().unwrap().resume(&waiting).unwrap();
        assert!(matches!(run.step().unwrap(), Step::Waiting(0)));
        run.reply(0, Untyped::of(&3)).unwrap();
        done(run.finish().unwrap());
        assert_eq!(run.into_inner().eval("pay(b); m").unwrap().outcome.value.as_deref(), Some("31"));
        assert_eq!(effects.all(), ["open 1", "open 2", "fetch 2", "pay 1", "approve 10", "pay 2"]);
    }
}

#[test]
fn damaged_bytes_give_errors_or_a_run() {
    let (_folder, effects) = scratch();
    let sandbox = sandbox(Backend::Native, &effects, true);
    let (bytes, mut rng) = (suspension(suspended_order(&sandbox, 4)).to_bytes(), fastrand::Rng::with_seed(1));
    let (mut refused, mut resumed) = (0, 0);
    for _ in 0..400 {
        let mut damaged = bytes.clone();
        let at = rng.usize(..damaged.len());
        damaged[at] = if damaged[at].is_ascii_digit() { rng.u8(b'0'..=b'9') } else { rng.alphanumeric() as u8 };
        match Suspended::from_bytes(&damaged).and_then(|suspended| sandbox.resume(&suspended)?.finish()) {
            Ok(_) => resumed += 1,
            Err(Error::Backend(fault)) => panic!("{fault}"),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 50 && resumed > 10, "{refused} {resumed}");
    let newer = br#"{"format":"ephapax-suspended","version":2}"#;
    assert!(Suspended::from_bytes(newer).unwrap_err().to_string().contains("version 2"));
}
