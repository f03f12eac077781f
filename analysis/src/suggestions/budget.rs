//! What one question may spend on looking for subflows.

use std::collections::BTreeSet;

use braid_schema::{StepId, Topology};

use crate::Cancel;

/// The steps, edges and columns that it may look at.
const MAX_WORK: usize = 20_000_000;

pub(super) struct Budget<'a> {
    left: usize,
    is_cut: bool,
    cancel: &'a Cancel,
}

impl<'a> Budget<'a> {
    pub fn new(cancel: &'a Cancel) -> Self {
        Self { left: MAX_WORK, is_cut: false, cancel }
    }

    /// False once the budget has ended.
    pub fn spend(&mut self, work: usize) -> bool {
        self.left = if self.cancel.is_cancelled() { 0 } else { self.left.saturating_sub(work) };
        self.left > 0
    }

    /// Notes that a subflow was passed over.
    pub fn cut(&mut self) {
        self.is_cut = true;
    }

    pub fn is_spent(&self) -> bool {
        self.left == 0 || self.is_cut
    }
}

/// A step and all that lead to it, as far as the budget goes.
pub(super) fn upstream(topology: &Topology<'_>, step: StepId, budget: &mut Budget<'_>) -> BTreeSet<StepId> {
    let (mut seen, mut pending) = (BTreeSet::from([step]), vec![step]);
    while let Some(next) = pending.pop().filter(|_| budget.spend(1)) {
        pending.extend(topology.incoming(next).iter().map(|edge| edge.from).filter(|from| seen.insert(*from)));
    }
    seen
}
