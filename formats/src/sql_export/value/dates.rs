//! Dates, times and intervals. SQLite has none of them, and keeps dates as texts.

use braid_schema::{DataType, Dialect, Expr, Literal, Operator};

use super::Scope;
use super::kind::Kind;
use crate::sql_export::Refusal;
use crate::sql_export::engine::Engine::{Ansi, Duckdb, Postgres, Spark, Sqlite};

const UNITS: &[&str] = &["year", "quarter", "month", "week", "day", "hour", "minute", "second"];

impl Scope<'_> {
    /// A sum or difference with a date, where the engine's own operator would mean something else.
    pub(super) fn date_arithmetic(&self, operator: Operator, arguments: &[Expr]) -> Option<Result<String, Refusal>> {
        let (sign, [left, right]) = (if operator == Operator::Add { 1 } else { -1 }, arguments) else { return None };
        if self.is_home() || !matches!(operator, Operator::Add | Operator::Subtract) {
            return None;
        }
        let (time, kind, shift, shift_kind) = match (self.kinds.of(left), self.kinds.of(right)) {
            (Some(kind), other) if kind.is_time() => (left, kind, right, other),
            (other, Some(kind)) if kind.is_time() && sign == 1 => (right, kind, left, other),
            _ => return None,
        };
        let keeps_date = kind == Kind::Date && !matches!(interval_unit(shift), Some("hour" | "minute" | "second"));
        let widens = matches!(self.written_in, None | Some(Dialect::Duckdb | Dialect::Postgres | Dialect::Oracle));
        let symbol = operator.symbol();
        let write = |form: &dyn Fn(String, String) -> String| Ok(form(self.write(time)?, self.write(shift)?));
        Some(match (self.engine, kind, shift_kind) {
            (Spark, Kind::Date, Some(Kind::Date)) => write(&|later, earlier| format!("datediff({later}, {earlier})")),
            (Sqlite, Kind::Date, Some(Kind::Date)) => {
                write(&|later, earlier| format!("CAST(julianday({later}) - julianday({earlier}) AS INTEGER)"))
            }
            (Sqlite, ..) => self.shift_in_sqlite(time, shift, sign, if keeps_date { "date" } else { "datetime" }),
            (_, Kind::Date, Some(Kind::Big)) => write(&|date, days| format!("{date} {symbol} CAST({days} AS INTEGER)")),
            (Duckdb | Postgres, ..) if keeps_date && !widens && interval_unit(shift).is_some() => {
                write(&|date, interval| format!("CAST({date} {symbol} {interval} AS DATE)"))
            }
            _ => return None,
        })
    }

    fn shift_in_sqlite(&self, time: &Expr, shift: &Expr, sign: i64, function: &str) -> Result<String, Refusal> {
        let (amount, unit) = match (shift, interval_unit(shift)) {
            (Expr::Function { arguments, .. }, Some(unit)) => (&arguments[0], unit),
            _ if self.kinds.of(shift).is_some_and(Kind::is_whole) => (shift, "day"),
            _ => return Err("dates are texts there, and can only be shifted by a number of days or an interval".into()),
        };
        let (factor, unit) = in_plain_units(unit);
        let modifier = match whole_number(amount).and_then(|amount| amount.checked_mul(factor * sign)) {
            Some(amount) => format!("'{amount:+} {unit}s'"),
            None => format!("({} * ({})) || ' {unit}s'", self.write(amount)?, factor * sign),
        };
        // As elsewhere, a month after 31 January is the last day of February.
        let rounding = if matches!(unit, "month" | "year") { ", 'floor'" } else { "" };
        Ok(format!("{function}({}, {modifier}{rounding})", self.write(time)?))
    }

    pub(super) fn extract(&self, field: &str, value: &str) -> Option<String> {
        use Dialect as From;
        let part = |format: &str| format!("CAST(strftime('{format}', {value}) AS INTEGER)");
        let own = || format!("EXTRACT({} FROM {value})", field.to_uppercase());
        if self.is_home() && field.chars().all(|it| it.is_ascii_alphabetic() || it == '_') {
            return Some(own());
        }
        let is_like_postgres = matches!(self.written_in, Some(From::Duckdb | From::Postgres));
        let has_fraction = matches!(self.written_in, Some(From::Postgres | From::Spark | From::Oracle));
        Some(match (self.engine, field) {
            (_, "week") if matches!(self.written_in, Some(From::Bigquery | From::Mysql | From::Tsql)) => return None,
            (_, "dow" | "doy" | "epoch") if !is_like_postgres => return None,
            (Sqlite, "year") => part("%Y"),
            (Sqlite, "quarter") => format!("(({} + 2) / 3)", part("%m")),
            (Sqlite, "month") => part("%m"),
            (Sqlite, "week") => part("%V"),
            (Sqlite, "day") => part("%d"),
            (Sqlite, "doy") => part("%j"),
            (Sqlite, "dow") => part("%w"),
            (Sqlite, "hour") => part("%H"),
            (Sqlite, "minute") => part("%M"),
            (Sqlite, "second") if !has_fraction => part("%S"),
            (Sqlite, _) | (Ansi, "quarter" | "week" | "dow" | "doy" | "epoch") | (Spark, "epoch") => return None,
            (Spark, "dow") => format!("(dayofweek({value}) - 1)"),
            (Duckdb, "second") if has_fraction => format!("(EXTRACT(MICROSECOND FROM {value}) / 1000000)"),
            (Postgres | Spark, "second") if !has_fraction => format!("floor({})", own()),
            (_, "dow" | "doy" | "epoch") => own(),
            _ => UNITS.contains(&field).then(own)?,
        })
    }

    pub(super) fn date_trunc(&self, unit: &str, time: &Expr, value: &str) -> Option<String> {
        // Weeks begin on Sunday in BigQuery.
        if unit == "week" && self.written_in == Some(Dialect::Bigquery) {
            return None;
        }
        Some(match (self.engine, self.kinds.of(time)) {
            (Ansi, _) => return None,
            (Sqlite, kind) => {
                let function = if kind? == Kind::Date { "date" } else { "datetime" };
                match unit {
                    "year" | "month" | "day" => format!("{function}({value}, 'start of {unit}')"),
                    "week" => format!("{function}({value}, 'start of day', '-6 days', 'weekday 1')"),
                    "hour" => format!("strftime('%Y-%m-%d %H:00:00', {value})"),
                    "minute" => format!("strftime('%Y-%m-%d %H:%M:00', {value})"),
                    _ => return None,
                }
            }
            // A date would become a time in the session's zone.
            (Postgres, Some(Kind::Date)) if !self.is_home() => {
                format!("date_trunc('{unit}', CAST({value} AS TIMESTAMP))")
            }
            _ => format!("date_trunc('{unit}', {value})"),
        })
    }

    pub(super) fn interval(&self, amount: &Expr, written: &str, unit: &str) -> Option<String> {
        let (factor, unit) = in_plain_units(unit);
        let unit = unit.to_uppercase();
        match (self.engine, whole_number(amount)) {
            (Sqlite, _) => None,
            (_, Some(amount)) => Some(format!("INTERVAL '{}' {unit}", amount.checked_mul(factor)?)),
            (_, None) => Some(format!("({written} * INTERVAL '{factor}' {unit})")),
        }
    }

    /// Reads a text by a Java mask of numeric parts.
    pub(super) fn parse_time(&self, value: &str, mask: &str) -> Option<String> {
        const PARTS: [[&str; 4]; 6] = [
            ["yyyy", "%Y", "YYYY", "yyyy"],
            ["MM", "%m", "MM", "MM"],
            ["dd", "%d", "DD", "dd"],
            ["HH", "%H", "HH24", "HH"],
            ["mm", "%M", "MI", "mm"],
            ["ss", "%S", "SS", "ss"],
        ];
        let place = [Duckdb, Postgres, Spark].iter().position(|it| *it == self.engine)? + 1;
        let (mut rest, mut format) = (mask, String::new());
        while let Some(next) = rest.chars().next() {
            let part = PARTS.iter().find(|part| rest.starts_with(part[0]) && !rest[part[0].len()..].starts_with(next));
            let (read, written) = match part {
                Some(part) => (part[0].len(), part[place]),
                None if "-/.: ".contains(next) => (1, &rest[..1]),
                None => return None,
            };
            format += written;
            rest = &rest[read..];
        }
        // Engines fill in a missing year differently.
        mask.contains("yyyy").then(|| match self.engine {
            Duckdb => format!("strptime({value}, '{format}')"),
            _ => format!("CAST(to_timestamp({value}, '{format}') AS TIMESTAMP)"),
        })
    }
}

pub(super) fn unit(expr: &Expr) -> Option<&'static str> {
    let written = expr.as_text()?;
    UNITS.iter().copied().find(|unit| unit.eq_ignore_ascii_case(written))
}

pub(super) fn interval_unit(expr: &Expr) -> Option<&'static str> {
    match expr {
        Expr::Function { name, arguments, .. } if name == "interval" && arguments.len() == 2 => unit(&arguments[1]),
        _ => None,
    }
}

fn in_plain_units(unit: &str) -> (i64, &str) {
    match unit {
        "quarter" => (3, "month"),
        "week" => (7, "day"),
        plain => (1, plain),
    }
}

pub(in crate::sql_export) fn whole_number(expr: &Expr) -> Option<i64> {
    match expr {
        Expr::Literal(Literal::Number(digits) | Literal::Text(digits)) => digits.parse().ok(),
        Expr::Cast { value, to: DataType::BigInt | DataType::Integer, .. } => whole_number(value),
        Expr::Apply { operator: Operator::Negate, arguments } => whole_number(&arguments[0])?.checked_neg(),
        _ => None,
    }
}
