//! Clusters of duplicates with their differences, and the scaffolding that only makes flows look alike.

use std::cmp::Reverse;
use std::sync::Arc;

use braid_schema::StepKind;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::census::Census;
use super::words::{counted, number};
use super::{Budget, Highlight, Topic};
use crate::Cancel;
use crate::similarity::duplicates::{self, ClusterKind, Duplicates, Profile, Scope};
use crate::similarity::{Algorithm, ComparisonGraph, Mode, compare, explain};

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Cluster {
    #[serde(serialize_with = "super::in_upper_case")]
    pub kind: ClusterKind,
    /// Tests are compared only with tests.
    pub is_test: bool,
    /// Where the constants and tables stand in which the members differ, if that is all.
    pub parameters: Vec<String>,
    /// The representative first.
    pub members: Vec<ClusterMember>,
}

#[derive(Debug, Clone, Serialize)]
pub struct ClusterMember {
    pub flow: Arc<str>,
    /// Its value of each parameter, or what sets a near-copy apart from the representative. `None` past the budget.
    pub differences: Option<Vec<String>>,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Template {
    pub folder: String,
    pub flows: Vec<Arc<str>>,
    /// The names of its steps in one of the flows.
    pub steps: Vec<String>,
    /// What that flow calls and at least as many flows call too, each with their number.
    pub shared_calls: Vec<String>,
}

#[derive(Default)]
pub(super) struct Copies {
    /// Those of production first, then by kind, and the largest first.
    pub clusters: Vec<Cluster>,
    pub templates: Vec<Template>,
    pub cuts: Vec<Highlight>,
}

pub(super) fn find(census: &Census<'_>, budget: Budget, cancel: &Cancel) -> Copies {
    let (production, tests) = rayon::join(|| index(census, false, cancel), || index(census, true, cancel));
    let [found, of_tests] = [&production, &tests].map(|index| index.clusters(Scope::default(), cancel));
    let is_truncated = found.truncated || of_tests.truncated;
    let all = found.clusters.iter().map(|it| (it, false)).chain(of_tests.clusters.iter().map(|it| (it, true)));
    let (mut room, mut unexplained) = (budget.explained_flows, 0);
    let allotted = all.map(|(cluster, is_test)| {
        let wanted = if cluster.kind == ClusterKind::Exact { 0 } else { cluster.members.len() };
        // A table of parameters is of a whole cluster, and one member alone differs from nothing.
        let granted =
            if wanted <= room || (cluster.kind == ClusterKind::Near && room > 1) { wanted.min(room) } else { 0 };
        (room, unexplained) = (room - granted, unexplained + wanted - granted);
        (cluster, is_test, granted)
    });
    let allotted: Vec<_> = allotted.collect();
    let clusters =
        allotted.into_par_iter().map(|(it, is_test, granted)| spell_out(census, it, is_test, granted, cancel));
    let cuts = [
        is_truncated.then(|| {
            "The search for some pairs of flows ended at its budget, so near-copies may be missing.".to_owned()
        }),
        (unexplained > 0).then(|| {
            let explained = number(budget.explained_flows - room);
            format!(
                "Differences are spelled out for {explained} members of clusters, and not for {}.",
                number(unexplained)
            )
        }),
    ];
    Copies {
        clusters: clusters.collect(),
        templates: templates(census, &production),
        cuts: cuts.into_iter().flatten().map(|text| Highlight { topic: Topic::Duplicates, text }).collect(),
    }
}

fn index(census: &Census<'_>, of_tests: bool, cancel: &Cancel) -> Duplicates {
    let flows = census.flows.par_iter().filter(|flow| flow.is_test == of_tests && !cancel.is_cancelled());
    // Flows that do nothing are all alike, and no copies for that.
    let flows = flows.filter(|flow| flow.flow.steps.iter().any(|step| step.kind() != StepKind::Pass));
    let profiles: Vec<_> = flows.map(|flow| (flow.name.clone(), Profile::of(&flow.flow, Mode::Full))).collect();
    let mut index = Duplicates::default();
    profiles.into_iter().for_each(|(name, profile)| index.insert(name, profile));
    index.settle(cancel);
    index
}

/// The differences of the first `granted` members.
fn spell_out(
    census: &Census<'_>,
    found: &duplicates::Cluster,
    is_test: bool,
    granted: usize,
    cancel: &Cancel,
) -> Cluster {
    let flows = found.members[..granted].iter().filter_map(|member| census.position(&member.name));
    let flows: Vec<_> = flows.map(|flow| &*census.flows[flow].flow).collect();
    let (mut parameters, mut differences) = (Vec::new(), Vec::new());
    match found.kind {
        ClusterKind::Exact => differences = vec![Vec::new(); found.members.len()],
        _ if flows.is_empty() => {}
        ClusterKind::Parameters => {
            let table = duplicates::parameters(&flows, Mode::Full).unwrap_or_default();
            differences = (0..granted).map(|flow| table.iter().map(|it| it.values[flow].clone()).collect()).collect();
            parameters = table.iter().map(|parameter| parameter.places.join("; ")).collect();
        }
        ClusterKind::Near => {
            let here = ComparisonGraph::of(flows[0]);
            let explained = flows.par_iter().enumerate().map(|(position, flow)| {
                if found.members[position].kind == ClusterKind::Exact {
                    return Vec::new();
                }
                let there = ComparisonGraph::of(flow);
                let explanation = explain(&here, &there, &compare(&here, &there, Algorithm::Auto, cancel));
                // The first line only counts steps.
                explanation.to_string().lines().skip(1).map(str::to_owned).collect()
            });
            differences = explained.collect();
        }
    }
    let mut differences = differences.into_iter();
    let members =
        found.members.iter().map(|it| ClusterMember { flow: it.name.clone(), differences: differences.next() });
    Cluster { kind: found.kind, is_test, parameters, members: members.collect() }
}

fn templates(census: &Census<'_>, index: &Duplicates) -> Vec<Template> {
    let callers = census.callees();
    let templates = index.templates().into_iter().filter_map(|template| {
        let example = &census.flows[census.position(&template.example)?];
        let mut steps: Vec<_> = template.steps(&example.flow).into_iter().map(|step| step.name).collect();
        let mut seen = FxHashSet::default();
        steps.retain(|name| seen.insert(name.clone()));
        let mut shared: Vec<_> =
            example.references.calls.iter().map(|it| (Reverse(callers[&*it.name]), &it.name)).collect();
        shared.retain(|(callers, _)| callers.0 >= template.flows.len());
        shared.sort();
        let shared =
            shared.iter().map(|(callers, name)| format!("{} ({})", census.names.get(name), counted(callers.0, "flow")));
        Some(Template { shared_calls: shared.collect(), folder: template.folder, flows: template.flows, steps })
    });
    templates.collect()
}
