//! Times the drawing of BPMN: `cargo bench -p braid-formats --bench diagrams -- [--out=FILE] [FOLDER...]`.
//!
//! It compares flows of 100 and of 1,000 steps. The folders' flows are drawn without patterns, and written with their
//! times to the file that `tests/browser/bpmn.bench.js` compares with bpmn-auto-layout. A time is the median of several
//! runs, and covers all from the flow to the XML and the SVG.

#[path = "../../analysis/benches/support/estates.rs"]
#[expect(dead_code, reason = "only the flows of an estate are needed here")]
mod estates;

use std::hint::black_box;
use std::time::Instant;

use braid_analysis::Cancel;
use braid_analysis::dictionary::{Dictionary, Wishes};
use braid_formats::bpmn::{self, Bpmn, Options};
use braid_schema::{
    Dataset, Edge, Expr, Flow, JoinKind, Operation, RouterCase, Routing, Step, StepId, Target, WriteMode,
};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::json;

/// As in the program.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const RUNS: usize = 3;
/// Of each size. Their times are added up.
const FLOWS: u64 = 10;

fn main() {
    println!("{:<11}{:>14}{:>16}{:>8}", "view", "100 steps ms", "1,000 steps ms", "ratio");
    let plain = Wishes { plain: true, ..Wishes::default() };
    let expanded = Wishes { expanded: true, ..Wishes::default() };
    for (view, wishes) in [("plain", &plain), ("collapsed", &Wishes::default()), ("expanded", &expanded)] {
        let mean = |steps| (0..FLOWS).map(|seed| time(&generate(steps, seed), wishes)).sum::<f64>() / FLOWS as f64;
        let (small, large) = (mean(100), mean(1_000));
        println!("{view:<11}{small:>14.2}{large:>16.2}{:>8.1}", large / small);
    }
    let status = std::fs::read_to_string("/proc/self/status").expect("memory is measured on Linux");
    println!("peak memory: {}", status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or_default().trim());

    let Some(out) = std::env::args().find_map(|argument| Some(argument.strip_prefix("--out=")?.to_owned())) else {
        return;
    };
    let flows = estates::from_arguments().into_iter().flat_map(|estate| estate.flows);
    let drawn: Vec<_> = flows
        .map(|(name, flow)| json!({ "name": name, "ms": time(&flow, &plain), "xml": draw(&flow, &plain).xml }))
        .collect();
    std::fs::write(&out, json!(drawn).to_string()).expect("the file can be written");
    println!("wrote {} processes to {out}", drawn.len());
}

fn draw(flow: &Flow, wishes: &Wishes) -> Bpmn {
    let found = Dictionary::built_in().translate(flow, wishes, &Cancel::default()).expect("no match is named");
    assert!(found.cut_short.is_empty(), "a search that is cut short would flatter the time");
    bpmn::render(flow, &found.notation, &Options::default()).expect("the flow is within the limits")
}

fn time(flow: &Flow, wishes: &Wishes) -> f64 {
    let run = |_| {
        let start = Instant::now();
        black_box(draw(flow, wishes));
        start.elapsed().as_secs_f64() * 1e3
    };
    let mut runs: Vec<_> = (0..RUNS).map(run).collect();
    runs.sort_by(f64::total_cmp);
    runs[RUNS / 2]
}

/// Streams that are filtered, joined, routed, copied and written. One in ten pieces takes up an earlier step of any age.
fn generate(steps: usize, seed: u64) -> Flow {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut flow = Flow::default();
    let mut open = vec![read(&mut flow)];
    let filter = || Operation::Filter { condition: Expr::Variable("wanted".into()) };
    let sort = || Operation::Sort { keys: Vec::new() };
    while flow.steps.len() + open.len() < steps {
        let rows = open.swap_remove(random.random_range(0..open.len()));
        let next = match random.random_range(0..10) {
            0..=2 => add(&mut flow, filter(), &[rows]),
            3 | 4 => {
                let table = read(&mut flow);
                let sorted = [rows, table].map(|input| add(&mut flow, sort(), &[input]));
                add(&mut flow, Operation::Join { kind: JoinKind::Inner, condition: Expr::TRUE, sorted: true }, &sorted)
            }
            5 | 6 => {
                let case = |port: &str, condition| RouterCase { port: port.into(), condition };
                let cases = vec![case("yes", Some(Expr::Variable("urgent".into()))), case("no", None)];
                let router = add(&mut flow, Operation::Router { routing: Routing::First, cases }, &[rows]);
                let [yes, no] = ["yes", "no"].map(|port| {
                    let step = flow.add_step(Step::new("", filter()));
                    flow.edges.push(Edge { output: Some(port.into()), ..Edge::data(router, step, 0) });
                    step
                });
                open.push(yes);
                no
            }
            7 => {
                let earlier = StepId(random.random_range(0..flow.steps.len() as u32));
                let is_router = matches!(flow.step(earlier).operation, Operation::Router { .. });
                let other = if is_router { read(&mut flow) } else { earlier };
                add(&mut flow, Operation::Union { operator: Default::default(), columns: Vec::new() }, &[rows, other])
            }
            _ => {
                write(&mut flow, rows);
                open.pop().unwrap_or_else(|| read(&mut flow))
            }
        };
        open.push(next);
    }
    open.into_iter().for_each(|rows| write(&mut flow, rows));
    flow
}

fn read(flow: &mut Flow) -> StepId {
    let dataset = Dataset::table("shop", format!("table_{}", flow.steps.len()));
    add(flow, Operation::Source { dataset, columns: Vec::new() }, &[])
}

fn write(flow: &mut Flow, rows: StepId) {
    let dataset = Dataset::table("warehouse", format!("table_{}", flow.steps.len()));
    let target = Target { dataset, mode: WriteMode::Append, fields: Vec::new(), keys: Vec::new(), returns: Vec::new() };
    add(flow, Operation::Target(target), &[rows]);
}

fn add(flow: &mut Flow, operation: Operation, inputs: &[StepId]) -> StepId {
    let step = flow.add_step(Step::new("", operation));
    flow.edges.extend(inputs.iter().zip(0..).map(|(&from, input)| Edge::data(from, step, input)));
    step
}
