//! `braid duplicates` and `braid pairs`.

use anyhow::{Result, ensure};
use braid_analysis::similarity::duplicates::NEAR_COPY;
use clap::Args;
use serde_json::{Value, json};

use super::client::{Client, Connection, graphql_name};
use super::exit::trip_on_any;
use super::output::{list, number, print_json, progress, say, shortened, text};
use super::similar::{COMPARISON, rounded, show_cuts};
use crate::graphql::{DuplicateKind, Format};
use crate::service::count;

/// The most lines of one explanation, or steps of one template, that are printed.
const MAX_SHOWN_LINES: usize = 10;
/// The most parameters of one cluster that are printed.
const MAX_SHOWN_PARAMETERS: usize = 8;
/// The most characters of one parameter's value that are printed.
const MAX_SHOWN_CHARS: usize = 48;

const VARIABLES: &str = "$prefix: String, $tag: String, $format: Format, $after: String, $first: Int!";
const FILTER: &str = "prefix: $prefix, tag: $tag, format: $format, after: $after, first: $first";

#[derive(Args)]
pub(super) struct Clusters {
    /// Only clusters of this kind
    #[arg(long, value_enum, ignore_case = true)]
    kind: Option<DuplicateKind>,
    /// The most flows to list of each cluster or template
    #[arg(long, value_name = "COUNT", default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..=1000))]
    members: u16,
    /// Exit with 3 if there is a cluster. Templates do not count
    #[arg(long)]
    fail_on_any: bool,
    #[command(flatten)]
    scope: Scope,
}

#[derive(Args)]
pub(super) struct Scope {
    /// Only flows whose names begin so
    #[arg(long)]
    prefix: Option<String>,
    /// Only flows with this tag
    #[arg(long)]
    tag: Option<String>,
    /// Only flows of this format
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,
    /// Leave out the names of datasets and columns, to find the same logic on other tables
    #[arg(long)]
    ignore_names: bool,
    /// The least similarity of a near-copy, from 0 to 1
    #[arg(long, value_name = "SHARE", default_value_t = NEAR_COPY, allow_negative_numbers = true)]
    min_similarity: f64,
    /// The most to list
    #[arg(long, value_name = "COUNT", default_value_t = 100)]
    first: u16,
    /// Print the answer as JSON, with no text cut short
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    connection: Connection,
}

pub(super) async fn clusters(Clusters { kind, members, fail_on_any, scope }: Clusters) -> Result<()> {
    let mut arguments = scope.arguments()?;
    arguments.extend(kind.map(|kind| format!(", kind: {}", graphql_name(kind))));
    let working = progress("comparing", None);
    let client = scope.connection.open(false).await?;
    client.warn_if_none_chosen(scope.prefix.as_deref(), scope.tag.as_deref()).await?;
    let selection = format!(
        "totalCount nodes {{ folder example {{ name }} steps {{ name meaning }}
            flows(first: {members}) {{ totalCount nodes {{ name }} }} }}"
    );
    let templates = scope.gather(&client, "templates", "", &selection).await?;
    let selection = format!(
        "totalCount truncated nodes {{ kind parameters {{ places }} members(first: {members}) {{ totalCount
            nodes {{ flow {{ name }} kind sameText values comparison {{ {COMPARISON} }} }} }} }}"
    );
    let clusters = scope.gather(&client, "duplicateClusters", &arguments, &selection).await?;
    client.close().await?;
    drop(working);
    if scope.json {
        print_json(&json!({ "templates": templates, "duplicateClusters": clusters }))?;
    } else {
        show_all(&templates, &clusters, &scope)?;
    }
    trip_on_any(fail_on_any, &clusters["totalCount"], "cluster")
}

fn show_all(templates: &Value, clusters: &Value, scope: &Scope) -> Result<()> {
    say(format!("{} of duplicates, and {}", total(clusters, "cluster"), total(templates, "template")))?;
    list(&templates["nodes"]).iter().try_for_each(show_template)?;
    list(&clusters["nodes"]).iter().try_for_each(|cluster| show_cluster(cluster, scope.ignore_names))?;
    show_cuts([templates, clusters].iter().any(|it| it["pageInfo"]["hasNextPage"] == true), clusters)
}

pub(super) async fn pairs(scope: Scope) -> Result<()> {
    let arguments = scope.arguments()?;
    let working = progress("comparing", None);
    let client = scope.connection.open(false).await?;
    client.warn_if_none_chosen(scope.prefix.as_deref(), scope.tag.as_deref()).await?;
    let selection =
        format!("truncated nodes {{ here {{ name }} there {{ name }} similarity comparison {{ {COMPARISON} }} }}");
    let pairs = scope.gather(&client, "similarPairs", &arguments, &selection).await?;
    client.close().await?;
    drop(working);
    if scope.json {
        return print_json(&pairs);
    }
    if list(&pairs["nodes"]).is_empty() && pairs["pageInfo"]["hasNextPage"] != true {
        say(format!("No two flows are at least {} similar", scope.min_similarity))?;
    }
    for pair in list(&pairs["nodes"]) {
        say(format!(
            "{}  {}  {}",
            rounded(&pair["similarity"]),
            text(&pair["here"]["name"]),
            text(&pair["there"]["name"])
        ))?;
        show_differences(&pair["comparison"])?;
    }
    show_cuts(pairs["pageInfo"]["hasNextPage"] == true, &pairs)
}

impl Scope {
    fn arguments(&self) -> Result<String> {
        ensure!((0.0..=1.0).contains(&self.min_similarity), "--min-similarity lies between 0 and 1");
        Ok(format!(", minSimilarity: {:?}, ignoreNames: {}", self.min_similarity, self.ignore_names))
    }

    /// The last page of a root list that is needed, with the nodes of all pages.
    async fn gather(&self, client: &Client, field: &str, arguments: &str, selection: &str) -> Result<Value> {
        let query = format!(
            "query({VARIABLES}) {{ page: {field}({FILTER}{arguments}) {{ {selection} pageInfo {{ hasNextPage endCursor }} }} }}"
        );
        let mut variables = json!({ "prefix": self.prefix, "tag": self.tag, "format": self.format.map(graphql_name) });
        let mut nodes = Vec::new();
        loop {
            variables["first"] = (usize::from(self.first) - nodes.len()).into();
            let mut page = client.ask(&query, variables.clone()).await?["page"].take();
            nodes.extend_from_slice(list(&page["nodes"]));
            if page["pageInfo"]["hasNextPage"] != true || nodes.len() >= self.first.into() {
                page["nodes"] = nodes.into();
                return Ok(page);
            }
            variables["after"] = page["pageInfo"]["endCursor"].take();
        }
    }
}

fn show_template(template: &Value) -> Result<()> {
    let (steps, flows) = (list(&template["steps"]), &template["flows"]);
    let folder = Some(text(&template["folder"])).filter(|folder| !folder.is_empty()).unwrap_or("the estate");
    say("")?;
    say(format!("A template of {} in {} of {folder}", count(steps.len(), "step"), total(flows, "flow")))?;
    list(&flows["nodes"]).iter().try_for_each(|flow| say(format!("  {}", text(&flow["name"]))))?;
    show_rest(flows)?;
    say(format!("  Its steps, as in {}:", text(&template["example"]["name"])))?;
    show_lines(steps.iter().map(|step| format!("\"{}\" {}", text(&step["name"]), text(&step["meaning"]))).collect())
}

fn show_cluster(cluster: &Value, ignores_names: bool) -> Result<()> {
    let (kind, members) = (text(&cluster["kind"]), &cluster["members"]);
    let how = match kind {
        "EXACT" => "with the same logic",
        "PARAMETERS" => "that differ only in constants or tables",
        _ => "that are near-copies of the first",
    };
    say("")?;
    say(format!("{} {how}{}", total(members, "flow"), if ignores_names { ", names aside" } else { "" }))?;
    let parameters = list(&cluster["parameters"]);
    for (parameter, ordinal) in parameters.iter().take(MAX_SHOWN_PARAMETERS).zip(1..) {
        let places = list(&parameter["places"]);
        let others =
            if places.len() > 1 { format!(", and {}", count(places.len() - 1, "other place")) } else { String::new() };
        say(format!("  {ordinal}: {}{others}", places.first().map_or("", text)))?;
    }
    if parameters.len() > MAX_SHOWN_PARAMETERS {
        say(format!("  and {}, which --json lists", count(parameters.len() - MAX_SHOWN_PARAMETERS, "more parameter")))?;
    }
    let mut shown = &Value::Null;
    for (position, member) in list(&members["nodes"]).iter().enumerate() {
        let name = text(&member["flow"]["name"]);
        match kind {
            "PARAMETERS" => say(format!("  {name}{}", values(&member["values"])))?,
            _ if position == 0 => say(format!("  {name}"))?,
            "EXACT" if member["sameText"] == true => say(format!("  {name}  (the same text)"))?,
            "EXACT" => say(format!("  {name}  (another text, so it may differ in what is not compared)"))?,
            _ if member["kind"] == "EXACT" => say(format!("  {name}  (the same logic)"))?,
            _ if member["comparison"]["explanation"] == *shown => say(format!("  {name}  (as the one above)"))?,
            _ => {
                shown = &member["comparison"]["explanation"];
                say(format!("  {name}  ({})", rounded(&member["comparison"]["similarity"])))?;
                show_differences(&member["comparison"])?;
            }
        }
    }
    show_rest(members)
}

fn values(values: &Value) -> String {
    let value = |(value, ordinal): (&Value, u32)| format!("  {ordinal}: {}", shortened(text(value), MAX_SHOWN_CHARS));
    list(values).iter().take(MAX_SHOWN_PARAMETERS).zip(1..).map(value).collect()
}

/// An explanation without its first line, which only counts steps.
fn show_differences(comparison: &Value) -> Result<()> {
    show_lines(text(&comparison["explanation"]["text"]).lines().skip(1).map(str::to_owned).collect())
}

fn show_lines(lines: Vec<String>) -> Result<()> {
    lines.iter().take(MAX_SHOWN_LINES).try_for_each(|line| say(format!("       {}", line.trim_end())))?;
    if lines.len() > MAX_SHOWN_LINES {
        say(format!("       and {}, which --json has", count(lines.len() - MAX_SHOWN_LINES, "more line")))?;
    }
    Ok(())
}

fn show_rest(flows: &Value) -> Result<()> {
    match number(&flows["totalCount"]).saturating_sub(list(&flows["nodes"]).len()) {
        0 => Ok(()),
        rest => say(format!("  and {rest} more: raise --members")),
    }
}

fn total(connection: &Value, noun: &str) -> String {
    count(number(&connection["totalCount"]), noun)
}
