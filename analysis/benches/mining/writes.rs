//! Times single writes to detailed dataset 3 on one thread, each from the flow to the current closed patterns.

use std::path::Path;

use braid_analysis::Cancel;
use braid_analysis::patterns::{PatternEntry, PatternIndex};
use braid_schema::{Edge, Flow, Step, StepId};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::corpus::{ALL, CLOSED, FILES, index};
use crate::{on_threads, speed, timed};

const ROUNDS: usize = 300;
/// A hub of 45 steps, with 12 million fragments of up to ten.
const HUB: usize = 9640;

pub fn run(folder: &Path) {
    let mut flows = FILES[2].flows(folder);
    let afresh = speed::mining(&flows, ALL, 1);
    on_threads(1, || {
        let (rng, live) = (&mut ChaCha8Rng::seed_from_u64(1), &mut index(&flows));
        write(live, 0, Some(&flows[0]));
        let mut times = Vec::new();
        for _ in 0..ROUNDS {
            let [returning, changed, copied] = [(); 3].map(|()| rng.random_range(0..flows.len()));
            times.push(write(live, returning, None));
            times.push(write(live, returning, Some(&flows[returning])));
            flows[changed] = near_copy(&flows[changed], rng);
            times.push(write(live, changed, Some(&flows[changed])));
            flows.push(near_copy(&flows[copied], rng));
            times.push(write(live, flows.len() - 1, flows.last()));
        }
        let [median, high, most] = percentiles(times);
        println!("listing all patterns afresh: {afresh:.3} s");
        println!(
            "a write: median {:.0} µs, 95th percentile {:.0} µs ({:.2}% of listing), most {:.0} µs",
            1e6 * median,
            1e6 * high,
            100.0 * high / afresh,
            1e6 * most,
        );
        let add_near_copy = |_| {
            let seconds = write(live, flows.len(), Some(&near_copy(&flows[HUB], rng)));
            write(live, flows.len(), None);
            seconds
        };
        let [usual, high, most] = percentiles((0..ROUNDS).map(add_near_copy).collect()).map(|it| it / median);
        println!(
            "a near-copy of flow {HUB}, in median writes: median {usual:.1}, 95th percentile {high:.1}, most {most:.1}"
        );
        assert_eq!(patterns(live), patterns(&index(&flows)), "the kept patterns are those of mining afresh");
    });
}

fn write(index: &mut PatternIndex, number: usize, flow: Option<&Flow>) -> f64 {
    let (is_truncated, seconds) = timed(|| {
        match flow {
            Some(flow) => index.insert(number.to_string().into(), PatternEntry::new(flow)),
            None => index.remove(&number.to_string()),
        }
        index.patterns(CLOSED, &Cancel::default()).is_truncated()
    });
    assert!(!is_truncated);
    seconds
}

/// One step has other settings, or a step is added, or an edge is gone.
fn near_copy(flow: &Flow, rng: &mut ChaCha8Rng) -> Flow {
    let mut flow = flow.clone();
    let (step, label) = (rng.random_range(0..flow.steps.len()), Some(rng.random::<u64>().to_string()));
    match rng.random_range(0..3) {
        0 if !flow.edges.is_empty() => _ = flow.edges.remove(rng.random_range(0..flow.edges.len())),
        1 => flow.steps[step].vendor_type = label,
        _ => {
            let added = flow.add_step(Step { vendor_type: label, ..flow.steps[step].clone() });
            flow.edges.push(Edge::data(StepId(step as u32), added, 0));
        }
    }
    flow
}

/// The median, the 95th percentile and the greatest.
fn percentiles(mut times: Vec<f64>) -> [f64; 3] {
    times.sort_by(f64::total_cmp);
    [50, 95, 100].map(|percent| times[(times.len() - 1) * percent / 100])
}

fn patterns(index: &PatternIndex) -> Vec<(String, usize, usize)> {
    index.patterns(CLOSED, &Cancel::default()).iter().map(|it| (it.id(), it.support(), it.flow_count())).collect()
}
