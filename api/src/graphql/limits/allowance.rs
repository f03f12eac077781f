//! What an answer has taken of the limits.

use std::ops::AddAssign;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use braid_schema::Limit;
use futures_util::future::{Either, select};
use tokio::sync::Notify;

use super::too_much;
use crate::error::Result;

/// An answer is large once it has taken one part in this many of some limit.
const LARGE: usize = 32;

#[derive(Debug, Default, Clone, Copy)]
pub(super) struct Amount {
    /// Objects in lists.
    pub items: usize,
    pub bytes: usize,
    pub work: usize,
}

#[derive(Default, Clone)]
pub(in crate::graphql) struct Allowance(Arc<Shared>);

#[derive(Default)]
struct Shared {
    /// What the answers before this one in its batch hold.
    earlier: Amount,
    account: Mutex<Account>,
    alarm: Notify,
}

#[derive(Default)]
struct Account {
    spent: Amount,
    /// Resolvers make lists ahead of the answer, and some that never become a part of it.
    listed: usize,
    free_bytes: usize,
    passed: Option<Limit>,
}

impl Allowance {
    /// The list, if the answer has room for it.
    pub fn take<T>(&self, items: impl IntoIterator<Item = T>) -> Result<Vec<T>> {
        let limit = Limit::AnswerItems;
        let room = limit.get().saturating_sub(self.account().listed);
        let items: Vec<_> = items.into_iter().take(room.saturating_add(1)).collect();
        self.account().listed += items.len();
        if items.len() > room {
            self.stop(limit);
            return Err(too_much(limit));
        }
        Ok(items)
    }

    /// For the next request of a batch.
    pub fn rest(&self) -> Self {
        Self(Arc::new(Shared { earlier: self.total(&self.account()), ..Shared::default() }))
    }

    /// Another with the room that this one began with.
    pub(super) fn twin(&self) -> Self {
        let account = Account { free_bytes: self.account().free_bytes, ..Account::default() };
        Self(Arc::new(Shared { earlier: self.0.earlier, account: account.into(), ..Shared::default() }))
    }

    /// Begins an answer, which may take `free_bytes` beyond the limit.
    pub(super) fn renew(&self, free_bytes: usize) {
        *self.account() = Account { free_bytes, ..Account::default() };
    }

    /// Makes an answer, and drops it with whatever it has begun at the first limit that it passes.
    pub(super) async fn watch<T>(&self, making: impl Future<Output = T>) -> Result<T, Limit> {
        let alarm = async {
            loop {
                if let Some(limit) = self.passed() {
                    return limit;
                }
                self.0.alarm.notified().await;
            }
        };
        match select(pin!(alarm), pin!(making)).await {
            Either::Left((limit, _)) => Err(limit),
            Either::Right((answer, _)) => Ok(answer),
        }
    }

    /// Once a limit is passed this never returns, so no field goes on.
    pub(super) async fn spend(&self, amount: Amount) {
        if !self.count(amount) {
            std::future::pending().await
        }
    }

    /// Says whether the answer is still within the limits.
    pub(super) fn count(&self, amount: Amount) -> bool {
        let mut account = self.account();
        account.spent += amount;
        if let (None, Some(limit)) = (account.passed, self.total(&account).limit_passed(1)) {
            account.passed = Some(limit);
            self.0.alarm.notify_one();
        }
        account.passed.is_none()
    }

    pub(super) fn stop(&self, limit: Limit) {
        self.account().passed.get_or_insert(limit);
        self.0.alarm.notify_one();
    }

    pub(super) fn is_large(&self) -> bool {
        self.spent().limit_passed(LARGE).is_some()
    }

    pub(super) fn spent(&self) -> Amount {
        self.account().spent
    }

    fn total(&self, account: &Account) -> Amount {
        let mut total = self.0.earlier;
        total += Amount { bytes: account.spent.bytes.saturating_sub(account.free_bytes), ..account.spent };
        total
    }

    fn passed(&self) -> Option<Limit> {
        self.account().passed
    }

    fn account(&self) -> MutexGuard<'_, Account> {
        self.0.account.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Amount {
    pub fn bytes(bytes: usize) -> Self {
        Self { bytes, ..Self::default() }
    }

    pub fn times(self, count: usize) -> Self {
        Self { items: self.items * count, bytes: self.bytes * count, work: self.work * count }
    }

    /// The first limit of which it takes more than one in `parts`.
    fn limit_passed(self, parts: usize) -> Option<Limit> {
        let amounts =
            [(Limit::AnswerItems, self.items), (Limit::AnswerWork, self.work), (Limit::AnswerBytes, self.bytes)];
        amounts.into_iter().find(|(limit, amount)| amount * parts > limit.get()).map(|(limit, _)| limit)
    }
}

impl AddAssign for Amount {
    fn add_assign(&mut self, other: Self) {
        self.items += other.items;
        self.bytes += other.bytes;
        self.work += other.work;
    }
}
