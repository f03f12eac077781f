//! Whether a figure grows from run to run.

use super::series::Sums;

/// The part of the mean by which the line has to change from the first run to the last.
const NOTABLE: f64 = 0.05;
/// How many standard errors the slope has to be from zero.
const SURE: f64 = 2.0;

/// The least-squares line through some runs.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Trend {
    pub direction: Direction,
    pub mean: f64,
    /// From one run to the next.
    pub slope: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Rising,
    Falling,
    /// The change is small, or no larger than the scatter explains.
    Steady,
}

impl Trend {
    /// `None` for fewer than two samples, which come oldest first.
    pub fn of(samples: &[f64]) -> Option<Self> {
        let sums = Sums::of(samples.iter().copied()).filter(|_| samples.len() > 1)?;
        let (count, mean, slope) = (samples.len() as f64, sums.mean(), sums.slope());
        let residual = |(place, sample): (usize, &f64)| sample - mean - slope * (place as f64 - (count - 1.0) / 2.0);
        let scatter: f64 = samples.iter().enumerate().map(|it| residual(it).powi(2)).sum();
        let error = (scatter / (count - 2.0).max(1.0) / ((count.powi(3) - count) / 12.0)).sqrt();
        let direction = match slope.abs() * (count - 1.0) > NOTABLE * mean && slope.abs() > SURE * error {
            true if slope > 0.0 => Direction::Rising,
            true => Direction::Falling,
            false => Direction::Steady,
        };
        Some(Self { direction, mean, slope })
    }
}
