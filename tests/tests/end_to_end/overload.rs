//! What a server does with more than it takes, and with what is in progress when it is told to stop.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use braid_tests::Server;
use expect_test::expect;
use serde_json::json;

use crate::command_line::{braid, workplace};
use crate::fixtures::load;
use crate::operation::await_metric;
use crate::subscriptions::Socket;
use crate::{BINARY, JSON, ingest};

const QUERY: &str = r#"{"query": "{ revision }"}"#;

/// A request whose body lacks its last byte.
struct Stalled(TcpStream);

impl Stalled {
    fn send(server: &Server, body: &str) -> Self {
        let mut stream = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
        let head = "POST /graphql HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\ncontent-type: application/json";
        write!(stream, "{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len() + 1).unwrap();
        Self(stream)
    }

    fn finish(mut self) -> String {
        self.0.write_all(b" ").unwrap();
        self.answer()
    }

    fn answer(mut self) -> String {
        let mut answer = String::new();
        self.0.read_to_string(&mut answer).unwrap();
        format!("{} {}", &answer[9..12], answer.lines().last().unwrap())
    }
}

fn outcome(server: &Server, route: &str, body: &str) -> String {
    let response = server.request("POST", route, &[JSON], body);
    let answer: serde_json::Value = serde_json::from_str(response.body()).unwrap();
    let message = answer["errors"][0]["message"].as_str().unwrap_or("answered");
    format!("{} {:?} {message}", response.status().as_u16(), response.headers().get("retry-after"))
}

#[test]
fn a_body_or_a_batch_past_its_limit_is_refused_by_name() {
    let server =
        Server::start(BINARY, &["--limit", "body-bytes=1KiB,event-bytes=100", "--limit", "batch=2,upload-seconds=1"]);
    let outcomes = [
        outcome(&server, "/graphql", &format!("{QUERY:1024}")),
        outcome(&server, "/graphql", &format!("{QUERY:1025}")),
        outcome(&server, "/graphql", &" ".repeat(5 << 20)),
        outcome(&server, "/api/v1/lineage", &" ".repeat(101)),
        outcome(&server, "/graphql", &format!("[{QUERY}, {QUERY}, {QUERY}]")),
        Stalled::send(&server, QUERY).answer(),
    ];
    expect![[r#"
        200 None answered
        413 None a request holds at most 1 KiB (the limit body-bytes)
        413 None a request holds at most 1 KiB (the limit body-bytes)
        413 None a request holds at most 100 bytes (the limit event-bytes)
        413 None a batch holds at most 2 requests (the limit batch)
        408 {"data":null,"errors":[{"message":"a body may pause for at most 1 seconds (the limit upload-seconds)","extensions":{"code":"LIMIT_EXCEEDED"}}]}"#]].assert_eq(&outcomes.join("\n"));
    let mut endless = std::io::repeat(b' ').take(1 << 20);
    let unannounced = server.request("POST", "/graphql", &[JSON], ureq::SendBody::from_reader(&mut endless));
    assert_eq!(unannounced.status(), 413);
}

#[test]
fn a_client_that_reads_only_after_sending_sees_the_refusal_of_a_default_limit() {
    expect!["413 None a request holds at most 32 MiB (the limit event-bytes)"].assert_eq(&outcome(
        &crate::server(),
        "/api/v1/lineage",
        &" ".repeat((32 << 20) + 1),
    ));
}

#[test]
fn a_full_server_says_when_to_come_back_and_then_answers() {
    let server = Server::start(BINARY, &["--limit", "requests=1"]);
    let stalled = Stalled::send(&server, QUERY);
    await_metric(&server, "braid_requests_in_progress 1");
    expect![[r#"503 Some("1") the server is busy, so try again in a moment: it takes at most 1 requests in progress (the limit requests)"#]].assert_eq(&outcome(&server, "/graphql", QUERY));
    assert_eq!(server.get("/health", &[]).status(), 200);
    assert_eq!(stalled.finish(), r#"200 {"data":{"revision":0}}"#);
    assert_eq!(outcome(&server, "/graphql", QUERY), "200 None answered");
}

#[test]
fn bodies_in_progress_share_a_limit() {
    let server = Server::start(BINARY, &["--limit", "body-bytes=1KiB,event-bytes=1KiB,held-bytes=1KiB"]);
    let long = format!("{QUERY:600}");
    let stalled = Stalled::send(&server, &long);
    await_metric(&server, "braid_body_bytes 600");
    expect![[r#"503 Some("1") the server is busy, so try again in a moment: it takes at most 1 KiB of bodies at once (the limit held-bytes)"#]].assert_eq(&outcome(&server, "/graphql", &long));
    assert_eq!(outcome(&server, "/graphql", QUERY), "200 None answered");
    assert!(stalled.finish().starts_with("200"));
}

#[test]
fn heavy_work_past_the_queue_is_refused_while_lookups_go_on() {
    let server = Server::start(BINARY, &["--limit", "heavy-jobs=1,waiting-jobs=0"]);
    let files =
        braid_seed::generate(300, 1).files.into_iter().map(|file| json!({ "path": file.path, "text": file.text }));
    let variables = json!({ "files": files.collect::<Vec<_>>() });
    let import = json!({ "query": "mutation($files: [FileInput!]!) { ingest(files: $files) { revision } }", "variables": variables }).to_string();
    let heavy = json!({ "query": r#"{ draft(file: { path: "a.sql", text: "SELECT 1" }) { status } }"# }).to_string();
    let refusal = std::thread::scope(|scope| {
        let importing = scope.spawn(|| while !outcome(&server, "/graphql", &import).starts_with("200") {});
        let mut refusal = None;
        while !importing.is_finished() && refusal.is_none() {
            refusal = Some(outcome(&server, "/graphql", &heavy)).filter(|it| it.starts_with("503"));
            assert_eq!(outcome(&server, "/graphql", QUERY), "200 None answered");
        }
        refusal
    });
    expect![[r#"503 Some("1") the server is busy, so try again in a moment: it lets at most 0 computations wait (the limit waiting-jobs)"#]].assert_eq(&refusal.unwrap());
}

#[test]
fn one_request_with_many_jobs_does_not_refuse_itself() {
    let server = Server::start(BINARY, &["--demo", "--limit", "heavy-jobs=1,waiting-jobs=8"]);
    let flows = server.ask("{ flows { totalCount nodes { fingerprint similar { truncated } } } }");
    assert!(flows["totalCount"].as_u64() > Some(50));
}

#[cfg(unix)]
#[test]
fn sigterm_lets_a_write_in_progress_finish() {
    let mut server = Server::start(BINARY, &["--drain", "120"]);
    ingest(&server, &[("a.sql", &load("a", 1))]);
    let mut socket = Socket::open(&server);
    let stalled = Stalled::send(&server, r#"{"query": "mutation { removeFlow(name: \"a.sql\") { revision } }"}"#);
    await_metric(&server, "braid_requests_in_progress 1");
    server.terminate();
    assert_eq!(socket.receive()["reason"], "the server is stopping");
    assert_eq!(stalled.finish(), r#"200 {"data":{"removeFlow":{"revision":2}}}"#);
    assert!(server.wait().success());
    server.restart(|_| {});
    assert_eq!(server.ask("{ revision }"), 2);
}

/// The command's request goes through a relay, which holds back its body until the server is stopping.
#[cfg(unix)]
#[test]
fn an_import_that_a_stopping_server_stores_is_reported_as_stored() {
    let (mut server, folder) = (Server::start(BINARY, &["--drain", "120"]), workplace());
    let (mut socket, relay) = (Socket::open(&server), TcpListener::bind("127.0.0.1:0").unwrap());
    let command = format!("ingest shop/loads/eu.sql --server {}", relay.local_addr().unwrap());
    let importing = std::thread::spawn(move || braid(&folder, &command));
    let (mut inward, _) = relay.accept().unwrap();
    drop(relay);
    let mut outward = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        let mut byte = [0];
        inward.read_exact(&mut byte).unwrap();
        head.extend(byte);
    }
    outward.write_all(&head).unwrap();
    await_metric(&server, "braid_requests_in_progress 1");
    server.terminate();
    assert_eq!(socket.receive()["reason"], "the server is stopping");
    std::thread::scope(|scope| {
        scope.spawn(|| std::io::copy(&mut &inward, &mut &outward));
        std::io::copy(&mut &outward, &mut &inward).unwrap();
    });
    let printed = importing.join().unwrap();
    assert!(printed.ends_with("1 flow in 1 file, 1 complete; revision 1\n"), "{printed}");
    assert!(server.wait().success());
    server.restart(|_| {});
    assert_eq!(server.ask("{ revision }"), 1);
}
