//! GraphQL requests that are posted, alone or as a batch.

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::Response;
use axum::{Extension, Json};
use braid_schema::Limit;
use serde_json::error::Category;
use serde_json::value::RawValue;

use super::admission::{self, Held};
use super::refusal::with_status;
use super::{Refusal, Server};
use crate::error::{Code, Result};
use crate::graphql::{check_body, error_of};
use crate::service::{Caller, compute, on_behalf_of};

/// A body up to this length is parsed at once, and a longer one off the async threads.
const SHORT_BYTES: usize = 64 << 10;

pub(super) async fn answer(
    State(server): State<Server>,
    Extension(caller): Extension<Caller>,
    request: Request,
) -> Result<Response, Refusal> {
    if !is_json(&request) {
        let error = Code::InvalidInput.because("post the request with `Content-Type: application/json`");
        return Err(Refusal(StatusCode::UNSUPPORTED_MEDIA_TYPE, error));
    }
    let Held { bytes, place: _place } = admission::body(&server, request, Limit::BodyBytes).await?;
    let is_batch = bytes.trim_ascii_start().starts_with(b"[");
    let is_short = bytes.len() <= SHORT_BYTES;
    let parsing = move || parse(&bytes, is_batch);
    let requests =
        if is_short { parsing() } else { on_behalf_of(caller.clone(), compute(move |_| parsing())).await? }?;
    let mut responses = server.api.execute_all(requests, caller).await;
    for cause in responses.iter().filter_map(|response| error_of(response, Code::Internal)) {
        tracing::error!(cause, "a request failed");
    }
    let is_unavailable = responses.iter().any(|response| error_of(response, Code::Unavailable).is_some());
    let status = if is_unavailable { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::OK };
    Ok(if is_batch { with_status(status, Json(responses)) } else { with_status(status, Json(responses.pop())) })
}

/// A form of another site can post text, but not JSON.
fn is_json(request: &Request) -> bool {
    let media_type = request.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok()?.split(';').next());
    let media_type = media_type.unwrap_or_default().trim().to_ascii_lowercase();
    media_type.strip_prefix("application/").is_some_and(|it| it == "json" || it.ends_with("+json"))
}

fn parse(body: &[u8], is_batch: bool) -> Result<Vec<async_graphql::Request>> {
    check_body(body)?;
    let invalid = |fault: serde_json::Error| match fault.classify() {
        Category::Data => Code::InvalidInput.because(
            "post a JSON object with a `query`, and optionally `variables` and `operationName`, or a list of such",
        ),
        _ => Code::InvalidInput.because(format!("the body is not valid JSON: {fault}")),
    };
    if !is_batch {
        return Ok(vec![serde_json::from_slice(body).map_err(invalid)?]);
    }
    let parts: Vec<&RawValue> = serde_json::from_slice(body).map_err(invalid)?;
    if parts.len() > Limit::Batch.get() {
        return Err(Code::LimitExceeded.because(Limit::Batch.refusal("a batch holds at most", "requests")));
    }
    if parts.is_empty() {
        return Err(Code::InvalidInput.because("the batch holds no request"));
    }
    parts.into_iter().map(|part| serde_json::from_str(part.get()).map_err(invalid)).collect()
}
