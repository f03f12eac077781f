//! What refactorings and adopted proposals share: a version that Braid makes, and that keeps the source of its file.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use braid_formats::ImportedFlow;
use braid_schema::{Diagnostic, Flow, native};
use braid_store::{ChangeKind, Digest, StoredFlow};

use super::overlay::Overlay;
use super::{Plan, adoption, refactoring};
use crate::error::Result;
use crate::service::import::flow_name;

impl Plan<'_> {
    /// Gives a flow its next version, with this model.
    pub(super) fn put_version(&mut self, mut flow: StoredFlow, model: Flow) -> Arc<StoredFlow> {
        (flow.version, flow.created, flow.since) = (flow.version + 1, self.write.revision, self.write.revision);
        flow.diagnostics.retain(|it| !is_replacement_note(it));
        self.set_model(&mut flow, model);
        self.put_flow(flow.clone(), Some(ChangeKind::Changed));
        Arc::new(flow)
    }

    pub(super) fn set_model(&mut self, flow: &mut StoredFlow, model: Flow) {
        let json = native::write_compact(&model);
        (flow.model, flow.model_digest) = (Arc::new(model), Digest::of(&json));
        self.write.texts.insert(flow.model_digest, json);
    }

    /// The flows as their files give them. One whose file cannot be read any more is left out.
    pub(super) fn read_again(&self, flows: &[Arc<StoredFlow>]) -> Result<HashMap<Arc<str>, ImportedFlow>> {
        let paths: BTreeSet<_> = flows.iter().map(|flow| flow.path.clone()).collect();
        let readings = Overlay::new(self.catalog, self.fetch, Vec::new(), &[]).read(paths.into_iter().collect())?;
        let flows = readings.into_iter().flat_map(|(path, reading)| {
            let flows = reading.outcome.into_iter().flat_map(|imported| imported.flows);
            flows.map(move |flow| (flow_name(&path, &flow), flow))
        });
        Ok(flows.collect())
    }
}

/// They tell how a version came about, so they stay with it when its file is read again.
pub(super) fn replacement_notes(flow: &StoredFlow) -> impl Iterator<Item = Diagnostic> {
    flow.diagnostics.iter().filter(|it| is_replacement_note(it)).cloned()
}

fn is_replacement_note(diagnostic: &Diagnostic) -> bool {
    diagnostic.code == refactoring::REPLACED || diagnostic.code == adoption::REPLACED
}
