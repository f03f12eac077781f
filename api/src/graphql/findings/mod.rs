//! The findings of the report, and its settings.

mod mirror;
mod types;

use std::sync::Arc;

use async_graphql::{Context, InputObject, Object, OutputType, SimpleObject};
use mirror::Mirror;
use types::*;

use super::history::Event;
use super::limits::allowance;
use super::page::{PageInfo, slice};
use super::service;
use crate::error::Result;
use crate::service::findings::{self, Report};

#[derive(Default)]
pub(super) struct FindingsQueries;

#[derive(Default)]
pub(super) struct FindingsMutations;

#[Object]
impl FindingsQueries {
    /// What `braid report` finds. The first answer after a write works all of it out.
    async fn findings(
        &self,
        context: &Context<'_>,
        #[graphql(default, desc = "Lifts the budgets that `cuts` tells of, which takes longer.")] thorough: bool,
    ) -> Result<Findings> {
        let (revision, report) = service(context).findings(thorough).await?;
        Ok(Findings { revision, report })
    }

    async fn report_settings(&self, context: &Context<'_>, as_of: Option<i32>) -> Result<ReportSettings> {
        let as_of = service(context).revision_meant(as_of, None).await?;
        let findings::ReportSettings { exclude, tests, entry_points, read_outside, written_outside } =
            service(context).report_settings(as_of).await?;
        Ok(ReportSettings { exclude, tests, entry_points, read_outside, written_outside })
    }
}

#[Object]
impl FindingsMutations {
    /// Replaces the report's settings in one write. Null if nothing changed. Aliases and values of variables are given
    /// with `setIdentity`.
    async fn set_report_settings(&self, context: &Context<'_>, settings: ReportSettings) -> Result<Option<Event>> {
        let ReportSettings { exclude, tests, entry_points, read_outside, written_outside } = settings;
        let settings = findings::ReportSettings { exclude, tests, entry_points, read_outside, written_outside };
        Ok(service(context).set_report_settings(settings).await?.map(Event))
    }

    /// The findings list a file that failed or was skipped until it is imported. This forgets those whose paths begin
    /// with `prefix`, but for those in `keep`, and gives their number. It takes no revision.
    async fn forget_unread_files(
        &self,
        context: &Context<'_>,
        prefix: String,
        #[graphql(default)] keep: Vec<String>,
    ) -> Result<usize> {
        service(context).forget_unread(&prefix, keep.into_iter().collect()).await
    }
}

/// Lists of globs, which match in any case. One for flows matches any run of whole parts of a name, such as a folder.
#[derive(SimpleObject, InputObject)]
#[graphql(input_name = "ReportSettingsInput")]
struct ReportSettings {
    /// The files and flows to leave out.
    #[graphql(default)]
    exclude: Vec<String>,
    /// If null, tests are told by their names. Flows with the tag `test` always are tests.
    tests: Option<Vec<String>>,
    /// All the flows that something outside starts. If none is named, they are assumed.
    #[graphql(default)]
    entry_points: Vec<String>,
    /// The tables and files that something outside reads. Null if that is not known.
    read_outside: Option<Vec<String>>,
    /// The tables that something outside fills, which therefore lack no writer.
    #[graphql(default)]
    written_outside: Vec<String>,
}

struct Findings {
    revision: i32,
    report: Arc<Report>,
}

/// Declares `Findings` with a field for each of its paged lists, and the type of each list's pages.
macro_rules! with_lists {
    ($($(#[doc = $doc:literal])* $field:ident: $node:ident in $page:literal,)*) => {
        /// Up to 1,000 nodes of a list.
        #[derive(SimpleObject)]
        $(#[graphql(concrete(name = $page, params($node)))])*
        struct Page<T: OutputType> {
            total_count: usize,
            nodes: Vec<T>,
            page_info: PageInfo,
        }

        /// Flows are given by name. Every list is of production flows, unless its nodes say otherwise.
        #[Object]
        impl Findings {
            async fn revision(&self) -> i32 {
                self.revision
            }

            /// The figures of the report's first page.
            async fn figures(&self, context: &Context<'_>) -> Result<Vec<FindingFigure>> {
                Mirror::of(&self.report.findings.figures, allowance(context))
            }

            /// What each topic comes to, the most urgent first. Backticks enclose code.
            async fn highlights(&self, context: &Context<'_>) -> Result<Vec<FindingNote>> {
                Mirror::of(&self.report.findings.highlights, allowance(context))
            }

            async fn steps(&self, context: &Context<'_>) -> Result<StepShares> {
                Mirror::of(&self.report.findings.steps, allowance(context))
            }

            /// What a budget left out, in words.
            async fn cuts(&self) -> Vec<&str> {
                self.report.findings.cuts.iter().map(|cut| cut.text.as_str()).collect()
            }

            /// The globs of the settings that match nothing.
            async fn warnings(&self, context: &Context<'_>) -> Result<Vec<String>> {
                Mirror::of(&self.report.warnings, allowance(context))
            }

            /// What may use any candidate for retirement unseen, in words.
            async fn retirement_doubts(&self) -> &[String] {
                &self.report.findings.retirement_doubts
            }

            /// Those of `missing` that the estate lacks: all but the sources.
            async fn gaps(&self, context: &Context<'_>, first: Option<i32>, after: Option<String>) -> Result<Page<MissingPart>> {
                Page::of(self.report.findings.gaps_and_sources().0, context, first, after)
            }

            /// Those of `missing` that are taken to come from outside.
            async fn sources(&self, context: &Context<'_>, first: Option<i32>, after: Option<String>) -> Result<Page<MissingPart>> {
                Page::of(self.report.findings.gaps_and_sources().1, context, first, after)
            }

            $(
                $(#[doc = $doc])*
                async fn $field(&self, context: &Context<'_>, first: Option<i32>, after: Option<String>) -> Result<Page<$node>> {
                    Page::of(&self.report.findings.$field, context, first, after)
                }
            )*
        }
    };
}

impl<T: OutputType> Page<T> {
    fn of<S>(all: &[S], context: &Context<'_>, first: Option<i32>, after: Option<String>) -> Result<Self>
    where
        T: Mirror<S>,
    {
        let (page, page_info) = slice(all, first, after)?;
        Ok(Self { total_count: page.total, nodes: mirror::all(page.items, allowance(context))?, page_info })
    }
}

with_lists! {
    /// Production before tests, and the most complex first.
    inventory: InventoryItem in "InventoryItemConnection",
    /// By path, with those that failed or were skipped.
    files: FileOutcome in "FileOutcomeConnection",
    /// By kind, and the most used first.
    missing: MissingPart in "MissingPartConnection",
    /// Those of production first, then by kind, and the largest first.
    clusters: ClusterFinding in "ClusterFindingConnection",
    templates: TemplateFinding in "TemplateFindingConnection",
    /// The likeliest bugs first.
    drift: DriftFinding in "DriftFindingConnection",
    repeats: RepeatFinding in "RepeatFindingConnection",
    /// Extractions that share no step, the largest saving first.
    refactorings: RefactoringFinding in "RefactoringFindingConnection",
    merges: MergeFinding in "MergeFindingConnection",
    twins: TwinFinding in "TwinFindingConnection",
    /// By verdict.
    retirement: RetirementFinding in "RetirementFindingConnection",
    entry_points: EntryPoint in "EntryPointConnection",
    /// By wave. Candidates for retirement are in none.
    waves: WavePlace in "WavePlaceConnection",
    variables: VariableFinding in "VariableFindingConnection",
    hidden_reads: HiddenRead in "HiddenReadConnection",
    row_queries: RowQuery in "RowQueryConnection",
    connections: ConnectionFinding in "ConnectionFindingConnection",
}
