//! Puts rewritten trees back into their flow.

use braid_schema::{ColumnId, Edge, Flow, Step, StepId, Topology};
use rustc_hash::FxHashMap;

use super::parts::Parts;
use super::tree::{Node, Role, Tree, without_stale_drops};

impl Parts {
    /// The flow with these trees for its parts. All other steps keep their order, and all columns their identities.
    pub fn assemble(&self, trees: &[Tree]) -> Flow {
        let topology = self.flow.topology();
        let flow = Flow { steps: Vec::new(), edges: Vec::new(), disabled_edges: Vec::new(), ..self.flow.clone() };
        let mut assembly = Assembly {
            parts: self,
            topology: &topology,
            flow,
            placed: FxHashMap::default(),
            uses: FxHashMap::default(),
            entering: Vec::new(),
        };
        let rewritten = |step: StepId| {
            self.owners[step.index()].filter(|part| trees[*part].digest != self.parts[*part].tree.digest)
        };
        // For each step that is read from outside its tree, the step that now gives its rows.
        let mut givers = FxHashMap::default();
        for id in self.flow.step_ids() {
            match rewritten(id) {
                None => _ = givers.insert(id, assembly.add(id, self.flow.step(id).clone())),
                Some(part) if self.parts[part].root == id => _ = givers.insert(id, assembly.add_tree(&trees[part])),
                Some(_) => {}
            }
        }
        let Assembly { mut flow, placed, entering, .. } = assembly;
        let kept = self.flow.edges.iter().filter(|edge| rewritten(edge.to).is_none());
        let kept = kept.map(|edge| Edge { to: givers[&edge.to], ..edge.clone() });
        flow.edges.extend(kept.chain(entering).map(|edge| Edge { from: givers[&edge.from], ..edge }));
        flow.edges.sort_by_key(|edge| (edge.to, !edge.carries_rows(), edge.input));
        let place =
            |edge: &Edge| Some(Edge { from: *placed.get(&edge.from)?, to: *placed.get(&edge.to)?, ..edge.clone() });
        flow.disabled_edges.extend(self.flow.disabled_edges.iter().filter_map(place));
        self.drop_unused_spares(&mut flow);
        forget_stale_drops(&mut flow);
        flow
    }

    fn drop_unused_spares(&self, flow: &mut Flow) {
        let spares = flow.columns.split_off(self.own_columns);
        let made = flow.steps.iter().flat_map(|step| step.operation.writes()).filter(|column| self.is_spare(*column));
        let made: Vec<ColumnId> = made.collect();
        let moved: FxHashMap<_, _> = made
            .into_iter()
            .map(|old| (old, flow.add_column(spares[old.index() - self.own_columns].clone())))
            .collect();
        for step in flow.steps.iter_mut().filter(|_| !moved.is_empty()) {
            step.operation.map_columns(&mut |column| moved.get(&column).copied().unwrap_or(column));
        }
    }
}

/// A derivation cannot drop a column that has been dropped earlier.
pub(super) fn forget_stale_drops(flow: &mut Flow) {
    let topology = flow.topology();
    let outputs = topology.outputs();
    let mended = flow.step_ids().filter_map(|id| {
        Some((id, without_stale_drops(&flow.step(id).operation, topology.input_columns(id, &outputs).first()?)?))
    });
    for (id, operation) in mended.collect::<Vec<_>>() {
        flow.steps[id.index()].operation = operation;
    }
}

struct Assembly<'a> {
    parts: &'a Parts,
    topology: &'a Topology<'a>,
    flow: Flow,
    placed: FxHashMap<StepId, StepId>,
    /// How many steps have each step's name so far, by the word that is added to it.
    uses: FxHashMap<(StepId, &'static str), u32>,
    /// The edges into trees. They still start at steps of the old flow.
    entering: Vec<Edge>,
}

impl Assembly<'_> {
    fn add(&mut self, origin: StepId, step: Step) -> StepId {
        let id = self.flow.add_step(step);
        self.placed.insert(origin, id);
        id
    }

    /// Gives the last step.
    fn add_tree(&mut self, node: &Node) -> StepId {
        let starts: Vec<_> = node.inputs.iter().map(|input| self.start(input)).collect();
        let step = self.step(node);
        let mut last = self.add(node.piece.origin, step);
        for ((edge, is_entering), input) in starts.into_iter().zip(0..) {
            if is_entering { &mut self.entering } else { &mut self.flow.edges }.push(Edge { to: last, input, ..edge });
        }
        if let Role::Branching(steps) = &node.piece.role {
            for &step in steps {
                last = self.add(step, self.parts.flow.step(step).clone());
                for &edge in self.topology.inputs(step) {
                    self.flow.edges.push(Edge { from: self.placed[&edge.from], to: last, ..edge.clone() });
                }
            }
        }
        last
    }

    /// An edge that starts where a tree's rows leave, and whether that is outside the tree.
    fn start(&mut self, node: &Node) -> (Edge, bool) {
        if let Role::Input(edge) = &node.piece.role {
            return (edge.clone(), true);
        }
        let last = self.add_tree(node);
        (Edge::data(last, last, 0), false)
    }

    fn step(&mut self, node: &Node) -> Step {
        let (origin, operation) = (self.parts.flow.step(node.piece.origin), node.operation().clone());
        let (word, mut step) = match node.piece.role {
            Role::Added(word) => (
                word,
                Step {
                    line: origin.line,
                    engine: origin.engine.clone(),
                    flow_id: origin.flow_id.clone(),
                    ..Step::new(format!("{word} for {}", origin.name), operation)
                },
            ),
            // A merge join that now hashes is another kind of step in its tool.
            _ if operation.order() != origin.operation.order() => {
                ("", Step { operation, vendor_type: None, ..origin.clone() })
            }
            _ => ("", Step { operation, ..origin.clone() }),
        };
        let uses = self.uses.entry((node.piece.origin, word)).or_default();
        *uses += 1;
        if *uses > 1 {
            step.name = format!("{} ({uses})", step.name);
        }
        step
    }
}
