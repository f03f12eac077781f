//! Small estates and their clusters, and random histories against a fresh build.

use braid_schema::{Edge, Flow, Opaque, Operation, Step, StepId};
use expect_test::{Expect, expect};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::similarity::Mode;
use crate::similarity::fixtures::{BASE, report, statement};

type Estate = BTreeMap<String, Flow>;

fn build(estate: &Estate, mode: Mode) -> Duplicates {
    let mut duplicates = Duplicates::default();
    estate.iter().for_each(|(name, flow)| duplicates.insert(name.as_str().into(), Profile::of(flow, mode)));
    duplicates.settle(&Cancel::default());
    duplicates
}

fn check(mode: Mode, flows: impl IntoIterator<Item = (impl Into<String>, Flow)>, expect: Expect) {
    let estate: Estate = flows.into_iter().map(|(name, flow)| (name.into(), flow)).collect();
    let duplicates = build(&estate, mode);
    let mut text = String::new();
    for template in duplicates.templates() {
        text += &format!("template in {:?} of {} flows\n", template.folder, template.flows.len());
        let steps = template.steps(&estate[&*template.example]);
        text.extend(steps.iter().map(|step| format!("  {} {}\n", step.label, step.summary).replace(" \n", "\n")));
    }
    for Cluster { kind, members } in duplicates.clusters(Scope::default(), &Cancel::default()).clusters {
        let names: Vec<_> = members.iter().map(|member| &*member.name).collect();
        text += &format!("{kind:?}: {}\n", names.join(", "));
        let table = parameters(&names.iter().map(|name| &estate[*name]).collect::<Vec<_>>(), mode);
        assert_eq!(table.is_none(), kind == ClusterKind::Near);
        for Parameter { places, values } in table.unwrap_or_default() {
            text += &format!("  {}: {}\n", places.join(", "), values.join(" | "));
        }
    }
    expect.assert_eq(&text);
}

/// Opaque steps known only by their labels, each feeding the next.
fn chain(labels: impl IntoIterator<Item = impl ToString>) -> Flow {
    let mut flow = Flow::default();
    for label in labels {
        let vendor_type = Some(label.to_string());
        let step = flow.add_step(Step { vendor_type, ..Step::new("step", Operation::Opaque(Opaque::default())) });
        flow.edges.extend(step.0.checked_sub(1).map(|from| Edge::data(StepId(from), step, 0)));
    }
    flow
}

/// A script that logs in many steps around one statement.
fn logged(name: &str, work: &str) -> Flow {
    let log = |table| format!("INSERT INTO {table} (job, at, who, state) VALUES ('{name}', now(), user(), 'running');");
    let end =
        |table| format!("UPDATE {table} SET state = 'done', ended = now() WHERE job = '{name}' AND state = 'running';");
    statement(
        &[log("runs"), log("audit"), log("locks"), format!("{work};"), end("runs"), end("audit"), end("locks")]
            .concat(),
    )
}

fn own_work(number: usize) -> String {
    format!("INSERT INTO target_{number} (a_{number}) SELECT b_{number} FROM source_{number}")
}

#[test]
fn copies_are_clustered_by_how_they_differ() {
    let flows = [
        ("a", BASE.to_owned()),
        ("copy of a", BASE.replace("s.net > 5", "5 < s.net")),
        ("other constant", BASE.replace('5', "-7.5")),
        ("other table", BASE.replace("sale", "refund").replace("'x'", "'it''s y'")),
        ("other operator", BASE.replace('+', "*")),
        ("unrelated", "SELECT max(opened) AS latest FROM shop".to_owned()),
    ];
    check(
        Mode::Full,
        flows.map(|(name, query)| (name, report(&query))),
        expect![[r#"
        Exact: a, copy of a
        Parameters: a, copy of a, other constant, other table
          table in "read sale": sale | sale | sale | refund
          condition city <> ? in "filter": 'x' | 'x' | 'x' | 'it''s y'
          condition ? < net in "filter": 5 | 5 | -7.5 | 5
        Near: a, copy of a, other constant, other table, other operator
    "#]],
    );
}

#[test]
fn a_value_that_stands_twice_is_one_parameter() {
    let load = |region: &str, shops: &str| {
        let query = format!("SELECT '{region}' AS region, id FROM shop WHERE city <> '{region}' AND id IN ({shops})");
        (region.to_owned(), report(&query))
    };
    check(
        Mode::Full,
        [load("EU", "1, 2"), load("US", "3, 4, 5")],
        expect![[r#"
        Parameters: EU, US
          condition city <> ? in "filter", expression region = ? in "derive": 'EU' | 'US'
          condition id IN (?) in "filter": 1, 2 | 3, 4, 5
    "#]],
    );
}

#[test]
fn the_one_row_that_differs_has_a_parameter_for_each_value() {
    let load = |rows: &'static str| (rows, statement(&format!("INSERT INTO shop (id, city) VALUES {rows}")));
    let rows = ["(1, 'a')", "(1, 'b')", "(1, 'a'), (2, 'b')", "(1, 'a'), (3, 'c')"];
    check(
        Mode::Full,
        rows.map(load),
        expect![[r#"
            Parameters: (1, 'a'), (1, 'b')
              row city = ? in "values": 'a' | 'b'
            Parameters: (1, 'a'), (2, 'b'), (1, 'a'), (3, 'c')
              row city = ? in "values": 'b' | 'c'
              row id = ? in "values": 2 | 3
            Near: (1, 'a'), (1, 'b'), (1, 'a'), (2, 'b'), (1, 'a'), (3, 'c')
        "#]],
    );
}

#[test]
fn settings_and_defaults_are_parameters_and_qualifiers_are_not() {
    let load = |(table, row, day): (&'static str, u8, u8)| {
        let sql = format!(
            "CREATE PROCEDURE p @day INT = {day} AS BULK INSERT {table} FROM 'a.csv' WITH (FIRSTROW = {row});
             INSERT INTO r (net) SELECT net FROM {table} t JOIN shop p ON t.id = p.id WHERE opened > @day\nGO"
        );
        (table, statement(&sql))
    };
    check(
        Mode::Full,
        [("refund", 1, 7), ("sale", 2, 9)].map(load),
        expect![[r#"
        Parameters: refund, sale
          table in "write refund", table in "read refund": refund | sale
          setting options = (firstrow = ?) in "write refund": 1 | 2
          setting default of ${day} = ? in "filter": 7 | 9
    "#]],
    );
}

#[test]
fn a_bare_query_under_another_name_is_an_exact_copy() {
    let saved = |name: &'static str| {
        let file = braid_formats::recognize_text(name, "SELECT id FROM sale WHERE net > 5", None, None).unwrap();
        (name, braid_formats::import(&file, &braid_formats::FileSet::default()).unwrap().flows.remove(0).flow)
    };
    let estate: Estate = ["a.sql", "b.sql"].map(saved).into_iter().map(|(name, flow)| (name.into(), flow)).collect();
    let found = build(&estate, Mode::Full).clusters(Scope::default(), &Cancel::default());
    assert_eq!(found.clusters.iter().map(|it| it.kind).collect::<Vec<_>>(), [ClusterKind::Exact]);
}

#[test]
fn without_names_the_same_logic_is_one_cluster() {
    let flows = [
        ("sales", report("SELECT net + 1 AS a FROM sale WHERE tax > 5")),
        ("shops", report("SELECT opened + 1 AS b FROM shop WHERE closed > 5")),
        ("late shops", report("SELECT opened + 1 AS b FROM shop WHERE closed > 9")),
    ];
    check(
        Mode::IgnoreNames,
        flows,
        expect![[r#"
        Exact: sales, shops
        Parameters: late shops, sales, shops
          condition ? < ? in "filter": 9 | 5 | 5
    "#]],
    );
}

#[test]
fn a_chain_of_near_copies_is_not_one_cluster() {
    let flows = (0..18).map(|start| (start.to_string(), chain(start..start + 10)));
    check(
        Mode::Full,
        flows,
        expect![[r#"
            Near: 14, 13, 15
            Near: 4, 3, 5
            Near: 9, 10, 8
            Near: 1, 2
            Near: 11, 12
            Near: 16, 17
            Near: 6, 7
        "#]],
    );
}

#[test]
fn scaffolding_is_a_template_and_makes_no_duplicates() {
    let mut flows: Vec<_> =
        (0..6).map(|it| (format!("dw/etl/{it}"), logged(&format!("job {it}"), &own_work(it)))).collect();
    flows.push(("backup/0".to_owned(), logged("job 0", &format!("{} WHERE 1 = 1", own_work(0)))));
    flows.extend((0..9).map(|it| (format!("other/{it}"), chain([it]))));
    let estate: Estate = flows.iter().take(2).cloned().collect();
    let alone = build(&estate, Mode::Full).pairs(Scope::default(), 1, &Cancel::default());
    assert!(alone.pairs[0].similarity > NEAR_COPY);
    check(
        Mode::Full,
        flows,
        expect![[r#"
            template in "dw/etl/" of 6 flows
              SOURCE at = current_timestamp(), job = 'job 0', state = 'running', who = user()
              TARGET runs, append, at, job, state, who
              SOURCE at = current_timestamp(), job = 'job 0', state = 'running', who = user()
              TARGET audit, append, at, job, state, who
              SOURCE at = current_timestamp(), job = 'job 0', state = 'running', who = user()
              TARGET locks, append, at, job, state, who
              SOURCE runs, job, state
              FILTER job = 'job 0', state = 'running'
              TARGET runs, update, job IS NOT DISTINCT FROM job, state IS NOT DISTINCT FROM state, ended = current_timestamp(), state = 'done…
              SOURCE audit, job, state
              FILTER job = 'job 0', state = 'running'
              TARGET audit, update, job IS NOT DISTINCT FROM job, state IS NOT DISTINCT FROM state, ended = current_timestamp(), state = 'don…
              SOURCE locks, job, state
              FILTER job = 'job 0', state = 'running'
              TARGET locks, update, job IS NOT DISTINCT FROM job, state IS NOT DISTINCT FROM state, ended = current_timestamp(), state = 'don…
            Exact: backup/0, dw/etl/0
        "#]],
    );
}

#[test]
fn steps_known_only_by_their_types_can_be_scaffolding() {
    let flow = |it: u32| chain((0..12).chain([100 + it, 200 + it]).chain(12..24));
    let estate: Estate = (0..6).map(|it| (format!("estate.txt#{it}"), flow(it))).collect();
    let duplicates = build(&estate, Mode::Full);
    assert_eq!(duplicates.clusters(Scope::default(), &Cancel::default()).clusters, []);
    let [template] = &duplicates.templates()[..] else { panic!("there is one template") };
    assert_eq!((&*template.folder, template.steps(&estate[&*template.example]).len()), ("estate.txt#", 24));
}

#[test]
fn what_near_copies_share_is_no_template() {
    let load = |it| statement(&format!("CREATE TABLE report_{it} AS {BASE} AND s.tax > f{it}(s.id)"));
    check(
        Mode::Full,
        (0..6).map(|it| (it.to_string(), load(it))),
        expect![[r#"
            Near: 0, 1, 2, 3, 4, 5
        "#]],
    );
}

#[test]
fn a_large_family_costs_about_one_search_and_one_pair_for_each_member() {
    let member = |it: u32| chain((0..8).map(|place| if place == 3 { 100 + it } else { place }));
    for batch in [1, 1000] {
        let mut duplicates = Duplicates::default();
        for it in 0..1000 {
            duplicates.insert(it.to_string().into(), Profile::of(&member(it), Mode::Full));
            if (it + 1) % batch == 0 && (it < 200 || it % 100 == 99) {
                duplicates.settle(&Cancel::default());
            }
        }
        let found = duplicates.clusters(Scope::default(), &Cancel::default());
        assert_eq!((found.clusters.len(), found.clusters[0].members.len(), found.truncated), (1, 1000, false));
        assert!(duplicates.effort().searches < 5000, "{:?}", duplicates.effort());
        assert!(duplicates.kept_pairs() < 2000, "{}", duplicates.kept_pairs());
        if batch == 1000 {
            let page = duplicates.pairs(Scope::default(), 100, &Cancel::default());
            assert!(page.pairs.len() == 100 && page.effort.searches < 1000 && !page.truncated, "{:?}", page.effort);
        }
    }
}

/// Few labels, so that near-copies, crowds and ties are common. Those of one folder share scaffolding.
fn random_flow(rng: &mut ChaCha8Rng) -> (String, Flow) {
    let mut labels: Vec<_> = (0..if rng.random_bool(0.8) { 6 } else { 7 }).collect();
    labels[5] = rng.random_range(100..200);
    if rng.random_bool(0.2) {
        labels[rng.random_range(0..6)] = rng.random_range(10..12);
    }
    if rng.random_bool(0.85) {
        return (format!("plain/{}", rng.random_range(0..90)), chain(labels));
    }
    let own = [rng.random_range(20..24), rng.random_range(24..26)];
    (format!("framed/{}", rng.random_range(0..9)), chain((30..40).chain(own)))
}

/// Every pair, from a search for each.
fn scan(duplicates: &Duplicates, scope: Scope<'_>) -> Vec<Pair> {
    let flows: Vec<_> =
        duplicates.flows.iter().filter(|it| scope.is_wanted.is_none_or(|wanted| wanted(it.0))).collect();
    let shapes: Vec<_> = flows.iter().map(|it| duplicates.shapes(it.1).unwrap()).collect();
    let mut pairs = Vec::new();
    for (a, b) in (0..flows.len()).flat_map(|a| (a + 1..flows.len()).map(move |b| (a, b))) {
        let score = shapes[a].score(&shapes[b], scope.min_similarity, &mut Effort::default(), &Cancel::default());
        pairs.extend(score.map(|it| Pair {
            here: flows[a].0.clone(),
            there: flows[b].0.clone(),
            similarity: it.reached,
        }));
    }
    pairs.sort_by(|a, b| b.similarity.total_cmp(&a.similarity));
    pairs
}

#[test]
fn answers_equal_a_fresh_build_and_a_scan_after_any_history() {
    let (mut rng, cancel) = (ChaCha8Rng::seed_from_u64(1), &Cancel::default());
    let (mut duplicates, mut estate) = (Duplicates::default(), Estate::new());
    let (mut crowds, mut templates) = (0, 0);
    for round in 0..540 {
        let (name, flow) = random_flow(&mut rng);
        // The estate grows and shrinks in turn.
        if rng.random_bool(if round / 220 % 2 == 0 { 0.95 } else { 0.3 }) {
            duplicates.insert(name.as_str().into(), Profile::of(&flow, Mode::Full));
            estate.insert(name, flow);
        } else {
            duplicates.remove(&name);
            estate.remove(&name);
        }
        match rng.random_range(0..100) {
            0 => duplicates = rmp_serde::from_slice(&rmp_serde::to_vec(&duplicates).unwrap()).unwrap(),
            1..5 => {
                let cancelled = Cancel::default();
                cancelled.cancel();
                duplicates.settle(&cancelled);
            }
            5..50 => duplicates.settle(cancel),
            _ => {}
        }
        if round % 90 != 89 {
            continue;
        }
        duplicates.settle(cancel);
        let fresh = build(&estate, Mode::Full);
        assert_eq!(duplicates.templates(), fresh.templates());
        assert_eq!(duplicates.clusters(Scope::default(), cancel), fresh.clusters(Scope::default(), cancel));

        let is_wanted = |name: &str| !name.ends_with(['1', '7']);
        let is_wanted = rng.random_bool(0.5).then_some(&is_wanted as _);
        let scope = Scope { min_similarity: [0.7, NEAR_COPY, 0.9][round / 90 % 3], is_wanted };
        let all = scan(&duplicates, scope);
        for first in [0, 30, usize::MAX] {
            let found = duplicates.pairs(scope, first, cancel);
            assert_eq!((&found.pairs[..], found.truncated), (&all[..first.min(all.len())], false), "round {round}");
        }
        check_near_copies(&duplicates.clusters(scope, cancel), &all);
        crowds += duplicates.neighbours.places.values().filter(|place| place.standing.is_crowded).count();
        templates += duplicates.templates().len();
    }
    assert!(crowds > 0 && templates > 0, "{crowds} crowded classes, {templates} templates");
}

/// Each member is near its representative, and of two flows that are near at least one is in a cluster.
fn check_near_copies(found: &Clusters, pairs: &[Pair]) {
    let near: BTreeSet<_> = pairs.iter().flat_map(|it| [(&it.here, &it.there), (&it.there, &it.here)]).collect();
    for cluster in found.clusters.iter().filter(|cluster| cluster.kind == ClusterKind::Near) {
        assert!(cluster.members[1..].iter().all(|member| near.contains(&(&cluster.members[0].name, &member.name))));
    }
    let clustered: BTreeSet<_> = found.clusters.iter().flat_map(|it| &it.members).map(|it| &it.name).collect();
    assert!(pairs.iter().all(|pair| clustered.contains(&pair.here) || clustered.contains(&pair.there)));
}

#[test]
fn a_restored_estate_needs_no_search() {
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    let saved = build(&(0..40).map(|_| random_flow(&mut rng)).collect(), Mode::Full);
    let mut restored: Duplicates = rmp_serde::from_slice(&rmp_serde::to_vec(&saved).unwrap()).unwrap();
    restored.settle(&Cancel::default());
    assert_eq!((restored.effort(), restored.kept_pairs()), (Effort::default(), saved.kept_pairs()));
    assert!(saved.kept_pairs() > 0);
}
