//! Which of a job's reports tell its lineage now.
//!
//! It is the latest execution that completed and names datasets. An execution is a job event, a run, or all the runs
//! under one parent run, such as the instances of a mapped task.

use serde_json::{Map, Value, json};

use super::Report;
use super::facets::{self, JobType, Parent};
use super::report::{Datasets, EventType, Facet, Facets, Scope};

/// How many of a job's best reports are looked at.
pub const MAX_CANDIDATES: usize = 100;

/// Of two reports of one job, the greater has the better claim to tell its lineage.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Standing {
    /// 3 if it names datasets and is final, 2 if it only names some, 1 for any other run, and 0 for facets alone.
    pub rank: i32,
    /// The time of its first event, in microseconds since 1970.
    pub began: i64,
    pub key: String,
    pub execution: String,
}

impl Standing {
    pub fn of(report: &Report) -> Self {
        let tells = report.datasets().next().is_some()
            || [facets::SQL, facets::LINEAGE].iter().any(|name| report.facets.json(name).is_some());
        let processing = report.facets.get::<JobType>(facets::JOB_TYPE).and_then(|it| it.processing_type);
        let is_endless = matches!(processing.as_deref(), Some("STREAMING" | "SERVICE"));
        let rank = match report.scope {
            Scope::Facets => 0,
            Scope::Run(_) if !tells => 1,
            Scope::Run(_) if !is_endless && !report.seen.contains_key(&EventType::Complete) => 2,
            Scope::Run(_) | Scope::Declaration(_) => 3,
        };
        let parent = report.run_facets.get::<Parent>(facets::PARENT);
        let execution = parent.map_or_else(|| report.key(), |parent| format!("under {}", parent.run.run_id));
        Self { rank, began: report.began(), key: report.key(), execution }
    }
}

/// Of standings in descending order, those of the latest execution and those of the one before.
pub fn deciding(ranked: &[Standing]) -> [Vec<&Standing>; 2] {
    let peers = || ranked.iter().take(MAX_CANDIDATES).filter(|it| it.rank > 0 && it.rank == ranked[0].rank);
    let latest = peers().next().map(|it| &it.execution);
    let before = peers().map(|it| &it.execution).find(|it| Some(*it) != latest);
    [latest, before].map(|execution| peers().filter(|it| Some(&it.execution) == execution).collect())
}

/// What the reports of one subject say of it now, without what belongs to single runs.
pub(super) fn current(reports: Vec<Report>) -> Option<Report> {
    let reports = Report::merged(reports);
    let mut ranked: Vec<_> = reports.iter().map(Standing::of).collect();
    ranked.sort_by(|a, b| b.cmp(a));
    let find = |key: &str| Some(&reports[reports.binary_search_by(|report| report.key().as_str().cmp(key)).ok()?]);
    let [latest, before] = deciding(&ranked)
        .map(|standings| standings.iter().filter_map(|it| find(&it.key)).map(lasting).collect::<Vec<_>>());
    let lacks_start = |runs: &[Report]| runs.iter().any(|it| it.is_run() && !it.seen.contains_key(&EventType::Start));
    let may_grow = latest.len() < before.len() || (lacks_start(&latest) && !lacks_start(&before));
    let chosen = match (together(latest), together(before)) {
        // The rest of its events may be on their way.
        (Some(latest), Some(before)) if may_grow && covers(&before, &latest) => Some(before),
        (latest, _) => latest,
    };
    together(chosen.into_iter().chain(find(Report::FACETS_KEY).cloned()).collect())
}

fn together(reports: Vec<Report>) -> Option<Report> {
    reports.into_iter().reduce(|mut all, report| {
        all.merge(report);
        all
    })
}

/// Of a run, only what its job's flow rests on.
fn lasting(report: &Report) -> Report {
    let mut lasting = Report { run_facets: Facets::default(), ..report.clone() };
    if !report.is_run() {
        return lasting;
    }
    keep(&mut lasting.facets, facets::OF_JOB);
    for dataset in lasting.inputs.values_mut().chain(lasting.outputs.values_mut()) {
        keep(&mut dataset.facets, facets::OF_DATASET);
    }
    if let Some(parent) = report.run_facets.get::<Parent>(facets::PARENT) {
        let facet =
            Facet { stamp: report.run_facets.0[facets::PARENT].stamp, json: Some(json!(parent.job).to_string()) };
        lasting.facets.0.insert(facets::PARENT_JOB.to_owned(), facet);
    }
    lasting
}

/// Who produced a facet changes with each release of a client, so that goes too.
fn keep(facets: &mut Facets, names: &[&str]) {
    facets.0.retain(|name, _| names.contains(&name.as_str()));
    for json in facets.0.values_mut().filter_map(|facet| facet.json.as_mut()) {
        if let Ok(mut fields) = braid_schema::json::parse::<Map<String, Value>>(json) {
            fields.retain(|name, _| !name.starts_with('_'));
            *json = Value::Object(fields).to_string();
        }
    }
}

/// Whether the whole says all that the part says of its datasets.
fn covers(whole: &Report, part: &Report) -> bool {
    let holds = |whole: &Datasets, part: &Datasets| {
        part.iter().all(|(name, part)| {
            let agrees = |whole: &Facets| part.facets.0.keys().all(|name| whole.json(name) == part.facets.json(name));
            whole.get(name).is_some_and(|whole| agrees(&whole.facets))
        })
    };
    holds(&whole.inputs, &part.inputs) && holds(&whole.outputs, &part.outputs)
}
