//! The findings of the report.

use async_graphql::Object;

#[derive(Default)]
pub(super) struct FindingsQueries;

#[Object]
impl FindingsQueries {
    async fn has_findings(&self) -> bool {
        true
    }
}

#[derive(Default)]
pub(super) struct FindingsMutations;

#[Object]
impl FindingsMutations {
    async fn has_findings(&self) -> bool {
        true
    }
}
