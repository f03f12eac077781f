//! What a refactoring would make.

use std::sync::Arc;

use async_graphql::{Context, ID, Object};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use braid_analysis::refactoring::Parameter;
use braid_store::StoredFlow;

use super::applied::{saving, step_count};
use super::candidate::{SubflowArgument, SubflowParameter};
use crate::error::{Code, Result};
use crate::graphql::diff::FlowDiff;
use crate::graphql::flow::Flow;
use crate::graphql::limits::allowed;
use crate::graphql::page::Connection;
use crate::service::{Outcome, Proposal, compute};

pub(in crate::graphql) struct RefactoringPreview {
    pub proposal: Proposal,
    pub outcome: Outcome,
}

pub(in crate::graphql) struct PreviewedCaller {
    /// Before and after.
    flows: [Arc<StoredFlow>; 2],
    parameters: Arc<[Parameter]>,
    /// Its own, among all that were chosen.
    occurrences: std::ops::Range<usize>,
}

/// What the id of a preview stands for.
pub(super) fn proposal(id: &str) -> Result<Proposal> {
    let proposal = BASE64_URL_SAFE_NO_PAD.decode(id).ok().and_then(|json| serde_json::from_slice(&json).ok());
    proposal.ok_or_else(|| Code::InvalidInput.because("`preview` is not the `id` of a `refactoringPreview`"))
}

#[Object]
impl RefactoringPreview {
    /// For `applyRefactoring`. It holds the choice and the state of each caller, so it outlives a restart.
    async fn id(&self) -> ID {
        BASE64_URL_SAFE_NO_PAD.encode(serde_json::to_vec(&self.proposal).expect("a proposal is plain data")).into()
    }

    /// A draft.
    async fn subflow(&self) -> Flow {
        Flow::draft(&self.outcome.subflow)
    }

    /// Without the ports.
    async fn step_count(&self) -> usize {
        step_count(&self.outcome.subflow)
    }

    /// The steps that the estate would have less. Ports are not counted. Below 0 if it would have more.
    async fn saving(&self) -> i64 {
        saving(&self.outcome.subflow, self.outcome.record.callers.iter().map(|it| it.occurrences).sum())
    }

    /// Those that the chosen occurrences need.
    async fn parameters(&self, context: &Context<'_>) -> Result<Vec<SubflowParameter>> {
        allowed(context, self.outcome.parameters.iter().map(SubflowParameter::from))
    }

    /// In name order.
    async fn callers(
        &self,
        #[graphql(default = 100)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<PreviewedCaller>> {
        let (parameters, mut end) = (Arc::<[_]>::from(&self.outcome.parameters[..]), 0);
        let callers = self.outcome.callers.iter().zip(&self.outcome.record.callers).map(|(flows, it)| {
            end += it.occurrences;
            PreviewedCaller {
                flows: flows.clone(),
                parameters: parameters.clone(),
                occurrences: end - it.occurrences..end,
            }
        });
        Connection::slice(callers, Some(first), after)
    }
}

#[Object]
impl PreviewedCaller {
    async fn before(&self) -> Flow {
        Flow::now(&self.flows[0])
    }

    /// A draft.
    async fn after(&self) -> Flow {
        Flow::draft(&self.flows[1])
    }

    async fn diff(&self) -> Result<FlowDiff> {
        let [before, after] = self.flows.clone();
        compute(move |_| FlowDiff::between(&before, &after)).await
    }

    /// For each of its calls, one for each parameter.
    async fn arguments(&self, context: &Context<'_>) -> Result<Vec<Vec<SubflowArgument>>> {
        let of_call = |call| allowed(context, self.parameters.iter().map(|it| SubflowArgument::of(it, call)));
        self.occurrences.clone().map(of_call).collect()
    }
}
