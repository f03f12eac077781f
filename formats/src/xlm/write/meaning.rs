//! An operation in xLM's terms.

use braid_schema::{
    ColumnId, Dataset, DatasetKind, Expr, JoinKind, Matching, Measure, Operation, Operator, SetOperator, SortKey,
    Target,
};

use super::{Parameter, Writer};
use crate::xlm::{expression, word};

impl Writer<'_> {
    /// The operation type, the implementation type and the parameters, if xLM can say what the operation does.
    pub(super) fn meaning(&self, operation: &Operation) -> Option<(&'static str, String, Vec<Parameter>)> {
        let when = |holds: bool, word: &str| if holds { word.to_owned() } else { String::new() };
        Some(match operation {
            Operation::Source { dataset: it, .. } => (
                if it.kind == DatasetKind::File { "FileInput" } else { "TableInput" },
                String::new(),
                vec![dataset("dataset", it)],
            ),
            Operation::Target(target) => {
                let optype = if target.dataset.kind == DatasetKind::File { "FileOutput" } else { "TableOutput" };
                (optype, word(target.mode), self.target(target))
            }
            Operation::Filter { condition } => ("Filter", String::new(), self.condition("filter_cond", condition)),
            Operation::Derive { assignments, drops } => {
                let renames =
                    assignments.iter().all(|it| it.value.as_column().is_some_and(|from| drops.contains(&from)));
                let values =
                    assignments.iter().map(|it| assign("attribute", self.name(it.column), self.spell(&it.value)));
                (if renames { "Rename" } else { "AttributeAddition" }, String::new(), values.collect())
            }
            Operation::Project { columns } => ("Project", String::new(), vec![self.list("project", columns)]),
            Operation::Join { kind, condition, sorted } => {
                let (optype, form) = match kind {
                    JoinKind::Inner => ("Join", String::new()),
                    JoinKind::Left => ("LeftOuterJoin", when(*sorted, "LeftOuter")),
                    JoinKind::Right => ("RightOuterJoin", String::new()),
                    JoinKind::Full => ("FullOuterJoin", String::new()),
                    JoinKind::Semi | JoinKind::Anti => ("Join", word(kind)),
                };
                (optype, form + &when(*sorted, "Merge"), self.condition("join_cond", condition))
            }
            Operation::Lookup { matching: Matching::Exists(_) | Matching::Any(_), .. } => return None,
            Operation::Lookup { condition, matching, required } => (
                if *required { "Join" } else { "LeftOuterJoin" },
                format!("lookup_{}", word(matching)),
                self.condition("join_cond", condition),
            ),
            Operation::Aggregate { keys, measures, grouping_sets, sorted } => {
                if !grouping_sets.is_empty() || measures.iter().any(|it| it.filter.is_some() || !it.order.is_empty()) {
                    return None;
                }
                let mut parameters = vec![self.list("group_attr", keys)];
                parameters.extend(measures.iter().map(|it| self.measure(it)));
                ("Grouper", when(*sorted, "sorted"), parameters)
            }
            Operation::Distinct { keys, sorted } => {
                ("Distinct", when(*sorted, "sorted"), vec![self.list("distinct_attr", keys)])
            }
            Operation::Sort { keys } => ("Sort", String::new(), keys.iter().map(|key| self.order(key)).collect()),
            Operation::Limit { count, offset } => {
                let parts = [("limit", count), ("offset", offset)].into_iter();
                (
                    "TopK",
                    String::new(),
                    parts.filter_map(|(kind, it)| Some(setting(kind, self.spell(it.as_ref()?)))).collect(),
                )
            }
            Operation::Union { operator: SetOperator::UnionAll, columns } => {
                let columns = columns.iter().map(|made| {
                    let from: Vec<_> =
                        made.from.iter().map(|it| self.spell(&it.map_or(Expr::NULL, Expr::Column))).collect();
                    assign("union_attr", self.name(made.column), from.join(", "))
                });
                ("Union", String::new(), columns.collect())
            }
            Operation::Router { routing, cases } => {
                let condition = |it: &Option<Expr>| it.iter().map(|it| self.spell(it)).collect();
                let cases = cases
                    .iter()
                    .map(|case| ("router_dest".into(), [case.port.clone(), String::new(), condition(&case.condition)]));
                ("Router", word(routing), cases.collect())
            }
            Operation::Pass { effect } => ("Dummy", word(effect), Vec::new()),
            Operation::Opaque(opaque) => {
                let settings = opaque.settings.iter().map(|(name, value)| setting(name, value.clone()));
                let reads = opaque.reads.iter().map(|it| dataset("reads", it));
                let writes = opaque.writes.iter().map(|it| dataset("writes", it));
                ("UserDefinedFunction", String::new(), settings.chain(reads).chain(writes).collect())
            }
            _ => return None,
        })
    }

    fn target(&self, target: &Target) -> Vec<Parameter> {
        let mut parameters = vec![dataset("dataset", &target.dataset)];
        for field in &target.fields {
            let kind = if field.insert_only { "insert_field" } else { "target_field" };
            parameters.push(assign(kind, field.name.clone(), self.spell(&field.value)));
        }
        for key in &target.keys {
            parameters.push(("target_key".into(), [key.name.clone(), word(key.operator), self.spell(&key.value)]));
        }
        parameters
    }

    fn measure(&self, measure: &Measure) -> Parameter {
        let arguments: Vec<_> = measure.arguments.iter().map(|it| self.spell(it)).collect();
        let arguments = if arguments.is_empty() { "*".to_owned() } else { arguments.join(", ") };
        let distinct = if measure.distinct { "DISTINCT " } else { "" };
        let call = format!("{}({distinct}{arguments})", expression::function(&measure.function));
        assign("aggregate", self.name(measure.column), call)
    }

    /// A parameter for each conjunct, with the sides of a comparison apart.
    fn condition(&self, kind: &str, condition: &Expr) -> Vec<Parameter> {
        use Operator::{And, Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
        let conjunct = |conjunct: &Expr| match conjunct {
            Expr::Apply {
                operator: operator @ (Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual),
                arguments,
            } => {
                (kind.to_owned(), [self.spell(&arguments[0]), operator.symbol().to_owned(), self.spell(&arguments[1])])
            }
            other => setting(kind, self.spell(other)),
        };
        match condition {
            Expr::Apply { operator: And, arguments } => arguments.iter().map(conjunct).collect(),
            other => vec![conjunct(other)],
        }
    }

    fn order(&self, key: &SortKey) -> Parameter {
        let (direction, nulls) =
            (if key.descending { "DESC" } else { "ASC" }, if key.nulls_first { " NULLS FIRST" } else { "" });
        setting("order_attr", format!("{} {direction}{nulls}", self.spell(&key.value)))
    }

    fn list(&self, kind: &str, columns: &[ColumnId]) -> Parameter {
        setting(kind, columns.iter().map(|it| self.spell(&Expr::Column(*it))).collect::<Vec<_>>().join(", "))
    }

    fn spell(&self, expr: &Expr) -> String {
        expression::spell(expr, &|column| self.name(column))
    }
}

pub(super) fn setting(kind: &str, value: String) -> Parameter {
    (kind.to_owned(), [String::new(), String::new(), value])
}

fn assign(kind: &str, name: String, value: String) -> Parameter {
    (kind.to_owned(), [name, "=".into(), value])
}

fn dataset(kind: &str, dataset: &Dataset) -> Parameter {
    let sort = format!("{}{}", if dataset.case_sensitive { "exact_" } else { "" }, word(dataset.kind));
    (kind.to_owned(), [dataset.namespace.clone(), sort, dataset.name.clone()])
}
