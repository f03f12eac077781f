//! The evidence for what a step is for. Each test would rather miss a step than give it a purpose that it has not.

use std::collections::HashSet;

use braid_schema::{ColumnId, Expr, JoinKind, Matching, Operation, Operator, StepId, Target, WriteMode};

use super::{Facts, names};

/// How many other columns an update may set beside the one that ends a version, such as the time and the batch.
const MAX_AUDIT_COLUMNS: usize = 2;

impl Facts<'_> {
    pub(super) fn keeps_versions(&self, target: &Target) -> bool {
        let inserts = match target.mode {
            WriteMode::Upsert => true,
            WriteMode::Update => self.appended.contains(&self.number(&target.dataset)),
            _ => false,
        };
        if !inserts || !target.dataset.is_stored() {
            return false;
        }
        let is_bound_by = |operators: [Operator; 2]| target.keys.iter().any(|key| operators.contains(&key.operator));
        let finds_by_validity = is_bound_by([Operator::Less, Operator::LessOrEqual])
            && is_bound_by([Operator::Greater, Operator::GreaterOrEqual]);
        if finds_by_validity && target.mode == WriteMode::Upsert {
            return true;
        }
        let changed = || target.fields.iter().filter(|field| !field.insert_only).map(|field| &*field.name);
        let [validities, dates, flags, starts] =
            [names::ends_validity, names::is_end_date, names::marks_current, names::is_start]
                .map(|test| changed().filter(|name| test(name)).count());
        let others = changed().count().saturating_sub(validities + dates + flags);
        // Contracts and promotions have end dates too, so one of those alone needs a second sign.
        let finds_open_row =
            target.keys.iter().any(|key| names::is_end_date(&key.name) || names::marks_current(&key.name));
        let ends_by_date = dates > 0 && others == 0 && (finds_open_row || names::is_dimension(&target.dataset));
        let only_closes = validities + flags > 0 && starts == 0 && others <= MAX_AUDIT_COLUMNS;
        !names::is_log(&target.dataset) && (ends_by_date || only_closes || (validities + dates > 0 && flags > 0))
    }

    pub(super) fn gives_surrogate_key(&self, id: StepId) -> bool {
        let (condition, ports) = match &self.flow.step(id).operation {
            // It adds the row if it is new, changes none, and gives its key either way.
            Operation::Target(target) => {
                let only_adds = target.fields.iter().all(|field| field.insert_only);
                return target.mode == WriteMode::Upsert && only_adds && !target.returns.is_empty();
            }
            Operation::Lookup { matching: Matching::Exists(_) | Matching::Any(_), .. } => return false,
            Operation::Join { kind: JoinKind::Inner, condition, .. } => (condition, 0..2),
            Operation::Lookup { condition, .. } | Operation::Join { kind: JoinKind::Left, condition, .. } => {
                (condition, 1..2)
            }
            _ => return false,
        };
        let joined: HashSet<_> = condition.columns().filter_map(|it| Some(self.roots.get(&it)?.1)).collect();
        let is_tested = |column: &ColumnId| joined.contains(column) || self.correlated.contains(column);
        // The first input is usually the rows themselves, whose own key is looked up by nobody.
        let tables =
            ports.filter_map(|port| self.reference(id, port).filter(|it| port == 1 || names::is_dimension(it.0)));
        tables.filter(|(table, _)| !self.is_loaded(table)).any(|(table, columns)| {
            let keys = || columns.iter().filter(|it| names::is_surrogate_key(&self.flow.column(**it).name, table));
            columns.iter().any(is_tested) && !keys().any(is_tested) && keys().any(|key| self.delivered.contains(key))
        })
    }

    /// Orders and customers may differ in their country, and neither is the other's earlier state. So unless the flow
    /// loads one of the tables, it takes several such columns, a hash, or tables whose names are alike.
    pub(super) fn compares_versions(&self, operation: &Operation) -> bool {
        if matches!(operation, Operation::Target(_) | Operation::Aggregate { .. } | Operation::Window { .. }) {
            return false;
        }
        let pairs = operation.subexpressions().filter_map(unequal).filter_map(|(a, b)| self.root(a).zip(self.root(b)));
        let mut differing = HashSet::new();
        pairs.filter(|(one, other)| self.number(one.0) != self.number(other.0)).any(
            |((table, column), (other, its))| {
                let name = &self.flow.column(column).name;
                let is_same = name.eq_ignore_ascii_case(&self.flow.column(its).name);
                differing.extend(is_same.then(|| name.to_lowercase()));
                let is_telling = differing.len() > 1 || names::is_hash(name) || names::are_alike(table, other);
                self.is_loaded(table) || self.is_loaded(other) || (is_same && is_telling)
            },
        )
    }

    /// Whether it is a filter that compares a row's number in its group in one of these ways.
    pub(super) fn cuts_groups(&self, operation: &Operation, tests: [(Operator, u8); 3]) -> bool {
        let Operation::Filter { condition } = operation else { return false };
        let is_number = |it: &Expr| it.as_column().is_some_and(|column| self.row_numbers.contains(&column));
        condition.conjuncts().into_iter().any(|part| {
            let Expr::Apply { operator, arguments } = part else { return false };
            let [left, right] = &arguments[..] else { return false };
            let is_symmetric = matches!(operator, Operator::Equal | Operator::NotEqual);
            let (number, bound) = if is_symmetric && is_number(right) { (right, left) } else { (left, right) };
            is_number(number) && tests.iter().any(|(test, limit)| test == operator && *bound == Expr::number(limit))
        })
    }
}

/// The two sides of a test that they differ.
fn unequal(expr: &Expr) -> Option<(&Expr, &Expr)> {
    let sides = match expr {
        Expr::Apply { operator: Operator::NotEqual, arguments } => arguments,
        Expr::Apply { operator: Operator::Not, arguments } => match arguments.first()? {
            Expr::Apply { operator: Operator::Equal | Operator::NotDistinct, arguments } => arguments,
            _ => return None,
        },
        _ => return None,
    };
    Some((sides.first()?, sides.get(1)?))
}
