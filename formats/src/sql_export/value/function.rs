//! The functions of the model that each engine has, and its words for them. Any other function is written only in the
//! dialect that it came from: the same name can mean something else elsewhere.

use braid_schema::{Branch, DataType, Expr, Operator};

use super::Scope;
use super::dates::{interval_unit, unit, whole_number};
use super::kind::Kind;
use crate::sql_export::Refusal;
use crate::sql_export::engine::Engine::{self, Ansi, Duckdb, Postgres, Spark, Sqlite};

pub(super) const ALL: &[Engine] = &[Ansi, Duckdb, Postgres, Spark, Sqlite];
pub(super) const RICH: &[Engine] = &[Duckdb, Postgres, Spark];
const NOT_ANSI: &[Engine] = &[Duckdb, Postgres, Spark, Sqlite];

/// The engines that have a scalar function under its name in the model.
fn has_function(name: &str) -> &'static [Engine] {
    match name {
        "abs" | "acos" | "asin" | "atan" | "ceil" | "coalesce" | "cos" | "exp" | "floor" | "ln" | "log10" | "lower"
        | "nullif" | "power" | "sin" | "sqrt" | "tan" | "upper" => ALL,
        "atan2" | "concat_ws" | "degrees" | "length" | "ltrim" | "pi" | "radians" | "replace" | "round" | "rtrim"
        | "sign" | "trim" => NOT_ANSI,
        "greatest" | "least" | "left" | "lpad" | "make_date" | "md5" | "repeat" | "reverse" | "right" | "rpad"
        | "split_part" | "translate" => RICH,
        "concat" => &[Duckdb, Postgres, Sqlite],
        "initcap" => &[Postgres],
        _ => &[],
    }
}

/// Puts a function that is only another spelling of the model's operators in their terms.
pub(in crate::sql_export) fn to_plain_form(expr: &mut Expr, is_home: bool) {
    let Expr::Function { name, arguments, .. } = expr else { return };
    let binary = |operator, left: &Expr, right: &Expr| Expr::binary(operator, left.clone(), right.clone());
    *expr = match (name.as_str(), &arguments[..]) {
        ("date_add" | "datetime_add" | "timestamp_add", [time, by]) if interval_unit(by).is_some() => {
            binary(Operator::Add, time, by)
        }
        ("date_sub" | "datetime_sub" | "timestamp_sub", [time, by]) if interval_unit(by).is_some() => {
            binary(Operator::Subtract, time, by)
        }
        ("dateadd" | "timestampadd", [part, amount, time]) if unit(part).is_some() => {
            binary(Operator::Add, time, &Expr::function("interval", vec![amount.clone(), part.clone()]))
        }
        ("datetime_trunc", [time, part]) if unit(part).is_some_and(|it| it != "week") => {
            Expr::function("date_trunc", vec![part.clone(), time.clone()])
        }
        ("duckdb.//", [left, right]) => binary(Operator::DivideByType, left, right),
        ("date", [value]) if !is_home && value.as_text() != Some("now") => {
            Expr::Cast { value: Box::new(value.clone()), to: DataType::Date, safe: false }
        }
        // These dialects give NULL if any argument is.
        (own, values)
            if let Some((_, extreme @ ("greatest" | "least"))) = own.split_once('.')
                && values.iter().all(|it| it.depth() <= 2) =>
        {
            let when = Expr::any(values.iter().map(|it| Expr::unary(Operator::IsNull, it.clone())));
            let otherwise = Box::new(Expr::function(extreme, values.to_vec()));
            Expr::Case { branches: vec![Branch { when, then: Expr::NULL }], otherwise }
        }
        _ => return,
    };
}

impl Scope<'_> {
    pub(super) fn function(&self, name: &str, arguments: &[Expr]) -> Result<String, Refusal> {
        let parts = self.write_all(arguments)?;
        let call = |name: &str| format!("{name}({})", parts.join(", "));
        let is_below = |least: i64| arguments.get(1).and_then(whole_number).is_some_and(|it| it < least);
        let is_foreign = self.written_in.is_some() && !self.is_home();
        let written = match (name, &parts[..], self.engine) {
            ("current_date" | "current_timestamp", [], _) => Some(name.to_uppercase()),
            ("extract", [_, value], _) => arguments[0].as_text().and_then(|it| self.extract(&it.to_lowercase(), value)),
            ("date_trunc", [_, value], _) if let Some(unit) = unit(&arguments[0]) => {
                self.date_trunc(unit, &arguments[1], value)
            }
            ("interval", [amount, _], _) => unit(&arguments[1]).and_then(|it| self.interval(&arguments[0], amount, it)),
            ("kettle.with_mask", [value, _], _) => arguments[1].as_text().and_then(|mask| self.parse_time(value, mask)),
            ("kettle.convert", [value, _, _], _)
                if arguments[1].as_text() == Some("TIMESTAMP") && self.kinds.of(&arguments[0]) == Some(Kind::Text) =>
            {
                arguments[2].as_text().and_then(|mask| self.parse_time(value, mask))
            }
            // No two engines agree on all places before the first.
            ("substring", ..) if is_foreign && is_below(1) => None,
            ("left" | "right", ..) if is_foreign && is_below(0) => None,
            ("substring", [value, start], Ansi) => Some(format!("SUBSTRING({value} FROM {start})")),
            ("substring", [value, start, length], Ansi) => {
                Some(format!("SUBSTRING({value} FROM {start} FOR {length})"))
            }
            ("substring", [_, _] | [_, _, _], _) => Some(call("substr")),
            ("left", [value, length], Sqlite) => Some(format!("substr({value}, 1, {length})")),
            ("right", [value, length], Sqlite) => Some(format!("substr({value}, -{length}, {length})")),
            ("position", [needle, value], Sqlite) => Some(format!("instr({value}, {needle})")),
            ("position", [needle, value], _) => Some(format!("POSITION({needle} IN {value})")),
            ("length", [value], Ansi) => Some(format!("CHAR_LENGTH({value})")),
            ("trim" | "ltrim" | "rtrim", [value, characters @ ..], Ansi | Postgres | Spark) if characters.len() < 2 => {
                let side = match name {
                    "ltrim" => "LEADING",
                    "rtrim" => "TRAILING",
                    _ => "BOTH",
                };
                Some(format!("TRIM({side} {} FROM {value})", characters.first().map_or("' '", String::as_str)))
            }
            ("coalesce" | "greatest" | "least", [only], _) => Some(only.clone()),
            // Its own `max` and `min` of several values give NULL if any is.
            ("greatest" | "least", [_, ..], Sqlite) => {
                let extreme = if name == "least" { "min" } else { "max" };
                Some(format!(
                    "(SELECT {extreme}(item) FROM (SELECT {} AS item))",
                    parts.join(" AS item UNION ALL SELECT ")
                ))
            }
            ("concat", [_, ..], Spark) => Some(format!("concat_ws('', {})", parts.join(", "))),
            ("round", [value, places], Postgres) => Some(format!("round(CAST({value} AS NUMERIC), {places})")),
            // A floating-point half would go to the even neighbour.
            ("round", [value], Postgres) if !self.is_home() => Some(format!("round(CAST({value} AS NUMERIC))")),
            ("round", _, Sqlite) if !self.is_home() && is_below(0) => None,
            ("array", _, Duckdb | Postgres) => Some(format!("ARRAY[{}]", parts.join(", "))),
            ("array", _, Spark) => Some(call(name)),
            ("row" | "overlay", ..) => None,
            ("hive.div" | "mysql.div" | "spark.div", [_, _], _)
                if self.is_home() || self.kinds.of_arithmetic(arguments).is_some_and(Kind::is_whole) =>
            {
                Some(format!("({})", self.apply(Operator::DivideByType, arguments)?))
            }
            _ if let Some(syntax) = self.own_syntax(name, &parts) => Some(syntax),
            _ => (has_function(name).contains(&self.engine) || self.is_own(name)).then(|| call(name)),
        };
        written.ok_or_else(|| {
            let advice = if name.contains('.') { String::new() } else { self.advice() };
            format!("the function {name}, as it is called here, has no known equal there{advice}")
        })
    }

    /// An operator of the engine's own, which the model keeps as a function under the dialect's name.
    fn own_syntax(&self, name: &str, parts: &[String]) -> Option<String> {
        let (dialect, own) = name.split_once('.').filter(|_| self.is_home())?;
        let is_symbol = own.chars().all(|it| "+-<>=~!@#%^&|?*".contains(it)) && !own.contains("--");
        match (own, parts) {
            _ if !dialect.eq_ignore_ascii_case(&format!("{:?}", self.engine)) => None,
            ("element", [list, place]) => Some(format!("({list})[{place}]")),
            ("at_time_zone", [time, zone]) => Some(format!("({time} AT TIME ZONE {zone})")),
            ("rlike", [value, pattern]) if self.engine == Spark => Some(format!("({value} RLIKE {pattern})")),
            (_, [left, right]) if is_symbol => Some(format!("({left} {own} {right})")),
            _ => None,
        }
    }

    /// Whether a function can be called as it was written.
    pub(super) fn is_own(&self, name: &str) -> bool {
        self.is_home()
            && name.starts_with(|it: char| it.is_ascii_alphabetic())
            && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
    }
}
