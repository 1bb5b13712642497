//! The inputs of an interactive session. One that fails is undone in the checker, the image and the machine.

use alloc::{format, string::String, vec::Vec};
use core::mem;

use ephapax_compiler::{
    check::{self, Checked, Kind},
    lower,
    typed::GlobalId,
};
use ephapax_runtime::{bytecode::Extern, execution::Context, values::collect_handles};

use super::{
    Failure, File, Interactive, Outcome, Response, Run, Served, Session, Task, Watch, compile::Purpose, explain,
    link::is_restricted,
};

/// A binding, and the linear or affine handles in its value.
pub struct Binding {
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
    /// The handles that the host got back from it.
    given: Vec<u32>,
}

struct Checkpoint {
    checker: check::Checkpoint,
    lowerer: lower::Checkpoint,
}

impl RunningInput {
    pub fn has_value(&self) -> bool {
        self.checked.has_value
    }

    pub fn note_given(&mut self, cx: &Context, declared: &Extern, args: &[u64]) {
        for (param, &arg) in declared.params.iter().zip(args).filter(|(param, _)| !param.borrowed) {
            collect_handles(cx.heap, cx.shapes, param.shape, arg, &mut self.given);
        }
    }
}

impl Session {
    pub(super) fn begin_input(&mut self, mut run: Run, io: &mut Watch) -> Served {
        let compiler = self.origin.compiler()?;
        if let Task::TypeOf(file) = &run.task
            && let Ok(text) = str::from_utf8(&file.bytes)
            && let Some(ty) = compiler.checker.show_generic(text.trim())
        {
            return self.report_input(Outcome::default(), Interactive { ty: Some(ty), ..Interactive::default() });
        }
        let (file, kind) = match &mut run.task {
            Task::Input(file) | Task::TypeOf(file) => (file, Kind::Input),
            Task::Declarations(file) => (file, Kind::Program),
            Task::Main | Task::Call { .. } => return Err("this task is not an input".into()),
        };
        let file = File { name: mem::take(&mut file.name), bytes: mem::take(&mut file.bytes) };
        let before = Checkpoint {
            checker: compiler.checker.checkpoint(),
            lowerer: compiler.lowerer.checkpoint(&self.program.image),
        };
        self.begin(&file, kind, Purpose::Input(PendingInput { run, before }.into()), io)
    }

    pub(super) fn run_input(
        &mut self,
        pending: PendingInput,
        checked: Result<Checked, Failure>,
        io: &mut Watch,
    ) -> Served {
        let PendingInput { run, before } = pending;
        let compiler = self.origin.compiler()?;
        let lowered = checked.and_then(|checked| match (&run.task, checked.run) {
            (Task::Input(_), Some(root)) => Ok((compiler.lower(&[root], &mut self.program, io)?.pop(), checked)),
            _ => Ok((None, checked)),
        });
        match lowered {
            Err(failure) => {
                self.undo(before)?;
                self.report_input(failure.into(), Interactive::default())
            }
            Ok((_, checked)) if matches!(run.task, Task::TypeOf(_)) => {
                let ty = Some(self.value_type(&checked)?.unwrap_or_else(|| "()".into()));
                self.undo(before)?;
                self.report_input(Outcome::default(), Interactive { ty, ..Interactive::default() })
            }
            Ok((entry, checked)) => {
                let input = RunningInput { checked, before, given: Vec::new() };
                match entry {
                    Some(entry) => self.start(&entry, run, Some(input), io),
                    None => self.finish_input(input, Outcome::default(), io),
                }
            }
        }
    }

    pub(super) fn finish_input(&mut self, input: RunningInput, outcome: Outcome, io: &mut Watch) -> Served {
        let RunningInput { mut checked, before, given } = input;
        let mut news = Interactive::default();
        if outcome.error.is_some() {
            self.undo(before)?;
            let holders = &self.origin.compiler()?.holders;
            let was_given = |holder: &Binding| holder.handles.iter().any(|handle| given.contains(handle));
            checked.consumed.retain(|(global, _)| holders.iter().any(|it| it.global == *global && was_given(it)));
            // The input's text is gone, so there is no place to point at.
            checked.consumed.iter_mut().for_each(|(_, place)| *place = Default::default());
        } else {
            news = self.keep(&checked, io)?;
        }
        let compiler = self.origin.compiler()?;
        for (global, place) in checked.consumed {
            compiler.checker.consume(global, place);
            compiler.holders.retain(|holder| holder.global != global);
            if let (Some(engine), Some((slot, _))) = (&mut self.machine, compiler.lowerer.global(global)) {
                engine.machine.clear_global(slot);
            }
        }
        self.report_input(outcome, news)
    }

    /// Notes what an input that succeeded has added.
    fn keep(&mut self, checked: &Checked, io: &mut Watch) -> Served<Interactive> {
        let ty = self.value_type(checked)?;
        let compiler = self.origin.compiler()?;
        let mut defined = Vec::new();
        for &global in &checked.bindings {
            let binding = &compiler.checker.program.globals[global];
            defined.push(format!("{} : {}", binding.name, compiler.checker.show_type(binding.ty)));
            if let (Some(engine), Some((slot, shape))) = (&mut self.machine, compiler.lowerer.global(global))
                && is_restricted(&self.program.image.shapes, shape)
                && let Some(value) = engine.machine.global(slot)
            {
                let (cx, mut handles) = (engine.machine.context(&self.program.image, io), Vec::new());
                collect_handles(cx.heap, cx.shapes, shape, value, &mut handles);
                compiler.holders.push(Binding { global, handles });
            }
        }
        let warnings = explain::problems(&checked.warnings, &compiler.checker.sources, self.program.style);
        Ok(Interactive { ty, defined, warnings, ..Interactive::default() })
    }

    fn value_type(&mut self, checked: &Checked) -> Served<Option<String>> {
        let checker = &self.origin.compiler()?.checker;
        let run = checked.run.filter(|_| checked.has_value);
        Ok(run.map(|run| checker.show_type(checker.program.functions[run].result)))
    }

    fn undo(&mut self, to: Checkpoint) -> Served<()> {
        let compiler = self.origin.compiler()?;
        compiler.checker.rollback(to.checker);
        compiler.lowerer.rollback(to.lowerer, &mut self.program.image);
        self.program.links.truncate(self.program.image.externs.len());
        match &mut self.machine {
            Some(engine) => engine.ready_for(&self.program).map(drop),
            None => Ok(()),
        }
    }

    /// Ends an input, with what the session holds after it.
    fn report_input(&mut self, outcome: Outcome, news: Interactive) -> Served {
        let memory_in_use = self.machine().map_or(0, |machine| machine.memory_in_use());
        let handles = self.origin.compiler()?.holders.iter().flat_map(|holder| &holder.handles).copied().collect();
        Ok(Response::Done(Outcome { interactive: Some(Interactive { memory_in_use, handles, ..news }), ..outcome }))
    }
}
