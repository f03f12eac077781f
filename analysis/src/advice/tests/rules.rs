//! The dependency graph, its checker, and the search against both.

use proptest::prelude::*;

use super::{STEADY, cores, fork, list, optimize, script, times};
use crate::Cancel;
use crate::advice::dependency::Resource::{System, Variable};
use crate::advice::dependency::{Access, Dependencies, Resource};
use crate::advice::parallel::lanes::Room;
use crate::advice::plan::Plan;
use crate::advice::simulation::cores::simulate_plan;
use crate::advice::{BrokenRule, DependencyKind, check_rewrite};

fn access(reads: &[Resource], writes: &[Resource]) -> Access {
    Access { reads: reads.to_vec(), writes: writes.to_vec(), ..Access::default() }
}

fn edges(operators: &[Access]) -> Vec<(usize, usize, DependencyKind)> {
    Dependencies::of(operators).all().map(|it| (it.from, it.to, it.kind)).collect()
}

fn operators(most: usize) -> impl Strategy<Value = Vec<Access>> {
    let some =
        || prop::collection::vec((0..8usize).prop_map(|it| if it < 4 { Variable(it) } else { System(it) }), 0..2);
    let operator =
        (some(), some(), some()).prop_map(|(reads, writes, may_write)| Access { may_write, ..access(&reads, &writes) });
    prop::collection::vec(operator, 1..=most)
}

/// Whether every two operators that use one resource, and not only to read it, stand as they did.
fn keeps_conflicts(operators: &[Access], order: &[usize]) -> bool {
    let written = |at: usize| operators[at].writes.iter().chain(&operators[at].may_write);
    let hits =
        |a: usize, b: usize| written(a).any(|it| operators[b].reads.iter().chain(written(b)).any(|used| used == it));
    order.iter().enumerate().all(|(place, &a)| order[place + 1..].iter().all(|&b| a < b || !(hits(a, b) || hits(b, a))))
}

#[test]
fn a_write_hides_earlier_ones_unless_it_may_not_happen() {
    use DependencyKind::{Anti, Data, Output};
    let [write, read] = [access(&[], &[Variable(0)]), access(&[Variable(0)], &[])];
    let maybe = Access { may_write: vec![Variable(0)], ..Access::default() };
    let sure = [write.clone(), read.clone(), write.clone(), read.clone()];
    assert_eq!(edges(&sure), [(0, 1, Data), (0, 2, Output), (1, 2, Anti), (2, 3, Data)]);
    assert_eq!(edges(&[write, maybe, read]), [(0, 1, Output), (0, 2, Data), (1, 2, Data)]);
}

#[test]
fn each_rule_is_named_when_it_is_broken() {
    let (variable, table) = (&[Variable(0)][..], &[System(0)][..]);
    let swapped = |first, second| Dependencies::of(&[first, second]).check(&list([1, 0]));
    assert_eq!(swapped(access(table, variable), access(variable, &[])), Err(BrokenRule::Interaction(0, 1)));
    assert_eq!(swapped(access(table, &[]), access(&[], table)), Err(BrokenRule::System(0, 1)));
    assert_eq!(swapped(access(variable, &[]), access(&[], variable)), Err(BrokenRule::Anti(0, 1)));
    assert_eq!(swapped(access(&[], variable), access(variable, &[])), Err(BrokenRule::Data(0, 1)));
    assert_eq!(swapped(access(&[], variable), access(&[], variable)), Err(BrokenRule::Data(0, 1)));
    assert_eq!(swapped(access(table, &[]), access(table, &[])), Ok(()));

    let dependencies = Dependencies::of(&[access(variable, &[]), access(&[], variable)]);
    assert_eq!(dependencies.check(&fork([list([0]), list([1])])), Err(BrokenRule::AcrossLanes(0, 1)));
    assert_eq!(dependencies.check(&list([0])), Err(BrokenRule::NotOnce(1)));
    assert_eq!(dependencies.check(&list([0, 0, 1])), Err(BrokenRule::NotOnce(0)));
}

#[test]
fn a_rewrite_keeps_its_writes_and_their_order() {
    let (fill, copy) = ("INSERT INTO item SELECT * FROM staged;", "INSERT INTO report SELECT qty FROM item;");
    let original = script(&[fill, copy].concat());
    let broken = |sql: &[&str]| check_rewrite(&original, &script(&sql.concat())).err().map(|it| it.to_string());
    assert_eq!(broken(&[fill, "INSERT INTO report SELECT qty FROM item WHERE true;"]), None);
    assert!(broken(&[fill]).unwrap().ends_with("does not run exactly once"));
    assert!(broken(&[copy, fill]).unwrap().contains("one external system"));
    let mut unordered = original.clone();
    unordered.edges.retain(|edge| edge.carries_rows());
    assert!(matches!(check_rewrite(&original, &unordered), Err(BrokenRule::AcrossLanes(..))));
}

#[test]
fn the_critical_path_variant_leaves_the_faster_lanes_alone() {
    let dependencies = super::chained(&[&[], &[], &[0, 1], &[], &[], &[3, 4]]);
    let times = times(&[30.0, 30.0, 0.0, 25.0, 25.0, 0.0], 0.0);
    let forks = |plan: &Plan| plan.descendants().filter(|it| matches!(it, Plan::Fork { .. })).count();
    let [all, critical] = [false, true].map(|only| optimize(&times, &dependencies, cores(4), only));
    assert_eq!((forks(&all), times.seconds(&all)), (3, 30.0));
    assert_eq!((forks(&critical), times.seconds(&critical)), (2, 50.0));
}

#[test]
fn lanes_that_share_a_core_are_inflated_but_for_their_waits() {
    let (times, dependencies) = (times(&[100.0; 4], 0.0), super::chained(&[&[], &[], &[], &[]]));
    assert_eq!(times.seconds(&optimize(&times, &dependencies, cores(2), false)), 200.0);
    assert_eq!(times.seconds(&optimize(&times, &dependencies, Room { cores: 2, threads: 4 }, false)), 195.0);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(9), ..ProptestConfig::default() })]

    #[test]
    fn the_checker_accepts_just_the_orders_that_keep_all_conflicts(
        (operators, order) in operators(6).prop_flat_map(|it| (Just(it.clone()), Just(Vec::from_iter(0..it.len())).prop_shuffle())),
    ) {
        prop_assert_eq!(Dependencies::of(&operators).check(&list(order.clone())).is_ok(), keeps_conflicts(&operators, &order));
    }

    #[test]
    fn a_plan_keeps_the_rules_and_takes_what_the_formulas_say(
        operators in operators(24),
        seconds in prop::collection::vec(0.0..100.0, 24),
        count in 1..6usize,
        start in 0.0..3.0,
        critical_path_only in any::<bool>(),
    ) {
        let (dependencies, times) = (Dependencies::of(&operators), times(&seconds[..operators.len()], start));
        let plan = optimize(&times, &dependencies, cores(count), critical_path_only);
        prop_assert_eq!(dependencies.check(&plan), Ok(()));
        prop_assert!(keeps_conflicts(&operators, &Vec::from_iter(plan.tasks())));

        let (serial, planned) = (times.seconds(&list(0..operators.len())), times.seconds(&plan));
        prop_assert!(serial / count as f64 - 1e-9 <= planned && planned <= serial + 1e-9);
        prop_assert!(times.chart(&plan).1.iter().all(|place| place.lane < count));
        let trial = crate::advice::simulation::Trial { count: 1, ..STEADY };
        let simulated = simulate_plan((&plan, &times), &dependencies, count, &trial, &Cancel::default());
        prop_assert_eq!(simulated.broken_dependencies, 0);
        prop_assert!((simulated.seconds.max - planned).abs() < 1e-6, "{simulated:?} against {planned}");
    }

    /// Dealing the longest first is known to be within a third of the best.
    #[test]
    fn independent_tasks_come_close_to_the_best_of_all_assignments(
        seconds in prop::collection::vec(1.0..100.0, 2..7),
        count in 2..4usize,
    ) {
        let longest = |choice: usize| {
            let mut sums = vec![0.0; count];
            seconds.iter().zip(0..).for_each(|(time, task)| sums[choice / count.pow(task) % count] += time);
            sums.into_iter().fold(0.0, f64::max)
        };
        let best = (0..count.pow(seconds.len() as u32)).map(longest).fold(f64::INFINITY, f64::min);
        let (times, dependencies) = (times(&seconds, 0.0), Dependencies::of(&vec![Access::default(); seconds.len()]));
        let found = times.seconds(&optimize(&times, &dependencies, cores(count), false));
        prop_assert!(best - 1e-9 <= found && found <= best * 4.0 / 3.0);
    }
}
