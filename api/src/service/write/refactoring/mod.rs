//! Previews, applies and undoes refactorings.
//!
//! A refactoring adds the subflow as a file in Braid's JSON, and gives each caller a version whose model has calls in the
//! place of the occurrences. That version keeps the source of its file. `standing` keeps it for as long as the file stays.

mod record;
mod standing;
mod undo;

use std::sync::Arc;

use braid_analysis::refactoring::{Caller, Parameter, extract};
use braid_schema::{Flow, Format, SourceFile, StepId, native};
use braid_store::StoredFlow;
pub(crate) use record::{Applied, Refactoring, SUBFLOW_FOLDER};
use record::{RecordedCaller, Refactored, subflow_path};
use serde::{Deserialize, Serialize};
pub(super) use standing::REPLACED;

use super::{Plan, count};
use crate::error::{Code, Result};
use crate::service::Service;

/// All that applying needs, so that it neither mines again nor depends on what a server remembers.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Proposal {
    name: String,
    /// In name order.
    callers: Vec<ProposedCaller>,
}

#[derive(Clone, Serialize, Deserialize)]
struct ProposedCaller {
    flow: String,
    version: i32,
    model: String,
    occurrences: Vec<Vec<StepId>>,
}

/// What a refactoring makes.
pub(crate) struct Outcome {
    pub subflow: Arc<StoredFlow>,
    pub parameters: Vec<Parameter>,
    /// Each before and after.
    pub callers: Vec<[Arc<StoredFlow>; 2]>,
    pub record: Refactoring,
}

impl Proposal {
    /// The occurrences are in the order of their flows' names.
    pub fn new(name: String, occurrences: &[(&StoredFlow, &[StepId])]) -> Self {
        let callers = occurrences.chunk_by(|a, b| a.0.name == b.0.name).map(|in_flow| ProposedCaller {
            flow: in_flow[0].0.name.to_string(),
            version: in_flow[0].0.version,
            model: in_flow[0].0.model_digest.to_string(),
            occurrences: in_flow.iter().map(|(_, steps)| steps.to_vec()).collect(),
        });
        Self { name, callers: callers.collect() }
    }
}

impl Service {
    pub async fn preview_refactoring(self: &Arc<Self>, proposal: Proposal) -> Result<Outcome> {
        self.rehearse(move |plan| plan.refactor(&proposal)).await
    }

    /// One write for the subflow and all its callers.
    pub async fn apply_refactoring(self: &Arc<Self>, proposal: Proposal) -> Result<Applied> {
        let Outcome { subflow, record, .. } = self.write(move |plan| plan.refactor(&proposal)).await?.value;
        Ok(Applied { is_standing: vec![true; record.callers.len()], subflow, record })
    }
}

impl Plan<'_> {
    fn refactor(&mut self, Proposal { name, callers }: &Proposal) -> Result<Outcome> {
        let path = subflow_path(name)?;
        let occurrences: usize = callers.iter().map(|caller| caller.occurrences.len()).sum();
        if occurrences < 2
            || callers.iter().any(|it| it.occurrences.is_empty())
            || !callers.is_sorted_by(|a, b| a.flow < b.flow)
        {
            return Err(Code::InvalidInput.because("a subflow is made of two or more occurrences"));
        }
        let before: Vec<_> = callers.iter().map(|caller| self.as_previewed(caller)).collect::<Result<_>>()?;
        if self.catalog.files.contains_key(path.as_str()) {
            return Err(Code::Conflict.because(format!("there is a file \"{path}\" already: choose another name")));
        }
        let given = before.iter().zip(callers);
        let given: Vec<_> =
            given.map(|(flow, it)| Caller { flow: &flow.model, occurrences: it.occurrences.clone() }).collect();
        let extraction = extract(&path, name, &given).map_err(|refusal| Code::InvalidInput.because(refusal))?;
        let subflow = self.add_subflow(&path, &extraction.subflow)?;
        let mut changed = Vec::new();
        for (old, model) in before.into_iter().zip(extraction.callers) {
            let mut refactored = self.setting::<Refactored>(&old.name)?.unwrap_or_default();
            refactored.subflows.push(path.clone());
            self.set_setting(&old.name, Some(&refactored));
            let new = self.put_version(StoredFlow::clone(&old), model);
            changed.push([old, new]);
        }
        let recorded = changed.iter().zip(callers).map(|([_, new], it)| RecordedCaller {
            flow: it.flow.clone(),
            version: new.version,
            occurrences: it.occurrences.len(),
        });
        let record = Refactoring { revision: self.write.revision, callers: recorded.collect() };
        self.set_setting(&path, Some(&record));
        self.write.summary = format!("extracted {path} from {}", count(callers.len(), "flow"));
        Ok(Outcome { subflow, parameters: extraction.parameters, callers: changed, record })
    }

    fn as_previewed(&self, caller: &ProposedCaller) -> Result<Arc<StoredFlow>> {
        self.refuse_adopted(&caller.flow)?;
        let what = match self.flow(&caller.flow) {
            Some(flow) if flow.version == caller.version && flow.model_digest.to_string() == caller.model => {
                return Ok(flow);
            }
            Some(_) => "has changed",
            None => "was removed",
        };
        Err(Code::Conflict.because(format!("\"{}\" {what} since the preview: preview again", caller.flow)))
    }

    fn add_subflow(&mut self, path: &str, subflow: &Flow) -> Result<Arc<StoredFlow>> {
        let file =
            SourceFile { path: path.to_owned(), format: Format::Braid, dialect: None, text: native::write(subflow) };
        let failure = self.change_files(vec![file], &[])?.remove(path).map(|failure| failure.message);
        let refusal =
            || Code::Conflict.because(format!("the subflow cannot be stored: {}", failure.unwrap_or_default()));
        self.flow(path).ok_or_else(refusal)
    }
}
