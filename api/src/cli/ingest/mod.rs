//! `braid ingest`.

mod build_output;
pub(super) mod collect;
mod report;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use braid_formats::Unreadable;
use braid_schema::Diagnostic;
use clap::Args;
use collect::{Found, Root};
use serde_json::{Value, json};

use super::client::{Client, Connection};
use super::files::bytes_input;
use super::output::{list, print_json, progress, text};
use crate::graphql::Dialect;
use crate::service::{SUBFLOW_FOLDER, count, zip_folder};

/// A write takes files until it holds this many bytes.
const BATCH_BYTES: usize = 16 << 20;
const REPORT: &str = "path status flows { name version } diagnostics { code severity message line step }";

#[derive(Args)]
pub(super) struct Arguments {
    /// Files, folders and zips. The name of a folder or zip goes before the paths of its files
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Put this before the paths instead
    #[arg(long = "as", value_name = "PREFIX")]
    prefix: Option<String>,
    /// Remove the stored files under the prefix that are gone, with their flows
    #[arg(long)]
    prune: bool,
    /// The dialect of the SQL
    #[arg(long, value_enum, ignore_case = true, value_name = "NAME")]
    dialect: Option<Dialect>,
    /// Tag the flows. It may be given several times
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Exit with an error if any file fails, not only if none is imported
    #[arg(long)]
    strict: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    connection: Connection,
}

/// What has been sent, and what came of it.
struct Import<'a> {
    client: &'a Client,
    arguments: &'a Arguments,
    batch: Vec<Value>,
    batch_bytes: usize,
    sent: HashSet<String>,
    reports: Vec<Value>,
    requests: usize,
    /// As the last write gave it. A server that is stopping finishes a write, but answers no question after it.
    revision: Option<Value>,
}

pub(super) async fn run(arguments: Arguments) -> Result<()> {
    let roots = collect::roots(&arguments.paths, arguments.prefix.as_deref())?;
    let prefixes = if arguments.prune { prunable(&roots)? } else { Vec::new() };
    let client = arguments.connection.open(true).await?;
    let mut import = Import {
        client: &client,
        arguments: &arguments,
        batch: Vec::new(),
        batch_bytes: 0,
        sent: HashSet::new(),
        reports: Vec::new(),
        requests: 0,
        revision: None,
    };
    let files: Option<usize> = roots.iter().map(Root::file_count).sum();
    let bar = progress("importing", files);
    for root in &roots {
        for found in root.files() {
            import.add(found).await?;
            bar.inc(1);
        }
    }
    import.flush().await?;
    let pruned = import.prune(&prefixes).await?;
    if import.requests > 1 {
        import.refresh(&roots).await?;
    }
    let mut reports = import.reports;
    reports.sort_by(|a, b| text(&a["path"]).cmp(text(&b["path"])));
    let revision = match import.revision {
        Some(revision) => revision,
        None => client.ask("{ revision }", json!({})).await?["revision"].take(),
    };
    client.close().await?;
    drop(bar);

    let with_status = |statuses: &[&str]| reports.iter().filter(|it| statuses.contains(&text(&it["status"]))).count();
    let (failed, imported) = (with_status(&["FAILED"]), with_status(&["COMPLETE", "PARTIAL", "UNCHANGED"]));
    let nothing_done = imported == 0 && pruned.is_empty();
    let outcome = json!({ "revision": revision, "files": reports, "pruned": pruned });
    if arguments.json { print_json(&outcome) } else { report::show(&outcome) }?;
    ensure!(!nothing_done, "no file could be imported");
    ensure!(failed == 0 || !arguments.strict, "{} failed", count(failed, "file"));
    Ok(())
}

fn prunable(roots: &[Root]) -> Result<Vec<String>> {
    let prefixes = roots.iter().map(|root| match root.prefix() {
        _ if !root.is_collection() => {
            bail!("--prune needs folders or zips, since a file does not tell what else is gone")
        }
        "" => bail!("--prune needs a prefix, since it would reach every file of the repository"),
        prefix => Ok(prefix.to_owned()),
    });
    prefixes.collect()
}

impl Import<'_> {
    async fn add(&mut self, Found { path, bytes }: Found) -> Result<()> {
        let twice = || Unreadable::Failed(Diagnostic::error("DUPLICATE_PATH", "an earlier file has the same path"));
        let bytes = match bytes.and_then(|bytes| self.sent.insert(path.clone()).then_some(bytes).ok_or_else(twice)) {
            Ok(bytes) => bytes,
            Err(unreadable) => {
                self.reports.push(report::unread(&path, unreadable));
                return Ok(());
            }
        };
        if self.batch_bytes + bytes.len() > BATCH_BYTES {
            self.flush().await?;
        }
        self.batch_bytes += bytes.len() + path.len();
        self.batch.push(bytes_input(&bytes, &path, self.arguments.dialect));
        Ok(())
    }

    async fn flush(&mut self) -> Result<()> {
        if self.batch.is_empty() {
            return Ok(());
        }
        let query = format!(
            "mutation($files: [FileInput!]!, $tags: [String!]) {{ ingest(files: $files, tags: $tags) {{ revision files {{ {REPORT} }} }} }}"
        );
        let mut variables = json!({ "tags": self.arguments.tags });
        variables["files"] = std::mem::take(&mut self.batch).into();
        let mut answer = self.client.ask(&query, variables).await?["ingest"].take();
        self.reports.extend_from_slice(list(&answer["files"]));
        self.revision = Some(answer["revision"].take());
        (self.batch_bytes, self.requests) = (0, self.requests + 1);
        Ok(())
    }

    /// A file that failed is not gone, and neither is anything in a folder or zip that could not be read. The
    /// subflow of a refactoring never was on disk.
    async fn prune(&mut self, prefixes: &[String]) -> Result<Vec<String>> {
        let present: HashSet<_> = self.reports.iter().map(|report| text(&report["path"])).collect();
        let failed = self.reports.iter().filter(|report| report["status"] == "FAILED");
        let unseen: HashSet<_> = failed.map(|report| zip_folder(text(&report["path"])).trim_end_matches('/')).collect();
        let is_gone = |path: &&str| {
            !present.contains(path) && !path.match_indices('/').any(|(at, _)| unseen.contains(&path[..at]))
        };
        let mut gone = BTreeSet::new();
        let unread = self.reports.iter().filter(|report| report["status"] == "FAILED" || report["status"] == "SKIPPED");
        let unread: Vec<_> = unread.map(|report| &report["path"]).collect();
        for prefix in prefixes {
            let query =
                "mutation($prefix: String!, $keep: [String!]!) { forgetUnreadFiles(prefix: $prefix, keep: $keep) }";
            self.client.ask(query, json!({ "prefix": prefix, "keep": unread })).await?;
            let stored = self.client.nodes("files", prefix, "path").await?;
            gone.extend(stored.iter().map(|file| text(&file["path"])).filter(is_gone).map(str::to_owned));
        }
        for path in gone.clone().iter().filter(|path| path.starts_with(SUBFLOW_FOLDER)) {
            let query = "query($name: String!) { refactoring(name: $name) { revision } }";
            if !self.client.ask(query, json!({ "name": path })).await?["refactoring"].is_null() {
                gone.remove(path);
            }
        }
        if !gone.is_empty() {
            let query = "mutation($paths: [String!]!) { removeFiles(paths: $paths) { revision } }";
            let mut answer = self.client.ask(query, json!({ "paths": gone })).await?;
            self.revision = Some(answer["removeFiles"]["revision"].take());
            self.requests += 1;
        }
        Ok(gone.into_iter().collect())
    }

    /// A later write may have brought what an earlier file lacked, so the reports are brought up to date.
    async fn refresh(&mut self, roots: &[Root]) -> Result<()> {
        let mut stored = HashMap::new();
        for prefix in roots.iter().map(Root::prefix).collect::<HashSet<_>>() {
            let files = self.client.nodes("files", prefix, REPORT).await?;
            stored.extend(files.into_iter().map(|file| (text(&file["path"]).to_owned(), file)));
        }
        for report in self.reports.iter_mut().filter(|it| it["status"] != "FAILED" && it["status"] != "SKIPPED") {
            let Some(mut now) = stored.remove(text(&report["path"])) else { continue };
            if report["status"] == "UNCHANGED" {
                now["status"] = report["status"].take();
            }
            *report = now;
        }
        Ok(())
    }
}
