//! Candidates for refactoring. The index is built when it is first asked, and then follows the flows that are asked about.

use std::collections::HashMap;
use std::iter::once;
use std::sync::{Arc, OnceLock};

use braid_analysis::canonical::Digest;
use braid_analysis::refactoring::{Candidate, CandidateEntry, CandidateIndex, Candidates, Exclusion, Parameter};
use tokio::sync::OnceCell;

use super::impl_index;
use crate::error::{Code, Result};
use crate::service::catalog::Flows;
use crate::service::write::Proposal;
use crate::service::{FlowFilter, Service, compute};

const ID_CHARS: usize = 12;

/// The candidates, and the flows that they were found in.
pub(crate) struct Survey {
    pub candidates: Arc<Candidates>,
    pub flows: Flows,
    details: HashMap<Digest, Details>,
}

/// What takes a look at every occurrence of a candidate, and so is worked out once.
#[derive(Default)]
pub(crate) struct Details {
    id: OnceLock<String>,
    pub parameters: OnceCell<Vec<Parameter>>,
    pub exclusions: OnceCell<Vec<Exclusion>>,
}

impl_index!(CandidateIndex, CandidateEntry, |flow| CandidateEntry::new(flow.model.clone()));

impl Service {
    pub async fn refactoring_survey(&self, filter: &FlowFilter) -> Result<Arc<Survey>> {
        self.kept.survey.get(self.revision(), filter.clone(), self.survey(filter)).await
    }

    async fn survey(&self, filter: &FlowFilter) -> Result<Arc<Survey>> {
        let mut kept = self.candidates.clone().lock_owned().await;
        let flows = self.flows(filter, None, "", usize::MAX).await?.items;
        compute(move |cancel| {
            let flows: Flows = flows.into_iter().map(|flow| (flow.name.clone(), flow)).collect();
            // Were this to panic, the index would be left empty, and be built afresh by the next read.
            let mut view = std::mem::take(&mut *kept);
            let gone = view.flows.keys().filter(|name| !flows.contains_key(*name)).map(|name| (name.clone(), None));
            view.apply(gone.chain(flows.iter().map(|(name, flow)| (name.clone(), Some(flow.clone())))).collect(), 0);
            *kept = view;
            let candidates = kept.index.candidates(cancel);
            let details = with_ranks(&candidates).map(|(it, _)| (it.id, Details::default())).collect();
            Arc::new(Survey { candidates, flows, details })
        })
        .await
    }
}

impl Survey {
    /// It changes with any flow of the candidate, so an occurrence's number means one thing for as long as the id does.
    pub fn id(&self, candidate: &Candidate) -> String {
        let id = self.details(candidate).id.get_or_init(|| {
            let mut hasher = blake3::Hasher::new();
            hasher.update(candidate.id.to_string().as_bytes());
            candidate.occurrences.iter().for_each(|it| _ = hasher.update(&self.flows[&it.flow].model_digest.bytes()));
            hasher.finalize().to_hex()[..ID_CHARS].to_owned()
        });
        id.clone()
    }

    pub fn details(&self, candidate: &Candidate) -> &Details {
        &self.details[&candidate.id]
    }

    /// The candidate of an id, with its rank unless it is a variant.
    pub fn find(&self, id: &str) -> Option<(&Arc<Candidate>, Option<usize>)> {
        with_ranks(&self.candidates).find(|(candidate, _)| self.id(candidate) == id)
    }

    /// `numbers` count the occurrences from 1. Without them all are meant.
    pub fn propose(&self, id: &str, numbers: Option<Vec<i32>>, name: Option<String>) -> Result<Proposal> {
        let (candidate, _) = self.find(id).ok_or_else(|| {
            Code::NotFound.because(format!(
                "there is no candidate \"{id}\" among these flows. An id changes when one of its flows does: list them again"
            ))
        })?;
        let count = candidate.occurrences.len();
        let mut numbers = numbers.unwrap_or_else(|| (1..=count as i32).collect());
        numbers.sort_unstable();
        numbers.dedup();
        let chosen = numbers.into_iter().map(|number| {
            let found = usize::try_from(number).ok().and_then(|it| candidate.occurrences.get(it.checked_sub(1)?));
            let missing =
                || Code::InvalidInput.because(format!("there is no occurrence {number}: they go from 1 to {count}"));
            found.map(|it| (&*self.flows[&it.flow], &it.steps[..])).ok_or_else(missing)
        });
        Ok(Proposal::new(name.unwrap_or_else(|| format!("fragment_{id}")), &chosen.collect::<Result<Vec<_>>>()?))
    }
}

/// Every candidate, and the variants, which have no rank.
fn with_ranks(candidates: &Candidates) -> impl Iterator<Item = (&Arc<Candidate>, Option<usize>)> {
    let ranked = candidates.ranked.iter().enumerate();
    ranked.flat_map(|(rank, it)| once((&it.candidate, Some(rank))).chain(it.variants.iter().map(|it| (it, None))))
}
