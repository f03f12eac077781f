//! Proposals, their adoption, and the conditions that are watched. Adopting is a write, in `write/adoption`.

mod watch;

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use braid_analysis::optimizer::{Facts, Optimization, Proposal, optimize};
use braid_schema::{Format, Operation, native};
use braid_store::{Digest, Revision, StoredFlow};
use serde::{Deserialize, Serialize};
pub(crate) use watch::LoggedReoptimization;
pub(super) use watch::Watch;

use super::json::to_json;
use super::measurements::{Costing, Question};
pub(crate) use super::write::Adoption;
use super::{Service, compute};
use crate::error::{Code, Error, Result};

/// A flow's cheaper versions, by the statistics of one moment.
pub(crate) struct Optimized {
    pub costing: Costing,
    pub optimization: Optimization,
    pub proposals: Vec<Proposal>,
    /// Those that made this version, oldest first.
    pub adoptions: Vec<Adoption>,
    pub uses_defaults: bool,
    pub notes: Vec<String>,
}

/// What the id of a proposal stands for. It names the result and does not hold it, so only the optimizer's own flows can
/// be adopted.
#[derive(Serialize, Deserialize)]
struct Ticket {
    flow: String,
    version: i32,
    model: String,
    result: String,
}

impl Optimized {
    /// The version that a proposal would make.
    pub fn draft(&self, proposal: &Proposal) -> StoredFlow {
        let (flow, model) = (&self.costing.flow, self.optimization.flow(proposal));
        let model_digest = Digest::of(&native::write_compact(&model));
        StoredFlow { model: Arc::new(model), model_digest, ..StoredFlow::clone(flow) }
    }

    pub fn id(&self, draft: &StoredFlow) -> String {
        let flow = &self.costing.flow;
        let (model, result) = (flow.model_digest.to_string(), draft.model_digest.to_string());
        let ticket = Ticket { flow: flow.name.to_string(), version: flow.version, model, result };
        BASE64_URL_SAFE_NO_PAD.encode(to_json(&ticket))
    }
}

impl Service {
    pub async fn optimize(&self, flow: &Arc<StoredFlow>, as_of: Option<Revision>, is_draft: bool) -> Result<Optimized> {
        let costing = self.costing_for(flow, Question { as_of, is_draft, ..Question::default() }).await?;
        let adoptions = if is_draft { Vec::new() } else { self.adoptions(flow).await? };
        compute(move |cancel| {
            let flow = &costing.flow.model;
            let optimization =
                optimize(flow, Facts::new(flow, &costing.model(), &costing.summary.correlations), cancel);
            let obstacle = obstacle(&costing, &adoptions);
            let proposals = if obstacle.is_none() { optimization.proposals() } else { Vec::new() };
            let uses_defaults = costing.estimate().basis() == braid_analysis::cost::Basis::Default
                || proposals.iter().any(|proposal| proposal.uses_defaults);
            let notes =
                obstacle.into_iter().chain(caveats(&costing, &optimization, &proposals)).map(str::to_owned).collect();
            Optimized { costing, optimization, proposals, adoptions, uses_defaults, notes }
        })
        .await
    }

    /// Gives the flow a version with a proposal and all before it, if the optimizer still makes that proposal.
    pub async fn adopt_proposal(self: &Arc<Self>, id: &str) -> Result<Arc<StoredFlow>> {
        let ticket = BASE64_URL_SAFE_NO_PAD.decode(id).ok().and_then(|json| serde_json::from_slice(&json).ok());
        let ticket: Ticket = ticket.ok_or_else(|| Code::InvalidInput.because("`id` is not the `id` of a proposal"))?;
        let flow = self.flow(&ticket.flow, None, None).await?.ok_or_else(|| Error::no_flow(&ticket.flow))?;
        let stale = |what: &str| Code::Conflict.because(format!("{what} since the proposal was made: optimize again"));
        if flow.version != ticket.version || flow.model_digest.to_string() != ticket.model {
            return Err(stale(&format!("\"{}\" has changed", flow.name)));
        }
        let optimized = self.optimize(&flow, None, false).await?;
        let finding = compute(move |_| {
            let Optimized { proposals, optimization, costing, .. } = &optimized;
            let mut drafts = proposals.iter().map(|proposal| optimized.draft(proposal)).enumerate();
            let (last, draft) = drafts.find(|(_, draft)| draft.model_digest.to_string() == ticket.result)?;
            let adoption = Adoption {
                from: costing.flow.version,
                techniques: proposals[..=last].iter().map(|proposal| proposal.technique).collect(),
                reasons: proposals[..=last].iter().map(|proposal| proposal.reason.clone()).collect(),
                seconds_before: optimization.seconds(),
                seconds_after: proposals[last].seconds_after,
                uses_defaults: proposals[..=last].iter().any(|proposal| proposal.uses_defaults),
                is_complete: last + 1 == proposals.len(),
            };
            Some((Arc::unwrap_or_clone(draft.model), adoption))
        });
        let (model, adoption) = finding.await?.ok_or_else(|| stale("the statistics have changed"))?;
        self.adopt(flow, model, adoption).await
    }
}

/// Why a flow gets no proposals, whatever it costs.
fn obstacle(costing: &Costing, adoptions: &[Adoption]) -> Option<&'static str> {
    let flow = &costing.flow.model;
    if flow.subflow || flow.steps.iter().any(|it| matches!(&it.operation, Operation::Call(call) if call.extracted)) {
        return Some(
            "A refactoring made this version, and its calls must stay as they are. Undo it to optimize the flow.",
        );
    }
    // The steps that the adoption made have no figures yet, and a search on guesses for them might undo it.
    let is_waiting = costing.carried_from.is_some() && adoptions.last().is_some_and(|it| it.is_complete);
    is_waiting
        .then_some("This version is the optimizer's own. Further proposals wait for the statistics of its first run.")
}

fn caveats(
    costing: &Costing,
    optimization: &Optimization,
    proposals: &[Proposal],
) -> impl Iterator<Item = &'static str> {
    let (is_proposing, has_runs) = (!proposals.is_empty(), !costing.measured.steps.is_empty());
    let notes = [
        (!has_runs, "No run has measured its steps, so all figures rest on defaults and are uncalibrated."),
        (
            has_runs && proposals.iter().any(|proposal| proposal.uses_defaults),
            "Some savings rest on estimates for steps or conditions that no run has measured by themselves.",
        ),
        (!optimization.is_exact(), "The flow is too large to try every form, so a cheaper one may exist."),
        (
            is_proposing && costing.flow.source.format == Format::Sql,
            "The times are those of running one step after the other. A database plans each statement itself, and may gain less.",
        ),
    ];
    notes.into_iter().filter_map(|(applies, note)| applies.then_some(note))
}
