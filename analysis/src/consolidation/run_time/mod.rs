//! The objective of the least run time.
//!
//! It starts from the plan in which only equal steps are shared, and changes it in two ways. Steps that differ only in
//! their filters are fused where that pays: `families` chooses them and `fuse` builds the step that serves them all.
//! And since storing rows costs an engine many times more than scanning them, `storage` decides which shared steps are
//! worth it, and `unfold` gives each reader of the others a copy of its own.
//!
//! Estimates rest on guesses, so both decisions keep a margin in favour of running as separate flows would.

mod families;
mod fuse;
mod graph;
mod storage;
mod unfold;

use std::collections::BTreeSet;

use graph::Graph;

use super::{Choice, CostModel, Plan, Planner, Reach, Requirement};
use crate::cost::{Statistics, estimate};

/// The most that a fusion may take of its members' time.
const MAX_SHARE: f64 = 0.8;

/// Prices a plan in estimated seconds.
#[derive(Debug, Default, PartialEq)]
pub struct RunTime {
    statistics: Statistics,
}

impl RunTime {
    pub fn new(statistics: Statistics) -> Self {
        Self { statistics }
    }

    pub fn statistics(&self) -> &Statistics {
        &self.statistics
    }
}

impl CostModel for RunTime {
    fn cost(&self, plan: &Plan) -> f64 {
        estimate(plan.graph(), &self.statistics).seconds()
    }

    fn choose(&self, planner: &Planner<'_>) -> Plan {
        replan(planner, &self.statistics, MAX_SHARE)
    }
}

pub(super) fn replan(planner: &Planner<'_>, statistics: &Statistics, max_share: f64) -> Plan {
    let full_matches = planner.plan(Reach::FullMatches);
    let mut graph = Graph::of(&full_matches, statistics);
    let is_held_back = |it: &&&Requirement| matches!(it.choice(), Choice::Reach(reach) if *reach != Reach::All);
    let held_back: BTreeSet<_> = planner.requirements().iter().filter(is_held_back).map(|it| it.name()).collect();
    for id in full_matches.graph().step_ids() {
        graph[id].is_held_back = full_matches.used_by(id).iter().any(|user| held_back.contains(user));
    }
    storage::decide(&mut graph);
    families::fuse_those_that_pay(&mut graph, max_share);
    storage::decide(&mut graph);
    unfold::unfold(&graph, full_matches)
}
