//! Copies that differ in one spot. The view is built when it is first read, and then follows the log with each read.

use braid_analysis::drift::{Drift, DriftEntry, DriftIndex};

use super::impl_index;
use crate::error::Result;
use crate::service::catalog::Flows;
use crate::service::{FlowFilter, Service, compute};

impl_index!(DriftIndex, DriftEntry, |flow| DriftEntry::of(flow.model.clone()));

impl Service {
    /// The drift among the flows that the filter accepts, and the flows that it was found in.
    pub(super) async fn drift(&self, filter: FlowFilter) -> Result<(Vec<Drift>, Flows)> {
        let view = self.current(&self.drift).await?;
        compute(move |_| (view.index.drift(|name| filter.accepts(&view.flows[name])), Flows::clone(&view.flows))).await
    }
}
