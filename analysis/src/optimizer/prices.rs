//! The rows and the time of any form of a flow's trees, by the cost model's formulas.
//!
//! A step keeps its selectivity wherever it goes. A timed step's time follows its abstract cost (Eq. 3.1), and any
//! other's the default price of its work. A new step goes at the pace of the one it was made from, else at the usual one.

use std::sync::Arc;

use braid_schema::{ColumnId, JoinKind, Operation, RouterCase, Routing, SetOperator, StepId};

use super::Problem;
use super::facts::{Counts, Facts};
use crate::cost::time::Work;
use crate::cost::{Engine, MAX_ROWS, Operator, Statistics, width};
use crate::rewrite::{Node, Parts, Role, Rows, Share, Tree, is_sorted_merge};

/// Enough rows for the time that a step takes anyway to make no difference.
const MANY_ROWS: f64 = 1e9;
/// What a filter that keeps every row is taken to drop, so that its rank is finite.
pub(super) const LEAST_SHARE: f64 = 1e-9;

#[derive(Clone)]
pub(super) struct Prices {
    pub problem: Arc<Problem>,
    pub facts: Facts,
    paces: Vec<Pace>,
    pub usual: Pace,
}

/// Seconds for each unit of abstract cost, or for each second of the default price.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Pace {
    Timed(f64),
    Default(f64),
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Price {
    pub rows: f64,
    pub seconds: f64,
    /// The rows that all its steps take in.
    pub handled: f64,
}

/// One run of one step.
struct Execution<'a> {
    origin: StepId,
    operation: &'a Operation,
    arriving: Vec<&'a [ColumnId]>,
    columns: &'a [ColumnId],
    rows_in: &'a [f64],
    rows: f64,
}

impl Prices {
    pub fn new(problem: Arc<Problem>, facts: Facts) -> Self {
        let paces =
            facts.steps.iter().map(|it| if it.is_timed { Pace::Timed(1.0) } else { Pace::Default(1.0) }).collect();
        let mut prices = Self { problem: problem.clone(), facts, paces, usual: Pace::Default(1.0) };
        let (parts, facts) = (&problem.original, &prices.facts);
        let mut units: Vec<_> = parts.flow.step_ids().map(|id| prices.in_place(parts, id, 1.0)).collect();
        for node in
            parts.parts.iter().flat_map(|part| part.tree.nodes()).filter(|it| matches!(it.piece.role, Role::Step))
        {
            let Counts { rows_in, rows, .. } = &facts.step(node.piece.origin).counts;
            units[node.piece.origin.index()] = prices.own(node, rows_in, *rows);
        }
        let operations = || parts.flow.steps.iter().map(|step| Operator::of(&step.operation));
        let steps = || {
            facts.steps.iter().zip(&units).zip(operations()).filter(|(_, it)| *it != Operator::Invoke).map(|it| it.0)
        };
        // The default model lets an engine skip some work, such as that between joins, which one scale spreads over all.
        let (seconds, default) =
            steps().filter(|(it, _)| !it.is_timed).fold((0.0, 0.0), |(a, b), (it, unit)| (a + it.seconds, b + unit));
        let untimed = Pace::Default(if default > 0.0 { seconds / default } else { 1.0 });
        let mut timed: Vec<_> =
            steps().filter(|(it, unit)| it.is_timed && **unit > 0.0).map(|(it, unit)| it.seconds / unit).collect();
        timed.sort_by(f64::total_cmp);
        let usual = timed.get(timed.len() / 2).map_or(untimed, |pace| Pace::Timed(*pace));
        let paces =
            facts.steps.iter().zip(&units).zip(operations()).map(|((step, unit), operator)| match step.is_timed {
                true if *unit > 0.0 => Pace::Timed(step.seconds / unit),
                true => usual,
                false if operator == Operator::Invoke && *unit > 0.0 => Pace::Default(step.seconds / unit),
                false => untimed,
            });
        (prices.paces, prices.usual) = (paces.collect(), usual);
        prices
    }

    pub fn parts(&self) -> &Parts {
        &self.problem.pruned
    }

    pub fn pace(&self, step: StepId) -> Pace {
        self.paces[step.index()]
    }

    /// The time of the whole flow, pruned and with these trees for its parts.
    pub fn total(&self, trees: &[Tree]) -> f64 {
        let Problem { original, pruned, .. } = &*self.problem;
        let fixed = original.flow.step_ids().filter(|id| original.owners[id.index()].is_none());
        let on_fixed: f64 = fixed.map(|id| self.in_place(original, id, 1.0) - self.in_place(pruned, id, 1.0)).sum();
        let on_trees =
            original.parts.iter().zip(trees).map(|(part, tree)| self.of(&part.tree).seconds - self.of(tree).seconds);
        (self.facts.seconds() - on_fixed - on_trees.sum::<f64>()).max(0.0)
    }

    pub fn of(&self, tree: &Tree) -> Price {
        self.price(tree, false)
    }

    /// As if adjacent filters stood in their best order.
    pub fn at_best(&self, tree: &Tree) -> Price {
        self.price(tree, true)
    }

    fn price(&self, tree: &Tree, is_ranked: bool) -> Price {
        let (mut filters, below) = tree.filters();
        let inputs: Vec<_> = below.inputs.iter().map(|input| self.price(input, is_ranked)).collect();
        let mut price = self.after(below, &inputs);
        if is_ranked && filters.len() > 1 {
            filters.sort_by(|a, b| self.rank(a).total_cmp(&self.rank(b)));
        }
        // A run measures what each filter keeps of the rows that those before it have left. That holds for all of them
        // together in any order, but the first needs its own figure.
        let end = filters.iter().fold(price.rows, |rows, filter| rows * self.share(filter, false));
        let mut together = price.rows;
        for (place, filter) in filters.iter().enumerate() {
            together *= self.share(filter, false);
            let rows = if place == 0 && filters.len() > 1 { price.rows * self.share(filter, true) } else { together };
            let rows = rows.max(end).min(price.rows);
            let seconds = price.seconds + self.own(filter, &[price.rows], rows);
            price = Price { rows, seconds, handled: price.handled + price.rows };
        }
        price
    }

    /// The price of a tree, given those of its inputs.
    pub fn after(&self, node: &Node, inputs: &[Price]) -> Price {
        if let Role::Input(edge) = &node.piece.role {
            let rows = self.counts(edge.to).rows_in.get(edge.input as usize).copied().unwrap_or(0.0);
            return Price { rows, ..Price::default() };
        }
        let rows_in: Vec<_> = inputs.iter().map(|input| input.rows).collect();
        let mut rows = self.rows(node, &rows_in).min(MAX_ROWS);
        let mut seconds = inputs.iter().fold(self.own(node, &rows_in, rows), |sum, input| sum + input.seconds);
        if let Role::Branching(steps) = &node.piece.role {
            let scale = ratio(rows_in[0], self.counts(node.piece.origin).rows_in[0]);
            seconds += steps.iter().map(|step| self.in_place(self.parts(), *step, scale)).sum::<f64>();
            rows = steps.last().map_or(rows, |union| self.counts(*union).rows * scale);
        }
        Price { rows, seconds, handled: inputs.iter().map(|input| input.handled + input.rows).sum() }
    }

    /// The seconds that a filter takes for each row that it drops, `c / (1 - f)`. Filters are best in ascending order.
    pub fn rank(&self, filter: &Node) -> f64 {
        let share = self.share(filter, true);
        let each = (self.own(filter, &[MANY_ROWS], MANY_ROWS * share) - self.own(filter, &[0.0], 0.0)) / MANY_ROWS;
        each / (1.0 - share).max(LEAST_SHARE)
    }

    /// The selectivity of a filter or an inner join, where it was measured or `alone`.
    pub fn share(&self, node: &Node, alone: bool) -> f64 {
        let Rows::Shares(shares) = &node.piece.rows else { return 1.0 };
        let of_share = |Share { step, power }: &Share| {
            let counts = self.counts(*step);
            let measured = match counts.rows_in[..] {
                [left, right] if left * right == 0.0 => 1.0 / left.max(right).max(1.0),
                _ => ratio(counts.rows, counts.rows_in.iter().product()),
            };
            counts.alone.filter(|_| alone).unwrap_or(measured).min(1.0).powf(*power)
        };
        shares.iter().map(of_share).product()
    }

    /// The share of its router's rows that a case takes, and the time to test it beside that of the average case.
    pub fn case(&self, router: StepId, case: &RouterCase) -> Option<(f64, f64)> {
        self.counts(router).cases.iter().find(|it| it.port == case.port).map(|it| (it.share, it.weight))
    }

    fn counts(&self, step: StepId) -> &Counts {
        &self.facts.step(step).counts
    }

    fn rows(&self, node: &Node, rows_in: &[f64]) -> f64 {
        let driving = |rows_in: &[f64]| match node.operation() {
            Operation::Join { kind: JoinKind::Right, .. } => rows_in[1],
            Operation::Join { kind: JoinKind::Full, .. } | Operation::Union { .. } => rows_in.iter().sum(),
            _ => rows_in[0],
        };
        let before = self.counts(node.piece.origin);
        match &node.piece.rows {
            Rows::All => rows_in[0],
            Rows::Origin => driving(rows_in) * ratio(before.rows, driving(&before.rows_in)),
            Rows::Shares(_) => rows_in.iter().product::<f64>() * self.share(node, false),
            Rows::Like(tree) => self.of(tree).rows,
            Rows::Groups { joins, aggregate } => {
                // An equality keeps one pair of rows in as many as its key has values.
                let values = |join: &Tree| {
                    let pairs: f64 = join.inputs.iter().map(|input| self.of(input).rows).product();
                    Some(self.of(join).rows).filter(|rows| *rows > 0.0).map_or(MAX_ROWS, |rows| (pairs / rows).max(1.0))
                };
                let groups = aggregate.iter().map(|tree| self.of(tree).rows.max(1.0));
                joins.iter().map(values).chain(groups).product::<f64>().min(rows_in[0])
            }
        }
    }

    fn own(&self, node: &Node, rows_in: &[f64], rows: f64) -> f64 {
        let (origin, operation) = (node.piece.origin, node.operation());
        let pace = match (&node.piece.role, operation) {
            (Role::Added(_), Operation::Sort { .. } | Operation::Project { .. }) => self.usual,
            _ => self.pace(origin),
        };
        if let (Pace::Timed(pace), Some(cost)) = (pace, self.in_dissertation(node, rows_in[0], rows)) {
            return pace * cost;
        }
        let arriving: Vec<_> = node.inputs.iter().map(|input| &input.columns[..]).collect();
        let columns = if matches!(node.piece.role, Role::Branching(_)) { arriving[0] } else { &node.columns[..] };
        self.seconds(&Execution { origin, operation, arriving, columns, rows_in, rows }, pace)
    }

    /// What the dissertation takes for one operator is several steps here. The first of them is priced as usual.
    fn in_dissertation(&self, node: &Node, rows_in: f64, rows: f64) -> Option<f64> {
        let (engine, input) = (Some(self.facts.engine).filter(|it| *it == Engine::NestedLoop)?, &node.inputs[0]);
        match (node.operation(), input.operation()) {
            (Operation::Distinct { sorted: false, .. }, Operation::Union { operator: SetOperator::UnionAll, .. }) => {
                let sides: Vec<_> = input.inputs.iter().map(|side| self.of(side).rows).collect();
                Some((engine.cost(Operator::SetOperation { merge: false }, &sides, rows) - rows_in).max(0.0))
            }
            (Operation::Distinct { sorted: true, .. }, _) if is_sorted_merge(self.parts(), input) => Some(0.0),
            (Operation::Sort { .. }, _) if is_sorted_merge(self.parts(), node) => Some(0.0),
            (Operation::Derive { .. }, _) if matches!(node.piece.role, Role::Added(_)) => {
                Some(engine.cost(Operator::Switch { tests: 1.0 }, &[rows_in], rows))
            }
            _ => None,
        }
    }

    /// The time of a step that no rule moves, on a multiple of its rows.
    fn in_place(&self, parts: &Parts, origin: StepId, scale: f64) -> f64 {
        let Counts { rows_in, rows, .. } = self.counts(origin);
        let rows_in: Vec<_> = rows_in.iter().map(|rows| rows * scale).collect();
        let arriving = parts.providers[origin.index()].iter().map(|from| &parts.outputs[from.index()][..]).collect();
        let (operation, columns) = (&parts.flow.step(origin).operation, &parts.outputs[origin.index()]);
        self.seconds(
            &Execution { origin, operation, arriving, columns, rows_in: &rows_in, rows: rows * scale },
            self.pace(origin),
        )
    }

    fn seconds(&self, execution: &Execution<'_>, pace: Pace) -> f64 {
        let (flow, engine) = (&self.parts().flow, self.facts.engine);
        let Execution { operation, rows_in, rows, .. } = *execution;
        let operator = Operator::of(operation);
        match pace {
            Pace::Timed(pace) => {
                let operator = self.tests(execution, true).map_or(operator, |tests| Operator::Switch { tests });
                let sides =
                    execution.arriving.iter().copied().zip(rows_in.iter().copied()).chain([(execution.columns, rows)]);
                pace * engine.cost(operator, rows_in, rows)
                    * if engine == Engine::Hashing { width(flow, sides) } else { 1.0 }
            }
            Pace::Default(scale) => {
                let tested = match (self.tests(execution, false), operator) {
                    (Some(tests), Operator::Switch { tests: all }) => tests / all,
                    _ => 1.0,
                };
                let work =
                    Work { operation, rows_in, rows_out: rows, needed: &execution.columns.iter().copied().collect() };
                scale * tested * work.seconds(&flow.columns, &Statistics::default(), engine)
            }
        }
    }

    /// How many cases a router tests on the average row. In a measured time, working out the value counts for all of a
    /// case, so testing one that is at hand is free, but a hashing engine still pays for handing the row on.
    fn tests(&self, execution: &Execution<'_>, is_timed: bool) -> Option<f64> {
        let Operation::Router { routing, cases } = execution.operation else { return None };
        let (mut reaching, mut tests, mut least) = (1.0_f64, 0.0, 0.0);
        for (case, condition) in cases.iter().filter_map(|case| Some((case, case.condition.as_ref()?))) {
            let (share, weight) = self.case(execution.origin, case).unwrap_or((0.0, 1.0));
            if is_timed && condition.columns().any(|column| self.parts().is_spare(column)) {
                least = if self.facts.engine == Engine::Hashing { 1.0 } else { 0.0 };
            } else {
                tests += reaching * weight;
            }
            reaching = (reaching - if *routing == Routing::First { share } else { 0.0 }).max(0.0);
        }
        Some(tests + least)
    }
}

/// A step that got no rows is taken to keep all.
fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 1.0 }
}
