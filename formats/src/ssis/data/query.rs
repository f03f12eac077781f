//! The rows of a query, by the names that its driver gave their columns.

use std::collections::{HashMap, HashSet};

use braid_schema::{Column, ColumnId, Dataset, Expr};

use crate::canvas::values::hold;
use crate::canvas::{Database, Slot, Unsupported};
use crate::ssis::{Lowering, sql};

/// Makes the rows of some SQL the current ones, and gives the values of these of its columns. `order` is all the names
/// that the driver gave them, by which one without a name in the SQL is found.
pub(super) fn read(
    lowering: &mut Lowering<'_>,
    database: &Database,
    text: &str,
    parameters: &[Expr],
    names: &[&str],
    order: &[&str],
) -> Result<Vec<Expr>, Unsupported> {
    if let Some(dataset) = whole_table(text).and_then(|name| table_named(database, name)) {
        let mut seen = HashSet::new();
        let distinct = names.iter().filter(|name| seen.insert(name.to_lowercase()));
        lowering.read(dataset, distinct.map(|name| ((*name).to_owned(), Column::named(*name))).collect());
        return Ok(lowering.values(names.iter().copied()));
    }
    lowering.rows = lowering.script_rows(database, text, parameters)?;
    let given = lowering.rows.slots.clone();
    let known: HashSet<_> = order.iter().map(|name| name.to_lowercase()).collect();
    let is_complete = lowering.rows.wildcards().is_empty() && given.len() == order.len();
    // The designer lists new columns last, so a place counts only where the SQL's name there is none of the driver's.
    let unnamed =
        order.iter().zip(&given).filter(|(_, slot)| is_complete && !known.contains(&slot.name.to_lowercase()));
    let placed: HashMap<_, _> = unnamed.map(|(name, slot)| (*name, slot.column)).collect();
    let value = |name: &&str| match placed.get(name) {
        Some(column) if lowering.rows.position(name).is_none() => Expr::Column(*column),
        _ => lowering.value(name),
    };
    Ok(names.iter().map(value).collect())
}

/// The table of `select * from table`, which is how a lookup names one.
fn whole_table(text: &str) -> Option<&str> {
    let words: Vec<_> = sql::tokens(text).take(12).collect();
    let (opening, name) = words.split_at_checked(3)?;
    let is_name = name.len() % 2 == 1
        && name.len() < 8
        && name.iter().enumerate().all(|(place, word)| (word.as_str() == ".") == (place % 2 == 1))
        && !name[0].as_str().starts_with(['#', '@', '(', '"']);
    let is_all =
        opening.iter().zip(["select", "*", "from"]).all(|(word, expected)| sql::is_among(word.as_str(), expected));
    (is_all && is_name).then(|| &text[name[0].start()..name[name.len() - 1].end()])
}

/// SQL Server ignores blanks at the end of a name, also inside its brackets.
pub(super) fn table_named(database: &Database, spelled: &str) -> Option<Dataset> {
    database.table("", spelled.trim_end_matches([']', ' ']))
}

/// Leaves the rows with these values alone, each in a column.
pub(super) fn keep(lowering: &mut Lowering<'_>, names: &[&str], values: Vec<Expr>) -> Vec<ColumnId> {
    let columns: Vec<_> = names.iter().zip(values).map(|(name, value)| hold(lowering, name, None, value)).collect();
    let before = lowering.rows.columns();
    lowering.rows.slots = names.iter().zip(&columns).map(|(name, column)| Slot::new(*name, *column)).collect();
    let after = lowering.rows.columns();
    if !lowering.rows.pending.is_empty() || before.len() != after.len() {
        lowering.project();
    }
    columns
}
