//! Run statistics, and the cost that follows from them.

use async_graphql::Object;

use super::flow::Flow;

#[derive(Default)]
pub(super) struct CostQueries;

#[Object]
impl CostQueries {
    async fn has_cost(&self) -> bool {
        true
    }
}

#[derive(Default)]
pub(super) struct CostMutations;

#[Object]
impl CostMutations {
    async fn has_cost(&self) -> bool {
        true
    }
}

pub(super) struct Cost(pub Flow);

#[Object]
impl Cost {
    async fn is_draft(&self) -> bool {
        self.0.draft
    }
}
