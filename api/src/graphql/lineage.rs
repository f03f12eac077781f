//! Walks and paths across flows, and the edges that they are made of.

use std::sync::Arc;

use async_graphql::{ComplexObject, Context, Enum, InputObject, Lookahead, Object, SimpleObject};
use braid_analysis::lineage::{self, Edges, Walk};
use braid_store::Revision;
use chrono::{DateTime, Utc};

use super::arguments::{at_least, filter};
use super::dataset::{Column, Dataset};
use super::enums::Format;
use super::flow::{Flow, FlowList};
use super::limits::allowed;
use super::page::page_size;
use super::{Nullable, nullable, service};
use crate::error::Result;
use crate::service::DatasetName;

#[derive(Default)]
pub(super) struct LineageQueries;

#[Object]
#[expect(clippy::too_many_arguments, reason = "a resolver takes the arguments of its field")]
impl LineageQueries {
    /// Walks from a dataset, or from one of its columns, across every flow. `namespace` is needed only when the name is
    /// ambiguous. Null if no flow uses the dataset.
    async fn lineage(
        &self,
        context: &Context<'_>,
        dataset: String,
        namespace: Option<String>,
        column: Option<String>,
        direction: Direction,
        #[graphql(desc = "The most hops from one dataset to the next.")] depth: Option<i32>,
        #[graphql(default, desc = "From a column, follows only the edges that carry its values.")] direct_only: bool,
        as_of: Option<i32>,
        as_of_date: Option<DateTime<Utc>>,
    ) -> Nullable<Lineage> {
        nullable(async {
            let as_of = service(context).revision_meant(as_of, as_of_date).await?;
            let depth = depth.map(|depth| at_least(0, "depth", depth)).transpose()?;
            let edges = edges_wanted(&context.look_ahead().field("columnEdges"));
            let walk = Walk { direction: direction.into(), depth, direct_only, edges };
            let found =
                service(context).lineage((DatasetName { name: dataset, namespace }, column), walk, as_of).await?;
            Ok(found.map(|(reached, flows)| Lineage { reached, flows: FlowList(flows, as_of) }))
        })
        .await
    }

    /// A dataset's place in the lineage, to be explored hop by hop. `namespace` is needed only when the name is
    /// ambiguous. Null if no flow uses the dataset.
    async fn lineage_node(
        &self,
        context: &Context<'_>,
        dataset: String,
        namespace: Option<String>,
        as_of: Option<i32>,
    ) -> Nullable<LineageNode> {
        nullable(async {
            let as_of = service(context).revision_meant(as_of, None).await?;
            let found = service(context).dataset(DatasetName { name: dataset, namespace }, as_of).await?;
            Ok(found.map(|(dataset, [readers, writers])| LineageNode { dataset, readers, writers, as_of }))
        })
        .await
    }

    /// The shortest path that carries values and is certain, else one that carries values, else one that steers. Null if
    /// no flow uses one of the datasets.
    async fn lineage_path(
        &self,
        context: &Context<'_>,
        from: ColumnInput,
        to: ColumnInput,
        #[graphql(default, desc = "Only a path that carries values.")] direct_only: bool,
        as_of: Option<i32>,
        as_of_date: Option<DateTime<Utc>>,
    ) -> Nullable<LineagePath> {
        nullable(async {
            let as_of = service(context).revision_meant(as_of, as_of_date).await?;
            let ends = [from, to].map(|end| (DatasetName { name: end.dataset, namespace: end.namespace }, end.column));
            let Some(path) = service(context).path(ends, direct_only, as_of).await? else { return Ok(None) };
            let hops = allowed(context, path.hops.into_iter().map(ColumnEdge::from))?;
            Ok(Some(LineagePath { hops, truncated: path.truncated }))
        })
        .await
    }

    /// CSV with a row for each source of each column that these flows write.
    async fn source_to_target(
        &self,
        context: &Context<'_>,
        prefix: Option<String>,
        tag: Option<String>,
        format: Option<Format>,
        #[graphql(default, desc = "Adds the sources that only steer.")] indirect: bool,
        as_of: Option<i32>,
        as_of_date: Option<DateTime<Utc>>,
    ) -> Result<String> {
        let as_of = service(context).revision_meant(as_of, as_of_date).await?;
        let filter = filter(prefix, tag, format);
        service(context).source_to_target(filter, indirect, as_of).await
    }
}

/// How much a request asks of a list of column edges.
pub(super) fn edges_wanted(edges: &Lookahead<'_>) -> Edges {
    match (edges.exists(), edges.field("derivations").exists()) {
        (false, _) => Edges::Unwanted,
        (true, false) => Edges::Plain,
        (true, true) => Edges::Explained,
    }
}

#[derive(InputObject)]
struct ColumnInput {
    dataset: String,
    /// Needed only when the name is ambiguous.
    namespace: Option<String>,
    column: String,
}

#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "lineage::Direction")]
enum Direction {
    Upstream,
    Downstream,
}

pub(super) struct Lineage {
    pub reached: lineage::Reached,
    pub flows: FlowList,
}

#[Object]
impl Lineage {
    /// What was reached, without the start unless a cycle leads back to it.
    async fn datasets(&self, context: &Context<'_>) -> Result<Vec<Dataset>> {
        allowed(context, self.reached.datasets.iter().cloned().map(Dataset::from))
    }

    async fn flows(&self, context: &Context<'_>) -> Result<Vec<Flow>> {
        self.flows.resolve(context)
    }

    async fn column_edges(&self, context: &Context<'_>) -> Result<Vec<ColumnEdge>> {
        allowed(context, self.reached.column_edges.iter().cloned().map(ColumnEdge::from))
    }

    /// A depth or size limit cut the walk short.
    async fn truncated(&self) -> bool {
        self.reached.truncated
    }
}

struct LineageNode {
    dataset: braid_schema::Dataset,
    readers: usize,
    writers: usize,
    as_of: Option<Revision>,
}

#[Object]
impl LineageNode {
    async fn dataset(&self) -> Dataset {
        self.dataset.clone().into()
    }

    async fn reader_count(&self) -> usize {
        self.readers
    }

    async fn writer_count(&self) -> usize {
        self.writers
    }

    /// One hop across each of its first writers, upstream, or readers, downstream. They come by name, and up to 1,000.
    async fn hops(
        &self,
        context: &Context<'_>,
        direction: Direction,
        #[graphql(default = 20)] first: i32,
    ) -> Result<Vec<Lineage>> {
        let walk = Walk::whole(direction.into(), edges_wanted(&context.look_ahead().field("columnEdges")));
        let hops = service(context).hops(self.dataset.key(), walk, page_size(Some(first))?, self.as_of).await?;
        let lineage = |(reached, flows)| Lineage { reached, flows: FlowList(flows, self.as_of) };
        allowed(context, hops.into_iter().map(lineage))
    }
}

#[derive(SimpleObject)]
struct LineagePath {
    /// From the source on. Empty if no path was found.
    hops: Vec<ColumnEdge>,
    /// A size limit cut the search short, so a path, or a better one, may exist.
    truncated: bool,
}

#[derive(SimpleObject)]
#[graphql(complex)]
pub(super) struct ColumnEdge {
    source: Column,
    target: Column,
    /// The source's values reach the target. Otherwise it only steers, as a key or in a condition.
    direct: bool,
    /// False when the edge crosses an opaque step or rests on a guess.
    certain: bool,
    transformations: Vec<Transformation>,
    #[graphql(skip)]
    derivations: Vec<lineage::Derivation>,
}

#[ComplexObject]
impl ColumnEdge {
    /// One for each step that gives the edge.
    async fn derivations(&self, context: &Context<'_>) -> Result<Vec<Derivation>> {
        let derivations = self.derivations.iter().cloned();
        allowed(
            context,
            derivations.map(|it| Derivation { flow: it.flow, step: it.step.into(), expression: it.expression }),
        )
    }
}

/// How a source bears on a target, in OpenLineage's terms. The first three carry its values.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(name = "LineageTransformation", remote = "lineage::Transformation")]
#[expect(clippy::enum_variant_names, reason = "OpenLineage names them")]
enum Transformation {
    Identity,
    Transformation,
    Aggregation,
    Join,
    GroupBy,
    Filter,
    Sort,
    Window,
    Conditional,
}

#[derive(SimpleObject)]
struct Derivation {
    /// The name of the flow, in an answer across flows.
    flow: Option<Arc<str>>,
    step: StepPlace,
    /// The target's value over the columns of datasets, or the condition or key by which the source steers it. `|` parts
    /// alternatives, and `{name}` is what an opaque step gives.
    expression: Arc<str>,
}

/// Where a step is in its file.
#[derive(SimpleObject)]
pub(super) struct StepPlace {
    name: Arc<str>,
    line: Option<u32>,
}

impl From<lineage::StepPlace> for StepPlace {
    fn from(lineage::StepPlace { name, line }: lineage::StepPlace) -> Self {
        Self { name, line }
    }
}

impl From<lineage::ColumnEdge> for ColumnEdge {
    fn from(edge: lineage::ColumnEdge) -> Self {
        let lineage::ColumnEdge { source, target, direct, certain, transformations, derivations } = edge;
        let transformations = transformations.into_iter().map(Into::into).collect();
        Self { source: source.into(), target: target.into(), direct, certain, transformations, derivations }
    }
}
