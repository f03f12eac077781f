//! Counts the work of a search or a simulation.

use crate::Cancel;

pub(crate) struct Spent;

pub(crate) struct Budget<'a> {
    left: usize,
    is_spent: bool,
    cancel: &'a Cancel,
}

impl<'a> Budget<'a> {
    pub fn new(work: usize, cancel: &'a Cancel) -> Self {
        Self { left: work, is_spent: false, cancel }
    }

    /// Whether this much work may be done. After one refusal nothing may.
    pub fn spend(&mut self, work: usize) -> bool {
        self.is_spent |= work > self.left || self.cancel.is_cancelled();
        self.left = self.left.saturating_sub(work);
        !self.is_spent
    }

    pub fn try_spend(&mut self, work: usize) -> Result<(), Spent> {
        self.spend(work).then_some(()).ok_or(Spent)
    }

    pub fn is_spent(&self) -> bool {
        self.is_spent
    }
}
