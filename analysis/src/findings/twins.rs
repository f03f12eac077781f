//! Flows that fill the same table and that a job runs only instead of each other, as a full and an incremental load.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use super::census::{Census, holds_data};
use crate::consolidation::Branches;

/// A table with more writers than this is a log, and its writers are no twins for it.
const MAX_WRITERS: usize = 16;

#[derive(Debug, Clone, Serialize)]
pub struct Twins {
    /// The flow that decides between them.
    pub job: Arc<str>,
    pub flows: Vec<Arc<str>>,
    /// What both fill.
    pub datasets: Vec<String>,
}

/// By job.
pub(super) fn find(census: &Census<'_>) -> Vec<Twins> {
    let (positions, named): (Vec<_>, Vec<_>) = census.production().map(|(at, it)| (at, (&*it.name, &*it.flow))).unzip();
    let branches = Branches::of(&named);
    let mut pairs = BTreeMap::<_, Vec<_>>::new();
    for users in census.datasets.values().filter(|it| holds_data(&it.dataset) && it.fillers.len() <= MAX_WRITERS) {
        let fillers = users.fillers.iter().filter_map(|flow| positions.binary_search(flow).ok());
        let fillers: Vec<_> = fillers.filter(|flow| branches.holds(*flow)).collect();
        for (index, &here) in fillers.iter().enumerate() {
            for &there in &fillers[index + 1..] {
                if let Some(job) = branches.opposing(here, there) {
                    pairs.entry([job, here, there]).or_default().push(users.dataset.to_string());
                }
            }
        }
    }
    let twins = pairs.into_iter().map(|(flows, datasets)| {
        let [job, here, there] = flows.map(|flow| census.flows[positions[flow]].name.clone());
        Twins { job, flows: vec![here, there], datasets }
    });
    twins.collect()
}
