//! How each engine spells names, constants and types.

use braid_schema::{Dataset, Dialect, Literal};

use super::Refusal;

/// PostgreSQL cuts a longer name short without an error.
const MAX_POSTGRES_NAME_BYTES: usize = 63;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Engine {
    Ansi,
    Duckdb,
    Postgres,
    Spark,
    Sqlite,
}

impl Engine {
    pub fn of(dialect: Dialect) -> Option<Self> {
        match dialect {
            Dialect::Ansi => Some(Self::Ansi),
            Dialect::Duckdb => Some(Self::Duckdb),
            Dialect::Postgres => Some(Self::Postgres),
            Dialect::Spark => Some(Self::Spark),
            Dialect::Sqlite => Some(Self::Sqlite),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        let dialect = match self {
            Self::Ansi => Dialect::Ansi,
            Self::Duckdb => Dialect::Duckdb,
            Self::Postgres => Dialect::Postgres,
            Self::Spark => Dialect::Spark,
            Self::Sqlite => Dialect::Sqlite,
        };
        dialect.title()
    }

    pub fn is(self, dialect: Option<Dialect>) -> bool {
        dialect.and_then(Self::of) == Some(self)
    }

    pub fn table(self, dataset: &Dataset) -> Result<String, Refusal> {
        let parts = dataset.name_parts().into_iter().map(|part| self.identifier(part, dataset.case_sensitive));
        Ok(parts.collect::<Result<Vec<_>, _>>()?.join("."))
    }

    pub fn identifier(self, name: &str, keeps_case: bool) -> Result<String, Refusal> {
        let name = self.stored_name(name, keeps_case)?;
        Ok(if self == Self::Spark {
            format!("`{}`", name.replace('`', "``"))
        } else {
            format!("\"{}\"", name.replace('"', "\"\""))
        })
    }

    /// A name that may have been written without quotes gets the case that the engine gives such names.
    pub fn stored_name(self, name: &str, keeps_case: bool) -> Result<String, Refusal> {
        let is_unwritable = name.is_empty()
            || name.contains('\0')
            || (self == Self::Spark && name.contains("${"))
            || (self == Self::Postgres && name.len() > MAX_POSTGRES_NAME_BYTES);
        if is_unwritable {
            return Err(format!("{name:?} cannot be a name there"));
        }
        let is_folded = !keeps_case && name.chars().all(|it| it.is_alphanumeric() || it == '_' || it == '$');
        Ok(match self {
            Self::Postgres if is_folded => name.to_ascii_lowercase(),
            Self::Ansi if is_folded => name.to_uppercase(),
            _ => name.to_owned(),
        })
    }

    pub fn literal(self, literal: &Literal) -> Result<String, Refusal> {
        Ok(match literal {
            // Two minus signs in a row would open a comment.
            Literal::Number(digits) if digits.starts_with(['-', '+']) => format!("({digits})"),
            Literal::Null | Literal::Boolean(_) | Literal::Number(_) => literal.to_string(),
            Literal::Text(text) => self.text(text)?,
            Literal::Date(text) | Literal::Timestamp(text) if self == Self::Sqlite => self.text(text)?,
            Literal::Date(text) => format!("DATE {}", self.text(text)?),
            Literal::Timestamp(text) => format!("TIMESTAMP {}", self.text(text)?),
        })
    }

    pub fn text(self, text: &str) -> Result<String, Refusal> {
        if text.contains('\0') {
            return Err("a text has a NUL character".into());
        }
        Ok(match self {
            // Spark replaces `${name}` before it parses, inside quotes too.
            Self::Spark => {
                let escaped = text.replace('\\', r"\\").replace('\'', r"\'").replace('\n', r"\n").replace('\r', r"\r");
                format!("'{}'", escaped.replace("${", r"\u0024{"))
            }
            // This form means the same whatever `standard_conforming_strings` says.
            Self::Postgres if text.contains('\\') => format!("E'{}'", text.replace('\\', r"\\").replace('\'', "''")),
            _ => format!("'{}'", text.replace('\'', "''")),
        })
    }

    pub fn limit(self, count: Option<&str>, offset: Option<&str>) -> String {
        let clause = |lead: &str, value: Option<&str>, end: &str| value.map(|it| format!("\n{lead} {it}{end}"));
        let parts = match self {
            Self::Ansi => [clause("OFFSET", offset, " ROWS"), clause("FETCH FIRST", count, " ROWS ONLY")],
            Self::Sqlite => [clause("LIMIT", count.or(Some("-1")), ""), clause("OFFSET", offset, "")],
            _ => [clause("LIMIT", count, ""), clause("OFFSET", offset, "")],
        };
        parts.into_iter().flatten().collect()
    }

    pub fn create_table(self, name: &str, query: &str, is_temporary: bool) -> String {
        match self {
            Self::Ansi => format!("CREATE TABLE {name} AS (\n{query}\n) WITH DATA"),
            // Spark has only temporary views, and it works a cached one out again when its source changes.
            Self::Spark => format!("CREATE TABLE {name} USING parquet AS\n{query}"),
            _ => format!("CREATE {}TABLE {name} AS\n{query}", if is_temporary { "TEMPORARY " } else { "" }),
        }
    }
}

/// A comment that stays one line, whatever the text.
pub(super) fn comment(text: &str) -> String {
    let is_safe = |it: char| it.is_alphanumeric() || " _-.,:()/#".contains(it);
    format!("-- {}", text.chars().map(|it| if is_safe(it) { it } else { '?' }).collect::<String>())
}
