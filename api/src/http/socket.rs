//! GraphQL over a WebSocket, in the protocols `graphql-transport-ws` and `graphql-ws`.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_graphql::http::ALL_WEBSOCKET_PROTOCOLS;
use async_graphql::{Data, Executor, Request, Response};
use async_graphql_axum::{GraphQLProtocol, GraphQLWebSocket};
use async_stream::stream;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::ws::{CloseFrame, Message, WebSocket, close_code};
use axum::extract::{State, WebSocketUpgrade};
use axum::http::{HeaderMap, StatusCode};
use braid_schema::Limit;
use futures_util::stream::BoxStream;
use futures_util::{SinkExt, StreamExt};
use serde_json::Value;
use tokio::sync::oneshot;

use super::admission::Room;
use super::{Refusal, Server, access, wrong_method};
use crate::error::{Code, Result};
use crate::graphql::failure;

/// Files go by `POST`.
const MESSAGE_BYTES: usize = 1 << 20;
/// How long a client may take to send `connection_init`.
const GREETING: Duration = Duration::from_secs(10);
/// How often an idle socket's token is looked at.
const TICK: Duration = Duration::from_secs(1);
/// The protocols' codes for closing.
const FORBIDDEN: u16 = 4403;
const TOO_SLOW: u16 = 4408;

#[derive(Clone)]
struct Session {
    server: Server,
    /// Set once `connection_init` has been accepted.
    secret: Arc<OnceLock<Option<String>>>,
    operations: Room,
}

pub(super) async fn open(
    State(server): State<Server>,
    headers: HeaderMap,
    protocol: Result<GraphQLProtocol, StatusCode>,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Result<axum::response::Response, Refusal> {
    let upgrade = upgrade.map_err(|_| wrong_method())?;
    let unknown = format!("ask for the WebSocket protocol {}", ALL_WEBSOCKET_PROTOCOLS.join(" or "));
    let protocol = protocol.map_err(|_| Code::InvalidInput.because(unknown))?;
    let (place, secret) = (server.places.sockets.take(1)?, access::secret(&headers));
    let operations = Room::new(Limit::Subscriptions, "operations on one socket");
    let session = Session { server, secret: Arc::default(), operations };
    let upgrade =
        upgrade.protocols(ALL_WEBSOCKET_PROTOCOLS).max_message_size(MESSAGE_BYTES).max_frame_size(MESSAGE_BYTES);
    Ok(upgrade.on_upgrade(async move |socket| {
        let _place = place;
        session.serve(socket, protocol, secret).await;
    }))
}

impl Session {
    async fn serve(self, socket: WebSocket, protocol: GraphQLProtocol, in_headers: Option<String>) {
        let is_older = socket.protocol().is_some_and(|name| name == "graphql-ws");
        let ((mut sink, messages), session) = (socket.split(), self.clone());
        let (refuse, refused) = oneshot::channel();
        let greet = async move |payload: Value| {
            let secret = secret_in(&payload).or(in_headers);
            if let Err(error) = access::identify(&session.server, secret.as_deref()).await {
                // The library would close with 1002, a fault in the protocol, after which clients never try again.
                _ = refuse.send(match error.code {
                    Code::Unauthenticated if is_older => return Err(error.into()),
                    Code::Unauthenticated => (FORBIDDEN, "the token is missing, unknown or revoked"),
                    _ => (close_code::AGAIN, "the database is unavailable"),
                });
                return std::future::pending().await;
            }
            _ = session.secret.set(secret);
            Ok::<_, async_graphql::Error>(Data::default())
        };
        let talk =
            GraphQLWebSocket::new_with_pair(&mut sink, messages, self.clone(), protocol).on_connection_init(greet);
        let mut stopping = self.server.stopping.clone();
        let (code, reason) = tokio::select! {
            () = talk.serve() => return,
            Ok(farewell) = refused => farewell,
            farewell = self.lapse() => farewell,
            _ = stopping.wait_for(|stopping| *stopping) => (close_code::AWAY, "the server is stopping"),
        };
        let farewell = sink.send(Message::Close(Some(CloseFrame { code, reason: reason.into() })));
        _ = tokio::time::timeout(TICK, farewell).await;
    }

    /// Returns when the socket has lost its right to be open.
    async fn lapse(&self) -> (u16, &'static str) {
        let opened = tokio::time::Instant::now();
        loop {
            tokio::time::sleep(TICK).await;
            match self.secret.get() {
                None if opened.elapsed() > GREETING => return (TOO_SLOW, "no connection_init came"),
                Some(_) if self.verify().is_err() => return (FORBIDDEN, "the token is unknown or was revoked"),
                _ => {}
            }
        }
    }

    fn secret(&self) -> Option<&str> {
        self.secret.get().and_then(Option::as_deref)
    }

    fn verify(&self) -> Result<()> {
        self.server.service.identify(self.secret(), self.server.reach.open).map(drop)
    }
}

#[async_graphql::async_trait::async_trait]
impl Executor for Session {
    async fn execute(&self, request: Request) -> Response {
        self.execute_stream(request, None).next().await.unwrap_or_default()
    }

    fn execute_stream(&self, request: Request, _: Option<Arc<Data>>) -> BoxStream<'static, Response> {
        let session = self.clone();
        Box::pin(stream! {
            let admitting = async { Ok((session.operations.take(1)?, access::identify(&session.server, session.secret()).await?)) };
            let (_place, caller) = match admitting.await {
                Ok(admitted) => admitted,
                Err(refusal) => {
                    yield failure(refusal);
                    return;
                }
            };
            for await response in session.server.api.clone().stream(request, caller) {
                if let Err(revoked) = session.verify() {
                    yield failure(revoked);
                    return;
                }
                yield response;
            }
        })
    }
}

/// Browsers cannot set a socket's headers, so clients put theirs into `connection_init`, flat or under `headers`.
fn secret_in(payload: &Value) -> Option<String> {
    let mut fields = [payload, &payload["headers"]].into_iter().filter_map(Value::as_object).flatten();
    let (_, authorization) = fields.find(|(name, _)| name.eq_ignore_ascii_case("authorization"))?;
    access::bearer(authorization.as_str()?).map(str::to_owned)
}
