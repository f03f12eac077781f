//! A flow while it is rewritten: the original steps, and conditions that sit on the edges between them.

use braid_schema::{Edge, EdgeKind, Expr, Flow, Operation, Step, StepId, Topology};
use rustc_hash::FxHashMap;

use super::Standardized;

/// One part of a conjunction, which is deterministic and cannot fail.
pub(super) struct Condition {
    pub expr: Expr,
    pub origin: StepId,
    pub moves: u32,
}

impl Condition {
    pub fn new(expr: Expr, origin: StepId) -> Self {
        Self { expr, origin, moves: 0 }
    }
}

/// Whether rows may be kept from a step without any effect but on its own rows.
pub(super) fn is_free(flow: &Flow, topology: &Topology<'_>, id: StepId) -> bool {
    use Operation::{Derive, Lookup, Project, Sort};
    let step = flow.step(id);
    // On any other step, a setting may change what a condition means or make one row's fate depend on the others.
    let takes_rows_singly = matches!(step.operation, Derive { .. } | Lookup { .. } | Project { .. } | Sort { .. });
    !step.disabled
        && (step.settings.is_empty() || takes_rows_singly)
        && !step.operation.has_side_effect()
        && !topology.inputs(id).is_empty()
        && topology.inputs(id).len() == topology.incoming(id).len()
        && topology.outgoing(id).iter().all(|edge| edge.kind == EdgeKind::Data)
        && step.operation.expressions().iter().all(|(_, expr)| expr.is_deterministic())
}

pub(super) struct Draft<'a> {
    flow: &'a Flow,
    topology: &'a Topology<'a>,
    /// By the step and port at which their edge arrives.
    waiting: FxHashMap<(StepId, u32), Vec<Condition>>,
    /// What remains of a filter's or a join's own condition.
    remaining: FxHashMap<StepId, Vec<Expr>>,
}

impl<'a> Draft<'a> {
    pub fn new(flow: &'a Flow, topology: &'a Topology<'a>) -> Self {
        Self { flow, topology, waiting: FxHashMap::default(), remaining: FxHashMap::default() }
    }

    /// The conditions on a step's output. There are none to take if it has several readers.
    pub fn take_conditions_after(&mut self, step: StepId) -> Vec<Condition> {
        match self.topology.outgoing(step) {
            [edge] => self.waiting.remove(&(edge.to, edge.input)).unwrap_or_default(),
            _ => Vec::new(),
        }
    }

    /// Returns a condition that [`Self::take_conditions_after`] gave.
    pub fn put_after(&mut self, step: StepId, condition: Condition) {
        let edge = self.topology.outgoing(step)[0];
        self.put_before(edge.to, edge.input as usize, [condition]);
    }

    pub fn put_before(&mut self, step: StepId, port: usize, conditions: impl IntoIterator<Item = Condition>) {
        self.waiting.entry((step, port as u32)).or_default().extend(conditions);
    }

    /// A filter that is left without conditions disappears.
    pub fn set_condition(&mut self, step: StepId, conjuncts: Vec<Expr>) {
        self.remaining.insert(step, conjuncts);
    }

    pub fn finish(mut self) -> Standardized {
        let Flow { title, description, parameters, own_variables, columns, .. } = self.flow;
        let flow = Flow {
            title: title.clone(),
            description: description.clone(),
            parameters: parameters.clone(),
            own_variables: own_variables.clone(),
            columns: columns.clone(),
            ..Flow::default()
        };
        let mut result = Standardized { flow, origins: Vec::new() };
        let mut placed: FxHashMap<StepId, StepId> = FxHashMap::default();
        // For a filter that has disappeared, the edge that brings the rows it would give.
        let mut bypasses: FxHashMap<StepId, Edge> = FxHashMap::default();
        for &id in self.topology.order() {
            let mut inputs = Vec::new();
            for &edge in self.topology.inputs(id) {
                let start = bypasses.get(&edge.from).cloned();
                let start = start.unwrap_or_else(|| Edge { from: placed[&edge.from], ..edge.clone() });
                inputs.push(Edge { input: edge.input, ..self.add_filters(&mut result, start, edge) });
            }
            match self.rewritten(id) {
                Some(step) => {
                    let to = add(&mut result, step, id);
                    result.flow.edges.extend(inputs.into_iter().map(|edge| Edge { to, ..edge }));
                    placed.insert(id, to);
                }
                None => bypasses.extend(inputs.pop().map(|edge| (id, edge))),
            }
        }
        let place =
            |edge: &Edge| Some(Edge { from: *placed.get(&edge.from)?, to: *placed.get(&edge.to)?, ..edge.clone() });
        result.flow.edges.extend(self.flow.edges.iter().filter(|edge| !edge.carries_rows()).filter_map(place));
        result.flow.disabled_edges.extend(self.flow.disabled_edges.iter().filter_map(place));
        result
    }

    /// Adds a filter for each condition on an edge, in the order of their spelling, and gives the edge out of the last.
    fn add_filters(&mut self, result: &mut Standardized, mut last: Edge, edge: &Edge) -> Edge {
        let name = |column| self.flow.column(column).name.to_lowercase();
        let mut conditions = self.waiting.remove(&(edge.to, edge.input)).unwrap_or_default();
        conditions.iter_mut().for_each(|condition| condition.expr = condition.expr.normalize(&name));
        conditions.sort_by_cached_key(|it| (it.expr.spell(&name), it.expr.clone(), &self.flow.step(it.origin).name));
        conditions.dedup_by(|a, b| a.expr == b.expr);
        for Condition { expr, origin, .. } in conditions {
            let to = add(result, with_operation(self.flow.step(origin), Operation::Filter { condition: expr }), origin);
            result.flow.edges.push(Edge { to, input: 0, ..last });
            last = Edge::data(to, to, 0);
        }
        last
    }

    fn rewritten(&mut self, id: StepId) -> Option<Step> {
        let step = self.flow.step(id);
        let Some(conjuncts) = self.remaining.remove(&id) else { return Some(step.clone()) };
        let is_empty = conjuncts.is_empty();
        let condition = Expr::all(conjuncts).normalize(&|column| self.flow.column(column).name.to_lowercase());
        match step.operation {
            Operation::Join { kind, sorted, .. } => {
                Some(with_operation(step, Operation::Join { kind, condition, sorted }))
            }
            _ => (!is_empty).then(|| with_operation(step, Operation::Filter { condition })),
        }
    }
}

/// Another operation under a step's name and origin. The step's own is not copied, as it can be large.
fn with_operation(step: &Step, operation: Operation) -> Step {
    Step {
        settings: step.settings.clone(),
        origin: step.origin.clone(),
        vendor_type: step.vendor_type.clone(),
        description: step.description.clone(),
        line: step.line,
        engine: step.engine.clone(),
        flow_id: step.flow_id.clone(),
        ..Step::new(&step.name, operation)
    }
}

fn add(result: &mut Standardized, step: Step, origin: StepId) -> StepId {
    result.origins.push(origin);
    result.flow.add_step(step)
}
