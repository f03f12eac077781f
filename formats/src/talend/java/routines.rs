//! Talend's standard routines, a project's own, and the classes of Java that jobs use beyond the shared ones.

use braid_schema::{DataType, Expr, Literal, Operator};

use super::{Scope, talend, volatile};
use crate::canvas::expression::java::{Host, class_name, lower as lower_one, lower_all};
use crate::canvas::expression::logic::{comparison, negate};
use crate::canvas::expression::syntax::Syntax;
use crate::canvas::expression::{TEXT, cast, concat, extract, is_null, now};
use crate::talend::schema::data_type;

const STANDARD: &[&str] = &[
    "DataOperation",
    "Mathematical",
    "Numeric",
    "Relational",
    "StringHandling",
    "TalendDataGenerator",
    "TalendDate",
    "TalendString",
    "TalendStringUtil",
];

/// The meaning of a part, as [`Host::own`] gives it.
pub(super) fn lower(scope: &mut Scope<'_, '_>, syntax: &Syntax<'_>) -> Option<Option<Expr>> {
    Some(match syntax {
        Syntax::New(class, arguments) if arguments.len() == 1 && *class != "Date" && data_type(class).is_some() => {
            lower_one(scope, &arguments[0]).and_then(|value| converted(scope, value, class))
        }
        Syntax::Operation(operator @ ("<" | "<=" | ">" | ">=" | "==" | "!="), operands) => {
            let [compared, Syntax::Number("0")] = &operands[..] else { return None };
            let (left, right) = match compared {
                Syntax::Member(left, "compareTo", Some(right)) if right.len() == 1 => (&**left, &right[0]),
                _ => return None,
            };
            let sides = lower_one(scope, left).zip(lower_one(scope, right));
            sides.zip(comparison(operator)).map(|((left, right), operator)| Expr::binary(operator, left, right))
        }
        Syntax::Member(owner, name, arguments) => match (routine_class(scope, owner), arguments) {
            (Some(class), Some(arguments)) => lower_all(scope, arguments).map(|it| routine(class, name, it)),
            (Some(class), None) => Some(Expr::pure_function(&format!("java.{class}.{name}"), Vec::new())),
            (None, arguments) => match class_name(scope, owner) {
                Some(class) => return of_class(scope, class, name, arguments.as_deref()),
                None => return method(scope, owner, name, arguments.as_deref()?),
            },
        },
        _ => return None,
    })
}

/// A class that is not one of Java's common ones. A link can have such a name too, but it has no methods.
fn routine_class<'s>(scope: &Scope<'_, '_>, owner: &Syntax<'s>) -> Option<&'s str> {
    let name = match owner {
        Syntax::Member(package, name, None) if **package == Syntax::Name("routines") => return Some(name),
        Syntax::Name(name) if name.starts_with(char::is_uppercase) && class_name(scope, owner).is_none() => *name,
        _ => return None,
    };
    let is_taken =
        scope.lowering.tool.job.has_link(name) || scope.place(owner).is_some_and(|it| scope.assigned.contains_key(&it));
    (name != "Var" && !is_taken).then_some(name)
}

fn routine(class: &str, name: &str, mut arguments: Vec<Expr>) -> Expr {
    if !STANDARD.contains(&class) {
        return Expr::function(&format!("java.{class}.{name}"), arguments);
    }
    let or_less_one = |value| Expr::function("coalesce", vec![value, Expr::number(-1)]);
    let function = match (class, name, &arguments[..]) {
        ("Relational", "ISNULL", [_]) => return is_null(arguments.remove(0)),
        ("Relational", "NOT", [_]) => return negate(arguments.remove(0)),
        ("StringHandling", "UPCASE", [_]) => "upper",
        ("StringHandling", "DOWNCASE", [_]) => "lower",
        ("StringHandling", "TRIM", [_]) => "trim",
        // They stand for "back" and "front".
        ("StringHandling", "BTRIM", [_]) => "rtrim",
        ("StringHandling", "FTRIM", [_]) => "ltrim",
        ("StringHandling", "LEFT", [_, _]) => "left",
        ("StringHandling", "RIGHT", [_, _]) => "right",
        ("StringHandling", "CHANGE" | "EREPLACE", [_, _, _]) => return replace_all(arguments),
        ("StringHandling", "LEN", [_]) => return or_less_one(Expr::function("length", arguments)),
        ("StringHandling", "INDEX", [_, _]) => return or_less_one(index_of(arguments.remove(0), arguments.remove(0))),
        ("StringHandling", "DQUOTE" | "SQUOTE", [_]) => {
            let quote = Expr::text(if name == "DQUOTE" { "\"" } else { "'" });
            return concat([quote.clone(), arguments.remove(0), quote]);
        }
        ("Mathematical", "ABS" | "SQRT" | "EXP" | "LN" | "SIN" | "COS" | "TAN" | "ASIN" | "ACOS" | "ATAN", [_]) => name,
        ("TalendDate", "getCurrentDate", []) => return now(),
        ("TalendDate", "getDate", [_]) => return talend("format_date", vec![arguments.remove(0), now()]),
        ("TalendDate", "addDate", [_, _, Expr::Literal(Literal::Text(part))]) if unit(part).is_some() => {
            let unit = Expr::text(unit(part).unwrap_or_default());
            let (date, amount) = (arguments.remove(0), arguments.remove(0));
            return Expr::binary(Operator::Add, date, Expr::function("interval", vec![amount, unit]));
        }
        ("TalendDate", "getPartOfDate", [Expr::Literal(Literal::Text(part)), _]) => match part.as_str() {
            "YEAR" => return extract("year", arguments.remove(1)),
            "DAY_OF_MONTH" => return extract("day", arguments.remove(1)),
            "HOUR_OF_DAY" => return extract("hour", arguments.remove(1)),
            "MINUTE" => return extract("minute", arguments.remove(1)),
            "MONTH" => return Expr::binary(Operator::Subtract, extract("month", arguments.remove(1)), Expr::number(1)),
            _ => return talend("get_part_of_date", arguments),
        },
        _ => {
            let own = snake_case(name);
            let varies = ["random", "rnd", "sequence"].iter().any(|word| own.contains(word));
            let varies = varies || class == "TalendDataGenerator" || arguments.is_empty();
            return if varies { volatile(&own, arguments) } else { talend(&own, arguments) };
        }
    };
    Expr::function(function, arguments)
}

fn unit(pattern: &str) -> Option<&'static str> {
    let units = [("yyyy", "year"), ("MM", "month"), ("dd", "day"), ("HH", "hour"), ("mm", "minute"), ("ss", "second")];
    units.iter().find(|(own, _)| *own == pattern).map(|(_, unit)| *unit)
}

fn snake_case(name: &str) -> String {
    let mut words = String::new();
    for (before, letter) in ['_'].into_iter().chain(name.chars()).zip(name.chars()) {
        words.extend((before.is_lowercase() && letter.is_uppercase()).then_some('_'));
        words.extend(letter.to_lowercase());
    }
    words
}

fn of_class(
    scope: &mut Scope<'_, '_>,
    class: &str,
    name: &str,
    arguments: Option<&[Syntax<'_>]>,
) -> Option<Option<Expr>> {
    Some(match (class, name, arguments) {
        ("BigDecimal", "ZERO", None) => Some(Expr::number(0)),
        ("BigDecimal", "ONE", None) => Some(Expr::number(1)),
        ("BigDecimal", "TEN", None) => Some(Expr::number(10)),
        ("Math", "round", Some([value])) => {
            lower_one(scope, value).map(|it| Expr::pure_function("java.round", vec![it]))
        }
        // It spells NULL out.
        ("String", "valueOf", Some([value])) => {
            lower_one(scope, value).map(|value| match scope.lowering.is_required(&value) {
                true => cast(value, TEXT),
                false => Expr::function("coalesce", vec![cast(value, TEXT), Expr::text("null")]),
            })
        }
        (_, "toString", Some([value])) if data_type(class).is_some() => {
            lower_one(scope, value).map(|it| cast(it, TEXT))
        }
        (_, "valueOf" | "parseInt" | "parseFloat" | "parseShort", Some([value])) if data_type(class).is_some() => {
            lower_one(scope, value).and_then(|value| converted(scope, value, class))
        }
        _ => return None,
    })
}

fn converted(scope: &Scope<'_, '_>, value: Expr, class: &str) -> Option<Expr> {
    let to = data_type(class)?;
    Some(match value {
        Expr::Literal(Literal::Number(_)) if to != TEXT => value,
        _ if scope.type_of(&value).as_ref() == Some(&to) => value,
        _ if to == DataType::Boolean => Expr::pure_function("java.boolean.valueof", vec![value]),
        _ => cast(value, to),
    })
}

fn method(scope: &mut Scope<'_, '_>, owner: &Syntax<'_>, name: &str, arguments: &[Syntax<'_>]) -> Option<Option<Expr>> {
    let apply: fn(Vec<Expr>) -> Expr = match (name, arguments.len()) {
        ("add", 1) => |arguments| Expr::Apply { operator: Operator::Add, arguments },
        ("subtract", 1) => |arguments| Expr::Apply { operator: Operator::Subtract, arguments },
        ("multiply", 1) => |arguments| Expr::Apply { operator: Operator::Multiply, arguments },
        ("divide", 1) => |arguments| Expr::Apply { operator: Operator::Divide, arguments },
        ("negate", 0) => |arguments| Expr::Apply { operator: Operator::Negate, arguments },
        ("abs", 0) => |arguments| Expr::function("abs", arguments),
        ("replaceAll", 2) => replace_all,
        ("indexOf", 1) => |mut both| index_of(both.remove(0), both.remove(0)),
        _ => return None,
    };
    let parts = lower_one(scope, owner).zip(lower_all(scope, arguments));
    Some(parts.map(|(owner, arguments)| apply([vec![owner], arguments].concat())))
}

fn index_of(text: Expr, part: Expr) -> Expr {
    Expr::binary(Operator::Subtract, Expr::function("position", vec![part, text]), Expr::number(1))
}

/// A pattern without special characters is a plain text.
fn replace_all(arguments: Vec<Expr>) -> Expr {
    let lacks = |value: &Expr, special: &str| matches!(value, Expr::Literal(Literal::Text(text)) if !text.contains(|it| special.contains(it)));
    let is_plain =
        lacks(&arguments[1], r"\^$.|?*+()[]{}") && arguments[1] != Expr::text("") && lacks(&arguments[2], r"\$");
    if is_plain { Expr::function("replace", arguments) } else { Expr::pure_function("java.replaceall", arguments) }
}

/// Whether it is a method of Java's texts, numbers and dates that depends on its arguments alone.
pub(super) fn is_pure(function: &str) -> bool {
    const METHODS: &str = "charat compareto divide floatvalue gettime indexof intvalue lastindexof longvalue matches \
        replacefirst setscale split string.format substring";
    function.strip_prefix("java.").is_some_and(|name| METHODS.split(' ').any(|own| own == name))
}

/// What decides whether a `+` after it adds or joins.
pub(super) fn result_type(function: &str) -> Option<DataType> {
    match function {
        "upper" | "lower" | "trim" | "ltrim" | "rtrim" | "left" | "right" | "replace" | "substring"
        | "java.substring" | "java.replaceall" | "java.string.format" | "talend.format_date" => Some(TEXT),
        "length" | "extract" | "talend.sequence" | "talend.random" | "talend.diff_date" | "java.intvalue"
        | "java.truncate" | "java.round" | "java.gettime" => Some(DataType::BigInt),
        _ => None,
    }
}
