//! How a version's latest runs have developed.

use async_graphql::{Enum, SimpleObject};
use braid_analysis::statistics::{Direction, Trend};
use chrono::{DateTime, Utc};

use crate::graphql::statistics::Count;
use crate::service::measurements::Point;

/// The least-squares line through a version's latest runs.
#[derive(SimpleObject)]
pub(super) struct CostTrend {
    /// That of the time, or of the rows if fewer than two runs were timed.
    direction: TrendDirection,
    /// The mean of the points.
    seconds_per_run: Option<f64>,
    /// The seconds that the line gains from one run to the next.
    change_per_run: Option<f64>,
    rows_change_per_run: Option<f64>,
    /// The oldest first.
    points: Vec<TrendPoint>,
}

#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "Direction")]
enum TrendDirection {
    Rising,
    Falling,
    /// The line changes by at most 5% of the mean, or by no more than the scatter explains.
    Steady,
}

#[derive(SimpleObject)]
struct TrendPoint {
    run: String,
    at: DateTime<Utc>,
    /// The run's duration or, if more of the runs tell that, the time of its steps together.
    seconds: Option<f64>,
    /// Those that its sources gave.
    rows: Option<Count>,
}

impl CostTrend {
    pub fn of(runs: Vec<Point>) -> Option<Self> {
        let by_duration =
            runs.iter().filter_map(|it| it.duration).count() >= runs.iter().filter_map(|it| it.work).count();
        let point = |Point { run, at, duration, work, rows_read }| TrendPoint {
            run,
            at: DateTime::from_timestamp_micros(at).unwrap_or_default(),
            seconds: if by_duration { duration } else { work },
            rows: rows_read.map(Count),
        };
        let points: Vec<_> = runs.into_iter().map(point).collect();
        let line =
            |figure: fn(&TrendPoint) -> Option<f64>| Trend::of(&points.iter().filter_map(figure).collect::<Vec<_>>());
        let (time, rows) = (line(|it| it.seconds), line(|it| Some(it.rows?.0 as f64)));
        Some(Self {
            direction: time.or(rows)?.direction.into(),
            seconds_per_run: time.map(|line| line.mean),
            change_per_run: time.map(|line| line.slope),
            rows_change_per_run: rows.map(|line| line.slope),
            points,
        })
    }
}
