//! The stored format's versions. Migrations only accumulate: a mistake is mended by a later one.

mod m20261225_create_repository;
mod m20261226_create_setting;
mod m20261229_create_run;
mod m20261231_create_measurement;
mod m20261231_share_repository;

use sea_orm::DatabaseConnection;
use sea_orm_migration::{MigrationTrait, MigratorTrait};

use crate::lease::exclude_others;
use crate::{StoreError, Topic};

struct Migrator;

impl MigratorTrait for Migrator {
    fn migrations() -> Vec<Box<dyn MigrationTrait>> {
        vec![
            Box::new(m20261225_create_repository::Migration),
            Box::new(m20261226_create_setting::Migration),
            Box::new(m20261229_create_run::Migration),
            Box::new(m20261231_create_measurement::Migration),
            Box::new(m20261231_share_repository::Migration),
        ]
    }
}

pub(crate) async fn migrate(db: &DatabaseConnection) -> Result<(), StoreError> {
    let _alone = exclude_others(db, Topic::Format).await?;
    let known = Migrator::migrations();
    let applied = Migrator::get_migration_models(db).await?;
    if let Some(unknown) = applied.into_iter().find(|row| known.iter().all(|it| it.name() != row.version)) {
        return Err(StoreError::NewerFormat(unknown.version));
    }
    Ok(Migrator::up(db, None).await?)
}
