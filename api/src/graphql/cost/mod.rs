//! Run statistics, and the cost that follows from them.

mod flow;
mod notes;
mod record;
mod settings;
mod trend;

use async_graphql::{Context, Object, SimpleObject};
pub(super) use flow::{Cost, WhatIfInput};
use record::{DatasetRunInput, DecimalMark, StatisticsReceipt, StepRunInput};
use settings::{StatisticsSettings, StatisticsSettingsInput};

use super::dataset::Dataset;
use super::flow::Flow;
use super::page::Connection;
use super::service;
use crate::error::Result;
use crate::service::measurements::{Receipt, SheetOptions};

/// A flow that has recorded runs.
#[derive(SimpleObject)]
pub(super) struct MeasuredFlow {
    flow: Flow,
    /// The latest of its versions that has runs.
    version: i32,
    /// Those of that version.
    runs: u64,
}

/// A dataset whose rows runs have counted.
#[derive(SimpleObject)]
pub(super) struct MeasuredDataset {
    dataset: Dataset,
    /// The forecast. A count in `datasetStatistics` comes before it.
    rows: f64,
}

#[derive(Default)]
pub(super) struct CostQueries;

#[Object]
impl CostQueries {
    /// In name order.
    async fn measured_flows(
        &self,
        context: &Context<'_>,
        first: Option<i32>,
        after: Option<String>,
    ) -> Result<Connection<MeasuredFlow>> {
        let flows = service(context).measured_flows().into_iter();
        let flows = flows.map(|(flow, version, runs)| MeasuredFlow { flow: Flow::now(&flow), version, runs });
        Connection::slice(flows, first, after)
    }

    /// By namespace and name.
    async fn measured_datasets(
        &self,
        context: &Context<'_>,
        first: Option<i32>,
        after: Option<String>,
    ) -> Result<Connection<MeasuredDataset>> {
        let counted = service(context).counted_datasets();
        let dataset = |key: &braid_schema::DatasetKey| braid_schema::Dataset::table(&key.namespace, &key.name).into();
        let datasets = counted.iter().map(|(key, rows)| MeasuredDataset { dataset: dataset(key), rows: *rows });
        Connection::slice(datasets, first, after)
    }

    async fn statistics_settings(&self, context: &Context<'_>) -> Result<StatisticsSettings> {
        Ok(service(context).statistics_settings()?.into())
    }
}

#[derive(Default)]
pub(super) struct CostMutations;

#[Object]
impl CostMutations {
    /// Takes in what runs measured. It makes no revision, and a run that is sent again counts once.
    async fn record_statistics(
        &self,
        context: &Context<'_>,
        #[graphql(default)] steps: Vec<StepRunInput>,
        #[graphql(default)] datasets: Vec<DatasetRunInput>,
        #[graphql(default, desc = "Record the valid entries. Otherwise one invalid entry refuses all.")]
        skip_invalid: bool,
    ) -> Result<StatisticsReceipt> {
        let steps = steps.into_iter().enumerate().map(|(index, step)| step.entry(index));
        let entries = steps.chain(datasets.into_iter().enumerate().map(|(index, it)| it.entry(index))).collect();
        Ok(service(context).record_statistics(entries, Receipt::default(), skip_invalid).await?.into())
    }

    /// `recordStatistics` for the rows of a CSV file, under headings such as `flow,run,at,step,rows_in,rows_out,seconds`.
    #[expect(clippy::too_many_arguments, reason = "they are the field's arguments")]
    async fn import_statistics(
        &self,
        context: &Context<'_>,
        csv: String,
        #[graphql(desc = "For the rows that name none.")] flow: Option<String>,
        #[graphql(desc = "For the rows that name none. By default the current one.")] version: Option<i32>,
        #[graphql(desc = "For the rows that name none.")] run: Option<String>,
        #[graphql(desc = "Needed only if the file's numbers leave it open.")] decimal: Option<DecimalMark>,
        #[graphql(desc = "Whether 01/03/2026 is in March. Needed only if the file's dates leave it open.")]
        day_first: Option<bool>,
        #[graphql(default)] skip_invalid: bool,
    ) -> Result<StatisticsReceipt> {
        let options = SheetOptions { flow, version, run, decimal: decimal.map(Into::into), day_first };
        Ok(service(context).import_statistics(csv, options, skip_invalid).await?.into())
    }

    /// A write with history. All forecasts are made again from the recorded runs.
    async fn set_statistics_settings(
        &self,
        context: &Context<'_>,
        settings: StatisticsSettingsInput,
    ) -> Result<StatisticsSettings> {
        Ok(service(context).set_statistics_settings(|old| settings.apply(old)).await?.into())
    }
}
