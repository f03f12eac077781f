//! Walks from a dataset or a column across flows.

use std::collections::BTreeSet;
use std::sync::Arc;

use braid_schema::{Dataset, DatasetKey};
use rustc_hash::FxHashMap;

use super::edge::EdgeSet;
use super::hop::{Hop, Part, Place, Traced};
use super::{ColumnEdge, LineageIndex};
use crate::Cancel;

/// Past this many column edges, a walk ends at columns, and goes on from datasets without its edges.
pub const MAX_WALK_EDGES: usize = 200_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Upstream,
    Downstream,
}

/// How much is wanted of the column edges. Each level costs more.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Edges {
    Unwanted,
    Plain,
    Explained,
}

#[derive(Debug, Clone, Copy)]
pub struct Walk {
    pub direction: Direction,
    /// The most hops from one dataset to the next.
    pub depth: Option<usize>,
    /// In a walk from a column, leaves out the edges that only steer.
    pub direct_only: bool,
    pub edges: Edges,
}

/// All sorted, and with each dataset and column in its least spelling.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Reached {
    /// Without the start, unless a cycle leads back to it.
    pub datasets: Vec<Dataset>,
    pub flows: Vec<Arc<str>>,
    pub column_edges: Vec<ColumnEdge>,
    /// The depth or [`MAX_WALK_EDGES`] left something out.
    pub truncated: bool,
}

impl Walk {
    /// As far as it leads, along every edge.
    pub fn whole(direction: Direction, edges: Edges) -> Self {
        Self { direction, depth: None, direct_only: false, edges }
    }
}

impl LineageIndex {
    pub fn walk(&self, dataset: &DatasetKey, column: Option<&str>, walk: Walk, cancel: &Cancel) -> Reached {
        self.walk_from(BTreeSet::from([(dataset.clone(), Part::of(column))]), walk, cancel)
    }

    /// One hop from a dataset across each of its first writers or readers by name, however many more it has.
    pub fn hops(&self, dataset: &DatasetKey, walk: Walk, first: usize, cancel: &Cancel) -> Vec<Reached> {
        let place = (dataset.clone(), Part::Whole);
        let across = |name: &Arc<str>| {
            let hop = Traced::new(&self.flows[name], walk).hop(&place, false, walk.edges > Edges::Unwanted);
            let (Hop { places, edges: crossed }, mut edges) = (hop.unwrap_or_default(), EdgeSet::new());
            join(crossed, name, &mut edges);
            self.reached(places.into_iter().map(|(dataset, _)| dataset).collect(), vec![name.clone()], edges)
        };
        let flows = self.beyond(&place, walk.direction).into_iter().take(first);
        flows.take_while(|_| !cancel.is_cancelled()).map(across).collect()
    }

    pub(super) fn walk_from(&self, mut seen: BTreeSet<Place>, walk: Walk, cancel: &Cancel) -> Reached {
        let (mut datasets, mut flows, mut edges) = (BTreeSet::new(), BTreeSet::new(), EdgeSet::new());
        let (mut level, mut traced) = (Vec::from_iter(seen.clone()), FxHashMap::default());
        let (mut depth, mut truncated) = (0, false);
        while !level.is_empty() && !cancel.is_cancelled() {
            let at_limit = walk.depth.is_some_and(|limit| depth >= limit);
            for place in std::mem::take(&mut level) {
                if (edges.len() >= MAX_WALK_EDGES && matches!(place.1, Part::Column(_))) || cancel.is_cancelled() {
                    truncated = true;
                    continue;
                }
                for name in self.beyond(&place, walk.direction) {
                    let flow = traced.entry(name).or_insert_with(|| Traced::new(&self.flows[name], walk));
                    let is_wanted = walk.edges > Edges::Unwanted;
                    let with_edges = is_wanted && !at_limit && edges.len() < MAX_WALK_EDGES;
                    let Some(Hop { places, edges: crossed }) = flow.hop(&place, walk.direct_only, with_edges) else {
                        continue;
                    };
                    if at_limit {
                        truncated |= !places.is_empty() || !flows.contains(name);
                        continue;
                    }
                    truncated |= is_wanted && !with_edges && place.1 == Part::Whole;
                    flows.insert(name.clone());
                    datasets.extend(places.iter().map(|(dataset, _)| dataset.clone()));
                    level.extend(places.into_iter().filter(|place| seen.insert(place.clone())));
                    join(crossed, name, &mut edges);
                }
            }
            depth += 1;
        }
        Reached { truncated: truncated || !level.is_empty(), ..self.reached(datasets, Vec::from_iter(flows), edges) }
    }

    fn reached(&self, datasets: BTreeSet<DatasetKey>, flows: Vec<Arc<str>>, edges: EdgeSet) -> Reached {
        let mut column_edges: Vec<_> = edges.into_values().collect();
        let mut names: FxHashMap<_, String> = FxHashMap::default();
        for column in column_edges.iter().flat_map(|edge| [&edge.source, &edge.target]) {
            let least = names.entry(column.key()).or_insert_with(|| column.name.clone());
            if column.name < *least {
                least.clone_from(&column.name);
            }
        }
        for column in column_edges.iter_mut().flat_map(|edge| [&mut edge.source, &mut edge.target]) {
            column.name.clone_from(&names[&column.key()]);
            if let Some(dataset) = self.spelled(&column.dataset.key()) {
                column.dataset = dataset.clone();
            }
        }
        Reached {
            datasets: datasets.iter().filter_map(|key| self.spelled(key).cloned()).collect(),
            flows,
            column_edges,
            truncated: false,
        }
    }

    /// The flows that may lead on from a place.
    fn beyond(&self, (dataset, part): &Place, direction: Direction) -> Vec<&Arc<str>> {
        let users = self.users(dataset).into_iter();
        match (direction, part) {
            (Direction::Upstream, _) => users.flat_map(|users| &users.writers).collect(),
            (Direction::Downstream, Part::Column(column)) => self.column_readers(dataset, column),
            (Direction::Downstream, _) => users.flat_map(|users| &users.readers).collect(),
        }
    }
}

fn join(crossed: Vec<ColumnEdge>, flow: &Arc<str>, edges: &mut EdgeSet) {
    for mut edge in crossed {
        edge.derivations.iter_mut().for_each(|derivation| derivation.flow = Some(flow.clone()));
        edge.join(edges);
    }
}
