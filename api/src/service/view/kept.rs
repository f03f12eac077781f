//! The last answer to each question whose list grows with the estate. Until the next write, a page of that list then
//! costs what the page holds.

use std::sync::Arc;

use braid_analysis::drift::Drift;
use braid_analysis::lineage::{Missing, Unread};
use braid_schema::Dataset;
use braid_store::Revision;
use tokio::sync::Mutex;

use super::duplicates::Found;
use super::lineage::Flows;
use super::{Cluster, DuplicateQuery, Survey};
use crate::error::Result;
use crate::service::advice::ScheduledEstate;
use crate::service::{FlowFilter, Service, catalog};

type Datasets = Arc<[(Dataset, Flows, Flows)]>;
type Drifts = Arc<(Vec<Drift>, catalog::Flows)>;

#[derive(Default)]
pub(in crate::service) struct Kept {
    datasets: Last<(String, bool, Option<Revision>), Datasets>,
    missing: Last<Option<Revision>, Arc<[(Missing, Flows)]>>,
    clusters: Last<DuplicateQuery, Arc<Found<Cluster>>>,
    drift: Last<FlowFilter, Drifts>,
    pub(super) survey: Last<FlowFilter, Arc<Survey>>,
    pub(super) unread: Last<Option<Revision>, Arc<[(Unread, Flows)]>>,
    /// By the cores and the generation of the statistics too.
    pub schedule: Last<(FlowFilter, usize, u64), Arc<ScheduledEstate>>,
}

pub(in crate::service) struct Last<Question, Answer>(Mutex<Option<(Revision, Question, Answer)>>);

impl<Question, Answer> Default for Last<Question, Answer> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<Question: PartialEq, Answer: Clone> Last<Question, Answer> {
    /// An answer that was cancelled never arrives here, so what is kept is whole.
    pub async fn get(
        &self,
        revision: Revision,
        question: Question,
        answering: impl Future<Output = Result<Answer>>,
    ) -> Result<Answer> {
        let mut last = self.0.lock().await;
        if let Some((_, _, answer)) = last.as_ref().filter(|(at, asked, _)| *at >= revision && *asked == question) {
            return Ok(answer.clone());
        }
        *last = None;
        let answer = answering.await?;
        *last = Some((revision, question, answer.clone()));
        Ok(answer)
    }
}

impl Kept {
    pub(super) async fn forget(&self) {
        let Self { datasets, missing, clusters, drift, survey, unread, schedule } = self;
        *datasets.0.lock().await = None;
        *missing.0.lock().await = None;
        *clusters.0.lock().await = None;
        *drift.0.lock().await = None;
        *survey.0.lock().await = None;
        *unread.0.lock().await = None;
        *schedule.0.lock().await = None;
    }
}

impl Service {
    pub async fn kept_datasets(
        &self,
        containing: String,
        several_writers: bool,
        as_of: Option<Revision>,
    ) -> Result<Datasets> {
        let question = (containing.clone(), several_writers, as_of);
        let listing = async { Ok(self.datasets(containing, several_writers, as_of).await?.into()) };
        self.kept.datasets.get(self.revision(), question, listing).await
    }

    pub async fn kept_missing(&self, as_of: Option<Revision>) -> Result<Arc<[(Missing, Flows)]>> {
        self.kept.missing.get(self.revision(), as_of, async { Ok(self.missing(as_of).await?.into()) }).await
    }

    pub async fn kept_clusters(&self, query: DuplicateQuery) -> Result<Arc<Found<Cluster>>> {
        self.kept.clusters.get(self.revision(), query.clone(), async { Ok(self.clusters(query).await?.into()) }).await
    }

    /// With the flows that it was found in.
    pub async fn kept_drift(&self, filter: FlowFilter) -> Result<Drifts> {
        self.kept.drift.get(self.revision(), filter.clone(), async { Ok(self.drift(filter).await?.into()) }).await
    }
}
