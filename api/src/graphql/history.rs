//! The event log.

use std::sync::Arc;

use async_graphql::{Context, Enum, Object, SimpleObject};
use chrono::{DateTime, Utc};

use super::limits::allowed;
use super::page::Connection;
use super::service;
use crate::error::Result;

/// One write.
pub(super) struct Event(pub braid_store::Event);

#[Object]
impl Event {
    async fn revision(&self) -> i32 {
        self.0.revision
    }

    async fn at(&self) -> DateTime<Utc> {
        self.0.at
    }

    async fn summary(&self) -> &str {
        &self.0.summary
    }

    /// The name of the token that it was made with. Null without one.
    async fn author(&self) -> Option<&str> {
        self.0.author.as_deref()
    }

    /// What it did to each flow, in name order.
    async fn changes(
        &self,
        context: &Context<'_>,
        first: Option<i32>,
        after: Option<String>,
    ) -> Result<Connection<FlowChange>> {
        let changes = service(context).store.changes(self.0.revision).await?.into_iter();
        let changes = changes.map(|it| FlowChange { flow: it.flow, kind: it.kind.into(), version: it.version });
        Connection::slice(allowed(context, changes)?, first, after)
    }
}

#[derive(SimpleObject)]
pub(super) struct FlowChange {
    flow: Arc<str>,
    kind: FlowChangeKind,
    /// The version that the flow had after the write, or when it was removed.
    version: i32,
}

#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "braid_store::ChangeKind")]
enum FlowChangeKind {
    Added,
    /// It got a new version.
    Changed,
    /// It was read again, without a new version, because a definition or a sub-flow that it uses changed.
    Resolved,
    Tagged,
    Removed,
    /// It joined a multi-flow.
    Integrated,
    /// It was taken out of a multi-flow.
    Withdrawn,
    /// Its earlier versions were erased.
    Purged,
}
