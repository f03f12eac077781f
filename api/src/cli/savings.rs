//! `braid savings`.

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};

use super::client::{Connection, graphql_name};
use super::estimate::{caveats, duration};
use super::lineage::spell;
use super::output::{list, number, print_json, progress, say, text};
use crate::graphql::SavingOrder;
use crate::service::count;

const QUERY: &str = r#"query($order: SavingOrder!, $first: Int!) { multiFlow(name: "estate") {
    savings(orderBy: $order, first: $first) { totalCount nodes {
        flows { name } sharedSteps sharedSources { namespace name } separateSteps savedSteps separateSeconds savedSeconds
        assumed { namespace name } partial obstacles { kind message } } } } }"#;
/// The most flows that are named for one group.
const MAX_NAMED: usize = 10;

#[derive(Args)]
pub(super) struct Arguments {
    /// What to rank by
    #[arg(long, value_enum, ignore_case = true, default_value_t = SavingOrder::RunTime)]
    order_by: SavingOrder,
    /// The most groups to list
    #[arg(long, value_name = "COUNT", default_value_t = 20, value_parser = clap::value_parser!(u16).range(1..=1000))]
    first: u16,
    /// Print the answer as JSON, with every flow of each group
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    connection: Connection,
}

pub(super) async fn run(Arguments { order_by, first, json, connection }: Arguments) -> Result<()> {
    let working = progress("merging", None);
    let variables = json!({ "order": graphql_name(order_by), "first": first });
    let answer = connection.open(false).await?.ask_once(QUERY, variables).await?;
    drop(working);
    let savings = &answer["multiFlow"]["savings"];
    if json {
        return print_json(savings);
    }
    let groups = list(&savings["nodes"]);
    let total = number(&savings["totalCount"]);
    match total {
        0 => return say("No flows share work that is worth merging."),
        _ if total > groups.len() => {
            say(format!("The first {} of {total} groups of flows that share work", groups.len()))?
        }
        _ => say(format!("{} of flows with shared work", count(total, "group")))?,
    }
    groups.iter().try_for_each(show)?;
    caveats(groups)
}

fn show(saving: &Value) -> Result<()> {
    let flows = list(&saving["flows"]);
    let sources: Vec<_> = list(&saving["sharedSources"]).iter().map(spell).collect();
    let shared = count(number(&saving["sharedSteps"]), "step");
    let time = match saving["savedSeconds"] == 0.0 {
        true => "no run time".to_owned(),
        false => format!("about {} of {}", duration(&saving["savedSeconds"]), duration(&saving["separateSeconds"])),
    };
    say("")?;
    say(format!(
        "Merging {} flows saves {} of {} steps and {time}",
        flows.len(),
        saving["savedSteps"],
        saving["separateSteps"]
    ))?;
    say(format!(
        "  They share {shared}, on {}.",
        if sources.is_empty() { "constants".to_owned() } else { sources.join(", ") }
    ))?;
    list(&saving["obstacles"]).iter().try_for_each(|obstacle| say(format!("  But {}.", text(&obstacle["message"]))))?;
    flows.iter().take(MAX_NAMED).try_for_each(|flow| say(format!("    {}", text(&flow["name"]))))?;
    if flows.len() > MAX_NAMED { say(format!("    and {} more", flows.len() - MAX_NAMED)) } else { Ok(()) }
}
