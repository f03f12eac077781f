//! The decisions of each technique (Böhm, §3.4, where they are numbered WD1 and so on). Join orders have a file of their
//! own.

use braid_schema::{Operation, RouterCase};
use rustc_hash::FxHashSet;

use super::Technique;
use super::optimality::{Expression, Statistic};
use super::prices::{LEAST_SHARE, Prices};
use super::search::{Decision, Search};
use crate::cost::Engine;
use crate::rewrite::{
    Parts, Rewrite, Tree, aggregate_before_join, case_blocks, early_selections, insert_projection, merge_cases,
    other_variant, reorder_cases,
};

/// A tree with more placements of its selections has each selection placed in turn.
const MAX_PLACEMENTS: usize = 128;

impl Search<'_> {
    /// Moves filters upstream (WD4): all together if their placements are few, and otherwise each in turn.
    pub(super) fn select_early(&mut self) {
        let (prices, technique) = (self.prices, Technique::EarlySelection);
        let all = |tree: &Tree| Decision::cheapest(prices, technique, tree, placements(prices.parts(), tree)?);
        if self.decide(technique, (&[], "all together"), all) {
            return;
        }
        for path in self.tree.paths() {
            self.decide(technique, (&path, ()), |node| {
                let decision = Decision::cheapest(prices, technique, node, early_selections(prices.parts(), node))?;
                Some(Decision { is_heuristic: true, ..decision })
            });
        }
    }

    /// Orders adjacent filters (WD4).
    pub(super) fn order_filters(&mut self) {
        let prices = self.prices;
        for path in self.tree.paths() {
            if path.split_last().is_none_or(|(_, above)| !self.tree.at(above).is_free_filter()) {
                self.decide(Technique::FilterOrder, (&path, ()), |last| filter_order(prices, last));
            }
        }
    }

    /// Chooses between hashing and working on sorted rows (WD8, WD9 and WD11). Later steps come first, as each frees those
    /// before it from keeping an order. A join that merges cannot be reordered, so none is made one before the order is
    /// settled.
    pub(super) fn choose_variants(&mut self, may_merge: bool) {
        let (prices, technique) = (self.prices, Technique::SortVariant);
        let mut pending = vec![Vec::new()];
        while let Some(path) = pending.pop() {
            let operation = self.tree.at(&path).operation();
            if let Operation::Join { sorted, .. }
            | Operation::Aggregate { sorted, .. }
            | Operation::Distinct { sorted, .. } = operation
                && (*sorted || may_merge)
            {
                let order = prices.parts().demand_at(self.part, &self.tree, &path).order;
                self.decide(technique, (&path, order), |node| {
                    Decision::cheapest(prices, technique, node, vec![other_variant(prices.parts(), node, order)?])
                });
            }
            pending.extend((0..self.tree.at(&path).inputs.len()).map(|port| [&path[..], &[port]].concat()));
        }
    }

    /// Aggregates ahead of joins (WD6).
    pub(super) fn group_early(&mut self) {
        let (prices, technique) = (self.prices, Technique::EarlyGroupBy);
        for path in self.tree.paths() {
            self.decide(technique, (&path, ()), |node| {
                Decision::cheapest(prices, technique, node, aggregate_before_join(prices.parts(), node))
            });
        }
    }

    /// Merges a router's cases (WD2) and orders them (WD1). Merging is weighed against the cases in their best order.
    pub(super) fn arrange_cases(&mut self) {
        let prices = self.prices;
        let is_open = self.part.demand.is_open;
        for path in self.tree.paths() {
            self.decide(Technique::SwitchOrder, (&path, ()), |node| case_order(prices, node));
            self.decide(Technique::SwitchMerge, (&path, ()), |node| {
                Decision::cheapest(prices, Technique::SwitchMerge, node, merge_cases(prices.parts(), node, is_open))
            });
            self.decide(Technique::SwitchOrder, (&path, ()), |node| case_order(prices, node));
        }
    }

    pub(super) fn project_early(&mut self) {
        let (prices, part, technique) = (self.prices, self.part, Technique::EarlyProjection);
        for path in
            self.tree.paths().into_iter().filter(|path| prices.facts.engine == Engine::Hashing && !path.is_empty())
        {
            self.decide(technique, (&[], &path), |tree| {
                let needed = prices.parts().demand_at(part, tree, &path).columns;
                let Rewrite { tree: narrow, what } = insert_projection(prices.parts(), tree.at(&path), &needed)?;
                Decision::cheapest(prices, technique, tree, vec![Rewrite { tree: tree.replaced(&path, narrow), what }])
            });
        }
    }
}

/// Every other placement of a tree's selections, each with the fewest moves that lead to it, unless there are too many.
fn placements(parts: &Parts, tree: &Tree) -> Option<Vec<Rewrite>> {
    let mut found = vec![Rewrite { tree: tree.clone(), what: String::new() }];
    let (mut seen, mut next) = (FxHashSet::from_iter([tree.placement]), 0);
    while let Some(Rewrite { tree, what: before }) = found.get(next).cloned() {
        for path in tree.paths() {
            for Rewrite { tree: moved, what } in early_selections(parts, tree.at(&path)) {
                let tree = tree.replaced(&path, moved);
                if seen.insert(tree.placement) {
                    found.push(Rewrite {
                        tree,
                        what: if before.is_empty() { what } else { format!("{before}, and {what}") },
                    });
                }
            }
            if found.len() > MAX_PLACEMENTS {
                return None;
            }
        }
        next += 1;
    }
    Some(found.split_off(1))
}

fn filter_order(prices: &Prices, last: &Tree) -> Option<Decision> {
    let (filters, input) = last.filters();
    if filters.len() < 2 {
        return None;
    }
    let name = |filter: &Tree| prices.parts().name(filter.piece.origin);
    let rank = |filter: &&Tree| {
        let (text, own) = (format!("seconds per dropped row of {}", name(filter)), Tree::clone(filter));
        Expression::new((filter.piece.digest, input.digest), text, Statistic::of(filter), move |prices| {
            prices.rank(&own)
        })
    };
    let (order, mut decision) =
        Decision::ascending(prices, Technique::FilterOrder, &filters.iter().map(rank).collect::<Vec<_>>());
    decision.choice = (!order.is_sorted()).then(|| Rewrite {
        tree: order.iter().fold(input.clone(), |below, place| filters[*place].with_input(0, below)),
        what: format!(
            "filter in the order {}",
            order.iter().map(|it| name(filters[*it])).collect::<Vec<_>>().join(", ")
        ),
    });
    Some(decision)
}

/// Best when the time to test a case, over its share of the rows, ascends. Guesses say nothing on the shares of cases, so
/// those must have been counted.
fn case_order(prices: &Prices, node: &Tree) -> Option<Decision> {
    let (router, blocks) = (node.piece.origin, case_blocks(prices.parts(), node));
    if blocks.len() < 2 {
        return None;
    }
    let ports =
        |block: &[RouterCase]| block.iter().map(|case| format!("\"{}\"", case.port)).collect::<Vec<_>>().join(", ");
    let rank = |block: &Vec<RouterCase>| {
        let (text, cases) =
            (format!("tests per row taken by {} of {}", ports(block), prices.parts().name(router)), block.clone());
        Expression::new((router, ports(block)), text, [Statistic::Rows(router)], move |prices| {
            let figures = cases.iter().filter_map(|case| prices.case(router, case));
            let (share, weight) =
                figures.fold((0.0, 0.0), |(shares, weights), (share, weight)| (shares + share, weights + weight));
            weight / f64::max(share, LEAST_SHARE)
        })
    };
    let (order, mut decision) =
        Decision::ascending(prices, Technique::SwitchOrder, &blocks.iter().map(rank).collect::<Vec<_>>());
    let sorted: Vec<_> = order.iter().map(|place| &blocks[*place][..]).collect();
    decision.choice = (!order.is_sorted()).then(|| Rewrite {
        tree: reorder_cases(node, &sorted),
        what: format!("test the cases of {} in the order {}", prices.parts().name(router), ports(&sorted.concat())),
    });
    Some(decision)
}
