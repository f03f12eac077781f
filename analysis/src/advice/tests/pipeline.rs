//! Full vectorization, and stage groups against brute force.

use braid_schema::Flow;
use expect_test::{Expect, expect};
use proptest::prelude::*;

use super::{STEADY, advise, chain, job, script, scripts};
use crate::Cancel;
use crate::advice::Subject;
use crate::advice::pipeline::grouping::{Search, balance, loads};
use crate::advice::pipeline::*;
use crate::advice::simulation::{self, Trial};

const CALLEES: [(&str, &str); 3] =
    [("a", "INSERT INTO t SELECT 1"), ("also_a", "INSERT INTO t SELECT 2"), ("b", "INSERT INTO u SELECT 1")];

/// Every step takes a second. A line is an operator with its queues, of which those with `~` carry only ids.
#[track_caller]
fn check(flow: &Flow, added_seconds: f64, expected: Expect) {
    let lines = advise(
        flow,
        &scripts(&CALLEES),
        |_| 1.0,
        |subject| match vectorize(subject, added_seconds, &Cancel::default()) {
            Err(why) => vec![why],
            Ok(Vectorized { network, ties, .. }) => {
                let line = |(operator, number): (&Operator, usize)| {
                    let queues = network.queues.iter().filter(|queue| queue.to == number);
                    let queues: String =
                        queues.map(|it| format!(" {}{}", if it.is_token { "~" } else { "<" }, it.from)).collect();
                    format!("{number} {:?} {}{queues}", operator.kind, operator.name)
                };
                network.operators.iter().zip(0..).map(line).chain(ties).collect()
            }
        },
    );
    expected.assert_eq(&lines.join("\n"));
}

/// Whatever the flow, all messages get through its stages, in order and no later than the model says.
pub(super) fn check_any(subject: Subject<'_>) {
    let Ok(Vectorized { network, .. }) = vectorize(subject, 0.1, &Cancel::default()) else { return };
    assert!(network.queues.iter().all(|queue| queue.from < queue.to));
    for (threads, is_exhaustive) in [(None, false), (Some(2), false), (Some(2), true)] {
        let pipeline = network.group(&Options { threads, slack: 0.0, is_exhaustive });
        let simulated = pipeline.simulate(100, &STEADY, &Cancel::default());
        assert_eq!((simulated.messages, simulated.out_of_order), (100, 0));
        assert!(simulated.seconds <= pipelined_seconds(&pipeline.times(), 100.0) + 1e-6);
        assert!(threads.is_none_or(|threads| pipeline.stages.len() <= threads));
    }
}

fn self_join() -> Flow {
    script(
        "WITH o AS (SELECT * FROM orders) INSERT INTO t SELECT * FROM o WHERE day = 1 UNION ALL SELECT * FROM o WHERE day = 2",
    )
}

#[test]
fn a_result_with_two_readers_is_copied() {
    check(
        &self_join(),
        0.1,
        expect![[r#"
        0 Steps read orders (line 1)
        1 Copy read orders (line 1) <0
        2 Steps filter (line 1) <1
        3 Steps derive (line 1) <1
        4 Steps project (line 1) <3
        5 Steps filter (line 1) <4
        6 Steps union (line 1) <2 <5
        7 Steps write t (line 1) <6"#]],
    );
}

#[test]
fn branches_that_take_less_than_their_copy_stay_together() {
    check(
        &self_join(),
        4.5,
        expect![[r#"
            0 Steps read orders (line 1)
            1 Steps filter (line 1) to filter (line 1) <0
            2 Steps union (line 1) <1
            3 Steps write t (line 1) <2
            the steps from "filter (line 1)" to "filter (line 1)" stay together: a Copy, And or Xor would take longer than they do"#]],
    );
}

#[test]
fn paths_end_in_a_xor_and_a_second_write_waits_in_an_and() {
    check(
        &job("start>if if:yes>a if:no>b a>opaque b>opaque"),
        0.1,
        expect![[r#"
        0 Steps start
        1 Steps if ~0
        2 Steps a ~1
        3 Steps b ~1
        4 Xor if ~2 ~3 ~1
        5 Steps opaque <4"#]],
    );
    check(
        &job("start>a start>also_a"),
        0.1,
        expect![[r#"
        0 Steps start
        1 Steps a ~0
        2 And also_a ~0 ~1
        3 Steps also_a <2"#]],
    );
}

#[test]
fn a_foreach_is_split_and_a_while_loop_is_not() {
    check(
        &job("start>item item>a a<item"),
        0.1,
        expect![[r#"
            0 Steps start
            1 Split item ~0
            2 Steps item <1
            3 Steps a ~2
            4 UnionAll a <3"#]],
    );
    check(
        &job("start>if if:yes>a a<if"),
        0.1,
        expect![[r#"
        0 Steps start
        1 Steps if to a ~0
        the steps from "if" to "a" stay together: they are a loop"#]],
    );
}

#[test]
fn runs_that_read_what_the_last_one_wrote_cannot_overlap() {
    check(
        &script("INSERT INTO orders SELECT * FROM orders WHERE day = 1"),
        0.1,
        expect![[
            r#"the steps from "read orders (line 1)" to "write orders (line 1)" stay together: a message must be done with orders before the next uses it"#
        ]],
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: prop::test_runner::RngSeed::Fixed(9), ..ProptestConfig::default() })]

    #[test]
    fn chains_are_grouped_as_well_as_brute_force_can(
        times in prop::collection::vec((1..20).prop_map(f64::from), 1..8),
        slack in 0.0..10.0,
        count in 1..8usize,
    ) {
        let largest = |loads: Vec<f64>| loads.into_iter().fold(0.0, f64::max);
        let groupings = (0..1usize << (times.len() - 1)).map(|cuts| {
            let mut sums = vec![0.0];
            for (place, time) in times.iter().enumerate() {
                *sums.last_mut().unwrap() += time;
                sums.extend((cuts >> place & 1 == 1).then_some(0.0));
            }
            (sums.len(), largest(sums))
        });
        let (groupings, cap) = (Vec::from_iter(groupings), capacity(&times, slack));
        let fewest = groupings.iter().filter(|it| it.1 <= cap).min_by(|a, b| a.partial_cmp(b).unwrap()).unwrap();
        let fastest = groupings.iter().filter(|it| it.0 <= count).map(|it| it.1).fold(f64::INFINITY, f64::min);
        prop_assert_eq!(fill(&times, cap).len(), fewest.0);
        prop_assert_eq!(largest(loads(&times, &balance(&times, count))), fastest);

        let links = chain(times.len());
        let search = Search { times: &times, links: &links };
        let sums = |buckets: Vec<usize>| loads(&times, &Vec::from_iter(buckets.chunk_by(usize::eq).map(<[_]>::len)));
        prop_assert_eq!(largest(sums(search.fewest(cap))), fewest.1);
        prop_assert_eq!(largest(sums(search.fastest(count))), fastest);
    }

    #[test]
    fn a_chain_takes_its_sum_and_then_its_pace(times in prop::collection::vec(0.0..9.0, 1..6), capacity in 1..4usize) {
        let links = chain(times.len());
        let simulate = |trial| simulation::stages(&times, &links, capacity, &trial, &Cancel::default());
        let expected = times.iter().sum::<f64>() + 99.0 * times.iter().copied().fold(0.0, f64::max);
        prop_assert!((simulate(STEADY).seconds - expected).abs() < 1e-6);
        let varied = simulate(Trial { variation: 1.0, ..STEADY });
        prop_assert!(varied.messages == 100 && varied.out_of_order == 0 && varied.longest_queue <= capacity);
    }

    #[test]
    fn every_plan_gets_a_thread_and_none_is_given_twice(
        plans in prop::collection::vec((prop::collection::vec(0.0..9.0, 1..8), 0.01..99.0), 1..6),
        spare in 0..12usize,
    ) {
        let claims = Vec::from_iter(plans.into_iter().map(|(times, rate)| Claim { times, rate }));
        let grants = share_threads(&claims, claims.len() + spare, 0.0);
        prop_assert!(grants.iter().map(|grant| grant.sizes.len()).sum::<usize>() <= claims.len() + spare);
        prop_assert!(grants.iter().zip(&claims).all(|(grant, claim)| grant.sizes.iter().sum::<usize>() == claim.times.len()));
    }
}
