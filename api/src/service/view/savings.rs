//! What merging flows of the estate would save.

use std::sync::Arc;

use braid_analysis::consolidation::{RunTime, Saving, SavingsFinder};
use braid_store::Revision;
use tokio::sync::Mutex;

use super::{ESTATE, Merged};
use crate::error::{Code, Result};
use crate::service::{Service, compute};

type Savings = Arc<[Arc<Saving>]>;

/// The last answer, and the finder that remembers its groups.
#[derive(Default)]
pub(in crate::service) struct KeptSavings {
    finder: SavingsFinder,
    last: Option<(Revision, Arc<RunTime>, Savings)>,
}

pub(in crate::service) type SavingsView = Arc<Mutex<KeptSavings>>;

impl Service {
    /// The most seconds first, with the sizes that datasets had at the estate's revision.
    pub async fn savings(&self, estate: &Merged) -> Result<Savings> {
        let Some(revision) = estate.version.filter(|_| estate.name == ESTATE) else {
            return Err(
                Code::Unsupported.because(format!("only \"{ESTATE}\" has `savings`: ask this one for its `estimate`"))
            );
        };
        let mut kept = self.savings.clone().lock_owned().await;
        let (flows, objective) = (estate.multi_flow.clone(), self.run_time(Some(revision)).await?);
        if let Some((.., savings)) = kept.last.as_ref().filter(|it| it.0 == revision && it.1 == objective) {
            return Ok(savings.clone());
        }
        let finding = compute(move |cancel| {
            let savings: Arc<[_]> = kept.finder.find(&flows, &objective, cancel)?.into();
            kept.last = Some((revision, objective, savings.clone()));
            Some(savings)
        });
        finding.await?.ok_or_else(|| Code::Unavailable.because("the search for savings was cancelled"))
    }
}
