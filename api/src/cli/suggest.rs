//! `braid suggest`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use serde_json::{Value, json};

use super::client::Common;
use super::files::{file_input, file_name};
use super::output::{list, print_json, progress, say, text};
use crate::graphql::Dialect;

const QUERY: &str = "query($file: FileInput!, $min: Int!, $first: Int!) { draft(file: $file) {
    status diagnostics { code severity message line } flows { name suggestions(minSupport: $min, first: $first) {
        subflows { subflow { name } fit reason certain callerCount steps { id name }
            arguments { name value example } inputs { subflow draft } renames { subflow draft } }
        openEnds { step { id name meaning } nextSteps { label context support contextSupport confidence
            exampleFlow { name } exampleStep { name meaning } } }
        hasMore truncated } } } }";

#[derive(Args)]
pub(super) struct Arguments {
    /// The unfinished flow
    file: PathBuf,
    /// The path that it would have in the repository, by which its calls find their callees
    #[arg(long = "as", value_name = "PATH")]
    path: Option<String>,
    /// The dialect of SQL
    #[arg(long, value_enum, ignore_case = true, value_name = "NAME")]
    dialect: Option<Dialect>,
    /// The fewest distinct flows in which a next step must follow
    #[arg(long, value_name = "COUNT", default_value_t = 2, value_parser = clap::value_parser!(u16).range(1..))]
    min_support: u16,
    /// The most subflows to list, and the most next steps for each open end
    #[arg(long, value_name = "COUNT", default_value_t = 5)]
    first: u16,
    #[command(flatten)]
    common: Common,
}

pub(super) async fn run(
    Arguments { file, path, dialect, min_support, first, common: Common { json, connection } }: Arguments,
) -> Result<()> {
    let path = path.unwrap_or_else(|| file_name(&file));
    let input = file_input(&file, &path, dialect)?;
    let working = progress("looking", None);
    let variables = json!({ "file": input, "min": min_support, "first": first });
    let draft = &connection.open(false).await?.ask_once(QUERY, variables).await?["draft"];
    drop(working);
    if list(&draft["flows"]).is_empty() {
        let problem = list(&draft["diagnostics"]).first().map_or("it holds no flow", |it| text(&it["message"]));
        bail!("{}: {problem}", file.display());
    }
    if json {
        return print_json(draft);
    }
    for warning in list(&draft["diagnostics"]).iter().filter(|it| it["severity"] == "WARNING") {
        say(format!("Not understood: {}", text(&warning["message"])))?;
    }
    list(&draft["flows"]).iter().try_for_each(show)
}

fn show(flow: &Value) -> Result<()> {
    let (name, found) = (text(&flow["name"]), &flow["suggestions"]);
    match list(&found["subflows"]) {
        [] => say(format!("No subflow fits {name}"))?,
        _ => say(format!("Subflows that fit {name}"))?,
    }
    list(&found["subflows"]).iter().try_for_each(show_subflow)?;
    if list(&found["openEnds"]).is_empty() {
        say("It has no open end")?;
    }
    list(&found["openEnds"]).iter().try_for_each(show_open_end)?;
    if found["hasMore"] == true {
        say("There are more: raise --first.")?;
    }
    if found["truncated"] == true {
        say("The work budget ended, so a subflow may be missing.")?;
    }
    Ok(())
}

fn show_subflow(fit: &Value) -> Result<()> {
    let (how, name) = (text(&fit["fit"]).to_lowercase(), text(&fit["subflow"]["name"]));
    say(format!("  {how:<9}  {name}  (callers: {})", fit["callerCount"]))?;
    let detail = |line: String| say(format!("             {line}"));
    detail(text(&fit["reason"]).to_owned())?;
    for argument in list(&fit["arguments"]) {
        detail(match (text(&argument["name"]), &argument["value"], &argument["example"]) {
            (name, Value::Null, Value::Null) => format!("{name} = ?"),
            (name, Value::Null, example) => format!("{name} = ?, such as {example}"),
            (name, value, _) => format!("{name} = {value}"),
        })?;
    }
    for column in list(&fit["inputs"]).iter().chain(list(&fit["renames"])) {
        let (inside, own) = (text(&column["subflow"]), text(&column["draft"]));
        if !own.is_empty() && !own.eq_ignore_ascii_case(inside) {
            detail(format!("its column {inside} is your {own}"))?;
        }
    }
    Ok(())
}

fn show_open_end(end: &Value) -> Result<()> {
    let (name, next_steps) = (text(&end["step"]["name"]), list(&end["nextSteps"]));
    match next_steps {
        [] => say(format!("After \"{name}\", no step follows in enough flows"))?,
        _ => say(format!("After \"{name}\""))?,
    }
    next_steps.iter().try_for_each(|next| {
        let context: Vec<_> = list(&next["context"]).iter().map(text).collect();
        let context = if context.is_empty() { "a step of this kind".to_owned() } else { context.join(" > ") };
        let percent = 100.0 * next["confidence"].as_f64().unwrap_or(0.0);
        let (label, support, all) = (text(&next["label"]), &next["support"], &next["contextSupport"]);
        say(format!("  {percent:>3.0}%  {label}  ({support} of {all} flows with {context})"))?;
        say(format!("        as \"{}\" in {}", text(&next["exampleStep"]["name"]), text(&next["exampleFlow"]["name"])))
    })
}
