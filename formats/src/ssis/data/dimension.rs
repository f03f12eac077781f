//! "Slowly Changing Dimension": sorts rows by how they differ from the dimension's current ones. The components after
//! it do the writing.

use braid_schema::{Expr, Matching, Operation, Operator, Routing};

use super::part::Part;
use super::{query, route};
use crate::canvas::expression::{is_null, not};
use crate::canvas::{Outcome, Rows};
use crate::ssis::read::{PortColumn, is_true};
use crate::ssis::text::Purpose;
use crate::ssis::{Lowering, sql};

/// The values of `ColumnType`.
const KEY: &str = "1";
const CHANGING: &str = "2";
const HISTORICAL: &str = "3";
const FIXED: &str = "4";

/// How the English names of the outputs begin, in the order in which every file has them.
const OUTPUTS: [&str; 6] = ["Unchanged", "New", "Fixed", "Changing", "Historical", "Inferred"];

pub(super) fn lower(lowering: &mut Lowering<'_>, part: Part<'_>) -> Outcome {
    if !matches!(part.property("IncomingRowChangeType"), "" | "1") {
        return Err("it does not detect changes".into());
    }
    let fields = part.read_input(lowering);
    let kind = |own: &PortColumn<'_>, kinds: &[&str]| kinds.contains(&own.property("ColumnType").trim());
    let compared: Vec<_> = part.input_columns().filter(|own| kind(own, &[KEY, CHANGING, HISTORICAL, FIXED])).collect();
    let first_key = compared.iter().position(|own| kind(own, &[KEY])).ok_or("it has no business key")?;
    let marker = part.property("InferredMemberIndicator").trim_matches(['[', ']']);
    let marker = Some(marker).filter(|it| !it.is_empty() && is_true(part.property("EnableInferredMember")));
    let names: Vec<_> = compared.iter().map(|own| own.external_name()).chain(marker).collect();

    let mut database = part.connection(lowering).database(lowering);
    let mut text = part.setting(lowering, "SqlCommand", Purpose::Sql);
    if !part.property("CurrentRowWhere").is_empty() {
        text = format!("{text} WHERE {}", part.property("CurrentRowWhere"));
    }
    let (text, mut dimension) = (sql::statement(lowering, &mut database, text)?, Rows::default());
    let stored = lowering.on(&mut dimension, |lowering| {
        query::read(lowering, &database, &text, &[], &names, &[]).map(|values| query::keep(lowering, &names, values))
    })?;
    let pairs: Vec<_> = compared
        .iter()
        .zip(&stored)
        .map(|(own, it)| (*own, fields.value(lowering, part, own), Expr::Column(*it)))
        .collect();
    let tests = |of: &str, operator| {
        let pairs = pairs.iter().filter(|(own, ..)| kind(own, &[of]));
        pairs.map(|(_, new, old)| Expr::binary(operator, new.clone(), old.clone())).collect::<Vec<_>>()
    };
    let condition = Expr::all(tests(KEY, Operator::Equal));
    lowering.then_with(
        Operation::Lookup { condition, matching: Matching::First, required: false },
        dimension.stream.take(),
    );
    lowering.rows.slots.extend(dimension.slots);

    let differs = |of| Expr::any(tests(of, Operator::NotDistinct).into_iter().map(not));
    let is_inferred = marker
        .and(stored.last())
        .map_or(Expr::FALSE, |it| Expr::binary(Operator::NotDistinct, Expr::Column(*it), Expr::TRUE));
    let is_new = is_null(Expr::Column(stored[first_key]));
    let mut cases =
        vec![(1, is_new), (5, is_inferred), (2, differs(FIXED)), (4, differs(HISTORICAL)), (3, differs(CHANGING))];
    // A row that makes a new version then updates the old ones too.
    let updates_history = is_true(part.property("UpdateChangingAttributeHistory"));
    if updates_history {
        let firsts: Vec<_> = cases[..3].iter().map(|(_, test)| test.clone()).collect();
        for (place, (_, test)) in cases.iter_mut().enumerate().filter(|(_, (_, test))| *test != Expr::FALSE) {
            let earlier = firsts.iter().take(place).filter(|it| **it != Expr::FALSE).cloned().map(not);
            *test = Expr::all(earlier.chain([test.clone()]));
        }
    }
    let mut ports = Vec::new();
    for (place, test) in cases.into_iter().map(|(place, test)| (place, Some(test))).chain([(0, None)]) {
        let output = part.results().find(|it| it.name.starts_with(OUTPUTS[place])).or(part.results().nth(place));
        ports.extend(output.filter(|it| test != Some(Expr::FALSE) || !it.paths.is_empty()).map(|it| (it, test)));
    }
    route::route(lowering, part, if updates_history { Routing::Every } else { Routing::First }, ports);
    Ok(())
}
