//! A section's table. Only its first entries are laid out: the others wait in a template until the reader asks for them.

use std::borrow::Cow;

use braid_analysis::findings::words::number;
use braid_analysis::findings::{Findings, Highlight, ShortNames};
use maud::{Markup, html};

use super::prose;
use crate::report::table::{Cell, Entry, Section, Tone, step_and_line, visible};

/// The entries that show at first.
const SHOWN: usize = 15;
const SHOWN_WITH_ROWS: usize = 8;
/// The most entries of a section, rows of an entry, and items of a list that the page holds. The workbook has all.
const MAX_ENTRIES: usize = 20_000;
const MAX_MAPPING_ENTRIES: usize = 5000;
const MAX_ROWS: usize = 25;
const MAX_ITEMS: usize = 100;
const MAX_CHARS: usize = 4000;
/// The items of a list, and the lines of code, that show before it is opened.
const OPEN_ITEMS: usize = 3;
const OPEN_LINES: usize = 6;
/// How much of a name stays on one line, at least.
const UNBROKEN_CHARS: usize = 12;

pub(super) fn section(Section { layout, notes, count, mut entries }: Section<'_>, findings: &Findings) -> Markup {
    let held: Vec<_> = entries.by_ref().take(count.map_or(MAX_MAPPING_ENTRIES, |_| MAX_ENTRIES)).collect();
    let most = if held.iter().any(|entry| !entry.rows.is_empty()) { SHOWN_WITH_ROWS } else { SHOWN };
    let (shown, waiting) = held.split_at(held.len().min(most));
    let of_topic = |it: &&Highlight| Some(it.topic) == layout.topic;
    let title = format!("{}-title", layout.id);
    html! {
        section #(layout.id) aria-labelledby=(title) {
            h2 #(title) { (layout.title) }
            @for highlight in findings.highlights.iter().filter(of_topic) { p.lead { (prose(&highlight.text)) } }
            p.method { (layout.method) }
            @for cut in findings.cuts.iter().filter(of_topic) { p.notice { b { "Cut short. " } (cut.text) } }
            @if entries.next().is_some() {
                p.notice { "This page holds the first " (number(held.len())) " rows. The workbook has all." }
            }
            @if !notes.is_empty() {
                div.notice {
                    b { "Confirm each candidate before it goes, since something unseen may use it." }
                    ul { @for note in notes { li { (visible(note)) } } }
                }
            }
            @if held.is_empty() {
                p.empty { (layout.if_empty) }
            } @else {
                div.sheet tabindex="0" role="group" aria-labelledby=(title) {
                    table {
                        thead {
                            tr { @for (heading, is_number) in layout.headings() { th.number[is_number] scope="col" { (heading) } } }
                        }
                        @for it in shown { (entry(it, &findings.short_names)) }
                    }
                }
                @if !waiting.is_empty() {
                    template { @for it in waiting { (entry(it, &findings.short_names)) } }
                    p.more { "Showing " (most) " of " (number(held.len())) ". The workbook has all." }
                }
            }
        }
    }
}

fn entry(Entry { cells, rows }: &Entry<'_>, names: &ShortNames) -> Markup {
    let hidden = rows.len().saturating_sub(MAX_ROWS);
    let span = Some(rows.len().min(MAX_ROWS + 1)).filter(|span| *span > 1);
    let tds = |cells: &[Cell<'_>], span: Option<usize>| {
        html! {
            @for it in cells {
                @if matches!(it, Cell::Number(_) | Cell::Share(_)) { td.number rowspan=[span] { (cell(it, names)) } }
                @else { td rowspan=[span] { (cell(it, names)) } }
            }
        }
    };
    html! {
        tbody {
            tr { (tds(cells, span)) @if let Some(first) = rows.first() { (tds(first, None)) } }
            @for row in rows.iter().take(MAX_ROWS).skip(1) { tr { (tds(row, None)) } }
            @if hidden > 0 { tr { td.muted colspan=(rows[0].len()) { (in_workbook(hidden)) } } }
        }
    }
}

fn cell(content: &Cell<'_>, names: &ShortNames) -> Markup {
    let flow = |name: &str| html! { span.flow title=(visible(name)) { (breakable(&visible(names.get(name)))) } };
    html! {
        @match content {
            Cell::Empty => {}
            Cell::Text(text) => (breakable(&shortened(text))),
            Cell::Code(text) => (code(&shortened(text))),
            Cell::Number(value) => (number(*value)),
            Cell::Share(share) => (format!("{:.0}%", share * 100.0)),
            Cell::Flow(name) => (flow(name)),
            Cell::Place(place) => { (flow(&place.flow)) " " span.muted { (visible(&step_and_line(place))) } }
            Cell::Badge(text, tone) => span.badge.(class(*tone)) { (text) },
            Cell::List(items) => (list(items, names)),
        }
    }
}

fn list(items: &[Cell<'_>], names: &ShortNames) -> Markup {
    // To fold one item away would save no room.
    let (open, folded) = items.split_at(if items.len() > OPEN_ITEMS + 1 { OPEN_ITEMS } else { items.len() });
    html! {
        @for item in open { div { (cell(item, names)) } }
        @if !folded.is_empty() {
            details {
                summary { (number(folded.len())) " more" }
                @for item in folded.iter().take(MAX_ITEMS) { div { (cell(item, names)) } }
                @if folded.len() > MAX_ITEMS { div.muted { (in_workbook(folded.len() - MAX_ITEMS)) } }
            }
        }
    }
}

fn code(text: &str) -> Markup {
    let fold = text.match_indices('\n').nth(OPEN_LINES - 1).map(|(at, _)| (&text[..at], &text[at + 1..]));
    html! {
        @match fold.filter(|(_, rest)| rest.contains('\n')) {
            Some((open, rest)) => {
                code { (open) }
                details { summary { (rest.lines().count()) " more lines" } code { (rest) } }
            }
            None => code { (text) },
        }
    }
}

/// Lets a long name wrap after its separators, and not in the middle of a word.
fn breakable(text: &str) -> Markup {
    let mut run = 0;
    let mut pieces = text.split_inclusive(|letter: char| {
        run = if letter == ' ' { 0 } else { run + 1 };
        let is_break = run >= UNBROKEN_CHARS && matches!(letter, '_' | '/' | '#');
        run = if is_break { 0 } else { run };
        is_break
    });
    html! { (pieces.next().unwrap_or_default()) @for piece in pieces { wbr; (piece) } }
}

fn shortened(text: &str) -> Cow<'_, str> {
    match text.char_indices().nth(MAX_CHARS) {
        Some((end, _)) => format!("{}\u{2026} (the workbook has more)", visible(&text[..end])).into(),
        None => visible(text),
    }
}

fn in_workbook(count: usize) -> String {
    format!("and {} more in the workbook", number(count))
}

fn class(tone: Tone) -> &'static str {
    match tone {
        Tone::Plain => "plain",
        Tone::Good => "good",
        Tone::Note => "note",
        Tone::Warning => "warning",
        Tone::Bad => "bad",
    }
}
