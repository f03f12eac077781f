//! A set of requirements, merged into one flow.

use std::sync::Arc;

use async_graphql::{Context, Enum, ID, Object, SimpleObject};
use braid_analysis::consolidation::{Choice, MergeError, Plan};
use braid_formats::sql_export;
use braid_schema::native;

use super::arguments::at_least;
use super::dictionary::{Bpmn, wishes};
use super::enums::Dialect;
use super::estimate::Estimate;
use super::export::{self, DbtProject, ParameterValue};
use super::flow::Flow;
use super::limits::allowed;
use super::page::Connection;
use super::saving::{Saving, SavingOrder};
use super::step::{Edge, Graph, Step};
use super::{Nullable, service};
use crate::error::{Code, Result};
use crate::service::{Merged, compute};

/// The most requirements in one answer.
const MAX_REQUIREMENTS: usize = 20_000;
/// The most steps in the requirements of a multi-flow that is given whole.
const MAX_STEPS: usize = 250_000;

pub(super) struct MultiFlow(pub Merged);

/// What a multi-flow is made cheap in.
#[derive(Enum, clap::ValueEnum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "crate::service::Objective")]
pub(crate) enum Objective {
    /// The number of its steps.
    FewestSteps,
    /// Its run time in seconds, as estimated from the row counts of its datasets.
    RunTime,
}

/// The alternative that was picked for a requirement.
#[derive(SimpleObject)]
struct Pick {
    requirement: Arc<str>,
    alternative: String,
}

/// What keeps requirements from running as one flow.
#[derive(SimpleObject)]
struct Conflict {
    message: String,
    requirements: Vec<Arc<str>>,
}

#[Object]
impl MultiFlow {
    async fn name(&self) -> &str {
        &self.0.name
    }

    /// Null for a dry run.
    async fn version(&self) -> Option<i32> {
        self.0.version
    }

    /// The write that made this version. Null for a dry run.
    async fn revision(&self) -> Option<i32> {
        self.0.revision
    }

    async fn objective(&self) -> Objective {
        if self.0.multi_flow.cost_model().is_some() { Objective::RunTime } else { Objective::FewestSteps }
    }

    /// What the whole multi-flow costs, in the unit of its objective.
    async fn cost(&self) -> Result<f64> {
        self.plan(None).await?;
        let multi_flow = self.0.multi_flow.clone();
        compute(move |_| multi_flow.cost()).await
    }

    /// For each requirement that has one, in name order. The objective decides for the others.
    async fn picks(&self, context: &Context<'_>) -> Result<Vec<Pick>> {
        let picked = self.0.multi_flow.requirements().filter(|it| *it.choice() != Choice::Automatic);
        allowed(context, picked.map(|it| Pick { requirement: it.name().clone(), alternative: it.choice().to_string() }))
    }

    async fn requirement_count(&self) -> usize {
        self.0.requirements.len()
    }

    /// In name order. More than 20,000 must be narrowed by `first`.
    async fn requirements(
        &self,
        context: &Context<'_>,
        first: Option<i32>,
        #[graphql(desc = "The name of the last requirement seen.")] after: Option<String>,
    ) -> Result<Vec<Flow>> {
        let first = first.map_or(Ok(usize::MAX), |first| at_least(0, "first", first))?;
        let later =
            self.0.requirements.values().skip_while(|flow| after.as_deref().is_some_and(|it| *flow.name <= *it));
        let flows: Vec<_> = later.take(first.min(MAX_REQUIREMENTS + 1)).collect();
        if flows.len() > MAX_REQUIREMENTS {
            let message = format!("ask for at most {MAX_REQUIREMENTS} requirements at once, with `first` and `after`");
            return Err(Code::LimitExceeded.because(message));
        }
        allowed(context, flows.into_iter().map(Flow::now))
    }

    /// All steps, or those that one requirement uses. One must be named if they hold more than 250,000 steps in all.
    async fn steps(&self, context: &Context<'_>, requirement: Option<String>) -> Result<Vec<Step>> {
        let plan = self.plan(requirement).await?;
        allowed(context, plan.graph().step_ids().map(|id| Step { graph: Graph::Merged(plan.clone()), id }))
    }

    async fn edges(&self, context: &Context<'_>, requirement: Option<String>) -> Result<Vec<Edge>> {
        let plan = self.plan(requirement).await?;
        allowed(context, Graph::Merged(plan.clone()).edges(&plan.graph().edges))
    }

    /// Rows and time for each step, or for those that one requirement uses, with the row counts of now.
    async fn estimate(&self, context: &Context<'_>, requirement: Option<String>) -> Result<Estimate> {
        Estimate::of(context, Graph::Merged(self.plan(requirement).await?), None).await
    }

    /// In `estate`: the groups of flows that share the most work, and what merging each would save.
    async fn savings(
        &self,
        context: &Context<'_>,
        #[graphql(default)] order_by: SavingOrder,
        first: Option<i32>,
        after: Option<String>,
    ) -> Result<Connection<Saving>> {
        Saving::page(context, &self.0, order_by, first, after).await
    }

    /// The requirements that these name share no step, and the multi-flow cannot be exported while there are any.
    async fn conflicts(&self) -> Result<Vec<Conflict>> {
        let multi_flow = self.0.multi_flow.clone();
        let conflicts = compute(move |_| multi_flow.conflicts()).await?.into_iter();
        Ok(conflicts.map(|it| Conflict { message: it.to_string(), requirements: it.requirements().to_vec() }).collect())
    }

    /// One script that fills every requirement's targets and computes each shared step once.
    async fn sql(
        &self,
        context: &Context<'_>,
        dialect: Dialect,
        parameters: Option<Vec<ParameterValue>>,
    ) -> Nullable<String> {
        let options = self.options(context, dialect, parameters).await;
        Some(self.export(move |flow| export::sql(flow, options?)).await)
    }

    /// A dbt project with a model for each target and each shared step, for `DUCKDB` or `POSTGRES`.
    async fn dbt(
        &self,
        context: &Context<'_>,
        dialect: Dialect,
        parameters: Option<Vec<ParameterValue>>,
    ) -> Nullable<DbtProject> {
        let options = self.options(context, dialect, parameters).await;
        Some(self.export(move |flow| export::dbt(flow, options?)).await)
    }

    /// The merged flow in Braid's own JSON.
    async fn json(&self) -> Nullable<String> {
        Some(self.export(|flow| Ok(native::write(flow))).await)
    }

    /// The merged flow in xLM.
    async fn xlm(&self) -> Nullable<String> {
        Some(self.export(|flow| Ok(braid_formats::xlm::write(flow))).await)
    }

    /// The merged flow as a BPMN process that shows who uses each step.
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
        let (title, wishes) = (self.0.name.clone(), wishes(patterns, expanded, toggle, prefer));
        Some(async { Bpmn::of(context, Graph::Merged(self.plan(None).await?), title, None, wishes).await }.await)
    }
}

impl MultiFlow {
    /// The multi-flow keeps its whole plan, so a field that awaits it first does not plan beside the others.
    async fn plan(&self, requirement: Option<String>) -> Result<Arc<Plan>> {
        let Some(name) = requirement else {
            self.check_size()?;
            return self.0.plan().await;
        };
        let absent = Code::NotFound.because(format!("\"{name}\" is not a requirement of \"{}\"", self.0.name));
        self.0.subgraph(name).await?.map(Arc::new).ok_or(absent)
    }

    async fn options(
        &self,
        context: &Context<'_>,
        dialect: Dialect,
        parameters: Option<Vec<ParameterValue>>,
    ) -> Result<sql_export::Options> {
        self.check_size()?;
        export::for_multi_flow(service(context), &self.0, dialect, parameters).await
    }

    async fn export<T: Send + 'static>(
        &self,
        write: impl FnOnce(&braid_schema::Flow) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.plan(None).await?;
        let (multi_flow, title) = (self.0.multi_flow.clone(), self.0.name.clone());
        let writing = compute(move |_| match multi_flow.runnable_flow() {
            Ok(flow) => write(&braid_schema::Flow { title, ..flow }),
            Err(error @ MergeError::Conflict(_)) => Err(Code::Conflict.because(error)),
            Err(error) => Err(Code::LimitExceeded.because(error)),
        });
        writing.await?
    }

    pub(super) fn check_size(&self) -> Result<()> {
        if self.0.requirements.values().map(|flow| flow.model.steps.len()).sum::<usize>() <= MAX_STEPS {
            return Ok(());
        }
        let message = format!("the requirements hold more than {MAX_STEPS} steps: ask for those of one `requirement`");
        Err(Code::LimitExceeded.because(message))
    }
}
