//! The BPMN pattern dictionary.

use async_graphql::Object;

#[derive(Default)]
pub(super) struct DictionaryQueries;

#[Object]
impl DictionaryQueries {
    async fn has_dictionary(&self) -> bool {
        true
    }
}

#[derive(Default)]
pub(super) struct DictionaryMutations;

#[Object]
impl DictionaryMutations {
    async fn has_dictionary(&self) -> bool {
        true
    }
}
