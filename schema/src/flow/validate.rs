//! The rules that every stored flow keeps, so that no analysis has to check them.

use std::collections::HashSet;
use std::fmt::Display;

use super::{ColumnId, Flow, Operation, StepId, Topology};
use crate::{Diagnostic, Expr, Limit, Literal, MAX_EXPR_DEPTH};

/// The most steps that the bodies of one flow's calls bring from other files.
pub const MAX_BORROWED_STEPS: usize = 10_000;
/// The most steps in a flow that an export puts together from several.
pub const MAX_MERGED_STEPS: usize = 20_000;
/// How deep the bodies of calls nest.
pub const MAX_CALL_DEPTH: usize = 16;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct InvalidFlow {
    pub step: Option<StepId>,
    pub message: String,
}

impl InvalidFlow {
    pub(super) fn whole(message: impl Into<String>) -> Self {
        Self { step: None, message: message.into() }
    }

    pub(super) fn at(flow: &Flow, step: StepId, problem: impl Display) -> Self {
        Self { step: Some(step), message: format!("step \"{}\" {problem}", flow.step(step).name) }
    }
}

impl Flow {
    /// Checks that the flow is within the limits and acyclic, that each step has the inputs its operation takes, that
    /// no two steps make one column, that each step reads only columns that reach it, and that all this
    /// still holds once its extracted calls are inlined.
    pub fn validate(&self) -> Result<(), InvalidFlow> {
        self.validate_within(Limit::FlowSteps.ceiling())
    }

    /// [`validate`](Self::validate), for a flow of at most this many steps.
    pub fn validate_within(&self, steps: usize) -> Result<(), InvalidFlow> {
        self.validate_nesting(0)?;
        if self.step_count() > steps {
            return Err(InvalidFlow::whole(format!("the flow has more than {steps} steps")));
        }
        self.validate_steps()
    }

    /// With those in the bodies of its calls.
    pub fn step_count(&self) -> usize {
        self.steps.len() + self.bodies().map(Self::step_count).sum::<usize>()
    }

    /// Holds a flow that is being imported to the limit on steps. Its file may call them otherwise.
    pub fn check_size(count: usize, steps: &str) -> Result<(), Diagnostic> {
        if count > Limit::FlowSteps.get() {
            Err(Limit::FlowSteps.exceeded("a flow has at most", steps))
        } else {
            Ok(())
        }
    }

    fn validate_nesting(&self, depth: usize) -> Result<(), InvalidFlow> {
        if depth > MAX_CALL_DEPTH {
            return Err(InvalidFlow::whole(format!("sub-flows nest more than {MAX_CALL_DEPTH} deep")));
        }
        self.bodies().try_for_each(|body| body.validate_nesting(depth + 1))
    }

    /// The bodies and procedures of its own calls.
    pub fn bodies(&self) -> impl Iterator<Item = &Flow> {
        self.steps.iter().filter_map(|step| match &step.operation {
            Operation::Call(call) => call.inner(),
            _ => None,
        })
    }

    fn validate_steps(&self) -> Result<(), InvalidFlow> {
        let topology = Topology::new(self)?;
        if self.edges.iter().any(|edge| edge.back && edge.carries_rows()) {
            return Err(InvalidFlow::whole("a back edge carries rows"));
        }
        let mut made = vec![false; self.columns.len()];
        for id in self.step_ids() {
            self.check_alone(id, &topology, &mut made).map_err(|problem| InvalidFlow::at(self, id, problem))?;
        }
        let outputs = topology.outputs();
        for id in self.step_ids() {
            let inputs = topology.input_columns(id, &outputs);
            self.check_reads(id, &inputs, &made).map_err(|problem| InvalidFlow::at(self, id, problem))?;
        }
        self.bodies().try_for_each(Flow::validate_steps)?;
        if self.extracted_calls().next().is_some() {
            self.inline(|call| call.extracted)?;
        }
        Ok(())
    }

    fn check_alone(&self, id: StepId, topology: &Topology<'_>, made: &mut [bool]) -> Result<(), String> {
        let operation = &self.step(id).operation;
        let inputs = topology.inputs(id);
        if inputs.iter().enumerate().any(|(port, edge)| edge.input as usize != port) {
            return Err("does not have exactly one edge on each input port".into());
        }
        let fits = match operation {
            Operation::Source { .. } => inputs.is_empty(),
            Operation::Values { columns, rows, .. } => {
                inputs.is_empty() && rows.iter().all(|row| row.len() == columns.len())
            }
            Operation::Join { .. } | Operation::Lookup { .. } => inputs.len() == 2,
            Operation::Union { columns, .. } => {
                !inputs.is_empty() && columns.iter().all(|column| column.from.len() == inputs.len())
            }
            Operation::Call(call) if call.body.is_some() && call.procedure.is_some() => {
                return Err("has both a body and a procedure".into());
            }
            Operation::Call(_) | Operation::Opaque(_) => true,
            Operation::Target(_) | Operation::Router { .. } | Operation::Pass { .. } => inputs.len() <= 1,
            _ => inputs.len() == 1,
        };
        if !fits {
            return Err(format!("has {} inputs, which does not fit what it does", inputs.len()));
        }
        if let Operation::Router { cases, .. } = operation {
            let ports: HashSet<_> = cases.iter().map(|case| Some(&case.port)).collect();
            let mut edges = topology.outgoing(id).iter().filter(|edge| edge.kind == super::EdgeKind::Data);
            if edges.any(|edge| !ports.contains(&edge.output.as_ref())) {
                return Err("has an edge on a port that is none of its cases".into());
            }
        }
        operation.expressions().into_iter().try_for_each(|(_, expr)| check_expression(expr))?;
        for column in operation.writes() {
            match made.get_mut(column.index()) {
                None => return Err(format!("makes column {}, which the flow does not list", column.0)),
                Some(true) => return Err(format!("makes column \"{}\" a second time", self.column(column).name)),
                Some(seen) => *seen = true,
            }
        }
        Ok(())
    }

    fn check_reads(&self, id: StepId, inputs: &[&[ColumnId]], made: &[bool]) -> Result<(), String> {
        let operation = &self.step(id).operation;
        let name =
            |column: ColumnId| self.columns.get(column.index()).map_or(column.0.to_string(), |it| it.name.clone());
        let mut named = operation.reads();
        match operation {
            Operation::Derive { drops, .. } | Operation::Expand { drops, .. } => named.extend(drops),
            Operation::Call(call) => named.extend(&call.drops),
            Operation::Aggregate { keys, grouping_sets, .. }
                if grouping_sets.iter().flatten().any(|key| !keys.contains(key)) =>
            {
                return Err("has a grouping set with a column that is not among its keys".into());
            }
            Operation::Union { columns, .. } => {
                for (port, input) in inputs.iter().enumerate() {
                    let input: HashSet<_> = input.iter().collect();
                    if let Some(lost) = columns.iter().filter_map(|made| made.from[port]).find(|it| !input.contains(it))
                    {
                        return Err(format!("takes column \"{}\" from an input that lacks it", name(lost)));
                    }
                }
            }
            _ => {}
        }
        let available: HashSet<_> = inputs.iter().copied().flatten().collect();
        if let Some(lost) = named.into_iter().find(|column| !available.contains(column)) {
            return Err(format!("reads column \"{}\", which does not reach it", name(lost)));
        }
        if let (Operation::Join { .. } | Operation::Lookup { .. }, [left, right]) = (operation, inputs) {
            let left: HashSet<_> = left.iter().collect();
            if let Some(twice) = right.iter().find(|column| left.contains(column)) {
                return Err(format!("has column \"{}\" on both inputs", name(*twice)));
            }
        }
        let mut outer = operation.expressions().into_iter().flat_map(|(_, expr)| expr.outer_columns());
        match outer.find(|column| made.get(column.index()) != Some(&true)) {
            Some(lost) => Err(format!("reads outer column \"{}\", which no step makes", name(lost))),
            None => Ok(()),
        }
    }
}

fn check_expression(expr: &Expr) -> Result<(), String> {
    if expr.depth() > MAX_EXPR_DEPTH {
        return Err(format!("has an expression nested more than {MAX_EXPR_DEPTH} deep"));
    }
    expr.descendants().try_for_each(|part| match part {
        Expr::Apply { operator, arguments } if !operator.accepts(arguments.len()) => {
            Err(format!("gives {} arguments to {}", arguments.len(), operator.symbol()))
        }
        Expr::Literal(Literal::Number(digits)) if !Literal::is_number(digits) => {
            Err(format!("has \"{digits}\" as a number"))
        }
        _ => Ok(()),
    })
}
