//! Makes the node of a step that is no part of a block.

use std::rc::Rc;
use std::sync::Arc;

use braid_schema::{Assignment, ColumnId, Expr, JoinKind, Operation, SetOperator, StepId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::columns::UNMADE;
use super::rows::{Names, Rows, substituted};
use super::{Lowering, own_temporaries, private_key, private_step_key};
use crate::consolidation::Reach;
use crate::consolidation::key::{Key, key};
use crate::consolidation::logical::{Body, Node};
use crate::consolidation::site::{Ask, Kind, Port, Request, Site};
use crate::cost::writes_wildcard;
use crate::rewrite::roll_up;

impl Lowering<'_> {
    /// Adds a step's node, and gives the rows that leave it and those that enter on its first port.
    pub(super) fn node(
        &mut self,
        step: StepId,
        mut inputs: Vec<Rows>,
        output: &[ColumnId],
    ) -> Option<(Rows, Option<Rows>)> {
        let original = &self.flow.step(step).operation;
        let is_private = self.privacy.is_private(step);
        let mut operation = original.clone();
        let mut renames = Vec::new();
        match &mut operation {
            Operation::Derive { assignments, drops } | Operation::Expand { assignments, drops } => {
                drops.clear();
                if matches!(original, Operation::Derive { .. }) && !is_private {
                    renames.extend(assignments.extract_if(.., |assignment| assignment.value.as_column().is_some()));
                }
            }
            Operation::Join { kind: kind @ JoinKind::Right, sorted: false, .. } if !is_private => {
                *kind = JoinKind::Left;
                inputs.reverse();
            }
            _ => {}
        }
        let inputs = self.fit_inputs(step, inputs)?;
        let mut closed: Vec<_> = inputs.iter().map(|rows| self.close(rows)).collect();
        let mut lifted = self.lift(step, &operation, &inputs, &mut closed);
        let asks: Vec<Ask> = closed.into_iter().map(|input| self.ask_closed(input)).collect();
        let mut names: Names = inputs.iter().rev().flat_map(|rows| rows.names.iter().map(|(a, b)| (*a, *b))).collect();
        let made = operation.writes();
        self.translate(&mut operation, &inputs, &names)?;

        let (node, column_keys): (Key, Vec<Key>) = match original {
            _ if is_private => (
                private_step_key(self.owner, step, &operation, &asks),
                made.iter().map(|column| private_key(self.owner, column)).collect(),
            ),
            Operation::Source { dataset, columns } => self.scan_keys(dataset, columns),
            _ => self.shared_keys(&operation, &asks),
        };
        let settings = &self.flow.step(step).settings;
        let with_settings = |own: Key| if settings.is_empty() { own } else { key((own, settings)) };
        let (node, column_keys) = (with_settings(node), column_keys.into_iter().map(with_settings));
        let keeps_names = is_private || matches!(original, Operation::Source { .. });
        for (&column, key) in made.iter().zip(column_keys) {
            let make = if keeps_names { super::Columns::make_named } else { super::Columns::make };
            names.insert(column, make(&mut self.columns, key, self.flow.column(column)));
        }
        let mut next_made = made.iter().map(|column| names[column]);
        operation.map_columns(&mut |column| if column == UNMADE { next_made.next().unwrap_or(column) } else { column });
        own_temporaries(self.owner, &mut operation);
        self.columns.note_scales(&operation);
        if matches!(operation, Operation::Union { .. }) {
            lifted.iter_mut().for_each(|pending| pending.expr = Rc::new(substituted(&pending.expr, &names)));
        }

        let site = self.add_step(step, node, asks, operation);
        self.note_origin(node, self.standard_origins[step.index()]);
        self.placed.insert(step, site.clone());
        let roots = roots(original, node, &inputs);
        names.extend(
            renames.iter().filter_map(|it| Some((it.column, names[&it.value.as_column()?]))).collect::<Vec<_>>(),
        );
        let names = output.iter().map(|column| (*column, names[column])).collect();
        Some((Rows::new(site, roots, names, lifted), inputs.into_iter().next()))
    }

    fn add_step(&mut self, step: StepId, node: Key, mut inputs: Vec<Ask>, operation: Operation) -> Arc<Site> {
        let is_shared = !self.privacy.is_private(step);
        let is_merging = match &operation {
            Operation::Source { dataset, .. } => !self.needs_whole_layout(dataset),
            Operation::Aggregate { grouping_sets, sorted: false, .. } if is_shared && grouping_sets.is_empty() => {
                let site = self.grouping(step, node, inputs.remove(0), &operation);
                self.logical.nodes.push(Node { key: node, body: Body::Merging(operation) });
                return site;
            }
            Operation::Derive { .. }
            | Operation::Aggregate { .. }
            | Operation::Window { .. }
            | Operation::Union { operator: SetOperator::UnionAll, .. } => is_shared,
            _ => false,
        };
        self.add(node, inputs, if is_merging { Body::Merging(operation) } else { Body::Operation(operation) })
    }

    /// The site of an aggregate that may be rolled up from a finer one, unless a pin forbids that.
    fn grouping(&mut self, step: StepId, node: Key, input: Ask, aggregate: &Operation) -> Arc<Site> {
        let grouping = aggregate.keys().iter().map(|column| self.columns.key(*column)).collect();
        let request = Arc::new(Request { key: node, conditions: Vec::new(), grouping, is_pinned: false });
        let ask = Ask { site: Site::new(key(("groupings", input.id())), Kind::Groupings(input), false), request };
        let measures = match &self.flow.step(step).operation {
            Operation::Aggregate { measures, .. } => &measures[..],
            _ => &[],
        };
        let combiner = |(measure, column)| {
            Some((self.columns.key(column), roll_up(measure, &self.flow.columns, self.feeds_scaling[step.index()])?))
        };
        match measures.iter().zip(aggregate.writes()).map(combiner).collect::<Option<Vec<_>>>() {
            Some(roll_ups) if self.reach == Reach::All => self.logical.roll_ups.extend(roll_ups),
            _ => self.logical.ends.push(ask.clone().pinned(true)),
        }
        Site::relay(None, ask, Port::default())
    }

    /// The inputs in the form that the step needs them.
    fn fit_inputs(&mut self, step: StepId, mut inputs: Vec<Rows>) -> Option<Vec<Rows>> {
        let operation = &self.flow.step(step).operation;
        match operation {
            Operation::Join { .. } | Operation::Lookup { .. } => {
                let (second, first) = (inputs.pop()?, inputs.pop()?);
                let taken: FxHashSet<Key> = first.roots().collect();
                // Its columns are copied after its joins, so that it can share these.
                let clashes = second.roots().any(|root| taken.contains(&root));
                let second = if clashes { self.settle(second) } else { second };
                let second = self.apart_from(&first, second);
                Some(vec![self.bind_outer_columns(step, first)?, second])
            }
            Operation::Distinct { keys, .. } if keys.is_empty() => {
                let rows = inputs.pop()?;
                let kept = rows.names.values().copied().collect();
                Some(vec![self.select(rows, kept, Vec::new())])
            }
            _ if matches!(operation, Operation::Opaque(_) | Operation::Call(_))
                || writes_wildcard(operation, &self.flow.columns) =>
            {
                let mut seen = FxHashMap::default();
                Some(
                    inputs
                        .into_iter()
                        .enumerate()
                        .map(|(port, rows)| self.restore(rows, (step, port), &mut seen))
                        .collect(),
                )
            }
            _ => Some(inputs),
        }
    }

    /// Copies the columns that a correlated input reads. A shared column might also occur inside that input, and
    /// would then be taken for the outer one.
    fn bind_outer_columns(&mut self, step: StepId, mut rows: Rows) -> Option<Rows> {
        let mut assignments = Vec::new();
        for &column in self.privacy.bound(step) {
            let own = private_key(self.owner, column);
            let current = rows.names[&column];
            if self.columns.key(current) == own {
                continue;
            }
            if self.columns.is_made(own) {
                return None;
            }
            let copy = self.columns.make_named(own, self.flow.column(column));
            assignments.push(Assignment { column: copy, value: Expr::Column(current) });
            rows.names.insert(column, copy);
        }
        if assignments.is_empty() {
            return Some(rows);
        }
        let input = self.ask(&rows);
        let node = private_key(self.owner, ("outer", step, input.id()));
        let copy = Body::Operation(Operation::Derive { assignments, drops: Vec::new() });
        Some(rows.on(self.add(node, vec![input], copy)))
    }

    /// Gives rows the very columns, under the very names, that they have in the flow. `seen` tells what the logical
    /// columns on the step's other ports stand for.
    fn restore(&mut self, mut rows: Rows, port: (StepId, usize), seen: &mut Names) -> Rows {
        let mut columns: Vec<_> = rows.names.iter().map(|(original, logical)| (*original, *logical)).collect();
        columns.sort_unstable();
        let (mut kept, mut renamed) = (Vec::new(), Vec::new());
        for (original, logical) in columns {
            let column = self.flow.column(original);
            if self.columns.is_named(logical, &column.name) && *seen.entry(logical).or_insert(original) == original {
                kept.push(logical);
            } else {
                let copy = self.columns.make_named(private_key(self.owner, (port, original)), column);
                renamed.push(Assignment { column: copy, value: Expr::Column(logical) });
                rows.names.insert(original, copy);
            }
        }
        self.select(rows, kept, renamed)
    }

    fn select(&mut self, rows: Rows, mut kept: Vec<ColumnId>, renamed: Vec<Assignment>) -> Rows {
        self.columns.sort(&mut kept);
        let columns = kept.iter().chain(renamed.iter().map(|assignment| &assignment.column));
        let input = self.ask(&rows);
        let node = key(("select", input.id(), columns.map(|column| self.columns.key(*column)).collect::<Vec<_>>()));
        rows.on(self.add(node, vec![input], Body::Select { kept, renamed }))
    }

    /// Puts an operation into logical columns and normal form. The columns that it makes become [`UNMADE`].
    fn translate(&mut self, operation: &mut Operation, inputs: &[Rows], names: &Names) -> Option<()> {
        let mut outer = Vec::new();
        for expr in operation.expressions_mut() {
            expr.transform(&mut |part| outer.extend(if let Expr::Outer(column) = part { Some(*column) } else { None }));
        }
        if let Operation::Union { columns, .. } = operation {
            for made in columns {
                made.column = UNMADE;
                made.from.iter_mut().zip(inputs).for_each(|(from, rows)| *from = from.map(|it| rows.names[&it]));
            }
            return Some(());
        }
        let made: FxHashSet<_> = operation.writes().into_iter().collect();
        operation.map_columns(&mut |column| {
            names.get(&column).copied().filter(|_| !made.contains(&column)).unwrap_or(UNMADE)
        });
        let mut outer = outer.into_iter();
        for expr in operation.expressions_mut() {
            expr.transform(&mut |part| {
                if let Expr::Outer(column) = part
                    && let Some(original) = outer.next()
                {
                    *column = self.columns.refer_to(private_key(self.owner, original), self.flow.column(original));
                }
            });
            *expr = self.columns.normalize(expr);
        }
        match operation {
            Operation::Aggregate { keys, grouping_sets, .. } => {
                let count = keys.len();
                self.columns.sort(keys);
                // Two copies of a column can be in different grouping sets.
                (grouping_sets.is_empty() || keys.len() == count).then_some(())?;
            }
            Operation::Distinct { keys: columns, .. } | Operation::Project { columns } => self.columns.sort(columns),
            _ => {}
        }
        Some(())
    }
}

/// The nodes at which the columns that leave a step start.
fn roots(operation: &Operation, node: Key, inputs: &[Rows]) -> FxHashSet<Key> {
    let handed_on = match operation {
        Operation::Union { .. } => &[],
        Operation::Aggregate { keys, .. } if keys.is_empty() => &[],
        Operation::Join { kind: JoinKind::Semi | JoinKind::Anti, .. } => &inputs[..1],
        _ => inputs,
    };
    if handed_on.is_empty() { FxHashSet::from_iter([node]) } else { handed_on.iter().flat_map(Rows::roots).collect() }
}
