//! The walk over expressions and patterns.

use ephapax_compiler::typed::{
    ChainStep, DataKind, Definition, ExprId, ExprKind, Operator, PatternId, PatternKind, Statement, Type, TypeId,
};

use super::{
    Evaluator, MAX_DEPTH, Step, Stop, operators,
    value::{Activation, Code, Floats, Value},
};

/// Why an expression gave no value to the one around it.
enum Unwind<'p> {
    Return(Value<'p>),
    TailCall(Value<'p>, Vec<Value<'p>>),
    Stop(Stop),
}

impl From<Stop> for Unwind<'_> {
    fn from(stop: Stop) -> Self {
        Unwind::Stop(stop)
    }
}

type Flow<'p, T = Value<'p>> = Result<T, Unwind<'p>>;

impl<'p> Evaluator<'p> {
    pub fn call(&mut self, mut callee: Value<'p>, mut arguments: Vec<Value<'p>>) -> Step<Value<'p>> {
        self.depth += 1;
        self.peak_depth = self.peak_depth.max(self.depth);
        if self.depth > MAX_DEPTH {
            return Err(Stop::TooMuchWork);
        }
        let result = loop {
            let Value::Function(code, held) = &callee else { unreachable!("a call of {}", callee.show()) };
            let arity = match **code {
                Code::Named(id, _) => self.program.functions[id].params.len(),
                Code::Constructor(data, index) => data.variants[index as usize].fields.len(),
                Code::Lambda { params, .. } => params.len(),
            };
            let all = [held, &arguments[..]].concat();
            if all.len() < arity {
                break Value::Function(code.clone(), all.into());
            }
            if all.len() > arity {
                let extra = arguments.split_off(arity - held.len());
                (callee, arguments) = (self.call(callee, arguments)?, extra);
                continue;
            }
            let (depth, so_far) = (self.depth, self.built_so_far(code, &all));
            match self.enter(code, all) {
                Err(Unwind::Stop(stop @ Stop::Trap(_))) if let Some(list) = so_far => {
                    self.note_error(&stop);
                    self.depth = depth;
                    break list;
                }
                Ok(value) | Err(Unwind::Return(value)) => break value,
                Err(Unwind::TailCall(next, its_arguments)) => (callee, arguments) = (next, its_arguments),
                Err(Unwind::Stop(stop)) => return Err(stop),
            }
        };
        self.depth -= 1;
        Ok(result)
    }

    fn enter(&mut self, code: &Code<'p>, arguments: Vec<Value<'p>>) -> Flow<'p> {
        let (params, root, mut activation) = match code {
            Code::Constructor(data, index) => return Ok(Value::Variant(data, *index, arguments.into())),
            Code::Lambda { params, root, activation } => (*params, *root, activation.clone()),
            Code::Named(id, types) => match &self.program.functions[*id].definition {
                Definition::Body(body) => {
                    let (locals, wrapping) =
                        (vec![Value::Unit; body.locals.len()], self.program.functions[*id].wrapping);
                    (&body.params[..], body.root, Activation { body, locals, types: types.clone(), wrapping })
                }
                Definition::Builtin => {
                    return Ok(self.builtin(&self.program.functions[*id].name, &types.0, &arguments)?);
                }
                Definition::Extern { name, .. } => return Ok(self.host_function(name, &arguments)?),
                Definition::Pending => unreachable!("a call of a function that was not checked"),
            },
        };
        assert!(self.all_match(&mut activation, params, &arguments));
        self.eval(&mut activation, root, true)
    }

    fn value(&mut self, activation: &mut Activation<'p>, id: ExprId) -> Flow<'p> {
        self.eval(activation, id, false)
    }

    fn values(&mut self, activation: &mut Activation<'p>, ids: &[ExprId]) -> Flow<'p, Vec<Value<'p>>> {
        ids.iter().map(|id| self.value(activation, *id)).collect()
    }

    fn eval(&mut self, activation: &mut Activation<'p>, id: ExprId, tail: bool) -> Flow<'p> {
        self.spend(1)?;
        let (program, expr) = (self.program, &activation.body.exprs[id]);
        Ok(match &expr.kind {
            ExprKind::Literal(literal) => operators::literal(literal, self.plain_type(activation, expr.ty)),
            ExprKind::Local(local) => activation.locals[local.index()].clone(),
            ExprKind::Global(global) => match (&self.globals[global.index()], program.globals[*global].initializer) {
                (Some(value), _) => value.clone(),
                (None, initializer) => {
                    let initializer =
                        Code::Named(initializer.expect("a constant has an initializer"), Default::default());
                    // A call waits to store the value, even if the initializer ends in a tail call.
                    self.depth += 1;
                    let value = self.call(Value::function(initializer), vec![Value::Unit])?;
                    self.depth -= 1;
                    self.globals[global.index()].insert(value).clone()
                }
            },
            ExprKind::Function(function, types) => {
                Value::function(Code::Named(*function, activation.types.resolve_all(program, types)))
            }
            ExprKind::Constructor(data, index) if program.data[*data].variants[*index as usize].fields.is_empty() => {
                Value::Variant(&program.data[*data], *index, [].into())
            }
            ExprKind::Constructor(data, index) => Value::function(Code::Constructor(&program.data[*data], *index)),
            ExprKind::Lambda { params, body } => {
                Value::function(Code::Lambda { params, root: *body, activation: activation.clone() })
            }
            ExprKind::Call(callee, arguments) => {
                let (callee, arguments) = (self.value(activation, *callee)?, self.values(activation, arguments)?);
                if tail { return Err(Unwind::TailCall(callee, arguments)) } else { self.call(callee, arguments)? }
            }
            ExprKind::Tuple(items) => Value::Tuple(self.values(activation, items)?.into()),
            ExprKind::List(items) => Value::List(self.values(activation, items)?.into()),
            ExprKind::Record { variant, base, fields } => {
                let Type::Named(data, _) = self.plain_type(activation, expr.ty) else {
                    unreachable!("a record of no named type")
                };
                let mut parts = match base {
                    Some(base) => self.value(activation, *base)?.parts().to_vec(),
                    None => vec![Value::Unit; fields.len()],
                };
                for (index, field) in fields {
                    parts[*index as usize] = self.value(activation, *field)?;
                }
                Value::Variant(&program.data[*data], *variant, parts.into())
            }
            ExprKind::Field(whole, index) => self.value(activation, *whole)?.parts()[*index as usize].clone(),
            ExprKind::Index { list, index } => {
                let list = self.value(activation, *list)?;
                let Value::I32(index) = self.value(activation, *index)? else {
                    unreachable!("an index that is no I32")
                };
                list.parts()[operators::position(index, list.parts().len())?].clone()
            }
            ExprKind::Negate(operand) => operators::negate(self.value(activation, *operand)?, activation.wrapping)?,
            ExprKind::Not(operand) => Value::Bool(!self.value(activation, *operand)?.is_true()),
            ExprKind::Cast(operand) => {
                operators::cast(&self.value(activation, *operand)?, self.plain_type(activation, expr.ty))?
            }
            ExprKind::Chain { first, links } => self.chain(activation, *first, links, tail)?,
            ExprKind::Borrow { place: inner, .. } | ExprKind::InRegion(_, inner) | ExprKind::Region(_, inner) => {
                self.value(activation, *inner)?
            }
            ExprKind::Drop(operand) => self.value(activation, *operand).map(|_| Value::Unit)?,
            ExprKind::Copy(operand) => Value::Tuple(vec![self.value(activation, *operand)?; 2].into()),
            ExprKind::Block { statements, result } => {
                for statement in statements {
                    let (Statement::Let(_, expr) | Statement::Expr(expr)) = *statement;
                    let value = self.value(activation, expr)?;
                    if let Statement::Let(pattern, _) = *statement {
                        assert!(self.matches(activation, pattern, &value), "the pattern of a `let` failed");
                    }
                }
                result.map_or(Ok(Value::Unit), |result| self.eval(activation, result, tail))?
            }
            ExprKind::If { arms, otherwise } => {
                for (condition, then) in arms {
                    if self.value(activation, *condition)?.is_true() {
                        return self.eval(activation, *then, tail);
                    }
                }
                otherwise.map_or(Ok(Value::Unit), |otherwise| self.eval(activation, otherwise, tail))?
            }
            ExprKind::Match { subject, arms } => {
                let subject = self.value(activation, *subject)?;
                for arm in arms {
                    if self.matches(activation, arm.pattern, &subject)
                        && arm.guard.map_or(Ok(Value::Bool(true)), |guard| self.value(activation, guard))?.is_true()
                    {
                        return self.eval(activation, arm.body, tail);
                    }
                }
                unreachable!("no arm matches {}", subject.show())
            }
            ExprKind::Try(operand) => match self.value(activation, *operand)? {
                Value::Variant(data, index, fields) if (data.kind == DataKind::Option) == (index == 1) => {
                    fields[0].clone()
                }
                failure => return Err(Unwind::Return(failure)),
            },
            ExprKind::Return(operand) => return Err(Unwind::Return(self.value(activation, *operand)?)),
            ExprKind::SetGlobal(..) | ExprKind::Error => unreachable!("not part of an accepted program"),
        })
    }

    fn chain(&mut self, activation: &mut Activation<'p>, first: ExprId, links: &[ChainStep], tail: bool) -> Flow<'p> {
        let mut left = self.value(activation, first)?;
        for (index, link) in links.iter().enumerate() {
            left = match link.operator {
                Operator::And | Operator::Or if left.is_true() == (link.operator == Operator::Or) => left,
                Operator::And | Operator::Or => {
                    self.eval(activation, link.operand, tail && index + 1 == links.len())?
                }
                operator => {
                    let operands = [left, self.value(activation, link.operand)?];
                    self.spend_on(&operands)?;
                    operators::binary(operator, &operands[0], &operands[1], activation.wrapping)?
                }
            };
        }
        Ok(left)
    }

    fn matches(&self, activation: &mut Activation<'p>, id: PatternId, value: &Value<'p>) -> bool {
        let pattern = &activation.body.patterns[id];
        match &pattern.kind {
            PatternKind::Wildcard => true,
            PatternKind::Bind(local) => {
                activation.locals[local.index()] = value.clone();
                true
            }
            PatternKind::Literal(literal) => {
                operators::literal(literal, self.plain_type(activation, pattern.ty)).equals(value, Floats::Ieee)
            }
            PatternKind::Tuple(items) => self.all_match(activation, items, value.parts()),
            PatternKind::Variant(_, wanted, fields) => {
                matches!(value, Value::Variant(_, index, _) if index == wanted)
                    && self.all_match(activation, fields, value.parts())
            }
            PatternKind::List { items, open, rest } => {
                let length = value.parts().len();
                if let (Some(rest), Some(others)) = (rest, value.parts().get(items.len()..)) {
                    activation.locals[rest.index()] = Value::List(others.into());
                }
                (length == items.len() || *open && length > items.len())
                    && self.all_match(activation, items, value.parts())
            }
            PatternKind::Alternatives(options) => options.iter().any(|option| self.matches(activation, *option, value)),
        }
    }

    fn all_match(&self, activation: &mut Activation<'p>, patterns: &[PatternId], values: &[Value<'p>]) -> bool {
        patterns.iter().zip(values).all(|(pattern, value)| self.matches(activation, *pattern, value))
    }

    /// Without the borrows around it, and for a type parameter, its argument.
    fn plain_type(&self, activation: &Activation<'p>, ty: TypeId) -> &'p Type {
        activation.types.resolve(self.program, ty).outer
    }
}
