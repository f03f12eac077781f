//! Proves that no row meets two conditions. It may miss a proof, and never gives a wrong one.
//!
//! Two texts count as different only if no usual collation makes them equal: they are ASCII, and differ in more than
//! case, spaces and punctuation.

use std::ops::Bound::{self, Excluded, Included, Unbounded};

use braid_schema::{Column, DataType, Expr, Literal, Operator};

/// Constants of up to this many characters stay distinct and in order, even in single precision.
const MAX_INEXACT_DIGITS: usize = 6;
const MAX_EXACT_DIGITS: usize = 15;

/// The values of an expression for which a test is true.
enum Values {
    Null,
    Text(String),
    Numbers(Bound<f64>, Bound<f64>),
}

/// Alternatives, each with tests that all hold.
pub(super) struct Tests<'a>(Vec<Vec<(&'a Expr, Values)>>);

impl<'a> Tests<'a> {
    pub fn of(columns: &[Column], condition: &'a Expr) -> Self {
        let test = |part: &'a Expr| tests(columns, part).filter(|found| found.len() == 1).into_iter().flatten();
        match (tests(columns, condition), condition) {
            (Some(alternatives), _) => Self(alternatives.into_iter().map(|it| vec![it]).collect()),
            (_, Expr::Apply { operator: Operator::Or, arguments }) => {
                Self(arguments.iter().flat_map(|part| Self::of(columns, part).0).collect())
            }
            _ => Self(vec![condition.conjuncts().into_iter().flat_map(test).collect()]),
        }
    }

    pub fn excludes(&self, other: &Self) -> bool {
        let clash = |a: &[(&Expr, Values)], b: &[(&Expr, Values)]| {
            a.iter().any(|(subject, a)| b.iter().any(|(other, b)| subject == other && are_disjoint(a, b)))
        };
        self.0.iter().all(|a| other.0.iter().all(|b| clash(a, b)))
    }
}

/// If a condition compares one expression with constants: its alternatives.
fn tests<'a>(columns: &[Column], condition: &'a Expr) -> Option<Vec<(&'a Expr, Values)>> {
    use Operator::{Equal, Greater, GreaterOrEqual, In, IsNull, Less, LessOrEqual};
    let Expr::Apply { operator, arguments } = condition else { return None };
    let (subject, constants, is_turned) = match &arguments[..] {
        [Expr::Literal(_), subject] if *operator != In => (subject, &arguments[..1], true),
        [subject, constants @ ..] => (subject, constants, false),
        [] => return None,
    };
    if *operator == IsNull {
        return Some(vec![(subject, Values::Null)]);
    }
    let data_type = subject.as_column().and_then(|column| columns[column.index()].data_type.as_ref());
    let is_exact =
        matches!(data_type, Some(DataType::SmallInt | DataType::Integer | DataType::BigInt | DataType::Decimal { .. }));
    let is_numeric = is_exact || matches!(data_type, Some(DataType::Real | DataType::Double));
    let values = |constant: &Expr| match constant {
        Expr::Literal(Literal::Text(text)) if matches!(operator, Equal | In) => {
            let core: String = text.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_lowercase();
            // For a value of another type, '01' may be '1' and 't' may be 'true'.
            let is_word = core.starts_with(|it: char| it.is_ascii_alphabetic())
                && !["true", "false", "yes", "no", "on", "off"].iter().any(|word| word.starts_with(&core));
            let is_text = matches!(data_type, Some(DataType::Text { .. })) || (data_type.is_none() && is_word);
            (is_text && text.is_ascii()).then_some(Values::Text(core))
        }
        Expr::Literal(Literal::Number(digits)) => {
            let most = if is_exact { MAX_EXACT_DIGITS } else { MAX_INEXACT_DIGITS };
            let number: f64 = digits.parse().ok().filter(|_| digits.len() <= most && !digits.contains(['e', 'E']))?;
            let bound = if matches!(operator, Less | Greater) { Excluded(number) } else { Included(number) };
            match operator {
                Equal | In => Some(Values::Numbers(bound, bound)),
                Less | LessOrEqual | Greater | GreaterOrEqual if is_numeric => {
                    let is_upper = matches!(operator, Less | LessOrEqual) != is_turned;
                    Some(if is_upper { Values::Numbers(Unbounded, bound) } else { Values::Numbers(bound, Unbounded) })
                }
                _ => None,
            }
        }
        _ => None,
    };
    constants
        .iter()
        .map(|constant| Some((subject, values(constant)?)))
        .collect::<Option<Vec<_>>>()
        .filter(|it| !it.is_empty())
}

fn are_disjoint(a: &Values, b: &Values) -> bool {
    let ends_before = |end: &Bound<f64>, start: &Bound<f64>| match (end, start) {
        (Included(end), Included(start)) => end < start,
        (Included(end) | Excluded(end), Included(start) | Excluded(start)) => end <= start,
        _ => false,
    };
    match (a, b) {
        (Values::Null, Values::Null) => false,
        (Values::Null, _) | (_, Values::Null) => true,
        (Values::Text(a), Values::Text(b)) => a != b,
        (Values::Numbers(a_start, a_end), Values::Numbers(b_start, b_end)) => {
            ends_before(a_end, b_start) || ends_before(b_end, a_start)
        }
        _ => false,
    }
}
