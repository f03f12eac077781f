//! `braid export`.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum};
use serde_json::{Value, json};

use super::client::{Connection, graphql_name};
use super::files::{is_in_the_way, write_with_folders};
use super::output::{list, print, print_json, progress, say, text, warn};
use crate::graphql::Dialect;

#[derive(Args)]
pub(super) struct Arguments {
    /// The flow's name, or the end of it
    name: String,
    /// NAME is that of a multi-flow
    #[arg(long)]
    multi_flow: bool,
    #[arg(long, value_enum, ignore_case = true, default_value_t = Form::Braid)]
    format: Form,
    /// The dialect of SQL [default: ansi, and duckdb for dbt]
    #[arg(long, value_enum, ignore_case = true, value_name = "NAME")]
    dialect: Option<Dialect>,
    /// The value of a variable, for SQL and dbt
    #[arg(long = "parameter", value_name = "NAME=VALUE", value_parser = parameter)]
    parameters: Vec<Value>,
    /// An earlier version
    #[arg(long)]
    version: Option<i32>,
    /// Write to this file, not to standard output. For dbt, the project's folder
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
    /// Replace the files of a dbt project that differ from the export
    #[arg(long)]
    force: bool,
    /// Print the answer as JSON: the text, or a dbt project's files
    #[arg(long, conflicts_with = "out")]
    json: bool,
    #[command(flatten)]
    diagram: Diagram,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Args, Default, PartialEq)]
struct Diagram {
    /// Draw every step, without the dictionary's composite patterns
    #[arg(long, conflicts_with_all = ["expanded", "toggle", "prefer"])]
    no_patterns: bool,
    /// Show what is inside the sub-processes
    #[arg(long)]
    expanded: bool,
    /// A match or a pattern to draw the other way: expanded, or with --expanded collapsed
    #[arg(long, value_name = "ID")]
    toggle: Vec<String>,
    /// A match or a pattern that is to win its overlaps; `braid dictionary matches` lists them
    #[arg(long, value_name = "ID")]
    prefer: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Form {
    /// Braid's own JSON
    #[value(alias = "json")]
    Braid,
    Xlm,
    Bpmn,
    /// A picture of the BPMN
    Svg,
    Sql,
    /// A dbt project, in the folder --out
    Dbt,
    /// Its lineage, as an OpenLineage job event
    Openlineage,
    /// The flow's file as it was imported, without its secrets
    Source,
}

pub(super) async fn run(
    Arguments { name, multi_flow, format, dialect, parameters, version, out, force, json, diagram, connection }: Arguments,
) -> Result<()> {
    let is_runnable = matches!(format, Form::Sql | Form::Dbt);
    if !is_runnable && !parameters.is_empty() {
        bail!("--parameter is for --format sql and dbt");
    }
    if !matches!(format, Form::Bpmn | Form::Svg) && diagram != Diagram::default() {
        bail!("--no-patterns, --expanded, --toggle and --prefer are for --format bpmn and svg");
    }
    // A server of an earlier release knows no parameters.
    let (declared, given) = if parameters.is_empty() {
        ("", "")
    } else {
        (", $parameters: [ParameterValue!]", ", parameters: $parameters")
    };
    let arguments = |usual| format!("dialect: {}{given}", graphql_name(dialect.unwrap_or(usual)));
    let selection = match format {
        Form::Source if multi_flow => bail!("a multi-flow has no source file"),
        Form::Openlineage if multi_flow => bail!("a multi-flow has the lineage of its requirements: export those"),
        Form::Braid => "text: json".to_owned(),
        Form::Xlm => "text: xlm".to_owned(),
        Form::Bpmn => diagram.selection("xml"),
        Form::Svg => diagram.selection("svg"),
        Form::Sql => format!("text: sql({})", arguments(Dialect::Ansi)),
        Form::Dbt => format!("dbt({}) {{ files {{ path text }} }}", arguments(Dialect::Duckdb)),
        Form::Openlineage => "text: openLineage".to_owned(),
        Form::Source => "text: source".to_owned(),
    };
    let working = progress("exporting", None);
    let client = connection.open(false).await?;
    let (field, noun, name) = match multi_flow {
        true => ("multiFlow", "multi-flow", name),
        false => ("flow", "flow", client.flow_name(&name).await?),
    };
    let query = format!(
        "query($name: String!, $version: Int{declared}) {{ it: {field}(name: $name, version: $version) {{ {selection} }} }}"
    );
    let answer =
        &client.ask(&query, json!({ "name": name, "version": version, "parameters": parameters })).await?["it"];
    client.close().await?;
    drop(working);
    if let Some(project) = answer.get("dbt") {
        if json {
            return print_json(project);
        }
        let folder = out.as_ref().context("a dbt project needs a folder: --out PATH")?;
        return write_project(list(&project["files"]), folder, force);
    }
    let Some(document) = answer.get("bpmn").unwrap_or(answer)["text"].as_str() else {
        bail!("there is no {noun} \"{name}\"{}", version.map(|it| format!(" at version {it}")).unwrap_or_default());
    };
    if is_runnable && document.is_empty() {
        warn("the script is empty, as the flow writes nothing");
    }
    if answer["bpmn"]["truncated"] == true {
        warn("the search for a pattern used up its budget, so the diagram may lack some of its matches");
    }
    match out {
        _ if json => print_json(&json!({ "text": document })),
        Some(path) => std::fs::write(&path, document).with_context(|| path.display().to_string()),
        None => print(document),
    }
}

impl Diagram {
    fn selection(&self, field: &str) -> String {
        let (patterns, expanded, toggle, prefer) =
            (!self.no_patterns, self.expanded, json!(self.toggle), json!(self.prefer));
        format!(
            "bpmn(patterns: {patterns}, expanded: {expanded}, toggle: {toggle}, prefer: {prefer}) {{ text: {field} truncated }}"
        )
    }
}

fn parameter(given: &str) -> Result<Value> {
    let (name, value) = given.split_once('=').context("it has no `=`")?;
    Ok(json!({ "name": name, "value": value }))
}

/// Writes nothing if a file is in the way, and never removes one.
fn write_project(files: &[Value], folder: &Path, force: bool) -> Result<()> {
    let mut planned = BTreeMap::new();
    for file in files {
        let path = Path::new(text(&file["path"]));
        if !path.components().all(|part| matches!(part, Component::Normal(_))) {
            bail!("the server names a file outside the project: {path:?}");
        }
        planned.insert(folder.join(path), text(&file["text"]));
    }
    let mut in_the_way = planned.iter().filter(|(path, new)| !force && is_in_the_way(path, new));
    if let Some((first, _)) = in_the_way.next() {
        let others = match in_the_way.count() {
            0 => String::new(),
            count => format!(" and {count} more"),
        };
        bail!("the export would change {}{others}, so nothing was written; --force allows it", first.display());
    }
    planned.iter().try_for_each(|(path, content)| write_with_folders(path, content))?;
    let models = walkdir::WalkDir::new(folder.join("models")).sort_by_file_name().into_iter().flatten();
    for other in models.filter(|it| it.file_type().is_file() && !planned.contains_key(it.path())) {
        warn(format!("{} is no part of this export, and dbt will read it too", other.path().display()));
    }
    say(format!("wrote {} files to {}", planned.len(), folder.display()))
}
