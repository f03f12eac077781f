//! The keys by which stages sort, group and pair rows.

use braid_schema::{Expr, Operator};

use crate::canvas::{Rows, Unsupported};
use crate::datastage::expression::Scope;
use crate::datastage::lowering::Lowering;
use crate::datastage::settings::Setting;

pub(super) fn keys<'a>(lowering: &Lowering<'a>) -> Result<Vec<&'a Setting>, Unsupported> {
    let keys = lowering.stage().settings.all("key");
    match keys.iter().any(|key| key.value.contains('#') && lowering.fill(&key.value).contains("${")) {
        true => Err("a parameter names its keys".into()),
        false if keys.is_empty() => Err("it has no key".into()),
        false => Ok(keys),
    }
}

/// What the current rows are compared by.
pub(super) fn key_values(lowering: &mut Lowering<'_>, keys: &[&Setting]) -> Vec<Expr> {
    let value = |key: &&Setting| {
        let column = Expr::Column(lowering.column(&lowering.fill(key.text())));
        if key.detail("cics") == "ci" { Expr::function("upper", vec![column]) } else { column }
    };
    let values = keys.iter().map(value).collect();
    lowering.settle();
    values
}

/// The rows of a link, ready to be joined to the current ones, and their keys.
pub(super) fn second_side(
    lowering: &mut Lowering<'_>,
    link: usize,
    keys: &[&Setting],
    scope: &mut Scope,
) -> (Rows, Vec<Expr>) {
    let mut other = lowering.receive(link);
    lowering.separate(&mut other);
    let values = lowering.on(&mut other, |lowering| key_values(lowering, keys));
    scope.add(lowering.link(link), &other);
    (other, values)
}

pub(super) fn all_equal(left: &[Expr], right: &[Expr]) -> Expr {
    Expr::all(left.iter().zip(right).map(|(left, right)| Expr::binary(Operator::Equal, left.clone(), right.clone())))
}
