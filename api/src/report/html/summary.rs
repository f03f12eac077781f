//! The first page, which is for a manager.

use braid_analysis::findings::words::{counted, number, percent};
use braid_analysis::findings::{Figure, Findings, Grade, Topic};
use maud::{Markup, html};

use super::prose;
use crate::report::sections::grade;
use crate::report::table::{Layout, visible};
use crate::service::findings::Report;

const MAX_HIGHLIGHTS: usize = 6;
const MAX_WARNINGS: usize = 5;
/// These matter to whoever does the work, and are told in their own sections.
const DETAILS: [Topic; 3] = [Topic::Inventory, Topic::RowQueries, Topic::Connections];

pub(super) fn summary(report: &Report, layouts: &[&Layout]) -> Markup {
    let findings = &report.findings;
    let figures: &[Figure] = if findings.inventory.is_empty() { &[] } else { &findings.figures };
    let layout = |topic| layouts.iter().find(|layout| layout.topic == Some(topic));
    let highlights = findings.highlights.iter().filter(|it| !DETAILS.contains(&it.topic)).take(MAX_HIGHLIGHTS);
    let highlights: Vec<_> = highlights.filter_map(|it| Some((it, layout(it.topic)?))).collect();
    html! {
        section #summary aria-labelledby="title" {
            header {
                p.kicker { "Estate report" }
                h1 #title { (visible(&report.title)) }
                @for tests in findings.highlights.iter().filter(|it| it.topic == Topic::Inventory) {
                    p.lead { (tests.text.split_inclusive(". ").next().unwrap_or_default()) }
                }
            }
            (reservations(report))
            @if figures.is_empty() { p.notice { "No flow was read. " a href="#files" { "See what came of each file." } } }
            ul.figures {
                @for (figure, position) in figures.iter().zip(1..) {
                    (tile(figure, position, layout(figure.topic).map_or("summary", |layout| layout.id)))
                }
            }
            @if findings.steps.total > 0 {
                div.charts { (steps(findings)) (grades(findings)) }
            }
            @if !highlights.is_empty() {
                h2 { "Look at these first" }
                ul.highlights {
                    @for (highlight, layout) in highlights {
                        li { a href={ "#" (layout.id) } { (layout.title) } span { (prose(&highlight.text)) } }
                    }
                }
            }
            @if !figures.is_empty() { h2 { "How the figures are counted" } }
            ol.methods {
                @for (figure, position) in figures.iter().zip(1..) {
                    li #{ "method-" (position) } { b { (figure.label) ". " } (figure.method) }
                }
            }
        }
    }
}

/// What makes the figures less than whole.
fn reservations(report: &Report) -> Markup {
    let (cuts, warnings) = (&report.findings.cuts, &report.warnings);
    html! {
        @if !cuts.is_empty() {
            p.notice {
                b { "Cut short. " }
                @for cut in cuts { (cut.text) " " }
                "A thorough report lifts the report's own budgets."
            }
        }
        @if !warnings.is_empty() {
            p.notice {
                b { "Check the settings. " }
                @for warning in warnings.iter().take(MAX_WARNINGS) { (visible(warning)) " " }
                @if warnings.len() > MAX_WARNINGS { "The workbook lists all " (number(warnings.len())) "." }
            }
        }
    }
}

fn tile(figure: &Figure, position: usize, anchor: &str) -> Markup {
    html! {
        li {
            p.label {
                a href={ "#" (anchor) } { (figure.label) }
                a.reference href={ "#method-" (position) } aria-label={ "Method " (position) ": " (figure.label) } { (position) }
            }
            p.value {
                @if figure.at_least { span { "at least " } }
                b { (number(figure.value)) }
                span { " " (figure.unit) @if figure.value != 1 { "s" } }
            }
            p.detail { (figure.detail) }
            @if let Some(tests) = figure.tests.filter(|tests| *tests > 0) { p.tests { "Among the tests: " (number(tests)) } }
        }
    }
}

fn steps(findings: &Findings) -> Markup {
    let steps = findings.steps;
    let saved = steps.retired + steps.copies + steps.refactored + steps.merged;
    let parts = [
        ("Retired", steps.retired),
        ("Exact copies", steps.copies),
        ("Refactored", steps.refactored),
        ("Merged", steps.merged),
        ("Remaining", steps.total.saturating_sub(saved)),
    ];
    let title = match saved {
        0 => format!("All {} stay", counted(steps.total, "step")),
        _ => format!("{} of {} could go", percent(saved, steps.total), counted(steps.total, "step")),
    };
    chart("steps", &title, &parts)
}

fn grades(findings: &Findings) -> Markup {
    let flows = |wanted| findings.inventory.iter().filter(|item| !item.is_test && item.grade == wanted).count();
    chart("grades", "Flows by complexity", &Grade::ALL.map(|it| (grade(it).0, flows(it))))
}

/// A bar in parts. Its legend says all that it shows.
fn chart(class: &str, title: &str, parts: &[(&str, usize)]) -> Markup {
    let total: usize = parts.iter().map(|(_, size)| size).sum();
    let start = |position: usize| parts[..position].iter().map(|(_, size)| size).sum::<usize>();
    html! {
        figure.chart.(class) {
            figcaption { (title) }
            svg viewBox={ "0 0 " (total) " 1" } preserveAspectRatio="none" aria-hidden="true" {
                @for (position, (_, size)) in parts.iter().enumerate() {
                    rect.{ "part-" (position) } x=(start(position)) width=(size) height="1" {}
                }
            }
            ul {
                @for (position, (name, size)) in parts.iter().enumerate().filter(|(_, (_, size))| *size > 0) {
                    li.{ "part-" (position) } { (name) " " b { (number(*size)) } }
                }
            }
        }
    }
}
