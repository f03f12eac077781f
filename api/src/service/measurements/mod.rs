//! What runs measured. It has a log of its own and takes no revisions.
//!
//! Reports come from the API, from a `sheet` or from OpenLineage `events`. `record` finds their subjects and `merge`s
//! them with the runs in the log. `fold` turns new runs into each version's forecasts, which are stored with them, so
//! that neither recording nor reading goes through the history. `learned` holds the latest forecasts in memory, and
//! `costing` prices flows with them.

mod costing;
mod events;
mod fold;
mod learned;
mod merge;
mod record;
mod sheet;
mod subject;
mod what_if;

use std::sync::Arc;

use braid_analysis::statistics::{Run, Settings, StepReport, Summary};
use braid_store::StoredFlow;
pub(crate) use costing::{Costing, Point, Question};
pub(super) use learned::Learned;
pub(crate) use sheet::{Decimal, SheetOptions};

use super::Service;
use super::settings::Setting;
use super::work::detach;
use crate::error::{Code, Result};

const SETTINGS_KEY: &str = "of the estate";

/// What a user says of one step or dataset in one run.
pub(crate) struct Entry {
    /// Where it stands in the request: `line 7`.
    pub place: String,
    pub subject: Named,
    pub run: Option<String>,
    /// In microseconds since 1970.
    pub at: Option<i64>,
    /// Without a step, it is about the whole flow or the dataset.
    pub report: StepReport,
    /// The part of its seconds for which its neighbours held the step up.
    pub blocked: Option<f64>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Named {
    Flow { name: String, version: Option<i32> },
    Dataset { name: String, namespace: Option<String> },
}

/// What became of a request's entries.
#[derive(Default)]
pub(crate) struct Receipt {
    pub recorded: usize,
    pub repeated: usize,
    /// The runs that were not known before.
    pub runs: usize,
    /// The entries that were left out.
    pub problems: Vec<Remark>,
    pub warnings: Vec<Remark>,
}

pub(crate) struct Remark {
    pub place: String,
    pub message: String,
}

/// New runs of a flow's current version.
pub(crate) struct Recorded {
    pub flow: Arc<StoredFlow>,
    pub settings: Settings,
    /// With `runs` recorded in it, this is the version's summary.
    pub before: Summary,
    pub runs: Vec<Run>,
}

impl Setting for Settings {
    const KIND: &str = "statistics setting";
}

impl Service {
    pub fn statistics_settings(&self) -> Result<Settings> {
        self.catalog().statistics_settings()
    }

    /// A write like any other. All forecasts are then made again from the log.
    pub async fn set_statistics_settings(
        self: &Arc<Self>,
        change: impl FnOnce(&mut Settings) + Send + 'static,
    ) -> Result<Settings> {
        let service = self.clone();
        let changing = async move {
            let written = service.write(move |plan| {
                let mut settings: Settings = plan.setting(SETTINGS_KEY)?.unwrap_or_default();
                change(&mut settings);
                settings.validate().map_err(|why| Code::InvalidInput.because(why))?;
                plan.set_setting(SETTINGS_KEY, Some(&settings).filter(|it| **it != Settings::default()));
                Ok(settings)
            });
            let settings = written.await?.value;
            let outcome = "the settings are stored, but not all forecasts follow them, so set them again";
            service.forecast_again(false).await.map_err(|error| error.after(outcome))?;
            Ok(settings)
        };
        detach(changing).await?
    }
}

/// A flow's key in the log.
pub(super) fn subject_of(flow: &str) -> String {
    subject::Subject::Flow(flow.into()).key()
}
