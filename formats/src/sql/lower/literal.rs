//! Constants, placeholders and casts.

use braid_schema::{DataType, Expr, Literal};
use sqlparser::ast::{self, Value};

use super::{Lowering, Outcome, unknown};
use crate::canvas::expression::template;
use crate::sql::data_type::cast_type;
use crate::sql::name::among;

impl Lowering<'_, '_> {
    pub(super) fn literal(&mut self, value: &Value) -> Expr {
        match value {
            Value::Null => Expr::NULL,
            Value::Boolean(value) => Expr::Literal(Literal::Boolean(*value)),
            Value::Number(digits, _) => number(&digits.replace('_', "")).unwrap_or_else(|| unknown(digits, Vec::new())),
            // A `?` keeps its mark, by which the tool around the SQL binds it.
            Value::Placeholder(name) if name.starts_with('?') => Expr::Variable(name.clone()),
            Value::Placeholder(name) if let Some(column) = self.numbered(&[ast::Ident::new(name)]) => column,
            Value::Placeholder(name)
                if let Some(action) = self.scope().action
                    && among(name, "$action") =>
            {
                Expr::text(action)
            }
            Value::Placeholder(name) => {
                let bare = name.trim_start_matches([':', '$']);
                let numbered = bare.parse::<usize>().ok().and_then(|it| self.catalog.positions.get(it.checked_sub(1)?));
                if let Some(parameter) = numbered.filter(|_| name.starts_with('$')).cloned() {
                    return self.variable(&parameter, None);
                }
                self.variable(if self.catalog.variable(bare).is_some() { bare } else { name }, None)
            }
            Value::HexStringLiteral(_)
            | Value::SingleQuotedByteStringLiteral(_)
            | Value::DoubleQuotedByteStringLiteral(_) => {
                self.own_function("bytes", vec![Expr::text(value.to_string())])
            }
            // A string's `${variables}` are filled in before the engine sees it.
            other => match other.clone().into_string() {
                Some(text) => template(&text, |name| Expr::Variable(name.to_owned())),
                None => unknown(other, Vec::new()),
            },
        }
    }

    pub(super) fn cast(&self, value: Expr, to: &ast::DataType, safe: bool) -> Expr {
        let has_shape = |text: &str, shape: &str| {
            text.len() == shape.len()
                && text.bytes().zip(shape.bytes()).all(|(a, b)| if b == b'0' { a.is_ascii_digit() } else { a == b })
        };
        match (value, cast_type(to, self.rules)) {
            (Expr::Literal(Literal::Text(text)), DataType::Date) if !safe && has_shape(&text, "0000-00-00") => {
                Expr::Literal(Literal::Date(text))
            }
            (Expr::Literal(Literal::Text(text)), DataType::Timestamp)
                if !safe && has_shape(&text, "0000-00-00 00:00:00") =>
            {
                Expr::Literal(Literal::Timestamp(text))
            }
            (value, to) => Expr::Cast { value: Box::new(value), to, safe },
        }
    }

    pub(super) fn interval(&mut self, interval: &ast::Interval) -> Outcome<Expr> {
        let value = self.expr(&interval.value)?;
        let field = interval.leading_field.as_ref().map(ToString::to_string);
        let parts = match (&value, &field) {
            _ if interval.last_field.is_some() => None,
            (Expr::Literal(Literal::Text(amount)), Some(field)) => number(amount.trim()).zip(unit(field)),
            (Expr::Literal(Literal::Text(text)), None) => {
                text.trim().split_once(' ').and_then(|(amount, field)| number(amount).zip(unit(field)))
            }
            (_, Some(field)) => unit(field).map(|unit| (value.clone(), unit)),
            _ => None,
        };
        Ok(match (parts, field) {
            (Some((amount, unit)), _) => Expr::function("interval", vec![amount, Expr::text(unit)]),
            (None, None) => {
                Expr::Cast { value: Box::new(value), to: DataType::Other("INTERVAL".to_owned()), safe: false }
            }
            (None, Some(_)) => self.own_function("interval", vec![value, Expr::text(interval.to_string())]),
        })
    }
}

fn number(digits: &str) -> Option<Expr> {
    Literal::is_number(digits).then(|| Expr::number(digits))
}

fn unit(field: &str) -> Option<String> {
    let unit = field.trim_end_matches(['s', 'S']);
    among(unit, "YEAR QUARTER MONTH WEEK DAY HOUR MINUTE SECOND MILLISECOND MICROSECOND").then(|| unit.to_lowercase())
}
