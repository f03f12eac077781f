//! Flows and multi-flows in outside formats.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use async_graphql::{InputObject, SimpleObject};
use braid_formats::sql_export::{ExportError, Options};
use braid_formats::{dbt_export, sql_export};
use braid_schema::{Flow, Format, MAX_MERGED_STEPS, SourceFile, TableDefinition};
use braid_store::{Revision, StoredFlow};

use super::enums::Dialect;
use crate::error::{Code, Error, Result};
use crate::service::{Merged, Service, compute};

#[derive(SimpleObject)]
pub(super) struct DbtProject {
    /// All of them, in the order of their paths. They hold at most 64 MiB of SQL.
    files: Vec<DbtFile>,
}

#[derive(SimpleObject)]
struct DbtFile {
    /// Inside the project's folder.
    path: String,
    text: String,
}

/// The value of a variable, which an export writes as a constant or as a part of a name.
#[derive(InputObject)]
pub(super) struct ParameterValue {
    name: String,
    value: String,
}

pub(super) fn sql(flow: &Flow, options: Options) -> Result<String> {
    sql_export::script(flow, options).map_err(refusal)
}

pub(super) fn dbt(flow: &Flow, options: Options) -> Result<DbtProject> {
    let files = dbt_export::project(flow, &flow.title, &options).map_err(refusal)?;
    Ok(DbtProject { files: files.into_iter().map(|it| DbtFile { path: it.path, text: it.text }).collect() })
}

/// With the flows that it calls, as far as they fit into one flow.
pub(super) async fn for_flow(
    service: &Service,
    (flow, as_of): (&Arc<StoredFlow>, Option<Revision>),
    dialect: Dialect,
    parameters: Option<Vec<ParameterValue>>,
) -> Result<Options> {
    let (mut callees, mut pending, mut steps) = (BTreeMap::new(), vec![flow.clone()], 0);
    while let Some(caller) = pending.pop().filter(|_| steps <= MAX_MERGED_STEPS) {
        for callee in service.callees(&caller, as_of).await?.0 {
            if callees.insert(callee.name.to_string(), callee.clone()).is_none() {
                steps += callee.model.steps.len();
                pending.push(callee);
            }
        }
    }
    let options = options(service, callees.values().chain([flow]).collect(), dialect, parameters).await?;
    Ok(Options { callees: callees.into_iter().map(|(name, callee)| (name, callee.model.clone())).collect(), ..options })
}

/// Without callees: what they read and write does not order the requirements.
pub(super) async fn for_multi_flow(
    service: &Service,
    merged: &Merged,
    dialect: Dialect,
    parameters: Option<Vec<ParameterValue>>,
) -> Result<Options> {
    let options = options(service, merged.requirements.values().collect(), dialect, parameters).await?;
    if options.written_in.is_some() {
        return Ok(options);
    }
    let (plan, requirements) = (merged.plan().await?, merged.requirements.clone());
    let step_dialects = compute(move |_| {
        let of_step = |step| -> BTreeSet<_> {
            plan.used_by(step).iter().filter_map(|user| written_in(requirements.get(user)?)).collect()
        };
        plan.graph().step_ids().map(of_step).collect()
    });
    Ok(Options { step_dialects: step_dialects.await?, ..options })
}

async fn options(
    service: &Service,
    flows: Vec<&Arc<StoredFlow>>,
    dialect: Dialect,
    parameters: Option<Vec<ParameterValue>>,
) -> Result<Options> {
    let mut options = Options::from(braid_schema::Dialect::from(dialect));
    options.written_in =
        flows.iter().map(|flow| written_in(flow)).reduce(|one, other| one.filter(|_| one == other)).flatten();
    options.definitions = own_definitions(service, &flows).await?;
    for ParameterValue { name, value } in parameters.into_iter().flatten() {
        if options.parameters.insert(name.clone(), value).is_some() {
            return Err(Code::InvalidInput.because(format!("the parameter {name} is given twice")));
        }
    }
    Ok(options)
}

fn written_in(flow: &StoredFlow) -> Option<braid_schema::Dialect> {
    flow.source.dialect.filter(|_| flow.source.format == Format::Sql)
}

/// What the files of the flows that insert rows define, in the versions that those flows came from.
async fn own_definitions(service: &Service, flows: &[&Arc<StoredFlow>]) -> Result<Vec<TableDefinition>> {
    let mut files = BTreeMap::new();
    for flow in flows {
        let mut statements = flow.model.steps.iter().filter_map(|step| step.vendor_type.as_deref());
        let inserts = statements.any(|statement| statement.starts_with("INSERT"));
        if inserts && flow.source.format == Format::Sql && !files.contains_key(&flow.path) {
            let (path, text) = (flow.path.to_string(), service.store.text(flow.source.text).await?);
            files.insert(
                flow.path.clone(),
                SourceFile { path, format: Format::Sql, dialect: flow.source.dialect, text },
            );
        }
    }
    compute(move |_| files.values().flat_map(braid_formats::definitions).collect()).await
}

fn refusal(error: ExportError) -> Error {
    let code = if matches!(error, ExportError::UnknownParameter(_)) { Code::InvalidInput } else { Code::Unsupported };
    code.because(error)
}
