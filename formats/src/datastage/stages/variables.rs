//! A transformer's stage and loop variables. They are computed in order and keep their values from row to row, so a
//! variable that is read before it is set gives the value that it had for the row before.

use std::collections::{BTreeSet, HashMap};

use braid_schema::Expr;

use crate::canvas::Outcome;
use crate::canvas::values::fits_inline;
use crate::datastage::design::Variable;
use crate::datastage::expression::{GRAMMAR, Scope, as_value, own, unqualified};
use crate::datastage::lowering::Lowering;

const MAX_VARIABLES: usize = 1_000;

pub(super) fn evaluate(lowering: &mut Lowering<'_>, variables: &[Variable], scope: &mut Scope) -> Outcome {
    if variables.len() > MAX_VARIABLES {
        return Err(format!("it has more than {MAX_VARIABLES} variables").into());
    }
    assume_initial(lowering, variables, scope);
    let is_set = |(_, variable): &(usize, &Variable)| !variable.derivation.trim().is_empty();
    let places: HashMap<_, _> =
        variables.iter().enumerate().filter(is_set).map(|(at, it)| (it.name.to_lowercase(), at)).collect();
    let read_by = |it: &Variable| {
        GRAMMAR.tokens(&it.derivation).filter_map(|name| places.get(&name.to_lowercase()).copied()).collect()
    };
    let reads: Vec<BTreeSet<usize>> = variables.iter().map(read_by).collect();
    let mut carried = BTreeSet::new();
    for (place, variable) in variables.iter().enumerate().filter(is_set) {
        for &later in reads[place].range(place..).filter(|later| carried.insert(**later)) {
            let is_known_now = reads[later].range(place..).next().is_none();
            let involved = if is_known_now { Vec::new() } else { involved(variables, &reads, later) };
            let previous = previous(lowering, &variables[later], &involved, scope);
            scope.set(&variables[later].name, previous);
        }
        let value = lowering.expression(&variable.derivation, scope);
        let is_small = value.is_deterministic() && fits_inline(&value);
        let value = if is_small { value } else { Expr::Column(lowering.hold(&variable.name, as_value(value))) };
        scope.set(&variable.name, value);
    }
    Ok(())
}

/// Gives each variable the value that it has before the first row.
pub(super) fn assume_initial(lowering: &mut Lowering<'_>, variables: &[Variable], scope: &mut Scope) {
    for Variable { name, initial, .. } in variables {
        let value =
            if initial.trim().is_empty() { own("unset", Vec::new()) } else { lowering.expression(initial, scope) };
        let is_small = fits_inline(&value);
        scope.set(name, if is_small { value } else { Expr::Column(lowering.hold(name, as_value(value))) });
    }
}

/// A variable's value for the row before. That is a lag, unless it is `involved` with variables that carry state too.
fn previous(lowering: &mut Lowering<'_>, variable: &Variable, involved: &[Variable], scope: &Scope) -> Expr {
    let initial = as_value(scope.get(&variable.name).unwrap_or(Expr::NULL));
    if involved.is_empty() {
        let value = as_value(lowering.expression(&variable.derivation, scope));
        return lowering.in_order(&variable.name, "lag", vec![value, Expr::number(1), initial], Vec::new());
    }
    let arguments = [vec![initial], fields_read(involved, scope)].concat();
    let previous = lowering.in_order(&variable.name, "datastage.previous", arguments, Vec::new());
    let spell =
        |token: &str| if token.starts_with(['"', '\'']) { token.to_owned() } else { unqualified(token).to_lowercase() };
    lowering.keep_setting("of", &GRAMMAR.tokens(&variable.derivation).map(spell).collect::<Vec<_>>().join(" "));
    previous
}

/// A variable and all those that its value depends on.
fn involved(variables: &[Variable], reads: &[BTreeSet<usize>], start: usize) -> Vec<Variable> {
    let (mut seen, mut pending) = (BTreeSet::from([start]), vec![start]);
    while let Some(next) = pending.pop() {
        pending.extend(reads[next].iter().filter(|read| seen.insert(**read)));
    }
    seen.into_iter().map(|place| variables[place].clone()).collect()
}

/// The columns that the derivations of some variables name.
pub(super) fn fields_read(variables: &[Variable], scope: &Scope) -> Vec<Expr> {
    let named = variables.iter().flat_map(|it| GRAMMAR.tokens(&it.derivation)).filter_map(|name| scope.get(name));
    let columns: BTreeSet<_> = named.flat_map(|value| value.columns().collect::<Vec<_>>()).collect();
    columns.into_iter().map(Expr::Column).collect()
}
