//! Pages of long lists.

use async_graphql::{OutputType, SimpleObject};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;

use super::advice::ScheduledJob;
use super::arguments::at_least;
use super::cluster::Duplicate;
use super::cost::{MeasuredDataset, MeasuredFlow};
use super::drift::Drift;
use super::duplicates::Template;
use super::estimate::StepEstimate;
use super::file::File;
use super::flow::Flow;
use super::history::{Event, FlowChange};
use super::openlineage::Run;
use super::optimizer::Reoptimization;
use super::refactoring::{
    ExcludedOccurrence, PlannedExtraction, PreviewedCaller, RefactoredFlow, Refactoring, RefactoringOccurrence,
};
use super::saving::Saving;
use super::statistics::DatasetStatistics;
use super::usage::{DatasetUse, MissingReference, Unread, VariableUse};
use crate::error::{Code, Result};
use crate::service::Page;

const MAX_PAGE: usize = 1000;

/// Up to 1,000 nodes of a list.
#[derive(SimpleObject)]
#[graphql(concrete(name = "FlowConnection", params(Flow)))]
#[graphql(concrete(name = "DriftConnection", params(Drift)))]
#[graphql(concrete(name = "DuplicateConnection", params(Duplicate)))]
#[graphql(concrete(name = "TemplateConnection", params(Template)))]
#[graphql(concrete(name = "RunConnection", params(Run)))]
#[graphql(concrete(name = "FileConnection", params(File)))]
#[graphql(concrete(name = "EventConnection", params(Event)))]
#[graphql(concrete(name = "FlowChangeConnection", params(FlowChange)))]
#[graphql(concrete(name = "DatasetUseConnection", params(DatasetUse)))]
#[graphql(concrete(name = "UnreadConnection", params(Unread)))]
#[graphql(concrete(name = "VariableUseConnection", params(VariableUse)))]
#[graphql(concrete(name = "MissingReferenceConnection", params(MissingReference)))]
#[graphql(concrete(name = "RefactoringConnection", params(Refactoring)))]
#[graphql(concrete(name = "RefactoredFlowConnection", params(RefactoredFlow)))]
#[graphql(concrete(name = "RefactoringOccurrenceConnection", params(RefactoringOccurrence)))]
#[graphql(concrete(name = "ExcludedOccurrenceConnection", params(ExcludedOccurrence)))]
#[graphql(concrete(name = "PlannedExtractionConnection", params(PlannedExtraction)))]
#[graphql(concrete(name = "PreviewedCallerConnection", params(PreviewedCaller)))]
#[graphql(concrete(name = "DatasetStatisticsConnection", params(DatasetStatistics)))]
#[graphql(concrete(name = "MeasuredFlowConnection", params(MeasuredFlow)))]
#[graphql(concrete(name = "MeasuredDatasetConnection", params(MeasuredDataset)))]
#[graphql(concrete(name = "StepEstimateConnection", params(StepEstimate)))]
#[graphql(concrete(name = "SavingConnection", params(Saving)))]
#[graphql(concrete(name = "ScheduledJobConnection", params(ScheduledJob)))]
#[graphql(concrete(name = "ReoptimizationConnection", params(Reoptimization)))]
pub(super) struct Connection<T: OutputType> {
    total_count: usize,
    nodes: Vec<T>,
    page_info: PageInfo,
}

#[derive(SimpleObject)]
pub(super) struct PageInfo {
    has_next_page: bool,
    /// Pass it as `after` for the next page.
    end_cursor: Option<String>,
}

impl<T: OutputType> Connection<T> {
    pub fn new(page: Page<T>, page_info: PageInfo) -> Self {
        Self { total_count: page.total, nodes: page.items, page_info }
    }

    /// A page whose cursor is the key of its last node, and so stays good across writes.
    pub fn keyed(page: Page<T>, key: impl Fn(&T) -> String) -> Self {
        let page_info = PageInfo::new(page.has_next, page.items.last().map(key));
        Self::new(page, page_info)
    }

    /// A page of a list that is at hand.
    pub fn slice(list: impl IntoIterator<Item = T>, first: Option<i32>, after: Option<String>) -> Result<Self> {
        let (page, page_info) = slice(list, first, after)?;
        Ok(Self::new(page, page_info))
    }
}

impl PageInfo {
    fn new(has_next_page: bool, last: Option<String>) -> Self {
        Self { has_next_page, end_cursor: last.map(|last| BASE64_URL_SAFE_NO_PAD.encode(last)) }
    }
}

/// A page whose cursor is a position.
pub(super) fn slice<T>(
    list: impl IntoIterator<Item = T>,
    first: Option<i32>,
    after: Option<String>,
) -> Result<(Page<T>, PageInfo)> {
    let skipped: usize = cursor(after)?.unwrap_or(0);
    let page = Page::of(list.into_iter().enumerate(), |(index, _)| *index >= skipped, page_size(first)?);
    let page_info = PageInfo::new(page.has_next, page.items.last().map(|(index, _)| (index + 1).to_string()));
    Ok((page.map(|(_, item)| item), page_info))
}

pub(super) fn page_size(first: Option<i32>) -> Result<usize> {
    first.map_or(Ok(MAX_PAGE), |first| Ok(at_least(0, "first", first)?.min(MAX_PAGE)))
}

pub(super) fn cursor<T: std::str::FromStr>(after: Option<String>) -> Result<Option<T>> {
    let decode = |after| String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(after).ok()?).ok()?.parse().ok();
    let refusal = || Code::InvalidInput.because("`after` is not an `endCursor` of this list");
    after.map(|after| decode(after).ok_or_else(refusal)).transpose()
}
