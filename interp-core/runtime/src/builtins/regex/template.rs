//! The replacement of `Regex.replace`, in which `$1` and `$<name>` stand for groups and `$$` for a dollar sign.
//!
//! What looks like a group in another language's spelling, as `\1` or `$name` does, is refused and never copied.

use alloc::{format, string::String};

use super::{
    automaton::Automaton,
    scratch::Scratch,
    search::{Search, UNSET},
};
use crate::{
    execution::{Context, Fallible, TextBuilder, Trap},
    source::harmless,
};

pub(super) struct Template<'a> {
    text: &'a str,
    /// For each part, the start and the end of some of the text, and then a group or [`UNSET`].
    parts: Scratch<'a>,
    length: u32,
    pub has_groups: bool,
}

/// How many of the first bytes pass a test.
fn span(cx: &mut Context, text: &str, test: fn(u8) -> bool) -> Fallible<usize> {
    let mut length = 0;
    while text.as_bytes().get(length).is_some_and(|&byte| test(byte)) {
        cx.charge(1)?;
        length += 1;
    }
    Ok(length)
}

/// Reads what starts with `$` or `\`. Gives how much of it is copied, how long it is, and the group that it names.
fn reference(cx: &mut Context, automaton: &Automaton, text: &str) -> Fallible<(usize, usize, u32)> {
    let refuse = |written: &str, advice: String| {
        Err(Trap::Panic(format!("the replacement has `{}`, {advice}", harmless(written))).boxed())
    };
    let numbered = |digits: &str| digits.parse().ok().filter(|&number| number < automaton.groups);
    let digits = &text[1..][..span(cx, &text[1..], |byte| byte.is_ascii_digit())?];
    let (length, group) = match text.as_bytes() {
        [b'\\', ..] if let Some(number @ 1..) = numbered(digits) => {
            return refuse(&text[..=digits.len()], format!("but a group is written `${number}`"));
        }
        [b'$', b'$', ..] => return Ok((1, 2, UNSET)),
        [b'$', b'0'..=b'9', ..] => (1 + digits.len(), numbered(digits)),
        [b'$', b'<', ..] => {
            let end = span(cx, text, |byte| byte != b'>')?;
            cx.charge(automaton.names.len() as u32)?;
            let group = numbered(&text[2..end]).or_else(|| automaton.group_named(&text[2..end]));
            (text.len().min(end + 1), group.filter(|_| end < text.len()))
        }
        [b'$', b'{' | b'&' | b'_' | b'a'..=b'z' | b'A'..=b'Z', ..] => {
            return refuse(&text[..2], "but a group is written `$1` or `$<name>`, and a dollar sign `$$`".into());
        }
        _ => return Ok((1, 1, UNSET)),
    };
    match group {
        Some(group) => Ok((0, length, group)),
        None => refuse(&text[..length], "which is no group of the pattern; a dollar sign is written `$$`".into()),
    }
}

impl<'a> Template<'a> {
    pub fn parse(cx: &mut Context, search: &Search<'a>, text: &'a str) -> Fallible<Self> {
        let mut template = Template { text, parts: search.work.another(), length: 0, has_groups: false };
        let mut at = 0;
        while at < text.len() {
            let plain = at + span(cx, &text[at..], |byte| byte != b'$' && byte != b'\\')?;
            let (copied, length, group) =
                if plain == text.len() { (0, 0, UNSET) } else { reference(cx, &search.automaton, &text[plain..])? };
            cx.charge(8)?;
            template.parts.reserve(cx, template.length, template.length + 3)?;
            for number in [at as u32, (plain + copied) as u32, group] {
                template.parts.set(template.length, number);
                template.length += 1;
            }
            template.has_groups |= group != UNSET && group > 0;
            at = plain + length;
        }
        Ok(template)
    }

    /// Writes the replacement for the search's last match.
    pub fn expand(&self, cx: &mut Context, search: &Search, out: &mut TextBuilder) -> Fallible<()> {
        for part in (0..self.length).step_by(3) {
            cx.charge(2)?;
            out.push(cx, &self.text[self.parts.get(part) as usize..self.parts.get(part + 1) as usize])?;
            let group = self.parts.get(part + 2);
            if group != UNSET
                && let Some(place) = search.group(group)
            {
                out.push(cx, &search.text[place])?;
            }
        }
        Ok(())
    }

    pub fn release(self) {
        self.parts.release();
    }
}
