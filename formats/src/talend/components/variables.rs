//! Components that set variables, and the scripts that do little else.

use braid_schema::{Column, Dataset, Expr, Field, Operation, Operator, SideEffect, Target, TargetKey, WriteMode};

use crate::canvas::Outcome;
use crate::talend::java::{Place, script};
use crate::talend::lowering::{Lowering, absent};
use crate::talend::node::Node;
use crate::talend::schema::Declared;

/// `tSetGlobalVar` and `tFlowToIterate`. Of the variables that the latter makes of all fields, only the used ones count.
pub(super) fn set(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Outcome {
    lowering.take_main();
    let (job, label) = (lowering.tool.job, lowering.tool.label);
    if node.flag("DEFAULT_MAP") {
        for name in lowering.rows.names().into_iter().filter(|name| job.uses_field(label, name)) {
            let value = lowering.field(&name);
            lowering.set_variable(&format!("{label}.{name}"), value);
        }
        return Ok(());
    }
    let names_fields = node.vendor_type == "tFlowToIterate";
    let mut values = Vec::new();
    for line in node.table(if names_fields { "MAP" } else { "VARIABLES" }) {
        let value = if names_fields { lowering.field(line.get("VALUE")) } else { lowering.java(line.get("VALUE")) };
        values.push((lowering.known_name(line.get("KEY"), "variable")?, value));
    }
    values.into_iter().for_each(|(name, value)| _ = lowering.set_variable(&name, value));
    Ok(())
}

/// Its rows say which variables it sets: their first field is the name, and the second the value.
pub(super) fn load(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Outcome {
    lowering.need_main(node);
    let [key, value, ..] = &lowering.rows.slots[..] else { return Err("its rows have no name and value".into()) };
    let keys = vec![TargetKey { name: "name".to_owned(), operator: Operator::Equal, value: Expr::Column(key.column) }];
    let fields = vec![Field::new(Dataset::VARIABLE_COLUMN, Expr::Column(value.column))];
    let dataset = Dataset::variable(Column::WILDCARD);
    lowering.then(Operation::Target(Target { dataset, mode: WriteMode::Upsert, fields, keys, returns: Vec::new() }));
    Ok(())
}

/// A `tJava` runs once, before any row, and hands the rows on. A `tJavaRow` gives only the fields that it assigns.
pub(super) fn script(lowering: &mut Lowering<'_>, node: &Node<'_>) -> Outcome {
    let is_for_rows = node.vendor_type == "tJavaRow";
    if is_for_rows {
        lowering.need_main(node);
    }
    let script = script::read(lowering, node.get("CODE")).ok_or("its Java does more than assign, print and branch")?;
    let (mut fields, mut variables) = (Vec::new(), Vec::new());
    for (place, value) in script.assigned {
        match place {
            Place::Output(name) if is_for_rows => fields.push((name, value)),
            Place::Output(_) => return Err("its Java fills the row of a link".into()),
            Place::Variable(name) => variables.push((name, value)),
            Place::Local(_) => {}
        }
    }
    if !is_for_rows {
        lowering.take_main();
    }
    variables.into_iter().for_each(|(name, value)| _ = lowering.set_variable(&name, value));
    if script.effect != SideEffect::None {
        lowering.pass(script.effect)?;
    }
    if is_for_rows {
        let field = |column: &Declared<'_>| {
            let assigned = fields.binary_search_by(|(name, _)| name.as_str().cmp(column.name));
            (
                column.name.to_owned(),
                assigned.map_or_else(|_| absent(column), |at| fields[at].1.clone()),
                column.data_type(),
            )
        };
        lowering.select(node.columns().iter().map(field).collect());
    } else if lowering.rows.stream.is_none() && !lowering.links_out().is_empty() {
        lowering.empty_rows(None);
    }
    Ok(())
}
