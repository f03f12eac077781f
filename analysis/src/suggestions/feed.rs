//! Finds the open ends whose rows have the columns that a subflow takes.

use std::collections::BTreeMap;

use braid_schema::{Column, ColumnId, DataType, Operation, StepId};
use rustc_hash::FxHashMap;

use super::budget::{Budget, upstream};
use super::draft::Draft;
use super::subflow::{Subflow, quoted};
use super::{ColumnMatch, Fit, SubflowFit};

/// The columns of an open end, by name in lower case.
type Columns<'a> = FxHashMap<String, &'a Column>;

pub(super) fn fits(subflow: &Subflow<'_>, draft: &Draft<'_>, budget: &mut Budget<'_>) -> Vec<SubflowFit> {
    let made = subflow.work().into_iter().flat_map(|step| subflow.flow.step(step).operation.writes());
    let made: Vec<_> = made.map(|column| subflow.flow.column(column).name.to_lowercase()).collect();
    let mut fits = Vec::new();
    for &end in &draft.ends {
        let columns = &draft.outputs[end.index()];
        if !budget.spend(columns.len() + subflow.flow.columns.len()) {
            break;
        }
        let columns: Columns<'_> =
            columns.iter().map(|column| draft.flow.column(*column)).map(|it| (it.name.to_lowercase(), it)).collect();
        let has_results = !made.is_empty() && made.iter().all(|name| columns.contains_key(name));
        let ports = subflow.inputs().filter_map(|(port, taken)| Some((port, bind(subflow, port, taken, &columns)?)));
        let best = ports.max_by_key(|(_, inputs)| inputs.len());
        if let Some((port, inputs)) = best.filter(|_| !has_results && !is_called_before(subflow, draft, end, budget)) {
            let certain = inputs.iter().all(|input| input.draft.is_some());
            let reason = reason(subflow, port, &inputs, &draft.flow.step(end).name);
            fits.push(SubflowFit { inputs, certain, ..subflow.fit(Fit::Follows, vec![end], &BTreeMap::new(), reason) });
        }
    }
    fits
}

/// A column for each that a port takes: one of its name, or of a name that some caller passes for it. Unknown columns
/// may hold the others, but at least one must be known.
fn bind(subflow: &Subflow<'_>, port: &str, taken: &[ColumnId], columns: &Columns<'_>) -> Option<Vec<ColumnMatch>> {
    let mut inputs = Vec::new();
    for wanted in taken.iter().map(|column| subflow.flow.column(*column)).filter(|column| !column.is_wildcard()) {
        let passed = subflow.calls.iter().flat_map(|(caller, call)| {
            let bindings =
                call.inputs.iter().filter(|it| it.port == port && it.name.eq_ignore_ascii_case(&wanted.name));
            bindings.map(|binding| &caller.column(binding.column).name)
        });
        let found = [&wanted.name].into_iter().chain(passed).find_map(|name| columns.get(&name.to_lowercase()));
        let fits = match found {
            Some(found) => are_compatible(wanted, found),
            None => columns.contains_key(Column::WILDCARD),
        };
        fits.then_some(())?;
        inputs.push(ColumnMatch { subflow: wanted.name.clone(), draft: found.map(|found| found.name.clone()) });
    }
    inputs.iter().any(|input| input.draft.is_some()).then_some(inputs)
}

/// Dates do not stand in for numbers or truth values. Text goes with all, since tools declare it for want of a type.
fn are_compatible(wanted: &Column, found: &Column) -> bool {
    let family = |column: &Column| match column.data_type.as_ref()? {
        DataType::Text { .. } | DataType::Other(_) => None,
        DataType::Date | DataType::Time | DataType::Timestamp => Some("time"),
        DataType::Binary => Some("binary"),
        _ => Some("number"),
    };
    family(wanted).zip(family(found)).is_none_or(|(wanted, found)| wanted == found)
}

fn is_called_before(subflow: &Subflow<'_>, draft: &Draft<'_>, end: StepId, budget: &mut Budget<'_>) -> bool {
    let is_call = |step: &StepId| matches!(&draft.flow.step(*step).operation, Operation::Call(call) if call.callee == **subflow.name);
    upstream(&draft.topology, end, budget).iter().any(is_call)
}

fn reason(subflow: &Subflow<'_>, port: &str, inputs: &[ColumnMatch], end: &str) -> String {
    let names = |known| quoted(inputs.iter().filter(|it| it.draft.is_some() == known).map(|it| it.subflow.as_str()));
    let mut reason = format!("It takes {}, which the rows of \"{end}\" have.", names(true));
    if !names(false).is_empty() {
        reason += &format!(" It also takes {}, which may be among their unknown columns.", names(false));
    }
    let others = quoted(subflow.inputs().map(|(other, _)| other).filter(|other| *other != port));
    if !others.is_empty() {
        reason += &format!(" It needs rows at {others} too.");
    }
    reason
}
