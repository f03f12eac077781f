//! Checks a repository against its sources and its views against fresh ones, and rebuilds what is derived from them.

use std::sync::Arc;

use braid_store::Event;

use super::Service;
use crate::error::Result;

impl Service {
    /// What is wrong, in words. It changes no stored row. Writes wait only while the files are read again.
    pub async fn check(self: &Arc<Self>) -> Result<Vec<String>> {
        let mut problems = self.store.verify().await?;
        let rereading = self.rehearse(|plan| {
            plan.reread_all()?;
            let flows = plan.write.flows.keys().map(|name| format!("the flow {name}"));
            Ok(flows.chain(plan.write.files.keys().map(|path| format!("the file {path}"))).collect::<Vec<_>>())
        });
        let stale = rereading.await?.into_iter();
        problems.extend(stale.map(|what| format!("{what} differs from a fresh import, which `braid rebuild` mends")));
        problems.extend(self.audit_views().await?);
        Ok(problems)
    }

    /// Reads every stored file again, and builds the forecasts and the views afresh. A flow that comes out differently
    /// is a write.
    pub async fn rebuild(self: &Arc<Self>) -> Result<Option<Event>> {
        let written = self.write(|plan| plan.reread_all()).await?;
        self.learn_from_all_events().await?;
        self.forecast_again(true).await?;
        self.scrub_views().await?;
        Ok(written.event)
    }
}
