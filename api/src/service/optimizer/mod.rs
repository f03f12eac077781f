//! Proposals, their adoption, and the conditions that are watched.

#[derive(Default)]
pub(super) struct Watch;
