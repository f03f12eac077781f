//! Turns at reading something, changing it and storing it, among the tasks of a process and the processes of a database.

use std::sync::Arc;

use sea_orm::{ConnectionTrait, DatabaseConnection, DatabaseTransaction, DbBackend, TransactionTrait};
use tokio::sync::{Mutex, OwnedMutexGuard};

use crate::{Store, StoreError};

/// The first half of the key of every advisory lock: "brai".
const LOCKS: i32 = 0x6272_6169;

/// Whoever needs several leases takes them in this order. The numbers are shared with other releases.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Topic {
    Format = 0,
    Measurements = 1,
    Runs = 2,
    Estate = 3,
    Unread = 4,
    Tokens = 5,
}

#[derive(Default)]
pub(crate) struct Turns([Arc<Mutex<()>>; 6]);

/// Ends when it is dropped, and when its process or its connection does. Should two writes then overlap, the log's
/// primary key refuses the second.
pub struct Lease {
    _shared: Option<DatabaseTransaction>,
    _own: OwnedMutexGuard<()>,
}

impl Store {
    pub async fn lease(&self, topic: Topic) -> Result<Lease, StoreError> {
        let own = self.turns.0[topic as usize].clone().lock_owned().await;
        Ok(Lease { _shared: exclude_others(&self.db, topic).await?, _own: own })
    }
}

/// Until the transaction ends. SQLite needs none, since one process has its lock file.
pub(crate) async fn exclude_others(
    db: &DatabaseConnection,
    topic: Topic,
) -> Result<Option<DatabaseTransaction>, StoreError> {
    if db.get_database_backend() != DbBackend::Postgres {
        return Ok(None);
    }
    let tx = db.begin().await?;
    tx.execute_unprepared(&format!("SELECT pg_advisory_xact_lock({LOCKS}, {})", topic as i32)).await?;
    Ok(Some(tx))
}
