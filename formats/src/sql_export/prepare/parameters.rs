//! Gives variables their values. A value is data or a part of a name, and never code.

use std::collections::{BTreeMap, BTreeSet};

use braid_schema::{Expr, Flow, Literal, Operation, Operator, variables_in};

pub(super) type Values = BTreeMap<String, Literal>;

/// Fills in those that have a value, and notes the names of all.
pub(super) fn fill_in(flow: &mut Flow, values: &Values, seen: &mut BTreeSet<String>) {
    for step in &mut flow.steps {
        for dataset in step.operation.datasets_mut() {
            seen.extend(variables_in(&dataset.name).map(str::to_owned));
            for name in dataset.parts.iter_mut().chain([&mut dataset.name]) {
                *name = in_name(name, values);
            }
        }
        let mut fill = |expr: &mut Expr, place| Filler { values, seen }.fill(expr, place);
        match &mut step.operation {
            Operation::Limit { count, offset } => count.iter_mut().chain(offset).for_each(|it| fill(it, Place::Number)),
            Operation::Values { repeat: Some(count), .. } => fill(count, Place::Number),
            _ => {}
        }
        let is_condition = matches!(
            step.operation,
            Operation::Filter { .. } | Operation::Join { .. } | Operation::Lookup { .. } | Operation::Router { .. }
        );
        for expr in step.operation.expressions_mut() {
            fill(expr, if is_condition { Place::Condition } else { Place::Any });
        }
    }
}

fn in_name(mut name: &str, values: &Values) -> String {
    let mut filled = String::new();
    while let Some((before, rest)) = name.split_once("${")
        && let Some((variable, after)) = rest.split_once('}')
    {
        filled += before;
        match values.get(variable) {
            Some(Literal::Text(value) | Literal::Number(value)) => filled += value,
            _ => filled += &format!("${{{variable}}}"),
        }
        name = after;
    }
    filled + name
}

/// What an expression's surroundings ask of it.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Any,
    Number,
    Condition,
    /// The only item of an `IN` list, where a tool would paste in a whole list.
    List,
}

struct Filler<'a> {
    values: &'a Values,
    seen: &'a mut BTreeSet<String>,
}

impl Filler<'_> {
    fn fill(&mut self, expr: &mut Expr, place: Place) {
        use Operator::*;
        if let Expr::Variable(name) = expr {
            self.seen.insert(name.clone());
            *expr = match (self.values.get(name), place) {
                (None, _) => return,
                (Some(Literal::Text(text)), Place::Number) if is_number(text) => Expr::number(text),
                (Some(Literal::Text(text)), _)
                    if place == Place::Condition || (place == Place::List && text.contains(',')) =>
                {
                    Expr::Unknown { text: text.clone(), reads: Vec::new() }
                }
                (Some(value), _) => Expr::Literal(value.clone()),
            };
            return;
        }
        let inner = match expr {
            Expr::Apply { operator: And | Or | Not, .. } => Place::Condition,
            Expr::Apply { operator: Add | Subtract | Multiply | Divide | DivideByType | Modulo | Negate, .. } => {
                Place::Number
            }
            Expr::Apply { operator: In, arguments } if arguments.len() == 2 => Place::List,
            _ => Place::Any,
        };
        expr.children_mut().into_iter().for_each(|child| self.fill(child, inner));
        // A text with variables in it is a constant now, as a call's argument must be.
        if let Expr::Apply { operator: Concat, arguments } = expr
            && let Some(parts) = arguments.iter().map(Expr::as_text).collect::<Option<Vec<_>>>()
        {
            *expr = Expr::text(parts.concat());
        }
    }
}

fn is_number(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit() || b"-.".contains(&byte)) && text.parse::<f64>().is_ok()
}
