//! The sequence generator, which has no rows of its own. Each input that it feeds draws numbers of its own.

use braid_schema::{ColumnId, DataType, Expr, Measure, Operator};

use crate::canvas::values::in_order;
use crate::informatica::expression::volatile;
use crate::informatica::mapping::Step;
use crate::informatica::mapping::graph::{Node, Port};
use crate::informatica::tool::{Lowering, keep_setting};

/// Adds its numbers to the current rows, and gives the column of each port.
///
/// One that is reset for each run counts the rows. Any other goes on where the last run ended, so its current value is
/// no part of its meaning.
pub(in crate::informatica) fn draw_numbers(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Vec<Option<ColumnId>> {
    let number = |name| node.setting(name).parse::<i64>().unwrap_or(1);
    let (first, increment) = (number("Current Value"), number("Increment By"));
    let plus = |value, amount: i64| Expr::binary(Operator::Add, value, Expr::number(amount));
    Step::on_behalf(lowering, node, |lowering| {
        let derive = |lowering: &mut Lowering<'_>, name, value| {
            let column = lowering.new_column(name, Some(DataType::BigInt));
            lowering.assign(column, value);
            lowering.settle();
            column
        };
        let next = if node.ports.iter().all(|port| !port.is_linked || port.name == "CURRVAL") {
            // No number is drawn, so all rows get the same.
            derive(lowering, "NEXTVAL", volatile("property", vec![Expr::text("current value")]))
        } else if node.says("Reset", "YES") {
            let column = lowering.new_column("NEXTVAL", Some(DataType::BigInt));
            in_order(lowering, Measure::new(column, "row_number", Vec::new()), Vec::new());
            let steps = match increment {
                1 => Expr::Column(column),
                _ => Expr::binary(Operator::Multiply, Expr::Column(column), Expr::number(increment)),
            };
            let is_count = (first, increment) == (1, 1);
            if is_count { column } else { derive(lowering, "NEXTVAL", plus(steps, first.saturating_sub(increment))) }
        } else {
            derive(lowering, "NEXTVAL", volatile("nextval", vec![Expr::number(increment)]))
        };
        if node.says("Cycle", "YES") {
            keep_setting(
                lowering,
                "cycle",
                format!("{} to {}", node.setting("Start Value"), node.setting("End Value")),
            );
        }
        let column = |port: &Port<'_>| match port.name {
            "CURRVAL" => port.is_linked.then(|| derive(lowering, "CURRVAL", plus(Expr::Column(next), increment))),
            _ => Some(next),
        };
        node.ports.iter().map(column).collect()
    })
}
