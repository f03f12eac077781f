//! A step's operation types and implementation types, under xLM's names where it has them.

use braid_schema::{
    Dataset, DatasetKind, Edge, EdgeKind, JoinKind, Operation, Routing, SetOperator, SideEffect, Step, StepId,
    Topology, WriteMode,
};

pub(super) const SPLITTER: &str = "Splitter";
pub(super) const REJECTS: &str = "Rejects";

/// Those that no operation has come from a step's own type in its file, or from the direct mapping of that name.
pub(super) const OPTYPES: &str = "TableInput FileInput XMLInput ExcelInput OtherInput Values TableOutput FileOutput \
    XMLOutput ExcelOutput OtherOutput Filter AttributeAddition Rename Expand Project Join LeftOuterJoin RightOuterJoin \
    FullOuterJoin Lookup Grouper Window Distinct Sort TopK Union Intersect Except Router Decision Splitter Call Start End \
    Abort Dummy Log Wait Notify UserDefinedFunction Rejects Merger Voter WSLookup";

pub(super) const IMPLEMENTATIONS: &str =
    "Merge LeftOuterMerge Semi Anti Sorted Append Replace Upsert Update Delete First Every RoundRobin";

/// `loops` says that a back edge leaves it, which the topology does not show.
pub(super) fn optype(id: StepId, step: &Step, topology: &Topology<'_>, loops: bool) -> &'static str {
    let (leaving, arriving) = (topology.outgoing(id), topology.incoming(id));
    match &step.operation {
        Operation::Source { dataset, .. } => {
            ["TableInput", "FileInput", "XMLInput", "ExcelInput", "OtherInput"][medium(dataset)]
        }
        Operation::Target(target) => {
            ["TableOutput", "FileOutput", "XMLOutput", "ExcelOutput", "OtherOutput"][medium(&target.dataset)]
        }
        Operation::Values { .. } => "Values",
        Operation::Filter { .. } => "Filter",
        Operation::Derive { assignments, .. } if assignments.is_empty() => "Project",
        Operation::Derive { assignments, .. } if assignments.iter().all(|it| it.value.as_column().is_some()) => {
            "Rename"
        }
        Operation::Derive { .. } => "AttributeAddition",
        Operation::Expand { .. } => "Expand",
        Operation::Project { .. } => "Project",
        Operation::Join { kind: JoinKind::Left, .. } => "LeftOuterJoin",
        Operation::Join { kind: JoinKind::Right, .. } => "RightOuterJoin",
        Operation::Join { kind: JoinKind::Full, .. } => "FullOuterJoin",
        Operation::Join { .. } => "Join",
        Operation::Lookup { .. } => "Lookup",
        Operation::Aggregate { .. } => "Grouper",
        Operation::Window { .. } => "Window",
        Operation::Distinct { .. } => "Distinct",
        Operation::Sort { .. } => "Sort",
        Operation::Limit { .. } => "TopK",
        Operation::Union { operator, .. } => match operator {
            SetOperator::UnionAll => "Union",
            SetOperator::Intersect | SetOperator::IntersectAll => "Intersect",
            SetOperator::Except | SetOperator::ExceptAll => "Except",
        },
        Operation::Router { .. } => {
            let edges = if leaving.is_empty() && !loops { arriving } else { leaving };
            if edges.iter().any(|edge| edge.carries_rows()) { "Router" } else { "Decision" }
        }
        Operation::Call(_) => "Call",
        Operation::Pass { effect } => match effect {
            SideEffect::None if leaving.is_empty() && !loops && !arriving.is_empty() => "End",
            SideEffect::None if copies_rows(leaving) => SPLITTER,
            SideEffect::None => "Dummy",
            SideEffect::Start => "Start",
            SideEffect::Log => "Log",
            SideEffect::Wait => "Wait",
            SideEffect::Abort => "Abort",
            SideEffect::Notify => "Notify",
        },
        Operation::Opaque(_) => "UserDefinedFunction",
    }
}

pub(super) fn implementations(operation: &Operation) -> &'static [&'static str] {
    match operation {
        Operation::Join { kind: JoinKind::Left, sorted: true, .. } => &["Merge", "LeftOuterMerge"],
        Operation::Join { kind: JoinKind::Semi, .. } => &["Semi"],
        Operation::Join { kind: JoinKind::Anti, .. } => &["Anti"],
        Operation::Join { sorted: true, .. } => &["Merge"],
        Operation::Aggregate { sorted: true, .. } | Operation::Distinct { sorted: true, .. } => &["Sorted"],
        Operation::Target(target) => match target.mode {
            WriteMode::Append => &["Append"],
            WriteMode::Replace => &["Replace"],
            WriteMode::Upsert if target.only_adds_new_rows() => &["Append"],
            WriteMode::Upsert => &["Upsert"],
            WriteMode::Update => &["Update"],
            WriteMode::Delete => &["Delete"],
        },
        Operation::Router { routing: Routing::First, .. } => &["First"],
        Operation::Router { routing: Routing::Every, .. } => &["Every"],
        Operation::Router { routing: Routing::RoundRobin, .. } => &["RoundRobin"],
        _ => &[],
    }
}

pub(super) fn is_datastore(operation: &Operation) -> bool {
    match operation {
        Operation::Source { dataset, .. } => dataset.is_stored(),
        Operation::Target(target) => target.dataset.is_stored(),
        _ => false,
    }
}

/// Whether it matches the rows of its first input with those of its second.
pub(super) fn pairs_rows(operation: &Operation) -> bool {
    matches!(operation, Operation::Lookup { .. } | Operation::Join { .. })
}

fn copies_rows(leaving: &[&Edge]) -> bool {
    leaving.iter().all(|edge| edge.kind == EdgeKind::Data) && leaving.iter().any(|edge| edge.to != leaving[0].to)
}

/// A table, a file, an XML file, a workbook or something else.
fn medium(dataset: &Dataset) -> usize {
    let extension = || dataset.name.rsplit('.').next().unwrap_or_default().to_lowercase();
    match dataset.kind {
        DatasetKind::Table | DatasetKind::View => 0,
        DatasetKind::File => match &*extension() {
            "xml" => 2,
            "xls" | "xlsx" | "ods" => 3,
            _ => 1,
        },
        _ => 4,
    }
}
