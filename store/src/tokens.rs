//! The tokens that guard a repository. They take no revision.

use chrono::{DateTime, Utc};
use sea_orm::sea_query::OnConflict;
use sea_orm::{EntityTrait, IntoActiveModel, QueryOrder};

use crate::entity::token::{Column, Entity, Model};
use crate::entity::{variant, word};
use crate::follow::{TOKENS, count_change};
use crate::{Digest, Role, Store, StoreError};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StoredToken {
    pub name: String,
    pub role: Role,
    /// That of its secret, which is not kept.
    pub digest: Digest,
    pub created: DateTime<Utc>,
    pub revoked: Option<DateTime<Utc>>,
}

impl Store {
    /// In name order, the revoked ones too.
    pub async fn tokens(&self) -> Result<Vec<StoredToken>, StoreError> {
        let instant = |micros| DateTime::from_timestamp_micros(micros).unwrap_or_default();
        let record = |Model { name, role, digest, created, revoked }| {
            let (created, revoked) = (instant(created), revoked.map(instant));
            Ok(StoredToken { name, role: variant(&role)?, digest: Digest::parse(&digest)?, created, revoked })
        };
        Entity::find().order_by_asc(Column::Name).all(&self.db).await?.into_iter().map(record).collect()
    }

    /// In place of the one with its name.
    pub async fn put_token(&self, token: &StoredToken) -> Result<(), StoreError> {
        let row = Model {
            name: token.name.clone(),
            role: word(token.role),
            digest: token.digest.to_string(),
            created: token.created.timestamp_micros(),
            revoked: token.revoked.map(|at| at.timestamp_micros()),
        };
        let mut replace = OnConflict::column(Column::Name);
        replace.update_columns([Column::Role, Column::Digest, Column::Created, Column::Revoked]);
        let (_turn, tx) = self.begin().await?;
        Entity::insert(row.into_active_model()).on_conflict(replace).exec_without_returning(&tx).await?;
        count_change(&tx, TOKENS).await?;
        Ok(tx.commit().await?)
    }

    /// Says how many there were.
    pub async fn forget_tokens(&self) -> Result<u64, StoreError> {
        let (_turn, tx) = self.begin().await?;
        let forgotten = Entity::delete_many().exec(&tx).await?.rows_affected;
        count_change(&tx, TOKENS).await?;
        tx.commit().await?;
        Ok(forgotten)
    }
}
