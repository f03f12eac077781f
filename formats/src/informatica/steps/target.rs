//! Targets, which do with each row what its flag asks and the session allows.

use braid_schema::{Dataset, Expr, Field, Operation, Operator, Routing, StepId, Target, TargetKey, WriteMode};

use super::dataset::{self, TARGET_FILE, is_file, name_or};
use super::route::drop_rejects;
use super::sql;
use crate::canvas::{Database, Outcome, Rows, Unsupported};
use crate::informatica::element::contains;
use crate::informatica::mapping::{Action, Flag, Step};
use crate::informatica::session::{LOADER, is_merged};
use crate::informatica::tool::{Lowering, keep_setting};

pub(super) fn target(lowering: &mut Lowering<'_>, step: &mut Step<'_>) -> Outcome {
    if step.inputs.len() > 1 {
        return groups(lowering, step);
    }
    if is_file(step.node) { file(lowering, step, None) } else { table(lowering, step) }
}

pub(super) fn dataset(lowering: &mut Lowering<'_>, step: &Step<'_>) -> Result<Dataset, Unsupported> {
    let node = step.node;
    if is_file(node) {
        return Ok(TARGET_FILE.file(lowering, node, node.definition.name));
    }
    let database = step.mapping.database(lowering, node, node.get("DATABASETYPE"));
    dataset::table(lowering, &database, node.setting("Table Name Prefix"), name_or(node, "Target Table Name"))
}

/// Each group of an XML target takes rows of its own.
fn groups(lowering: &mut Lowering<'_>, step: &mut Step<'_>) -> Outcome {
    if !is_file(step.node) {
        return Err("it takes several groups of rows".into());
    }
    for (group, pipe) in step.inputs.clone() {
        (lowering.rows, step.pipe) = (pipe.rows(), pipe);
        file(lowering, step, Some(group))?;
    }
    Ok(())
}

fn fields(step: &Step<'_>, wanted: impl Fn(usize) -> bool) -> Vec<Field> {
    let fed = step.node.places().filter(|(place, port)| port.feed.is_some() && wanted(*place));
    fed.map(|(place, port)| Field::new(port.name, step.expr(place))).collect()
}

/// A file takes every row that is not rejected.
fn file(lowering: &mut Lowering<'_>, step: &mut Step<'_>, group: Option<&str>) -> Outcome {
    let (node, dataset) = (step.node, dataset(lowering, step)?);
    drop_rejects(lowering, &mut step.pipe.flag);
    let names_file = |place: usize| node.ports[place].get("ISFILENAMEFIELD") == "YES";
    if node.places().any(|(place, port)| names_file(place) && port.feed.is_some()) {
        lowering.warn("UNKNOWN_FILE", "the names of its files come from the rows");
    }
    let appends = node.says("Append if Exists", "YES") || group.is_some_and(|it| it != step.inputs[0].0);
    let fields = fields(step, |place| !names_file(place) && group.is_none_or(|it| node.ports[place].group == it));
    let (merge, merge_file) = (node.setting("Merge Type"), node.setting("Merge File Name"));
    let merged = (is_merged(merge) && !merge_file.is_empty())
        .then(|| Dataset::file(lowering.tool.variables.path(node.setting("Merge File Directory"), merge_file)));
    // Only a sequential merge leaves the files of the partitions too.
    let own = merged.as_ref().is_none_or(|it| *it != dataset && contains(merge, "sequential")).then_some(dataset);
    lowering.settle();
    let rows = lowering.rows.clone();
    for dataset in own.into_iter().chain(merged) {
        lowering.rows = rows.clone();
        lowering.write(dataset, if appends { WriteMode::Append } else { WriteMode::Replace }, fields.clone());
        TARGET_FILE.describe(lowering, node);
    }
    Ok(())
}

fn table(lowering: &mut Lowering<'_>, step: &mut Step<'_>) -> Outcome {
    let (node, dataset) = (step.node, dataset(lowering, step)?);
    let database = step.mapping.database(lowering, node, node.get("DATABASETYPE"));
    let flag = match step.mapping.context.session.setting("Treat source rows as").to_lowercase().as_str() {
        "insert" => Flag::Fixed(Action::Insert),
        "update" => Flag::Fixed(Action::Update),
        "delete" => Flag::Fixed(Action::Delete),
        _ => step.pipe.flag.clone(),
    };
    if node.says(LOADER, "YES") {
        lowering.warn(
            "EXTERNAL_LOADER",
            "a loader writes its table, and its connection may have it update or replace rows",
        );
    }
    let actions = flag.actions();
    let mut ways: Vec<_> = actions.iter().filter_map(|&action| Some((action, mode(step, action)?))).collect();
    let mut before = sql::script(lowering, &database, node.setting("Pre SQL"));
    if node.says("Truncate target table option", "YES") {
        match &mut ways[..] {
            [(_, mode @ WriteMode::Append)] => *mode = WriteMode::Replace,
            _ => {
                let empty =
                    |lowering: &mut Lowering<'_>| lowering.write(dataset.clone(), WriteMode::Delete, Vec::new());
                before = Some(lowering.after(before, |lowering| lowering.on(&mut Rows::default(), empty)));
            }
        }
    }
    if ways.is_empty() {
        lowering.note("NOTHING_WRITTEN", "its rows are flagged for what the session does not let it do");
        let step = lowering.write(dataset.clone(), WriteMode::Append, fields(step, |_| true));
        lowering.builder.flow.steps[step.index()].disabled = true;
    }
    let mut parts = part(lowering, &flag, &ways);
    let ends = lowering.after(before, |lowering| {
        let write = |((_, mode), rows): (&(Action, WriteMode), Rows)| {
            lowering.rows = rows;
            write(lowering, step, &database, &dataset, *mode)
        };
        ways.iter().zip(parts.drain(..)).map(write).collect::<Result<Vec<_>, _>>()
    })?;
    lowering.after(ends, |lowering| sql::script(lowering, &database, node.setting("Post SQL")));
    Ok(())
}

/// Without a session, all but a reject is done as it is asked. An update that may insert is rejected where inserts are.
fn mode(step: &Step<'_>, action: Action) -> Option<WriteMode> {
    let says = |name, value| step.node.says(name, value);
    let inserts = !says("Insert", "NO");
    match action {
        Action::Insert => inserts.then_some(WriteMode::Append),
        Action::Update if says("Update else Insert", "YES") => inserts.then_some(WriteMode::Upsert),
        Action::Update if says("Update as Insert", "YES") => inserts.then_some(WriteMode::Append),
        Action::Update => (!says("Update as Update", "NO")).then_some(WriteMode::Update),
        Action::Delete => (!says("Delete", "NO")).then_some(WriteMode::Delete),
        Action::Reject => None,
    }
}

/// The rows for each way.
fn part(lowering: &mut Lowering<'_>, flag: &Flag, ways: &[(Action, WriteMode)]) -> Vec<Rows> {
    let (Flag::ByRow(column, actions), false) = (flag, ways.is_empty()) else { return vec![lowering.rows.clone()] };
    let is = |action: Action| Expr::binary(Operator::Equal, Expr::Column(*column), action.number());
    let mut order = actions.clone();
    order.sort_by_key(|action| *action == Action::Insert);
    let cases = order.iter().map(|&it| (it.name().to_owned(), (it != Action::Insert).then(|| is(it))));
    let parts = lowering.route(Routing::First, cases.collect());
    ways.iter().filter_map(|(action, _)| Some(parts[order.iter().position(|it| it == action)?].clone())).collect()
}

/// Rows are found by the ports that the definition marks as its primary key.
fn write(
    lowering: &mut Lowering<'_>,
    step: &Step<'_>,
    database: &Database,
    dataset: &Dataset,
    mode: WriteMode,
) -> Result<StepId, Unsupported> {
    let (node, dataset) = (step.node, dataset.clone());
    if matches!(mode, WriteMode::Append | WriteMode::Replace) {
        return Ok(lowering.write(dataset, mode, fields(step, |_| true)));
    }
    if mode != WriteMode::Delete
        && let Some(text) = sql::text(lowering, node.setting("Update Override"))?
    {
        let (text, parameters) = sql::bind_ports(step, &text)?;
        lowering.script_for_each_row(database, &text, &parameters);
        if mode == WriteMode::Upsert {
            lowering.write(dataset, WriteMode::Append, fields(step, |_| true));
            keep_setting(lowering, "rows", "those that the update does not find");
        }
        return Ok(lowering.last_step());
    }
    let is_key = |place: usize| contains(node.ports[place].get("KEYTYPE"), "primary");
    let key = |Field { name, value, .. }| TargetKey { name, operator: Operator::Equal, value };
    let mut keys: Vec<_> = fields(step, is_key).into_iter().map(key).collect();
    if keys.is_empty() {
        lowering.warn("NO_KEY", "it changes rows by their primary key, and none is known to be connected");
        keys.push(key(Field::new("?", Expr::Unknown { text: "?".to_owned(), reads: Vec::new() })));
    }
    let mut fields = fields(step, |place| mode == WriteMode::Upsert || mode == WriteMode::Update && !is_key(place));
    fields.iter_mut().for_each(|field| field.insert_only = node.port(&field.name).is_some_and(is_key));
    Ok(lowering.then(Operation::Target(Target { dataset, mode, fields, keys, returns: Vec::new() })))
}
