//! Entries that test something. Each ends in a router whose ports are the hops' `success` and `failure`.

use braid_schema::{Dataset, Edge, Expr, Operator, Routing, WriteMode};

use crate::kettle::element::Element;
use crate::kettle::expression::condition::contains;
use crate::kettle::expression::{self, Conversion, Language, data_type, is_in, is_null, kettle, not, volatile};
use crate::kettle::lowering::{Lowering, Outcome, Unsupported};
use crate::kettle::scope::variable;
use crate::kettle::steps::group::count_all;
use crate::kettle::steps::{sql, sql_text};

pub(super) fn by_test(lowering: &mut Lowering<'_>, entry: Element<'_>, kind: &str) -> Outcome {
    let condition = condition(lowering, entry, kind)?;
    decide(lowering, condition)
}

/// Succeeds by the number of rows in a table or a query.
pub(super) fn by_row_count(lowering: &mut Lowering<'_>, entry: Element<'_>) -> Outcome {
    if entry.flag("is_custom_sql") {
        let text = sql_text::statement(lowering, entry.text("custom_sql"), entry.flag("is_usevars"))?;
        lowering.rows = sql::query(lowering, &text, &[], "")?;
        if entry.flag("add_rows_result") {
            let fields = lowering.all_fields();
            lowering.write(Dataset::port("result rows"), WriteMode::Append, fields);
        }
    } else {
        lowering.read(lowering.table(entry)?, Vec::new());
    }
    let count = count_all(lowering);
    let operator = comparison(entry.word("success_condition").trim_start_matches("rows_count_"))?;
    decide(lowering, Expr::binary(operator, Expr::Column(count), lowering.number(entry.text("limit|rows_count_value"))))
}

fn decide(lowering: &mut Lowering<'_>, condition: Expr) -> Outcome {
    lowering.route(Routing::First, vec![(Edge::SUCCESS.to_owned(), Some(condition)), (Edge::FAILURE.to_owned(), None)]);
    Ok(())
}

/// The test of an entry that does nothing but succeed or fail.
fn condition(lowering: &mut Lowering<'_>, entry: Element<'_>, kind: &str) -> Result<Expr, Unsupported> {
    let texts = |paths: &str| -> Vec<Expr> {
        entry.texts(paths).into_iter().map(|text| lowering.tool.scope.template(text)).collect()
    };
    let subjects = match kind {
        "simple_eval" => return evaluation(lowering, entry),
        "eval" => {
            return Ok(
                expression::try_lower(lowering, entry.text("script"), Language::JobScript).ok_or("it runs a script")?
            );
        }
        "table_exists" | "columns_exist" => {
            [vec![lowering.tool.scope.template(&lowering.table(entry)?.to_string())], texts("fields/field/name")]
                .concat()
        }
        "file_exists" | "files_exist" | "check_files_locked" | "folder_is_empty" => {
            texts("fields/field/name|filename|foldername")
        }
        "file_compare" | "folders_compare" => [texts("filename1"), texts("filename2")].concat(),
        "check_db_connections" => texts("connections/connection/name"),
        "ping" | "telnet" | "webservice_available" => texts("hostname|url"),
        _ => return Err("Braid does not model this type of entry".into()),
    };
    Ok(volatile(kind, subjects))
}

/// "Simple evaluation" of a variable, or of a field of the previous entry's first row.
fn evaluation(lowering: &Lowering<'_>, entry: Element<'_>) -> Result<Expr, Unsupported> {
    let of_variable = entry.word("valuetype") == "variable";
    let name = entry.text("variablename").trim();
    let value = match of_variable {
        true if name.contains("${") || name.starts_with("%%") => lowering.tool.scope.template(name),
        true => variable(name),
        false => volatile("previous_row", vec![Expr::text(entry.text("fieldname"))]),
    };
    if of_variable && entry.flag("successwhenvarset") {
        return Ok(not(is_null(value)));
    }
    let (to, test) = match entry.word("fieldtype").as_str() {
        "number" => (data_type("number"), entry.word("successnumbercondition")),
        "datetime" => (data_type("date"), entry.word("successnumbercondition")),
        "boolean" => {
            let value = Conversion::to(data_type("boolean")).apply(value, None);
            return Ok(if entry.flag("successbooleancondition") { value } else { not(value) });
        }
        _ => (None, entry.word("successcondition")),
    };
    let conversion = Conversion { mask: entry.text("mask"), ..Conversion::to(to) };
    let value = conversion.apply(value, None);
    let setting = |text: &str| conversion.apply(lowering.tool.scope.template(text), Some(&expression::TEXT));
    let other = setting(entry.text("comparevalue"));
    let positive = match test.trim_start_matches("not") {
        "contains" => contains(value, other, "%", "%"),
        "startswith" | "statwith" => contains(value, other, "", "%"),
        "endswith" | "endwith" => contains(value, other, "%", ""),
        "regexp" => kettle("matches", vec![value, other]),
        "inlist" => is_in(value, entry.text("comparevalue").split(',').map(setting).collect()),
        "between" => Expr::all([
            Expr::binary(Operator::GreaterOrEqual, value.clone(), setting(entry.text("minvalue"))),
            Expr::binary(Operator::LessOrEqual, value, setting(entry.text("maxvalue"))),
        ]),
        test => Expr::binary(comparison(test)?, value, other),
    };
    Ok(if test.starts_with("not") { not(positive) } else { positive })
}

fn comparison(word: &str) -> Result<Operator, Unsupported> {
    Ok(match word {
        "equal" => Operator::Equal,
        "different" => Operator::NotEqual,
        "smaller" => Operator::Less,
        "smallequal" | "smaller_equal" => Operator::LessOrEqual,
        "greater" => Operator::Greater,
        "greaterequal" | "greater_equal" => Operator::GreaterOrEqual,
        other => return Err(format!("it has the unknown test \"{other}\"").into()),
    })
}
