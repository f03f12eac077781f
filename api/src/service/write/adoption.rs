//! Adopts a proposal of the optimizer as a flow's next version, and takes it back.
//!
//! That version keeps the source of its file, and stands until the file really changes. Rewrites leave alone the steps
//! that read, write and call, so what the estate's definitions and rules say of those is carried into it.

use std::sync::Arc;

use braid_analysis::optimizer::Technique;
use braid_schema::{Call, Dataset, Diagnostic, Flow, Operation, Step, native};
use braid_store::{Digest, StoredFlow};
use serde::{Deserialize, Serialize};

use super::Plan;
use super::resolve::without_lines;
use crate::error::{Code, Error, Result};
use crate::service::Service;
use crate::service::settings::Setting;

pub(super) const REPLACED: &str = "OPTIMIZATION_REPLACED";

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Adoption {
    /// The version that was optimized.
    pub from: i32,
    /// One of each for every proposal.
    pub techniques: Vec<Technique>,
    pub reasons: Vec<String>,
    pub seconds_before: f64,
    pub seconds_after: f64,
    pub uses_defaults: bool,
    /// No proposal was left.
    pub is_complete: bool,
}

/// Kept under the name of a flow while its version is one that the optimizer made.
#[derive(Serialize, Deserialize)]
pub(super) struct Adopted {
    /// Digests of the flow that the file gave: as it was last read, and as far as the rewrites rest on it.
    reading: String,
    outline: String,
    /// Oldest first.
    adoptions: Vec<Adoption>,
}

impl Setting for Adopted {
    const KIND: &str = "optimized version";
}

impl Service {
    /// Those that a version holds, oldest first.
    pub(in crate::service) async fn adoptions(&self, flow: &StoredFlow) -> Result<Vec<Adoption>> {
        let is_current = self.catalog().flows.get(&flow.name).is_some_and(|it| it.version == flow.version);
        let adopted = self.setting::<Adopted>(&flow.name, (!is_current).then_some(flow.created)).await?;
        Ok(adopted.map(|adopted| adopted.adoptions).unwrap_or_default())
    }

    pub(in crate::service) async fn adopt(
        self: &Arc<Self>,
        old: Arc<StoredFlow>,
        model: Flow,
        adoption: Adoption,
    ) -> Result<Arc<StoredFlow>> {
        let writing = self.write(move |plan| {
            let flow = plan.unchanged(&old)?;
            let first =
                || Adopted { reading: reading(&flow.model), outline: outline(&flow.model), adoptions: Vec::new() };
            let mut adopted = plan.setting(&flow.name)?.unwrap_or_else(first);
            adopted.adoptions.push(adoption);
            plan.set_setting(&flow.name, Some(&adopted));
            plan.write.summary = format!("optimized {}", flow.name);
            Ok(plan.put_version(flow, model))
        });
        Ok(writing.await?.value)
    }

    /// Gives the flow a new version, which is as it was before its latest adoption.
    pub async fn undo_optimization(self: &Arc<Self>, name: &str) -> Result<Arc<StoredFlow>> {
        let old = self.flow(name, None, None).await?.ok_or_else(|| Error::no_flow(name))?;
        let nothing = || {
            Code::NotFound.because(format!("version {} of \"{name}\" is not one that the optimizer made", old.version))
        };
        let from = self.adoptions(&old).await?.pop().ok_or_else(nothing)?.from;
        let earlier = self.flow(name, Some(from), None).await?.ok_or_else(nothing)?;
        let writing = self.write(move |plan| {
            let mut flow = plan.unchanged(&old)?;
            let mut adopted = plan.setting::<Adopted>(&flow.name)?;
            adopted.take_if(|it| it.adoptions.pop().is_none() || it.adoptions.is_empty());
            plan.set_setting(&flow.name, adopted.as_ref());
            let model = match plan.read_again(std::slice::from_ref(&old))?.remove(&flow.name) {
                None => Flow::clone(&earlier.model),
                Some(fresh) => {
                    flow.diagnostics = fresh.diagnostics;
                    match &adopted {
                        Some(adopted) => adopted.follow(&earlier.model, &fresh.flow, &mut flow.diagnostics),
                        None => fresh.flow,
                    }
                }
            };
            plan.write.summary = format!("undid the optimization of {}", flow.name);
            Ok(plan.put_version(flow, model))
        });
        Ok(writing.await?.value)
    }
}

impl Plan<'_> {
    /// If `old` is an optimized version, tells whether it gives way to a new reading of its file, and otherwise puts it
    /// in that reading's place. `may_be_untouched` tells that another source may differ only in the file's other flows.
    pub(super) fn carry_adoptions(
        &mut self,
        old: &StoredFlow,
        new: &mut StoredFlow,
        may_be_untouched: bool,
    ) -> Result<Option<bool>> {
        let Some(mut adopted) = self.setting::<Adopted>(&old.name)? else { return Ok(None) };
        let read = reading(&new.model);
        if old.source != new.source && !(may_be_untouched && read == adopted.reading) {
            self.forget_adoptions(&old.name);
            let message = format!("its file changed, so it replaces version {}, which the optimizer made", old.version);
            new.diagnostics.push(Diagnostic::note(REPLACED, message));
            return Ok(Some(true));
        }
        adopted.reading = read;
        self.set_setting(&old.name, Some(&adopted));
        let model = adopted.follow(&old.model, &new.model, &mut new.diagnostics);
        self.set_model(new, model);
        Ok(Some(false))
    }

    pub(super) fn forget_adoptions(&mut self, flow: &str) {
        self.set_setting::<Adopted>(flow, None);
    }

    /// A refactoring finds its steps again in the file, where those of an optimized version are not.
    pub(super) fn refuse_adopted(&self, flow: &str) -> Result<()> {
        let refusal = format!("the optimizer made this version of \"{flow}\": undo that, or leave out its occurrences");
        self.setting::<Adopted>(flow)?.map_or(Ok(()), |_| Err(Code::Conflict.because(refusal)))
    }

    /// The flow as it is now, with the tags that it may have got since.
    fn unchanged(&self, seen: &StoredFlow) -> Result<StoredFlow> {
        let same =
            self.flow(&seen.name).filter(|it| it.version == seen.version && it.model_digest == seen.model_digest);
        same.map(Arc::unwrap_or_clone)
            .ok_or_else(|| Code::Conflict.because(format!("\"{}\" has just changed: try again", seen.name)))
    }
}

impl Adopted {
    /// An optimized flow with the datasets, calls and lines of a fresh reading of its file.
    fn follow(&self, optimized: &Flow, fresh: &Flow, diagnostics: &mut Vec<Diagnostic>) -> Flow {
        let mut flow = optimized.clone();
        if outline(fresh) != self.outline {
            let message = "it was optimized as it was read with earlier definitions, and today's give other steps or columns. \
                           Undo the optimization to go on from the file alone";
            diagnostics.push(Diagnostic::warning("OPTIMIZATION_OUT_OF_DATE", message));
            return flow;
        }
        let first_line = |flow: &Flow| flow.steps.iter().find(|step| is_outward(step)).and_then(|step| step.line);
        if let Some((old, new)) = first_line(optimized).zip(first_line(fresh)) {
            flow.steps
                .iter_mut()
                .flat_map(|step| &mut step.line)
                .for_each(|line| *line = (*line + new).saturating_sub(old).max(1));
        }
        let steps = flow.steps.iter_mut().filter(|step| is_outward(step));
        for (step, read) in steps.zip(fresh.steps.iter().filter(|step| is_outward(step))) {
            match (&mut step.operation, &read.operation) {
                (Operation::Source { dataset, .. }, Operation::Source { dataset: read, .. }) => {
                    dataset.clone_from(read)
                }
                _ => step.clone_from(read),
            }
        }
        flow.own_variables.clone_from(&fresh.own_variables);
        flow
    }
}

fn is_outward(step: &Step) -> bool {
    step.operation.has_side_effect() || !step.operation.datasets_read().is_empty()
}

fn reading(flow: &Flow) -> String {
    Digest::of(&native::write_compact(&without_lines(flow))).to_string()
}

/// Without the names of datasets and what calls lead to.
fn outline(flow: &Flow) -> String {
    let mut flow = Flow { own_variables: Default::default(), ..flow.clone() };
    for step in &mut flow.steps {
        step.operation.datasets_mut().for_each(|it| *it = Dataset { kind: it.kind, ..Dataset::table("", "") });
        if let Operation::Call(call) = &mut step.operation {
            let Call { arguments, inputs, outputs, drops, .. } = std::mem::take(call);
            *call = Call { arguments, inputs, outputs, drops, ..Call::default() };
        }
    }
    reading(&flow)
}
