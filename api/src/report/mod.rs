//! The findings as an HTML page and a workbook. `sections` lays them out as tables once, and both are written from those.

mod html;
mod sections;
mod table;
mod workbook;

pub(crate) use html::{Page, page};
pub(crate) use workbook::Workbook;

pub(crate) const PAGE_FILE: &str = "report.html";
pub(crate) const WORKBOOK_FILE: &str = "report.xlsx";
