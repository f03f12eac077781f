//! The Transformer: its variables and loop, and then for each link a constraint and derivations.

use braid_schema::{Assignment, DataType, Expr, Operation, Operator, Routing};

use super::{lookup, variables};
use crate::canvas::expression::logic::negate;
use crate::canvas::{Outcome, Rows};
use crate::datastage::design::{Link, Role};
use crate::datastage::expression::{Scope, mentions, volatile};
use crate::datastage::lowering::Lowering;

const CONSTRAINT: &str = "constraint|transformerconstraint|parsedconstraint";

pub(super) fn transformer(lowering: &mut Lowering<'_>) -> Outcome {
    let (stage, (outputs, rejects)) = (lowering.stage(), lowering.ways_out());
    let mut scope = lowering.begin().computing();
    if !rejects.is_empty() {
        lowering.ensure_step();
    }
    for &link in &stage.inputs {
        if lowering.link(link).role == Role::Reference {
            lookup::reference(lowering, link, &mut scope)?;
        }
    }
    let links = outputs.iter().map(|link| lowering.link(*link));
    let own = stage.variables.iter().chain(&stage.loop_variables).map(|variable| variable.derivation.as_str());
    if own.chain(links.flat_map(expressions)).any(|code| code.contains('@') && mentions(code, "@INROWNUM")) {
        scope.set("@INROWNUM", lowering.row_number());
    }
    variables::evaluate(lowering, &stage.variables, &mut scope)?;
    if stage.settings.has("loopwhile|loopcondition") {
        iterate(lowering, stage.settings.text("loopwhile|loopcondition"), &mut scope);
        variables::evaluate(lowering, &stage.loop_variables, &mut scope)?;
    }
    for (index, mut rows) in constrain(lowering, &outputs, &scope) {
        let (link, mut numbered) = (lowering.link(index), None);
        if link.columns.iter().any(|it| it.derivation.contains('@') && mentions(&it.derivation, "@OUTROWNUM")) {
            let scope = numbered.insert(scope.clone());
            scope.set("@OUTROWNUM", lowering.on(&mut rows, Lowering::row_number));
        }
        lowering.deliver(index, rows, numbered.as_ref().unwrap_or(&scope));
        if link.sender.flag("rowlimit") {
            lowering.keep_setting("aborts after", link.sender.text("rowlimit"));
        }
    }
    rejects.into_iter().for_each(|link| lowering.deliver_rejects(link, lowering.current.rejected.clone()));
    Ok(())
}

fn expressions(link: &Link) -> impl Iterator<Item = &str> {
    link.columns.iter().map(|column| column.derivation.as_str()).chain([link.sender.text(CONSTRAINT)])
}

/// Makes a row for each turn of the loop. `@ITERATION <= n` gives the numbers up to `n`.
fn iterate(lowering: &mut Lowering<'_>, condition: &str, scope: &mut Scope) {
    let counter = volatile("iteration", Vec::new());
    let mut before = scope.clone();
    variables::assume_initial(lowering, &lowering.stage().loop_variables, &mut before);
    let is_steady = !lowering.stage().loop_variables.iter().any(|variable| mentions(condition, &variable.name));
    let value = match lowering.condition(condition, &before) {
        Expr::Apply { operator: Operator::LessOrEqual, arguments }
            if is_steady && arguments[0] == counter && arguments[1].descendants().all(|part| *part != counter) =>
        {
            Expr::pure_function("generate_series", vec![Expr::number(1), arguments[1].clone()])
        }
        condition if is_steady => volatile("while", vec![condition]),
        condition => {
            let reads = variables::fields_read(&lowering.stage().loop_variables, scope);
            volatile("while", [vec![condition], reads].concat())
        }
    };
    lowering.settle();
    let column = lowering.hidden_field("iteration", Some(DataType::BigInt));
    lowering.then(Operation::Expand { assignments: vec![Assignment { column, value }], drops: Vec::new() });
    scope.set("@ITERATION", Expr::Column(column));
}

/// The rows of each link. A row goes to every link whose constraint holds, and to an "otherwise" link only if it has
/// gone to no earlier one.
fn constrain(lowering: &mut Lowering<'_>, outputs: &[usize], scope: &Scope) -> Vec<(usize, Rows)> {
    let (mut free, mut cases) = (Vec::new(), Vec::<(usize, Option<Expr>)>::new());
    // Whether a row has gone to some link so far, as a list of alternatives.
    let mut taken = Vec::new();
    for (place, &index) in outputs.iter().enumerate() {
        let settings = &lowering.link(index).sender;
        let code = settings.text(CONSTRAINT);
        let own = if code.is_empty() { Expr::TRUE } else { lowering.condition(code, scope) };
        if settings.flag("reject") && place > 0 {
            let is_default = code.is_empty() && free.is_empty() && place + 1 == outputs.len();
            let unsent = taken.iter().cloned().map(negate).chain((!code.is_empty()).then(|| own.clone()));
            cases.push((index, (!is_default).then(|| Expr::all(unsent))));
        } else if code.is_empty() {
            free.push(index);
        } else {
            cases.push((index, Some(own.clone())));
        }
        taken.push(own);
    }
    lowering.settle();
    if outputs.len() != 1 && (!free.is_empty() || cases.is_empty()) {
        lowering.ensure_step();
    }
    let mut results: Vec<_> = free.into_iter().map(|link| (link, lowering.rows.clone())).collect();
    results.extend(super::route::branch(lowering, Routing::Every, cases));
    results
}
