//! Looks up and lists flows and files, now or at a revision.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use braid_analysis::lineage::References;
use braid_schema::Format;
use braid_store::{Revision, StoredFile, StoredFlow};
use chrono::{DateTime, Utc};

use super::catalog::{Flows, with_prefix};
use super::{FileReport, Service};
use crate::error::{Code, Result};

#[derive(Clone, PartialEq)]
pub(crate) struct FlowFilter {
    pub prefix: String,
    pub tag: Option<String>,
    pub format: Option<Format>,
}

impl FlowFilter {
    pub fn accepts(&self, flow: &StoredFlow) -> bool {
        flow.name.starts_with(&self.prefix)
            && self.tag.as_ref().is_none_or(|tag| flow.tags.contains(tag))
            && self.format.is_none_or(|format| flow.source.format == format)
    }

    pub(super) fn accepts_all(&self) -> bool {
        self.prefix.is_empty() && self.tag.is_none() && self.format.is_none()
    }
}

/// A part of a list.
pub(crate) struct Page<T> {
    pub items: Vec<T>,
    /// In the whole list.
    pub total: usize,
    pub has_next: bool,
}

impl<T> Page<T> {
    /// The first items of those that lie past a cursor.
    pub fn of(list: impl IntoIterator<Item = T>, mut is_past: impl FnMut(&T) -> bool, first: usize) -> Self {
        let mut page = Self { items: Vec::new(), total: 0, has_next: false };
        for item in list {
            page.total += 1;
            match (is_past(&item), page.items.len() < first) {
                (true, true) => page.items.push(item),
                (true, false) => page.has_next = true,
                (false, _) => {}
            }
        }
        page
    }

    pub fn map<U>(self, change: impl FnMut(T) -> U) -> Page<U> {
        Page { items: self.items.into_iter().map(change).collect(), total: self.total, has_next: self.has_next }
    }
}

impl Service {
    /// The revision that a caller means by a number or a date. `None` is the present.
    pub async fn revision_meant(&self, number: Option<i32>, date: Option<DateTime<Utc>>) -> Result<Option<Revision>> {
        let latest = self.revision();
        match (number, date) {
            (None, None) => Ok(None),
            (None, Some(date)) => Ok(Some(self.store.revision_at(Some(date)).await?)),
            (Some(number), None) if (0..=latest).contains(&number) => Ok(Some(number)),
            (Some(number), None) => {
                Err(Code::InvalidInput.because(format!("there is no revision {number}: the latest is {latest}")))
            }
            (Some(_), Some(_)) => Err(Code::InvalidInput.because("give a revision or a date, not both")),
        }
    }

    /// A version is found even after its flow was removed.
    pub async fn flow(
        &self,
        name: &str,
        version: Option<i32>,
        as_of: Option<Revision>,
    ) -> Result<Option<Arc<StoredFlow>>> {
        Ok(match (version, as_of) {
            (None, None) => self.catalog().flows.get(name).cloned(),
            (None, Some(revision)) => self.store.flow(name, revision).await?,
            (Some(_), _) => self.store.versions(name, version, as_of.unwrap_or(self.revision())).await?.pop(),
        })
    }

    pub async fn versions(&self, name: &str, as_of: Option<Revision>) -> Result<Vec<Arc<StoredFlow>>> {
        Ok(self.store.versions(name, None, as_of.unwrap_or(self.revision())).await?)
    }

    /// The flows that a flow calls, and the names of those that the estate lacks.
    pub async fn callees(
        &self,
        flow: &StoredFlow,
        as_of: Option<Revision>,
    ) -> Result<(Vec<Arc<StoredFlow>>, Vec<String>)> {
        let (mut held, mut lacking) = (Vec::new(), Vec::new());
        for callee in References::of(&flow.model).calls {
            match self.flow(&callee.name, None, as_of).await?.filter(|_| !callee.missing) {
                Some(flow) => held.push(flow),
                None => lacking.push(callee.name),
            }
        }
        Ok((held, lacking))
    }

    /// In name order, after a name.
    pub async fn flows(
        &self,
        filter: &FlowFilter,
        as_of: Option<Revision>,
        after: &str,
        first: usize,
    ) -> Result<Page<Arc<StoredFlow>>> {
        self.flows_containing("", filter, as_of, after, first).await
    }

    /// Those whose names also hold a text, in any case.
    pub async fn flows_containing(
        &self,
        text: &str,
        filter: &FlowFilter,
        as_of: Option<Revision>,
        after: &str,
        first: usize,
    ) -> Result<Page<Arc<StoredFlow>>> {
        let text = text.to_lowercase();
        let page = |flows: &Flows| {
            if filter.accepts_all() && text.is_empty() {
                return page_after(flows, after, first).map(Arc::clone);
            }
            let wanted = with_prefix(flows, &filter.prefix).filter(|flow| filter.accepts(flow));
            let wanted = wanted.filter(|flow| text.is_empty() || flow.name.to_lowercase().contains(&text));
            Page::of(wanted, |flow| *flow.name > *after, first).map(Arc::clone)
        };
        Ok(match as_of {
            Some(revision) => page(&self.past(revision).await?.flows),
            None => page(&self.catalog().flows),
        })
    }

    /// In the order of their paths, after a path. Each is reported as it is understood now.
    pub fn files(&self, prefix: &str, after: &str, first: usize) -> Page<(Arc<StoredFile>, FileReport)> {
        let catalog = self.catalog();
        let page = match prefix {
            "" => page_after(&catalog.files, after, first),
            _ => Page::of(with_prefix(&catalog.files, prefix), |file| *file.path > *after, first),
        };
        page.map(|file| (file.clone(), FileReport::of(file, catalog.flows_of(&file.path))))
    }

    pub fn file(&self, path: &str) -> Option<(Arc<StoredFile>, FileReport)> {
        let catalog = self.catalog();
        catalog.files.get(path).map(|file| (file.clone(), FileReport::of(file, catalog.flows_of(path))))
    }
}

/// A page of a whole map, at a cost that does not grow with the map.
fn page_after<'a, T>(map: &'a BTreeMap<Arc<str>, T>, after: &str, first: usize) -> Page<&'a T> {
    let later = map.range::<str, _>((Bound::Excluded(after), Bound::Unbounded)).map(|(_, value)| value);
    Page { total: map.len(), ..Page::of(later.take(first.saturating_add(1)), |_| true, first) }
}
