//! The samples of one statistic, and the four ways to forecast the next.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::{Method, Settings};

/// Holds one number under the exponential method, and one window under the others.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Series {
    #[serde(skip_serializing_if = "Option::is_none")]
    average: Option<f64>,
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    window: VecDeque<(i64, f64)>,
}

impl Series {
    /// Samples come oldest first. `at` is in microseconds.
    pub fn record(&mut self, at: i64, sample: f64, settings: &Settings) {
        if settings.method == Method::Exponential {
            self.average = Some(settings.smooth(self.average, sample));
            return;
        }
        self.window.push_back((at, sample));
        let expired = self.expired(at, settings).max(self.window.len().saturating_sub(settings.window_runs));
        self.window.drain(..expired);
    }

    /// Never negative. `None` if the window that ends `now` holds no sample.
    pub fn forecast(&self, now: i64, settings: &Settings) -> Option<f64> {
        let samples = self.window.range(self.expired(now, settings)..).map(|(_, sample)| *sample);
        let line = Sums::of(samples);
        let forecast = match settings.method {
            Method::Exponential => self.average?,
            Method::Moving => line?.mean(),
            Method::Weighted => line.map(|it| it.weighted / (it.count * (it.count + 1.0) / 2.0))?,
            Method::Regression => line.map(|it| it.mean() + it.slope() * (it.count + 1.0) / 2.0)?,
        };
        Some(forecast.max(0.0))
    }

    fn expired(&self, now: i64, settings: &Settings) -> usize {
        let Some(seconds) = settings.window_seconds else { return 0 };
        let oldest = now.saturating_sub((seconds * 1e6).round() as i64);
        self.window.partition_point(|(at, _)| *at < oldest)
    }
}

/// What the averages and the line through samples at 1, 2, .. n need. They are added up afresh, since subtracting a
/// large expired sample from a running sum would lose the small ones.
#[derive(Clone, Copy, Default)]
pub(super) struct Sums {
    count: f64,
    plain: f64,
    weighted: f64,
}

impl Sums {
    pub fn of(samples: impl Iterator<Item = f64>) -> Option<Self> {
        let add = |Self { count, plain, weighted }, sample| Self {
            count: count + 1.0,
            plain: plain + sample,
            weighted: weighted + (count + 1.0) * sample,
        };
        Some(samples.fold(Self::default(), add)).filter(|sums| sums.count > 0.0)
    }

    pub fn mean(self) -> f64 {
        self.plain / self.count
    }

    pub fn slope(self) -> f64 {
        let Self { count, plain, weighted } = self;
        if count < 2.0 { 0.0 } else { (weighted - (count + 1.0) / 2.0 * plain) / ((count.powi(3) - count) / 12.0) }
    }
}
