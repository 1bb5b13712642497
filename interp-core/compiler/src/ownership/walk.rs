//! The walk over one body, in the order of evaluation: its state, and the expressions that need no module of their own.

use alloc::vec::Vec;

use ephapax_runtime::{collections::HashMap, source::Span};

use super::{
    OwnershipCheck,
    bindings::Binding,
    borrows::{Loan, Loans},
    flow::FunctionState,
    loan_paths::LoanPaths,
    session::SessionUses,
};
use crate::{
    diagnostic::{Code, Diagnostic, Diagnostics},
    interrupt::InterruptPoller,
    requirements::{Requirements, Usage, Violation, some_value},
    typed::{Body, Contents, ContentsTable, ExprId, ExprKind, Function, Program, RegionId, Statement, Type, TypeId},
};

pub struct Walk<'a, 'w, 'p> {
    pub program: &'a Program,
    pub table: &'a ContentsTable,
    pub body: &'a Body,
    /// Whether the body is the input of a session, which alone may consume the session's bindings.
    pub is_input: bool,
    pub diagnostics: &'w mut Diagnostics,
    pub poller: &'w mut InterruptPoller<'p>,
    pub requirements: &'w mut Requirements,
    /// The mentions of generic functions at which a call in the callee may be a partial application.
    pub may_apply_partially: Vec<ExprId>,
    /// One for each local, and then one for each binding of the session that is mentioned.
    pub bindings: Vec<Binding<'a>>,
    pub session: SessionUses,
    /// The bindings in scope, oldest first.
    pub scope: Vec<usize>,
    /// The bindings that the current path has consumed, oldest first: the log by which a branch is undone.
    pub trail: Vec<usize>,
    /// The innermost function or closure, and those around it.
    pub function: FunctionState,
    pub enclosing: Vec<FunctionState>,
    /// The number of guards around the current expression.
    pub guards: u16,
    pub loans: Vec<Loan>,
    pub paths: LoanPaths,
    /// Counts borrows and calls, to tell their order.
    pub clock: u32,
    /// The open regions, outermost first.
    pub regions: Vec<(RegionId, Span)>,
    region_of_type: HashMap<TypeId, u16>,
}

impl<'a, 'w, 'p> Walk<'a, 'w, 'p> {
    pub fn new(
        check: &'w mut OwnershipCheck<'a, 'p>,
        body: &'a Body,
        requirements: &'w mut Requirements,
        is_input: bool,
    ) -> Self {
        Self {
            program: check.program,
            table: check.table,
            body,
            is_input,
            diagnostics: check.diagnostics,
            poller: check.poller,
            requirements,
            may_apply_partially: Vec::new(),
            bindings: body.locals.iter().map(|local| Binding::of_local(local, check.table)).collect(),
            session: SessionUses::default(),
            scope: Vec::new(),
            trail: Vec::new(),
            function: FunctionState::default(),
            enclosing: Vec::new(),
            guards: 0,
            loans: Vec::new(),
            paths: LoanPaths::default(),
            clock: 0,
            regions: Vec::new(),
            region_of_type: HashMap::default(),
        }
    }

    /// Walks the whole body, which is that of `function`.
    pub fn top_level(&mut self, function: &Function) {
        if self.check_allowed(self.table.ownership(function.result).lent, Violation::BorrowReturned, function.span) {
            self.function_body(&self.body.params, self.body.root);
        }
        if self.is_input && !self.function.diverged {
            self.leave_input(self.span(self.last_of(self.body.root)));
        }
    }

    pub fn span(&self, expr: ExprId) -> Span {
        self.body.exprs[expr].span
    }

    pub fn ty(&self, expr: ExprId) -> &'a Type {
        &self.program.types[self.body.exprs[expr].ty]
    }

    pub fn owned(&self, expr: ExprId) -> Contents {
        self.table.ownership(self.body.exprs[expr].ty).owned
    }

    pub fn lent(&self, expr: ExprId) -> Contents {
        self.table.ownership(self.body.exprs[expr].ty).lent
    }

    /// Call it where the code at `span` does what only unrestricted values allow, and the caller reports the error.
    /// The type parameters among `contents` must then be unrestricted.
    pub fn require_unrestricted(&mut self, contents: Contents, violation: Violation, span: Span) {
        self.requirements.add(contents, Usage::Ownership(violation), span);
    }

    /// The same, but reports the error too, if a value with these contents does not allow it. Tells whether it does.
    #[inline]
    pub fn check_allowed(&mut self, contents: Contents, violation: Violation, span: Span) -> bool {
        contents.is_empty() || self.check_restricted(contents, violation, span)
    }

    #[inline(never)]
    fn check_restricted(&mut self, contents: Contents, violation: Violation, span: Span) -> bool {
        self.require_unrestricted(contents, violation, span);
        let is_forbidden = contents.intersects(violation.forbidden());
        if is_forbidden {
            self.diagnostics.push(violation.error(span, some_value(contents)));
        }
        !is_forbidden
    }

    /// Evaluates an expression, which hands its value over. If that is a borrow, the result tells from whom.
    pub fn value(&mut self, id: ExprId) -> Loans {
        let expr = &self.body.exprs[id];
        let mut loans = Loans::default();
        match &expr.kind {
            _ if !self.poller.step(1) => {}
            ExprKind::Literal(_) | ExprKind::Error => {}
            ExprKind::Local(_) | ExprKind::Global(_) => loans = self.use_name(id),
            ExprKind::Function(..) | ExprKind::Constructor(..) => self.mention(id, None),
            ExprKind::Call(callee, arguments) => self.call(id, *callee, arguments),
            ExprKind::Lambda { params, body } => self.lambda(params, *body),
            ExprKind::Tuple(items) | ExprKind::List(items) => self.collection(items),
            ExprKind::Record { base, fields, .. } => self.record(id, *base, fields),
            ExprKind::Field(..) | ExprKind::Index { .. } => loans = self.part(id),
            ExprKind::Negate(operand) | ExprKind::Not(operand) | ExprKind::Cast(operand) => _ = self.value(*operand),
            ExprKind::InRegion(_, text) => _ = self.value(*text),
            ExprKind::Chain { first, links } => self.chain(*first, links),
            ExprKind::Borrow { mutable, place } => loans = self.borrow(*place, *mutable, expr.span),
            ExprKind::Drop(operand) => self.primitive(*operand, Violation::Dropped, expr.span),
            ExprKind::Copy(operand) => self.primitive(*operand, Violation::Copied, expr.span),
            ExprKind::SetGlobal(_, operand) => self.primitive(*operand, Violation::BorrowStored, expr.span),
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
    fn primitive(&mut self, operand: ExprId, violation: Violation, span: Span) {
        self.value(operand);
        let contents = match violation {
            Violation::Dropped => self.owned(operand),
            Violation::Copied => self.owned(operand) | self.lent(operand),
            _ => self.lent(operand),
        };
        self.check_allowed(contents, violation, span);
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
                    self.check_allowed(self.owned(expr), Violation::Discarded, self.span(expr));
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
        let pending = self.function.pending;
        for &item in items {
            self.stored(item);
        }
        self.function.pending = pending;
    }

    fn stored(&mut self, item: ExprId) {
        self.operand(item);
        self.check_allowed(self.lent(item), Violation::BorrowStored, self.span(item));
    }

    #[inline(never)]
    fn record(&mut self, id: ExprId, base: Option<ExprId>, fields: &[(u32, ExprId)]) {
        let pending = self.function.pending;
        if let Some(base) = base {
            self.operand(base);
            self.check_allowed(self.lent(base), Violation::MovedOutOfBorrow, self.span(base));
        }
        for &(index, field) in fields {
            self.stored(field);
            if base.is_some() {
                self.check_allowed(
                    self.owned_by_fields(id, index as usize..index as usize + 1),
                    Violation::Overwritten,
                    self.span(field),
                );
            }
        }
        self.function.pending = pending;
    }

    /// What those fields of a tuple or a record hold that have a position in `range`.
    pub fn owned_by_fields(&self, whole: ExprId, range: core::ops::Range<usize>) -> Contents {
        let join = |fields: &[TypeId]| {
            let chosen = fields.get(range.start..range.end.min(fields.len())).unwrap_or_default();
            chosen.iter().fold(Contents::empty(), |contents, &field| contents | self.table.ownership(field).owned)
        };
        match self.ty(whole) {
            _ if self.owned(whole).is_empty() => Contents::empty(),
            Type::Tuple(items) => join(items),
            Type::Named(data, arguments) => {
                let generic =
                    self.program.data[*data].variants.first().map_or(Contents::empty(), |only| join(&only.fields));
                generic.substitute(arguments, &|ty| self.table.ownership(ty).owned)
            }
            _ => Contents::empty(),
        }
    }

    #[inline(never)]
    fn region(&mut self, region: RegionId, body: ExprId, span: Span) -> Loans {
        self.regions.push((region, Span::new(span.start, span.start + "region".len() as u32)));
        self.region_of_type.clear();
        let loans = self.value(body);
        self.check_escape(self.body.exprs[body].ty, self.regions.len() - 1, self.span(self.last_of(body)));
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

    /// Checks a value of type `ty` that leaves all the open regions but the outermost `staying`.
    #[inline(never)]
    pub fn check_escape(&mut self, ty: TypeId, staying: usize, span: Span) {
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
