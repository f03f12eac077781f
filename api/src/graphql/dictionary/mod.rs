//! The BPMN pattern dictionary, and the flows that hold its patterns.

mod diagram;

use std::collections::BTreeMap;
use std::sync::Arc;

use async_graphql::{Context, Enum, Object, SimpleObject};
use braid_analysis::dictionary::{self, Entry};
pub(super) use diagram::{Bpmn, wishes};
use tokio::sync::OnceCell;

use super::arguments::filter;
use super::enums::Format;
use super::flow::Flow;
use super::history::Event;
use super::limits::allowed;
use super::page::{PageInfo, slice};
use super::service;
use crate::error::Result;
use crate::service::dictionary::Holding;

#[derive(Default)]
pub(super) struct DictionaryQueries;

#[Object]
impl DictionaryQueries {
    /// What turns steps into BPMN, as it is now or as it was at a revision.
    async fn dictionary(&self, context: &Context<'_>, as_of: Option<i32>) -> Result<Dictionary> {
        let as_of = service(context).revision_meant(as_of, None).await?;
        let (own, built_in) = (service(context).dictionary(as_of).await?, dictionary::Dictionary::built_in());
        let counts = as_of.is_none().then(Arc::default);
        let entry = |entry: &Arc<Entry>| DictionaryEntry {
            entry: entry.clone(),
            is_removed: own.get(&entry.name).is_none(),
            counts: counts.clone(),
        };
        let removed = built_in.entries().filter(|it| own.get(&it.name).is_none());
        let mut entries = allowed(context, own.entries().chain(removed).map(entry))?;
        entries.sort_by_cached_key(|it| (!it.entry.is_composite(), it.entry.name.to_lowercase()));
        Ok(Dictionary { entries })
    }

    /// The flows that hold an entry of the dictionary, in name order. A match counts even if it lost an overlap.
    #[expect(clippy::too_many_arguments, reason = "they are the field's arguments in GraphQL")]
    async fn flows_with_pattern(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The entry's name.")] pattern: String,
        prefix: Option<String>,
        tag: Option<String>,
        format: Option<Format>,
        first: Option<i32>,
        after: Option<String>,
    ) -> Result<PatternHolderConnection> {
        let filter = filter(prefix, tag, format);
        let Holding { flows, truncated } = service(context).flows_with_pattern(pattern, filter).await?;
        let (page, page_info) = slice(flows, first, after)?;
        let nodes = page.items.iter().map(|(flow, count)| PatternHolder { flow: Flow::now(flow), count: *count });
        Ok(PatternHolderConnection { total_count: page.total, nodes: allowed(context, nodes)?, page_info, truncated })
    }
}

#[derive(Default)]
pub(super) struct DictionaryMutations;

#[Object]
impl DictionaryMutations {
    /// Adds entries to the dictionary, each in place of any of its name. A fault is `INVALID_INPUT` with its line and
    /// JSON path, and then nothing is stored.
    async fn set_dictionary_entries(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "One entry, a list of them, or an object with that list as `patternDictionary`.")]
        json: String,
    ) -> Result<Vec<DictionaryEntry>> {
        let counts = Some(Arc::default());
        let entries = service(context).set_dictionary_entries(json).await?.into_iter();
        allowed(context, entries.map(|entry| DictionaryEntry { entry, is_removed: false, counts: counts.clone() }))
    }

    /// Removes an entry, a built-in one too. Its history stays.
    async fn remove_dictionary_entry(&self, context: &Context<'_>, name: String) -> Result<Event> {
        service(context).remove_dictionary_entry(name).await.map(Event)
    }

    /// Brings back a built-in entry that was replaced or removed.
    async fn restore_dictionary_entry(&self, context: &Context<'_>, name: String) -> Result<Event> {
        service(context).restore_dictionary_entry(name).await.map(Event)
    }
}

#[derive(SimpleObject)]
struct Dictionary {
    /// The composite patterns and then the direct mappings, each by name. Built-in ones that were removed are listed too.
    entries: Vec<DictionaryEntry>,
}

struct DictionaryEntry {
    entry: Arc<Entry>,
    is_removed: bool,
    /// Shared by the entries of one answer. An earlier dictionary has none.
    counts: Option<Arc<OnceCell<BTreeMap<String, usize>>>>,
}

#[derive(Enum, Clone, Copy, PartialEq, Eq)]
enum DictionaryEntryOrigin {
    BuiltIn,
    /// A user's, in place of a built-in one.
    Replaced,
    Added,
    /// A built-in one that is not in use.
    Removed,
}

#[Object]
impl DictionaryEntry {
    async fn name(&self) -> &str {
        &self.entry.name
    }

    /// Its name for readers.
    async fn title(&self) -> &str {
        &self.entry.title
    }

    async fn description(&self) -> &str {
        &self.entry.description
    }

    async fn origin(&self) -> DictionaryEntryOrigin {
        match dictionary::Dictionary::built_in().get(&self.entry.name) {
            None => DictionaryEntryOrigin::Added,
            Some(_) if self.is_removed => DictionaryEntryOrigin::Removed,
            Some(_) if self.entry.is_built_in => DictionaryEntryOrigin::BuiltIn,
            Some(_) => DictionaryEntryOrigin::Replaced,
        }
    }

    /// It names a group of steps. Otherwise it is the direct mapping of one step.
    async fn composite(&self) -> bool {
        self.entry.is_composite()
    }

    /// The entry, as `setDictionaryEntries` takes it.
    async fn json(&self) -> &str {
        &self.entry.json
    }

    /// The `totalCount` of `flowsWithPattern`. Null with `asOf`, and for an entry that is not in use.
    async fn flow_count(&self, context: &Context<'_>) -> Result<Option<usize>> {
        let Some(counts) = &self.counts else { return Ok(None) };
        Ok(counts.get_or_try_init(|| service(context).pattern_flow_counts()).await?.get(&self.entry.name).copied())
    }
}

/// Up to 1,000 nodes of a list.
#[derive(SimpleObject)]
struct PatternHolderConnection {
    total_count: usize,
    nodes: Vec<PatternHolder>,
    page_info: PageInfo,
    /// In some flow the search used up its budget, so flows or matches may be missing.
    truncated: bool,
}

#[derive(SimpleObject)]
struct PatternHolder {
    flow: Flow,
    /// The number of its matches or, for a direct mapping, of the steps that follow it.
    count: usize,
}
