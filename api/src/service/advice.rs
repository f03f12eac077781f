//! Gives flows to the advisers with their times and their estate, and schedules the estate's jobs.

use std::sync::Arc;

use braid_analysis::Cancel;
use braid_analysis::advice::estate::{self, EstateSchedule, Job};
use braid_analysis::advice::{Subject, TimeBasis};
use braid_analysis::cost::{Basis, Callee};
use braid_store::StoredFlow;

use super::measurements::{Costing, Question};
use super::{FlowFilter, Service};
use crate::error::Result;

pub(crate) struct ScheduledEstate {
    /// In name order, which is how the schedule numbers them, each with whether its time rests on runs.
    pub jobs: Vec<(Arc<StoredFlow>, bool)>,
    pub schedule: EstateSchedule,
    pub basis: TimeBasis,
}

impl Service {
    pub async fn advise<T: Send + 'static>(
        &self,
        flow: &Arc<StoredFlow>,
        question: Question,
        adviser: impl FnOnce(Subject<'_>, &Costing, &Cancel) -> T + Send + 'static,
    ) -> Result<T> {
        let as_of = question.as_of;
        let costing = self.costing_for(flow, question).await?;
        let advising = self.with_lineage(as_of, move |view, cancel| {
            let (flow, estimate, measured) = (&*costing.flow.model, &costing.estimate(), &costing.measured);
            adviser(Subject { flow, estimate, measured, estate: &view.index }, &costing, cancel)
        });
        advising.await
    }

    /// Of the flows with this prefix and tag that no other of them calls.
    pub async fn estate_schedule(
        &self,
        prefix: String,
        tag: Option<String>,
        cores: usize,
    ) -> Result<Arc<ScheduledEstate>> {
        let filter = FlowFilter { prefix, tag, format: None };
        let question = (filter.clone(), cores, self.statistics_generation());
        self.kept.schedule.get(self.revision(), question, self.schedule(filter, cores)).await
    }

    async fn schedule(&self, filter: FlowFilter, cores: usize) -> Result<Arc<ScheduledEstate>> {
        let mut pricer = self.pricer()?;
        let scheduling = self.with_lineage(None, move |view, cancel| {
            let chosen = view.flows.values().filter(|flow| filter.accepts(flow) && !flow.model.subflow);
            let names = estate::entry_points(&Vec::from_iter(chosen.map(|flow| &*flow.name)), &view.index);
            let (mut jobs, mut flows) = (Vec::new(), Vec::new());
            for name in names.into_iter().take_while(|_| !cancel.is_cancelled()) {
                let (flow, price) = (&view.flows[name], pricer.callee(name));
                jobs.push(Job { name, flow: &flow.model, seconds: price.as_ref().map_or(0.0, |it| it.seconds) });
                flows.push((flow.clone(), price.as_ref().is_some_and(is_measured)));
            }
            let bases = flows
                .iter()
                .map(|(_, is_measured)| if *is_measured { TimeBasis::Measured } else { TimeBasis::Defaults });
            let basis = bases.reduce(TimeBasis::and).unwrap_or(TimeBasis::Defaults);
            Arc::new(ScheduledEstate {
                schedule: estate::schedule(&jobs, &view.index, cores, cancel),
                jobs: flows,
                basis,
            })
        });
        scheduling.await
    }
}

fn is_measured(price: &Callee) -> bool {
    price.basis != Basis::Default && !price.is_partial
}
