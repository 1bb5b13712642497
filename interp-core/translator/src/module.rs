//! The wasm module that is being built: its index spaces, and the glue that its functions share.
//!
//! Each unit is declared first, so that a call knows whether its callee is in the module. Bodies come afterwards.

use alloc::{collections::BTreeMap, vec::Vec};

use ephapax_runtime::bytecode::{Callee, Function};
use wasm_encoder::{
    BranchHint, BranchHints, CodeSection, ConstExpr, EntityType, ExportKind, ExportSection, FunctionSection,
    GlobalSection, GlobalType, ImportSection, Instruction, MemArg, MemoryType, RefType, TableType, TypeSection,
    ValType::{self, I32, I64},
};

use super::{glue, routines::Routine, select::Unit};

/// A function with more parameters is left to the evaluator, and so are its callers.
pub const MAX_ARITY: u32 = 32;

const IMPORT_MODULE: &str = "guest";
pub const ENTER: &str = "enter";
/// The guest's exports that are imported, in the order of [`Helper`], and then its memory and its table.
pub const HELPERS: [&str; 8] =
    ["step", "leave", "check_call", "call_missing", "call_too_deep", "fail", FALLBACK, "destroy"];
/// In place of this one, a module that is not a guest's first imports the `enter` of the one before it.
pub const FALLBACK: &str = "fallback";

/// The guest's table, which holds the built-ins.
pub const GUEST_TABLE: u32 = 0;

/// The methods of the guest's `Bridge`, as function indices.
#[derive(Clone, Copy)]
pub enum Helper {
    Step,
    Leave,
    CheckCall,
    CallMissing,
    CallTooDeep,
    Fail,
    Fallback,
    Destroy,
}

/// The module's globals. `enter` sets them.
#[derive(Clone, Copy)]
pub enum Global {
    Bridge,
    Globals,
    Builtins,
    Context,
    /// The address of the budget that built-ins pay from.
    Budget,
    Floor,
    /// The `pc` of the function that is being called, for the glue that many functions share.
    Callee,
    /// The `pc` of the loop head at which a function is being entered, or zero.
    Resume,
    /// The least `frame` that is too deep for the wasm stack.
    Ceiling,
    /// The least `frame` that is too deep for the wasm stack or raises the peak depth.
    Mark,
}

const GLOBAL_TYPES: [ValType; 10] = [I32, I32, I32, I32, I32, I32, I32, I32, I64, I64];
/// The type of `enter`, and of each helper but `Destroy`.
const BRIDGE_TYPE: u32 = 0;
const DESTROY_TYPE: u32 = 1;
pub const BUILTIN_TYPE: u32 = 2;
const ROUTINE_TYPE: u32 = 3;

impl Global {
    pub fn get(self) -> Instruction<'static> {
        Instruction::GlobalGet(self as u32)
    }

    pub fn set(self) -> Instruction<'static> {
        Instruction::GlobalSet(self as u32)
    }
}

pub fn at(offset: u32) -> MemArg {
    MemArg { offset: offset.into(), align: 0, memory_index: 0 }
}

/// A table of functions that cannot grow.
pub fn table(rows: usize) -> TableType {
    let size = rows as u64;
    TableType { element_type: RefType::FUNCREF, table64: false, minimum: size, maximum: Some(size), shared: false }
}

pub struct WasmBody {
    code: wasm_encoder::Function,
    hints: Vec<BranchHint>,
}

impl WasmBody {
    pub fn new(locals: &[(u32, ValType)]) -> Self {
        WasmBody { code: wasm_encoder::Function::new(locals.iter().copied()), hints: Vec::new() }
    }

    pub fn emit(&mut self, code: &[Instruction]) {
        for instruction in code {
            self.code.instruction(instruction);
        }
    }

    /// Says whether the condition of the next instruction is nearly always true, or nearly never.
    pub fn hint(&mut self, likely: bool) {
        self.hints.push(BranchHint { branch_func_offset: self.len() as u32, branch_hint_value: likely.into() });
    }

    pub fn len(&self) -> usize {
        self.code.byte_len()
    }
}

/// What all functions with one number of parameters share.
#[derive(Clone, Copy)]
pub struct Arity {
    ty: u32,
    /// Has the evaluator call [`Global::Callee`], which the module lacks.
    pub leave: u32,
    /// Calls [`Global::Callee`], in the module if it is there.
    pub dispatch: u32,
    /// Goes on with a call of [`Global::Callee`] that failed the checks at its start.
    pub check_call: u32,
}

pub struct ModuleBuilder<'a> {
    /// The address of the machine's region.
    pub region: u32,
    functions: &'a [Function<'a>],
    /// The wasm function of each that is declared whole, by its offset.
    indices: BTreeMap<u32, u32>,
    arities: BTreeMap<u32, Arity>,
    routines: BTreeMap<Routine, u32>,
    types: TypeSection,
    /// The type and the body of each function after the imports.
    defined: Vec<(u32, WasmBody)>,
}

impl<'a> ModuleBuilder<'a> {
    pub fn new(functions: &'a [Function<'a>], region: u32) -> Self {
        let mut types = TypeSection::new();
        types.ty().function([I32, I32, I64, I64], [I64]);
        types.ty().function([I32, I32], []);
        types.ty().function([I32, I64, I64, I64, I64], [I64]);
        types.ty().function([I64, I64], [I64]);
        ModuleBuilder {
            region,
            functions,
            indices: BTreeMap::new(),
            arities: BTreeMap::new(),
            routines: BTreeMap::new(),
            types,
            defined: Vec::new(),
        }
    }

    pub fn arity_of(&self, callee: Callee) -> u32 {
        self.function(callee).map_or(0, |function| function.header.arity)
    }

    pub fn function(&self, callee: Callee) -> Option<Function<'a>> {
        let index = self.functions.binary_search_by_key(&callee.0, |function| function.callee.0).ok()?;
        Some(self.functions[index])
    }

    /// Gives a unit its wasm function, which must then be [defined](Self::define).
    pub fn declare(&mut self, unit: &Unit) -> u32 {
        let ty = self.arity(unit.function.header.arity).ty;
        let index = self.add(ty, WasmBody::new(&[]));
        self.indices.extend(unit.is_whole.then_some((unit.function.callee.0, index)));
        index
    }

    pub fn index_of(&self, function: Function) -> Option<u32> {
        self.indices.get(&function.callee.0).copied()
    }

    pub fn define(&mut self, index: u32, body: WasmBody) {
        self.defined[index as usize - HELPERS.len()].1 = body;
    }

    pub fn arity(&mut self, arity: u32) -> Arity {
        if let Some(&known) = self.arities.get(&arity) {
            return known;
        }
        let ty = self.types.len();
        self.types.ty().function((0..arity + 2).map(|_| I64), [I64, I64]);
        let (leave, dispatch) = (self.add(ty, glue::leave(arity)), self.add(ty, WasmBody::new(&[])));
        let check_call = self.add(ty, glue::check_call(arity, dispatch, self.region));
        *self.arities.entry(arity).or_insert(Arity { ty, leave, dispatch, check_call })
    }

    /// The function for a routine, which is added when it is first wanted.
    pub fn routine(&mut self, routine: Routine) -> u32 {
        if let Some(&known) = self.routines.get(&routine) {
            return known;
        }
        let index = self.add(ROUTINE_TYPE, routine.body(self.region));
        *self.routines.entry(routine).or_insert(index)
    }

    fn define_dispatchers(&mut self) {
        for (arity, shared) in self.arities.clone() {
            let has_arity =
                |&(offset, _): &(u32, u32)| self.function(Callee(offset)).is_some_and(|it| it.header.arity == arity);
            let functions: Vec<_> =
                self.indices.iter().map(|(&offset, &index)| (offset, index)).filter(has_arity).collect();
            self.define(shared.dispatch, glue::dispatch(arity, &functions, shared.leave));
        }
    }

    fn add(&mut self, ty: u32, body: WasmBody) -> u32 {
        self.defined.push((ty, body));
        (HELPERS.len() + self.defined.len() - 1) as u32
    }

    pub fn finish(mut self, enter: WasmBody) -> Vec<u8> {
        self.define_dispatchers();
        let enter = self.add(BRIDGE_TYPE, enter);
        let mut imports = ImportSection::new();
        for (index, name) in HELPERS.into_iter().enumerate() {
            let ty = if index == Helper::Destroy as usize { DESTROY_TYPE } else { BRIDGE_TYPE };
            imports.import(IMPORT_MODULE, name, EntityType::Function(ty));
        }
        let memory = MemoryType { minimum: 1, maximum: None, memory64: false, shared: false, page_size_log2: None };
        imports.import(IMPORT_MODULE, "memory", memory);
        imports.import(IMPORT_MODULE, "table", TableType { maximum: None, ..table(0) });

        let (mut signatures, mut hints, mut code) = (FunctionSection::new(), BranchHints::new(), CodeSection::new());
        for (index, (ty, body)) in (HELPERS.len() as u32..).zip(&self.defined) {
            signatures.function(*ty);
            hints.function_hints(index, body.hints.iter().copied());
            code.function(&body.code);
        }
        let mut globals = GlobalSection::new();
        for val_type in GLOBAL_TYPES {
            let zero = if val_type == I32 { ConstExpr::i32_const(0) } else { ConstExpr::i64_const(0) };
            globals.global(GlobalType { val_type, mutable: true, shared: false }, &zero);
        }

        let mut module = wasm_encoder::Module::new();
        module.section(&self.types).section(&imports).section(&signatures);
        module.section(&globals);
        module.section(ExportSection::new().export(ENTER, ExportKind::Func, enter));
        module.section(&hints).section(&code);
        module.finish()
    }
}
