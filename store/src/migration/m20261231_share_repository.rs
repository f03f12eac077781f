//! Format 5: tokens, the authors of writes, and what lets several servers follow one database.

use sea_orm::DbBackend;
use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::{big_integer, big_integer_null, text, text_null};

/// The texts that rows are ordered by. PostgreSQL must compare them byte by byte, as SQLite and Rust do.
const ORDERED: [(&str, &[&str]); 11] = [
    ("text", &["digest"]),
    ("file", &["path"]),
    ("flow", &["name"]),
    ("flow_change", &["flow", "kind"]),
    ("multi_flow", &["name"]),
    ("setting", &["kind", "key"]),
    ("run", &["path", "key"]),
    ("measurement", &["subject", "run"]),
    ("forecast", &["subject"]),
    ("unread_file", &["path"]),
    ("token", &["name"]),
];

#[derive(DeriveMigrationName)]
pub(super) struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    fn use_transaction(&self) -> Option<bool> {
        Some(true)
    }

    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let token = Table::create()
            .table("token")
            .col(text("name").primary_key())
            .col(text("role"))
            .col(text("digest"))
            .col(big_integer("created"))
            .col(big_integer_null("revoked"))
            .take();
        manager.create_table(token).await?;
        let counter = Table::create().table("counter").col(text("name").primary_key()).col(big_integer("count")).take();
        manager.create_table(counter).await?;
        manager.alter_table(Table::alter().table("event").add_column(text_null("author")).take()).await?;
        manager
            .alter_table(Table::alter().table("forecast").add_column(big_integer("stamp").default(0)).take())
            .await?;
        if manager.get_database_backend() != DbBackend::Postgres {
            return Ok(());
        }
        for (table, columns) in ORDERED {
            let changes = columns.iter().map(|column| format!(r#"ALTER COLUMN "{column}" TYPE text COLLATE "C""#));
            let sql = format!(r#"ALTER TABLE "{table}" {}"#, changes.collect::<Vec<_>>().join(", "));
            manager.get_connection().execute_unprepared(&sql).await?;
        }
        // Only a server that follows others asks what one revision changed.
        let spans = ["file", "flow", "setting"].into_iter().flat_map(|table| [(table, "since"), (table, "until")]);
        for (table, column) in spans.chain([("multi_flow", "revision"), ("forecast", "stamp")]) {
            manager
                .create_index(Index::create().name(format!("{table}_by_{column}")).table(table).col(column).take())
                .await?;
        }
        Ok(())
    }
}
