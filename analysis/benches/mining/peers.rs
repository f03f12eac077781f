//! Runs Gaston and gBolt on the same work. Each is called as `PROGRAM -m STEPS SUPPORT FILE` and prints `total: N`.
//!
//! They mine undirected graphs, so an edge's label says whether it runs from the lesser label to the greater. That
//! loses only the direction of an edge between equal labels.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use braid_schema::{Flow, StepId};

use crate::corpus::ALL;
use crate::{best_of, timed};

const MAX_SECONDS: f64 = 25.0;
const MAX_KILOBYTES: usize = 2_000_000;

pub struct Run {
    pub seconds: f64,
    /// The time of a run that reads the file and finds nothing frequent.
    pub reading: f64,
    /// Nothing if it ran out of time or memory.
    pub patterns: Option<usize>,
}

pub fn encode(flows: &[Flow]) -> String {
    let mut text = String::new();
    for (number, flow) in flows.iter().enumerate() {
        let label = |step: StepId| flow.step(step).label().parse::<u32>().unwrap();
        writeln!(text, "t # {number}").unwrap();
        flow.step_ids().for_each(|step| writeln!(text, "v {} {}", step.0, label(step)).unwrap());
        for edge in &flow.edges {
            let direction = u8::from(label(edge.from) < label(edge.to));
            writeln!(text, "e {} {} {direction}", edge.from.0, edge.to.0).unwrap();
        }
    }
    text
}

pub fn run(program: &str, file: &Path) -> Run {
    let script = format!("ulimit -c 0; ulimit -v {MAX_KILOBYTES}; exec timeout {MAX_SECONDS} \"$@\"");
    let mine = |support: usize| {
        let mut command = Command::new("sh");
        command.args(["-c", &script, "sh", program, "-m", &ALL.max_steps.to_string(), &support.to_string()]).arg(file);
        timed(|| command.output().unwrap())
    };
    let mut patterns = None;
    let seconds = best_of(|| {
        let (output, seconds) = mine(ALL.min_support);
        let printed = String::from_utf8_lossy(&output.stdout);
        patterns = printed.rsplit_once("total: ").and_then(|(_, rest)| rest.lines().next()?.parse().ok());
        seconds
    });
    Run { seconds, reading: best_of(|| mine(1_000_000).1), patterns }
}
