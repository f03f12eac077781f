//! The sorter and the rank. NULL is higher than any value unless a setting says otherwise.

use braid_schema::{DataType, Expr, Measure, Operation, Operator, SortKey, WindowFunction};

use super::ports::{compute_outputs, evaluate};
use crate::canvas::Outcome;
use crate::informatica::mapping::Step;
use crate::informatica::tool::{Lowering, keep_setting};

/// A text in lower case, and any other value as it is.
pub(super) fn folded(lowering: &Lowering<'_>, value: Expr) -> Expr {
    match lowering.type_of(&value) {
        Some(DataType::Text { .. }) => Expr::function("lower", vec![value]),
        _ => value,
    }
}

/// The key of a port, whose own type says whether it holds text.
fn key(step: &Step<'_>, place: usize, folds: bool) -> Expr {
    let is_text = matches!(step.node.ports[place].data_type(), Some(DataType::Text { .. }));
    if folds && is_text { Expr::function("lower", vec![step.expr(place)]) } else { step.expr(place) }
}

pub(super) fn sorter(lowering: &mut Lowering<'_>, step: &mut Step<'_>) -> Outcome {
    let (node, folds) = (step.node, step.node.says("Case Sensitive", "NO"));
    let is_distinct = node.says("Distinct", "YES");
    if is_distinct {
        let mut columns = step.columns_of(0..node.ports.len());
        columns.extend(step.pipe.flag.column().filter(|flag| !columns.contains(flag)));
        lowering.then(Operation::Project { columns });
        lowering.then(Operation::Distinct { keys: Vec::new(), sorted: false });
        if folds {
            keep_setting(lowering, "case sensitive", "FALSE");
        }
    }
    let keys = node.places().filter(|(place, port)| port.get("ISSORTKEY") == "YES" && step.columns[*place].is_some());
    let keys = keys.map(|(place, port)| {
        let descending = port.get("SORTDIRECTION") == "DESCENDING";
        SortKey {
            value: key(step, place, folds),
            descending,
            nulls_first: descending != node.says("Null Treated Low", "YES"),
        }
    });
    let keys: Vec<_> = keys.collect();
    if !keys.is_empty() {
        lowering.then(Operation::Sort { keys });
        super::note_scope(lowering, node);
    }
    Ok(())
}

/// Rows of equal value share a rank, and the next rank is skipped.
pub(super) fn rank(lowering: &mut Lowering<'_>, step: &mut Step<'_>) -> Outcome {
    let node = step.node;
    let of_type = |kind| node.places().filter(move |(_, it)| it.get("EXPRESSIONTYPE") == kind).map(|(place, _)| place);
    let (ranked, index) = (of_type("RANKPORT").next().ok_or("it has no rank port")?, of_type("RANKINDEX").next());
    let count = evaluate(lowering, step, node.setting("Number of Ranks")).ok_or("it has no number of ranks")?.plain();
    compute_outputs(lowering, step, index);
    let descending = !node.says("Top/Bottom", "Bottom");
    let value = key(step, ranked, node.says("Case Sensitive String Comparison", "NO"));
    let partition = of_type("GROUPBY").map(|place| step.expr(place)).collect();
    let column = match index {
        Some(index) => step.make(lowering, index),
        None => lowering.new_column("RANKINDEX", Some(DataType::Integer)),
    };
    let order = vec![SortKey { value, descending, nulls_first: descending }];
    let measure = Measure { order, ..Measure::new(column, "rank", Vec::new()) };
    lowering
        .then(Operation::Window { functions: vec![WindowFunction { measure, partition, frame: None, sorted: false }] });
    super::note_scope(lowering, node);
    lowering.then(Operation::Filter { condition: Expr::binary(Operator::LessOrEqual, Expr::Column(column), count) });
    Ok(())
}
