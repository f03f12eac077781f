//! Expressions as SQL. Every result can stand as an operand as it is.

mod cast;
mod dates;
mod function;
mod kind;
mod measure;

use braid_schema::{Column, ColumnId, Dialect, Expr, Flow, Operator};
pub(super) use cast::casts_alike;
pub(super) use dates::whole_number;
pub(super) use function::to_plain_form;
pub(super) use kind::{Kind, Kinds};
pub(super) use measure::follows_arrival;

use super::engine::Engine;
use super::{Refusal, has_no_value};

/// Writes expressions over the columns of one query.
pub(super) struct Scope<'a> {
    pub engine: Engine,
    pub written_in: Option<Dialect>,
    pub flow: &'a Flow,
    pub kinds: &'a Kinds,
    pub column: &'a dyn Fn(ColumnId) -> Result<String, Refusal>,
}

/// Stands for a column of an outer row until the join that binds it is written. No name or text can hold a NUL.
pub(super) fn outer_marker(column: ColumnId) -> String {
    format!("\0{}\0", column.0)
}

impl Scope<'_> {
    pub fn write(&self, expr: &Expr) -> Result<String, Refusal> {
        match expr {
            Expr::Column(_) if self.is_wildcard(expr) => Err(super::select::UNKNOWN_COLUMNS.into()),
            Expr::Column(column) => (self.column)(*column),
            Expr::Outer(column) => Ok(outer_marker(*column)),
            Expr::Literal(literal) => self.engine.literal(literal),
            Expr::Variable(name) => Err(has_no_value(name)),
            Expr::Apply { operator, arguments } => Ok(format!("({})", self.apply(*operator, arguments)?)),
            Expr::Function { name, arguments, .. } => self.function(name, arguments),
            Expr::Case { branches, otherwise } if branches.is_empty() => self.write(otherwise),
            Expr::Case { branches, otherwise } => {
                let mut text = String::from("CASE");
                for branch in branches {
                    text += &format!(" WHEN {} THEN {}", self.write(&branch.when)?, self.write(&branch.then)?);
                }
                Ok(format!("{text} ELSE {} END", self.write(otherwise)?))
            }
            Expr::Cast { value, to, safe } => self.cast(value, to, *safe),
            Expr::Unknown { text, reads } if self.is_ambiguous(text, reads) => Err(format!(
                "it is not known which table has the column {text}; ingest the tables' CREATE TABLE statements, or qualify it"
            )),
            Expr::Unknown { text, reads } if text == "by position" || reads.iter().any(|it| self.is_wildcard(it)) => {
                Err(super::select::UNKNOWN_COLUMNS.into())
            }
            Expr::Unknown { text, .. } => Err(format!("the code {text:?} was not understood")),
        }
    }

    /// Whether the flow was written for this engine, whose own rules are then the right ones.
    fn is_home(&self) -> bool {
        self.engine.is(self.written_in)
    }

    /// What ends a refusal that knowing the flow's dialect might lift.
    fn advice(&self) -> String {
        let advice = format!("; if it is {}'s own, ingest the file under that dialect", self.engine.name());
        if self.written_in.is_none() { advice } else { String::new() }
    }

    fn column_of(&self, expr: &Expr) -> Option<&Column> {
        let (Expr::Column(column) | Expr::Outer(column)) = expr else { return None };
        self.flow.columns.get(column.index())
    }

    fn is_wildcard(&self, expr: &Expr) -> bool {
        self.column_of(expr).is_some_and(Column::is_wildcard)
    }

    /// Whether unknown code is just the name of a column that it may read.
    fn is_ambiguous(&self, text: &str, reads: &[Expr]) -> bool {
        reads.iter().filter_map(|read| self.column_of(read)).any(|column| column.name.eq_ignore_ascii_case(text))
    }

    pub fn write_all<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> Result<Vec<String>, Refusal> {
        exprs.into_iter().map(|expr| self.write(expr)).collect()
    }

    fn apply(&self, operator: Operator, arguments: &[Expr]) -> Result<String, Refusal> {
        use Operator::{Equal, Greater, GreaterOrEqual, In, Less, LessOrEqual, NotDistinct, NotEqual};
        if let Some(written) = self.date_arithmetic(operator, arguments) {
            return written;
        }
        // DuckDB has its fast matcher only for this spelling.
        if let (Operator::Not, [Expr::Apply { operator: Operator::Like, arguments: operands }]) = (operator, arguments)
            && self.engine == Engine::Duckdb
            && operands.len() == 2
        {
            return Ok(self.write_all(operands)?.join(" NOT LIKE "));
        }
        let mut parts = self.write_all(arguments)?;
        let compares =
            matches!(operator, Equal | NotEqual | NotDistinct | Less | LessOrEqual | Greater | GreaterOrEqual | In);
        if self.engine == Engine::Sqlite && compares && !self.is_home() {
            // As texts, a day is less than its own midnight.
            let kinds: Vec<_> = arguments.iter().map(|it| self.kinds.of(it)).collect();
            for (part, kind) in parts.iter_mut().zip(&kinds).filter(|_| kinds.contains(&Some(Kind::Timestamp))) {
                if matches!(kind, Some(Kind::Date | Kind::Text)) {
                    *part = format!("CASE WHEN length({part}) = 10 THEN datetime({part}) ELSE {part} END");
                }
            }
        }
        let between = |symbol: &str| parts.join(&format!(" {symbol} "));
        Ok(match (operator, self.engine) {
            (Operator::Not, _) => format!("NOT {}", parts[0]),
            (Operator::Negate, _) => format!("-{}", parts[0]),
            (Operator::IsNull, _) => format!("{} IS NULL", parts[0]),
            (Operator::In, _) => format!("{} IN ({})", parts[0], parts[1..].join(", ")),
            (Operator::NotDistinct, Engine::Sqlite) => between("IS"),
            (Operator::Like | Operator::ILike, _) => self.like(operator, arguments, &parts)?,
            (Operator::Divide, Engine::Ansi | Engine::Postgres | Engine::Sqlite) => between("* 1.0 /"),
            (Operator::DivideByType, engine) if !self.is_home() => {
                match (engine, self.kinds.of_arithmetic(arguments)) {
                    // SQLite stores a decimal without a fraction as a whole number, and a constant may be spelled as one.
                    (Engine::Ansi | Engine::Postgres | Engine::Sqlite, Some(Kind::Fraction)) => between("* 1.0 /"),
                    (Engine::Duckdb | Engine::Spark, Some(Kind::Fraction)) => between("/"),
                    (Engine::Duckdb, _) => between("//"),
                    (Engine::Spark, Some(_)) => between("DIV"),
                    (Engine::Spark, None) => {
                        return Err("whether a division truncates depends on types that are not known".into());
                    }
                    // Some sums and parts of dates are decimals there.
                    (Engine::Postgres, Some(_)) if self.written_in.is_some() => {
                        format!("CAST(div({}) AS BIGINT)", parts.join(", "))
                    }
                    _ => between("/"),
                }
            }
            (Operator::DivideByType, Engine::Duckdb) => between("//"),
            (Operator::DivideByType, Engine::Spark) => between("DIV"),
            (Operator::Modulo, Engine::Ansi) => format!("MOD({})", parts.join(", ")),
            // It has no remainder of floating-point numbers.
            (Operator::Modulo, Engine::Postgres) if self.kinds.of_arithmetic(arguments) == Some(Kind::Fraction) => {
                format!("CAST({} AS NUMERIC) % CAST({} AS NUMERIC)", parts[0], parts[1])
            }
            // Its `%` is that of whole numbers.
            (Operator::Modulo, Engine::Sqlite)
                if !self.is_home() && self.kinds.of_arithmetic(arguments) == Some(Kind::Fraction) =>
            {
                format!("mod({})", parts.join(", "))
            }
            (Operator::AddOrConcat, _) => match (self.kinds.of(&arguments[0]), self.kinds.of(&arguments[1])) {
                (Some(Kind::Text), Some(Kind::Text)) => between("||"),
                _ if self.kinds.of_arithmetic(arguments).is_some() => between("+"),
                _ => return Err("whether + adds or joins texts depends on types that are not known".into()),
            },
            _ => between(operator.symbol()),
        })
    }

    /// Without an escape character in the model there is none, and `LIKE` minds case.
    fn like(&self, operator: Operator, arguments: &[Expr], parts: &[String]) -> Result<String, Refusal> {
        let (value, pattern) = (&parts[0], &parts[1]);
        let escape = parts.get(2).map(|escape| format!(" ESCAPE {escape}"));
        let symbol = operator.symbol();
        Ok(match (self.engine, operator) {
            (Engine::Sqlite, Operator::Like) => {
                let escape = arguments.get(2).map(|it| it.as_text().and_then(|it| it.chars().next()).ok_or(()));
                let (Some(pattern), Ok(escape)) = (arguments[1].as_text(), escape.transpose()) else {
                    return Err("LIKE ignores case there, and only a constant pattern can be written otherwise".into());
                };
                format!("{value} GLOB {}", self.engine.text(&glob(pattern, escape))?)
            }
            (Engine::Spark, _)
                if let (Some(pattern), Some(sign)) =
                    (arguments[1].as_text(), arguments.get(2).and_then(Expr::as_text))
                    && let Ok(sign) = sign.parse() =>
            {
                let pattern = self.engine.text(&without_needless_escapes(pattern, sign))?;
                format!("{value} {symbol} {pattern}{}", escape.unwrap_or_default())
            }
            (Engine::Sqlite, _) => format!("{value} LIKE {pattern}{}", escape.unwrap_or_default()),
            (Engine::Ansi, Operator::ILike) => {
                format!("LOWER({value}) LIKE LOWER({pattern}){}", escape.unwrap_or_default())
            }
            (Engine::Postgres | Engine::Spark, _)
                if escape.is_none() && arguments[1].as_text().is_none_or(|it| it.contains('\\')) =>
            {
                let (one, two) = (self.engine.text(r"\")?, self.engine.text(r"\\")?);
                format!("{value} {symbol} replace({pattern}, {one}, {two})")
            }
            _ => format!("{value} {symbol} {pattern}{}", escape.unwrap_or_default()),
        })
    }
}

/// Spark fails on an escape character before any but a wildcard or itself.
fn without_needless_escapes(pattern: &str, escape: char) -> String {
    let mut plain = String::new();
    let mut characters = pattern.chars();
    while let Some(next) = characters.next() {
        match (next == escape).then(|| characters.next()).flatten() {
            Some(escaped) if ['%', '_', escape].contains(&escaped) => plain.extend([escape, escaped]),
            escaped => plain.push(escaped.unwrap_or(next)),
        }
    }
    plain
}

/// A `LIKE` pattern as one for SQLite's `GLOB`, which minds case.
fn glob(pattern: &str, escape: Option<char>) -> String {
    let mut glob = String::new();
    let mut characters = pattern.chars();
    while let Some(next) = characters.next() {
        let is_escaped = Some(next) == escape;
        match if is_escaped { characters.next().unwrap_or(next) } else { next } {
            '%' if !is_escaped => glob.push('*'),
            '_' if !is_escaped => glob.push('?'),
            special @ ('*' | '?' | '[') => glob.extend(['[', special, ']']),
            plain => glob.push(plain),
        }
    }
    glob
}
