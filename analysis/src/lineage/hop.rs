//! One step of a walk: from a dataset or a column, across one flow.

use std::collections::BTreeSet;

use braid_schema::{Column, DatasetKey, Flow, WriteMode};
use rustc_hash::FxHashMap;

use super::flow::Write;
use super::provenance::Provenance;
use super::{ColumnEdge, DatasetColumn, Direction, Edges, FlowLineage, Walk};

pub(super) type Place = (DatasetKey, Part);

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    Whole,
    /// In lower case.
    Column(String),
    /// Which rows there are, whatever they hold: all that `count(*)` depends on.
    Rows,
}

impl Part {
    pub(super) fn of(column: Option<&str>) -> Self {
        column.map_or(Self::Whole, |column| Self::Column(column.to_lowercase()))
    }
}

#[derive(Default)]
pub(super) struct Hop {
    pub places: Vec<Place>,
    pub edges: Vec<ColumnEdge>,
}

/// A flow's lineage, indexed for walking one way.
pub(super) struct Traced {
    lineage: FlowLineage,
    downstream: bool,
    /// The writes that have a dataset on the side that the walk comes from.
    writes: FxHashMap<DatasetKey, Vec<usize>>,
}

impl Traced {
    pub(super) fn new(flow: &Flow, walk: Walk) -> Self {
        let downstream = walk.direction == Direction::Downstream;
        let lineage = if walk.edges == Edges::Explained { FlowLineage::explained(flow) } else { FlowLineage::of(flow) };
        let mut traced = Self { lineage, downstream, writes: FxHashMap::default() };
        for (index, write) in traced.lineage.writes.iter().enumerate() {
            for near in if downstream { traced.lineage.sources(write) } else { BTreeSet::from([write.dataset.key()]) } {
                traced.writes.entry(near).or_default().push(index);
            }
        }
        traced
    }

    /// `None` if the flow has nothing to do with the place.
    pub(super) fn hop(&self, (dataset, part): &Place, direct_only: bool, with_edges: bool) -> Option<Hop> {
        let (mut hop, mut touched) = (Hop::default(), *part == Part::Whole);
        let is_near = |source: &DatasetColumn| !self.downstream || source.dataset.key() == *dataset;
        for write in self.writes.get(dataset).into_iter().flatten().map(|index| &self.lineage.writes[*index]) {
            match part {
                Part::Whole => {
                    let far = if self.downstream {
                        BTreeSet::from([write.dataset.key()])
                    } else {
                        self.lineage.sources(write)
                    };
                    hop.places.extend(far.into_iter().map(|dataset| (dataset, Part::Whole)));
                    if with_edges {
                        hop.edges.extend(self.lineage.edges(write, is_near, |_| true));
                    }
                }
                Part::Rows if self.downstream => {
                    let counts =
                        |value: &Provenance| self.places(value).any(|it| it.1 == Part::Rows && it.0 == *dataset);
                    let fields = write.fields.iter().filter(|(_, value)| counts(value));
                    hop.places.extend(fields.map(|(name, _)| (write.dataset.key(), Part::of(Some(name)))));
                    hop.places.extend(rows_of(write).filter(|_| counts(&write.steering)));
                    touched |= !hop.places.is_empty();
                }
                Part::Rows => {
                    hop.places.extend(self.places(&write.steering));
                    touched = true;
                }
                Part::Column(column) if self.downstream => {
                    self.follow_down(write, (dataset, column), direct_only, &mut hop)
                }
                // The flow that fills a column with a constant is upstream of it too.
                Part::Column(column) => touched |= self.follow_up(write, column, direct_only, &mut hop),
            }
        }
        if let Part::Column(_) = part {
            hop.edges.retain(|edge| edge.direct || !direct_only);
            let far = hop.edges.iter().map(|edge| if self.downstream { edge.target.key() } else { edge.source.key() });
            hop.places.extend(far.map(|(dataset, column)| (dataset, Part::Column(column))));
        }
        (touched || !hop.edges.is_empty()).then_some(hop)
    }

    /// Adds what a write makes of a column that it reads.
    fn follow_down(&self, write: &Write, (dataset, column): (&DatasetKey, &str), direct_only: bool, hop: &mut Hop) {
        let holds = |source: &DatasetColumn| may_be(&source.name, column) && source.dataset.key() == *dataset;
        let mut steering = write.steering.links().iter();
        let steers = steering.any(|link| self.lineage.origins.column(link.origin).is_some_and(holds));
        hop.places.extend(rows_of(write).filter(|_| steers && !direct_only));
        let edges = self.lineage.edges(write, holds, |_| true).into_iter();
        let copies_all = |edge: &ColumnEdge| edge.direct && edge.source.is_wild() && edge.target.is_wild();
        let edges = edges.filter(|edge| !(copies_all(edge) && names(write, column)));
        hop.edges.extend(edges.map(|edge| self.guessed(edge, column)));
    }

    /// Adds what a write fills a column from, and says whether it fills it at all.
    fn follow_up(&self, write: &Write, column: &str, direct_only: bool, hop: &mut Hop) -> bool {
        let named = names(write, column);
        let fills = |field: &str| if named { field.to_lowercase() == column } else { may_be(field, column) };
        let edges = self.lineage.edges(write, |_| true, fills).into_iter();
        // A delete surely decides about every column.
        let certainty = |edge: &ColumnEdge| write.mode == Some(WriteMode::Delete) && edge.certain;
        hop.edges.extend(edges.map(|edge| {
            let (certain, guessed) = (certainty(&edge), self.guessed(edge, column));
            ColumnEdge { certain: certain || guessed.certain, ..guessed }
        }));
        for (_, value) in write.fields.iter().filter(|(field, _)| fills(field)) {
            hop.places.extend(self.places(value).filter(|(_, part)| *part == Part::Rows && !direct_only));
        }
        write.fields.iter().any(|(field, _)| fills(field))
    }

    fn places(&self, provenance: &Provenance) -> impl Iterator<Item = Place> {
        provenance.links().iter().map(|link| {
            let column = self.lineage.origins.column(link.origin).map(|column| column.name.to_lowercase());
            (self.lineage.origins.dataset(link.origin).key(), column.map_or(Part::Rows, Part::Column))
        })
    }

    /// An edge that was followed through a wildcard is a guess, and gets the name of the column.
    fn guessed(&self, mut edge: ColumnEdge, column: &str) -> ColumnEdge {
        let (near, far) = match self.downstream {
            true => (&mut edge.source, &mut edge.target),
            false => (&mut edge.target, &mut edge.source),
        };
        if near.name.to_lowercase() != column {
            edge.certain = false;
            if near.is_wild() {
                column.clone_into(&mut near.name);
                if edge.direct && far.is_wild() {
                    column.clone_into(&mut far.name);
                }
            }
        }
        edge
    }
}

/// An update leaves the rows as many as they were.
fn rows_of(write: &Write) -> Option<Place> {
    (write.mode != Some(WriteMode::Update)).then(|| (write.dataset.key(), Part::Rows))
}

pub(super) fn may_be(name: &str, column: &str) -> bool {
    name == Column::WILDCARD || column == Column::WILDCARD || name.to_lowercase() == column
}

/// What a write fills by name, its wildcard does not fill.
fn names(write: &Write, column: &str) -> bool {
    column != Column::WILDCARD && write.fields.iter().any(|(field, _)| field.to_lowercase() == column)
}
