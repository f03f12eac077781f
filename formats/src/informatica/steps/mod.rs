//! The meaning of each type of transformation.

mod aggregate;
mod combine;
mod dataset;
mod default_query;
mod dynamic_cache;
mod lookup;
mod mapplet;
mod normalizer;
mod opaque;
mod ports;
mod procedure;
mod qualifier;
mod route;
mod sequence;
mod sort;
mod sql;
mod sql_text;
mod sql_transformation;
mod state;
mod target;

use braid_schema::SideEffect;

pub(super) use self::opaque::opaque;
pub(super) use self::ports::fill_default;
pub(super) use self::qualifier::post_sql;
pub(super) use self::sequence::draw_numbers;
use super::element::contains;
use super::mapping::Step;
use super::mapping::graph::{MAPPLET, Node, SOURCE, TARGET};
use super::tool::{Lowering, keep_setting};
use crate::canvas::{Outcome, StepType};

pub(super) type Lower = fn(&mut Lowering<'_>, &mut Step<'_>) -> Outcome;

pub(super) const TYPES: &[StepType<Lower>] = &[
    StepType::new(&[SOURCE], "A source, with the columns that its qualifier hands on", qualifier::source),
    StepType::new(
        &["Source Qualifier", "Application Source Qualifier", "MQ Source Qualifier"],
        "Its SQL query. Without one, its joins, filter, distinct and sorted ports. Pre and post SQL.",
        qualifier::qualifier,
    ),
    StepType::new(
        &["XML Source Qualifier", "App Multi-Group Source Qualifier"],
        "A source for each group that is used",
        qualifier::groups,
    ),
    StepType::new(&[TARGET], "A target for each way in which rows are flagged. Pre and post SQL.", target::target),
    StepType::new(&["Expression"], "Calculations, and a window for what is carried from row to row", ports::expression),
    StepType::new(&["Filter"], "A filter", route::filter),
    StepType::new(&["Router"], "A router to every group whose condition is true", route::router),
    StepType::new(&["Update Strategy"], "The flag by which the targets part the rows", route::update_strategy),
    StepType::new(
        &["Transaction Control"],
        "A step that passes rows on. Opaque if it may roll back.",
        route::transaction,
    ),
    StepType::new(&["Joiner"], "A join of the detail rows with the master rows", combine::joiner),
    StepType::new(&["Union Transformation"], "A union", combine::union),
    StepType::new(&["Lookup Procedure"], "A lookup: where it is connected, or at each `:LKP` call", lookup::connected),
    StepType::new(&["Aggregator"], "An aggregate, with calculations before and after it", aggregate::aggregator),
    StepType::new(&["Sorter"], "A sort, after a distinct if it is set", sort::sorter),
    StepType::new(&["Rank"], "A `rank` window and a filter", sort::rank),
    StepType::new(
        &["Normalizer"],
        "A row for each occurrence. For a COBOL source, its qualifier.",
        normalizer::normalizer,
    ),
    StepType::new(&["Sequence"], "A calculation at each input that it feeds", |lowering, _| {
        lowering.pass(SideEffect::None)
    }),
    StepType::new(
        &["Stored Procedure"],
        "A call: where it is connected, at each `:SP` call, or around the load",
        procedure::procedure,
    ),
    StepType::new(
        &["SQL Transform"],
        "Its SQL for each row. Opaque in script mode and with `~substitutions~`.",
        sql_transformation::lower,
    ),
    StepType::new(&[MAPPLET], "A call that holds the mapplet's steps", mapplet::call),
    StepType::new(&["Input Transformation"], "A source that reads a mapplet's port", mapplet::input),
    StepType::new(&["Output Transformation"], "A target that writes a mapplet's port", mapplet::output),
];

/// What a node does with rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Habit {
    /// It only adds columns, so its branch may meet another again. An unknown node counts as passive until its
    /// connectors show otherwise: its opaque step hands on all columns either way.
    Passive,
    /// Each of its output groups gives rows of its own.
    Active,
    /// It is active, and its groups are inputs alone.
    Combines,
    /// It is active, and may give rows without getting any.
    Reads,
    /// It reads the sources that it is tied to.
    Qualifier,
    Source,
    /// It gives values to the rows of whatever it feeds.
    Sequence,
}

pub(super) fn habit(node: &Node<'_>) -> Habit {
    let kind = node.origin.vendor_type.to_lowercase();
    let has_inputs = node.ports.iter().any(|port| port.feed.is_some());
    let has_groups = |role| {
        let mut groups = node.ports.iter().filter(|port| port.has(role)).map(|port| port.group);
        groups.next().is_some_and(|first| groups.any(|other| other != first))
    };
    match kind.as_str() {
        "source definition" => Habit::Source,
        _ if kind.ends_with("source qualifier") || node.get("ISVSAM_NORMALIZER") == "YES" => Habit::Qualifier,
        "sequence" if node.definition.element.is_some() => Habit::Sequence,
        "input transformation" => Habit::Reads,
        "mapplet" if !has_inputs && !node.says("Is Active", "NO") => Habit::Reads,
        "mapplet" if node.says("Is Active", "NO") && !has_groups("INPUT") => Habit::Passive,
        "joiner" | "union transformation" => Habit::Combines,
        "lookup procedure" if node.says("Lookup policy on multiple match", "Use All Values") => Habit::Active,
        "target definition"
        | "output transformation"
        | "filter"
        | "router"
        | "update strategy"
        | "aggregator"
        | "sorter"
        | "rank"
        | "normalizer"
        | "transaction control" => Habit::Active,
        _ if node.says("Is Active", "YES") || has_groups("OUTPUT") => Habit::Active,
        _ => Habit::Passive,
    }
}

pub(super) fn lower(lowering: &mut Lowering<'_>, step: &mut Step<'_>) -> Outcome {
    let node = step.node;
    let lower = StepType::find(TYPES, &node.origin.vendor_type).ok_or("Braid does not model this type")?;
    if ![SOURCE, TARGET, MAPPLET].iter().any(|it| node.is(it)) && node.definition.element.is_none() {
        return Err(format!("its definition \"{}\" is not among the files", node.definition.name).into());
    }
    if !node.is(MAPPLET) {
        step.refuse_mixed_rows()?;
    }
    lower(lowering, step)
}

/// Whether it runs though no rows reach it.
pub(super) fn runs_alone(node: &Node<'_>) -> bool {
    contains(node.setting("Stored Procedure Type"), "load")
}

/// A node that never runs. Those that name a dataset still show it.
pub(super) fn idle(lowering: &mut Lowering<'_>, step: &mut Step<'_>) -> Outcome {
    match habit(step.node) {
        Habit::Source | Habit::Qualifier => lower(lowering, step),
        _ if step.node.is(TARGET) || step.node.is("Input Transformation") => lower(lowering, step),
        _ => lowering.pass(SideEffect::None),
    }
}

/// A sorter, a joiner, a rank or an aggregator may work on each transaction alone.
fn note_scope(lowering: &mut Lowering<'_>, node: &Node<'_>) {
    if node.says("Transformation Scope", "Transaction") {
        keep_setting(lowering, "scope", "transaction");
    }
}
