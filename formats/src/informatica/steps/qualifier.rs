//! Sources, and the qualifiers that read them.
//!
//! A qualifier reads only the ports that are linked onwards. Its SQL query gives their values by position.

use std::collections::HashSet;

use braid_schema::{ColumnId, Expr, JoinKind, Operation, StepId};

use super::dataset::{self, SOURCE_FILE, is_file, name_or};
use super::{default_query, sql};
use crate::canvas::{Database, Outcome, Rows, Unsupported};
use crate::informatica::mapping::Step;
use crate::informatica::mapping::graph::{Class, Node, SOURCE};
use crate::informatica::tool::{Lowering, keep_setting};
use crate::table_key;

/// A source that no qualifier reads.
pub(super) fn source(lowering: &mut Lowering<'_>, step: &mut Step<'_>) -> Outcome {
    let (node, database) = (step.node, step.mapping.database(lowering, step.node, ""));
    let places = node.linked();
    let columns = read(lowering, node, &database, &places)?;
    places.into_iter().zip(columns).for_each(|(place, column)| step.columns[place] = Some(column));
    Ok(())
}

pub(super) fn qualifier(lowering: &mut Lowering<'_>, step: &mut Step<'_>) -> Outcome {
    with_ports(lowering, step, &step.node.linked())
}

/// Gives these of a qualifier's ports their columns.
pub(super) fn with_ports(lowering: &mut Lowering<'_>, step: &mut Step<'_>, linked: &[usize]) -> Outcome {
    let (node, sources) = (step.node, sources(step));
    let database = database(lowering, step, &sources);
    if sources.iter().any(|&it| is_file(&step.mapping.graph.nodes[it])) {
        return read_ports(lowering, step, &sources, linked);
    }
    doubt_query(lowering, step);
    let before = sql::script(lowering, &database, node.setting("Pre SQL"));
    lowering.after(before, |lowering| match sql::text(lowering, node.setting("Sql Query"))? {
        Some(query) => by_position(lowering, step, &sources, &database, &query, linked),
        None => default_query::read(lowering, step, &sources, &database, linked),
    })?;
    for name in ["Filter Overrides", "SOQL Filter Condition", "Row Limit", "SQL Query Override"] {
        let value = sources.iter().map(|&it| &step.mapping.graph.nodes[it]).chain([node]).map(|it| it.setting(name));
        value.filter(|it| !matches!(*it, "" | "0")).for_each(|value| keep_setting(lowering, name, value));
    }
    Ok(())
}

/// Adds the SQL that runs once the targets are written, which `earlier` do.
pub(in crate::informatica) fn post_sql(lowering: &mut Lowering<'_>, step: &Step<'_>, earlier: Vec<StepId>) {
    let (node, sources) = (step.node, sources(step));
    if !sources.iter().any(|&it| is_file(&step.mapping.graph.nodes[it])) {
        let database = database(lowering, step, &sources);
        lowering.after(earlier, |lowering| sql::script(lowering, &database, node.setting("Post SQL")));
    }
}

/// The vendor's manual says both that a query overrides a filter, and that a session's filter overrides a query.
fn doubt_query(lowering: &mut Lowering<'_>, step: &Step<'_>) {
    let context = step.mapping.context;
    let name = format!("{}{}", context.prefix, step.node.origin.name);
    let gives = |setting| {
        context
            .session
            .of_instance(Class::Transformation, &name)
            .any(|(own, value)| own == setting && !value.trim().is_empty())
    };
    if !step.node.setting("Sql Query").is_empty() && gives("Source Filter") && !gives("Sql Query") {
        lowering.warn("FILTER_IGNORED", "its query is read, though the session's source filter may replace it");
    }
}

/// Each group of an XML source has rows of its own.
pub(super) fn groups(lowering: &mut Lowering<'_>, step: &mut Step<'_>) -> Outcome {
    let (node, sources) = (step.node, sources(step));
    let mut linked = node.linked();
    linked.sort_by_key(|&place| node.ports[place].group);
    for places in linked.chunk_by(|a, b| node.ports[*a].group == node.ports[*b].group) {
        let first = lowering.builder.flow.steps.len();
        read_ports(lowering, step, &sources, places)?;
        step.leave(lowering, first);
        keep_setting(lowering, "group", node.ports[places[0]].group.to_lowercase());
        step.exits.insert(node.ports[places[0]].group, step.pipe.clone());
    }
    Ok(())
}

/// The source instances of a qualifier, in the order of its ports.
pub(super) fn sources(step: &Step<'_>) -> Vec<usize> {
    let (graph, mut seen) = (&step.mapping.graph, HashSet::new());
    let tied = step
        .node
        .instance
        .children("ASSOCIATED_SOURCE_INSTANCE")
        .filter_map(|it| graph.find_in(Class::Source, it.name()));
    let feeding = step.node.ports.iter().filter_map(|port| port.feed).map(|(node, _)| node);
    feeding.chain(tied).filter(|&it| graph.nodes[it].is(SOURCE) && seen.insert(it)).collect()
}

pub(super) fn database(lowering: &Lowering<'_>, step: &Step<'_>, sources: &[usize]) -> Database {
    let declared = sources.first().map_or("", |&it| step.mapping.graph.nodes[it].get("DATABASETYPE"));
    step.mapping.database(lowering, step.node, declared)
}

/// Starts rows from some ports of a source.
fn read(
    lowering: &mut Lowering<'_>,
    source: &Node<'_>,
    database: &Database,
    places: &[usize],
) -> Result<Vec<ColumnId>, Unsupported> {
    let dataset = match is_file(source) {
        true => SOURCE_FILE.file(lowering, source, source.definition.name),
        false => {
            dataset::table(lowering, database, source.setting("Owner Name"), name_or(source, "Source Table Name"))?
        }
    };
    let columns: Vec<_> =
        places.iter().map(|&it| lowering.builder.flow.add_column(source.ports[it].column())).collect();
    lowering.rows = Rows::default();
    lowering.then(Operation::Source { dataset, columns: columns.clone() });
    if is_file(source) {
        SOURCE_FILE.describe(lowering, source);
    }
    Ok(columns)
}

/// Gives these ports the source fields that feed them. Several sources are crossed.
pub(super) fn read_ports(
    lowering: &mut Lowering<'_>,
    step: &mut Step<'_>,
    sources: &[usize],
    ports: &[usize],
) -> Outcome {
    let (node, database) = (step.node, database(lowering, step, sources));
    let mut rows: Option<Rows> = None;
    for &index in sources {
        let source = &step.mapping.graph.nodes[index];
        let fed: Vec<_> =
            ports.iter().filter_map(|&it| Some((it, node.ports[it].feed.filter(|it| it.0 == index)?.1))).collect();
        let mut fields: Vec<_> = fed.iter().map(|(_, field)| *field).collect();
        fields.sort_unstable();
        fields.dedup();
        let columns = Step::on_behalf(lowering, source, |lowering| read(lowering, source, &database, &fields))?;
        for (port, field) in fed {
            step.columns[port] = fields.binary_search(&field).ok().map(|place| columns[place]);
        }
        if let Some(left) = rows.take() {
            let right = std::mem::replace(&mut lowering.rows, left).stream;
            lowering.then_with(Operation::Join { kind: JoinKind::Inner, condition: Expr::TRUE, sorted: false }, right);
        }
        rows = Some(lowering.rows.clone());
    }
    if rows.is_none() { Err("it has no source".into()) } else { Ok(()) }
}

/// Gives the ports the columns of a query, and each source the step that reads its table.
pub(super) fn by_position(
    lowering: &mut Lowering<'_>,
    step: &mut Step<'_>,
    sources: &[usize],
    database: &Database,
    query: &str,
    ports: &[usize],
) -> Outcome {
    let first = lowering.builder.flow.steps.len();
    let rows = sql::query(lowering, database, query, &[])?;
    for source in sources.iter().map(|&it| &step.mapping.graph.nodes[it]) {
        let key = table_key(&lowering.tool.variables.expand(name_or(source, "Source Table Name")));
        let reads = |it: &&mut braid_schema::Step| {
            it.origin.is_none()
                && matches!(&it.operation, Operation::Source { dataset, .. } if table_key(&dataset.name) == key)
        };
        if let Some(reader) = lowering.builder.flow.steps[first..].iter_mut().find(reads) {
            Step::sign(reader, &source.origin);
        }
    }
    lowering.rows = Rows { stream: rows.stream.clone(), ..Rows::default() };
    sql::bind_by_position(lowering, step, &rows, ports);
    Ok(())
}
