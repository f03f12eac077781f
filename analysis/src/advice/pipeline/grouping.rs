//! Groups operators into buckets, each a thread. A grouping of a chain is given as the sizes of its buckets.

use crate::advice::numbers::{least, longest, total};

/// The most operators that the exhaustive search takes. Ten independent ones have 115,975 groupings.
pub const MAX_EXHAUSTIVE: usize = 10;
/// Of the heuristic for a fixed number of buckets, which only gives the exact search its bound.
const MAX_PASSES: usize = 64;
/// Lets a sum fit that passes the capacity only by rounding.
const ROUNDING: f64 = 1e-12;

/// The slowest operator sets the pace anyway, so a bucket may take as long as it does, and `slack` more.
pub fn capacity(times: &[f64], slack: f64) -> f64 {
    (longest(times.iter().copied()) + slack) * (1.0 + ROUNDING)
}

/// Adds each operator to the open bucket if it fits. No grouping of the chain has fewer buckets.
pub fn fill(times: &[f64], capacity: f64) -> Vec<usize> {
    let (mut sizes, mut open) = (Vec::new(), 0.0);
    for &time in times {
        match sizes.last_mut() {
            Some(size) if open + time <= capacity => (*size, open) = (*size + 1, open + time),
            _ => {
                sizes.push(1);
                open = time;
            }
        }
    }
    sizes
}

/// At most `count` buckets, the largest of which is as small as can be, and no more of them than that takes.
pub(in crate::advice) fn balance(times: &[f64], count: usize) -> Vec<usize> {
    let bound = longest(loads(times, &hand_over(times, split_evenly(times.len(), count))));
    let slowest = longest(times.iter().copied());
    fill(times, least(bound, |capacity| capacity >= slowest && fill(times, capacity).len() <= count))
}

pub(in crate::advice) fn split_evenly(operators: usize, count: usize) -> Vec<usize> {
    let count = count.min(operators);
    (0..count).map(|bucket| operators / count + usize::from(bucket < operators % count)).collect()
}

/// Moves an operator to the neighbouring bucket wherever that lowers the larger of the two. It can stall.
pub(in crate::advice) fn hand_over(times: &[f64], mut sizes: Vec<usize>) -> Vec<usize> {
    for _ in 0..MAX_PASSES {
        let (before, mut start) = (sizes.clone(), 0);
        for right in 1..sizes.len() {
            let pair = &times[start..start + sizes[right - 1] + sizes[right]];
            let larger = |left: usize| longest(loads(pair, &[left, pair.len() - left]));
            let size = sizes[right - 1];
            let splits = [size, size - 1, size + 1].into_iter().filter(|left| (1..pair.len()).contains(left));
            let left = splits.min_by(|a, b| larger(*a).total_cmp(&larger(*b))).unwrap_or(size);
            (sizes[right - 1], sizes[right]) = (left, pair.len() - left);
            start += left;
        }
        if sizes == before {
            break;
        }
    }
    sizes
}

pub(in crate::advice) fn loads(times: &[f64], sizes: &[usize]) -> Vec<f64> {
    let mut rest = times.iter().copied();
    sizes.iter().map(|size| total(rest.by_ref().take(*size))).collect()
}

/// The bucket of each operator.
pub(super) fn buckets_of(sizes: &[usize]) -> Vec<usize> {
    sizes.iter().enumerate().flat_map(|(bucket, size)| std::iter::repeat_n(bucket, *size)).collect()
}

/// Operators with the queues between them. Independent ones may share a bucket without being neighbours.
pub(in crate::advice) struct Search<'a> {
    pub times: &'a [f64],
    pub links: &'a [(usize, usize)],
}

impl Search<'_> {
    /// The fewest buckets within the capacity, and then the smallest maximum.
    pub fn fewest(&self, capacity: f64) -> Vec<usize> {
        self.best(capacity, fill(self.times, capacity).len(), |count, largest| (count as f64, largest))
    }

    /// The smallest maximum with at most `count` buckets, and then the fewest.
    pub fn fastest(&self, count: usize) -> Vec<usize> {
        let bound = longest(loads(self.times, &balance(self.times, count)));
        self.best(bound, count, |count, largest| (largest, count as f64))
    }

    /// Visits, as the bucket of each operator and the buckets' times, every grouping within these bounds whose queues
    /// form no cycle.
    pub fn visit(&self, capacity: f64, most: usize, visitor: &mut dyn FnMut(&[usize], &[f64])) {
        self.extend(&mut Vec::new(), &mut Vec::new(), (capacity, most), visitor);
    }

    fn best(&self, capacity: f64, most: usize, rank: impl Fn(usize, f64) -> (f64, f64)) -> Vec<usize> {
        let mut best = ((f64::INFINITY, f64::INFINITY), Vec::new());
        self.visit(capacity, most, &mut |buckets, loads| {
            let rank = rank(loads.len(), longest(loads.iter().copied()));
            if rank < best.0 {
                best = (rank, buckets.to_vec());
            }
        });
        best.1
    }

    fn extend(
        &self,
        buckets: &mut Vec<usize>,
        loads: &mut Vec<f64>,
        (capacity, most): (f64, usize),
        visitor: &mut dyn FnMut(&[usize], &[f64]),
    ) {
        let Some(&time) = self.times.get(buckets.len()) else {
            if self.is_acyclic(buckets, loads.len()) {
                visitor(buckets, loads);
            }
            return;
        };
        let open = loads.len();
        for bucket in 0..most.min(open + 1) {
            loads.resize(open.max(bucket + 1), 0.0);
            let before = loads[bucket];
            if before + time <= capacity {
                loads[bucket] = before + time;
                buckets.push(bucket);
                self.extend(buckets, loads, (capacity, most), visitor);
                buckets.pop();
                loads[bucket] = before;
            }
        }
        loads.truncate(open);
    }

    fn is_acyclic(&self, buckets: &[usize], count: usize) -> bool {
        let links = self.links.iter().map(|(from, to)| (buckets[*from], buckets[*to]));
        crate::advice::graph::stable_order(count, links).is_some()
    }
}
