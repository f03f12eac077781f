//! The report as one HTML page, which holds its own style and script and loads nothing.

mod summary;
mod tables;

use braid_analysis::findings::Topic;
use braid_analysis::findings::words::{counted, number};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::sections::{chapters, mapping};
use super::table::{Layout, visible};
use crate::service::findings::Report;

const STYLE: &str = include_str!("report.css");
const SCRIPT: &str = include_str!("report.js");

pub(crate) struct Page {
    pub html: String,
    /// Its content security policy, which it also holds itself.
    pub policy: String,
}

pub(crate) fn page(report: &Report) -> Page {
    let body = body(report);
    // A text among the findings cannot hold their own hash, so this is as good as a random nonce, and is repeatable.
    let nonce = &blake3::hash(body.0.as_bytes()).to_hex()[..32];
    let policy = format!(
        "default-src 'none'; style-src 'nonce-{nonce}'; script-src 'nonce-{nonce}'; base-uri 'none'; form-action 'none'"
    );
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(policy);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (visible(&report.title)) ": estate report" }
                style nonce=(nonce) { (PreEscaped(STYLE)) }
            }
            body {
                (body)
                script type="module" nonce=(nonce) { (PreEscaped(SCRIPT)) }
            }
        }
    };
    Page { html: page.into_string(), policy }
}

fn body(report: &Report) -> Markup {
    let chapters = chapters(&report.findings, mapping(&report.mapping));
    let layouts: Vec<_> = chapters.iter().flat_map(|(_, sections)| sections).map(|section| section.layout).collect();
    html! {
        a.skip href="#summary" { "Skip to the summary" }
        nav aria-label="Contents" {
            p.brand { "Braid" }
            ul { li { a href="#summary" { "Summary" } } }
            @for (title, sections) in &chapters {
                p.chapter { (title) }
                ul {
                    @for section in sections {
                        li {
                            a href={ "#" (section.layout.id) } {
                                (section.layout.title)
                                @if let Some(count) = section.count { " " span.count { (size(section.layout, count)) } }
                            }
                        }
                    }
                }
            }
        }
        main {
            (summary::summary(report, &layouts))
            @for section in chapters.into_iter().flat_map(|(_, sections)| sections) {
                (tables::section(section, &report.findings))
            }
        }
    }
}

/// A sentence in which backticks enclose code.
fn prose(text: &str) -> Markup {
    html! {
        @for (position, part) in visible(text).split('`').enumerate() {
            @if position % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

/// The waves have a row for each flow, so a bare number would be taken for that of the waves.
fn size(layout: &Layout, rows: usize) -> String {
    if layout.topic == Some(Topic::Waves) { counted(rows, "flow") } else { number(rows) }
}
