//! A sequence flow cannot cross a sub-process's border. So a hop out of one ends in an event inside and goes on from the
//! sub-process, and a hop into one leads to the sub-process and goes on from its start event.

use std::collections::BTreeMap;

use super::connect::{Hop, Outlet};
use super::diagram::{Boundary, Diagram, Gateway, Guard, Position, Routes, Symbol};
use super::text::tidy;
use super::ways::branch;

/// Gives outlets whose hops all stay in their scope, or go from pool to pool.
pub(super) fn fold(diagram: &mut Diagram, mut outlets: Vec<Outlet>) -> Vec<Outlet> {
    let mut borders = Borders::default();
    outlets.iter_mut().for_each(|outlet| borders.confine(diagram, outlet));
    for node in diagram.sub_processes.clone().into_iter().rev() {
        for from_boundary in [false, true] {
            let mut outlet =
                Outlet { hops: borders.exits.remove(&(node, from_boundary)).unwrap_or_default(), ..Outlet::of(node) };
            outlet.link.from_boundary = from_boundary;
            if !from_boundary || !outlet.hops.is_empty() {
                let routes = borders.routed.get(&node).copied().filter(|_| !from_boundary);
                let branches = routes.map(|routes| branch_out(diagram, &mut outlet, routes)).unwrap_or_default();
                for mut outlet in [outlet].into_iter().chain(branches) {
                    borders.confine(diagram, &mut outlet);
                    outlets.push(outlet);
                }
            }
        }
    }
    for (scope, mut hops) in borders.entries {
        // Where all rows go to one step, the diagram around it already shows where they come from.
        let fed = || hops.iter().filter(|hop| hop.carries_rows);
        if fed().all(|hop| fed().next().is_some_and(|first| first.to == hop.to)) {
            hops.iter_mut().for_each(|hop| hop.label.clear());
        }
        let start = diagram.add_own("start", scope, Symbol::Event(Position::Start, None), "Start");
        let loose = hops.len() > 1;
        outlets.push(Outlet { hops: hops.into_iter().map(|hop| Hop { loose, ..hop }).collect(), ..Outlet::of(start) });
    }
    outlets
}

/// Ways that left a sub-process under different conditions must not seem to be all taken, so a gateway parts them again.
fn branch_out(diagram: &mut Diagram, outlet: &mut Outlet, routes: Routes) -> Vec<Outlet> {
    if outlet.hops.iter().all(|hop| hop.label == outlet.hops[0].label) {
        return Vec::new();
    }
    let scope = diagram.nodes[outlet.link.from].scope;
    let gateway = diagram.add_own("choice", scope, Symbol::Gateway(Gateway::Inclusive), "Which case?");
    diagram.nodes[gateway].routes = Some(routes);
    let mut cases = BTreeMap::<String, Vec<Hop>>::new();
    for mut hop in std::mem::replace(&mut outlet.hops, vec![Hop { to: gateway, ..Hop::default() }]) {
        let label = Some(std::mem::take(&mut hop.label)).filter(|label| !label.is_empty());
        cases.entry(label.unwrap_or_else(|| "always".to_owned())).or_default().push(hop);
    }
    cases.into_iter().map(|(label, hops)| branch(gateway, label.clone(), Guard::When(label), hops)).collect()
}

#[derive(Default)]
struct Borders {
    /// The sub-processes that some way leaves straight from a router.
    routed: BTreeMap<usize, Routes>,
    /// By scope: the hops from its start.
    entries: BTreeMap<usize, Vec<Hop>>,
    /// By the node of a sub-process, and whether they leave by its boundary event.
    exits: BTreeMap<(usize, bool), Vec<Hop>>,
}

impl Borders {
    fn confine(&mut self, diagram: &mut Diagram, outlet: &mut Outlet) {
        let (from, scope) = (outlet.link.from, diagram.nodes[outlet.link.from].scope);
        let owner = diagram.owner(scope);
        let stays = |hop: &Hop| owner.is_none_or(|owner| diagram.outwards(hop.to).any(|around| around == owner));
        let (staying, leaving): (Vec<_>, Vec<_>) = std::mem::take(&mut outlet.hops).into_iter().partition(stays);
        for mut hop in staying {
            while diagram.nodes[hop.to].scope != scope
                && let Some(around) = diagram.owner(diagram.nodes[hop.to].scope)
            {
                let source = Some(&diagram.nodes[from].label).filter(|label| hop.carries_rows && !label.is_empty());
                let label = source.map(|label| tidy(&format!("from {label}"))).unwrap_or_default();
                self.entries.entry(diagram.nodes[hop.to].scope).or_default().push(Hop { label, ..hop.clone() });
                hop.to = around;
            }
            outlet.hops.push(hop);
        }
        let (Some(owner), [first, ..]) = (owner, &leaving[..]) else { return };
        let boundary = diagram.nodes[from].boundary.filter(|_| outlet.link.from_boundary);
        let label = match (boundary, &*diagram.nodes[first.to].label) {
            (Some(boundary), _) => boundary.label().to_owned(),
            (None, next) if !next.is_empty() && leaving.len() == 1 => tidy(&format!("On to {next}")),
            (None, _) => if first.carries_rows { "Rows go on" } else { "Done" }.to_owned(),
        };
        let end = diagram.add_own("end", scope, Symbol::Event(Position::End, boundary.map(Boundary::trigger)), label);
        outlet.hops.push(Hop { to: end, ..Hop::default() });
        if boundary.is_some() && diagram.nodes[owner].boundary != Some(Boundary::Failure) {
            diagram.nodes[owner].boundary = boundary;
        }
        self.routed.extend(diagram.nodes[from].routes.map(|routes| (owner, routes)));
        // The condition under which rows leave is still worth knowing outside.
        let labelled =
            |hop: Hop| if hop.label.is_empty() { Hop { label: outlet.link.label.clone(), ..hop } } else { hop };
        self.exits.entry((owner, boundary.is_some())).or_default().extend(leaving.into_iter().map(labelled));
    }
}
