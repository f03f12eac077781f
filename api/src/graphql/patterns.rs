//! Fragments that recur across flows.

use std::sync::Arc;

use async_graphql::{ComplexObject, Context, ID, Object, SimpleObject, Value};
use braid_analysis::patterns::{self, PatternQuery, Patterns};
use braid_schema::StepId;
use braid_store::StoredFlow;

use super::arguments::at_least;
use super::flow::Flow;
use super::limits::{allowance, allowed};
use super::page::{PageInfo, page_size, slice};
use super::service;
use super::step::Step;
use crate::error::{Code, Result};
use crate::service::Selection;

const DEFAULT_OCCURRENCES: usize = 100;

#[derive(SimpleObject)]
#[graphql(complex)]
pub(super) struct PatternConnection {
    total_count: usize,
    nodes: Vec<Pattern>,
    page_info: PageInfo,
    /// The work budget ended before the search did. The patterns listed are right, and others may be missing.
    truncated: bool,
    /// When `truncated`, no pattern of this support or more is missing.
    complete_from_support: Option<usize>,
    /// When `truncated`, no pattern of this many steps or fewer is missing.
    complete_up_to_steps: Option<usize>,
    /// When `truncated`, which arguments to change.
    advice: Option<String>,
    #[graphql(skip)]
    unfinished: Vec<Arc<StoredFlow>>,
}

#[derive(SimpleObject)]
#[graphql(complex)]
struct Pattern {
    /// The same for the same shape, whenever it is mined.
    id: ID,
    /// One for each step.
    labels: Vec<String>,
    edges: Vec<PatternEdge>,
    /// The number of flows that hold it. Flows that are the same under the lifter count once.
    support: usize,
    /// The same number with every copy counted.
    flow_count: usize,
    /// Steps times support.
    score: usize,
    #[graphql(skip)]
    found: Vec<Occurrence>,
}

/// `from` and `to` index `labels`.
#[derive(SimpleObject)]
struct PatternEdge {
    from: usize,
    to: usize,
    label: String,
}

struct Occurrence {
    flow: Arc<StoredFlow>,
    steps: Vec<StepId>,
}

#[ComplexObject]
impl PatternConnection {
    /// By name. A missing pattern can occur only in these.
    async fn unfinished_flows(&self, #[graphql(default = 100)] first: i32) -> Result<Vec<Flow>> {
        Ok(self.unfinished.iter().take(page_size(Some(first))?).map(Flow::now).collect())
    }

    async fn unfinished_flow_count(&self) -> usize {
        self.unfinished.len()
    }
}

#[ComplexObject]
impl Pattern {
    /// By the names of their flows. Those in one flow share no step.
    async fn occurrences(&self, #[graphql(default = 100)] first: i32) -> Result<Vec<&Occurrence>> {
        Ok(self.found.iter().take(at_least(0, "first", first)?).collect())
    }
}

#[Object]
impl Occurrence {
    async fn flow(&self) -> Flow {
        Flow::now(&self.flow)
    }

    /// In the order of `labels`.
    async fn steps(&self, context: &Context<'_>) -> Result<Vec<Step>> {
        allowed(context, self.steps.iter().map(|id| Step::of(&self.flow.model, *id)))
    }
}

impl PatternConnection {
    /// Occurrences are found together with the page, so that both are of one revision.
    pub async fn mine(
        context: &Context<'_>,
        selection: Selection,
        query: PatternQuery,
        first: Option<i32>,
        after: Option<String>,
    ) -> Result<Self> {
        let (wanted, allowance) = (occurrences_wanted(context), allowance(context).clone());
        let mining = service(context).patterns(selection, query, move |patterns, flows| {
            let (page, page_info) = slice(patterns.iter(), first, after)?;
            let nodes = page.items.into_iter().map(|pattern| {
                let found = pattern.occurrences(wanted).into_iter();
                let edge =
                    |edge: patterns::PatternEdge| PatternEdge { from: edge.from, to: edge.to, label: edge.label };
                Ok(Pattern {
                    id: pattern.id().into(),
                    labels: pattern.labels(),
                    edges: pattern.edges().into_iter().map(edge).collect(),
                    support: pattern.support(),
                    flow_count: pattern.flow_count(),
                    score: pattern.score(),
                    found: allowance
                        .take(found.map(|it| Occurrence { flow: flows[&it.flow].clone(), steps: it.steps }))?,
                })
            });
            Ok(Self {
                total_count: page.total,
                nodes: nodes.collect::<Result<_>>()?,
                page_info,
                truncated: patterns.is_truncated(),
                complete_from_support: patterns.complete_from_support(),
                complete_up_to_steps: patterns.complete_up_to_steps(),
                advice: advice(&patterns, query),
                unfinished: patterns.unfinished_flows().into_iter().map(|name| flows[name].clone()).collect(),
            })
        });
        mining.await?
    }
}

pub(super) fn effort(effort: i32) -> Result<usize> {
    let most = PatternQuery::MAX_EFFORT;
    let allowed = Some(at_least(1, "effort", effort)?).filter(|effort| *effort <= most);
    allowed.ok_or_else(|| Code::LimitExceeded.because(format!("`effort` is at most {most}")))
}

fn advice(patterns: &Patterns<'_>, query: PatternQuery) -> Option<String> {
    let (support, steps) = (patterns.complete_from_support()?, patterns.complete_up_to_steps()?);
    let most = PatternQuery::MAX_EFFORT;
    let remedies = [
        (query.effort < most && steps < PatternQuery::MAX_STEPS).then(|| format!("raise `effort` (at most {most})")),
        (support <= patterns.most_support()).then(|| format!("raise `minSupport` to {support}")),
        (steps >= 2).then(|| format!("lower `maxSteps` to {steps}")),
        (!query.closed_only).then(|| "set `closedOnly`".to_owned()),
    ];
    let mut remedies: String = remedies.into_iter().flatten().map(|remedy| remedy + ", ").collect();
    if !remedies.is_empty() {
        remedies += "or ";
    }
    Some(format!("The search met a limit, so patterns may be missing: {remedies}choose flows by `prefix` or `tag`."))
}

/// The most occurrences that the request asks of one pattern.
fn occurrences_wanted(context: &Context<'_>) -> usize {
    let fields = context.look_ahead().field("nodes").field("occurrences").selection_fields();
    let firsts = fields.into_iter().map(|field| match field.arguments().unwrap_or_default().first() {
        Some((_, Value::Number(first))) => first.as_u64().unwrap_or(0) as usize,
        _ => DEFAULT_OCCURRENCES,
    });
    firsts.max().unwrap_or(0)
}
