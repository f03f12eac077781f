//! Whether the process lives, and whether it should be sent requests. Neither takes a token.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use serde_json::{Value, json};

use super::Server;
use super::refusal::with_status;

/// It asks nothing of the database, since a restart would not mend that.
pub(super) async fn health(State(server): State<Server>) -> Json<Value> {
    Json(json!({ "status": "ok", "revision": server.service.revision() }))
}

pub(super) async fn ready(State(server): State<Server>) -> Response {
    let is_stopping = *server.stopping.borrow();
    let obstacle = if is_stopping {
        "stopping"
    } else if server.service.sync().await.is_err() {
        "database unavailable"
    } else if !server.service.progress().views_hold(server.first_revision) {
        "building views"
    } else {
        return with_status(StatusCode::OK, Json(json!({ "status": "ready" })));
    };
    with_status(StatusCode::SERVICE_UNAVAILABLE, Json(json!({ "status": obstacle })))
}
