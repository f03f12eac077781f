//! Follows what other servers do to a shared database. Each request asks how far the log is, and waits until memory is too.

use std::sync::Arc;
use std::time::Duration;

use braid_store::{ChangeKind, Head, Lease, Revision, Topic};
use tokio::sync::Mutex;

use super::Service;
use crate::error::{Code, Result};

/// How often a server without requests looks, so that its subscribers hear of writes and its views keep up.
const POLL: Duration = Duration::from_millis(200);

/// The counters of [`Head`] that memory has reached. Each is held while what it counts is read again.
pub(super) struct Followed {
    forecasts: Mutex<i64>,
    unread: Mutex<i64>,
    tokens: Mutex<i64>,
}

impl From<Head> for Followed {
    fn from(Head { forecasts, unread, tokens, .. }: Head) -> Self {
        Self { forecasts: forecasts.into(), unread: unread.into(), tokens: tokens.into() }
    }
}

impl Service {
    /// Afterwards this process knows every write that another had acknowledged before.
    pub async fn sync(&self) -> Result<()> {
        if self.location.is_shared() { self.catch_up().await } else { Ok(()) }
    }

    /// Never returns on a shared database. A failure is left for the next request to report.
    pub async fn follow_others(self: Arc<Self>) {
        let (mut was_reached, mut scrubbed) = (true, self.catalog().last_purge);
        while self.location.is_shared() {
            tokio::time::sleep(POLL).await;
            let outcome = self.catch_up().await;
            match (&outcome, was_reached) {
                (Err(error), true) => tracing::error!(cause = error.message, "the database cannot be followed"),
                (Ok(()), false) => tracing::info!("the database is followed again"),
                _ => {}
            }
            was_reached = outcome.is_ok();
            let purge = self.catalog().last_purge;
            if scrubbed < purge && self.complete_purge().await.is_ok() {
                scrubbed = purge;
            }
        }
    }

    /// The request that learned of another server's purge may have been dropped before memory had forgotten all.
    async fn complete_purge(&self) -> Result<()> {
        let lease = self.lease(Topic::Measurements).await?;
        self.forget_purged().await?;
        drop(lease);
        self.scrub_views().await
    }

    /// The turn to change something, with all that others did to it before.
    pub(super) async fn lease(&self, topic: Topic) -> Result<Lease> {
        let lease = self.store.lease(topic).await?;
        self.sync().await?;
        Ok(lease)
    }

    pub(super) async fn catch_up(&self) -> Result<()> {
        let (known, head) = (self.revision(), self.store.head().await?);
        if head.revision < known {
            let message =
                format!("the database went back from revision {known} to {}: restart the server", head.revision);
            return Err(Code::Unavailable.because(message));
        }
        let followed = &self.followed;
        advance(&followed.tokens, head.tokens, |_| self.load_tokens()).await?;
        if self.location.is_shared() {
            self.apply_others(head.revision).await?;
            advance(&followed.unread, head.unread, |_| self.reload_unread()).await?;
            advance(&followed.forecasts, head.forecasts, |seen| self.learn_since(seen)).await?;
        }
        Ok(())
    }

    async fn apply_others(&self, to: Revision) -> Result<()> {
        if self.revision() >= to {
            return Ok(());
        }
        let _turn = self.writer.lock().await;
        for revision in self.revision() + 1..=to {
            let (mut write, event) = self.store.written(revision).await?;
            if write.changes.iter().any(|change| change.kind == ChangeKind::Purged) {
                self.add_erased(&mut write).await?;
            }
            self.apply(&write, event).await?;
        }
        Ok(())
    }
}

async fn advance<F: Future<Output = Result<()>>>(
    seen: &Mutex<i64>,
    to: i64,
    read: impl FnOnce(i64) -> F,
) -> Result<()> {
    let mut seen = seen.lock().await;
    if *seen < to {
        read(*seen).await?;
        *seen = to;
    }
    Ok(())
}
