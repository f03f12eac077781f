//! Values that a query builds of named parts: structs, objects, whole rows, and arrays of those. A field of one is
//! computed beside it wherever it goes, so that the field's lineage is its own.

use std::collections::HashMap;
use std::rc::Rc;

use braid_schema::{
    Assignment, Branch, Column, ColumnId, DataType, Expr, Literal, Measure, Operation, UnionColumn, WindowFunction,
};
use sqlparser::ast::Ident;

use super::deferred::Work;
use super::{Lowering, unknown};
use crate::sql::name::{Name, among, same};

/// The type of a temporary table's column that holds such a value. Its parts are not told apart there.
const RECORD: &str = "RECORD";
/// These take names and values in turn.
const OBJECTS: &str = "named_struct object_construct object_construct_keep_null json_build_object jsonb_build_object";
/// The result of these has the fields of their first argument, or of its elements.
const KEEP_FIRST: &str = "unnest explode explode_outer element array_agg list collect_list any_value first last \
    first_value last_value lag lead max_by min_by arg_max arg_min";
/// The result of these has the fields of any argument.
const KEEP_ALL: &str = "array list_value coalesce array_concat";
/// Through how many steps and functions a value is followed back.
const MAX_DEPTH: usize = 200;

type Names = Rc<[String]>;

/// What has been worked out about columns.
#[derive(Default)]
pub(super) struct Records {
    names: HashMap<ColumnId, Option<Names>>,
    parts: HashMap<(ColumnId, usize), Option<Expr>>,
}

pub(super) fn record(fields: impl IntoIterator<Item = (String, Expr)>) -> Expr {
    let named = |(name, value)| Expr::pure_function("named", vec![Expr::text(name), value]);
    Expr::pure_function("row", fields.into_iter().map(named).collect())
}

pub(super) fn record_of(columns: &[(String, ColumnId)]) -> Expr {
    record(columns.iter().map(|(name, column)| (name.clone(), Expr::Column(*column))))
}

impl Lowering<'_, '_> {
    /// The value at the end of a path of fields.
    pub(super) fn fields(&mut self, mut value: Expr, path: &[Ident]) -> Expr {
        for (depth, name) in path.iter().enumerate() {
            let rest = || Expr::text(Name(path[depth..].to_vec()).to_string());
            let Some(names) = self.field_names(&value, 0) else {
                return Expr::pure_function("field", vec![value, rest()]);
            };
            let find = |wanted: &str| names.iter().position(|it| same(it, wanted));
            value = match find(&name.value).map(|position| self.part(&value, position, 0)) {
                Some(Some(part)) => part,
                None if !names.is_empty() && find(Column::WILDCARD).is_none() => return unknown(name, Vec::new()),
                None if let [wildcard] = value.columns().filter(|it| self.is_wildcard(*it)).collect::<Vec<_>>()[..]
                    && written_fields(&value, self).is_some() =>
                {
                    Expr::Column(self.member(wildcard, &name.value))
                }
                _ => return unknown(name, vec![value]),
            };
        }
        value
    }

    /// Each field of the value, or a wildcard for them.
    pub(super) fn spread(&mut self, value: Expr) -> Vec<(String, Expr)> {
        let names = self.field_names(&value, 0);
        let named = names.iter().flat_map(|names| names.iter().enumerate());
        let parts: Option<Vec<_>> = named.map(|(at, name)| Some((name.clone(), self.part(&value, at, 0)?))).collect();
        parts.filter(|parts| !parts.is_empty()).unwrap_or_else(|| {
            let all = if names.is_some() { unknown("its fields", vec![value]) } else { all_fields(value) };
            vec![(Column::WILDCARD.to_owned(), all)]
        })
    }

    /// The type that tells the readers of a temporary table that this column has parts.
    pub(super) fn record_type(&mut self, column: ColumnId) -> Option<DataType> {
        self.field_names(&Expr::Column(column), 0).map(|_| DataType::Other(RECORD.to_owned()))
    }

    /// Empty if the value has parts that cannot be told apart.
    fn field_names(&mut self, value: &Expr, depth: usize) -> Option<Names> {
        if let Some(fields) = written_fields(value, self) {
            return Some(fields.into_iter().map(|(name, _)| name).collect());
        }
        let (Expr::Column(column) | Expr::Outer(column)) = *value else {
            return carriers(value).into_iter().find_map(|inner| self.field_names(inner, depth + 1));
        };
        if depth > MAX_DEPTH {
            return None;
        }
        if let Some(known) = self.records.names.get(&column) {
            return known.clone();
        }
        let is_stored =
            matches!(&self.builder.flow.column(column).data_type, Some(DataType::Other(it)) if it == RECORD);
        let names = self.made_of(column).iter().find_map(|inner| self.field_names(inner, depth + 1));
        let names = names.or_else(|| is_stored.then(Names::default));
        self.records.names.insert(column, names.clone());
        names
    }

    /// The values whose fields a column has.
    fn made_of(&self, column: ColumnId) -> Vec<Expr> {
        let of_measure = |it: &Measure| Vec::from_iter(it.arguments.first().filter(|_| keeps_first(it)).cloned());
        for scope in &self.scopes {
            match scope.deferred.pending_work(column) {
                Some(Work::Value(it) | Work::Series(it)) => return vec![it.value.clone()],
                Some(Work::Window(it)) => return of_measure(&it.measure),
                _ => {}
            }
            if let Some(measure) = scope.measures.iter().find(|it| it.column == column) {
                return of_measure(measure);
            }
        }
        let found = self.builder.flow.steps.iter().rev().find_map(|step| match &step.operation {
            Operation::Derive { assignments, .. } | Operation::Expand { assignments, .. } => {
                Some(vec![assignments.iter().find(|it| it.column == column)?.value.clone()])
            }
            Operation::Aggregate { measures, .. } => measures.iter().find(|it| it.column == column).map(of_measure),
            Operation::Window { functions } => {
                functions.iter().map(|it| &it.measure).find(|it| it.column == column).map(of_measure)
            }
            Operation::Union { columns, .. } => {
                let from = &columns.iter().find(|it| it.column == column)?.from;
                Some(from.iter().map(|it| it.map_or(Expr::NULL, Expr::Column)).collect())
            }
            Operation::Values { columns, rows, .. } => {
                let position = columns.iter().position(|it| *it == column)?;
                Some(rows.iter().map(|row| row[position].clone()).collect())
            }
            _ => None,
        });
        found.unwrap_or_default()
    }

    /// The field at a position. Of an array of records it is the array of their fields.
    fn part(&mut self, value: &Expr, position: usize, depth: usize) -> Option<Expr> {
        if let Some(fields) = written_fields(value, self) {
            return fields.into_iter().nth(position).map(|(_, value)| value.clone());
        }
        let mut part = |value| self.part(value, position, depth + 1);
        Some(match value {
            _ if depth > MAX_DEPTH => return None,
            Expr::Literal(Literal::Null) => Expr::NULL,
            Expr::Case { branches, otherwise } => {
                let otherwise = Box::new(part(otherwise)?);
                let branches = branches.iter().map(|it| Some(Branch { when: it.when.clone(), then: part(&it.then)? }));
                Expr::Case { branches: branches.collect::<Option<_>>()?, otherwise }
            }
            Expr::Function { name, arguments, deterministic }
                if among(bare(name), KEEP_FIRST) || among(name, KEEP_ALL) =>
            {
                let mut parts = carriers(value).into_iter().map(part).collect::<Option<Vec<_>>>()?;
                parts.extend_from_slice(&arguments[parts.len()..]);
                Expr::Function { name: name.clone(), arguments: parts, deterministic: *deterministic }
            }
            Expr::Column(column) => self.column_part(*column, position, depth)?,
            Expr::Outer(column) => {
                let part = self.column_part(*column, position, depth)?.as_column()?;
                let level = self.correlations.iter().rfind(|(_, used)| used == column)?.0;
                self.correlations.push((level, part));
                Expr::Outer(part)
            }
            _ => return None,
        })
    }

    fn column_part(&mut self, column: ColumnId, position: usize, depth: usize) -> Option<Expr> {
        if let Some(known) = self.records.parts.get(&(column, position)) {
            return known.clone();
        }
        let values = self.made_of(column);
        let parts: Option<Vec<_>> = values.iter().map(|it| self.part(it, position, depth + 1)).collect();
        let part = parts.filter(|parts| !parts.is_empty()).and_then(|parts| self.make_beside(column, parts));
        self.records.parts.insert((column, position), part.clone());
        part
    }

    /// A column that is made of these values in the way that `whole` is made of its own, and that goes where it goes.
    fn make_beside(&mut self, whole: ColumnId, mut values: Vec<Expr>) -> Option<Expr> {
        let column = self.builder.column("field");
        let first = values[0].clone();
        let beside = |measure: &Measure| {
            let arguments = [first.clone()].into_iter().chain(measure.arguments[1..].iter().cloned()).collect();
            (measure.column == whole).then(|| Measure { column, arguments, ..measure.clone() })
        };
        for scope in &mut self.scopes {
            let value = Assignment { column, value: first.clone() };
            match scope.deferred.pending_work(whole) {
                Some(Work::Value(_)) => scope.deferred.push(Work::Value(value), [column]),
                Some(Work::Lookup { .. }) => {
                    scope.deferred.give_with(whole, column);
                    continue;
                }
                Some(_) => return None,
                None if let Some(measure) = scope.measures.iter().find(|it| it.column == whole) => {
                    scope.measures.extend(beside(measure));
                }
                None => continue,
            }
            return Some(Expr::Column(column));
        }
        let follow = |list: &mut Vec<ColumnId>| list.extend(list.contains(&whole).then_some(column));
        for step in &mut self.builder.flow.steps {
            let makes = step.operation.writes().contains(&whole);
            match &mut step.operation {
                Operation::Derive { assignments, .. } | Operation::Expand { assignments, .. } if makes => {
                    assignments.push(Assignment { column, value: first.clone() });
                }
                Operation::Aggregate { measures, .. } if makes => {
                    measures.extend(beside(measures.iter().find(|it| it.column == whole)?));
                }
                Operation::Window { functions } if makes => {
                    let function = functions.iter().find(|it| it.measure.column == whole)?;
                    functions.push(WindowFunction { measure: beside(&function.measure)?, ..function.clone() });
                }
                Operation::Union { columns, .. } if makes => {
                    columns.push(UnionColumn { column, from: values.iter().map(Expr::as_column).collect() });
                }
                Operation::Values { columns, rows, .. } if makes => {
                    columns.push(column);
                    rows.iter_mut().zip(values.drain(..)).for_each(|(row, value)| row.push(value));
                }
                Operation::Project { columns } => follow(columns),
                Operation::Aggregate { keys, grouping_sets, .. } => {
                    grouping_sets.iter_mut().chain([keys]).for_each(follow)
                }
                _ => {}
            }
        }
        Some(Expr::Column(column))
    }
}

fn all_fields(value: Expr) -> Expr {
    Expr::pure_function("fields", vec![value])
}

/// The fields of a value that lists them.
fn written_fields<'x>(value: &'x Expr, lowering: &Lowering<'_, '_>) -> Option<Vec<(String, &'x Expr)>> {
    let Expr::Function { name, arguments, .. } = value else { return None };
    let text = |name: &Expr| name.as_text().map(str::to_owned);
    if among(name, OBJECTS) {
        return arguments.chunks(2).map(|pair| Some((text(&pair[0])?, pair.get(1)?))).collect();
    }
    let field = |value: &'x Expr| match value {
        Expr::Function { name, arguments, .. } if bare(name) == "named" => {
            Some((text(arguments.first()?)?, arguments.get(1)?))
        }
        Expr::Column(column) | Expr::Outer(column) => Some((lowering.builder.flow.column(*column).name.clone(), value)),
        _ => Some((String::new(), value)),
    };
    among(name, "row struct struct_pack arrays_zip").then(|| arguments.iter().map(field).collect())?
}

/// The operands whose fields the value has.
fn carriers(value: &Expr) -> Vec<&Expr> {
    match value {
        Expr::Case { branches, otherwise } => branches.iter().map(|it| &it.then).chain([&**otherwise]).collect(),
        Expr::Function { name, arguments, .. } if among(name, KEEP_ALL) => arguments.iter().collect(),
        Expr::Function { name, arguments, .. } if among(bare(name), KEEP_FIRST) => arguments.iter().take(1).collect(),
        Expr::Cast { value, .. } => vec![value],
        _ => Vec::new(),
    }
}

fn keeps_first(measure: &Measure) -> bool {
    among(bare(&measure.function).trim_end_matches("_ignore_nulls"), KEEP_FIRST)
}

/// Without its dialect.
fn bare(function: &str) -> &str {
    function.rsplit('.').next().unwrap_or(function)
}
