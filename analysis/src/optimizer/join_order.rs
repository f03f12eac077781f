//! Orders adjacent inner joins (WD10): by dynamic programming over subsets by size, and beyond that by a heuristic.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::Technique;
use super::prices::{Price, Prices};
use super::search::{Decision, Search};
use crate::rewrite::{Inputs, JoinGroup, Rewrite, Tree};

/// Up to here, which is eight joins, the best order is found for certain.
const MAX_EXACT_INPUTS: usize = 9;
/// Up to here every order is watched. Beyond, those that are one exchange away.
const MAX_WATCHED_INPUTS: usize = 4;

/// Some of a group's inputs, joined.
pub(super) struct Order {
    tree: Tree,
    inputs: Inputs,
    pub price: Price,
    sides: Option<[Rc<Order>; 2]>,
}

pub(super) struct Orders<'a> {
    pub group: &'a JoinGroup<'a>,
    pub prices: &'a Prices,
    pub work: std::cell::Cell<usize>,
}

impl Search<'_> {
    pub(super) fn order_joins(&mut self) {
        let prices = self.prices;
        for path in self.tree.paths() {
            let tree = self.tree.clone();
            let Some(group) = JoinGroup::at(prices.parts(), &tree, &path) else { continue };
            if group.may_reorder(prices.parts().demand_at(self.part, &tree, &path).order) {
                let orders = Orders { group: &group, prices, work: 0.into() };
                self.decide(Technique::JoinOrder, (&path, ()), |joins| orders.decide(joins));
            }
        }
    }
}

impl Orders<'_> {
    fn decide(&self, present: &Tree) -> Option<Decision> {
        let count = self.group.inputs.len();
        let orders = match count {
            ..=MAX_WATCHED_INPUTS => self.by_size(false),
            _ => {
                let best = if count <= MAX_EXACT_INPUTS { self.by_size(true).pop()? } else { self.heuristic() };
                [vec![best.clone()], self.neighbours(&best)].concat()
            }
        };
        let mut seen = FxHashSet::from_iter([present.digest]);
        let rewrite = |order: &Rc<Order>| Rewrite {
            tree: self.group.finish(order.tree.clone()),
            what: format!("join {}", self.spell(order)),
        };
        let others = orders.iter().map(rewrite).filter(|other| seen.insert(other.tree.digest)).collect();
        let decision = Decision::cheapest(self.prices, Technique::JoinOrder, present, others)?;
        let work = decision.work + self.work.get();
        Some(Decision { is_open: count > MAX_WATCHED_INPUTS, is_heuristic: count > MAX_EXACT_INPUTS, work, ..decision })
    }

    /// All orders, or the cheapest. They hold cross products only if there is no other way.
    pub fn by_size(&self, only_best: bool) -> Vec<Rc<Order>> {
        let connected = self.enumerate(only_best, false);
        if connected.is_empty() { self.enumerate(only_best, true) } else { connected }
    }

    /// Builds the orders of each number of inputs from those of fewer (DPSize).
    fn enumerate(&self, only_best: bool, allows_cross: bool) -> Vec<Rc<Order>> {
        let mut by_size: Vec<Vec<_>> = vec![Vec::new(), self.leaves()];
        for size in 2..=self.group.inputs.len() {
            let mut found: BTreeMap<Inputs, Vec<Rc<Order>>> = BTreeMap::new();
            let lefts = (1..size).flat_map(|left| &by_size[left]);
            let pairs = lefts.flat_map(|left| {
                by_size[size - left.inputs.count_ones() as usize].iter().map(move |right| (left, right))
            });
            for (left, right) in pairs.filter(|(left, right)| left.inputs & right.inputs == 0) {
                if allows_cross || self.group.connects(left.inputs, right.inputs) {
                    let order = self.join(left, right);
                    let kept = found.entry(order.inputs).or_default();
                    match kept.first_mut().filter(|_| only_best) {
                        Some(best) if order.price.seconds < best.price.seconds => *best = order,
                        Some(_) => {}
                        None => kept.push(order),
                    }
                }
            }
            by_size.push(found.into_values().flatten().collect());
        }
        by_size.pop().unwrap_or_default()
    }

    /// The smallest input comes first. Each from the third on moves forward while that is cheaper (Eq. 3.8) and makes no
    /// cross product. That takes a number of steps that is quadratic in that of the inputs.
    pub fn heuristic(&self) -> Rc<Order> {
        let mut waiting = self.leaves();
        let smallest = (0..waiting.len()).min_by(|a, b| waiting[*a].price.rows.total_cmp(&waiting[*b].price.rows));
        let mut sequence = vec![waiting.remove(smallest.unwrap_or(0))];
        // The joins of the first inputs of the sequence.
        let mut prefixes = sequence.clone();
        while !waiting.is_empty() {
            let (mut place, joined) = (sequence.len(), prefixes[sequence.len() - 1].inputs);
            let next =
                waiting.remove(waiting.iter().position(|it| self.group.connects(joined, it.inputs)).unwrap_or(0));
            while place > 1 && self.group.connects(prefixes[place - 2].inputs, next.inputs) {
                let (prefix, rival) = (&prefixes[place - 2], &sequence[place - 1]);
                let seconds = |first, second| self.attach(&self.attach(prefix, first), second).price.seconds;
                if seconds(&next, rival) >= seconds(rival, &next) {
                    break;
                }
                place -= 1;
            }
            sequence.insert(place, next);
            prefixes.truncate(place);
            sequence[place..].iter().for_each(|input| prefixes.push(self.attach(&prefixes[prefixes.len() - 1], input)));
        }
        prefixes.swap_remove(sequence.len() - 1)
    }

    /// The orders with the sides of one join exchanged, or with one input of a join moved to the join before it.
    fn neighbours(&self, order: &Order) -> Vec<Rc<Order>> {
        let Some([left, right]) = &order.sides else { return Vec::new() };
        let mut found = vec![self.join(right, left)];
        for (inner, outer) in [(left, right), (right, left)] {
            let pairs = inner.sides.iter().flat_map(|[a, b]| [(a, b), (b, a)]);
            let pairs = pairs.filter(|(stays, _)| self.group.connects(stays.inputs, outer.inputs));
            found.extend(pairs.map(|(stays, leaves)| self.attach(&self.attach(stays, outer), leaves)));
        }
        found.extend(self.neighbours(left).iter().map(|other| self.join(other, right)));
        found.extend(self.neighbours(right).iter().map(|other| self.join(left, other)));
        found
    }

    fn leaves(&self) -> Vec<Rc<Order>> {
        let leaf = |(place, tree): (usize, &&Tree)| Order {
            tree: Tree::clone(tree),
            inputs: 1 << place,
            price: self.prices.of(tree),
            sides: None,
        };
        self.group.inputs.iter().enumerate().map(leaf).map(Rc::new).collect()
    }

    fn join(&self, left: &Rc<Order>, right: &Rc<Order>) -> Rc<Order> {
        self.work.set(self.work.get() + 1);
        let tree = self.group.join((&left.tree, left.inputs), (&right.tree, right.inputs));
        let price = self.prices.after(&tree, &[left.price, right.price]);
        Rc::new(Order { tree, inputs: left.inputs | right.inputs, price, sides: Some([left.clone(), right.clone()]) })
    }

    /// Joins two on their cheaper sides.
    fn attach(&self, first: &Rc<Order>, second: &Rc<Order>) -> Rc<Order> {
        let (straight, turned) = (self.join(first, second), self.join(second, first));
        if turned.price.seconds < straight.price.seconds { turned } else { straight }
    }

    /// `("orders" with "customer") with "item"`.
    pub fn spell(&self, order: &Order) -> String {
        let side =
            |side: &Order| if side.sides.is_some() { format!("({})", self.spell(side)) } else { self.spell(side) };
        match &order.sides {
            Some([left, right]) => format!("{} with {}", side(left), side(right)),
            None => self.group.name(order.inputs.trailing_zeros() as usize),
        }
    }
}
