//! The dependency graph of a list of operators, and the checker of the five rules that a new plan must keep.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::FxHashMap;

use super::plan::Plan;

/// The most writes of one resource that a later operator depends on directly. It follows the older ones through these.
const MAX_LIVE_WRITES: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Resource {
    /// Private to one run.
    Variable(usize),
    /// A table or file that others see. An operator that uses one is an interaction.
    System(usize),
}

impl Resource {
    /// The number that a survey gave its dataset.
    pub fn dataset(self) -> usize {
        let (Self::Variable(dataset) | Self::System(dataset)) = self;
        dataset
    }
}

/// What one operator does.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Access {
    pub reads: Vec<Resource>,
    pub writes: Vec<Resource>,
    /// Writes that may not happen, as on a path of a Switch or in a loop, and so hide no earlier ones.
    pub may_write: Vec<Resource>,
    /// Earlier operators whose rows it takes. Each edge is a variable that is written once.
    pub rows_from: Vec<usize>,
    /// Earlier operators that it follows because the flow says so.
    pub after: Vec<usize>,
}

/// The more telling first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum DependencyKind {
    /// The later one reads what the earlier wrote.
    Data,
    /// Both write it.
    Output,
    /// The later one overwrites what the earlier read.
    Anti,
    /// The flow puts them in this order.
    Order,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Dependency {
    pub from: usize,
    pub to: usize,
    pub kind: DependencyKind,
    /// None for an edge of the flow.
    pub resource: Option<Resource>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Dependencies {
    /// By the later operator, sorted.
    before: Vec<Vec<Dependency>>,
    is_interaction: Vec<bool>,
}

/// Why a plan is not equivalent to the list. Operators are named by `T`.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum BrokenRule<T = String> {
    #[error("{0} does not run exactly once")]
    NotOnce(T),
    #[error("{1} depends on {0}, but they run at the same time")]
    AcrossLanes(T, T),
    #[error("{0} and {1} change places, though one is an interaction that depends on the other")]
    Interaction(T, T),
    #[error("{0} and {1} change places, though they use one external system and one writes to it")]
    System(T, T),
    #[error("{1} overwrites what {0} has yet to read")]
    Anti(T, T),
    #[error("{1} runs before {0}, on which it depends")]
    Data(T, T),
}

#[derive(Default)]
struct Uses {
    /// The writes whose value may still be there, each with those who read before it and after the one before.
    writes: VecDeque<(usize, Vec<usize>)>,
    /// Since the last write.
    readers: Vec<usize>,
}

impl Dependencies {
    pub fn of(operators: &[Access]) -> Self {
        let (mut graph, mut uses) = (Self::default(), FxHashMap::<Resource, Uses>::default());
        for (to, access) in operators.iter().enumerate() {
            let mut before = Vec::new();
            let mut depend = |from: usize, kind, resource| before.push(Dependency { from, to, kind, resource });
            access.rows_from.iter().for_each(|from| depend(*from, DependencyKind::Data, None));
            access.after.iter().for_each(|from| depend(*from, DependencyKind::Order, None));
            for &resource in &access.reads {
                let uses = uses.entry(resource).or_default();
                uses.writes.iter().for_each(|(from, _)| depend(*from, DependencyKind::Data, Some(resource)));
                uses.readers.push(to);
            }
            let possible = access.may_write.iter().map(|resource| (*resource, false));
            for (resource, hides) in possible.chain(access.writes.iter().map(|resource| (*resource, true))) {
                let uses = uses.entry(resource).or_default();
                uses.writes.iter().for_each(|(from, _)| depend(*from, DependencyKind::Output, Some(resource)));
                let readers = uses.writes.iter().flat_map(|(_, readers)| readers).chain(&uses.readers);
                readers.for_each(|from| depend(*from, DependencyKind::Anti, Some(resource)));
                let mut readers = std::mem::take(&mut uses.readers);
                if hides {
                    uses.writes.clear();
                    readers.clear();
                } else if uses.writes.len() == MAX_LIVE_WRITES {
                    uses.writes.pop_front();
                }
                uses.writes.push_back((to, readers));
            }
            before.retain(|dependency| dependency.from != to);
            before.sort_unstable();
            before.dedup();
            graph.before.push(before);
            let mut resources = access.reads.iter().chain(&access.writes).chain(&access.may_write);
            graph.is_interaction.push(resources.any(|resource| matches!(resource, Resource::System(_))));
        }
        graph
    }

    /// Those of an operator on earlier ones, sorted by these and then by kind.
    pub fn before(&self, operator: usize) -> &[Dependency] {
        &self.before[operator]
    }

    pub fn all(&self) -> impl Iterator<Item = &Dependency> {
        self.before.iter().flatten()
    }

    /// Whether the plan does what the list does. Operators on different paths of a Switch never meet.
    pub fn check(&self, plan: &Plan) -> Result<(), BrokenRule<usize>> {
        let positions = Positions::of(plan);
        if let Some(operator) = (0..self.before.len()).find(|it| positions.0.get(it).is_none_or(|it| it.len() != 1)) {
            return Err(BrokenRule::NotOnce(operator));
        }
        self.check_order(|from, to| positions.relation(from, to))
    }

    /// `relation` tells how the two ends of a dependency stand in the new plan.
    pub(super) fn check_order(&self, relation: impl Fn(usize, usize) -> Relation) -> Result<(), BrokenRule<usize>> {
        self.all().try_for_each(|&Dependency { from, to, kind, resource }| match (relation(from, to), resource) {
            (Relation::Before | Relation::Exclusive, _) => Ok(()),
            (Relation::Concurrent, _) => Err(BrokenRule::AcrossLanes(from, to)),
            (Relation::After, Some(Resource::System(_))) => Err(BrokenRule::System(from, to)),
            _ if self.is_interaction[from] || self.is_interaction[to] => Err(BrokenRule::Interaction(from, to)),
            _ if kind == DependencyKind::Anti => Err(BrokenRule::Anti(from, to)),
            _ => Err(BrokenRule::Data(from, to)),
        })
    }
}

impl BrokenRule<usize> {
    pub(super) fn named(self, name: impl Fn(usize) -> String) -> BrokenRule {
        let name = |operator| format!("\"{}\"", name(operator));
        match self {
            Self::NotOnce(a) => BrokenRule::NotOnce(name(a)),
            Self::AcrossLanes(a, b) => BrokenRule::AcrossLanes(name(a), name(b)),
            Self::Interaction(a, b) => BrokenRule::Interaction(name(a), name(b)),
            Self::System(a, b) => BrokenRule::System(name(a), name(b)),
            Self::Anti(a, b) => BrokenRule::Anti(name(a), name(b)),
            Self::Data(a, b) => BrokenRule::Data(name(a), name(b)),
        }
    }
}

/// How one operator stands to another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Relation {
    Before,
    After,
    Concurrent,
    Exclusive,
}

/// From the root to a task: the number of each child, and how it stands to its later siblings.
type Way = Vec<(usize, Relation)>;

/// Every place of each task in a plan.
pub(super) struct Positions(BTreeMap<usize, Vec<Way>>);

impl Positions {
    pub fn of(plan: &Plan) -> Self {
        let mut positions = Self(BTreeMap::new());
        positions.walk(plan, &mut Vec::new());
        positions
    }

    /// Of two different tasks that the plan holds.
    pub fn relation(&self, a: usize, b: usize) -> Relation {
        match self.0[&a][0].iter().zip(&self.0[&b][0]).find(|(a, b)| a != b) {
            Some(((a, Relation::Before), (b, _))) if a > b => Relation::After,
            Some(((_, relation), _)) => *relation,
            None => Relation::Concurrent,
        }
    }

    fn walk(&mut self, plan: &Plan, way: &mut Way) {
        let relation = match plan {
            Plan::Task(task) => return self.0.entry(*task).or_default().push(way.clone()),
            Plan::Fork { .. } => Relation::Concurrent,
            Plan::Switch { .. } => Relation::Exclusive,
            Plan::List(_) | Plan::Loop { .. } => Relation::Before,
        };
        for (number, child) in plan.children().into_iter().enumerate() {
            way.push((number, relation));
            self.walk(child, way);
            way.pop();
        }
    }
}
