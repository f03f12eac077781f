//! Which patterns each flow holds. A flow is matched when the view is first read after its change, and all are matched
//! again after a change of the dictionary.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use braid_analysis::Cancel;
use braid_analysis::dictionary::{Dictionary, Wishes};
use braid_schema::Flow;
use braid_store::StoredFlow;
use rayon::prelude::*;

use super::no_entry;
use crate::error::Result;
use crate::service::catalog::Flows;
use crate::service::view::Index;
use crate::service::{FlowFilter, Service, compute};

#[derive(Default)]
pub(super) struct Holdings(Mutex<Matched>);

#[derive(Default)]
struct Matched {
    /// The JSON of the entries that the flows were matched with.
    entries: Vec<String>,
    /// Entries go by their place in the dictionary.
    flows: HashMap<Arc<str>, Box<[Held]>>,
}

struct Held {
    entry: u16,
    count: u32,
    is_cut_short: bool,
}

/// The flows that hold one pattern.
#[derive(Default)]
pub(crate) struct Holding {
    /// In name order, each with the number of its matches.
    pub flows: Vec<(Arc<StoredFlow>, usize)>,
    /// In some flow the search used up its budget.
    pub truncated: bool,
}

impl Index for Holdings {
    type Entry = ();

    fn prepare(_: &StoredFlow) {}

    fn put(&mut self, name: Arc<str>, (): ()) {
        self.take(&name);
    }

    fn take(&mut self, name: &str) {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner).flows.remove(name);
    }
}

impl Service {
    /// A match counts even if it lost an overlap, and a direct mapping counts the steps that follow it.
    pub async fn flows_with_pattern(&self, name: String, filter: FlowFilter) -> Result<Holding> {
        let searching = self.with_matches(move |dictionary, matched, flows| {
            let entry = dictionary.entries().position(|it| it.name == name).ok_or_else(|| no_entry(&name))?;
            let mut holding = Holding::default();
            for flow in flows.values().filter(|flow| filter.accepts(flow)) {
                let held =
                    matched.flows.get(&flow.name).into_iter().flatten().find(|it| usize::from(it.entry) == entry);
                let Some(held) = held else { continue };
                holding.truncated |= held.is_cut_short;
                holding.flows.extend((held.count > 0).then(|| (flow.clone(), held.count as usize)));
            }
            Ok(holding)
        });
        searching.await?
    }

    /// For each entry, the number of flows that hold it.
    pub async fn pattern_flow_counts(&self) -> Result<BTreeMap<String, usize>> {
        let counting = self.with_matches(|dictionary, matched, _| {
            let mut counts = vec![0; matched.entries.len()];
            let held = matched.flows.values().flatten().filter(|it| it.count > 0);
            held.for_each(|it| counts[usize::from(it.entry)] += 1);
            dictionary.entries().map(|entry| entry.name.clone()).zip(counts).collect()
        });
        counting.await
    }

    async fn with_matches<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Dictionary, &Matched, &Flows) -> T + Send + 'static,
    ) -> Result<T> {
        let (dictionary, view) = (self.dictionary(None).await?, self.current(&self.dictionary.holdings).await?);
        let reading = compute(move |cancel| {
            let mut matched = view.index.0.lock().unwrap_or_else(PoisonError::into_inner);
            if !dictionary.entries().map(|entry| &entry.json).eq(&matched.entries) {
                *matched =
                    Matched { entries: dictionary.entries().map(|it| it.json.clone()).collect(), ..Matched::default() };
            }
            let due: Vec<_> = view.flows.values().filter(|flow| !matched.flows.contains_key(&flow.name)).collect();
            let found = due.par_iter().filter_map(|it| Some((it.name.clone(), held(&dictionary, &it.model, cancel)?)));
            matched.flows.par_extend(found);
            read(&dictionary, &matched, &view.flows)
        });
        reading.await
    }
}

/// `None` if it was cancelled.
fn held(dictionary: &Dictionary, flow: &Flow, cancel: &Cancel) -> Option<Box<[Held]>> {
    if cancel.is_cancelled() {
        return None;
    }
    let found = dictionary.translate(flow, &Wishes::default(), cancel).ok().filter(|_| !cancel.is_cancelled())?;
    let mut counts = HashMap::<&str, u32>::new();
    for entry in found.matches.iter().map(|it| &it.entry).chain(found.mappings.iter().flatten()) {
        *counts.entry(&entry.name).or_default() += 1;
    }
    let all = dictionary.entries().zip(0..).map(|(it, entry)| Held {
        entry,
        count: counts.get(&*it.name).copied().unwrap_or(0),
        is_cut_short: found.cut_short.contains(&it.name),
    });
    Some(all.filter(|it| it.count > 0 || it.is_cut_short).collect())
}
