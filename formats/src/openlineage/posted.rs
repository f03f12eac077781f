//! Events that are posted, and the file that stands for each of their jobs and datasets.

use braid_schema::json::Extent;
use braid_schema::{Format, SourceFile};
use serde_json::{Value, json};

use super::current::current;
use super::report::{Datasets, Facets};
use super::{Malformed, Name, Report, Subject, event, facets, file};
use crate::MAX_PATH_BYTES;
use crate::secrets;

const JOB_FOLDER: &str = "openlineage-jobs";
const DATASET_FOLDER: &str = "openlineage-datasets";
/// Indenting makes a text grow with its depth times its values. Past this a file is written on one line.
const MAX_INDENTS: usize = 30_000_000;

/// The reports of one event, without its secrets.
pub fn event(text: &str) -> Result<Vec<Report>, Malformed> {
    match parse(text)? {
        Value::Array(_) => Err(Malformed::new("", "the body is a list: post it to /api/v1/lineage/batch")),
        json => reports(json),
    }
}

/// The reports of each event in a list.
pub fn batch(text: &str) -> Result<Vec<Vec<Report>>, Malformed> {
    let Value::Array(events) = parse(text)? else { return Err(Malformed::new("", "a batch is a JSON list of events")) };
    let read = |(index, json)| reports(json).map_err(|fault| fault.inside(&format!("[{index}]")));
    events.into_iter().enumerate().map(read).collect()
}

/// Where the file of a job or dataset is kept. A job's flow has the same name.
pub fn path(subject: &Subject) -> String {
    let folder = if let Subject::Job(_) = subject { JOB_FOLDER } else { DATASET_FOLDER };
    format!("{folder}/{}", subject.name().label())
}

/// What the reports of one subject say of it now. It has no time, so that it stays the same from run to run.
pub fn file(reports: Vec<Report>) -> Option<SourceFile> {
    let report = current(reports)?;
    let own = entity(report.subject.name(), &report.facets);
    let list = |datasets: &Datasets| -> Value { datasets.iter().map(|(name, it)| entity(name, &it.facets)).collect() };
    let event = match report.subject {
        Subject::Job(_) => json!({ "job": own, "inputs": list(&report.inputs), "outputs": list(&report.outputs) }),
        Subject::Dataset(_) => json!({ "dataset": own }),
    };
    let compact = format!("{event}\n");
    let Extent { depth, values, .. } = Extent::of(compact.as_bytes());
    let text = if depth * values > MAX_INDENTS { compact } else { format!("{event:#}\n") };
    Some(SourceFile { path: path(&report.subject), format: Format::Openlineage, dialect: None, text })
}

/// Whether the files of a job differ in nothing but what its flow is made from.
pub fn differ_only_in_lineage(one: &str, other: &str) -> bool {
    let rest = |text| {
        let reports = file::read(text).ok()?.subjects.into_values().next()?;
        let report = current(reports).filter(|it| matches!(it.subject, Subject::Job(_)))?;
        let others = |name: &Name, facets: &Facets, read: &[&str]| -> Vec<_> {
            let others = facets.iter().filter(|(facet, _)| !read.contains(facet));
            others.map(|(facet, json)| (name.clone(), facet.to_owned(), json.to_owned())).collect()
        };
        let of_datasets = report.datasets().flat_map(|(name, facets)| others(name, facets, facets::OF_DATASET));
        Some((others(report.subject.name(), &report.facets, facets::OF_JOB), of_datasets.collect::<Vec<_>>()))
    };
    rest(one).is_some_and(|one| Some(one) == rest(other))
}

fn parse(text: &str) -> Result<Value, Malformed> {
    let text = crate::json::admit(Format::Openlineage, text).and_then(|()| secrets::remove(Format::Openlineage, text));
    let text = text.map_err(|why| Malformed::new("", why.message))?;
    braid_schema::json::parse(&text).map_err(|error| Malformed::new("", format!("the body is not valid JSON: {error}")))
}

fn reports(json: Value) -> Result<Vec<Report>, Malformed> {
    let event::Read { reports, flaws } = event::read(json, 0)?;
    let subject = &reports[0].subject;
    if path(subject).len() > MAX_PATH_BYTES {
        let field = if let Subject::Job(_) = subject { "job.name" } else { "dataset.name" };
        return Err(Malformed::new(field, format!("with its namespace, makes a path of over {MAX_PATH_BYTES} bytes")));
    }
    flaws.into_iter().next().map_or(Ok(reports), Err)
}

fn entity(name: &Name, facets: &Facets) -> Value {
    json!({ "namespace": name.namespace, "name": name.name, "facets": facets.to_json() })
}
