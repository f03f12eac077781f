//! Brute force is the judge: it draws every order as a flow of its own, which the cost model prices.

use braid_schema::{Assignment, SortKey};
use rand::SeedableRng;
use rand::seq::SliceRandom;

use super::*;
use crate::consolidation::tests::import;
use crate::cost::price;
use crate::optimizer::optimize;

/// The least time of the flows, whose steps are those of the first under the same names.
fn least(flows: &[Flow], run: &Run, engine: Engine) -> f64 {
    let measured = summarize(&flows[0], run, engine).1;
    let seconds = |flow: &Flow| {
        let origins: Vec<_> = flow.steps.iter().map(|it| Some(step_named(&flows[0], &it.name))).collect();
        price(flow, &Model::new(&Statistics::default(), &measured.mapped(&origins), engine)).seconds()
    };
    flows.iter().map(seconds).fold(f64::INFINITY, f64::min)
}

/// `None` if the filter on the computed column comes too early.
fn chain(order: &[&str]) -> Option<Flow> {
    let mut canvas = Canvas::default();
    let (mut stream, [a, b, c]) = canvas.source("in", ["a", "b", "c"]);
    let made = canvas.column("made");
    for &name in order {
        let value = Expr::function("abs", vec![Expr::Column(a)]);
        let key = SortKey { value: Expr::Column(a), descending: false, nulls_first: false };
        stream = match name {
            "derive" => canvas.add(
                name,
                Operation::Derive { assignments: vec![Assignment { column: made, value }], drops: Vec::new() },
                &[stream],
            ),
            "sort" => canvas.add(name, Operation::Sort { keys: vec![key] }, &[stream]),
            _ => canvas.filter(name, [a, b, c, made]["abcm".find(name)?], stream),
        };
    }
    canvas.write("out", &[a, b, c, made], stream);
    canvas.0.finish().ok()
}

#[test]
fn selections_go_where_brute_force_puts_them() {
    let flows: Vec<_> =
        permutations(&["sort", "derive", "m", "a", "b", "c"]).iter().filter_map(|it| chain(it)).collect();
    for seed in 0..12 {
        let engine = [Engine::Hashing, Engine::NestedLoop][seed as usize % 2];
        let run = random_run(&flows[0], &mut ChaCha8Rng::seed_from_u64(seed));
        let found = optimum(&flows[0], facts(&flows[0], &run, engine));
        assert!(found.is_exact());
        assert_close(best(&flows[0], &found).1, least(&flows, &run, engine));
    }
}

/// Table `n + 1` joins table `links[n]`. The joins run in the given order, and those in `turned` with their sides exchanged.
fn joins(links: &[usize], order: &[usize], turned: u32) -> Flow {
    let mut canvas = Canvas::default();
    let tables: Vec<_> = (0..=links.len()).map(|table| canvas.source(&format!("t{table}"), ["key"])).collect();
    let mut streams: Vec<_> = tables.iter().map(|table| table.0.clone()).collect();
    for &link in order {
        let mut sides = [streams[links[link]].clone(), streams[link + 1].clone()];
        sides.rotate_left((turned >> link & 1) as usize);
        // No merge is possible on a computed key.
        let key = |table: usize| Expr::function("abs", vec![Expr::Column(tables[table].1[0])]);
        let condition = Expr::binary(Operator::Equal, key(links[link]), key(link + 1));
        let joined = canvas.add(
            &format!("j{link}"),
            Operation::Join { kind: JoinKind::Inner, condition, sorted: false },
            &sides,
        );
        streams.iter_mut().filter(|stream| sides.contains(stream)).for_each(|stream| *stream = joined.clone());
    }
    canvas.write("out", &tables.iter().map(|table| table.1[0]).collect::<Vec<_>>(), streams[0].clone());
    canvas.finish()
}

fn random_links(count: usize, rng: &mut ChaCha8Rng) -> (Vec<usize>, Vec<usize>) {
    let mut order: Vec<_> = (0..count).collect();
    order.shuffle(rng);
    ((0..count).map(|link| rng.random_range(0..=link)).collect(), order)
}

#[test]
fn joins_are_ordered_as_brute_force_orders_them() {
    for seed in 0..18 {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let (engine, count) = ([Engine::Hashing, Engine::NestedLoop][seed as usize % 2], 2 + seed as usize % 3);
        let (links, order) = random_links(count, &mut rng);
        let all = permutations(&order)
            .into_iter()
            .flat_map(|order| (0..1 << count).map(move |turned| (order.clone(), turned)));
        let flows: Vec<_> = all.map(|(order, turned)| joins(&links, &order, turned)).collect();
        let run = random_run(&flows[0], &mut rng);
        let found = optimum(&flows[0], facts(&flows[0], &run, engine));
        assert_close(best(&flows[0], &found).1, least(&flows, &run, engine));
    }
}

#[test]
fn more_than_eight_joins_are_ordered_by_the_heuristic() {
    for (count, is_exact) in [(8, true), (9, false), (25, false)] {
        let mut rng = ChaCha8Rng::seed_from_u64(count as u64);
        let (links, order) = random_links(count, &mut rng);
        let flow = joins(&links, &order, 0);
        let found = optimum(&flow, facts(&flow, &random_run(&flow, &mut rng), Engine::Hashing));
        let (best, seconds) = best(&flow, &found);
        assert_eq!(found.is_exact(), is_exact);
        assert!(seconds < found.seconds());
        assert!(
            best.steps
                .iter()
                .all(|it| !matches!(&it.operation, Operation::Join { condition, .. } if *condition == Expr::TRUE))
        );
    }
}

#[test]
fn directed_reoptimization_equals_full() {
    let (mut kept, mut changed) = (0, 0);
    for seed in 0..60 {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let engine = [Engine::Hashing, Engine::NestedLoop][seed as usize % 2];
        let (links, order) = random_links(5, &mut rng);
        let flow =
            if seed % 10 == 0 { joins(&links, &order, 0) } else { import(&super::differential::script(&mut rng)) };
        let mut run = random_run(&flow, &mut rng);
        let mut plan = optimize(&flow, facts(&flow, &run, engine), &Cancel::default());
        for _ in 0..5 {
            let shifted = run.steps.get_mut(&rng.random_range(0..flow.steps.len() as u32)).unwrap();
            shifted.seconds = shifted.seconds.map(|seconds| seconds * 10_f64.powf(rng.random_range(-2.0..2.0)));
            shifted.rows_out = shifted.rows_out.map(|rows| rows / rng.random_range(1..30));
            let full = optimize(&flow, facts(&flow, &run, engine), &Cancel::default());
            let directed = plan.redirected(full.prices.clone(), &Cancel::default());
            assert_eq!(best(&flow, &directed), best(&flow, &full), "seed {seed}");
            assert_eq!(directed.conditions(), full.conditions(), "seed {seed}");
            kept += directed.outcome.kept;
            changed += usize::from(directed.digest() != plan.digest());
            plan = directed;
        }
    }
    assert!(kept > 500 && changed > 30, "{kept} decisions were kept, and {changed} plans changed");
}

#[test]
fn a_cancelled_search_gives_the_flow_as_it_is() {
    let (flow, run) = super::vectors::filters(&[0.9, 0.1]);
    let cancel = Cancel::default();
    cancel.cancel();
    let found = optimize(&flow, facts(&flow, &run, Engine::Hashing), &cancel);
    assert!(!found.is_exact() && found.proposals().is_empty());
}
