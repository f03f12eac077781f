//! The stages that make up values: test data, surrogate keys and checksums.

use braid_schema::{Column, Dataset, Expr, Field, Operation, Operator, WriteMode};

use crate::canvas::{Outcome, Rows, same_name};
use crate::datastage::design::LinkColumn;
use crate::datastage::expression::{Scope, own, volatile};
use crate::datastage::lowering::Lowering;
use crate::datastage::settings::Settings;

pub(super) fn rows(lowering: &mut Lowering<'_>) -> Outcome {
    let stage = lowering.stage();
    let Some(link) = stage.outputs.first().map(|link| lowering.link(*link)) else { return Ok(()) };
    let settings = link.sender.with(&stage.settings);
    let mut fields: Vec<_> = link.columns.iter().map(|it| (it.column(), generated(lowering, Some(it)))).collect();
    if fields.is_empty() || (link.propagates && settings.has("schemafile")) {
        fields.push((Column::named(Column::WILDCARD), generated(lowering, None)));
    }
    values(lowering, fields, &settings);
    lowering.finish(&Scope::by_name())
}

pub(super) fn columns(lowering: &mut Lowering<'_>) -> Outcome {
    let (stage, mut scope) = (lowering.stage(), lowering.begin());
    if stage.settings.text("selection") == "file" || stage.settings.texts("schema").is_empty() {
        return Err("a schema file lists its columns".into());
    }
    for name in stage.settings.texts("schema") {
        let column = stage.outputs.first().and_then(|link| lowering.link(*link).column(name));
        let value = generated(lowering, column);
        lowering.make(&mut scope, name, value);
    }
    lowering.finish(&scope)
}

/// The older stage counts from a first value in each run.
pub(super) fn counted_key(lowering: &mut Lowering<'_>) -> Outcome {
    let (keys, mut scope) = (lowering.stage().settings.all("key"), lowering.begin());
    let key = keys.first().ok_or("it names no key")?;
    let number = lowering.in_order(key.text(), "row_number", Vec::new(), Vec::new());
    match key.detail("initial") {
        "1" => {
            lowering.rows.slots.last_mut().into_iter().for_each(|slot| slot.name = key.text().to_owned());
            scope.make(key.text(), number);
        }
        first => {
            let first = if first.is_empty() { Expr::number(0) } else { lowering.constant(first) };
            let value = Expr::binary(Operator::Add, Expr::binary(Operator::Subtract, number, Expr::number(1)), first);
            lowering.make(&mut scope, key.text(), value);
        }
    }
    lowering.finish(&scope)
}

/// The newer one draws on a state file or a database sequence. Without a link out it maintains that source instead.
pub(super) fn stored_key(lowering: &mut Lowering<'_>) -> Outcome {
    let stage = lowering.stage();
    let (source, name) = (lowering.fill(stage.settings.text("skid")), stage.settings.text("outputkey"));
    if source.is_empty() {
        return Err("it names no key source".into());
    }
    if stage.outputs.is_empty() {
        let is_file = stage.settings.text("keysourcetype") != "dbsequence";
        let dataset = if is_file { Dataset::file(source) } else { Dataset::table(Dataset::DEFAULT_NAMESPACE, source) };
        let mut fields = Vec::new();
        if !stage.inputs.is_empty() {
            lowering.begin();
            let given = stage.settings.text("inputkey");
            fields.extend((!given.is_empty()).then(|| Field::new("key", Expr::Column(lowering.column(given)))));
        }
        lowering.write(dataset, WriteMode::Replace, fields);
        lowering.keep_setting("action", stage.settings.text("admin"));
        return Ok(());
    }
    let next = Expr::function("nextval", vec![Expr::text(source)]);
    if stage.inputs.is_empty() {
        values(lowering, vec![(Column::named(name), next)], &stage.settings);
        let mut scope = Scope::default();
        scope.make(name, lowering.value(name));
        return lowering.finish(&scope);
    }
    let mut scope = lowering.begin();
    lowering.make(&mut scope, name, next);
    lowering.finish(&scope)
}

pub(super) fn checksum(lowering: &mut Lowering<'_>) -> Outcome {
    let (settings, mut scope) = (&lowering.stage().settings, lowering.begin());
    let columns = match settings.text("compmode") {
        "keepcol" => lowering.columns(settings.texts("keepcol")),
        _ => {
            let is_summed = |name: &str| !settings.texts("dropcol").iter().any(|own| same_name(own, name));
            lowering.rows.slots.iter().filter(|slot| is_summed(&slot.name)).map(|slot| slot.column).collect()
        }
    };
    lowering.settle();
    let name = settings.text_or("checksumname", "checksum");
    let sum = lowering.make(&mut scope, name, own("checksum", columns.into_iter().map(Expr::Column).collect()));
    scope.make("checksum()", sum);
    lowering.finish(&scope)
}

/// A cycle through one value is that value.
fn generated(lowering: &Lowering<'_>, column: Option<&LinkColumn>) -> Expr {
    let format = column.map_or("", |column| column.format.trim());
    let only =
        format.strip_prefix("cycle={value=").and_then(|it| it.strip_suffix('}')).filter(|it| !it.contains("value="));
    match only.map(|value| value.trim_matches('\'')) {
        Some(value) if value.contains('#') => lowering.constant(value),
        Some(value) => Expr::text(value),
        None => {
            volatile("generated", (!format.is_empty()).then(|| Expr::text(lowering.fill(format))).into_iter().collect())
        }
    }
}

fn values(lowering: &mut Lowering<'_>, fields: Vec<(Column, Expr)>, settings: &Settings) {
    lowering.rows = Rows::default();
    let (columns, row) =
        fields.into_iter().map(|(it, value)| (lowering.new_field(&it.name, it.data_type), value)).unzip();
    let count = settings.text_or("records", "10");
    let repeat = (count != "1").then(|| lowering.constant(count));
    lowering.then(Operation::Values { columns, rows: vec![row], repeat });
}
