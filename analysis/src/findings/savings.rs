//! How many steps could go: by retiring flows, dropping exact copies, extracting fragments and merging flows.
//!
//! Each way works on what those before it have left, so the four add up.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::census::Census;
use super::words::number;
use super::{Budget, Cluster, Highlight, Place, StepShares, Topic};
use crate::Cancel;
use crate::consolidation::{MultiFlow, Requirement, Saving, SavingsFinder};
use crate::refactoring::{CandidateEntry, CandidateIndex, Planned};
use crate::similarity::duplicates::ClusterKind;

/// A fragment to turn into a subflow. No two share a step.
#[derive(Debug, Clone, Serialize)]
pub struct Refactoring {
    /// The names of its steps in the first place.
    pub steps: Vec<String>,
    pub saving: usize,
    pub parameters: usize,
    /// The first step of each occurrence.
    pub places: Vec<Place>,
}

/// Flows that do some of the same work.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Merge {
    pub flows: Vec<Arc<str>>,
    pub shared_steps: usize,
    pub saved_steps: usize,
    /// Of the estimated time of running each once, from 0 to 1.
    pub saved_time_share: f64,
    /// No refactoring touches its flows, so its steps count towards the total.
    pub counted: bool,
    /// What the shared steps read.
    pub sources: Vec<String>,
    pub obstacles: Vec<String>,
}

pub(super) struct Savings {
    pub steps: StepShares,
    pub refactorings: Vec<Refactoring>,
    pub merges: Vec<Merge>,
    pub cuts: Vec<Highlight>,
}

pub(super) fn find(
    census: &Census<'_>,
    is_retired: &[bool],
    clusters: &[Cluster],
    budget: Budget,
    cancel: &Cancel,
) -> Savings {
    let size = |flow: &usize| census.flows[*flow].flow.steps.len();
    let exact = clusters.iter().filter(|cluster| cluster.kind == ClusterKind::Exact && !cluster.is_test);
    let copies = exact.flat_map(|cluster| {
        let flows = cluster.members.iter().filter_map(|member| census.position(&member.flow));
        flows.filter(|flow| !is_retired[*flow]).skip(1)
    });
    let copies: BTreeSet<_> = copies.collect();
    let (retired, kept): (Vec<_>, Vec<_>) = census.production().map(|it| it.0).partition(|flow| is_retired[*flow]);
    let left: Vec<_> = kept.iter().copied().filter(|flow| !copies.contains(flow)).collect();
    let mut spent = 0;
    let beyond = left.iter().position(|flow| {
        spent += size(flow);
        spent > budget.searched_steps
    });
    let searched = &left[..beyond.map_or(left.len(), |last| last + 1)];

    let ((refactorings, is_truncated), found) =
        rayon::join(|| refactorings(census, searched, budget, cancel), || merges(census, searched, cancel));
    let refactored: FxHashSet<_> = refactorings.iter().flat_map(|it| &it.places).map(|place| &place.flow).collect();
    let mut merges: Vec<_> = found.iter().map(|saving| merge(census, saving, &refactored)).collect();
    merges.sort_by_key(|merge| std::cmp::Reverse(merge.saved_steps));

    let mut cuts = Vec::new();
    if searched.len() < left.len() {
        for (topic, what) in [(Topic::Refactoring, "fragments to extract"), (Topic::Merges, "work to merge")] {
            let [searched, all] = [searched.len(), left.len()].map(number);
            cuts.push(Highlight {
                topic,
                text: format!("Only the first {searched} of {all} flows by name were searched for {what}."),
            });
        }
    }
    cuts.extend(is_truncated.then(|| Highlight {
        topic: Topic::Refactoring,
        text: "The search for fragments ended at its limit, so some may be missing.".to_owned(),
    }));
    let steps = StepShares {
        total: retired.iter().chain(&kept).map(size).sum(),
        retired: retired.iter().map(size).sum(),
        copies: copies.iter().map(size).sum(),
        refactored: refactorings.iter().map(|it| it.saving).sum(),
        merged: merges.iter().filter(|it| it.counted).map(|it| it.saved_steps).sum(),
    };
    Savings { steps, refactorings, merges, cuts }
}

/// The plan with its largest savings first, and whether a limit cut it short.
fn refactorings(census: &Census<'_>, flows: &[usize], budget: Budget, cancel: &Cancel) -> (Vec<Refactoring>, bool) {
    let entries: Vec<_> = flows.par_iter().map(|flow| CandidateEntry::new(census.flows[*flow].flow.clone())).collect();
    let mut index = if budget.is_hasty { CandidateIndex::hasty() } else { CandidateIndex::default() };
    flows.iter().zip(entries).for_each(|(flow, entry)| index.insert(census.flows[*flow].name.clone(), entry));
    let candidates = index.candidates(cancel);
    let described = candidates.plan.iter().filter_map(|Planned { candidate, occurrences, saving, .. }| {
        let occurrences = occurrences.iter().map(|position| {
            let occurrence = &candidate.occurrences[*position];
            let flow = &census.flows[census.position(&occurrence.flow)?];
            let steps: BTreeSet<_> = occurrence.steps.iter().collect();
            Some((flow, steps.into_iter().map(|id| flow.flow.step(*id)).collect::<Vec<_>>()))
        });
        let occurrences: Vec<_> = occurrences.collect::<Option<_>>()?;
        let mut seen = FxHashSet::default();
        let names = occurrences.first()?.1.iter().map(|step| step.name_in_file()).filter(|name| seen.insert(*name));
        let steps = names.map(str::to_owned).collect();
        let mut places: Vec<_> = occurrences.iter().map(|(flow, steps)| Place::of(&flow.name, steps[0])).collect();
        places.sort();
        Some(Refactoring { steps, saving: *saving, parameters: candidate.parameter_count, places })
    });
    let mut plan: Vec<_> = described.collect();
    plan.sort_by_key(|it| std::cmp::Reverse(it.saving));
    (plan, candidates.truncated)
}

fn merges(census: &Census<'_>, flows: &[usize], cancel: &Cancel) -> Vec<Arc<Saving>> {
    let prepare =
        |flow: &usize| Requirement::prepare(census.flows[*flow].name.clone(), census.flows[*flow].flow.clone());
    let requirements: Vec<_> = surroundings(census, flows).par_iter().map(prepare).collect();
    let mut estate = MultiFlow::default();
    requirements.into_iter().filter(|it| !it.flow().subflow).for_each(|requirement| estate.insert(requirement));
    let is_wanted = |name: &str| census.position(name).is_some_and(|flow| flows.binary_search(&flow).is_ok());
    SavingsFinder::default().find_among(&estate, &is_wanted, &census.estate.run_time, cancel).unwrap_or_default()
}

/// These flows and all that can stand in the way of merging them: their callers and their suppliers, near or far.
fn surroundings(census: &Census<'_>, flows: &[usize]) -> BTreeSet<usize> {
    let (mut found, mut followed, mut pending) = (BTreeSet::new(), BTreeSet::new(), flows.to_vec());
    while let Some(flow) = pending.pop() {
        if found.insert(flow) {
            let reads = census.flows[flow].reads.iter().filter(|dataset| followed.insert(*dataset));
            pending.extend(reads.flat_map(|dataset| &census.datasets[dataset].writers));
            pending.extend(census.callers(flow));
        }
    }
    found
}

fn merge(census: &Census<'_>, saving: &Saving, refactored: &FxHashSet<&Arc<str>>) -> Merge {
    // An obstacle names flows in full and in quotes.
    let shortened = |text: String| text.split('"').map(|part| census.names.get(part)).collect::<Vec<_>>().join("\"");
    let share = saving.saved_seconds() / saving.seconds.separate;
    Merge {
        flows: saving.flows.clone(),
        shared_steps: saving.shared_steps,
        saved_steps: saving.saved_steps(),
        saved_time_share: if share > 0.0 { (share * 100.0).round() / 100.0 } else { 0.0 },
        counted: !saving.flows.iter().any(|flow| refactored.contains(flow)),
        sources: saving.shared_sources.iter().map(ToString::to_string).collect(),
        obstacles: saving.obstacles.iter().map(|obstacle| shortened(obstacle.to_string())).collect(),
    }
}
