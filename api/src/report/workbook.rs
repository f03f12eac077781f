//! The report as an Excel workbook, with a sheet for each section.
//!
//! Users' text is only ever written as a string, which no spreadsheet takes for a formula or a link. Rows go to
//! temporary files as they are written, so that memory holds little but the distinct texts.

use std::borrow::Cow;

use braid_analysis::findings::words::number;
use rust_xlsxwriter::{Color, DocProperties, ExcelDateTime, Format, FormatAlign, Worksheet, XlsxError};

use super::sections::{self, chapters};
use super::table::{Cell, Entry, Layout, Section, step_and_line, visible};
use crate::error::{Code, Result};
use crate::service::findings::{Mapping, Report};

/// The rows of a sheet below its heading. Further ones go on to another sheet.
const MAX_ROWS: u32 = 1_048_575;
/// What Excel holds in a cell, in UTF-16 units.
const MAX_CELL_UNITS: usize = 32_767;
/// A longer list stands on one line, so that its row keeps a readable height.
const MAX_LINES: usize = 12;
/// Twice as fast as the default, for a file that is a tenth larger.
const COMPRESSION: u8 = 2;

/// A workbook that holds the mapping, which is most of it and does not wait for the findings.
pub(crate) struct Workbook {
    book: rust_xlsxwriter::Workbook,
    styles: Styles,
    mapping: Sheets,
}

/// Those of one section.
#[derive(Default)]
struct Sheets {
    sheets: Vec<Worksheet>,
    rows: usize,
    cut_cells: usize,
}

struct Styles {
    title: Format,
    heading: Format,
    lines: Format,
    share: Format,
}

impl Workbook {
    pub fn begin(mapping: &Mapping) -> Result<Self> {
        let top = Format::new().set_align(FormatAlign::Top);
        let styles = Styles {
            title: Format::new().set_bold().set_font_size(16),
            heading: Format::new().set_bold().set_font_color(Color::White).set_background_color(0x1F_3A_5F),
            lines: top.set_text_wrap(),
            share: Format::new().set_num_format("0%"),
        };
        let mut workbook = Self { book: rust_xlsxwriter::Workbook::new(), styles, mapping: Sheets::default() };
        workbook.mapping = workbook.sheets(sections::mapping(mapping), MAX_ROWS).map_err(failure)?;
        Ok(workbook)
    }

    pub fn finish(mut self, report: &Report) -> Result<Vec<u8>> {
        self.complete(report).map_err(failure)
    }

    fn complete(&mut self, report: &Report) -> Result<Vec<u8>, XlsxError> {
        let mapping = sections::mapping(&report.mapping);
        let (mapping_id, mut written) = (mapping.layout.id, Vec::new());
        for section in chapters(&report.findings, mapping).into_iter().flat_map(|(_, sections)| sections) {
            let (layout, notes) = (section.layout, section.notes);
            let sheets = if layout.id == mapping_id {
                std::mem::take(&mut self.mapping)
            } else {
                self.sheets(section, MAX_ROWS)?
            };
            written.push((layout, notes, sheets));
        }
        let summary = self.summary(report, &written)?;
        self.book.push_worksheet(summary);
        written.into_iter().flat_map(|(.., it)| it.sheets).for_each(|sheet| self.book.push_worksheet(sheet));
        // With a fixed date, the same findings give the same bytes.
        let properties = DocProperties::new().set_creation_datetime(&ExcelDateTime::from_ymd(1980, 1, 1)?);
        self.book.set_properties(&properties).set_zip_compression_level(COMPRESSION).save_to_buffer()
    }

    fn summary(&self, report: &Report, sections: &[(&Layout, &[String], Sheets)]) -> Result<Worksheet, XlsxError> {
        let (findings, mut sheet) = (&report.findings, Worksheet::new());
        sheet.set_name("Summary")?.set_screen_gridlines(false).set_landscape().set_print_fit_to_pages(1, 0);
        for (column, width) in (0..).zip([28, 12, 16, 10, 70, 90]) {
            sheet.set_column_width(column, width)?;
        }
        sheet.write_string_with_format(0, 0, fitted(&report.title), &self.styles.title)?;

        let figures = findings.figures.iter().map(|it| {
            let unit = format!(
                "{}{}{}",
                it.unit,
                if it.value == 1 { "" } else { "s" },
                if it.at_least { " at least" } else { "" }
            );
            let (detail, method) = (Cell::text(&it.detail), Cell::text(it.method));
            vec![
                Cell::text(it.label),
                Cell::Number(it.value),
                Cell::Text(unit.into()),
                Cell::optional(it.tests),
                detail,
                method,
            ]
        });
        let parts =
            sections.iter().map(|(layout, notes, Sheets { sheets, rows, cut_cells })| {
                let told = findings.highlights.iter().chain(&findings.cuts).filter(|it| Some(it.topic) == layout.topic);
                let mut told: Vec<_> = told.map(|it| it.text.replace('`', "")).chain(notes.iter().cloned()).collect();
                told.extend((*rows == 0).then(|| layout.if_empty.to_owned()));
                told.extend((sheets.len() > 1).then(|| format!("Its rows fill {} sheets.", sheets.len())));
                told.extend((*cut_cells > 0).then(|| {
                    format!("Cells that were too long for Excel are cut, and say so: {}.", number(*cut_cells))
                }));
                let (title, told) = (Cell::text(layout.title), Cell::Text(told.join(" ").into()));
                vec![title, Cell::Number(*rows), Cell::Empty, Cell::Empty, told, Cell::text(layout.method)]
            });
        let warnings =
            report.warnings.iter().map(|it| vec![Cell::Empty, Cell::Empty, Cell::Empty, Cell::Empty, Cell::text(it)]);
        let blocks: [([&str; 6], Vec<_>); 3] = [
            (["Figure", "Production", "Unit", "Tests", "Detail", "Method"], figures.collect()),
            (["Sheet", "Rows", "", "", "What it shows", "Method"], parts.collect()),
            (["Settings", "", "", "", "Warning", ""], warnings.collect()),
        ];
        let mut row = 0;
        for (headings, rows) in blocks.into_iter().filter(|(_, rows)| !rows.is_empty()) {
            row += 2;
            sheet.write_row_with_format(row, 0, headings, &self.styles.heading)?;
            for cells in rows {
                row += 1;
                for (column, cell) in (0..).zip(&cells) {
                    match cell {
                        Cell::Number(value) => {
                            sheet.write_number_with_format(row, column, *value as f64, &self.styles.lines)
                        }
                        other => sheet.write_string_with_format(row, column, fitted(&text(other)), &self.styles.lines),
                    }?;
                }
            }
        }
        Ok(sheet)
    }

    /// An entry's own cells are repeated on each of its rows, so that the sheet can be sorted and filtered.
    fn sheets(&mut self, section: Section<'_>, max_rows: u32) -> Result<Sheets, XlsxError> {
        let (layout, mut done) = (section.layout, Sheets::default());
        let last_column = layout.columns.len() as u16 - 1;
        let (mut sheet, mut row) = (self.sheet(layout, 1)?, 0);
        for Entry { cells, mut rows } in section.entries {
            rows.resize_with(rows.len().max(1), Vec::new);
            for rest in &rows {
                if row == max_rows {
                    sheet.autofilter(0, 0, std::mem::take(&mut row), last_column)?;
                    let next = self.sheet(layout, done.sheets.len() + 2)?;
                    done.sheets.push(std::mem::replace(&mut sheet, next));
                }
                (row, done.rows) = (row + 1, done.rows + 1);
                for (column, cell) in (0..).zip(cells.iter().chain(rest)) {
                    done.cut_cells += usize::from(self.write(&mut sheet, (row, column), cell)?);
                }
            }
        }
        sheet.autofilter(0, 0, row, last_column)?;
        done.sheets.push(sheet);
        Ok(done)
    }

    fn sheet(&mut self, layout: &Layout, number: usize) -> Result<Worksheet, XlsxError> {
        let mut sheet = self.book.new_worksheet_with_low_memory()?;
        sheet.set_name(if number == 1 { layout.title.to_owned() } else { format!("{} {number}", layout.title) })?;
        sheet.set_freeze_panes(1, 0)?.set_landscape().set_print_fit_to_pages(1, 0).set_repeat_rows(0, 0)?;
        for (column, (_, width)) in (0..).zip(layout.columns) {
            sheet.set_column_width(column, *width)?;
        }
        sheet.write_row_with_format(0, 0, layout.headings().map(|(heading, _)| heading), &self.styles.heading)?;
        Ok(sheet)
    }

    /// Says whether the cell was cut.
    fn write(&self, sheet: &mut Worksheet, (row, column): (u32, u16), cell: &Cell<'_>) -> Result<bool, XlsxError> {
        match cell {
            Cell::Number(value) => sheet.write_number(row, column, *value as f64).map(|_| false),
            Cell::Share(share) => {
                sheet.write_number_with_format(row, column, *share, &self.styles.share).map(|_| false)
            }
            _ => {
                let text = text(cell);
                let shown = fitted(&text);
                let is_cut = shown.ends_with(CUT) && !text.ends_with(CUT);
                match shown.contains('\n') {
                    true => sheet.write_string_with_format(row, column, shown, &self.styles.lines),
                    false => sheet.write_string(row, column, shown),
                }
                .map(|_| is_cut)
            }
        }
    }
}

const CUT: &str = " [cut here: a cell holds 32,767 characters]";

fn text<'a>(cell: &'a Cell<'_>) -> Cow<'a, str> {
    match cell {
        Cell::Empty => "".into(),
        Cell::Text(text) | Cell::Code(text) | Cell::Flow(text) => Cow::Borrowed(text),
        Cell::Number(value) => value.to_string().into(),
        Cell::Share(share) => share.to_string().into(),
        Cell::Place(place) => format!("{} {}", place.flow, step_and_line(place)).trim_end().to_owned().into(),
        Cell::Badge(text, _) => (*text).into(),
        Cell::List(items) => {
            items.iter().map(text).collect::<Vec<_>>().join(if items.len() > MAX_LINES { "; " } else { "\n" }).into()
        }
    }
}

/// What a cell can hold of a text.
fn fitted(text: &str) -> String {
    let mut text = visible(text).into_owned();
    if text.len() > MAX_CELL_UNITS && text.encode_utf16().count() > MAX_CELL_UNITS {
        let mut units = CUT.len();
        let end = text.find(|letter: char| {
            units += letter.len_utf16();
            units > MAX_CELL_UNITS
        });
        text.replace_range(end.unwrap_or(text.len()).., CUT);
    }
    text
}

fn failure(error: XlsxError) -> crate::error::Error {
    Code::Internal.because(format!("the workbook could not be written: {error}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_cut_by_its_length_in_utf_16() {
        assert_eq!(fitted(&"é".repeat(MAX_CELL_UNITS)).chars().count(), MAX_CELL_UNITS);
        let cut = fitted(&"😀".repeat(MAX_CELL_UNITS / 2 + 1));
        assert!(cut.ends_with(CUT) && (MAX_CELL_UNITS - 1..=MAX_CELL_UNITS).contains(&cut.encode_utf16().count()));
    }

    #[test]
    fn rows_beyond_a_sheet_go_on_to_the_next() {
        const LAYOUT: Layout =
            Layout { id: "", title: "Rows", topic: None, method: "", if_empty: "", columns: &[("Row", 9)] };
        let mut workbook = Workbook::begin(&Mapping::default()).unwrap();
        let done = workbook.sheets(Section::of(&LAYOUT, &[(); 5], |number, ()| vec![Cell::Number(number)]), 2).unwrap();
        assert_eq!(done.sheets.iter().map(Worksheet::name).collect::<Vec<_>>(), ["Rows", "Rows 2", "Rows 3"]);
        assert_eq!(done.rows, 5);
    }
}
