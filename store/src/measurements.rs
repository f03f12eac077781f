//! The log of what runs measured, and the forecasts that follow from it. It takes no revisions.

use sea_orm::sea_query::OnConflict;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};

use crate::entity::forecast;
use crate::entity::measurement::{self, Column};
use crate::follow::{FORECASTS, count_change};
use crate::write::{chunks, upsert};
use crate::{Store, StoreError};

/// What one run measured of one flow or dataset.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Measurement {
    pub subject: String,
    /// No two of a subject have the same.
    pub run: String,
    pub version: i32,
    /// In microseconds since 1970.
    pub at: i64,
    /// Orders the runs of one instant.
    pub arrival: i64,
    /// JSON, whose meaning the service knows.
    pub figures: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Forecast {
    pub subject: String,
    pub version: i32,
    /// JSON, whose meaning the service knows.
    pub state: String,
}

impl Store {
    /// Puts all on disk or none, each in place of the one with its key.
    pub async fn put_measurements(&self, runs: Vec<Measurement>, forecasts: Vec<Forecast>) -> Result<(), StoreError> {
        let run = |Measurement { subject, run, version, at, arrival, figures }| measurement::Model {
            subject,
            run,
            version,
            at,
            arrival,
            figures,
        };
        let (_turn, tx) = self.begin().await?;
        let stamp = count_change(&tx, FORECASTS).await?;
        let replace = OnConflict::columns([Column::Subject, Column::Run]).update_column(Column::Figures).to_owned();
        upsert::<measurement::Entity>(&tx, runs.into_iter().map(run).collect(), replace).await?;
        let forecast = |Forecast { subject, version, state }| forecast::Model { subject, version, state, stamp };
        let mut replace = OnConflict::columns([forecast::Column::Subject, forecast::Column::Version]);
        replace.update_columns([forecast::Column::State, forecast::Column::Stamp]);
        upsert::<forecast::Entity>(&tx, forecasts.into_iter().map(forecast).collect(), replace).await?;
        Ok(tx.commit().await?)
    }

    /// Those of these runs that a subject has, in whichever version.
    pub async fn measurements(&self, subject: &str, runs: Vec<String>) -> Result<Vec<Measurement>, StoreError> {
        let mut found = Vec::new();
        for runs in chunks(runs) {
            let rows = measurement::Entity::find().filter(Column::Subject.eq(subject)).filter(Column::Run.is_in(runs));
            found.extend(rows.all(&self.db).await?.into_iter().map(Measurement::from));
        }
        Ok(found)
    }

    /// The latest of a version's runs, the oldest of them first.
    pub async fn latest_measurements(
        &self,
        subject: &str,
        version: i32,
        limit: usize,
    ) -> Result<Vec<Measurement>, StoreError> {
        let rows = measurement::Entity::find().filter(Column::Subject.eq(subject)).filter(Column::Version.eq(version));
        let rows = rows.order_by_desc(Column::At).order_by_desc(Column::Arrival).limit(limit as u64);
        Ok(rows.all(&self.db).await?.into_iter().rev().map(Measurement::from).collect())
    }

    /// That of the latest version which has one, up to this version.
    pub async fn forecast(&self, subject: &str, up_to: i32) -> Result<Option<Forecast>, StoreError> {
        let rows = forecast::Entity::find().filter(forecast::Column::Subject.eq(subject));
        let rows = rows.filter(forecast::Column::Version.lte(up_to)).order_by_desc(forecast::Column::Version);
        Ok(rows.one(&self.db).await?.map(Forecast::from))
    }

    /// Those that were stored after [`crate::Head::forecasts`] had this value, by subject and version.
    pub async fn forecasts_since(&self, count: i64) -> Result<Vec<Forecast>, StoreError> {
        let rows = forecast::Entity::find().filter(forecast::Column::Stamp.gt(count));
        let rows = rows.order_by_asc(forecast::Column::Subject).order_by_asc(forecast::Column::Version);
        Ok(rows.all(&self.db).await?.into_iter().map(Forecast::from).collect())
    }

    /// The next few by subject and version.
    pub async fn forecasts_after(&self, subject: &str, version: i32) -> Result<Vec<Forecast>, StoreError> {
        let mut rows = forecast::Entity::find().cursor_by((forecast::Column::Subject, forecast::Column::Version));
        let rows = rows.after((subject.to_owned(), version)).first(64).all(&self.db).await?;
        Ok(rows.into_iter().map(Forecast::from).collect())
    }
}

impl From<measurement::Model> for Measurement {
    fn from(measurement::Model { subject, run, version, at, arrival, figures }: measurement::Model) -> Self {
        Self { subject, run, version, at, arrival, figures }
    }
}

impl From<forecast::Model> for Forecast {
    fn from(forecast::Model { subject, version, state, .. }: forecast::Model) -> Self {
        Self { subject, version, state }
    }
}
