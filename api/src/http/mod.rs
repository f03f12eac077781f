//! The HTTP routes.

mod downloads;
mod openlineage;
mod origin;
mod pages;

use std::sync::Arc;

use async_graphql::{Request, Response};
use axum::extract::rejection::JsonRejection;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_LENGTH;
use axum::middleware::{Next, from_fn, from_fn_with_state};
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::json;

use crate::error::{Code, Error};
use crate::graphql::{self, Api};
use crate::service::Service;

/// Room for the largest file in base64.
const MAX_BODY_BYTES: usize = braid_formats::MAX_FILE_BYTES / 2 * 3;

const ROUTES: &str =
    "open / in a browser, POST GraphQL requests to /graphql or OpenLineage events to /api/v1/lineage, or GET /health";

/// With `loopback`, only requests addressed to this machine by name are answered.
pub(crate) fn routes(service: Arc<Service>, loopback: bool) -> Router {
    let health = {
        let service = service.clone();
        async move || Json(json!({ "status": "ok", "revision": service.revision() }))
    };
    Router::new()
        .route("/graphql", post(answer))
        .route("/health", get(health))
        .merge(openlineage::routes(service.clone()))
        .merge(downloads::routes(service.clone()))
        .merge(pages::routes())
        .fallback(async || refuse(StatusCode::NOT_FOUND, Code::NotFound.because(ROUTES)))
        .method_not_allowed_fallback(async || {
            refuse(StatusCode::METHOD_NOT_ALLOWED, Code::InvalidInput.because(ROUTES))
        })
        .with_state(Api::new(service))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(from_fn(refuse_long_body))
        .layer(from_fn_with_state(loopback, origin::guard))
}

async fn answer(State(api): State<Api>, request: Result<Json<Request>, JsonRejection>) -> (StatusCode, Json<Response>) {
    match request {
        Ok(Json(request)) => (StatusCode::OK, Json(api.execute(request).await)),
        Err(rejection) => match rejection.status() {
            StatusCode::PAYLOAD_TOO_LARGE => too_long(),
            StatusCode::UNPROCESSABLE_ENTITY => {
                let message = "post one JSON object with a `query`, and optionally `variables` and `operationName`";
                refuse(StatusCode::BAD_REQUEST, Code::InvalidInput.because(message))
            }
            status => refuse(status, Code::InvalidInput.because(rejection.body_text())),
        },
    }
}

/// A body that says it is too long is refused before it is read.
async fn refuse_long_body(request: axum::extract::Request, next: Next) -> axum::response::Response {
    let length = request.headers().get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse::<usize>().ok());
    if length.is_some_and(|length| length > MAX_BODY_BYTES) {
        too_long().into_response()
    } else {
        next.run(request).await
    }
}

fn too_long() -> (StatusCode, Json<Response>) {
    let message = format!("a request holds at most {} MiB", MAX_BODY_BYTES >> 20);
    refuse(StatusCode::PAYLOAD_TOO_LARGE, Code::LimitExceeded.because(message))
}

fn refuse(status: StatusCode, error: Error) -> (StatusCode, Json<Response>) {
    (status, Json(graphql::failure(error)))
}
