//! How the estate uses its datasets and variables.

use std::collections::BTreeSet;
use std::sync::Arc;

use braid_analysis::lineage::{AliasSuggestions, JobCall, Missing, MissingKind, Unread, Variable, Writer};
use braid_schema::{Dataset, DatasetKey};
use braid_store::Revision;

use super::lineage::Flows;
use crate::error::Result;
use crate::service::Service;

impl Service {
    /// Each with the flows that refer to it. A variable is not missing where a rule gives it a value.
    pub(super) async fn missing(&self, as_of: Option<Revision>) -> Result<Vec<(Missing, Flows)>> {
        let identity = self.identity(as_of).await?;
        let listing = self.with_lineage(as_of, move |view, _| {
            let with_flows = |missing: Missing| {
                let mut flows = view.named(&missing.referred_by);
                flows.retain(|flow| {
                    !(missing.kind == MissingKind::Variable && identity.has_value(&missing.name, &flow.path))
                });
                (!flows.is_empty()).then_some((missing, flows))
            };
            view.index.missing().into_iter().filter_map(with_flows).collect()
        });
        listing.await
    }

    /// The datasets whose names hold a text, in any case, each with its readers and its writers.
    pub(super) async fn datasets(
        &self,
        containing: String,
        several_writers: bool,
        as_of: Option<Revision>,
    ) -> Result<Vec<(Dataset, Flows, Flows)>> {
        let listing = self.with_lineage(as_of, move |view, _| {
            let containing = containing.to_lowercase();
            let flows = |names: &BTreeSet<_>| view.named(&names.iter().cloned().collect::<Vec<_>>());
            let datasets = view.index.datasets().filter(|(it, ..)| {
                it.name.to_lowercase().contains(&containing) && (!several_writers || view.index.has_several_writers(it))
            });
            datasets.map(|(dataset, readers, writers)| (dataset.clone(), flows(readers), flows(writers))).collect()
        });
        listing.await
    }

    /// Each with its flow.
    pub async fn writers(&self, dataset: DatasetKey, as_of: Option<Revision>) -> Result<(Vec<Writer>, Flows)> {
        let listing = self.with_lineage(as_of, move |view, _| {
            let writers = view.index.writers(&dataset);
            let flows = writers.iter().map(|writer| view.flows[&writer.flow].clone()).collect();
            (writers, flows)
        });
        listing.await
    }

    pub async fn calls_leading_to(&self, flow: Arc<str>, as_of: Option<Revision>) -> Result<Vec<JobCall>> {
        self.with_lineage(as_of, move |view, _| view.index.calls_leading_to(&flow)).await
    }

    /// Each with its namespace, and its setters, suppliers and readers.
    pub async fn variables(&self, as_of: Option<Revision>) -> Result<Vec<(String, String, [Flows; 3])>> {
        let listing = self.with_lineage(as_of, |view, _| {
            let with_flows = |Variable { name, namespace, setters, suppliers, readers }| {
                (name, namespace, [setters, suppliers, readers].map(|names| view.named(&names)))
            };
            view.index.variables().map(with_flows).collect()
        });
        listing.await
    }

    /// Each with its writers.
    pub async fn unread(&self, as_of: Option<Revision>) -> Result<Arc<[(Unread, Flows)]>> {
        let listing = self.with_lineage(as_of, |view, cancel| {
            let with_flows = |unread: Unread| {
                let flows = view.named(&unread.writers);
                (unread, flows)
            };
            view.index.unread(cancel).into_iter().map(with_flows).collect()
        });
        self.kept.unread.get(self.revision(), as_of, listing).await
    }

    pub async fn alias_suggestions(&self) -> Result<AliasSuggestions> {
        self.with_lineage(None, |view, cancel| view.index.alias_suggestions(cancel)).await
    }
}
