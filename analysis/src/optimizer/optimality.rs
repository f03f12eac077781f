//! The plan optimality tree (Böhm, §6.2): statistics, the expressions that are derived from them, and conditions that
//! compare two expressions. It holds only what some condition uses, and each thing once.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;
use std::sync::Arc;

use braid_schema::StepId;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Technique;
use super::prices::Prices;
use crate::rewrite::{Node, Role, Rows, digest};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Statistic {
    /// A step's rows in and out, and its paths.
    Rows(StepId),
    Time(StepId),
    /// The pace at which new steps are priced.
    UsualPace,
}

pub(super) struct Expression {
    key: u64,
    text: String,
    reads: BTreeSet<Statistic>,
    formula: Box<dyn Fn(&Prices) -> f64 + Send + Sync>,
}

/// `left <= right`, or `left < right`.
#[derive(Clone)]
pub(super) struct Condition {
    pub technique: Technique,
    pub left: Arc<Expression>,
    pub right: Arc<Expression>,
    pub is_strict: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ConditionState {
    pub technique: Technique,
    pub text: String,
    pub left: f64,
    pub right: f64,
    pub holds: bool,
    /// It is not watched itself, but followed from two that are.
    pub is_implied: bool,
}

#[derive(Default)]
pub(super) struct OptimalityTree {
    /// Each with the expressions that read it.
    statistics: BTreeMap<Statistic, Vec<usize>>,
    /// Each with its value.
    expressions: Vec<(Arc<Expression>, f64)>,
    /// By key, each with its two expressions.
    conditions: BTreeMap<u64, (Condition, [usize; 2])>,
}

impl Expression {
    /// Two with the same `identity` have the same formula.
    pub fn new(
        identity: impl Hash,
        text: String,
        reads: impl IntoIterator<Item = Statistic>,
        formula: impl Fn(&Prices) -> f64 + Send + Sync + 'static,
    ) -> Arc<Self> {
        Arc::new(Self { key: digest(identity), text, reads: reads.into_iter().collect(), formula: Box::new(formula) })
    }

    pub fn value(&self, prices: &Prices) -> f64 {
        (self.formula)(prices)
    }
}

impl Statistic {
    /// Those that the price of a node depends on, beside its inputs'.
    pub fn of(node: &Node) -> Vec<Self> {
        let both = |step: &StepId| [Self::Rows(*step), Self::Time(*step)];
        let mut all = both(&node.piece.origin).to_vec();
        match &node.piece.role {
            Role::Input(_) => all.truncate(1),
            Role::Added(_) => all.push(Self::UsualPace),
            Role::Branching(steps) => all.extend(steps.iter().flat_map(both)),
            Role::Step => {}
        }
        if let Rows::Shares(shares) = &node.piece.rows {
            all.extend(shares.iter().map(|share| Self::Rows(share.step)));
        }
        all
    }

    fn differs(self, old: &Prices, new: &Prices) -> bool {
        match self {
            Self::Rows(step) => old.facts.step(step).counts != new.facts.step(step).counts,
            Self::Time(step) => {
                old.pace(step) != new.pace(step) || old.facts.step(step).seconds != new.facts.step(step).seconds
            }
            Self::UsualPace => old.usual != new.usual,
        }
    }
}

impl Condition {
    pub fn holds(&self, prices: &Prices) -> bool {
        self.is_met(self.left.value(prices), self.right.value(prices))
    }

    fn is_met(&self, left: f64, right: f64) -> bool {
        if self.is_strict { left < right } else { left <= right }
    }
}

impl OptimalityTree {
    pub fn new(conditions: impl IntoIterator<Item = Condition>, prices: &Prices) -> Self {
        let (mut tree, mut places) = (Self::default(), FxHashMap::default());
        for condition in conditions {
            let sides = [&condition.left, &condition.right].map(|expression| {
                *places.entry(expression.key).or_insert_with(|| {
                    let place = tree.expressions.len();
                    expression.reads.iter().for_each(|read| tree.statistics.entry(*read).or_default().push(place));
                    tree.expressions.push((expression.clone(), expression.value(prices)));
                    place
                })
            });
            tree.conditions.entry(digest((condition.left.key, condition.right.key))).or_insert((condition, sides));
        }
        tree
    }

    /// Works out again the expressions that read a statistic which has changed. Others are not looked at.
    pub fn update(&mut self, old: &Prices, new: &Prices) {
        let changed = self.statistics.iter().filter(|(statistic, _)| statistic.differs(old, new));
        for &place in changed.flat_map(|(_, readers)| readers).collect::<BTreeSet<_>>() {
            let (expression, value) = &mut self.expressions[place];
            *value = expression.value(new);
        }
    }

    /// The keys of the conditions that fail by more than a relative margin.
    pub fn failing(&self, margin: f64) -> impl Iterator<Item = u64> {
        let fails = move |[left, right]: [f64; 2]| left - right > margin * left.abs().max(right.abs());
        self.conditions.iter().filter(move |(_, (_, sides))| fails(self.values(*sides))).map(|(key, _)| *key)
    }

    /// A failed `a <= b`, and what fails with it: `a <= c` for `b <= c`, and `z <= b` for `z <= a`, along each chain up to
    /// the first that holds.
    pub fn consequences(&self, key: u64) -> Vec<ConditionState> {
        let (condition, own) = &self.conditions[&key];
        let mut found = vec![self.state(condition, *own, false)];
        for (near, far) in [(0, 1), (1, 0)] {
            let mut sides = *own;
            let links = || {
                self.conditions.values().filter(|(it, _)| it.technique == condition.technique).map(|(_, sides)| sides)
            };
            let mut seen = BTreeSet::from(*own);
            while let Some(link) = links().find(|link| link[near] == sides[far] && !seen.contains(&link[far])) {
                sides[far] = link[far];
                seen.insert(link[far]);
                let state = self.state(condition, sides, true);
                if state.holds {
                    break;
                }
                found.push(state);
            }
        }
        found
    }

    /// The closest to breaking first.
    pub fn states(&self) -> Vec<ConditionState> {
        let mut states: Vec<_> = self.conditions.values().map(|(it, sides)| self.state(it, *sides, false)).collect();
        let slack =
            |it: &ConditionState| (it.right - it.left) / it.left.abs().max(it.right.abs()).max(f64::MIN_POSITIVE);
        states.sort_by(|a, b| slack(a).total_cmp(&slack(b)).then_with(|| a.text.cmp(&b.text)));
        states
    }

    pub fn is_empty(&self) -> bool {
        self.conditions.is_empty()
    }

    #[cfg(test)]
    pub fn statistic_count(&self) -> usize {
        self.statistics.len()
    }

    fn values(&self, sides: [usize; 2]) -> [f64; 2] {
        sides.map(|side| self.expressions[side].1)
    }

    fn state(&self, condition: &Condition, sides: [usize; 2], is_implied: bool) -> ConditionState {
        let ([left, right], [first, second]) = (self.values(sides), sides.map(|side| &self.expressions[side].0.text));
        let text = format!("{first} {} {second}", if condition.is_strict { "<" } else { "<=" });
        ConditionState {
            technique: condition.technique,
            text,
            left,
            right,
            holds: condition.is_met(left, right),
            is_implied,
        }
    }
}
