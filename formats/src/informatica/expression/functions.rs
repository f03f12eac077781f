//! The language's scalar functions, under SQL's names where they mean the same.

use braid_schema::{Branch, DataType, Expr, Literal, Operator};

use super::{Kind, Value, own, volatile};
use crate::canvas::expression::logic::equal;
use crate::canvas::expression::{TEXT, cases, cast, extract, is_in, is_null, now};

/// How many parts the copies of a `DECODE`'s first argument may have, so that nesting cannot multiply them.
const MAX_REPEATED_PARTS: usize = 2_000;

/// Those that SQL has under the same name, by the kind of their result.
const SHARED: &[(Kind, &str)] = &[
    (Kind::Text, "chr initcap lower lpad ltrim md5 reverse rpad rtrim upper"),
    (Kind::Number, "abs ascii ceil cos exp floor length ln log power sign sin sqrt tan"),
    (Kind::Date, "last_day"),
];

/// The other deterministic ones.
const OWN: &[(Kind, &str)] = &[
    (Kind::Truth, "is_date is_number is_spaces reg_match"),
    (
        Kind::Text,
        "choose convert_base enc_base64 metaphone reg_extract reg_replace replacechr replacestr sha256 soundex",
    ),
    (
        Kind::Number,
        "chrcode cosh crc32 date_compare date_diff fv get_date_part indexof instr nper pmt pv rate sinh tanh to_bigint \
         to_decimal to_decimal38 to_float to_integer",
    ),
    (Kind::Date, "add_to_date make_date_time round set_date_part to_date trunc"),
    (Kind::Unknown, "aes_decrypt aes_encrypt compress dec_base64 decompress greatest least"),
];

/// `name` is in lower case.
pub(super) fn call(name: &str, mut values: Vec<Value>) -> Option<Value> {
    match (name, values.len()) {
        ("iif", 2 | 3) => {
            let when = values.remove(0).condition();
            return Some(choice(vec![when], with_omitted_result(values)));
        }
        ("decode", 3..) => return Some(decode(values)),
        ("in", 2..) => return Some(among(values)),
        ("concat", 2) => return Some(concat(values.into_iter())),
        ("iif" | "decode" | "in", _) => return None,
        _ if name.starts_with(':') => return None,
        _ => {}
    }
    let first = values.first().map_or(Kind::Unknown, |it| it.kind);
    let mut arguments: Vec<_> = values.into_iter().map(Value::plain).collect();
    if let Some((expr, kind)) = as_in_sql(name, first, &mut arguments) {
        return Some(Value::new(expr, kind));
    }
    let listed = |table: &[(Kind, &str)]| table.iter().find(|it| it.1.split(' ').any(|it| it == name)).map(|it| it.0);
    Some(match (listed(SHARED), listed(OWN)) {
        (Some(kind), _) => Value::new(Expr::function(name, arguments), kind),
        (_, Some(_)) if matches!(name, "greatest" | "least") => Value::new(own(name, arguments), first),
        (_, Some(kind)) => Value::new(own(name, arguments), kind),
        _ if name.starts_with("set") && name.ends_with("variable") => Value::new(volatile(name, arguments), first),
        _ => Value::new(volatile(name, arguments), Kind::Unknown),
    })
}

/// The forms of a function that SQL spells another way. The arguments are taken only if there is one.
fn as_in_sql(name: &str, first: Kind, arguments: &mut Vec<Expr>) -> Option<(Expr, Kind)> {
    let take = |expr: &mut Expr| std::mem::replace(expr, Expr::NULL);
    let renamed = |name, arguments: &mut Vec<Expr>| Expr::function(name, std::mem::take(arguments));
    Some(match (name, &mut arguments[..]) {
        ("isnull", [value]) => (is_null(take(value)), Kind::Truth),
        ("mod", [left, right]) => (Expr::binary(Operator::Modulo, take(left), take(right)), Kind::Number),
        ("systimestamp", _) => (now(), Kind::Date),
        ("substr", [_, start, ..]) => {
            if *start == Expr::number(0) {
                *start = Expr::number(1);
            }
            (renamed("substring", arguments), Kind::Text)
        }
        ("instr", [text, part]) => (Expr::function("position", vec![take(part), take(text)]), Kind::Number),
        ("instr", [_, _, _] | [_, _, _, _]) => (renamed(name, arguments), Kind::Number),
        ("to_char", [value]) if first != Kind::Date => (cast(take(value), TEXT), Kind::Text),
        ("to_char", _) => (renamed(name, arguments), Kind::Text),
        ("to_date", [_, _]) => (renamed(name, arguments), Kind::Date),
        // From a text that is no number these give 0, where a cast fails.
        ("to_integer", [value]) if first == Kind::Number => (cast(take(value), DataType::Integer), first),
        ("to_bigint", [value]) if first == Kind::Number => (cast(take(value), DataType::BigInt), first),
        ("to_float", [value]) if first == Kind::Number => (cast(take(value), DataType::Double), first),
        ("trunc", [date]) if first == Kind::Date => {
            (Expr::function("date_trunc", vec![Expr::text("day"), take(date)]), first)
        }
        ("trunc", [date, format]) if unit(format).is_some() => {
            (Expr::function("date_trunc", vec![Expr::text(unit(format)?), take(date)]), Kind::Date)
        }
        ("round" | "trunc", [_, rest @ ..]) if first != Kind::Date && !rest.iter().any(|it| it.as_text().is_some()) => {
            (renamed(name, arguments), Kind::Number)
        }
        ("get_date_part", [date, format]) => (extract(unit(format)?, take(date)), Kind::Number),
        ("add_to_date", [date, format, amount]) => {
            let unit = Expr::text(unit(format)?);
            let interval = Expr::function("interval", vec![take(amount), unit]);
            (Expr::binary(Operator::Add, take(date), interval), Kind::Date)
        }
        ("replacestr" | "replacechr", [keeps_case, text, Expr::Literal(Literal::Text(old)), new]) => {
            let has_no_case = old.to_lowercase() == old.to_uppercase();
            let is_exact = matches!(keeps_case, Expr::Literal(Literal::Number(flag)) if flag != "0" || has_no_case);
            let new = match new {
                Expr::Literal(Literal::Null) => String::new(),
                Expr::Literal(Literal::Text(new)) => new.clone(),
                _ => return None,
            };
            if !is_exact || name == "replacechr" && (old.chars().count() != 1 || new.chars().count() > 1) {
                return None;
            }
            (Expr::function("replace", vec![take(text), Expr::text(old.as_str()), Expr::text(new)]), Kind::Text)
        }
        _ => return None,
    })
}

/// The part of a date that a format names.
fn unit(format: &Expr) -> Option<&'static str> {
    Some(match format.as_text()?.to_uppercase().as_str() {
        "Y" | "YY" | "YYY" | "YYYY" => "year",
        "MM" | "MON" | "MONTH" => "month",
        "D" | "DD" | "DDD" | "DY" | "DAY" => "day",
        "HH" | "HH12" | "HH24" => "hour",
        "MI" => "minute",
        "SS" => "second",
        _ => return None,
    })
}

/// `||` and `CONCAT` skip NULLs, as Oracle's do.
pub(super) fn concat(parts: impl Iterator<Item = Value>) -> Value {
    let parts = parts.flat_map(|part| match part.plain() {
        Expr::Function { name, arguments, .. } if name == "concat" => arguments,
        other => vec![other],
    });
    Value::new(Expr::function("concat", parts.collect()), Kind::Text)
}

/// An `IIF` without its last argument gives 0 for numbers and an empty string for texts.
fn with_omitted_result(mut results: Vec<Value>) -> Vec<Value> {
    if let [Value { kind, .. }] = results[..] {
        let omitted = match kind {
            Kind::Truth => Expr::FALSE,
            Kind::Number => Expr::number(0),
            Kind::Text => Expr::text(""),
            Kind::Date | Kind::Unknown => Expr::NULL,
        };
        results.push(Value::new(omitted, kind));
    }
    results
}

/// A result for each condition, and perhaps one more for when none holds.
fn choice(conditions: Vec<Expr>, results: Vec<Value>) -> Value {
    let is_truth = results.iter().all(|it| it.kind == Kind::Truth || it.expr == Expr::NULL);
    let kind = match results.iter().map(|it| it.kind).find(|kind| *kind != Kind::Unknown) {
        Some(Kind::Truth) if !is_truth => Kind::Number,
        kind => kind.unwrap_or(Kind::Unknown),
    };
    let mut results = results.into_iter().map(|it| if kind == Kind::Truth { it.expr } else { it.plain() });
    let branches = conditions.into_iter().zip(results.by_ref()).map(|(when, then)| Branch { when, then }).collect();
    Value::new(cases(branches, results.next().unwrap_or(Expr::NULL)), kind)
}

/// NULL matches NULL in it. `DECODE(TRUE, ...)` is the usual way to write a list of conditions.
fn decode(mut values: Vec<Value>) -> Value {
    let pairs = (values.len() - 1) / 2;
    if values[0].expr.descendants().nth(MAX_REPEATED_PARTS.div_ceil(pairs)).is_some() {
        return Value::new(own("decode", values.into_iter().map(Value::plain).collect()), Kind::Unknown);
    }
    let subject = values.remove(0);
    let (mut conditions, mut results) = (Vec::new(), Vec::new());
    for (place, value) in values.into_iter().enumerate() {
        if place % 2 == 1 || place == pairs * 2 {
            results.push(value);
        } else if subject.as_flag() == Some(true) && value.kind == Kind::Truth {
            conditions.push(value.condition());
        } else if subject.kind == Kind::Truth && value.as_flag().is_some() {
            conditions.extend(super::operation("=", vec![subject.clone(), value]).map(Value::condition));
        } else {
            conditions.push(equal(subject.clone().plain(), value.plain()));
        }
    }
    choice(conditions, results)
}

/// A number after a list of texts says whether case counts.
fn among(mut values: Vec<Value>) -> Value {
    let lists_texts = values.len() > 2 && values[1].kind == Kind::Text;
    let flag = values.pop_if(|last| lists_texts && matches!(last.kind, Kind::Number | Kind::Truth));
    let folds = flag.is_some_and(|flag| flag.as_flag() == Some(false));
    let fold = |value: Value| match value.plain() {
        Expr::Literal(Literal::Text(text)) if folds => Expr::text(text.to_lowercase()),
        other if folds => Expr::function("lower", vec![other]),
        other => other,
    };
    let mut items: Vec<_> = values.into_iter().map(fold).collect();
    Value::new(is_in(items.remove(0), items), Kind::Truth)
}
