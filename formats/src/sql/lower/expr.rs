//! Scalar expressions.

use std::ops::ControlFlow;

use braid_schema::{Branch, DataType, Dialect, Expr, Literal, Operator};
use sqlparser::ast::{self, BinaryOperator as Binary, Expr as Written, InTarget, Visit, Visitor};

use super::record::record;
use super::{Lowering, Outcome, not, unknown, unsupported};
use crate::sql::name::among;

/// A chain of operators is cut into named values of this length, which keeps every expression shallow.
const MAX_CHAIN: usize = 64;
/// A larger operand gets a column before it is repeated, which keeps nested repetition from multiplying.
const MAX_REPEATED: usize = 64;

impl Lowering<'_, '_> {
    pub(super) fn expr(&mut self, expr: &Written) -> Outcome<Expr> {
        self.nested(|this| this.any_expr(expr))
    }

    pub(super) fn exprs<'x>(&mut self, list: impl IntoIterator<Item = &'x Written>) -> Outcome<Vec<Expr>> {
        list.into_iter().map(|expr| self.expr(expr)).collect()
    }

    pub(super) fn optional_expr(&mut self, expr: Option<&Written>) -> Outcome<Option<Expr>> {
        expr.map(|expr| self.expr(expr)).transpose()
    }

    /// The values of a tuple, or one value.
    pub(super) fn row(&mut self, expr: &Written) -> Outcome<Vec<Expr>> {
        match expr {
            Written::Tuple(values) => self.exprs(values),
            Written::Function(ast::Function { name, args: ast::FunctionArguments::List(list), .. })
                if among(&name.to_string(), "ROW") =>
            {
                self.exprs(super::function::arguments(&list.args))
            }
            value => self.exprs([value]),
        }
    }

    fn any_expr(&mut self, expr: &Written) -> Outcome<Expr> {
        Ok(match expr {
            Written::Identifier(name) => self.reference(std::slice::from_ref(name))?,
            Written::CompoundIdentifier(parts) => self.reference(parts)?,
            Written::CompoundFieldAccess { root, access_chain } => self.access(root, access_chain)?,
            Written::JsonAccess { value, path } => {
                let key = |step: &ast::JsonPathElem| match step {
                    ast::JsonPathElem::Dot { key, .. } => Some(ast::Ident::new(key)),
                    _ => None,
                };
                let value = self.expr(value)?;
                match path.path.iter().map(key).collect::<Option<Vec<_>>>() {
                    Some(keys) => self.fields(value, &keys),
                    None => Expr::pure_function("field", vec![value, Expr::text(path.to_string())]),
                }
            }
            Written::Struct { values, fields } => {
                let mut parts = Vec::new();
                for (position, value) in values.iter().enumerate() {
                    let name = match value {
                        Written::Named { name, .. } | Written::Identifier(name) => Some(name),
                        Written::CompoundIdentifier(parts) => parts.last(),
                        _ => None,
                    };
                    let name = fields.get(position).and_then(|it| it.field_name.as_ref()).or(name);
                    parts.push((name.map(|it| it.value.clone()).unwrap_or_default(), self.expr(value)?));
                }
                record(parts)
            }
            Written::Dictionary(fields) => {
                let values = self.exprs(fields.iter().map(|field| &*field.value))?;
                record(fields.iter().map(|field| field.key.value.clone()).zip(values))
            }
            Written::Value(value) => self.literal(&value.value),
            Written::TypedString(typed) => {
                let value = self.literal(&typed.value.value);
                self.cast(value, &typed.data_type, false)
            }
            Written::Interval(interval) => self.interval(interval)?,
            Written::Nested(inner) | Written::Named { expr: inner, .. } | Written::Prefixed { value: inner, .. } => {
                self.expr(inner)?
            }
            Written::BinaryOp { .. } => self.chain(expr)?,
            Written::UnaryOp { op, expr } => match (op, self.expr(expr)?) {
                (ast::UnaryOperator::Plus, value) => value,
                (ast::UnaryOperator::Minus, Expr::Literal(Literal::Number(digits))) if !digits.starts_with('-') => {
                    Expr::number(format!("-{digits}"))
                }
                (ast::UnaryOperator::Minus, value) => Expr::unary(Operator::Negate, value),
                (ast::UnaryOperator::Not | ast::UnaryOperator::BangNot, value) => not(value),
                (other, value) => self.own_function(&other.to_string(), vec![value]),
            },
            Written::Cast { kind, expr, data_type, format: None } => {
                let value = self.expr(expr)?;
                self.cast(value, data_type, matches!(kind, ast::CastKind::TryCast | ast::CastKind::SafeCast))
            }
            Written::Convert { is_try, expr, data_type: Some(data_type), styles, .. } => {
                let (value, styles) = (self.expr(expr)?, self.exprs(styles)?);
                let value =
                    if styles.is_empty() { value } else { self.own_function("style", [vec![value], styles].concat()) };
                self.cast(value, data_type, *is_try)
            }
            Written::Case { operand, conditions, else_result, .. } => {
                let operand = operand.as_deref().map(|operand| self.repeatable(operand)).transpose()?;
                let mut branches = Vec::new();
                for ast::CaseWhen { condition, result } in conditions {
                    let test = self.expr(condition)?;
                    let when = operand.iter().fold(test, |test, it| Expr::binary(Operator::Equal, it.clone(), test));
                    branches.push(Branch { when, then: self.expr(result)? });
                }
                let otherwise = self.optional_expr(else_result.as_deref())?.unwrap_or(Expr::NULL);
                Expr::Case { branches, otherwise: Box::new(otherwise) }
            }
            Written::Function(call) => self.call(call)?,
            Written::Subquery(query) => self.scalar(query)?,
            Written::OuterJoin(inner) => {
                let value = self.expr(inner)?;
                if matches!(value, Expr::Unknown { .. }) {
                    return unsupported("(+) on a column whose table is not known");
                }
                self.scope().optional.extend(value.columns());
                value
            }
            Written::Lambda(lambda) => {
                let before = self.scope().lambda_parameters.len();
                self.scope().lambda_parameters.extend(lambda.params.iter().map(|it| it.name.value.clone()));
                let body = self.expr(&lambda.body)?;
                self.scope().lambda_parameters.truncate(before);
                Expr::pure_function("lambda", vec![body])
            }
            _ => match self.predicate(expr)? {
                Some(condition) => condition,
                None => self.special_function(expr)?,
            },
        })
    }

    fn predicate(&mut self, expr: &Written) -> Outcome<Option<Expr>> {
        let is = |value, other| Expr::binary(Operator::NotDistinct, value, other);
        let (condition, negated) = match expr {
            Written::IsNull(value) | Written::IsUnknown(value) => {
                (Expr::unary(Operator::IsNull, self.expr(value)?), false)
            }
            Written::IsNotNull(value) | Written::IsNotUnknown(value) => {
                (Expr::unary(Operator::IsNull, self.expr(value)?), true)
            }
            Written::IsTrue(value) => (is(self.expr(value)?, Expr::TRUE), false),
            Written::IsNotTrue(value) => (is(self.expr(value)?, Expr::TRUE), true),
            Written::IsFalse(value) => (is(self.expr(value)?, Expr::FALSE), false),
            Written::IsNotFalse(value) => (is(self.expr(value)?, Expr::FALSE), true),
            Written::IsNotDistinctFrom(a, b) => (is(self.expr(a)?, self.expr(b)?), false),
            Written::IsDistinctFrom(a, b) => (is(self.expr(a)?, self.expr(b)?), true),
            Written::Between { expr, negated, low, high } => {
                let value = self.repeatable(expr)?;
                let above = Expr::binary(Operator::GreaterOrEqual, value.clone(), self.expr(low)?);
                (Expr::all([above, Expr::binary(Operator::LessOrEqual, value, self.expr(high)?)]), *negated)
            }
            Written::In { expr, target: InTarget::List(list), negated, .. } => (self.in_list(expr, list)?, *negated),
            Written::In { expr, target: InTarget::Subquery(query), negated, .. } => {
                (self.any(expr, Operator::Equal, query, false)?, *negated)
            }
            Written::In { expr, target: InTarget::Unnest(array), negated, .. } => {
                let operands = self.exprs([&**expr, &**array])?;
                (self.own_function("in_unnest", operands), *negated)
            }
            Written::Exists { subquery, negated } => (self.exists(subquery)?, *negated),
            Written::AnyOp { left, compare_op: Binary::Eq, right, .. }
            | Written::AllOp { left, compare_op: Binary::NotEq, right }
                if let Written::Array(list) = &**right =>
            {
                (self.in_list(left, &list.elem)?, matches!(expr, Written::AllOp { .. }))
            }
            Written::AnyOp { left, compare_op, right, .. } | Written::AllOp { left, compare_op, right } => {
                let (Written::Subquery(query), Some(operator)) = (&**right, comparison(compare_op)) else {
                    return Ok(None);
                };
                let is_all = matches!(expr, Written::AllOp { .. });
                (self.any(left, operator, query, is_all)?, is_all)
            }
            Written::Like { negated, any: false, expr: value, pattern, escape_char }
            | Written::ILike { negated, any: false, expr: value, pattern, escape_char } => {
                let arguments = self.exprs([value, pattern].into_iter().chain(escape_char).map(|it| &**it))?;
                let minds_case = matches!(expr, Written::Like { .. }) && !self.rules.is(Dialect::Sqlite);
                let operator = if minds_case { Operator::Like } else { Operator::ILike };
                (self.like(operator, arguments), *negated)
            }
            _ => return Ok(None),
        };
        Ok(Some(if negated { not(condition) } else { condition }))
    }

    /// The arguments are the value, the pattern, and the escape character if the SQL names one.
    fn like(&self, operator: Operator, mut arguments: Vec<Expr>) -> Expr {
        let pattern_has = |sign: char| arguments[1].descendants().filter_map(Expr::as_text).any(|it| it.contains(sign));
        // In T-SQL `[a-f]` is a class of characters.
        if self.rules.is(Dialect::Tsql) && pattern_has('[') {
            return self.own_function("like", arguments);
        }
        if arguments.len() == 2 && self.rules.escapes_patterns() && pattern_has('\\') {
            arguments.push(Expr::text("\\"));
        }
        Expr::Apply { operator, arguments }
    }

    fn in_list(&mut self, value: &Written, list: &[Written]) -> Outcome<Expr> {
        if let Written::Tuple(_) = value {
            let row = self.row(value)?;
            let equals = |item| Ok(compare_rows(Operator::Equal, row.clone(), self.row(item)?));
            return Ok(Expr::any(list.iter().map(equals).collect::<Outcome<Vec<_>>>()?));
        }
        let arguments = self.exprs([value].into_iter().chain(list))?;
        Ok(if list.is_empty() { Expr::FALSE } else { Expr::Apply { operator: Operator::In, arguments } })
    }

    /// A chain nests to the left, and may be too long to recurse on.
    fn chain(&mut self, mut expr: &Written) -> Outcome<Expr> {
        let mut links = Vec::new();
        while let Written::BinaryOp { left, op, right } = expr {
            links.push((op, &**right));
            expr = left;
        }
        let mut value = match (expr, links.last()) {
            (Written::Tuple(left), Some(&(operator, Written::Tuple(right))))
                if let Some(operator) = comparison(operator) =>
            {
                links.pop();
                compare_rows(operator, self.exprs(left)?, self.exprs(right)?)
            }
            _ => self.expr(expr)?,
        };
        let mut depth = 0;
        for (operator, right) in links.into_iter().rev() {
            let right = self.expr(right)?;
            let flat = self.operator(operator, &value, &right).filter(|it| it.accepts(3));
            match &mut value {
                Expr::Apply { operator, arguments } if Some(*operator) == flat => arguments.push(right),
                _ => {
                    depth += 1;
                    if depth % MAX_CHAIN == 0 {
                        value = self.named(value);
                    }
                    value = self.binary(operator, value, right);
                }
            }
        }
        Ok(value)
    }

    fn operator(&self, written: &Binary, left: &Expr, right: &Expr) -> Option<Operator> {
        Some(match written {
            Binary::And => Operator::And,
            Binary::Or => Operator::Or,
            Binary::Plus if self.rules.is(Dialect::Tsql) => match (self.is_text(left), self.is_text(right)) {
                (Some(false), _) | (_, Some(false)) => Operator::Add,
                (Some(true), Some(true)) => Operator::Concat,
                _ => Operator::AddOrConcat,
            },
            Binary::Plus => Operator::Add,
            Binary::Minus => Operator::Subtract,
            Binary::Multiply => Operator::Multiply,
            Binary::Divide => self.rules.division(),
            Binary::Modulo => Operator::Modulo,
            Binary::StringConcat if !self.rules.is_any(&[Dialect::Oracle, Dialect::Mysql]) => Operator::Concat,
            Binary::Spaceship | Binary::Is => Operator::NotDistinct,
            other => return comparison(other),
        })
    }

    fn binary(&self, written: &Binary, left: Expr, right: Expr) -> Expr {
        match (self.operator(written, &left, &right), written) {
            (Some(operator), _) => Expr::binary(operator, left, right),
            (_, Binary::IsNot) => not(Expr::binary(Operator::NotDistinct, left, right)),
            (_, Binary::PGLikeMatch) => self.like(Operator::Like, vec![left, right]),
            (_, Binary::PGILikeMatch) => self.like(Operator::ILike, vec![left, right]),
            (_, Binary::PGNotLikeMatch) => not(self.like(Operator::Like, vec![left, right])),
            (_, Binary::PGNotILikeMatch) => not(self.like(Operator::ILike, vec![left, right])),
            (_, Binary::PGExp) => Expr::function("power", vec![left, right]),
            // Oracle joins a NULL as an empty string.
            (_, Binary::StringConcat) if self.rules.is(Dialect::Oracle) => match left {
                Expr::Function { name, mut arguments, .. } if name == "concat" => {
                    arguments.push(right);
                    Expr::function("concat", arguments)
                }
                left => Expr::function("concat", vec![left, right]),
            },
            (_, Binary::Assignment) => Expr::function("mysql.:=", vec![right]),
            _ => self.own_function(&written.to_string(), vec![left, right]),
        }
    }

    /// `None` if its type is not known.
    fn is_text(&self, value: &Expr) -> Option<bool> {
        let of_type = |it: &DataType| {
            (!matches!(it, DataType::Other(_) | DataType::Binary)).then_some(matches!(it, DataType::Text { .. }))
        };
        match value {
            Expr::Literal(Literal::Text(_)) | Expr::Apply { operator: Operator::Concat, .. } => Some(true),
            Expr::Apply { operator: Operator::AddOrConcat, .. } | Expr::Literal(Literal::Null) => None,
            Expr::Literal(_) | Expr::Apply { .. } => Some(false),
            Expr::Cast { to, .. } => of_type(to),
            Expr::Column(column) | Expr::Outer(column) => {
                of_type(self.builder.flow.column(*column).data_type.as_ref()?)
            }
            _ => None,
        }
    }

    /// An operand that its operator's meaning repeats.
    pub(super) fn repeatable(&mut self, expr: &Written) -> Outcome<Expr> {
        let value = self.expr(expr)?;
        let is_random =
            |part: &Expr| matches!(part, Expr::Function { name, .. } if among(name, "RAND RANDOM NEWID UUID"));
        if value.descendants().any(is_random) {
            return Ok(Expr::Column(self.defer_value("value", value)));
        }
        Ok(if value.descendants().nth(MAX_REPEATED).is_some() { self.named(value) } else { value })
    }

    fn named(&mut self, value: Expr) -> Expr {
        Expr::Column(self.scope().deferred.column_of(&value).unwrap_or_else(|| self.defer_value("value", value)))
    }

    /// `a.b[1].c`, whose first names may be a table and its column.
    fn access(&mut self, root: &Written, chain: &[ast::AccessExpr]) -> Outcome<Expr> {
        let name = |link: &ast::AccessExpr| match link {
            ast::AccessExpr::Dot(Written::Identifier(name)) => Some(name.clone()),
            _ => None,
        };
        let (mut value, rest) = match root {
            Written::Identifier(first) => {
                let parts: Vec<_> = [first.clone()].into_iter().chain(chain.iter().map_while(name)).collect();
                (self.reference(&parts)?, &chain[parts.len() - 1..])
            }
            // A trigger's `:new.column`.
            Written::Value(ast::ValueWithSpan { value: ast::Value::Placeholder(record), .. })
                if let Some(field) = chain.first().and_then(name) =>
            {
                (self.variable(record.trim_start_matches(':'), Some(&field)), &chain[1..])
            }
            _ => (self.expr(root)?, chain),
        };
        if rest.len() > MAX_CHAIN {
            return Ok(unknown("a long path", vec![value]));
        }
        for link in rest {
            value = match link {
                ast::AccessExpr::Dot(Written::Identifier(name)) => self.fields(value, std::slice::from_ref(name)),
                ast::AccessExpr::Dot(Written::Function(method)) => {
                    let name = method.name.to_string();
                    let arguments = [vec![value], self.call_arguments(&name, method)?].concat();
                    self.own_function(&name, arguments)
                }
                ast::AccessExpr::Subscript(ast::Subscript::Index { index }) => {
                    let index = self.expr(index)?;
                    self.own_function("element", vec![value, index])
                }
                other => self.unread(other, vec![value]),
            };
        }
        Ok(value)
    }

    /// The lowered operands of any expression.
    pub(super) fn operands(&mut self, expr: &Written) -> Outcome<Vec<Expr>> {
        let mut operands = Operands { lowering: self, depth: 0, found: Vec::new() };
        match expr.visit(&mut operands) {
            ControlFlow::Break(problem) => Err(problem),
            ControlFlow::Continue(()) => Ok(operands.found),
        }
    }
}

struct Operands<'l, 'a, 'e> {
    lowering: &'l mut Lowering<'a, 'e>,
    depth: usize,
    found: Vec<Expr>,
}

impl Visitor for Operands<'_, '_, '_> {
    type Break = braid_schema::Diagnostic;

    fn pre_visit_expr(&mut self, expr: &Written) -> ControlFlow<Self::Break> {
        self.depth += 1;
        if self.depth == 2 {
            match self.lowering.expr(expr) {
                Ok(operand) => self.found.push(operand),
                Err(problem) => return ControlFlow::Break(problem),
            }
        }
        ControlFlow::Continue(())
    }

    fn post_visit_expr(&mut self, _: &Written) -> ControlFlow<Self::Break> {
        self.depth -= 1;
        ControlFlow::Continue(())
    }
}

fn comparison(written: &Binary) -> Option<Operator> {
    Some(match written {
        Binary::Eq => Operator::Equal,
        Binary::NotEq => Operator::NotEqual,
        Binary::Lt => Operator::Less,
        Binary::LtEq => Operator::LessOrEqual,
        Binary::Gt => Operator::Greater,
        Binary::GtEq => Operator::GreaterOrEqual,
        _ => return None,
    })
}

pub(super) fn compare_rows(operator: Operator, left: Vec<Expr>, right: Vec<Expr>) -> Expr {
    if left.len() != right.len() || (left.len() > 1 && !matches!(operator, Operator::Equal | Operator::NotEqual)) {
        return unknown(format!("rows {}", operator.symbol()), [left, right].concat());
    }
    let parts = left.into_iter().zip(right).map(|(a, b)| Expr::binary(operator, a, b));
    if operator == Operator::NotEqual { Expr::any(parts) } else { Expr::all(parts) }
}
