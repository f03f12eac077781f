//! What Kettle and Hop add to the shared [`canvas::Lowering`]: steps that name each other, connections and ports.

mod fields;

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use braid_schema::{ColumnId, DataType, Dataset, Diagnostic, Edge, Expr, Flow, SourceFile, StepId};

use super::document::Node;
use super::element::Element;
use super::scope::{Scope, is_built_in, variable};
use super::{connection, opaque, unmodelled};
use crate::Estate;
use crate::canvas::expression::TEXT;
use crate::canvas::{self, Database, Hop, Origin, Rows, Tool};
pub(super) use crate::canvas::{Outcome, Unsupported};

pub(super) type Lowering<'a> = canvas::Lowering<Kettle<'a>>;

pub(super) struct Lowered {
    pub flow: Flow,
    pub diagnostics: Vec<Diagnostic>,
    pub ports: Ports,
}

/// Where a flow meets its caller, by the index of the vendor step.
#[derive(Default)]
pub(super) struct Ports {
    pub inputs: BTreeMap<usize, (String, StepId)>,
    pub outputs: BTreeMap<usize, (String, Rows)>,
}

pub(super) struct Kettle<'a> {
    pub scope: &'a Scope<'a>,
    pub ports: Ports,
    /// The files whose names these columns are known to hold.
    pub paths: HashMap<ColumnId, Dataset>,
    /// By vendor step, the steps that it became.
    pub spans: Vec<Range<usize>>,
}

impl Tool for Kettle<'_> {
    fn file(&self) -> &SourceFile {
        self.scope.file
    }

    fn estate(&self) -> &dyn Estate {
        self.scope.estate
    }

    fn variable(name: &str) -> Expr {
        variable(name)
    }

    fn own_type(data_type: DataType) -> DataType {
        match data_type {
            DataType::Text { .. } => TEXT,
            DataType::SmallInt | DataType::Integer => DataType::BigInt,
            DataType::Real => DataType::Double,
            DataType::Decimal { .. } => DataType::Decimal { precision: None, scale: None },
            DataType::Date | DataType::Time => DataType::Timestamp,
            other => other,
        }
    }

    fn before_finding(lowering: &mut canvas::Lowering<Self>, field: &str) {
        lowering.doubt_namesakes(field);
    }

    fn on_assignment(&mut self, column: ColumnId, value: &Expr) {
        let path = match value {
            Expr::Column(source) => self.paths.get(source).cloned(),
            value => fields::template_text(value)
                .filter(|path| path.contains(['/', '\\', '.', '$']))
                .map(|path| self.scope.file_dataset(&path)),
        };
        self.paths.extend(path.map(|path| (column, path)));
    }
}

/// Runs `walk`, which lowers every vendor step, and gives the valid flow.
pub(super) fn run(
    scope: &Scope<'_>,
    walk: impl Fn(&mut Lowering<'_>) -> Result<(), Diagnostic>,
) -> Result<Lowered, Diagnostic> {
    let document = scope.document;
    let tool =
        || Kettle { scope, ports: Ports::default(), paths: HashMap::new(), spans: vec![0..0; document.nodes.len()] };
    let canvas::Lowered { flow, diagnostics, tool } = canvas::run(&document.title, tool, |lowering| {
        lowering.builder.flow.description.clone_from(&document.description);
        lowering.builder.flow.parameters.clone_from(&document.parameters);
        walk(lowering).map(|()| declare_built_ins(&mut lowering.builder.flow))
    })?;
    Ok(Lowered { flow, diagnostics, ports: tool.ports })
}

/// Makes each variable of the engine that stands in a dataset's name a parameter whose default is that variable, since
/// no flow has to set it.
fn declare_built_ins(flow: &mut Flow) {
    let operations = flow.steps.iter().map(|step| &step.operation);
    let datasets = operations.flat_map(|it| it.datasets());
    let own = datasets.flat_map(|it| it.variables());
    let inner = flow.bodies().flat_map(|body| body.parameters.keys()).map(String::as_str);
    let names: Vec<_> = own.chain(inner).filter(|name| is_built_in(name)).map(str::to_owned).collect();
    for name in names {
        let default = format!("${{{name}}}");
        flow.parameters.entry(name).or_default().get_or_insert(default);
    }
}

impl<'a> Lowering<'a> {
    /// Lowers one vendor step with `lower`, or as an opaque step if that declines.
    pub(super) fn lower_node(
        &mut self,
        index: usize,
        arrivals: Vec<(usize, Rows)>,
        receivers: Vec<usize>,
        lower: impl FnOnce(&mut Self, Element<'a>) -> Outcome,
    ) {
        let (node, first) = (&self.tool.scope.document.nodes[index], self.builder.flow.steps.len());
        let stand_in = |lowering: &mut Self| {
            lowering.tool.ports.inputs.remove(&index);
            lowering.tool.ports.outputs.remove(&index);
            opaque::lower(lowering);
        };
        if self.attempt((index, origin(node)), arrivals, receivers, |it| lower(it, node.element), stand_in) {
            unmodelled::keep(node, &mut self.builder.flow.steps[first..]);
        }
    }

    /// Marks the steps from `first` on as made by the current vendor step.
    pub(super) fn close_node(&mut self, first: usize, disabled: bool) -> Result<(), Diagnostic> {
        self.tool.spans[self.current.index] = self.claim(first, disabled)?;
        Ok(())
    }

    /// A control edge from the last step of one vendor step to the first of another.
    pub(super) fn control_edge(&self, hop: Hop) -> Edge {
        let (from, to) = (self.tool.spans[hop.from].end - 1, self.tool.spans[hop.to].start);
        Edge { output: hop.outcome.map(str::to_owned), ..Edge::control(StepId(from as u32), StepId(to as u32)) }
    }

    pub(super) fn node(&self) -> &'a Node<'a> {
        &self.tool.scope.document.nodes[self.current.index]
    }

    pub(super) fn connection(&self) -> Database {
        connection::named(self.node().element.text("connection"), self.tool.scope)
    }

    /// The table that the children `schema` and `table` name, on the step's connection.
    pub(super) fn table(&self, holder: Element<'_>) -> Result<Dataset, Unsupported> {
        let (schema, table) = (holder.text("schema|schemaname"), holder.text("table|tablename"));
        Ok(self.table_named(schema, table).ok_or("it names no table")?)
    }

    /// A table on the step's connection, unless the name is empty.
    pub(super) fn table_named(&self, schema: &str, table: &str) -> Option<Dataset> {
        self.connection().table(&self.tool.scope.expand(schema), &self.tool.scope.expand(table))
    }

    /// The rows from the vendor step of this name, if any arrive.
    pub(super) fn input_from(&mut self, name: &str) -> Option<Rows> {
        self.take_input(self.tool.scope.document.find(name)?)
    }

    /// The rows from a vendor step that must be named. There are none if its hop is switched off.
    pub(super) fn required_input(&mut self, name: &str) -> Result<Rows, Unsupported> {
        self.tool.scope.document.find(name).ok_or("it does not name its inputs")?;
        Ok(self.input_from(name).unwrap_or_else(|| self.merge(Vec::new(), true)))
    }

    /// The vendor step of this name, if an enabled hop leads to it.
    pub(super) fn receiver(&self, name: &str) -> Option<usize> {
        self.tool.scope.document.find(name).filter(|index| self.current.receivers.contains(index))
    }

    /// Sends rows to the vendor step of this name, if an enabled hop leads to it.
    pub(super) fn send(&mut self, name: &str, rows: Rows) {
        self.current.sent.extend(self.receiver(name).map(|index| (index, rows)));
    }
}

pub(super) fn origin(node: &Node<'_>) -> Origin {
    Origin {
        name: node.name.to_owned(),
        vendor_type: node.vendor_type.to_owned(),
        line: node.line,
        description: node.element.text("description").to_owned(),
        disabled: false,
    }
}
