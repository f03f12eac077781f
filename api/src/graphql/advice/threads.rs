//! Threads that the pipelines of several flows share.

use std::sync::Arc;

use async_graphql::{Context, InputObject, SimpleObject};
use braid_analysis::advice::pipeline::{Claim, Grant, Vectorized, share_threads, vectorize};

use super::Advice;
use super::pipeline::Pipeline;
use super::ranges::POSITIVE;
use crate::error::{Code, Result};
use crate::graphql::arguments::number;
use crate::graphql::flow::Flow;
use crate::service::compute;

const MAX_FLOWS: usize = 1000;
/// Those that the times of each pipeline are for.
const MESSAGES: usize = 1000;

#[derive(InputObject)]
pub(super) struct PipelineInput {
    /// That of the flow.
    name: String,
    /// Its messages a second.
    rate: f64,
}

#[derive(SimpleObject)]
pub(super) struct ThreadShare {
    flow: Flow,
    /// Its rate times a message's time: how many threads it keeps busy.
    load: f64,
    /// Its part of the threads, by load. It may get more, of those that others do not want.
    quota: usize,
    threads: usize,
    /// Its messages come faster than these threads get through them.
    overloaded: bool,
    /// With times for 1,000 messages. A flow to which none applies has one thread.
    pipeline: Pipeline,
}

impl ThreadShare {
    pub async fn all(
        context: &Context<'_>,
        flows: Vec<PipelineInput>,
        threads: usize,
        slack: f64,
        added: f64,
    ) -> Result<Vec<Self>> {
        if flows.len() > MAX_FLOWS {
            return Err(Code::LimitExceeded.because(format!("give at most {MAX_FLOWS} flows at once")));
        }
        if threads < flows.len() {
            return Err(
                Code::InvalidInput.because(format!("`threads` must be at least {}, one for each flow", flows.len()))
            );
        }
        let (mut claims, mut networks) = (Vec::new(), Vec::new());
        for PipelineInput { name, rate } in flows {
            let rate = number("rate", rate, POSITIVE)?;
            let stored = Flow::named(context, &name).await?;
            let advice = Advice(Flow::now(&stored));
            let asking = advice.ask(context, move |it, costing, cancel| {
                (vectorize(it, added, cancel), it.estimate.seconds(), costing.is_divided)
            });
            let (vectorized, whole, is_divided) = asking.await?;
            claims.push(Claim { times: vectorized.as_ref().map_or(vec![whole], |it| it.network.times()), rate });
            networks.push((advice.0, vectorized, is_divided));
        }
        let sharing = compute(move |_| {
            let grants = share_threads(&claims, threads, slack).into_iter().zip(&claims);
            grants
                .zip(networks)
                .map(|((grant, claim), (flow, found, is_divided))| {
                    Self::new(flow, found, &grant, claim.rate, is_divided)
                })
                .collect()
        });
        sharing.await
    }

    fn new(flow: Flow, found: Result<Vectorized, String>, grant: &Grant, rate: f64, is_divided: bool) -> Self {
        let found = found.map(|vectorized| {
            let grouped = vectorized.network.chain(&grant.sizes);
            (vectorized, grouped)
        });
        let overloaded = found.as_ref().map_or(grant.load, |(_, grouped)| grouped.pace() * rate) > 1.0;
        let pipeline = Pipeline {
            model: flow.stored.model.clone(),
            found: Arc::new(found),
            messages: MESSAGES,
            is_exhaustive: false,
            is_divided,
        };
        Self { flow, load: grant.load, quota: grant.quota, threads: grant.sizes.len(), overloaded, pipeline }
    }
}
