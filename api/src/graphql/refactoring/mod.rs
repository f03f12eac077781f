//! Fragments that could become subflows, and the refactorings that make them so.

mod applied;
mod candidate;
mod plan;
mod preview;

pub(super) use applied::{RefactoredFlow, Refactoring};
use async_graphql::{Context, ID, Object};
pub(super) use candidate::{ExcludedOccurrence, RefactoringOccurrence};
use candidate::{RefactoringCandidate, RefactoringCandidateConnection};
pub(super) use plan::PlannedExtraction;
use plan::RefactoringPlan;
pub(super) use preview::PreviewedCaller;
use preview::RefactoringPreview;

use super::arguments::filter;
use super::history::Event;
use super::page::Connection;
use super::{Nullable, nullable, service};
use crate::error::Result;
use crate::service::compute;

#[derive(Default)]
pub(super) struct RefactoringQueries;

#[derive(Default)]
pub(super) struct RefactoringMutations;

#[Object]
impl RefactoringQueries {
    /// Whole fragments that recur among the flows with this prefix and tag, and could become subflows. Each comes by
    /// the steps that it saves beyond those above it. Those that need more parameters than they save steps come last.
    async fn refactoring_candidates(
        &self,
        context: &Context<'_>,
        prefix: Option<String>,
        tag: Option<String>,
        #[graphql(default = 20)] first: i32,
        after: Option<String>,
        #[graphql(desc = "Only the candidates that occur in the flow of this name.")] flow: Option<String>,
    ) -> Result<RefactoringCandidateConnection> {
        let survey = service(context).refactoring_survey(&filter(prefix, tag, None)).await?;
        RefactoringCandidateConnection::ranked(&survey, flow.as_deref(), first, after)
    }

    /// A candidate or a variant, with the `prefix` and `tag` that it was listed under. Null once one of its flows has
    /// changed.
    async fn refactoring_candidate(
        &self,
        context: &Context<'_>,
        id: ID,
        prefix: Option<String>,
        tag: Option<String>,
    ) -> Nullable<RefactoringCandidate> {
        nullable(async {
            let survey = service(context).refactoring_survey(&filter(prefix, tag, None)).await?;
            compute(move |_| survey.find(&id).map(|(it, rank)| RefactoringCandidate::new(&survey, it, rank))).await
        })
        .await
    }

    /// Extractions that share no step, and so can all be applied.
    async fn refactoring_plan(
        &self,
        context: &Context<'_>,
        prefix: Option<String>,
        tag: Option<String>,
    ) -> Result<RefactoringPlan> {
        let scope = filter(prefix, tag, None);
        Ok(RefactoringPlan { survey: service(context).refactoring_survey(&scope).await?, scope })
    }

    /// What extracting a candidate would make. It stores nothing.
    async fn refactoring_preview(
        &self,
        context: &Context<'_>,
        candidate: ID,
        #[graphql(desc = "The numbers of two or more occurrences. By default all.")] occurrences: Option<Vec<i32>>,
        #[graphql(desc = "The subflow is stored as `subflows/NAME.braid.json`.")] name: Option<String>,
        #[graphql(desc = "As it was when the candidate was listed.")] prefix: Option<String>,
        #[graphql(desc = "As it was when the candidate was listed.")] tag: Option<String>,
    ) -> Result<RefactoringPreview> {
        let survey = service(context).refactoring_survey(&filter(prefix, tag, None)).await?;
        let proposal = compute(move |_| survey.propose(&candidate, occurrences, name)).await??;
        Ok(RefactoringPreview { outcome: service(context).preview_refactoring(proposal.clone()).await?, proposal })
    }

    /// Those that were applied and not undone, by the names of their subflows.
    async fn refactorings(
        &self,
        context: &Context<'_>,
        first: Option<i32>,
        after: Option<String>,
    ) -> Result<Connection<Refactoring>> {
        Connection::slice(service(context).refactorings().await?.into_iter().map(Refactoring), first, after)
    }

    /// By the name that it was given, or by its subflow's.
    async fn refactoring(&self, context: &Context<'_>, name: String) -> Nullable<Refactoring> {
        nullable(async { Ok(service(context).refactoring(&name).await?.map(Refactoring)) }).await
    }
}

#[Object]
impl RefactoringMutations {
    /// Creates the subflow and a new version of each caller, in one write. A caller that has changed since the preview
    /// is a `CONFLICT`, and nothing is stored.
    async fn apply_refactoring(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The `id` of a preview.")] preview: ID,
    ) -> Result<Refactoring> {
        service(context).apply_refactoring(preview::proposal(&preview)?).await.map(Refactoring)
    }

    /// Removes the subflow, and gives each standing caller a version with its own steps back, in one write. If the file
    /// of some flow has come to call the subflow, that is a `CONFLICT`.
    async fn undo_refactoring(&self, context: &Context<'_>, name: String) -> Result<Event> {
        service(context).undo_refactoring(name).await.map(Event)
    }
}
