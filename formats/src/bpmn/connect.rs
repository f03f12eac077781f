//! Links the nodes by BPMN's rules. Each process gets one start, each path an end, each fork and each meeting of paths
//! a gateway, and each hop between pools a message.

use std::collections::HashSet;

use super::diagram::{Diagram, Gateway, Link, Node, Position, Routes, Symbol, Tone, Trigger};

/// One way out of a node, such as a router's case or a boundary event, and all the nodes that it leads to.
pub(super) struct Outlet {
    /// The first link of the way, still without its target.
    pub(super) link: Link,
    pub(super) hops: Vec<Hop>,
}

#[derive(Clone, Default)]
pub(super) struct Hop {
    pub(super) to: usize,
    pub(super) label: String,
    pub(super) back: bool,
    pub(super) merging: Merging,
    pub(super) loose: bool,
    pub(super) carries_rows: bool,
}

/// What a step waits for when several hops lead to it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Merging {
    #[default]
    All,
    /// Those that are taken in this run.
    Taken,
    /// Nothing: it runs whenever one arrives, as a job's entries do.
    Each,
}

pub(super) fn connect(diagram: &mut Diagram, mut outlets: Vec<Outlet>) {
    for outlet in &mut outlets {
        let mut seen = HashSet::new();
        outlet.hops.retain(|hop| seen.insert((hop.to, hop.back)));
    }
    send_messages(diagram, &mut outlets);
    start(diagram, &mut outlets);
    let mut arrivals = vec![Vec::new(); diagram.nodes.len()];
    let mut ways_out = vec![0; diagram.nodes.len()];
    outlets.iter().for_each(|outlet| ways_out[outlet.link.from] += 1);
    let mut inputs = vec![0; diagram.nodes.len()];
    outlets
        .iter()
        .flat_map(|outlet| &outlet.hops)
        .filter(|hop| hop.merging == Merging::All)
        .for_each(|hop| inputs[hop.to] += 1);
    for outlet in outlets {
        let from = outlet.link.from;
        let forks_itself = is_junction(&diagram.nodes[from]) && ways_out[from] == 1 && inputs[from] < 2;
        fork(diagram, outlet, forks_itself, &mut arrivals);
    }
    for (node, arrivals) in arrivals.into_iter().enumerate() {
        join(diagram, node, arrivals, ways_out[node]);
    }
}

/// A link that is already in the diagram, and whose target may yet become a gateway in front of the node.
#[derive(Clone)]
struct Arrival {
    link: usize,
    merging: Merging,
}

/// A sequence flow cannot leave its pool, so the path ends in a message that the other pool waits for.
fn send_messages(diagram: &mut Diagram, outlets: &mut Vec<Outlet>) {
    let mut receptions = Vec::new();
    for outlet in outlets.iter_mut() {
        let here = diagram.nodes[outlet.link.from].scope;
        for hop in &mut outlet.hops {
            let there = diagram.nodes[hop.to].scope;
            if here == there {
                continue;
            }
            let message = |position| Symbol::Event(position, Some(Trigger::Message));
            let send = diagram.add_own("send", here, message(Position::End), format!("To {}", diagram.pools[there]));
            let label = format!("From {}", diagram.pools[here]);
            let receive = diagram.add_own("receive", there, message(Position::Intermediate), label);
            diagram.links.push(Link { from: send, to: receive, ..Link::default() });
            receptions.push(Outlet { hops: vec![Hop { label: String::new(), ..*hop }], ..Outlet::of(receive) });
            (hop.to, hop.back) = (send, false);
        }
    }
    outlets.extend(receptions);
}

/// Leads from each scope's start to all that nothing else leads to.
fn start(diagram: &mut Diagram, outlets: &mut Vec<Outlet>) {
    let mut reached = vec![false; diagram.nodes.len()];
    outlets.iter().flat_map(|outlet| &outlet.hops).filter(|hop| !hop.back).for_each(|hop| reached[hop.to] = true);
    let mut roots = vec![Vec::new(); diagram.scopes()];
    for (index, node) in diagram.nodes.iter().enumerate() {
        if !reached[index] && !is_start(node) {
            roots[node.scope].push(index);
        }
    }
    let mut starts = vec![None; diagram.scopes()];
    for (index, outlet) in outlets.iter().enumerate().filter(|(_, outlet)| is_start(&diagram.nodes[outlet.link.from])) {
        starts[diagram.nodes[outlet.link.from].scope] = Some(index);
    }
    for (scope, (roots, start)) in roots.into_iter().zip(starts).enumerate() {
        if let (None, [only]) = (start, &roots[..])
            && let Symbol::Event(position @ Position::Intermediate, _) = &mut diagram.nodes[*only].symbol
        {
            *position = Position::Start;
            continue;
        }
        let start = start.unwrap_or_else(|| {
            outlets.push(Outlet::of(diagram.add_own("start", scope, Symbol::Event(Position::Start, None), "Start")));
            outlets.len() - 1
        });
        let loose = roots.len() + outlets[start].hops.len() > 1;
        let label = |to: usize| if diagram.nodes[to].tone == Tone::Disabled { "skipped" } else { "" }.to_owned();
        outlets[start].hops.extend(roots.into_iter().map(|to| Hop { to, loose, label: label(to), ..Hop::default() }));
    }
}

fn fork(diagram: &mut Diagram, Outlet { mut link, hops }: Outlet, forks_itself: bool, arrivals: &mut [Vec<Arrival>]) {
    let Node { scope, routes, .. } = diagram.nodes[link.from];
    if hops.is_empty() {
        let label = if routes == Some(Routes::Rows) { "Rows go no further" } else { "End" };
        let to = diagram.add_own("end", scope, Symbol::Event(Position::End, None), label);
        diagram.links.push(Link { to, ..link });
        return;
    }
    if hops.len() > 1 && !forks_itself {
        let split = diagram.add_own("split", scope, Symbol::Gateway(Gateway::Parallel), "");
        diagram.links.push(Link { to: split, ..link });
        link = Link { from: split, ..Link::default() };
    }
    for Hop { to, label, back, merging, loose, .. } in hops {
        let label = if label.is_empty() { link.label.clone() } else { label };
        arrivals[to].push(Arrival { link: diagram.links.len(), merging });
        diagram.links.push(Link { to, label, back, loose, ..link.clone() });
    }
}

fn join(diagram: &mut Diagram, node: usize, arrivals: Vec<Arrival>, ways_out: usize) {
    let (again, first): (Vec<_>, Vec<_>) = arrivals.into_iter().partition(|it| diagram.links[it.link].back);
    let merging = first.first().map(|it| it.merging).filter(|&kind| first.iter().all(|it| it.merging == kind));
    let gateway = match merging {
        Some(Merging::All) => diagram.nodes[node].gathers.unwrap_or(Gateway::Parallel),
        Some(Merging::Each) => Gateway::Exclusive,
        Some(Merging::Taken) | None => Gateway::Inclusive,
    };
    let joins_itself =
        is_junction(&diagram.nodes[node]) && ways_out < 2 && merging == Some(Merging::All) && again.is_empty();
    let mut target = node;
    if !again.is_empty() {
        // A loop must not wait for its own next round.
        target = diagram.add_gateway_before(target, Gateway::Exclusive);
        again.iter().for_each(|it| diagram.links[it.link].to = target);
    }
    if first.len() > 1 && !joins_itself && !(gateway == Gateway::Exclusive && target != node) {
        target = diagram.add_gateway_before(target, gateway);
    }
    first.iter().for_each(|it| diagram.links[it.link].to = target);
}

/// A gateway without conditions, at which ways can meet or part without another.
fn is_junction(node: &Node) -> bool {
    matches!(node.symbol, Symbol::Gateway(_)) && node.routes.is_none()
}

fn is_start(node: &Node) -> bool {
    matches!(node.symbol, Symbol::Event(Position::Start, _))
}

impl Outlet {
    pub(super) fn of(from: usize) -> Self {
        Self { link: Link { from, ..Link::default() }, hops: Vec::new() }
    }
}

impl Diagram {
    /// Adds a node that stands for no step.
    pub(super) fn add_own(&mut self, role: &str, scope: usize, symbol: Symbol, label: impl Into<String>) -> usize {
        self.add(Node::new(format!("{role}_{}", self.nodes.len()), scope, symbol, label))
    }

    fn add_gateway_before(&mut self, to: usize, gateway: Gateway) -> usize {
        let from = self.add_own("join", self.nodes[to].scope, Symbol::Gateway(gateway), "");
        self.links.push(Link { from, to, ..Link::default() });
        from
    }
}
