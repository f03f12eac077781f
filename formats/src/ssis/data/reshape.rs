//! Components that order rows, make one of many, or many of one.

use std::collections::{HashMap, HashSet};

use braid_schema::{Assignment, ColumnId, Expr, Measure, Operation, Operator, StepId};

use super::columns::{select, slot};
use super::combine::ordered;
use super::part::Part;
use crate::canvas::expression::{is_null, is_numeric, not, number};
use crate::canvas::values::{hold, series};
use crate::canvas::{Outcome, Slot};
use crate::ssis::Lowering;
use crate::ssis::read::{PortColumn, is_true};
use crate::ssis::scope::keep_setting;

pub(super) fn sort(lowering: &mut Lowering<'_>, part: Part<'_>) -> Outcome {
    let fields = part.read_input(lowering);
    let place =
        |own: &PortColumn<'_>| own.property("NewSortKeyPosition").trim().parse().ok().filter(|place| *place != 0);
    let keyed: Vec<_> = part.input_columns().filter_map(|own| Some((place(own)?, own))).collect();
    let keys = ordered(keyed.iter().map(|(place, own)| (*place, fields.value(lowering, part, own))).collect());
    let mut columns: Vec<_> = keys.iter().filter_map(|key| key.value.as_column()).collect();
    if keys.is_empty() || columns.len() < keys.len() {
        return Err("it has no keys, or they do not reach it".into());
    }
    let step = lowering.then(Operation::Sort { keys });
    keep_comparison(lowering, step, keyed.iter().map(|(_, own)| own.property("NewComparisonFlags")));
    let values: Vec<_> = part
        .only_output()?
        .columns
        .iter()
        .map(|own| (own, fields.named_by(lowering, part, own, "SortColumnId")))
        .collect();
    if !is_true(part.property("EliminateDuplicates")) {
        select(lowering, part, values);
        return Ok(());
    }
    let mut seen = HashSet::new();
    columns.retain(|column| seen.insert(*column));
    // With the keys alone left, it is SQL's DISTINCT.
    if values.iter().map(|(_, value)| value.as_column()).collect::<Option<HashSet<_>>>() == Some(seen) {
        select(lowering, part, values);
        lowering.then(Operation::Distinct { keys: Vec::new(), sorted: true });
    } else {
        lowering.then(Operation::Distinct { keys: columns, sorted: true });
        select(lowering, part, values);
    }
    Ok(())
}

/// Keeps the flags that make texts compare without case, accents and the like.
fn keep_comparison<'f>(lowering: &mut Lowering<'_>, step: StepId, flags: impl Iterator<Item = &'f str>) {
    if let Some(flags) = flags.map(str::trim).filter(|it| !matches!(*it, "" | "0")).max() {
        keep_setting(lowering, step, "comparison", if flags == "1" { "ignores case" } else { flags });
    }
}

pub(super) fn aggregate(lowering: &mut Lowering<'_>, part: Part<'_>) -> Outcome {
    const SUBJECT: &str = "AggregationColumnId";
    let fields = part.read_input(lowering);
    let input = lowering.rows.clone();
    for output in part.results().filter(|output| !output.columns.is_empty()) {
        lowering.rows = input.clone();
        let mut group = Group::default();
        for own in &output.columns {
            let (function, distinct) = match own.property("AggregationType").trim() {
                "0" => ("", false),
                "1" | "2" => ("count", false),
                "3" => ("count", true),
                "4" => ("sum", false),
                "5" => ("avg", false),
                "6" => ("min", false),
                "7" => ("max", false),
                other => return Err(format!("it has the aggregation \"{other}\"").into()),
            };
            let subject =
                (own.property("AggregationType").trim() != "2").then(|| fields.named_by(lowering, part, own, SUBJECT));
            match subject {
                Some(key) if function.is_empty() => group.key(lowering, own, key),
                subject => group.measure(lowering, own, function, subject).distinct = distinct,
            }
        }
        let step = group.collapse(lowering, false);
        keep_comparison(lowering, step, output.columns.iter().map(|own| own.property("AggregationComparisonFlags")));
        part.send(lowering, output, &lowering.rows.clone());
    }
    Ok(())
}

/// A second row for one value of a set is an error, so `max` is that of one value.
pub(super) fn pivot(lowering: &mut Lowering<'_>, part: Part<'_>) -> Outcome {
    let fields = part.read_input(lowering);
    let usages: HashMap<_, _> = part.input_columns().map(|own| (own.id, own.property("PivotUsage").trim())).collect();
    let pivot = part.input_columns().find(|own| usages[&own.id] == "2").ok_or("it has no pivot key")?;
    let is_number = part.pipeline.declared(pivot.id).and_then(PortColumn::data_type).is_some_and(|it| is_numeric(&it));
    let (pivot, mut group) = (fields.value(lowering, part, pivot), Group::default());
    for own in part.input_columns().filter(|own| usages[&own.id] == "1") {
        let value = fields.value(lowering, part, own);
        group.key(lowering, own, value);
    }
    for own in &part.only_output()?.columns {
        let value = fields.named_by(lowering, part, own, "SourceColumn");
        match part.pipeline.id(own.property("SourceColumn")).and_then(|id| usages.get(&id).copied()) {
            Some("1") => group.key(lowering, own, value),
            Some("3") => {
                let key = own.property("PivotKeyValue");
                let key = number(key).filter(|_| is_number).map_or_else(|| Expr::text(key), Expr::Literal);
                group.measure(lowering, own, "max", Some(value)).filter =
                    Some(Expr::binary(Operator::Equal, pivot.clone(), key));
            }
            _ => _ = group.measure(lowering, own, "first", Some(value)),
        }
    }
    group.collapse(lowering, true);
    Ok(())
}

#[derive(Default)]
struct Group {
    keys: Vec<ColumnId>,
    measures: Vec<Measure>,
    slots: Vec<Slot>,
}

impl Group {
    fn key(&mut self, lowering: &mut Lowering<'_>, own: &PortColumn<'_>, value: Expr) {
        let column = hold(lowering, own.name, own.data_type(), value);
        self.keys.extend(Some(column).filter(|it| !self.keys.contains(it)));
        self.slots.push(slot(own.id, column));
    }

    fn measure(
        &mut self,
        lowering: &mut Lowering<'_>,
        own: &PortColumn<'_>,
        function: &str,
        subject: Option<Expr>,
    ) -> &mut Measure {
        let (column, place) = (lowering.new_column(own.name, own.data_type()), self.measures.len());
        self.slots.push(slot(own.id, column));
        self.measures.push(Measure::new(column, function, subject.into_iter().collect()));
        &mut self.measures[place]
    }

    fn collapse(self, lowering: &mut Lowering<'_>, sorted: bool) -> StepId {
        let Self { keys, measures, slots } = self;
        let step = lowering.then(Operation::Aggregate { keys, measures, grouping_sets: Vec::new(), sorted });
        lowering.rows.slots = slots;
        step
    }
}

pub(super) fn unpivot(lowering: &mut Lowering<'_>, part: Part<'_>) -> Outcome {
    let fields = part.read_input(lowering);
    let (mut keys, mut seen, mut cells) = (Vec::new(), HashSet::new(), HashMap::new());
    for own in part.input_columns() {
        let Some(target) = part.pipeline.id(own.property("DestinationColumn")) else { continue };
        let key = own.property("PivotKeyValue");
        keys.extend(Some(key).filter(|key| !key.is_empty() && seen.insert(*key)));
        cells.insert((target, key), fields.value(lowering, part, own));
    }
    let output = part.only_output()?;
    let (passed, made): (Vec<_>, Vec<_>) = output.columns.iter().partition(|own| cells.contains_key(&(own.id, "")));
    if keys.is_empty() || keys.len() * made.len() > 16 * cells.len() {
        return Err("it has no pivot keys, or most of them lack most of its columns".into());
    }
    let is_key = |own: &PortColumn<'_>| is_true(own.property("PivotKey"));
    let cells_of = |own: &PortColumn<'_>| {
        let cell = |key: &&str| {
            if is_key(own) { Expr::text(*key) } else { cells.get(&(own.id, *key)).cloned().unwrap_or(Expr::NULL) }
        };
        keys.iter().map(cell).collect()
    };
    let kept = passed
        .into_iter()
        .map(|own| slot(own.id, hold(lowering, own.name, None, cells[&(own.id, "")].clone())))
        .collect();
    let columns = expand(lowering, made.iter().map(|own| (*own, series(cells_of(own)))).collect(), kept);
    let values = made.iter().zip(columns).filter(|(own, _)| !is_key(own));
    lowering
        .then(Operation::Filter { condition: Expr::any(values.map(|(_, column)| not(is_null(Expr::Column(column))))) });
    Ok(())
}

/// Makes a row for each value of these series, with the `kept` fields beside them. Gives the series' columns.
pub(super) fn expand(
    lowering: &mut Lowering<'_>,
    series: Vec<(&PortColumn<'_>, Expr)>,
    mut kept: Vec<Slot>,
) -> Vec<ColumnId> {
    let staying: HashSet<_> = kept.iter().map(|slot| slot.column).collect();
    let drops = lowering.rows.columns().into_iter().filter(|column| !staying.contains(column)).collect();
    let mut assignments = Vec::new();
    for (own, value) in series {
        let column = lowering.new_column(own.name, own.data_type());
        kept.push(slot(own.id, column));
        assignments.push(Assignment { column, value });
    }
    let columns = assignments.iter().map(|it| it.column).collect();
    lowering.then(Operation::Expand { assignments, drops });
    lowering.rows.slots = kept;
    columns
}
