//! Small searches over times.

/// The position of the greatest value, and of several the first.
pub(super) fn greatest(values: impl IntoIterator<Item = f64>) -> usize {
    let better = |best: (usize, f64), next: (usize, f64)| if next.1 > best.1 { next } else { best };
    values.into_iter().enumerate().reduce(better).map_or(0, |(position, _)| position)
}

/// The greatest of some times, and 0 of none.
pub(super) fn longest(times: impl IntoIterator<Item = f64>) -> f64 {
    times.into_iter().fold(0.0, f64::max)
}

/// Unlike `sum`, this never gives a negative zero.
pub(super) fn total(times: impl IntoIterator<Item = f64>) -> f64 {
    times.into_iter().fold(0.0, |sum, time| sum + time)
}

/// The least number from 0 to `most` of which something holds that also holds of all greater ones, else `most`.
/// It is exact to the last bit, since numbers that are not negative are ordered as their bits are.
pub(super) fn least(most: f64, holds: impl Fn(f64) -> bool) -> f64 {
    let (mut low, mut high) = (0, most.abs().to_bits());
    while low < high {
        let middle = low + (high - low) / 2;
        if holds(f64::from_bits(middle)) { high = middle } else { low = middle + 1 }
    }
    f64::from_bits(high)
}
