//! Drift: copies of a flow, query, script or expression that differ by one operator, constant or step.
//!
//! No two things are ever compared. Each operator, constant and step is a *spot*, filed under a hash of everything
//! around it. Copies that differ in that spot alone meet under one hash, with different values.

mod expression;
mod findings;
mod script;
mod steps;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use braid_schema::{Flow, StepId};
pub use findings::{Drift, Place, Variant};

use crate::hash::hash;

/// What was copied, from the most telling to the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scope {
    Flow,
    Query,
    Script,
    Expression,
    /// One bound on a table's column, which some flows include and others exclude.
    Comparison,
}

/// What the copies differ by, from the likeliest bug to the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Difference {
    Operator,
    /// In a script, a few adjacent lines.
    Step,
    Constant,
}

/// A spot in the words of one flow.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Wording {
    /// What stands there. Empty where a step or line is absent.
    pub text: String,
    /// The expression or line that holds it, if that is more.
    pub within: Option<String>,
}

/// The spots of every flow.
#[derive(Default)]
pub struct DriftIndex {
    spots: BTreeSet<(Spot, u32)>,
    flows: Vec<Option<Member>>,
    numbers: HashMap<Arc<str>, u32>,
    vacant: Vec<u32>,
}

type Member = (Arc<str>, Arc<Flow>);

/// A flow, ready to be inserted.
pub struct DriftEntry {
    flow: Arc<Flow>,
    spots: Vec<Spot>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Spot {
    surroundings: u64,
    /// [`ABSENT`] stands for a flow or query as it is, which meets its copies that have one step more.
    value: u64,
    /// For an absent step, the first of the flow or query.
    step: StepId,
    /// A hash of the datasets that its flow or query reads, which the surroundings leave out. 0 in the other scopes.
    sources: u16,
    scope: Scope,
    difference: Difference,
}

const ABSENT: u64 = 0;

/// Takes each spot of a flow, with a way to word it.
type Sink<'a> = dyn FnMut(Spot, &dyn Fn() -> Wording) + 'a;

impl DriftEntry {
    /// A refactored flow counts with its extracted steps, so the subflow that stands for them does not.
    pub fn of(flow: Arc<Flow>) -> Self {
        let flow = if flow.extracted_calls().next().is_some() { Arc::new(flow.inlined().into_owned()) } else { flow };
        let mut spots = Vec::new();
        if !flow.subflow {
            steps::spots(&flow, &mut |spot, _| spots.push(spot));
        }
        Self { flow, spots }
    }
}

impl DriftIndex {
    /// Replaces the flow of this name, if there is one.
    pub fn insert(&mut self, name: Arc<str>, entry: DriftEntry) {
        self.remove(&name);
        let number = self.vacant.pop().unwrap_or_else(|| {
            self.flows.push(None);
            self.flows.len() as u32 - 1
        });
        self.spots.extend(entry.spots.into_iter().map(|spot| (spot, number)));
        self.numbers.insert(name.clone(), number);
        self.flows[number as usize] = Some((name, entry.flow));
    }

    pub fn remove(&mut self, name: &str) {
        let Some(number) = self.numbers.remove(name) else { return };
        if let Some((_, flow)) = self.flows[number as usize].take() {
            steps::spots(&flow, &mut |spot, _| _ = self.spots.remove(&(spot, number)));
        }
        self.vacant.push(number);
    }
}

/// The hash of a bag. A member is taken out again by subtracting it.
fn sum(hashes: impl IntoIterator<Item = u64>) -> u64 {
    hashes.into_iter().fold(0, u64::wrapping_add)
}
