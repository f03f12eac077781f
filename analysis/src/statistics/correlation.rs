//! What each of two neighbouring filters would keep if it came first.
//!
//! A run of A and then B shows `P(A)` and `P(A and B)`, but never `P(B)`. Whoever takes `P(B | A)` for it may swap the
//! two for ever. A router's case counts as a filter that keeps the rows which it leaves to the next case.

use braid_schema::{ColumnId, EdgeKind, Expr, Flow, Operation, Operator, Routing, StepId, Topology};
use serde::{Deserialize, Serialize};

use super::{Observation, Settings};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Correlations(Vec<([String; 2], Correlation)>);

/// A filter's own probability is empty until a run has had it first.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Correlation {
    pub first: Option<f64>,
    pub second: Option<f64>,
    pub joint: f64,
}

/// Names a filter by its condition, which stays the same wherever a later version puts it.
pub fn selector(flow: &Flow, condition: &Expr) -> String {
    let name = |column: ColumnId| flow.column(column).name.to_lowercase();
    condition.normalize(&name).spell(&name)
}

impl Correlations {
    /// Takes in the rows that reached the first filter, that passed it, and that passed both.
    pub fn observe(&mut self, first: &str, second: &str, rows: [u64; 3], settings: &Settings) {
        if rows[0] == 0 || first == second {
            return;
        }
        let [alone, joint] = [rows[1], rows[2]].map(|kept| (kept as f64 / rows[0] as f64).min(1.0));
        let old = self.row(first, second);
        let new = Correlation {
            first: Some(settings.smooth(old.and_then(|old| old.first), alone)),
            second: old.and_then(|old| old.second).map(|stale| stale * (1.0 - settings.aging)),
            joint: settings.smooth(old.map(|old| old.joint), joint),
        };
        let new = if first < second { new } else { new.reversed() };
        match self.place(first, second) {
            Ok(place) => self.0[place].1 = new,
            Err(place) => self.0.insert(place, ([first.min(second).into(), first.max(second).into()], new)),
        }
    }

    pub fn row(&self, first: &str, second: &str) -> Option<Correlation> {
        let row = self.0[self.place(first, second).ok()?].1;
        Some(if first < second { row } else { row.reversed() })
    }

    /// `P(a)` and `P(b)`. The two count as independent until both have come first.
    pub fn unconditional(&self, a: &str, b: &str) -> Option<[f64; 2]> {
        let Correlation { first, second, joint } = self.row(a, b)?;
        let rest = |other: Option<f64>| other.map(|other| given(joint, other));
        Some([first.or(rest(second))?, second.or(rest(first))?])
    }

    /// The rows of the flow's neighbours, each in the order in which they stand.
    pub fn of(&self, flow: &Flow) -> Vec<([String; 2], Correlation)> {
        let pairs = neighbours(flow, &flow.topology(), |_| None).into_iter();
        pairs.filter_map(|(pair, _)| self.row(&pair[0], &pair[1]).map(|row| (pair, row))).collect()
    }

    /// Without the pairs that are no neighbours in this flow.
    pub(super) fn kept_in(&self, flow: &Flow) -> Self {
        let mut places: Vec<_> = self.of(flow).iter().filter_map(|([a, b], _)| self.place(a, b).ok()).collect();
        places.sort_unstable();
        places.dedup();
        Self(places.into_iter().map(|place| self.0[place].clone()).collect())
    }

    pub(super) fn record(&mut self, flow: &Flow, topology: &Topology<'_>, steps: &[Observation], settings: &Settings) {
        for ([first, second], rows) in neighbours(flow, topology, |step| steps.get(step.index())) {
            rows.into_iter().for_each(|rows| self.observe(&first, &second, rows, settings));
        }
    }

    fn place(&self, a: &str, b: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|([low, high], _)| (low.as_str(), high.as_str()).cmp(&(a.min(b), a.max(b))))
    }
}

impl Correlation {
    fn reversed(self) -> Self {
        Self { first: self.second, second: self.first, ..self }
    }
}

/// Behind a filter that keeps nothing, nothing is known to be dropped.
fn given(joint: f64, condition: f64) -> f64 {
    if condition > 0.0 { (joint / condition).min(1.0) } else { 1.0 }
}

/// The selectors of each directly connected pair, and the rows before, between and after them if a run tells them.
fn neighbours<'a>(
    flow: &Flow,
    topology: &Topology<'_>,
    seen: impl Fn(StepId) -> Option<&'a Observation>,
) -> Vec<([String; 2], Option<[u64; 3]>)> {
    let mut pairs = Vec::new();
    let rows_in = |step| seen(step)?.rows_in.first().copied()?;
    let rows_out = |step| seen(step)?.rows_out;
    for id in flow.step_ids().filter(|id| !flow.step(*id).disabled) {
        match (&flow.step(id).operation, topology.inputs(id)) {
            (Operation::Filter { condition }, [edge]) if edge.kind == EdgeKind::Data => {
                let Operation::Filter { condition: earlier } = &flow.step(edge.from).operation else { continue };
                let rows = || Some([rows_in(edge.from)?, rows_out(edge.from)?, rows_out(id)?]);
                pairs.push(([selector(flow, earlier), selector(flow, condition)], rows()));
            }
            (Operation::Router { routing: Routing::First, cases }, [_]) => {
                let (mut names, mut left) = (Vec::new(), vec![rows_in(id)]);
                for (port, condition) in cases.iter().filter_map(|case| Some((&case.port, case.condition.clone()?))) {
                    let taken = seen(id).and_then(|seen| seen.paths.get(port)?.rows);
                    left.push(left[names.len()].zip(taken).map(|(left, taken)| left.saturating_sub(taken)));
                    names.push(selector(flow, &Expr::unary(Operator::Not, condition)));
                }
                for (names, left) in names.windows(2).zip(left.windows(3)) {
                    let rows = || Some([left[0]?, left[1]?, left[2]?]);
                    pairs.push(([names[0].clone(), names[1].clone()], rows()));
                }
            }
            _ => {}
        }
    }
    pairs
}
