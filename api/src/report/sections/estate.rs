//! What the estate holds and lacks, and how well it was read.

use braid_analysis::findings::{FileStatus, Findings, Grade, MissingKind, Topic};
use braid_schema::{Dataset, Format, Severity};

use crate::report::table::{Cell, Entry, Layout, Section, Tone};
use crate::service::findings::Mapping;

pub(super) fn inventory(findings: &Findings) -> Section<'_> {
    const LAYOUT: Layout = Layout {
        id: "inventory",
        title: "Inventory",
        topic: Some(Topic::Inventory),
        method: Grade::METHOD,
        if_empty: "No flow was read.",
        columns: &[
            ("Flow", 70),
            ("Format", 13),
            ("Role", 12),
            ("Complexity", 13),
            (">Score", 9),
            (">Steps", 9),
            (">Opaque", 10),
            (">Reads", 9),
            (">Writes", 9),
            (">Callers", 10),
            (">Wave", 9),
        ],
    };
    Section::of(&LAYOUT, &findings.inventory, |_, item| {
        let (grade, tone) = grade(item.grade);
        let mut cells = vec![
            Cell::flow(&item.flow),
            Cell::text(format(item.format)),
            Cell::role(item.is_test),
            Cell::Badge(grade, tone),
        ];
        cells.extend(
            [item.score, item.steps, item.opaque_steps, item.reads, item.writes, item.callers].map(Cell::Number),
        );
        cells.push(Cell::optional(item.wave));
        cells
    })
}

pub(in crate::report) fn grade(grade: Grade) -> (&'static str, Tone) {
    match grade {
        Grade::Low => ("Low", Tone::Good),
        Grade::Medium => ("Medium", Tone::Note),
        Grade::High => ("High", Tone::Warning),
        Grade::VeryHigh => ("Very high", Tone::Bad),
    }
}

fn format(format: Format) -> &'static str {
    match format {
        Format::Braid => "Braid JSON",
        Format::Xlm => "xLM",
        Format::Kettle => "Kettle",
        Format::Hop => "Hop",
        Format::Sql => "SQL",
        Format::Graph => "Graph",
        Format::Dbt => "dbt",
        Format::Openlineage => "OpenLineage",
        Format::Informatica => "Informatica",
        Format::Datastage => "DataStage",
        Format::Ssis => "SSIS",
        Format::Talend => "Talend",
    }
}

pub(super) fn sources(findings: &Findings) -> Section<'_> {
    const LAYOUT: Layout = Layout {
        id: "sources",
        title: "Outside sources",
        topic: None,
        method: "Tables and files that flows read and none writes, and that are taken to come from other systems.",
        if_empty: "Flows read nothing from outside.",
        columns: &[("Name", 60), (">Flows", 9), (">Tests", 9), ("Read by", 80)],
    };
    Section::of(&LAYOUT, findings.gaps_and_sources().1, |_, it| {
        vec![Cell::text(&it.name), Cell::Number(it.flows.len()), Cell::Number(it.tests), Cell::flows(&it.flows)]
    })
}

pub(super) fn missing(findings: &Findings) -> Section<'_> {
    const LAYOUT: Layout = Layout {
        id: "missing",
        title: "Missing parts",
        topic: Some(Topic::Missing),
        method: "What flows call or read and the files do not provide. A table lacks a writer if the estate writes over \
            three quarters of its schema, so a missing callee may fill it, unless it is written under another connection.",
        if_empty: "No callee, writer or value is missing.",
        columns: &[
            ("Kind", 20),
            ("Name", 60),
            (">Flows", 9),
            (">Tests", 9),
            ("Referred to by", 80),
            ("Written as", 50),
        ],
    };
    Section::of(&LAYOUT, findings.gaps_and_sources().0, |_, missing| {
        let kind = match missing.kind {
            MissingKind::Flow => Cell::Badge("Missing callee", Tone::Bad),
            MissingKind::Writer if missing.written_as.is_some() => Cell::Badge("Other connection?", Tone::Note),
            MissingKind::Writer => Cell::Badge("No writer", Tone::Warning),
            MissingKind::Variable => Cell::Badge("No value", Tone::Note),
            MissingKind::Source => Cell::Badge("Source", Tone::Plain),
        };
        vec![
            kind,
            Cell::text(&missing.name),
            Cell::Number(missing.flows.len()),
            Cell::Number(missing.tests),
            Cell::flows(&missing.flows),
            missing.written_as.as_deref().map_or(Cell::Empty, Cell::text),
        ]
    })
}

pub(in crate::report) fn mapping(mapping: &Mapping) -> Section<'_> {
    const LAYOUT: Layout = Layout {
        id: "mapping",
        title: "Source-to-target mapping",
        topic: None,
        method: "A row for each source of each column that a production flow writes. A column without a source has one \
            row. It is uncertain if an opaque step or a guess has a part in it, and * stands for columns that cannot be known.",
        if_empty: "No flow writes a column.",
        columns: &[
            ("Flow", 50),
            ("Step", 24),
            ("Target", 36),
            ("Column", 26),
            ("Source", 36),
            ("Source column", 26),
            ("Expression", 60),
            ("Certain", 10),
        ],
    };
    let dataset = |namespace: String, name: String| match name.is_empty() {
        true => Cell::Empty,
        false => Cell::Text(Dataset::table(namespace, name).to_string().into()),
    };
    let entries = mapping.rows().map(move |row| {
        let [flow, step, _, _, to_namespace, to, column, from_namespace, from, source, _, expression, certain] = row;
        let (to, from) = (dataset(to_namespace, to), dataset(from_namespace, from));
        let [step, column, source] = [step, column, source].map(|text| Cell::Text(text.into()));
        let (flow, expression) = (Cell::Flow(flow.into()), Cell::Code(expression.into()));
        Entry::from(vec![flow, step, to, column, from, source, expression, Cell::yes_or_no(certain == "yes")])
    });
    Section { layout: &LAYOUT, notes: &[], count: None, entries: Box::new(entries) }
}

pub(super) fn files(findings: &Findings) -> Section<'_> {
    const LAYOUT: Layout = Layout {
        id: "files",
        title: "Files",
        topic: Some(Topic::Files),
        method: "Every file, the least understood first. A partial file holds steps or statements that were kept without \
            being understood. A skipped one is of no format that Braid reads, or another file stands for it.",
        if_empty: "There are no files.",
        columns: &[
            ("File", 80),
            ("Outcome", 12),
            ("Role", 12),
            (">Flows", 9),
            (">Diagnostics", 14),
            ("Why it was not read", 70),
        ],
    };
    let mut files: Vec<_> = findings.files.iter().collect();
    files.sort_by_key(|file| file.status);
    let entries = files.into_iter().map(|file| {
        let status = match file.status {
            FileStatus::Failed => Cell::Badge("Failed", Tone::Bad),
            FileStatus::Partial => Cell::Badge("Partial", Tone::Warning),
            FileStatus::Skipped => Cell::Badge("Skipped", Tone::Plain),
            FileStatus::Complete => Cell::Badge("Complete", Tone::Good),
            FileStatus::Excluded => Cell::Badge("Excluded", Tone::Plain),
        };
        let why = file.diagnostics.first().filter(|_| matches!(file.status, FileStatus::Failed | FileStatus::Skipped));
        let why = why.map_or(Cell::Empty, |why| Cell::text(&why.message));
        let [flows, diagnostics] = [file.flows, file.diagnostics.len()].map(Cell::Number);
        Entry::from(vec![Cell::text(&file.path), status, Cell::role(file.is_test), flows, diagnostics, why])
    });
    Section { layout: &LAYOUT, notes: &[], count: Some(findings.files.len()), entries: Box::new(entries) }
}

pub(super) fn diagnostics(findings: &Findings) -> Section<'_> {
    const LAYOUT: Layout = Layout {
        id: "diagnostics",
        title: "Diagnostics",
        topic: None,
        method: "All that the importers had to say, the gravest first. An error kept a file from being read, a warning \
            marks a part that was not understood, and a note changes nothing.",
        if_empty: "The importers had nothing to remark.",
        columns: &[
            ("Severity", 11),
            ("File", 70),
            ("Role", 12),
            (">Line", 9),
            ("Step", 30),
            ("Code", 22),
            ("Message", 90),
        ],
    };
    let mut all: Vec<_> =
        findings.files.iter().flat_map(|file| file.diagnostics.iter().map(move |it| (file, it))).collect();
    all.sort_by_key(|(_, diagnostic)| std::cmp::Reverse(diagnostic.severity));
    let count = Some(all.len());
    let entries = all.into_iter().map(|(file, diagnostic)| {
        let severity = match diagnostic.severity {
            Severity::Error => Cell::Badge("Error", Tone::Bad),
            Severity::Warning => Cell::Badge("Warning", Tone::Warning),
            Severity::Note => Cell::Badge("Note", Tone::Plain),
        };
        let line = Cell::optional(diagnostic.line.map(|line| line as usize));
        let step = diagnostic.step.as_deref().map_or(Cell::Empty, Cell::text);
        let (code, message) = (Cell::code(&diagnostic.code), Cell::text(&diagnostic.message));
        Entry::from(vec![severity, Cell::flow(&file.path), Cell::role(file.is_test), line, step, code, message])
    });
    Section { layout: &LAYOUT, notes: &[], count, entries: Box::new(entries) }
}
