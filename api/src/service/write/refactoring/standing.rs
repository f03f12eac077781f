//! A refactored version stands until its file really changes, and its subflow for as long as it has such a caller.

use std::sync::Arc;

use braid_analysis::canonical::fingerprint;
use braid_analysis::refactoring::Subflow;
use braid_schema::{Diagnostic, Flow};
use braid_store::StoredFlow;

use super::record::{Refactored, Refactoring};
use crate::error::{Code, Result};
use crate::service::write::Plan;

pub(in crate::service::write) const REPLACED: &str = "REFACTORING_REPLACED";

impl Plan<'_> {
    /// If `old` is a refactored version, tells whether it gives way to a new reading of its file, and otherwise gives
    /// that reading its calls. `may_be_untouched` tells that another source may differ only in the file's other flows.
    pub(in crate::service::write) fn carry_refactorings(
        &mut self,
        old: &StoredFlow,
        new: &mut StoredFlow,
        may_be_untouched: bool,
    ) -> Result<Option<bool>> {
        let Some(Refactored { subflows }) = self.setting(&old.name)? else { return Ok(None) };
        let is_untouched = || {
            let (old, new) = (old.model.inlined(), new.model.inlined());
            let words =
                |flow: &Flow| flow.steps.iter().map(|it| (it.name.clone(), it.description.clone())).collect::<Vec<_>>();
            words(&old) == words(&new) && fingerprint(&old) == fingerprint(&new)
        };
        if old.source != new.source && !(may_be_untouched && is_untouched()) {
            self.set_setting::<Refactored>(&old.name, None);
            let (version, subflows) = (old.version, subflows.join(", "));
            let message = format!("its file changed, so it replaces version {version} and no longer calls {subflows}");
            new.diagnostics.push(Diagnostic::note(REPLACED, message));
            return Ok(Some(true));
        }
        let model = self.call_again(&old.model, &subflows, &new.model, &mut new.diagnostics);
        self.set_model(new, model.unwrap_or_else(|| Flow::clone(&old.model)));
        Ok(Some(false))
    }

    /// A fresh reading of a file, with the calls to these subflows that the refactored model has. The calls run the
    /// steps as they are read now, so that lineage follows the estate's definitions.
    pub(super) fn call_again(
        &self,
        refactored: &Flow,
        subflows: &[String],
        fresh: &Flow,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Option<Flow> {
        let mut model = fresh.clone();
        for name in subflows {
            let stored = self.catalog.flows.get(name.as_str())?;
            let subflow = Subflow::new(name, &stored.model);
            let mut warn = |what: &str| {
                let message = format!("{what}. Undo {name} to go on from the file alone");
                diagnostics.push(Diagnostic::warning("REFACTORING_OUT_OF_DATE", message));
            };
            match subflow.call_again(refactored, &model) {
                Ok((again, is_fit)) => {
                    if !is_fit {
                        warn("with today's definitions, its extracted steps read differently from the subflow's");
                    }
                    model = again;
                }
                Err(refusal) => {
                    warn(&format!("it is as it was read with earlier definitions, since with today's {refusal}"));
                    return None;
                }
            }
        }
        Some(model)
    }

    /// The callers that keep a file from being changed or removed, if it is a subflow.
    pub(in crate::service::write) fn standing_callers(&self, path: &str) -> Result<Vec<Arc<StoredFlow>>> {
        let mut standing = Vec::new();
        for caller in self.setting::<Refactoring>(path)?.into_iter().flat_map(|it| it.callers) {
            let refactored = self.setting::<Refactored>(&caller.flow)?.unwrap_or_default();
            standing.extend(self.flow(&caller.flow).filter(|_| refactored.subflows.iter().any(|it| it == path)));
        }
        Ok(standing)
    }

    /// Why the file at this path must stay as it is, if it must.
    pub(in crate::service::write) fn in_use(&self, path: &str) -> Result<Option<String>> {
        let why = |it: &Arc<StoredFlow>| {
            format!("\"{path}\" is a subflow that \"{}\" calls: undo its refactoring first", it.name)
        };
        Ok(self.standing_callers(path)?.first().map(why))
    }

    /// Ends what is recorded about a flow that is removed.
    pub(in crate::service::write) fn forget_refactored(&mut self, flow: &str) {
        self.set_setting::<Refactored>(flow, None);
    }

    /// Ends the refactoring, if there is one, whose subflow is this file that changes or goes.
    pub(in crate::service::write) fn end_refactoring(&mut self, path: &str) -> Result<()> {
        if let Some(why) = self.in_use(path)? {
            return Err(Code::Conflict.because(why));
        }
        self.set_setting::<Refactoring>(path, None);
        Ok(())
    }
}
