//! Erases a flow's history for good.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use braid_store::{ChangeKind, Event, FlowChange, Purge, Revision, Topic, Write};
use tokio::runtime::Handle;

use super::adoption::Adopted;
use crate::error::{Code, Error, Result};
use crate::service::settings::Setting;
use crate::service::work::detach;
use crate::service::{Service, measurements};

/// Saved among the views: the revision of the last purge before them.
const SCRUBBED: &str = "purge";

pub(crate) struct Purged {
    /// `None` if there was nothing to erase.
    pub event: Option<Event>,
    pub erased: Vec<i32>,
    pub kept: Vec<i32>,
    /// The other flows and files that came from the text of an erased version, which therefore stays.
    pub sharing: Vec<String>,
}

impl Service {
    /// A flow that is in the estate keeps the versions that come from its file as it is now, since undoing a refactoring
    /// or an optimization goes back to them.
    pub async fn purge(self: &Arc<Self>, name: String) -> Result<Purged> {
        let service = self.clone();
        let purging = async move {
            let _leases = (service.lease(Topic::Measurements).await?, service.lease(Topic::Runs).await?);
            let (planner, runtime) = (service.clone(), Handle::current());
            let writing = service.write(move |plan| {
                let version = plan.catalog.last_version(&name);
                if version == 0 {
                    return Err(Error::no_flow(&name));
                }
                let mut erased = runtime.block_on(planner.store.versions(&name, None, plan.catalog.revision()))?;
                let source = plan.catalog.flows.get(name.as_str()).map(|flow| flow.source.text);
                let kept = erased
                    .split_off(erased.iter().rposition(|it| Some(it.source.text) != source).map_or(0, |at| at + 1));
                if !erased.is_empty() {
                    plan.write.summary = format!("purged the history of {name}");
                    plan.write.changes.push(FlowChange {
                        flow: name.as_str().into(),
                        kind: ChangeKind::Purged,
                        version,
                    });
                    plan.write.purge = Some(Purge {
                        kept: kept.first().map(|first| (first.version, first.created)),
                        subject: measurements::subject_of(&name),
                        setting: Adopted::KIND,
                        flow: name.clone(),
                    });
                }
                Ok((name, erased, kept))
            });
            let written = writing.await?;
            let (name, erased, kept) = written.value;
            service.store.compact().await.map_err(|error| {
                Code::Unavailable.because(format!(
                    "the history is erased, but its bytes may still be on disk, so purge again: {error}"
                ))
            })?;
            service.scrub_views().await?;
            let mut sharing =
                service.store.holders(&erased.iter().map(|it| it.source.text).collect::<Vec<_>>()).await?;
            sharing.retain(|holder| kept.is_empty() || *holder != name);
            let [erased, kept] = [erased, kept].map(|versions| versions.iter().map(|it| it.version).collect());
            Ok(Purged { event: written.event, erased, kept, sharing })
        };
        detach(purging).await?
    }

    /// Completes another server's purge. This one may have missed the flow's removal, whose rows went with it.
    pub(in crate::service) async fn add_erased(&self, write: &mut Write) -> Result<()> {
        let held: HashMap<_, _> = {
            let catalog = self.catalog();
            write
                .changes
                .iter()
                .filter_map(|it| Some((it.flow.clone(), catalog.flows.get(&it.flow)?.clone())))
                .collect()
        };
        let mut paths = BTreeSet::new();
        for (name, flow) in held {
            if self.store.flow(&name, write.revision).await?.is_none() {
                write.flows.insert(name, None);
                paths.insert(flow.path.clone());
            }
        }
        for path in paths {
            write.files.insert(path.clone(), self.store.file(&path, write.revision).await?.map(Arc::new));
        }
        Ok(())
    }

    /// Keeps erased versions out of every answer, from the moment of the write and until the views are scrubbed.
    pub(in crate::service) async fn forget_purged(&self) -> Result<()> {
        self.forget_past().await;
        self.learn_afresh().await
    }

    /// A view may keep the words and labels of flows that have left it, so a purge has all built afresh.
    pub(in crate::service) async fn scrub_views(&self) -> Result<()> {
        let purge = self.catalog().last_purge;
        self.rebuild_views().await?;
        self.mark_scrubbed(purge);
        Ok(())
    }

    /// At the start: drops the saved views if they are older than a purge.
    pub(in crate::service) fn scrub_saved_views(&self) -> Result<()> {
        let purge = self.catalog().last_purge;
        if self.snapshots.load(SCRUBBED).unwrap_or(0) != purge {
            self.snapshots.clear()?;
            self.mark_scrubbed(purge);
        }
        Ok(())
    }

    /// If the disk takes no mark, the next start only drops the saved views once more.
    fn mark_scrubbed(&self, purge: Revision) {
        _ = self.snapshots.save(SCRUBBED, &purge);
    }
}
