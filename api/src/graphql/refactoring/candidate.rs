//! A fragment that could become a subflow.

use std::sync::Arc;

use async_graphql::{Context, Enum, ID, Object, SimpleObject};
use braid_analysis::patterns::Occurrence;
use braid_analysis::refactoring::{self, Candidate, Exclusion, Parameter};
use braid_schema::{Expr, Literal};

use crate::error::Result;
use crate::graphql::flow::Flow;
use crate::graphql::limits::allowed;
use crate::graphql::page::{Connection, PageInfo, slice};
use crate::graphql::step::Step;
use crate::service::{Survey, compute};

#[derive(SimpleObject)]
pub(in crate::graphql) struct RefactoringCandidateConnection {
    total_count: usize,
    nodes: Vec<RefactoringCandidate>,
    page_info: PageInfo,
    /// The work budget ended before the search did. The candidates listed are right, and others may be missing.
    truncated: bool,
}

#[derive(Clone)]
pub(super) struct RefactoringCandidate {
    survey: Arc<Survey>,
    candidate: Arc<Candidate>,
    /// A variant has none.
    rank: Option<usize>,
}

pub(in crate::graphql) struct RefactoringOccurrence {
    of: RefactoringCandidate,
    position: usize,
}

pub(in crate::graphql) struct ExcludedOccurrence(Arc<Survey>, Exclusion);

/// Something in which the occurrences differ.
#[derive(SimpleObject)]
pub(super) struct SubflowParameter {
    name: String,
    kind: SubflowParameterKind,
}

#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "refactoring::ParameterKind")]
enum SubflowParameterKind {
    /// A constant or a variable.
    Value,
    /// The name of a table or file.
    Dataset,
    /// The namespace of a dataset.
    Connection,
    /// The name of a column.
    Field,
}

#[derive(SimpleObject)]
pub(super) struct SubflowArgument {
    parameter: String,
    /// A name as it is, and a value as SQL would spell it.
    value: String,
}

#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "refactoring::Obstacle")]
enum ExclusionReason {
    /// The call would be its own input.
    PathLeavesAndReturns,
    /// What the settings of an opaque step mean is not known, so they cannot be parameters.
    OpaqueSettingsDiffer,
    /// Its steps read other inputs, or differ in something else that no parameter can hold.
    StepsDiffer,
    /// It shares a temporary table, or the current row of a lookup, with a step outside.
    TiedToOtherSteps,
    /// Control enters it in more than one place, or in another than in the occurrences.
    SeveralStarts,
    /// Rows that leave it by two outputs meet again in a join.
    OutputsMeet,
    /// It alone would add more parameters than it saves steps.
    NeedsMoreParameters,
}

impl RefactoringCandidateConnection {
    pub(super) fn ranked(survey: &Arc<Survey>, flow: Option<&str>, first: i32, after: Option<String>) -> Result<Self> {
        let ranked = survey.candidates.ranked.iter().zip(0..).map(|(it, rank)| (&it.candidate, Some(rank)));
        let is_in =
            |candidate: &Candidate, flow| candidate.occurrences.binary_search_by(|it| (*it.flow).cmp(flow)).is_ok();
        Self::page(survey, ranked.filter(|(it, _)| flow.is_none_or(|flow| is_in(it, flow))), first, after)
    }

    fn page<'a>(
        survey: &Arc<Survey>,
        list: impl Iterator<Item = (&'a Arc<Candidate>, Option<usize>)>,
        first: i32,
        after: Option<String>,
    ) -> Result<Self> {
        let (page, page_info) = slice(list, Some(first), after)?;
        let page = page.map(|(candidate, rank)| RefactoringCandidate::new(survey, candidate, rank));
        Ok(Self { total_count: page.total, nodes: page.items, page_info, truncated: survey.candidates.truncated })
    }
}

impl RefactoringCandidate {
    pub fn new(survey: &Arc<Survey>, candidate: &Arc<Candidate>, rank: Option<usize>) -> Self {
        Self { survey: survey.clone(), candidate: candidate.clone(), rank }
    }

    pub fn occurrence(&self, position: usize) -> RefactoringOccurrence {
        RefactoringOccurrence { of: self.clone(), position }
    }

    async fn find_parameters(&self) -> Result<&Vec<Parameter>> {
        let candidate = self.candidate.clone();
        self.survey
            .details(&self.candidate)
            .parameters
            .get_or_try_init(|| compute(move |_| candidate.parameters()))
            .await
    }
}

#[Object]
impl RefactoringCandidate {
    /// It changes when one of its flows does.
    async fn id(&self) -> ID {
        self.survey.id(&self.candidate).into()
    }

    async fn step_count(&self) -> usize {
        self.candidate.step_count()
    }

    /// The steps that go when each occurrence becomes one call, less those of the subflow. Ports are not counted.
    async fn saving(&self) -> usize {
        self.candidate.saving()
    }

    /// The part of `saving` that the candidates above it do not give already. 0 for a variant.
    async fn additional_saving(&self) -> usize {
        self.rank.map_or(0, |rank| self.survey.candidates.ranked[rank].additional_saving)
    }

    /// It needs more parameters than it saves steps.
    async fn over_parameterized(&self) -> bool {
        self.candidate.is_over_parameterized()
    }

    /// Those that all its occurrences need together.
    async fn parameters(&self, context: &Context<'_>) -> Result<Vec<SubflowParameter>> {
        allowed(context, self.find_parameters().await?.iter().map(SubflowParameter::from))
    }

    /// By the names of their flows. They share no step.
    async fn occurrences(
        &self,
        #[graphql(default = 100)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<RefactoringOccurrence>> {
        Connection::slice((0..self.candidate.occurrences.len()).map(|it| self.occurrence(it)), Some(first), after)
    }

    /// Steps that match the fragment and cannot give way to its call, by the names of their flows.
    async fn exclusions(
        &self,
        #[graphql(default = 100)] first: i32,
        after: Option<String>,
    ) -> Result<Connection<ExcludedOccurrence>> {
        let candidate = self.candidate.clone();
        let kept = &self.survey.details(&self.candidate).exclusions;
        let exclusions = kept.get_or_try_init(|| compute(move |_| candidate.exclusions())).await?;
        let (page, page_info) = slice(exclusions, Some(first), after)?;
        Ok(Connection::new(page.map(|it| ExcludedOccurrence(self.survey.clone(), it.clone())), page_info))
    }

    /// Fragments that overlap it and save nothing more, largest saving first. Each can be extracted in its stead.
    async fn variants(
        &self,
        #[graphql(default = 20)] first: i32,
        after: Option<String>,
    ) -> Result<RefactoringCandidateConnection> {
        let variants = self.rank.into_iter().flat_map(|rank| &self.survey.candidates.ranked[rank].variants);
        RefactoringCandidateConnection::page(&self.survey, variants.map(|it| (it, None)), first, after)
    }
}

#[Object]
impl RefactoringOccurrence {
    /// Among those of its candidate, counted from 1.
    async fn number(&self) -> usize {
        self.position + 1
    }

    async fn flow(&self) -> Flow {
        Flow::now(&self.of.survey.flows[&self.of.candidate.occurrences[self.position].flow])
    }

    /// They correspond by position to those of the other occurrences.
    async fn steps(&self, context: &Context<'_>) -> Result<Vec<Step>> {
        steps(context, &self.of.survey, &self.of.candidate.occurrences[self.position])
    }

    /// One for each of the candidate's parameters.
    async fn arguments(&self, context: &Context<'_>) -> Result<Vec<SubflowArgument>> {
        allowed(context, self.of.find_parameters().await?.iter().map(|it| SubflowArgument::of(it, self.position)))
    }
}

#[Object]
impl ExcludedOccurrence {
    async fn flow(&self) -> Flow {
        Flow::now(&self.0.flows[&self.1.occurrence.flow])
    }

    async fn steps(&self, context: &Context<'_>) -> Result<Vec<Step>> {
        steps(context, &self.0, &self.1.occurrence)
    }

    async fn reason(&self) -> ExclusionReason {
        self.1.refusal.obstacle.into()
    }

    /// In words for people, with the step at fault.
    async fn explanation(&self) -> &str {
        &self.1.refusal.message
    }
}

impl From<&Parameter> for SubflowParameter {
    fn from(parameter: &Parameter) -> Self {
        Self { name: parameter.name.clone(), kind: parameter.kind.into() }
    }
}

impl SubflowArgument {
    pub fn of(parameter: &Parameter, occurrence: usize) -> Self {
        let value = match &parameter.values[occurrence] {
            Expr::Literal(Literal::Text(name)) if parameter.kind != refactoring::ParameterKind::Value => name.clone(),
            value => value.spell(&|_| String::new()),
        };
        Self { parameter: parameter.name.clone(), value }
    }
}

fn steps(context: &Context<'_>, survey: &Survey, occurrence: &Occurrence) -> Result<Vec<Step>> {
    allowed(context, occurrence.steps.iter().map(|id| Step::of(&survey.flows[&occurrence.flow].model, *id)))
}
