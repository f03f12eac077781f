//! How flows depend on one another: waves, twins and variables.

use expect_test::expect;
use rand::{Rng, SeedableRng};

use super::*;

/// Up to nine flows, `f0` and so on, that call one another and share nine tables.
pub(super) fn random_sketches(random: &mut impl Rng) -> Vec<String> {
    let count = random.random_range(2..10);
    let mut word = || match random.random_range(0..5) {
        0 => format!("!f{}", random.random_range(0..count)),
        kind => format!("{}t{}", if kind < 3 { '<' } else { '>' }, random.random_range(0..9)),
    };
    (0..count).map(|_| [word(), word(), word()].join(" ")).collect()
}

#[test]
fn flows_that_need_one_another_move_together() {
    let findings = of_sketches(&[
        ("*job", ">$day !stage !a !b !mart"),
        ("stage", "<$day <source <staged >staged"),
        ("a", "<staged <y >x"),
        ("b", "<x >y"),
        ("mart", "<y >mart"),
        ("old", "<mart >unread"),
        ("test", ">staged"),
    ]);
    let lines = findings.waves.iter().map(|it| format!("{} {} {:?} {:?}\n", it.wave, it.flow, it.cycle, it.after));
    expect![[r#"
        1 stage None None
        2 a Some(1) Some("stage, which writes staged (db)")
        2 b Some(1) Some("stage, which writes staged (db)")
        3 mart None Some("b, which writes y (db)")
        4 job None Some("mart, which it calls")
    "#]]
    .assert_eq(&lines.collect::<String>());
}

#[test]
fn each_flow_is_in_the_first_wave_after_all_that_it_needs() {
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(2);
    for _ in 0..60 {
        let flows = random_sketches(&mut random);
        let findings =
            assess(&estate(flows.iter().enumerate().map(|(at, words)| (format!("*f{at}"), sketched(words)))));
        let place = |at: usize| findings.waves.iter().find(|it| *it.flow == format!("f{at}")).unwrap();
        let all = || 0..flows.len();
        let needs = |at: usize, other: usize| {
            let keeps =
                |flow: usize, word: &str| flows[flow].contains(word) && flows[flow].contains(&word.replace('<', ">"));
            let is_filled = |word: &str| {
                word.starts_with('<')
                    && flows[other].contains(&word.replace('<', ">"))
                    && !(keeps(at, word) && keeps(other, word))
            };
            at != other && flows[at].split(' ').any(|word| word == format!("!f{other}") || is_filled(word))
        };
        let mut reaches: Vec<Vec<_>> =
            all().map(|at| all().map(|other| at == other || needs(at, other)).collect()).collect();
        for (via, at, other) in all().flat_map(|via| all().flat_map(move |at| all().map(move |other| (via, at, other))))
        {
            reaches[at][other] |= reaches[at][via] && reaches[via][other];
        }
        for at in all() {
            let (cycle, rest): (Vec<_>, Vec<_>) = all().partition(|other| reaches[at][*other] && reaches[*other][at]);
            let before = rest.iter().filter(|other| reaches[at][**other]).map(|other| place(*other).wave).max();
            assert_eq!(place(at).wave, before.unwrap_or(0) + 1, "f{at} in {flows:?}");
            assert_eq!(place(at).cycle.is_some(), cycle.len() > 1, "f{at} in {flows:?}");
            assert!(cycle.iter().all(|other| place(*other).cycle == place(at).cycle));
        }
    }
}

#[test]
fn twins_are_on_opposite_branches_and_fill_one_table() {
    let mut job = sketched("~check !full !changes !other");
    for (to, port) in [(1, "success"), (2, "failure"), (3, "failure")] {
        let edge = braid_schema::Edge::control(braid_schema::StepId(0), braid_schema::StepId(to));
        job.edges.push(braid_schema::Edge { output: Some(port.to_owned()), ..edge });
    }
    let loads = [("full", ">facts"), ("changes", ">facts"), ("other", ">log"), ("always", ">facts >log")];
    let findings =
        assess(&estate(loads.map(|(name, words)| (name, sketched(words))).into_iter().chain([("job", job)])));
    let twins: Vec<_> =
        findings.twins.iter().map(|it| format!("{} {:?} {:?}", it.job, it.flows, it.datasets)).collect();
    assert_eq!(twins, [r#"job ["changes", "full"] ["facts (db)"]"#]);
}

#[test]
fn variables_tie_readers_to_their_setters() {
    let findings =
        of_sketches(&[("set", ">$from >$to >$own <$own"), ("a", "<$from <$to"), ("b", "<$to"), ("test", "<$to")]);
    let shared: Vec<_> =
        findings.variables.iter().map(|it| format!("{:?} {:?} {:?}", it.names, it.setters, it.readers)).collect();
    assert_eq!(shared, [r#"["to", "from"] ["set"] ["a", "b"]"#]);
}
