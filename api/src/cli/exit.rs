//! Exit codes, so that a script can tell a finding from a failure.

use std::io::ErrorKind;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::Value;

use super::output::warn;
use crate::service::count;

pub(super) const HELP: &str = "Exit codes:
  0  Done
  1  The command failed
  2  The command line is wrong
  3  The command worked, and found what a --fail-on flag watches for";

/// The error that ends the program with status 3.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct Tripped(pub String);

/// For `--fail-on-any`.
pub(super) fn trip_on_any(is_asked: bool, total: &Value, noun: &str) -> Result<()> {
    match total.as_u64() {
        Some(total @ 1..) if is_asked => Err(Tripped(format!("found {}", count(total as usize, noun))).into()),
        _ => Ok(()),
    }
}

/// Prints the error, if there is one. A reader that has left, as `head` does, is none.
pub(super) fn code(outcome: Result<()>) -> ExitCode {
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.downcast_ref::<std::io::Error>().is_some_and(|it| it.kind() == ErrorKind::BrokenPipe) => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            warn(format!("error: {error:#}"));
            if error.is::<Tripped>() { ExitCode::from(3) } else { ExitCode::FAILURE }
        }
    }
}
