//! Checks a repository against its sources, and rebuilds what is derived from them.

use std::sync::Arc;

use braid_store::Event;

use super::Service;
use crate::error::Result;

impl Service {
    /// What is wrong, in words. It changes no stored row.
    pub async fn check(self: &Arc<Self>) -> Result<Vec<String>> {
        let mut problems = self.store.verify().await?;
        let rereading = self.rehearse(|plan| {
            plan.reread_all()?;
            let flows = plan.write.flows.keys().map(|name| format!("the flow {name}"));
            Ok(flows.chain(plan.write.files.keys().map(|path| format!("the file {path}"))).collect::<Vec<_>>())
        });
        let stale = rereading.await?.into_iter();
        problems.extend(stale.map(|what| format!("{what} differs from a fresh import, which `braid rebuild` mends")));
        let (indexed, flows) = (self.current_search().await?.flow_count(), self.catalog().flows.len());
        if indexed != flows {
            problems.push(format!("the search index holds {indexed} of {flows} flows, which `braid rebuild` mends"));
        }
        Ok(problems)
    }

    /// Reads every stored file again, builds the forecasts and the search index afresh, and drops the saved views.
    /// What comes out differently is a write.
    pub async fn rebuild(self: &Arc<Self>) -> Result<Option<Event>> {
        let written = self.write(|plan| plan.reread_all()).await?;
        self.learn_from_all_events().await?;
        self.forecast_again(true).await?;
        self.rebuild_search().await?;
        self.snapshots.clear()?;
        Ok(written.event)
    }
}
