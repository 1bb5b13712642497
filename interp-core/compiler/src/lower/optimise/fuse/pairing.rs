//! Finds the consumer of a producer's list, and decides whether the two may be fused.
//!
//! Fusing moves the producer down to the consumer, past the code *between* them, and interleaves their rounds. Nothing
//! that a program prints or asks of its host may move past anything that can fail, or past other output. Two pieces of
//! code that can only fail may change places, which changes at most which of two errors is reported. No error is lost:
//! a producer that may fail runs to its end, even if the consumer stops early.

use alloc::{vec, vec::Vec};

use ephapax_runtime::{bytecode::Builtin, collections::HashMap};

use super::{Fuser, Reader};
use crate::lower::{
    counting,
    ir::{Atom, BlockId, Body, CountedLoop, Effect, Exit, IntOp, ListBuilder, Loop, Op, Var, vars},
};

/// The most statements between a producer and its consumer.
const MAX_DISTANCE: usize = 300;
/// The most statements that are added where a consumer is copied for several pushes.
const MAX_COPIED: usize = 200;
/// The most values that a consumer may carry, or give where it stops early.
const MAX_CARRIED: usize = 24;

pub struct Pair {
    /// The blocks of each loop, with those that only report its errors.
    pub producer_blocks: Vec<BlockId>,
    pub consumer_blocks: Vec<BlockId>,
    /// Where the producer goes when it ends.
    pub after_producer: BlockId,
    pub consumer: CountedLoop,
    /// The consumer's `Item` of the list.
    pub item: Var,
    /// Each `Length` of the list before the consumer.
    pub lengths: Vec<Var>,
    /// The consumer also ends when its index reaches one of these, as in `take` or `zip`.
    pub limits: Vec<Atom>,
    /// Where the consumer goes if it stops in the middle of a round, and the values of that round that are used there.
    pub stops: Vec<BlockId>,
    pub found: Vec<Var>,
    /// Whether the producer must run to its end.
    pub drains: bool,
}

impl Fuser<'_> {
    /// `readers` are all the uses of the list. Only blocks before `end` may be part of the pair.
    pub(super) fn pair(&self, body: &Body, builder: &ListBuilder, readers: &[Reader], end: BlockId) -> Option<Pair> {
        let mut items = readers.iter().filter(|reader| reader.index.is_some());
        let item = items.next().filter(|_| items.next().is_none())?;
        let consumer = self.consumer(body, builder, item, end)?;
        let (producer_blocks, exits) = self.with_errors(body, builder.blocks)?;
        let (consumer_blocks, mut stops) = self.with_errors(body, consumer.blocks)?;
        let &[(from, after_producer)] = &exits[..] else { return None };
        if from != builder.blocks.head
            || self.survey.sources[after_producer.index()].len() != 1
            || self.used_outside(body, &producer_blocks) != [builder.list]
            || (builder.pushes.len() - 1) * size(body, &consumer_blocks) > MAX_COPIED
        {
            return None;
        }

        let between = (builder.blocks.last.index() + 1..=consumer.entry.index()).map(BlockId::new);
        let between: Vec<BlockId> = between.filter(|id| producer_blocks.binary_search(id).is_err()).collect();
        (size(body, &between) <= MAX_DISTANCE).then_some(())?;
        let producer_effect = self.effect(body, &producer_blocks);
        let drains = producer_effect != Effect::None;
        if drains {
            let others = self.effect(body, &consumer_blocks).max(self.effect_between(body, &between, &consumer)?);
            (others == Effect::None || others.max(producer_effect) == Effect::MayFail).then_some(())?;
        }

        stops.retain(|&(from, _)| from != consumer.blocks.head);
        let mut stops: Vec<BlockId> = stops.into_iter().map(|(_, target)| target).collect();
        ephapax_runtime::collections::sort_by(&mut stops, Ord::cmp);
        stops.dedup();
        let head = &body.blocks[consumer.blocks.head];
        let mut found = self.used_outside(body, &consumer_blocks);
        found.retain(|&var| self.survey.block_of(var) != consumer.blocks.head);
        // A value that is kept for a stop could not be updated in place during the round.
        let keeps_cell = !stops.is_empty() && head.params.iter().any(|&param| body.is_counted(param));
        if keeps_cell
            || !found.is_empty() && stops.len() != 1
            || head.params.len().max(found.len()) > MAX_CARRIED
            || !head.stmts.iter().all(|stmt| stmt.is_pure())
            || self.would_share(body, &producer_blocks, between.iter().chain(&consumer_blocks))
        {
            return None;
        }

        let mut pair = Pair {
            producer_blocks,
            consumer_blocks,
            after_producer,
            consumer,
            item: item.dst,
            lengths: Vec::new(),
            limits: Vec::new(),
            stops,
            found,
            drains,
        };
        self.follow_lengths(body, readers, &between, &mut pair).map(|()| pair)
    }

    /// The loop that reads `item` at the start of each round, if it runs once for each run of the producer.
    fn consumer(&self, body: &Body, builder: &ListBuilder, item: &Reader, end: BlockId) -> Option<CountedLoop> {
        let nest = |block: BlockId| self.survey.nest[block.index()];
        let blocks = nest(item.position.0).filter(|blocks| builder.blocks.last < blocks.head && blocks.last < end)?;
        let consumer = self.survey.counted_loop(body, blocks)?;
        let is_near = consumer.entry.index() <= builder.blocks.last.index() + MAX_DISTANCE;
        (is_near && item.index == Some(Atom::Var(consumer.index)) && nest(consumer.entry) == nest(builder.entry))
            .then_some(consumer)
    }

    /// A loop's blocks and the doomed ones that only it reaches, in order; and the other edges out of it.
    #[allow(clippy::type_complexity)]
    fn with_errors(&self, body: &Body, blocks: Loop) -> Option<(Vec<BlockId>, Vec<(BlockId, BlockId)>)> {
        let (mut members, mut exits): (Vec<BlockId>, _) = (blocks.block_ids().collect(), Vec::new());
        let (own, mut next) = (members.len(), 0);
        while let Some(&id) = members.get(next) {
            for &target in body.blocks[id].exit.targets().iter().filter(|&&target| !blocks.contains(target)) {
                if id == blocks.head || self.doomed[target.index()].is_none() {
                    exits.push((id, target));
                } else if !members[own..].contains(&target) {
                    members.push(target);
                }
            }
            (members.len() - own <= MAX_DISTANCE).then_some(())?;
            next += 1;
        }
        ephapax_runtime::collections::sort_by(&mut members[own..], Ord::cmp);
        let is_own = |id: &BlockId| self.survey.sources[id.index()].iter().all(|it| members.binary_search(it).is_ok());
        members[own..].iter().all(is_own).then_some((members, exits))
    }

    /// The variables that some blocks define, and others use.
    fn used_outside(&self, body: &Body, blocks: &[BlockId]) -> Vec<Var> {
        let mut inner_uses: HashMap<Var, u32> = HashMap::default();
        let blocks = blocks.iter().map(|&id| &body.blocks[id]);
        for var in blocks.clone().flat_map(|block| block.atoms().filter_map(Atom::var)) {
            *inner_uses.entry(var).or_default() += 1;
        }
        let defined = blocks.flat_map(|block| block.params.iter().copied().chain(block.stmts.iter().map(|it| it.dst)));
        defined.filter(|var| self.survey.uses[var.index()] > inner_uses.get(var).copied().unwrap_or(0)).collect()
    }

    fn effect(&self, body: &Body, blocks: &[BlockId]) -> Effect {
        blocks.iter().map(|&id| self.effects.of_block(&body.blocks[id])).fold(Effect::None, Effect::max)
    }

    /// The effect of the code between the loops, if every path through it reaches the consumer or an error.
    fn effect_between(&self, body: &Body, between: &[BlockId], consumer: &CountedLoop) -> Option<Effect> {
        let mut effect = self.effect(body, between);
        for exit in between.iter().filter(|&&id| id != consumer.entry).map(|&id| &body.blocks[id].exit) {
            if matches!(exit, Exit::Return(_) | Exit::TailCall(..)) {
                return None;
            }
            for target in exit.targets().iter().filter(|target| between.binary_search(target).is_err()) {
                effect = effect.max(self.doomed[target.index()]?);
            }
        }
        Some(effect)
    }

    /// Whether the producer reads a value that the later code may update. Fused, each would then find it shared.
    /// A list that the producer loops over does not count, since that work pays for a copy of it.
    fn would_share<'b>(&self, body: &Body, producer: &[BlockId], later: impl Iterator<Item = &'b BlockId>) -> bool {
        let whole = |mut var: Var| {
            for _ in 0..8 {
                match self.survey.definition(body, Atom::Var(var)).map(|made| (made.op, made.args.first())) {
                    Some((Op::Field(..) | Op::Get(_), Some(&Atom::Var(owner)))) => var = owner,
                    _ => break,
                }
            }
            var
        };
        let stmts = producer.iter().flat_map(|&id| &body.blocks[id].stmts).filter(|it| !matches!(it.op, Op::Item(_)));
        let read = stmts.flat_map(|stmt| vars(&stmt.args)).filter(|&var| body.is_counted(var));
        let read: HashMap<Var, ()> =
            read.filter(|&var| self.survey.block_of(var) < producer[0]).map(|var| (whole(var), ())).collect();
        let is_read = |var: Var| body.is_counted(var) && read.contains_key(&whole(var));
        later.map(|&id| &body.blocks[id]).any(|block| {
            let mut args = block.stmts.iter().flat_map(|it| it.args.iter().enumerate().map(|arg| (it.op, arg)));
            matches!(&block.exit, Exit::Jump(_, args) if vars(args).any(is_read))
                || args.any(|(op, (at, arg))| counting::updates(op, at, self.funcs) && arg.var().is_some_and(is_read))
        })
    }

    /// The list's length is not known until the fused loop ends. So before that it may only bound the consumer, or
    /// say how much room a list or a map should have. Later code may use it if the consumer has surely counted every item.
    fn follow_lengths(&self, body: &Body, readers: &[Reader], between: &[BlockId], pair: &mut Pair) -> Option<()> {
        // Each length, and the least of one and other values, with those values and the uses that are left to explain.
        let mut bounds: Vec<(Var, Vec<Atom>, u32)> = vec![];
        let mut is_used_later = false;
        for reader in readers.iter().filter(|reader| reader.index.is_none()) {
            if between.binary_search(&reader.position.0).is_ok() {
                bounds.push((reader.dst, Vec::new(), self.survey.uses[reader.dst.index()]));
                pair.lengths.push(reader.dst);
            } else {
                (reader.position.0 > pair.consumer.blocks.last).then_some(())?;
                pair.producer_blocks.binary_search(&reader.position.0).err()?;
                pair.consumer_blocks.binary_search(&reader.position.0).err()?;
                is_used_later = true;
            }
        }
        let find = |bounds: &[(Var, _, _)], atom: Atom| bounds.iter().position(|it| atom == Atom::Var(it.0));
        for block in between.iter().map(|&id| &body.blocks[id]) {
            for stmt in &block.stmts {
                let mut used = stmt.args.iter().enumerate().filter_map(|(at, &arg)| Some((at, find(&bounds, arg)?)));
                let Some((at, bound)) = used.next() else { continue };
                used.next().is_none().then_some(())?;
                bounds[bound].2 -= 1;
                match stmt.op {
                    Op::Builtin(Builtin::ListWithCapacity | Builtin::MapWithCapacity, _) => {}
                    Op::Int(IntOp::Min, _) => {
                        let limits = [&bounds[bound].1[..], &[stmt.args[1 - at]]].concat();
                        bounds.push((stmt.dst, limits, self.survey.uses[stmt.dst.index()]));
                    }
                    _ => return None,
                }
            }
            block.exit.args().iter().all(|&arg| find(&bounds, arg).is_none()).then_some(())?;
        }
        let own = find(&bounds, pair.consumer.bound)?;
        bounds[own].2 -= 1;
        pair.limits = bounds[own].1.clone();
        let atoms = pair.consumer_blocks.iter().flat_map(|&id| body.blocks[id].atoms());
        (atoms.filter(|&atom| find(&bounds, atom).is_some()).count() == 1).then_some(())?;
        bounds.iter().all(|(_, limits, uses)| limits.is_empty() || *uses == 0).then_some(())?;

        if is_used_later || bounds.iter().any(|(.., uses)| *uses > 0) {
            let stays_between = |&id: &BlockId| {
                let is_between = |target| between.binary_search(target).is_ok();
                id == pair.consumer.entry || body.blocks[id].exit.targets().iter().all(is_between)
            };
            (pair.stops.is_empty() && pair.limits.is_empty() && between.iter().all(stays_between)).then_some(())?;
        }
        Some(())
    }
}

fn size(body: &Body, blocks: &[BlockId]) -> usize {
    blocks.iter().map(|&id| body.blocks[id].stmts.len() + 1).sum()
}
