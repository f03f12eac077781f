//! Writes to the terminal. Names and expressions come from users' files, so their control characters are spelled out.

use std::io::Write;
use std::time::Duration;

use anyhow::Result;
use comfy_table::{CellAlignment, presets};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::Value;

/// A line for people, on standard output.
pub(super) fn say(line: impl AsRef<str>) -> Result<()> {
    print(&(harmless(line.as_ref()) + "\n"))
}

/// Lines for people, on standard error.
pub(super) fn warn(text: impl AsRef<str>) {
    text.as_ref().lines().for_each(|line| _ = writeln!(std::io::stderr(), "{}", harmless(line)));
}

/// A document, exactly as it is.
pub(super) fn print(document: &str) -> Result<()> {
    Ok(std::io::stdout().write_all(document.as_bytes())?)
}

/// An answer of one line, for people or as JSON.
pub(super) fn conclude(json: bool, answer: &Value, line: impl AsRef<str>) -> Result<()> {
    if json { print_json(answer) } else { say(line) }
}

pub(super) fn print_json(value: &Value) -> Result<()> {
    print(&format!("{value:#}\n"))
}

/// Columns under their headings. A heading that starts with `>` is that of numbers, which stand to the right.
pub(super) fn table<const N: usize>(headings: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> Result<()> {
    let mut table = comfy_table::Table::new();
    table.load_preset(presets::NOTHING).set_header(headings.map(|it| it.trim_start_matches('>').to_uppercase()));
    table.add_rows(rows.into_iter().map(|row| row.map(|cell| harmless(&cell))));
    for (column, heading) in table.column_iter_mut().zip(headings) {
        column.set_padding((0, 2));
        column.set_cell_alignment(if heading.starts_with('>') { CellAlignment::Right } else { CellAlignment::Left });
    }
    print(&(table.trim_fmt() + "\n"))
}

/// Shows that work goes on, if standard error is a terminal, until it is dropped.
pub(super) fn progress(message: &'static str, files: Option<usize>) -> ProgressBar {
    let template = if files.is_some() { "{spinner} {msg} {wide_bar} {pos}/{len} files" } else { "{spinner} {msg}" };
    let bar = ProgressBar::new(files.unwrap_or(0) as u64).with_message(message).with_finish(ProgressFinish::AndClear);
    bar.set_style(ProgressStyle::with_template(template).expect("the template is valid"));
    bar.enable_steady_tick(Duration::from_millis(120));
    bar
}

/// What follows the message that a name was not found: the first few names that may be meant.
pub(super) fn suggestions(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let lines: String = names.into_iter().take(10).map(|name| format!("\n  {}", name.as_ref())).collect();
    if lines.is_empty() { lines } else { format!("; did you mean one of these?{lines}") }
}

/// The text at a place in an answer, or none.
pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The list at a place in an answer, or an empty one.
pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The whole number at a place in an answer, or 0.
pub(super) fn number(value: &Value) -> usize {
    value.as_u64().unwrap_or(0) as usize
}

/// An enum's value as people write it.
pub(super) fn words(value: &Value) -> String {
    text(value).to_lowercase().replace('_', " ")
}

/// The names of steps as their file has them, where one may have become several.
pub(super) fn drawn_names(steps: &Value) -> Vec<&str> {
    let mut names: Vec<_> = list(steps).iter().map(|it| it["origin"].as_str().unwrap_or(text(&it["name"]))).collect();
    names.dedup();
    names
}

pub(super) fn shortened(line: &str, max_chars: usize) -> String {
    line.char_indices().nth(max_chars).map_or_else(|| line.to_owned(), |(end, _)| format!("{}…", &line[..end]))
}

fn harmless(line: &str) -> String {
    line.chars().map(|it| if it.is_control() { it.escape_default().to_string() } else { it.to_string() }).collect()
}
