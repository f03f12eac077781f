//! Turns the trails of one pattern into matches, and settles which steps each holds.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use braid_schema::{Operation, StepId};

use super::Match;
use super::entry::Entry;
use super::graph::Graph;
use super::optype::pairs_rows;
use super::search::{Role, Search};
use crate::budget::{Budget, Spent};

#[derive(Default)]
struct Found {
    steps: BTreeSet<StepId>,
    named: BTreeSet<StepId>,
}

/// What was found before the budget ran out is kept, though it may then lack some of its steps.
pub(super) fn matches(graph: &Graph<'_>, entry: &Arc<Entry>, budget: &mut Budget<'_>) -> Vec<Match> {
    let mut found = BTreeMap::new();
    _ = gather(graph, entry, budget, &mut found)
        .and_then(|()| found.values_mut().try_for_each(|it| complete(graph, entry, &mut it.steps, budget)))
        .and_then(|()| drop_parts(&mut found, budget));
    let to_match = |(last, Found { steps, named }): (StepId, Found)| Match {
        id: format!("{}_{}", entry.name, last.0),
        entry: entry.clone(),
        anchor: named.into_iter().max_by_key(|step| graph.places[step.index()]).unwrap_or(last),
        steps: steps.into_iter().collect(),
        is_chosen: false,
        is_sub_process: false,
        parent: None,
        rivals: Vec::new(),
    };
    found.into_iter().map(to_match).collect()
}

/// Trails that end in the same step are one match.
fn gather(
    graph: &Graph<'_>,
    entry: &Entry,
    budget: &mut Budget<'_>,
    found: &mut BTreeMap<StepId, Found>,
) -> Result<(), Spent> {
    for pivot in 0..graph.vertices.len() {
        for form in &entry.forms {
            for trail in Search::at(graph, entry, form, pivot, budget)? {
                let inside =
                    trail.visits.iter().filter(|(it, role)| *role != Role::Outside && graph.step(*it).is_some());
                let inside = inside.map(|&(vertex, role)| (graph.vertices[vertex].step, role));
                let Some((last, _)) = inside.clone().max_by_key(|(step, _)| graph.places[step.index()]) else {
                    continue;
                };
                let Found { steps, named } = found.entry(last).or_default();
                steps.extend(inside.clone().map(|(step, _)| step));
                // Wildcards alone fit every part of what they fit, so all their steps count as named.
                let is_vague = trail.visits.iter().all(|(_, role)| *role != Role::Named);
                named.extend(inside.filter(|(_, role)| is_vague || *role != Role::Filler).map(|(step, _)| step));
            }
        }
    }
    Ok(())
}

fn complete(
    graph: &Graph<'_>,
    entry: &Entry,
    steps: &mut BTreeSet<StepId>,
    budget: &mut Budget<'_>,
) -> Result<(), Spent> {
    let between = between(graph, steps, budget)?;
    budget.try_spend(between.len() * entry.black_list.len())?;
    if !between.iter().any(|step| entry.black_list.iter().any(|tests| graph.passes(step.index(), tests))) {
        steps.extend(between);
    }
    for step in steps.clone() {
        budget.try_spend(1 + graph.topology.outgoing(step).len())?;
        let table = own_table(graph, step, steps, budget)?;
        steps.extend(table);
        steps.extend(own_tail(graph, step, steps));
    }
    Ok(())
}

/// The other steps that rows pass on their way from one of these to another.
fn between(graph: &Graph<'_>, steps: &BTreeSet<StepId>, budget: &mut Budget<'_>) -> Result<Vec<StepId>, Spent> {
    let place = |step: &StepId| graph.places[step.index()];
    let last = steps.iter().map(place).max().unwrap_or(0);
    let (mut after, mut pending) = (BTreeSet::new(), Vec::from_iter(steps.iter().copied()));
    while let Some(step) = pending.pop() {
        let edges = graph.topology.outgoing(step);
        budget.try_spend(1 + edges.len())?;
        let next = edges.iter().filter(|edge| edge.carries_rows()).map(|edge| edge.to);
        pending.extend(next.filter(|to| place(to) < last && !steps.contains(to) && after.insert(*to)));
    }
    let mut between = Vec::new();
    pending.extend(steps);
    while let Some(step) = pending.pop().filter(|_| !after.is_empty()) {
        budget.try_spend(graph.topology.inputs(step).len())?;
        for edge in graph.topology.inputs(step).iter().filter(|edge| after.remove(&edge.from)) {
            between.push(edge.from);
            pending.push(edge.from);
        }
    }
    Ok(between)
}

/// The steps that read a lookup's table, if they are one step with it in the file and feed only this match.
fn own_table(
    graph: &Graph<'_>,
    step: StepId,
    steps: &BTreeSet<StepId>,
    budget: &mut Budget<'_>,
) -> Result<Vec<StepId>, Spent> {
    let (flow, topology) = (graph.flow, graph.topology);
    let mut chain = Vec::new();
    let mut input = topology.inputs(step).get(1).filter(|_| pairs_rows(&flow.step(step).operation));
    while let Some(edge) = input {
        let readers = topology.outgoing(edge.from);
        budget.try_spend(readers.len())?;
        let feeds_others = readers.iter().any(|it| it.to != edge.to && !steps.contains(&it.to));
        if feeds_others || flow.step(edge.from).origin != flow.step(step).origin {
            return Ok(Vec::new());
        }
        chain.push(edge.from);
        input = match topology.inputs(edge.from) {
            [] | [_] => topology.inputs(edge.from).first(),
            _ => return Ok(Vec::new()),
        };
    }
    Ok(chain)
}

/// The step that follows within the same step of the file, if it only tidies the columns that the match gives.
fn own_tail(graph: &Graph<'_>, step: StepId, steps: &BTreeSet<StepId>) -> Option<StepId> {
    let [edge] = graph.topology.outgoing(step) else { return None };
    let (own, tail) = (graph.flow.step(step), graph.flow.step(edge.to));
    if own.origin.is_none() || own.origin != tail.origin || !edge.carries_rows() || steps.contains(&edge.to) {
        return None;
    }
    let fills_gaps = || {
        let is_lookup =
            matches!((&own.operation, &tail.operation), (Operation::Lookup { .. }, Operation::Derive { .. }));
        let table = graph.topology.inputs(step).get(1).filter(|input| is_lookup && steps.contains(&input.from));
        let found = table.map(|input| BTreeSet::from_iter(graph.flow.step(input.from).operation.writes()));
        found.is_some_and(|found| tail.operation.reads().iter().all(|column| found.contains(column)))
    };
    (matches!(graph.vertices[edge.to.index()].optype, "Project" | "Rename") || fills_gaps()).then_some(edge.to)
}

/// A pattern can lie inside itself, but a match that shares a named step with a larger one is only a part of that.
fn drop_parts(found: &mut BTreeMap<StepId, Found>, budget: &mut Budget<'_>) -> Result<(), Spent> {
    let mut naming: HashMap<StepId, Vec<StepId>> = HashMap::new();
    for (last, it) in found.iter() {
        it.named.iter().for_each(|step| naming.entry(*step).or_default().push(*last));
    }
    for last in Vec::from_iter(found.keys().copied()) {
        let part = &found[&last];
        let mut is_part = false;
        for other in part.named.iter().flat_map(|step| &naming[step]).filter(|other| **other != last) {
            budget.try_spend(part.steps.len())?;
            is_part = found.get(other).is_some_and(|whole| part.steps.is_subset(&whole.steps));
            if is_part {
                break;
            }
        }
        if is_part {
            found.remove(&last);
        }
    }
    Ok(())
}
