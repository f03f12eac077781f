//! How forecasts are made, and for which engine.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::cost::Engine;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub method: Method,
    /// The weight of a new sample in an exponential average, and so in the correlation table.
    pub alpha: f64,
    /// The most samples in a window.
    pub window_runs: usize,
    /// How far a window reaches back from the latest run.
    pub window_seconds: Option<f64>,
    /// The part by which each run lowers the stored probability of the filter that came second.
    pub aging: f64,
    pub engine: Engine,
    /// The seconds to start a thread.
    pub thread_start: f64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// It needs no window.
    #[default]
    Exponential,
    Moving,
    Weighted,
    Regression,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            method: Method::default(),
            alpha: 0.05,
            window_runs: 100,
            window_seconds: None,
            aging: 0.0,
            engine: Engine::default(),
            thread_start: 0.003,
        }
    }
}

impl Settings {
    const MAX_WINDOW_RUNS: usize = 1000;
    /// The weight below which a run no longer matters to an exponential average.
    const NEGLIGIBLE: f64 = 1e-9;

    /// Names the first setting that is out of its range.
    pub fn validate(&self) -> Result<(), String> {
        let ranges: [(&str, f64, RangeInclusive<f64>); 5] = [
            ("alpha", self.alpha, 0.001..=1.0),
            ("the window's number of runs", self.window_runs as f64, 1.0..=Self::MAX_WINDOW_RUNS as f64),
            ("the window's number of seconds", self.window_seconds.unwrap_or(1.0), 0.001..=1e10),
            ("aging", self.aging, 0.0..=0.5),
            ("the start of a thread, in seconds,", self.thread_start, 0.0..=3600.0),
        ];
        match ranges.into_iter().find(|(_, value, range)| !range.contains(value)) {
            Some((name, value, range)) => Err(format!("{name} is {} to {}, not {value}", range.start(), range.end())),
            None => Ok(()),
        }
    }

    /// How many of the latest runs a forecast depends on.
    pub fn horizon(&self) -> usize {
        let weighty = (Self::NEGLIGIBLE.ln() / (1.0 - self.alpha).ln()).ceil() as usize;
        weighty.max(Self::MAX_WINDOW_RUNS)
    }

    pub(super) fn smooth(&self, average: Option<f64>, sample: f64) -> f64 {
        average.map_or(sample, |average| average + self.alpha * (sample - average))
    }
}
