//! Subflows and next steps for a flow under construction.

use std::sync::Arc;

use braid_analysis::suggestions::{SuggestionEntry, SuggestionIndex, SuggestionQuery, Suggestions};
use braid_store::StoredFlow;

use super::impl_index;
use crate::error::Result;
use crate::service::catalog::Flows;
use crate::service::{Service, compute};

impl_index!(SuggestionIndex, SuggestionEntry, |flow| SuggestionEntry::new(&flow.model));

impl Service {
    /// The suggestions, and the flows that they name.
    pub async fn suggestions(
        &self,
        flow: Arc<StoredFlow>,
        min_support: usize,
        first: usize,
    ) -> Result<(Suggestions, Flows)> {
        let view = self.current(&self.suggestions).await?;
        let suggesting = compute(move |cancel| {
            let found =
                view.index.suggest(&flow.model, SuggestionQuery { name: &flow.name, min_support, first }, cancel);
            let examples = found.open_ends.iter().flat_map(|end| &end.next_steps).map(|next| &next.example.0);
            let names = found.subflows.iter().map(|fit| &fit.subflow).chain(examples);
            let flows = names.map(|name| (name.clone(), view.flows[name].clone())).collect();
            (found, flows)
        });
        suggesting.await
    }
}
