//! "Lookup": finds the first row of a reference that has the same keys.

use std::collections::HashSet;
use std::sync::LazyLock;

use braid_schema::{Column, ColumnId, Expr, JoinKind, Matching, Operation, Operator};
use regex::Regex;

use super::columns::{Fields, set};
use super::part::Part;
use super::query;
use crate::canvas::{Outcome, Rows, Unsupported};
use crate::ssis::read::{PortColumn, is_true};
use crate::ssis::scope::keep_setting;
use crate::ssis::text::Purpose;
use crate::ssis::{Lowering, sql};

const KEY: &str = "JoinToReferenceColumn";
const COPY: &str = "CopyFromReferenceColumn";

pub(super) fn lower(lowering: &mut Lowering<'_>, part: Part<'_>) -> Outcome {
    let mut results = part.results();
    let (matched, unmatched) = (results.next().ok_or("it has no output")?, results.next());
    let fields = part.read_input(lowering);
    let with = |property| move |own: &&PortColumn<'_>| !own.property(property).is_empty();
    let copies: Vec<_> = part.input_columns().chain(&matched.columns).filter(with(COPY)).collect();
    let own_query = own_query(lowering, part);
    let keys: Vec<_> = part.input_columns().filter(with(KEY)).filter(|_| own_query.is_none()).collect();
    let names = keys.iter().map(|own| own.property(KEY)).chain(copies.iter().map(|own| own.property(COPY)));
    let mut reference = Rows::default();
    let found = lowering.on(&mut reference, |lowering| {
        read_reference(lowering, part, &fields, own_query, &names.collect::<Vec<_>>())
    })?;
    // A full cache compares by itself, and finds NULL. Otherwise the database compares.
    let operator = if matches!(part.property("CacheType"), "" | "0") { Operator::NotDistinct } else { Operator::Equal };
    let tests = keys
        .iter()
        .zip(&found)
        .map(|(own, key)| Expr::binary(operator, fields.value(lowering, part, own), Expr::Column(*key)));
    let condition = Expr::all(tests.collect::<Vec<_>>());

    let sends_unmatched = part.property("NoMatchBehavior") == "1";
    let on_error = matched.element.get("errorRowDisposition");
    let input = lowering.rows.clone();
    let unmatched = unmatched.filter(|output| !output.paths.is_empty());
    if unmatched.is_none() || !matched.paths.is_empty() {
        let required = sends_unmatched || on_error != "IgnoreFailure";
        let matching =
            if is_true(part.property("TreatDuplicateKeysAsError")) { Matching::Single } else { Matching::First };
        let step = if copies.is_empty() && required {
            let semi_join = Operation::Join { kind: JoinKind::Semi, condition: condition.clone(), sorted: false };
            lowering.then_with(semi_join, reference.stream.clone())
        } else {
            let step = lowering.then_with(
                Operation::Lookup { condition: condition.clone(), matching, required },
                reference.stream.clone(),
            );
            lowering.rows.dropped.extend(reference.columns());
            set(
                lowering,
                part,
                copies.into_iter().zip(found[keys.len()..].iter().copied().map(Expr::Column)).collect(),
            );
            step
        };
        if !sends_unmatched && !matches!(on_error, "IgnoreFailure" | "RedirectRow") {
            keep_setting(lowering, step, "without_match", "fail");
        }
    }
    if let Some(output) = unmatched {
        let mut rows = input;
        lowering.on(&mut rows, |lowering| match sends_unmatched {
            true => {
                lowering.then_with(Operation::Join { kind: JoinKind::Anti, condition, sorted: false }, reference.stream)
            }
            false => lowering.then(Operation::Filter { condition: Expr::FALSE }),
        });
        part.send(lowering, output, &rows);
    }
    Ok(())
}

/// The query for each row, if its author has changed it from the one that compares the keys. A full cache never runs it.
fn own_query(lowering: &mut Lowering<'_>, part: Part<'_>) -> Option<String> {
    if matches!(part.property("CacheType"), "" | "0") {
        return None;
    }
    let [query, reference] = ["SqlCommandParam", "SqlCommand"].map(|it| part.setting(lowering, it, Purpose::Sql));
    let keys = part.input_columns().map(|own| own.property(KEY)).filter(|key| !key.is_empty());
    Some(query).filter(|query| !query.is_empty() && !is_stock(query, &reference, keys.collect()))
}

/// Whether a query is the designer's `select * from (reference) refTable where refTable.key = ? and ...`.
fn is_stock(query: &str, reference: &str, keys: Vec<&str>) -> bool {
    let words = |text: &str| -> Vec<_> {
        let words = sql::tokens(text).map(|it| it.as_str()).filter(|it| !sql::is_among(it, "as"));
        words
            .map(
                |it| if it.starts_with('\'') { it.to_owned() } else { it.trim_matches(['[', ']', '"']).to_lowercase() },
            )
            .collect()
    };
    let (query, opening) = (words(query), words(&format!("select * from ({reference}\n) refTable where")));
    let Some(tests) = query.strip_prefix(&opening[..]) else { return false };
    let expected: HashSet<_> = keys.iter().map(|key| words(&format!("refTable.[{key}] = ?"))).collect();
    tests.split(|word| word == "and").map(<[_]>::to_vec).collect::<HashSet<_>>() == expected
}

/// Makes the reference the current rows, with the columns of these names alone.
fn read_reference(
    lowering: &mut Lowering<'_>,
    part: Part<'_>,
    fields: &Fields,
    own_query: Option<String>,
    names: &[&str],
) -> Result<Vec<ColumnId>, Unsupported> {
    static LISTED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"<referenceColumn name="([^"]*)""#).expect("the pattern is valid"));
    let connection = part.connection(lowering);
    if part.property("ConnectionType") == "1" {
        let mut distinct = names.to_vec();
        distinct.sort_unstable();
        distinct.dedup();
        let dataset = connection.cache(lowering);
        lowering.read(dataset, distinct.into_iter().map(|name| (name.to_owned(), Column::named(name))).collect());
        return Ok(names.iter().map(|name| lowering.column(name)).collect());
    }
    let outer = |written| {
        let column = part.pipeline.id(written).and_then(|id| fields.get(id));
        column.map_or_else(|| Expr::Unknown { text: "?".to_owned(), reads: Vec::new() }, Expr::Outer)
    };
    let parameters: Vec<_> =
        part.property("ParameterMap").split_terminator(';').filter(|_| own_query.is_some()).map(outer).collect();
    let text = own_query.unwrap_or_else(|| part.setting(lowering, "SqlCommand", Purpose::Sql));
    let mut database = connection.database(lowering);
    let text = sql::statement(lowering, &mut database, text)?;
    let order = LISTED.captures_iter(part.property("ReferenceMetadataXml")).map(|found| found.extract::<1>().1[0]);
    let values = query::read(lowering, &database, &text, &parameters, names, &order.collect::<Vec<_>>())?;
    Ok(query::keep(lowering, names, values))
}
