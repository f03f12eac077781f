//! The routes that OpenLineage clients post to.

use std::io::Read;

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_ENCODING;
use axum::routing::post;
use axum::{Extension, Json, Router};
use braid_formats::openlineage::{Malformed, Report, posted};
use braid_schema::Limit;
use braid_store::Role;
use flate2::read::MultiGzDecoder;
use serde_json::{Value, json};

use super::admission::{self, Held, turn_away};
use super::{Refusal, Server};
use crate::error::{Code, Error};
use crate::service::{Caller, compute, on_behalf_of};

/// Gives the reports of each event in a body.
type Reader = fn(&str) -> Result<Vec<Vec<Report>>, Malformed>;

pub(super) fn routes() -> Router<Server> {
    let route = |read: Reader| {
        post(async move |State(server): State<Server>, Extension(caller): Extension<Caller>, request: Request| {
            on_behalf_of(caller.clone(), receive(&server, caller, request, read)).await
        })
    };
    Router::new()
        .route("/api/v1/lineage", route(|text| Ok(vec![posted::event(text)?])))
        .route("/api/v1/lineage/batch", route(posted::batch))
}

/// All of a body's events are recorded, or none.
async fn receive(server: &Server, caller: Caller, request: Request, read: Reader) -> Result<Json<Value>, Refusal> {
    let is_gzip = is_gzip(&request)?;
    let admission = match caller.require(Role::Writer).and_then(|()| server.service.admit_events()) {
        Ok(admission) => admission,
        Err(error) => return Err(turn_away(request.into_body(), error).await),
    };
    let Held { bytes, place: _place } = admission::body(server, request, Limit::EventBytes).await?;
    let reading = compute(move |_| {
        let body = if is_gzip { unpack(&bytes)? } else { bytes };
        let text = encoding_rs::UTF_8.decode_with_bom_removal(&body);
        let (text, false) = text else { return Err(Code::InvalidInput.because("the body is not valid UTF-8")) };
        read(&text).map_err(|fault| Code::InvalidInput.because(fault))
    });
    let events = reading.await??;
    let count = events.len();
    server.service.record(admission, events.into_iter().flatten().collect()).await?;
    Ok(Json(json!({ "status": "success", "summary": { "received": count, "successful": count, "failed": 0 } })))
}

fn is_gzip(request: &Request) -> Result<bool, Refusal> {
    let encoding = request.headers().get(CONTENT_ENCODING).map(|it| it.as_bytes().to_ascii_lowercase());
    match encoding.as_deref() {
        None | Some(b"identity") => Ok(false),
        Some(b"gzip" | b"x-gzip") => Ok(true),
        Some(_) => Err(Refusal(
            StatusCode::UNSUPPORTED_MEDIA_TYPE,
            Code::InvalidInput.because("the only Content-Encoding that is read is gzip"),
        )),
    }
}

fn unpack(body: &[u8]) -> Result<Vec<u8>, Error> {
    let (mut unpacked, limit) = (Vec::new(), Limit::EventBytes);
    match MultiGzDecoder::new(body).take(limit.get() as u64 + 1).read_to_end(&mut unpacked) {
        Ok(length) if length > limit.get() => {
            Err(Code::LimitExceeded.because(limit.refusal("a body unpacks to at most", "")))
        }
        Ok(_) => Ok(unpacked),
        Err(error) => Err(Code::InvalidInput.because(format!("the body is not valid gzip: {error}"))),
    }
}
