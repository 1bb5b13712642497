//! The names and fields that have been lent. Two places overlap if one is the other, or a part of it.

use alloc::vec::Vec;

use ephapax_runtime::{collections::HashMap, source::Span};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PlaceId(usize);

/// What happens to a place.
#[derive(Clone, Copy)]
pub enum Event {
    Lent,
    /// A call takes a borrow of it.
    Passed,
}

/// When and where something happened.
#[derive(Clone, Copy, Default)]
pub struct Mark {
    pub time: u32,
    pub span: Span,
}

/// The latest event of one kind, by any borrow and by a `&mut`.
#[derive(Clone, Copy, Default)]
struct Latest {
    any: Mark,
    mutable: Mark,
}

impl Latest {
    fn note(&mut self, mutable: bool, mark: Mark) {
        self.any = mark;
        if mutable {
            self.mutable = mark;
        }
    }

    fn rival(&self, mutable: bool) -> Mark {
        if mutable { self.any } else { self.mutable }
    }
}

/// A name, or a field of a place.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Path {
    Binding(usize),
    Field(PlaceId, u32),
}

struct Place {
    path: Path,
    /// By [`Event`]: what happened to the place as a whole, and to it or any part of it.
    itself: [Latest; 2],
    within: [Latest; 2],
}

#[derive(Default)]
pub struct Places {
    places: Vec<Place>,
    by_path: HashMap<Path, PlaceId>,
}

impl Places {
    pub fn binding(&mut self, index: usize) -> PlaceId {
        self.find(Path::Binding(index))
    }

    pub fn field(&mut self, whole: PlaceId, position: u32) -> PlaceId {
        self.find(Path::Field(whole, position))
    }

    fn find(&mut self, path: Path) -> PlaceId {
        *self.by_path.entry(path).or_insert_with(|| {
            self.places.push(Place { path, itself: Default::default(), within: Default::default() });
            PlaceId(self.places.len() - 1)
        })
    }

    pub fn note(&mut self, mut place: PlaceId, event: Event, mutable: bool, mark: Mark) {
        self.places[place.0].itself[event as usize].note(mutable, mark);
        loop {
            self.places[place.0].within[event as usize].note(mutable, mark);
            let Path::Field(whole, _) = self.places[place.0].path else { return };
            place = whole;
        }
    }

    /// The latest event at an overlapping place that a borrow of `place` cannot live with.
    pub fn rival(&self, mut place: PlaceId, event: Event, mutable: bool) -> Mark {
        let mut latest = self.places[place.0].within[event as usize].rival(mutable);
        while let Path::Field(whole, _) = self.places[place.0].path {
            let mark = self.places[whole.0].itself[event as usize].rival(mutable);
            latest = core::cmp::max_by_key(latest, mark, |mark| mark.time);
            place = whole;
        }
        latest
    }
}
