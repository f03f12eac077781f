//! Schedules, stage groups and batches.

use async_graphql::Object;

use super::flow::Flow;

#[derive(Default)]
pub(super) struct AdviceQueries;

#[Object]
impl AdviceQueries {
    async fn has_advice(&self) -> bool {
        true
    }
}

pub(super) struct Advice(pub Flow);

#[Object]
impl Advice {
    async fn is_draft(&self) -> bool {
        self.0.draft
    }
}
