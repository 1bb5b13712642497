//! Places in the source, kept through inlining so that traces still name every function.

use alloc::vec::Vec;

use ephapax_runtime::{
    bytecode::{DebugInfo, Site, SiteId},
    collections::HashMap,
    source::Span,
};

/// Where an operation came from. The default is nowhere, for operations that cannot fail.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Place(u32);

impl Place {
    pub const NOWHERE: Place = Place(0);
}

#[derive(Clone, Copy, Debug)]
enum Source {
    Written { span: Span, function: u32, standard: bool },
    Inlined { inner: Place, call: Place },
}

#[derive(Debug, Default)]
pub struct Places(Vec<Source>);

/// The sites that the image already has for a place under a call.
pub type Exported = HashMap<(Place, Option<SiteId>), SiteId>;

impl Places {
    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn truncate(&mut self, count: usize) {
        self.0.truncate(count);
    }

    fn add(&mut self, source: Source) -> Place {
        self.0.push(source);
        Place(self.0.len() as u32)
    }

    fn get(&self, place: Place) -> Option<Source> {
        self.0.get(place.0.checked_sub(1)? as usize).copied()
    }

    pub fn written(&mut self, span: Span, function: u32, standard: bool) -> Place {
        self.add(Source::Written { span, function, standard })
    }

    /// The place of `inner` once its function is inlined at `call`.
    pub fn inlined(&mut self, inner: Place, call: Place) -> Place {
        match (inner, call) {
            (Place::NOWHERE, _) => call,
            (_, Place::NOWHERE) => inner,
            _ => self.add(Source::Inlined { inner, call }),
        }
    }

    pub fn span(&self, place: Place) -> Span {
        match self.get(place) {
            Some(Source::Written { span, .. }) => span,
            Some(Source::Inlined { call, .. }) => self.span(call),
            None => Span::default(),
        }
    }

    /// Adds a place to the image, as inlined at `caller`. The limit on inlining bounds the recursion.
    pub fn export(
        &self,
        place: Place,
        caller: Option<SiteId>,
        exported: &mut Exported,
        debug: &mut DebugInfo,
    ) -> Option<SiteId> {
        match self.get(place)? {
            Source::Written { span, function, standard } => {
                Some(*exported.entry((place, caller)).or_insert_with(|| {
                    debug.sites.push(Site { span, function, standard, inlined_at: caller });
                    SiteId::new(debug.sites.len() - 1)
                }))
            }
            Source::Inlined { inner, call } => {
                let caller = self.export(call, caller, exported, debug);
                self.export(inner, caller, exported, debug)
            }
        }
    }
}
