//! The hops that cross the border of a call's steps, and the port that each goes through.

use std::collections::BTreeMap;

use super::source::Source;
use crate::canvas::Hop;

/// A way in or out, in terms that are the same for every caller.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Port {
    /// The place of the inner step among the call's.
    pub place: usize,
    /// The inner step's settings that name the other end, such as a filter's target or a lookup's source.
    pub named_by: Vec<String>,
    /// Tells apart hops that no setting names but that carry different rows. Copies share a port.
    pub turn: Option<usize>,
}

#[derive(Default)]
pub(super) struct Border {
    pub inputs: Vec<(Port, Hop)>,
    pub outputs: Vec<(Port, Hop)>,
    /// The hops between the call's steps, with their places as ends.
    pub inner: Vec<Hop>,
}

impl Port {
    /// Whether it only gives a copy of a step's rows, so that a caller can do without it.
    pub fn is_copy(&self) -> bool {
        self.named_by.is_empty() && self.turn.is_none()
    }
}

impl Border {
    /// `places` has the place of each of the call's steps.
    pub fn of(source: &Source<'_>, places: &BTreeMap<usize, usize>) -> Self {
        let mut border = Self::default();
        let port = |place, own, other| Port { place, named_by: source.naming(own, other), turn: None };
        for &hop in &source.document.hops {
            match (places.get(&hop.from), places.get(&hop.to)) {
                (Some(&from), Some(&to)) => border.inner.push(Hop { from, to, ..hop }),
                (None, Some(&to)) => border.inputs.push((port(to, hop.to, hop.from), hop)),
                (Some(&from), None) => border.outputs.push((port(from, hop.from, hop.to), hop)),
                (None, None) => {}
            }
        }
        border.inner.sort_by_key(|hop| (hop.from, hop.to, hop.outcome, hop.enabled));
        // Hops that all end at one step, which tells none apart, mix as well before the call as after it.
        let is_one_stream = border.inputs.iter().all(|(port, _)| port.is_copy() && *port == border.inputs[0].0);
        number(&mut border.inputs, |_| !is_one_stream);
        number(&mut border.outputs, |hop| source.deals_out(hop.from));
        border
    }
}

fn number(ports: &mut [(Port, Hop)], is_apart: impl Fn(Hop) -> bool) {
    let mut counts = BTreeMap::new();
    for (port, _) in ports.iter_mut().filter(|(port, hop)| port.named_by.is_empty() && is_apart(*hop)) {
        port.turn = Some(*counts.entry(port.place).and_modify(|count| *count += 1).or_insert(0));
    }
    ports.sort_by(|a, b| a.0.cmp(&b.0));
}
