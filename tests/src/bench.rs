//! What the benchmarks share.

use std::ffi::OsStr;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::Server;

impl Server {
    /// Imports texts by path, in one write.
    pub fn ingest_texts<T: AsRef<str>>(&self, files: impl IntoIterator<Item = (T, T)>) {
        let input = |(path, text): (T, T)| json!({ "path": path.as_ref(), "text": text.as_ref() });
        let query = "mutation($files: [FileInput!]!) { ingest(files: $files) { revision } }";
        self.ask_with(query, json!({ "files": files.into_iter().map(input).collect::<Value>() }));
    }

    /// Sends a file or a folder with `braid ingest`.
    pub fn ingest_path(&self, path: impl AsRef<OsStr>, flags: &[&str]) {
        let mut ingest = Command::new(&self.binary);
        ingest.arg("ingest").arg(path).args(["--server", &self.url]).args(flags).stdout(Stdio::null());
        assert!(ingest.status().expect("braid starts").success(), "{ingest:?} failed");
    }

    /// Those of all pages of a root list.
    pub fn nodes(&self, field: &str, arguments: &str, selection: &str) -> Vec<Value> {
        let query = format!(
            "query($after: String) {{ {field}(after: $after, {arguments}) {{
                nodes {{ {selection} }} pageInfo {{ hasNextPage endCursor }} }} }}"
        );
        let (mut nodes, mut page) = (Vec::new(), json!({ "pageInfo": { "hasNextPage": true } }));
        while page["pageInfo"]["hasNextPage"] == true {
            page = self.ask_with(&query, json!({ "after": page["pageInfo"]["endCursor"] }));
            nodes.extend(list(&page["nodes"]).cloned());
        }
        nodes
    }
}

/// Those after `--`, without the flags that Cargo adds.
pub fn arguments() -> Vec<String> {
    std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect()
}

pub fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
