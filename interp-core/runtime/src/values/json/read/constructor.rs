//! Reading which constructor a value is: by a string, by the one key of an object, or by a tag.

use alloc::format;

use super::{Progress, TypedReader, mismatch, unexpected};
use crate::{
    bytecode::{ShapeId, VariantShape},
    execution::Context,
    values::{
        json::{
            lexer::{ReadResult, Token},
            partial::PartialValue,
            path::{excerpt, one_of},
        },
        parts::wrap,
        scan::same_bytes,
    },
};

impl TypedReader<'_> {
    /// Reads a constructor, or up to its fields. `token` is its start.
    pub(super) fn begin_constructor(
        &mut self,
        cx: &mut Context,
        id: ShapeId,
        name: &str,
        variants: &[VariantShape],
        token: Token,
    ) -> ReadResult<Progress> {
        let index = match (token, &variants[0].json_tag) {
            (Token::Object, Some(tag)) => self.read_tag(cx, tag, name, variants)?,
            (_, Some(tag)) => return unexpected(cx, &format!("an object with the tag `{}`", excerpt(tag)), token),
            (Token::Text(constructor), None) => {
                let index = find_variant(cx, name, variants, constructor)?;
                if !variants[index].fields.is_empty() {
                    return unexpected(cx, &format!("{{\"{}\": …}}", excerpt(variants[index].json_name())), token);
                }
                cx.memory().drop(constructor);
                return Ok(Progress::Done(wrap(cx, variants[index].repr, index as u32, 0)?));
            }
            (Token::Object, None) => {
                if !self.lexer.has_member(cx, b'}', true)? {
                    return mismatch(format!("expected a constructor of {name}, found an empty object"));
                }
                let constructor = self.lexer.key(cx)?;
                let index = find_variant(cx, name, variants, constructor)?;
                cx.memory().drop(constructor);
                self.open_fields(cx, &variants[index])?;
                index
            }
            (_, None) => return unexpected(cx, &format!("a constructor of {name}"), token),
        };
        Ok(Progress::Open(PartialValue::data(cx, id, variants, index)?))
    }

    /// Reads what comes between the name of a constructor without a tag and its first field.
    fn open_fields(&mut self, cx: &mut Context, variant: &VariantShape) -> ReadResult<()> {
        let (count, named) = (variant.fields.len(), variant.has_named_fields());
        if count == 1 && !named {
            return Ok(());
        }
        match (count, named, self.lexer.token(cx)?) {
            (0, _, Token::Null) | (_, true, Token::Object) | (2.., false, Token::Array) => Ok(()),
            (0, _, found) => unexpected(cx, "null", found),
            (_, true, found) => unexpected(cx, "an object", found),
            (_, false, found) => unexpected(cx, &format!("an array of {count} fields"), found),
        }
    }

    pub(super) fn end_constructor(&mut self, cx: &mut Context) -> ReadResult<()> {
        if self.lexer.has_member(cx, b'}', false)? {
            mismatch("expected one constructor, found more".into())
        } else {
            Ok(())
        }
    }

    /// Just after a `{`, finds the variant that the object's tag names, and goes back to where its fields start.
    fn read_tag(&mut self, cx: &mut Context, tag: &str, name: &str, variants: &[VariantShape]) -> ReadResult<usize> {
        let start = self.lexer.position();
        if !self.brackets.seek(cx, &mut self.lexer, tag)? {
            return mismatch(format!("the tag `{}` is missing", excerpt(tag)));
        }
        let constructor = match self.lexer.token(cx)? {
            Token::Text(constructor) => constructor,
            found => return unexpected(cx, &format!("a string as the tag `{}`", excerpt(tag)), found),
        };
        let index = find_variant(cx, name, variants, constructor)?;
        cx.memory().drop(constructor);
        // A record that is the constructor's one field reads the `{` itself.
        self.lexer.jump(if variants[index].is_json_object() { start } else { start - 1 });
        Ok(index)
    }
}

/// Reads the string that names a constructor. If there is none of that name, it takes the string.
pub(super) fn find_variant(
    cx: &mut Context,
    name: &str,
    variants: &[VariantShape],
    constructor: u64,
) -> ReadResult<usize> {
    let given = cx.memory().text(&constructor);
    for (index, variant) in variants.iter().enumerate() {
        cx.charge(1 + given.len() as u32 / 16)?;
        if same_bytes(variant.json_name().as_bytes(), given) {
            return Ok(index);
        }
    }
    // The names that the program declares would be no help.
    let is_renamed = variants.iter().any(|variant| variant.renamed.is_some());
    let expected = if is_renamed { one_of(variants) } else { format!("a constructor of {name}") };
    unexpected(cx, &expected, Token::Text(constructor))
}
