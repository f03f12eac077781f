//! The pattern dictionary of Samota's "Representing ETL Flows with BPMN 2.0": which BPMN stands for which steps.
//!
//! `read` turns JSON into an `entry`. `graph` shows a flow in the dictionary's terms, with the `optype` and `traits` of
//! each step. `search` finds where a pattern fits and `extent` settles which steps each match holds. `overlap` picks
//! among matches that share steps, and `folding` says which of those can be sub-processes.

mod entry;
mod extent;
mod folding;
mod graph;
mod optype;
mod overlap;
mod read;
mod search;
mod traits;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use braid_schema::notation::{Group, Naming, Notation, SubProcess};
use braid_schema::{Flow, StepId};
pub use entry::Entry;
use entry::Meaning;
use graph::Graph;
pub use read::{Fault, read};

use crate::Cancel;

static BUILT_IN: LazyLock<Dictionary> = LazyLock::new(|| {
    let entries = [include_str!("mappings.json"), include_str!("patterns.json")].into_iter();
    let entries = entries.flat_map(|json| read(json).expect("the built-in entries are valid"));
    Dictionary { entries: entries.map(|it| (it.name.clone(), Arc::new(Entry { is_built_in: true, ..it }))).collect() }
});

#[derive(Clone)]
pub struct Dictionary {
    entries: BTreeMap<String, Arc<Entry>>,
}

/// What a reader asks of a diagram.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Wishes {
    /// Only the direct mappings are used.
    pub plain: bool,
    pub expanded: bool,
    /// The ids of the matches that are drawn the other way than `expanded` says.
    pub toggle: Vec<String>,
    /// The ids of matches, or names of patterns, that win their overlaps. An earlier one beats a later.
    pub prefer: Vec<String>,
}

/// What a dictionary makes of a flow.
pub struct Translation {
    pub notation: Notation,
    /// The largest first, and so each after those that it lies in.
    pub matches: Vec<Match>,
    /// By step: the direct mapping that it follows.
    pub mappings: Vec<Option<Arc<Entry>>>,
    /// The names of the patterns whose search used up its budget, and so may have more matches.
    pub cut_short: Vec<String>,
}

pub struct Match {
    /// The pattern's name and the number of the match's last step.
    pub id: String,
    pub entry: Arc<Entry>,
    /// In ascending order.
    pub steps: Vec<StepId>,
    /// The last of the steps that its pattern names.
    pub anchor: StepId,
    pub is_chosen: bool,
    pub is_sub_process: bool,
    /// For a chosen match: the smallest chosen one around it.
    pub parent: Option<usize>,
    /// For a chosen match, those that lost to it. For another, those that it lost to.
    pub rivals: Vec<usize>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("\"{0}\" is neither a pattern nor the id of a match in this flow")]
pub struct UnknownMatch(pub String);

impl Dictionary {
    pub fn built_in() -> &'static Self {
        &BUILT_IN
    }

    /// In name order.
    pub fn entries(&self) -> impl Iterator<Item = &Arc<Entry>> {
        self.entries.values()
    }

    pub fn get(&self, name: &str) -> Option<&Arc<Entry>> {
        self.entries.get(name)
    }

    /// Replaces the entry of its name, if there is one.
    pub fn insert(&mut self, entry: Arc<Entry>) {
        self.entries.insert(entry.name.clone(), entry);
    }

    pub fn remove(&mut self, name: &str) {
        self.entries.remove(name);
    }

    /// Refuses an entry that names an operation type which neither Braid nor a direct mapping here defines.
    pub fn check(&self, entry: &Entry) -> Result<(), Fault> {
        let is_defined = |optype| self.entries().any(|it| !it.is_composite() && it.name.eq_ignore_ascii_case(optype));
        let unknown = entry.own_optypes.iter().find(|(optype, _)| !is_defined(optype));
        unknown.map_or(Ok(()), |(_, fault)| Err(fault.clone()))
    }

    /// Each pattern's search has a budget of its own, in proportion to the flow.
    pub fn translate(&self, flow: &Flow, wishes: &Wishes, cancel: &Cancel) -> Result<Translation, UnknownMatch> {
        let topology = flow.topology();
        let mut graph = Graph::new(flow, &topology);
        let mappings = self.map_steps(&graph);
        graph.name_steps(&mappings);
        let (mut matches, mut cut_short) = (Vec::new(), Vec::new());
        for entry in self.entries().filter(|entry| entry.is_composite() && !wishes.plain) {
            let mut budget = search::budget(flow, cancel);
            matches.extend(extent::matches(&graph, entry, &mut budget));
            cut_short.extend(budget.is_spent().then(|| entry.name.clone()));
        }
        matches.sort_by_key(|it| (Reverse(it.steps.len()), it.entry.precedence()));
        let is_known = |id: &String| self.entries.contains_key(id) || matches.iter().any(|it| it.id == *id);
        if let Some(unknown) = wishes.prefer.iter().chain(&wishes.toggle).find(|id| !wishes.plain && !is_known(id)) {
            return Err(UnknownMatch(unknown.clone()));
        }
        overlap::choose(&mut matches, &wishes.prefer, flow.steps.len());
        folding::fold(&mut matches, &graph);
        let mapping = |entry: &Option<Arc<Entry>>| match entry.as_ref().map(|entry| &entry.meaning) {
            Some(Meaning::Direct(mapping)) => mapping.clone(),
            _ => Default::default(),
        };
        let notation = Notation {
            steps: mappings.iter().map(mapping).collect(),
            groups: matches.iter().filter_map(|it| it.group(wishes)).collect(),
        };
        Ok(Translation { notation, matches, mappings, cut_short })
    }

    fn map_steps(&self, graph: &Graph<'_>) -> Vec<Option<Arc<Entry>>> {
        let mut direct: Vec<_> = self.entries().filter(|entry| !entry.is_composite()).collect();
        direct.sort_by_key(|entry| entry.precedence());
        let fitting = |step: StepId| direct.iter().find(|it| graph.passes(step.index(), &it.forms[0].pivot.tests));
        graph.flow.step_ids().map(|step| fitting(step).map(|&entry| entry.clone())).collect()
    }
}

impl Match {
    fn group(&self, wishes: &Wishes) -> Option<Group> {
        let (true, Meaning::Composite { name, sub_process }) = (self.is_chosen, &self.entry.meaning) else {
            return None;
        };
        let is_toggled = wishes.toggle.iter().any(|it| *it == self.id || *it == self.entry.name);
        let opened = |it| SubProcess { expanded: wishes.expanded != is_toggled, ..it };
        Some(Group {
            id: self.id.clone(),
            name: if *name == Naming::Create { Naming::Fixed(self.entry.title.clone()) } else { name.clone() },
            description: self.entry.description.clone(),
            steps: self.steps.clone(),
            anchor: self.anchor,
            sub_process: sub_process.filter(|_| self.is_sub_process).map(opened),
        })
    }
}
