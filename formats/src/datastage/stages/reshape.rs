//! The stages that turn columns into rows, rows into columns, and texts into columns and back.

use braid_schema::{Assignment, Expr, Measure, Operation};

use super::aggregate;
use crate::canvas::{Outcome, Slot, values};
use crate::datastage::expression::{Scope, own, split_call};
use crate::datastage::lowering::Lowering;

pub(super) fn pivot(lowering: &mut Lowering<'_>) -> Outcome {
    let settings = &lowering.stage().settings;
    if settings.text("pivottype") == "verticalpivot" || !settings.has("pivotcustomosh") {
        return vertical(lowering, &options(settings.text("verticalpivotcustomosh")));
    }
    let mut scope = lowering.begin();
    let mut series: Vec<(&str, Vec<Expr>)> = Vec::new();
    for (option, name) in options(settings.text("pivotcustomosh")) {
        match (option, series.last_mut()) {
            ("derive", _) => series.push((name, Vec::new())),
            ("from", Some((_, items))) => items.push(Expr::Column(lowering.column(name))),
            _ => {}
        }
    }
    let count = series.iter().map(|(_, items)| items.len()).max().ok_or("it pivots no column")?;
    let all = [settings.text("pivotcustomosh"), settings.text("pivotcustominputosh")].into_iter().flat_map(options);
    series.extend(
        all.filter(|(option, _)| *option == "index")
            .take(1)
            .map(|(_, name)| (name, (0..count).map(Expr::number).collect())),
    );
    expand(lowering, series.into_iter().map(|(name, items)| (name, values::series(items))).collect(), &mut scope);
    lowering.finish(&scope)
}

/// Each option of an operator's command line, with the word after it.
fn options(command: &str) -> Vec<(&str, &str)> {
    let words: Vec<_> = command.split_whitespace().map(|word| word.trim_matches(['\'', '"'])).collect();
    words.windows(2).filter_map(|pair| Some((pair[0].strip_prefix('-')?, pair[1]))).collect()
}

/// Makes a row for each value of these series, which the mapping finds by their names.
pub(super) fn expand(lowering: &mut Lowering<'_>, series: Vec<(&str, Expr)>, scope: &mut Scope) {
    lowering.settle();
    let mut assignments = Vec::new();
    for (name, value) in series {
        let column = lowering.hidden_field(name, None);
        scope.make(name, Expr::Column(column));
        assignments.push(Assignment { column, value });
    }
    lowering.then(Operation::Expand { assignments, drops: Vec::new() });
}

/// The values of a group's column `x` become the columns `x`, `x_1`, `x_2` and so on.
fn vertical(lowering: &mut Lowering<'_>, options: &[(&str, &str)]) -> Outcome {
    let named =
        |wanted: &'static str| options.iter().filter(move |(option, _)| *option == wanted).map(|(_, name)| *name);
    if named("group").next().is_none() {
        return Err("it has no key".into());
    }
    lowering.begin();
    let keys: Vec<_> = named("group").map(|name| Slot::new(name, lowering.column(name))).collect();
    let (mut scope, mut measures) = (Scope::default(), Vec::new());
    keys.iter().for_each(|key| scope.make(&key.name, Expr::Column(key.column)));
    let columns = lowering.stage().outputs.iter().flat_map(|link| &lowering.tool.design.links[*link].columns);
    for column in columns.collect::<Vec<_>>() {
        let name = split_call(&column.derivation).map_or(column.name.as_str(), |(_, name)| name);
        let split = |source| {
            Some((
                source,
                name.strip_prefix(source).filter(|it| it.is_empty() || it.starts_with('_'))?.trim_start_matches('_'),
            ))
        };
        let (function, arguments) = match named("pivot").filter_map(split).max_by_key(|(source, _)| source.len()) {
            _ if named("group").any(|key| key == name) => continue,
            _ if named("index").any(|index| index == name) => ("datastage.pivot_index".to_owned(), Vec::new()),
            Some((source, place)) if place.bytes().all(|it| it.is_ascii_digit()) => {
                let place = Expr::number(place.parse().unwrap_or(0_u32));
                ("datastage.nth".to_owned(), vec![Expr::Column(lowering.column(source)), place])
            }
            Some((source, function)) => {
                (format!("datastage.pivot_{}", function.to_lowercase()), vec![Expr::Column(lowering.column(source))])
            }
            None => return Err(format!("it does not say what goes into \"{name}\"").into()),
        };
        measures.push(Measure::new(lowering.new_column(name, None), function, arguments));
    }
    aggregate::group(lowering, keys, measures, &mut scope);
    lowering.keep_setting("array size", named("array").next().unwrap_or_default());
    lowering.finish(&scope)
}

pub(super) fn column_import(lowering: &mut Lowering<'_>) -> Outcome {
    let (settings, mut scope) = (&lowering.stage().settings, lowering.begin());
    if !settings.has("field") || !settings.has("schema") {
        return Err("a schema file lists its columns".into());
    }
    let text = Expr::Column(lowering.column(settings.text("field")));
    for (name, place) in settings.texts("schema").into_iter().zip(1..) {
        lowering.make(&mut scope, name, own("imported", vec![text.clone(), Expr::number(place)]));
    }
    lowering.finish(&scope)
}

pub(super) fn column_export(lowering: &mut Lowering<'_>) -> Outcome {
    let (settings, mut scope) = (&lowering.stage().settings, lowering.begin());
    if !settings.has("field") || !settings.has("schema") {
        return Err("a schema file lists its columns".into());
    }
    let parts = settings.texts("schema").into_iter().map(|name| Expr::Column(lowering.column(name))).collect();
    lowering.settle();
    lowering.make(&mut scope, settings.text("field"), own("exported", parts));
    lowering.finish(&scope)
}
