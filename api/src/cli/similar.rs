//! `braid similar`.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use serde_json::{Value, json};

use super::client::{Client, Connection};
use super::files::{bytes_input, file_name};
use super::output::{list, print_json, progress, say, text, warn};
use crate::graphql::Dialect;

pub(super) const COMPARISON: &str = "other { name } similarity distance lowerBound exact
    explanation { text unchangedSteps removedSteps { name meaning } addedSteps { name meaning }
        changedSteps { here { name } there { name } differences { aspect here there } } }";

#[derive(Args)]
pub(super) struct Arguments {
    /// The flow's name, the end of it, or the path of its file
    flow: String,
    /// FLOW is a file that is read without being stored. It may be unfinished
    #[arg(long)]
    draft: bool,
    /// The dialect of a draft's SQL
    #[arg(long, value_enum, ignore_case = true, value_name = "NAME", requires = "draft")]
    dialect: Option<Dialect>,
    /// List the flows that hold this one, however much else they do
    #[arg(long)]
    containing: bool,
    /// Leave out the names of datasets and columns, to find the same logic on other tables
    #[arg(long)]
    ignore_names: bool,
    /// The least similarity, or the least share that a containing flow holds, from 0 to 1
    #[arg(long, value_name = "SHARE", default_value_t = 0.6, allow_negative_numbers = true)]
    min_similarity: f64,
    /// The most flows to list
    #[arg(long, value_name = "COUNT", default_value_t = 10)]
    first: u16,
    /// Print the answer as JSON, with nothing cut short
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    connection: Connection,
}

pub(super) async fn run(arguments: Arguments) -> Result<()> {
    ensure!((0.0..=1.0).contains(&arguments.min_similarity), "--min-similarity lies between 0 and 1");
    let working = progress("comparing", None);
    let client = arguments.connection.open(false).await?;
    let answer = if arguments.draft { arguments.ask_draft(&client).await? } else { arguments.ask(&client).await? };
    client.close().await?;
    drop(working);
    match (arguments.json, arguments.draft) {
        (true, _) => print_json(&answer),
        (false, true) => list(&answer["flows"]).iter().try_for_each(|flow| arguments.show(flow)),
        (false, false) => arguments.show(&answer),
    }
}

impl Arguments {
    async fn ask(&self, client: &Client) -> Result<Value> {
        let name = client.flow_name(&self.flow).await?;
        let query = format!("query($name: String!) {{ flow(name: $name) {{ {} }} }}", self.selection());
        let flow = client.ask(&query, json!({ "name": name })).await?["flow"].take();
        ensure!(!flow.is_null(), "the flow \"{name}\" was removed");
        Ok(flow)
    }

    async fn ask_draft(&self, client: &Client) -> Result<Value> {
        let bytes = std::fs::read(&self.flow).with_context(|| format!("cannot read {}", self.flow))?;
        let file = bytes_input(&bytes, &file_name(Path::new(&self.flow)), self.dialect);
        let query = format!(
            "query($file: FileInput!) {{ draft(file: $file) {{ diagnostics {{ severity message }} flows {{ {} }} }} }}",
            self.selection()
        );
        let draft = client.ask(&query, json!({ "file": file })).await?["draft"].take();
        if list(&draft["flows"]).is_empty() {
            let reasons = list(&draft["diagnostics"]).iter().map(|it| format!(": {}", text(&it["message"])));
            bail!("{} holds no flow{}", self.flow, reasons.take(1).collect::<String>());
        }
        let warnings = list(&draft["diagnostics"]).iter().filter(|it| it["severity"] == "WARNING");
        warnings.for_each(|it| warn(format!("{}: {}", self.flow, text(&it["message"]))));
        Ok(draft)
    }

    fn selection(&self) -> String {
        // One more than is listed tells whether there are more.
        let first = u32::from(self.first) + u32::from(!self.json);
        let arguments = format!("{:?}, first: {first}, ignoreNames: {}", self.min_similarity, self.ignore_names);
        match self.containing {
            true => format!(
                "name containedIn(minShare: {arguments}) {{ truncated nodes {{ share comparison {{ {COMPARISON} }} }} }}"
            ),
            false => format!("name similar(minSimilarity: {arguments}) {{ truncated nodes {{ {COMPARISON} }} }}"),
        }
    }

    fn show(&self, flow: &Value) -> Result<()> {
        let (name, least) = (text(&flow["name"]), self.min_similarity);
        let found = &flow[if self.containing { "containedIn" } else { "similar" }];
        let hits = list(&found["nodes"]);
        say(match (self.containing, hits.is_empty()) {
            (false, true) => format!("No other flow is at least {least} similar to {name}"),
            (false, false) => format!("Flows like {name}"),
            (true, true) => format!("No other flow holds at least {least} of {name}"),
            (true, false) => format!("Flows that hold {name}, with the share of it that they hold"),
        })?;
        for hit in hits.iter().take(self.first.into()) {
            say("")?;
            match self.containing {
                true => show_comparison(&hit["share"], &hit["comparison"])?,
                false => show_comparison(&hit["similarity"], hit)?,
            }
        }
        show_cuts(hits.len() > self.first.into(), found)
    }
}

pub(super) fn show_comparison(score: &Value, comparison: &Value) -> Result<()> {
    let distance = match comparison["exact"] == true {
        true => comparison["distance"].to_string(),
        false => format!("between {} and {}", comparison["lowerBound"], comparison["distance"]),
    };
    say(format!("{}  {}  (distance {distance})", rounded(score), text(&comparison["other"]["name"])))?;
    text(&comparison["explanation"]["text"]).lines().try_for_each(|line| say(format!("       {line}")))
}

pub(super) fn show_cuts(has_more: bool, found: &Value) -> Result<()> {
    if has_more {
        say("")?;
        say("There are more: raise --first.")?;
    }
    if found["truncated"] == true {
        say("The work budget ended with a candidate undecided, so a flow may be missing.")?;
    }
    Ok(())
}

/// Rounded down, so that only equal flows show as 1.
pub(super) fn rounded(score: &Value) -> String {
    format!("{:.3}", (score.as_f64().unwrap_or(0.0) * 1000.0).floor() / 1000.0)
}
