//! Steps that make values out of nothing but their settings.

use braid_schema::{Expr, Operation};

use crate::kettle::element::Element;
use crate::kettle::expression::{Conversion, now, volatile};
use crate::kettle::lowering::{Lowering, Outcome};

pub(super) fn add_constants(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    for field in step.all("fields/field") {
        let conversion = Conversion::of(field);
        let value =
            if field.flag("set_empty_string") { Expr::text("") } else { conversion.constant(field.text("nullif")) };
        lowering.add_named(field.text("name"), value, conversion.to);
    }
    Ok(())
}

pub(super) fn repeat_row(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    let never_ends = step.flag("never_ending");
    if never_ends {
        for (setting, function) in [("row_time_field", "row_time"), ("last_time_field", "previous_row_time")] {
            lowering.add_named(step.text(setting), volatile(function, Vec::new()), None);
        }
    }
    add_constants(lowering, step)?;
    let repeat = match step.text("limit").trim() {
        _ if never_ends => Some(volatile("endless", Vec::new())),
        "1" => None,
        "" => Some(Expr::number(0)),
        limit => Some(lowering.number(limit)),
    };
    let (columns, row) = std::mem::take(&mut lowering.rows.pending).into_iter().map(|it| (it.column, it.value)).unzip();
    lowering.then(Operation::Values { columns, rows: vec![row], repeat });
    Ok(())
}

pub(super) fn grid(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    let fields = step.all("fields/field");
    let conversions: Vec<_> =
        fields.iter().map(|field| (Conversion::of(*field), field.flag("set_empty_string"))).collect();
    let lines = step.all("data/line");
    if lines.len().saturating_mul(fields.len()) > step.node().map_or(0, |node| node.range().len()) {
        return Err("its rows lack most of their values".into());
    }
    let row = |line: Element<'_>| {
        let items = line.children().map(Element::own_text).chain(std::iter::repeat(""));
        let values = conversions.iter().zip(items);
        values
            .map(|((conversion, empty), text)| if *empty { Expr::text("") } else { conversion.constant(text) })
            .collect()
    };
    let rows = lines.into_iter().map(row).collect();
    let columns =
        fields.iter().zip(conversions).map(|(field, (it, _))| lowering.new_field(field.text("name"), it.to)).collect();
    lowering.then(Operation::Values { columns, rows, repeat: None });
    Ok(())
}

/// "Get system info" and "Generate random value".
pub(super) fn system_values(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    read_any_input(lowering);
    for field in step.all("fields/field") {
        let value = match field.word("type").as_str() {
            "system date (fixed)" => now(),
            "today start" => Expr::function("date_trunc", vec![Expr::text("day"), now()]),
            "this month start" => Expr::function("date_trunc", vec![Expr::text("month"), now()]),
            "random number" => Expr::function("random", Vec::new()),
            other => volatile("system_value", vec![Expr::text(other)]),
        };
        lowering.add_named(field.text("name"), value, None);
    }
    Ok(())
}

pub(super) fn fake(lowering: &mut Lowering<'_>, step: Element<'_>) -> Outcome {
    for field in step.all("fields/field") {
        let topic = [field.text("type"), field.text("topic"), step.text("locale")].map(Expr::text);
        lowering.add_named(field.text("name"), volatile("fake", topic.to_vec()), None);
    }
    Ok(())
}

/// Without a hop these steps give one row.
pub(super) fn read_any_input(lowering: &mut Lowering<'_>) {
    if lowering.has_input() {
        lowering.read_input();
    } else if lowering.node().element.texts("fields/field/name").is_empty() {
        lowering.empty_rows(None);
    }
}
