//! What clients can listen to.

use std::time::Duration;

use async_graphql::{Context, Enum, SimpleObject};
use async_stream::stream;
use futures_util::{Stream, StreamExt};

use super::history::Event;
use super::service;
use crate::error::Result;

/// How often progress is looked at.
const TICK: Duration = Duration::from_millis(100);

pub(super) struct Subscription;

#[async_graphql::Subscription]
impl Subscription {
    /// Every write after a revision, each once and in order, and then each new one. Without `after`, only the new ones.
    /// To resume, pass the last revision that you saw.
    async fn events(
        &self,
        context: &Context<'_>,
        after: Option<i32>,
    ) -> Result<impl Stream<Item = Result<Event>> + use<>> {
        let service = service(context).clone();
        let after = service.revision_meant(after, None).await?.unwrap_or_else(|| service.revision());
        Ok(service.events_after(after).map(|event| event.map(Event)))
    }

    /// The state now, and again when it has changed, at most ten times a second. With `until`, it ends once every view
    /// holds that revision.
    async fn progress(&self, context: &Context<'_>, until: Option<i32>) -> impl Stream<Item = Progress> + use<> {
        let service = service(context).clone();
        stream! {
            let mut told = None;
            loop {
                let progress = service.progress();
                let is_done = until.is_some_and(|revision| progress.views_hold(revision));
                if told.replace(progress.clone()).as_ref() != Some(&progress) {
                    yield Progress::from(progress);
                }
                if is_done {
                    break;
                }
                tokio::time::sleep(TICK).await;
            }
        }
    }
}

/// How far this server is.
#[derive(SimpleObject)]
pub(super) struct Progress {
    revision: i32,
    flows: usize,
    /// The write that this server is making.
    write: Option<WriteProgress>,
    views: Vec<ViewProgress>,
}

#[derive(SimpleObject)]
struct WriteProgress {
    stage: WriteStage,
    files_read: usize,
    /// It grows when files that depend on the changed ones must be read again.
    files: usize,
}

#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "crate::service::Stage")]
enum WriteStage {
    /// Files are read, and what changes is worked out.
    Planning,
    Storing,
}

#[derive(SimpleObject)]
struct ViewProgress {
    name: &'static str,
    revision: i32,
    /// In revisions. A read of the view waits until it is 0.
    lag: i32,
}

impl From<crate::service::Progress> for Progress {
    fn from(crate::service::Progress { revision, flows, write, views }: crate::service::Progress) -> Self {
        let write = write.map(|(stage, files_read, files)| WriteProgress { stage: stage.into(), files_read, files });
        let view = |(name, held)| ViewProgress { name, revision: held, lag: revision - held };
        Self { revision, flows, write, views: views.into_iter().map(view).collect() }
    }
}
