//! Clients send random requests at once. The history must be one that a naive `model` could have given them one by one.
//!
//! Each request is noted with the latest revision that any client knew before it, and the one that its server had after
//! it. Every revision must be the work of one request between those bounds, and every other answer, refusals and reads
//! among them, must be the model's at some revision between them. So no read may miss a write that was acknowledged.
//!
//! A seed fixes the requests, but not their timing. For a long run, set `BRAID_TEST_SEEDS=100..200` and
//! `BRAID_TEST_REQUESTS`, the number that each client sends.

mod model;
mod request;

use std::sync::atomic::{AtomicI64, Ordering};
use std::{env, thread};

use braid_tests::Server;
use model::{Answer, Model};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use request::{MULTI_FLOW_FIELDS, REFACTORINGS, Request};
use serde_json::json;

use crate::random_histories::views;
use crate::server;

const CLIENTS: u64 = 4;

#[derive(Debug)]
struct Call {
    request: Request,
    answer: Answer,
    /// The revisions between which it took effect.
    earliest: i64,
    latest: i64,
}

#[test]
fn concurrent_requests_give_a_history_that_the_model_could_have_given() {
    let seeds = env::var("BRAID_TEST_SEEDS").unwrap_or("0..2".to_owned());
    let (first, end) = seeds.split_once("..").expect("seeds are a range");
    let requests = env::var("BRAID_TEST_REQUESTS").map_or(60, |number| number.parse().unwrap());
    for seed in first.parse::<u64>().unwrap()..end.parse().unwrap() {
        println!("seed {seed}");
        run(seed, requests);
    }
}

fn run(seed: u64, requests: usize) {
    let server = server();
    // On PostgreSQL, half the clients speak to a second server.
    let peer = server.peer();
    let servers: Vec<_> = [&server].into_iter().chain(&peer).collect();
    let known = AtomicI64::new(0);
    let client = |number: u64| {
        let (server, mut rng) =
            (servers[number as usize % servers.len()], ChaCha8Rng::seed_from_u64(seed * CLIENTS + number));
        let send = |_| call(server, Request::random(&mut rng, server, known.load(Ordering::SeqCst)), &known);
        (0..requests).map(send).collect::<Vec<_>>()
    };
    let mut calls: Vec<_> = thread::scope(|scope| {
        let clients: Vec<_> = (0..CLIENTS).map(|number| scope.spawn(move || client(number))).collect();
        clients.into_iter().flat_map(|client| client.join().unwrap()).collect()
    });
    // A fresh import has no refactorings.
    calls.extend(REFACTORINGS.map(|name| call(&server, Request::Undo(name), &known)));

    let history = replay(&server, &mut calls, known.into_inner());
    for call in &calls {
        let (earliest, latest) = call.request.as_of().map_or((call.earliest, call.latest), |at| (at, at));
        let states = &history[earliest as usize..=latest as usize];
        assert!(states.iter().any(|state| call.leaves(state)), "{call:#?} fits none of {states:#?}");
    }
    let fresh = views(&imported(history.last().unwrap()));
    servers.iter().for_each(|server| assert_eq!(views(server), fresh));
}

fn call(server: &Server, request: Request, known: &AtomicI64) -> Call {
    let earliest = known.load(Ordering::SeqCst);
    let answer = request.send(server);
    let latest = server.ask("{ revision }").as_i64().unwrap();
    assert!(earliest <= latest, "the revision went back from {earliest} to {latest}");
    known.fetch_max(latest, Ordering::SeqCst);
    Call { request, answer, earliest, latest }
}

/// The model at each revision. The calls that made the revisions are taken out.
fn replay(server: &Server, calls: &mut Vec<Call>, last: i64) -> Vec<Model> {
    let mut history = vec![Model::default()];
    for revision in 1..=last {
        let before = history.last().unwrap();
        let listing = Request::Flows { as_of: Some(revision) };
        let query = "query($at: Int) { flows(asOf: $at) { nodes { callees { name } } }
            identity(asOf: $at) { aliases { dataset { name } sameAs { name } } } }";
        let stored = (listing.send(server), server.send(query, json!({ "at": revision }))["data"].take());
        let open = || calls.iter().enumerate().filter(|(_, call)| call.earliest < revision && revision <= call.latest);
        let makers = open().filter_map(|(place, call)| {
            let (after, answer) = before.after(&call.request);
            let is_stored = (after.after(&listing).1, after.calls_and_aliases()) == stored;
            (after.revision == revision && answer == call.answer && is_stored).then_some((place, after))
        });
        // Of equal requests, one may have found its work done. The one that cannot have, or that ended first, did it.
        let maker = makers.min_by_key(|(place, after)| (calls[*place].leaves(after), calls[*place].latest));
        let Some((place, after)) = maker else {
            panic!("none of {:#?} leads from {before:#?} to {stored:#?}", open().collect::<Vec<_>>());
        };
        calls.swap_remove(place);
        for (name, multi_flow) in after.multi_flows.iter().filter(|(_, it)| it.revision == revision) {
            let query =
                format!("{{ multiFlow(name: {name:?}, version: {}) {{ {MULTI_FLOW_FIELDS} }} }}", multi_flow.version);
            assert_eq!(server.ask(&query), after.multi_flow(name));
        }
        history.push(after);
    }
    history
}

impl Call {
    /// Whether the model in this state gives the call its answer, and stays as it is.
    fn leaves(&self, state: &Model) -> bool {
        let (after, answer) = state.after(&self.request);
        after.revision == state.revision && answer == self.answer
    }
}

fn imported(model: &Model) -> Server {
    let fresh = server();
    for (&table, &target) in &model.aliases {
        Request::Alias { table, same_as: Some(target) }.send(&fresh).unwrap();
    }
    let loads = model.flows.iter().filter_map(|(name, flow)| Some((name.clone(), flow.load?)));
    Request::Ingest(loads.collect()).send(&fresh).unwrap();
    fresh
}
