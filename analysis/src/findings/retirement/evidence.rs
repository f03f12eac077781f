//! Why a flow has its verdict, and what speaks against it, in words.

use std::collections::{BTreeMap, BTreeSet};

use braid_schema::{DatasetKey, DatasetKind, Operation, SideEffect, Step};

use super::reach::{Clue, Need, Reach, Standing};
use crate::findings::census::{Census, holds_data};
use crate::findings::launch::{UTILITY_CALLERS, are_named, is_switched_off};
use crate::findings::words::{agreeing, counted, doing, listed, unless_none};
use crate::findings::{FileStatus, Missing, MissingKind};
use crate::lineage::{BlockerKind, LineageIndex};

/// The most clues that are told of one flow.
const MAX_CLUES: usize = 3;

pub(super) fn of(census: &Census<'_>, reach: &Reach, flow: usize) -> Vec<String> {
    let mut evidence = calls(census, flow);
    match &reach.standings[flow] {
        Standing::Needed { why: Need::Writes(dataset), .. } => evidence.push(supplies(census, reach, flow, dataset)),
        Standing::Needed { why: Need::CalledBy(caller), .. } => {
            evidence.push(format!("{} is needed, and runs it.", census.short(*caller)));
        }
        Standing::Needed { why: Need::Runs(callee), .. } => {
            evidence.push(format!("It runs {}, which is needed.", census.short(*callee)));
        }
        Standing::Needed { why: Need::Unread(file), .. } => {
            evidence.push(format!("{} was not read, and may start it.", census.estate.files[*file].path));
        }
        Standing::Needed { why: Need::Clue, .. } => evidence.extend(clues(census, reach, flow, true)),
        _ => evidence.extend(output(census, reach, flow)),
    }
    evidence
}

fn calls(census: &Census<'_>, position: usize) -> Vec<String> {
    let flow = &census.flows[position];
    let (callers, tests): (Vec<usize>, Vec<usize>) = flow.callers.iter().partition(|it| !census.flows[**it].is_test);
    let disabled = flow.disabled_calls.iter();
    let disabled = disabled.map(|(caller, step)| format!("\"{}\" in {}", step.name_in_file(), census.short(*caller)));
    let evidence = [
        (flow.callers.is_empty() && flow.disabled_calls.is_empty())
            .then(|| "No flow that was read calls it.".to_owned()),
        unless_none(callers.len(), |_| {
            format!("It is called by {}, which no entry point reaches.", census.listed(callers))
        }),
        unless_none(flow.disabled_calls.len(), |_| format!("Its call is disabled: {}.", listed(disabled))),
        unless_none(tests.len(), |tests| format!("{} it.", doing(tests, "test", "call"))),
        is_switched_off(&flow.flow).then(|| "Every step of it that would do something is disabled.".to_owned()),
    ];
    evidence.into_iter().flatten().collect()
}

fn supplies(census: &Census<'_>, reach: &Reach, flow: usize, dataset: &DatasetKey) -> String {
    let users = &census.datasets[dataset];
    let readers = users.readers.iter().filter(|it| **it != flow && reach.standings[**it].is_in_use()).count();
    let read = match readers {
        0 => "is read from outside".to_owned(),
        _ => format!("{} in use {}", counted(readers, "flow"), agreeing(readers, "read")),
    };
    match users.fillers.iter().filter(|it| **it != flow).count() {
        0 => format!("It is the only writer of {}, which {read}.", users.dataset),
        others => {
            format!("It writes {}, which {read}. {} it too.", users.dataset, doing(others, "other flow", "write"))
        }
    }
}

/// What becomes of the output of a flow that is not in use.
fn output(census: &Census<'_>, reach: &Reach, position: usize) -> Vec<String> {
    let flow = &census.flows[position];
    let written = flow.writes.iter().map(|key| &census.datasets[key]).filter(|users| holds_data(&users.dataset));
    let (replaced, unread): (Vec<_>, Vec<_>) =
        written.partition(|users| users.readers.iter().any(|reader| reach.standings[*reader].is_in_use()));
    let tested = unread.iter().filter(|users| users.test_readers > 0).map(|users| &users.dataset);
    let evidence = [
        (replaced.is_empty() && unread.is_empty()).then(|| "It writes no table or file itself.".to_owned()),
        unless_none(unread.len(), |_| {
            format!("No flow in use is known to read {}.", listed(unread.iter().map(|users| &users.dataset)))
        }),
        unless_none(tested.clone().count(), |_| format!("Tests read {}.", listed(tested))),
        unless_none(replaced.len(), |_| {
            format!("Flows that are called write {} too.", listed(replaced.iter().map(|users| &users.dataset)))
        }),
    ];
    evidence.into_iter().flatten().collect()
}

/// What speaks against retiring this flow in particular. A missing utility, such as logging, does not.
pub(super) fn doubts(
    census: &Census<'_>,
    reach: &Reach,
    position: usize,
    callers: &BTreeMap<&str, usize>,
) -> Vec<String> {
    let flow = &census.flows[position];
    let steps = |is_meant: &dyn Fn(&Operation) -> bool| {
        let mut names: Vec<_> =
            flow.flow.enabled_steps().filter(|it| is_meant(&it.operation)).map(Step::name_in_file).collect();
        names.dedup();
        (!names.is_empty()).then(|| listed(names.iter().map(|name| format!("\"{name}\""))))
    };
    let unknown = steps(&|operation| match operation {
        Operation::Call(call) => call.missing && callers[&*call.callee] < UTILITY_CALLERS,
        other => matches!(other, Operation::Opaque(_)),
    });
    let notifying = steps(&|it| matches!(it, Operation::Pass { effect: SideEffect::Notify }));
    let has_file = flow.references.writes.iter().any(|dataset| dataset.kind == DatasetKind::File);
    let is_tested = flow.callers.iter().any(|caller| census.flows[*caller].is_test)
        || flow.writes.iter().any(|dataset| census.datasets[dataset].test_readers > 0);
    let own = [
        (is_tested && census.estate.tests_are_guessed)
            .then(|| "The tests that use it were told by their names, and may be production.".to_owned()),
        unknown.map(|steps| format!("What it does in {steps} is not known.")),
        notifying.map(|steps| format!("It sends a message in {steps}.")),
        has_file.then(|| "It writes a file, which someone outside may fetch.".to_owned()),
    ];
    let own = own.into_iter().chain([excluded_users(census, position)]);
    own.flatten().chain(clues(census, reach, position, false)).collect()
}

/// To be left out of a report does not stop a flow from running.
fn excluded_users(census: &Census<'_>, position: usize) -> Option<String> {
    let flow = &census.flows[position];
    let readers = flow.writes.iter().filter_map(|dataset| census.excluded.readers.get(dataset));
    let users: BTreeSet<_> = readers.chain(census.excluded.callers.get(&*flow.name)).flatten().collect();
    unless_none(users.len(), |count| {
        format!("The settings exclude {}, which {} it or its output.", listed(&users), agreeing(count, "use"))
    })
}

fn clues(census: &Census<'_>, reach: &Reach, flow: usize, pointed: bool) -> Vec<String> {
    let clues = reach.clues[flow].iter().filter(|clue| clue.is_pointed == pointed).take(MAX_CLUES);
    let told = clues.map(|Clue { blocker, dataset, .. }| {
        let user = census.names.get(&blocker.flow);
        let thing = dataset.as_ref().map_or("its file".to_owned(), ToString::to_string);
        match (&blocker.step, &blocker.subject) {
            (_, Some(callee)) if blocker.kind == BlockerKind::MissingCallee => {
                format!("{user} calls {callee}, which was not found and may be this flow.")
            }
            (_, Some(spelling)) => format!("{user} reads {spelling}, which may be {thing}."),
            (Some(step), _) => format!("\"{}\" in {user} is not understood, and names {thing}.", step.name),
            (None, None) => format!("{user} names {thing}."),
        }
    });
    told.collect()
}

/// What may run any flow, or read any dataset, without the files showing it.
pub(super) fn general_doubts(census: &Census<'_>, index: &LineageIndex, missing: &[Missing]) -> Vec<String> {
    let files = || census.estate.files.iter();
    let failed: Vec<_> = files().filter(|file| file.status == FileStatus::Failed).map(|file| &file.path).collect();
    let absent = missing.iter().filter(|it| it.kind == MissingKind::Flow && !it.flows.is_empty());
    let absent: Vec<_> = absent.map(|it| &it.name).collect();
    let blockers = index.blockers(&[]).listed;
    let mut running: Vec<_> = blockers.iter().filter(|it| it.kind == BlockerKind::RunsUnknownCode).collect();
    running.dedup_by_key(|it| it.flow.clone());
    let doubts = [
        unless_none(failed.len(), |count| {
            format!("{} could not be read: {}.", counted(count, "file"), listed(&failed))
        }),
        unless_none(absent.len(), |count| format!("{} missing: {}.", doing(count, "callee", "are"), listed(&absent))),
        running.first().map(|first| {
            format!("Steps run code that is not in their files, as in {}.", census.names.get(&first.flow))
        }),
        unless_none(files().filter(|file| !file.is_test && file.is_of_unknown_format()).count(), |count| {
            format!("{} of no format that Braid reads.", doing(count, "file", "are"))
        }),
        (!are_named(census))
            .then(|| "The settings name no entry points, and a scheduler may start any flow.".to_owned()),
        census.estate.has_idle_names.then(|| "A name in the settings matches nothing, and may be mistyped.".to_owned()),
        census.estate.is_read_outside.is_none().then(|| {
            "The settings do not say what is read from outside, and a report or a person may read any table.".to_owned()
        }),
    ];
    doubts.into_iter().flatten().collect()
}
