//! Dependencies that no diagram shows.

use braid_analysis::findings::{Findings, Remark, Topic};

use crate::report::table::{Cell, Layout, Section, Tone};

pub(super) fn variables(findings: &Findings) -> Section<'_> {
    const LAYOUT: Layout = Layout {
        id: "variables",
        title: "Shared variables",
        topic: Some(Topic::Variables),
        method: "Variables that one flow sets and another reads, grouped by their setters. A reader cannot move or run \
            without them, although no table links the two.",
        if_empty: "No flow reads a variable that another sets.",
        columns: &[("Variables", 40), ("Set by", 70), (">Readers", 11), ("Read by", 80)],
    };
    Section::of(&LAYOUT, &findings.variables, |_, it| {
        vec![Cell::texts(&it.names), Cell::flows(&it.setters), Cell::Number(it.readers.len()), Cell::flows(&it.readers)]
    })
}

pub(super) fn hidden_reads(findings: &Findings) -> Section<'_> {
    const LAYOUT: Layout = Layout {
        id: "hidden-reads",
        title: "Reads hidden in scripts",
        topic: Some(Topic::HiddenReads),
        method: "Tables that a script, or another step that is not understood, seems to read by the SQL in its text. \
            A script may read others whose names it puts together.",
        if_empty: "No script seems to read a table.",
        columns: &[("Table", 60), ("Other readers", 16), ("Read in", 100)],
    };
    Section::of(&LAYOUT, &findings.hidden_reads, |_, read| {
        let others = if read.only { Cell::Badge("None", Tone::Warning) } else { Cell::text("Some") };
        vec![Cell::text(&read.dataset), others, Cell::places(&read.places)]
    })
}

pub(super) fn row_queries(findings: &Findings) -> Section<'_> {
    const LAYOUT: Layout = Layout {
        id: "parameters",
        title: "SQL with parameters",
        topic: Some(Topic::RowQueries),
        method: "Steps whose SQL takes values from the incoming row, as with ?. Where rows come from a table, a file or \
            a caller, the tool may send a query for each, and a migration should make a join of it.",
        if_empty: "No step's SQL takes values from incoming rows.",
        columns: &[("Step", 90), ("Runs", 16), ("Takes", 40), ("Tables", 60)],
    };
    Section::of(&LAYOUT, &findings.row_queries, |_, query| {
        let runs = if query.per_row { Cell::Badge("For each row", Tone::Warning) } else { Cell::text("Once") };
        vec![Cell::Place(&query.place), runs, Cell::texts(&query.parameters), Cell::texts(&query.datasets)]
    })
}

pub(super) fn connections(findings: &Findings) -> Section<'_> {
    const LAYOUT: Layout = Layout {
        id: "connections",
        title: "Connections",
        topic: Some(Topic::Connections),
        method: "The databases that flows use, and the connections that Kettle files and SSIS packages declare and do not \
            use. Two names without a host may be one database, whose tables count apart until the settings say so.",
        if_empty: "No flow names a connection.",
        columns: &[("Connection", 50), ("Remark", 26), (">Declared in files", 18), (">Flows", 9), (">Tests", 9)],
    };
    Section::of(&LAYOUT, &findings.connections, |_, it| {
        let remark = match it.remark {
            Remark::Unused => Cell::Badge("Used by no step", Tone::Warning),
            Remark::NoHost => Cell::Badge("A name with no host", Tone::Note),
            Remark::Unresolved => Cell::Badge("Holds a variable", Tone::Note),
            Remark::Addressed => Cell::text("Host and database known"),
        };
        let files = Cell::optional(Some(it.files).filter(|files| *files > 0));
        vec![Cell::text(&it.name), remark, files, Cell::Number(it.flows), Cell::Number(it.tests)]
    })
}
