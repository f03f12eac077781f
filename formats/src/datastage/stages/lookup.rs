//! The Lookup stage, and the reference links of a server job's transformer.

use braid_schema::{Expr, Matching, Operation, Operator, Stream};

use super::{connection, database};
use crate::canvas::expression::logic::negate;
use crate::canvas::expression::{is_null, not};
use crate::canvas::{Outcome, Rows, Unsupported};
use crate::datastage::design::{Link, LinkColumn, Role};
use crate::datastage::expression::{Scope, as_value};
use crate::datastage::lowering::Lowering;

pub(super) fn lookup(lowering: &mut Lowering<'_>) -> Outcome {
    let (stage, mut scope) = (lowering.stage(), lowering.begin());
    let primary = stage.inputs.iter().position(|link| lowering.link(*link).role != Role::Reference).unwrap_or(0);
    let (input, mut rejected) = (lowering.rows.clone(), Vec::new());
    for (_, &index) in stage.inputs.iter().enumerate().filter(|(place, _)| *place != primary) {
        let settings = &lowering.link(index).receiver;
        // Both are "fail" unless they are set.
        let [on_miss, on_skip] = ["lookupfail", "conditionnotmet"].map(|name| settings.text_or(name, "fail"));
        let code = settings.text("condition|constraint");
        let mut note_loss = |lowering: &mut Lowering<'_>, action: &str| match action {
            "reject" => {
                rejected.push(Rows { stream: Some(Stream::errors(lowering.last_step())), ..lowering.rows.clone() })
            }
            "fail" => lowering.keep_setting("otherwise", action),
            _ => {}
        };
        let condition = (!code.is_empty()).then(|| lowering.condition(code, &scope));
        if let Some(condition) = condition.clone().filter(|_| on_skip != "continue") {
            lowering.then(Operation::Filter { condition });
            note_loss(lowering, on_skip);
        }
        let guard = condition.filter(|_| on_skip == "continue");
        let is_required = on_miss != "continue" && guard.is_none();
        let key = guarded_reference(lowering, index, &mut scope, is_required, guard.clone())?;
        if let Some(guard) = guard.filter(|_| on_miss != "continue") {
            lowering.then(Operation::Filter { condition: Expr::any([negate(guard), not(is_null(key))]) });
        }
        note_loss(lowering, on_miss);
    }
    let (mut outputs, mut rejects) = lowering.ways_out();
    rejects.extend(outputs.split_off(outputs.len().min(1)));
    let rows = std::mem::take(&mut lowering.rows);
    outputs.into_iter().for_each(|link| lowering.deliver(link, rows.clone(), &scope));
    for link in rejects {
        // Only the primary link's fields are rejected, whatever earlier lookups have added.
        let only_input = |rows: &Rows| Rows { stream: rows.stream.clone(), ..input.clone() };
        let mut parts: Vec<_> = rejected.iter().map(only_input).collect();
        let rows = if parts.len() > 1 { Some(lowering.merge(parts, false)) } else { parts.pop() };
        lowering.deliver_rejects(link, rows.or_else(|| lowering.current.rejected.clone()));
    }
    Ok(())
}

/// Looks the current rows up in those of a link, and gives a column that is NULL where none is found.
pub(super) fn reference(lowering: &mut Lowering<'_>, link: usize, scope: &mut Scope) -> Result<Expr, Unsupported> {
    guarded_reference(lowering, link, scope, false, None)
}

/// The same for the rows that a guard lets through. The others find nothing. If a match is `required`, a row without
/// one is dropped.
fn guarded_reference(
    lowering: &mut Lowering<'_>,
    index: usize,
    scope: &mut Scope,
    required: bool,
    guard: Option<Expr>,
) -> Result<Expr, Unsupported> {
    let link = lowering.link(index);
    let mut keys: Vec<_> = link.columns.iter().filter(|column| !column.key_expression.is_empty()).collect();
    if keys.is_empty() {
        keys.extend(link.columns.iter().filter(|column| column.is_key));
    }
    let sender = &lowering.tool.design.stages[link.from];
    let settings = link.sender.with(&sender.settings);
    let is_sparse = database::is_sparse(link, &settings)
        && lowering.current.arrivals.iter().all(|(way, rows)| *way != index || rows.slots.is_empty());
    let mut other = if is_sparse { sparse(lowering, link, &keys, scope)? } else { lowering.receive(index) };
    let found = lowering.on(&mut other, |lowering| lowering.columns(link.columns.iter().map(|it| it.name.as_str())));
    if found.is_empty() || (keys.is_empty() && !is_sparse) {
        return Err(format!("its reference link \"{}\" has no key", link.name).into());
    }
    lowering.settle();
    lowering.separate(&mut other);
    scope.add(link, &other);
    let field =
        |scope: &Scope, column: &LinkColumn| scope.get(&format!("{}.{}", link.name, column.name)).unwrap_or(Expr::NULL);
    let mut conditions: Vec<_> = guard.into_iter().collect();
    for key in keys.iter().filter(|_| !is_sparse) {
        conditions.push(match key_value(lowering, key, scope) {
            Expr::Unknown { text, reads } => Expr::Unknown { text, reads: [reads, vec![field(scope, key)]].concat() },
            value => Expr::binary(Operator::Equal, value, field(scope, key)),
        });
    }
    let gives_all = link.receiver.flag("allowdups") || link.receiver.flag("multirow") || (is_sparse && !scope.computes);
    let matching = match sender.vendor_type.as_str() {
        _ if gives_all => Matching::All,
        "CHashedFileStage" => Matching::Last,
        _ => Matching::First,
    };
    lowering.attach(Operation::Lookup { condition: Expr::all(conditions), matching, required }, other);
    let witness = field(scope, keys.first().copied().unwrap_or(&link.columns[0]));
    scope.set(&format!("{}.", link.name), witness.clone());
    Ok(witness)
}

fn key_value(lowering: &mut Lowering<'_>, key: &LinkColumn, scope: &Scope) -> Expr {
    match key.key_expression.as_str() {
        "" => lowering.value(&key.name),
        code if code.to_lowercase().starts_with("range(") => lowering.not_understood(code, scope),
        code => as_value(lowering.expression(code, scope)),
    }
}

/// The rows that the database stage at the other end of a link gives for the current row.
fn sparse(lowering: &mut Lowering<'_>, link: &Link, keys: &[&LinkColumn], scope: &Scope) -> Result<Rows, Unsupported> {
    let sender = &lowering.tool.design.stages[link.from];
    let settings = link.sender.with(&sender.settings);
    let mut bind = |lowering: &mut Lowering<'_>, name: &str| {
        let value = match name.parse::<usize>() {
            Ok(place) => key_value(
                lowering,
                keys.get(place.wrapping_sub(1)).ok_or("its SQL has more placeholders than keys")?,
                scope,
            ),
            Err(_) => lowering.value(name),
        };
        Ok(Expr::Outer(lowering.hold(name, value)))
    };
    let own = std::mem::replace(&mut lowering.current.index, link.from);
    let database = connection::database(lowering, &settings);
    let rows = database::query(lowering, &database, link, &settings, &mut bind);
    lowering.current.index = own;
    rows
}
