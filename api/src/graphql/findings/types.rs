//! The findings as the API shows them.

use std::sync::Arc;

use async_graphql::Enum;
use braid_analysis::findings as found;
use braid_analysis::similarity::duplicates::ClusterKind;

use super::mirror::{Mirror, objects, plain};
use crate::error::Result;
use crate::graphql::cluster::DuplicateKind;
use crate::graphql::enums::Format;
use crate::graphql::file::Diagnostic;
use crate::graphql::limits::Allowance;

objects! {
    FindingFigure from found::Figure {
        /// Where its evidence is.
        topic: FindingTopic,
        label: String,
        /// Of production alone.
        value: usize,
        /// What the value counts, in the singular.
        unit: String,
        detail: String,
        /// The same count among the tests. Null if there are none, or it has no meaning for them.
        tests: Option<usize>,
        /// A budget cut the search short.
        at_least: bool,
        method: String,
    }

    FindingNote from found::Highlight {
        topic: FindingTopic,
        text: String,
    }

    /// The steps of production, and those that could go. No step is in two of the shares.
    StepShares from found::StepShares {
        total: usize,
        retired: usize,
        /// Those of exact copies.
        copies: usize,
        refactored: usize,
        merged: usize,
    }

    FindingPlace from found::Place {
        flow: Arc<str>,
        /// Its name in the file.
        step: Option<String>,
        line: Option<u32>,
    }

    InventoryItem from found::Item {
        flow: Arc<str>,
        format: Format,
        is_test: bool,
        grade: ComplexityGrade,
        /// Its steps, weighted by kind, with its operators and the length of its scripts.
        score: usize,
        steps: usize,
        opaque_steps: usize,
        /// How many tables and files it reads.
        reads: usize,
        writes: usize,
        /// Tests count only for a test.
        callers: usize,
        /// Null for a test, and for a candidate for retirement.
        wave: Option<usize>,
    }

    FileOutcome from found::File {
        path: Arc<str>,
        status: FileOutcomeStatus,
        is_test: bool,
        flows: usize,
        diagnostics: Vec<Diagnostic>,
    }

    MissingPart from found::Missing {
        kind: MissingPartKind,
        name: String,
        /// The production flows that refer to it.
        flows: Vec<Arc<str>>,
        /// How many tests do.
        tests: usize,
        /// For a table that lacks a writer, one of its name that flows write under another connection.
        written_as: Option<String>,
    }

    ClusterFinding from found::Cluster {
        kind: DuplicateKind,
        /// Tests are compared only with tests.
        is_test: bool,
        /// Where the constants and tables stand in which the members of a `PARAMETERS` cluster differ.
        parameters: Vec<String>,
        /// The representative first.
        members: Vec<ClusterFindingMember>,
    }

    ClusterFindingMember from found::ClusterMember {
        flow: Arc<str>,
        /// Its value of each parameter, or the lines that set a near-copy apart. Null past the budget.
        differences: Option<Vec<String>>,
    }

    /// Scaffolding that flows have around work of their own.
    TemplateFinding from found::Template {
        folder: String,
        flows: Vec<Arc<str>>,
        /// Their names in one of the flows.
        steps: Vec<String>,
        /// What that flow calls and at least as many flows call too, each with their number.
        shared_calls: Vec<String>,
    }

    /// Copies that are the same but for one spot.
    DriftFinding from found::Drifted {
        title: String,
        /// The commonest first.
        variants: Vec<DriftFindingVariant>,
    }

    DriftFindingVariant from found::Variant {
        /// Empty where a step or line is absent.
        text: String,
        /// The expression or line around it.
        example: Option<String>,
        places: Vec<FindingPlace>,
    }

    /// A script or expression that stands inside the steps of several flows.
    RepeatFinding from found::Repeat {
        kind: RepeatKind,
        /// Tests are compared only with tests.
        is_test: bool,
        /// Its first 400 characters.
        text: String,
        characters: usize,
        /// Otherwise the copies of a script differ a little.
        identical: bool,
        places: Vec<FindingPlace>,
    }

    /// A fragment to turn into a subflow.
    RefactoringFinding from found::Refactoring {
        /// The names of its steps in one place.
        steps: Vec<String>,
        /// In steps.
        saving: usize,
        parameters: usize,
        /// The first step of each occurrence.
        places: Vec<FindingPlace>,
    }

    /// Flows that do some of the same work.
    MergeFinding from found::Merge {
        flows: Vec<Arc<str>>,
        shared_steps: usize,
        saved_steps: usize,
        /// Of the estimated time of running each once, from 0 to 1.
        saved_time_share: f64,
        /// No refactoring touches its flows, so its steps count towards the total.
        counted: bool,
        /// What the shared steps read.
        sources: Vec<String>,
        obstacles: Vec<String>,
    }

    /// Two flows that fill the same table, and that a job runs only instead of each other.
    TwinFinding from found::Twins {
        job: Arc<str>,
        flows: Vec<Arc<str>>,
        datasets: Vec<String>,
    }

    RetirementFinding from found::Retirement {
        flow: Arc<str>,
        verdict: RetirementVerdict,
        /// Nothing that Braid has seen, or has failed to read, speaks against the verdict.
        certain: bool,
        /// Those of the flow, or only the disabled ones.
        steps: usize,
        evidence: Vec<String>,
        /// Its own, beside the `retirementDoubts` that hold for every candidate.
        doubts: Vec<String>,
    }

    /// A flow that something outside the estate starts.
    EntryPoint from found::EntryPoint {
        flow: Arc<str>,
        /// Whether the settings name it, or why it is assumed.
        reason: String,
    }

    /// When a flow can migrate: after those that it calls, and those that fill what it reads.
    WavePlace from found::WavePlace {
        /// From 1.
        wave: usize,
        flow: Arc<str>,
        /// The number that it shares with the flows that it both needs and is needed by.
        cycle: Option<usize>,
        /// What keeps it, or its cycle, out of the wave before.
        after: Option<String>,
        /// The first few datasets that close its cycle.
        through: Option<String>,
    }

    /// The variables that the same flows set and other flows read.
    VariableFinding from found::SharedVariables {
        names: Vec<String>,
        setters: Vec<Arc<str>>,
        readers: Vec<Arc<str>>,
    }

    /// A table that opaque steps, such as scripts, seem to read.
    HiddenRead from found::HiddenRead {
        dataset: String,
        /// No step that is understood reads it.
        only: bool,
        places: Vec<FindingPlace>,
    }

    /// A step whose SQL takes values from the incoming row.
    RowQuery from found::RowQuery {
        place: FindingPlace,
        /// The fields that it takes.
        parameters: Vec<String>,
        /// More than one row may arrive.
        per_row: bool,
        datasets: Vec<String>,
    }

    ConnectionFinding from found::Connection {
        name: String,
        remark: ConnectionRemark,
        /// How many files declare a connection of this name.
        files: usize,
        /// How many production flows use it.
        flows: usize,
        tests: usize,
    }
}

#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "found::Topic")]
enum FindingTopic {
    Inventory,
    Duplicates,
    Templates,
    Drift,
    Repeats,
    Refactoring,
    Merges,
    Twins,
    Retirement,
    Waves,
    Missing,
    Variables,
    HiddenReads,
    RowQueries,
    Connections,
    Files,
}

/// Low is a score below 20, medium below 60, and high below 150.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "found::Grade")]
enum ComplexityGrade {
    Low,
    Medium,
    High,
    VeryHigh,
}

#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "found::FileStatus")]
enum FileOutcomeStatus {
    Failed,
    Partial,
    Skipped,
    Complete,
    /// The settings leave it out.
    Excluded,
}

#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "found::MissingKind")]
enum MissingPartKind {
    /// A flow, procedure or script that is called.
    Flow,
    /// A table that no flow writes, in a schema whose tables the estate mostly does write.
    Writer,
    /// A variable that nothing gives a value.
    Variable,
    /// Any other table or file that no flow writes. It is taken to come from outside.
    Source,
}

#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "found::RepeatKind")]
enum RepeatKind {
    Script,
    Expression,
}

#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "found::Verdict")]
enum RetirementVerdict {
    /// No entry point leads to it, and no flow in use reads what it writes.
    Unreachable,
    /// Only disabled steps lead to it, or it has no others.
    Disabled,
    /// No entry point leads to it, but what it does is used, or may be.
    Needed,
    /// It is in use, and holds steps that never run.
    DisabledSteps,
}

#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "found::Remark")]
enum ConnectionRemark {
    /// Files declare it, and no step of theirs uses it.
    Unused,
    /// It is known only by a name.
    NoHost,
    /// Its address holds a variable without a value.
    Unresolved,
    /// Its host and database are known.
    Addressed,
}

plain! {
    found::Topic => FindingTopic,
    found::Grade => ComplexityGrade,
    found::FileStatus => FileOutcomeStatus,
    found::MissingKind => MissingPartKind,
    found::RepeatKind => RepeatKind,
    found::Verdict => RetirementVerdict,
    found::Remark => ConnectionRemark,
    ClusterKind => DuplicateKind,
    braid_schema::Format => Format,
}

impl Mirror<braid_schema::Diagnostic> for Diagnostic {
    fn of(source: &braid_schema::Diagnostic, _: &Allowance) -> Result<Self> {
        Ok(source.into())
    }
}
