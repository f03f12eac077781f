//! The tables of the report, in the order in which it tells them.

mod copies;
mod estate;
mod plan;
mod ties;

use braid_analysis::findings::Findings;
pub(super) use estate::{grade, mapping};

use super::table::Section;

/// Chapters by their titles. The mapping, which is no finding, follows the migration waves.
pub(super) fn chapters<'a>(findings: &'a Findings, mapping: Section<'a>) -> [(&'static str, Vec<Section<'a>>); 6] {
    [
        ("The estate", vec![estate::inventory(findings), estate::missing(findings), estate::sources(findings)]),
        (
            "Copies",
            vec![
                copies::clusters(findings),
                copies::drift(findings),
                copies::templates(findings),
                copies::repeats(findings),
            ],
        ),
        (
            "Savings",
            vec![
                plan::refactorings(findings),
                plan::merges(findings),
                plan::twins(findings),
                plan::retirement(findings),
                plan::entry_points(findings),
            ],
        ),
        ("Migration", vec![plan::waves(findings), mapping]),
        (
            "Hidden ties",
            vec![
                ties::variables(findings),
                ties::hidden_reads(findings),
                ties::row_queries(findings),
                ties::connections(findings),
            ],
        ),
        ("What was read", vec![estate::files(findings), estate::diagnostics(findings)]),
    ]
}
