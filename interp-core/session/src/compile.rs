//! Takes a file through the checker, the lowerer and the linker, pausing for the modules that it imports.

use alloc::{boxed::Box, format, string::String, vec, vec::Vec};

use ephapax_compiler::{
    check::{self, Checked, Checker, Unit, UnitKind},
    diagnostic::{Code, Diagnostic, Diagnostics, Style},
    lower::{Lowerer, Mode, Refusal},
    typed::FunctionId,
};
use ephapax_runtime::{bytecode::Entry, collections::sort_by};

use super::{
    Compile, Compiled, Environment, Failure, FailureKind, File, Goal, Pause, Position, Program, ProgramOrigin, Reply,
    Response, Served, Session, SessionIo, State,
    describe::describe,
    editor, explain,
    interactive::{HandleHolder, PendingInput},
    link,
};

#[derive(Default)]
pub struct Compiler {
    pub checker: Checker,
    pub lowerer: Lowerer,
    environment: Environment,
    /// Whether an extern may stay without a link.
    imports_externs: bool,
    /// The bindings of an interactive session that hold handles.
    pub holders: Vec<HandleHolder>,
}

/// A file that is parsed, and waits for its modules.
pub struct Importing {
    unit: Unit,
    purpose: Purpose,
}

/// A file that is checked, and waits for the data of time zones.
pub struct AwaitingZones {
    checked: Checked,
    purpose: Purpose,
}

pub enum Purpose {
    Program(Goal),
    /// Of the file with this name.
    Inspection(String, Option<Position>),
    Input(Box<PendingInput>),
}

impl Session {
    pub(super) fn compile(&mut self, Compile { file, goal, environment }: Compile, io: &mut SessionIo) -> Served {
        let lowerer = Lowerer::new(if goal == Goal::Stepping { Mode::Stepping } else { Mode::Optimised });
        let mut checker = Checker::default();
        checker.limit_nesting(environment.max_nesting.unwrap_or(u16::MAX));
        checker.declare_host(environment.declarations());
        let compiler = Compiler { checker, environment, lowerer, ..Compiler::default() };
        self.start_over(Default::default(), ProgramOrigin::Compiled(compiler.into()));
        self.edit_program(|compiler, program| program.style = compiler.style())?;
        let kind = match goal {
            Goal::Interactive => {
                self.machine.expect_growth();
                return Ok(Response::Compiled(Compiled { functions: vec![], warnings: vec![] }));
            }
            Goal::Inspect(at) => {
                return self.begin(&file, UnitKind::Program, Purpose::Inspection(file.name.clone(), at), io);
            }
            Goal::Expression => UnitKind::Expression,
            _ => UnitKind::Program,
        };
        self.begin(&file, kind, Purpose::Program(goal), io)
    }

    pub(super) fn begin(&mut self, file: &File, kind: UnitKind, purpose: Purpose, io: &mut SessionIo) -> Served {
        let unit = self.origin.compiler()?.checker.begin(&file.name, &file.bytes, kind, &mut || io.should_stop());
        self.check(Importing { unit, purpose }, io)
    }

    pub(super) fn supply(&mut self, mut importing: Importing, reply: Reply, io: &mut SessionIo) -> Served {
        match reply {
            Reply::Modules(files) if files.len() == importing.unit.wanted().len() => {
                let files = files.iter().map(|file| file.as_ref().map(|file| (&*file.name, &*file.bytes)));
                self.origin
                    .compiler()?
                    .checker
                    .supply(&mut importing.unit, &files.collect::<Vec<_>>(), &mut || io.should_stop());
                self.check(importing, io)
            }
            Reply::Ambiguous(found) if importing.unit.wanted().contains(&found.module) => {
                importing.unit.refuse_ambiguous(&found.module, &found.files);
                self.check(importing, io)
            }
            Reply::Interrupt(reason) => self.conclude(importing.purpose, Err(Failure::limit(reason.into())), io),
            _ => {
                self.state = State::Importing(importing.into());
                Err("the session waits for its modules".into())
            }
        }
    }

    fn check(&mut self, importing: Importing, io: &mut SessionIo) -> Served {
        if !importing.unit.wanted().is_empty() {
            let pause = Pause::Modules(importing.unit.wanted().into());
            self.state = State::Importing(Box::new(importing));
            return Ok(Response::Paused(pause));
        }
        let compiler = self.origin.compiler()?;
        let checked = match compiler.checker.finish(importing.unit, &mut || io.should_stop()) {
            Ok(checked) => Ok(checked),
            Err(check::Failure::Refused(diagnostics)) => Err(compiler.refusal(&diagnostics)),
            Err(check::Failure::Interrupted) => Err(io.interruption()),
        };
        let is_lowered = !matches!(importing.purpose, Purpose::Inspection(..) | Purpose::Program(Goal::Check));
        match checked {
            Ok(checked) if is_lowered && compiler.checker.program.lacks_zones() => {
                self.state = State::AwaitingZones(Box::new(AwaitingZones { checked, purpose: importing.purpose }));
                Ok(Response::Paused(Pause::Modules(vec![ephapax_zones::MODULE.into()])))
            }
            checked => self.conclude(importing.purpose, checked, io),
        }
    }

    pub(super) fn supply_zones(&mut self, waiting: AwaitingZones, reply: Reply, io: &mut SessionIo) -> Served {
        let compiler = self.origin.compiler()?;
        let checked = match reply {
            Reply::Modules(mut files) if files.len() == 1 => {
                let text = files.remove(0).and_then(|file| String::from_utf8(file.bytes).ok());
                // A page that was fetched in its place must not pass for data without zones.
                let zones = text.filter(|text| ephapax_zones::offset(text.as_bytes(), "Zulu", 0) == Some(0));
                compiler.checker.program.zones = zones;
                if compiler.checker.program.zones.is_some() { Ok(waiting.checked) } else { Err(compiler.no_zones()) }
            }
            Reply::Interrupt(reason) => Err(Failure::limit(reason.into())),
            _ => {
                self.state = State::AwaitingZones(waiting.into());
                return Err("the session waits for the data of time zones".into());
            }
        };
        self.conclude(waiting.purpose, checked, io)
    }

    fn conclude(&mut self, purpose: Purpose, checked: Result<Checked, Failure>, io: &mut SessionIo) -> Served {
        let goal = match purpose {
            Purpose::Input(input) => return self.run_input(*input, checked, io),
            Purpose::Inspection(name, at) => return Ok(self.origin.compiler()?.inspect(&name, at, checked)),
            Purpose::Program(goal) => goal,
        };
        Ok(match self.edit_program(|compiler, program| compiler.reach(&goal, &checked?, program, io))? {
            Ok(_) if goal == Goal::Describe => describe(&self.origin.compiler()?.checker, self.machine.program(), io)
                .map_or_else(|failure| Response::Done(failure.into()), Response::Described),
            Ok(compiled) => Response::Compiled(compiled),
            Err(failure) => Response::Done(failure.into()),
        })
    }
}

impl Compiler {
    fn reach(
        &mut self,
        goal: &Goal,
        checked: &Checked,
        program: &mut Program,
        io: &mut SessionIo,
    ) -> Result<Compiled, Failure> {
        let roots = match goal {
            Goal::Check | Goal::Interactive | Goal::Inspect(_) => Ok(Vec::new()),
            Goal::Function(name) if name != "main" => self.checker.callable(name).map(|root| vec![root]),
            Goal::Library | Goal::Describe => Ok(self.checker.callables()),
            Goal::Expression if let Some(run) = checked.run => Ok(vec![run]),
            Goal::Function(_) | Goal::Expression | Goal::Stepping | Goal::Standalone => {
                self.checker.main().map(|root| vec![root])
            }
        };
        let roots = roots.map_err(|diagnostic| self.refusal_for([diagnostic]))?;
        self.imports_externs = matches!(goal, Goal::Standalone | Goal::Describe);
        program.entries = self.lower(&roots, program, io)?;
        match (goal, &mut program.entries[..]) {
            (Goal::Expression | Goal::Stepping, [entry]) => entry.name = "main".into(),
            (Goal::Function(name), [entry]) => entry.name.clone_from(name),
            _ => {}
        }
        let functions = program.entries.iter().map(|entry| entry.name.clone()).collect();
        sort_by(&mut program.entries, |a, b| a.name.cmp(&b.name));
        Ok(Compiled { functions, warnings: explain::problems(&checked.warnings, &self.checker.sources, self.style()) })
    }

    fn inspect(&self, name: &str, at: Option<Position>, checked: Result<Checked, Failure>) -> Response {
        let diagnostics = match checked {
            Ok(checked) => explain::problems(&checked.warnings, &self.checker.sources, self.style()),
            Err(failure) if failure.kind == FailureKind::Refused => failure.diagnostics,
            Err(interruption) => return Response::Done(interruption.into()),
        };
        Response::Inspected(editor::inspection(&self.checker, name, at, diagnostics))
    }

    /// Adds the roots to the program, and links the externs that they reach.
    pub fn lower(
        &mut self,
        roots: &[FunctionId],
        program: &mut Program,
        io: &mut SessionIo,
    ) -> Result<Vec<Entry>, Failure> {
        let lowered = self.lowerer.lower(&self.checker.program, roots, &mut program.image, &mut || io.should_stop());
        let entries = lowered.map_err(|refusal| match refusal {
            Refusal::Interrupted => io.interruption(),
            Refusal::TooComplex { span, what } => {
                self.refusal_for([Diagnostic::new(Code::TooComplex, span, format!("{what} is too complex"))])
            }
        })?;
        let faults = link::link(program, &entries, &self.environment);
        if faults.is_empty() || self.imports_externs { Ok(entries) } else { Err(self.refusal_for(faults)) }
    }

    fn no_zones(&self) -> Failure {
        let title = format!("this program uses time zones, and its host did not supply `{}`", ephapax_zones::MODULE);
        let error = Diagnostic::new(Code::UnknownModule, Default::default(), title);
        self.refusal_for([error.hint("in JavaScript, give the text of `ephapax/zones.txt` to `new Ephapax`")])
    }

    fn style(&self) -> Style {
        if self.environment.colour { Style::Coloured } else { Style::Plain }
    }

    fn refusal(&self, diagnostics: &Diagnostics) -> Failure {
        explain::refusal(diagnostics, &self.checker.sources, self.style())
    }

    fn refusal_for(&self, faults: impl IntoIterator<Item = Diagnostic>) -> Failure {
        let mut diagnostics = Diagnostics::default();
        faults.into_iter().for_each(|fault| diagnostics.push(fault));
        self.refusal(&diagnostics)
    }
}
