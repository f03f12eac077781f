//! Flows that hold some words.

use std::sync::Arc;

use async_graphql::{Context, Object};
use braid_store::StoredFlow;

use super::arguments::at_least;
use super::flow::Flow;
use super::limits::allowed;
use super::service;
use crate::error::Result;

pub(super) async fn resolve(context: &Context<'_>, text: String, first: i32) -> Result<Vec<SearchHit>> {
    let hits = service(context).search(text.clone(), at_least(0, "first", first)?).await?;
    let text: Arc<str> = text.into();
    allowed(context, hits.into_iter().map(|(flow, score)| SearchHit { flow, score, text: text.clone() }))
}

pub(super) struct SearchHit {
    flow: Arc<StoredFlow>,
    score: f32,
    text: Arc<str>,
}

#[Object]
impl SearchHit {
    async fn flow(&self) -> Flow {
        Flow::now(&self.flow)
    }

    async fn score(&self) -> f32 {
        self.score
    }

    /// Plain text.
    async fn snippet(&self) -> String {
        braid_store::snippet(&self.flow, &self.text)
    }
}
