//! `braid backup`, `braid restore` and `braid move`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use braid_store::{Location, Revision, Store};
use clap::Args;
use serde_json::json;

use super::output::{conclude, progress};
use super::repository::Direct;

#[derive(Args)]
pub(super) struct Backup {
    /// The backup's folder. It is a data folder like any other
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    direct: Direct,
}

#[derive(Args)]
pub(super) struct Move {
    /// The empty database, as postgres://USER@HOST/NAME or sqlite://PATH
    #[arg(long, value_name = "URL")]
    to: String,
    #[command(flatten)]
    direct: Direct,
}

pub(super) async fn back_up(Backup { folder, direct: Direct { json, repository } }: Backup) -> Result<()> {
    repository.warn_of_server()?;
    let working = progress("copying", None);
    repository.existing().await?.copy_to(&Location::folder(&folder)).await?;
    drop(working);
    conclude(json, &json!({ "folder": folder.to_string_lossy() }), format!("backed up to {}", folder.display()))
}

/// By way of a copy, so that the backup keeps its format and may be read-only.
pub(super) async fn restore(Backup { folder, direct: Direct { json, repository } }: Backup) -> Result<()> {
    repository.warn_of_server()?;
    let (backup, to, scratch) = (Location::folder(&folder), repository.location()?, tempfile::tempdir()?);
    ensure!(backup.exists().await?, "there is no backup at {backup}");
    let (working, copy) = (progress("restoring", None), Location::folder(scratch.path()));
    backup.copy_to(&copy).await?;
    let revision = transfer(&copy, &to).await?;
    drop(working);
    conclude(
        json,
        &json!({ "revision": revision, "to": to.to_string() }),
        format!("restored revision {revision} to {to}"),
    )
}

pub(super) async fn relocate(Move { to, direct: Direct { json, repository } }: Move) -> Result<()> {
    repository.warn_of_server()?;
    let (from, to) = (repository.existing().await?, repository.other(&to)?);
    let working = progress("moving", None);
    let revision = transfer(&from, &to).await?;
    drop(working);
    let line =
        format!("moved revision {revision} and its history to {to}; {from} is left as it was, and can be deleted");
    conclude(json, &json!({ "revision": revision, "to": to.to_string() }), line)
}

/// Holds the repository, so that no write to it is left behind, and copies it if it is sound.
async fn transfer(from: &Location, to: &Location) -> Result<Revision> {
    let store = Store::open(from).await?;
    let problems = store.verify().await?;
    ensure!(problems.is_empty(), "nothing was copied, since the repository is damaged:\n{}", problems.join("\n"));
    from.copy_to(to).await?;
    let revision = store.head().await?.revision;
    store.close().await?;
    Ok(revision)
}
