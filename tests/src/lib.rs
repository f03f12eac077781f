//! Starts a server and talks to it as any client would.

pub mod bench;
mod database;

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;

pub use database::Database;
use serde_json::{Value, json};
use tempfile::TempDir;
use ureq::AsSendBody;
use ureq::http::{Request, Response};

/// A server on loopback, with a repository of its own that outlives [`Server::restart`].
pub struct Server {
    pub url: String,
    /// Sent with every request.
    pub token: Option<String>,
    binary: PathBuf,
    process: Child,
    folder: TempDir,
    database: Option<Arc<Database>>,
}

impl Server {
    /// On PostgreSQL if `BRAID_TEST_POSTGRES` names a server, and else on SQLite.
    pub fn start(binary: impl Into<PathBuf>, flags: &[&str]) -> Self {
        Self::start_on(Database::create().map(Arc::new), binary, flags)
    }

    /// `None` is SQLite.
    pub fn start_on(database: Option<Arc<Database>>, binary: impl Into<PathBuf>, flags: &[&str]) -> Self {
        let (binary, folder) = (binary.into(), tempfile::tempdir().expect("a temporary folder can be made"));
        let repository = repository(&folder, database.as_deref());
        let (process, url) = spawn(Command::new(&binary).arg("serve").args(repository).args(flags));
        Self { url, token: None, binary, folder, process, database }
    }

    /// Another server on the same database, which SQLite cannot have.
    pub fn peer(&self) -> Option<Self> {
        Some(Self::start_on(Some(self.database.clone()?), &self.binary, &[]))
    }

    /// Kills the server without warning, lets `meanwhile` at its folder, and starts it again.
    pub fn restart(&mut self, meanwhile: impl FnOnce(&std::path::Path)) {
        self.kill();
        meanwhile(self.folder.path());
        (self.process, self.url) = spawn(Command::new(&self.binary).arg("serve").args(self.repository()));
    }

    /// Sends SIGTERM.
    pub fn terminate(&self) {
        let kill = Command::new("sh").args(["-c", &format!("kill {}", self.process.id())]).status();
        assert!(kill.expect("a shell starts").success());
    }

    pub fn wait(&mut self) -> ExitStatus {
        self.process.wait().expect("the server was started")
    }

    /// The flags with which a command opens this server's repository itself.
    pub fn repository(&self) -> Vec<String> {
        repository(&self.folder, self.database.as_deref())
    }

    pub fn database(&self) -> Option<&Database> {
        self.database.as_deref()
    }

    pub fn data_folder(&self) -> &str {
        self.folder.path().to_str().expect("a temporary folder's name is text")
    }

    /// The most memory that the server has held, in MiB, where the system tells.
    pub fn peak_memory(&self) -> Option<u64> {
        peak_memory(self.process.id())
    }

    /// The status and the body of the answer to a post at `/graphql`.
    pub fn post(&self, headers: &[(&str, &str)], body: &str) -> (u16, Value) {
        self.post_at("/graphql", headers, body.as_bytes())
    }

    pub fn post_at(&self, route: &str, headers: &[(&str, &str)], body: &[u8]) -> (u16, Value) {
        let response = self.request("POST", route, headers, body);
        (response.status().as_u16(), serde_json::from_str(response.body()).expect("the answer is JSON"))
    }

    pub fn get(&self, route: &str, headers: &[(&str, &str)]) -> Response<String> {
        self.request("GET", route, headers, ())
    }

    /// It follows no redirect.
    pub fn request(
        &self,
        method: &str,
        route: &str,
        headers: &[(&str, &str)],
        body: impl AsSendBody,
    ) -> Response<String> {
        let agent =
            ureq::Agent::config_builder().http_status_as_error(false).proxy(None).max_redirects(0).build().new_agent();
        let mut request = Request::builder().method(method).uri(format!("{}{route}", self.url));
        if let Some(token) = &self.token {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let response = agent.run(request.body(body).expect("the request is well formed")).expect("the server answers");
        response.map(|mut body| {
            let bytes = body.with_config().limit(u64::MAX).read_to_vec().expect("the answer is whole");
            String::from_utf8_lossy(&bytes).into_owned()
        })
    }

    /// The whole response.
    pub fn send(&self, query: &str, variables: Value) -> Value {
        self.post(
            &[("content-type", "application/json")],
            &json!({ "query": query, "variables": variables }).to_string(),
        )
        .1
    }

    /// The value of the request's one field, which must come without errors.
    pub fn ask_with(&self, query: &str, variables: Value) -> Value {
        let mut response = self.send(query, variables);
        assert_eq!(response.get("errors"), None, "{query}");
        let data = response["data"].as_object_mut().expect("a response without errors has data");
        assert_eq!(data.len(), 1, "{query}");
        data.values_mut().next().map(Value::take).unwrap_or_default()
    }

    pub fn ask(&self, query: &str) -> Value {
        self.ask_with(query, json!({}))
    }

    /// The code and the message of the error that the request must get.
    pub fn refusal(&self, query: &str) -> String {
        let error = &self.send(query, json!({}))["errors"][0];
        format!(
            "{}: {}",
            error["extensions"]["code"].as_str().expect("an error has a code"),
            error["message"].as_str().unwrap_or_default()
        )
    }

    fn kill(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}

/// The most memory that a running process has held, in MiB, where the system tells.
pub fn peak_memory(process: u32) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.trim().strip_suffix(" kB")?;
    Some(kibibytes.parse::<u64>().ok()? / 1024)
}

fn repository(folder: &TempDir, database: Option<&Database>) -> Vec<String> {
    let folder = folder.path().to_string_lossy().into_owned();
    match database {
        Some(database) => vec!["--database".into(), database.url(), "--cache".into(), folder],
        None => vec!["--data".into(), folder],
    }
}

/// Starts `braid serve` on a free port, and gives its URL once it answers.
pub fn spawn(command: &mut Command) -> (Child, String) {
    let command = command.args(["--listen", "127.0.0.1:0"]).env("BRAID_LOG", "warn");
    let mut process = command.stdout(Stdio::piped()).spawn().expect("braid starts");
    let mut line = String::new();
    BufReader::new(process.stdout.as_mut().expect("its output is piped")).read_line(&mut line).expect("braid speaks");
    let url = line.trim().strip_prefix("listening on ").expect("braid says where it listens").to_owned();
    (process, url)
}
