//! Lookups, connected or called as `:LKP.name(...)`. In their conditions NULL equals NULL.

use std::collections::HashSet;

use braid_schema::{ColumnId, DataType, Expr, Matching, Opaque, Operation, Operator, SortKey};

use super::dataset::{self, LOOKUP_FILE, name_or};
use super::ports::default;
use super::sort::folded;
use super::{Habit, habit, sql};
use crate::canvas::expression::logic::is_constant;
use crate::canvas::expression::{choose, is_null, mentions};
use crate::canvas::{Outcome, Rows, Unsupported};
use crate::informatica::element::contains;
use crate::informatica::expression::{self, GRAMMAR, Host, Kind, Value};
use crate::informatica::mapping::{Mapping, Step};
use crate::informatica::tool::{Lowering, tentatively};
use crate::sql::guess_tables;

pub(super) fn connected(lowering: &mut Lowering<'_>, step: &mut Step<'_>) -> Outcome {
    let node = step.node;
    let inputs: Vec<_> = (0..node.ports.len()).map(|place| step.expr(place)).collect();
    let is_dynamic = node.says("Dynamic Lookup Cache", "YES");
    let is_wanted = |place: &usize| node.ports[*place].is_linked || is_dynamic && node.ports[*place].has("OUTPUT");
    let wanted: Vec<_> = (0..node.ports.len()).filter(|it| node.ports[*it].has("LOOKUP")).filter(is_wanted).collect();
    look_up(lowering, step, &inputs, &wanted)?;
    if is_dynamic {
        super::dynamic_cache::update(lowering, step, &wanted)?;
    }
    Ok(())
}

/// Adds the lookup to the current rows, and gives the column of its return port. The arguments go to its inputs.
pub(super) fn unconnected(
    lowering: &mut Lowering<'_>,
    mapping: &Mapping<'_>,
    index: usize,
    arguments: &[Expr],
) -> Option<ColumnId> {
    let mut step = Step::of(mapping, index);
    let node = step.node;
    let places = node.with_role("INPUT");
    let result = node.ports.iter().position(|port| port.has("RETURN") && port.has("LOOKUP"))?;
    if places.len() != arguments.len() || !node.is("Lookup Procedure") {
        return None;
    }
    let mut inputs = vec![Expr::NULL; node.ports.len()];
    for (place, argument) in places.into_iter().zip(arguments) {
        let filled =
            default(lowering, &mut step, place).map(|it| Expr::function("coalesce", vec![argument.clone(), it]));
        inputs[place] = filled.unwrap_or_else(|| argument.clone());
        if node.setting("Lookup Sql Override").contains('?') {
            step.give(lowering, place, inputs[place].clone());
        }
    }
    lowering.settle();
    Step::on_behalf(lowering, node, |lowering| {
        look_up(lowering, &mut step, &inputs, &[result]).map(|()| lowering.settle())
    })
    .ok()?;
    step.columns[result]
}

/// `inputs` are the values of the input ports, and `wanted` the lookup ports whose columns are needed afterwards.
fn look_up(lowering: &mut Lowering<'_>, step: &mut Step<'_>, inputs: &[Expr], wanted: &[usize]) -> Outcome {
    let (node, code) = (step.node, step.node.setting("Lookup condition"));
    let policy = node.setting("Lookup policy on multiple match");
    let (matching, is_ordered) = match ["first", "last", "all", "error"].into_iter().find(|it| contains(policy, it)) {
        Some("first") => (Matching::First, true),
        Some("last") => (Matching::Last, true),
        Some("all") => (Matching::All, false),
        Some("error") => (Matching::Single, false),
        _ => (Matching::First, false),
    };
    if GRAMMAR.tokens(code).next().is_none() {
        return Err("it has no condition".into());
    }
    // The cache is sorted by the ports of the condition, and then by the others.
    let compared = GRAMMAR.tokens(code).filter_map(|it| node.port(it)).filter(|&it| node.ports[it].has("LOOKUP"));
    let mut seen = HashSet::new();
    let cached: Vec<_> = compared.chain(wanted.iter().copied()).filter(|place| seen.insert(*place)).collect();
    let defaults: Vec<_> = wanted
        .iter()
        .filter_map(|&it| Some((it, default(lowering, step, it).filter(|it| *it != Expr::NULL)?)))
        .collect();
    let mut side = Rows::default();
    let found = lowering.on(&mut side, |lowering| {
        let has_order = read(lowering, step, &cached);
        if is_ordered && !has_order {
            let key = |&place: &usize| SortKey { value: step.expr(place), descending: false, nulls_first: false };
            lowering.then(Operation::Sort { keys: cached.iter().map(key).collect() });
        }
        let found = (!defaults.is_empty()).then(|| lowering.add("is_found", Expr::TRUE, Some(DataType::Boolean)));
        lowering.settle();
        found
    });
    let mut condition =
        expression::evaluate(&mut Compared { lowering, step, inputs }, code).map_or(Expr::TRUE, Value::truth);
    let folds = !node.says("Source Type", "Database") && node.says("Case Sensitive String Comparison", "NO");
    let mut parts: Vec<_> = condition.conjuncts().into_iter().cloned().collect();
    for part in &mut parts {
        let Expr::Apply { operator, arguments } = part else { continue };
        if *operator == Operator::Equal && !arguments.iter().any(is_constant) {
            *operator = Operator::NotDistinct;
        }
        if folds && arguments.iter().any(|it| folded(lowering, it.clone()) != *it) {
            arguments.iter_mut().for_each(|it| *it = Expr::function("lower", vec![it.clone()]));
        }
    }
    condition = Expr::all(parts);
    lowering.then_with(Operation::Lookup { condition, matching, required: false }, side.stream);
    for ((place, default), found) in defaults.into_iter().zip(found.into_iter().cycle()) {
        step.give(lowering, place, choose(is_null(Expr::Column(found)), default, step.expr(place)));
    }
    Ok(())
}

/// Starts the rows that are looked in, and gives some ports their columns. Tells whether the user has ordered them.
/// If they cannot be understood, only they are opaque.
fn read(lowering: &mut Lowering<'_>, step: &mut Step<'_>, ports: &[usize]) -> bool {
    let (node, written) = (step.node, step.node.setting("Lookup Sql Override"));
    if let Err(Unsupported(reason)) = tentatively(lowering, |lowering| try_read(lowering, step, ports)) {
        lowering.warn("OPAQUE_STEP", format!("the rows that it looks in are not understood: {reason}"));
        let (database, text) = (step.mapping.database(lowering, node, ""), lowering.tool.variables.expand(written));
        let mut reads = guess_tables(&text, &database.namespace).0;
        if reads.is_empty() {
            reads.extend(dataset::table(lowering, &database, "", node.setting("Lookup table name")));
        }
        let adds = ports.iter().map(|&place| step.make(lowering, place)).collect();
        let settings = super::opaque::settings(lowering, node);
        lowering.then(Operation::Opaque(Opaque { settings, adds, reads, ..Opaque::default() }));
    }
    mentions(&written.to_lowercase(), "order") && written.trim_end().ends_with("--")
}

fn try_read(lowering: &mut Lowering<'_>, step: &mut Step<'_>, ports: &[usize]) -> Outcome {
    let (node, table) = (step.node, step.node.setting("Lookup table name"));
    if node.says("Source Type", "Source Qualifier") {
        return from_pipeline(lowering, step, ports);
    }
    let database = step.mapping.database(lowering, node, "");
    let is_file = node.says("Source Type", "Flat File");
    let filter = lowering.tool.variables.expand(sql::condition(node.setting("Lookup Source Filter")));
    let query = match sql::text(lowering, node.setting("Lookup Sql Override"))? {
        _ if is_file => None,
        // Users also write a query in brackets in place of the table's name.
        None if !filter.is_empty() || table.starts_with('(') => {
            let filter = if filter.is_empty() { String::new() } else { format!(" WHERE {filter}") };
            let names: Vec<_> = ports.iter().map(|&place| sql::quoted(node.ports[place].name)).collect();
            Some(format!("SELECT {} FROM {}{filter}", names.join(", "), lowering.tool.variables.expand(table)))
        }
        query => query,
    };
    let Some(query) = query else {
        let dataset = match is_file {
            true => LOOKUP_FILE.file(lowering, node, name_or(node, "Lookup table name")),
            false => dataset::table(lowering, &database, "", table)?,
        };
        let columns = ports.iter().map(|&place| step.make(lowering, place)).collect();
        lowering.then(Operation::Source { dataset, columns });
        if is_file {
            LOOKUP_FILE.describe(lowering, node);
        }
        return Ok(());
    };
    let (query, parameters) = sql::bind_ports(step, &query)?;
    lowering.rows = sql::query(lowering, &database, &query, &parameters)?;
    // The service orders the rows by the ports' names, so a query that runs gives its columns those names.
    for &place in ports {
        let name = node.ports[place].name;
        if lowering.rows.may_have(name) {
            step.columns[place] = Some(lowering.column(name));
            continue;
        }
        lowering
            .warn("UNKNOWN_FIELD", format!("its query has no column \"{name}\", so the port is taken by its place"));
        let slot = lowering.rows.slots.get(ports.iter().filter(|other| **other < place).count());
        let reads = slot.map(|slot| Expr::Column(slot.column)).into_iter().collect();
        step.give(lowering, place, Expr::Unknown { text: name.to_owned(), reads });
    }
    Ok(())
}

/// The rows of a source qualifier in the same mapping, whose ports have the lookup's names.
fn from_pipeline(lowering: &mut Lowering<'_>, step: &mut Step<'_>, ports: &[usize]) -> Outcome {
    let (node, graph) = (step.node, &step.mapping.graph);
    let index = graph.find(node.setting("Lookup table name")).filter(|&it| habit(&graph.nodes[it]) == Habit::Qualifier);
    let mut qualifier = Step::of(step.mapping, index.ok_or("its source qualifier is not in the mapping")?);
    let (own, first) = (qualifier.node, lowering.builder.flow.steps.len());
    Step::on_behalf(lowering, own, |lowering| {
        let all: Vec<_> = (0..own.ports.len()).collect();
        super::qualifier::with_ports(lowering, &mut qualifier, &all)?;
        qualifier.leave(lowering, first);
        super::post_sql(lowering, &qualifier, qualifier.pipe.stream.iter().map(|it| it.step).collect());
        Outcome::Ok(())
    })?;
    for &place in ports {
        let port = own.port(node.ports[place].name).ok_or("its source qualifier lacks one of its ports")?;
        step.columns[place] = Some(qualifier.column(lowering, port));
    }
    Ok(())
}

/// The names in a lookup's condition.
struct Compared<'c, 's, 'a> {
    lowering: &'c mut Lowering<'a>,
    step: &'c Step<'s>,
    inputs: &'c [Expr],
}

impl<'a> Host<'a> for Compared<'_, '_, 'a> {
    fn lowering(&mut self) -> &mut Lowering<'a> {
        self.lowering
    }

    fn name(&mut self, name: &str) -> Option<Value> {
        let place = self.step.node.port(name)?;
        let is_own = self.step.node.ports[place].has("LOOKUP");
        Some(Value::new(if is_own { self.step.expr(place) } else { self.inputs[place].clone() }, Kind::Unknown))
    }
}
