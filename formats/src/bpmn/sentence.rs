//! What a step does, in a few plain words.

use std::collections::HashSet;

use braid_schema::{
    Assignment, ColumnId, Dataset, DatasetKind, EdgeKind, Expr, JoinKind, Matching, Measure, Operation, Operator,
    Routing, SetOperator, SideEffect, SortKey, Step, StepId, Target, WriteMode,
};

use super::label::{Labels, dataset_name, is_variable};
use super::text::{file_name, tidy};

/// The most columns named in one label.
const MAX_NAMED: usize = 4;
/// A longer name of a dataset would crowd out the rest of a label.
const MAX_SUBJECT_BYTES: usize = 24;

/// By the end of a step's type.
const CHORES: [(&str, &str); 5] = [
    ("Connection", "Open a connection"),
    ("Close", "Close a connection"),
    ("Commit", "Commit the transaction"),
    ("Rollback", "Roll the transaction back"),
    ("LibraryLoad", "Load a library"),
];

impl Labels<'_> {
    /// What a step does.
    pub(super) fn sentence(&self, id: StepId) -> String {
        tidy(&self.whole_sentence(id))
    }

    fn whole_sentence(&self, id: StepId) -> String {
        let step = self.flow.step(id);
        match &step.operation {
            Operation::Source { dataset, .. } if dataset.kind == DatasetKind::Port => {
                "Take rows from the caller".into()
            }
            Operation::Source { dataset, .. } => format!("Read {}", dataset_name(dataset)),
            Operation::Values { columns, .. } if columns.is_empty() => "Generate rows".into(),
            Operation::Values { columns, .. } => format!("Generate {}", self.names(columns.iter().copied())),
            Operation::Target(target) => write(target),
            Operation::Filter { condition } => format!("Keep {} where {}", self.subject(id), self.phrase(condition)),
            Operation::Derive { assignments, drops } => self.derive(assignments, drops),
            Operation::Expand { assignments, .. } => {
                format!("Expand into rows of {}", self.names(assignments.iter().map(|it| it.column)))
            }
            Operation::Project { columns } => format!("Keep {}", self.names(columns.iter().copied())),
            Operation::Join { kind, condition, .. } => self.join(id, *kind, condition),
            Operation::Lookup { condition, matching, .. } => self.lookup(id, *matching, condition),
            Operation::Aggregate { keys, measures, .. } => {
                let (groups, made) =
                    (self.names(keys.iter().copied()), listed(measures.iter().map(|it| self.measure(it))));
                match (keys.is_empty(), measures.is_empty()) {
                    (true, _) => format!("Compute {made} over all rows"),
                    (_, true) => format!("Group by {groups}"),
                    _ => format!("Compute {made} for each {groups}"),
                }
            }
            Operation::Window { functions } if functions.iter().all(|it| it.measure.function == "row_number") => {
                format!("Number the rows as {}", self.names(functions.iter().map(|it| it.measure.column)))
            }
            Operation::Window { functions } => {
                format!("Compute {} across rows", listed(functions.iter().map(|it| self.measure(&it.measure))))
            }
            Operation::Distinct { keys, .. } if keys.is_empty() => "Remove duplicate rows".into(),
            Operation::Distinct { keys, .. } => format!("Keep one row for each {}", self.names(keys.iter().copied())),
            Operation::Sort { keys } if keys.iter().all(|key| matches!(key.value, Expr::Unknown { .. })) => {
                "Sort rows".into()
            }
            Operation::Sort { keys } => {
                let key = |it: &SortKey| self.spell(&it.value) + if it.descending { " (descending)" } else { "" };
                format!("Sort by {}", listed(keys.iter().map(key)))
            }
            Operation::Limit { count, offset } => match (count, offset) {
                (Some(count), None) if *count == Expr::number(1) => "Keep the first row".into(),
                (Some(count), None) => format!("Keep the first {} rows", self.spell(count)),
                (Some(count), Some(offset)) => format!("Skip {} rows, keep {}", self.spell(offset), self.spell(count)),
                (None, Some(offset)) => format!("Skip the first {} rows", self.spell(offset)),
                (None, None) => "Keep all rows".into(),
            },
            Operation::Union { operator, .. } => match operator {
                SetOperator::UnionAll => "Combine rows".into(),
                SetOperator::Intersect | SetOperator::IntersectAll => "Keep rows that are in every input".into(),
                SetOperator::Except | SetOperator::ExceptAll => match self.sides(id) {
                    [first, Some(second)] if self.topology.inputs(id).len() == 2 => {
                        format!("Keep {} that are not among {second}", first.unwrap_or("rows".into()))
                    }
                    [first, _] => {
                        format!("Keep {} that are in no other input", first.unwrap_or("the first input's rows".into()))
                    }
                },
            },
            Operation::Router { routing: Routing::RoundRobin, .. } => "Deal rows out in turn".into(),
            Operation::Router { .. } => "Route rows".into(),
            Operation::Call(call) => {
                format!("Run {}", call.callee.split_once('#').map_or(file_name(&call.callee), |(_, part)| part))
            }
            Operation::Pass { effect } => match effect {
                SideEffect::None if self.topology.outgoing(id).iter().any(|edge| edge.kind == EdgeKind::Error) => {
                    "Check rows".into()
                }
                SideEffect::None if !self.topology.inputs(id).is_empty() => "Pass rows on".into(),
                SideEffect::None => chore(step).unwrap_or("Do nothing").into(),
                SideEffect::Start => "Start".into(),
                SideEffect::Log => "Write to the log".into(),
                SideEffect::Wait => "Wait".into(),
                SideEffect::Abort => "Stop with an error".into(),
                SideEffect::Notify => "Send a message".into(),
            },
            Operation::Opaque(_) => {
                step.vendor_type.clone().filter(|it| !it.trim().is_empty()).unwrap_or("Unknown step".into())
            }
        }
    }

    fn derive(&self, assignments: &[Assignment], drops: &[ColumnId]) -> String {
        let is_rename = |it: &Assignment| it.value.as_column().is_some_and(|old| drops.contains(&old));
        let made = self.names(assignments.iter().map(|it| it.column));
        match assignments {
            [] if drops.is_empty() => "Pass rows on".into(),
            [] => format!("Drop {}", self.names(drops.iter().copied())),
            [only] if is_rename(only) && self.spell(&only.value) != made => {
                format!("Rename {} to {made}", self.spell(&only.value))
            }
            all if all.iter().all(|it| it.value.as_column().is_some()) => format!("Name columns {made}"),
            _ => format!("Compute {made}"),
        }
    }

    fn join(&self, id: StepId, kind: JoinKind, condition: &Expr) -> String {
        let [first, second] = self.sides(id);
        let verb = match kind {
            JoinKind::Inner if *condition == Expr::TRUE => return "Pair every row with every other".into(),
            JoinKind::Inner => "Join".to_owned(),
            JoinKind::Full => "Full join".to_owned(),
            JoinKind::Left => {
                format!("Left join{}", second.map(|it| format!(" with {it}")).unwrap_or_default())
            }
            JoinKind::Right => {
                format!("Right join{}", second.map(|it| format!(" with {it}")).unwrap_or_default())
            }
            JoinKind::Semi | JoinKind::Anti => format!(
                "Keep {} {} a match{}",
                first.unwrap_or("rows".into()),
                if kind == JoinKind::Semi { "with" } else { "without" },
                second.map(|it| format!(" among {it}")).unwrap_or_default()
            ),
        };
        format!("{verb}{}", self.keys(" on ", condition))
    }

    fn lookup(&self, id: StepId, matching: Matching, condition: &Expr) -> String {
        let verb = if matches!(matching, Matching::Exists(_) | Matching::Any(_)) { "Check for" } else { "Look up" };
        let what = self.topology.inputs(id).get(1).and_then(|edge| {
            let table = &self.flow.step(edge.from).operation;
            match (table.datasets_read().first().or(self.subjects[edge.from.index()]), table.writes()) {
                (Some(dataset), _) => Some(dataset_name(dataset)),
                (_, made) => (!made.is_empty()).then(|| self.names(made.into_iter())),
            }
        });
        let what = what.unwrap_or("matching rows".into());
        if matching == Matching::All && *condition == Expr::TRUE {
            return format!("Read {what} for each row");
        }
        format!("{verb} {what}{}", self.keys(" by ", condition))
    }

    /// What to call the rows that a step gives: `orders`, `dim_store rows`, or just `rows`.
    fn subject(&self, id: StepId) -> String {
        let name = |dataset: &Dataset| match dataset.kind {
            DatasetKind::File => file_name(&dataset.name).split('.').next().map(tidy),
            _ => dataset.name_parts().last().map(|name| tidy(name)),
        };
        let is_plural = |name: &str| name.ends_with('s') && !["ss", "us", "is"].iter().any(|end| name.ends_with(end));
        match self.subjects[id.index()].and_then(name).filter(|name| (1..=MAX_SUBJECT_BYTES).contains(&name.len())) {
            Some(name) if is_plural(&name.to_lowercase()) => name,
            Some(name) => format!("{name} rows"),
            None => "rows".to_owned(),
        }
    }

    /// What to call the rows on the first two inputs, where that tells them apart.
    fn sides(&self, id: StepId) -> [Option<String>; 2] {
        let side = |port: usize| Some(self.subject(self.topology.inputs(id).get(port)?.from)).filter(|it| it != "rows");
        let [first, second] = [side(0), side(1)];
        if first == second { [None, None] } else { [first, second] }
    }

    /// A condition after its lead, where `id = id` is just `id`.
    fn keys(&self, lead: &str, condition: &Expr) -> String {
        let key = |part: &Expr| match part {
            Expr::Apply { operator: Operator::Equal | Operator::NotDistinct, arguments } => match &arguments[..] {
                [Expr::Column(a), Expr::Column(b)] if self.name(*a).eq_ignore_ascii_case(&self.name(*b)) => {
                    self.name(*a)
                }
                sides => sides.iter().map(|side| self.spell(side)).collect::<Vec<_>>().join(" = "),
            },
            Expr::Apply { operator: Operator::Or, .. } if part != condition => format!("({})", self.spell(part)),
            _ => self.spell(part),
        };
        let keys: Vec<String> =
            condition.conjuncts().into_iter().filter(|it| !matches!(it, Expr::Unknown { .. })).map(key).collect();
        if keys.is_empty() { String::new() } else { format!("{lead}{}", keys.join(" and ")) }
    }

    fn names(&self, columns: impl Iterator<Item = ColumnId>) -> String {
        let name = |column| Some(self.name(column)).filter(|name| name != "*").unwrap_or("all columns".into());
        let mut seen = HashSet::new();
        let names: Vec<String> = columns.map(name).filter(|name| seen.insert(name.clone())).collect();
        if names.is_empty() { "no columns".into() } else { listed(names.into_iter()) }
    }

    /// Its column's name, unless that is only the function's.
    fn measure(&self, measure: &Measure) -> String {
        let name = self.name(measure.column);
        if name != measure.function || measure.arguments.is_empty() {
            return name;
        }
        let lead = if measure.distinct { "distinct " } else { "" };
        format!("{name} of {lead}{}", listed(measure.arguments.iter().map(|argument| self.spell(argument))))
    }
}

/// What a step does that touches no data, and so does nothing in the model. Its type tells, as `tMysqlCommit` does.
pub(super) fn chore(step: &Step) -> Option<&'static str> {
    let vendor_type = step.vendor_type.as_deref()?;
    CHORES.iter().find(|(ending, _)| vendor_type.ends_with(ending)).map(|(_, sentence)| *sentence)
}

fn write(target: &Target) -> String {
    let verb = match (target.dataset.kind, target.mode) {
        (DatasetKind::Port, _) => return "Hand rows to the caller".into(),
        (DatasetKind::Variable, _) => "Set",
        (_, WriteMode::Replace) if matches!(&target.fields[..], [only] if is_variable(&target.dataset, &only.name)) => {
            "Set"
        }
        (DatasetKind::View, WriteMode::Replace) => "Define view",
        (_, WriteMode::Append) => "Add rows to",
        (_, WriteMode::Replace) => "Replace the contents of",
        _ if target.only_adds_new_rows() => "Add new rows to",
        (_, WriteMode::Upsert) => "Insert or update",
        (_, WriteMode::Update) => "Update",
        (_, WriteMode::Delete) => "Delete rows from",
    };
    format!("{verb} {}", dataset_name(&target.dataset))
}

fn listed(items: impl ExactSizeIterator<Item = String>) -> String {
    let count = items.len();
    let named = if count > MAX_NAMED { MAX_NAMED - 1 } else { count };
    let mut items: Vec<String> = items.take(named).collect();
    items.extend((count > named).then(|| format!("{} more", count - named)));
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

#[cfg(test)]
mod tests {
    use braid_schema::Flow;

    use super::*;

    #[test]
    fn a_step_that_only_tends_a_connection_says_so() {
        let step = |vendor_type: &str| Step {
            vendor_type: Some(vendor_type.into()),
            ..Step::new("", Operation::Pass { effect: SideEffect::None })
        };
        let flow =
            Flow { steps: ["tMysqlConnection", "tDBCommit", "tFTPClose", "Dummy"].map(step).into(), ..Flow::default() };
        let topology = flow.topology();
        let labels = Labels::new(&flow, &topology);
        let sentences: Vec<_> = flow.step_ids().map(|id| labels.sentence(id)).collect();
        assert_eq!(sentences, ["Open a connection", "Commit the transaction", "Close a connection", "Do nothing"]);
    }
}
