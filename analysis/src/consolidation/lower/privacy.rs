//! Which steps of a flow must never be shared.

use braid_schema::{ColumnId, Dataset, EdgeKind, Flow, Measure, Operation, Routing, Step, StepId, StepKind, Topology};
use rustc_hash::FxHashMap;

use crate::consolidation::requirement::Footprint;
use crate::cost::writes_wildcard;

/// The aggregate and window functions that give equal results on equal rows in an equal order.
const DETERMINISTIC_MEASURES: &[&str] = &[
    "any_value",
    "array_agg",
    "avg",
    "bool_and",
    "bool_or",
    "corr",
    "count",
    "covar_pop",
    "covar_samp",
    "cume_dist",
    "dense_rank",
    "first",
    "first_value",
    "grouping",
    "lag",
    "last",
    "last_value",
    "lead",
    "max",
    "median",
    "min",
    "nth_value",
    "ntile",
    "percent_rank",
    "rank",
    "row_number",
    "stddev_pop",
    "stddev_samp",
    "string_agg",
    "sum",
    "var_pop",
    "var_samp",
];

pub(super) struct Privacy {
    private: Vec<bool>,
    /// For each correlated join or lookup, the columns of its first input that the second reads as outer ones.
    bound: FxHashMap<StepId, Vec<ColumnId>>,
    /// A target writes columns whose names are unknown, so it matters which known ones travel with them.
    pub writes_wildcard: bool,
}

impl Privacy {
    pub fn new(flow: &Flow, topology: &Topology<'_>, outputs: &[Vec<ColumnId>], footprint: &Footprint) -> Self {
        let mut private: Vec<bool> = flow.steps.iter().map(|step| is_private_alone(flow, step, footprint)).collect();
        for edge in flow.edges.iter().filter(|edge| edge.kind != EdgeKind::Data) {
            private[edge.from.index()] = true;
            private[edge.to.index()] |= edge.kind == EdgeKind::Control;
        }
        for step in flow.step_ids().filter(|step| topology.inputs(*step).is_empty()) {
            private[step.index()] |= flow.step(step).kind() != StepKind::Source;
        }
        let mut bound = FxHashMap::default();
        let mut free: Vec<Vec<ColumnId>> = vec![Vec::new(); private.len()];
        for &step in topology.order() {
            let operation = &flow.step(step).operation;
            let mut outer: Vec<_> = operation.expressions().iter().flat_map(|(_, it)| it.outer_columns()).collect();
            for edge in topology.inputs(step) {
                let mut arriving = free[edge.from.index()].clone();
                if edge.input == 1 && matches!(operation, Operation::Join { .. } | Operation::Lookup { .. }) {
                    let first = topology.input_columns(step, outputs)[0];
                    let own: Vec<_> = arriving.extract_if(.., |column| first.contains(column)).collect();
                    bound.extend((!own.is_empty()).then_some((step, own)));
                }
                outer.extend(arriving);
            }
            outer.sort_unstable();
            outer.dedup();
            private[step.index()] |= !outer.is_empty() || bound.contains_key(&step);
            free[step.index()] = outer;
        }
        let writes_wildcard = flow.steps.iter().any(|step| writes_wildcard(&step.operation, &flow.columns));
        Self { private, bound, writes_wildcard }
    }

    pub fn is_private(&self, step: StepId) -> bool {
        self.private[step.index()]
    }

    pub fn bound(&self, step: StepId) -> &[ColumnId] {
        self.bound.get(&step).map_or(&[], Vec::as_slice)
    }
}

fn is_private_alone(flow: &Flow, step: &Step, footprint: &Footprint) -> bool {
    let operation = &step.operation;
    let is_known = |measure: &Measure| DETERMINISTIC_MEASURES.contains(&measure.function.as_str());
    let is_own = match operation {
        // Other requirements read a dataset as this one leaves it, and this one may read it as it was.
        Operation::Source { dataset, .. } => !dataset.is_lasting() || footprint.writes(dataset),
        Operation::Aggregate { measures, .. } => !measures.iter().all(is_known),
        Operation::Window { functions } => !functions.iter().all(|function| is_known(&function.measure)),
        Operation::Router { routing, .. } => *routing == Routing::RoundRobin,
        _ => false,
    };
    is_own
        || step.disabled
        || !(step.settings.is_empty() || matches!(step.kind(), StepKind::Source | StepKind::Sort))
        || operation.has_side_effect()
        || operation.expressions().iter().any(|(_, expr)| !expr.is_deterministic())
        || operation.variables().any(|it| flow.parameters.contains_key(it) || footprint.writes(&Dataset::variable(it)))
}
