//! Which types can be converted to and from JSON and CSV.
//!
//! The library's attributes say how a function converts a type parameter. Each mention passes that on to its type
//! argument, and each type to its parts, until it is met, refused, or reaches a type parameter again:
//!
//! ```text
//! type Row<A> = { id: I32, value: A }
//! fn save<B>(rows: [Row<B>]): String = Csv.encode(rows)   // Row<B> is a row, so A is a cell, and so B is
//! save([{ id = 1, value = [2] }])                         // refused here: a list is no cell
//! ```
//!
//! What reaches a parameter goes on to every use of the function or the type that has it. No type is looked at twice
//! for one purpose in one place, so this ends.

use alloc::{format, string::String, vec::Vec};

use ephapax_runtime::{
    collections::{HashMap, HashSet},
    source::Span,
};

use crate::{
    diagnostic::{Code, Diagnostic},
    interrupt::InterruptPoller,
    typed::{Conversion, Data, DataId, DataKind, Definition, ExprKind, FunctionId, Program, Type, TypeId},
};

/// What a type stands in, and so whose parameters it may mention.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Owner {
    Function(FunctionId),
    /// The fields of a type, as far as it is converted in this way.
    Data(DataId, Conversion),
}

/// A mention of a generic function, at which an error is reported.
#[derive(Clone, Copy)]
struct Mention {
    callee: FunctionId,
    span: Span,
}

/// Type arguments for a function or a type.
#[derive(Clone, Copy)]
struct Use<'a> {
    within: Owner,
    arguments: &'a [TypeId],
    mention: Mention,
}

#[derive(Clone, Copy)]
struct Goal {
    within: Owner,
    ty: TypeId,
    conversion: Conversion,
    mention: Mention,
}

/// A type that cannot be converted as a function would.
pub struct Refusal(Goal);

#[derive(Default)]
struct Search<'a> {
    uses: HashMap<Owner, Vec<Use<'a>>>,
    /// How each owner has been found to convert its parameters.
    found: HashMap<Owner, Vec<(u32, Conversion)>>,
    seen: HashSet<(Owner, TypeId, Conversion)>,
    work: Vec<Goal>,
}

/// Checks the mentions in the bodies of `functions`, and adds to their contracts what they convert.
pub fn check_conversions(
    program: &mut Program,
    functions: &[FunctionId],
    poller: &mut InterruptPoller,
) -> Vec<Refusal> {
    if program.functions.iter().all(|function| function.contract.conversions.is_empty()) {
        return Vec::new();
    }
    let (mut search, mut refusals) = (Search::default(), Vec::new());
    for &caller in functions.iter().filter(|&&function| !program.functions[function].standard) {
        let Definition::Body(body) = &program.functions[caller].definition else { continue };
        for expr in &body.exprs {
            if let ExprKind::Function(callee, ref arguments) = expr.kind
                && !arguments.is_empty()
            {
                let (owner, mention) = (Owner::Function(callee), Mention { callee, span: expr.span });
                search.found.entry(owner).or_insert_with(|| program.functions[callee].contract.conversions.clone());
                search.add_use(owner, Use { within: Owner::Function(caller), arguments, mention });
            }
        }
    }
    // Each mention gets its own error, unless an earlier one has the same cause.
    search.work.reverse();
    while let Some(goal) = search.work.pop().filter(|_| poller.step(1)) {
        if search.seen.insert((goal.within, goal.ty, goal.conversion)) && !search.allows(program, goal) {
            refusals.push(Refusal(goal));
        }
    }
    // The rest of the search borrows the program, and ends here.
    let Search { found, .. } = { search };
    for (owner, conversions) in found {
        if let Owner::Function(function) = owner {
            program.functions[function].contract.conversions = conversions;
        }
    }
    refusals
}

fn is_enumeration(data: &Data) -> bool {
    data.kind == DataKind::Sum && data.variants.iter().all(|variant| variant.fields.is_empty())
}

impl Use<'_> {
    fn goal(&self, (param, conversion): (u32, Conversion)) -> Goal {
        Goal { within: self.within, ty: self.arguments[param as usize], conversion, mention: self.mention }
    }
}

impl<'a> Search<'a> {
    fn add_use(&mut self, of: Owner, it: Use<'a>) {
        self.work.extend(self.found.get(&of).into_iter().flatten().map(|&found| it.goal(found)));
        self.uses.entry(of).or_default().push(it);
    }

    /// Whether the outermost layer of a type allows the conversion. What its parts must allow is added to the work.
    fn allows(&mut self, program: &'a Program, goal: Goal) -> bool {
        use Conversion::*;
        let mut part = |ty, conversion| self.work.push(Goal { ty, conversion, ..goal });
        match (&program.types[goal.ty], goal.conversion) {
            (Type::Error, _) => {}
            (&Type::Borrow { target, .. }, conversion) => part(target, conversion),
            (&Type::Param(param), conversion) => {
                self.found.entry(goal.within).or_default().push((param, conversion));
                self.work
                    .extend(self.uses.get(&goal.within).into_iter().flatten().map(|it| it.goal((param, conversion))));
            }
            (Type::String | Type::RegionString(_), conversion) => return conversion != CsvRow,
            (Type::I32 | Type::I64 | Type::Date | Type::Time, Json | JsonKey | CsvCell | CsvValue) => {}
            (Type::Bool | Type::F32 | Type::F64 | Type::Decimal, Json | CsvCell | CsvValue) | (Type::Unit, Json) => {}
            (Type::Tuple(items), Json) => items.iter().for_each(|&item| part(item, Json)),
            (&Type::List(item), Json) => part(item, Json),
            (&Type::List(item), CsvRow) => part(item, CsvCell),
            (&Type::Map(key, value), Json) => {
                [(key, JsonKey), (value, Json)].into_iter().for_each(|it| part(it.0, it.1))
            }
            (&Type::Map(key, value), CsvRow) => {
                [(key, CsvName), (value, CsvCell)].into_iter().for_each(|it| part(it.0, it.1))
            }
            (Type::Named(id, arguments), conversion) => match (&program.data[*id], conversion) {
                (data, JsonKey | CsvCell | CsvValue) if is_enumeration(data) => {}
                (Data { kind: DataKind::Option, .. }, CsvCell) => part(arguments[0], CsvValue),
                (Data { kind: DataKind::Set, .. }, Json) => part(arguments[0], Json),
                (Data { kind: DataKind::Handle | DataKind::Regex, .. }, _) => return false,
                (data @ Data { kind: DataKind::Record, .. }, CsvRow) if !data.variants[0].fields.is_empty() => {
                    self.fields(data, Owner::Data(*id, CsvCell), arguments, goal);
                }
                (data, Json) => self.fields(data, Owner::Data(*id, Json), arguments, goal),
                _ => return false,
            },
            _ => return false,
        }
        true
    }

    fn fields(&mut self, data: &Data, within: Owner, arguments: &'a [TypeId], goal: Goal) {
        if let Owner::Data(_, conversion) = within
            && !self.uses.contains_key(&within)
        {
            let fields = data.variants.iter().flat_map(|variant| &variant.fields);
            self.work.extend(fields.map(|&ty| Goal { within, ty, conversion, ..goal }));
        }
        self.add_use(within, Use { within: goal.within, arguments, mention: goal.mention });
    }
}

impl Refusal {
    /// `show` writes a type whose parameters have these names.
    pub fn error(&self, program: &Program, show: &dyn Fn(TypeId, &[String]) -> String) -> Diagnostic {
        let Goal { within, ty, conversion, mention } = self.0;
        let (shown, data) = match within {
            Owner::Function(function) => (show(ty, &program.functions[function].type_params), None),
            Owner::Data(data, _) => (show(ty, &program.data[data].type_params), Some(&program.data[data])),
        };
        let (what, hint) = match conversion {
            Conversion::Json => {
                ("pass as JSON", "functions, handles and a `Regex` have no JSON, nor has what holds one")
            }
            Conversion::JsonKey => (
                "be a key in JSON",
                "a key is a string, an integer, a `Date`, a `Time`, or a sum whose constructors have no fields",
            ),
            Conversion::CsvRow => {
                ("be a row of CSV", "a row is a record, a list of cells, or a map from `String` to cells")
            }
            Conversion::CsvName => ("name a column of CSV", "the keys of a row are strings"),
            Conversion::CsvCell | Conversion::CsvValue => (
                "be in a cell of CSV",
                "a cell holds a string, a number, a `Bool`, a `Date`, a `Time` or a sum whose constructors have no \
                 fields, or one `Option` of these",
            ),
        };
        let error = Diagnostic::new(Code::NotConvertible, mention.span, format!("`{shown}` cannot {what}"))
            .label(format!("`{}` converts it", program.functions[mention.callee].name))
            .hint(hint);
        match data {
            Some(data) => error.also(data.span, format!("`{}` holds it", data.name)),
            None => error,
        }
    }
}
