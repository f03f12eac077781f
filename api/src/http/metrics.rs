//! Logs and counts each request, and tells Prometheus how the server is.

use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Registry, Unit};

use super::{Refusal, Server, access};
use crate::error::Code;
use crate::service::{Caller, jobs};

const MEDIA_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
/// Asked for all the time, so their successes are logged only at the level `debug`.
const QUIET: [&str; 4] = ["/assets", "/health", "/ready", "/metrics"];

type Labels<const N: usize> = [(&'static str, String); N];

pub(super) struct Metrics {
    requests: Family<Labels<2>, Counter>,
    durations: Family<Labels<1>, Histogram>,
}

impl Default for Metrics {
    fn default() -> Self {
        let durations = Family::<_, _>::new_with_constructor(|| Histogram::new(exponential_buckets(0.001, 4.0, 10)));
        Self { requests: Family::default(), durations }
    }
}

/// A request is known by its route, since its address and its body hold users' text.
pub(super) async fn observe(State(server): State<Server>, request: Request, next: Next) -> Response {
    let route = match request.extensions().get::<MatchedPath>().map(MatchedPath::as_str) {
        Some(route) if route.starts_with("/assets/") => "/assets",
        route => route.unwrap_or("none"),
    };
    let (route, method, start) = (route.to_owned(), request.method().clone(), Instant::now());
    let response = next.run(request).await;
    let (status, seconds) = (response.status().as_u16(), start.elapsed().as_secs_f64());
    let caller = response.extensions().get::<Caller>().and_then(|caller| caller.name.as_deref());
    let ms = (seconds * 1e4).round() / 10.0;
    if status < 400 && QUIET.contains(&&*route) {
        tracing::debug!(%method, route, status, ms, "request");
    } else {
        tracing::info!(%method, route, status, ms, caller, "request");
    }
    server.metrics.requests.get_or_create(&[("route", route.clone()), ("status", status.to_string())]).inc();
    server.metrics.durations.get_or_create(&[("route", route)]).observe(seconds);
    response
}

/// It answers while the database is away and while the server is full, which is when it is needed most.
pub(super) async fn expose(State(server): State<Server>, headers: HeaderMap) -> Result<Response, Refusal> {
    let is_reached = server.service.sync().await.is_ok();
    server.service.identify(access::secret(&headers).as_deref(), server.reach.open)?;
    let (progress, (running, waiting)) = (server.service.progress(), jobs());
    let mut registry = Registry::with_prefix("braid");
    for (name, help, value) in [
        ("revision", "The latest write that this server knows", progress.revision as usize),
        ("flows", "Flows in the estate", progress.flows),
        ("database_up", "1 if the database answers", is_reached.into()),
        ("jobs_running", "Computations that run", running),
        ("jobs_waiting", "Computations that wait for their turn", waiting),
        ("requests_in_progress", "Requests that are being answered", server.places.requests.taken()),
        ("body_bytes", "What their bodies hold so far", server.places.bytes.taken()),
        ("sockets", "Open WebSockets", server.places.sockets.taken()),
    ] {
        registry.register(name, help, ConstGauge::new(value as i64));
    }
    let lags = Family::<Labels<1>, Gauge>::default();
    for (view, held) in progress.views {
        lags.get_or_create(&[("view", view.to_owned())]).set((progress.revision - held).into());
    }
    registry.register("view_lag_revisions", "Writes that a view does not hold yet", lags);
    registry.register("requests", "Requests that were answered", server.metrics.requests.clone());
    registry.register_with_unit("request_duration", "Time to answer", Unit::Seconds, server.metrics.durations.clone());
    let mut text = String::new();
    encode(&mut text, &registry).map_err(|error| Code::Internal.because(error))?;
    Ok(([(CONTENT_TYPE, MEDIA_TYPE)], text).into_response())
}
