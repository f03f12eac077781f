//! Occurrences that can share one subflow, and those that look like them and cannot.

use std::collections::BTreeMap;
use std::sync::Arc;

use braid_schema::Operation;
use rustc_hash::FxHashSet;

use super::form::Form;
use super::fragment::{Cut, Fragment, Place, further_places};
use super::members::{Hosts, Members};
use super::outline::Part;
use super::piece::common_start;
use super::template::{Pieces, Template};
use super::{Obstacle, Parameter, Refusal, saving};
use crate::canonical::Digest;
use crate::patterns::Occurrence;

pub struct Candidate {
    /// Depends only on the names of its flows and on which of their steps it holds.
    pub id: Digest,
    /// Two or more, by flow name. Their steps correspond by position.
    pub occurrences: Vec<Occurrence>,
    pub parameter_count: usize,
    /// One for each occurrence.
    pub(super) places: Vec<Place>,
    /// Places that could share the subflow, each with the parameters that it alone would add.
    outliers: Vec<(Place, usize)>,
    fragment: Arc<Fragment>,
    members: Members,
}

/// Steps that match a candidate's, and why they are no occurrence of it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Exclusion {
    pub occurrence: Occurrence,
    pub refusal: Refusal,
}

impl Candidate {
    /// Of places that can share a subflow, if that saves anything. One that would alone add more parameters than it
    /// saves steps is left out.
    pub(super) fn of(
        members: &Members,
        fragment: &Arc<Fragment>,
        cuts: Vec<Cut<'_>>,
        forms: Vec<Form>,
    ) -> Option<Self> {
        let (mut places, pieces): (Vec<_>, Vec<_>) = cuts.into_iter().map(|it| (it.place.clone(), it.piece)).unzip();
        let (steps, mut outliers) = (pieces.first()?.steps.len(), Vec::new());
        let mut pieces = Pieces::new(pieces).with_forms(fragment.likeness.wording(), forms);
        while saving(steps, places.len()) > 0 {
            let template = Template::of(&pieces).ok()?;
            let outlier =
                template.outlier().filter(|(_, added)| *added >= steps && saving(steps, places.len() - 1) > 0);
            let Some((position, added)) = outlier else {
                let candidate = Self::new(members.clone(), fragment.clone(), places, template.parameters.len());
                return Some(Self { outliers, ..candidate });
            };
            pieces.remove(position);
            outliers.push((places.remove(position), added));
        }
        None
    }

    fn new(members: Members, fragment: Arc<Fragment>, places: Vec<Place>, parameter_count: usize) -> Self {
        let occurrences: Vec<_> = places.iter().map(|place| occurrence(place, &members)).collect();
        let mut bytes = Vec::new();
        for Occurrence { flow, steps } in &occurrences {
            let mut steps = steps.clone();
            steps.sort_unstable();
            let numbers = [flow.len() as u32, steps.len() as u32].into_iter().chain(steps.iter().map(|step| step.0));
            bytes.extend(numbers.flat_map(u32::to_le_bytes).chain(flow.bytes()));
        }
        Self { id: Digest::of(bytes), occurrences, parameter_count, places, outliers: Vec::new(), fragment, members }
    }

    pub fn step_count(&self) -> usize {
        self.occurrences[0].steps.len()
    }

    /// If it alone is extracted, from all its occurrences.
    pub fn saving(&self) -> usize {
        saving(self.step_count(), self.occurrences.len())
    }

    pub fn is_over_parameterized(&self) -> bool {
        self.parameter_count > self.saving()
    }

    pub fn parameters(&self) -> Vec<Parameter> {
        let hosts = Hosts::new(&self.members);
        let pieces = Pieces::new(self.cuts(&hosts).into_iter().map(|cut| cut.piece).collect());
        Template::of(&pieces).map(|template| template.parameters).unwrap_or_default()
    }

    /// By flow name.
    pub fn exclusions(&self) -> Vec<Exclusion> {
        let hosts = Hosts::new(&self.members);
        let (cuts, others) = (self.cuts(&hosts), self.other_places());
        let Some(first) = cuts.first() else { return Vec::new() };
        let form = Form::of(&first.piece, self.fragment.likeness.wording());
        let started = common_start(cuts.iter().map(|cut| &cut.piece));
        let check = |place: &Place| {
            let host = hosts.get(place.flow);
            if let Some((_, added)) = self.outliers.iter().find(|(outlier, _)| outlier == place) {
                let message = format!("it alone would add {added} parameters, more than the steps that it saves");
                return Err(Refusal::new(Obstacle::NeedsMoreParameters, message));
            }
            self.check_settings(place, &hosts)?;
            let cut = place.cut(&hosts)?;
            let own = Form::of(&cut.piece, self.fragment.likeness.wording());
            if own.key != form.key {
                let step = form.first_difference(&own).and_then(|step| cut.piece.steps.get(step.index()));
                let problem = "has other inputs or types than in the occurrences";
                return Err(host.refuse(Obstacle::StepsDiffer, *step.unwrap_or(&cut.piece.steps[0]), problem));
            }
            cut.check_beside(&cuts, started, host)
        };
        let exclusion =
            |place| Some(Exclusion { refusal: check(place).err()?, occurrence: occurrence(place, &self.members) });
        others.iter().filter_map(exclusion).collect()
    }

    fn cuts<'a>(&'a self, hosts: &'a Hosts<'_>) -> Vec<Cut<'a>> {
        self.places.iter().filter_map(|place| place.cut(hosts).ok()).collect()
    }

    /// The fragment's other places, and those that it would have if opaque steps, and steps with vendor settings, matched
    /// by vendor type alone.
    fn other_places(&self) -> Vec<Place> {
        let own: FxHashSet<_> = self.places.iter().collect();
        let mut places: Vec<_> = self.fragment.places.iter().filter(|place| !own.contains(place)).cloned().collect();
        let (first, likeness) = (&self.places[0], self.fragment.likeness);
        let is_alike = |own: &Part, other: &Part| match own.is_opaque || own.has_settings || other.has_settings {
            true => own.kinds == other.kinds,
            false => own.label(likeness) == other.label(likeness),
        };
        places.extend(further_places(first, &self.fragment.places, &self.members, 0..self.members.len(), is_alike));
        places.sort_unstable();
        places
    }

    fn check_settings(&self, place: &Place, hosts: &Hosts<'_>) -> Result<(), Refusal> {
        let (own, host) = (hosts.get(self.places[0].flow).flow, hosts.get(place.flow));
        for (&step, other) in self.occurrences[0].steps.iter().zip(place.steps(&self.members)) {
            let (own, given) = (own.step(step), host.flow.step(other));
            if let Some(name) = first_difference(&own.settings, &given.settings) {
                let problem = format!("has another value for its setting \"{name}\" than in the occurrences");
                return Err(host.refuse(Obstacle::StepsDiffer, other, &problem));
            }
            let (Operation::Opaque(own), Operation::Opaque(given)) = (&own.operation, &given.operation) else {
                continue;
            };
            if let Some(name) = first_difference(&own.settings, &given.settings) {
                let problem = format!("is opaque, and its setting \"{name}\" differs from that in the occurrences");
                return Err(host.refuse(Obstacle::OpaqueSettingsDiffer, other, &problem));
            }
        }
        Ok(())
    }
}

fn first_difference<'a>(own: &'a BTreeMap<String, String>, given: &'a BTreeMap<String, String>) -> Option<&'a String> {
    own.keys().chain(given.keys()).find(|name| own.get(*name) != given.get(*name))
}

fn occurrence(place: &Place, members: &Members) -> Occurrence {
    Occurrence { flow: members.name(place.flow).clone(), steps: place.steps(members) }
}
