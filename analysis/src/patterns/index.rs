//! Flows under one lifter, with equal shapes collapsed.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::answer::Mined;
use super::budget::{Budget, Job};
use super::entry::Member;
use super::kept::Kept;
use super::shape::{ShapeId, Shapes};
use super::{PatternEntry, PatternQuery, Patterns, closed, listing};
use crate::Cancel;
use crate::canonical::Digest;

/// Inserting only files a flow under its shape. [`Self::patterns`] then brings its last answer up to date, for any
/// number of changes at once. The closed patterns that it keeps are serialized with it.
#[derive(Default, Serialize, Deserialize)]
pub struct PatternIndex {
    pub(super) shapes: Shapes,
    /// The flows of each shape. None is empty. Most hold one flow, and take the room of eleven, hence the box.
    pub(super) copies: FxHashMap<ShapeId, BTreeMap<Arc<str>, Box<Member>>>,
    shape_of: FxHashMap<Arc<str>, ShapeId>,
    ids: FxHashMap<Digest, ShapeId>,
    kept: Mutex<Kept>,
    #[serde(skip)]
    pub(super) budget: Budget,
}

impl PatternIndex {
    /// One whose searches have this much work at an effort of 1, in place of the usual budget.
    pub fn limited(work: u64) -> Self {
        Self { budget: Budget { work, ..Budget::default() }, ..Self::default() }
    }

    /// Adds a flow, or replaces the one of this name.
    pub fn insert(&mut self, name: Arc<str>, PatternEntry { shape, member }: PatternEntry) {
        // A flow that keeps its shape leaves the kept answers current.
        if self.shape_of.get(&name) != self.ids.get(&member.shape) {
            self.remove(&name);
        }
        let id = *self.ids.entry(member.shape).or_insert_with(|| self.shapes.add(shape));
        self.shape_of.insert(Arc::clone(&name), id);
        self.copies.entry(id).or_default().insert(name, Box::new(member));
    }

    pub fn remove(&mut self, name: &str) {
        let Some(id) = self.shape_of.remove(name) else { return };
        let Some(copies) = self.copies.get_mut(&id) else { return };
        if let Some(member) = copies.remove(name)
            && copies.is_empty()
        {
            self.copies.remove(&id);
            self.shapes.remove(id);
            self.ids.remove(&member.shape);
        }
    }

    /// Unless it is truncated, the answer is that of a new index with the same flows. The search runs on rayon and
    /// holds no lock, so queries that arrive together each take their own time and memory.
    pub fn patterns(&self, query: PatternQuery, cancel: &Cancel) -> Patterns<'_> {
        if let Some(current) = self.current_patterns(query) {
            return current;
        }
        let query = within_bounds(query);
        let job = Job { shapes: &self.shapes, query, budget: self.budget.times(query.effort), cancel };
        let earlier = self.kept().earlier(query, self.shapes.moment());
        let mined = match earlier {
            Some(Mined::Closed(earlier)) => Mined::Closed(closed::update(job, &earlier).into()),
            _ if query.closed_only => Mined::Closed(closed::mine(job).into()),
            _ => Mined::All(listing::list(job).into()),
        };
        if !cancel.is_cancelled() {
            self.kept().put(query, mined.clone(), self.budget.bytes);
        }
        Patterns::new(self, mined)
    }

    /// The answer, if it needs no search.
    pub fn current_patterns(&self, query: PatternQuery) -> Option<Patterns<'_>> {
        let mined = self.kept().get(within_bounds(query))?;
        (mined.moment() == self.shapes.moment()).then(|| Patterns::new(self, mined))
    }

    /// The vertices and edges looked at for closed patterns since this index was made or deserialized.
    pub fn work(&self) -> u64 {
        self.kept().work
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn within_bounds(query: PatternQuery) -> PatternQuery {
    let effort = query.effort.clamp(1, PatternQuery::MAX_EFFORT);
    PatternQuery { min_support: query.min_support.max(1), effort, ..query }
}
