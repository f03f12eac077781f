//! What work costs on one core of a columnar engine that hashes. The prices are nanoseconds, rounded from DuckDB's.

use braid_schema::{Column, ColumnId, DataType, Expr, Measure, Operation, Operator, SetOperator};

use super::{Columns, Engine, Statistics, Storage};

const NANOSECOND: f64 = 1e-9;

/// To plan a step, a join, or a statement that makes a table.
const STEP: f64 = 100_000.0;
const JOIN: f64 = 500_000.0;
const STATEMENT: f64 = 2_000_000.0;

/// For each cell. A text counts as several.
const SCAN: f64 = 1.0;
const PARSE: f64 = 40.0;
const STORE: f64 = 20.0;
const COPY: f64 = 4.0;
const GROUP_KEY: f64 = 4.0;
const CELLS_IN_TEXT: f64 = 3.0;

/// For each row.
const SPLIT_LINE: f64 = 700.0;
const HASH: f64 = 12.0;
const MATCH: f64 = 30.0;
const NEW_GROUP: f64 = 60.0;
const MEASURE: f64 = 4.0;
const FILTERED_MEASURE: f64 = 14.0;
const DISTINCT_MEASURE: f64 = 80.0;
const COMPARE: f64 = 5.0;
const OPERATOR: f64 = 1.5;
const FUNCTION: f64 = 20.0;

/// For each unit of abstract cost, on an engine that does not hash.
const COST_UNIT: f64 = 10.0;

/// One run of one step.
pub(crate) struct Work<'a> {
    pub operation: &'a Operation,
    pub rows_in: &'a [f64],
    pub rows_out: f64,
    /// The columns of its rows that somebody reads.
    pub needed: &'a Columns,
}

impl Work<'_> {
    pub fn seconds(&self, all: &[Column], statistics: &Statistics, engine: Engine) -> f64 {
        let Self { operation, rows_out, needed, .. } = *self;
        let rows_in: f64 = self.rows_in.iter().sum();
        let width = cells(needed, all);
        let evaluating: f64 = operation.expressions().into_iter().map(|(_, expr)| evaluating(expr, all)).sum();
        let sorting = rows_in * rows_in.max(1.0).log2() * COMPARE;
        let is_hashed = matches!(
            operation,
            Operation::Join { .. }
                | Operation::Lookup { .. }
                | Operation::Aggregate { .. }
                | Operation::Distinct { .. }
                | Operation::Union { .. }
                | Operation::Window { .. }
        );
        let work = match operation {
            _ if is_hashed && engine == Engine::NestedLoop => {
                COST_UNIT * engine.cost(super::Operator::of(operation), self.rows_in, rows_out)
            }
            Operation::Source { dataset, .. } => match statistics.storage(dataset) {
                Storage::Table => rows_out * width * SCAN,
                Storage::File => rows_out * (SPLIT_LINE + width * PARSE),
            },
            Operation::Values { .. } | Operation::Expand { .. } => rows_in * evaluating + rows_out * width * COPY,
            Operation::Target(_) => {
                let written = if operation.datasets_written().iter().any(|it| statistics.storage(it) == Storage::File) {
                    PARSE
                } else {
                    STORE
                };
                STATEMENT + rows_in * (evaluating + cells(&operation.reads(), all) * written)
            }
            Operation::Join { .. } | Operation::Lookup { .. } => {
                JOIN + rows_in * HASH + rows_out * (MATCH + evaluating + width * COPY)
            }
            Operation::Aggregate { keys, measures, grouping_sets, .. } => {
                let grouping = if keys.is_empty() { 0.0 } else { HASH + cells(keys, all) * GROUP_KEY };
                let each_row = grouping + measures.iter().map(measuring).sum::<f64>();
                rows_in * (evaluating + each_row * grouping_sets.len().max(1) as f64)
                    + rows_out * (NEW_GROUP + width * COPY)
            }
            Operation::Union { operator: SetOperator::UnionAll, .. } => 0.0,
            Operation::Distinct { .. } | Operation::Union { .. } => {
                rows_in * (HASH + width * GROUP_KEY) + rows_out * (NEW_GROUP + width * COPY)
            }
            Operation::Sort { .. } | Operation::Window { .. } => sorting + rows_in * (evaluating + width * COPY),
            Operation::Filter { condition } => rows_in * testing(condition, all),
            Operation::Derive { .. } | Operation::Router { .. } => rows_in * evaluating,
            Operation::Project { .. }
            | Operation::Limit { .. }
            | Operation::Pass { .. }
            | Operation::Call(_)
            | Operation::Opaque(_) => 0.0,
        };
        (STEP + work) * NANOSECOND
    }
}

/// The seconds to put rows into a scratch table.
pub(crate) fn storing(rows: f64, columns: &Columns, all: &[Column]) -> f64 {
    (STATEMENT + rows * cells(columns, all) * STORE) * NANOSECOND
}

/// The seconds to read some of a scratch table's columns.
pub(crate) fn reading(rows: f64, columns: &Columns, all: &[Column]) -> f64 {
    (STEP + rows * cells(columns, all) * SCAN) * NANOSECOND
}

/// The width of a row. A wildcard counts as several texts.
pub(super) fn cells<'a>(columns: impl IntoIterator<Item = &'a ColumnId>, all: &[Column]) -> f64 {
    let of_column = |column: &Column| match column.data_type {
        _ if column.is_wildcard() => 4.0 * CELLS_IN_TEXT,
        None | Some(DataType::Text { .. } | DataType::Binary | DataType::Other(_)) => CELLS_IN_TEXT,
        Some(DataType::Boolean) => 0.25,
        Some(_) => 1.0,
    };
    columns.into_iter().map(|column| of_column(&all[column.index()])).sum::<f64>().max(1.0)
}

/// The cheapest conjunct is tested first, and each leaves half of the rows to the next.
fn testing(condition: &Expr, all: &[Column]) -> f64 {
    let mut conjuncts: Vec<f64> = condition.conjuncts().into_iter().map(|conjunct| evaluating(conjunct, all)).collect();
    conjuncts.sort_by(|a, b| b.total_cmp(a));
    conjuncts.into_iter().fold(0.0, |later, own| own + later / 2.0)
}

fn evaluating(expr: &Expr, all: &[Column]) -> f64 {
    let of_part = |part: &Expr| match part {
        Expr::Column(_) | Expr::Outer(_) | Expr::Literal(_) | Expr::Variable(_) => 0.0,
        Expr::Apply { operator: Operator::And | Operator::Or | Operator::Not, .. } => 0.0,
        Expr::Apply { operator: Operator::Like | Operator::ILike | Operator::Concat, .. } => FUNCTION,
        Expr::Apply { arguments, .. } => {
            OPERATOR * cells(&arguments.iter().filter_map(Expr::as_column).take(1).collect::<Vec<_>>(), all)
        }
        Expr::Function { name, .. } if name == "coalesce" => OPERATOR,
        Expr::Case { .. } | Expr::Cast { .. } => COMPARE,
        Expr::Function { .. } | Expr::Unknown { .. } => FUNCTION,
    };
    expr.descendants().map(of_part).sum()
}

fn measuring(measure: &Measure) -> f64 {
    match measure {
        Measure { distinct: true, .. } => DISTINCT_MEASURE,
        Measure { filter: Some(_), .. } => FILTERED_MEASURE,
        _ => MEASURE,
    }
}
