//! Decides when to optimize again: on a timer, or on demand, when statistics break a condition (Böhm, §3.3 and §6.2).
//!
//! Three guards keep the plan from flapping. Selectivities are read through the correlation table (see [`Facts`]), no
//! condition is tested on a young plan, and a condition must fail by a margin in several runs in a row.

use std::collections::BTreeMap;

use braid_schema::Flow;
use serde::{Deserialize, Serialize};

use super::prices::Prices;
use super::search::Decisions;
use super::{Advised, ConditionState, Facts, Optimization, optimize};
use crate::Cancel;

const MICROSECONDS: f64 = 1e6;
/// The most conditions that one event names.
const MAX_BROKEN: usize = 20;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    #[default]
    OnDemand,
    Periodic,
    Off,
}

/// Times are in seconds between the runs' own instants, so a replay gives what it gave live.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Policy {
    pub trigger: Trigger,
    pub period: f64,
    pub minimum_age: f64,
    pub margin: f64,
    /// In how many runs in a row a condition must fail. Each run brings a sample of every statistic.
    pub patience: u32,
}

impl Default for Policy {
    fn default() -> Self {
        Self { trigger: Trigger::OnDemand, period: 300.0, minimum_age: 0.0, margin: 0.001, patience: 3 }
    }
}

impl Policy {
    pub fn validate(&self) -> Result<(), &'static str> {
        let rules = [
            ((1e-6..=1e9).contains(&self.period), "the period is a microsecond to 1e9 seconds"),
            ((0.0..=1e9).contains(&self.minimum_age), "the minimum age is 0 to 1e9 seconds"),
            ((0.0..1.0).contains(&self.margin), "the margin is at least 0 and less than 1"),
            ((1..=1_000_000).contains(&self.patience), "the patience is 1 to 1000000 runs"),
        ];
        rules.into_iter().find(|(is_met, _)| !is_met).map_or(Ok(()), |(_, rule)| Err(rule))
    }
}

/// All that a monitor needs to go on after a restart. The plan and its conditions follow from the facts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MonitorState {
    /// Those that the plan was made for, and when, in microseconds since 1970.
    facts: Facts,
    since: i64,
    advised: Advised,
    /// For each failing condition, in how many runs in a row it has failed.
    failures: BTreeMap<u64, u32>,
}

pub struct Monitor {
    plan: Optimization,
    /// Those at which the tree's expressions were last worked out.
    latest: Prices,
    advised: Advised,
    since: i64,
    failures: BTreeMap<u64, u32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reoptimization {
    pub at: i64,
    pub trigger: Trigger,
    pub broken: Vec<ConditionState>,
    /// The decisions that were searched for again, and those that were taken over.
    pub searched: usize,
    pub kept: usize,
    pub is_changed: bool,
    /// The time of the old plan and of the new, both under the new statistics.
    pub seconds_before: f64,
    pub seconds_after: f64,
    /// The reasons of the new plan's proposals, and the advice that is watched.
    pub plan: Vec<String>,
}

impl Monitor {
    /// Optimizes in full.
    pub fn start(flow: &Flow, facts: Facts, advised: Advised, at: i64) -> Self {
        Self::resume(flow, MonitorState { facts, advised, since: at, failures: BTreeMap::new() })
    }

    /// The state must be that of a monitor of this very flow.
    pub fn resume(flow: &Flow, MonitorState { facts, since, advised, failures }: MonitorState) -> Self {
        let plan = optimize(flow, facts, &Cancel::default()).with_advice(&advised);
        Self { latest: plan.prices.clone(), plan, advised, since, failures }
    }

    pub fn state(&self) -> MonitorState {
        MonitorState {
            facts: self.plan.prices.facts.clone(),
            since: self.since,
            advised: self.advised.clone(),
            failures: self.failures.clone(),
        }
    }

    /// Its conditions have the values of the latest facts.
    pub fn plan(&self) -> &Optimization {
        &self.plan
    }

    /// Whether no statistics can make it do anything.
    pub fn is_idle(&self, policy: &Policy) -> bool {
        policy.trigger != Trigger::Periodic && self.plan.tree.is_empty()
    }

    /// Brings the conditions' values up to date, without counting as a run.
    pub fn look_at(&mut self, facts: Facts) {
        let prices = Prices::new(self.latest.problem.clone(), facts);
        self.plan.tree.update(&self.latest, &prices);
        self.latest = prices;
    }

    /// Takes in the facts after a run, which are of the same engine.
    pub fn observe(&mut self, facts: Facts, at: i64, policy: &Policy) -> Option<Reoptimization> {
        let age = at.saturating_sub(self.since) as f64 / MICROSECONDS;
        match policy.trigger {
            Trigger::Periodic if age >= policy.period => {
                self.look_at(facts);
                let failing: Vec<_> = self.plan.tree.failing(policy.margin).collect();
                Some(self.optimize_again(Trigger::Periodic, &failing, at))
            }
            Trigger::OnDemand if age >= policy.minimum_age => {
                self.look_at(facts);
                let count = |key| (key, self.failures.get(&key).map_or(1, |count| count.saturating_add(1)));
                self.failures = self.plan.tree.failing(policy.margin).map(count).collect();
                let broken = self.failures.iter().filter(|(_, count)| **count >= policy.patience);
                let broken: Vec<_> = broken.map(|(key, _)| *key).collect();
                (!broken.is_empty()).then(|| self.optimize_again(Trigger::OnDemand, &broken, at))
            }
            _ => None,
        }
    }

    fn optimize_again(&mut self, trigger: Trigger, failing: &[u64], at: i64) -> Reoptimization {
        let mut broken: Vec<_> = failing.iter().flat_map(|key| self.plan.tree.consequences(*key)).collect();
        let excess = |it: &ConditionState| (it.left - it.right) / it.left.abs().max(f64::MIN_POSITIVE);
        broken.sort_by(|a, b| {
            a.is_implied.cmp(&b.is_implied).then(excess(b).total_cmp(&excess(a))).then(a.text.cmp(&b.text))
        });
        broken.dedup_by(|a, b| a.text == b.text);
        broken.truncate(MAX_BROKEN);
        let plan = match trigger {
            Trigger::OnDemand => self.plan.redirected(self.latest.clone(), &Cancel::default()),
            _ => Optimization::new(self.latest.clone(), &Decisions::default(), &Cancel::default()),
        };
        let (plan, advice) = (plan.with_advice(&self.advised), self.advised.summary(&self.latest));
        let event = Reoptimization {
            at,
            trigger,
            broken,
            searched: plan.outcome.searched,
            kept: plan.outcome.kept,
            is_changed: plan.digest() != self.plan.digest() || advice != self.advised.summary(&self.plan.prices),
            seconds_before: self.latest.total(self.plan.trees()),
            seconds_after: self.latest.total(plan.trees()),
            plan: plan.unchecked_proposals().into_iter().map(|proposal| proposal.reason).chain(advice).collect(),
        };
        (self.plan, self.since, self.failures) = (plan, at, BTreeMap::new());
        event
    }
}
