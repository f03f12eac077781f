//! A node's parameters as conditions, attributes and expressions over its inputs.

use std::collections::HashSet;

use braid_schema::{ColumnId, Dataset, DatasetKind, Expr, Operation};
use sqlparser::ast;

use super::expression::{Reader, parse};
use super::lower::Lowering;
use super::read::Parameter;
use super::{choice, scope};
use crate::canvas::expression::logic::comparison;

/// `Err` is the reason why a node stays opaque.
pub(super) type Lowered<T = Operation> = Result<T, String>;

impl<'a> Lowering<'a> {
    /// All the parameters of these kinds together. In a join each side of a comparison looks first at its own input.
    pub(super) fn condition(&mut self, kinds: &[&str]) -> Expr {
        let parameters = self.take(kinds);
        if parameters.is_empty() {
            return self.unstated("condition");
        }
        let conjunct = |parameter: &Parameter<'_>| {
            let symbol = match parameter.operator {
                "=" => "==",
                "<>" => "!=",
                other => other,
            };
            let Some(comparison) = comparison(symbol) else { return self.expr(&parameter.text(), None) };
            Expr::binary(comparison, self.expr(&parameter.left, Some(0)), self.expr(&parameter.right, Some(1)))
        };
        Expr::all(parameters.into_iter().map(conjunct))
    }

    /// The attributes that the parameters of these kinds list.
    pub(super) fn columns(&mut self, kinds: &[&str]) -> Lowered<Vec<ColumnId>> {
        let mut columns = Vec::new();
        for text in self.take(kinds).into_iter().map(Parameter::text).filter(|text| !text.trim().is_empty()) {
            for name in list(&text).ok_or_else(|| format!("\"{text}\" is no list of attributes"))? {
                columns.push(self.column(&name)?);
            }
        }
        Ok(distinct(columns))
    }

    pub(super) fn column(&mut self, name: &ast::Expr) -> Lowered<ColumnId> {
        self.syntax(name, None).as_column().ok_or_else(|| format!("\"{name}\" is not one attribute of its input"))
    }

    /// The parameters, not yet understood, whose kind holds one of these words.
    pub(super) fn take(&mut self, kinds: &[&str]) -> Vec<&'a Parameter<'a>> {
        let parameters = self.node.parameters.iter().zip(&mut self.understood);
        parameters
            .filter_map(|(it, understood)| (it.is(kinds) && !std::mem::replace(understood, true)).then_some(it))
            .collect()
    }

    pub(super) fn expr(&mut self, text: &str, side: Option<usize>) -> Expr {
        match parse(text, |parser| parser.parse_expr()) {
            Some(syntax) => self.syntax(&syntax, side),
            None => self.unreadable(text),
        }
    }

    pub(super) fn syntax(&mut self, syntax: &ast::Expr, side: Option<usize>) -> Expr {
        let mut column = |qualifier: Option<&str>, name: &str| {
            let side = qualifier.and_then(|it| self.scope.input(it)).or(side);
            match self.scope.find(name, side, self.builder, self.members)[..] {
                [] => None,
                [column] => Some(Expr::Column(column)),
                ref several => {
                    self.doubts.push(format!("\"{name}\" may mean any of {} attributes", several.len()));
                    Some(Expr::Unknown {
                        text: name.to_owned(),
                        reads: several.iter().copied().map(Expr::Column).collect(),
                    })
                }
            }
        };
        Reader { column: &mut column, depth: 0 }.expr(syntax).unwrap_or_else(|| self.unreadable(&syntax.to_string()))
    }

    pub(super) fn unreadable(&mut self, text: &str) -> Expr {
        self.doubts.push(format!("\"{text}\" is not understood, or names an attribute that does not reach it"));
        scope::unknown(text, &self.inputs)
    }

    pub(super) fn unstated(&mut self, what: &str) -> Expr {
        self.doubts.push(format!("the file does not state its {what}"));
        scope::unknown(format!("{what} in {}", self.node.name), &self.inputs)
    }
}

impl Parameter<'_> {
    pub(super) fn is(&self, kinds: &[&str]) -> bool {
        kinds.iter().any(|kind| self.kind.to_lowercase().contains(kind))
    }

    /// Whether it reads `attribute = value`.
    pub(super) fn assigns(&self) -> bool {
        self.operator == "=" && !self.left.trim().is_empty() && !self.is(&["cond"])
    }
}

/// The namespace is on the left, the name on the right, and the kind between them.
pub(super) fn dataset(parameter: &Parameter<'_>) -> Dataset {
    let (kind, case_sensitive) =
        parameter.operator.strip_prefix("exact_").map_or((parameter.operator, false), |kind| (kind, true));
    let namespace = if parameter.left.is_empty() { Dataset::DEFAULT_NAMESPACE } else { &parameter.left };
    Dataset {
        kind: choice(kind).unwrap_or(DatasetKind::Table),
        case_sensitive,
        ..Dataset::table(namespace, &parameter.right)
    }
}

pub(super) fn list(text: &str) -> Option<Vec<ast::Expr>> {
    parse(text, |parser| parser.parse_comma_separated(|it| it.parse_expr()))
}

pub(super) fn distinct(mut columns: Vec<ColumnId>) -> Vec<ColumnId> {
    let mut seen = HashSet::new();
    columns.retain(|column| seen.insert(*column));
    columns
}
