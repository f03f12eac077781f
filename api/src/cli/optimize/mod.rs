//! `braid optimize`.

mod show;

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand, ValueEnum};
use serde_json::{Value, json};

use super::client::{Client, Common, graphql_name};
use super::finite::finite;
use super::output::{list, print_json, progress};

const ADOPTED: &str = "adopted { version from techniques reasons secondsBefore secondsAfter usesDefaults }";
const CONDITION: &str = "technique text left right holds implied";
const SETTINGS: &str = "trigger periodSeconds minimumAgeSeconds margin patience";
const DIFF: &str = "diff { steps { kind before { name meaning } after { name meaning } }
    addedEdges { from to } removedEdges { from to } } flow { steps { id name } }";

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(super) struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,
    /// The flow's name, the end of it, or the path of its file. Without one, list the flows that can gain the most
    flow: Option<String>,
    /// Show what each proposal changes
    #[arg(long, requires = "flow")]
    diff: bool,
    /// Show the conditions under which the plan stays the best
    #[arg(long, requires = "flow")]
    conditions: bool,
    /// Only the flows whose names start with this
    #[arg(long, conflicts_with = "flow")]
    prefix: Option<String>,
    /// The most flows or conditions to list
    #[arg(long, value_name = "COUNT", default_value_t = 20, value_parser = clap::value_parser!(u16).range(..=1000))]
    first: u16,
    #[command(flatten)]
    common: Common,
}

#[derive(Subcommand)]
enum Action {
    /// Give a flow a new version with its proposals.
    Adopt {
        /// The flow's name, the end of it, or the path of its file
        flow: String,
        /// Only the proposals up to this one
        #[arg(long, value_name = "NUMBER", value_parser = clap::value_parser!(u16).range(1..))]
        up_to: Option<u16>,
        #[command(flatten)]
        common: Common,
    },
    /// Take back a flow's latest adoption.
    Undo {
        /// The flow's name, the end of it, or the path of its file
        flow: String,
        #[command(flatten)]
        common: Common,
    },
    /// List the times that arriving statistics had a flow optimized again.
    Events {
        /// Only those of this flow
        flow: Option<String>,
        /// The most to list, the latest first
        #[arg(long, value_name = "COUNT", default_value_t = 20, value_parser = clap::value_parser!(u16).range(..=1000))]
        first: u16,
        #[command(flatten)]
        common: Common,
    },
    /// Show or change when flows are optimized again.
    Settings {
        /// When a condition breaks, after each period, or never
        #[arg(long)]
        trigger: Option<Trigger>,
        /// Between two periodic optimizations
        #[arg(long, value_name = "SECONDS", value_parser = finite)]
        period: Option<f64>,
        /// No condition is tested on a younger plan
        #[arg(long, value_name = "SECONDS", value_parser = finite)]
        minimum_age: Option<f64>,
        /// The relative amount by which a condition must fail
        #[arg(long, value_parser = finite)]
        margin: Option<f64>,
        /// In how many runs in a row a condition must fail
        #[arg(long, value_name = "RUNS")]
        patience: Option<u32>,
        #[command(flatten)]
        common: Common,
    },
    /// Also watch the conditions of a flow's advised stages or batches. With neither, stop that.
    Watch {
        /// The flow's name, the end of it, or the path of its file
        flow: String,
        /// Watch the stage groups
        #[arg(long)]
        stages: bool,
        /// Watch the batches for this many messages a second
        #[arg(long, requires = "latency_limit", value_parser = finite)]
        rate: Option<f64>,
        /// The longest that a message may take
        #[arg(long, value_name = "SECONDS", requires = "rate", value_parser = finite)]
        latency_limit: Option<f64>,
        #[command(flatten)]
        common: Common,
    },
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Trigger {
    OnDemand,
    Periodic,
    Off,
}

pub(super) async fn run(arguments: Arguments) -> Result<()> {
    let (common, show): (_, fn(&Value) -> Result<()>) = match &arguments.action {
        None if arguments.flow.is_some() => (&arguments.common, show::optimization),
        None => (&arguments.common, show::estate),
        Some(Action::Adopt { common, .. }) => (common, show::adoption),
        Some(Action::Undo { common, .. }) => (common, show::undoing),
        Some(Action::Events { common, .. }) => (common, show::events),
        Some(Action::Settings { common, .. }) => (common, show::settings),
        Some(Action::Watch { common, .. }) => (common, show::watching),
    };
    let working = progress("working", None);
    let client = common.connection.open(false).await?;
    let answer = match (&arguments.action, &arguments.flow) {
        (Some(action), _) => act(&client, action).await,
        (None, Some(flow)) => optimization(&client, flow, &arguments).await,
        (None, None) => estate(&client, &arguments).await,
    };
    client.close().await?;
    drop(working);
    if common.json { print_json(&answer?) } else { show(&answer?) }
}

async fn optimization(client: &Client, flow: &str, arguments: &Arguments) -> Result<Value> {
    let diff = if arguments.diff || arguments.common.json { DIFF } else { "" };
    let conditions = format!("conditionCount conditions(first: {}) {{ {CONDITION} }}", arguments.first);
    let conditions = if arguments.conditions { &conditions } else { "" };
    let fields = format!(
        "seconds optimizedSeconds usesDefaults exact notes {ADOPTED} {conditions}
        proposals {{ id technique reason secondsBefore secondsAfter usesDefaults steps {diff} }}"
    );
    of_flow(client, flow, &fields).await
}

async fn of_flow(client: &Client, flow: &str, fields: &str) -> Result<Value> {
    let name = client.flow_name(flow).await?;
    let query = format!(
        "query($name: String!) {{ flow(name: $name) {{ name version steps {{ id name }} optimization {{ {fields} }} }} }}"
    );
    let found = client.ask(&query, json!({ "name": name })).await?["flow"].take();
    ensure!(!found.is_null(), "there is no flow \"{name}\"");
    Ok(found)
}

/// The greatest saving first.
async fn estate(client: &Client, arguments: &Arguments) -> Result<Value> {
    let selection = "name optimization { seconds optimizedSeconds usesDefaults proposals { technique } }";
    client.warn_if_none_chosen(arguments.prefix.as_deref(), None).await?;
    let mut flows = client.nodes("flows", arguments.prefix.as_deref().unwrap_or_default(), selection).await?;
    let all = flows.len();
    flows.retain(|flow| !list(&flow["optimization"]["proposals"]).is_empty());
    let seconds = |flow: &Value, field: &str| flow["optimization"][field].as_f64().unwrap_or(0.0);
    let saving = |flow: &Value| seconds(flow, "seconds") - seconds(flow, "optimizedSeconds");
    flows.sort_by(|a, b| saving(b).total_cmp(&saving(a)));
    let gaining = flows.len();
    flows.truncate(arguments.first.into());
    Ok(json!({ "flowCount": all, "totalCount": gaining, "nodes": flows }))
}

async fn act(client: &Client, action: &Action) -> Result<Value> {
    let (query, variables) = match action {
        Action::Adopt { flow, up_to, .. } => {
            let flow = of_flow(client, flow, "proposals { id }").await?;
            let proposals = list(&flow["optimization"]["proposals"]);
            ensure!(!proposals.is_empty(), "{} has no proposals", flow["name"]);
            let chosen = proposals.get(up_to.map_or(proposals.len(), usize::from) - 1);
            let chosen = chosen
                .with_context(|| format!("the last proposal for {} is number {}", flow["name"], proposals.len()))?;
            let query = format!(
                "mutation($id: ID!) {{ answer: adoptProposal(id: $id) {{ name version optimization {{ {ADOPTED} }} }} }}"
            );
            (query, json!({ "id": chosen["id"] }))
        }
        Action::Undo { flow, .. } => {
            let query = "mutation($flow: String!) { answer: undoOptimization(flow: $flow) { name version } }";
            (query.to_owned(), json!({ "flow": client.flow_name(flow).await? }))
        }
        Action::Events { flow, first, .. } => {
            let query = format!(
                "query($flow: String, $first: Int!) {{ answer: reoptimizations(flow: $flow, first: $first) {{ totalCount nodes {{
                    number flow version at trigger searched kept changed secondsBefore secondsAfter plan conditions {{ {CONDITION} }} }} }} }}"
            );
            let flow = client.optional_flow_name(flow.as_deref()).await?;
            (query, json!({ "flow": flow, "first": first }))
        }
        Action::Settings { trigger: None, period: None, minimum_age: None, margin: None, patience: None, .. } => {
            (format!("{{ answer: reoptimizationSettings {{ {SETTINGS} }} }}"), json!({}))
        }
        Action::Settings { trigger, period, minimum_age, margin, patience, .. } => {
            let query = format!(
                "mutation($trigger: ReoptimizationTrigger, $period: Float, $age: Float, $margin: Float, $patience: Int) {{
                    answer: setReoptimization(trigger: $trigger, periodSeconds: $period, minimumAgeSeconds: $age, margin: $margin,
                        patience: $patience) {{ {SETTINGS} }} }}"
            );
            let trigger = trigger.map(graphql_name);
            (
                query,
                json!({ "trigger": trigger, "period": period, "age": minimum_age, "margin": margin, "patience": patience }),
            )
        }
        Action::Watch { flow, stages, rate, latency_limit, .. } => {
            let query = "mutation($flow: String!, $stages: Boolean!, $rate: Float, $limit: Float) {
                answer: watchAdvice(flow: $flow, stages: $stages, rate: $rate, latencyLimit: $limit) { name } }";
            let flow = client.flow_name(flow).await?;
            (query.to_owned(), json!({ "flow": flow, "stages": stages, "rate": rate, "limit": latency_limit }))
        }
    };
    Ok(client.ask(&query, variables).await?["answer"].take())
}
