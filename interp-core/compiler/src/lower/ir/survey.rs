//! The loops that read a list and the loops that build one, for the passes that rewrite them.
//!
//! The library's `map`, once it is inlined, is both:
//!
//! ```text
//! b0:          n = Length(xs);  empty = WithCapacity(n);  Jump b1(0, empty)
//! b1(i, out):  Branch Lt(i, n) to b2, else b3
//! b2:          x = Item(xs, i);  …;  more = Push(out, y);  next = Add(i, 1);  Jump b1(next, more)
//! ```
//!
//! It is a [`CountedLoop`] by its `i`, and a [`ListBuilder`] by its `out`. Both are found from the code alone, so a
//! `fold` that pushes is a builder too, and so is a loop that was fused from two.

use alloc::{vec, vec::Vec};

use ephapax_runtime::bytecode::{Builtin, ShapeId};
use smallvec::SmallVec;

use super::{Atom, BlockId, Body, Exit, IntOp, Loop, Op, Stmt, Test, Var};

/// A statement's block, and its index there.
pub type Position = (BlockId, usize);

/// An index of a body whose loops are gathered. It describes the body as it was when it was made.
pub struct Survey {
    /// The innermost loop of each block.
    pub nest: Vec<Option<Loop>>,
    pub sources: Vec<SmallVec<[BlockId; 2]>>,
    pub uses: Vec<u32>,
    /// A parameter has its block, and an index that no statement has.
    definitions: Vec<Position>,
}

/// A loop whose `index` goes up from 0 by 1, and whose head leaves it when that reaches a `bound` from outside.
pub struct CountedLoop {
    pub blocks: Loop,
    /// The block that jumps into it.
    pub entry: BlockId,
    pub index: Var,
    pub bound: Atom,
    /// Where the head goes to run a round, and to leave.
    pub round: BlockId,
    pub after: BlockId,
}

/// A loop that starts with an empty list and only appends to it, always to the newest version.
pub struct ListBuilder {
    pub blocks: Loop,
    pub entry: BlockId,
    /// The parameter of the head that holds the list.
    pub list: Var,
    /// Where the empty list is made, and with what room.
    pub made: Position,
    pub shape: ShapeId,
    pub capacity: Atom,
    /// `list`, and the other variables of the loop that hold a version of it.
    pub versions: Vec<Var>,
    pub pushes: Vec<Position>,
    /// How often the loop itself reads `list`.
    pub own_uses: u32,
    /// Whether some round may push nothing.
    pub may_skip: bool,
    /// Whether it is a counted loop that pushes at most once in each round.
    pub is_bounded: bool,
}

/// The newest version of a list on the way to some point, and the fewest and most pushes of the round so far.
#[derive(Clone, Copy)]
struct Progress {
    version: Var,
    fewest: u32,
    most: u32,
}

impl Survey {
    pub fn new(body: &mut Body) -> Self {
        let nest = body.gather_loops();
        let mut definitions = vec![(BlockId(0), usize::MAX); body.var_count()];
        for id in body.block_ids() {
            let block = &body.blocks[id];
            block.params.iter().for_each(|param| definitions[param.index()].0 = id);
            block.stmts.iter().enumerate().for_each(|(at, stmt)| definitions[stmt.dst.index()] = (id, at));
        }
        Survey { nest, sources: body.predecessors(), uses: body.use_counts(), definitions }
    }

    /// Outer loops come before those in them.
    pub fn loops(&self) -> impl DoubleEndedIterator<Item = Loop> + '_ {
        self.nest.iter().enumerate().filter_map(|(id, inner)| inner.filter(|inner| inner.head.index() == id))
    }

    pub fn block_of(&self, var: Var) -> BlockId {
        self.definitions[var.index()].0
    }

    pub fn definition<'b>(&self, body: &'b Body, atom: Atom) -> Option<&'b Stmt> {
        let var = atom.var()?;
        let &(block, at) = self.definitions.get(var.index())?;
        body.blocks[block].stmts.get(at).filter(|stmt| stmt.dst == var)
    }

    fn entry(&self, blocks: Loop) -> Option<BlockId> {
        let mut entries = self.sources[blocks.head.index()].iter().filter(|&&source| source < blocks.head);
        entries.next().copied().filter(|_| entries.next().is_none())
    }

    pub fn counted_loop(&self, body: &Body, blocks: Loop) -> Option<CountedLoop> {
        let (head, entry) = (&body.blocks[blocks.head], self.entry(blocks)?);
        let Exit::Branch(Test::Lt, [Atom::Var(index), bound], [round, after]) = head.exit else { return None };
        let at = head.params.iter().position(|&param| param == index)?;
        let counts = self.sources[blocks.head.index()].iter().all(|&source| {
            let passed = body.blocks[source].exit.args()[at];
            let is_step = |step: &Stmt| {
                matches!(step.op, Op::Int(IntOp::Add(_), _)) && step.args[..] == [Atom::Var(index), Atom::int(1)]
            };
            if source == entry { passed == Atom::int(0) } else { self.definition(body, passed).is_some_and(is_step) }
        });
        let is_fixed = bound.var().is_none_or(|bound| self.block_of(bound) < blocks.head);
        (counts && is_fixed && blocks.contains(round) && !blocks.contains(after)).then_some(CountedLoop {
            blocks,
            entry,
            index,
            bound,
            round,
            after,
        })
    }

    /// The first list that a loop builds.
    pub fn list_builder(&self, body: &Body, blocks: Loop) -> Option<ListBuilder> {
        let entry = self.entry(blocks)?;
        body.blocks[entry].exit.args().iter().zip(&body.blocks[blocks.head].params).find_map(|(&first, &list)| {
            let made = self.definition(body, first).filter(|made| self.uses[made.dst.index()] == 1)?;
            let Op::Builtin(Builtin::ListWithCapacity, shape) = made.op else { return None };
            let (capacity, made) = (made.args[0], self.definitions[made.dst.index()]);
            let mut builder = ListBuilder {
                blocks,
                entry,
                list,
                made,
                shape,
                capacity,
                versions: vec![list],
                pushes: Vec::new(),
                own_uses: 0,
                may_skip: false,
                is_bounded: self.counted_loop(body, blocks).is_some(),
            };
            (self.nest[made.0.index()] == self.nest[entry.index()]).then_some(())?;
            self.follow_versions(body, &mut builder).map(|()| builder)
        })
    }

    /// Follows the list along every path of a round. Gives `None` if it is used in any other way.
    fn follow_versions(&self, body: &Body, builder: &mut ListBuilder) -> Option<()> {
        let (blocks, list) = (builder.blocks, builder.list);
        let mut reached = vec![None; blocks.last.index() - blocks.head.index() + 1];
        reached[0] = Some(Progress { version: list, fewest: 0, most: 0 });
        let mut followed_uses = 0;
        for id in blocks.block_ids() {
            let (block, mut now) = (&body.blocks[id], reached[id.index() - blocks.head.index()]?);
            builder.own_uses += block.atoms().filter(|&atom| atom == Atom::Var(list)).count() as u32;
            for (at, stmt) in block.stmts.iter().enumerate() {
                if matches!(stmt.op, Op::Push(_)) && stmt.args[0] == Atom::Var(now.version) {
                    now = Progress { version: stmt.dst, fewest: now.fewest + 1, most: now.most + 1 };
                    builder.is_bounded &= self.nest[id.index()] == Some(blocks);
                    builder.versions.push(stmt.dst);
                    builder.pushes.push((id, at));
                    followed_uses += 1;
                }
            }
            if let Exit::Jump(target, args) = &block.exit {
                let params = &body.blocks[*target].params;
                if let Some(at) = args.iter().position(|&arg| arg == Atom::Var(now.version)) {
                    now.version = params[at];
                    followed_uses += 1;
                } else if params.contains(&now.version) {
                    return None;
                }
            }
            for &target in block.exit.targets().iter().filter(|&&target| blocks.contains(target)) {
                match &mut reached[target.index() - blocks.head.index()] {
                    Some(other) if other.version != now.version => return None,
                    Some(_) if target == blocks.head => {
                        builder.may_skip |= now.fewest == 0;
                        builder.is_bounded &= now.most <= 1;
                    }
                    Some(other) => {
                        (other.fewest, other.most) = (other.fewest.min(now.fewest), other.most.max(now.most))
                    }
                    first => {
                        *first = Some(now);
                        builder.versions.extend(body.blocks[target].params.iter().find(|&&it| it == now.version));
                    }
                }
            }
        }
        let other_uses: u32 = builder.versions[1..].iter().map(|version| self.uses[version.index()]).sum();
        (builder.own_uses + other_uses == followed_uses && !builder.pushes.is_empty()).then_some(())
    }
}
