//! The query that the service writes for a qualifier without one: from its sources, join, filter and sorted ports.

use std::sync::LazyLock;

use braid_schema::{Operation, SortKey, variables_in};
use regex::Regex;

use super::dataset::name_or;
use super::qualifier::{by_position, read_ports};
use super::sql;
use crate::canvas::expression::mentions;
use crate::canvas::{Database, Outcome};
use crate::informatica::mapping::Step;
use crate::informatica::tool::{Lowering, tentatively};
use crate::informatica::variables::variable;

/// The tool's own way to write an outer join, which goes into the `FROM` clause.
static OUTER_JOIN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?is)^(?:(.*?[^$]))??\{\s*(?:oj\s)?((?:[^{}]|\$\{[^}]*\})*)\}(.*)$").expect("it is valid")
});

/// Gives the linked ports their columns.
pub(super) fn read(
    lowering: &mut Lowering<'_>,
    step: &mut Step<'_>,
    sources: &[usize],
    database: &Database,
    linked: &[usize],
) -> Outcome {
    let (node, nodes) = (step.node, &step.mapping.graph.nodes);
    let [join, filter] =
        ["User Defined Join", "Source Filter"].map(|it| lowering.tool.variables.expand(node.setting(it)));
    let fed: Vec<_> =
        linked.iter().copied().filter(|&it| node.ports[it].feed.is_some_and(|it| sources.contains(&it.0))).collect();
    if sources.len() < 2 && join.is_empty() && filter.is_empty() {
        read_ports(lowering, step, sources, linked)?;
    } else {
        let query = select(lowering, step, sources, &fed, &join, &filter);
        if tentatively(lowering, |lowering| by_position(lowering, step, sources, database, &query, &fed)).is_err() {
            // The columns are still known, though not which rows are kept.
            let code = [&*join, &*filter].into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join(" AND ");
            let upper = code.to_uppercase();
            let is_named = |&it: &usize| {
                node.ports[it]
                    .feed
                    .is_some_and(|(source, field)| mentions(&upper, &nodes[source].ports[field].name.to_uppercase()))
            };
            let named: Vec<_> = (0..node.ports.len()).filter(is_named).collect();
            read_ports(lowering, step, sources, &[linked, &named].concat())?;
            let reads = named.iter().map(|&it| step.expr(it)).chain(variables_in(&code).map(variable)).collect();
            let condition = lowering.unknown(&code, reads);
            lowering.then(Operation::Filter { condition });
        }
    }
    if node.says("Select Distinct", "YES") {
        lowering.then(Operation::Project { columns: step.columns_of(fed.iter().copied()) });
        lowering.then(Operation::Distinct { keys: Vec::new(), sorted: false });
    }
    let key =
        |&port: &usize| SortKey { value: step.expr(port), descending: false, nulls_first: database.sorts_null_low() };
    let keys: Vec<_> = fed.iter().take(node.setting("Number Of Sorted Ports").parse().unwrap_or(0)).map(key).collect();
    if !keys.is_empty() {
        lowering.then(Operation::Sort { keys });
    }
    Ok(())
}

fn select(
    lowering: &Lowering<'_>,
    step: &Step<'_>,
    sources: &[usize],
    fed: &[usize],
    join: &str,
    filter: &str,
) -> String {
    let (nodes, variables) = (&step.mapping.graph.nodes, lowering.tool.variables);
    let table = |source: usize| nodes[source].definition.name;
    // A table that stands twice goes by the names of its instances.
    let alias = |source: usize| match sources.iter().filter(|&&it| table(it) == table(source)).nth(1) {
        Some(_) => sql::quoted(&nodes[source].origin.name),
        None => sql::quoted(table(source)),
    };
    let field =
        |(source, port): (usize, usize)| format!("{}.{}", alias(source), sql::quoted(nodes[source].ports[port].name));
    let fields: Vec<_> = fed.iter().filter_map(|&it| step.node.ports[it].feed).map(field).collect();
    let (outer, join) = match OUTER_JOIN.captures(join) {
        Some(found) => (found[2].to_owned(), [found.get(1).map_or("", |it| it.as_str()), &found[3]].join(" ")),
        None => (String::new(), join.to_owned()),
    };
    let is_joined = |source: &usize| mentions(&outer.to_uppercase(), &alias(*source).to_uppercase());
    let from = sources.iter().filter(|it| !is_joined(it)).map(|&source| {
        let (owner, name) = (nodes[source].setting("Owner Name"), name_or(&nodes[source], "Source Table Name"));
        let name = if name == table(source) { sql::quoted(name) } else { variables.expand(name).into_owned() };
        let owner = if owner.is_empty() { String::new() } else { format!("{}.", variables.expand(owner)) };
        if name == alias(source) { format!("{owner}{name}") } else { format!("{owner}{name} {}", alias(source)) }
    });
    let from: Vec<_> = (!outer.is_empty()).then(|| outer.clone()).into_iter().chain(from).collect();
    let mut conditions = vec![sql::condition(&join).to_owned(), sql::condition(filter).to_owned()];
    // Without a join of the user's, the foreign keys of the definitions join the sources.
    for &source in sources.iter().filter(|_| outer.is_empty() && join.trim().is_empty()) {
        for (place, port) in nodes[source].places().filter(|(_, port)| !port.get("REFERENCEDTABLE").is_empty()) {
            let other =
                sources.iter().find(|&&it| it != source && table(it).eq_ignore_ascii_case(port.get("REFERENCEDTABLE")));
            let key = other.and_then(|&other| Some((other, nodes[other].port(port.get("REFERENCEDFIELD"))?)));
            conditions.extend(key.map(|key| format!("{} = {}", field((source, place)), field(key))));
        }
    }
    conditions.retain(|it| !it.is_empty());
    let fields = if fields.is_empty() { "1".to_owned() } else { fields.join(", ") };
    let conditions = match &conditions[..] {
        [] => String::new(),
        [only] => format!(" WHERE {only}"),
        all => format!(" WHERE ({}\n)", all.join("\n) AND (")),
    };
    format!("SELECT {fields} FROM {}{conditions}", from.join(", "))
}
