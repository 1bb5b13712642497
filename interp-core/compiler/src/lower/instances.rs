//! Monomorphisation: the functions, globals, literals and externs that an image needs, each made once.
//!
//! `List.map` over `[I32]` and over `[String]` are two instances, since they store and count their items differently.
//! Asking for an instance gives its id at once and puts it on a worklist. Building it may ask for more, so only what
//! the roots reach is ever built.

use alloc::{boxed::Box, string::String, vec};
use core::mem;

use ephapax_runtime::bytecode::{Declarer, Extern, ExternParam};

use super::{
    LowerContext, Refusal, build,
    ir::{Func, FuncId, Op},
    mono::{MonoId, Substitution},
    optimise,
};
use crate::typed::{Definition, Function, FunctionId, GlobalId, Type, TypeId};

/// What a function of the IR is made from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FuncInstance {
    /// A function that has a body, at these type arguments.
    Function(FunctionId, Box<[MonoId]>),
    /// Passes its parameters on, so that a built-in, an extern or a function without parameters can be a value.
    Forwarder(FunctionId, Box<[MonoId]>),
    /// A constructor as a value, by its type and its variant's index.
    Constructor(MonoId, u32),
    /// Computes a constant and stores it.
    Fill(GlobalId),
    /// Compiles a literal regular expression with this function, `Regex.of`, and stores it as a constant is stored.
    FillRegex(FunctionId, Box<str>),
    /// What a closure calls: unpacks `bound` captures and calls `func`, or, if `curried`, binds one more argument.
    ClosureEntry { func: FuncId, bound: u32, curried: bool },
    /// A copy of `func` that takes, in place of a parameter, the first `bound` arguments of `closure`.
    Specialised { func: FuncId, param: u32, closure: FuncId, bound: u32 },
}

impl LowerContext<'_> {
    pub fn instance(&mut self, instance: FuncInstance) -> FuncId {
        *self.tables.instances.entry(instance).or_insert_with_key(|instance| {
            let id = FuncId::new(self.tables.funcs.len());
            self.tables.funcs.push(Func::default());
            self.unbuilt.push((id, instance.clone()));
            id
        })
    }

    /// Builds the instances that were asked for, and those that they ask for.
    pub fn build_instances(&mut self) -> Result<(), Refusal> {
        let mut seen = vec![];
        while let Some((id, instance)) = self.unbuilt.pop() {
            if let FuncInstance::Function(function, _) = instance {
                // The budget grows with the source, so only a function's first instance adds to it. A generic function
                // that is instantiated without end then runs out.
                seen.resize(self.program.functions.len(), false);
                if !mem::replace(&mut seen[function.index()], true)
                    && let Definition::Body(body) = &self.program.functions[function].definition
                {
                    let size = body.exprs.len() + body.patterns.len();
                    self.budget.grant(size);
                    self.inline_allowance += size * optimise::INLINING_PER_EXPRESSION;
                }
            }
            self.budget.spend(10 * super::budget::STATEMENT);
            self.tables.funcs[id] = build::build(self, id, instance);
            self.budget.check()?;
        }
        Ok(())
    }

    /// The parameters that a call really passes: `fn f()` gets none.
    pub fn passed_params<'f>(&self, function: &'f Function) -> &'f [TypeId] {
        match function.params[..] {
            [only] if self.program.types[only] == Type::Unit => &[],
            _ => &function.params,
        }
    }

    fn new_global(&mut self, counted: bool) -> u32 {
        self.image.globals.push(counted);
        self.image.globals.len() as u32 - 1
    }

    pub fn global_slot(&mut self, id: GlobalId) -> u32 {
        if let Some(&slot) = self.tables.globals.get(&id) {
            return slot;
        }
        let global = &self.program.globals[id];
        let ty = self.resolve(global.ty, &mut Substitution::default());
        let counted = self.is_counted(ty);
        let slot = self.new_global(counted);
        self.tables.globals.insert(id, slot);
        if global.initializer.is_none() {
            let shape = self.shape(ty);
            self.tables.bindings.insert(slot, shape);
        }
        slot
    }

    pub fn regex_slot(&mut self, pattern: &str) -> u32 {
        self.budget.spend(pattern.len() / 16);
        self.tables.regexes.get(pattern).copied().unwrap_or_else(|| {
            let slot = self.new_global(true);
            self.tables.regexes.insert(pattern.into(), slot);
            slot
        })
    }

    pub fn long_literal(&mut self, text: &str) -> Op {
        self.budget.spend(text.len() / 64);
        let (slot, string) = self.tables.literals.get(text).copied().unwrap_or_else(|| {
            let loc = (self.new_global(true), self.image.strings.len() as u32);
            self.image.strings.push(text.into());
            self.tables.literals.insert(text.into(), loc);
            loc
        });
        Op::Literal { slot, string }
    }

    pub fn extern_index(&mut self, id: FunctionId, namespace: &str, name: &str, declared_by: Declarer) -> u32 {
        if let Some(&index) = self.tables.externs.get(&id) {
            return index;
        }
        let function = &self.program.functions[id];
        let params = self.passed_params(function).iter().map(|&param| ExternParam {
            shape: self.plain_shape(param),
            borrowed: matches!(self.program.types[param], Type::Borrow { .. }),
        });
        let declared = Extern {
            namespace: String::from(namespace),
            name: String::from(name),
            declared_by,
            span: function.span,
            params: params.collect(),
            result: self.plain_shape(function.result),
            bare_floats: false,
        };
        let index = self.image.externs.len() as u32;
        self.image.externs.push(declared);
        self.tables.externs.insert(id, index);
        index
    }
}
