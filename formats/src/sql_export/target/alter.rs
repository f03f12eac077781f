//! Changes to a table's columns.

use braid_schema::{Expr, Field, StepId, Target};

use super::NO_ROWS;
use crate::sql_export::Refusal;
use crate::sql_export::engine::Engine;
use crate::sql_export::writer::Writer;

impl Writer<'_> {
    /// The step's type says which change it is. An added column's field casts its default to its type, and a renamed
    /// one's has its old name as unknown code.
    pub(super) fn alter(&mut self, step: StepId, target: &Target) -> Result<(), Refusal> {
        let name = |name: &str| self.engine.identifier(name, target.dataset.case_sensitive);
        let ([Field { name: column, value, .. }], Some(kind)) = (&target.fields[..], &self.flow.step(step).vendor_type)
        else {
            return Err(NO_ROWS.into());
        };
        let column = name(column)?;
        let [if_absent, if_present] = match self.engine {
            Engine::Duckdb | Engine::Postgres => ["IF NOT EXISTS ", "IF EXISTS "],
            _ => ["", ""],
        };
        let change = match (kind.as_str(), value) {
            ("ADD COLUMN", Expr::Cast { value, to, .. }) => {
                let default = self.write_all(&[], (**value != Expr::NULL).then_some(&**value))?.pop();
                let default = default.map(|it| format!(" DEFAULT {it}")).unwrap_or_default();
                format!("ADD COLUMN {if_absent}{column} {}{default}", self.scoped(&[], |scope| scope.type_name(to))?)
            }
            ("ADD COLUMN", _) => return Err(format!("the type of the column {column} is not known")),
            ("DROP COLUMN" | "RENAME COLUMN", _) if self.engine == Engine::Spark => {
                return Err("the columns of a plain table cannot be dropped or renamed there".into());
            }
            ("DROP COLUMN", _) => format!("DROP COLUMN {if_present}{column}"),
            ("RENAME COLUMN", Expr::Unknown { text, .. }) => format!("RENAME COLUMN {} TO {column}", name(text)?),
            _ => return Err(NO_ROWS.into()),
        };
        self.push(format!("ALTER TABLE {} {change}", self.table(&target.dataset)?))
    }
}
