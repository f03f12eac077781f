//! The rows between components, in which a field is named by its lineage id.

use std::collections::{HashMap, HashSet};

use braid_schema::{ColumnId, Expr};

use super::part::Part;
use crate::canvas::values::hold;
use crate::canvas::{Rows, Slot};
use crate::ssis::Lowering;
use crate::ssis::read::{Id, PortColumn};

pub(super) fn slot(id: Id, column: ColumnId) -> Slot {
    Slot::new(format!("#{}", id.0), column)
}

/// The columns of some rows, by their lineage ids.
pub(in crate::ssis) struct Fields(HashMap<Id, ColumnId>);

impl Fields {
    pub fn of(rows: &Rows) -> Self {
        Self(
            rows.slots
                .iter()
                .filter_map(|slot| Some((Id(slot.name.strip_prefix('#')?.parse().ok()?), slot.column)))
                .collect(),
        )
    }

    pub fn get(&self, id: Id) -> Option<ColumnId> {
        self.0.get(&id).copied()
    }

    /// What a property refers to. A column that does not reach the component is unknown.
    pub fn named_by(&self, lowering: &mut Lowering<'_>, part: Part<'_>, own: &PortColumn<'_>, property: &str) -> Expr {
        let found = part.pipeline.id(own.property(property)).and_then(|id| self.get(id));
        found.map_or_else(|| missing(lowering, own.name), Expr::Column)
    }

    pub fn value(&self, lowering: &mut Lowering<'_>, part: Part<'_>, column: &PortColumn<'_>) -> Expr {
        self.get(column.id).map_or_else(|| missing(lowering, part.pipeline.name_of(column)), Expr::Column)
    }
}

fn missing(lowering: &mut Lowering<'_>, name: &str) -> Expr {
    lowering.warn("UNKNOWN_FIELD", format!("no column \"{name}\" is known to reach it"));
    Expr::Unknown { text: name.to_owned(), reads: Vec::new() }
}

/// Gives the rows these fields, in place of any with the same lineage ids. All the values are of the rows as they are.
pub(super) fn set(lowering: &mut Lowering<'_>, part: Part<'_>, values: Vec<(&PortColumn<'_>, Expr)>) {
    let mut slots = Vec::new();
    for (own, value) in values {
        let declared = part.pipeline.declared(own.id).unwrap_or(own);
        slots.push(slot(own.id, hold(lowering, declared.name, declared.data_type(), value)));
    }
    let names: HashSet<_> = slots.iter().map(|slot| &slot.name).collect();
    let rows = &mut lowering.rows;
    rows.dropped.extend(rows.slots.extract_if(.., |slot| names.contains(&slot.name)).map(|slot| slot.column));
    rows.slots.extend(slots);
}

/// Makes these the only fields, as they are on an output that does not hand on its input's.
pub(super) fn select(lowering: &mut Lowering<'_>, part: Part<'_>, values: Vec<(&PortColumn<'_>, Expr)>) {
    let old = std::mem::take(&mut lowering.rows.slots);
    set(lowering, part, values);
    let kept: HashSet<_> = lowering.rows.columns().into_iter().collect();
    if old.iter().any(|slot| !kept.contains(&slot.column)) || !lowering.rows.dropped.is_empty() {
        lowering.project();
    }
}
