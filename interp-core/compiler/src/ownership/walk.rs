//! The walk over one body, in the order of evaluation.

use alloc::vec::Vec;

use ephapax_runtime::{collections::HashMap, source::Span};

use super::{
    bindings::Binding,
    borrows::{Loan, Loans},
    breach::{Breach, some_value},
    flow::Frame,
    holdings::{Kinds, Table},
    needs::{Instance, Needs},
    places::Places,
};
use crate::{
    diagnostic::{Code, Diagnostic, Diagnostics},
    pace::Pace,
    typed::{Body, ExprId, ExprKind, FunctionId, GlobalId, Program, RegionId, Statement, Type, TypeId},
};

pub struct Walk<'a, 'w, 'p> {
    pub program: &'a Program,
    pub table: &'w Table,
    pub id: FunctionId,
    pub body: &'a Body,
    /// Whether the body is the input of a session, which alone may consume the session's bindings.
    pub is_input: bool,
    pub instances: &'w mut Vec<Instance<'a>>,
    pub diagnostics: &'w mut Diagnostics,
    pace: &'w mut Pace<'p>,
    pub needs: Needs,
    /// One for each local, and then one for each binding of the session that is mentioned.
    pub bindings: Vec<Binding<'a>>,
    pub globals: HashMap<GlobalId, usize>,
    /// The bindings in scope, oldest first.
    pub scope: Vec<usize>,
    /// The bindings that the current path has consumed, oldest first.
    pub trail: Vec<usize>,
    /// The innermost function or closure, and those around it.
    pub frame: Frame,
    pub outer_frames: Vec<Frame>,
    /// The number of guards around the current expression.
    pub guards: u16,
    pub loans: Vec<Loan>,
    pub places: Places,
    /// Counts borrows and calls, to tell their order.
    pub clock: u32,
    /// The open regions, outermost first.
    pub regions: Vec<(RegionId, Span)>,
    region_of_type: HashMap<TypeId, u16>,
}

impl<'a, 'w, 'p> Walk<'a, 'w, 'p> {
    pub fn new(
        program: &'a Program,
        table: &'w Table,
        id: FunctionId,
        body: &'a Body,
        instances: &'w mut Vec<Instance<'a>>,
        diagnostics: &'w mut Diagnostics,
        pace: &'w mut Pace<'p>,
    ) -> Self {
        Self {
            program,
            table,
            id,
            body,
            is_input: false,
            instances,
            diagnostics,
            pace,
            needs: Needs::default(),
            bindings: body.locals.iter().map(|local| Binding::of_local(local, table[local.ty])).collect(),
            globals: HashMap::default(),
            scope: Vec::new(),
            trail: Vec::new(),
            frame: Frame::default(),
            outer_frames: Vec::new(),
            guards: 0,
            loans: Vec::new(),
            places: Places::default(),
            clock: 0,
            regions: Vec::new(),
            region_of_type: HashMap::default(),
        }
    }

    pub fn function(&mut self) {
        let function = &self.program.functions[self.id];
        if self.allow(self.table[function.result].lent, Breach::BorrowReturned, function.span) {
            self.code(&self.body.params, self.body.root);
        }
    }

    pub fn span(&self, expr: ExprId) -> Span {
        self.body.exprs[expr].span
    }

    pub fn ty(&self, expr: ExprId) -> &'a Type {
        &self.program.types[self.body.exprs[expr].ty]
    }

    pub fn owned(&self, expr: ExprId) -> Kinds {
        self.table[self.body.exprs[expr].ty].owned
    }

    pub fn lent(&self, expr: ExprId) -> Kinds {
        self.table[self.body.exprs[expr].ty].lent
    }

    /// Judges a breach that is done to values of these kinds, and tells whether it is allowed.
    #[inline]
    pub fn allow(&mut self, kinds: Kinds, breach: Breach, span: Span) -> bool {
        kinds.is_empty() || self.judge(kinds, breach, span)
    }

    #[inline(never)]
    fn judge(&mut self, kinds: Kinds, breach: Breach, span: Span) -> bool {
        self.needs.require(kinds, breach, span);
        let is_forbidden = kinds.meets(breach.forbidden());
        if is_forbidden {
            self.diagnostics.push(breach.error(span, some_value(kinds)));
        }
        !is_forbidden
    }

    /// Evaluates an expression, which hands its value over. If that is a borrow, the result tells from whom.
    pub fn value(&mut self, id: ExprId) -> Loans {
        let expr = &self.body.exprs[id];
        let mut loans = Loans::default();
        match &expr.kind {
            _ if !self.pace.step(1) => {}
            ExprKind::Literal(_) | ExprKind::Error => {}
            ExprKind::Local(_) | ExprKind::Global(_) => loans = self.use_name(id),
            ExprKind::Function(..) | ExprKind::Constructor(..) => self.mention(id, None),
            ExprKind::Call(callee, arguments) => self.call(id, *callee, arguments),
            ExprKind::Lambda { params, body } => self.lambda(params, *body),
            ExprKind::Tuple(items) | ExprKind::List(items) => self.collection(items),
            ExprKind::Record { base, fields } => self.record(id, *base, fields),
            ExprKind::Field(..) | ExprKind::Index { .. } => loans = self.part(id),
            ExprKind::Negate(operand) | ExprKind::Not(operand) | ExprKind::Cast(operand) => _ = self.value(*operand),
            ExprKind::InRegion(_, text) => _ = self.value(*text),
            ExprKind::Chain { first, links } => self.chain(*first, links),
            ExprKind::Borrow { mutable, place } => loans = self.borrow(*place, *mutable, expr.span),
            ExprKind::Drop(operand) => self.take(*operand, Breach::Dropped, expr.span),
            ExprKind::Copy(operand) => self.take(*operand, Breach::Copied, expr.span),
            ExprKind::SetGlobal(_, operand) => self.take(*operand, Breach::BorrowStored, expr.span),
            ExprKind::Region(region, body) => loans = self.region(*region, *body, expr.span),
            ExprKind::Block { statements, result } => loans = self.block(statements, *result),
            ExprKind::If { arms, otherwise } => loans = self.conditional(arms, *otherwise, expr.span),
            ExprKind::Match { subject, arms } => loans = self.matching(*subject, arms),
            ExprKind::Try(operand) => self.unwrap(*operand, expr.span),
            ExprKind::Return(operand) => self.early_return(*operand, expr.span),
        }
        loans
    }

    /// Evaluates the operand of `drop`, of `copy`, or of a session's binding.
    #[inline(never)]
    fn take(&mut self, operand: ExprId, breach: Breach, span: Span) {
        self.value(operand);
        let kinds = match breach {
            Breach::Dropped => self.owned(operand),
            Breach::Copied => self.owned(operand) | self.lent(operand),
            _ => self.lent(operand),
        };
        self.allow(kinds, breach, span);
    }

    #[inline(never)]
    fn block(&mut self, statements: &[Statement], result: Option<ExprId>) -> Loans {
        let scope = self.scope.len();
        for statement in statements {
            match *statement {
                Statement::Let(pattern, initial) => {
                    let loans = self.value(initial);
                    self.bind(pattern, initial, loans);
                }
                Statement::Expr(expr) => {
                    self.value(expr);
                    self.allow(self.owned(expr), Breach::Discarded, self.span(expr));
                }
            }
        }
        let loans = result.map(|result| self.value(result)).unwrap_or_default();
        self.close_scope(scope, result.map(|result| (result, loans)));
        loans
    }

    /// Evaluates the items of a tuple or a list.
    #[inline(never)]
    fn collection(&mut self, items: &[ExprId]) {
        let pending = self.frame.pending;
        for &item in items {
            self.stored(item);
        }
        self.frame.pending = pending;
    }

    fn stored(&mut self, item: ExprId) {
        self.operand(item);
        self.allow(self.lent(item), Breach::BorrowStored, self.span(item));
    }

    #[inline(never)]
    fn record(&mut self, id: ExprId, base: Option<ExprId>, fields: &[(u32, ExprId)]) {
        let pending = self.frame.pending;
        if let Some(base) = base {
            self.operand(base);
            self.allow(self.lent(base), Breach::MovedOutOfBorrow, self.span(base));
        }
        for &(index, field) in fields {
            self.stored(field);
            if base.is_some() {
                self.allow(
                    self.owned_by_fields(id, index as usize..index as usize + 1),
                    Breach::Overwritten,
                    self.span(field),
                );
            }
        }
        self.frame.pending = pending;
    }

    /// What those fields of a tuple or a record hold that have a position in `range`.
    pub fn owned_by_fields(&self, whole: ExprId, range: core::ops::Range<usize>) -> Kinds {
        let join = |fields: &[TypeId]| {
            let chosen = fields.get(range.start..range.end.min(fields.len())).unwrap_or_default();
            chosen.iter().fold(Kinds::NONE, |kinds, &field| kinds | self.table[field].owned)
        };
        match self.ty(whole) {
            _ if self.owned(whole).is_empty() => Kinds::NONE,
            Type::Tuple(items) => join(items),
            Type::Named(data, arguments) => {
                let generic = self.program.data[*data].variants.first().map_or(Kinds::NONE, |only| join(&only.fields));
                generic.substitute(arguments, &|ty| self.table[ty].owned)
            }
            _ => Kinds::NONE,
        }
    }

    #[inline(never)]
    fn region(&mut self, region: RegionId, body: ExprId, span: Span) -> Loans {
        self.regions.push((region, Span::new(span.start, span.start + "region".len() as u32)));
        self.region_of_type.clear();
        let loans = self.value(body);
        self.carry_out(self.body.exprs[body].ty, self.regions.len() - 1, self.span(self.last_of(body)));
        self.regions.pop();
        self.region_of_type.clear();
        loans
    }

    /// The expression that gives a block its value.
    pub fn last_of(&self, mut expr: ExprId) -> ExprId {
        while let ExprKind::Block { result: Some(result), .. } = self.body.exprs[expr].kind {
            expr = result;
        }
        expr
    }

    /// A value of type `ty` leaves all the open regions but the outermost `staying`.
    #[inline(never)]
    pub fn carry_out(&mut self, ty: TypeId, staying: usize, span: Span) {
        let region = self.region_of(ty);
        if usize::from(region) <= staying {
            return;
        }
        let error = Diagnostic::new(Code::EscapesRegion, span, "this value escapes its region")
            .label("its type mentions the region")
            .also(self.regions[usize::from(region) - 1].1, "what lives in this region ends with it")
            .hint("consume it inside the region, or carry out a plain copy, such as `to_string(&text)`");
        self.diagnostics.push(error);
    }

    /// The innermost open region that a type mentions, counted from 1; or 0.
    fn region_of(&mut self, ty: TypeId) -> u16 {
        if !self.program.types.facts(ty).has_region {
            return 0;
        }
        if let Some(&known) = self.region_of_type.get(&ty) {
            return known;
        }
        let types = &self.program.types;
        let found = match types[ty] {
            Type::Region(region) => {
                self.regions.iter().rposition(|open| open.0 == region).map_or(0, |at| at as u16 + 1)
            }
            _ => types.parts(ty).iter().fold(0, |found, &part| found.max(self.region_of(part))),
        };
        self.region_of_type.insert(ty, found);
        found
    }
}
