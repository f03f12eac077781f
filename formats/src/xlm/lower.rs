//! A design as a flow: its nodes in order, each joined to the rows that reach it.

use std::collections::{BTreeMap, HashSet};

use braid_schema::{
    Assignment, Column, ColumnId, Diagnostic, Edge, EdgeKind, Expr, Flow, FlowBuilder, Opaque, Operation, SetOperator,
    Step, StepId, Stream, UnionColumn,
};
use petgraph::graph::DiGraph;

use super::parameter;
use super::read::{Design, Node};
use super::scope::{Members, Rows, Scope};

pub(super) fn flow(design: &Design<'_>, stem: &str, diagnostics: &mut Vec<Diagnostic>) -> Result<Flow, Diagnostic> {
    let mut builder = FlowBuilder::new(if design.name.is_empty() { stem } else { design.name });
    builder.flow.description = design.description.to_owned();
    builder.flow.parameters = design.parameters.clone();
    let (mut incoming, mut ports) = (vec![Vec::new(); design.nodes.len()], vec![Vec::new(); design.nodes.len()]);
    let port = |edge: &Edge| match design.nodes[edge.from.index()].is("Router") && edge.kind == EdgeKind::Data {
        true => edge.output.clone().or_else(|| Some(design.nodes[edge.to.index()].name.trim().to_owned())),
        false => edge.output.clone(),
    };
    for edge in design.edges.iter().filter(|edge| edge.carries_rows()) {
        incoming[edge.to.index()].push(edge);
        ports[edge.from.index()].extend((edge.kind == EdgeKind::Data).then(|| port(edge).unwrap_or_default()));
    }
    let mut members = Members::new();
    let mut lowered: BTreeMap<usize, Finished> = BTreeMap::new();
    for position in order(design)? {
        let arriving = |edge: &&Edge| {
            let from = &lowered[&edge.from.index()];
            let columns = if edge.kind == EdgeKind::Error { &from.rejected } else { &from.columns };
            Rows { stream: Stream { step: from.last, output: port(edge), kind: edge.kind }, columns: columns.clone() }
        };
        let inputs = incoming[position].iter().map(arriving).collect();
        let node = &design.nodes[position];
        let lowering = Lowering::new(node, &ports[position], inputs, &mut builder, &mut members, diagnostics);
        lowered.insert(position, lowering.finish());
    }
    let between_steps = |edge: &Edge| Edge {
        from: lowered[&edge.from.index()].last,
        to: lowered[&edge.to.index()].last,
        ..edge.clone()
    };
    builder.flow.edges.extend(design.edges.iter().filter(|edge| !edge.carries_rows()).map(between_steps));
    builder.flow.disabled_edges.extend(design.disabled_edges.iter().map(between_steps));
    builder.finish().map_err(|error| Diagnostic::error("INVALID_FLOW", error.to_string()))
}

/// The file's own order, if that has each node after those that lead to it.
fn order(design: &Design<'_>) -> Result<Vec<usize>, Diagnostic> {
    let edges = || design.edges.iter().filter(|edge| !edge.back);
    if edges().all(|edge| edge.from < edge.to) {
        return Ok((0..design.nodes.len()).collect());
    }
    let mut graph = DiGraph::<(), ()>::new();
    design.nodes.iter().for_each(|_| _ = graph.add_node(()));
    graph.extend_with_edges(edges().map(|edge| (edge.from.0, edge.to.0)));
    match petgraph::algo::toposort(&graph, None) {
        Ok(order) => Ok(order.into_iter().map(|node| node.index()).collect()),
        Err(cycle) => {
            let node = &design.nodes[cycle.node_id().index()];
            let message = format!("node \"{}\" is on a cycle, and rows cannot flow in a circle", node.name);
            Err(Diagnostic::error("CYCLE", message).at_line(node.line).in_step(node.name))
        }
    }
}

impl Node<'_> {
    pub(super) fn is(&self, optype: &str) -> bool {
        self.optype.eq_ignore_ascii_case(optype)
    }
}

struct Finished {
    last: StepId,
    columns: Vec<(String, ColumnId)>,
    /// The columns of the rows that it rejects.
    rejected: Vec<(String, ColumnId)>,
}

/// One node on its way to becoming steps.
pub(super) struct Lowering<'a> {
    pub node: &'a Node<'a>,
    /// The port of each edge on which its rows leave.
    pub ports: &'a [String],
    pub inputs: Vec<Rows>,
    pub scope: Scope,
    pub builder: &'a mut FlowBuilder,
    pub members: &'a mut Members,
    /// The names of the columns that it makes.
    pub made: Vec<(String, ColumnId)>,
    /// For each parameter, whether its meaning has been taken.
    pub understood: Vec<bool>,
    /// Why its steps do not say all that it does.
    pub doubts: Vec<String>,
    diagnostics: &'a mut Vec<Diagnostic>,
}

impl<'a> Lowering<'a> {
    fn new(
        node: &'a Node<'a>,
        ports: &'a [String],
        inputs: Vec<Rows>,
        builder: &'a mut FlowBuilder,
        members: &'a mut Members,
        diagnostics: &'a mut Vec<Diagnostic>,
    ) -> Self {
        let (scope, understood) = (Scope::new(&inputs, builder), vec![false; node.parameters.len()]);
        Self {
            node,
            ports,
            inputs,
            scope,
            builder,
            members,
            made: Vec::new(),
            understood,
            doubts: Vec::new(),
            diagnostics,
        }
    }

    fn finish(mut self) -> Finished {
        let node = self.node;
        let operation = self.operation();
        let unused = node.parameters.iter().zip(&self.understood).find(|(_, understood)| !**understood);
        // A parameter that is not understood may change anything that the node does.
        let operation = match (operation, unused) {
            (Ok(operation), Some((parameter, _)))
                if matches!(operation, Operation::Source { .. } | Operation::Target(_)) =>
            {
                self.doubts.push(format!("its parameter \"{}\" is not understood", parameter.kind));
                Ok(operation)
            }
            (Ok(_), Some((parameter, _))) => Err(format!("its parameter \"{}\" is not understood", parameter.kind)),
            (operation, _) => operation,
        };
        let (operation, code, problem) = match operation {
            Ok(operation) => (operation, "UNKNOWN_EXPRESSION", self.doubts.join(", and ")),
            Err(reason) => (self.opaque(), "OPAQUE_STEP", format!("it is kept as an opaque step: {reason}")),
        };
        if !problem.is_empty() {
            let message = format!("{} \"{}\": {problem}", node.optype, node.name);
            self.diagnostics
                .push(Diagnostic::warning(code, message.trim_start()).at_line(node.line).in_step(node.name));
        }
        let inputs = std::mem::take(&mut self.inputs);
        let rejected = inputs.first().map(|rows| rows.columns.clone()).unwrap_or_default();
        let Rows { stream, columns } = self.add(operation, inputs);
        Finished { last: stream.step, columns, rejected }
    }

    fn opaque(&mut self) -> Operation {
        self.made.clear();
        let mut opaque = Opaque::default();
        for parameter in &self.node.parameters {
            match parameter.kind {
                "reads" => opaque.reads.push(parameter::dataset(parameter)),
                "writes" => opaque.writes.push(parameter::dataset(parameter)),
                kind => {
                    let setting = opaque.settings.entry(kind.to_owned()).or_default();
                    *setting += if setting.is_empty() { "" } else { "; " };
                    *setting += &parameter.text();
                }
            }
        }
        if self.node.optype.to_lowercase().ends_with("input") {
            opaque.reads.push(self.dataset());
        }
        opaque.adds = self.new_outputs();
        if self.node.outputs.is_empty() && !self.ports.is_empty() {
            opaque.adds.push(self.make(Column::WILDCARD, None));
        }
        Operation::Opaque(opaque)
    }

    /// Makes the attributes of the output schema that no input has.
    pub(super) fn new_outputs(&mut self) -> Vec<ColumnId> {
        let arriving = self.inputs.iter().flat_map(|rows| &rows.columns).chain(&self.made).map(|it| it.0.as_str());
        let declared = if self.has_wildcard() { &self.node.inputs[..] } else { &[] };
        let mut known: HashSet<_> = arriving.chain(declared.iter().map(|it| it.name)).map(str::to_lowercase).collect();
        let outputs = self.node.outputs.iter().filter(|it| known.insert(it.name.to_lowercase()));
        outputs.map(|it| self.make(it.name, Some(&it.column))).collect()
    }

    pub(super) fn has_wildcard(&self) -> bool {
        self.inputs.iter().flat_map(|rows| &rows.columns).any(|it| self.builder.flow.column(it.1).is_wildcard())
    }

    /// A new column, described by the output schema if that lists it.
    pub(super) fn make(&mut self, name: &str, described: Option<&Column>) -> ColumnId {
        let listed = || self.node.outputs.iter().find(|it| it.name == name).map(|it| &it.column);
        let column =
            self.builder.flow.add_column(described.or_else(listed).cloned().unwrap_or_else(|| Column::named(name)));
        self.made.push((name.to_owned(), column));
        column
    }

    /// Adds a step of this node.
    pub(super) fn add(&mut self, operation: Operation, inputs: Vec<Rows>) -> Rows {
        let node = self.node;
        let arriving: Vec<Vec<_>> = inputs.iter().map(|rows| rows.columns.iter().map(|it| it.1).collect()).collect();
        let output = operation.output(&arriving.iter().map(Vec::as_slice).collect::<Vec<_>>());
        let known = inputs.iter().flat_map(|rows| &rows.columns).chain(&self.made);
        let names: BTreeMap<_, _> = known.map(|(name, column)| (*column, name.clone())).collect();
        let name = |column| names.get(&column).unwrap_or(&self.builder.flow.column(column).name).clone();
        let columns = output.into_iter().map(|column| (name(column), column)).collect();
        let is_named_apart = matches!(operation, Operation::Opaque(_)) && node.is("UserDefinedFunction");
        let vendor_type =
            if is_named_apart && !node.implementation.is_empty() { node.implementation } else { node.optype };
        let step = Step {
            origin: Some(node.name.to_owned()),
            vendor_type: Some(vendor_type.to_owned()).filter(|it| !it.is_empty()),
            engine: Some(node.engine.to_owned()).filter(|it| !it.is_empty()),
            flow_id: Some(node.flow_id.to_owned()).filter(|it| !it.is_empty()),
            description: node.description.to_owned(),
            line: Some(node.line),
            disabled: node.disabled,
            ..Step::new(node.name, operation)
        };
        self.made.clear();
        Rows { stream: self.builder.add(step, inputs.into_iter().map(|rows| rows.stream)).into(), columns }
    }

    /// Puts a step between the inputs and what the node goes on to do.
    pub(super) fn prepend(&mut self, operation: Operation) {
        let inputs = std::mem::take(&mut self.inputs);
        self.inputs = vec![self.add(operation, inputs)];
        self.scope = Scope::new(&self.inputs, self.builder);
    }

    /// All the rows of all inputs, with the columns matched by name.
    pub(super) fn union_by_name(&mut self) -> Operation {
        let mut seen = HashSet::new();
        let names = self.inputs.iter().flat_map(|rows| &rows.columns).map(|(name, _)| name.clone());
        let names: Vec<_> = names.filter(|name| seen.insert(name.to_lowercase())).collect();
        let scopes: Vec<_> = self.inputs.chunks(1).map(|rows| Scope::new(rows, self.builder)).collect();
        let column = |name: String| {
            let from = scopes
                .iter()
                .map(|scope| scope.find(&name, None, self.builder, self.members).first().copied())
                .collect();
            UnionColumn { column: self.make(&name, None), from }
        };
        Operation::Union { operator: SetOperator::UnionAll, columns: names.into_iter().map(column).collect() }
    }

    /// Gives the second input columns of its own, if it may share any with the first.
    pub(super) fn separate_inputs(&mut self) {
        let [left, right] = &self.inputs[..] else { return };
        let family = |column: &(String, ColumnId)| *self.members.get(&column.1).unwrap_or(&column.1);
        let ours: HashSet<_> = left.columns.iter().map(family).collect();
        if !right.columns.iter().any(|column| ours.contains(&family(column))) {
            return;
        }
        let right = self.inputs.remove(1);
        let copy = |(name, from): &(String, ColumnId)| {
            let described = self.builder.flow.column(*from).clone();
            Assignment { column: self.make(name, Some(&described)), value: Expr::Column(*from) }
        };
        let assignments = right.columns.iter().map(copy).collect();
        let drops = right.columns.iter().map(|it| it.1).collect();
        let copied = self.add(Operation::Derive { assignments, drops }, vec![right]);
        self.inputs.push(copied);
        self.scope.replace_columns(Scope::new(&self.inputs, self.builder));
    }
}
