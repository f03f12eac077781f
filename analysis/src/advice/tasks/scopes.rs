//! Finds the Switches and loops that each task lies in.

use std::collections::{BTreeMap, BTreeSet};

use braid_schema::{Flow, Operation, Routing, StepId};

use crate::advice::graph::{ordered_parts, owners, stable_order};
use crate::lineage::conditions::Conditions;

/// A path always stands directly inside its Switch.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Scope {
    /// By its place among the cycles.
    Loop(usize),
    /// By the task that decides.
    Switch(usize),
    Path(String),
}

pub(super) struct Scopes {
    /// For each task, the outermost first.
    pub scopes: Vec<Vec<Scope>>,
    pub conditions: Vec<Vec<String>>,
    /// The tasks of each outermost loop, the first of which begins it.
    pub cycles: Vec<Vec<usize>>,
    edges: Vec<(usize, usize)>,
}

impl Scope {
    pub fn port(&self) -> Option<&str> {
        if let Self::Path(port) = self { Some(port) } else { None }
    }
}

impl Scopes {
    /// Each step of the graph comes after those that lead to it.
    pub fn of(graph: &Flow) -> Self {
        let conditions = Conditions::of(graph);
        let cycles = cycles(graph, &conditions);
        let cycle_of = owners(graph.steps.len(), &cycles);
        let is_exclusive = |decision: StepId| {
            !matches!(graph.step(decision).operation, Operation::Router { routing: Routing::Every, .. })
        };
        // A decision counts only for tasks in its own loop, and that which begins a loop is its test.
        let paths = |task: usize, cycle: usize| {
            let outcomes = conditions.outcomes(StepId(task as u32)).iter().filter(|(decision, _)| {
                let begins = cycles.get(cycle).is_some_and(|tasks| tasks[0] == decision.index());
                cycle_of[decision.index()] == cycle && !begins && is_exclusive(*decision)
            });
            let ports: BTreeMap<StepId, &str> = outcomes.copied().collect();
            ports
                .into_iter()
                .flat_map(|(decision, port)| [Scope::Switch(decision.index()), Scope::Path(port.to_owned())])
        };
        let scopes = cycle_of.iter().enumerate().map(|(task, &cycle)| match cycles.get(cycle) {
            Some(tasks) => paths(tasks[0], usize::MAX).chain([Scope::Loop(cycle)]).chain(paths(task, cycle)).collect(),
            None => paths(task, cycle).collect(),
        });
        let (scopes, conditions) = (scopes.collect(), graph.step_ids().map(|task| conditions.of_step(task)).collect());
        let edges = graph.edges.iter().filter(|edge| !edge.back).map(|edge| (edge.from.index(), edge.to.index()));
        Self { scopes, conditions, cycles, edges: edges.collect() }
    }

    /// One in which the tasks can run, and in which those of a scope stand together wherever the edges allow it.
    pub fn order(&self) -> Vec<usize> {
        let mut followers = vec![Vec::new(); self.scopes.len()];
        self.edges.iter().for_each(|(from, to)| followers[*from].push(*to));
        self.arrange(Vec::from_iter(0..self.scopes.len()), 0, &followers)
    }

    fn arrange(&self, tasks: Vec<usize>, depth: usize, followers: &[Vec<usize>]) -> Vec<usize> {
        let (mut blocks, mut numbers, mut block_of) = (Vec::<Vec<usize>>::new(), BTreeMap::new(), BTreeMap::new());
        for &task in &tasks {
            let block =
                self.scopes[task].get(depth).map_or(blocks.len(), |it| *numbers.entry(it).or_insert(blocks.len()));
            blocks.resize(blocks.len().max(block + 1), Vec::new());
            blocks[block].push(task);
            block_of.insert(task, block);
        }
        let edges = tasks.iter().flat_map(|task| followers[*task].iter().map(move |follower| (task, follower)));
        let edges = edges.filter_map(|(from, to)| Some((block_of[from], *block_of.get(to)?)));
        let Some(order) = stable_order(blocks.len(), edges) else { return tasks };
        let inside =
            |block: Vec<usize>| if block.len() > 1 { self.arrange(block, depth + 1, followers) } else { block };
        order.into_iter().map(|block| std::mem::take(&mut blocks[block])).flat_map(inside).collect()
    }
}

/// A loop that begins with a test holds all that follows that outcome of it, whether or not it leads to the back edge.
fn cycles(graph: &Flow, conditions: &Conditions<'_>) -> Vec<Vec<usize>> {
    let tests =
        graph.edges.iter().filter(|edge| edge.back).flat_map(|edge| {
            conditions.outcomes(edge.from).iter().copied().filter(|(decision, _)| *decision == edge.to)
        });
    let tests: BTreeSet<(StepId, &str)> = tests.collect();
    let mut edges: Vec<_> = graph.edges.iter().map(|edge| (edge.from.index(), edge.to.index())).collect();
    for task in graph.step_ids() {
        let passed = conditions.outcomes(task).iter().filter(|outcome| tests.contains(outcome));
        edges.extend(passed.map(|(test, _)| (task.index(), test.index())));
    }
    ordered_parts(graph.steps.len(), &edges).into_iter().filter(|tasks| tasks.len() > 1).collect()
}
