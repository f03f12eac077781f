//! Verifies a database.

use sea_orm::{ColumnTrait, ConnectionTrait, DbBackend, EntityTrait, PaginatorTrait, QueryFilter, Statement};

use crate::entity::{event, text};
use crate::{Digest, Store, StoreError};

/// The texts that a version of a file or a flow names, and that are not stored.
const LOST_TEXTS: &str = r#"SELECT source FROM "file" UNION SELECT source FROM flow UNION SELECT model FROM flow
    EXCEPT SELECT digest FROM "text" ORDER BY 1"#;

impl Store {
    /// What is wrong with SQLite's pages, with the texts and with the log.
    pub async fn verify(&self) -> Result<Vec<String>, StoreError> {
        let mut problems = Vec::new();
        if self.db.get_database_backend() == DbBackend::Sqlite {
            problems.extend(self.column("PRAGMA integrity_check").await?.into_iter().filter(|finding| finding != "ok"));
        }
        let mut after = String::new();
        loop {
            let texts =
                text::Entity::find().cursor_by(text::Column::Digest).after(after).first(64).all(&self.db).await?;
            let changed = texts.iter().filter(|row| Digest::of(&row.content).to_string() != row.digest);
            problems.extend(changed.map(|row| format!("the text {} has changed since it was stored", row.digest)));
            let Some(last) = texts.last() else { break };
            after = last.digest.clone();
        }
        problems.extend(self.column(LOST_TEXTS).await?.iter().map(|digest| format!("the text {digest} is missing")));
        let revision = self.head().await?.revision;
        let events = event::Entity::find().filter(event::Column::Revision.lte(revision)).count(&self.db).await?;
        if events != revision as u64 {
            problems.push(format!("the log holds {events} events for {revision} revisions"));
        }
        Ok(problems)
    }

    async fn column(&self, sql: &str) -> Result<Vec<String>, StoreError> {
        let rows = self.db.query_all_raw(Statement::from_string(self.db.get_database_backend(), sql)).await?;
        Ok(rows.iter().map(|row| row.try_get_by_index(0)).collect::<Result<_, _>>()?)
    }
}
