//! Shares threads between several pipelines, and tells whether changing a running one pays.

use super::grouping::{balance, capacity, fill};
use crate::advice::numbers::{greatest, longest, total};

/// A plan that wants threads.
#[derive(Debug, Clone, PartialEq)]
pub struct Claim {
    /// Those of its operators, in their order.
    pub times: Vec<f64>,
    /// Messages a second.
    pub rate: f64,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Grant {
    /// The rate times a message's time: how many threads it keeps busy.
    pub load: f64,
    /// Its part of all threads, by load.
    pub quota: usize,
    /// If it wants more than that: its part of the threads that the others leave.
    pub second_quota: Option<usize>,
    /// Its buckets, one thread each.
    pub sizes: Vec<usize>,
}

/// Whether to replace a running pipeline, whose queues must be drained first.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Change {
    pub flush: f64,
    /// The new plan's time for the messages of one period, less the old one's.
    pub change: f64,
}

/// There are at least as many threads as claims.
pub fn share_threads(claims: &[Claim], threads: usize, slack: f64) -> Vec<Grant> {
    let load = |claim: &Claim| claim.rate * total(claim.times.iter().copied());
    let part = |spare: usize, load: f64, of: f64| if of > 0.0 { spare as f64 * (load / of) } else { 0.0 };
    let all = total(claims.iter().map(load));
    let mut grants: Vec<Grant> = Vec::new();
    for claim in claims {
        let quota = 1 + part(threads - claims.len(), load(claim), all).floor() as usize;
        let sizes = fill(&claim.times, capacity(&claim.times, slack));
        grants.push(Grant { load: load(claim), quota, second_quota: None, sizes });
    }
    let (accepted, others): (Vec<_>, Vec<_>) =
        grants.iter_mut().zip(claims).partition(|(it, _)| it.sizes.len() <= it.quota);
    let mut free = threads - accepted.iter().map(|(grant, _)| grant.sizes.len()).sum::<usize>();
    let (spare, wanted, mut waiting) = (free - others.len(), total(others.iter().map(|it| it.0.load)), others.len());
    for (grant, claim) in others {
        waiting -= 1;
        let quota = 1 + part(spare, grant.load, wanted).ceil() as usize;
        grant.second_quota = Some(quota);
        grant.sizes = balance(&claim.times, quota.min(free - waiting).min(grant.sizes.len()));
        free -= grant.sizes.len();
    }
    grants
}

/// The model's time for messages through buckets of these times. It is an upper bound.
pub fn pipelined_seconds(buckets: &[f64], messages: f64) -> f64 {
    (messages + buckets.len() as f64 - 1.0) * longest(buckets.iter().copied())
}

impl Change {
    /// `queued` messages wait ahead of the old bottleneck, and `messages` arrive until the next decision.
    pub fn of(old: &[f64], queued: f64, new: &[f64], messages: f64) -> Self {
        let behind = total(old.iter().copied().skip(greatest(old.iter().copied()) + 1));
        Self {
            flush: longest(old.iter().copied()) * queued + behind,
            change: pipelined_seconds(new, messages) - pipelined_seconds(old, messages),
        }
    }

    pub fn net(&self) -> f64 {
        self.flush + self.change
    }

    pub fn pays(&self) -> bool {
        self.net() <= 0.0
    }
}
