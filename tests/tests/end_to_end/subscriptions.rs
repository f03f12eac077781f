//! Events and progress over a WebSocket.

use std::net::TcpStream;
use std::time::Duration;

use braid_tests::Server;
use expect_test::expect;
use serde_json::{Value, json};
use tungstenite::{ClientRequestBuilder, Message, WebSocket};

use crate::access::guarded;
use crate::fixtures::load;
use crate::{BINARY, brief, check, ingest, server};

pub struct Socket(WebSocket<TcpStream>);

impl Socket {
    /// Else the status of the refusal.
    pub fn connect(server: &Server, protocol: &str, headers: &[(&str, &str)]) -> Result<Self, u16> {
        let address = server.url.trim_start_matches("http://");
        let request =
            ClientRequestBuilder::new(format!("ws://{address}/graphql").parse().unwrap()).with_sub_protocol(protocol);
        let request = headers.iter().fold(request, |request, (name, value)| request.with_header(*name, *value));
        let stream = TcpStream::connect(address).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        match tungstenite::client(request, stream) {
            Ok((socket, _)) => Ok(Self(socket)),
            Err(tungstenite::HandshakeError::Failure(tungstenite::Error::Http(refusal))) => {
                Err(refusal.status().as_u16())
            }
            Err(other) => panic!("{other}"),
        }
    }

    pub fn open(server: &Server) -> Self {
        let mut socket = Self::connect(server, "graphql-transport-ws", &[]).unwrap();
        let authorization = server.token.as_ref().map(|token| format!("Bearer {token}"));
        socket.send(json!({ "type": "connection_init", "payload": { "Authorization": authorization } }));
        assert_eq!(socket.receive()["type"], "connection_ack");
        socket
    }

    /// The answer to a `connection_init` without a token.
    pub fn greeting(server: &Server, protocol: &str) -> Value {
        let mut socket = Self::connect(server, protocol, &[]).unwrap();
        socket.send(json!({ "type": "connection_init" }));
        socket.receive()
    }

    pub fn subscribe(mut self, id: &str, query: &str) -> Self {
        self.send(json!({ "type": "subscribe", "id": id, "payload": { "query": query } }));
        self
    }

    fn send(&mut self, message: Value) {
        self.0.send(Message::text(message.to_string())).unwrap();
    }

    pub fn receive(&mut self) -> Value {
        match self.0.read().unwrap() {
            Message::Close(Some(frame)) => {
                json!({ "type": "closed", "code": u16::from(frame.code), "reason": frame.reason.as_str() })
            }
            message => serde_json::from_str(message.to_text().unwrap()).unwrap(),
        }
    }

    /// The data of the next message, or the code of its error.
    pub fn next(&mut self) -> String {
        let payload = &self.receive()["payload"];
        brief(payload.pointer("/errors/0/extensions/code").unwrap_or(&payload["data"]))
    }
}

#[test]
fn events_resume_after_a_revision_and_go_on_live() {
    let mut server = server();
    (1..=3).for_each(|n| _ = ingest(&server, &[("a.sql", &load("a", n))]));
    let query = |after: u8| {
        format!("subscription {{ events(after: {after}) {{ revision changes {{ nodes {{ kind version }} }} }} }}")
    };
    let mut socket = Socket::open(&server).subscribe("1", &query(1));
    ingest(&server, &[("b.sql", &load("b", 1))]);
    assert_eq!([(); 3].map(|()| socket.next()), ["[CHANGED 2] 2", "[CHANGED 3] 3", "[ADDED 1] 4"]);
    server.restart(|_| {});
    server.ask(r#"mutation { removeFlow(name: "b.sql") { revision } }"#);
    assert_eq!(Socket::open(&server).subscribe("1", &query(4)).next(), "[REMOVED 1] 5");
    assert_eq!(Socket::open(&server).subscribe("1", &query(6)).next(), "INVALID_INPUT");
    assert_eq!(server.refusal(&query(0)), "INVALID_INPUT: a subscription takes a WebSocket to /graphql");
}

#[test]
fn the_older_protocol_works_too() {
    let server = server();
    ingest(&server, &[("a.sql", &load("a", 1))]);
    let mut socket = Socket::connect(&server, "graphql-ws", &[]).unwrap();
    socket.send(json!({ "type": "connection_init" }));
    socket.send(
        json!({ "type": "start", "id": "1", "payload": { "query": "subscription { events(after: 0) { summary } }" } }),
    );
    assert_eq!((socket.receive()["type"].as_str(), &*socket.next()), (Some("connection_ack"), "added a.sql"));
}

#[test]
fn progress_ends_when_every_view_holds_the_revision() {
    let server = server();
    let mut socket = Socket::open(&server)
        .subscribe("1", "subscription { progress(until: 1) { revision views { name revision lag } } }");
    let mut last = socket.receive();
    assert_eq!(last["payload"]["data"]["progress"]["revision"], 0);
    ingest(&server, &[("a.sql", &load("a", 1))]);
    while let Some(message) = Some(socket.receive()).filter(|message| message["type"] != "complete") {
        last = message;
    }
    check(
        &last["payload"]["data"],
        expect!["1 [0 search 1, 0 lineage 1, 0 similarity 1, 0 duplicates 1, 0 patterns 1, 0 estate 1]"],
    );
}

#[test]
fn a_socket_takes_a_token_and_ends_with_it() {
    let (mut server, [reader, _, admin]) = guarded();
    assert_eq!(
        Socket::connect(&server, "graphql-transport-ws", &[("origin", "http://pages.example")]).err(),
        Some(403)
    );
    assert_eq!(Socket::greeting(&server, "graphql-transport-ws")["code"], 4403);
    assert_eq!(Socket::greeting(&server, "graphql-ws")["type"], "connection_error");
    let early = Socket::connect(&server, "graphql-transport-ws", &[]).unwrap();
    assert_eq!(early.subscribe("1", "{ revision }").receive()["type"], "closed");

    server.token = Some(reader);
    assert_eq!(
        Socket::open(&server).subscribe("1", r#"mutation { removeFlow(name: "a") { revision } }"#).next(),
        "FORBIDDEN"
    );
    let mut socket = Socket::open(&server).subscribe("1", "subscription { events(after: 0) { author } }");
    server.token = Some(admin);
    ingest(&server, &[("a.sql", &load("a", 1))]);
    assert_eq!(socket.next(), "operations");
    server.ask(r#"mutation { revokeToken(name: "dashboard") { name } }"#);
    ingest(&server, &[("a.sql", &load("a", 2))]);
    while let Some(message) = Some(socket.receive()).filter(|message| message["type"] != "closed") {
        assert!(message["payload"]["data"].is_null(), "{message}");
    }
}

#[test]
fn sockets_and_their_operations_are_limited() {
    let server = Server::start(BINARY, &["--limit", "sockets=1,subscriptions=1"]);
    let mut socket = Socket::open(&server).subscribe("1", "subscription { progress { revision } }");
    assert_eq!(socket.next(), "0");
    assert_eq!(Socket::connect(&server, "graphql-transport-ws", &[]).err(), Some(503));
    assert_eq!(socket.subscribe("2", "{ revision }").next(), "UNAVAILABLE");
}
