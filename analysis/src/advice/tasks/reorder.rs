//! Drops the links of a job that only put tasks in a row, so that lineage alone orders those tasks.
//!
//! Some tasks keep their place among all that the flow puts before and after them: one that decides, checks, waits,
//! has a failure link, writes nothing, lies in a loop or passes rows, and one whose footprint is in doubt.

use braid_schema::Edge;
use fixedbitset::FixedBitSet;

use super::Tasks;
use crate::advice::dependency::Access;

/// A task may have to name every earlier one, so a larger flow keeps its order.
const MAX_TASKS: usize = 2000;

impl Tasks<'_> {
    pub(in crate::advice) fn reordered(&self) -> Option<Vec<Access>> {
        if self.len() > MAX_TASKS {
            return None;
        }
        let mut stays: Vec<bool> =
            self.footprints.iter().map(|it| it.is_gate || it.writes.is_empty() || !it.doubts.is_empty()).collect();
        self.loops.iter().flat_map(|found| &found.tasks).for_each(|task| stays[*task] = true);
        for edge in &self.graph.edges {
            stays[edge.from.index()] |=
                edge.carries_rows() || edge.output.as_ref().is_some_and(|it| it != Edge::SUCCESS);
            stays[edge.to.index()] |= edge.carries_rows();
        }
        let (mut accesses, mut kept) = (self.accesses.clone(), Vec::<FixedBitSet>::new());
        for (task, access) in accesses.iter_mut().enumerate() {
            let mut covered = FixedBitSet::with_capacity(task);
            access.after.clear();
            for earlier in self.ancestors[task].ones().rev().filter(|earlier| stays[task] || stays[*earlier]) {
                if !covered.put(earlier) {
                    covered.union_with(&kept[earlier]);
                    access.after.push(earlier);
                }
            }
            kept.push(covered);
        }
        Some(accesses)
    }
}
