//! Steps that choose where a row goes.

use std::collections::HashSet;

use braid_schema::{Expr, Operation, Operator, RouterCase, Routing, SideEffect, Stream};

use crate::canvas::Rows;
use crate::kettle::element::Element;
use crate::kettle::expression::{self, Conversion, Language, condition, data_type, is_in, is_null, kettle, not};
use crate::kettle::lowering::{Lowering, Outcome};

pub(super) fn filter(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    let condition = condition::lower(lowering, step.at("compare/condition"))?;
    split(lowering, step, condition)
}

pub(super) fn java_filter(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    let code = lowering.tool.scope.expand(step.text("condition"));
    let condition = expression::lower(lowering, &code, Language::Java);
    split(lowering, step, condition)
}

/// Without targets, the rows that pass go to every hop. With one, this is a filter too, and with both a router.
fn split(lowering: &mut Lowering<'_>, step: Element<'_>, condition: Expr) -> Outcome {
    let targets = [step.text("send_true_to"), step.text("send_false_to")];
    let (condition, target) = match targets.map(|name| lowering.receiver(name).is_some()) {
        [true, true] => {
            let cases = vec![("true".to_owned(), Some(condition), targets[0]), ("false".to_owned(), None, targets[1])];
            route(lowering, Routing::First, cases);
            return Ok(());
        }
        [false, true] => (condition::negate(condition), targets[1]),
        [_, false] => (condition, targets[0]),
    };
    lowering.then(Operation::Filter { condition });
    if targets.iter().any(|name| lowering.tool.scope.document.find(name).is_some()) {
        let rows = std::mem::take(&mut lowering.rows);
        lowering.send(target, rows);
    }
    Ok(())
}

/// Adds a router with these ports, conditions and receivers. Other hops get no rows.
fn route(lowering: &mut Lowering<'_>, routing: Routing, cases: Vec<(String, Option<Expr>, &str)>) {
    let (receivers, cases): (Vec<_>, _) =
        cases.into_iter().map(|(port, condition, name)| (name, (port, condition))).unzip();
    let routed = lowering.route(routing, cases);
    lowering.rows = Rows::default();
    for (name, rows) in receivers.into_iter().zip(routed) {
        lowering.send(name, rows);
    }
}

/// A value that two cases list goes to both, but the first "contains" that fits takes the row.
pub(super) fn switch(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    let value = lowering.value(step.text("fieldname"));
    let conversion = Conversion { to: data_type(step.text("case_value_type")), ..Conversion::of(step) };
    let uses_contains = step.flag("use_contains");
    let mut groups: Vec<(&str, Vec<&str>)> = Vec::new();
    let (mut seen, mut overlaps) = (HashSet::new(), false);
    for case in step.all("cases/case") {
        let (target, text) = (case.text("target_step|target_transform"), case.text("value"));
        overlaps |= !seen.insert(text);
        let first = if uses_contains { groups.len().saturating_sub(1) } else { 0 };
        match groups[first..].iter_mut().find(|(own, _)| *own == target) {
            Some((_, texts)) => texts.push(text),
            None => groups.push((target, vec![text])),
        }
    }
    let test = |texts: &[&str]| {
        let listed = texts.iter().filter(|text| !text.is_empty());
        let mut tests: Vec<_> = if uses_contains {
            listed.map(|text| condition::contains(value.clone(), Expr::text(*text), "%", "%")).collect()
        } else {
            vec![is_in(value.clone(), listed.map(|text| conversion.constant(text)).collect())]
        };
        tests.retain(|test| *test != Expr::FALSE);
        tests.extend(texts.contains(&"").then(|| is_null(value.clone())));
        Expr::any(tests)
    };
    let cases =
        groups.iter().zip(1..).map(|((target, texts), number)| (format!("case {number}"), Some(test(texts)), *target));
    let default = ("default".to_owned(), None, step.text("default_target_step|default_target_transform"));
    let routing = if overlaps && !uses_contains { Routing::Every } else { Routing::First };
    route(lowering, routing, cases.chain([default]).collect());
    Ok(())
}

/// A row that breaks a rule is rejected, which ends the run unless the step handles errors.
pub(super) fn validate(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    let rules = step.all("validator_field");
    if rules.iter().any(|rule| rule.flag("is_sourcing_values")) {
        return Err("it takes allowed values from another step".into());
    }
    lowering.read_input();
    let mut tests = Vec::new();
    for rule in rules {
        let value = lowering.value(rule.text("name"));
        let own = value_tests(lowering, rule, &value);
        match (rule.flag("only_null_allowed"), rule.flag("null_allowed")) {
            (true, _) => tests.push(is_null(value)),
            (false, true) => tests.extend((!own.is_empty()).then(|| Expr::any([is_null(value), Expr::all(own)]))),
            (false, false) => tests.extend([not(is_null(value))].into_iter().chain(own)),
        }
    }
    let condition = Expr::all(tests);
    if lowering.node().errors.is_some() {
        lowering.then(Operation::Filter { condition });
        return Ok(());
    }
    let cases = [("valid", Some(condition)), ("invalid", None)]
        .map(|(port, condition)| RouterCase { port: port.to_owned(), condition });
    let router = lowering.then(Operation::Router { routing: Routing::First, cases: cases.to_vec() });
    lowering.rows.stream = Some(Stream::port(router, "invalid"));
    lowering.then(Operation::Pass { effect: SideEffect::Abort });
    lowering.rows.stream = Some(Stream::port(router, "valid"));
    Ok(())
}

/// What one rule asks of a value that is not NULL.
fn value_tests(lowering: &Lowering<'_>, rule: Element<'_>, value: &Expr) -> Vec<Expr> {
    let conversion = Conversion { to: data_type(rule.text("data_type")), ..Conversion::of(rule) };
    let mut tests = Vec::new();
    for (tag, operator) in [("min", Operator::GreaterOrEqual), ("max", Operator::LessOrEqual)] {
        let (bound, length) = (rule.text(&format!("{tag}_value")), rule.text(&format!("{tag}_length")));
        tests.extend(
            (!bound.is_empty()).then(|| Expr::binary(operator, value.clone(), lowering.setting(bound, &conversion))),
        );
        let measured = Expr::function("length", vec![value.clone()]);
        tests.extend((!matches!(length, "" | "-1")).then(|| Expr::binary(operator, measured, lowering.number(length))));
    }
    let allowed: Vec<_> =
        rule.texts("allowed_value/value").into_iter().map(|text| lowering.setting(text, &conversion)).collect();
    tests.extend((!allowed.is_empty()).then(|| is_in(value.clone(), allowed)));
    for tag in ["start_string", "end_string", "regular_expression"] {
        for (text, is_required) in [(rule.text(tag), true), (rule.text(&format!("{tag}_not_allowed")), false)] {
            let (value, part) = (value.clone(), lowering.tool.scope.template(text));
            let test = match tag {
                _ if text.is_empty() => continue,
                "start_string" => condition::contains(value, part, "", "%"),
                "end_string" => condition::contains(value, part, "%", ""),
                _ => kettle("matches", vec![value, part]),
            };
            tests.push(if is_required { test } else { not(test) });
        }
    }
    tests.extend(rule.flag("only_numeric_allowed").then(|| kettle("is_numeric", vec![value.clone()])));
    let has_type = || kettle("has_type", vec![value.clone(), Expr::text(rule.text("data_type"))]);
    tests.extend(rule.flag("data_type_verified").then(has_type));
    tests
}
