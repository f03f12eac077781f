//! An estate's duplicates: clusters, the most similar pairs, and templates.

use std::sync::Arc;

use async_graphql::{Context, Object, SimpleObject};
use braid_analysis::similarity::duplicates::{self, NEAR_COPY};
use braid_analysis::similarity::{Algorithm, Mode};
use braid_store::StoredFlow;

use super::arguments::{filter, share};
use super::cluster::{DuplicateCluster, DuplicateKind};
use super::enums::Format;
use super::flow::Flow;
use super::limits::allowed;
use super::page::{Connection, PageInfo, cursor, page_size, slice};
use super::service;
use super::similarity::{ComparedStep, Comparison};
use crate::error::{Code, Result};
use crate::service::{Cluster, DuplicateQuery, FlowFilter, Pair, Subject, compute, mode};

/// How far the pages of pairs go.
const MAX_PAIRS: usize = 100_000;

#[derive(Default)]
pub(super) struct DuplicateQueries;

#[Object]
#[expect(clippy::too_many_arguments, reason = "a resolver takes the arguments of its field")]
impl DuplicateQueries {
    /// Groups of duplicates: by kind, and then the largest first. A flow is in at most one of each kind. With `prefix`,
    /// `tag` or `format`, only those flows are grouped.
    async fn duplicate_clusters(
        &self,
        context: &Context<'_>,
        kind: Option<DuplicateKind>,
        #[graphql(default_with = "NEAR_COPY", desc = "Of a near-copy to its representative.")] min_similarity: f64,
        #[graphql(default, desc = "Leaves out the names of datasets and columns.")] ignore_names: bool,
        prefix: Option<String>,
        tag: Option<String>,
        format: Option<Format>,
        first: Option<i32>,
        after: Option<String>,
        #[graphql(desc = "Only the clusters that the flow of this name is in.")] flow: Option<String>,
    ) -> Result<DuplicateClusterConnection> {
        let query = query(min_similarity, ignore_names, filter(prefix, tag, format))?;
        let found = service(context).kept_clusters(query).await?;
        let (clusters, truncated) = (&found.0, found.1);
        let wanted = clusters.iter().filter(|cluster| kind.is_none_or(|kind| kind == cluster.kind.into()));
        let holds = |cluster: &Cluster, name: &str| cluster.members.iter().any(|(member, _)| *member.name == *name);
        let wanted = wanted.filter(|cluster| flow.as_ref().is_none_or(|name| holds(cluster, name)));
        let (page, page_info) = slice(wanted, first, after)?;
        let nodes =
            allowed(context, page.items.into_iter().map(|it| DuplicateCluster::new(it.clone(), mode(ignore_names))))?;
        let truncated = truncated && kind.is_none_or(|kind| kind == DuplicateKind::Near);
        Ok(DuplicateClusterConnection { total_count: page.total, nodes, page_info, truncated })
    }

    /// The most similar pairs of flows, and then by their names. Both flows of a pair have the `prefix`, `tag` and
    /// `format`. The pages end after 100,000 pairs.
    async fn similar_pairs(
        &self,
        context: &Context<'_>,
        #[graphql(default_with = "NEAR_COPY")] min_similarity: f64,
        #[graphql(default, desc = "Leaves out the names of datasets and columns.")] ignore_names: bool,
        prefix: Option<String>,
        tag: Option<String>,
        format: Option<Format>,
        #[graphql(default = 100)] first: i32,
        after: Option<String>,
    ) -> Result<SimilarPairConnection> {
        let query = query(min_similarity, ignore_names, filter(prefix, tag, format))?;
        let skipped: usize = cursor(after.clone())?.unwrap_or(0);
        if skipped >= MAX_PAIRS {
            let advice = "raise `minSimilarity`, narrow the flows, or ask for clusters";
            return Err(Code::LimitExceeded.because(format!("the pages end after {MAX_PAIRS} pairs: {advice}")));
        }
        // One more than the page holds tells whether there is a next.
        let (pairs, truncated) = service(context).pairs(query, skipped + page_size(Some(first))? + 1).await?;
        let (page, page_info) = slice(pairs, Some(first), after)?;
        let nodes = allowed(context, page.items.into_iter().map(|pair| SimilarPair(pair, mode(ignore_names))))?;
        Ok(SimilarPairConnection { nodes, page_info, truncated })
    }

    /// The scaffolding that most flows of the estate, or of one folder, have around work of their own. Clusters and
    /// pairs discount it. With `prefix`, `tag` or `format`, the templates that such a flow has.
    async fn templates(
        &self,
        context: &Context<'_>,
        prefix: Option<String>,
        tag: Option<String>,
        format: Option<Format>,
        first: Option<i32>,
        after: Option<String>,
    ) -> Result<Connection<Template>> {
        let templates = service(context).templates(filter(prefix, tag, format)).await?;
        let template = |(found, example, flows)| Template { found: Arc::new(found), example, flows };
        Connection::slice(templates.into_iter().map(template), first, after)
    }

    /// Compares two stored flows, as `Flow.compare` does. A flow that does not exist is a `NOT_FOUND` error.
    async fn comparison(
        &self,
        context: &Context<'_>,
        here: String,
        there: String,
        #[graphql(default, desc = "Leaves out the names of datasets and columns.")] ignore_names: bool,
    ) -> Result<Comparison> {
        let (here, there) = (Flow::named(context, &here).await?, Flow::named(context, &there).await?);
        Ok(Comparison(Subject::new(&here, mode(ignore_names)).compare(there, Algorithm::Auto).await?))
    }
}

#[derive(SimpleObject)]
struct DuplicateClusterConnection {
    total_count: usize,
    nodes: Vec<DuplicateCluster>,
    page_info: PageInfo,
    /// The work budget ended with a candidate undecided, so a near-copy may be missing or with another representative.
    truncated: bool,
}

/// It has no count, since a family of 1,000 flows has 499,500 pairs and none is looked at before it is asked for.
#[derive(SimpleObject)]
struct SimilarPairConnection {
    nodes: Vec<SimilarPair>,
    page_info: PageInfo,
    /// The work budget ended with a candidate undecided, so a pair may be missing or closer than it is listed.
    truncated: bool,
}

struct SimilarPair(Pair, Mode);

#[Object]
impl SimilarPair {
    /// The one whose name comes first.
    async fn here(&self) -> Flow {
        Flow::now(&self.0.flows[0])
    }

    async fn there(&self) -> Flow {
        Flow::now(&self.0.flows[1])
    }

    /// That of the two flows, or that of what is left of them without templates if it is lower.
    async fn similarity(&self) -> f64 {
        self.0.similarity
    }

    /// Of the two whole flows.
    async fn comparison(&self) -> Result<Comparison> {
        let [here, there] = &self.0.flows;
        Ok(Comparison(Subject::new(here, self.1).compare(there.clone(), Algorithm::Auto).await?))
    }
}

pub(super) struct Template {
    found: Arc<duplicates::Template>,
    example: Arc<StoredFlow>,
    flows: Vec<Arc<StoredFlow>>,
}

#[Object]
impl Template {
    /// What the names of all its flows begin with. Empty for the whole estate.
    async fn folder(&self) -> &str {
        &self.found.folder
    }

    /// The flow that `steps` are taken from.
    async fn example(&self) -> Flow {
        Flow::now(&self.example)
    }

    /// Other flows may have other constants in them.
    async fn steps(&self, context: &Context<'_>) -> Result<Vec<ComparedStep>> {
        let (found, example) = (self.found.clone(), self.example.clone());
        allowed(context, compute(move |_| found.steps(&example.model)).await?.into_iter().map(ComparedStep::from))
    }

    /// Those that have most of it, in name order.
    async fn flows(
        &self,
        context: &Context<'_>,
        first: Option<i32>,
        after: Option<String>,
    ) -> Result<Connection<Flow>> {
        let (page, page_info) = slice(&self.flows, first, after)?;
        allowed(context, &page.items)?;
        Ok(Connection::new(page.map(Flow::now), page_info))
    }
}

fn query(min_similarity: f64, ignore_names: bool, filter: FlowFilter) -> Result<DuplicateQuery> {
    Ok(DuplicateQuery { min_similarity: share("minSimilarity", min_similarity)?, mode: mode(ignore_names), filter })
}
