//! The log: one row for each write.

use sea_orm::entity::prelude::*;

use crate::Event;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "event")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub revision: i32,
    /// Microseconds since 1970.
    pub at: i64,
    pub summary: String,
    pub author: Option<String>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

impl From<Model> for Event {
    fn from(row: Model) -> Self {
        let at = chrono::DateTime::from_timestamp_micros(row.at).unwrap_or_default();
        Self { revision: row.revision, at, summary: row.summary, author: row.author }
    }
}
