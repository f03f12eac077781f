//! Lineage across flows, and callers.

use std::collections::BTreeSet;
use std::sync::Arc;

use braid_analysis::Cancel;
use braid_analysis::lineage::{LineageIndex, Path, Reached, Walk};
use braid_schema::{Dataset, DatasetKey, Flow, Identity};
use braid_store::{Revision, StoredFlow};

use super::{Indexed, impl_index};
use crate::error::{Code, Error, Result};
use crate::service::{Service, compute};

/// A dataset as a user names it.
pub(crate) struct DatasetName {
    pub name: String,
    /// Needed only when the name is ambiguous.
    pub namespace: Option<String>,
}

pub(super) type Flows = Vec<Arc<StoredFlow>>;

impl_index!(LineageIndex, Arc<Flow>, |flow| flow.model.clone());

impl Service {
    /// What the walk reached, and its flows. `None` if no flow reads or writes the dataset.
    pub async fn lineage(
        &self,
        (name, column): (DatasetName, Option<String>),
        walk: Walk,
        as_of: Option<Revision>,
    ) -> Result<Option<(Reached, Flows)>> {
        let walking = self.with_datasets([name], as_of, move |view, [dataset], cancel| {
            let reached = view.index.walk(&dataset.key(), column.as_deref(), walk, cancel);
            let flows = view.named(&reached.flows);
            (reached, flows)
        });
        walking.await
    }

    /// A dataset in its least spelling, with the numbers of its readers and its writers. `None` if it has neither.
    pub async fn dataset(&self, name: DatasetName, as_of: Option<Revision>) -> Result<Option<(Dataset, [usize; 2])>> {
        let finding = self.with_datasets([name], as_of, |view, [dataset], _| {
            let users = view.index.readers_and_writers(&dataset.key());
            (dataset.clone(), users.map_or([0; 2], |users| users.map(BTreeSet::len)))
        });
        finding.await
    }

    /// What lies across each of a dataset's first writers or readers, with that flow.
    pub async fn hops(
        &self,
        dataset: DatasetKey,
        walk: Walk,
        first: usize,
        as_of: Option<Revision>,
    ) -> Result<Vec<(Reached, Flows)>> {
        let hopping = self.with_lineage(as_of, move |view, cancel| {
            let with_flow = |reached: Reached| {
                let flows = view.named(&reached.flows);
                (reached, flows)
            };
            view.index.hops(&dataset, walk, first, cancel).into_iter().map(with_flow).collect()
        });
        hopping.await
    }

    /// From one column to another. `None` if no flow reads or writes one of their datasets.
    pub async fn path(
        &self,
        [(source, from), (target, to)]: [(DatasetName, String); 2],
        direct_only: bool,
        as_of: Option<Revision>,
    ) -> Result<Option<Path>> {
        let searching = self.with_datasets([source, target], as_of, move |view, [source, target], cancel| {
            view.index.path((&source.key(), &from), (&target.key(), &to), direct_only, cancel)
        });
        searching.await
    }

    pub async fn callers(&self, name: Arc<str>, as_of: Option<Revision>) -> Result<Flows> {
        self.with_lineage(as_of, move |view, _| view.named(&view.index.callers(&name))).await
    }

    /// Runs a job on the datasets of these names, or on those that the rules make of them. `None` if one is unknown.
    pub(super) async fn with_datasets<const N: usize, T: Send + 'static>(
        &self,
        names: [DatasetName; N],
        as_of: Option<Revision>,
        job: impl FnOnce(&Indexed<LineageIndex>, [&Dataset; N], &Cancel) -> T + Send + 'static,
    ) -> Result<Option<T>> {
        let identity = self.identity(as_of).await?;
        let running = self.with_lineage(as_of, move |view, cancel| {
            let mut datasets = Vec::new();
            for DatasetName { name, namespace } in &names {
                let found = datasets_meant(name, namespace.as_deref(), &view.index, &identity);
                if found.len() > 1 {
                    return Err(ambiguous(name, &found));
                }
                datasets.extend(found);
            }
            Ok(datasets.try_into().ok().map(|datasets| job(view, datasets, cancel)))
        });
        running.await?
    }

    pub(in crate::service) async fn with_lineage<T: Send + 'static>(
        &self,
        as_of: Option<Revision>,
        job: impl FnOnce(&Indexed<LineageIndex>, &Cancel) -> T + Send + 'static,
    ) -> Result<T> {
        match as_of {
            Some(revision) => {
                let past = self.past(revision).await?;
                compute(move |cancel| job(&past, cancel)).await
            }
            None => {
                let view = self.current(&self.lineage).await?;
                compute(move |cancel| job(&view, cancel)).await
            }
        }
    }

    /// The estate at a revision. The last one asked for is kept, since questions about it come in a row.
    pub(in crate::service) async fn past(&self, revision: Revision) -> Result<Arc<Indexed<LineageIndex>>> {
        let mut kept = self.past.lock().await;
        if let Some(past) = kept.as_ref().filter(|past| past.revision == revision) {
            return Ok(past.clone());
        }
        let flows = self.flows_at(revision).await?;
        let past = compute(move |_| Arc::new(Indexed::of(flows, revision))).await?;
        Ok(kept.insert(past).clone())
    }

    pub(in crate::service) async fn forget_past(&self) {
        *self.past.lock().await = None;
    }

    /// As the database holds them. Models that are in memory are shared, not read again.
    pub(super) async fn flows_at(&self, revision: Revision) -> Result<Flows> {
        let known = self.catalog().flows.values().map(|flow| (flow.model_digest, flow.model.clone())).collect();
        Ok(self.store.flows(revision, known).await?)
    }
}

/// The datasets of a name that flows use, or else those that the rules make of it.
pub(in crate::service) fn datasets_meant<'a>(
    name: &str,
    namespace: Option<&str>,
    index: &'a LineageIndex,
    identity: &Identity,
) -> Vec<&'a Dataset> {
    let mut found = index.find(name, namespace);
    if found.is_empty() {
        found.extend(identity.meanings(name, namespace).iter().filter_map(|key| index.spelled(key)));
    }
    found
}

/// The refusal of a name that datasets in several namespaces have.
pub(in crate::service) fn ambiguous(name: &str, datasets: &[&Dataset]) -> Error {
    let namespaces: Vec<_> = datasets.iter().map(|it| format!("\"{}\"", it.namespace)).collect();
    Code::InvalidInput
        .because(format!("\"{name}\" is ambiguous: give as its namespace one of {}", namespaces.join(", ")))
}
