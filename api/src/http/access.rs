//! Finds out who a request comes from, before its body is read.

use axum::extract::{Request, State};
use axum::http::header::{ACCEPT, AUTHORIZATION};
use axum::http::{HeaderMap, Method};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::admission::turn_away;
use super::{Server, session};
use crate::error::{Code, Result};
use crate::service::Caller;

/// Also waits for what other servers have written. The handler finds the [`Caller`] among the extensions.
pub(super) async fn guard(State(server): State<Server>, mut request: Request, next: Next) -> Response {
    let caller = match identify(&server, secret(request.headers()).as_deref()).await {
        Ok(caller) => caller,
        Err(error) if error.code == Code::Unauthenticated && wants_page(&request) => {
            return session::form(&request.uri().to_string(), None);
        }
        Err(error) => return turn_away(request.into_body(), error).await.into_response(),
    };
    request.extensions_mut().insert(caller.clone());
    let mut response = next.run(request).await;
    response.extensions_mut().insert(caller);
    response
}

pub(super) async fn identify(server: &Server, secret: Option<&str>) -> Result<Caller> {
    server.service.sync().await?;
    server.service.identify(secret, server.reach.open)
}

/// From the `Authorization` header, or else from a browser's session.
pub(super) fn secret(headers: &HeaderMap) -> Option<String> {
    let given = headers.get(AUTHORIZATION).and_then(|value| bearer(value.to_str().ok()?));
    given.or_else(|| session::secret(headers)).map(str::to_owned)
}

pub(super) fn bearer(authorization: &str) -> Option<&str> {
    let (scheme, secret) = authorization.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(secret)
}

fn wants_page(request: &Request) -> bool {
    let accepted = request.headers().get(ACCEPT).and_then(|value| value.to_str().ok());
    request.method() == Method::GET && accepted.is_some_and(|types| types.contains("text/html"))
}
