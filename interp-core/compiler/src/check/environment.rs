//! What the checker knows beyond the typed tree: scopes, signatures and aliases, and how to undo changes to them.
//!
//! A session takes a [`Checkpoint`] before each input. If `fn f() = missing` is refused, rolling back truncates the
//! tables to their old lengths and undoes the journal of other [`Change`]s, so an earlier `f` is visible again.

use alloc::{boxed::Box, string::String, sync::Arc, vec, vec::Vec};

use ephapax_runtime::{
    collections::{HashMap, index_type},
    source::{FileId, Span},
};

use super::{Checker, host::HostDeclarations};
use crate::{
    syntax::{Symbol, ast},
    typed::{DataId, Definition, FunctionId, GlobalId, RegionId, TypeId},
};

index_type!(ModuleId => Module);
index_type!(AliasId => Alias);

impl ModuleId {
    /// The entry file, or all the inputs of a session.
    pub const TOP: Self = Self(0);
}

/// The built-in `A + B`.
pub const SUM: DataId = DataId(0);

/// A declaration's region is numbered by its name. The regions of blocks are numbered from here.
const FIRST_BLOCK_REGION: u32 = 1 << 31;

pub fn declared_region(name: Symbol) -> RegionId {
    RegionId(name.0)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Namespace {
    Value,
    Constructor,
    Type,
    Module,
}

impl Namespace {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Value => "name",
            Self::Constructor => "constructor",
            Self::Type => "type",
            Self::Module => "module",
        }
    }
}

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resolution {
    Function(FunctionId),
    Global(GlobalId),
    Constructor(DataId, u32),
    Data(DataId),
    Alias(AliasId),
    Module(ModuleId),
    /// Its error has been reported.
    Broken,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    Imported,
    Private,
    Exported,
}

#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub resolution: Resolution,
    pub visibility: Visibility,
    pub span: Span,
}

#[derive(Default)]
pub struct Module {
    /// As it was imported. It is empty for the top module.
    pub path: String,
    pub standard: bool,
    pub file: FileId,
    pub imports: Vec<ModuleId>,
    pub scope: HashMap<(Namespace, Symbol), Entry>,
    /// Kept while it has bodies that are not checked.
    pub tree: Option<Arc<ast::File>>,
}

/// Goes with a `typed::Function`.
#[derive(Clone, Default)]
pub struct Signature {
    /// The parameters and the result, as one function type.
    pub ty: TypeId,
    pub module: ModuleId,
    /// Its declaration, in the module's tree.
    pub item: u32,
    pub param_spans: Box<[Span]>,
    /// Every region of `ty`. At a call, each of the first `tied_regions` stands for one region throughout; the rest
    /// cannot reach the result, so each mention of them stands for a region of its own.
    pub regions: Vec<RegionId>,
    pub tied_regions: usize,
    pub special: Option<SpecialTyping>,
    pub tail_recursive: bool,
    /// The constant that it computes.
    pub constant: Option<GlobalId>,
    /// Whether it is a constant whose type is still to be inferred.
    pub untyped: bool,
}

/// The library functions whose typing a signature cannot express.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpecialTyping {
    /// Of two `String@r` it gives a `String@r`.
    Concat,
}

/// Goes with a `typed::Data`.
#[derive(Default)]
pub struct DataInfo {
    pub name: Symbol,
    /// The hidden parameters, whose arguments follow the type arguments.
    pub regions: Vec<RegionId>,
    /// For each variant of a sum, its type as a value or a function.
    pub constructors: Vec<TypeId>,
    /// The constructors of a sum, with their indices.
    pub members: HashMap<Symbol, u32>,
    /// The index of each named field, by its variant and its name.
    pub fields: HashMap<(u32, Symbol), u32>,
}

pub struct Alias {
    pub params: usize,
    pub regions: Vec<RegionId>,
    pub ty: TypeId,
}

/// A change that truncating the tables would not undo.
pub enum Change {
    TopName((Namespace, Symbol), Option<Entry>),
    /// A library function got its body. The signature is as it was before.
    Checked(FunctionId, Box<Signature>),
    Consumed(GlobalId, Option<Span>),
}

pub struct Environment {
    pub modules: Vec<Module>,
    pub signatures: Vec<Signature>,
    pub data: Vec<DataInfo>,
    pub aliases: Vec<Alias>,
    /// The records that have a field of this name, oldest first.
    pub records_with: HashMap<Symbol, Vec<DataId>>,
    /// The standard modules that are loaded, by their place in `stdlib::MODULES`.
    pub standard: Vec<Option<ModuleId>>,
    pub host: HostDeclarations,
    block_regions: Vec<Symbol>,
    pub journal: Vec<Change>,
}

impl Environment {
    pub fn new() -> Self {
        Self {
            modules: vec![Module::default()],
            signatures: Vec::new(),
            data: Vec::new(),
            aliases: Vec::new(),
            records_with: HashMap::default(),
            standard: vec![None; crate::stdlib::MODULES.len()],
            host: HostDeclarations::default(),
            block_regions: Vec::new(),
            journal: Vec::new(),
        }
    }

    pub fn entry(&self, module: ModuleId, space: Namespace, name: Symbol) -> Option<Entry> {
        self.modules[module].scope.get(&(space, name)).copied()
    }

    /// Returns the entry that it hides.
    pub fn define(&mut self, module: ModuleId, space: Namespace, name: Symbol, entry: Entry) -> Option<Entry> {
        let hidden = self.modules[module].scope.insert((space, name), entry);
        if module == ModuleId::TOP {
            self.journal.push(Change::TopName((space, name), hidden));
        }
        hidden
    }

    /// The number that the next `region` block gets. Later blocks get higher ones.
    pub fn next_region(&self) -> RegionId {
        RegionId(FIRST_BLOCK_REGION + self.block_regions.len() as u32)
    }

    pub fn open_region(&mut self, name: Symbol) -> RegionId {
        let region = self.next_region();
        self.block_regions.push(name);
        region
    }

    pub fn region_name(&self, region: RegionId) -> Symbol {
        match region.0.checked_sub(FIRST_BLOCK_REGION) {
            Some(block) => self.block_regions.get(block as usize).copied().unwrap_or(Symbol::UNDERSCORE),
            None => Symbol(region.0),
        }
    }
}

/// A state to which [`Checker::rollback`] can return.
#[derive(Clone, Copy, Debug)]
pub struct Checkpoint {
    sources: usize,
    names: usize,
    types: usize,
    pub(super) data: usize,
    pub(super) functions: usize,
    pub(super) globals: usize,
    modules: usize,
    aliases: usize,
    block_regions: usize,
    pub(super) journal: usize,
}

impl Checker {
    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            sources: self.sources.count(),
            names: self.names.count(),
            types: self.program.types.count(),
            data: self.program.data.len(),
            functions: self.program.functions.len(),
            globals: self.program.globals.len(),
            modules: self.env.modules.len(),
            aliases: self.env.aliases.len(),
            block_regions: self.env.block_regions.len(),
            journal: self.env.journal.len(),
        }
    }

    /// Forgets everything since the checkpoint: names, types, functions and sources.
    pub fn rollback(&mut self, to: Checkpoint) {
        let Self { program, sources, names, env, contents, requirements, max_nesting: _ } = self;
        for change in env.journal.split_off(to.journal).into_iter().rev() {
            let top = &mut env.modules[ModuleId::TOP].scope;
            match change {
                Change::TopName(key, Some(hidden)) => _ = top.insert(key, hidden),
                Change::TopName(key, None) => _ = top.remove(&key),
                Change::Checked(id, before) => {
                    program.functions[id].definition = Definition::Pending;
                    env.signatures[id.index()] = *before;
                }
                Change::Consumed(binding, before) => program.globals[binding].consumed = before,
            }
        }
        for (_, field) in env.data.drain(to.data..).flat_map(|info| info.fields.into_keys()) {
            let Some(records) = env.records_with.get_mut(&field) else { continue };
            records.truncate(records.partition_point(|record| record.index() < to.data));
            if records.is_empty() {
                env.records_with.remove(&field);
            }
        }
        for loaded in env.standard.iter_mut().chain([&mut env.host.loaded]) {
            loaded.take_if(|module| module.index() >= to.modules);
        }
        env.modules.truncate(to.modules);
        env.signatures.truncate(to.functions);
        env.aliases.truncate(to.aliases);
        env.block_regions.truncate(to.block_regions);
        program.types.truncate(to.types);
        program.data.truncate(to.data);
        program.functions.truncate(to.functions);
        program.globals.truncate(to.globals);
        contents.truncate(to.types);
        requirements.roll_back_to(program);
        names.truncate(to.names);
        sources.truncate(to.sources);
    }
}
