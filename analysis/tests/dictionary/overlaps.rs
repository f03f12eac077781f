//! Matches that nest, overlap or cannot be folded.

use braid_analysis::dictionary::Dictionary;
use expect_test::expect;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{check, flow, list, translate};

const SHARED_SORT: &str =
    "read1 > sort1 > join1; read2 > sort2 > join1; sort2 > join2; read3 > sort3 > project > join2";

#[test]
fn patterns_nest() {
    check(
        "read > sort1 > distinct1 > union > insert; read > sort2 > distinct2 > union",
        expect![[r#"
        replication_3 folded: sort1, distinct1, union, sort2, distinct2
        deduplication_2 folded in replication_3: sort1, distinct1
        deduplication_6 folded in replication_3: sort2, distinct2
    "#]],
    );
}

#[test]
fn the_larger_wins_unless_another_is_preferred() {
    check(
        SHARED_SORT,
        expect![[r#"
        mergeJoin_5 folded: sort2, join2, sort3, project
        mergeJoin_2 lost to mergeJoin_5: sort1, join1, sort2
    "#]],
    );
    expect![[r#"
        mergeJoin_5 lost to mergeJoin_2: sort2, join2, sort3, project
        mergeJoin_2 folded: sort1, join1, sort2
    "#]]
    .assert_eq(&list(Dictionary::built_in(), &flow(SHARED_SORT), &["mergeJoin_2"]));
}

#[test]
fn on_the_same_steps_priority_wins_unless_a_pattern_is_preferred() {
    let chains = "read > filter > UserDefinedFunction > insert@undo.csv; filter > sort > insert";
    check(
        chains,
        expect![[r#"
        compensation_3 folded: UserDefinedFunction, insert@undo.csv
        recoveryPoint_3 lost to compensation_3: UserDefinedFunction, insert@undo.csv
    "#]],
    );
    expect![[r#"
        compensation_3 lost to recoveryPoint_3: UserDefinedFunction, insert@undo.csv
        recoveryPoint_3 noted: UserDefinedFunction, insert@undo.csv
    "#]]
    .assert_eq(&list(Dictionary::built_in(), &flow(chains), &["recoveryPoint"]));
}

#[test]
fn steps_in_two_pools_are_not_folded() {
    let mut flow = flow("read > sort > distinct");
    flow.steps[1].engine = Some("SQL".into());
    expect![[r#"
        deduplication_2 noted: sort, distinct
    "#]]
    .assert_eq(&list(Dictionary::built_in(), &flow, &[]));
}

#[test]
fn sub_processes_do_not_wait_for_each_other() {
    let chains = "sort1 > join1; sort2 > join1; sort3 > join2; sort4 > join2; sort1 > x1 > sort3; sort4 > x2 > sort2";
    check(
        chains,
        expect![[r#"
        mergeJoin_1 folded: sort1, join1, sort2
        mergeJoin_4 noted: sort3, join2, sort4
    "#]],
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn chosen_matches_nest_and_a_loser_can_be_picked(chains in any_chains()) {
        let (flow, dictionary) = (flow(&chains), Dictionary::built_in());
        let matches = translate(dictionary, &flow, &[]).matches;
        for (index, it) in matches.iter().enumerate() {
            for (other_index, other) in matches[..index].iter().enumerate() {
                let shared = it.steps.iter().filter(|step| other.steps.contains(step)).count();
                let agree = shared == 0 || (shared == it.steps.len() && shared < other.steps.len());
                prop_assert!(agree || !(it.is_chosen && other.is_chosen));
                prop_assert!(!it.rivals.contains(&other_index) || (!agree && other.rivals.contains(&index)));
            }
            prop_assert!(it.is_chosen || (!it.rivals.is_empty() && translate(dictionary, &flow, &[&it.id]).matches[index].is_chosen));
        }
    }
}

fn any_chains() -> impl Strategy<Value = String> {
    let kinds = ["sort#", "sort#", "join#", "distinct#", "router#", "union#", "project#", "update#@t", "insert#@t"];
    let steps = prop::collection::vec(prop::sample::select(kinds.to_vec()), 12);
    (steps, prop::collection::vec((0..11usize, 1..4usize), 1..22)).prop_map(|(steps, edges)| {
        let name = |index: usize| steps[index].replace('#', &index.to_string());
        let edge = |&(from, length): &(usize, usize)| format!("{} > {}", name(from), name((from + length).min(11)));
        edges.iter().map(edge).collect::<Vec<_>>().join(";")
    })
}
