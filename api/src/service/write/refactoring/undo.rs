//! Takes a refactoring back. Only its own calls go, so later refactorings of the same flows stay.

use std::collections::BTreeSet;
use std::sync::Arc;

use braid_analysis::lineage::References;
use braid_store::{Event, StoredFlow};

use super::record::{Refactored, Refactoring, full_name};
use crate::error::{Code, Result};
use crate::service::Service;
use crate::service::write::{Plan, count};

impl Service {
    /// One write, which removes the subflow and gives each flow that still calls it a new version.
    pub async fn undo_refactoring(self: &Arc<Self>, subflow: String) -> Result<Event> {
        let missing = Code::NotFound.because(format!("there is no refactoring \"{subflow}\""));
        self.write(move |plan| plan.undo(&full_name(&subflow))).await?.event.ok_or(missing)
    }
}

impl Plan<'_> {
    fn undo(&mut self, subflow: &str) -> Result<()> {
        if self.setting::<Refactoring>(subflow)?.is_none() {
            return Ok(());
        }
        let callers = self.standing_callers(subflow)?;
        self.check_other_users(subflow, &callers)?;
        let mut readings = self.read_again(&callers)?;
        for old in &callers {
            let mut refactored = self.setting::<Refactored>(&old.name)?.unwrap_or_default();
            refactored.subflows.retain(|it| it != subflow);
            self.set_setting(&old.name, Some(&refactored).filter(|it| !it.subflows.is_empty()));
            let mut flow = StoredFlow::clone(old);
            let fresh = readings.remove(&old.name).and_then(|fresh| {
                flow.diagnostics = fresh.diagnostics;
                self.call_again(&old.model, &refactored.subflows, &fresh.flow, &mut flow.diagnostics)
            });
            let inlined = || old.model.inline(|call| call.extracted && call.callee == subflow);
            self.put_version(flow, fresh.map_or_else(inlined, Ok).map_err(|it| Code::Conflict.because(it))?);
        }
        self.remove_files(&[subflow.into()])?;
        self.write.summary = format!("undid the extraction of {subflow} from {}", count(callers.len(), "flow"));
        Ok(())
    }

    /// What came to rest on the subflow later would be left without it.
    fn check_other_users(&self, subflow: &str, callers: &[Arc<StoredFlow>]) -> Result<()> {
        let callers: BTreeSet<_> = callers.iter().map(|flow| &flow.name).collect();
        let may_call =
            |flow: &&Arc<StoredFlow>| flow.model.steps.iter().any(|it| it.kind() == braid_schema::StepKind::Call);
        let mut others = self.catalog.flows.values().filter(|flow| !callers.contains(&flow.name)).filter(may_call);
        let other =
            others.find(|flow| References::of(&flow.model).calls.iter().any(|it| !it.missing && it.name == subflow));
        match other {
            Some(flow) => Err(Code::Conflict.because(format!(
                "the file of \"{}\" calls \"{subflow}\" too, and would be left without it: change or remove that file first",
                flow.name
            ))),
            None => Ok(()),
        }
    }
}
