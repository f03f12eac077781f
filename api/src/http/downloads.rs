//! The report as files.

use std::sync::Arc;

use axum::Router;

use crate::graphql::Api;
use crate::service::Service;

pub(super) fn routes(_service: Arc<Service>) -> Router<Api> {
    Router::new()
}
