//! Cheaper versions of a flow.

use async_graphql::Object;

use super::flow::Flow;

#[derive(Default)]
pub(super) struct OptimizerQueries;

#[Object]
impl OptimizerQueries {
    async fn has_optimizer(&self) -> bool {
        true
    }
}

#[derive(Default)]
pub(super) struct OptimizerMutations;

#[Object]
impl OptimizerMutations {
    async fn has_optimizer(&self) -> bool {
        true
    }
}

pub(super) struct Optimization(pub Flow);

#[Object]
impl Optimization {
    async fn is_draft(&self) -> bool {
        self.0.draft
    }
}
