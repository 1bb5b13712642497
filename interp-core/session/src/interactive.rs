//! The inputs of an interactive session. One that fails is undone in the checker, the image and the machine.
//!
//! Each input is checked, lowered and run on top of the earlier ones. `let xs = [1]` adds a global and a function that
//! fills it; a later `let xs = [2]` adds another global, so that functions which read the first keep their meaning.
//! After each input that succeeds, the globals that nothing can read any more are freed.

use alloc::{format, string::String, vec::Vec};
use core::mem;

use ephapax_compiler::{
    check::{self, Checked, UnitKind},
    lower,
    typed::GlobalId,
};
use ephapax_runtime::{machine::ExternCall, source::Span};

use super::{
    Failure, File, Interactive, Outcome, Response, Run, Served, Session, SessionIo, Task,
    compile::{Compiler, Purpose},
    explain,
};

/// A binding, and the linear or affine handles in its value.
pub struct HandleHolder {
    global: GlobalId,
    handles: Vec<u32>,
}

/// An input that is being checked.
pub struct PendingInput {
    run: Run,
    before: Checkpoint,
}

/// An input that was accepted.
pub struct RunningInput {
    checked: Checked,
    before: Checkpoint,
    /// The linear and affine handles that the host got back from it.
    given: Vec<u32>,
}

/// The state to which a failed input returns.
struct Checkpoint {
    checker: check::Checkpoint,
    lowerer: lower::Checkpoint,
}

impl RunningInput {
    pub fn has_value(&self) -> bool {
        self.checked.has_value
    }

    /// Call it at each call of a host function. What the host has taken back stays consumed even if the input fails.
    pub fn note_given(&mut self, call: &ExternCall) {
        call.given_handles(&mut self.given);
    }
}

impl Session {
    /// Starts to check an input. That may pause for its modules, and goes on in [`run_input`](Self::run_input).
    pub(super) fn begin_input(&mut self, mut run: Run, io: &mut SessionIo) -> Served {
        let compiler = self.origin.compiler()?;
        if let Task::TypeOf(file) = &run.task
            && let Ok(text) = str::from_utf8(&file.bytes)
            && let Some(ty) = compiler.checker.show_generic(text.trim())
        {
            return self.report_input(Outcome::default(), Interactive { ty: Some(ty), ..Interactive::default() });
        }
        let (file, kind) = match &mut run.task {
            Task::Input(file) | Task::TypeOf(file) => (file, UnitKind::Input),
            Task::Declarations(file) => (file, UnitKind::Program),
            _ => return Err("this task is not an input".into()),
        };
        let file = File { name: mem::take(&mut file.name), bytes: mem::take(&mut file.bytes) };
        let before = Checkpoint {
            checker: compiler.checker.checkpoint(),
            lowerer: compiler.lowerer.checkpoint(&self.machine.program().image),
        };
        self.begin(&file, kind, Purpose::Input(PendingInput { run, before }.into()), io)
    }

    /// Lowers and starts an input that has been checked, or undoes one that was refused.
    pub(super) fn run_input(
        &mut self,
        pending: PendingInput,
        checked: Result<Checked, Failure>,
        io: &mut SessionIo,
    ) -> Served {
        let PendingInput { run, before } = pending;
        let lowered = self.edit_program(|compiler, program| {
            let checked = checked?;
            if let (Task::Input(_), Some(root)) = (&run.task, checked.run) {
                program.entries = compiler.lower(&[root], program, io)?;
            }
            Ok::<_, Failure>(checked)
        })?;
        match lowered {
            Err(failure) => {
                self.undo(before)?;
                self.report_input(failure.into(), Interactive::default())
            }
            Ok(checked) if matches!(run.task, Task::TypeOf(_)) => {
                let ty = Some(self.value_type(&checked)?.unwrap_or_else(|| "()".into()));
                self.undo(before)?;
                self.report_input(Outcome::default(), Interactive { ty, ..Interactive::default() })
            }
            Ok(checked) => {
                let input = RunningInput { checked, before, given: Vec::new() };
                if self.machine.program().entries.is_empty() {
                    return self.finish_input(input, Outcome::default());
                }
                // The bindings live in the first input's region.
                self.reserve(self.machine.memory_limit().unwrap_or(run.limits.memory))?;
                self.start(0, run, Some(input), io)
            }
        }
    }

    /// Keeps or undoes an input that has run.
    pub(super) fn finish_input(&mut self, input: RunningInput, outcome: Outcome) -> Served {
        let RunningInput { checked, before, given } = input;
        self.edit_program(|_, program| program.entries.clear())?;
        let (report, consumed) = if outcome.error.is_some() {
            self.undo(before)?;
            let holders = self.origin.compiler()?.holders.iter();
            let emptied = holders.filter(|holder| holder.handles.iter().any(|handle| given.contains(handle)));
            // The input's text is gone, so there is no place to point at.
            (Interactive::default(), emptied.map(|holder| (holder.global, Span::default())).collect())
        } else {
            (self.keep(&checked)?, checked.consumed)
        };
        if outcome.error.is_none() || !consumed.is_empty() {
            let checker = &mut self.origin.compiler()?.checker;
            consumed.into_iter().for_each(|(global, place)| checker.consume(global, place));
            self.free_unreachable()?;
        }
        self.report_input(outcome, report)
    }

    /// Frees the bindings and constants that are consumed, or that no name and no closure leads to any more.
    fn free_unreachable(&mut self) -> Served<()> {
        let Compiler { checker, lowerer, holders, .. } = self.origin.compiler()?;
        let machine = &mut self.machine;
        let nameable = checker.nameable_globals(&|id| lowerer.slot(id).is_some_and(|slot| machine.is_filled(slot)));
        let named: Vec<u32> = nameable.into_iter().filter_map(|id| lowerer.slot(id)).collect();
        machine.clear_unreachable_globals(&named, &lowerer.literal_slots());
        holders.retain(|holder| lowerer.slot(holder.global).is_some_and(|slot| machine.is_filled(slot)));
        Ok(())
    }

    /// Notes what an input that succeeded has added.
    fn keep(&mut self, checked: &Checked) -> Served<Interactive> {
        let ty = self.value_type(checked)?;
        let mut defined = Vec::new();
        for &global in &checked.bindings {
            let handles = self.handles_in(global)?;
            let Compiler { checker, holders, .. } = self.origin.compiler()?;
            let binding = &checker.program.globals[global];
            defined.push(format!("{} : {}", binding.name, checker.show_type(binding.ty)));
            holders.extend((!handles.is_empty()).then_some(HandleHolder { global, handles }));
        }
        let warnings = explain::problems(&checked.warnings, self.origin.sources(), self.machine.program().style);
        Ok(Interactive { ty, defined, warnings, ..Interactive::default() })
    }

    fn value_type(&mut self, checked: &Checked) -> Served<Option<String>> {
        let checker = &self.origin.compiler()?.checker;
        let run = checked.run.filter(|_| checked.has_value);
        Ok(run.map(|run| checker.show_type(checker.program.functions[run].result)))
    }

    fn undo(&mut self, to: Checkpoint) -> Served<()> {
        self.edit_program(|compiler, program| {
            compiler.checker.rollback(to.checker);
            compiler.lowerer.rollback(to.lowerer, &mut program.image);
            program.links.truncate(program.image.externs.len());
        })
    }

    /// Ends an input, with what the session holds after it.
    fn report_input(&mut self, outcome: Outcome, report: Interactive) -> Served {
        let memory_in_use = self.machine.memory_in_use();
        let handles = self.origin.compiler()?.holders.iter().flat_map(|holder| &holder.handles).copied().collect();
        Ok(Response::Done(Outcome { interactive: Some(Interactive { memory_in_use, handles, ..report }), ..outcome }))
    }
}
