//! Bounds the requests in progress and the memory that their bodies take. More is refused at once, not queued.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::Response;
use braid_schema::Limit;
use futures_util::StreamExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::{Refusal, Server};
use crate::error::{Code, Error, Result};

/// How much of a refused body is still read, since a client that is cut off while it sends never sees the answer.
/// It is above the default limits, so that a body just past one gets its refusal.
const DRAINED_BYTES: usize = 512 << 20;
const DRAIN: Duration = Duration::from_secs(2);

pub(super) struct Places {
    pub requests: Room,
    pub sockets: Room,
    pub bytes: Room,
}

/// As many places as a limit allows.
#[derive(Clone)]
pub(super) struct Room {
    free: Arc<Semaphore>,
    size: usize,
    limit: Limit,
    what: &'static str,
}

/// A body, which counts against the limit until it is dropped.
pub(super) struct Held {
    pub bytes: Vec<u8>,
    pub place: OwnedSemaphorePermit,
}

impl Default for Places {
    fn default() -> Self {
        // A body that is within its own limit must fit an idle server.
        let bytes =
            [Limit::HeldBytes, Limit::BodyBytes, Limit::EventBytes].map(Limit::get).into_iter().fold(0, usize::max);
        Self {
            requests: Room::new(Limit::Requests, "requests in progress"),
            sockets: Room::new(Limit::Sockets, "open sockets"),
            bytes: Room::of_size(bytes, Limit::HeldBytes, "of bodies at once"),
        }
    }
}

impl Room {
    pub fn new(limit: Limit, what: &'static str) -> Self {
        Self::of_size(limit.get(), limit, what)
    }

    fn of_size(size: usize, limit: Limit, what: &'static str) -> Self {
        let size = size.min(Semaphore::MAX_PERMITS);
        Self { free: Arc::new(Semaphore::new(size)), size, limit, what }
    }

    pub fn take(&self, places: usize) -> Result<OwnedSemaphorePermit> {
        let taken = u32::try_from(places).ok().and_then(|places| self.free.clone().try_acquire_many_owned(places).ok());
        let rule = "the server is busy, so try again in a moment: it takes at most";
        taken.ok_or_else(|| Code::Unavailable.because(self.limit.refusal(rule, self.what)))
    }

    pub fn taken(&self) -> usize {
        self.size - self.free.available_permits()
    }
}

pub(super) async fn admit(State(server): State<Server>, request: Request, next: Next) -> Result<Response, Refusal> {
    match server.places.requests.take(1) {
        Ok(_place) => Ok(next.run(request).await),
        Err(busy) => Err(turn_away(request.into_body(), busy).await),
    }
}

/// Reads a body of at most the limit's size. One that says it is longer is refused before it is read.
pub(super) async fn body(server: &Server, request: Request, limit: Limit) -> Result<Held, Refusal> {
    let too_long = || Code::LimitExceeded.because(limit.refusal("a request holds at most", ""));
    let body = request.into_body();
    let announced = axum::body::HttpBody::size_hint(&body).lower();
    if announced > limit.get() as u64 {
        return Err(if announced > DRAINED_BYTES as u64 {
            too_long().into()
        } else {
            turn_away(body, too_long()).await
        });
    }
    let (mut chunks, pause) = (body.into_data_stream(), Duration::from_secs(Limit::UploadSeconds.get() as u64));
    let mut held = Held { bytes: Vec::new(), place: server.places.bytes.take(0)? };
    loop {
        let chunk = match tokio::time::timeout(pause, chunks.next()).await {
            Ok(None) => return Ok(held),
            Ok(Some(chunk)) => {
                chunk.map_err(|fault| Code::InvalidInput.because(format!("the body broke off: {fault}")))?
            }
            Err(_) => {
                let message = Limit::UploadSeconds.refusal("a body may pause for at most", "seconds");
                return Err(Refusal(StatusCode::REQUEST_TIMEOUT, Code::LimitExceeded.because(message)));
            }
        };
        let fits = held.bytes.len() + chunk.len() <= limit.get();
        match if fits { server.places.bytes.take(chunk.len()) } else { Err(too_long()) } {
            Ok(more) => held.place.merge(more),
            Err(error) => {
                drop(held);
                return Err(turn_away(Body::from_stream(chunks), error).await);
            }
        }
        held.bytes.extend_from_slice(&chunk);
    }
}

/// Refuses a request whose body has not been read.
pub(super) async fn turn_away(body: Body, error: Error) -> Refusal {
    let (mut chunks, mut left) = (body.into_data_stream(), DRAINED_BYTES);
    let draining = async {
        while let (1.., Some(Ok(chunk))) = (left, chunks.next().await) {
            left = left.saturating_sub(chunk.len());
        }
    };
    _ = tokio::time::timeout(DRAIN, draining).await;
    error.into()
}
