//! The short account of the live calls that follows a runtime error.

use alloc::{string::String, vec::Vec};

use super::Machine;
use crate::{
    bytecode::{DebugInfo, Site},
    collections::HashMap,
    source::Span,
};

/// A place where this many calls stand is recursion, direct or not, and gets one line.
const REPEATS: u32 = 3;
/// A longer trace keeps this many lines from its inner end, and from its outer end.
const INNER_LINES: usize = 12;
const OUTER_LINES: usize = 4;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trace {
    /// The innermost place outside the standard library.
    pub place: Option<Span>,
    /// Innermost first.
    pub lines: Vec<TraceEntry>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TraceEntry {
    pub function: String,
    pub span: Span,
    pub standard: bool,
    /// How many calls stand here, inlined ones included.
    pub count: u32,
    /// How many calls were left out after this line, to keep the trace short.
    pub omitted: u32,
}

/// Calls by site and by offset are counted in one type of table, since each type adds to a standalone module.
type Counts = HashMap<(Span, u32), u32>;

fn key_of(offset: u32) -> (Span, u32) {
    (Span::default(), offset)
}

impl Machine {
    /// The live calls of a paused or trapped machine. Its memory does not grow with their number.
    pub fn trace(&self) -> Trace {
        let (debug, (order, mut calls_at)) = (&self.program.image.debug, self.count_calls());
        let sites = |offset| debug.sites_at(offset).map(|(_, site)| site);
        let key = |site: &Site| (site.span, site.function);
        let mut totals = Counts::default();
        for &offset in &order {
            let calls = core::mem::take(calls_at.entry(key_of(offset)).or_default());
            for site in sites(offset) {
                let total = totals.entry(key(site)).or_default();
                *total = total.saturating_add(calls);
            }
        }
        let mut folded: Vec<(&Site, u32)> = Vec::new();
        for site in order.into_iter().flat_map(sites) {
            let total = totals.entry(key(site)).or_default();
            match folded.last_mut() {
                _ if *total == 0 => {}
                _ if *total >= REPEATS => folded.push((site, core::mem::take(total))),
                Some((last, count)) if key(last) == key(site) => *count += 1,
                _ => folded.push((site, 1)),
            }
        }
        shorten(folded, debug)
    }

    /// The offsets at which calls stand, in order but without late repeats, and how many stand at each.
    fn count_calls(&self) -> (Vec<u32>, Counts) {
        let (mut order, mut calls_at) = (Vec::new(), Counts::default());
        for call in self.activations() {
            let calls = calls_at.entry(key_of(call.running)).or_default();
            *calls += 1;
            if *calls < REPEATS {
                order.push(call.running);
            }
        }
        (order, calls_at)
    }
}

fn shorten(mut folded: Vec<(&Site, u32)>, debug: &DebugInfo) -> Trace {
    let place = folded.iter().find(|(site, _)| !site.standard).map(|(site, _)| site.span);
    // Of the library's own calls, only the one that the program made means anything to its author.
    folded.dedup_by(|caller, callee| {
        let internal = caller.0.standard && callee.0.standard;
        if internal {
            *callee = *caller;
        }
        internal
    });
    let mut omitted = 0;
    if folded.len() > INNER_LINES + OUTER_LINES {
        let middle = folded.drain(INNER_LINES..folded.len() - OUTER_LINES);
        omitted = middle.fold(0, |sum, (_, count)| count.saturating_add(sum));
    }
    let line = |(index, (site, count)): (usize, (&Site, u32))| TraceEntry {
        function: debug.names.get(site.function as usize).cloned().unwrap_or_default(),
        span: site.span,
        standard: site.standard,
        count,
        omitted: if index + 1 == INNER_LINES { omitted } else { 0 },
    };
    Trace { place, lines: folded.into_iter().enumerate().map(line).collect() }
}
