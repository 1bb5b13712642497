//! Makes a failing program small.

use super::marked::{self, Region, Role};

/// Removes and simplifies parts of the marked `text` for as long as its source `still_fails`.
///
/// An edit may take away a name that is in use. The program is then refused, which is not the failure that is
/// sought, so the shrinker needs to know nothing of scopes.
pub fn shrink(mut text: String, simplest: &[String], still_fails: &mut dyn FnMut(&str) -> bool) -> String {
    loop {
        let before = text.len();
        let mut next = 0;
        loop {
            let regions = marked::regions(&text);
            let Some(region) = regions.get(next) else { break };
            let smaller = replacements(&text, &regions[next..], simplest)
                .into_iter()
                .map(|replacement| region.replaced(&text, replacement))
                .find(|candidate| candidate.len() < text.len() && still_fails(&marked::render(candidate)));
            match smaller {
                Some(smaller) => text = smaller,
                None => next += 1,
            }
        }
        if text.len() == before {
            return text;
        }
    }
}

/// What might stand for the first of `regions`, shortest first.
fn replacements<'text>(text: &'text str, regions: &[Region], simplest: &'text [String]) -> Vec<&'text str> {
    let outer = &regions[0];
    match outer.role {
        Role::Optional => vec![""],
        Role::Breakable(_) => Vec::new(),
        Role::Typed(ty) => {
            let inside = regions[1..].iter().take_while(|inner| inner.range.start < outer.range.end);
            let mut parts: Vec<_> =
                inside.filter(|inner| inner.role == outer.role).map(|inner| &text[inner.range.clone()]).collect();
            parts.sort_by_key(|part| part.len());
            parts.insert(0, &simplest[ty]);
            parts
        }
    }
}
