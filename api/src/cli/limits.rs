//! `--limit` and `braid limits`.

use anyhow::{Context, Result, ensure};
use braid_schema::Limit;
use clap::Args;
use serde_json::{Value, json};

use super::output::{print_json, table};
use super::repository::variable;

const UNITS: [(&str, u32); 3] = [("kib", 10), ("mib", 20), ("gib", 30)];

#[derive(Args)]
pub(super) struct Arguments {
    /// Print the answer as JSON
    #[arg(long)]
    json: bool,
}

/// A limit and its value.
pub(super) type Choice = (Limit, usize);

/// The flags win over the variable, limit by limit.
pub(super) fn choose(flags: Vec<Choice>) -> Result<()> {
    let listed = variable("BRAID_LIMITS").unwrap_or_default();
    let listed = listed.split(',').filter(|it| !it.trim().is_empty()).map(parse);
    Limit::choose(listed.chain(flags.into_iter().map(Ok)).collect::<Result<_>>().context("BRAID_LIMITS")?);
    Ok(())
}

pub(super) fn parse(choice: &str) -> Result<Choice> {
    let choice = choice.to_ascii_lowercase();
    let (name, value) = choice.split_once('=').context("write NAME=VALUE, such as file-bytes=512MiB")?;
    let (name, value) = (name.trim().replace('_', "-"), value.trim());
    let limit = Limit::ALL.iter().copied().find(|limit| limit.name() == name);
    let limit = limit.with_context(|| format!("there is no limit \"{name}\"; `braid limits` lists them"))?;
    let with_unit = UNITS.into_iter().find_map(|(unit, shift)| Some((value.strip_suffix(unit)?, shift)));
    let (digits, shift) = with_unit.filter(|_| name.ends_with("-bytes")).unwrap_or((value, 0));
    let number = digits.trim().parse::<usize>().ok().and_then(|number| number.checked_mul(1 << shift));
    let number =
        number.with_context(|| format!("{name} takes a whole number, and sizes may end in KiB, MiB or GiB"))?;
    let range = limit.range();
    ensure!(number >= *range.start(), "{name} must be at least {}", range.start());
    ensure!(number <= *range.end(), "{name} must be at most {}", range.end());
    Ok((limit, number))
}

pub(super) fn run(Arguments { json }: Arguments) -> Result<()> {
    let limits = Limit::ALL.iter();
    if json {
        let entry = |it: &Limit| json!({ "name": it.name(), "value": it.get(), "default": it.default_value(), "bounds": it.meaning() });
        return print_json(&limits.map(entry).collect::<Value>());
    }
    table(["limit", ">value", "bounds"], limits.map(|it| [it.name().to_owned(), it.shown(), it.meaning().to_owned()]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_choice_is_read_as_users_type_it() {
        for spelling in ["file-bytes=2MiB", " FILE_BYTES = 2 mib ", "file-bytes=2048KiB", "file-bytes=2097152"] {
            assert_eq!(parse(spelling).unwrap(), (Limit::FileBytes, 2 << 20), "{spelling}");
        }
        for mistake in [
            "file-bytes",
            "files=1",
            "file-bytes=2MB",
            "batch=1KiB",
            "batch=0",
            "xml-depth=99999",
            "file-bytes=99999999999999GiB",
        ] {
            assert!(parse(mistake).is_err(), "{mistake}");
        }
    }
}
