//! Finds where a pattern fits, by growing trails from its pivot part by part.
//!
//! A wildcard takes one shortest way to each step that it can reach, so it costs no more than a walk of the flow. Only
//! named steps and forks multiply trails, and every vertex that is looked at or copied is paid for from a budget.

use std::collections::{BTreeMap, HashSet};

use braid_schema::Flow;

use super::entry::{Branch, Entry, Form, Named, Part, Tests, Wildcard};
use super::graph::Graph;
use crate::Cancel;
use crate::budget::{Budget, Spent};

const BASE_BUDGET: usize = 50_000;
const BUDGET_PER_STEP: usize = 500;

pub(super) fn budget<'a>(flow: &Flow, cancel: &'a Cancel) -> Budget<'a> {
    Budget::new(BASE_BUDGET + BUDGET_PER_STEP * flow.steps.len(), cancel)
}

/// A part of a pattern, laid on the flow.
#[derive(Clone)]
pub(super) struct Trail {
    pub(super) visits: Vec<(usize, Role)>,
    /// Where it goes on from. After a fork there are several, and what follows must follow them all.
    tips: Vec<usize>,
    table: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Named,
    /// Named by a test that every step passes.
    Any,
    Filler,
    Outside,
}

/// What comes after a part.
#[derive(Clone, Copy)]
enum Next<'a> {
    Nothing,
    Step(&'a Tests),
    Anything,
}

pub(super) struct Search<'a, 'b> {
    graph: &'a Graph<'a>,
    entry: &'a Entry,
    budget: &'a mut Budget<'b>,
    backwards: bool,
}

impl<'a, 'b> Search<'a, 'b> {
    /// Every way to lay a form on the flow with its pivot at this vertex.
    pub(super) fn at(
        graph: &'a Graph<'a>,
        entry: &'a Entry,
        form: &Form,
        pivot: usize,
        budget: &'a mut Budget<'b>,
    ) -> Result<Vec<Trail>, Spent> {
        let mut search = Self { graph, entry, budget, backwards: true };
        let nothing = Trail { visits: Vec::new(), tips: Vec::new(), table: None };
        let Some(start) = search.visit(&nothing, pivot, &form.pivot)? else { return Ok(Vec::new()) };
        let behind = search.follow(&form.before, vec![start], Next::Nothing)?;
        search.backwards = false;
        let turned = behind.into_iter().map(|trail| Trail { tips: vec![pivot], ..trail }).collect();
        search.follow(&form.after, turned, Next::Nothing)
    }

    fn follow(&mut self, parts: &[Part], mut trails: Vec<Trail>, then: Next<'_>) -> Result<Vec<Trail>, Spent> {
        for (index, part) in parts.iter().enumerate() {
            let next = match parts.get(index + 1) {
                Some(Part::Named(named)) => Next::Step(&named.tests),
                Some(_) => Next::Anything,
                None => then,
            };
            let mut longer = Vec::new();
            for trail in &trails {
                match part {
                    Part::Named(named) => {
                        for vertex in self.neighbours(&trail.tips)? {
                            longer.extend(self.visit(trail, vertex, named)?);
                        }
                    }
                    Part::Run { through, most } => longer.extend(self.run(trail, *through, *most, next)?),
                    Part::Fork(branches) => longer.extend(self.fork(trail, branches, next)?),
                }
            }
            trails = longer;
        }
        Ok(trails)
    }

    fn visit(&mut self, trail: &Trail, vertex: usize, named: &Named) -> Result<Option<Trail>, Spent> {
        self.budget.try_spend(1)?;
        let table = self.graph.vertices[vertex].table.filter(|_| self.entry.same_table && !named.is_tie());
        let is_disabled = self.graph.step(vertex).is_some_and(|step| step.disabled);
        if is_disabled || !agree(trail.table, table) || !self.graph.passes(vertex, &named.tests) {
            return Ok(None);
        }
        let role = match named {
            Named { is_outside: true, .. } => Role::Outside,
            Named { tests, .. } if tests.is_empty() => Role::Any,
            _ => Role::Named,
        };
        let longer = self.extended(trail, [(vertex, role)], vec![vertex])?;
        Ok(Some(Trail { table: trail.table.or(table), ..longer }))
    }

    /// Stops in front of the next named step. With nothing after it, it takes all that it can reach.
    fn run(&mut self, trail: &Trail, through: Wildcard, most: usize, next: Next<'_>) -> Result<Vec<Trail>, Spent> {
        if !matches!(next, Next::Nothing) {
            let reached = self.reach(trail, None, through, most, next)?;
            let mut trails = vec![self.extended(trail, [], trail.tips.clone())?];
            for (index, &(tip, ..)) in reached.iter().enumerate() {
                if self.neighbours(&[tip])?.into_iter().any(|vertex| self.can_be(vertex, next)) {
                    let way = std::iter::successors(Some(index), |&index| reached[index].1);
                    let mut way: Vec<_> = way.map(|index| (reached[index].0, Role::Filler)).collect();
                    way.reverse();
                    trails.push(self.extended(trail, way, vec![tip])?);
                }
            }
            return Ok(trails);
        }
        // A branch that begins with the wildcard is one of the ways out of its fork, and not all of them.
        let starts = if trail.visits.is_empty() {
            self.neighbours(&trail.tips)?.into_iter().map(Some).collect()
        } else {
            vec![None]
        };
        let flood = |start| {
            let reached = self.reach(trail, start, through, most, next)?;
            self.extended(trail, reached.iter().map(|it| (it.0, Role::Filler)), trail.tips.clone())
        };
        starts.into_iter().map(flood).collect()
    }

    /// Breadth first: each vertex, the index of the one before it, and its distance.
    fn reach(
        &mut self,
        trail: &Trail,
        start: Option<usize>,
        through: Wildcard,
        most: usize,
        next: Next<'_>,
    ) -> Result<Vec<(usize, Option<usize>, usize)>, Spent> {
        let (graph, entry) = (self.graph, self.entry);
        let origin = graph.origin(trail.tips[0]);
        let is_listed = |list: &[Tests], vertex| list.iter().any(|tests| graph.passes(vertex, tests));
        let is_allowed = |vertex| {
            let fits = match through {
                Wildcard::WhiteList => is_listed(&entry.white_list, vertex),
                Wildcard::AnyType => true,
                Wildcard::SameStep => origin.is_some() && graph.origin(vertex) == origin,
            };
            let is_next = matches!(next, Next::Step(tests) if graph.passes(vertex, tests));
            fits && !is_next && !is_listed(&entry.black_list, vertex)
        };
        let (mut reached, mut seen) = (Vec::new(), HashSet::new());
        let mut ahead = if let Some(start) = start { vec![start] } else { self.neighbours(&trail.tips)? };
        let (mut before, mut distance) = (None, 1);
        loop {
            self.budget.try_spend(ahead.len() * (entry.white_list.len() + entry.black_list.len()))?;
            let new = ahead.into_iter().filter(|&it| distance <= most && seen.insert(it) && is_allowed(it));
            reached.extend(new.map(|vertex| (vertex, before, distance)));
            let index = before.map_or(0, |index| index + 1);
            let Some(&(vertex, _, its_distance)) = reached.get(index) else { return Ok(reached) };
            (ahead, before, distance) = (self.neighbours(&[vertex])?, Some(index), its_distance + 1);
        }
    }

    /// Branches share no vertex, and meet again at one if something follows them.
    fn fork(&mut self, trail: &Trail, branches: &[Branch], next: Next<'_>) -> Result<Vec<Trail>, Spent> {
        let mut meetings: BTreeMap<Option<usize>, Vec<Vec<Trail>>> = BTreeMap::new();
        for (index, branch) in branches.iter().enumerate() {
            let start = Trail { visits: Vec::new(), tips: trail.tips.clone(), table: trail.table };
            for way in self.follow(&branch.parts, vec![start], next)? {
                let ends: Vec<_> = match next {
                    Next::Nothing => Vec::from_iter((!way.visits.is_empty()).then_some(None)),
                    _ => {
                        self.neighbours(&way.tips)?.into_iter().filter(|&it| self.can_be(it, next)).map(Some).collect()
                    }
                };
                for end in ends {
                    self.budget.try_spend(way.visits.len() + branches.len())?;
                    meetings.entry(end).or_insert_with(|| vec![Vec::new(); branches.len()])[index].push(way.clone());
                }
            }
        }
        let mut trails = Vec::new();
        for ways in meetings.into_values() {
            let mut partial = vec![self.extended(trail, [], Vec::new())?];
            for (branch, ways) in branches.iter().zip(&ways) {
                let grown: Result<Vec<_>, Spent> = partial.iter().map(|it| self.take(it, branch, ways)).collect();
                partial = grown?.into_iter().flatten().collect();
            }
            trails.extend(partial.into_iter().filter(|it| !it.tips.is_empty()));
        }
        Ok(trails)
    }

    /// The trail with each choice of ways for one branch. A repeated branch takes all that go with the first it takes.
    fn take(&mut self, trail: &Trail, branch: &Branch, ways: &[Trail]) -> Result<Vec<Trail>, Spent> {
        let (mut trails, mut is_used) = (Vec::new(), vec![false; ways.len()]);
        for (first, seed) in ways.iter().enumerate() {
            if is_used[first] {
                continue;
            }
            let mut longer = self.extended(trail, [], trail.tips.clone())?;
            let mut taken: HashSet<usize> = trail.visits.iter().map(|visit| visit.0).collect();
            let mut count = 0;
            for (index, way) in ways.iter().enumerate().skip(first).take(if branch.repeats { ways.len() } else { 1 }) {
                self.budget.try_spend(1 + way.visits.len())?;
                let is_free = agree(longer.table, way.table) && way.visits.iter().all(|it| !taken.contains(&it.0));
                if is_free && (!branch.alike || self.are_alike(seed, way)) {
                    taken.extend(way.visits.iter().map(|visit| visit.0));
                    longer.visits.extend(&way.visits);
                    longer.tips.extend(&way.tips);
                    longer.table = longer.table.or(way.table);
                    (is_used[index], count) = (true, count + 1);
                }
            }
            trails.extend((count >= branch.least.max(1)).then_some(longer));
        }
        if trails.is_empty() && branch.least == 0 {
            trails.push(self.extended(trail, [], trail.tips.clone())?);
        }
        Ok(trails)
    }

    fn are_alike(&self, one: &Trail, other: &Trail) -> bool {
        let is_same = |(a, b): (&(usize, Role), &(usize, Role))| self.graph.meaning(a.0) == self.graph.meaning(b.0);
        one.visits.len() == other.visits.len() && one.visits.iter().zip(&other.visits).all(is_same)
    }

    fn can_be(&self, vertex: usize, next: Next<'_>) -> bool {
        if let Next::Step(tests) = next { self.graph.passes(vertex, tests) } else { true }
    }

    /// The vertices that come right after all of these.
    fn neighbours(&mut self, tips: &[usize]) -> Result<Vec<usize>, Spent> {
        let (vertices, backwards) = (&self.graph.vertices, self.backwards);
        let of = |tip: usize| if backwards { &vertices[tip].previous } else { &vertices[tip].next };
        let mut common = of(tips[0]).clone();
        self.budget.try_spend(1 + common.len())?;
        for &tip in &tips[1..] {
            self.budget.try_spend(common.len() * of(tip).len())?;
            common.retain(|vertex| of(tip).contains(vertex));
        }
        Ok(common)
    }

    fn extended(
        &mut self,
        trail: &Trail,
        more: impl IntoIterator<Item = (usize, Role)>,
        tips: Vec<usize>,
    ) -> Result<Trail, Spent> {
        let visits: Vec<_> = trail.visits.iter().copied().chain(more).collect();
        self.budget.try_spend(1 + visits.len() + tips.len())?;
        Ok(Trail { visits, tips, table: trail.table })
    }
}

fn agree(table: Option<usize>, other: Option<usize>) -> bool {
    table.zip(other).is_none_or(|(table, other)| table == other)
}
