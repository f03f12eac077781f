//! The dissertation's examples, with its errata applied. Times are in its own units.

use braid_schema::ColumnId;

use super::{STEADY, chain, chained, cores, fork, list, optimize, times};
use crate::Cancel;
use crate::advice::batching::scheme::{self, Operator, order_attributes};
use crate::advice::batching::*;
use crate::advice::parallel::lanes::{fork_seconds, merge};
use crate::advice::pipeline::grouping::{Search, balance, hand_over, loads, split_evenly};
use crate::advice::pipeline::{Change, Claim, capacity, fill, pipelined_seconds, share_threads};
use crate::advice::simulation::{self, Arrivals, Trial};
use crate::cost::tests::assert_close;

const STEPS: [f64; 6] = [1.0, 4.0, 5.0, 2.0, 3.0, 1.0];
const LOAD: Load = Load { rate: 4.0, partitions: 100.0, latency_limit: 200.0 };

fn attribute(column: u32, distinct: u64) -> Attribute {
    Attribute { column: ColumnId(column), kind: AttributeKind::Value, distinct, is_assumed: false }
}

/// Receive, Assign and Invoke depend on the key alone.
fn lookup_plan() -> BatchCost {
    let operators = [0.01, 0.015, 0.3, 0.055, 0.02, 0.13].into_iter().zip(0..).map(|(seconds, step)| Operator {
        step: braid_schema::StepId(step),
        seconds,
        needs: (step < 3).then(|| [ColumnId(0)].into()),
    });
    scheme::cost(&operators.collect::<Vec<_>>(), &[attribute(0, 100)])
}

#[test]
fn vector_06_the_longest_lane_starts_first() {
    let times = times(&[90.0, 230.0], 3.0);
    assert_close(times.seconds(&fork([list([0]), list([1])])), 236.0);
    let plan = optimize(&times, &chained(&[&[], &[]]), cores(2), false);
    assert_eq!(plan, fork([list([1]), list([0])]));
    assert_close(times.seconds(&plan), 233.0);
}

#[test]
fn vector_07_independent_chains_become_a_fork() {
    let times = times(&[139.0, 40.0, 41.0, 70.0, 70.0, 140.0], 3.0);
    let lanes = fork([list([1, 2]), list([3, 4])]);
    assert_close(times.seconds(&list(0..6)), 500.0);
    assert_close(times.seconds(&lanes), 146.0);
    assert_close(times.seconds(&super::Plan::list([list([0]), lanes, list([5])])), 425.0);
    let plan = optimize(&times, &chained(&[&[], &[0], &[1], &[0], &[3], &[2, 4]]), cores(2), false);
    assert_eq!(plan, super::Plan::list([list([0]), fork([list([3, 4]), list([1, 2])]), list([5])]));
    assert_close(times.seconds(&plan), 422.0);
}

#[test]
fn vector_08_short_lanes_merge() {
    for short in [1.0, 100.0, 144.0] {
        assert_eq!(merge(&[205.0, 230.0, short, 349.0]), [vec![0, 2], vec![1], vec![3]]);
    }
    let plan = optimize(&times(&[205.0, 230.0, 100.0, 349.0], 3.0), &chained(&[&[], &[], &[], &[]]), cores(4), false);
    assert_eq!(plan, fork([list([3]), list([0, 2]), list([1])]));
}

#[test]
fn vector_08_a_merge_that_costs_time_is_refused() {
    assert_eq!(merge(&[100.0, 60.0, 40.0]), [vec![0], vec![1, 2]]);
    assert_close(fork_seconds([100.0, 100.0], 3.0), 106.0);
    let times = times(&[100.0, 60.0, 40.0], 3.0);
    assert_close(times.seconds(&optimize(&times, &chained(&[&[], &[], &[]]), cores(3), false)), 103.0);
}

#[test]
fn vector_12_the_groupings_of_four_operators() {
    for (links, expected) in [(chain(4), [1, 3, 3, 1]), (Vec::new(), [1, 7, 6, 1])] {
        let mut counts = [0; 4];
        Search { times: &[1.0; 4], links: &links }
            .visit(f64::INFINITY, 4, &mut |_, loads| counts[loads.len() - 1] += 1);
        assert_eq!(counts, expected);
    }
}

#[test]
fn vector_13_heuristic_exhaustive_and_fixed_groupings() {
    assert_eq!(loads(&STEPS, &fill(&STEPS, capacity(&STEPS, 2.0))), [5.0, 7.0, 4.0]);
    assert_eq!(Search { times: &STEPS, links: &chain(6) }.fewest(capacity(&STEPS, 2.0)), [0, 0, 1, 2, 2, 2]);
    assert_eq!(loads(&STEPS, &split_evenly(6, 3)), [5.0, 7.0, 4.0]);
    assert_eq!(loads(&STEPS, &hand_over(&STEPS, split_evenly(6, 3))), [5.0, 5.0, 6.0]);
    assert_eq!(loads(&STEPS, &balance(&STEPS, 3)), [5.0, 5.0, 6.0]);
    assert_eq!(fill(&STEPS, capacity(&STEPS, 0.0)).len(), 4);
    assert_eq!(fill(&STEPS, capacity(&STEPS, 11.0)).len(), 1);

    let stalling = [1.0, 2.0, 1.0, 1.0];
    assert_eq!(loads(&stalling, &hand_over(&stalling, split_evenly(4, 3))), [3.0, 1.0, 1.0]);
    assert_eq!(loads(&stalling, &balance(&stalling, 3)), [1.0, 2.0, 2.0]);
}

#[test]
fn vector_14_the_model_bounds_the_simulated_time() {
    let buckets = loads(&STEPS, &fill(&STEPS, capacity(&STEPS, 0.0)));
    assert_eq!(buckets, [5.0, 5.0, 5.0, 1.0]);
    assert_close(pipelined_seconds(&loads(&STEPS, &[6]), 100.0), 1600.0);
    assert_close(pipelined_seconds(&buckets, 100.0), 515.0);
    assert_close(simulation::stages(&buckets, &chain(4), 1, &STEADY, &Cancel::default()).seconds, 511.0);
}

#[test]
fn vector_15_three_plans_share_seven_threads() {
    let plans = [(vec![2.0; 4], 5.0), (vec![4.0, 4.0, 4.0, 5.0], 2.5), (vec![1.0, 4.0, 5.0, 6.0], 7.0)];
    let grants = share_threads(&plans.map(|(times, rate)| Claim { times, rate }), 7, 0.0);
    let found: Vec<_> = grants.iter().map(|it| (it.load, it.quota, it.second_quota, it.sizes.len())).collect();
    assert_eq!(found, [(40.0, 1, Some(2), 2), (42.5, 1, Some(3), 2), (112.0, 3, None, 3)]);
}

#[test]
fn vector_16_changing_the_pipeline_pays() {
    let change = Change::of(&[3.0, 7.0, 5.0, 4.0], 3.0, &[3.0, 3.0, 4.0, 5.0, 4.0], 10.7 * 10.0);
    assert_close(change.flush, 30.0);
    assert_close(change.change, -215.0);
    assert_close(change.net(), -185.0);
    assert!(change.pays());
}

#[test]
fn vector_17_the_attribute_with_fewer_values_goes_on_top() {
    let (customer, price) = (attribute(0, 3), attribute(1, 10));
    let mut scheme = [price, customer];
    let instances = |scheme: &[Attribute]| {
        let mut tree = PartitionTree::default();
        for message in 0..30 {
            tree.enqueue(&Vec::from_iter(scheme.iter().map(|it| message % it.distinct)), message as usize);
        }
        std::iter::from_fn(|| tree.dequeue(usize::MAX)).count()
    };
    assert_eq!((partitions(&scheme), instances(&scheme)), (40.0, 10));
    order_attributes(&mut scheme);
    assert_eq!((scheme, partitions(&scheme), instances(&scheme)), ([customer, price], 33.0, 3));
}

#[test]
fn vector_18_the_time_for_each_message_falls_with_the_size() {
    let cost = lookup_plan();
    assert_close(cost.shared, 0.325);
    assert_close(cost.each, 0.205);
    for (size, each) in [(1.0, 0.53), (10.0, 0.2375), (100.0, 0.20825)] {
        assert_close(cost.seconds(size) / size, each);
    }
}

#[test]
fn vector_19_the_smallest_and_largest_waiting_time() {
    let pace = lookup_plan().pace(&LOAD, Goal::LeastLatency);
    assert_eq!(pace.verdict, Verdict::Feasible);
    assert_close(pace.wait, 1.80556);
    assert_close(pace.size, 7.2222);
    assert_close(pace.latency.unwrap(), 182.361);
    assert_close(lookup_plan().pace(&LOAD, Goal::LeastWork).wait, 1.98051);
}

#[test]
fn vector_19_few_simulated_messages_are_late() {
    let (cost, trial) = (lookup_plan(), Trial { count: 100_000, ..STEADY });
    let pace = cost.pace(&LOAD, Goal::LeastLatency);
    let simulate = |ordered| {
        simulation::batches(
            (&cost, &LOAD, &pace),
            &[100],
            Arrivals { ordered, capacity: 10_000 },
            &trial,
            &Cancel::default(),
        )
    };
    let (free, ordered) = (simulate(false), simulate(true));
    assert!(free.messages == 100_000 && free.late_share < 0.01 && free.out_of_order > 0, "{free:?}");
    assert!((free.mean_size - pace.size).abs() < 0.1, "{free:?}");
    assert_eq!((ordered.messages, ordered.out_of_order), (100_000, 0));
    assert_eq!(ordered.latency.max, free.latency.max, "one that overtakes waits no longer than those that it passed");
}

#[test]
fn vector_20_a_thousand_messages() {
    let totals = lookup_plan().totals(&lookup_plan().pace(&LOAD, Goal::LeastLatency), 1000.0);
    assert_eq!(totals.batches, 139.0);
    assert_close(totals.work, 250.972);
    assert_close(totals.elapsed, 252.778);
    assert_close(totals.unbatched_work, 530.0);
}

#[test]
fn vector_21_overload_limits_the_batches() {
    let (cost, load) = (lookup_plan(), Load { rate: 10.0, ..LOAD });
    assert_close(cost.smallest_wait(load.rate), -0.309524);
    assert_close(cost.largest_size(&load), 8.074);
    let pace = cost.pace(&load, Goal::LeastLatency);
    assert_eq!((pace.verdict, pace.size_limit, pace.latency), (Verdict::Overloaded, Some(8), None));
    assert_close(pace.wait, 1.965);
    assert_eq!(cost.pace(&Load { latency_limit: 50.0, ..load }, Goal::LeastLatency).verdict, Verdict::Infeasible);
}
