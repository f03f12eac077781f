//! What runs measured, as callers give it.

use async_graphql::{Enum, InputObject, SimpleObject};
use braid_analysis::statistics::{PathCount, StepReport};
use chrono::{DateTime, Utc};

use crate::graphql::statistics::Count;
use crate::service::measurements::{Decimal, Entry, Named, Receipt, Remark};

/// The most problems, and the most warnings, that an answer lists.
const MAX_LISTED: usize = 1000;

/// One step's totals over one run. Any figure may be left out, and added by a later entry for the same run.
#[derive(InputObject)]
pub(super) struct StepRunInput {
    /// Its name, or else the end of its name or its title, if only one flow has that.
    flow: String,
    /// By default the current one. A run that is known stays with its version.
    version: Option<i32>,
    /// Tells the run from the flow's others. By default it is `at`, so give at least one of the two.
    run: Option<String>,
    /// When it ran, which orders the runs. By default, when it is recorded.
    at: Option<DateTime<Utc>>,
    /// The step's `origin`, else its `name`, else its `id`. Without it, `seconds` is the duration of the whole run.
    step: Option<String>,
    /// For each input, in the order of their ports.
    rows_in: Option<Vec<Option<Count>>>,
    rows_out: Option<Count>,
    /// From its start to its end, over all its rounds.
    seconds: Option<f64>,
    /// The part of `seconds` in which it waited for another system. It stays in the step's time.
    wait_seconds: Option<f64>,
    /// The part of `seconds` in which a streaming tool's neighbouring steps held it up. It is taken off.
    blocked_seconds: Option<f64>,
    /// How often a step of a job's loop ran.
    rounds: Option<Count>,
    #[graphql(default)]
    paths: Vec<PathRunInput>,
}

/// A router's case, or the `success` or `failure` of a job's step.
#[derive(InputObject)]
struct PathRunInput {
    /// Its name, or that of the step to which it leads.
    port: String,
    /// The rows that took it. In a job, how often it was taken.
    rows: Count,
    /// Spent on testing its condition.
    seconds: Option<f64>,
}

/// The size that a dataset had in one run.
#[derive(InputObject)]
pub(super) struct DatasetRunInput {
    dataset: String,
    /// Needed when the name is ambiguous, and for a dataset outside `default` that no flow uses yet.
    namespace: Option<String>,
    run: Option<String>,
    at: Option<DateTime<Utc>>,
    rows: Count,
    /// What it took to read them.
    seconds: Option<f64>,
}

/// What stands before a number's fraction.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "Decimal")]
pub(super) enum DecimalMark {
    Point,
    Comma,
}

#[derive(SimpleObject)]
pub(super) struct StatisticsReceipt {
    /// The entries that told something new.
    recorded: usize,
    /// The entries that were known already, and changed nothing.
    repeated: usize,
    /// The entries that `skipInvalid` left out.
    rejected: usize,
    /// The runs of flows and of datasets that were not known before.
    runs: usize,
    /// Why the first 1,000 of the rejected were.
    problems: Vec<StatisticsRemark>,
    /// The first 1,000: a repetition with other figures, a dataset that no flow uses, a column that was not read.
    warnings: Vec<StatisticsRemark>,
}

#[derive(SimpleObject)]
struct StatisticsRemark {
    /// `line 7`, or `steps[3]`.
    place: String,
    message: String,
}

impl StepRunInput {
    pub fn entry(self, index: usize) -> Entry {
        let count = |count: Option<Count>| count.map(|Count(count)| count);
        let path = |it: PathRunInput| (it.port, PathCount { rows: Some(it.rows.0), seconds: it.seconds });
        Entry {
            place: format!("steps[{index}]"),
            subject: Named::Flow { name: self.flow, version: self.version },
            run: self.run,
            at: self.at.map(|at| at.timestamp_micros()),
            report: StepReport {
                step: self.step.unwrap_or_default(),
                rows_in: self.rows_in.into_iter().flatten().map(count).collect(),
                rows_out: count(self.rows_out),
                seconds: self.seconds,
                wait: self.wait_seconds,
                rounds: count(self.rounds),
                paths: self.paths.into_iter().map(path).collect(),
            },
            blocked: self.blocked_seconds,
        }
    }
}

impl DatasetRunInput {
    pub fn entry(self, index: usize) -> Entry {
        Entry {
            place: format!("datasets[{index}]"),
            subject: Named::Dataset { name: self.dataset, namespace: self.namespace },
            run: self.run,
            at: self.at.map(|at| at.timestamp_micros()),
            report: StepReport { rows_out: Some(self.rows.0), seconds: self.seconds, ..StepReport::default() },
            blocked: None,
        }
    }
}

impl From<Receipt> for StatisticsReceipt {
    fn from(Receipt { recorded, repeated, runs, problems, warnings }: Receipt) -> Self {
        let remark = |Remark { place, message }| StatisticsRemark { place, message };
        let listed = |remarks: Vec<Remark>| remarks.into_iter().take(MAX_LISTED).map(remark).collect();
        let rejected = problems.len();
        Self { recorded, repeated, rejected, runs, problems: listed(problems), warnings: listed(warnings) }
    }
}
