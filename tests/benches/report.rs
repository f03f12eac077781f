//! Times `braid report` against `braid ingest` on the same files:
//! `cargo bench -p braid-tests --bench report [-- FLOWS|PATH...]`.
//!
//! A number stands for a generated estate of so many flows. Runs of the commands alternate, and the median of each counts.
//! `BRAID` names a binary to measure in place of the one built here.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const RUNS: usize = 5;
const COMMANDS: [&[&str]; 3] = [&["ingest", "--data"], &["report", "--out"], &["report", "--thorough", "--out"]];

struct Run {
    seconds: f64,
    /// In MiB, where the system tells.
    memory: Option<u64>,
}

fn main() {
    let mut estates = braid_tests::bench::arguments();
    estates.resize(estates.len().max(1), "10000".to_owned());
    let headings = ["ingest s", "report s", "ratio", "peak MiB", "thorough s", "ratio", "peak MiB"];
    println!("{}  estate", headings.map(|heading| format!("{heading:>11}")).concat());
    for estate in estates {
        let scratch = tempfile::tempdir().expect("a temporary folder can be made");
        let mut files = PathBuf::from(&estate);
        if estate.parse::<usize>().is_ok() {
            files = scratch.path().join("estate");
            run(braid().args(["generate", "--flows", &estate, "--out"]).arg(&files));
        }
        let mut runs = COMMANDS.map(|_| Vec::new());
        for _ in 0..RUNS {
            runs.iter_mut().zip(COMMANDS).for_each(|(runs, command)| runs.push(run_afresh(command, &files)));
        }
        let [ingest, reports @ ..] = runs.map(|mut runs| {
            runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
            Run { seconds: runs[RUNS / 2].seconds, memory: runs.iter().filter_map(|run| run.memory).max() }
        });
        let reports = reports.map(|Run { seconds, memory }| {
            let memory = memory.map_or("?".to_owned(), |memory| memory.to_string());
            format!("{seconds:>11.2}{:>11.2}{memory:>11}", seconds / ingest.seconds)
        });
        println!("{:>11.2}{}  {estate}", ingest.seconds, reports.concat());
    }
}

/// The command's last flag takes a new folder.
fn run_afresh(command: &[&str], files: &Path) -> Run {
    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    run(braid().args(command).arg(folder.path()).arg(files))
}

fn braid() -> Command {
    Command::new(std::env::var_os("BRAID").unwrap_or(env!("CARGO_BIN_EXE_braid-under-test").into()))
}

fn run(command: &mut Command) -> Run {
    let (start, mut memory) = (Instant::now(), None);
    let mut process = command.stdout(Stdio::null()).spawn().expect("braid starts");
    loop {
        memory = braid_tests::peak_memory(process.id()).or(memory);
        if let Some(status) = process.try_wait().expect("braid can be waited for") {
            assert!(status.success(), "{command:?} failed");
            return Run { seconds: start.elapsed().as_secs_f64(), memory };
        }
        std::thread::sleep(Duration::from_millis(2));
    }
}
