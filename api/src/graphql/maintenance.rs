//! What admins do to look after a repository.

use async_graphql::{Context, Object, SimpleObject};

use super::access::require_admin;
use super::history::Event;
use super::service;
use crate::error::Result;
use crate::service::Purged;

#[derive(SimpleObject)]
struct Purge {
    /// Null if there was nothing to erase.
    event: Option<Event>,
    erased_versions: Vec<i32>,
    /// Those that come from the flow's file as it is now. None if the flow was removed before.
    kept_versions: Vec<i32>,
    /// Other flows and files that came from the same text as an erased version. That text stays until they are purged too.
    shared_with: Vec<String>,
}

#[derive(Default)]
pub(super) struct MaintenanceQueries;

#[Object]
impl MaintenanceQueries {
    /// For admins. What is wrong with the database, and where a flow or a view differs from one that is made afresh.
    async fn check(&self, context: &Context<'_>) -> Result<Vec<String>> {
        require_admin()?;
        service(context).check().await
    }
}

#[derive(Default)]
pub(super) struct MaintenanceMutations;

#[Object]
impl MaintenanceMutations {
    /// For admins. Reads every stored file again, and builds the views afresh. Null if no flow came out differently.
    async fn rebuild(&self, context: &Context<'_>) -> Result<Option<Event>> {
        require_admin()?;
        Ok(service(context).rebuild().await?.map(Event))
    }

    /// For admins. Erases a flow's earlier versions for good, with their sources, models and statistics. To erase all,
    /// remove the flow first.
    async fn purge_flow(&self, context: &Context<'_>, name: String) -> Result<Purge> {
        require_admin()?;
        let Purged { event, erased, kept, sharing } = service(context).purge(name).await?;
        Ok(Purge { event: event.map(Event), erased_versions: erased, kept_versions: kept, shared_with: sharing })
    }
}
