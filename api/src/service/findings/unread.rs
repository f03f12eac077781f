//! The files whose last import failed or was skipped. They change nothing and take no revision, but a report must
//! tell of them: a table is not unused because its reader could not be read.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use braid_schema::Diagnostic;
use braid_store::Topic;
use tokio::sync::{MappedMutexGuard, Mutex, MutexGuard};

use crate::error::Result;
use crate::service::json::{from_json, to_json};
use crate::service::{FileReport, ImportStatus, Service};

/// Of a path that was refused for its length.
const MAX_PATH_CHARS: usize = 1100;

/// How often they have changed since the start, and why each was not read.
type Unread = (u64, Arc<BTreeMap<String, Diagnostic>>);

/// Loaded when it is first needed.
pub(super) type Memory = Mutex<Option<Unread>>;

impl Service {
    pub(super) async fn unread_files(&self) -> Result<Unread> {
        Ok(self.unread_in_turn().await?.clone())
    }

    /// Notes the files of an import that were not read, and forgets those that were.
    pub(in crate::service) async fn remember_unread(&self, reports: &[FileReport]) -> Result<()> {
        let mut outcomes = BTreeMap::new();
        for report in reports {
            let is_unread = matches!(report.status, ImportStatus::Failed | ImportStatus::Skipped);
            // Of two files with one path, the first counts.
            let path = report.path.chars().take(MAX_PATH_CHARS).collect();
            outcomes.entry(path).or_insert_with(|| report.diagnostics.first().filter(|_| is_unread).cloned());
        }
        self.change_unread(|_| outcomes).await.map(drop)
    }

    /// Forgets those under a prefix, but for some, and says how many.
    pub async fn forget_unread(&self, prefix: &str, keep: HashSet<String>) -> Result<usize> {
        let forgetting = self.change_unread(|unread| {
            let gone = unread.keys().filter(|path| path.starts_with(prefix) && !keep.contains(*path));
            gone.map(|path| (path.clone(), None)).collect()
        });
        forgetting.await
    }

    async fn change_unread(
        &self,
        choose: impl FnOnce(&BTreeMap<String, Diagnostic>) -> BTreeMap<String, Option<Diagnostic>>,
    ) -> Result<usize> {
        let _lease = self.lease(Topic::Unread).await?;
        let mut unread = self.unread_in_turn().await?;
        let mut changes = choose(&unread.1);
        changes.retain(|path, why| unread.1.get(path) != why.as_ref());
        let count = changes.len();
        if count > 0 {
            let rows = changes.iter().map(|(path, why)| (path.clone(), why.as_ref().map(to_json))).collect();
            self.store.put_unread_files(rows).await?;
            unread.0 += 1;
            let known = Arc::make_mut(&mut unread.1);
            for (path, why) in changes {
                match why {
                    Some(why) => known.insert(path, why),
                    None => known.remove(&path),
                };
            }
        }
        Ok(count)
    }

    async fn unread_in_turn(&self) -> Result<MappedMutexGuard<'_, Unread>> {
        let mut unread = self.findings.unread.lock().await;
        if unread.is_none() {
            *unread = Some((0, self.stored_unread().await?));
        }
        Ok(MutexGuard::map(unread, Option::get_or_insert_default))
    }

    /// Takes in what another server has changed.
    pub(in crate::service) async fn reload_unread(&self) -> Result<()> {
        if let Some(unread) = self.findings.unread.lock().await.as_mut() {
            *unread = (unread.0 + 1, self.stored_unread().await?);
        }
        Ok(())
    }

    async fn stored_unread(&self) -> Result<Arc<BTreeMap<String, Diagnostic>>> {
        let stored = self.store.unread_files().await?.into_iter();
        let parsed = stored.map(|(path, why)| Ok((path, from_json(&why)?)));
        Ok(Arc::new(parsed.collect::<Result<_>>()?))
    }
}
