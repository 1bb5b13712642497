//! The built-ins of `Regex`, by backtracking over the tree that `regex-syntax` makes. An automaton is just its pattern.

use ephapax_compiler::typed::DataKind;
use ephapax_runtime::{PatternError, check_pattern};
use regex_syntax::hir::{Class, Hir, HirKind, Look, Repetition};

use super::{
    Evaluator, Step, Stop, trap,
    value::Value::{self, Bool, I32, List, String as Text},
};

/// The start and the end of each group that took part.
type Groups = Vec<Option<(usize, usize)>>;
/// What is to match after a node, from the position where that ended.
type Rest<'a> = &'a mut dyn FnMut(&mut Matcher, usize) -> bool;

const DEEPEST: usize = 2000;

struct Matcher<'a> {
    text: &'a str,
    groups: Groups,
    /// At zero, everything fails.
    steps: usize,
    depth: usize,
}

impl Matcher<'_> {
    fn node(&mut self, node: &Hir, at: usize, rest: Rest) -> bool {
        self.steps = if self.depth < DEEPEST { self.steps.saturating_sub(1) } else { 0 };
        self.depth += 1;
        let next = self.text[at..].chars().next();
        let matches = match node.kind() {
            _ if self.steps == 0 => false,
            HirKind::Empty => rest(self, at),
            HirKind::Literal(bytes) => {
                self.text.as_bytes()[at..].starts_with(&bytes.0) && rest(self, at + bytes.0.len())
            }
            HirKind::Class(Class::Unicode(class)) => next.is_some_and(|next| {
                class.iter().any(|range| (range.start()..=range.end()).contains(&next))
                    && rest(self, at + next.len_utf8())
            }),
            HirKind::Class(Class::Bytes(_)) => false,
            HirKind::Look(look) => holds(*look, self.text[..at].chars().next_back(), next) && rest(self, at),
            HirKind::Repetition(repetition) => self.repeat(repetition, 0, at, rest),
            HirKind::Capture(group) => self.node(&group.sub, at, &mut |matcher, end| {
                let old = matcher.groups[group.index as usize].replace((at, end));
                rest(matcher, end) || {
                    matcher.groups[group.index as usize] = old;
                    false
                }
            }),
            HirKind::Concat(parts) => self.sequence(parts, at, rest),
            HirKind::Alternation(branches) => branches.iter().any(|branch| self.node(branch, at, rest)),
        };
        self.depth -= 1;
        matches
    }

    fn sequence(&mut self, parts: &[Hir], at: usize, rest: Rest) -> bool {
        let [first, others @ ..] = parts else { return rest(self, at) };
        self.node(first, at, &mut |matcher, end| matcher.sequence(others, end, rest))
    }

    /// A loop whose body matches nothing never ends, so such a run stays undecided.
    fn repeat(&mut self, it: &Repetition, done: u32, at: usize, rest: Rest) -> bool {
        [it.greedy, !it.greedy].into_iter().any(|again| match again {
            true if it.max == Some(done) => false,
            true => self.node(&it.sub, at, &mut |matcher, end| matcher.repeat(it, done + 1, end, rest)),
            false => done >= it.min && rest(self, at),
        })
    }
}

fn holds(look: Look, before: Option<char>, after: Option<char>) -> bool {
    let [word_before, word_after] = [before, after].map(|it| it.is_some_and(regex_syntax::is_word_character));
    let in_crlf = (before, after) == (Some('\r'), Some('\n'));
    match look {
        Look::Start => before.is_none(),
        Look::End => after.is_none(),
        Look::StartLF => matches!(before, None | Some('\n')),
        Look::EndLF => matches!(after, None | Some('\n')),
        Look::StartCRLF => matches!(before, None | Some('\n' | '\r')) && !in_crlf,
        Look::EndCRLF => matches!(after, None | Some('\n' | '\r')) && !in_crlf,
        Look::WordUnicode => word_before != word_after,
        Look::WordUnicodeNegate => word_before == word_after,
        Look::WordStartUnicode => !word_before && word_after,
        Look::WordEndUnicode => word_before && !word_after,
        Look::WordStartHalfUnicode => !word_before,
        Look::WordEndHalfUnicode => !word_after,
        _ => panic!("a pattern cannot turn Unicode off"),
    }
}

fn tree(pattern: &str) -> Hir {
    let syntax = regex_syntax::ast::parse::ParserBuilder::new().empty_min_range(true).build().parse(pattern);
    let translated = regex_syntax::hir::translate::Translator::new().translate(pattern, &syntax.expect("it compiled"));
    translated.expect("it compiled")
}

/// The name of each group, from group 0.
fn names(node: &Hir) -> Vec<&str> {
    let (mut names, mut unvisited) = (vec![""], vec![node]);
    while let Some(node) = unvisited.pop() {
        if let HirKind::Capture(group) = node.kind() {
            names.resize(names.len().max(group.index as usize + 1), "");
            names[group.index as usize] = group.name.as_deref().unwrap_or_default();
        }
        unvisited.extend(node.kind().subs());
    }
    names
}

/// A replacement as texts and groups. Whether a wrong one is refused in the right words is left to the cases.
fn template<'a>(mut rest: &'a str, names: &[&str]) -> Step<Vec<Result<&'a str, usize>>> {
    let numbered = |digits: &str| digits.parse().ok().filter(|&number| number < names.len());
    let mut parts = Vec::new();
    while let Some(first) = rest.chars().next() {
        let after = &rest[first.len_utf8()..];
        let digits = &after[..after.bytes().take_while(u8::is_ascii_digit).count()];
        let (part, length) = match (first, after.chars().next()) {
            ('\\', _) if numbered(digits).is_some_and(|number| number > 0) => (None, 0),
            ('$', Some('$')) => (Some(Ok("$")), 2),
            ('$', Some('0'..='9')) => (numbered(digits).map(Err), 1 + digits.len()),
            ('$', Some('<')) => {
                let name =
                    after[1..].split_once('>').map(|it| it.0).filter(|name| !name.is_empty()).ok_or(Stop::Unknown)?;
                (numbered(name).or(names.iter().position(|known| *known == name)).map(Err), 3 + name.len())
            }
            ('$', Some('{' | '&' | '_' | 'a'..='z' | 'A'..='Z')) => (None, 0),
            _ => (Some(Ok(&rest[..first.len_utf8()])), first.len_utf8()),
        };
        parts.push(part.ok_or(Stop::Unknown)?);
        rest = &rest[length..];
    }
    Ok(parts)
}

impl<'p> Evaluator<'p> {
    fn regex_matches(&mut self, tree: &Hir, text: &str, from: usize, most: usize) -> Step<Vec<Groups>> {
        let (mut found, mut start, mut last_empty) = (Vec::new(), from, None);
        while start <= text.len() && found.len() < most {
            let mut matcher = Matcher { text, groups: vec![None; names(tree).len()], steps: self.steps, depth: 0 };
            let mut finish = |matcher: &mut Matcher, end| {
                matcher.groups[0] = Some((start, end));
                last_empty != Some(end)
            };
            let matched = text.is_char_boundary(start) && matcher.node(tree, start, &mut finish);
            self.steps = matcher.steps;
            self.spend(1)?;
            match matcher.groups[0].filter(|_| matched) {
                Some((_, end)) => (start, last_empty) = (end, (start == end).then_some(end)),
                None => start += 1,
            }
            found.extend(matched.then_some(matcher.groups));
        }
        Ok(found)
    }

    pub fn regex(&mut self, function: &str, args: &[Value<'p>]) -> Step<Option<Value<'p>>> {
        let [Text(pattern), args @ ..] = args else { return Ok(None) };
        if function == "build_automaton" {
            // Which patterns are refused, and in what words, is the product's to say.
            return Ok(Some(match check_pattern(pattern, &mut |_| Ok(())) {
                Ok(()) => self.construct(DataKind::Result, "Ok", [Text(pattern.clone())]),
                Err(PatternError::Stopped(stop)) => return Err(trap(&stop.to_string())),
                Err(PatternError::Invalid(invalid)) => {
                    let place = pattern[..invalid.place.start].chars().count() + 1;
                    let problem = format!("invalid pattern at character {place}: {}", invalid.problem);
                    self.construct(DataKind::Result, "Err", [Value::text(&problem)])
                }
            }));
        }
        let tree = tree(pattern);
        let [Text(text), args @ ..] = args else { return Ok(Some(Value::text(&names(&tree).join(",")))) };
        let (from, most) = match (function, args) {
            ("first_slots", [I32(from)]) => ((*from).max(0) as usize, 1),
            ("has_match" | "replace_one", _) => (0, 1),
            (_, [I32(most)]) => (0, *most as usize),
            _ => (0, usize::MAX),
        };
        let found = self.regex_matches(&tree, text, from, most)?;
        let part = |group: &Option<(usize, usize)>| group.map_or("", |(start, end)| &text[start..end]);
        let starts = found.iter().flat_map(|groups| groups[0]).map(|it| it.0).chain([text.len()]);
        let ends = [0].into_iter().chain(found.iter().flat_map(|groups| groups[0]).map(|it| it.1));
        let gaps = ends.zip(starts).map(|(end, start)| &text[end..start]);
        Ok(Some(match (function, args) {
            ("has_match", _) => Bool(!found.is_empty()),
            ("count_matches", _) => I32(found.len() as i32),
            ("texts", _) => List(found.iter().map(|groups| Value::text(part(&groups[0]))).collect()),
            ("group_texts", _) => {
                List(found.iter().map(|it| List(it.iter().map(part).map(Value::text).collect())).collect())
            }
            ("first_slots" | "all_slots", _) => {
                let slots = found.iter().flatten().flat_map(|it| it.map_or([-1; 2], |it| [it.0 as i32, it.1 as i32]));
                List(slots.map(I32).collect())
            }
            ("between", _) => List(gaps.map(Value::text).collect()),
            ("replace_every" | "replace_one", [Text(replacement)]) => {
                let parts = template(replacement, &names(&tree))?;
                self.spend(parts.len() * (found.len() + text.len()))?;
                let expand = |groups: &Groups| parts.iter().map(|it| it.unwrap_or_else(|n| part(&groups[n]))).collect();
                let replaced = found.iter().map(expand).chain([String::new()]);
                Value::text(&gaps.zip(replaced).map(|(gap, new)| format!("{gap}{new}")).collect::<String>())
            }
            _ => return Ok(None),
        }))
    }
}
