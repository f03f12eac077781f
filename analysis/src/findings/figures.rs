//! The figures of the first page, each with its method.

use serde::Serialize;

use super::census::Census;
use super::launch::are_named;
use super::words::{counted, doing, number, percent, sentences, unless_none};
use super::{EARLIER_VERSION, File, FileStatus, Findings, Item, MissingKind, Topic, Verdict};
use crate::similarity::duplicates::ClusterKind;

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Figure {
    /// Where its evidence is.
    pub topic: Topic,
    pub label: &'static str,
    /// Of production alone.
    pub value: usize,
    /// What the value counts, in the singular.
    pub unit: &'static str,
    pub detail: String,
    /// The same count among the tests, where that means something.
    pub tests: Option<usize>,
    /// A budget cut the search short, so there may be more.
    pub at_least: bool,
    pub method: &'static str,
}

/// The steps of production, and those that could go. No step is in two of the shares.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct StepShares {
    pub total: usize,
    pub retired: usize,
    pub copies: usize,
    pub refactored: usize,
    pub merged: usize,
}

pub(super) fn of(findings: &Findings, census: &Census<'_>) -> Vec<Figure> {
    let mut figures = vec![read(findings), unread(findings), missing(findings, census), distinct(findings)];
    figures.extend([retired(findings, census), refactored(findings), merged(findings)]);
    let has_tests = findings.inventory.iter().any(|it| it.is_test) || findings.files.iter().any(|it| it.is_test);
    for figure in &mut figures {
        figure.tests = figure.tests.filter(|_| has_tests);
        figure.at_least = figure.unit == "step" && findings.cuts.iter().any(|cut| cut.topic == figure.topic);
        if figure.at_least && figure.value == 0 {
            let has_finds = figure.topic == Topic::Merges && !findings.merges.is_empty();
            let outcome = if has_finds { "Nothing beyond the other savings" } else { "Nothing" };
            figure.detail = format!("{outcome} was found before the search was cut short.");
        }
    }
    figures
}

impl Figure {
    fn new(topic: Topic, label: &'static str, value: usize, unit: &'static str) -> Self {
        Self { topic, label, value, unit, detail: String::new(), tests: None, at_least: false, method: "" }
    }
}

impl Findings {
    fn flows(&self, are_tests: bool) -> impl Iterator<Item = &Item> {
        self.inventory.iter().filter(move |item| item.is_test == are_tests)
    }

    fn files(&self, status: FileStatus, are_tests: bool) -> impl Iterator<Item = &File> {
        self.files.iter().filter(move |file| file.status == status && file.is_test == are_tests)
    }

    /// The flows that are copies of this kind of another, but for those of a narrower kind.
    pub fn copies(&self, kind: ClusterKind, are_tests: bool) -> usize {
        let clusters = || self.clusters.iter().filter(|cluster| cluster.is_test == are_tests);
        let narrower = clusters().filter(|cluster| cluster.kind < kind).flat_map(|cluster| &cluster.members[1..]);
        let narrower: rustc_hash::FxHashSet<_> = narrower.map(|member| &member.flow).collect();
        let others = clusters().filter(|cluster| cluster.kind == kind).map(|cluster| {
            cluster.members.iter().filter(|member| !narrower.contains(&member.flow)).count().saturating_sub(1)
        });
        others.sum()
    }

    fn share(&self, steps: usize) -> String {
        format!("{} of all", percent(steps, self.steps.total))
    }
}

fn read(findings: &Findings) -> Figure {
    let [whole, partial, excluded] =
        [FileStatus::Complete, FileStatus::Partial, FileStatus::Excluded].map(|it| findings.files(it, false).count());
    let skipped = findings.files(FileStatus::Skipped, false);
    let earlier = skipped.filter(|file| file.diagnostics.iter().any(|it| it.code == EARLIER_VERSION)).count();
    let detail = [
        Some(format!("{} in {}.", counted(findings.steps.total, "step"), counted(whole + partial, "file"))),
        unless_none(excluded, |count| format!("The settings exclude {}.", counted(count, "file"))),
        unless_none(earlier, |count| format!("{} left out.", doing(count, "earlier version", "are"))),
    ];
    Figure {
        detail: sentences(detail),
        tests: Some(findings.flows(true).count()),
        method: "Jobs, transformations, mappings, packages, models and scripts. Steps are counted in Braid's model, in \
            which a query is one step for each read, join or filter in it.",
        ..Figure::new(Topic::Inventory, "Read", findings.flows(false).count(), "flow")
    }
}

fn unread(findings: &Findings) -> Figure {
    let opaque: usize = findings.flows(false).map(|item| item.opaque_steps).sum();
    let skipped = findings.files(FileStatus::Skipped, false).filter(|file| file.is_of_unknown_format()).count();
    let (failed, partial) = (findings.files(FileStatus::Failed, false), findings.files(FileStatus::Partial, false));
    let detail = sentences([
        unless_none(partial.count(), |count| format!("{} understood only in part.", doing(count, "file", "are"))),
        unless_none(opaque, |count| {
            format!("{} not understood, {}.", doing(count, "step", "are"), findings.share(count))
        }),
        unless_none(skipped, |count| {
            format!("{} skipped, being of no format that Braid reads.", doing(count, "file", "were"))
        }),
    ]);
    Figure {
        detail: if detail.is_empty() { "What was read is understood in full.".to_owned() } else { detail },
        tests: Some(findings.files(FileStatus::Failed, true).count()),
        method: "Files of a known format that could not be read. A step that is not understood, such as a script, is \
            kept as opaque, and lineage across it is marked uncertain.",
        ..Figure::new(Topic::Files, "Not read", failed.count(), "file")
    }
}

fn missing(findings: &Findings, census: &Census<'_>) -> Figure {
    let of_kind = |kind| findings.missing.iter().filter(move |it| it.kind == kind);
    let count = |kind| of_kind(kind).filter(|it| !it.flows.is_empty() && it.written_as.is_none()).count();
    let called = census.callees().len();
    let detail = [
        Some(match (called, count(MissingKind::Flow)) {
            (0, _) => "No flow calls another.".to_owned(),
            (_, 0) => "All that flows call is there.".to_owned(),
            _ => format!("Out of {} that flows call.", number(called)),
        }),
        unless_none(count(MissingKind::Writer), |it| format!("{} readers and no writer.", doing(it, "table", "have"))),
        unless_none(count(MissingKind::Variable), |it| format!("{} no value.", doing(it, "variable", "have"))),
    ];
    Figure {
        detail: sentences(detail),
        tests: Some(of_kind(MissingKind::Flow).filter(|it| it.flows.is_empty()).count()),
        method: "Flows, procedures and scripts that are called and are not among the files. A table counts as lacking a \
            writer only if the estate writes over three quarters of its schema. Others are taken to be sources.",
        ..Figure::new(Topic::Missing, "Missing", count(MissingKind::Flow), "called flow")
    }
}

fn distinct(findings: &Findings) -> Figure {
    let [exact, parameters, near] =
        [ClusterKind::Exact, ClusterKind::Parameters, ClusterKind::Near].map(|kind| findings.copies(kind, false));
    let detail = [
        Some(match exact {
            0 => "None is an exact copy.".to_owned(),
            _ => format!("Beside {}.", counted(exact, "exact copy")),
        }),
        unless_none(parameters, |it| {
            format!("{} from another only in constants or tables.", doing(it, "flow", "differ"))
        }),
        unless_none(near, |it| format!("{} close to another.", doing(it, "flow", "are"))),
    ];
    Figure {
        detail: sentences(detail),
        tests: Some(findings.flows(true).count() - findings.copies(ClusterKind::Exact, true)),
        method: "Flows that do the same with the same tables count once, whatever their layout, names of steps or \
            logging. One that differs in a filter, a constant or a table is distinct.",
        ..Figure::new(Topic::Duplicates, "Distinct", findings.flows(false).count() - exact, "flow")
    }
}

fn retired(findings: &Findings, census: &Census<'_>) -> Figure {
    let if_none = match are_named(census) {
        true => "Every flow is reached from an entry point.",
        false => "The entry points are only assumed. Naming them in the settings may show more.",
    };
    let candidates = || findings.retirement.iter().filter(|it| it.verdict.is_candidate());
    let needed = findings.retirement.iter().filter(|it| it.verdict == Verdict::Needed).count();
    let absent = findings.missing.iter().filter(|it| it.kind == MissingKind::Flow && !it.flows.is_empty());
    let steps = findings.steps.retired;
    let detail = sentences([
        unless_none(steps, |_| format!("{}, {}.", counted(steps, "step"), findings.share(steps))),
        unless_none(candidates().filter(|it| !it.certain).count(), |doubted| match doubted == candidates().count() {
            true => "To be confirmed with the owners.".to_owned(),
            false => format!("{} to be confirmed.", doing(doubted, "flow", "are")),
        }),
        (steps > 0 && 4 * absent.count() > census.callees().len())
            .then(|| "Much of the estate is missing, and may use them.".to_owned()),
        unless_none(needed, |count| format!("{} uncalled, yet may be needed.", doing(count, "other flow", "are"))),
    ]);
    Figure {
        detail: if detail.is_empty() { if_none.to_owned() } else { detail },
        method: "Flows that no entry point reaches, or only through disabled steps, and whose output no flow in use \
            needs. Schedules and reports are not in the files, so the settings should name entry points and what is read \
            from outside.",
        ..Figure::new(Topic::Retirement, "Could be retired", candidates().count(), "flow")
    }
}

fn refactored(findings: &Findings) -> Figure {
    let steps = findings.steps.refactored;
    Figure {
        detail: match findings.refactorings.len() {
            0 => "No fragment recurs often enough to pay for a subflow.".to_owned(),
            count => format!("That is {}, by extracting {}.", findings.share(steps), counted(count, "subflow")),
        },
        method: "Fragments that recur become subflows with parameters. No two share a step, the new subflows and their \
            calls are paid for, and flows to retire and exact copies are left out.",
        ..Figure::new(Topic::Refactoring, "Refactoring saves", steps, "step")
    }
}

fn merged(findings: &Findings) -> Figure {
    let saving = || findings.merges.iter().filter(|merge| merge.counted && merge.saved_steps > 0);
    let steps = findings.steps.merged;
    Figure {
        detail: match saving().map(|merge| merge.flows.len()).sum() {
            0 => "No further steps go by running flows as one.".to_owned(),
            flows => {
                let (flows, merged) = (counted(flows, "flow"), number(saving().count()));
                format!("That is {}, by running {flows} as {merged}.", findings.share(steps))
            }
        },
        method: "Flows that read and join the same tables run as one, where that cannot change a result. Flows that \
            another saving touches are left out, so the savings add up.",
        ..Figure::new(Topic::Merges, "Merging saves", steps, "step")
    }
}
