//! `braid advise`.

use anyhow::Result;
use clap::Args;

#[derive(Args)]
pub(super) struct Arguments {}

pub(super) async fn run(_: Arguments) -> Result<()> {
    Ok(())
}
