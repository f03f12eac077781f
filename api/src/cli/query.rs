//! `braid query`.

use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Args;
use serde_json::{Map, Value};

use super::client::Connection;
use super::files::{decode, read_text};
use super::output::{list, print_json, progress, text};

#[derive(Args)]
pub(super) struct Arguments {
    /// The request. Without it, or with `-`, it is read from standard input
    query: Option<String>,
    /// Read the request from a file
    #[arg(long, conflicts_with = "query")]
    file: Option<PathBuf>,
    /// The request's variables, as a JSON object
    #[arg(long, value_name = "JSON", default_value = "{}")]
    variables: String,
    /// Changes nothing, since the answer is always JSON
    #[arg(long = "json")]
    _json: bool,
    #[command(flatten)]
    connection: Connection,
}

pub(super) async fn run(Arguments { query, file, variables, connection, .. }: Arguments) -> Result<()> {
    let variables: Map<String, Value> = serde_json::from_str(&variables).context("--variables is not a JSON object")?;
    let query = match (query.filter(|query| query != "-"), file) {
        (Some(query), _) => query,
        (None, Some(file)) => read_text(&file).with_context(|| file.display().to_string())?,
        (None, None) => {
            let mut bytes = Vec::new();
            std::io::stdin().read_to_end(&mut bytes)?;
            decode(&bytes)
        }
    };
    connection.warn_if_new().await;
    let working = progress("asking", None);
    let client = connection.open(true).await?;
    let response = client.send(&query, variables.into()).await?;
    client.close().await?;
    drop(working);
    print_json(&response)?;
    match list(&response["errors"]).first() {
        Some(error) => bail!("{}", text(&error["message"])),
        None => Ok(()),
    }
}
