//! Reads statistics from CSV, as tools write it and as people and spreadsheets save it.

mod header;
#[cfg(test)]
mod tests;
mod values;

use std::sync::Arc;

use braid_analysis::statistics::{PathCount, StepReport};
use csv::StringRecord;
use header::{Field, Header};
pub(crate) use values::Decimal;
use values::Spelling;

use super::record::{MAX_ENTRIES, too_many};
use super::{Entry, Named, Receipt, Remark};
use crate::error::{Code, Result};
use crate::service::{Service, compute};

/// What a file may leave out or leave open.
#[derive(Default)]
pub(crate) struct SheetOptions {
    pub flow: Option<String>,
    pub version: Option<i32>,
    pub run: Option<String>,
    pub decimal: Option<Decimal>,
    pub day_first: Option<bool>,
}

impl Service {
    pub async fn import_statistics(
        self: &Arc<Self>,
        csv: String,
        options: SheetOptions,
        skip_invalid: bool,
    ) -> Result<Receipt> {
        let (entries, receipt) = compute(move |_| read(&csv, &options)).await??;
        self.record_statistics(entries, receipt, skip_invalid).await
    }
}

/// The rows that can be read, and a receipt with the others.
fn read(text: &str, options: &SheetOptions) -> Result<(Vec<Entry>, Receipt)> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n") + "\n";
    let (header, body) = Header::find(&text).map_err(|why| Code::InvalidInput.because(why))?;
    let mut receipt = Receipt::default();
    if !header.ignored.is_empty() {
        let message = format!("these columns are not read: {}", header.ignored.join(", "));
        receipt.warnings.push(Remark { place: format!("line {}", header.line), message });
    }
    let mut spelling = Spelling::default();
    for (count, (_, record)) in header.records(body).enumerate() {
        if count == MAX_ENTRIES {
            return Err(too_many());
        }
        header.cells(&record).for_each(|(field, cell)| match field {
            Field::At => spelling.note_date(cell),
            _ if field.is_figure() => spelling.note_number(cell),
            _ => {}
        });
    }
    let spelling = spelling.settled(options, header.delimiter);
    let (mut entries, mut doubt) = (Vec::new(), None);
    for (line, record) in header.records(body) {
        let place = format!("line {line}");
        match entry(&record, &header, &spelling, options, place.clone()) {
            Ok(entry) => {
                if let Some((_, cell)) = vague_time(&record, &header).filter(|_| entry.at.is_none()) {
                    let message =
                        format!("the column time is read as a duration, although \"{cell}\" may be a time of day");
                    doubt = doubt.or(Some(Remark { place, message }));
                }
                entries.push(entry);
            }
            Err(message) => receipt.problems.push(Remark { place, message }),
        }
    }
    receipt.warnings.extend(doubt);
    Ok((entries, receipt))
}

fn entry(
    record: &StringRecord,
    header: &Header,
    spelling: &Spelling,
    options: &SheetOptions,
    place: String,
) -> Result<Entry, String> {
    header.fits(record)?;
    let text = |wanted: Field| header.cells(record).find(|(field, _)| *field == wanted).map(|it| it.1.to_owned());
    let (mut report, mut path) = (StepReport::default(), PathCount::default());
    let (mut blocked, mut version) = (None, options.version);
    let (run, is_about_all) = (text(Field::Run), text(Field::Step).or(text(Field::Dataset)).is_none());
    let mut labels = run.as_deref().into_iter().chain(header.label(record).filter(|_| is_about_all));
    if let Some(label) = labels.find(|label| values::is_total(label)) {
        return Err(format!("\"{label}\" sums up other rows, and is no run: remove the row"));
    }
    let at = start(record, header, spelling)?;
    report.rows_in.resize(header.inputs(), None);
    for (field, cell) in header.cells(record).filter(|(_, cell)| !values::is_absent(cell)) {
        let named = |why: String| format!("\"{cell}\" in the column {} {why}", header.title(field));
        let count = || spelling.count(cell).map(Some).map_err(named);
        let seconds = |unit| spelling.seconds(cell, unit).map(Some).map_err(named);
        match field {
            Field::At | Field::Clock => {}
            Field::Version => version = count()?.map(|it| i32::try_from(it).unwrap_or(i32::MAX)),
            Field::RowsIn(port) => report.rows_in[port] = count()?,
            Field::RowsOut => report.rows_out = count()?,
            Field::Rounds => report.rounds = count()?,
            Field::PathRows => path.rows = count()?,
            Field::Seconds(unit) => report.seconds = seconds(unit)?,
            Field::Wait(unit) => report.wait = seconds(unit)?,
            Field::Blocked(unit) => blocked = seconds(unit)?,
            Field::PathSeconds(unit) => path.seconds = seconds(unit)?,
            Field::Flow | Field::Run | Field::Step | Field::Dataset | Field::Namespace | Field::Path => {}
        }
    }
    // A column for a second input that this step leaves empty does not make its one number that of the first.
    report.rows_in.truncate(report.rows_in.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
    match text(Field::Path) {
        Some(port) => {
            // Without columns of their own, a path's row has its figures in those of a step's.
            if path == PathCount::default() {
                path = PathCount { rows: report.rows_out.take(), seconds: report.seconds.take() };
            }
            report.paths.push((port, path));
        }
        None if path != PathCount::default() => return Err("it has a path's figures, and names no path".to_owned()),
        None => {}
    }
    report.step = text(Field::Step).unwrap_or_default();
    let subject = match (text(Field::Dataset), text(Field::Flow).or_else(|| options.flow.clone())) {
        (Some(name), _) if report.step.is_empty() => Named::Dataset { name, namespace: text(Field::Namespace) },
        (_, Some(name)) => Named::Flow { name, version },
        (_, None) => return Err("it names no flow or dataset, and no flow was given for the file".to_owned()),
    };
    let run = run.as_deref().map(values::id).transpose()?.or_else(|| options.run.clone());
    Ok(Entry { place, subject, run, at, report, blocked })
}

/// When a row's run began, from one column or from a day and a time of day.
fn start(record: &StringRecord, header: &Header, spelling: &Spelling) -> Result<Option<i64>, String> {
    let cells = || header.cells(record).filter(|(_, cell)| !values::is_absent(cell));
    let named =
        |(field, cell): (Field, &str), why: &str| format!("\"{cell}\" in the column {} {why}", header.title(field));
    let [date, clock] = [Field::At, Field::Clock].map(|wanted| cells().find(|(field, _)| *field == wanted));
    let Some(date) = date else {
        return clock.map_or(Ok(None), |clock| Err(named(clock, "is a time of day without a date")));
    };
    let at = spelling.instant(date.1).map_err(|why| named(date, &why))?;
    if let Some(clock) = clock {
        if !values::is_midnight(at) {
            return Err(named(date, "has a time of day, and so has another column: rename one"));
        }
        return Ok(Some(at + values::time_of_day(clock.1).map_err(|why| named(clock, &why))?));
    }
    match vague_time(record, header).filter(|_| values::is_day(date.1, at)) {
        Some(time) => Err(named(time, "may be a time of day: call the column time_of_day or duration")),
        None => Ok(Some(at)),
    }
}

/// A cell that reads both as a duration and as a time of day, under a heading that does not say which it is.
fn vague_time<'a>(record: &'a StringRecord, header: &'a Header) -> Option<(Field, &'a str)> {
    header.cells(record).find(|(field, cell)| header.is_vague(*field) && values::time_of_day(cell).is_ok())
}
