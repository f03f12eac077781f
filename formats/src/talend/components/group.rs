//! Components that group, order and count rows.

use std::collections::{HashMap, HashSet};

use braid_schema::{ColumnId, DataType, Expr, Measure, Operation, Operator, Routing, SortKey};

use crate::canvas::expression::{TEXT, cast, is_null, not, number};
use crate::canvas::values::in_order;
use crate::canvas::{Outcome, Slot, Unsupported};
use crate::talend::lowering::Lowering;
use crate::talend::node::{Line, Node};

pub(super) fn aggregate(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Outcome {
    lowering.need_main(node);
    let key = |line: &Line<'_>| Slot::new(line.get("OUTPUT_COLUMN"), lowering.column(line.get("INPUT_COLUMN")));
    let keys = node.table("GROUPBYS").iter().map(key).collect();
    let types: HashMap<_, _> = node.columns().iter().map(|column| (column.name, column.data_type())).collect();
    let mut measures = Vec::new();
    for line in node.table("OPERATIONS") {
        let name = line.get("OUTPUT_COLUMN");
        let column = lowering.new_column(name, types.get(name).cloned().flatten());
        measures.push(measure(lowering, node, &line, column)?);
    }
    collapse(lowering, keys, measures, node.vendor_type == "tAggregateSortedRow");
    Ok(())
}

fn measure(
    lowering: &mut Lowering<'_>,
    node: &Node<'_>,
    line: &Line<'_>,
    column: ColumnId,
) -> Result<Measure, Unsupported> {
    let value = lowering.field(line.get("INPUT_COLUMN"));
    let skips_null = line.flag("IGNORE_NULL") || lowering.is_required(&value);
    let present = line.flag("IGNORE_NULL").then(|| not(is_null(value.clone())));
    let plain = |function: &str| Measure::new(column, function, vec![value.clone()]);
    Ok(match line.get("FUNCTION") {
        function @ ("sum" | "min" | "max" | "avg") => plain(function),
        "std_dev" => plain("stddev_samp"),
        "count" if line.flag("IGNORE_NULL") => plain("count"),
        "count" => Measure::new(column, "count", Vec::new()),
        "distinct" if skips_null => Measure { distinct: true, ..plain("count") },
        "distinct" => plain("talend.count_distinct_with_null"),
        function @ ("first" | "last") => Measure { filter: present, ..plain(&format!("talend.{function}")) },
        "list_object" => Measure { filter: present, ..plain("array_agg") },
        "list" => {
            let delimiter = Some(node.get("LIST_DELIMITER")).filter(|code| !code.is_empty()).unwrap_or("\",\"");
            let item = if skips_null { value } else { spelled(lowering, value) };
            Measure::new(column, "string_agg", vec![item, lowering.java(delimiter)])
        }
        other => return Err(format!("it has the unknown function \"{other}\"").into()),
    })
}

/// A value as Java appends it to a text.
fn spelled(lowering: &Lowering<'_>, value: Expr) -> Expr {
    let text = if lowering.java_type(&value) == Some(TEXT) { value } else { cast(value, TEXT) };
    Expr::function("coalesce", vec![text, Expr::text("null")])
}

/// Gives a row for each group, with the keys and with the measures under their columns' names.
pub(super) fn collapse(lowering: &mut Lowering<'_>, mut slots: Vec<Slot>, measures: Vec<Measure>, sorted: bool) {
    let mut seen = HashSet::new();
    let keys: Vec<_> = slots.iter().map(|slot| slot.column).filter(|column| seen.insert(*column)).collect();
    slots.extend(measures.iter().map(|it| Slot::new(&lowering.builder.flow.column(it.column).name, it.column)));
    let sorted = sorted && !keys.is_empty();
    lowering.then(Operation::Aggregate { keys, measures, grouping_sets: Vec::new(), sorted });
    lowering.rows.slots = slots;
}

/// The columns that it does not list are the keys.
pub(super) fn denormalize(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Outcome {
    lowering.need_main(node);
    let (lines, mut measures) = (node.table("DENORMALIZE_COLUMNS"), Vec::new());
    for line in &lines {
        let value = lowering.field(line.get("INPUT_COLUMN"));
        let item = if lowering.is_required(&value) { value } else { spelled(lowering, value) };
        let arguments = vec![item, lowering.java(line.get("DELIMITER"))];
        let column = lowering.new_column(line.get("INPUT_COLUMN"), Some(TEXT));
        measures.push(Measure { distinct: line.flag("MERGE"), ..Measure::new(column, "string_agg", arguments) });
    }
    let listed: HashSet<_> = lines.iter().map(|line| line.get("INPUT_COLUMN")).collect();
    let keys = lowering.rows.slots.iter().filter(|slot| !listed.contains(slot.name.as_str())).cloned().collect();
    collapse(lowering, keys, measures, node.vendor_type == "tDenormalizeSortedRow");
    Ok(())
}

/// NULL is less than any value. A number that is sorted as `alpha` is compared as its text.
pub(super) fn sort(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Outcome {
    lowering.need_main(node);
    let key = |line: &Line<'_>| {
        let (value, descending) = (lowering.field(line.get("COLNAME")), line.get("ORDER") == "desc");
        let value = match (line.get("SORT"), lowering.java_type(&value)) {
            ("alpha", Some(from)) if from != TEXT && from != DataType::Timestamp => cast(value, TEXT),
            _ => value,
        };
        SortKey { value, descending, nulls_first: !descending }
    };
    let keys: Vec<_> = node.table("CRITERIA").iter().map(key).collect();
    if !keys.is_empty() {
        lowering.then(Operation::Sort { keys });
    }
    Ok(())
}

/// Texts are compared without their case unless a key says otherwise. Without keys every row is unique.
pub(super) fn unique(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Outcome {
    lowering.need_main(node);
    let mut values = Vec::new();
    for line in node.table("UNIQUE_KEY").iter().filter(|line| line.flag("KEY_ATTRIBUTE")) {
        let value = lowering.field(line.get("SCHEMA_COLUMN"));
        let folds = !line.flag("CASE_SENSITIVE") && lowering.java_type(&value) == Some(TEXT);
        values.push((
            line.get("SCHEMA_COLUMN").to_owned(),
            if folds { Expr::function("lower", vec![value]) } else { value },
        ));
    }
    if lowering.has_output("DUPLICATE") {
        let number = match values.is_empty() {
            true => Expr::number(1),
            false => row_number(lowering, values.into_iter().map(|(_, value)| value).collect()),
        };
        let test = |operator, place: u8| Some(Expr::binary(operator, number.clone(), Expr::number(place)));
        let repeated = test(Operator::Equal, 2).filter(|_| node.flag("ONLY_ONCE_EACH_DUPLICATED_KEY"));
        let cases = vec![("unique".to_owned(), test(Operator::Equal, 1)), ("duplicate".to_owned(), repeated)];
        let mut both = lowering.route(Routing::First, cases);
        lowering.send("DUPLICATE", &both[1]);
        lowering.rows = both.swap_remove(0);
    } else if !values.is_empty() {
        let key =
            |(name, value): (String, Expr)| value.as_column().unwrap_or_else(|| lowering.add(&name, value, Some(TEXT)));
        let keys = values.into_iter().map(key).collect();
        lowering.then(Operation::Distinct { keys, sorted: false });
    }
    Ok(())
}

/// Keeps the rows at listed places, as in `1,3..7`.
pub(super) fn sample(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Outcome {
    lowering.need_main(node);
    let (ranges, place) = (lowering.known_name(node.get("RANGE"), "range")?, row_number(lowering, Vec::new()));
    let test = |operator, end: &str| Some(Expr::binary(operator, place.clone(), Expr::Literal(number(end.trim())?)));
    let range = |range: &str| match range.split_once("..") {
        Some((first, last)) => {
            Some(Expr::all([test(Operator::GreaterOrEqual, first)?, test(Operator::LessOrEqual, last)?]))
        }
        None => test(Operator::Equal, range),
    };
    let tests: Option<Vec<_>> = ranges.split(',').map(range).collect();
    lowering.then(Operation::Filter { condition: Expr::any(tests.ok_or("its range is not a list of numbers")?) });
    Ok(())
}

fn row_number(lowering: &mut Lowering<'_>, partition: Vec<Expr>) -> Expr {
    let column = lowering.new_field("row_number", Some(DataType::BigInt));
    let measure = Measure::new(column, "row_number", Vec::new());
    in_order(lowering, measure, partition);
    Expr::Column(column)
}
