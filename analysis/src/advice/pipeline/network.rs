//! Full vectorization: an operator for each step and a queue for each dependency, with the operators that keep messages
//! whole and in order.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use braid_schema::{Operation, Routing, StepId};

use super::Vectorized;
use super::ties::{self, Units};
use crate::Cancel;
use crate::advice::dependency::{Dependencies, Resource};
use crate::advice::footprint::Footprint;
use crate::advice::graph::ancestors;
use crate::advice::numbers::total;
use crate::advice::tasks::Tasks;
use crate::advice::{Grain, Subject};

/// Finding where branches meet takes time in the square of this.
pub const MAX_OPERATORS: usize = 5000;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Network {
    /// Each after those that feed it.
    pub operators: Vec<Operator>,
    pub queues: Vec<Queue>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Operator {
    pub kind: OperatorKind,
    /// An added one has that of the step that it serves.
    pub name: String,
    pub steps: Vec<StepId>,
    pub seconds: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OperatorKind {
    Steps,
    /// Gives each of several readers the message.
    Copy,
    /// Ends the paths of a router, and releases messages in the order in which the router names them.
    Xor,
    /// Holds a message until an earlier write to the same dataset has reported it.
    And,
    /// Makes a message of each round of a foreach.
    Split,
    /// Puts those together again.
    UnionAll,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Queue {
    pub from: usize,
    pub to: usize,
    /// It carries only the ids of messages.
    pub is_token: bool,
}

/// The queues between units, before any operator is added.
struct Wiring {
    /// For each unit, the later ones that it feeds, each with the ports that it does so by.
    readers: Vec<BTreeMap<usize, BTreeSet<Option<String>>>>,
    /// For each unit, the earlier writers that it must follow and that no queue puts before it.
    writers: Vec<BTreeSet<usize>>,
    is_switch: Vec<bool>,
    /// The pairs of units between which no rows pass.
    tokens: BTreeSet<(usize, usize)>,
}

/// `added_seconds` is what a Copy, And or Xor takes for a message. An error says why no pipeline applies.
pub fn vectorize(subject: Subject<'_>, added_seconds: f64, cancel: &Cancel) -> Result<Vectorized, String> {
    let tasks = Tasks::of(subject, Some(Grain::Steps), 1.0, cancel);
    if tasks.len() > MAX_OPERATORS {
        return Err(format!("it has more than {MAX_OPERATORS} steps"));
    }
    let dependencies = Dependencies::of(&tasks.accesses);
    let mut tied = ties::of(&tasks);
    let units = Units::of(&tasks, &tied);
    let dear = Wiring::of(&tasks, &dependencies, &units).regions().filter(|region| {
        region.end() > region.start() && total(region.clone().map(|unit| units.seconds[unit])) < added_seconds
    });
    let why = "a Copy, And or Xor would take longer than they do";
    tied.extend(dear.map(|it| (*units.tasks[*it.start()].start()..=*units.tasks[*it.end()].end(), why.to_owned())));
    let units = Units::of(&tasks, &tied);
    let ties: Vec<String> = units.explained(&tasks, &tied).collect();
    if units.tasks.len() < 2 {
        return Err(ties.into_iter().next().unwrap_or_else(|| "it has fewer than two steps".to_owned()));
    }
    let mut whole = Footprint::default();
    tasks.footprints.iter().for_each(|footprint| whole.add(footprint, None));
    Ok(Vectorized {
        network: Wiring::of(&tasks, &dependencies, &units).network(&tasks, &units, added_seconds),
        ties,
        doubts: whole.doubts.into_iter().collect(),
        basis: subject.basis(tasks.steps.iter().flatten().copied()),
    })
}

impl Wiring {
    fn of(tasks: &Tasks<'_>, dependencies: &Dependencies, units: &Units) -> Self {
        let (count, unit) = (units.tasks.len(), |task: usize| units.owners[task]);
        let (mut readers, mut feeders) = (vec![BTreeMap::<_, BTreeSet<_>>::new(); count], vec![BTreeSet::new(); count]);
        let (mut is_switch, mut with_rows) = (vec![false; count], BTreeSet::new());
        for edge in tasks.graph.edges.iter().filter(|edge| !edge.back) {
            let (from, to) = (unit(edge.from.index()), unit(edge.to.index()));
            if from != to {
                let router = &tasks.graph.step(edge.from).operation;
                is_switch[from] |= matches!(router, Operation::Router { routing, .. } if *routing != Routing::Every);
                readers[from].entry(to).or_default().insert(edge.output.clone());
                feeders[to].insert(from);
                with_rows.extend(edge.carries_rows().then_some((from, to)));
            }
        }
        let is_external = |resource: Option<Resource>| matches!(resource, Some(Resource::System(_)));
        let crossing = || dependencies.all().filter(|it| it.resource.is_some() && unit(it.from) != unit(it.to));
        // Variables travel in the message. A unit that nothing feeds gets tokens from the one before it.
        let carried = crossing().filter(|it| !is_external(it.resource)).map(|it| (unit(it.from), unit(it.to)));
        let unfed: Vec<_> = (1..count).filter(|unit| feeders[*unit].is_empty()).map(|unit| (unit - 1, unit)).collect();
        for (from, to) in carried.chain(unfed) {
            readers[from].entry(to).or_default();
            feeders[to].insert(from);
        }
        let (ancestors, mut writers) = (ancestors(feeders), vec![BTreeSet::new(); count]);
        for (from, to) in crossing().filter(|it| is_external(it.resource)).map(|it| (unit(it.from), unit(it.to))) {
            writers[to].extend((!ancestors[to].contains(from)).then_some(from));
        }
        let pairs = readers.iter().enumerate().flat_map(|(from, readers)| readers.keys().map(move |to| (from, *to)));
        let tokens = pairs.filter(|pair| !with_rows.contains(pair)).collect();
        Self { readers, writers, is_switch, tokens }
    }

    /// Whether the rows of one of its ports have several readers.
    fn needs_copy(&self, unit: usize) -> bool {
        let with_rows = self.readers[unit].iter().filter(|(to, _)| !self.tokens.contains(&(unit, **to)));
        let mut seen = BTreeSet::new();
        with_rows.flat_map(|(_, ports)| ports).any(|port| !seen.insert(port))
    }

    fn needs_xor(&self, unit: usize) -> bool {
        self.is_switch[unit] && self.readers[unit].values().flatten().collect::<BTreeSet<_>>().len() > 1
    }

    /// The units that follow one with several readers, up to where its branches have all met or ended.
    fn branches(&self, unit: usize) -> (BTreeSet<usize>, Option<usize>) {
        let (mut inside, mut ahead) = (BTreeSet::new(), BTreeSet::from_iter(self.readers[unit].keys().copied()));
        let mut has_ended = false;
        while let Some(next) = ahead.pop_first() {
            if ahead.is_empty() && !has_ended {
                return (inside, Some(next));
            }
            inside.insert(next);
            has_ended |= self.readers[next].is_empty();
            ahead.extend(self.readers[next].keys());
        }
        (inside, None)
    }

    /// The runs of units that an added operator lets work at once.
    fn regions(&self) -> impl Iterator<Item = RangeInclusive<usize>> + use<> {
        let branching = (0..self.readers.len()).filter(|unit| self.needs_copy(*unit) || self.needs_xor(*unit));
        let branches = branching.map(|unit| self.branches(unit).0).filter_map(|it| Some(*it.first()?..=*it.last()?));
        let writes = self.writers.iter().enumerate().filter_map(|(unit, writers)| Some(*writers.first()?..=unit));
        branches.chain(writes).collect::<Vec<_>>().into_iter()
    }

    fn network(&self, tasks: &Tasks<'_>, units: &Units, added_seconds: f64) -> Network {
        let count = units.tasks.len();
        // By unit: the routers whose paths meet at it, and those whose paths have all ended with it.
        let (mut meeting, mut ending) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        for router in (0..count).rev().filter(|unit| self.needs_xor(*unit)) {
            match self.branches(router) {
                (inside, Some(unit)) => meeting[unit].push((router, inside)),
                (inside, None) => ending[inside.last().copied().unwrap_or(router)].push((router, inside)),
            }
        }
        let mut feeders = vec![Vec::new(); count];
        self.readers.iter().enumerate().for_each(|(from, it)| it.keys().for_each(|to| feeders[*to].push(from)));
        let mut network = Network::default();
        // By unit, the operator that does its work and the one that its readers read.
        let (mut own, mut exits) = (Vec::new(), Vec::new());
        for unit in 0..count {
            let mut add = |kind, of: usize, inputs: Vec<(usize, bool)>| {
                let name = units.name(tasks, of);
                let (steps, seconds) = match kind {
                    OperatorKind::Steps => (units.steps(tasks, of), units.seconds[of]),
                    _ => (Vec::new(), added_seconds),
                };
                let to = network.operators.len();
                network.operators.push(Operator { kind, name, steps, seconds });
                network.queues.extend(inputs.into_iter().map(|(from, is_token)| Queue { from, to, is_token }));
                to
            };
            let input = |from: &usize| (*from, exits[*from], self.tokens.contains(&(*from, unit)));
            let mut inputs: Vec<(usize, usize, bool)> = feeders[unit].iter().map(input).collect();
            let queues = |inputs: &[(usize, usize, bool)]| Vec::from_iter(inputs.iter().map(|it| (it.1, it.2)));
            for (router, inside) in &meeting[unit] {
                let (paths, others): (Vec<_>, Vec<_>) =
                    inputs.iter().partition(|it| it.0 == *router || inside.contains(&it.0));
                let xor = add(OperatorKind::Xor, *router, [queues(&paths), vec![(own[*router], true)]].concat());
                inputs = [others, vec![(*router, xor, false)]].concat();
            }
            let mut inputs = queues(&inputs);
            if !self.writers[unit].is_empty() {
                inputs.extend(self.writers[unit].iter().map(|writer| (own[*writer], true)));
                inputs = vec![(add(OperatorKind::And, unit, inputs), false)];
            }
            if units.begins_foreach.contains(&unit) {
                inputs = vec![(add(OperatorKind::Split, unit, inputs), false)];
            }
            own.push(add(OperatorKind::Steps, unit, inputs));
            let mut exit = own[unit];
            for (kind, is_needed) in [
                (OperatorKind::UnionAll, units.ends_foreach.contains(&unit)),
                (OperatorKind::Copy, self.needs_copy(unit)),
            ] {
                exit = if is_needed { add(kind, unit, vec![(exit, false)]) } else { exit };
            }
            exits.push(exit);
            for (router, inside) in &ending[unit] {
                let ends = inside.iter().filter(|unit| self.readers[**unit].is_empty()).chain([router]);
                add(OperatorKind::Xor, *router, ends.map(|unit| (own[*unit], true)).collect());
            }
        }
        network
    }
}
