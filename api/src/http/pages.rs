//! The pages, from the binary itself.

use axum::Router;

use crate::graphql::Api;

pub(super) fn routes() -> Router<Api> {
    Router::new()
}
