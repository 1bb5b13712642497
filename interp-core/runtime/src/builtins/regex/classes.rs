//! Classes of characters, such as `\w` or `[^a-z\d]`.
//!
//! `regex-syntax` would work out a whole bracket in one call, which for `(?i)[\p{Any}\p{Any}…]` takes minutes. So it
//! is asked for one item or one operation at a time, and each is paid for first.

use alloc::{boxed::Box, format, vec::Vec};

use regex_syntax::{
    ast::{self, Ast, ClassSetBinaryOpKind, ClassSetItem, ClassUnicodeKind},
    hir::{self, ClassUnicode as Class, ClassUnicodeRange, HirKind},
};

use super::budget::{Budget, Compiled, PatternError};

/// The bytes that a range may take in a vector that doubles.
pub(super) const RANGE_SIZE: usize = 16;

pub(super) fn range(start: char, end: char) -> Class {
    Class::new([ClassUnicodeRange::new(start, end)])
}

/// Adds the other cases of each character.
pub(super) fn fold_case(class: &mut Class, budget: &mut Budget) -> Compiled<()> {
    let characters: usize = class.iter().map(ClassUnicodeRange::len).sum();
    budget.spend(40 * class.ranges().len() + characters + 60 * characters.min(3000))?;
    class.case_fold_simple();
    Ok(())
}

/// The class that a tree of one node stands for, if its name is known.
fn look_up(node: &Ast, budget: &mut Budget) -> Compiled<Option<Class>> {
    let class = match hir::translate::Translator::new().translate("", node).map(hir::Hir::into_kind) {
        Ok(HirKind::Class(hir::Class::Unicode(class))) => class,
        Ok(HirKind::Class(hir::Class::Bytes(_))) => Class::empty(),
        Ok(HirKind::Literal(hir::Literal(bytes))) => {
            let characters = bytes.utf8_chunks().flat_map(|chunk| chunk.valid().chars());
            Class::new(characters.map(|only| ClassUnicodeRange::new(only, only)))
        }
        _ => return budget.spend(300).map(|()| None),
    };
    budget.spend(300 + 4 * class.ranges().len()).map(|()| Some(class))
}

/// `\d`, `\s`, `\w` or their opposites, which already hold every case of their characters.
pub(super) fn perl(class: &ast::ClassPerl, budget: &mut Budget) -> Compiled<Class> {
    Ok(look_up(&Ast::class_perl(class.clone()), budget)?.unwrap_or_else(Class::empty))
}

/// `\p{…}`. It names a general category or a script, whatever other tables a build of `regex-syntax` may have.
pub(super) fn unicode(written: &ast::ClassUnicode, ignores_case: bool, budget: &mut Budget) -> Compiled<Class> {
    let value = match &written.kind {
        ClassUnicodeKind::OneLetter(letter) => format!("{letter}"),
        ClassUnicodeKind::Named(name) => name.clone(),
        ClassUnicodeKind::NamedValue { .. } => "".into(),
    };
    for property in ["gc", "sc"] {
        let op = ast::ClassUnicodeOpKind::Equal;
        let kind = ClassUnicodeKind::NamedValue { op, name: property.into(), value: value.clone() };
        let node = Ast::class_unicode(ast::ClassUnicode { span: written.span, negated: false, kind });
        if let Some(class) = look_up(&node, budget)? {
            return adjusted(class, ignores_case, written.negated, budget);
        }
    }
    let hint = "name a general category, as in `\\p{Lu}`, or a script, as in `\\p{Greek}`";
    Err(PatternError::invalid("unknown Unicode class", written.span.start.offset..written.span.end.offset, Some(hint)))
}

fn adjusted(mut class: Class, ignores_case: bool, negated: bool, budget: &mut Budget) -> Compiled<Class> {
    if ignores_case {
        fold_case(&mut class, budget)?;
    }
    if negated {
        budget.spend(2 * class.ranges().len())?;
        class.negate();
    }
    Ok(class)
}

/// The brackets and the operands of `&&`, `--` and `~~` that are open, each with what it has so far.
#[derive(Default)]
pub(super) struct Brackets(Vec<Class>);

impl Brackets {
    pub fn open(&mut self) {
        self.0.push(Class::empty());
    }

    pub fn close(&mut self, negated: bool, budget: &mut Budget) -> Compiled<Class> {
        let class = self.0.pop().unwrap_or_else(Class::empty);
        budget.release(class.ranges().len(), RANGE_SIZE);
        adjusted(class, false, negated, budget)
    }

    fn add(&mut self, more: &Class, budget: &mut Budget) -> Compiled<()> {
        let Some(class) = self.0.last_mut() else { return Ok(()) };
        budget.spend(40 + 4 * (class.ranges().len() + more.ranges().len()))?;
        budget.release(class.ranges().len(), RANGE_SIZE);
        class.union(more);
        budget.hold(class.ranges().len(), RANGE_SIZE)
    }

    /// Call it after the item's parts.
    pub fn add_item(&mut self, item: &ClassSetItem, ignores_case: bool, budget: &mut Budget) -> Compiled<()> {
        let class = match item {
            ClassSetItem::Empty(_) | ClassSetItem::Union(_) => return Ok(()),
            ClassSetItem::Literal(only) => adjusted(range(only.c, only.c), ignores_case, false, budget)?,
            ClassSetItem::Range(it) => adjusted(range(it.start.c, it.end.c), ignores_case, false, budget)?,
            ClassSetItem::Ascii(named) => {
                let kind =
                    ast::ClassSet::Item(ClassSetItem::Ascii(ast::ClassAscii { negated: false, ..named.clone() }));
                let node =
                    Ast::ClassBracketed(Box::new(ast::ClassBracketed { span: named.span, negated: false, kind }));
                adjusted(look_up(&node, budget)?.unwrap_or_else(Class::empty), ignores_case, named.negated, budget)?
            }
            ClassSetItem::Unicode(named) => unicode(named, ignores_case, budget)?,
            ClassSetItem::Perl(named) => perl(named, budget)?,
            ClassSetItem::Bracketed(inner) => self.close(inner.negated, budget)?,
        };
        self.add(&class, budget)
    }

    /// Call it after both operands.
    pub fn combine(&mut self, operator: ClassSetBinaryOpKind, budget: &mut Budget) -> Compiled<()> {
        let (right, mut left) = (self.close(false, budget)?, self.close(false, budget)?);
        budget.spend(40 + 12 * (left.ranges().len() + right.ranges().len()))?;
        match operator {
            ClassSetBinaryOpKind::Intersection => left.intersect(&right),
            ClassSetBinaryOpKind::Difference => left.difference(&right),
            ClassSetBinaryOpKind::SymmetricDifference => left.symmetric_difference(&right),
        }
        self.add(&left, budget)
    }
}
