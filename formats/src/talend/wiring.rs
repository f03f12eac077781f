//! The order in which a job's components run.
//!
//! A trigger is drawn between the first components of two subjobs, but means that all of the one ends before any of the
//! other begins. So here it leads from the ends of the one to the starts of the other, its lookups among them.

use std::collections::{BTreeMap, HashMap};

use braid_schema::Edge;
use petgraph::unionfind::UnionFind;

use super::job::{Job, Kind, Link as JobLink};
use super::node::Node;
use crate::canvas::{Drawing, Link, Origin};

/// Where one trigger would take more links than this, it stays as it is drawn.
const MAX_LINKS: usize = 256;
const MAX_ALL_LINKS: usize = 80_000;

/// The type of the node that stands for a component's "Run if" triggers.
const RUN_IF: &str = "RunIf";

/// The drawing's nodes begin with the job's, and its links with the job's flows.
pub(super) struct Wiring<'a> {
    pub drawing: Drawing,
    /// For each further node, the conditions that it tests, each with the links that it opens.
    pub choices: HashMap<usize, Vec<(&'a str, Vec<usize>)>>,
}

/// Sets of components that links hold together.
struct Groups {
    of: Vec<usize>,
    starts: Vec<Vec<usize>>,
    ends: Vec<Vec<usize>>,
}

impl<'a> Wiring<'a> {
    pub fn of(job: &Job<'a>) -> Self {
        let origin = |node: &Node<'_>| Origin {
            name: node.name.to_owned(),
            vendor_type: node.vendor_type.to_owned(),
            line: Some(node.line),
            description: node.get("COMMENT").to_owned(),
            disabled: node.is_disabled(),
        };
        let nodes: Vec<_> = job.nodes.iter().map(origin).collect();
        // Between two deactivated components a link stays, so that they keep their meaning.
        let is_enabled = |link: &JobLink<'_>| match (nodes[link.from].disabled, nodes[link.to].disabled) {
            (false, false) => link.is_active || [link.from, link.to].iter().any(|it| job.nodes[*it].is_bypassed()),
            (from, to) => from && to,
        };
        let flows = job.flows.iter().map(|it| Link { enabled: is_enabled(it), ..Link::rows(it.from, it.to) });
        let mut links: Vec<_> = flows.collect();
        let (loops, triggers): (Vec<&JobLink<'_>>, Vec<_>) =
            job.triggers.iter().partition(|it| it.kind == Kind::Iterate);
        let control = |it: &JobLink<'_>| Link { enabled: is_enabled(it), ..Link::control(it.from, it.to, None) };
        let streams = Groups::of(nodes.len(), &links);
        // What "On component ok" starts runs to its end before the subjob is over.
        let nested = loops.iter().chain(triggers.iter().filter(|it| it.kind == Kind::ComponentOk));
        let inside: Vec<_> = links.iter().copied().chain(nested.map(|it| control(it))).collect();
        let subjobs = Groups::of(nodes.len(), &inside);
        let (mut choosers, mut choices, mut added) = (BTreeMap::new(), HashMap::<_, Vec<_>>::new(), Vec::new());
        for trigger in loops.into_iter().chain(triggers) {
            let outcome = match trigger.kind {
                Kind::SubjobOk | Kind::ComponentOk => Some(Edge::SUCCESS),
                Kind::Error => Some(Edge::FAILURE),
                _ => None,
            };
            if !is_enabled(trigger) {
                links.push(Link { enabled: false, ..Link::control(trigger.from, trigger.to, outcome) });
                continue;
            }
            let mut from = trigger.from;
            if trigger.kind == Kind::RunIf {
                from = *choosers.entry(from).or_insert_with(|| {
                    links.push(Link::control(from, nodes.len() + added.len(), None));
                    let (vendor_type, description) = (RUN_IF.to_owned(), String::new());
                    added.push(Origin { vendor_type, description, line: Some(trigger.line), ..nodes[from].clone() });
                    nodes.len() + added.len() - 1
                });
            }
            let waits = matches!(trigger.kind, Kind::SubjobOk | Kind::Synchronize)
                && subjobs.of[trigger.from] != subjobs.of[trigger.to];
            let ends = if waits { &subjobs.ends[subjobs.of[from]][..] } else { &[from] };
            let starts = &streams.starts[streams.of[trigger.to]];
            let is_start =
                streams.of[trigger.from] != streams.of[trigger.to] && starts.binary_search(&trigger.to).is_ok();
            let first = links.len();
            if !connect(&mut links, ends, if is_start { starts } else { std::slice::from_ref(&trigger.to) }, outcome) {
                links.push(Link::control(from, trigger.to, outcome));
            }
            if trigger.kind == Kind::RunIf {
                choices.entry(from).or_default().push((trigger.condition, (first..links.len()).collect()));
            }
        }
        let mut drawing = Drawing { nodes: [nodes, added].concat(), links };
        order_the_rest(job, &mut drawing);
        Self { drawing, choices }
    }
}

/// What no trigger says: `tPrejob` runs first and `tPostjob` last, and a hash is filled before it is read.
fn order_the_rest(job: &Job<'_>, drawing: &mut Drawing) {
    let chains = Groups::of(drawing.nodes.len(), &drawing.links);
    let (mut before, mut starts, mut ends, mut after) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let mut phases = vec![1; drawing.nodes.len()];
    for (chain, (own_starts, own_ends)) in chains.starts.iter().zip(&chains.ends).enumerate() {
        let has = |ending| own_starts.iter().any(|start| drawing.nodes[*start].vendor_type.ends_with(ending));
        if own_starts.iter().all(|start| drawing.nodes[*start].disabled) || has("Catcher") {
            continue;
        } else if has("tPrejob") {
            phases[chain] = 0;
            before.extend(own_ends);
        } else if has("tPostjob") {
            phases[chain] = 2;
            after.extend(own_starts);
        } else {
            starts.extend(own_starts);
            ends.extend(own_ends);
        }
    }
    connect(&mut drawing.links, &before, if starts.is_empty() { &after } else { &starts }, None);
    connect(&mut drawing.links, &ends, &after, None);
    for (reader, node) in job.nodes.iter().enumerate().filter(|(_, node)| node.vendor_type == "tHashInput") {
        let Some(writer) = job.place(node.get("LIST")) else { continue };
        let [from, to] = [writer, reader].map(|it| chains.of[it]);
        if from != to && phases[from] == phases[to] && !node.is_disabled() && !job.nodes[writer].is_disabled() {
            drawing.links.push(Link::control(writer, reader, None));
        }
    }
}

/// Tells whether it has added any link.
fn connect(links: &mut Vec<Link>, ends: &[usize], starts: &[usize], outcome: Option<&'static str>) -> bool {
    let fits = (1..=MAX_LINKS).contains(&(ends.len() * starts.len())) && links.len() < MAX_ALL_LINKS;
    if fits {
        links.extend(ends.iter().flat_map(|from| starts.iter().map(move |to| Link::control(*from, *to, outcome))));
    }
    fits
}

impl Groups {
    fn of(count: usize, links: &[Link]) -> Self {
        let mut sets = UnionFind::new(count);
        let (mut is_led_to, mut leads_on) = (vec![false; count], vec![false; count]);
        for link in links.iter().filter(|link| link.enabled) {
            sets.union(link.from, link.to);
            (leads_on[link.from], is_led_to[link.to]) = (true, true);
        }
        let of = sets.into_labeling();
        let without = |marks: Vec<bool>| {
            let mut members = vec![Vec::new(); count];
            (0..count).filter(|node| !marks[*node]).for_each(|node| members[of[node]].push(node));
            members
        };
        Self { starts: without(is_led_to), ends: without(leads_on), of }
    }
}
