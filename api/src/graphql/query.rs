//! The root of every read.

use async_graphql::{Context, MergedObject, Object};
use braid_analysis::patterns::PatternQuery;
use chrono::{DateTime, Utc};

use super::access::AccessQueries;
use super::advice::AdviceQueries;
use super::arguments::{at_least, filter};
use super::cost::CostQueries;
use super::dictionary::DictionaryQueries;
use super::drawing::DrawingQueries;
use super::drift::Drift;
use super::duplicates::DuplicateQueries;
use super::enums::Format;
use super::file::{File, FileInput, FileReport};
use super::findings::FindingsQueries;
use super::flow::{Flow, FlowList};
use super::history::Event;
use super::identity::IdentityQueries;
use super::impact::ImpactQueries;
use super::lifter::{Lifter, LifterRule, NamedLifter, lifter_meant};
use super::lineage::LineageQueries;
use super::maintenance::MaintenanceQueries;
use super::mappings::{self, MappingExport};
use super::multi_flow::MultiFlow;
use super::optimizer::OptimizerQueries;
use super::page::{Connection, cursor, page_size};
use super::patterns::{self, PatternConnection};
use super::refactoring::RefactoringQueries;
use super::search::{self, SearchHit};
use super::statistics::DatasetStatistics;
use super::subscription::Progress;
use super::usage::UsageQueries;
use super::{Nullable, nullable, service};
use crate::error::Result;
use crate::service::{Page, Selection};

#[derive(MergedObject, Default)]
pub(super) struct Query(
    EstateQueries,
    LineageQueries,
    ImpactQueries,
    UsageQueries,
    IdentityQueries,
    DuplicateQueries,
    RefactoringQueries,
    DictionaryQueries,
    CostQueries,
    OptimizerQueries,
    AdviceQueries,
    FindingsQueries,
    DrawingQueries,
    AccessQueries,
    MaintenanceQueries,
);

#[derive(Default)]
struct EstateQueries;

#[Object]
#[expect(clippy::too_many_arguments, reason = "a resolver takes the arguments of its field")]
impl EstateQueries {
    /// The number of the latest write. Every write that changes something takes the next one.
    async fn revision(&self, context: &Context<'_>) -> i32 {
        service(context).revision()
    }

    /// How far the write in progress and the views are.
    async fn progress(&self, context: &Context<'_>) -> Progress {
        service(context).progress().into()
    }

    /// The last write at or before an instant, for `asOf`. It is 0 before the first.
    async fn revision_at(&self, context: &Context<'_>, at: DateTime<Utc>) -> Result<i32> {
        Ok(service(context).store.revision_at(Some(at)).await?)
    }

    /// A flow as it is now, at one of its versions, or as it was at a revision or a date.
    async fn flow(
        &self,
        context: &Context<'_>,
        name: String,
        version: Option<i32>,
        as_of: Option<i32>,
        as_of_date: Option<DateTime<Utc>>,
    ) -> Nullable<Flow> {
        nullable(async {
            let as_of = service(context).revision_meant(as_of, as_of_date).await?;
            Ok(service(context).flow(&name, version, as_of).await?.map(|flow| Flow::at(&flow, as_of)))
        })
        .await
    }

    /// Flows in name order.
    async fn flows(
        &self,
        context: &Context<'_>,
        prefix: Option<String>,
        tag: Option<String>,
        format: Option<Format>,
        as_of: Option<i32>,
        as_of_date: Option<DateTime<Utc>>,
        first: Option<i32>,
        after: Option<String>,
        #[graphql(desc = "A part of the name, in any case.")] containing: Option<String>,
    ) -> Result<Connection<Flow>> {
        let as_of = service(context).revision_meant(as_of, as_of_date).await?;
        let filter = filter(prefix, tag, format);
        let after: String = cursor(after)?.unwrap_or_default();
        let page = service(context)
            .flows_containing(&containing.unwrap_or_default(), &filter, as_of, &after, page_size(first)?)
            .await?;
        let page =
            Page { items: FlowList(page.items, as_of).resolve(context)?, total: page.total, has_next: page.has_next };
        Ok(Connection::keyed(page, |flow| flow.stored.name.to_string()))
    }

    /// Copies of a flow, query, script or expression that differ by one operator, constant or step, the clearest
    /// majorities first. `prefix`, `tag` and `format` say which flows are compared. With `flow`, only the drift in which
    /// that one has a part.
    async fn drift(
        &self,
        context: &Context<'_>,
        prefix: Option<String>,
        tag: Option<String>,
        format: Option<Format>,
        flow: Option<String>,
        first: Option<i32>,
        after: Option<String>,
    ) -> Result<Connection<Drift>> {
        let filter = filter(prefix, tag, format);
        Drift::find(context, filter, flow, first, after).await
    }

    async fn file(&self, context: &Context<'_>, path: String) -> Option<File> {
        service(context).file(&path).map(File::from)
    }

    /// The stored files in the order of their paths, those that hold only definitions too.
    async fn files(
        &self,
        context: &Context<'_>,
        prefix: Option<String>,
        first: Option<i32>,
        after: Option<String>,
    ) -> Result<Connection<File>> {
        let after: String = cursor(after)?.unwrap_or_default();
        let page = service(context).files(&prefix.unwrap_or_default(), &after, page_size(first)?);
        Ok(Connection::keyed(page.map(File::from), |file| file.stored.path.to_string()))
    }

    /// Reads a file without storing it, so that a flow under construction can be compared or drawn.
    async fn draft(&self, context: &Context<'_>, file: FileInput) -> Result<FileReport> {
        Ok(FileReport { report: service(context).draft(file.into()).await?, draft: true })
    }

    /// Refactored Kettle and Hop flows in their own format: each subflow as a mapping or a sub-job, and its callers.
    /// `flow` names a subflow or a caller, and the export then holds only the flows that subflows join to it.
    async fn mapping_export(&self, context: &Context<'_>, flow: Option<String>) -> Result<MappingExport> {
        mappings::resolve(context, flow).await
    }

    /// The flows that hold every word, in their names, descriptions, tags, steps, vendor types, datasets, columns or
    /// expressions. `customerId` and `customer_id` find each other.
    async fn search(
        &self,
        context: &Context<'_>,
        text: String,
        #[graphql(default = 20)] first: i32,
    ) -> Result<Vec<SearchHit>> {
        search::resolve(context, text, first).await
    }

    /// What users have said about the sizes of datasets, by name.
    async fn dataset_statistics(
        &self,
        context: &Context<'_>,
        as_of: Option<i32>,
        first: Option<i32>,
        after: Option<String>,
    ) -> Result<Connection<DatasetStatistics>> {
        let as_of = service(context).revision_meant(as_of, None).await?;
        let sizes = service(context).dataset_sizes(as_of).await?;
        Connection::slice(sizes.into_iter().map(|size| DatasetStatistics { size, as_of }), first, after)
    }

    /// Weakly connected sub-graphs of two or more steps that recur across flows, best score first. `closedOnly` leaves a
    /// pattern out when a larger one, of whatever size, has the same support.
    async fn patterns(
        &self,
        context: &Context<'_>,
        #[graphql(default_with = "Lifter::Operator")] lifter: Lifter,
        #[graphql(default = 2)] min_support: i32,
        #[graphql(default = 10)] max_steps: i32,
        #[graphql(default = true)] closed_only: bool,
        first: Option<i32>,
        after: Option<String>,
        #[graphql(desc = "A saved lifter, which takes the place of `lifter`.")] lifter_name: Option<String>,
        #[graphql(desc = "They come before the lifter's own rules.")] lifter_rules: Option<Vec<LifterRule>>,
        #[graphql(desc = "Only the flows whose names begin with this.")] prefix: Option<String>,
        #[graphql(desc = "Only the flows with this tag.")] tag: Option<String>,
        #[graphql(desc = "Multiplies the budget. At most 10.", default = 1)] effort: i32,
    ) -> Result<PatternConnection> {
        let (min_support, max_steps) = (at_least(1, "minSupport", min_support)?, at_least(2, "maxSteps", max_steps)?);
        let query = PatternQuery { min_support, max_steps, closed_only, effort: patterns::effort(effort)? };
        let lifter = lifter_meant(context, lifter, lifter_name, lifter_rules).await?;
        let selection = Selection { lifter, prefix: prefix.unwrap_or_default(), tag };
        PatternConnection::mine(context, selection, query, first, after).await
    }

    /// The saved lifters, by name. There are at most 1,000.
    async fn lifters(&self, context: &Context<'_>, as_of: Option<i32>) -> Result<Vec<NamedLifter>> {
        let as_of = service(context).revision_meant(as_of, None).await?;
        let lifters = service(context).settings(as_of).await?.into_iter();
        Ok(lifters.map(|(name, lifter)| NamedLifter::new(name, lifter)).collect())
    }

    /// `estate` always exists and holds every flow, and its versions are the revisions. The others hold the
    /// requirements given to them.
    async fn multi_flow(&self, context: &Context<'_>, name: String, version: Option<i32>) -> Nullable<MultiFlow> {
        nullable(async { Ok(service(context).multi_flow(&name, version).await?.map(MultiFlow)) }).await
    }

    /// The names of the multi-flows, in order.
    async fn multi_flow_names(&self, context: &Context<'_>) -> Vec<String> {
        service(context).multi_flow_names()
    }

    /// The write that made a revision.
    async fn event(&self, context: &Context<'_>, revision: i32) -> Nullable<Event> {
        nullable(async { Ok(service(context).store.event(revision).await?.map(Event)) }).await
    }

    /// Writes, newest first.
    async fn history(
        &self,
        context: &Context<'_>,
        flow: Option<String>,
        first: Option<i32>,
        after: Option<String>,
    ) -> Result<Connection<Event>> {
        let (before, first) = (cursor(after)?.unwrap_or(i32::MAX), page_size(first)?);
        let (events, total) = service(context).store.events(flow.as_deref(), before, first + 1).await?;
        let page = Page { total, ..Page::of(events, |_| true, first) };
        Ok(Connection::keyed(page.map(Event), |event| event.0.revision.to_string()))
    }
}
