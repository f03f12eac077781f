//! The command line. Commands that ask or change something speak GraphQL, to a server or to a repository opened here.

mod advise;
mod client;
mod compare;
mod copy;
mod cost;
mod datasets;
mod dictionary;
mod drift;
mod duplicates;
mod estimate;
mod examples;
mod exit;
mod export;
mod files;
mod finite;
mod generate;
mod identity;
mod ingest;
mod limits;
mod lineage;
mod log;
mod maintenance;
mod mappings;
mod moment;
mod multi_flow;
mod optimize;
mod output;
mod patterns;
mod query;
mod refactor;
mod report;
mod repository;
mod rows;
mod savings;
mod serve;
mod similar;
mod statistics;
mod suggest;
mod token;
mod typos;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};
use clap_complete::Shell;
use output::print;

use crate::service::STACK_BYTES;

/// A repository service for ETL flows.
#[derive(Parser)]
#[command(name = "braid", bin_name = "braid", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Set one of the limits that `braid limits` lists, in this process [env: BRAID_LIMITS]
    #[arg(long, global = true, value_name = "NAME=VALUE", value_delimiter = ',', value_parser = limits::parse)]
    limit: Vec<limits::Choice>,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the pages and the GraphQL API.
    Serve(serve::Arguments),
    /// Import files, folders and zips.
    Ingest(ingest::Arguments),
    /// Run a GraphQL request and print its answer.
    Query(query::Arguments),
    /// List a flow's near-copies, and how they differ.
    Similar(similar::Arguments),
    /// List copies that differ by one operator, constant or step. These are often bugs.
    Drift(drift::Arguments),
    /// Say how two flows differ.
    Compare(compare::Arguments),
    /// List the estate's templates and its clusters of duplicates.
    Duplicates(duplicates::Clusters),
    /// List the most similar pairs of flows.
    Pairs(duplicates::Scope),
    /// List the fragments that recur across flows.
    Patterns(patterns::Arguments),
    /// Suggest subflows and next steps for an unfinished flow in a file, without storing it.
    Suggest(suggest::Arguments),
    /// Show what a dataset or column comes from, what depends on it, or what a change would break.
    Lineage(lineage::Arguments),
    /// List the datasets, those that nobody reads, or those with several writers.
    Datasets(datasets::Datasets),
    /// List the variables, with the flows that set and read them.
    Variables(datasets::Listing),
    /// Write the source-to-target mapping as CSV.
    SourceToTarget(datasets::Mapping),
    /// Give a table one name, however tools and files spell it.
    #[command(subcommand)]
    Identity(identity::Command),
    /// Find fragments that could become subflows, extract them, and undo that.
    Refactor(refactor::Arguments),
    /// List the flows that share the most work, and what merging them would save.
    Savings(savings::Arguments),
    /// Estimate the rows and the time of each step of a flow or a multi-flow.
    Estimate(estimate::Arguments),
    /// Give datasets the row counts that estimates rest on, or list them.
    Rows(rows::Arguments),
    /// Read files and write their findings as an HTML report and a workbook, without a server.
    Report(report::Arguments),
    /// List and edit the BPMN pattern dictionary, and find the flows that hold a pattern.
    Dictionary(dictionary::Arguments),
    /// Import what runs measured, and list it.
    Statistics(statistics::Arguments),
    /// Show the rows and time of a flow as measured, with its bottleneck, critical path and trend.
    Cost(cost::Arguments),
    /// Propose cheaper versions of a flow, adopt one, and undo that.
    Optimize(optimize::Arguments),
    /// Advise on parallel schedules, stage groups and batches.
    Advise(advise::Arguments),
    /// Merge flows into multi-flows that do their shared work once.
    #[command(subcommand)]
    MultiFlow(multi_flow::Command),
    /// Write a flow or a multi-flow as Braid JSON, xLM, BPMN, SVG, SQL, a dbt project or OpenLineage.
    Export(export::Arguments),
    /// Write refactored Kettle and Hop flows in their own format, as mappings and their callers.
    ExportMappings(mappings::Arguments),
    /// Copy the repository to a new data folder. A server may be running on it.
    Backup(copy::Backup),
    /// Verify a backup, and copy it into an empty folder or database.
    Restore(copy::Backup),
    /// Copy the repository, history and all, to PostgreSQL or back.
    Move(copy::Move),
    /// Verify the database, and compare every flow and view with one that is made afresh.
    Check(client::Common),
    /// Read every stored file again, and build the views afresh.
    Rebuild(client::Common),
    /// Erase a flow's earlier versions for good.
    Purge(maintenance::Purge),
    /// Make, list and revoke the tokens that guard a server.
    #[command(subcommand)]
    Token(token::Command),
    /// List the limits, as flags and the environment set them.
    Limits(limits::Arguments),
    /// Print the GraphQL schema, or the JSON Schema of Braid's flow format.
    Schema {
        #[arg(value_enum, default_value_t = SchemaKind::Graphql)]
        kind: SchemaKind,
    },
    /// Write a made-up estate of any size.
    Generate(generate::Arguments),
    /// Print a script with which a shell completes commands and flags.
    Completions {
        #[arg(value_enum, ignore_case = true)]
        shell: Shell,
    },
}

#[derive(Clone, Copy, ValueEnum)]
enum SchemaKind {
    Graphql,
    Json,
}

/// Runs `braid` with the arguments of this process.
pub fn main() -> ExitCode {
    let given = without_empty_variables(examples::add(Cli::command())).get_matches();
    exit::code(start(Cli::from_arg_matches(&given).unwrap_or_else(|mistake| mistake.exit())))
}

/// An empty variable counts as unset, since containers and service files pass many.
fn without_empty_variables(command: clap::Command) -> clap::Command {
    let is_empty = |name| std::env::var_os(name).is_some_and(|value| value.is_empty());
    let unset = |flag: clap::Arg| {
        if flag.get_env().map(ToOwned::to_owned).is_some_and(is_empty) { flag.env(None) } else { flag }
    };
    command.mut_args(unset).mut_subcommands(without_empty_variables)
}

fn start(Cli { command, limit }: Cli) -> Result<()> {
    limits::choose(limit)?;
    let _logging = if let Command::Serve(arguments) = &command { arguments.log } else { log::Log::default() }.start();
    rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build_global()?;
    let runtime = tokio::runtime::Builder::new_multi_thread().thread_stack_size(STACK_BYTES).enable_all().build()?;
    let outcome = runtime.block_on(runtime.spawn(run(command)));
    runtime.shutdown_background();
    outcome?
}

async fn run(command: Command) -> Result<()> {
    match command {
        Command::Serve(arguments) => serve::run(arguments).await,
        Command::Ingest(arguments) => ingest::run(arguments).await,
        Command::Query(arguments) => query::run(arguments).await,
        Command::Similar(arguments) => similar::run(arguments).await,
        Command::Drift(arguments) => drift::run(arguments).await,
        Command::Compare(arguments) => compare::run(arguments).await,
        Command::Duplicates(arguments) => duplicates::clusters(arguments).await,
        Command::Pairs(arguments) => duplicates::pairs(arguments).await,
        Command::Patterns(arguments) => patterns::run(arguments).await,
        Command::Suggest(arguments) => suggest::run(arguments).await,
        Command::Lineage(arguments) => lineage::run(arguments).await,
        Command::Datasets(arguments) => datasets::datasets(arguments).await,
        Command::Variables(arguments) => datasets::variables(arguments).await,
        Command::SourceToTarget(arguments) => datasets::source_to_target(arguments).await,
        Command::Identity(command) => identity::run(command).await,
        Command::Refactor(arguments) => refactor::run(arguments).await,
        Command::Savings(arguments) => savings::run(arguments).await,
        Command::Estimate(arguments) => estimate::run(arguments).await,
        Command::Rows(arguments) => rows::run(arguments).await,
        Command::Report(arguments) => report::run(arguments).await,
        Command::Dictionary(arguments) => dictionary::run(arguments).await,
        Command::Statistics(arguments) => statistics::run(arguments).await,
        Command::Cost(arguments) => cost::run(arguments).await,
        Command::Optimize(arguments) => optimize::run(arguments).await,
        Command::Advise(arguments) => advise::run(arguments).await,
        Command::MultiFlow(command) => multi_flow::run(command).await,
        Command::Export(arguments) => export::run(arguments).await,
        Command::ExportMappings(arguments) => mappings::run(arguments).await,
        Command::Backup(arguments) => copy::back_up(arguments).await,
        Command::Restore(arguments) => copy::restore(arguments).await,
        Command::Move(arguments) => copy::relocate(arguments).await,
        Command::Purge(arguments) => maintenance::purge(arguments).await,
        Command::Token(command) => token::run(command).await,
        Command::Limits(arguments) => limits::run(arguments),
        Command::Check(arguments) => maintenance::check(arguments).await,
        Command::Rebuild(arguments) => maintenance::rebuild(arguments).await,
        Command::Schema { kind: SchemaKind::Graphql } => print(&crate::graphql::sdl()),
        Command::Schema { kind: SchemaKind::Json } => print(&braid_schema::native::json_schema()),
        Command::Generate(arguments) => generate::run(arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "braid", &mut script);
            print(&String::from_utf8(script)?)
        }
    }
}
