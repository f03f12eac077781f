//! Small estates and their patterns, and random ones against brute force.

use std::collections::{BTreeMap, BTreeSet};

use braid_schema::{Dataset, Edge, Expr, Flow, FlowBuilder, JoinKind, Opaque, Operation, Operator, Step, StepId};
use expect_test::{Expect, expect};
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::budget::Budget;
use super::{Aspect, BaseLifter, Lifter, LifterRule, Pattern, PatternEntry, PatternIndex, PatternQuery};
use crate::Cancel;
use crate::canonical::Graph;

type Sketch = Graph<char, char>;
/// Each pattern's support and flow count.
type Counts = BTreeMap<Sketch, (usize, usize)>;

/// Opaque steps of these types, and edges that are labelled by their port.
fn flow(sketch: &Sketch) -> Flow {
    let step =
        |&it: &char| Step { vendor_type: Some(it.into()), ..Step::new(it, Operation::Opaque(Opaque::default())) };
    let edge = |&(from, to, label): &(u32, u32, char)| Edge {
        output: Some(label.into()),
        back: from >= to,
        ..Edge::control(StepId(from), StepId(to))
    };
    let (steps, edges) = (sketch.labels.iter().map(step).collect(), sketch.edges.iter().map(edge).collect());
    Flow { steps, edges, ..Flow::default() }
}

fn sketch(labels: &str, edges: impl IntoIterator<Item = (u32, u32)>) -> Sketch {
    Graph { labels: labels.chars().collect(), edges: edges.into_iter().map(|(from, to)| (from, to, 'x')).collect() }
}

fn chain(labels: &str) -> Sketch {
    sketch(labels, (1..labels.chars().count() as u32).map(|to| (to - 1, to)))
}

fn fill(lifter: &Lifter, flows: impl IntoIterator<Item = Flow>) -> PatternIndex {
    let mut index = PatternIndex::default();
    for (number, flow) in flows.into_iter().enumerate() {
        index.insert(number.to_string().into(), PatternEntry::lifted(&flow, lifter));
    }
    index
}

#[track_caller]
fn check(flows: impl IntoIterator<Item = Flow>, query: PatternQuery, expected: Expect) {
    check_index(&fill(&Lifter::default(), flows), query, expected);
}

/// A line for each pattern, with its edges and its occurrences.
#[track_caller]
fn check_index(index: &PatternIndex, query: PatternQuery, expected: Expect) {
    let patterns = index.patterns(query, &Cancel::default());
    assert!(!patterns.is_truncated());
    let line = |pattern: Pattern<'_>| {
        let labels = pattern.labels();
        let edges = pattern.edges().into_iter();
        let mut edges: Vec<_> =
            edges.map(|it| format!("{} -({})-> {}", labels[it.from], it.label, labels[it.to])).collect();
        edges.sort();
        let flows: Vec<_> = pattern.occurrences(9).into_iter().map(|it| it.flow).collect();
        let (support, count) = (pattern.support(), pattern.flow_count());
        format!("{support} shapes, {count} flows, at {}: {}\n", flows.join(" "), edges.join("; ").replace("(x)-", ""))
    };
    expected.assert_eq(&patterns.iter().map(line).collect::<String>());
}

#[test]
fn copies_count_once_and_repeats_in_a_flow_are_all_shown() {
    check(
        ["abc", "abc", "abdab"].map(|it| flow(&chain(it))),
        PatternQuery::default(),
        expect![[r#"
        2 shapes, 3 flows, at 0 1 2 2: a -> b
    "#]],
    );
}

#[test]
fn a_pattern_above_the_size_limit_still_hides_its_parts() {
    let flows = || ["abcd", "abcde", "bc"].map(|it| flow(&chain(it)));
    check(
        flows(),
        PatternQuery { max_steps: 3, ..PatternQuery::default() },
        expect![[r#"
        3 shapes, 3 flows, at 0 1 2: b -> c
    "#]],
    );
    check(flows(), PatternQuery { max_steps: 1, ..PatternQuery::default() }, expect![[""]]);
}

/// Every `a -> b` goes on to a `c`, yet in the second flow that `c` may be needed for another edge.
#[test]
fn an_edge_that_always_follows_may_be_missing_from_a_closed_pattern() {
    let open = sketch("abcc", [(0, 1), (1, 2), (0, 3)]);
    let triangle = sketch("abc", [(0, 1), (1, 2), (0, 2)]);
    check(
        [flow(&open), flow(&triangle)],
        PatternQuery::default(),
        expect![[r#"
        2 shapes, 2 flows, at 0 1: a -> b; b -> c
        2 shapes, 2 flows, at 0 1: a -> b; a -> c
    "#]],
    );
}

#[test]
fn hubs_with_hundreds_of_alike_neighbours_are_ordinary() {
    let hub = |branches: u32| {
        let edges = (0..branches).flat_map(|branch| [(0, 1 + 2 * branch), (1 + 2 * branch, 2 + 2 * branch)]);
        flow(&sketch(&format!("h{}", "ab".repeat(branches as usize)), edges))
    };
    check(
        [hub(200), hub(300), hub(1)],
        PatternQuery::default(),
        expect![[r#"
        3 shapes, 3 flows, at 0 1 2: a -> b; h -> a
    "#]],
    );
}

/// A hub with 40 different neighbours has 373 million fragments of up to ten steps.
#[test]
fn a_near_copy_of_a_large_flow_is_ordinary() {
    let hub = |last: char| {
        let labels: String = ('A'..).take(40).chain([last]).collect();
        flow(&sketch(&labels, (1..=40).map(|to| (0, to))))
    };
    check(
        [hub('y'), hub('z'), flow(&chain("AB"))],
        PatternQuery::default(),
        expect![[r#"
        3 shapes, 3 flows, at 0 1 2: A -> B
    "#]],
    );
}

/// A router whose 40 ports lead to alike steps, which meet again.
#[test]
fn a_near_copy_of_a_wide_router_is_ordinary() {
    let router = |last: char| {
        let mut sketch = sketch(&format!("r{}u{last}", "p".repeat(40)), (1..=40).map(|from| (from, 41)));
        sketch.edges.extend((1..=40).zip('A'..).map(|(to, port)| (0, to, port)));
        flow(&sketch)
    };
    check([router('y'), router('z')], PatternQuery::default(), expect![[""]]);
}

/// Filters `orders` and joins it to another table, on the left or on the right.
fn filter_and_join(limit: u32, other: &str, is_left: bool) -> Flow {
    let mut builder = FlowBuilder::new("flow");
    let [(orders, total), (other, _)] = [("orders", "total"), (other, "id")].map(|(table, column)| {
        let column = builder.column(column);
        let source = Operation::Source { dataset: Dataset::table("default", table), columns: vec![column] };
        (builder.add(Step::new(table, source), []), column)
    });
    let condition = Expr::binary(Operator::Greater, Expr::Column(total), Expr::number(limit));
    let filter = builder.add(Step::new("filter", Operation::Filter { condition }), [orders.into()]);
    let join = Operation::Join { kind: JoinKind::Left, condition: Expr::TRUE, sorted: false };
    builder.add(Step::new("join", join), if is_left { [filter, other] } else { [other, filter] }.map(Into::into));
    builder.finish().unwrap()
}

#[test]
fn lifters_differ_in_whether_settings_count() {
    let flows = || [filter_and_join(5, "a", true), filter_and_join(5, "b", true), filter_and_join(6, "c", false)];
    check(
        flows(),
        PatternQuery::default(),
        expect![[r#"
        2 shapes, 3 flows, at 0 1 2: SOURCE -(data)-> FILTER
    "#]],
    );
    check_index(
        &fill(&BaseLifter::Settings.into(), flows()),
        PatternQuery::default(),
        expect![[r#"
        2 shapes, 2 flows, at 0 1: FILTER: keep rows where total > 5 -(data)-> JOIN: left join on TRUE; SOURCE: read orders: total -(data)-> FILTER: keep rows where total > 5
    "#]],
    );
}

#[test]
fn a_rule_says_what_counts_of_one_kind_of_step() {
    let flows = || [filter_and_join(5, "a", true), filter_and_join(6, "b", true), filter_and_join(6, "c", false)];
    let rule =
        |kind: &str, aspect| LifterRule { kind: Some(kind.into()), compare: [aspect].into(), ..LifterRule::default() };
    let check_rules = |rules: &[LifterRule], expected| {
        let lifter = Lifter { base: BaseLifter::Operator, rules: rules.into() };
        check_index(&fill(&lifter, flows()), PatternQuery::default(), expected);
    };
    check_rules(
        &[rule("FILTER", Aspect::Expressions)],
        expect![[r#"
        2 shapes, 2 flows, at 0 1: SOURCE -(data, to input 2)-> JOIN
        2 shapes, 2 flows, at 1 2: SOURCE -(data)-> FILTER: 6 < total
    "#]],
    );
    check_rules(
        &[
            rule("FILTER", Aspect::ExpressionsWithoutConstants),
            rule("SOURCE", Aspect::Datasets),
            rule("JOIN", Aspect::Mode),
        ],
        expect![[r#"
            2 shapes, 2 flows, at 0 1: FILTER: ${constant} < total -(data)-> JOIN: left; SOURCE: reads orders (default) -(data)-> FILTER: ${constant} < total
            3 shapes, 3 flows, at 0 1 2: SOURCE: reads orders (default) -(data)-> FILTER: ${constant} < total
        "#]],
    );
}

#[test]
fn a_rule_compares_named_settings_and_makes_two_types_alike() {
    let with_table = |labels, table: &str| {
        let mut flow = flow(&chain(labels));
        let settings = [("table", table), ("threads", labels)].map(|(name, value)| (name.into(), value.into())).into();
        flow.steps[0].operation = Operation::Opaque(Opaque { settings, ..Opaque::default() });
        flow
    };
    let rule = |vendor_type: &str| LifterRule {
        vendor_type: Some(vendor_type.into()),
        label: Some("read".into()),
        settings: ["table".into()].into(),
        ..LifterRule::default()
    };
    let lifter = Lifter { base: BaseLifter::Operator, rules: vec![rule("a"), rule("b")] };
    let flows = [with_table("axy", "orders"), with_table("bxz", "orders"), with_table("axw", "refunds")];
    check_index(
        &fill(&lifter, flows),
        PatternQuery::default(),
        expect![[r#"
        2 shapes, 2 flows, at 0 1: read: table = orders -> x
    "#]],
    );
}

/// Often a near-copy of one of the others. It may have cycles, parallel edges and several components.
fn random_sketch(rng: &mut ChaCha8Rng, labels: &[u8], others: &BTreeMap<u32, Sketch>) -> Sketch {
    let label = |rng: &mut ChaCha8Rng| char::from(labels[rng.random_range(0..labels.len())]);
    let model = others.get(&rng.random_range(0..24)).cloned();
    let mut sketch = model.unwrap_or_else(|| Graph { labels: vec![label(rng)], edges: Vec::new() });
    sketch.edges.shuffle(rng);
    sketch.edges.truncate(rng.random_range(4..9));
    for _ in 0..if sketch.edges.is_empty() { rng.random_range(1..8) } else { rng.random_range(0..2) } {
        let count = sketch.labels.len() as u32;
        let old = rng.random_range(0..count);
        let other = if rng.random_ratio(1, 4) { rng.random_range(0..count) } else { sketch.add_vertex(label(rng)) };
        let (from, to) = if rng.random_ratio(1, 4) { (other, old) } else { (old, other) };
        let edge = (from, to, if rng.random_ratio(1, 10) { 'y' } else { 'x' });
        if from != to && !sketch.edges.contains(&edge) {
            sketch.edges.push(edge);
        }
    }
    sketch
}

/// Every connected subset of edges.
fn fragments(sketch: &Sketch) -> BTreeSet<Sketch> {
    let fragment = |subset: u32| {
        let edges: Vec<_> =
            sketch.edges.iter().zip(0..).filter(|(_, bit)| subset >> bit & 1 == 1).map(|it| *it.0).collect();
        let mut reached = BTreeSet::from([edges[0].0]);
        for &(from, to, _) in edges.iter().cycle().take(edges.len() * edges.len()) {
            if reached.contains(&from) || reached.contains(&to) {
                reached.extend([from, to]);
            }
        }
        let place = |vertex| reached.iter().position(|it| *it == vertex).map(|place| place as u32);
        let edges =
            edges.iter().map(|&(from, to, label)| Some((place(from)?, place(to)?, label))).collect::<Option<_>>()?;
        Some(Graph { labels: reached.iter().map(|&it| sketch.labels[it as usize]).collect(), edges }.canonical())
    };
    (1..1 << sketch.edges.len()).filter_map(fragment).collect()
}

#[derive(Default)]
struct BruteForce {
    fragments: BTreeMap<Sketch, BTreeSet<Sketch>>,
}

impl BruteForce {
    fn mine(&mut self, estate: &BTreeMap<u32, Sketch>, query: PatternQuery) -> Counts {
        let mut copies: BTreeMap<Sketch, usize> = BTreeMap::new();
        estate.values().for_each(|sketch| *copies.entry(sketch.canonical()).or_default() += 1);
        let mut counts = Counts::new();
        for (shape, copies) in copies {
            for fragment in self.fragments(&shape) {
                let count = counts.entry(fragment.clone()).or_default();
                *count = (count.0 + 1, count.1 + copies);
            }
        }
        counts.retain(|_, count| count.0 >= query.min_support);
        let mut absorbed = BTreeSet::new();
        for (whole, count) in counts.iter().filter(|_| query.closed_only) {
            absorbed
                .extend(self.fragments(whole).iter().filter(|part| *part != whole && counts[part] == *count).cloned());
        }
        counts.retain(|pattern, _| pattern.labels.len() <= query.max_steps && !absorbed.contains(pattern));
        counts
    }

    fn fragments(&mut self, sketch: &Sketch) -> &BTreeSet<Sketch> {
        self.fragments.entry(sketch.clone()).or_insert_with(|| fragments(sketch))
    }
}

fn form(pattern: &Pattern<'_>) -> Sketch {
    let last = |text: &str| text.chars().next_back().unwrap();
    let edges = pattern.edges().iter().map(|it| (it.from as u32, it.to as u32, last(&it.label))).collect();
    Graph { labels: pattern.labels().iter().map(|label| last(label)).collect(), edges }
}

/// The index's patterns, after checking that none repeats, that they are in order and that each occurrence is one.
fn counts(index: &PatternIndex, estate: &BTreeMap<u32, Sketch>, query: PatternQuery) -> Counts {
    let patterns = index.patterns(query, &Cancel::default());
    assert!(patterns.iter().is_sorted_by(|a, b| a.score() >= b.score()));
    let mut counts = Counts::new();
    for pattern in patterns.iter() {
        let Graph { labels, edges } = form(&pattern);
        let mut used: BTreeMap<u32, BTreeSet<StepId>> = BTreeMap::new();
        for occurrence in pattern.occurrences(usize::MAX) {
            let (name, steps) = (occurrence.flow.parse().unwrap(), occurrence.steps);
            let host: &Sketch = &estate[&name];
            assert!(steps.iter().map(|step| &host.labels[step.index()]).eq(&labels));
            assert!(edges.iter().all(|it| host.edges.contains(&(
                steps[it.0 as usize].0,
                steps[it.1 as usize].0,
                it.2
            ))));
            assert!(steps.into_iter().all(|step| used.entry(name).or_default().insert(step)));
        }
        assert_eq!(used.len(), pattern.flow_count());
        let form = Graph { labels, edges }.canonical();
        assert_eq!(counts.insert(form, (pattern.support(), pattern.flow_count())), None);
    }
    counts
}

fn ids(index: &PatternIndex, query: PatternQuery) -> Vec<String> {
    index.patterns(query, &Cancel::default()).iter().map(|it| it.id()).collect()
}

const QUERIES: [(usize, usize, bool); 7] =
    [(2, 10, true), (2, 4, true), (3, 10, true), (1, 6, true), (2, 10, false), (3, 3, false), (1, 5, false)];

#[test]
fn patterns_equal_brute_force_through_random_histories() {
    for seed in 0..12 {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let labels = [&b"a"[..], b"aab", b"aabbcd", b"abcdefg"][seed as usize % 4];
        let (mut index, mut estate, mut oracle) = (PatternIndex::default(), BTreeMap::new(), BruteForce::default());
        for turn in 0..50 {
            let name: u32 = rng.random_range(0..14);
            if rng.random_ratio(1, 5) {
                index.remove(&name.to_string());
                estate.remove(&name);
            } else {
                let sketch = random_sketch(rng, labels, &estate);
                index.insert(name.to_string().into(), PatternEntry::new(&flow(&sketch)));
                estate.insert(name, sketch);
            }
            let (min_support, max_steps, closed_only) = QUERIES[rng.random_range(0..QUERIES.len())];
            let query = PatternQuery { min_support, max_steps, closed_only, ..PatternQuery::default() };
            assert_eq!(counts(&index, &estate, query), oracle.mine(&estate, query), "seed {seed}, turn {turn}");
            let afresh = fill(&Lifter::default(), estate.values().rev().map(flow));
            assert_eq!(ids(&index, query), ids(&afresh, query), "seed {seed}, turn {turn}");
        }
    }
}

fn random_estate() -> BTreeMap<u32, Sketch> {
    let (rng, mut estate) = (&mut ChaCha8Rng::seed_from_u64(1), BTreeMap::new());
    for name in 0..40 {
        estate.insert(name, random_sketch(rng, b"aab", &estate));
    }
    estate
}

/// Checks that what is listed is right, and that whatever is missing is within the stated bounds.
#[track_caller]
fn check_bounds(index: &PatternIndex, estate: &BTreeMap<u32, Sketch>, query: PatternQuery, oracle: &mut BruteForce) {
    let (all, found) = (oracle.mine(estate, query), counts(index, estate, query));
    assert!(found.iter().all(|(pattern, count)| all.get(pattern) == Some(count)));
    let patterns = index.patterns(query, &Cancel::default());
    let unfinished: Vec<u32> = patterns.unfinished_flows().iter().map(|name| name.parse().unwrap()).collect();
    for (missing, (support, _)) in all.iter().filter(|(pattern, _)| !found.contains_key(pattern)) {
        assert!(*support < patterns.complete_from_support().unwrap());
        assert!(missing.labels.len() > patterns.complete_up_to_steps().unwrap());
        let mut finished = estate.iter().filter(|(name, _)| !unfinished.contains(name));
        assert!(finished.all(|(_, sketch)| !oracle.fragments(&sketch.canonical()).contains(missing)));
    }
}

#[test]
fn a_truncated_answer_is_right_through_writes_and_says_what_may_be_missing() {
    let (rng, oracle) = (&mut ChaCha8Rng::seed_from_u64(2), &mut BruteForce::default());
    let (closed, ample) = (PatternQuery::default(), Budget::default());
    let all = PatternQuery { closed_only: false, min_support: 1, ..closed };
    let cases = [
        (closed, Budget { work: 4_000, ..ample }),
        (closed, Budget { bytes: 2_500, ..ample }),
        (all, Budget { work: 1_500, ..ample }),
        (all, Budget { bytes: 2_500, ..ample }),
    ];
    for (query, budget) in cases {
        let mut estate = random_estate();
        let mut index = fill(&Lifter::default(), estate.values().map(flow));
        index.budget = budget;
        let patterns = index.patterns(query, &Cancel::default());
        assert!(
            patterns.is_truncated() && patterns.iter().len() > 0,
            "{budget:?}, {query:?}: {}",
            patterns.iter().len()
        );
        for _ in 0..12 {
            check_bounds(&index, &estate, query, oracle);
            let (name, sketch) = (rng.random_range(30..60), random_sketch(rng, b"aab", &estate));
            index.insert(name.to_string().into(), PatternEntry::new(&flow(&sketch)));
            estate.insert(name, sketch);
        }
    }
}

#[test]
fn more_effort_completes_an_answer() {
    let mut index = fill(&Lifter::default(), random_estate().values().map(flow));
    index.patterns(PatternQuery { max_steps: 9, ..PatternQuery::default() }, &Cancel::default());
    index.budget.work = index.work() / 2;
    let is_truncated =
        |effort| index.patterns(PatternQuery { effort, ..PatternQuery::default() }, &Cancel::default()).is_truncated();
    assert_eq!([1, PatternQuery::MAX_EFFORT].map(is_truncated), [true, false]);
}

/// Six alike steps with every edge from an earlier to a later one, and one edge turned round.
fn dense(turned: (u32, u32)) -> Flow {
    let edges =
        (0..6).flat_map(|to| (0..to).map(move |from| if (from, to) == turned { (to, from) } else { (from, to) }));
    flow(&sketch("zzzzzz", edges))
}

#[test]
fn dense_near_copies_use_up_the_budget_only_for_themselves() {
    let ordinary = || ["abcdefghij", "abcdefghik", "cdexy"].map(|it| flow(&chain(it)));
    let expected = ids(&fill(&Lifter::default(), ordinary()), PatternQuery::default());
    let mut index = fill(&Lifter::default(), ordinary().into_iter().chain([(0, 4), (2, 5), (1, 3)].map(dense)));
    index.budget.work = 1_000_000;
    let (patterns, found) =
        (index.patterns(PatternQuery::default(), &Cancel::default()), ids(&index, PatternQuery::default()));
    assert!(expected.iter().all(|id| found.contains(id)));
    assert!(patterns.unfinished_flows().iter().map(|name| &name[..]).eq(["3", "4", "5"]));
    let most_edges = patterns.iter().map(|pattern| pattern.edge_count()).max();
    assert!(most_edges > Some(9), "what the dense flows share shows too, not {most_edges:?}");

    let spent = index.work();
    index.insert("6".into(), PatternEntry::new(&flow(&chain("exyw"))));
    assert_eq!(ids(&index, PatternQuery::default()).len(), found.len() + 1);
    assert!(index.work() - spent < 1000, "a write elsewhere does not try them again");
    ["3", "4"].into_iter().for_each(|name| index.remove(name));
    assert!(!index.patterns(PatternQuery::default(), &Cancel::default()).is_truncated());
}

/// Forty alike steps between a hub and a sink, each with a tail of its own.
#[test]
fn all_patterns_of_a_hub_with_alike_neighbours_are_listed() {
    let hub = |last: char| {
        let tails: String = ('α'..).skip(usize::from(last == 'y') * 40).take(40).collect();
        let edges = (2..42).flat_map(|branch| [(0, branch), (branch, 1), (branch, branch + 40)]);
        flow(&sketch(&format!("hs{}{tails}", "a".repeat(40)), edges))
    };
    let index = fill(&Lifter::default(), [hub('x'), hub('y')]);
    let patterns = index.patterns(PatternQuery { closed_only: false, ..PatternQuery::default() }, &Cancel::default());
    // Nine fans at each end, and each way to share up to eight steps between the fans with one in both at least.
    assert_eq!((patterns.is_truncated(), patterns.iter().len()), (false, 9 + 9 + 120));
}

/// Larger flows and fewer labels than brute force can take, so that families are intersected and embeddings unlisted.
#[test]
fn the_closed_patterns_are_those_that_no_listed_pattern_absorbs() {
    for seed in 0..16 {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let alphabet = [&b"ab"[..], b"abcd", b"abcdefghijkl"][seed as usize % 3];
        let labels: String = (0..12).map(|_| char::from(alphabet[rng.random_range(0..alphabet.len())])).collect();
        let tree: Vec<_> = (1..12).map(|to| (rng.random_range(0..to).min(rng.random_range(0..to)), to)).collect();
        let model = sketch(&labels, tree.into_iter().chain([(10, 11)]));
        let near_copy = |_| {
            let mut sketch = model.clone();
            sketch.labels[rng.random_range(0..12)] = char::from(rng.random_range(b'a'..=b'z'));
            flow(&sketch)
        };
        let index = fill(&Lifter::default(), (0..3).map(near_copy));
        let query = PatternQuery { max_steps: 12, ..PatternQuery::default() };
        let all = index.patterns(PatternQuery { closed_only: false, ..query }, &Cancel::default());
        let mut supports: BTreeMap<Sketch, usize> =
            all.iter().map(|it| (form(&it).canonical(), it.support())).collect();
        assert_eq!(supports.len(), all.iter().len(), "seed {seed}");
        for (whole, support) in supports.clone() {
            for part in (0..whole.edges.len()).map(|edge| without(&whole, edge)) {
                if supports.get(&part) == Some(&support) {
                    supports.remove(&part);
                }
            }
        }
        let closed = index.patterns(query, &Cancel::default());
        assert_eq!(supports, closed.iter().map(|it| (form(&it).canonical(), it.support())).collect(), "seed {seed}");
    }
}

/// Less one edge, and the step that this leaves alone.
fn without(sketch: &Sketch, edge: usize) -> Sketch {
    let mut edges = sketch.edges.clone();
    edges.remove(edge);
    let kept: Vec<u32> = BTreeSet::from_iter(edges.iter().flat_map(|it| [it.0, it.1])).into_iter().collect();
    let place = |vertex| kept.partition_point(|it| *it < vertex) as u32;
    let edges = edges.iter().map(|&(from, to, label)| (place(from), place(to), label)).collect();
    Graph { labels: kept.iter().map(|&it| sketch.labels[it as usize]).collect(), edges }.canonical()
}

#[test]
fn a_cancelled_answer_is_truncated_and_is_not_kept() {
    let index = fill(&Lifter::default(), random_estate().values().map(flow));
    let cancelled = Cancel::default();
    cancelled.cancel();
    assert!(index.patterns(PatternQuery::default(), &cancelled).is_truncated());
    assert!(!index.patterns(PatternQuery::default(), &Cancel::default()).is_truncated());
}
