//! `braid identity`.

use anyhow::Result;
use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::client::Common;
use super::lineage::spell;
use super::output::{list, print_json, progress, say, table, text, warn};
use crate::service::count;

const LIST: &str = "{ identity { variables { name value prefix } connections { namespace sameAs prefix }
    defaultSchemas { namespace schema prefix } aliases { dataset { namespace name } sameAs { namespace name } } } }";
const SUGGEST: &str = "{ aliasSuggestions { truncated
    nodes { dataset { namespace name } sameAs { namespace name } closesGap sharedColumns } } }";
const SET: &str = "mutation($variables: [VariableRuleInput!]! = [], $connections: [ConnectionRuleInput!]! = [],
        $defaultSchemas: [DefaultSchemaRuleInput!]! = [], $aliases: [AliasInput!]! = []) {
    setIdentity(variables: $variables, connections: $connections, defaultSchemas: $defaultSchemas, aliases: $aliases) {
        revision summary changes(first: 0) { totalCount } } }";

#[derive(Subcommand)]
pub(super) enum Command {
    /// List the rules.
    List(Common),
    /// List the pairs of datasets that may be one.
    Suggest(Common),
    /// Give a variable in the names of datasets its value.
    Variable {
        name: String,
        #[arg(required_unless_present = "remove", conflicts_with = "remove")]
        value: Option<String>,
        #[command(flatten)]
        rule: Scoped,
    },
    /// Say that two namespaces are one database.
    Connection {
        namespace: String,
        /// The namespace that answers will use
        #[arg(required_unless_present = "remove", conflicts_with = "remove")]
        same_as: Option<String>,
        #[command(flatten)]
        rule: Scoped,
    },
    /// Give the tables of a namespace the qualifiers that they lack.
    Schema {
        namespace: String,
        /// sales, or with its database warehouse.sales
        #[arg(required_unless_present = "remove", conflicts_with = "remove")]
        schema: Option<String>,
        #[command(flatten)]
        rule: Scoped,
    },
    /// Say that two datasets are one.
    Alias {
        dataset: String,
        /// The name that answers will use
        #[arg(required_unless_present = "remove", conflicts_with = "remove")]
        same_as: Option<String>,
        /// That of the first dataset, if its name is ambiguous or no flow uses it
        #[arg(long)]
        namespace: Option<String>,
        /// That of the second
        #[arg(long, value_name = "NAMESPACE", requires = "same_as")]
        to_namespace: Option<String>,
        /// Remove the alias
        #[arg(long)]
        remove: bool,
        #[command(flatten)]
        common: Common,
    },
}

#[derive(Args)]
pub(super) struct Scoped {
    /// Only in the files whose paths begin with this
    #[arg(long, default_value = "", hide_default_value = true)]
    prefix: String,
    /// Remove the rule
    #[arg(long)]
    remove: bool,
    #[command(flatten)]
    common: Common,
}

pub(super) async fn run(command: Command) -> Result<()> {
    let (variables, common) = match command {
        Command::List(common) => return answer(common, LIST, json!({}), "identity", show_rules).await,
        Command::Suggest(common) => {
            return answer(common, SUGGEST, json!({}), "aliasSuggestions", show_suggestions).await;
        }
        Command::Variable { name, value, rule: Scoped { prefix, common, .. } } => {
            (json!({ "variables": [{ "name": name, "value": value, "prefix": prefix }] }), common)
        }
        Command::Connection { namespace, same_as, rule: Scoped { prefix, common, .. } } => {
            (json!({ "connections": [{ "namespace": namespace, "sameAs": same_as, "prefix": prefix }] }), common)
        }
        Command::Schema { namespace, schema, rule: Scoped { prefix, common, .. } } => {
            (json!({ "defaultSchemas": [{ "namespace": namespace, "schema": schema, "prefix": prefix }] }), common)
        }
        Command::Alias { dataset, same_as, namespace, to_namespace, common, .. } => {
            let same_as = same_as.map(|name| json!({ "name": name, "namespace": to_namespace }));
            (
                json!({ "aliases": [{ "dataset": { "name": dataset, "namespace": namespace }, "sameAs": same_as }] }),
                common,
            )
        }
    };
    answer(common, SET, variables, "setIdentity", show_write).await
}

async fn answer(
    common: Common,
    query: &str,
    variables: Value,
    field: &str,
    show: fn(&Value) -> Result<()>,
) -> Result<()> {
    let working = progress("linking", None);
    let answer = common.connection.open(false).await?.ask_once(query, variables).await?;
    drop(working);
    if common.json { print_json(&answer[field]) } else { show(&answer[field]) }
}

fn show_write(event: &Value) -> Result<()> {
    if event.is_null() {
        return say("That rule was set already.");
    }
    if event["changes"]["totalCount"] == 0 {
        warn("no dataset got another name; `braid datasets` shows how they are spelled");
    }
    say(format!("Revision {}: {}", event["revision"], text(&event["summary"])))
}

fn show_rules(identity: &Value) -> Result<()> {
    let mut rows = Vec::new();
    for (field, kind, subject, value) in [
        ("variables", "variable", "name", "value"),
        ("connections", "connection", "namespace", "sameAs"),
        ("defaultSchemas", "schema", "namespace", "schema"),
    ] {
        let row =
            |rule: &Value| [kind, text(&rule[subject]), text(&rule[value]), text(&rule["prefix"])].map(From::from);
        rows.extend(list(&identity[field]).iter().map(row));
    }
    let row = |it: &Value| ["alias".to_owned(), spell(&it["dataset"]), spell(&it["sameAs"]), String::new()];
    rows.extend(list(&identity["aliases"]).iter().map(row));
    if rows.is_empty() {
        return say("There is no rule. `braid identity suggest` lists the datasets that may be one.");
    }
    table(["rule", "for", "gives", "only under"], rows)
}

fn show_suggestions(suggestions: &Value) -> Result<()> {
    let pairs = list(&suggestions["nodes"]);
    say(format!("{} of datasets may be one", count(pairs.len(), "pair")))?;
    let row = |it: &Value| {
        let gap = if it["closesGap"] == true { "only one has a writer" } else { "" };
        [spell(&it["dataset"]), spell(&it["sameAs"]), it["sharedColumns"].to_string(), gap.to_owned()]
    };
    if !pairs.is_empty() {
        table(["dataset", "may be", ">shared columns", "note"], pairs.iter().map(row))?;
    }
    if suggestions["truncated"] == true { say("A limit cut the search short, so there are more.") } else { Ok(()) }
}
