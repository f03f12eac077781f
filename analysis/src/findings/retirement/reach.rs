//! Which flows are in use: those that entry points call, and those whose output such flows need.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use braid_schema::{Dataset, DatasetKey};
use rayon::prelude::*;

use crate::findings::FileStatus;
use crate::findings::census::{Census, holds_data};
use crate::findings::launch::{are_named, is_switched_off};
use crate::findings::names::{path_of, without_namespace};
use crate::lineage::spellings::holds_in_order;
use crate::lineage::{Blocker, BlockerKind, LineageIndex};

pub(super) struct Reach {
    /// For each flow. A test is unreached.
    pub standings: Vec<Standing>,
    /// For each flow that was not found to be needed otherwise, what may use it or its output.
    pub clues: Vec<Vec<Clue>>,
}

#[derive(Clone)]
pub(super) enum Standing {
    Called,
    Needed { why: Need, is_certain: bool },
    Disabled,
    Unreached,
}

#[derive(Clone)]
pub(super) enum Need {
    /// A flow in use, or something outside, reads this.
    Writes(DatasetKey),
    /// A needed flow calls it.
    CalledBy(usize),
    /// Only it, or others that are not called either, runs this needed flow.
    Runs(usize),
    /// One of its clues names it or its output.
    Clue,
    /// The file at this position was not read, and may start it.
    Unread(usize),
}

/// Something that was not understood, and may use a flow.
pub(super) struct Clue {
    pub blocker: Blocker,
    /// The dataset that may be read. `None` if the flow may be run.
    pub dataset: Option<Dataset>,
    /// It rests on a name, and not on a variable that might hold any.
    pub is_pointed: bool,
}

struct Search<'a> {
    census: &'a Census<'a>,
    standings: Vec<Standing>,
    followed: BTreeSet<&'a DatasetKey>,
    /// The writers of what a called flow fills too. That one may have replaced them, so their need is not certain.
    second_writers: Vec<(usize, Need)>,
}

impl Reach {
    pub fn of(census: &Census<'_>, index: &LineageIndex, entry_points: &[usize]) -> Self {
        let standings = vec![Standing::Unreached; census.flows.len()];
        let mut search = Search { census, standings, followed: BTreeSet::new(), second_writers: Vec::new() };
        let called = search.mark_callees(entry_points.to_vec(), &Standing::Called);
        let is_off =
            |flow: usize| !census.flows[flow].disabled_calls.is_empty() || is_switched_off(&census.flows[flow].flow);
        search.mark_callees(census.production().map(|it| it.0).filter(|it| is_off(*it)).collect(), &Standing::Disabled);

        let is_read_outside = |dataset: &Dataset| census.estate.is_read_outside.as_ref().is_some_and(|it| it(dataset));
        let outside = census.datasets.iter().filter(|(_, users)| is_read_outside(&users.dataset)).map(|(key, _)| key);
        let read = called.iter().flat_map(|flow| &census.flows[*flow].reads).chain(outside);
        let needs = read.flat_map(|dataset| search.writers(dataset, true)).collect();
        search.keep(needs, true);
        let second_writers = std::mem::take(&mut search.second_writers);
        search.keep(second_writers, false);

        let unresolved = unresolved_calls(census);
        let clues = search.standings.par_iter().enumerate().map(|(flow, standing)| {
            let is_open = !standing.is_in_use() && !census.flows[flow].is_test;
            if is_open { clues(census, index, &unresolved, flow) } else { Vec::new() }
        });
        let clues: Vec<_> = clues.collect();
        let pointed_at = (0..clues.len()).filter(|flow| clues[*flow].iter().any(|clue| clue.is_pointed));
        search.keep(pointed_at.map(|flow| (flow, Need::Clue)).collect(), false);
        search.keep(launched_by_unread(census), false);
        Self { standings: search.standings, clues }
    }
}

impl Standing {
    pub fn is_in_use(&self) -> bool {
        matches!(self, Self::Called | Self::Needed { .. })
    }
}

impl<'a> Search<'a> {
    /// Marks the unreached among these flows and all that they call, and gives them.
    fn mark_callees(&mut self, mut pending: Vec<usize>, standing: &Standing) -> Vec<usize> {
        let mut marked = Vec::new();
        while let Some(flow) = pending.pop() {
            if matches!(self.standings[flow], Standing::Unreached) && !self.census.flows[flow].is_test {
                self.standings[flow] = standing.clone();
                pending.extend(&self.census.flows[flow].callees);
                marked.push(flow);
            }
        }
        marked
    }

    /// The flows that a reader of the dataset needs, unless they were given before. Beside a writer that is called, a
    /// disabled one is taken to have been replaced, a variable to need no other, and no other to be certain.
    fn writers(&mut self, dataset: &'a DatasetKey, is_certain: bool) -> Vec<(usize, Need)> {
        let Some(users) = self.census.datasets.get(dataset).filter(|_| self.followed.insert(dataset)) else {
            return Vec::new();
        };
        let is_supplied = users.fillers.iter().any(|flow| matches!(self.standings[*flow], Standing::Called));
        let is_spare = |flow: usize| users.is_variable() || matches!(self.standings[flow], Standing::Disabled);
        let needed = users.writers.iter().filter(|flow| !(is_supplied && is_spare(**flow)));
        let mut needs: Vec<_> = needed.map(|flow| (*flow, Need::Writes(dataset.clone()))).collect();
        if is_supplied && is_certain {
            self.second_writers.append(&mut needs);
        }
        needs
    }

    /// Marks these flows as needed, and all that they need in turn. The nearest reason is the one that is kept.
    fn keep(&mut self, needs: Vec<(usize, Need)>, is_certain: bool) {
        let (census, mut pending) = (self.census, VecDeque::from(needs));
        while let Some((flow, why)) = pending.pop_front() {
            if self.standings[flow].is_in_use() || census.flows[flow].is_test {
                continue;
            }
            if !matches!(why, Need::CalledBy(_)) {
                pending.extend(census.callers(flow).map(|caller| (caller, Need::Runs(flow))));
            }
            self.standings[flow] = Standing::Needed { why, is_certain };
            pending.extend(census.flows[flow].callees.iter().map(|callee| (*callee, Need::CalledBy(flow))));
            census.flows[flow].reads.iter().for_each(|dataset| pending.extend(self.writers(dataset, is_certain)));
        }
    }
}

/// The flows whose files a skipped script names. While entry points are only assumed, a file that failed may be the job
/// of any flow that seems uncalled.
fn launched_by_unread(census: &Census<'_>) -> Vec<(usize, Need)> {
    let files = || census.estate.files.iter().enumerate().filter(|(_, file)| !file.is_test);
    let mut named = BTreeMap::new();
    for (position, file) in files().filter(|(_, file)| file.is_of_unknown_format()) {
        let words = file.diagnostics.iter().flat_map(|it| it.message.split([' ', ','])).filter(|it| it.contains('.'));
        named.extend(words.map(|word| (word.to_lowercase(), position)));
    }
    let failed = files().find(|(_, file)| file.status == FileStatus::Failed).filter(|_| !are_named(census));
    let launched = census.production().filter_map(|(position, flow)| {
        let file = path_of(&flow.name).rsplit('/').next().unwrap_or_default().to_lowercase();
        let is_uncalled = census.callers(position).next().is_none();
        let starter = named.get(&file).copied().or(failed.filter(|_| is_uncalled).map(|it| it.0))?;
        Some((position, Need::Unread(starter)))
    });
    launched.collect()
}

/// Each missing callee as the fixed texts of its file's name, which variables part, with the flow that calls it.
type Unresolved = Vec<(Vec<String>, Blocker)>;

fn unresolved_calls(census: &Census<'_>) -> Unresolved {
    let mut calls = BTreeMap::new();
    for (_, flow) in census.production() {
        for callee in flow.references.calls.iter().filter(|callee| callee.missing) {
            let (flow, subject) = (flow.name.clone(), Some(callee.name.clone()));
            let blocker = Blocker { kind: BlockerKind::MissingCallee, flow, step: None, subject };
            calls.entry(fixed_texts(&callee.name)).or_insert(blocker);
        }
    }
    calls.into_iter().filter(|(texts, _)| texts.iter().any(|text| !text.is_empty())).collect()
}

/// Of the last part of a path, without its extension and in lower case.
fn fixed_texts(path: &str) -> Vec<String> {
    let mut parts = path.split("${");
    let texts = parts.next().into_iter().chain(parts.map(|rest| rest.split_once('}').map_or("", |(_, after)| after)));
    let blanked = texts.collect::<Vec<_>>().join("*").to_lowercase();
    let name = blanked.rsplit(['/', '\\']).next().unwrap_or_default();
    name.rsplit_once('.').map_or(name, |(stem, _)| stem).split('*').map(str::to_owned).collect()
}

/// A variable may hold a separator, so a text between two of them may be that of a folder.
fn may_name(texts: &[String], path: &str, stem: &str) -> bool {
    let [first, inner @ .., last] = texts else { return texts == [stem] };
    stem.strip_prefix(first.as_str()).is_some_and(|rest| rest.ends_with(last.as_str())) && holds_in_order(path, inner)
}

fn clues(census: &Census<'_>, index: &LineageIndex, unresolved: &Unresolved, position: usize) -> Vec<Clue> {
    let flow = &census.flows[position];
    let file = Dataset::file(path_of(&flow.name));
    let stem = fixed_texts(&file.name).concat();
    let path = file.name.to_lowercase();
    let calls = unresolved.iter().filter(|(texts, call)| call.flow != flow.name && may_name(texts, &path, &stem));
    let mut clues: Vec<_> =
        calls.map(|(_, call)| Clue { blocker: call.clone(), dataset: None, is_pointed: true }).collect();
    for dataset in flow.references.writes.iter().filter(|it| holds_data(it)).map(Some).chain([None]) {
        let blockers = index.blockers(&[dataset.unwrap_or(&file).key()]).listed.into_iter();
        let named = blockers.filter(|it| it.kind < BlockerKind::RunsUnknownCode && it.flow != flow.name);
        clues.extend(named.filter_map(|blocker| {
            // A step that seems to read it is among its readers, whose own standing decides.
            let is_reader = dataset.is_some() && blocker.kind == BlockerKind::SeemsToRead;
            let spelling = blocker.subject.as_deref().map(without_namespace);
            let is_pointed = spelling.is_none_or(has_fixed_name);
            (!is_reader && (is_pointed || dataset.is_some())).then(|| Clue {
                blocker,
                dataset: dataset.cloned(),
                is_pointed,
            })
        }));
    }
    clues
}

/// Whether a dataset's own name, after its qualifiers or folders, holds more than variables.
fn has_fixed_name(spelling: &str) -> bool {
    // A table's last part must not be taken for an extension.
    let path = if spelling.contains(['/', '\\']) { spelling.to_owned() } else { spelling.replace('.', "/") };
    fixed_texts(&path).iter().any(|text| !text.is_empty())
}
