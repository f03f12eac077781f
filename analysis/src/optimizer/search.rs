//! Takes each part of a flow through the techniques, one decision after the other. The result is valid after each.

use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Technique;
use super::optimality::{Condition, Expression, Statistic};
use super::prices::Prices;
use crate::Cancel;
use crate::rewrite::{Part, Rewrite, Tree, digest, without_idle_steps};

/// The steps that one search may price.
const BUDGET: usize = 2_000_000;
/// Filters and joins make room for each other, so they take turns until nothing changes.
const MAX_ROUNDS: usize = 3;

/// By what they decide.
pub(super) type Decisions = FxHashMap<u64, Arc<Decision>>;

#[derive(Default)]
pub(super) struct Decision {
    /// `None` leaves the tree as it is.
    pub choice: Option<Rewrite>,
    pub conditions: Vec<Condition>,
    /// A form that no condition speaks of may become the best.
    pub is_open: bool,
    /// It is not known to be the best now.
    pub is_heuristic: bool,
    /// The steps that were priced for it.
    pub work: usize,
}

pub(super) struct Change {
    pub technique: Technique,
    pub part: usize,
    pub what: String,
    /// The subtree that it concerns, before and after.
    pub site: [Tree; 2],
    /// The whole part afterwards.
    pub tree: Tree,
}

#[derive(Default)]
pub(super) struct Outcome {
    /// For each part, after pruning.
    pub start: Vec<Tree>,
    pub trees: Vec<Tree>,
    pub changes: Vec<Change>,
    pub is_exact: bool,
    /// How many decisions were searched for, and how many were taken over.
    pub searched: usize,
    pub kept: usize,
    decisions: Decisions,
    sequence: Vec<u64>,
}

pub(super) struct Search<'a> {
    pub prices: &'a Prices,
    pub part: &'a Part,
    pub tree: Tree,
    standing: &'a Decisions,
    cancel: &'a Cancel,
    outcome: &'a mut Outcome,
    work: &'a mut usize,
}

/// The decisions in `standing` are taken over wherever the same question comes up.
pub(super) fn search(prices: &Prices, standing: &Decisions, cancel: &Cancel) -> Outcome {
    let (mut outcome, mut work) = (Outcome { is_exact: true, ..Outcome::default() }, 0);
    for part in &prices.parts().parts {
        let tree = if prices.problem.losses.is_empty() { part.tree.clone() } else { without_idle_steps(&part.tree) };
        outcome.start.push(tree.clone());
        let mut search = Search { prices, part, tree, standing, cancel, outcome: &mut outcome, work: &mut work };
        search.run();
        let tree = search.tree;
        outcome.trees.push(tree);
    }
    outcome
}

impl Outcome {
    pub fn conditions(&self) -> impl Iterator<Item = Condition> {
        self.sequence.iter().flat_map(|key| self.decisions[key].conditions.iter().cloned())
    }

    /// The decisions that a search at these prices is sure to make again.
    pub fn standing(&self, prices: &Prices) -> Decisions {
        let stands = |decision: &Decision| !decision.is_open && decision.conditions.iter().all(|it| it.holds(prices));
        self.decisions.iter().filter(|(_, it)| stands(it)).map(|(key, it)| (*key, it.clone())).collect()
    }
}

impl Search<'_> {
    fn run(&mut self) {
        for _ in 0..MAX_ROUNDS {
            let before = self.tree.placement;
            self.select_early();
            self.order_filters();
            self.choose_variants(false);
            self.order_joins();
            if self.tree.placement == before {
                break;
            }
        }
        self.group_early();
        self.order_joins();
        self.choose_variants(true);
        self.arrange_cases();
        self.project_early();
    }

    /// Applies a decision on the subtree at a path. `context` holds all else that `make` depends on, beside prices.
    pub fn decide(
        &mut self,
        technique: Technique,
        (path, context): (&[usize], impl Hash),
        make: impl FnOnce(&Tree) -> Option<Decision>,
    ) -> bool {
        if *self.work > BUDGET || self.cancel.is_cancelled() {
            self.outcome.is_exact = false;
            return false;
        }
        let site = self.tree.at(path).clone();
        let key = digest((technique, site.digest, context));
        let decision = match (self.outcome.decisions.get(&key), self.standing.get(&key)) {
            (Some(repeated), _) => repeated.clone(),
            (_, standing) => {
                let Some(decision) = standing.cloned().or_else(|| make(&site).map(Arc::new)) else { return false };
                *if standing.is_some() { &mut self.outcome.kept } else { &mut self.outcome.searched } += 1;
                // Its work counts either way, so that the budget ends where it would in a full search.
                *self.work += decision.work;
                self.outcome.is_exact &= !decision.is_heuristic;
                self.outcome.sequence.push(key);
                self.outcome.decisions.insert(key, decision.clone());
                decision
            }
        };
        if let Some(Rewrite { tree, what }) = decision.choice.clone() {
            self.tree = self.tree.replaced(path, tree.clone());
            let part = self.outcome.trees.len();
            self.outcome.changes.push(Change { technique, part, what, site: [site, tree], tree: self.tree.clone() });
        }
        true
    }
}

impl Decision {
    /// The cheapest of a tree and its other forms, and of equals the first. `None` if there is no other.
    pub fn cheapest(prices: &Prices, technique: Technique, tree: &Tree, others: Vec<Rewrite>) -> Option<Self> {
        if others.is_empty() {
            return None;
        }
        // The time of a step that does not exist yet is less sure than that of one which only moves.
        let caution = if matches!(technique, Technique::EarlyProjection | Technique::EarlyGroupBy) { 5.0 } else { 1.0 };
        let gain = prices.problem.least_gain * caution;
        let time = |tree: &Tree, factor: f64, text: String| {
            let (is_ranked, tree) = (technique == Technique::EarlySelection, tree.clone());
            let reads: Vec<_> = tree.nodes().flat_map(Statistic::of).collect();
            Expression::new((tree.digest, is_ranked, factor.to_bits()), text, reads, move |prices| {
                factor * if is_ranked { prices.at_best(&tree) } else { prices.of(&tree) }.seconds
            })
        };
        let unchanged = format!("seconds up to {} as it is, less {:.0}%", prices.parts().name_of(tree), gain * 100.0);
        let times = others.iter().map(|other| time(&other.tree, 1.0, format!("seconds if you {}", other.what)));
        let times: Vec<_> = [time(tree, 1.0 - gain, unchanged)].into_iter().chain(times).collect();
        let values = times.iter().map(|time| time.value(prices)).enumerate();
        let (best, _) = values.min_by(|a, b| a.1.total_cmp(&b.1))?;
        let against = |rival: usize| Condition {
            technique,
            left: times[best].clone(),
            right: times[rival].clone(),
            is_strict: rival < best,
        };
        Some(Self {
            conditions: (0..times.len()).filter(|rival| *rival != best).map(against).collect(),
            work: times.len() * tree.nodes().count(),
            choice: best.checked_sub(1).map(|place| others[place].clone()),
            ..Self::default()
        })
    }

    /// The places of some ranks in ascending order, and a condition for each two neighbours.
    pub fn ascending(prices: &Prices, technique: Technique, ranks: &[Arc<Expression>]) -> (Vec<usize>, Self) {
        let values: Vec<_> = ranks.iter().map(|rank| rank.value(prices)).collect();
        let mut order: Vec<_> = (0..ranks.len()).collect();
        order.sort_by(|a, b| values[*a].total_cmp(&values[*b]));
        let condition = |pair: &[usize]| Condition {
            technique,
            left: ranks[pair[0]].clone(),
            right: ranks[pair[1]].clone(),
            is_strict: pair[0] > pair[1],
        };
        let conditions = order.windows(2).map(condition).collect();
        (order, Self { conditions, work: ranks.len(), ..Self::default() })
    }
}
