//! The routes of small graphs, and the rules that any layout keeps.

use expect_test::{Expect, expect};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

fn graph(nodes: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> Graph {
    let node = Node { size: Size { width: 40, height: 40 }, pointed: true, ..Node::default() };
    let edges = edges.into_iter().map(|(from, to)| Edge { from, to, ..Edge::default() }).collect();
    Graph { nodes: vec![node; nodes], edges }
}

fn check(graph: &Graph, expected: Expect) {
    let layout = arrange(graph).unwrap();
    assert_sound(graph, &layout);
    let line = |(edge, route): (&Edge, &Route)| {
        let points: Vec<_> = route.points.iter().map(|point| format!("{},{}", point.x, point.y)).collect();
        format!("{}>{}: {}\n", edge.from, edge.to, points.join(" "))
    };
    expected.assert_eq(&graph.edges.iter().zip(&layout.edges).map(line).collect::<String>());
}

#[test]
fn a_chain_is_straight() {
    check(
        &graph(3, [(0, 1), (1, 2)]),
        expect![[r#"
        0>1: 60,50 96,50
        1>2: 136,50 172,50
    "#]],
    );
}

#[test]
fn a_side_branch_uses_the_tips_and_leaves_the_longer_one_straight() {
    check(
        &graph(5, [(0, 1), (1, 4), (0, 2), (2, 3), (3, 4)]),
        expect![[r#"
        0>1: 40,100 40,50 96,50
        1>4: 136,50 268,50 268,100
        0>2: 60,120 96,120
        2>3: 136,120 172,120
        3>4: 212,120 248,120
    "#]],
    );
}

#[test]
fn a_loop_returns_underneath() {
    check(
        &graph(5, [(0, 1), (1, 2), (2, 3), (3, 4), (3, 1)]),
        expect![[r#"
        0>1: 60,50 96,50
        1>2: 136,50 172,50
        2>3: 212,50 248,50
        3>4: 288,50 324,50
        3>1: 268,70 268,100 116,100 116,70
    "#]],
    );
}

#[test]
fn edges_that_swap_rows_do_not_share_a_line() {
    let mut graph = graph(4, [(0, 2), (0, 3), (1, 2), (1, 3)]);
    graph.nodes.iter_mut().for_each(|node| node.pointed = false);
    check(
        &graph,
        expect![[r#"
        0>2: 60,50 132,50
        0>3: 60,50 78,50 78,85 102,85 102,120 132,120
        1>2: 60,120 90,120 90,50 132,50
        1>3: 60,120 132,120
    "#]],
    );
}

#[test]
fn a_fan_along_a_chain_costs_one_line() {
    let count = 2_000;
    let mut graph = graph(count, (1..count).map(|to| (to - 1, to)).chain((2..count).map(|to| (0, to))));
    graph.edges[count - 1..].iter_mut().for_each(|edge| edge.loose = true);
    let grid = grid::Grid::new(&graph, &rank::rank(&graph)).unwrap();
    assert_eq!(grid.vertices.len(), 2 * count - 2);
    assert!(arrange(&graph).unwrap().size.height < 200);
}

#[test]
fn too_many_long_edges_are_refused() {
    let count = 2_000;
    let graph = graph(count, (1..count).map(|to| (to - 1, to)).chain((0..count / 2).map(|it| (it, count - 1 - it))));
    assert_eq!(arrange(&graph), Err(LayoutError::TooLarge));
}

#[test]
fn an_edge_to_nowhere_is_refused() {
    assert_eq!(arrange(&graph(1, [(0, 1)])), Err(LayoutError::UnknownNode { edge: 0 }));
}

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_graph_is_laid_out_soundly(graph in any_graph()) {
        let layout = arrange(&graph).unwrap();
        assert_sound(&graph, &layout);
        assert_eq!(layout, arrange(&graph).unwrap());
    }

    #[test]
    fn a_tree_has_no_crossing(parents in prop::collection::vec(any::<prop::sample::Index>(), 0..40), inwards: bool) {
        let edges = parents.iter().zip(1..).map(|(parent, child)| (parent.index(child), child));
        let graph = graph(parents.len() + 1, edges.map(|(a, b)| if inwards { (b, a) } else { (a, b) }));
        let layout = arrange(&graph).unwrap();
        for_unrelated_lines(&graph, &layout, |a, b| assert!(!overlap(&a, &b), "{a:?} crosses {b:?}"));
    }
}

fn any_graph() -> impl Strategy<Value = Graph> {
    let size = || (10..150i64, 10..90i64).prop_map(|(width, height)| Size { width, height });
    let rare = || prop::bool::weighted(0.15);
    let room = move || prop::option::weighted(0.2, size()).prop_map(Option::unwrap_or_default);
    let node = (size(), room(), room(), any::<bool>(), rare(), 0..3usize).prop_map(
        |(size, above, below, pointed, foot, band)| {
            let foot = foot.then_some(Point { x: size.width / 4, y: size.height - size.height / 2 + below.height });
            Node { size, above, below, pointed, foot, band }
        },
    );
    let edge = (0..1000usize, 0..1000usize, prop::option::weighted(0.2, size()), any::<bool>(), rare(), rare())
        .prop_map(|(from, to, label, from_foot, back, loose)| Edge { from, to, label, from_foot, back, loose });
    (prop::collection::vec(node, 1..20), prop::collection::vec(edge, 0..30), 1..4usize).prop_map(
        |(mut nodes, mut edges, bands)| {
            nodes.iter_mut().for_each(|node| node.band %= bands);
            edges.iter_mut().for_each(|edge| (edge.from, edge.to) = (edge.from % nodes.len(), edge.to % nodes.len()));
            Graph { nodes, edges }
        },
    )
}

fn assert_sound(graph: &Graph, layout: &Layout) {
    let whole = Rect { x: 0, y: 0, width: layout.size.width, height: layout.size.height };
    let numbers: std::collections::BTreeSet<_> = graph.nodes.iter().map(|node| node.band).collect();
    let mut solids: Vec<Rect> = layout.edges.iter().filter_map(|route| route.label).collect();
    for (node, shape) in graph.nodes.iter().zip(&layout.nodes) {
        let band = layout.bands[numbers.range(..node.band).count()];
        for part in [*shape, shape.above(node.above), shape.below(node.below)].into_iter().filter(|it| it.height > 0) {
            assert!(contains(&band, &part), "{part:?} leaves its band");
            solids.push(part);
        }
    }
    for (index, solid) in solids.iter().enumerate() {
        assert!(contains(&whole, solid), "{solid:?} leaves the picture");
        assert!(solids[..index].iter().all(|other| !overlap(solid, other)), "{solid:?} overlaps something");
    }
    for (edge, route) in graph.edges.iter().zip(&layout.edges) {
        let (from, to) = (layout.nodes[edge.from], layout.nodes[edge.to]);
        let (first, last) = (route.points[0], route.points[route.points.len() - 1]);
        match graph.nodes[edge.from].foot.filter(|_| edge.from_foot) {
            Some(foot) => assert_eq!(first, Point { x: from.centre().x + foot.x, y: from.centre().y + foot.y }),
            None => assert!(contains(&from, &between(first, first)), "{edge:?} starts away from its node"),
        }
        assert!(contains(&to, &between(last, last)), "{edge:?} ends away from its node");
        for line in lines(route) {
            assert!((line.width == 0) != (line.height == 0), "{edge:?} has a slanted or empty line");
            assert!(contains(&whole, &line), "{edge:?} leaves the picture");
            assert!(solids.iter().all(|solid| !overlap(solid, &line)), "{edge:?} runs through something");
        }
        assert_eq!(route.label.is_some(), edge.label.is_some());
        if let Some(label) = route.label {
            let under = Rect { height: label.height + 10, ..label };
            assert!(lines(route).any(|line| overlap(&under, &line)), "{edge:?} is away from its label");
        }
    }
    for_unrelated_lines(graph, layout, |a, b| {
        let shared = (a.right().min(b.right()) - a.x.max(b.x), a.bottom().min(b.bottom()) - a.y.max(b.y));
        assert!(!matches!(shared, (0, 1..) | (1.., 0)), "{a:?} runs along {b:?}");
    });
}

/// Visits each pair of lines of edges that have neither their source nor their target in common.
fn for_unrelated_lines(graph: &Graph, layout: &Layout, visit: impl Fn(Rect, Rect)) {
    let edges: Vec<_> = graph.edges.iter().zip(&layout.edges).collect();
    for (index, (edge, route)) in edges.iter().enumerate() {
        for (_, other) in edges[..index].iter().filter(|(other, _)| other.from != edge.from && other.to != edge.to) {
            lines(route).for_each(|a| lines(other).for_each(|b| visit(a, b)));
        }
    }
}

fn lines(route: &Route) -> impl Iterator<Item = Rect> {
    route.points.windows(2).map(|pair| between(pair[0], pair[1]))
}

fn between(a: Point, b: Point) -> Rect {
    Rect { x: a.x.min(b.x), y: a.y.min(b.y), width: (a.x - b.x).abs(), height: (a.y - b.y).abs() }
}

fn overlap(a: &Rect, b: &Rect) -> bool {
    a.x < b.right() && b.x < a.right() && a.y < b.bottom() && b.y < a.bottom()
}

fn contains(outer: &Rect, inner: &Rect) -> bool {
    outer.x <= inner.x && outer.y <= inner.y && inner.right() <= outer.right() && inner.bottom() <= outer.bottom()
}
