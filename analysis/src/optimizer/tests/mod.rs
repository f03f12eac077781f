//! Drawn flows and made-up runs, from which the tests get their facts.

mod differential;
mod monitor;
mod rules;
mod search;
mod vectors;

use braid_schema::{
    Column, ColumnId, DataType, Dataset, Expr, Field, Flow, FlowBuilder, JoinKind, Operation, Operator, RouterCase,
    Routing, SetOperator, Step, StepId, Stream, Target, UnionColumn, WriteMode,
};
use rand::Rng;
use rand_chacha::ChaCha8Rng;

use super::prices::Prices;
use super::search::Decisions;
use super::{Facts, Optimization, Problem};
use crate::Cancel;
use crate::cost::tests::{assert_close, step_named};
use crate::cost::{Engine, Measured, Model, Statistics};
use crate::statistics::{Observation, PathCount, Run, Settings, Summary};

/// Draws flows whose columns are integers unless their names say otherwise.
#[derive(Default)]
struct Canvas(FlowBuilder);

impl Canvas {
    fn add(&mut self, name: &str, operation: Operation, inputs: &[Stream]) -> Stream {
        self.0.add(Step::new(name, operation), inputs.iter().cloned()).into()
    }

    fn column(&mut self, name: &str) -> ColumnId {
        let data_type =
            if matches!(name, "status" | "kind") { DataType::Text { length: None } } else { DataType::Integer };
        self.0.flow.add_column(Column { name: name.into(), data_type: Some(data_type) })
    }

    fn source<const N: usize>(&mut self, table: &str, names: [&str; N]) -> (Stream, [ColumnId; N]) {
        let columns = names.map(|name| self.column(name));
        let dataset = Dataset::table(Dataset::DEFAULT_NAMESPACE, table);
        (self.add(table, Operation::Source { dataset, columns: columns.into() }, &[]), columns)
    }

    fn filter(&mut self, name: &str, column: ColumnId, input: Stream) -> Stream {
        self.add(name, Operation::Filter { condition: compare(column, Operator::Greater, 0) }, &[input])
    }

    fn join(&mut self, name: &str, [a, b]: [ColumnId; 2], inputs: [Stream; 2]) -> Stream {
        let condition = Expr::binary(Operator::Equal, Expr::Column(a), Expr::Column(b));
        self.add(name, Operation::Join { kind: JoinKind::Inner, condition, sorted: false }, &inputs)
    }

    /// The ports are `a`, `b` and so on, and then `else`.
    fn router(&mut self, name: &str, conditions: Vec<Expr>, input: Stream) -> Vec<Stream> {
        let case = |(port, condition): (char, Expr)| RouterCase { port: port.into(), condition: Some(condition) };
        let default = RouterCase { port: "else".into(), condition: None };
        let cases: Vec<_> = ('a'..).zip(conditions).map(case).chain([default]).collect();
        let router = self.add(name, Operation::Router { routing: Routing::First, cases: cases.clone() }, &[input]).step;
        cases.into_iter().map(|case| Stream::port(router, case.port)).collect()
    }

    /// `from` holds each input's columns.
    fn union(&mut self, inputs: &[Stream], from: &[&[ColumnId]]) -> (Stream, Vec<ColumnId>) {
        let column = |place: usize| UnionColumn {
            column: self.0.flow.add_column(self.0.flow.column(from[0][place]).clone()),
            from: from.iter().map(|columns| Some(columns[place])).collect(),
        };
        let columns: Vec<_> = (0..from[0].len()).map(column).collect();
        let made = columns.iter().map(|it| it.column).collect();
        (self.add("union", Operation::Union { operator: SetOperator::UnionAll, columns }, inputs), made)
    }

    fn write(&mut self, table: &str, columns: &[ColumnId], input: Stream) {
        let field = |(column, place): (&ColumnId, u32)| Field::new(format!("c{place}"), Expr::Column(*column));
        let (dataset, fields) =
            (Dataset::table(Dataset::DEFAULT_NAMESPACE, table), columns.iter().zip(0..).map(field).collect());
        let target = Target { dataset, mode: WriteMode::Replace, fields, keys: Vec::new(), returns: Vec::new() };
        self.0.add(
            Step { vendor_type: Some("CREATE TABLE".into()), ..Step::new(table, Operation::Target(target)) },
            [input],
        );
    }

    fn finish(self) -> Flow {
        self.0.finish().unwrap()
    }
}

fn compare(column: ColumnId, operator: Operator, value: i32) -> Expr {
    Expr::binary(operator, Expr::Column(column), Expr::number(value))
}

/// The rows and seconds of steps by name. Every other step takes no time.
fn run(flow: &Flow, steps: &[(&str, u64, f64)]) -> Run {
    let idle = || Observation { seconds: Some(0.0), ..Observation::default() };
    let mut run = Run { steps: flow.step_ids().map(|id| (id.0, idle())).collect(), ..Run::default() };
    for &(name, rows, seconds) in steps {
        run.steps
            .insert(step_named(flow, name).0, Observation { rows_out: Some(rows), seconds: Some(seconds), ..idle() });
    }
    run
}

fn count_paths(run: &mut Run, router: StepId, paths: &[(&str, u64)]) {
    let counts = paths.iter().map(|(port, rows)| (port.to_string(), PathCount { rows: Some(*rows), seconds: None }));
    run.steps.entry(router.0).or_default().paths.extend(counts);
}

/// A run in which sizes, selectivities and paces differ widely.
fn random_run(flow: &Flow, rng: &mut ChaCha8Rng) -> Run {
    let (topology, mut run) = (flow.topology(), Run::default());
    for &id in topology.order() {
        let along = |edge: &&braid_schema::Edge| {
            let from = &run.steps[&edge.from.0];
            edge.output.as_ref().map_or(from.rows_out, |port| from.paths[port].rows).unwrap() as f64
        };
        let inputs: Vec<f64> = topology.inputs(id).iter().map(along).collect();
        let (all, share) = (inputs.iter().sum::<f64>(), 10_f64.powf(-rng.random_range(0.0..1.5)));
        let operation = &flow.step(id).operation;
        let rows = match operation {
            Operation::Source { .. } => 10_f64.powf(rng.random_range(3.0..7.0)),
            Operation::Join { kind: JoinKind::Inner, .. } => inputs[0].max(inputs[1]) * share * 3.0,
            Operation::Aggregate { .. } => all * share * share * share,
            Operation::Filter { .. }
            | Operation::Distinct { .. }
            | Operation::Join { kind: JoinKind::Semi | JoinKind::Anti, .. } => inputs[0] * share,
            Operation::Lookup { .. } => inputs[0],
            _ => all,
        };
        let seconds = (all + rows) * rng.random_range(1e-7..1e-6);
        run.steps.insert(
            id.0,
            Observation { rows_out: Some(rows.ceil() as u64), seconds: Some(seconds), ..Observation::default() },
        );
        if let Operation::Router { cases, .. } = operation {
            let most = all as u64 / cases.len() as u64;
            count_paths(
                &mut run,
                id,
                &cases.iter().map(|it| (&*it.port, rng.random_range(0..=most))).collect::<Vec<_>>(),
            );
        }
    }
    run
}

fn summarize(flow: &Flow, run: &Run, engine: Engine) -> (Summary, Measured) {
    let (mut summary, settings) = (Summary::default(), Settings { engine, ..Settings::default() });
    summary.record(flow, run, &settings);
    let measured = summary.measured(flow, &Statistics::default(), &settings);
    (summary, measured)
}

fn facts(flow: &Flow, run: &Run, engine: Engine) -> Facts {
    let (summary, measured) = summarize(flow, run, engine);
    Facts::new(flow, &Model::new(&Statistics::default(), &measured, engine), &summary.correlations)
}

/// Takes any gain, however small.
fn optimum(flow: &Flow, facts: Facts) -> Optimization {
    Optimization::new(
        Prices::new(Problem::new(flow, facts.engine, 0.0), facts),
        &Decisions::default(),
        &Cancel::default(),
    )
}

/// The best flow and its time.
fn best(flow: &Flow, optimization: &Optimization) -> (Flow, f64) {
    let last = optimization.proposals().pop();
    last.map_or((flow.clone(), optimization.seconds()), |last| (optimization.flow(&last), last.seconds_after))
}

fn names(flow: &Flow) -> String {
    flow.topology().order().iter().map(|id| &*flow.step(*id).name).collect::<Vec<_>>().join(" ")
}

fn permutations<T: Clone>(items: &[T]) -> Vec<Vec<T>> {
    let starting_with = |first: usize| {
        let rest = permutations(&[&items[..first], &items[first + 1..]].concat());
        rest.into_iter().map(move |rest| [&items[first..=first], &rest].concat())
    };
    if items.is_empty() { vec![Vec::new()] } else { (0..items.len()).flat_map(starting_with).collect() }
}
