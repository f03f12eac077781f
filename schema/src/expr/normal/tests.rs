//! The normal form unites wordings and keeps values.

use proptest::prelude::*;

use super::*;

fn name(column: ColumnId) -> String {
    ["a", "b", "c"][column.index()].to_owned()
}

fn column(index: u32) -> Expr {
    Expr::Column(ColumnId(index))
}

fn check(expr: Expr, expected: &str) {
    assert_eq!(expr.normalize(&name).spell(&name), expected);
}

#[test]
fn wordings_of_one_condition_meet() {
    let greater = Expr::binary(Operator::Greater, column(0), Expr::number(5));
    check(greater.clone(), "5 < a");
    check(Expr::unary(Operator::Not, greater.clone()), "a <= 5");
    check(Expr::binary(Operator::Equal, Expr::number(1), column(1)), "b = 1");
    check(Expr::all([column(1), Expr::all([Expr::TRUE, greater, column(1)])]), "5 < a AND b");
    check(
        Expr::binary(Operator::In, column(0), Expr::binary(Operator::Add, Expr::number(1), Expr::number(2))),
        "a = 3",
    );
}

#[test]
fn what_would_change_a_result_is_left() {
    check(Expr::binary(Operator::Subtract, column(1), column(0)), "b - a");
    check(Expr::binary(Operator::Concat, column(1), column(0)), "b || a");
    check(Expr::binary(Operator::Add, Expr::number(i64::MAX), Expr::number(1)), "1 + 9223372036854775807");
    let coin = || Expr::function("toss", Vec::new());
    check(Expr::any([coin(), coin()]), "toss() OR toss()");
}

/// SQL's three-valued evaluation, with truth as 0 and 1.
fn evaluate(expr: &Expr, row: &[Option<i64>]) -> Option<i64> {
    let (operator, arguments) = match expr {
        Expr::Column(column) => return row[column.index()],
        Expr::Literal(Literal::Number(digits)) => return Some(digits.parse().unwrap()),
        Expr::Literal(Literal::Boolean(value)) => return Some(i64::from(*value)),
        Expr::Literal(Literal::Null) => return None,
        Expr::Apply { operator, arguments } => (operator, arguments),
        other => panic!("{other:?} is not generated"),
    };
    let values: Vec<_> = arguments.iter().map(|argument| evaluate(argument, row)).collect();
    let decided_by = |decisive: i64, values: &[Option<i64>]| match values.contains(&Some(decisive)) {
        true => Some(decisive),
        false => (!values.contains(&None)).then_some(1 - decisive),
    };
    Some(match operator {
        Operator::And => decided_by(0, &values)?,
        Operator::Or => decided_by(1, &values)?,
        Operator::In => {
            decided_by(1, &values[1..].iter().map(|it| Some(i64::from((*it)? == values[0]?))).collect::<Vec<_>>())?
        }
        Operator::Not => 1 - values[0]?,
        Operator::Negate => -values[0]?,
        Operator::IsNull => values[0].is_none().into(),
        Operator::NotDistinct => (values[0] == values[1]).into(),
        Operator::Equal => (values[0]? == values[1]?).into(),
        Operator::NotEqual => (values[0]? != values[1]?).into(),
        Operator::Less => (values[0]? < values[1]?).into(),
        Operator::LessOrEqual => (values[0]? <= values[1]?).into(),
        Operator::Greater => (values[0]? > values[1]?).into(),
        Operator::GreaterOrEqual => (values[0]? >= values[1]?).into(),
        Operator::Add => values[0]? + values[1]?,
        Operator::Subtract => values[0]? - values[1]?,
        Operator::Multiply => values[0]? * values[1]?,
        other => panic!("{other:?} is not generated"),
    })
}

fn applied(operators: &'static [Operator], operand: BoxedStrategy<Expr>, count: usize) -> BoxedStrategy<Expr> {
    let parts = (prop::sample::select(operators), prop::collection::vec(operand, count));
    parts.prop_map(|(operator, arguments)| Expr::Apply { operator, arguments }).boxed()
}

fn condition() -> impl Strategy<Value = Expr> {
    use Operator::*;
    let leaf = prop_oneof![4 => (0..3u32).prop_map(column), 4 => (-2..3).prop_map(Expr::number), 1 => Just(Expr::NULL)];
    let number = leaf.prop_recursive(2, 8, 2, |inner| {
        prop_oneof![applied(&[Add, Subtract, Multiply], inner.clone(), 2), applied(&[Negate], inner, 1)]
    });
    let test = prop_oneof![
        applied(
            &[Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual, NotDistinct, In],
            number.clone().boxed(),
            2
        ),
        applied(&[In], number.clone().boxed(), 3),
        applied(&[IsNull], number.boxed(), 1),
    ];
    test.prop_recursive(3, 16, 3, |inner| prop_oneof![applied(&[And, Or], inner.clone(), 3), applied(&[Not], inner, 1)])
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn the_normal_form_has_the_same_value(expr in condition(), rows in prop::collection::vec([prop::option::of(-2..3i64), prop::option::of(-2..3i64), prop::option::of(-2..3i64)], 8)) {
        let normal = expr.normalize(&name);
        for row in rows {
            prop_assert_eq!(evaluate(&normal, &row), evaluate(&expr, &row));
        }
    }

    #[test]
    fn it_is_final_and_blind_to_the_order_of_commutative_operands(expr in condition()) {
        let normal = expr.normalize(&name);
        prop_assert_eq!(&normal.normalize(&name), &normal);
        let mut turned = expr;
        turned.transform(&mut |part| {
            if let Expr::Apply { operator: Operator::And | Operator::Or | Operator::Equal | Operator::Add, arguments } = part {
                arguments.reverse();
            }
        });
        prop_assert_eq!(turned.normalize(&name), normal);
    }
}
