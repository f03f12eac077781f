//! The ranges of the advisers' arguments, within which no figure overflows.

use std::ops::RangeInclusive;

use braid_analysis::advice::simulation::Trial;

use crate::error::Result;
use crate::graphql::arguments::{share, whole};

/// For one flow.
pub(super) const CORES: RangeInclusive<usize> = 1..=1024;
pub(super) const THREADS: RangeInclusive<usize> = 1..=100_000;
pub(super) const COUNT: RangeInclusive<usize> = 1..=1_000_000_000;
/// Of runs or messages, and the room of a queue.
pub(super) const SIMULATED: RangeInclusive<usize> = 1..=1_000_000;
pub(super) const SECONDS: RangeInclusive<f64> = 0.0..=1e9;
pub(super) const POSITIVE: RangeInclusive<f64> = 1e-6..=1e9;

/// `count` is the name and the value of the argument that says how much to simulate.
pub(super) fn trial(seed: i32, count: (&str, i32), variation: f64) -> Result<Trial> {
    let (seed, variation) = (seed.cast_unsigned().into(), share("variation", variation)?);
    Ok(Trial { seed, count: whole(count.0, count.1, SIMULATED)?, variation })
}
