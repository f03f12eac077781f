//! `braid patterns`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde_json::{Value, json};

use super::client::Common;
use super::files::read_text;
use super::output::{list, number, print_json, progress, say, text};
use crate::service::count;

const QUERY: &str = "query($lifter: Lifter!, $name: String, $rules: [LifterRuleInput!], $prefix: String, $tag: String,
    $support: Int!, $steps: Int!, $closed: Boolean!, $effort: Int!, $first: Int!, $occurrences: Int!) {
    patterns(lifter: $lifter, lifterName: $name, lifterRules: $rules, prefix: $prefix, tag: $tag, minSupport: $support,
        maxSteps: $steps, closedOnly: $closed, effort: $effort, first: $first) {
        totalCount truncated completeFromSupport completeUpToSteps advice
        unfinishedFlowCount unfinishedFlows(first: 5) { name }
        nodes { id labels edges { from to label } support flowCount score
            occurrences(first: $occurrences) { flow { name } steps { name } } } } }";
const SAVE: &str = "mutation($name: String!, $base: Lifter!, $rules: [LifterRuleInput!]!) {
    setLifter(name: $name, base: $base, rules: $rules) { name } }";

#[derive(Args)]
pub(super) struct Arguments {
    /// When two steps count as the same: operator, settings or the name of a saved lifter
    #[arg(long, value_name = "NAME", default_value = "operator")]
    lifter: String,
    /// A JSON list of rules that come before the lifter's, such as [{"kind": "JOIN", "compare": ["MODE"]}]
    #[arg(long, value_name = "FILE")]
    rules: Option<PathBuf>,
    /// Save the rules, on top of a built-in lifter, under this name
    #[arg(long, value_name = "NAME", requires = "rules")]
    save_as: Option<String>,
    /// Only the flows whose names begin with this
    #[arg(long)]
    prefix: Option<String>,
    /// Only the flows with this tag
    #[arg(long)]
    tag: Option<String>,
    /// The fewest distinct flows that must hold a pattern
    #[arg(long, value_name = "COUNT", default_value_t = 2, value_parser = clap::value_parser!(i32).range(1..))]
    min_support: i32,
    /// The most steps in a pattern
    #[arg(long, value_name = "COUNT", default_value_t = 10, value_parser = clap::value_parser!(i32).range(2..))]
    max_steps: i32,
    /// Also list a pattern when a larger one has the same support
    #[arg(long)]
    all: bool,
    /// Multiplies the budget of the search
    #[arg(long, value_name = "TIMES", default_value_t = 1)]
    effort: u16,
    /// The most patterns to list, up to 1000
    #[arg(long, value_name = "COUNT", default_value_t = 10, value_parser = clap::value_parser!(u16).range(..=1000))]
    first: u16,
    /// The most occurrences to list of each
    #[arg(long, value_name = "COUNT", default_value_t = 3)]
    occurrences: u16,
    #[command(flatten)]
    common: Common,
}

pub(super) async fn run(arguments: Arguments) -> Result<()> {
    let rules = arguments.rules.as_ref();
    let rules =
        rules.map(|path| read_rules(path).with_context(|| format!("cannot read {}", path.display()))).transpose()?;
    let (base, name) = match arguments.lifter.to_uppercase() {
        base if base == "OPERATOR" || base == "SETTINGS" => (base, None),
        _ => ("OPERATOR".to_owned(), Some(&arguments.lifter)),
    };
    ensure!(name.is_none() || arguments.save_as.is_none(), "--save-as needs --lifter operator or settings");
    let working = progress("mining", None);
    let client = arguments.common.connection.open(false).await?;
    client.warn_if_none_chosen(arguments.prefix.as_deref(), arguments.tag.as_deref()).await?;
    if let Some(name) = &arguments.save_as {
        client.ask(SAVE, json!({ "name": name, "base": base, "rules": rules })).await?;
    }
    let variables = json!({
        "lifter": base, "name": name, "rules": rules, "prefix": arguments.prefix, "tag": arguments.tag,
        "support": arguments.min_support, "steps": arguments.max_steps, "closed": !arguments.all,
        "effort": arguments.effort, "first": arguments.first, "occurrences": arguments.occurrences,
    });
    let patterns = &client.ask(QUERY, variables).await?["patterns"];
    client.close().await?;
    drop(working);
    if arguments.common.json {
        return print_json(patterns);
    }
    let (listed, total) = (list(&patterns["nodes"]), number(&patterns["totalCount"]));
    let size = format!("of up to {} steps", arguments.max_steps);
    match total {
        0 if arguments.all || patterns["truncated"] == true => say(format!("Found no pattern {size}"))?,
        0 => say(format!("Found no pattern {size}. A larger one hides its parts: try --max-steps or --all."))?,
        _ if total > listed.len() => say(format!("The best {} of {} {size}", listed.len(), count(total, "pattern")))?,
        _ => say(format!("{} {size}", count(total, "pattern")))?,
    }
    listed.iter().try_for_each(show)?;
    if patterns["truncated"] == true {
        explain_cut(patterns)?;
    }
    Ok(())
}

/// Kinds and aspects may be in any case.
fn read_rules(path: &Path) -> Result<Value> {
    let mut rules: Value = serde_json::from_str(&read_text(path)?)?;
    let fields = rules.as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut).flatten();
    for (_, value) in fields.filter(|(key, _)| matches!(key.as_str(), "kind" | "compare")) {
        let names = if let Value::Array(names) = value { &mut names[..] } else { std::slice::from_mut(value) };
        for name in names {
            if let Value::String(name) = name {
                *name = name.trim().to_uppercase();
            }
        }
    }
    Ok(rules)
}

fn show(pattern: &Value) -> Result<()> {
    let (labels, flows) = (list(&pattern["labels"]), count(number(&pattern["flowCount"]), "flow"));
    say("")?;
    say(format!("{} steps in {flows}, {} distinct (score {})", labels.len(), pattern["support"], pattern["score"]))?;
    let step = |end: &Value| format!("[{}] {}", number(end) + 1, text(&pattern["labels"][number(end)]));
    for edge in list(&pattern["edges"]) {
        let label = Some(text(&edge["label"])).filter(|label| *label != "data");
        let arrow = label.map_or("->".to_owned(), |label| format!("-({label})->"));
        say(format!("  {} {arrow} {}", step(&edge["from"]), step(&edge["to"])))?;
    }
    for occurrence in list(&pattern["occurrences"]) {
        // One step of a file may have become several.
        let (names, mut seen) = (list(&occurrence["steps"]).iter().map(|step| text(&step["name"])), HashSet::new());
        let steps: Vec<_> = names.filter(|name| seen.insert(*name)).collect();
        say(format!("    in {}: {}", text(&occurrence["flow"]["name"]), steps.join(", ")))?;
    }
    Ok(())
}

fn explain_cut(patterns: &Value) -> Result<()> {
    let flags = [("`effort`", "--effort"), ("`minSupport`", "--min-support"), ("`maxSteps`", "--max-steps")];
    let flags =
        flags.into_iter().chain([("set `closedOnly`", "leave out --all"), ("`prefix` or `tag`", "--prefix or --tag")]);
    say("")?;
    say(flags.fold(text(&patterns["advice"]).to_owned(), |advice, (argument, flag)| advice.replace(argument, flag)))?;
    let names: Vec<_> = list(&patterns["unfinishedFlows"]).iter().map(|flow| text(&flow["name"])).collect();
    let unfinished = number(&patterns["unfinishedFlowCount"]);
    let more = if unfinished > names.len() { format!(" and {} more", unfinished - names.len()) } else { String::new() };
    say(format!("Missing patterns can occur only in {}{more}.", names.join(", ")))
}
