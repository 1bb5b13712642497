//! Source text with marks in it, which say what the shrinker may replace and where ownership can be broken.
//!
//! A marked region is `OPEN label LABEL_END text CLOSE`. Regions nest.

use std::ops::Range;

const OPEN: char = '\u{1}';
const LABEL_END: char = '\u{2}';
const CLOSE: char = '\u{3}';
const INDENT: char = '\u{4}';
const OUTDENT: char = '\u{5}';

/// An expression whose type has this index.
pub fn typed(ty: usize, text: &str) -> String {
    format!("{OPEN}{ty}{LABEL_END}{text}{CLOSE}")
}

/// Text that the program may do without.
pub fn optional(text: &str) -> String {
    format!("{OPEN}{LABEL_END}{text}{CLOSE}")
}

/// `sound`, in whose place `broken` would break a rule of ownership. `broken` has no marks.
pub fn breakable(sound: &str, broken: &str) -> String {
    format!("{OPEN}!{broken}{LABEL_END}{sound}{CLOSE}")
}

/// Lines that stand one level further in, without brackets around them.
pub fn indented(lines: &str) -> String {
    format!("{INDENT}\n{lines}{OUTDENT}")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role<'text> {
    Typed(usize),
    Optional,
    Breakable(&'text str),
}

pub struct Region<'text> {
    pub role: Role<'text>,
    /// With its marks.
    pub range: Range<usize>,
}

impl Region<'_> {
    /// `text`, with `replacement` in the place of this region.
    pub fn replaced(&self, text: &str, replacement: &str) -> String {
        [&text[..self.range.start], replacement, &text[self.range.end..]].concat()
    }
}

/// The regions in the order in which they open.
pub fn regions(text: &str) -> Vec<Region<'_>> {
    let mut regions: Vec<Region> = Vec::new();
    let mut open = Vec::new();
    for (at, mark) in text.match_indices([OPEN, CLOSE]) {
        if mark.starts_with(OPEN) {
            let label = text[at + 1..].split(LABEL_END).next().unwrap_or_default();
            let role = match label.strip_prefix('!') {
                Some(broken) => Role::Breakable(broken),
                None => label.parse().map_or(Role::Optional, Role::Typed),
            };
            open.push(regions.len());
            regions.push(Region { role, range: at..at });
        } else if let Some(index) = open.pop() {
            regions[index].range.end = at + 1;
        }
    }
    regions
}

/// The source without its marks, indented by its brackets.
pub fn render(text: &str) -> String {
    let mut source = String::with_capacity(text.len());
    let (mut depth, mut in_label, mut in_string, mut escaped) = (0, false, false, false);
    // The depth at each `${` that is open, and whether the last character was a `$` that could start one.
    let (mut interpolations, mut dollar) = (Vec::new(), false);
    for c in text.chars() {
        match c {
            OPEN => in_label = true,
            LABEL_END => in_label = false,
            CLOSE => {}
            _ if in_label => {}
            INDENT => depth += 1,
            OUTDENT => depth -= 1,
            '{' if dollar => {
                interpolations.push(depth);
                (depth, in_string, dollar) = (depth + 1, false, false);
                source.push(c);
            }
            _ if in_string => {
                in_string = escaped || c != '"';
                dollar = !escaped && c == '$';
                escaped = !escaped && c == '\\';
                source.push(c);
            }
            _ => {
                depth -= usize::from(matches!(c, ')' | ']' | '}'));
                if source.ends_with('\n') && c != '\n' {
                    source.extend(std::iter::repeat_n("  ", depth));
                }
                depth += usize::from(matches!(c, '(' | '[' | '{'));
                in_string = c == '"' || c == '}' && interpolations.pop_if(|open| *open == depth).is_some();
                source.push(c);
            }
        }
    }
    source
}
