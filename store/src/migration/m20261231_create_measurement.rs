//! Format 4: what runs measured, the forecasts that follow from it, what the optimizer watches, and the files that
//! could not be read. None of them takes a revision.

use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::{big_integer, integer, text};

#[derive(DeriveMigrationName)]
pub(super) struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    fn use_transaction(&self) -> Option<bool> {
        Some(true)
    }

    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let table = |name: &'static str, key: &[&'static str], columns: Vec<ColumnDef>| {
            let (mut table, mut index) = (Table::create(), Index::create());
            key.iter().for_each(|column| _ = index.col(*column));
            columns.into_iter().for_each(|column| _ = table.col(column));
            table.table(name).primary_key(&mut index).take()
        };
        let measurement = vec![
            text("subject"),
            text("run"),
            integer("version"),
            big_integer("at"),
            big_integer("arrival"),
            text("figures"),
        ];
        for table in [
            table("measurement", &["subject", "run"], measurement),
            table("forecast", &["subject", "version"], vec![text("subject"), integer("version"), text("state")]),
            table("watch", &["flow"], vec![text("flow"), text("state")]),
            table("unread_file", &["path"], vec![text("path"), text("report")]),
            table("reoptimization", &["id"], vec![big_integer("id"), text("flow"), text("event")]),
        ] {
            manager.create_table(table).await?;
        }
        let mut by_time = Index::create().name("measurement_by_time").table("measurement").take();
        manager.create_index(by_time.col("subject").col("version").col("at").col("arrival").take()).await?;
        let mut by_flow = Index::create().name("reoptimization_by_flow").table("reoptimization").take();
        manager.create_index(by_flow.col("flow").col("id").take()).await
    }
}
