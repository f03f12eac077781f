//! A comparison in words: the steps that changed, those that only one flow has, and the links that differ.

mod text;

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

pub(super) use self::text::excerpt;
use super::graph::Detail;
use super::{Aspect, Comparison, ComparisonGraph, ComparisonNode, NodeId};

/// The most pairs of leftover details whose words are compared in one step. Beyond it they are listed unpaired.
const MAX_PAIRS_WEIGHED: usize = 10_000;
/// The most links that are followed to see whether a lost link only leads through new steps now.
const MAX_DETOUR_LINKS: usize = 256;

/// What turns the flow here into the flow there. Steps are in the order of their flow.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Explanation {
    /// The number of matched steps that do the same in both.
    pub unchanged: usize,
    pub changed: Vec<Change>,
    /// Only here.
    pub removed: Vec<StepSummary>,
    /// Only there.
    pub added: Vec<StepSummary>,
    /// Links between matched steps that only this flow has, unless an added step merely came between the two.
    pub removed_links: Vec<Link>,
    /// The same for the other flow.
    pub added_links: Vec<Link>,
}

/// Two matched steps that differ.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    pub here: StepSummary,
    pub there: StepSummary,
    pub differences: Vec<Difference>,
}

/// A table, condition, key, expression or setting, in normal form. At least one of the two sides has it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Difference {
    pub aspect: Aspect,
    pub here: Option<String>,
    pub there: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StepSummary {
    pub id: NodeId,
    pub name: String,
    pub label: String,
    /// What it does, in one line.
    pub summary: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Link {
    pub from: StepSummary,
    pub to: StepSummary,
    /// That of its edge in the comparison graph.
    pub label: String,
}

/// Matches that name no node of these graphs are passed over.
pub fn explain(here: &ComparisonGraph, there: &ComparisonGraph, comparison: &Comparison) -> Explanation {
    let [own, theirs] =
        [here, there].map(|graph| graph.nodes().iter().map(|it| it.id).zip(0..).collect::<FxHashMap<_, usize>>());
    let pairs: Vec<_> = comparison.matches.iter().filter_map(|(a, b)| Some((*own.get(a)?, *theirs.get(b)?))).collect();
    let forth: FxHashMap<_, _> = pairs.iter().copied().collect();
    let back: FxHashMap<_, _> = pairs.iter().map(|&(a, b)| (b, a)).collect();

    let nodes = pairs.iter().map(|&(a, b)| (&here.nodes()[a], &there.nodes()[b]));
    let change = |(a, b): (&ComparisonNode, &ComparisonNode)| Change {
        here: StepSummary::of(a),
        there: StepSummary::of(b),
        differences: differences(&a.details, &b.details),
    };
    let changed: Vec<_> = nodes.filter(|(a, b)| a.tokens != b.tokens).map(change).collect();
    let (changed, reused): (Vec<_>, _) = changed.into_iter().partition(|change| !change.differences.is_empty());
    let mut explanation = Explanation {
        unchanged: pairs.len() - changed.len(),
        changed,
        removed: unmatched(here, &forth),
        added: unmatched(there, &back),
        removed_links: lost_links(here, there, &forth),
        added_links: lost_links(there, here, &back),
    };
    // Where names are ignored, any change alters the use of the columns in it, so that is said only if it is all.
    if explanation == (Explanation { unchanged: pairs.len(), ..Explanation::default() }) {
        let text = Some("its columns stand in other places".to_owned());
        let differences = vec![Difference { aspect: Aspect::Use, here: None, there: text }];
        explanation.unchanged -= reused.len();
        explanation.changed = reused.into_iter().map(|it| Change { differences: differences.clone(), ..it }).collect();
    }
    explanation
}

fn unmatched(graph: &ComparisonGraph, mates: &FxHashMap<usize, usize>) -> Vec<StepSummary> {
    let nodes = graph.nodes().iter().enumerate().filter(|(index, _)| !mates.contains_key(index));
    let mut steps: Vec<_> = nodes.map(|(_, node)| StepSummary::of(node)).collect();
    steps.sort_unstable_by_key(|step| step.id);
    steps
}

fn lost_links(graph: &ComparisonGraph, other: &ComparisonGraph, mates: &FxHashMap<usize, usize>) -> Vec<Link> {
    let theirs: FxHashSet<_> = other.edges().iter().map(|edge| (edge.from, edge.to, &edge.label)).collect();
    let matched: FxHashSet<_> = mates.values().copied().collect();
    let lost = graph.edges().iter().filter(|edge| match (mates.get(&edge.from), mates.get(&edge.to)) {
        (Some(&from), Some(&to)) => {
            !theirs.contains(&(from, to, &edge.label)) && !has_detour(other, from, to, &matched)
        }
        _ => false,
    });
    let step = |node: usize| StepSummary::of(&graph.nodes()[node]);
    let mut links: Vec<_> =
        lost.map(|it| Link { from: step(it.from), to: step(it.to), label: it.label.clone() }).collect();
    links.sort_by_key(|link| (link.from.id, link.to.id));
    links
}

/// Whether a path of one or more unmatched steps joins the two.
fn has_detour(graph: &ComparisonGraph, from: usize, to: usize, matched: &FxHashSet<usize>) -> bool {
    let successors = |node: usize| {
        let later = &graph.edges()[graph.edges().partition_point(|edge| edge.from < node)..];
        later.iter().take_while(move |edge| edge.from == node).map(|edge| edge.to).take(MAX_DETOUR_LINKS)
    };
    let mut reached: Vec<_> = successors(from).filter(|node| !matched.contains(node)).collect();
    let mut next = 0;
    while let Some(&node) = reached.get(next).filter(|_| reached.len() <= MAX_DETOUR_LINKS) {
        if successors(node).any(|it| it == to) {
            return true;
        }
        reached.extend(successors(node).filter(|it| !matched.contains(it)));
        next += 1;
    }
    false
}

/// Both lists are sorted. A detail that one side lacks is paired with the most alike of those that the other lacks.
fn differences(here: &[Detail], there: &[Detail]) -> Vec<Difference> {
    let (own, theirs) = (without(here, there), without(there, here));
    let mut pairs = Vec::new();
    if own.len() * theirs.len() <= MAX_PAIRS_WEIGHED {
        for (a, detail) in own.iter().enumerate() {
            pairs.extend(
                theirs.iter().enumerate().filter_map(|(b, other)| Some((Reverse(likeness(detail, other)?), a, b))),
            );
        }
    }
    // The only condition or key left on each side is one that changed, however much.
    for aspect in [Aspect::Condition, Aspect::Key] {
        let only = |details: &[&Detail]| {
            let mut places = (0..details.len()).filter(|at| details[*at].aspect == aspect);
            places.next().filter(|_| places.next().is_none())
        };
        pairs.extend(only(&own).zip(only(&theirs)).map(|(a, b)| (Reverse(0), a, b)));
    }
    pairs.sort_unstable();
    let (mut mates, mut taken) = (vec![None; own.len()], vec![false; theirs.len()]);
    for (_, a, b) in pairs {
        if mates[a].is_none() && !taken[b] {
            (mates[a], taken[b]) = (Some(theirs[b]), true);
        }
    }
    let changed = own.iter().zip(mates).map(|(detail, mate)| Difference::between(detail, mate));
    let added = theirs.iter().zip(taken).filter(|(_, taken)| !taken);
    let added =
        added.map(|(detail, _)| Difference { aspect: detail.aspect, here: None, there: Some(detail.text.clone()) });
    let mut differences: Vec<_> = changed.chain(added).collect();
    differences.sort_by_key(|difference| difference.aspect);
    differences
}

fn without<'a>(sorted: &'a [Detail], other: &[Detail]) -> Vec<&'a Detail> {
    let count = |detail| other.partition_point(|it| it <= detail) - other.partition_point(|it| it < detail);
    let details = sorted.chunk_by(|a, b| a == b).filter(|equal| equal[0].aspect != Aspect::Use);
    details.flat_map(|equal| equal.iter().skip(count(&equal[0]))).collect()
}

/// The number of words that two versions of one detail share. `None` if they are not versions of one.
fn likeness(here: &Detail, there: &Detail) -> Option<usize> {
    if (here.aspect, &here.subject) != (there.aspect, &there.subject) {
        return None;
    }
    let words: FxHashSet<_> = here.words.iter().collect();
    let shared = there.words.iter().filter(|word| words.contains(word)).count();
    let is_one_of_many =
        here.subject.is_empty() && !matches!(here.aspect, Aspect::Table | Aspect::Callee | Aspect::Method);
    (!is_one_of_many || (shared > 0 && 2 * shared >= here.words.len().min(there.words.len()))).then_some(shared)
}

impl Difference {
    /// Of a script, only the lines that the other side lacks are kept.
    fn between(here: &Detail, there: Option<&Detail>) -> Self {
        let Some(there) = there else {
            return Self { aspect: here.aspect, here: Some(here.text.clone()), there: None };
        };
        let own_lines = |text: &str, other: &str| {
            let shared: FxHashSet<_> = other.lines().collect();
            text.lines().filter(|line| !shared.contains(line)).collect::<Vec<_>>().join("\n")
        };
        let lines = [own_lines(&here.text, &there.text), own_lines(&there.text, &here.text)];
        let texts = if lines.iter().all(String::is_empty) { [here.text.clone(), there.text.clone()] } else { lines };
        let [own, theirs] = texts.map(|text| Some(text).filter(|text| !text.is_empty()));
        Self { aspect: here.aspect, here: own, there: theirs }
    }
}

impl StepSummary {
    pub(super) fn of(node: &ComparisonNode) -> Self {
        let texts: Vec<_> = node.details.iter().filter(|it| it.aspect != Aspect::Use).map(|it| &*it.text).collect();
        Self { id: node.id, name: node.name.clone(), label: node.label.clone(), summary: excerpt(&texts.join(", "), 0) }
    }
}
