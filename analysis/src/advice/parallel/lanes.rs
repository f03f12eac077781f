//! The lanes of one Fork: their order (WC1), their number for a loop (WC3), and their merging (WC4). The codes are Böhm's.

use crate::advice::numbers::{greatest, longest};
use crate::advice::plan::{Lanes, Time, Times};
use crate::cost::Timing;

/// What a plan may use at once.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::advice) struct Room {
    pub cores: usize,
    pub threads: usize,
}

impl Room {
    pub fn crowding(self, lanes: usize) -> f64 {
        lanes as f64 / lanes.min(self.cores) as f64
    }
}

/// WC1: the longest lane starts first.
pub(in crate::advice) fn longest_first<T>(lanes: impl IntoIterator<Item = T>, seconds: impl Fn(&T) -> f64) -> Vec<T> {
    let mut timed: Vec<(f64, T)> = lanes.into_iter().map(|lane| (seconds(&lane), lane)).collect();
    timed.sort_by(|a, b| b.0.total_cmp(&a.0));
    timed.into_iter().map(|(_, lane)| lane).collect()
}

/// Of lanes that start in this order.
pub(in crate::advice) fn fork_seconds(lanes: impl IntoIterator<Item = f64>, thread_start: f64) -> f64 {
    Timing::Fork(lanes.into_iter().map(Timing::Operator).collect()).seconds(thread_start)
}

/// WC4: each lane joins the first new one that it does not make longer than the longest. This ignores that lanes start
/// late, so the result must be costed again.
pub(in crate::advice) fn merge(lanes: &[f64]) -> Vec<Vec<usize>> {
    let (capacity, mut merged) = (longest(lanes.iter().copied()), Vec::<(f64, Vec<usize>)>::new());
    for (lane, &seconds) in lanes.iter().enumerate() {
        match merged.iter_mut().find(|(sum, _)| sum + seconds <= capacity) {
            Some((sum, members)) => {
                *sum += seconds;
                members.push(lane);
            }
            None => merged.push((seconds, vec![lane])),
        }
    }
    merged.into_iter().map(|(_, members)| members).collect()
}

/// Deals the lanes, the longest first, each to the shortest of `count` new ones.
pub(in crate::advice) fn pack(lanes: &[f64], count: usize) -> Vec<Vec<usize>> {
    let (mut sums, mut packed) = (vec![0.0_f64; count], vec![Vec::new(); count]);
    for lane in longest_first(0..lanes.len(), |lane| lanes[*lane]) {
        let shortest = greatest(sums.iter().map(|sum| -sum));
        sums[shortest] += lanes[lane];
        packed[shortest].push(lane);
    }
    packed.retain(|members| !members.is_empty());
    packed.iter_mut().for_each(|members| members.sort_unstable());
    packed
}

/// The numbers of lanes that are worth costing, up to `most`.
pub(super) fn counts(most: usize, room: Room) -> Vec<usize> {
    let doubling = std::iter::successors(Some(1), |count| Some(count * 2)).take_while(|count| *count < most);
    let mut counts: Vec<usize> = doubling.chain([room.cores.min(most), most]).collect();
    counts.sort_unstable();
    counts.dedup();
    counts
}

/// WC3: a lane for each expected round and one for a surplus, or fewer lanes with several rounds each, if that is no
/// slower or threads are short. Gives the loop's time too.
pub(in crate::advice) fn spread(times: &Times, rounds: f64, round: Time, room: Room) -> (Lanes, f64) {
    let costed = counts((rounds.ceil() as usize).clamp(1, room.threads), room).into_iter().map(|count| {
        let lanes = Lanes { count, crowding: room.crowding(count) };
        (lanes, times.loop_seconds(rounds, lanes, round.crowded(lanes.crowding)))
    });
    costed.min_by(|a, b| a.1.total_cmp(&b.1)).expect("one lane is always costed")
}
