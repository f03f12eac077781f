//! Finds cheaper versions of a flow, and watches whether they stay the best (Böhm, chapters 3 and 6).
//!
//! `facts` holds what the cost model expects of each step, from which `prices` tells what any rewritten form takes.
//! `search` goes through the `techniques`, each a series of decisions between forms that the rewrite rules offer. A
//! decision states the conditions under which it stays right. `optimality` holds those, and `monitor` tests them as
//! statistics arrive. Searching again repeats only the decisions whose conditions no longer hold.

mod advised;
mod facts;
mod join_order;
mod monitor;
mod optimality;
mod prices;
mod proposals;
mod search;
mod techniques;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use advised::{Advised, Arrivals, Wishes};
use braid_schema::{ColumnId, Flow, StepId};
pub use facts::Facts;
pub use monitor::{Monitor, MonitorState, Policy, Reoptimization, Trigger};
pub use optimality::ConditionState;
use optimality::OptimalityTree;
use prices::Prices;
pub use proposals::Proposal;
use search::{Decisions, Outcome};
use serde::{Deserialize, Serialize};

use crate::Cancel;
use crate::cost::Engine;
use crate::rewrite::{Parts, Tree, digest, prune_columns};

/// A form must save this part of the time of the steps concerned to take the place of the one that is there.
const LEAST_GAIN: f64 = 0.01;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Technique {
    EarlySelection,
    FilterOrder,
    EarlyProjection,
    JoinOrder,
    EarlyGroupBy,
    SwitchOrder,
    SwitchMerge,
    SortVariant,
    /// These two give advice, and change no flow.
    Vectorization,
    Batching,
}

/// The best form of a flow for some statistics, and why it is.
pub struct Optimization {
    prices: Prices,
    outcome: Outcome,
    tree: OptimalityTree,
}

/// What does not depend on statistics.
struct Problem {
    original: Parts,
    /// Without the columns that nobody needs. The search starts from here.
    pruned: Parts,
    losses: Vec<(StepId, Vec<ColumnId>)>,
    least_gain: f64,
}

/// The flow must be valid, and the facts its own.
pub fn optimize(flow: &Flow, facts: Facts, cancel: &Cancel) -> Optimization {
    Optimization::new(Prices::new(Problem::new(flow, facts.engine, LEAST_GAIN), facts), &Decisions::default(), cancel)
}

impl Problem {
    fn new(flow: &Flow, engine: Engine, least_gain: f64) -> Arc<Self> {
        // The dissertation's formulas know no width of rows.
        let (pruned, losses) = if engine == Engine::Hashing { prune_columns(flow) } else { (flow.clone(), Vec::new()) };
        Arc::new(Self { original: Parts::of(flow), pruned: Parts::of(&pruned), losses, least_gain })
    }
}

impl Optimization {
    fn new(prices: Prices, standing: &Decisions, cancel: &Cancel) -> Self {
        let outcome = search::search(&prices, standing, cancel);
        let tree = OptimalityTree::new(outcome.conditions(), &prices);
        Self { prices, outcome, tree }
    }

    /// Directed re-optimization: the same result as [`optimize`], for the price of the decisions that no longer stand.
    fn redirected(&self, prices: Prices, cancel: &Cancel) -> Self {
        let standing = self.outcome.standing(&prices);
        Self::new(prices, &standing, cancel)
    }

    fn with_advice(mut self, advised: &Advised) -> Self {
        if *advised != Advised::default() {
            self.tree =
                OptimalityTree::new(self.outcome.conditions().chain(advised.conditions(&self.prices)), &self.prices);
        }
        self
    }

    /// The time of the flow as it is.
    pub fn seconds(&self) -> f64 {
        self.prices.facts.seconds()
    }

    /// The time of the form that was found, if these were the facts.
    pub fn seconds_under(&self, facts: Facts) -> f64 {
        Prices::new(self.prices.problem.clone(), facts).total(self.trees())
    }

    /// The search was not cut short, and ordered no joins by its heuristic.
    pub fn is_exact(&self) -> bool {
        self.outcome.is_exact
    }

    /// Equal for equal results on one flow.
    pub fn digest(&self) -> u64 {
        digest(self.trees().iter().map(|tree| tree.digest).collect::<Vec<_>>())
    }

    /// Those under which the result stays the best, the closest to breaking first.
    pub fn conditions(&self) -> Vec<ConditionState> {
        self.tree.states()
    }

    fn trees(&self) -> &[Tree] {
        &self.outcome.trees
    }
}
