//! A step's meaning in one line of words, for diffs, search and tests.

use std::fmt;

use super::{ColumnId, EdgeKind, Flow, Matching, Measure, Operation, Routing, SetOperator, SortKey, Step, StepId};
use crate::Expr;

impl Flow {
    /// All that a step does, with columns under their names: `keep rows where amount > 10`.
    pub fn describe(&self, step: StepId) -> String {
        self.step(step).describe(&|column| self.column(column).name.clone())
    }
}

impl Step {
    /// Its operation and its settings, with each column called what `name` calls it.
    pub fn describe(&self, name: &dyn Fn(ColumnId) -> String) -> String {
        let mut text = self.operation.describe(name);
        text.extend(self.settings.iter().map(|(name, value)| format!("; {name} = {value}")));
        if self.disabled { format!("{text} (disabled)") } else { text }
    }
}

/// A line for each step: its number, its inputs and what it does.
impl fmt::Display for Flow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut incoming = vec![Vec::new(); self.steps.len()];
        for edge in &self.edges {
            incoming[edge.to.index()].push(edge);
        }
        for (id, mut edges) in self.step_ids().zip(incoming) {
            edges.sort_by_key(|edge| (!edge.carries_rows(), edge.input, edge.from));
            let inputs = list(edges, |edge| {
                let kind = match edge.kind {
                    EdgeKind::Data => "",
                    EdgeKind::Error => "errors of ",
                    EdgeKind::Control if edge.back => "again after ",
                    EdgeKind::Control => "after ",
                };
                format!("{kind}{}{}", edge.from.0, clause(".", edge.output.as_deref().unwrap_or_default()))
            });
            let inputs = if inputs.is_empty() { inputs } else { format!(" ({inputs})") };
            writeln!(f, "{}{inputs}: {}", id.0, self.describe(id))?;
        }
        Ok(())
    }
}

impl Operation {
    /// All that it does, with each column called what `name` calls it. A call's body is left out.
    pub fn describe(&self, name: &dyn Fn(ColumnId) -> String) -> String {
        let spell = |expr: &Expr| expr.spell(name);
        let names = |columns: &[ColumnId]| list(columns, |column| name(*column));
        let optional = |lead, expr: &Option<Expr>| clause(lead, &list(expr, spell));
        let on_sorted = |sorted: &bool| if *sorted { ", on sorted rows" } else { "" };
        match self {
            Self::Source { dataset, columns } => format!("read {dataset}{}", clause(": ", &names(columns))),
            Self::Values { columns, rows, repeat } => {
                let rows = list(rows, |row| format!("({})", list(row, spell)));
                format!("rows ({}){}{}", names(columns), clause(": ", &rows), optional(", repeated ", repeat))
            }
            Self::Target(target) => {
                let fields = list(&target.fields, |field| {
                    let note = if field.insert_only { " (on insert)" } else { "" };
                    format!("{}{note}", assign(&field.name, &spell(&field.value)))
                });
                let keys =
                    list(&target.keys, |key| format!("{} {} {}", key.name, key.operator.symbol(), spell(&key.value)));
                let parts =
                    [clause(": ", &fields), clause("; where ", &keys), clause("; returning ", &names(&target.returns))];
                format!("{} {}{}", word(target.mode), target.dataset, parts.concat())
            }
            Self::Filter { condition } => format!("keep rows where {}", spell(condition)),
            Self::Derive { assignments, drops } | Self::Expand { assignments, drops } => {
                let verb = if matches!(self, Self::Derive { .. }) { "compute " } else { "expand to rows " };
                let made = list(assignments, |it| assign(&name(it.column), &spell(&it.value)));
                match (made.is_empty(), drops.is_empty()) {
                    (true, false) => format!("drop {}", names(drops)),
                    _ => format!("{verb}{made}{}", clause("; drop ", &names(drops))),
                }
            }
            Self::Project { columns } => format!("keep columns {}", names(columns)),
            Self::Join { kind, condition, sorted } => {
                format!("{} join on {}{}", word(kind), spell(condition), on_sorted(sorted))
            }
            Self::Lookup { condition, matching, required } => {
                let what = match matching {
                    Matching::Exists(column) => format!("{} = exists", name(*column)),
                    Matching::Any(column) => format!("{} = any", name(*column)),
                    other => word(other),
                };
                format!("look up {what} where {}{}", spell(condition), if *required { ", dropping misses" } else { "" })
            }
            Self::Aggregate { keys, measures, grouping_sets, sorted } => {
                let sets = list(grouping_sets, |set| format!("({})", names(set)));
                let measures = list(measures, |it| measure(it, name));
                let parts = [clause(" ", &measures), clause(" by ", &names(keys)), clause(" in sets ", &sets)];
                format!("aggregate{}{}", parts.concat(), on_sorted(sorted))
            }
            Self::Window { functions } => {
                let functions = list(functions, |function| {
                    let partition = clause(" per ", &list(&function.partition, spell));
                    let frame = clause(" ", function.frame.as_deref().unwrap_or_default());
                    let arrival = if function.sorted { " in order of arrival" } else { "" };
                    format!("{}{partition}{frame}{arrival}", measure(&function.measure, name))
                });
                format!("window {functions}")
            }
            Self::Distinct { keys, sorted } => format!("distinct{}{}", clause(" by ", &names(keys)), on_sorted(sorted)),
            Self::Sort { keys } => format!("sort by {}", order(keys, name)),
            Self::Limit { count, offset } => format!("limit{}{}", optional(" ", count), optional(" skipping ", offset)),
            Self::Union { operator, columns } => {
                let verb = match operator {
                    SetOperator::UnionAll => "union",
                    SetOperator::Intersect => "intersect",
                    SetOperator::IntersectAll => "intersect all",
                    SetOperator::Except => "except",
                    SetOperator::ExceptAll => "except all",
                };
                let columns = list(columns, |made| {
                    let from: Vec<_> = made.from.iter().map(|it| it.map_or("NULL".to_owned(), name)).collect();
                    let own = name(made.column);
                    if from.iter().all(|it| *it == own) { own } else { format!("{own} = {}", from.join(" | ")) }
                });
                format!("{verb}{}", clause(" ", &columns))
            }
            Self::Router { routing: Routing::RoundRobin, cases } => {
                format!("deal rows out to {}", list(cases, |it| it.port.clone()))
            }
            Self::Router { routing, cases } => {
                let cases = list(cases, |case| match &case.condition {
                    Some(condition) => format!("{} if {}", case.port, spell(condition)),
                    None => format!("{} otherwise", case.port),
                });
                format!("route to {} of: {cases}", word(routing))
            }
            Self::Call(call) => {
                let parts = [
                    clause(" with ", &list(&call.arguments, |(key, value)| format!("{key} = {}", spell(value)))),
                    clause("; passing ", &list(&call.inputs, |it| assign(&it.name, &name(it.column)))),
                    clause("; getting ", &list(&call.outputs, |it| assign(&name(it.column), &it.name))),
                    clause("; drop ", &names(&call.drops)),
                ];
                format!("call {}{}{}", call.callee, if call.missing { " (missing)" } else { "" }, parts.concat())
            }
            Self::Pass { effect: super::SideEffect::None } => "do nothing".to_owned(),
            Self::Pass { effect } => word(effect),
            Self::Opaque(opaque) => {
                let parts = [
                    clause("; reads ", &list(&opaque.reads, ToString::to_string)),
                    clause("; writes ", &list(&opaque.writes, ToString::to_string)),
                    clause("; uses ", &names(&opaque.uses)),
                    clause("; adds ", &names(&opaque.adds)),
                    clause("; settings ", &list(&opaque.settings, |(key, value)| format!("{key} = {value:?}"))),
                ];
                format!("opaque{}", parts.concat())
            }
        }
    }
}

fn measure(measure: &Measure, name: &dyn Fn(ColumnId) -> String) -> String {
    format!(
        "{} = {}({}{}){}{}",
        name(measure.column),
        measure.function,
        if measure.distinct { "DISTINCT " } else { "" },
        list(&measure.arguments, |argument| argument.spell(name)),
        clause(" where ", &list(&measure.filter, |filter| filter.spell(name))),
        clause(" ordered by ", &order(&measure.order, name)),
    )
}

fn order(keys: &[SortKey], name: &dyn Fn(ColumnId) -> String) -> String {
    list(keys, |key| {
        let direction = if key.descending { " DESC" } else { "" };
        format!("{}{direction}{}", key.value.spell(name), if key.nulls_first { " NULLS FIRST" } else { "" })
    })
}

fn assign(name: &str, value: &str) -> String {
    if name == value { name.to_owned() } else { format!("{name} = {value}") }
}

fn list<T>(items: impl IntoIterator<Item = T>, spell: impl FnMut(T) -> String) -> String {
    items.into_iter().map(spell).collect::<Vec<_>>().join(", ")
}

/// The text after its lead, or nothing if there is no text.
fn clause(lead: &str, text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("{lead}{text}") }
}

/// The name of a one-word enum variant.
fn word(variant: impl fmt::Debug) -> String {
    format!("{variant:?}").to_lowercase()
}
