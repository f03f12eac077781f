//! Finds the flows that are like a given one, without comparing it with all of them and without missing any.
//!
//! Flows with equal graphs share one class. An inverted index of the classes' features, which are their tokens and edge
//! labels, gives candidates, and only those are searched. An insert costs the same in an estate of any size.

mod candidates;
mod containing;
mod judge;
mod query;
mod reach;
mod scan;

use std::collections::BTreeMap;
use std::sync::Arc;

use braid_schema::Flow;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub use self::containing::{Container, Containers};
pub use self::query::{Hit, Query, SimilarFlows};
use super::overlap::OverlapIndex;
use super::shape::Shape;
use super::{ComparisonGraph, NodeId};
use crate::canonical::Digest;

/// What the index keeps of a flow. Building one is most of the cost of an insert, and needs no index.
#[derive(Debug, Clone)]
pub struct Entry {
    shape: Arc<Shape>,
    /// In the order of the shape's nodes.
    ids: Arc<[NodeId]>,
}

#[derive(Debug, Default)]
pub struct SimilarityIndex {
    /// A class whose last flow is removed leaves a gap, which `features` still names until it is rebuilt.
    classes: Vec<Option<Class>>,
    by_digest: FxHashMap<Digest, u32>,
    by_name: FxHashMap<Arc<str>, u32>,
    features: OverlapIndex,
}

/// The flows that have one shape. It is never empty.
#[derive(Debug, Serialize, Deserialize)]
struct Class {
    shape: Arc<Shape>,
    members: BTreeMap<Arc<str>, Arc<[NodeId]>>,
}

impl Entry {
    /// The flow must be valid.
    pub fn of(flow: &Flow) -> Self {
        Self::of_graph(&ComparisonGraph::of(flow))
    }

    /// All entries of an index must be of one [`Mode`](super::Mode).
    pub fn of_graph(graph: &ComparisonGraph) -> Self {
        Self { shape: Arc::new(Shape::of(graph)), ids: graph.nodes().iter().map(|node| node.id).collect() }
    }
}

impl SimilarityIndex {
    /// Adds a flow, or replaces the one of that name.
    pub fn insert(&mut self, name: Arc<str>, entry: Entry) {
        self.remove(&name);
        let number = match self.by_digest.get(&entry.shape.digest) {
            Some(number) => *number,
            None => self.add_class(Class { shape: entry.shape, members: BTreeMap::new() }),
        };
        if let Some(class) = &mut self.classes[number as usize] {
            class.members.insert(name.clone(), entry.ids);
        }
        self.by_name.insert(name, number);
    }

    pub fn remove(&mut self, name: &str) {
        let Some(number) = self.by_name.remove(name) else { return };
        let emptied = self.classes[number as usize].take_if(|class| {
            class.members.remove(name);
            class.members.is_empty()
        });
        if let Some(class) = emptied {
            self.by_digest.remove(&class.shape.digest);
        }
        // Rebuilding only once half are gaps keeps the average cost of a removal constant.
        if self.classes.len() > 2 * self.by_digest.len() {
            *self = Self::of_classes(std::mem::take(self).classes);
        }
    }

    /// The entry of a stored flow.
    pub fn entry(&self, name: &str) -> Option<Entry> {
        let class = self.class(*self.by_name.get(name)?)?;
        Some(Entry { shape: class.shape.clone(), ids: class.members.get(name)?.clone() })
    }

    fn of_classes(classes: Vec<Option<Class>>) -> Self {
        let mut index = Self::default();
        for class in classes.into_iter().flatten() {
            index.add_class(class);
        }
        index
    }

    fn add_class(&mut self, class: Class) -> u32 {
        let number = self.classes.len() as u32;
        self.features.insert(number, class.shape.features.iter());
        self.by_digest.insert(class.shape.digest, number);
        self.by_name.extend(class.members.keys().map(|name| (name.clone(), number)));
        self.classes.push(Some(class));
        number
    }

    fn class(&self, number: u32) -> Option<&Class> {
        self.classes[number as usize].as_ref()
    }
}

/// Only the classes are saved. The rest is quickly made again.
impl Serialize for SimilarityIndex {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.classes.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for SimilarityIndex {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(Self::of_classes)
    }
}

impl Class {
    fn first_name(&self) -> &str {
        self.members.keys().next().map_or("", |name| name)
    }
}

#[cfg(test)]
mod tests;
