//! What one run measured, and what follows from that for the steps that it does not mention.

use std::collections::BTreeMap;

use braid_schema::{Edge, EdgeKind, Flow, Operation, Routing, Topology};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::cost::keeps_rows;

/// Steps go by their index, and in storage by a name: see [`Run::by_name`].
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Run<K: Ord = u32> {
    /// In microseconds since 1970.
    pub at: i64,
    /// From its start to its end.
    pub seconds: Option<f64>,
    pub steps: BTreeMap<K, Observation>,
}

/// A step's totals over one run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Observation {
    /// For each input.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rows_in: Vec<Option<u64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows_out: Option<u64>,
    /// Without the time for which its neighbours held it up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    /// The part of `seconds` in which it waited for another system.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wait: Option<f64>,
    /// How often it ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rounds: Option<u64>,
    /// By port.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub paths: BTreeMap<String, PathCount>,
    /// Its time is a part of that of a vendor's step which became several.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_apportioned: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct PathCount {
    /// The rows that took it. In a job, how often it was taken.
    pub rows: Option<u64>,
    /// Spent on testing its condition.
    pub seconds: Option<f64>,
}

/// A run was reported before, with another value.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("this run is recorded already, with {0}")]
pub struct Conflict(String);

impl<K: Ord + Clone> Run<K> {
    /// Adds what another report of the same run tells beyond this one, or nothing. Says whether that was anything.
    pub fn absorb(&mut self, other: &Self) -> Result<bool, Conflict> {
        let seconds = either("seconds", self.seconds, other.seconds)?;
        let mut changed = Vec::new();
        for (step, new) in &other.steps {
            let old = self.steps.get(step);
            let both = old.map_or_else(|| Ok(new.clone()), |old| old.with(new))?;
            changed.extend((old != Some(&both)).then(|| (step.clone(), both)));
        }
        let is_news = seconds != self.seconds || !changed.is_empty();
        self.seconds = seconds;
        self.steps.extend(changed);
        Ok(is_news)
    }
}

impl Observation {
    fn with(&self, other: &Self) -> Result<Self, Conflict> {
        let input = |port: usize| either("rows in", self.input(port), other.input(port));
        let mut paths = self.paths.clone();
        for (port, new) in &other.paths {
            let old = paths.entry(port.clone()).or_default();
            old.rows = either("rows on that path", old.rows, new.rows)?;
            old.seconds = either("seconds on that path", old.seconds, new.seconds)?;
        }
        Ok(Self {
            rows_in: (0..self.rows_in.len().max(other.rows_in.len())).map(input).collect::<Result<_, _>>()?,
            rows_out: either("rows out", self.rows_out, other.rows_out)?,
            seconds: either("seconds", self.seconds, other.seconds)?,
            wait: either("seconds of waiting", self.wait, other.wait)?,
            rounds: either("rounds", self.rounds, other.rounds)?,
            paths,
            is_apportioned: self.is_apportioned || other.is_apportioned,
        })
    }

    pub(super) fn input(&self, port: usize) -> Option<u64> {
        self.rows_in.get(port).copied().flatten()
    }
}

fn either<T: Copy + Into<Figure>>(unit: &str, old: Option<T>, new: Option<T>) -> Result<Option<T>, Conflict> {
    match old.map(Into::into).zip(new.map(Into::into)) {
        Some((Figure::Count(old), Figure::Count(new))) if old != new => Err(Conflict(format!("{old} {unit}"))),
        Some((Figure::Time(old), Figure::Time(new))) if !crate::cost::is_same(old, new) => {
            Err(Conflict(format!("{old} {unit}")))
        }
        _ => Ok(old.or(new)),
    }
}

/// Counts must agree exactly, and times but for their rounding.
enum Figure {
    Count(u64),
    Time(f64),
}

impl From<u64> for Figure {
    fn from(count: u64) -> Self {
        Self::Count(count)
    }
}

impl From<f64> for Figure {
    fn from(seconds: f64) -> Self {
        Self::Time(seconds)
    }
}

/// A name for each step that no other has. Unlike its index, it survives when the version is read again with other
/// definitions and gains or loses steps.
pub(super) fn lasting_names(flow: &Flow) -> Vec<String> {
    let mut counts = FxHashMap::<_, usize>::default();
    let name = |step: &'_ braid_schema::Step| {
        let name = format!("{} {}", step.kind().name(), step.name);
        let count = counts.entry(name.clone()).or_default();
        *count += 1;
        format!("{count} {name}")
    };
    flow.steps.iter().map(name).collect()
}

impl Run<String> {
    /// Without the steps that the flow no longer has.
    pub fn by_index(mut self, flow: &Flow) -> Run {
        let steps = (0..).zip(lasting_names(flow)).filter_map(|(id, name)| Some((id, self.steps.remove(&name)?)));
        Run { steps: steps.collect(), at: self.at, seconds: self.seconds }
    }
}

impl Run {
    /// The form for storage.
    pub fn by_name(mut self, flow: &Flow) -> Run<String> {
        let steps = (0..).zip(lasting_names(flow)).filter_map(|(id, name)| Some((name, self.steps.remove(&id)?)));
        Run { steps: steps.collect(), at: self.at, seconds: self.seconds }
    }

    /// The rows that the flow's sources gave, if the run tells any.
    pub fn rows_read(&self, flow: &Flow) -> Option<u64> {
        let is_source = |step: &braid_schema::Step| matches!(step.operation, Operation::Source { .. });
        let steps = self.completed(flow, &flow.topology()).into_iter().zip(&flow.steps);
        steps.filter(|(_, step)| is_source(step)).filter_map(|(seen, _)| seen.rows_out).reduce(u64::saturating_add)
    }

    /// An observation for every step. What one step gave, the next has got, and some steps give all that they get.
    pub(super) fn completed(&self, flow: &Flow, topology: &Topology<'_>) -> Vec<Observation> {
        let mut steps = vec![Observation::default(); flow.steps.len()];
        for (id, step) in flow.step_ids().zip(&mut steps) {
            self.steps.get(&id.0).into_iter().for_each(|reported| step.clone_from(reported));
            step.rows_in.resize(topology.inputs(id).len(), None);
        }
        let order = topology.order().iter();
        for &id in order.clone().chain(order.clone().rev()).chain(order).filter(|id| !flow.step(**id).disabled) {
            let (operation, step) = (&flow.step(id).operation, &mut steps[id.index()]);
            complete_within(operation, step);
            for (port, edge) in topology.inputs(id).iter().enumerate().filter(|(_, it)| it.kind == EdgeKind::Data) {
                let got = steps[id.index()].rows_in[port];
                let given = leaving(&flow.step(edge.from).operation, &mut steps[edge.from.index()], edge);
                *given = given.or(got);
                steps[id.index()].rows_in[port] = got.or(*given);
            }
            complete_within(operation, &mut steps[id.index()]);
        }
        steps
    }
}

/// Where the number of the rows on an edge is noted.
fn leaving<'a>(operation: &Operation, step: &'a mut Observation, edge: &Edge) -> &'a mut Option<u64> {
    match (operation, &edge.output) {
        (Operation::Router { .. }, Some(port)) => &mut step.paths.entry(port.clone()).or_default().rows,
        _ => &mut step.rows_out,
    }
}

fn complete_within(operation: &Operation, step: &mut Observation) {
    let ([rows_in], true) = (&mut step.rows_in[..], keeps_rows(operation)) else { return };
    if let Operation::Router { routing, cases } = operation {
        let rows = |port: &String| step.paths.get(port).and_then(|path| path.rows);
        let counted = cases.iter().filter_map(|case| rows(&case.port)).fold(0, u64::saturating_add);
        let open: Vec<_> = cases.iter().filter(|case| rows(&case.port).is_none()).collect();
        let has_default = cases.iter().any(|case| case.condition.is_none());
        match (*rows_in, &open[..]) {
            _ if *routing == Routing::Every || !has_default => {}
            (None, []) => *rows_in = Some(counted),
            (Some(all), _) if open.len() == 1 || counted >= all => {
                let left = Some(all.saturating_sub(counted));
                open.iter().for_each(|case| step.paths.entry(case.port.clone()).or_default().rows = left);
            }
            _ => {}
        }
        // Tools count what a router writes over all its ports, and here its paths are parts of what it gets.
        step.rows_out = rows_in.or(step.rows_out);
    }
    *rows_in = rows_in.or(step.rows_out);
    step.rows_out = step.rows_out.or(*rows_in);
}
