//! Debug locations: where each operation was written, kept through inlining so that traces still name every function.
//!
//! If `main` inlines `area`, the `*` of `area` gets the location "`*` in `area`, inlined at the call in `main`". An
//! overflow there shows both lines, though `area` has no frame. Only the locations of instructions that are emitted
//! become sites of the image.

use alloc::vec::Vec;

use ephapax_runtime::{
    bytecode::{DebugInfo, Site, SiteId},
    collections::HashMap,
    source::Span,
};

/// Where an operation came from. The default is none, for operations that cannot fail.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct DebugLoc(u32);

impl DebugLoc {
    pub const NONE: DebugLoc = DebugLoc(0);
}

#[derive(Clone, Copy, Debug)]
enum LocEntry {
    Written { span: Span, function: u32, standard: bool },
    Inlined { inner: DebugLoc, call: DebugLoc },
}

#[derive(Debug, Default)]
pub struct DebugLocs(Vec<LocEntry>);

/// The sites that the image already has for inlined calls, each under its own caller. Their operations share them.
pub type ExportedSites = HashMap<(DebugLoc, Option<SiteId>), SiteId>;

impl DebugLocs {
    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn truncate(&mut self, count: usize) {
        self.0.truncate(count);
    }

    fn add(&mut self, source: LocEntry) -> DebugLoc {
        self.0.push(source);
        DebugLoc(self.0.len() as u32)
    }

    fn get(&self, loc: DebugLoc) -> Option<LocEntry> {
        self.0.get(loc.0.checked_sub(1)? as usize).copied()
    }

    pub fn written(&mut self, span: Span, function: u32, standard: bool) -> DebugLoc {
        self.add(LocEntry::Written { span, function, standard })
    }

    /// The location of `inner` once its function is inlined at `call`.
    pub fn inlined(&mut self, inner: DebugLoc, call: DebugLoc) -> DebugLoc {
        match (inner, call) {
            (DebugLoc::NONE, _) => call,
            (_, DebugLoc::NONE) => inner,
            _ => self.add(LocEntry::Inlined { inner, call }),
        }
    }

    pub fn span(&self, loc: DebugLoc) -> Span {
        match self.get(loc) {
            Some(LocEntry::Written { span, .. }) => span,
            Some(LocEntry::Inlined { call, .. }) => self.span(call),
            None => Span::default(),
        }
    }

    /// Adds a location to the image, as inlined at `caller`. The limit on inlining bounds the recursion.
    pub fn export(
        &self,
        loc: DebugLoc,
        caller: Option<SiteId>,
        calls: &mut ExportedSites,
        debug: &mut DebugInfo,
    ) -> Option<SiteId> {
        match self.get(loc)? {
            LocEntry::Written { span, function, standard } => {
                debug.sites.push(Site { span, function, standard, inlined_at: caller });
                Some(SiteId::new(debug.sites.len() - 1))
            }
            LocEntry::Inlined { inner, call } => {
                let site = calls.get(&(call, caller)).copied().or_else(|| {
                    let site = self.export(call, caller, calls, debug)?;
                    calls.insert((call, caller), site);
                    Some(site)
                });
                self.export(inner, site, calls, debug)
            }
        }
    }
}
