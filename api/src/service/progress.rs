//! Tells of writes as they come, and of how far the write in progress and the views are.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use async_stream::try_stream;
use braid_store::{Event, Revision};
use futures_util::Stream;

use super::Service;
use crate::error::Result;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    Planning,
    Storing,
}

/// What the holder of the writer's turn is doing.
#[derive(Default)]
pub(super) struct Activity {
    stage: Mutex<Option<Stage>>,
    pub files_read: AtomicUsize,
    /// It grows when the dependants of a file turn out to need reading too.
    pub files: AtomicUsize,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Progress {
    pub revision: Revision,
    pub flows: usize,
    /// With the files read and those to read in all.
    pub write: Option<(Stage, usize, usize)>,
    /// Each with the revision that it holds.
    pub views: Vec<(&'static str, Revision)>,
}

impl Activity {
    pub fn enter(&self, stage: Option<Stage>) {
        if stage == Some(Stage::Planning) {
            [&self.files_read, &self.files].into_iter().for_each(|count| count.store(0, Ordering::Relaxed));
        }
        *self.stage.lock().unwrap_or_else(PoisonError::into_inner) = stage;
    }
}

impl Progress {
    pub fn views_hold(&self, revision: Revision) -> bool {
        self.views.iter().all(|(_, held)| *held >= revision)
    }
}

impl Service {
    pub fn progress(&self) -> Progress {
        let (views, catalog) = (self.view_revisions(), self.catalog());
        let Activity { stage, files_read, files } = &catalog.activity;
        let stage = *stage.lock().unwrap_or_else(PoisonError::into_inner);
        let write = stage.map(|stage| (stage, files_read.load(Ordering::Relaxed), files.load(Ordering::Relaxed)));
        Progress { revision: catalog.revision(), flows: catalog.flows.len(), write, views }
    }

    /// Every write after a revision, in order. They are read from the log, so a slow reader misses none and costs no memory.
    pub fn events_after(self: Arc<Self>, mut revision: Revision) -> impl Stream<Item = Result<Event>> {
        try_stream! {
            let mut written = self.written.subscribe();
            loop {
                while revision < self.revision() {
                    revision += 1;
                    if let Some(event) = self.store.event(revision).await? {
                        yield event;
                    }
                }
                _ = written.changed().await;
            }
        }
    }
}
