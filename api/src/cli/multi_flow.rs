//! `braid multi-flow`.

use std::collections::HashMap;

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::client::{Client, Common};
use super::output::{list, number, print_json, progress, say, suggestions, text, words};
use crate::graphql::Objective;
use crate::service::count;

const INTEGRATE: &str = "mutation($name: String!, $flow: String!, $dry: Boolean!, $pick: String, $version: Int) {
    it: integrateRequirement(multiFlow: $name, flow: $flow, dryRun: $dry, alternative: $pick, expectedVersion: $version) {
        requirement reusedSteps addedSteps multiFlow { name version objective }
        alternatives @include(if: $dry) { id description chosen cost totalSteps reusedSteps addedSteps rewrites } } }";
const REMOVE: &str = "mutation($name: String!, $flow: String!, $version: Int) {
    it: removeRequirement(multiFlow: $name, flow: $flow, expectedVersion: $version) { name version requirementCount } }";
const SET_OBJECTIVE: &str = "mutation($name: String!, $objective: Objective!, $version: Int) {
    it: setObjective(multiFlow: $name, objective: $objective, expectedVersion: $version) { name version objective } }";
const SHOW: &str = "query($name: String!, $version: Int, $flow: String, $whole: Boolean!) { multiFlowNames
    it: multiFlow(name: $name, version: $version) { name version objective requirementCount cost @include(if: $whole)
        picks { requirement alternative } conflicts { message }
        steps(requirement: $flow) { id kind name meaning usedBy } edges(requirement: $flow) { from to kind input } } }";
/// A step's line names this many of its users.
const NAMED_USERS: usize = 4;

#[derive(Subcommand)]
pub(super) enum Command {
    /// Add stored flows to a multi-flow, which is created if new.
    Integrate(Integrate),
    /// Take a flow out of a multi-flow. It stays in the repository.
    Remove {
        #[command(flatten)]
        write: Write,
        /// The flow's name, or the end of it
        flow: String,
    },
    /// Say what a multi-flow is made cheap in.
    Objective {
        #[command(flatten)]
        write: Write,
        #[arg(value_enum)]
        objective: Objective,
    },
    /// Print a multi-flow's steps, and who uses each.
    Show(Show),
    /// Print the names of the multi-flows.
    List(Common),
}

#[derive(Args)]
pub(super) struct Write {
    /// The multi-flow
    name: String,
    /// Change nothing unless the multi-flow is at this version, which is 0 if it does not exist
    #[arg(long, value_name = "VERSION")]
    expect_version: Option<i32>,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
pub(super) struct Integrate {
    #[command(flatten)]
    write: Write,
    /// The flows' names, or the ends of them. Each is one write
    #[arg(required = true)]
    flows: Vec<String>,
    /// Change nothing, and list the alternatives for each flow on its own
    #[arg(long)]
    dry_run: bool,
    /// The id of an alternative that a dry run has listed
    #[arg(long, value_name = "ID")]
    pick: Option<String>,
}

#[derive(Args)]
pub(super) struct Show {
    /// The multi-flow
    name: String,
    /// Only the steps that this flow uses
    #[arg(long, value_name = "FLOW")]
    requirement: Option<String>,
    /// An earlier version
    #[arg(long)]
    version: Option<i32>,
    #[command(flatten)]
    common: Common,
}

pub(super) async fn run(command: Command) -> Result<()> {
    let common = match &command {
        Command::Integrate(Integrate { write, .. })
        | Command::Remove { write, .. }
        | Command::Objective { write, .. } => &write.common,
        Command::Show(Show { common, .. }) | Command::List(common) => common,
    };
    let client = common.connection.open(false).await?;
    let outcome = ask(&client, &command, common.json).await;
    client.close().await?;
    let answer = outcome?;
    if common.json {
        return print_json(&answer);
    }
    let (name, version) = (text(&answer["name"]), &answer["version"]);
    match command {
        Command::Integrate(_) => Ok(()),
        Command::Remove { .. } => say(format!("{name} is at version {version}, with {}", requirements(&answer))),
        Command::Objective { .. } => {
            say(format!("{name} is at version {version}, for {}", words(&answer["objective"])))
        }
        Command::Show(_) => show(&answer),
        Command::List(_) => list(&answer).iter().try_for_each(|name| say(text(name))),
    }
}

async fn ask(client: &Client, command: &Command, json: bool) -> Result<Value> {
    let (query, variables) = match command {
        Command::Integrate(arguments) => return integrate(client, arguments, json).await,
        Command::Remove { write, flow } => (
            REMOVE,
            json!({ "name": write.name, "flow": client.flow_name(flow).await?, "version": write.expect_version }),
        ),
        Command::Objective { write, objective } => {
            let objective = async_graphql::InputType::to_value(objective).to_string();
            (SET_OBJECTIVE, json!({ "name": write.name, "objective": objective, "version": write.expect_version }))
        }
        Command::Show(Show { name, requirement, version, .. }) => {
            let flow = client.optional_flow_name(requirement.as_deref()).await?;
            (SHOW, json!({ "name": name, "version": version, "flow": flow, "whole": flow.is_none() }))
        }
        Command::List(_) => ("{ it: multiFlowNames }", json!({})),
    };
    let _working = progress("merging", None);
    let mut answer = client.ask(query, variables).await?;
    match command {
        Command::Show(Show { name, version: Some(version), .. }) if answer["it"].is_null() => {
            bail!("there is no multi-flow \"{name}\" at version {version}")
        }
        Command::Show(Show { name, .. }) if answer["it"].is_null() => {
            bail!("there is no multi-flow \"{name}\"{}", suggestions(list(&answer["multiFlowNames"]).iter().map(text)))
        }
        _ => Ok(answer["it"].take()),
    }
}

/// Reports each write as it is made, so that a refusal does not hide those before it.
async fn integrate(
    client: &Client,
    Integrate { write, flows, dry_run, pick }: &Integrate,
    json: bool,
) -> Result<Value> {
    let mut names = Vec::new();
    for flow in flows {
        names.push(client.flow_name(flow).await?);
    }
    let mut expected = json!(write.expect_version);
    let mut answers = Vec::new();
    for flow in names {
        let variables = json!({ "name": write.name, "flow": flow, "dry": dry_run, "pick": pick, "version": expected });
        let working = progress("merging", None);
        let answer = client.ask(INTEGRATE, variables).await?["it"].take();
        drop(working);
        if !dry_run && !expected.is_null() {
            expected = answer["multiFlow"]["version"].clone();
        }
        if !json {
            report(&answer)?;
        }
        answers.push(answer);
    }
    Ok(answers.into())
}

fn report(integration: &Value) -> Result<()> {
    let multi_flow = &integration["multiFlow"];
    let (flow, name) = (text(&integration["requirement"]), text(&multi_flow["name"]));
    let steps = |it: &Value| format!("{} reused, {} added", steps(&it["reusedSteps"]), it["addedSteps"]);
    if !multi_flow["version"].is_null() {
        return say(format!("{flow} is in {name}, version {}: {}", multi_flow["version"], steps(integration)));
    }
    say(format!("Alternatives for {flow} in {name}, cheapest first. Nothing was changed; * is what would be done."))?;
    for alternative in list(&integration["alternatives"]) {
        let mark = if alternative["chosen"] == true { '*' } else { ' ' };
        say("")?;
        say(format!("{mark} {}", text(&alternative["id"])))?;
        say(format!("    {}", text(&alternative["description"])))?;
        say(format!("    {} in all; {}", cost(&multi_flow["objective"], &alternative["cost"]), steps(alternative)))?;
        let rewrites: Vec<_> = list(&alternative["rewrites"]).iter().map(words).collect();
        if !rewrites.is_empty() {
            say(format!("    rewrites: {}", rewrites.join(", ")))?;
        }
    }
    Ok(())
}

fn show(multi_flow: &Value) -> Result<()> {
    let (name, objective) = (text(&multi_flow["name"]), &multi_flow["objective"]);
    let cost = multi_flow.get("cost").map(|it| format!(": {}", cost(objective, it))).unwrap_or_default();
    say(format!(
        "{name}, version {}, {}, for {}{cost}",
        multi_flow["version"],
        requirements(multi_flow),
        words(objective)
    ))?;
    for pick in list(&multi_flow["picks"]) {
        say(format!("Picked for {}: {}", text(&pick["requirement"]), text(&pick["alternative"])))?;
    }
    list(&multi_flow["conflicts"]).iter().try_for_each(|it| say(format!("Conflict: {}", text(&it["message"]))))?;
    let steps = list(&multi_flow["steps"]);
    let numbers: HashMap<_, _> = steps.iter().map(|step| text(&step["id"])).zip(1_usize..).collect();
    let mut inputs = vec![Vec::new(); steps.len() + 1];
    for edge in list(&multi_flow["edges"]) {
        inputs[numbers[text(&edge["to"])]].push(numbers[text(&edge["from"])].to_string());
    }
    for (step, number) in steps.iter().zip(1..) {
        let users = list(&step["usedBy"]);
        let mut named: Vec<_> = users.iter().take(NAMED_USERS).map(|user| text(user).to_owned()).collect();
        named.extend((users.len() > NAMED_USERS).then(|| format!("{} more", users.len() - NAMED_USERS)));
        let after =
            if inputs[number].is_empty() { String::new() } else { format!("after {}; ", inputs[number].join(", ")) };
        say(format!("{number:>4}  {}", text(&step["meaning"])))?;
        say(format!("      {after}used by {}", named.join(", ")))?;
    }
    Ok(())
}

fn cost(objective: &Value, cost: &Value) -> String {
    if objective == "RUN_TIME" { format!("an estimated {:.3} s", cost.as_f64().unwrap_or(0.0)) } else { steps(cost) }
}

fn steps(number: &Value) -> String {
    count(number.as_f64().unwrap_or(0.0) as usize, "step")
}

fn requirements(multi_flow: &Value) -> String {
    count(number(&multi_flow["requirementCount"]), "requirement")
}
