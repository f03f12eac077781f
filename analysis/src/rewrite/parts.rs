//! Cuts a flow into trees, inside which rules are free to work, and the steps that stay as they are.
//!
//! Sources, targets, limits, calls and opaque steps stay. So does a step that is not deterministic, reads an outer row,
//! has a control or error edge, or has a setting that its operation does not state.

use braid_schema::{
    Column, ColumnId, DataType, Edge, EdgeKind, Expr, Flow, JoinKind, Matching, Operation, Operator, Routing,
    SetOperator, StepId, Topology,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::demand::{Demand, demands, has_order};
use super::draft::is_free;
use super::feeds_scaling;
use super::safety::{self, with_derived_texts};
use super::tree::{Node, Piece, Role, Rows, Share, Tree};
use crate::cost::{Columns, needed_inputs, outer_columns};

/// The most steps in a tree, which keeps the work linear in the size of the flow.
const MAX_TREE_STEPS: usize = 60;
/// How much of a join's selectivity is put down to a conjunct that is no equality, beside one that is.
const MINOR_CONJUNCT: f64 = 0.1;
/// The most characters of a condition that go with a step's name.
const MAX_SPELLED: usize = 60;

pub(crate) struct Parts {
    /// With spare columns after its own, for the steps that rules add.
    pub flow: Flow,
    pub parts: Vec<Part>,
    /// For each step, the part that holds it.
    pub owners: Vec<Option<usize>>,
    /// The columns of each step's rows.
    pub outputs: Vec<Vec<ColumnId>>,
    /// For each input of each step, the step whose columns its rows have.
    pub providers: Vec<Vec<StepId>>,
    pub(super) own_columns: usize,
    pub(super) feeds_scaling: Vec<bool>,
    spares: FxHashMap<StepId, ColumnId>,
    /// The same columns as the flow's, with the types that their derivations show.
    typed: Vec<Column>,
    outer: Columns,
    shared_names: FxHashSet<String>,
}

pub(crate) struct Part {
    /// The step whose rows the tree gives.
    pub root: StepId,
    pub tree: Tree,
    pub demand: Demand,
}

impl Parts {
    /// The flow must be valid.
    pub fn of(original: &Flow) -> Self {
        let topology = original.topology();
        let providers = |id| topology.inputs(id).iter().filter_map(|edge| topology.provider(edge)).collect();
        let mut names = FxHashSet::default();
        let mut parts = Self {
            flow: original.clone(),
            parts: Vec::new(),
            owners: vec![None; original.steps.len()],
            outputs: topology.outputs(),
            providers: original.step_ids().map(providers).collect(),
            own_columns: original.columns.len(),
            feeds_scaling: feeds_scaling(original, &topology),
            spares: FxHashMap::default(),
            typed: with_derived_texts(original),
            shared_names: original
                .steps
                .iter()
                .map(|step| &step.name)
                .filter(|name| !names.insert(*name))
                .cloned()
                .collect(),
            outer: outer_columns(original.steps.iter().map(|step| &step.operation)),
        };
        let mut is_ordered = vec![false; original.steps.len()];
        for &id in topology.order() {
            let has_ordered_input = topology.inputs(id).iter().any(|edge| is_ordered[edge.from.index()]);
            is_ordered[id.index()] = has_order(&original.step(id).operation, has_ordered_input);
        }
        let demands = demands(original, &topology, |_, _| None);
        let cutter = Cutter { flow: original, topology: &topology, is_ordered };
        for &root in topology.order().iter().rev() {
            if parts.owners[root.index()].is_none() && cutter.is_member(root) {
                let tree = cutter.tree(&mut parts, root, &mut { MAX_TREE_STEPS });
                parts.parts.push(Part { root, tree, demand: demands[root.index()].clone() });
            }
        }
        parts
    }

    /// In quotes. A name that does not tell it from other steps is followed by its condition, its dataset or its line.
    pub fn name(&self, id: StepId) -> String {
        let step = self.flow.step(id);
        let is_telling = !self.shared_names.contains(&step.name) && !step.name.eq_ignore_ascii_case(step.kind().name());
        let detail = match &step.operation {
            _ if is_telling => None,
            Operation::Filter { condition }
            | Operation::Join { condition, .. }
            | Operation::Lookup { condition, .. } => {
                let text = condition.spell(&|column| self.flow.column(column).name.clone());
                Some(
                    text.char_indices()
                        .nth(MAX_SPELLED)
                        .map_or_else(|| text.clone(), |(end, _)| format!("{}...", &text[..end])),
                )
            }
            Operation::Source { dataset, .. } if !step.name.contains(&dataset.name) => Some(dataset.name.clone()),
            _ => step.line.filter(|_| self.shared_names.contains(&step.name)).map(|line| format!("line {line}")),
        };
        format!("\"{}\"{}", step.name, detail.map(|detail| format!(" ({detail})")).unwrap_or_default())
    }

    /// What a tree's rows are known by: the last step with its own name, or what feeds the tree.
    pub fn name_of(&self, tree: &Node) -> String {
        match &tree.piece.role {
            Role::Input(Edge { from, output: Some(port), .. }) => format!("path \"{port}\" of {}", self.name(*from)),
            Role::Input(edge) => self.name(edge.from),
            Role::Added(_) => self.name_of(&tree.inputs[0]),
            _ => self.name(tree.piece.origin),
        }
    }

    /// The demand on the node at a path.
    pub fn demand_at(&self, part: &Part, tree: &Tree, path: &[usize]) -> Demand {
        let (mut demand, mut node) = (part.demand.clone(), tree);
        for &port in path {
            let arriving: Vec<_> = node.inputs.iter().map(|input| &input.columns[..]).collect();
            demand.columns = match node.piece.role {
                Role::Branching(_) => arriving[0].iter().copied().collect(),
                _ => needed_inputs(node.operation(), &demand.columns, &self.outer, &arriving, &self.flow.columns)
                    .swap_remove(port),
            };
            demand.order = demand.order.before(node.operation(), port);
            node = &node.inputs[port];
        }
        demand
    }

    /// Whether a step further on may be worked out anew for each of its rows.
    pub(super) fn is_correlated(&self, tree: &Node) -> bool {
        !self.outer.is_empty() && tree.columns.iter().any(|column| self.outer.contains(column))
    }

    /// Whether an expression may be worked out for rows that it was not written for.
    pub(super) fn is_safe(&self, expr: &Expr) -> bool {
        safety::is_safe(&self.typed, expr)
    }

    /// An aggregate has one for each of two counts and then for each measure. A router has one.
    pub(super) fn spare(&self, step: StepId, position: usize) -> ColumnId {
        ColumnId(self.spares[&step].0 + position as u32)
    }

    pub fn is_spare(&self, column: ColumnId) -> bool {
        column.index() >= self.own_columns
    }

    pub(super) fn filter(&self, like: &Piece, conjuncts: Vec<(Expr, Share)>, input: Tree) -> Tree {
        if conjuncts.is_empty() {
            return input;
        }
        let is_safe = conjuncts.iter().all(|(expr, _)| self.is_safe(expr));
        let (conditions, shares): (Vec<_>, _) = conjuncts.into_iter().unzip();
        let role =
            if matches!(like.operation, Operation::Filter { .. }) { like.role.clone() } else { Role::Added("filter") };
        let operation = Operation::Filter { condition: Expr::all(conditions) };
        Node::new(Piece::new(like.origin, role, operation, Rows::Shares(shares), is_safe), vec![input])
    }

    pub(super) fn inner_join(&self, origin: StepId, conjuncts: Vec<(Expr, Share)>, inputs: Vec<Tree>) -> Tree {
        let is_safe = conjuncts.iter().all(|(expr, _)| self.is_safe(expr));
        let (conditions, shares): (Vec<_>, _) = conjuncts.into_iter().unzip();
        let operation = Operation::Join { kind: JoinKind::Inner, condition: Expr::all(conditions), sorted: false };
        Node::new(Piece::new(origin, Role::Step, operation, Rows::Shares(shares), is_safe), inputs)
    }

    fn add_spares(&mut self, id: StepId, operation: &Operation) {
        let count = |name: &str| Column { name: name.into(), data_type: Some(DataType::BigInt) };
        let spares: Vec<_> = match operation {
            Operation::Aggregate { measures, .. } => {
                let partials = measures.iter().map(|measure| {
                    let Column { name, data_type } = self.flow.column(measure.column);
                    let name = format!("partial_{name}");
                    match measure.function.as_str() {
                        "count" => count(&name),
                        "sum" => Column::named(name),
                        _ => Column { name, data_type: data_type.clone() },
                    }
                });
                [count("group_rows"), count("other_group_rows")].into_iter().chain(partials).collect()
            }
            Operation::Router { .. } => vec![Column::named("routed_value")],
            _ => return,
        };
        self.spares.insert(id, ColumnId(self.flow.columns.len() as u32));
        self.typed.extend_from_slice(&spares);
        self.flow.columns.extend(spares);
    }
}

struct Cutter<'a> {
    flow: &'a Flow,
    topology: &'a Topology<'a>,
    is_ordered: Vec<bool>,
}

impl Cutter<'_> {
    fn is_member(&self, id: StepId) -> bool {
        let step = self.flow.step(id);
        // No setting of a sort or a lookup changes what becomes of a row when other rows are missing.
        let is_stated =
            step.settings.is_empty() || matches!(step.operation, Operation::Sort { .. } | Operation::Lookup { .. });
        is_free(self.flow, self.topology, id)
            && is_stated
            && !matches!(
                step.operation,
                Operation::Limit { .. } | Operation::Router { routing: Routing::RoundRobin, .. }
            )
            && step.operation.expressions().iter().all(|(_, expr)| expr.outer_columns().next().is_none())
    }

    fn tree(&self, parts: &mut Parts, last: StepId, room: &mut usize) -> Tree {
        *room = room.saturating_sub(1);
        let (id, role) = match self.branching(last) {
            Some((router, steps)) => (router, Role::Branching(steps)),
            None => (last, Role::Step),
        };
        let inside = if let Role::Branching(steps) = &role { &steps[..] } else { &[] };
        inside.iter().chain([&id]).for_each(|step| parts.owners[step.index()] = Some(parts.parts.len()));
        let operation = &self.flow.step(id).operation;
        parts.add_spares(id, operation);
        let inputs = self.topology.inputs(id).iter().map(|edge| self.input(parts, edge, room)).collect();
        let is_safe = operation.expressions().iter().all(|(_, expr)| parts.is_safe(expr))
            && !matches!(operation, Operation::Lookup { matching: Matching::Single, .. });
        let piece = Piece::new(id, role, operation.clone(), rows_of(id, operation), is_safe);
        Node::with_columns(piece, inputs, parts.outputs[last.index()].clone())
    }

    fn input(&self, parts: &mut Parts, edge: &Edge, room: &mut usize) -> Tree {
        if *room > 0 && self.feeds_only(edge) {
            return self.tree(parts, edge.from, room);
        }
        let columns = self.topology.provider(edge).map_or_else(Vec::new, |from| parts.outputs[from.index()].clone());
        Node::input(edge, columns, edge.kind == EdgeKind::Error || self.is_ordered[edge.from.index()])
    }

    fn feeds_only(&self, edge: &Edge) -> bool {
        self.is_member(edge.from)
            && self.topology.outgoing(edge.from).len() == 1
            && !matches!(self.flow.step(edge.from).operation, Operation::Router { .. })
    }

    /// If this is a union of all the paths of one router, on which rows are only filtered and computed on: the router,
    /// and the steps after it.
    fn branching(&self, union: StepId) -> Option<(StepId, Vec<StepId>)> {
        matches!(self.flow.step(union).operation, Operation::Union { operator: SetOperator::UnionAll, .. })
            .then_some(())?;
        let (mut steps, mut routers) = (vec![union], Vec::new());
        for &last in self.topology.inputs(union) {
            let mut edge = last;
            while self.feeds_only(edge) && is_row_by_row(&self.flow.step(edge.from).operation) {
                steps.push(edge.from);
                edge = self.topology.inputs(edge.from)[0];
            }
            routers.push(edge.from);
        }
        let router = *routers.first()?;
        let is_closed = routers.iter().all(|it| *it == router) && self.topology.outgoing(router).len() == routers.len();
        let is_router = matches!(self.flow.step(router).operation, Operation::Router { .. });
        steps.reverse();
        (is_closed && is_router && self.is_member(router)).then_some((router, steps))
    }
}

fn is_row_by_row(operation: &Operation) -> bool {
    matches!(
        operation,
        Operation::Filter { .. } | Operation::Derive { .. } | Operation::Project { .. } | Operation::Pass { .. }
    )
}

fn rows_of(step: StepId, operation: &Operation) -> Rows {
    let (Operation::Filter { condition } | Operation::Join { kind: JoinKind::Inner, condition, .. }) = operation else {
        return Rows::Origin;
    };
    let weight = |conjunct: &&Expr| match (operation, conjunct) {
        (Operation::Filter { .. }, _) => 1.0,
        (_, Expr::Apply { operator: Operator::Equal | Operator::NotDistinct, arguments })
            if arguments.iter().all(|side| side.columns().next().is_some()) =>
        {
            1.0
        }
        _ => MINOR_CONJUNCT,
    };
    let conjuncts = condition.conjuncts();
    let total: f64 = conjuncts.iter().map(weight).sum();
    Rows::Shares(conjuncts.iter().map(|it| Share { step, power: weight(it) / total }).collect())
}
