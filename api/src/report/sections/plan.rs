//! What could be extracted, merged and retired, and in what order the rest can move.

use braid_analysis::findings::{Findings, Topic, Verdict};

use crate::report::table::{Cell, Layout, Section, Tone};

pub(super) fn refactorings(findings: &Findings) -> Section<'_> {
    const LAYOUT: Layout = Layout {
        id: "refactoring",
        title: "Refactoring candidates",
        topic: Some(Topic::Refactoring),
        method: "Fragments that could become subflows. A fragment of n steps in k places saves k (n - 1) - n steps. No two \
            of these share a step, so all can be extracted. Candidates for retirement and exact copies are left out.",
        if_empty: "No fragment recurs often enough to pay for a subflow.",
        columns: &[
            (">No.", 7),
            (">Steps saved", 14),
            (">Places", 10),
            (">Parameters", 13),
            ("Steps", 50),
            ("Found at", 100),
        ],
    };
    Section::of(&LAYOUT, &findings.refactorings, |number, it| {
        let mut cells = Vec::from([number, it.saving, it.places.len(), it.parameters].map(Cell::Number));
        cells.extend([Cell::texts(&it.steps), Cell::places(&it.places)]);
        cells
    })
}

pub(super) fn merges(findings: &Findings) -> Section<'_> {
    const LAYOUT: Layout = Layout {
        id: "consolidation",
        title: "Consolidation candidates",
        topic: Some(Topic::Merges),
        method: "Flows that do some of the same work and could run as one. Time is an estimate, from the row counts that \
            were given or else 100,000 rows a table, and takes the flows to run on one schedule. Flows that a refactoring \
            touches do not count towards the total.",
        if_empty: "No flows share work that is worth merging.",
        columns: &[
            ("Flows", 70),
            (">Shared steps", 14),
            (">Steps saved", 14),
            (">Time saved", 13),
            ("In the total", 13),
            ("Shared sources", 50),
            ("In the way", 80),
        ],
    };
    Section::of(&LAYOUT, &findings.merges, |_, it| {
        let [shared, saved] = [it.shared_steps, it.saved_steps].map(Cell::Number);
        let counted = if it.saved_steps == 0 { Cell::Empty } else { Cell::yes_or_no(it.counted) };
        let (sources, obstacles) = (Cell::texts(&it.sources), Cell::texts(&it.obstacles));
        vec![Cell::flows(&it.flows), shared, saved, Cell::Share(it.saved_time_share), counted, sources, obstacles]
    })
}

pub(super) fn twins(findings: &Findings) -> Section<'_> {
    const LAYOUT: Layout = Layout {
        id: "twins",
        title: "Twins on opposite branches",
        topic: Some(Topic::Twins),
        method: "Two flows that fill the same table, and that a job runs only instead of each other, as a full and an \
            incremental load. They never run together, so merging them saves no run time, but a change to one may be due in the other.",
        if_empty: "No job chooses between flows that fill the same table.",
        columns: &[("Job", 60), ("One flow", 70), ("The other", 70), ("Both fill", 50)],
    };
    Section::of(&LAYOUT, &findings.twins, |_, twins| {
        let flows = [&twins.job].into_iter().chain(&twins.flows).map(|name| Cell::flow(name));
        flows.chain([Cell::texts(&twins.datasets)]).collect::<Vec<_>>()
    })
}

pub(super) fn retirement(findings: &Findings) -> Section<'_> {
    const LAYOUT: Layout = Layout {
        id: "retirement",
        title: "Retirement",
        topic: Some(Topic::Retirement),
        method: "Calls are followed from the entry points, and then data back to its writers. Unreachable: nothing in use \
            runs it or reads its output. Disabled: only disabled steps lead to it. Needed: nothing runs it, yet its output is \
            in use, so it must stay. Tests keep no flow in use.",
        if_empty: "Every flow is an entry point or is reached from one, and none has disabled steps.",
        columns: &[
            ("Flow", 70),
            ("Verdict", 24),
            ("Certain", 10),
            (">Steps", 9),
            ("Evidence", 90),
            ("Doubts of its own", 70),
        ],
    };
    let section = Section::of(&LAYOUT, &findings.retirement, |_, it| {
        let verdict = match it.verdict {
            Verdict::Unreachable => Cell::Badge("Unreachable", Tone::Warning),
            Verdict::Disabled => Cell::Badge("Disabled", Tone::Note),
            Verdict::Needed if it.certain => Cell::Badge("Uncalled, but needed", Tone::Good),
            Verdict::Needed => Cell::Badge("Uncalled, may be needed", Tone::Good),
            Verdict::DisabledSteps => Cell::Badge("Has disabled steps", Tone::Plain),
        };
        let (evidence, doubts) = (Cell::texts(&it.evidence), Cell::texts(&it.doubts));
        vec![Cell::flow(&it.flow), verdict, Cell::yes_or_no(it.certain), Cell::Number(it.steps), evidence, doubts]
    });
    let has_candidates = findings.retirement.iter().any(|it| it.verdict.is_candidate());
    Section { notes: if has_candidates { &findings.retirement_doubts } else { &[] }, ..section }
}

pub(super) fn entry_points(findings: &Findings) -> Section<'_> {
    const LAYOUT: Layout = Layout {
        id: "entry-points",
        title: "Entry points",
        topic: None,
        method: "The flows that a scheduler or a person starts. The files do not tell, so unless the settings name them \
            they are assumed, and an old job that nobody starts keeps all that it calls.",
        if_empty: "No flow is taken to be started from outside.",
        columns: &[("Flow", 80), ("Why", 80)],
    };
    Section::of(&LAYOUT, &findings.entry_points, |_, it| vec![Cell::flow(&it.flow), Cell::text(it.reason)])
}

pub(super) fn waves(findings: &Findings) -> Section<'_> {
    const LAYOUT: Layout = Layout {
        id: "waves",
        title: "Migration waves",
        topic: Some(Topic::Waves),
        method: "A flow moves after those that it calls, and those that fill the tables, files and variables that it \
            reads. Flows that need one another form a cycle, and move together, but not for a table that each both \
            reads and writes. Tests and candidates for retirement are left \
            out, and what is missing orders nothing.",
        if_empty: "There is no flow to move.",
        columns: &[(">Wave", 9), ("Flow", 80), (">Cycle", 9), ("Closed by", 50), ("It, or its cycle, waits for", 90)],
    };
    Section::of(&LAYOUT, &findings.waves, |_, it| {
        let [through, after] = [&it.through, &it.after].map(|text| text.as_deref().map_or(Cell::Empty, Cell::text));
        vec![Cell::Number(it.wave), Cell::flow(&it.flow), Cell::optional(it.cycle), through, after]
    })
}
