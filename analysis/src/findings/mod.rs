//! What an architect wants to know of a whole estate, as plain values.
//!
//! The `census` notes who calls, reads and writes what, and each other module answers one question from it. Tests are
//! counted beside production and never with it. A step counts towards one saving at most: retirement comes first, then
//! exact copies, refactoring and merging.

mod census;
mod connections;
mod copies;
mod drifted;
mod figures;
mod files;
mod highlights;
mod inside;
mod inventory;
mod launch;
mod missing;
mod names;
mod repeats;
mod retirement;
mod savings;
#[cfg(test)]
mod tests;
mod twins;
mod variables;
mod waves;
pub mod words;

use std::sync::Arc;

use braid_schema::{Dataset, Flow, Format, Step};
use census::Census;
pub use connections::{Connection, Remark};
pub use copies::{Cluster, ClusterMember, Template};
pub use drifted::{Drifted, Variant};
pub use figures::{Figure, StepShares};
pub use files::{EARLIER_VERSION, File, FileStatus};
pub use highlights::{Highlight, Topic};
pub use inside::{HiddenRead, RowQuery};
pub use inventory::{Grade, Item};
pub use launch::EntryPoint;
pub use missing::{Missing, MissingKind};
pub use names::{ShortNames, guess_tests};
pub use repeats::{Repeat, RepeatKind};
pub use retirement::{Retirement, Verdict};
pub use savings::{Merge, Refactoring};
use serde::Serialize;
pub use twins::Twins;
pub use variables::SharedVariables;
pub use waves::WavePlace;

use crate::Cancel;
use crate::consolidation::RunTime;
use crate::lineage::{LineageIndex, References};

/// What the findings are about.
pub struct Estate {
    /// In name order, without those that the user left out.
    pub flows: Vec<Member>,
    /// What those that the user left out refer to.
    pub excluded: Vec<(Arc<str>, References)>,
    /// In the order of their paths.
    pub files: Vec<File>,
    /// The tests were told by their names, and not by the user.
    pub tests_are_guessed: bool,
    /// A name among the entry points, or among what is read from outside, matches nothing.
    pub has_idle_names: bool,
    /// `None` if the user has not said what is read from outside the estate.
    pub is_read_outside: Option<Test<Dataset>>,
    pub is_written_outside: Test<Dataset>,
    pub identity: Arc<braid_schema::Identity>,
    pub run_time: Arc<RunTime>,
}

pub type Test<T> = Box<dyn Fn(&T) -> bool + Send + Sync>;

pub struct Member {
    pub name: Arc<str>,
    pub format: Format,
    pub flow: Arc<Flow>,
    pub is_test: bool,
    /// The user says that something outside the estate starts it.
    pub is_entry_point: bool,
    /// Its database runs it when a table changes.
    pub is_trigger: bool,
}

/// How far the searches go whose cost outgrows that of reading the files.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Budget {
    /// The steps that are searched for fragments to extract and flows to merge.
    pub searched_steps: usize,
    /// The flows of clusters whose differences are spelled out.
    pub explained_flows: usize,
    /// The search for fragments has a small part of its usual budget.
    pub is_hasty: bool,
}

/// Every list is of production flows, unless its items say otherwise.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Findings {
    pub figures: Vec<Figure>,
    /// The most urgent first.
    pub highlights: Vec<Highlight>,
    pub steps: StepShares,
    /// What a budget left out, in words.
    pub cuts: Vec<Highlight>,
    pub inventory: Vec<Item>,
    pub files: Vec<File>,
    pub missing: Vec<Missing>,
    pub clusters: Vec<Cluster>,
    pub templates: Vec<Template>,
    pub drift: Vec<Drifted>,
    pub repeats: Vec<Repeat>,
    pub refactorings: Vec<Refactoring>,
    pub merges: Vec<Merge>,
    pub twins: Vec<Twins>,
    pub retirement: Vec<Retirement>,
    /// What may use any flow or its output unseen.
    pub retirement_doubts: Vec<String>,
    pub entry_points: Vec<EntryPoint>,
    pub waves: Vec<WavePlace>,
    pub variables: Vec<SharedVariables>,
    pub hidden_reads: Vec<HiddenRead>,
    pub row_queries: Vec<RowQuery>,
    pub connections: Vec<Connection>,
    #[serde(skip)]
    pub short_names: ShortNames,
}

/// Where users find a step.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Place {
    pub flow: Arc<str>,
    /// Its name in the file.
    pub step: Option<String>,
    pub line: Option<u32>,
}

impl Budget {
    pub const USUAL: Self = Self { searched_steps: 10_000, explained_flows: 1000, is_hasty: true };
    pub const THOROUGH: Self = Self { searched_steps: usize::MAX, explained_flows: usize::MAX, is_hasty: false };
}

impl Findings {
    /// What a cancelled search gives is incomplete, and must not be kept.
    pub fn of(estate: &Estate, budget: Budget, cancel: &Cancel) -> Self {
        let census = Census::of(estate);
        let (mut copies, mut drift, mut uses): (_, Vec<_>, _) = Default::default();
        rayon::scope(|scope| {
            scope.spawn(|_| copies = copies::find(&census, budget, cancel));
            scope.spawn(|_| drift = drifted::find(&census));
            scope.spawn(|_| {
                let mut index = LineageIndex::default();
                census.production().for_each(|(_, it)| index.insert(it.name.clone(), it.flow.clone()));
                let missing = missing::find(&census, &index);
                let assessment = retirement::assess(&census, &index, &missing);
                uses = (missing, assessment);
            });
        });
        let (copies::Copies { clusters, templates, cuts }, (missing, assessment)) = (copies, uses);
        drifted::excuse_scaffolding(&mut drift, &templates);
        let retirement::Assessment { retirement, doubts, entry_points, is_retired } = assessment;
        let (savings, mut findings) = rayon::join(
            || savings::find(&census, &is_retired, &clusters, budget, cancel),
            || {
                let waves = waves::plan(&census, &is_retired);
                Self {
                    inventory: inventory::list(&census, &waves),
                    waves,
                    repeats: repeats::find(&census, &clusters),
                    twins: twins::find(&census),
                    variables: variables::find(&census),
                    hidden_reads: inside::hidden_reads(&census),
                    row_queries: inside::row_queries(&census),
                    connections: connections::find(&census),
                    files: estate.files.clone(),
                    ..Self::default()
                }
            },
        );
        findings = Self {
            steps: savings.steps,
            cuts: [cuts, savings.cuts].concat(),
            refactorings: savings.refactorings,
            merges: savings.merges,
            retirement_doubts: doubts,
            missing,
            clusters,
            templates,
            drift,
            retirement,
            entry_points,
            ..findings
        };
        findings.figures = figures::of(&findings, &census);
        findings.highlights = highlights::of(&findings, &census);
        Self { short_names: census.names, ..findings }
    }

    /// `missing` in two: what the estate lacks, and what it only takes from outside.
    pub fn gaps_and_sources(&self) -> (&[Missing], &[Missing]) {
        self.missing.split_at(self.missing.partition_point(|it| it.kind != MissingKind::Source))
    }
}

impl Place {
    fn of(flow: &Arc<str>, step: &Step) -> Self {
        Self { flow: flow.clone(), step: Some(step.name_in_file().to_owned()), line: step.line }
    }
}

/// The different flows of places that are sorted.
pub fn flows_of(places: &[Place]) -> impl Iterator<Item = &Arc<str>> {
    places.chunk_by(|a, b| a.flow == b.flow).map(|places| &places[0].flow)
}

/// Spells a variant of one word as GraphQL does.
fn in_upper_case<S: serde::Serializer>(variant: &impl std::fmt::Debug, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&format!("{variant:?}").to_uppercase())
}
