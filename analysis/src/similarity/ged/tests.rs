//! Every algorithm against brute force, and on graphs that are too large or too hard for it.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

const ALGORITHMS: [Algorithm; 5] =
    [Algorithm::Auto, Algorithm::Hungarian, Algorithm::AStar, Algorithm::AStarTop, Algorithm::AStarCut];

/// Costs that are neither symmetric nor a metric, for nodes 0 to 3.
#[derive(Debug)]
struct Tabled {
    nodes: [u32; 4],
    substitutions: [[u32; 4]; 4],
    edge: u32,
    edge_substitution: u32,
    groups: u8,
}

impl Costs<u8> for Tabled {
    fn node(&self, node: &u8) -> u32 {
        self.nodes[usize::from(*node)]
    }

    fn node_substitution(&self, here: &u8, there: &u8) -> u32 {
        self.substitutions[usize::from(*here)][usize::from(*there)]
    }

    fn edge(&self) -> u32 {
        self.edge
    }

    fn edge_substitution(&self) -> u32 {
        self.edge_substitution
    }

    fn group(&self, node: &u8) -> u64 {
        u64::from(node % self.groups)
    }
}

fn unit_costs() -> Tabled {
    let substitutions = std::array::from_fn(|a| std::array::from_fn(|b| u32::from(a != b)));
    Tabled { nodes: [1; 4], substitutions, edge: 1, edge_substitution: 1, groups: 1 }
}

fn random_case(seed: u64, most_nodes: u32) -> (Graph<u8>, Graph<u8>, Tabled) {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let (directed, kinds, labels) = (rng.random_bool(0.7), rng.random_range(1..=4), rng.random_range(1..=3));
    let [here, there] = [(); 2].map(|()| {
        let size = rng.random_range(0..=most_nodes);
        let edges = (0..rng.random_range(0..=2 * size)).map(|_| Edge {
            from: rng.random_range(0..size),
            to: rng.random_range(0..size),
            label: rng.random_range(0..labels),
        });
        Graph { edges: edges.collect(), nodes: (0..size).map(|_| rng.random_range(0..kinds)).collect(), directed }
    });
    let costs = Tabled {
        nodes: std::array::from_fn(|_| rng.random_range(0..8)),
        substitutions: std::array::from_fn(|_| std::array::from_fn(|_| rng.random_range(0..12))),
        edge: rng.random_range(0..6),
        edge_substitution: rng.random_range(0..14),
        groups: rng.random_range(1..=2),
    };
    (here, there, if seed.is_multiple_of(4) { unit_costs() } else { costs })
}

/// The cost of the edits that a matching stands for, from the definition.
fn cost(here: &Graph<u8>, there: &Graph<u8>, costs: &Tabled, matches: &[(u32, u32)]) -> u64 {
    let mut total: u32 = here.nodes.iter().chain(&there.nodes).map(|node| costs.node(node)).sum();
    for &(a, b) in matches {
        let (a, b) = (&here.nodes[a as usize], &there.nodes[b as usize]);
        assert_eq!(costs.group(a), costs.group(b));
        total -= (costs.node(a) + costs.node(b)).saturating_sub(costs.node_substitution(a, b));
    }
    let image = |node| matches.iter().find(|pair| pair.0 == node).map(|pair| pair.1);
    let (mut own, mut theirs) = (here.edges.clone(), there.edges.clone());
    for relabelled in [false, true] {
        own.retain(|edge| {
            let ends = (image(edge.from), image(edge.to));
            let found = theirs.iter().position(|it| {
                let lies_on =
                    ends == (Some(it.from), Some(it.to)) || (!here.directed && ends == (Some(it.to), Some(it.from)));
                lies_on && (relabelled || it.label == edge.label)
            });
            total += if relabelled && found.is_some() { costs.edge_substitution.min(2 * costs.edge) } else { 0 };
            found.map(|index| theirs.swap_remove(index)).is_none()
        });
    }
    u64::from(total + costs.edge * (own.len() + theirs.len()) as u32)
}

fn brute_force(here: &Graph<u8>, there: &Graph<u8>, costs: &Tabled, next: u32, matches: &mut Vec<(u32, u32)>) -> u64 {
    let Some(node) = here.nodes.get(next as usize) else { return cost(here, there, costs, matches) };
    let mut least = brute_force(here, there, costs, next + 1, matches);
    for (other, column) in there.nodes.iter().zip(0..) {
        if costs.group(node) == costs.group(other) && matches.iter().all(|pair| pair.1 != column) {
            matches.push((next, column));
            least = least.min(brute_force(here, there, costs, next + 1, matches));
            matches.pop();
        }
    }
    least
}

/// Runs a search and checks what every outcome promises.
fn check(here: &Graph<u8>, there: &Graph<u8>, costs: &Tabled, options: Options, truth: u64) -> Outcome {
    let outcome = edit_distance(here, there, costs, options, &Cancel::default());
    let context = format!("{options:?} {here:?} {there:?} {costs:?} {outcome:?}, truly {truth}");
    let mut columns: Vec<_> = outcome.matches.iter().map(|pair| pair.1).collect();
    columns.sort_unstable();
    assert!(columns.is_sorted_by(|a, b| a < b) && outcome.matches.is_sorted_by(|a, b| a.0 < b.0), "{context}");
    assert_eq!(outcome.distance, cost(here, there, costs, &outcome.matches), "{context}");
    assert!(outcome.lower_bound <= truth && truth <= outcome.distance, "{context}");
    outcome
}

#[test]
fn every_algorithm_agrees_with_brute_force_under_any_budget() {
    for seed in 0..400 {
        let (here, there, costs) = random_case(seed, 6);
        let truth = brute_force(&here, &there, &costs, 0, &mut Vec::new());
        for algorithm in ALGORITHMS {
            let outcome = check(&here, &there, &costs, Options { algorithm, ..Options::default() }, truth);
            if !matches!(algorithm, Algorithm::Hungarian | Algorithm::AStarCut) {
                assert_eq!((outcome.lower_bound, outcome.distance), (truth, truth), "{algorithm:?}, seed {seed}");
            }
            for eighths in 0..8 {
                let budget = outcome.work * eighths / 8;
                check(&here, &there, &costs, Options { algorithm, budget, ..Options::default() }, truth);
            }
        }
    }
}

#[test]
fn auto_agrees_with_astar_and_decides_every_threshold() {
    for seed in 0..200 {
        let (here, there, costs) = random_case(seed, 8);
        let astar = Options { algorithm: Algorithm::AStarTop, budget: u64::MAX, ..Options::default() };
        let Outcome { distance: truth, lower_bound, .. } =
            edit_distance(&here, &there, &costs, astar, &Cancel::default());
        assert_eq!(truth, lower_bound);
        for at_most in [truth / 2, truth.saturating_sub(1), truth, truth + 1, u64::MAX] {
            let outcome = check(&here, &there, &costs, Options { at_most, ..Options::default() }, truth);
            let decided =
                if truth <= at_most { outcome.lower_bound == outcome.distance } else { outcome.lower_bound > at_most };
            assert!(decided, "seed {seed}, at most {at_most}: {outcome:?}");
        }
    }
}

#[test]
fn the_bound_for_hard_pairs_holds_and_is_mostly_tight() {
    let (cases, mut settled) = (300, 0);
    for seed in 0..cases {
        let (here, there, costs) = random_case(seed, 8);
        let truth = edit_distance(&here, &there, &costs, Options::default(), &Cancel::default()).distance;
        let node_gain = |row: u32, column: u32| {
            let (a, b) = (&here.nodes[row as usize], &there.nodes[column as usize]);
            ((costs.node(a) + costs.node(b)).saturating_sub(costs.node_substitution(a, b)).into(), 1)
        };
        let (problem, cancel) = (Problem::new([&here, &there], &costs, &node_gain), Cancel::default());
        let (mut best, mut meter) = (Best::new(&problem, problem.whole), Meter::new(u64::MAX, &cancel));
        let gains = Table::of_node_gains(&problem, &mut meter).unwrap();
        shares::tighten(&problem, &gains, gains.grain(&problem.weights), 0, &mut best, &mut meter);
        assert!((best.gain..=best.limit).contains(&(problem.whole - truth as i64)), "seed {seed}");
        settled += u64::from(best.is_optimal());
    }
    assert!(settled > cases * 3 / 4, "{settled} of {cases}");
}

#[test]
fn a_search_goes_on_after_the_bound_for_hard_pairs() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let [here, there] = [(); 2].map(|()| {
        let parents: Vec<_> = (0..24u32).map(|node| rng.random_range(node.saturating_sub(4)..node.max(1))).collect();
        Graph { nodes: (0..24).map(|_| rng.random_range(0..2)).collect(), ..tree(24, |node| parents[node as usize]) }
    });
    let costs = Tabled { edge: 10, edge_substitution: 20, groups: 2, ..unit_costs() };
    let truth = edit_distance(&there, &here, &costs, Options::default(), &Cancel::default()).distance;
    let outcome = check(&here, &there, &costs, Options::default(), truth);
    assert!(outcome.lower_bound == truth && outcome.work > search::HARD_WORK, "{outcome:?}");
    let nearer = Options { at_most: truth - 1, ..Options::default() };
    assert_eq!(check(&here, &there, &costs, nearer, truth).lower_bound, truth);
}

#[test]
fn costs_too_large_for_a_table_still_give_bounds() {
    let costs = Tabled { nodes: [1 << 26; 4], ..unit_costs() };
    let outcome =
        check(&tree(5, |node| node / 2), &tree(6, |node| node / 2), &costs, Options::default(), (1 << 26) + 1);
    assert_eq!(outcome.matches.len(), 5);
}

fn tree(size: u32, parent: impl Fn(u32) -> u32) -> Graph<u8> {
    let edges = (1..size).map(|to| Edge { from: parent(to), to, label: 0 });
    Graph { nodes: vec![0; size as usize], edges: edges.collect(), directed: true }
}

#[test]
fn wide_fans_of_equal_branches_are_settled() {
    let fan = |branches: u32| tree(1 + 2 * branches, |node| if node % 2 == 1 { 0 } else { node - 1 });
    let outcome = check(&fan(100), &fan(103), &unit_costs(), Options::default(), 12);
    assert_eq!((outcome.lower_bound, outcome.distance), (12, 12));
}

#[test]
fn graphs_too_large_for_a_table_are_still_matched() {
    let chain = |size| tree(size, |node| node - 1);
    for algorithm in ALGORITHMS {
        let options = Options { algorithm, ..Options::default() };
        assert_eq!(edit_distance(&chain(5000), &chain(5001), &unit_costs(), options, &Cancel::default()).distance, 2);
    }
}

#[test]
fn hard_graphs_end_with_the_budget() {
    let (here, there) = (tree(200, |node| node / 2), tree(200, |node| node * 7 % 11 % node));
    for algorithm in ALGORITHMS {
        let options = Options { algorithm, budget: 2_000_000, ..Options::default() };
        let outcome = edit_distance(&here, &there, &unit_costs(), options, &Cancel::default());
        assert!(outcome.work < 2_200_000 && outcome.lower_bound <= outcome.distance, "{algorithm:?}: {outcome:?}");
    }
}

#[test]
fn a_cancelled_search_does_no_work() {
    let cancel = Cancel::default();
    cancel.cancel();
    let (here, there) = (tree(50, |node| node / 2), tree(50, |node| node / 3));
    assert_eq!(edit_distance(&here, &there, &unit_costs(), Options::default(), &cancel).work, 0);
}
