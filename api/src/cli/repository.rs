//! The flags and variables that say which repository a command works on.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use braid_store::Location;
use clap::Args;

use super::output::warn;

const DEFAULT_FOLDER: &str = ".braid";

// Clap would count a variable as a flag that conflicts with the others, where a flag should just win.
#[derive(Args)]
pub(super) struct Repository {
    /// The folder that holds the repository [env: BRAID_DATA] [default: .braid]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// The repository's database, as sqlite://PATH or postgres://USER@HOST/NAME [env: BRAID_DATABASE]
    #[arg(long, value_name = "URL", conflicts_with = "data")]
    database: Option<String>,
    /// With PostgreSQL, the folder for this machine's search index and saved views
    #[arg(long, value_name = "DIR", env = "BRAID_CACHE", default_value = DEFAULT_FOLDER)]
    cache: PathBuf,
}

// The flags of the commands that no server can run. A doc comment would become their help.
#[derive(Args)]
pub(super) struct Direct {
    /// Print the answer as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub repository: Repository,
}

impl Repository {
    pub fn has_flag(&self) -> bool {
        self.data.is_some() || self.database.is_some()
    }

    pub fn is_named(&self) -> bool {
        self.has_flag() || variable("BRAID_DATABASE").or(variable("BRAID_DATA")).is_some()
    }

    pub fn location(&self) -> Result<Location> {
        let (database, data) = match self.has_flag() {
            true => (self.database.clone(), self.data.clone()),
            false => (variable("BRAID_DATABASE"), variable("BRAID_DATA").map(PathBuf::from)),
        };
        match database {
            Some(url) => self.other(&url),
            None => Ok(Location::folder(data.as_deref().unwrap_or(DEFAULT_FOLDER.as_ref()))),
        }
    }

    /// For commands that no server can run. The user may think that they reach the one which others do.
    pub fn warn_of_server(&self) -> Result<()> {
        if !self.has_flag() && variable("BRAID_SERVER").is_some() {
            warn(format!("warning: this command does not go through BRAID_SERVER, and works on {}", self.location()?));
        }
        Ok(())
    }

    /// The database at a URL.
    pub fn other(&self, url: &str) -> Result<Location> {
        Ok(Location::url(url, &self.cache)?)
    }

    /// For commands that must not answer from a new, empty repository when its name was mistyped.
    pub async fn existing(&self) -> Result<Location> {
        let location = self.location()?;
        ensure!(
            location.exists().await?,
            "there is no repository at {location}: make one with `braid ingest`, or name one with --data"
        );
        Ok(location)
    }
}

/// An empty one counts as unset.
pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
