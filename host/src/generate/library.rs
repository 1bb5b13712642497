//! The standard library as the checker sees it, so that a new function is tested as soon as it is written.

use std::sync::LazyLock;

use ephapax_compiler::{
    check::{Checker, UnitKind},
    stdlib,
    typed::{DataId, DataKind, Function, Type, TypeId},
};

use super::{
    calls::{Callable, CallableKind},
    opaque::{OPAQUE, SET},
    scalars,
    types::{Ability, Data, Head, Ty, Variant},
};

/// Functions that trap on many arguments. Only reckless programs call them with any arguments at all.
#[rustfmt::skip]
const MAY_TRAP: &[&str] = &[
    "panic", "assert", "assert_eq", "List.set", "List.update", "List.swap", "List.insert", "List.remove",
    "String.byte_at", "String.slice", "Option.unwrap", "Result.unwrap", "Option.expect", "Result.expect",
    "List.chunks", "I32.pow", "I64.pow",
    "Random.int", "Random.int64", "Base64.encode_bytes", "Base64.encode_url_bytes", "Hex.encode_bytes",
    "Sha256.digest_bytes",
    "Decimal.pow", "Decimal.parse_with", "Decimal.MIN", "Decimal.MAX", "Date.format", "Date.parse_as", "Time.format",
    "Time.format_at", "Time.parse_as", "Time.add", "Time.from_unix", "Time.from_unix_millis",
    "Time.offset_in", "Time.format_in", "Time.instants", "Time.assume_zone", "Time.add_days_in",
];

/// Only `opaque` and `scalars` call these: the first refuses most literals, and the others name `Time.Local`.
const LEFT_OUT: &[&str] = &["Regex.of", "Time.at_offset", "Time.from_local", "Time.in_zone"];

pub struct Library {
    pub data: Vec<Data>,
    pub functions: Vec<Callable>,
}

pub fn standard() -> &'static Library {
    static LIBRARY: LazyLock<Library> = LazyLock::new(|| Reader::default().read());
    &LIBRARY
}

fn has_keys(ty: &Ty, key: &Ty) -> bool {
    let Ty::Of(head, parts) = ty else { return false };
    [Head::Map, SET].contains(head) && parts[0] == *key || parts.iter().any(|part| has_keys(part, key))
}

#[derive(Default)]
struct Reader {
    checker: Checker,
    data: Vec<Data>,
    /// For each of `data`, the checker's name for it.
    ids: Vec<DataId>,
}

impl Reader {
    fn read(mut self) -> Library {
        let first = "fn first(a: Option<I32>, b: Result<I32, I32>, c: I32 + I32): () = ()";
        self.checker.check("first.eph", first, UnitKind::Program).expect("the prelude is sound");
        let first = self.checker.callable("first").expect("it was just declared");
        for param in self.checker.program.functions[first].params.clone() {
            self.convert(param);
        }
        let prefixes =
            stdlib::MODULES.iter().map(|&name| if name == "prelude" { String::new() } else { format!("{name}.") });
        let mut names: Vec<_> = prefixes.flat_map(|prefix| self.checker.completions(&prefix)).collect();
        names.retain(|name| name != "first" && !LEFT_OUT.contains(&&**name));
        // A task is linear, and `Task.map` uses the rest of its module.
        names.retain(|name| name == "Task.map" || !name.starts_with("Task."));
        let functions = names.into_iter().filter_map(|name| self.callable(name)).collect();
        Library { data: self.data, functions }
    }

    /// `None` if the name is that of no function or constant.
    fn callable(&mut self, name: String) -> Option<Callable> {
        // A module is loaded only once a program names it.
        let mention = format!("fn mention(): () = ignore({name})");
        let checkpoint = self.checker.checkpoint();
        if self.checker.check("mention.eph", &mention, UnitKind::Program).is_err() {
            self.checker.rollback(checkpoint);
        }
        let program = &self.checker.program;
        // Few types suit these, so `conversions.rs` calls them.
        let converts = |function: &Function| function.name == name && !function.contract.conversions.is_empty();
        if program.functions.iter().any(converts) || name == "Csv.DEFAULTS" {
            return None;
        }
        let (params, result, generics) = match program.functions.iter().find(|function| function.name == name) {
            Some(constant) if program.globals.iter().any(|global| global.name == name) => {
                (Vec::new(), constant.result, 0)
            }
            function => function.map(|found| (found.params.clone(), found.result, found.type_params.len()))?,
        };
        let params: Vec<_> = params.into_iter().map(|param| self.convert(param)).collect();
        let ty = Ty::function(&params, self.convert(result));
        let bounds = (0..generics).map(|param| self.bound(&name, &ty, generics, param)).collect();
        let kind = CallableKind::Library { may_trap: MAY_TRAP.contains(&&*name) };
        Some(Callable { name, bounds, ty, arity: params.len(), kind })
    }

    /// Finds what a function needs of a type parameter, by trying the weakest types first.
    fn bound(&mut self, name: &str, ty: &Ty, generics: usize, param: usize) -> Ability {
        let samples = [
            (Ability::Show, Ty::function(&[Ty::I32], Ty::I32)),
            (Ability::Compare, Ty::of(Head::Map, [Ty::I32, Ty::I32])),
            (Ability::Order, Ty::String),
        ];
        let accepted = samples.into_iter().find(|(_, sample)| {
            let mut arguments = vec![Ty::I32; generics];
            arguments[param] = sample.clone();
            let probe = format!("let probe: {} = {name}", ty.substitute(&arguments).spell(&self.data, true));
            let checkpoint = self.checker.checkpoint();
            let accepted = self.checker.check("probe.eph", &probe, UnitKind::Program).is_ok();
            self.checker.rollback(checkpoint);
            accepted
        });
        // `Map.keys` needs nothing of its keys, but whoever makes its argument does.
        let least = if has_keys(ty, &Ty::Param(param)) { Ability::Compare } else { Ability::Show };
        accepted.map_or(Ability::Calculate, |(ability, _)| ability.max(least))
    }

    fn convert(&mut self, id: TypeId) -> Ty {
        let (head, parts) = match self.checker.program.types[id].clone() {
            Type::Unit => return Ty::Unit,
            Type::Bool => return Ty::Bool,
            Type::I32 => return Ty::I32,
            Type::I64 => return Ty::I64,
            Type::F32 => return Ty::F32,
            Type::F64 => return Ty::F64,
            Type::Decimal => return scalars::type_of(&scalars::DECIMAL),
            Type::Date => return scalars::type_of(&scalars::DATE),
            Type::Time => return scalars::type_of(&scalars::TIME),
            Type::String | Type::RegionString(_) => return Ty::String,
            Type::Param(index) => return Ty::Param(index as usize),
            Type::Borrow { target, .. } => return self.convert(target),
            Type::Tuple(items) => (Head::Tuple, items.into()),
            Type::List(item) => (Head::List, vec![item]),
            Type::Map(key, value) => (Head::Map, vec![key, value]),
            Type::Function(param, result) => (Head::Function, vec![param, result]),
            Type::Named(data, arguments) if self.checker.program.data[data].opaque => {
                let opaque = OPAQUE.iter().find(|opaque| opaque.name == self.checker.program.data[data].name);
                (Head::Opaque(opaque.expect("each opaque type has samples")), arguments.into())
            }
            Type::Named(data, arguments) => (Head::Data(self.data_index(data)), arguments.into()),
            Type::Region(_) | Type::Error => unreachable!("no value has this type"),
        };
        Ty::Of(head, parts.into_iter().map(|part| self.convert(part)).collect())
    }

    fn data_index(&mut self, id: DataId) -> usize {
        if let Some(index) = self.ids.iter().position(|known| *known == id) {
            return index;
        }
        let (index, declared) = (self.ids.len(), self.checker.program.data[id].clone());
        // Its fields may mention it, so it takes its place first.
        self.ids.push(id);
        self.data.push(Data::new(declared.name.clone(), declared.type_params.len(), Vec::new(), &[]));
        let prefix = if declared.kind == DataKind::Json { "Json." } else { "" };
        let variants = declared.variants.into_iter().map(|variant| Variant {
            name: if declared.kind == DataKind::Record { String::new() } else { format!("{prefix}{}", variant.name) },
            fields: variant.fields.into_iter().map(|field| self.convert(field)).collect(),
            field_names: variant.field_names,
        });
        let variants = variants.collect();
        self.data[index] = Data::new(declared.name, declared.type_params.len(), variants, &self.data);
        index
    }
}
