//! The findings as an HTML page and a workbook.
