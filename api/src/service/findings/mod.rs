//! The findings of the report.

#[derive(Default)]
pub(super) struct Cache;
