//! A data flow: the meaning of each type of component.

mod columns;
mod combine;
mod command;
mod compute;
mod destination;
mod dimension;
mod errors;
mod flat_file;
mod lookup;
mod part;
mod query;
mod reshape;
mod route;
mod source;
mod unknown;

use braid_schema::Diagnostic;

use self::part::Part;
use super::Lowering;
use super::read::Pipeline;
use super::scope::in_scope;
use crate::canvas::{Drawing, Link, MAX_FIELDS, Origin, Outcome, StepType};

type Lower = fn(&mut Lowering<'_>, Part<'_>) -> Outcome;

pub(super) const COMPONENTS: &[StepType<Lower>] = &[
    StepType::new(
        &["Microsoft.OLEDBSource", "Microsoft.ExcelSource", "Microsoft.DataReaderSourceAdapter"],
        "A read of its table or sheet, or the steps of its SQL",
        source::database,
    ),
    StepType::new(
        &["Microsoft.SSISODBCSrc", "Microsoft.SSISOraSrc", "Microsoft.SSISOracleSrc"],
        "A read of its table, or the steps of its SQL",
        source::database,
    ),
    StepType::new(&["Microsoft.FlatFileSource"], "A read of its file", flat_file::source),
    StepType::new(&["Microsoft.RawSource"], "A read of its file", source::raw),
    StepType::new(&["Microsoft.XmlSourceAdapter"], "A read of `file#element` for each output", source::xml),
    StepType::new(
        &[
            "Microsoft.OLEDBDestination",
            "Microsoft.ExcelDestination",
            "Microsoft.ADONETDestination",
            "Microsoft.SQLServerDestination",
        ],
        "An append to its table or sheet",
        destination::database,
    ),
    StepType::new(
        &["Microsoft.SSISODBCDst", "Microsoft.SSISOraDst", "Microsoft.SSISOracleDst"],
        "An append to its table",
        destination::database,
    ),
    StepType::new(&["Microsoft.FlatFileDestination"], "A write of its file", flat_file::destination),
    StepType::new(&["Microsoft.RawDestination"], "A write of its file", destination::raw),
    StepType::new(&["Microsoft.RecordsetDestination"], "A write of its variable", destination::recordset),
    StepType::new(
        &["Microsoft.DataReaderDestinationAdapter"],
        "A write to a port, for the program that runs the package",
        destination::reader,
    ),
    StepType::new(&["Microsoft.Cache"], "A write of the cache that lookups read", destination::cache),
    StepType::new(
        &["Microsoft.RowCount"],
        "A count and a write of its variable, beside the rows",
        destination::row_count,
    ),
    StepType::new(&["Microsoft.DerivedColumn"], "A calculation", compute::derive),
    StepType::new(&["Microsoft.DataConvert"], "Casts, where they can change a value", compute::convert),
    StepType::new(&["Microsoft.CopyMap"], "Further names for the same columns", compute::copy),
    StepType::new(&["Microsoft.CharacterMap"], "`upper`, `lower` or `ssis.map_characters`", compute::map_characters),
    StepType::new(&["Microsoft.Lineage"], "Audit: the values of system variables", compute::audit),
    StepType::new(
        &["Microsoft.Lookup"],
        "A lookup of the first match, a semi join if it copies nothing, and an anti join for the rows without a match",
        lookup::lower,
    ),
    StepType::new(&["Microsoft.MergeJoin"], "An inner, left or full join of sorted rows", combine::join),
    StepType::new(&["Microsoft.UnionAll", "Microsoft.Merge"], "A union, and for a merge a sort", combine::union),
    StepType::new(&["Microsoft.ConditionalSplit"], "A router to the first case that holds, or a filter", route::split),
    StepType::new(&["Microsoft.Multicast"], "An edge for each output, with all rows", route::multicast),
    StepType::new(&["Microsoft.BalancedDataDistributor", "Microsoft.BDD"], "A round-robin router", route::distribute),
    StepType::new(
        &["Microsoft.PctSampling", "Microsoft.RowSampling"],
        "A router on a random number, or on the rank by one",
        route::sample,
    ),
    StepType::new(&["Microsoft.Sort"], "A sort, and a distinct on its keys if it removes duplicates", reshape::sort),
    StepType::new(&["Microsoft.Aggregate"], "An aggregate for each output", reshape::aggregate),
    StepType::new(
        &["Microsoft.Pivot"],
        "An aggregate of adjacent rows, with a filtered measure for each value",
        reshape::pivot,
    ),
    StepType::new(&["Microsoft.UnPivot"], "A row for each pivot key whose values are not all NULL", reshape::unpivot),
    StepType::new(
        &["Microsoft.OLEDBCommand"],
        "An update, delete, append or call on its rows, or else its SQL for each row",
        command::lower,
    ),
    StepType::new(
        &["Microsoft.SCD"],
        "Slowly changing dimension: a lookup of the current row, and a router on what has changed",
        dimension::lower,
    ),
];

pub(super) fn lower(lowering: &mut Lowering<'_>) -> Result<(), Diagnostic> {
    let (scope, task) = (lowering.tool.scope, lowering.tool.own());
    let pipeline = task.element.data().map(Pipeline::read).unwrap_or_default();
    let mut drawing = Drawing::default();
    for component in &pipeline.components {
        let origin = scope.origin(component.element, component.name, &component.class, task.disabled);
        if component.inputs.iter().chain(&component.outputs).any(|port| port.columns.len() > MAX_FIELDS) {
            let message = format!("\"{}\" has more than {MAX_FIELDS} columns", component.name);
            return Err(Diagnostic::error("LIMIT_EXCEEDED", message).at_line(origin.line));
        }
        drawing.nodes.push(origin);
    }
    drawing.links = pipeline.paths.iter().map(|[from, to]| Link::rows(from.0, to.0)).collect();
    let part = |lowering: &Lowering<'_>| Part::new(&pipeline, lowering.current.index);
    let lower = |lowering: &mut Lowering<'_>| {
        let part = part(lowering);
        let reason =
            if part.class == "Microsoft.ScriptComponentHost" { "it is a script" } else { "its type is not known" };
        let lower = StepType::find(COMPONENTS, &part.class).ok_or(reason)?;
        in_scope(lowering, |lowering| lower(lowering, part).map(|()| part.finish(lowering)))
    };
    let opaque =
        |lowering: &mut Lowering<'_>| _ = in_scope(lowering, |lowering| unknown::lower(lowering, part(lowering)));
    lowering.draw(&drawing, lower, opaque)?;
    for path in &pipeline.dangling {
        let Origin { name, line, .. } = scope.origin(*path, path.get("name"), "", false);
        let message = format!("the path \"{name}\" names an output or input that is not there, or one that is taken");
        lowering.diagnostics.push(Diagnostic::warning("DANGLING_HOP", message).at_line(line));
    }
    if pipeline.components.is_empty() {
        let origin = scope.origin(task.element, task.name, &task.class, task.disabled);
        lowering.draw(&Drawing { nodes: vec![origin], links: Vec::new() }, |_| Ok(()), |_| ())?;
        lowering
            .diagnostics
            .push(Diagnostic::warning("NO_STEPS", format!("the data flow \"{}\" has no components", task.name)));
    }
    Ok(())
}
