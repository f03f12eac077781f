//! The root of every write.

use async_graphql::{Context, MergedObject, Object};

use super::access::AccessMutations;
use super::cost::CostMutations;
use super::dictionary::DictionaryMutations;
use super::file::{FileInput, FileReport, IngestReport};
use super::findings::FindingsMutations;
use super::flow::Flow;
use super::history::Event;
use super::identity::IdentityMutations;
use super::integration::Integration;
use super::lifter::{Lifter, LifterRule, NamedLifter, configured};
use super::maintenance::MaintenanceMutations;
use super::multi_flow::{MultiFlow, Objective};
use super::optimizer::OptimizerMutations;
use super::refactoring::RefactoringMutations;
use super::service;
use super::statistics::{DatasetStatistics, DatasetStatisticsInput};
use crate::error::Result;
use crate::service::Integrating;

#[derive(MergedObject, Default)]
pub(super) struct Mutation(
    EstateMutations,
    IdentityMutations,
    RefactoringMutations,
    DictionaryMutations,
    CostMutations,
    OptimizerMutations,
    FindingsMutations,
    AccessMutations,
    MaintenanceMutations,
);

#[derive(Default)]
struct EstateMutations;

#[Object]
impl EstateMutations {
    /// Imports files, which may refer to one another. A file that cannot be read fails alone.
    async fn ingest(
        &self,
        context: &Context<'_>,
        files: Vec<FileInput>,
        tags: Option<Vec<String>>,
    ) -> Result<IngestReport> {
        let uploads = files.into_iter().map(Into::into).collect();
        let (revision, reports) = service(context).ingest(uploads, tags.unwrap_or_default()).await?;
        service(context).learn_from_files(reports.iter().map(|report| report.path.clone()).collect()).await?;
        Ok(IngestReport {
            revision,
            files: reports.into_iter().map(|report| FileReport { report, draft: false }).collect(),
        })
    }

    /// Takes a flow out of every current answer, and with the last flow of a file the file too. Its history stays.
    async fn remove_flow(&self, context: &Context<'_>, name: String) -> Result<Event> {
        service(context).remove_flow(name).await.map(Event)
    }

    /// Removes files with their flows and definitions, in one write. Their history stays.
    async fn remove_files(&self, context: &Context<'_>, paths: Vec<String>) -> Result<Event> {
        service(context).remove_files(paths).await.map(Event)
    }

    /// Gives row counts for estimates and for the run-time objective, in one write. Returns each dataset as it is then.
    async fn set_dataset_statistics(
        &self,
        context: &Context<'_>,
        datasets: Vec<DatasetStatisticsInput>,
    ) -> Result<Vec<DatasetStatistics>> {
        let sizes = service(context).set_dataset_sizes(datasets.into_iter().map(Into::into).collect()).await?;
        Ok(sizes.into_iter().map(|size| DatasetStatistics { size, as_of: None }).collect())
    }

    /// Changes a flow's tags. They stay with it from version to version.
    async fn tag_flow(
        &self,
        context: &Context<'_>,
        name: String,
        #[graphql(default)] add: Vec<String>,
        #[graphql(default)] remove: Vec<String>,
    ) -> Result<Flow> {
        Ok(Flow::now(&service(context).tag(name, add, remove).await?))
    }

    /// Saves a lifter for `patterns`, or replaces the one of this name.
    async fn set_lifter(
        &self,
        context: &Context<'_>,
        name: String,
        #[graphql(default_with = "Lifter::Operator")] base: Lifter,
        rules: Vec<LifterRule>,
    ) -> Result<NamedLifter> {
        let lifter = configured(base, rules)?;
        service(context).set_lifter(name.clone(), lifter.clone()).await?;
        Ok(NamedLifter::new(name, lifter))
    }

    /// Its history stays.
    async fn remove_lifter(&self, context: &Context<'_>, name: String) -> Result<Event> {
        service(context).remove_lifter(name).await.map(Event)
    }

    /// Adds a flow, stored already or given as `file`, to a multi-flow, which is created if new. A member is changed in
    /// place. A requirement that conflicts with the others is a `CONFLICT`, and nothing is stored.
    #[expect(clippy::too_many_arguments, reason = "they are the field's arguments in GraphQL")]
    async fn integrate_requirement(
        &self,
        context: &Context<'_>,
        multi_flow: String,
        flow: Option<String>,
        file: Option<FileInput>,
        #[graphql(default)] dry_run: bool,
        #[graphql(
            desc = "The `id` of an alternative to pick. It holds until another is picked or the requirement leaves."
        )]
        alternative: Option<String>,
        #[graphql(desc = "Any other version of the multi-flow is a `CONFLICT`. One that does not exist is at 0.")]
        expected_version: Option<i32>,
    ) -> Result<Integration> {
        let file = file.map(Into::into);
        let integrating = Integrating { multi_flow, flow, file, alternative, expected_version, dry_run };
        service(context).integrate(integrating).await.map(Integration::from)
    }

    /// Takes out what only this requirement used. The flow stays in the repository.
    async fn remove_requirement(
        &self,
        context: &Context<'_>,
        multi_flow: String,
        flow: String,
        #[graphql(desc = "Any other version of the multi-flow is a `CONFLICT`.")] expected_version: Option<i32>,
    ) -> Result<MultiFlow> {
        service(context).remove_requirement(multi_flow, flow, expected_version).await.map(MultiFlow)
    }

    /// Says what a multi-flow, which is created if new, is made cheap in. Another objective gives it a new version.
    async fn set_objective(
        &self,
        context: &Context<'_>,
        multi_flow: String,
        objective: Objective,
        #[graphql(desc = "Any other version of the multi-flow is a `CONFLICT`. One that does not exist is at 0.")]
        expected_version: Option<i32>,
    ) -> Result<MultiFlow> {
        service(context).set_objective(multi_flow, objective.into(), expected_version).await.map(MultiFlow)
    }
}
