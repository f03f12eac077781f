//! Steps that have just the column lineage that a job states. They stand in for logic that is not known.
//!
//! The sources are joined, filtered, grouped and sorted by the columns said to do so, and then the fields are computed.
//! Fields that are steered in a way that others are not get such a branch of their own, which is looked up.

use std::collections::{BTreeMap, BTreeSet};

use braid_schema::{
    Assignment, Branch, Column, ColumnId, Dataset, DatasetKey, Diagnostic, Expr, Field, JoinKind, Matching, Measure,
    Opaque, Operation, SetOperator, SortKey, Step, StepId, UnionColumn, WindowFunction,
};

use super::Lowering;
use super::datasets::Output;
use super::stated::{Claim, Stated, Written};
use crate::openlineage::facets::Subtype;

type Claims = BTreeSet<Claim>;
type Fields<'a> = Vec<(&'a String, &'a Written)>;

/// A branch so far, with the column that each claim names, by its dataset and certainty.
struct Rows<'a> {
    step: StepId,
    columns: BTreeMap<(&'a Dataset, bool), BTreeMap<&'a str, ColumnId>>,
}

impl Lowering<'_> {
    /// `mentioned` are the datasets that the column lineage of any output names.
    pub(super) fn columns(&mut self, output: &Output, feeders: &BTreeSet<Dataset>, mentioned: &BTreeSet<DatasetKey>) {
        let own: BTreeSet<_> = output.stated.sources().map(Dataset::key).collect();
        let explained = if output.stated.feeders.is_some() { &own } else { mentioned };
        let mut silent: Vec<_> = feeders.iter().filter(|it| !explained.contains(&it.key())).collect();
        let mut stated = output.stated.clone();
        if !stated.is_exhaustive {
            stated.common.extend(silent.drain(..).map(|dataset| Claim::guess(dataset, Subtype::Filter)));
            guess_other_columns(&mut stated, output, feeders);
        }
        silent.retain(|dataset| !has_variables(dataset));
        if stated.fields.values().flat_map(|it| &it.claims).chain(&stated.common).any(|claim| !claim.certain) {
            let message = format!("a part of the column lineage of {} is uncertain", output.dataset);
            self.diagnostics.push(Diagnostic::warning("PARTIAL_COLUMN_LINEAGE", message));
        }
        let Stated { mut fields, common, .. } = stated;
        fields.values_mut().for_each(|field| field.claims.extend(common.iter().cloned()));
        let steering =
            |field: &Written| -> Claims { field.claims.iter().filter(|it| it.how.steers_rows()).cloned().collect() };
        let common = fields.values().map(steering).reduce(|all, own| &all & &own).unwrap_or_default();
        let mut groups = BTreeMap::<_, Fields<'_>>::new();
        for (name, field) in &fields {
            // The variables in a dataset's name steer whatever is read together with it.
            let named = field.claims.difference(&common).filter(|it| has_variables(&it.dataset));
            let named: BTreeSet<_> = named.map(|it| (&it.dataset, it.certain)).collect();
            groups.entry((&steering(field) - &common, named)).or_default().push((name, field));
        }
        let plain = groups.remove(&Default::default()).unwrap_or_default();
        let (mut rows, mut values) = self.branch(&common, &plain, &silent);
        for ((steering, _), fields) in &groups {
            let (side, more) = self.branch(steering, fields, &[]);
            let lookup = Operation::Lookup {
                condition: stand_in("match", Vec::new()),
                matching: Matching::First,
                required: false,
            };
            rows = self.step("lookup", lookup, &[rows, side]);
            values.extend(more);
        }
        self.target(output, values, Some(rows.into()));
    }

    pub(super) fn source(&mut self, dataset: &Dataset, columns: Vec<ColumnId>) -> StepId {
        self.step(&format!("read {}", dataset.name), Operation::Source { dataset: dataset.clone(), columns }, &[])
    }

    /// `others` give rows but no column.
    fn branch(&mut self, steering: &Claims, fields: &Fields<'_>, others: &[&Dataset]) -> (StepId, Vec<Field>) {
        let of_values = fields.iter().flat_map(|(_, field)| &field.claims).filter(|claim| !claim.how.steers_rows());
        let mut rows = self.read(steering, of_values, others);
        if let Some(condition) = rows.stand_in("filter", steering, Subtype::Filter) {
            rows.step = self.step("filter", Operation::Filter { condition }, &[rows.step]);
        }
        if let keys @ [_, ..] = &rows.named(steering, Subtype::GroupBy)[..] {
            rows.step = self.step("group", Operation::Distinct { keys: keys.to_vec(), sorted: false }, &[rows.step]);
        }
        if let Some(value) = rows.stand_in("order", steering, Subtype::Sort) {
            let keys = vec![SortKey { value, descending: false, nulls_first: false }];
            rows.step = self.step("sort", Operation::Sort { keys }, &[rows.step]);
        }
        let parts = self.compute(fields, &mut rows);
        let (step, columns) = self.choose(rows.step, fields, &parts);
        (step, fields.iter().zip(columns).map(|((name, _), column)| Field::new(*name, Expr::Column(column))).collect())
    }

    /// What is uncertain is read apart, through an opaque step.
    fn read<'c>(
        &mut self,
        steering: &'c Claims,
        more: impl Iterator<Item = &'c Claim>,
        others: &[&Dataset],
    ) -> Rows<'c> {
        let mut columns = BTreeMap::<_, BTreeMap<_, _>>::new();
        for Claim { dataset, certain, column, .. } in steering.iter().chain(more) {
            let known = columns.entry((dataset, *certain)).or_default();
            known.entry(column.as_str()).or_insert_with(|| self.builder.column(column));
        }
        let mut sources: Vec<_> = others.iter().map(|dataset| self.source(dataset, Vec::new())).collect();
        for ((dataset, certain), columns) in &columns {
            let source = self.source(dataset, columns.values().copied().collect());
            sources.push(if *certain { source } else { self.doubt(source) });
        }
        let no_rows = Operation::Values { columns: Vec::new(), rows: vec![Vec::new()], repeat: None };
        let step = if sources.is_empty() { self.step("row", no_rows.clone(), &[]) } else { sources.remove(0) };
        let mut rows = Rows { step, columns };
        let mut keys = rows.stand_in("join", steering, Subtype::Join);
        if sources.is_empty() && keys.is_some() {
            sources.push(self.step("row", no_rows, &[]));
        }
        for (index, source) in sources.iter().enumerate() {
            let condition =
                keys.take_if(|_| index + 1 == sources.len()).unwrap_or_else(|| stand_in("join", Vec::new()));
            let join = Operation::Join { kind: JoinKind::Inner, condition, sorted: false };
            rows.step = self.step("join", join, &[rows.step, *source]);
        }
        rows
    }

    fn doubt(&mut self, rows: StepId) -> StepId {
        let step = Step::new("unknown", Operation::Opaque(Opaque { settings: self.unstated(), ..Opaque::default() }));
        self.builder.add(Step { vendor_type: Some(self.vendor_type()), ..step }, [rows.into()])
    }

    /// For each field the columns that it copies, and one that is computed from the rest.
    fn compute(&mut self, fields: &Fields<'_>, rows: &mut Rows<'_>) -> Vec<Vec<ColumnId>> {
        let (mut functions, mut assignments, mut all) = (Vec::new(), Vec::new(), Vec::new());
        for (name, Written { claims, descriptions, is_partial }) in fields {
            let values = |how| rows.named(claims, how).into_iter().map(Expr::Column).collect::<Vec<_>>();
            let mut arguments = values(Subtype::Transformation);
            let (mut aggregated, partition) = (values(Subtype::Aggregation), values(Subtype::Window));
            if !aggregated.is_empty() || !partition.is_empty() {
                aggregated.extend(aggregated.is_empty().then_some(Expr::NULL));
                let measure = Measure::new(self.builder.column(*name), "openlineage.aggregation", aggregated);
                arguments.push(Expr::Column(measure.column));
                functions.push(WindowFunction { measure, partition, frame: None, sorted: false });
            }
            arguments.extend(is_partial.then(|| Expr::Unknown { text: "?".to_owned(), reads: Vec::new() }));
            let condition = rows.stand_in("condition", claims, Subtype::Conditional);
            let mut parts = rows.named(claims, Subtype::Identity);
            if parts.is_empty() || !arguments.is_empty() || condition.is_some() {
                arguments.extend(descriptions.iter().map(Expr::text));
                let mut value = stand_in("transformation", arguments);
                if let Some(when) = condition {
                    value =
                        Expr::Case { branches: vec![Branch { when, then: value }], otherwise: Box::new(Expr::NULL) };
                }
                let column = self.builder.column(*name);
                assignments.push(Assignment { column, value });
                parts.push(column);
            }
            all.push(parts);
        }
        if !functions.is_empty() {
            rows.step = self.step("aggregate", Operation::Window { functions }, &[rows.step]);
        }
        if !assignments.is_empty() {
            rows.step = self.step("compute", Operation::Derive { assignments, drops: Vec::new() }, &[rows.step]);
        }
        all
    }

    /// One column for each field. A union gives it several parts and leaves each as it is.
    fn choose(&mut self, rows: StepId, fields: &Fields<'_>, parts: &[Vec<ColumnId>]) -> (StepId, Vec<ColumnId>) {
        let most = parts.iter().map(Vec::len).max().unwrap_or(0);
        if most <= 1 {
            return (rows, parts.concat());
        }
        let columns = fields.iter().zip(parts).map(|((name, _), parts)| UnionColumn {
            column: self.builder.column(*name),
            from: (0..most).map(|index| parts.get(index).copied()).collect(),
        });
        let union = Operation::Union { operator: SetOperator::UnionAll, columns: columns.collect() };
        let made = union.writes();
        (self.step("union", union, &vec![rows; most]), made)
    }

    fn step(&mut self, name: &str, operation: Operation, inputs: &[StepId]) -> StepId {
        self.builder.add(Step::new(name, operation), inputs.iter().map(|input| (*input).into()))
    }
}

impl Rows<'_> {
    fn named(&self, claims: &Claims, how: Subtype) -> Vec<ColumnId> {
        let claims = claims.iter().filter(|claim| claim.how == how);
        claims.map(|claim| self.columns[&(&claim.dataset, claim.certain)][claim.column.as_str()]).collect()
    }

    /// `None` if no claim is of this kind.
    fn stand_in(&self, name: &str, claims: &Claims, how: Subtype) -> Option<Expr> {
        let columns: Vec<_> = self.named(claims, how).into_iter().map(Expr::Column).collect();
        (!columns.is_empty()).then(|| stand_in(name, columns))
    }
}

/// The columns of the schema that the lineage leaves out may come from any input.
fn guess_other_columns(stated: &mut Stated, output: &Output, feeders: &BTreeSet<Dataset>) {
    let told = stated.fields.keys().flat_map(|name| [name.as_str(), name.split('.').next().unwrap_or(name)]);
    let told: BTreeSet<_> = told.map(str::to_lowercase).collect();
    let mut others: Vec<_> = output.columns.iter().filter(|it| !told.contains(&it.to_lowercase())).cloned().collect();
    others.extend((told.is_empty() && others.is_empty()).then(|| Column::WILDCARD.to_owned()));
    let claims = feeders.iter().map(|dataset| Claim::guess(dataset, Subtype::Transformation)).collect();
    let guessed = Written { claims, is_partial: true, ..Written::default() };
    stated.fields.extend(others.into_iter().map(|name| (name, guessed.clone())));
}

/// A function of which nothing is known but what it reads. It counts as non-deterministic.
fn stand_in(name: &str, arguments: Vec<Expr>) -> Expr {
    Expr::function(&format!("openlineage.{name}"), arguments)
}

fn has_variables(dataset: &Dataset) -> bool {
    dataset.variables().next().is_some()
}
