//! The plans, jobs and estates that the tests of advice are made of.

mod batching;
mod estate;
mod parallel;
mod pipeline;
mod rules;
mod vectors;

use std::sync::Arc;

use braid_schema::{
    Call, Dataset, Edge, Expr, Flow, Opaque, Operation, RouterCase, Routing, SideEffect, Step, Target, WriteMode,
};

use super::Subject;
use super::dependency::{Access, Dependencies};
use super::parallel::lanes::Room;
use super::parallel::search::Search;
use super::plan::{Plan, Time, Times};
use super::simulation::Trial;
use crate::Cancel;
use crate::budget::Budget;
use crate::consolidation::tests::import as script;
use crate::cost::{Engine, Measured, Model, Statistics, StepForecast, price};
use crate::lineage::LineageIndex;

const STEADY: Trial = Trial { seed: 1, count: 100, variation: 0.0 };

/// Operators, each of which takes the rows of some earlier ones.
fn chained(inputs: &[&[usize]]) -> Dependencies {
    Dependencies::of(&Vec::from_iter(inputs.iter().map(|it| Access { rows_from: it.to_vec(), ..Access::default() })))
}

/// The queues between operators in a row.
fn chain(count: usize) -> Vec<(usize, usize)> {
    (1..count).map(|next| (next - 1, next)).collect()
}

fn times(seconds: &[f64], thread_start: f64) -> Times {
    Times { tasks: seconds.iter().map(|&seconds| Time { seconds, wait: 0.05 * seconds }).collect(), thread_start }
}

fn list(tasks: impl IntoIterator<Item = usize>) -> Plan {
    Plan::list(tasks.into_iter().map(Plan::Task))
}

fn fork(lanes: impl IntoIterator<Item = Plan>) -> Plan {
    Plan::Fork { lanes: lanes.into_iter().collect(), crowding: 1.0 }
}

fn optimize(times: &Times, dependencies: &Dependencies, room: Room, critical_path_only: bool) -> Plan {
    let cancel = Cancel::default();
    let mut search = Search {
        times,
        dependencies,
        loops: &[],
        critical_path_only,
        is_guessed: false,
        budget: Budget::new(1 << 20, &cancel),
    };
    search.optimize(&list(0..times.tasks.len()), room, 0)
}

fn cores(cores: usize) -> Room {
    Room { cores, threads: cores }
}

/// An estate of scripts by name.
fn scripts(scripts: &[(&str, &str)]) -> LineageIndex {
    let mut estate = LineageIndex::default();
    scripts.iter().for_each(|(name, sql)| estate.insert((*name).into(), Arc::new(script(sql))));
    estate
}

/// A job from links such as `start>a a:failure>b b<a`, where `<` is a back edge from the first to the second. An entry
/// calls the flow of its name, unless it is `start`, `if`, `opaque`, `item` or `missing`.
fn job(links: &str) -> Flow {
    let mut flow = Flow::default();
    for link in links.split_whitespace() {
        let (from, to) = link.split_once(['>', '<']).unwrap();
        let (from, output) = from.split_once(':').map_or((from, None), |(from, port)| (from, Some(port.to_owned())));
        let [from, to] = [from, to].map(|name| {
            let known = flow.step_ids().find(|step| flow.step(*step).name == name);
            known.unwrap_or_else(|| flow.add_step(Step::new(name, entry(name))))
        });
        flow.edges.push(Edge { output, back: link.contains('<'), ..Edge::control(from, to) });
    }
    flow
}

fn entry(name: &str) -> Operation {
    let case = |port: &str, condition| RouterCase { port: port.into(), condition };
    match name {
        "start" => Operation::Pass { effect: SideEffect::Start },
        "opaque" => Operation::Opaque(Opaque::default()),
        "if" => Operation::Router {
            routing: Routing::First,
            cases: vec![case("yes", Some(Expr::Variable("full".into()))), case("no", None)],
        },
        "item" => {
            let (dataset, (fields, keys, returns)) = (Dataset::variable("item"), Default::default());
            Operation::Target(Target { dataset, mode: WriteMode::Replace, fields, keys, returns })
        }
        callee => Operation::Call(Call { callee: callee.into(), missing: callee == "missing", ..Call::default() }),
    }
}

/// Gives a flow to some advice, as if runs had measured these seconds for its steps, of one row each.
fn advise<T>(
    flow: &Flow,
    estate: &LineageIndex,
    seconds: impl Fn(&Step) -> f64,
    advice: impl FnOnce(Subject<'_>) -> T,
) -> T {
    let forecast =
        |step| StepForecast { runs: 1, seconds: Some(seconds(step)), rows_out: Some(1.0), ..Default::default() };
    let (statistics, engine) = (Statistics::default(), Engine::default());
    let measured = Measured::new(flow, flow.steps.iter().map(forecast).collect(), &statistics, engine);
    let estimate = price(flow, &Model::new(&statistics, &measured, engine));
    advice(Subject { flow, estimate: &estimate, measured: &measured, estate })
}
