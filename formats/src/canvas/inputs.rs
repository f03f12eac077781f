//! Brings rows into a step: its main input, its named inputs, and the second side of a join.

use std::collections::{HashMap, HashSet};

use braid_schema::{Column, ColumnId, Expr, Matching, Operation, SetOperator, UnionColumn};

use super::{Lowering, Rows, Slot, Tool, same_name};

impl<T: Tool> Lowering<T> {
    pub fn has_input(&self) -> bool {
        !self.current.arrivals.is_empty()
    }

    /// Makes all the rows that no setting has claimed the current rows.
    pub fn read_input(&mut self) {
        let parts = self.take_inputs();
        self.start_from(parts);
    }

    /// All the rows that no setting has claimed, hop by hop.
    pub fn take_inputs(&mut self) -> Vec<Rows> {
        std::mem::take(&mut self.current.arrivals).into_iter().map(|(_, rows)| rows).collect()
    }

    /// Makes the union of these the step's main input.
    pub fn start_from(&mut self, parts: Vec<Rows>) {
        self.rows = self.merge(parts, true);
        self.current.input = Some(self.rows.clone());
    }

    /// The rows that came this way, if any did.
    pub fn take_input(&mut self, way: usize) -> Option<Rows> {
        let parts: Vec<_> = self.current.arrivals.extract_if(.., |(own, _)| *own == way).map(|it| it.1).collect();
        (!parts.is_empty()).then(|| self.merge(parts, true))
    }

    /// The union of some rows, by the names of their fields. Without any, it is no rows of an unknown layout.
    ///
    /// Kettle and Hop mix rows by position but describe the mix by name. Where `positional` rows differ so that the two
    /// disagree, a field's value is marked unknown.
    pub fn merge(&mut self, mut parts: Vec<Rows>, positional: bool) -> Rows {
        let mut merged = Rows::default();
        if parts.is_empty() {
            self.on(&mut merged, |lowering| {
                let columns = vec![lowering.new_field(Column::WILDCARD, None)];
                lowering.then(Operation::Values { columns, rows: Vec::new(), repeat: None });
            });
            return merged;
        }
        if parts.len() == 1 {
            self.on(&mut parts[0], Self::settle);
            return parts.remove(0);
        }
        if positional {
            self.mark_misplaced(&mut parts);
        }
        let mut seen = HashSet::new();
        let names: Vec<_> =
            parts.iter().flat_map(Rows::names).filter(|name| seen.insert(name.to_lowercase())).collect();
        let mut sources = vec![Vec::new(); names.len() + 1];
        for part in &mut parts {
            self.on(part, |lowering| {
                let known: HashMap<_, _> =
                    lowering.rows.slots.iter().map(|it| (it.name.to_lowercase(), it.column)).collect();
                for (name, from) in names.iter().zip(&mut sources) {
                    let known = known.get(&name.to_lowercase()).copied();
                    from.push(known.or_else(|| lowering.rows.may_have(name).then(|| lowering.column(name))));
                }
                sources[names.len()].push(lowering.sole_wildcard());
                lowering.settle();
            });
            merged.removed.extend(part.removed.iter().cloned());
            merged.has_renamed_wildcard |= part.has_renamed_wildcard;
        }
        let mut columns = Vec::new();
        for (name, from) in names.iter().map(String::as_str).chain([Column::WILDCARD]).zip(sources) {
            let Some(first) = from.iter().flatten().next() else { continue };
            let column = self.new_column(name, self.type_of(&Expr::Column(*first)));
            merged.slots.push(Slot { name: name.to_owned(), column });
            columns.push(UnionColumn { column, from });
        }
        let streams: Vec<_> = parts.into_iter().filter_map(|part| part.stream).collect();
        let union = Operation::Union { operator: SetOperator::UnionAll, columns };
        self.on(&mut merged, |lowering| lowering.then_with(union, streams));
        merged
    }

    fn mark_misplaced(&mut self, parts: &mut [Rows]) {
        let mut known = parts.iter_mut().filter(|part| part.wildcards().is_empty());
        let Some(expected) = known.next().map(|first| first.names()) else { return };
        for part in known {
            let names = part.names();
            if names.len() == expected.len() && names.iter().zip(&expected).all(|(a, b)| same_name(a, b)) {
                continue;
            }
            self.warn("MIXED_LAYOUTS", "its inputs do not have the same fields in the same order");
            self.on(part, |lowering| {
                let misplaced = names.iter().zip(&expected).filter(|(own, expected)| !same_name(own, expected));
                let mut values = Vec::new();
                for (own, expected) in misplaced {
                    let rivals = [own, expected].map(String::as_str).into_iter();
                    let rivals: Vec<_> = rivals.filter(|name| lowering.rows.may_have(name)).collect();
                    values.push((expected, Expr::Unknown { text: expected.clone(), reads: lowering.values(rivals) }));
                }
                values.into_iter().for_each(|(name, value)| lowering.replace(name, value, None));
            });
        }
    }

    /// One column for all that the rows hold beyond their known fields.
    fn sole_wildcard(&mut self) -> Option<ColumnId> {
        let wildcards = self.rows.wildcards();
        if wildcards.len() < 2 {
            return wildcards.first().copied();
        }
        let column = self.new_column(Column::WILDCARD, None);
        let reads = wildcards.into_iter().map(Expr::Column).collect();
        self.assign(column, Expr::Unknown { text: Column::WILDCARD.to_owned(), reads });
        Some(column)
    }

    /// The wildcard that a column was found behind, or else the column itself.
    pub fn family(&self, column: ColumnId) -> ColumnId {
        self.owners.get(&column).copied().unwrap_or(column)
    }

    /// Gives the other side of a join its own copy of every column that it could share with the current rows.
    pub fn separate(&mut self, other: &mut Rows) {
        let own: HashSet<_> = self.rows.slots.iter().map(|slot| self.family(slot.column)).collect();
        let shared: Vec<_> = other.columns().into_iter().filter(|column| own.contains(&self.family(*column))).collect();
        self.on(other, |lowering| {
            lowering.settle();
            let mut copies = HashMap::new();
            for column in shared {
                let copy = lowering.builder.flow.add_column(lowering.builder.flow.column(column).clone());
                lowering.assign(copy, Expr::Column(column));
                lowering.rows.dropped.push(column);
                copies.insert(column, copy);
            }
            for slot in &mut lowering.rows.slots {
                slot.column = copies.get(&slot.column).copied().unwrap_or(slot.column);
            }
            lowering.settle();
        });
    }

    /// Applies a join or a lookup, after which the other side's fields follow the current ones.
    pub fn combine(&mut self, operation: Operation, mut other: Rows) {
        self.on(&mut other, Self::settle);
        self.then_with(operation, other.stream.take());
        self.rows.has_renamed_wildcard |= other.has_renamed_wildcard || !other.wildcards().is_empty();
        self.rows.removed.extend(other.removed);
        for slot in other.slots {
            self.rows.slots.push(Slot::new(self.free_name(&slot.name), slot.column));
        }
    }

    /// Replaces each of the current rows by the rows that the other side gives for it.
    pub fn for_each_row(&mut self, mut other: Rows) {
        self.on(&mut other, Self::settle);
        let lookup = Operation::Lookup { condition: Expr::TRUE, matching: Matching::All, required: true };
        self.then_with(lookup, other.stream.take());
        self.rows = Rows { stream: self.rows.stream.take(), ..other };
        self.project();
    }
}
