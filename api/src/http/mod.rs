//! The HTTP routes.

mod access;
mod admission;
mod downloads;
mod graphql;
mod health;
mod metrics;
mod openlineage;
mod origin;
mod pages;
mod refusal;
mod session;
mod socket;

use std::sync::Arc;

use axum::Router;
use axum::http::StatusCode;
use axum::middleware::from_fn_with_state;
use axum::routing::{get, post};
use braid_store::{Revision, Role};
use refusal::Refusal;
use tokio::sync::watch;

use crate::error::Code;
use crate::graphql::Api;
use crate::service::Service;

const ROUTES: &str =
    "open / in a browser, POST GraphQL requests to /graphql or OpenLineage events to /api/v1/lineage, or GET /health";

/// Who can reach the server.
pub(crate) struct Reach {
    pub is_loopback: bool,
    /// The role that everyone has while the repository has no tokens.
    pub open: Option<Role>,
    /// The names besides `localhost` by which browsers may ask for it then.
    pub hosts: Vec<String>,
}

/// What all routes share.
struct Shared {
    service: Arc<Service>,
    api: Api,
    reach: Reach,
    /// The server is ready once its views hold it.
    first_revision: Revision,
    /// Turns true when the server is told to stop.
    stopping: watch::Receiver<bool>,
    places: admission::Places,
    metrics: metrics::Metrics,
}

type Server = Arc<Shared>;

pub(crate) fn routes(service: Arc<Service>, reach: Reach, stopping: watch::Receiver<bool>) -> Router {
    let (api, first_revision) = (Api::new(service.clone()), service.revision());
    let (places, metrics) = Default::default();
    let server = Arc::new(Shared { service, api, reach, first_revision, stopping, places, metrics });
    let guarded = Router::new()
        .route("/graphql", post(graphql::answer))
        .merge(openlineage::routes())
        .merge(downloads::routes())
        .merge(pages::documents())
        .route_layer(from_fn_with_state(server.clone(), access::guard));
    guarded
        .merge(session::routes())
        .route_layer(from_fn_with_state(server.clone(), admission::admit))
        .route("/graphql", get(socket::open))
        .route("/health", get(health::health))
        .route("/ready", get(health::ready))
        .route("/metrics", get(metrics::expose))
        .merge(pages::assets())
        .fallback(async || Refusal::from(Code::NotFound.because(ROUTES)))
        .method_not_allowed_fallback(async || wrong_method())
        .layer(from_fn_with_state(server.clone(), origin::guard))
        .layer(from_fn_with_state(server.clone(), metrics::observe))
        .with_state(server)
}

fn wrong_method() -> Refusal {
    Refusal(StatusCode::METHOD_NOT_ALLOWED, Code::InvalidInput.because(ROUTES))
}
