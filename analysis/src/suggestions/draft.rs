//! The flow under construction, prepared for finding subflows in it.

use braid_schema::{ColumnId, Flow, Operation, StepId, Topology};
use rustc_hash::FxHashMap;

use super::unify::skeleton;

pub(super) struct Draft<'a> {
    pub flow: &'a Flow,
    pub topology: Topology<'a>,
    pub outputs: Vec<Vec<ColumnId>>,
    /// The last steps of its open ends.
    pub ends: Vec<StepId>,
    /// Its steps that run, by label and skeleton.
    pub by_skeleton: FxHashMap<(&'a str, Operation), Vec<StepId>>,
}

impl<'a> Draft<'a> {
    pub fn new(flow: &'a Flow, ends: Vec<StepId>) -> Self {
        let topology = flow.topology();
        let mut by_skeleton: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for &step in topology.order().iter().filter(|step| !flow.step(**step).disabled) {
            by_skeleton.entry((flow.step(step).label(), skeleton(flow, step))).or_default().push(step);
        }
        Self { flow, outputs: topology.outputs(), topology, ends, by_skeleton }
    }
}
