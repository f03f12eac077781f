//! `braid estimate`.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use braid_analysis::cost::Statistics;
use clap::Args;
use serde_json::{Value, json};

use super::client::Common;
use super::lineage::spell;
use super::output::{list, print_json, say, text};

const FIELDS: &str = "estimate { seconds partial assumed { namespace name } steps(after: $after) {
    nodes { step { id name kind } rows seconds partial } pageInfo { hasNextPage endCursor } } }";
/// The most datasets that are named as having no row count.
const MAX_NAMED: usize = 8;

#[derive(Args)]
pub(super) struct Arguments {
    /// The flow's name, the end of it, or the path of its file
    name: String,
    /// NAME is that of a multi-flow
    #[arg(long)]
    multi_flow: bool,
    #[command(flatten)]
    common: Common,
}

pub(super) async fn run(Arguments { name, multi_flow, common: Common { json, connection } }: Arguments) -> Result<()> {
    let client = connection.open(false).await?;
    let (field, noun, name) = match multi_flow {
        true => ("multiFlow", "multi-flow", name),
        false => ("flow", "flow", client.flow_name(&name).await?),
    };
    let query = format!("query($name: String!, $after: String) {{ {field}(name: $name) {{ {FIELDS} }} }}");
    let mut steps = Vec::new();
    let mut estimate = json!({ "steps": { "pageInfo": { "hasNextPage": true } } });
    while estimate["steps"]["pageInfo"]["hasNextPage"] == true {
        let variables = json!({ "name": name, "after": estimate["steps"]["pageInfo"]["endCursor"] });
        estimate = client.ask(&query, variables).await?[field]["estimate"].clone();
        ensure!(!estimate.is_null(), "there is no {noun} \"{name}\"");
        steps.extend_from_slice(list(&estimate["steps"]["nodes"]));
    }
    client.close().await?;
    estimate["steps"] = steps.into();
    if json {
        return print_json(&estimate);
    }
    say(format!("{:>13} {:>9}  step", "rows", "time"))?;
    for step in list(&estimate["steps"]) {
        let time = if step["partial"] == true { "unknown".to_owned() } else { duration(&step["seconds"]) };
        say(format!("{:>13.0} {time:>9}  {}", step["rows"].as_f64().unwrap_or(0.0), text(&step["step"]["name"])))?;
    }
    say(format!("{:>13} {:>9}  in all, estimated for one core", "", duration(&estimate["seconds"])))?;
    caveats(&[estimate])
}

pub(super) fn duration(seconds: &Value) -> String {
    match seconds.as_f64().unwrap_or(0.0) {
        seconds @ ..0.01 => format!("{:.1} ms", seconds * 1e3),
        seconds @ ..1.0 => format!("{:.0} ms", seconds * 1e3),
        seconds @ ..120.0 => format!("{seconds:.1} s"),
        seconds @ ..7200.0 => format!("{:.0} min", seconds / 60.0),
        seconds => format!("{:.0} h", seconds / 3600.0),
    }
}

/// Says what these estimates assume and leave out.
pub(super) fn caveats(estimates: &[Value]) -> Result<()> {
    let assumed: BTreeSet<_> = estimates.iter().flat_map(|estimate| list(&estimate["assumed"])).map(spell).collect();
    if !assumed.is_empty() {
        let mut names: Vec<_> = assumed.iter().take(MAX_NAMED).cloned().collect();
        names.extend((assumed.len() > MAX_NAMED).then(|| format!("and {} more", assumed.len() - MAX_NAMED)));
        say("")?;
        say(format!(
            "Taken to hold {} rows each, until `braid rows` says otherwise: {}.",
            Statistics::DEFAULT_ROWS,
            names.join(", ")
        ))?;
    }
    if estimates.iter().any(|estimate| estimate["partial"] == true) {
        say("The times leave out opaque steps and called flows.")?;
    }
    Ok(())
}
