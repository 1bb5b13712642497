//! What generic functions require of their type arguments. Nothing is declared: it is inferred from what they do.
//!
//! ```text
//! fn twice<T>(x: T): (T, T) = (x, x)            // copies a T, so T must be unrestricted
//! fn same<U>(x: U): Bool = twice(x) == twice(x) // inherits that for U, and U must have `==` too
//! same(fn(n) => n + 1)                          // refused here: functions cannot be compared
//! ```
//!
//! Type inference and the ownership check each add what they see in a body to its [`Requirements`]. The
//! [`RequirementSolver`] then passes them from callees to callers, and reports the uses that do not meet them.

mod conversion;
mod solver;
mod violation;

use alloc::{format, vec::Vec};

pub use conversion::check_conversions;
use ephapax_runtime::source::Span;
pub use solver::{Instantiation, RequirementSolver};
pub use violation::{Violation, some_value};

use crate::{
    diagnostic::{Code, Diagnostic},
    typed::{Contents, ContentsTable, Definition, Function, Type, TypeId, Types},
};

/// What a function does with values of a type, which not every type allows.
#[derive(Clone, Copy, Debug)]
pub enum Usage {
    /// `==`, or a key of a map.
    Equality,
    /// `<`, or sorting.
    Order,
    /// Arithmetic, `as` or a literal. Inference lets only numbers and type parameters be used so.
    Number,
    /// A value and a borrow of it stand for each other.
    BorrowCoercion,
    Ownership(Violation),
}

impl Usage {
    /// What a type that is used in this way may not contain.
    pub fn forbidden(self) -> Contents {
        match self {
            Self::Equality => Contents::UNEQUAL,
            Self::Order => Contents::UNORDERED,
            Self::Number => Contents::empty(),
            Self::BorrowCoercion | Self::Ownership(_) => Contents::RESTRICTED,
        }
    }
}

/// The arguments for the type parameters `params` must allow `usage`, because of the code at `span`.
#[derive(Clone, Copy, Debug)]
struct Requirement {
    params: Contents,
    usage: Usage,
    span: Span,
}

/// A call whose result has the type parameter `result` as its type. If that turns out to be a function type, the call
/// may be a partial application that holds `held`, which must then be unrestricted.
///
/// In `fn apply<A, B>(f: A -> B, a: A): B = f(a)`, a `B` of `I32 -> I32` lets `f` be a function of two parameters.
#[derive(Clone, Copy, Debug)]
struct OpenCall {
    result: u32,
    held: Contents,
    span: Span,
}

/// The requirements of one function. Only the first reason for each is kept, so they can grow only a few times.
#[derive(Clone, Debug, Default)]
pub struct Requirements {
    list: Vec<Requirement>,
    open_calls: Vec<OpenCall>,
    /// The type parameters for which nothing more need be noted: of equality, order, being numbers and being unrestricted.
    equality: Contents,
    order: Contents,
    number: Contents,
    unrestricted: Contents,
}

impl Requirements {
    /// Requires that the type parameters among `contents` allow `usage`, and tells whether that is new.
    pub fn add(&mut self, contents: Contents, usage: Usage, span: Span) -> bool {
        let known = match usage {
            Usage::Equality => &mut self.equality,
            Usage::Order => &mut self.order,
            Usage::Number => &mut self.number,
            Usage::BorrowCoercion | Usage::Ownership(_) => &mut self.unrestricted,
        };
        let params = (contents & Contents::PARAMS) - *known;
        if !params.is_empty() {
            *known |= params;
            self.list.push(Requirement { params, usage, span });
        }
        !params.is_empty()
    }

    /// Notes an [`OpenCall`], and tells whether that is new.
    pub fn add_open_call(&mut self, result: u32, held: Contents, span: Span) -> bool {
        let known = self.open_calls.iter().filter(|call| call.result == result);
        let held = known.fold(held & Contents::OWNERSHIP, |held, call| held - call.held);
        if !held.is_empty() {
            self.open_calls.push(OpenCall { result, held, span });
        }
        !held.is_empty()
    }

    /// What follows from a function's declaration, before its body is looked at.
    fn declared(function: &Function, types: &Types, table: &ContentsTable) -> Self {
        let (contract, span) = (&function.contract, function.span);
        let mut requirements = Self { unrestricted: contract.trusted.unwrap_or_default(), ..Self::default() };
        requirements.add(contract.compared, Usage::Equality, span);
        requirements.add(contract.ordered, Usage::Order, span);
        requirements.add(contract.numeric, Usage::Number, span);
        let has_body = matches!(function.definition, Definition::Pending | Definition::Body(_));
        if contract.borrows || (has_body && contract.trusted.is_none()) {
            return requirements;
        }
        // No body is checked for ownership, so it may do anything with the values that it is not trusted with.
        let params = (0..function.type_params.len()).map(Contents::param).collect();
        requirements.add(params, Usage::Ownership(Violation::Opaque), span);
        // And it may call the functions that it is passed.
        for &param in &function.params {
            let (mut result, mut held) = (param, Contents::empty());
            while let Type::Function(argument, rest) = types[result] {
                (result, held) = (rest, held | table[argument].all());
            }
            if let Type::Param(result) = types[result] {
                requirements.add_open_call(result, held, span);
            }
        }
        requirements
    }
}

/// What `ty` is a borrow of, or else `ty`. A function and a borrow of it stand for each other.
pub fn unborrowed(types: &Types, mut ty: TypeId) -> &Type {
    while let Type::Borrow { target, .. } = types[ty] {
        ty = target;
    }
    &types[ty]
}

/// The error for comparing values of the type `shown`, which contains `found`.
pub fn incomparable(shown: &str, found: Contents, span: Span) -> Diagnostic {
    let (verb, why) = match found {
        _ if found.contains(Contents::FUNCTION) => ("compared", "functions cannot be compared, nor can what holds one"),
        _ if found.contains(Contents::HANDLE) => {
            ("compared", "extern handles cannot be compared, nor can what holds one")
        }
        _ => ("ordered", "maps have `==` but no order, and neither has what holds one"),
    };
    Diagnostic::new(Code::NotComparable, span, format!("values of `{shown}` cannot be {verb}")).hint(why)
}
