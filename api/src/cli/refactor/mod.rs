//! `braid refactor`.

mod show;

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::client::{Client, Common};
use super::output::{print_json, progress, text};

const OCCURRENCES: &str =
    "totalCount nodes { number flow { name } steps { name origin } arguments { parameter value } }";
const APPLIED: &str = "name revision stepCount saving subflow { name }
    callers(first: 1000) { totalCount nodes { standing occurrenceCount flow { name version } } }";

#[derive(Args)]
pub(super) struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// List the fragments that could become subflows, best first.
    List(Listing),
    /// List extractions that can all be applied, and what they save together.
    Plan(Listing),
    /// Show the subflow and the calls that a candidate would become. Nothing is stored.
    Preview(Choice),
    /// Make a candidate a subflow, and give each caller a new version.
    Apply(Choice),
    /// List the refactorings that were applied and not undone.
    Applied(Common),
    /// Remove a subflow, and give its callers their steps back.
    Undo {
        /// The name that the subflow was given
        name: String,
        #[command(flatten)]
        common: Common,
    },
}

#[derive(Args)]
struct Listing {
    /// The most to list
    #[arg(long, value_name = "COUNT", default_value_t = 10, value_parser = clap::value_parser!(u16).range(..=1000))]
    first: u16,
    /// The most occurrences, exclusions and variants to list for each
    #[arg(long, value_name = "COUNT", default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..=1000))]
    occurrences: u16,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
struct Choice {
    /// A candidate's id, as `list` or `plan` shows it
    candidate: String,
    /// Only the occurrences with these numbers, such as 1,3
    #[arg(long, value_name = "NUMBERS", value_delimiter = ',')]
    only: Option<Vec<i32>>,
    /// The subflow is stored as subflows/NAME.braid.json
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
struct Scope {
    /// Only the flows whose names start with this
    #[arg(long)]
    prefix: Option<String>,
    /// Only the flows with this tag
    #[arg(long)]
    tag: Option<String>,
}

pub(super) async fn run(Arguments { action }: Arguments) -> Result<()> {
    let (common, show): (_, fn(&Value) -> Result<()>) = match &action {
        Action::List(listing) => (&listing.common, show::candidates),
        Action::Plan(listing) => (&listing.common, show::plan),
        Action::Preview(choice) => (&choice.common, show::preview),
        Action::Apply(choice) => (&choice.common, show::refactoring),
        Action::Applied(common) => (common, show::refactorings),
        Action::Undo { common, .. } => (common, show::event),
    };
    let working = progress("working", None);
    let client = common.connection.open(false).await?;
    let answer = ask(&client, &action).await;
    client.close().await?;
    drop(working);
    let answer = &answer?["answer"];
    if common.json { print_json(answer) } else { show(answer) }
}

async fn ask(client: &Client, action: &Action) -> Result<Value> {
    match action {
        Action::List(listing) => {
            let field = format!(
                "refactoringCandidates(prefix: $prefix, tag: $tag, first: $first) {{ totalCount truncated nodes {{
                    id stepCount saving additionalSaving overParameterized parameters {{ name kind }}
                    occurrences(first: $each) {{ {OCCURRENCES} }}
                    exclusions(first: $each) {{ totalCount nodes {{ flow {{ name }} reason explanation }} }}
                    variants(first: $each) {{ totalCount nodes {{
                        id stepCount saving parameters {{ name kind }} occurrences(first: 0) {{ totalCount }} }} }} }} }}"
            );
            listing.ask(client, &field).await
        }
        Action::Plan(listing) => {
            let field = format!(
                "refactoringPlan(prefix: $prefix, tag: $tag) {{ maintenanceSize saving plannedMaintenanceSize truncated
                    potential {{ saving potentialMaintenanceSize patternCount truncated }}
                    extractions(first: $first) {{ totalCount nodes {{ saving occurrences(first: $each) {{ {OCCURRENCES} }}
                        candidate {{ id stepCount occurrences(first: 0) {{ totalCount }} }} }} }} }}"
            );
            listing.ask(client, &field).await
        }
        Action::Preview(choice) => {
            let selection = "id stepCount saving parameters { name kind } subflow { name steps { name meaning } }
                callers(first: 1000) { totalCount nodes { arguments { parameter value }
                    before { name version fingerprint: inlinedFingerprint } after { fingerprint: inlinedFingerprint } } }";
            client.ask(&preview_query(selection), choice.variables()).await
        }
        Action::Apply(choice) => {
            let preview = client.send(&preview_query("id"), choice.variables()).await?;
            match &preview["errors"][0] {
                Value::Null => {}
                error if error["extensions"]["code"] == "NOT_FOUND" => bail!("conflict: {}", text(&error["message"])),
                error => bail!("{}", text(&error["message"])),
            }
            let query = format!("mutation($id: ID!) {{ answer: applyRefactoring(preview: $id) {{ {APPLIED} }} }}");
            client.ask(&query, json!({ "id": preview["data"]["answer"]["id"] })).await
        }
        Action::Applied(_) => {
            client.ask(&format!("{{ answer: refactorings {{ totalCount nodes {{ {APPLIED} }} }} }}"), json!({})).await
        }
        Action::Undo { name, .. } => {
            let query = "mutation($name: String!) { answer: undoRefactoring(name: $name) { revision summary } }";
            client.ask(query, json!({ "name": name })).await
        }
    }
}

fn preview_query(selection: &str) -> String {
    format!(
        "query($id: ID!, $only: [Int!], $name: String, $prefix: String, $tag: String) {{
            answer: refactoringPreview(candidate: $id, occurrences: $only, name: $name, prefix: $prefix, tag: $tag) {{
                {selection} }} }}"
    )
}

impl Listing {
    async fn ask(&self, client: &Client, field: &str) -> Result<Value> {
        let query = format!("query($prefix: String, $tag: String, $first: Int!, $each: Int!) {{ answer: {field} }}");
        let Scope { prefix, tag } = &self.scope;
        client.warn_if_none_chosen(prefix.as_deref(), tag.as_deref()).await?;
        client.ask(&query, json!({ "prefix": prefix, "tag": tag, "first": self.first, "each": self.occurrences })).await
    }
}

impl Choice {
    fn variables(&self) -> Value {
        let Scope { prefix, tag } = &self.scope;
        json!({ "id": self.candidate, "only": self.only, "name": self.name, "prefix": prefix, "tag": tag })
    }
}
