//! Steps and links as a file draws them, and the walk that lowers each step after those that lead to it.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use braid_schema::{Diagnostic, Edge, EdgeKind, StepId};

use super::{Hop, Lowering, Origin, Outcome, Plan, Rows, Tool};

#[derive(Debug, Clone, Default)]
pub(crate) struct Drawing {
    pub nodes: Vec<Origin>,
    pub links: Vec<Link>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Link {
    pub from: usize,
    pub to: usize,
    pub kind: LinkKind,
    pub enabled: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum LinkKind {
    Rows,
    /// `to` runs after `from`: on [`Edge::SUCCESS`], on [`Edge::FAILURE`] or in any case.
    Control(Option<&'static str>),
}

impl Link {
    pub fn rows(from: usize, to: usize) -> Self {
        Self { from, to, kind: LinkKind::Rows, enabled: true }
    }

    pub fn control(from: usize, to: usize, outcome: Option<&'static str>) -> Self {
        Self { from, to, kind: LinkKind::Control(outcome), enabled: true }
    }
}

/// The steps that a node became.
#[derive(Clone, Default)]
struct Span {
    steps: Range<usize>,
    /// Those that wait for no other of them.
    heads: Vec<StepId>,
    /// Those that no other of them waits for.
    tails: Vec<StepId>,
}

impl<T: Tool> Lowering<T> {
    /// Lowers each node with `lower`, or with `opaque` where that declines, and gives the steps that each became.
    ///
    /// Both find the node in `current.index`. The ways of `current` are indexes of links, in their order. A control link
    /// leaves a node's last steps, unless the node has sent it rows: then it leaves their port, as for a router's case.
    /// `lower` may draw the inside of a container.
    pub fn draw(
        &mut self,
        drawing: &Drawing,
        lower: impl Fn(&mut Self) -> Outcome,
        opaque: impl Fn(&mut Self),
    ) -> Result<Vec<Range<usize>>, Diagnostic> {
        let outer = (std::mem::take(&mut self.current), std::mem::take(&mut self.rows));
        let spans = self.walk(drawing, &lower, &opaque);
        (self.current, self.rows) = outer;
        Ok(spans?.into_iter().map(|span| span.steps).collect())
    }

    /// Lets the steps that `work` adds wait for earlier ones.
    pub fn after<R>(&mut self, earlier: impl IntoIterator<Item = StepId>, work: impl FnOnce(&mut Self) -> R) -> R {
        let start = self.mark();
        let result = work(self);
        let flow = &mut self.builder.flow;
        let Span { heads, .. } = Span::of(start.steps..flow.steps.len(), &flow.edges[start.edges..]);
        flow.edges.extend(earlier.into_iter().flat_map(|from| heads.iter().map(move |&to| Edge::control(from, to))));
        result
    }

    /// Lowers each item, without rows, to at least one step. Its steps wait for the last of the item before.
    pub fn one_after_another<I>(
        &mut self,
        items: impl IntoIterator<Item = I>,
        mut lower: impl FnMut(&mut Self, I) -> Outcome,
    ) -> Outcome {
        let mut last = None;
        for item in items {
            self.rows = Rows::default();
            self.after(last, |lowering| lower(lowering, item))?;
            last = Some(self.last_step());
        }
        Ok(())
    }

    fn walk(
        &mut self,
        drawing: &Drawing,
        lower: &dyn Fn(&mut Self) -> Outcome,
        opaque: &dyn Fn(&mut Self),
    ) -> Result<Vec<Span>, Diagnostic> {
        let plan = drawing.plan();
        let carries_rows = |hop: &&Hop| drawing.links[hop.number].kind == LinkKind::Rows;
        let numbers = |hops: &[Hop]| hops.iter().filter(carries_rows).map(|hop| hop.number).collect::<BTreeSet<_>>();
        let mut on_link: Vec<Option<Rows>> = vec![None; drawing.links.len()];
        let mut spans = vec![Span::default(); drawing.nodes.len()];
        let mut loose = Vec::new();
        for &index in &plan.order {
            let (first_step, first_edge) = (self.builder.flow.steps.len(), self.builder.flow.edges.len());
            let (origin, first_diagnostic) = (&drawing.nodes[index], self.diagnostics.len());
            let arrivals = numbers(&plan.incoming[index]).into_iter();
            let arrivals = arrivals.filter_map(|link| Some((link, on_link[link].take()?))).collect();
            let receivers = numbers(&plan.outgoing[index]).into_iter().collect();
            self.attempt((index, origin.clone()), arrivals, receivers, lower, opaque);
            for (link, mut rows) in std::mem::take(&mut self.current.sent) {
                // An error edge must lead to the step that takes the rejects, which then computes their new fields.
                if rows.stream.as_ref().is_some_and(|stream| stream.kind != EdgeKind::Error) {
                    self.on(&mut rows, Self::settle);
                }
                on_link[link] = Some(rows);
            }
            for &link in self.current.receivers.iter().filter(|_| self.rows.stream.is_some()) {
                on_link[link].get_or_insert_with(|| self.rows.clone());
            }
            if origin.disabled {
                self.soften_diagnostics(first_diagnostic);
            }
            let steps = self.claim(first_step, origin.disabled)?;
            let edges = &self.builder.flow.edges[first_edge..];
            spans[index] = Span::of(steps, edges);
            // A link whose rows the step does not take still joins the two.
            let senders: BTreeSet<_> = edges.iter().map(|edge| edge.from.index()).collect();
            let is_taken =
                |hop: &&Hop| carries_rows(hop) && senders.range(spans[hop.from].steps.clone()).next().is_some();
            loose.extend(plan.incoming[index].iter().filter(|hop| !is_taken(hop)).map(|hop| (hop, false)));
        }
        for hop in plan.back.iter().filter(carries_rows) {
            self.current.origin = drawing.nodes[hop.to].clone();
            self.warn("CYCLE", "its links form a loop, and no rows are followed along the one that closes it");
        }
        let (flow, mut seen) = (&mut self.builder.flow, HashSet::new());
        for (hop, back) in loose.into_iter().chain(plan.back.iter().map(|hop| (hop, true))) {
            let port =
                on_link[hop.number].as_ref().and_then(|rows| rows.stream.as_ref()).filter(|_| !carries_rows(&hop));
            let starts: Vec<_> = match port {
                Some(stream) => vec![(stream.step, stream.output.as_deref().or(hop.outcome))],
                None => spans[hop.from].tails.iter().map(|&tail| (tail, hop.outcome)).collect(),
            };
            for (from, output) in starts {
                let edge = |&to| Edge { output: output.map(str::to_owned), back, ..Edge::control(from, to) };
                flow.edges.extend(spans[hop.to].heads.iter().map(edge).filter(|edge| seen.insert(edge.clone())));
            }
        }
        for hop in &plan.disabled {
            let [from, to] = [spans[hop.from].steps.end - 1, spans[hop.to].steps.start].map(|it| StepId(it as u32));
            let kind = if carries_rows(&hop) { EdgeKind::Data } else { EdgeKind::Control };
            flow.disabled_edges.push(Edge { kind, output: hop.outcome.map(str::to_owned), ..Edge::control(from, to) });
        }
        Ok(spans)
    }
}

impl Drawing {
    fn plan(&self) -> Plan {
        let nodes: Vec<_> = self.nodes.iter().map(|node| (&node.vendor_type, node.name.as_str())).collect();
        let hop = |(number, link): (usize, &Link)| {
            let outcome = if let LinkKind::Control(outcome) = link.kind { outcome } else { None };
            Hop { from: link.from, to: link.to, enabled: link.enabled, outcome, number }
        };
        Plan::of(&nodes, &self.links.iter().enumerate().map(hop).collect::<Vec<_>>(), &[])
    }
}

impl Span {
    fn of(steps: Range<usize>, edges: &[Edge]) -> Self {
        let inside = edges.iter().filter(|edge| !edge.back && steps.contains(&edge.from.index()));
        let (followed, waiting): (HashSet<_>, HashSet<_>) = inside.map(|edge| (edge.from, edge.to)).unzip();
        let ids = || steps.clone().map(|step| StepId(step as u32));
        let heads = ids().filter(|step| !waiting.contains(step)).collect();
        let tails = ids().filter(|step| !followed.contains(step)).collect();
        Self { steps, heads, tails }
    }
}
