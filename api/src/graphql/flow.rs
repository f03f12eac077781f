//! A flow at one of its versions.

use std::collections::BTreeSet;
use std::sync::Arc;

use async_graphql::{Context, ID, Object};
use braid_analysis::canonical;
use braid_analysis::lineage::{Edges, FlowLineage, References};
use braid_schema::native;
use braid_store::{Revision, StoredFlow};

use super::advice::Advice;
use super::arguments::{at_least, share};
use super::cost::{Cost, WhatIfInput};
use super::dataset::{Dataset, TargetColumn};
use super::dictionary::{Bpmn, wishes};
use super::diff::FlowDiff;
use super::enums::{Dialect, Format};
use super::estimate::Estimate;
use super::export::{self, DbtProject, ParameterValue};
use super::file::Diagnostic;
use super::limits::allowed;
use super::lineage::{ColumnEdge, edges_wanted};
use super::openlineage::{self, Run};
use super::optimizer::Optimization;
use super::page::Connection;
use super::similarity::{Comparison, ComparisonGraph, ContainingFlows, GedAlgorithm, SimilarFlows};
use super::step::{Edge, Graph, Step};
use super::suggestions::{self, Suggestions};
use super::{Nullable, nullable, service};
use crate::error::{Error, Result};
use crate::service::{Search, Subject, compute, mode};

#[derive(Clone)]
pub(super) struct Flow {
    pub stored: Arc<StoredFlow>,
    /// The revision at which the flows that it leads to are looked up, if not the latest.
    pub as_of: Option<Revision>,
    pub draft: bool,
}

/// Flows that count towards the size of an answer only if they are asked for.
pub(super) struct FlowList(pub Vec<Arc<StoredFlow>>, pub Option<Revision>);

impl FlowList {
    pub fn resolve(&self, context: &Context<'_>) -> Result<Vec<Flow>> {
        allowed(context, self.0.iter().map(|flow| Flow::at(flow, self.1)))
    }
}

impl Flow {
    pub fn now(stored: &Arc<StoredFlow>) -> Self {
        Self::at(stored, None)
    }

    pub fn at(stored: &Arc<StoredFlow>, as_of: Option<Revision>) -> Self {
        Self { stored: stored.clone(), as_of, draft: false }
    }

    pub fn draft(stored: &Arc<StoredFlow>) -> Self {
        Self { draft: true, ..Self::now(stored) }
    }

    /// The stored flow of a name that must be one.
    pub async fn named(context: &Context<'_>, name: &str) -> Result<Arc<StoredFlow>> {
        service(context).flow(name, None, None).await?.ok_or_else(|| Error::no_flow(name))
    }

    fn search(&self, least: f64, first: i32) -> Result<Search> {
        Ok(Search { least, first: at_least(0, "first", first)?, is_draft: self.draft })
    }

    async fn analyse<T: Send + 'static>(
        &self,
        job: impl FnOnce(&braid_schema::Flow) -> T + Send + 'static,
    ) -> Result<T> {
        let model = self.stored.model.clone();
        compute(move |_| job(&model)).await
    }
}

#[Object]
impl Flow {
    async fn name(&self) -> &str {
        &self.stored.name
    }

    /// What its own tool calls it.
    async fn title(&self) -> &str {
        &self.stored.model.title
    }

    async fn description(&self) -> &str {
        &self.stored.model.description
    }

    /// The path of its file.
    async fn path(&self) -> &str {
        &self.stored.path
    }

    /// Null for a draft.
    async fn version(&self) -> Option<i32> {
        (!self.draft).then_some(self.stored.version)
    }

    /// The write that made this version. Null for a draft.
    async fn revision(&self) -> Option<i32> {
        (!self.draft).then_some(self.stored.created)
    }

    async fn format(&self) -> Format {
        self.stored.source.format.into()
    }

    async fn tags(&self) -> &BTreeSet<String> {
        &self.stored.tags
    }

    /// Equal for flows that differ only in step names, layout and order in the file. Compare those of one release.
    async fn fingerprint(&self) -> Result<String> {
        self.analyse(canonical::fingerprint).await
    }

    /// The fingerprint that it has with the steps of its refactorings put back, which is that of its file.
    async fn inlined_fingerprint(&self) -> Result<String> {
        self.analyse(|flow| canonical::fingerprint(&flow.inlined())).await
    }

    /// A refactoring made it. It runs only within its callers, which do its reading and writing.
    async fn is_subflow(&self) -> bool {
        self.stored.model.subflow
    }

    async fn steps(&self, context: &Context<'_>) -> Result<Vec<Step>> {
        allowed(context, self.stored.model.step_ids().map(|id| Step::of(&self.stored.model, id)))
    }

    /// Rows and time for each step, with its runs and the row counts of now, or with those of `asOf`.
    /// Extracted subflows are put back first.
    async fn estimate(&self, context: &Context<'_>) -> Result<Estimate> {
        let inlined = self.analyse(|flow| Arc::new(flow.inlined().into_owned())).await?;
        Estimate::of_flow(context, self, inlined).await
    }

    /// Rows and time as its runs measured them, with stated defaults where none did.
    async fn cost(
        &self,
        context: &Context<'_>,
        #[graphql(default)] what_if: Vec<WhatIfInput>,
        #[graphql(default = 1.0, desc = "Multiplies the rows of every table and file that `whatIf` does not name.")]
        scale: f64,
    ) -> Result<Cost> {
        Cost::of(context, self, what_if, scale).await
    }

    /// Cheaper versions of it, by that cost.
    async fn optimization(&self) -> Optimization {
        Optimization::of(self)
    }

    /// How to run it as it is: in parallel, as a pipeline, or in batches.
    async fn advice(&self) -> Advice {
        Advice(self.clone())
    }

    async fn edges(&self, context: &Context<'_>) -> Result<Vec<Edge>> {
        allowed(context, Graph::Single(self.stored.model.clone()).edges(&self.stored.model.edges))
    }

    /// Hops that are drawn but switched off.
    async fn disabled_edges(&self, context: &Context<'_>) -> Result<Vec<Edge>> {
        allowed(context, Graph::Single(self.stored.model.clone()).edges(&self.stored.model.disabled_edges))
    }

    /// With those of its sub-mappings. Using a variable is a read.
    async fn reads(&self, context: &Context<'_>) -> Result<Vec<Dataset>> {
        allowed(context, References::of(&self.stored.model).reads.into_iter().map(Dataset::from))
    }

    async fn writes(&self, context: &Context<'_>) -> Result<Vec<Dataset>> {
        allowed(context, References::of(&self.stored.model).writes.into_iter().map(Dataset::from))
    }

    /// From the lasting datasets it reads to those it writes.
    async fn column_lineage(&self, context: &Context<'_>) -> Result<Vec<ColumnEdge>> {
        let explains = edges_wanted(&context.look_ahead()) == Edges::Explained;
        let trace = if explains { FlowLineage::explained } else { FlowLineage::of };
        let edges = self.analyse(move |flow| trace(flow).column_edges()).await?;
        allowed(context, edges.into_iter().map(ColumnEdge::from))
    }

    /// The columns that it writes.
    async fn target_columns(&self, context: &Context<'_>) -> Result<Vec<TargetColumn>> {
        let columns = self.analyse(|flow| FlowLineage::of(flow).target_columns()).await?;
        allowed(context, columns.into_iter().map(|(column, certain)| TargetColumn { column: column.into(), certain }))
    }

    /// The flows that call it, in name order.
    async fn callers(&self, context: &Context<'_>) -> Result<Vec<Flow>> {
        FlowList(service(context).callers(self.stored.name.clone(), self.as_of).await?, self.as_of).resolve(context)
    }

    /// The flows that it calls and the estate holds, in name order.
    async fn callees(&self, context: &Context<'_>) -> Result<Vec<Flow>> {
        FlowList(service(context).callees(&self.stored, self.as_of).await?.0, self.as_of).resolve(context)
    }

    /// What it calls and the estate lacks.
    async fn missing_callees(&self, context: &Context<'_>) -> Result<Vec<String>> {
        Ok(service(context).callees(&self.stored, self.as_of).await?.1)
    }

    async fn diagnostics(&self) -> Vec<Diagnostic> {
        self.stored.diagnostics.iter().map(Diagnostic::from).collect()
    }

    /// Oldest first. A draft has none.
    async fn versions(&self, context: &Context<'_>) -> Result<Vec<Flow>> {
        let versions =
            if self.draft { Vec::new() } else { service(context).versions(&self.stored.name, self.as_of).await? };
        FlowList(versions, self.as_of).resolve(context)
    }

    /// The runs that OpenLineage events tell of, the latest first. They belong to no one version or revision.
    async fn runs(&self, context: &Context<'_>, first: Option<i32>, after: Option<String>) -> Result<Connection<Run>> {
        openlineage::runs(context, self, first, after).await
    }

    /// What changed since another version, by default the one before. Null if there is no such version.
    async fn diff(&self, context: &Context<'_>, from: Option<i32>) -> Nullable<FlowDiff> {
        nullable(async {
            let before = (!self.draft).then_some(self.stored.version - 1);
            let earlier = service(context).flow(&self.stored.name, from.or(before), self.as_of).await?;
            let later = self.stored.clone();
            compute(move |_| earlier.map(|earlier| FlowDiff::between(&earlier, &later))).await
        })
        .await
    }

    /// The other flows of today's estate that are at least this similar: most similar first, then by name.
    async fn similar(
        &self,
        context: &Context<'_>,
        #[graphql(default = 0.6)] min_similarity: f64,
        #[graphql(default = 10)] first: i32,
        #[graphql(default, desc = "Leaves out the names of datasets and columns.")] ignore_names: bool,
    ) -> Nullable<SimilarFlows> {
        nullable(async {
            let search = self.search(share("minSimilarity", min_similarity)?, first)?;
            let found = service(context).similar(Subject::new(&self.stored, mode(ignore_names)), search).await?;
            let nodes = allowed(context, found.flows.into_iter().map(Comparison))?;
            Ok(Some(SimilarFlows { nodes, truncated: found.truncated }))
        })
        .await
    }

    /// The other flows of today's estate that hold at least this share of it, however much else they do: the largest share
    /// first, then by name. A draft's steps count even if they lead to no target yet.
    async fn contained_in(
        &self,
        context: &Context<'_>,
        #[graphql(default = 0.6)] min_share: f64,
        #[graphql(default = 10)] first: i32,
        #[graphql(default, desc = "Leaves out the names of datasets and columns.")] ignore_names: bool,
    ) -> Nullable<ContainingFlows> {
        nullable(async {
            let search = self.search(share("minShare", min_share)?, first)?;
            let here = Subject { is_unfinished: self.draft, ..Subject::new(&self.stored, mode(ignore_names)) };
            let found = service(context).containing(here, search).await?;
            let nodes = allowed(context, found.flows.into_iter().map(Into::into))?;
            Ok(Some(ContainingFlows { nodes, truncated: found.truncated }))
        })
        .await
    }

    /// What today's estate can offer to this flow, which is usually a draft: subflows that fit, and the steps that
    /// come next. `first` caps each list, and `minSupport` is the fewest distinct flows that a next step needs.
    async fn suggestions(
        &self,
        context: &Context<'_>,
        #[graphql(default = 2)] min_support: i32,
        #[graphql(default = 5)] first: i32,
    ) -> Nullable<Suggestions> {
        Some(suggestions::resolve(context, &self.stored, min_support, first).await)
    }

    async fn compare(
        &self,
        context: &Context<'_>,
        to: String,
        version: Option<i32>,
        #[graphql(default_with = "GedAlgorithm::Auto")] algorithm: GedAlgorithm,
        #[graphql(default, desc = "Leaves out the names of datasets and columns.")] ignore_names: bool,
    ) -> Nullable<Comparison> {
        nullable(async {
            let Some(other) = service(context).flow(&to, version, self.as_of).await? else { return Ok(None) };
            let here = Subject::new(&self.stored, mode(ignore_names));
            Ok(Some(Comparison(here.compare(other, algorithm.into()).await?)))
        })
        .await
    }

    /// The cleaned graph that distances are measured on.
    async fn comparison_graph(
        &self,
        #[graphql(default, desc = "Leaves out the names of datasets and columns.")] ignore_names: bool,
    ) -> Result<ComparisonGraph> {
        self.analyse(move |flow| ComparisonGraph::of(flow, mode(ignore_names))).await
    }

    /// The flow as a BPMN process, by the dictionary of now or of `asOf`.
    async fn bpmn(
        &self,
        context: &Context<'_>,
        #[graphql(
            default = true,
            desc = "Draws the dictionary's composite patterns as sub-processes and annotations."
        )]
        patterns: bool,
        #[graphql(default, desc = "Shows what is inside the sub-processes.")] expanded: bool,
        #[graphql(desc = "Matches or patterns that are drawn the other way than `expanded` says.")] toggle: Option<
            Vec<ID>,
        >,
        #[graphql(desc = "Matches or patterns that win their overlaps, the first before the rest.")] prefer: Option<
            Vec<ID>,
        >,
    ) -> Nullable<Bpmn> {
        let (graph, title) = (Graph::Single(self.stored.model.clone()), self.stored.name.to_string());
        Some(Bpmn::of(context, graph, title, self.as_of, wishes(patterns, expanded, toggle, prefer)).await)
    }

    /// A script that fills its targets. `UNSUPPORTED` names a step that SQL cannot say.
    async fn sql(
        &self,
        context: &Context<'_>,
        dialect: Dialect,
        parameters: Option<Vec<ParameterValue>>,
    ) -> Nullable<String> {
        nullable(async {
            let options = export::for_flow(service(context), (&self.stored, self.as_of), dialect, parameters).await?;
            self.analyse(move |flow| export::sql(flow, options)).await?.map(Some)
        })
        .await
    }

    /// A dbt project that fills its targets, for `DUCKDB` or `POSTGRES`. `UNSUPPORTED` names a step that dbt cannot do.
    async fn dbt(
        &self,
        context: &Context<'_>,
        dialect: Dialect,
        parameters: Option<Vec<ParameterValue>>,
    ) -> Nullable<DbtProject> {
        nullable(async {
            let options = export::for_flow(service(context), (&self.stored, self.as_of), dialect, parameters).await?;
            self.analyse(move |flow| export::dbt(flow, options)).await?.map(Some)
        })
        .await
    }

    /// The flow in Braid's own JSON, which imports without loss.
    async fn json(&self) -> Result<String> {
        self.analyse(native::write).await
    }

    /// The flow in xLM.
    async fn xlm(&self) -> Result<String> {
        self.analyse(braid_formats::xlm::write).await
    }

    /// Its lineage as an OpenLineage job event, on one line. The job has the flow's name.
    async fn open_lineage(
        &self,
        context: &Context<'_>,
        #[graphql(default = "braid", desc = "The job's namespace.")] namespace: String,
    ) -> Result<String> {
        service(context).job_event(self.stored.clone(), namespace).await
    }

    /// The text of its file, without its secrets. Null for a draft.
    async fn source(&self, context: &Context<'_>) -> Nullable<String> {
        if self.draft {
            return None;
        }
        Some(service(context).store.text(self.stored.source.text).await.map_err(Error::from))
    }
}
