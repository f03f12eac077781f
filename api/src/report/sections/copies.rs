//! What was copied: whole flows, spots that drifted, scaffolding, and the text inside steps.

use braid_analysis::findings::{Cluster, ClusterMember, Findings, RepeatKind, Topic, flows_of};
use braid_analysis::similarity::duplicates::ClusterKind;

use crate::report::table::{Cell, Entry, Layout, Section, Tone};

pub(super) fn clusters(findings: &Findings) -> Section<'_> {
    const LAYOUT: Layout = Layout {
        id: "duplicates",
        title: "Duplicate clusters",
        topic: Some(Topic::Duplicates),
        method: "Exact copies do the same with the same tables, and may differ in layout, names of steps and logging. \
            Variants differ only in constants or tables, and near-copies are at least 80% like the first flow, scaffolding \
            aside. Neither of those gives the same results. Against the first flow, ~ marks a change, + an addition and - \
            a removal. A cluster may come again within a wider one.",
        if_empty: "No two flows are alike.",
        columns: &[(">No.", 7), ("Kind", 14), ("Role", 12), (">Flows", 9), ("Flow", 70), ("Differences", 110)],
    };
    Section::of(&LAYOUT, &findings.clusters, |number, cluster| {
        let kind = match cluster.kind {
            ClusterKind::Exact => Cell::Badge("Exact copies", Tone::Warning),
            ClusterKind::Parameters => Cell::Badge("Variants", Tone::Note),
            ClusterKind::Near => Cell::Badge("Near-copies", Tone::Plain),
        };
        let members = cluster.members.iter().enumerate();
        Entry {
            cells: vec![Cell::Number(number), kind, Cell::role(cluster.is_test), Cell::Number(cluster.members.len())],
            rows: members
                .map(|(at, member)| vec![Cell::flow(&member.flow), differences(cluster, member, at == 0)])
                .collect(),
        }
    })
}

fn differences<'a>(cluster: &Cluster, member: &ClusterMember, is_first: bool) -> Cell<'a> {
    match (cluster.kind, member.differences.as_deref()) {
        (ClusterKind::Exact | ClusterKind::Near, _) if is_first => Cell::text("The others are compared with this one."),
        (_, None) => Cell::text("Not spelled out within the budget."),
        (_, Some([])) => Cell::text("None in what is compared."),
        (ClusterKind::Parameters, Some(values)) => {
            let named = cluster.parameters.iter().zip(values).zip(1..).map(|((place, value), number)| match is_first {
                true => format!("{number}: {value}, as {place}"),
                false => format!("{number}: {value}"),
            });
            Cell::Code(named.collect::<Vec<_>>().join("\n").into())
        }
        (_, Some(lines)) => Cell::Code(lines.join("\n").into()),
    }
}

pub(super) fn drift(findings: &Findings) -> Section<'_> {
    const LAYOUT: Layout = Layout {
        id: "drift",
        title: "Drifted copies",
        topic: Some(Topic::Drift),
        method: "Copies of a flow, query, script or expression in production that differ by one operator, constant or \
            step. The likeliest bugs come first. The commonest variant is not always the right one, and ? stands for a \
            value from the incoming row.",
        if_empty: "No copies differ in a single spot.",
        columns: &[(">No.", 7), ("Finding", 30), (">Copies", 10), ("Variant", 70), ("Places", 100)],
    };
    Section::of(&LAYOUT, &findings.drift, |number, drift| {
        let rows = drift.variants.iter().map(|variant| {
            let text = if variant.text.is_empty() { Cell::text("Absent") } else { Cell::code(&variant.text) };
            let example = variant.example.as_ref().map(|example| Cell::Text(format!("as in {example}").into()));
            let wording = Cell::List([text].into_iter().chain(example).collect());
            vec![Cell::Number(variant.places.len()), wording, Cell::places(&variant.places)]
        });
        Entry { cells: vec![Cell::Number(number), Cell::text(&drift.title)], rows: rows.collect() }
    })
}

pub(super) fn templates(findings: &Findings) -> Section<'_> {
    const LAYOUT: Layout = Layout {
        id: "scaffolding",
        title: "Scaffolding",
        topic: Some(Topic::Templates),
        method: "Steps, such as logging, that most flows of a folder have around work of their own. They are left out \
            when flows are compared, so sharing them makes no duplicates.",
        if_empty: "No folder's flows share a template.",
        columns: &[("Folder", 40), (">Flows", 9), ("Shared steps", 50), ("Shared calls", 50), ("Found in", 80)],
    };
    Section::of(&LAYOUT, &findings.templates, |_, template| {
        let folder = Cell::text(if template.folder.is_empty() { "The whole estate" } else { &template.folder });
        let (steps, calls) = (Cell::texts(&template.steps), Cell::texts(&template.shared_calls));
        vec![folder, Cell::Number(template.flows.len()), steps, calls, Cell::flows(&template.flows)]
    })
}

pub(super) fn repeats(findings: &Findings) -> Section<'_> {
    const LAYOUT: Layout = Layout {
        id: "repeats",
        title: "Repeats inside steps",
        topic: Some(Topic::Repeats),
        method: "Scripts of 400 characters or more that are at least 80% the same in two flows, and expressions of three \
            or more calculations that three flows spell alike. What only copies of one flow share is left out.",
        if_empty: "No long script or expression recurs.",
        columns: &[
            ("Kind", 24),
            ("Role", 12),
            (">Flows", 9),
            (">Characters", 13),
            ("Begins with", 90),
            ("Places", 100),
        ],
    };
    Section::of(&LAYOUT, &findings.repeats, |_, repeat| {
        let kind = match repeat.kind {
            RepeatKind::Script if repeat.identical => "Script",
            RepeatKind::Script => "Script, almost unchanged",
            RepeatKind::Expression => "Expression",
        };
        let [flows, characters] = [flows_of(&repeat.places).count(), repeat.characters].map(Cell::Number);
        vec![
            Cell::text(kind),
            Cell::role(repeat.is_test),
            flows,
            characters,
            Cell::code(&repeat.text),
            Cell::places(&repeat.places),
        ]
    })
}
