//! Counts, durations and dates. What one value leaves open, the other values of its file may settle; else it is refused.

use chrono::{DateTime, NaiveDate, NaiveTime};

use super::SheetOptions;

const DAY: f64 = 86_400.0;
/// The day of a spreadsheet's calendar on which 1970 begins.
const SHEET_EPOCH: f64 = 25_569.0;
const TOTALS: [&str; 12] = [
    "total",
    "totals",
    "subtotal",
    "sum",
    "average",
    "mean",
    "totaal",
    "totale",
    "summe",
    "gesamt",
    "ergebnis",
    "gesamtergebnis",
];

/// What stands before a number's fraction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Decimal {
    Point,
    Comma,
}

/// Its length in seconds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Unit(f64);

impl Unit {
    pub const SECOND: Self = Self(1.0);
    /// Each before those that it ends with.
    pub const SUFFIXES: [(&str, Self); 9] = [
        ("milliseconds", Self(1e-3)),
        ("millis", Self(1e-3)),
        ("ms", Self(1e-3)),
        ("minutes", Self(60.0)),
        ("min", Self(60.0)),
        ("seconds", Self::SECOND),
        ("secs", Self::SECOND),
        ("sec", Self::SECOND),
        ("s", Self::SECOND),
    ];
}

/// How a file writes its numbers and dates.
#[derive(Default)]
pub(super) struct Spelling {
    decimal: Option<Decimal>,
    day_first: Option<bool>,
}

/// What people and tools write for a figure that they do not have.
pub(super) fn is_absent(cell: &str) -> bool {
    ["-", "\u{2013}", "n/a", "#n/a", "na", "null", "none", "nan"].iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// A spreadsheet saves the id 12 as `12.0`, and it must still be the same run.
pub(super) fn id(cell: &str) -> Result<String, String> {
    if cell.to_uppercase().contains("E+") && cell.replace(',', ".").parse::<f64>().is_ok() {
        return Err(format!("a spreadsheet has rounded the run's id to {cell}: save that column as text"));
    }
    Ok(cell.strip_suffix(".0").filter(|digits| digits.parse::<u64>().is_ok()).unwrap_or(cell).to_owned())
}

/// The label of a row that sums up others: `Total`, `Grand total:`, or a spreadsheet's `night-41 Total`.
pub(super) fn is_total(cell: &str) -> bool {
    let last = cell.trim_end_matches(':').split_whitespace().next_back().unwrap_or_default();
    TOTALS.iter().any(|word| last.eq_ignore_ascii_case(word))
}

/// In microseconds since midnight in UTC.
pub(super) fn time_of_day(cell: &str) -> Result<i64, String> {
    written_instant(&format!("1970-01-01 {cell}"), true).ok_or_else(|| "is no time of day, such as 22:00:00".to_owned())
}

/// Whether the cell that gave this instant names only a day.
pub(super) fn is_day(cell: &str, instant: i64) -> bool {
    !cell.contains(':') && is_midnight(instant)
}

pub(super) fn is_midnight(instant: i64) -> bool {
    instant % (DAY as i64 * 1_000_000) == 0
}

impl Spelling {
    pub fn note_number(&mut self, cell: &str) {
        let digits = cell.trim_end_matches(|it: char| it.is_alphabetic() || it.is_whitespace());
        self.decimal =
            self.decimal.or_else(|| match [Decimal::Point, Decimal::Comma].map(|mark| plain(digits, mark)) {
                [Some(_), None] => Some(Decimal::Point),
                [None, Some(_)] => Some(Decimal::Comma),
                _ => None,
            });
    }

    pub fn note_date(&mut self, cell: &str) {
        self.day_first =
            self.day_first.or_else(|| match [true, false].map(|day_first| written_instant(cell, day_first)) {
                [Some(_), None] => Some(true),
                [None, Some(_)] => Some(false),
                _ => None,
            });
    }

    /// Whoever separates values by commas writes decimal points.
    pub fn settled(self, options: &SheetOptions, delimiter: u8) -> Self {
        let decimal = options.decimal.or(self.decimal).or((delimiter == b',').then_some(Decimal::Point));
        Self { decimal, day_first: options.day_first.or(self.day_first) }
    }

    pub fn count(&self, cell: &str) -> Result<u64, String> {
        let whole = |digits: &String| {
            let (integer, fraction) = digits.split_once('.').unwrap_or((digits, ""));
            let exact = integer.parse().ok().filter(|_| fraction.bytes().all(|digit| digit == b'0'));
            let is_exact = |it: &f64| it.fract() == 0.0 && (0.0..=9e15).contains(it);
            exact.or_else(|| digits.parse().ok().filter(is_exact).map(|it: f64| it as u64))
        };
        let readings = self.readings(cell)?;
        if readings[0].starts_with('-') {
            return Err("is negative".to_owned());
        }
        // Of 1 and 1000 for "1,000", nobody means the first.
        readings.iter().filter_map(whole).max().ok_or_else(|| format!("is not a whole number from 0 to {}", u64::MAX))
    }

    /// A number in the column's unit, a number with a unit of its own, or `h:mm:ss`.
    pub fn seconds(&self, cell: &str, unit: Unit) -> Result<f64, String> {
        if let [hours, minutes, seconds] = cell.split(':').collect::<Vec<_>>()[..] {
            let whole = hours.parse::<u32>().ok().zip(minutes.parse::<u8>().ok());
            let clock = whole.zip(seconds.replace(',', ".").parse().ok().filter(|it: &f64| (0.0..60.0).contains(it)));
            let total = |((hours, minutes), seconds): ((u32, u8), f64)| {
                f64::from(hours) * 3600.0 + f64::from(minutes) * 60.0 + seconds
            };
            return clock.map(total).ok_or_else(|| "is no duration".to_owned());
        }
        let lower = cell.to_lowercase();
        let own = Unit::SUFFIXES.iter().find_map(|(suffix, unit)| Some((lower.strip_suffix(suffix)?, *unit)));
        let (digits, Unit(length)) = own.unwrap_or((&lower, unit));
        match &self.readings(digits.trim())?[..] {
            [only] if only.starts_with('-') => Err("is negative".to_owned()),
            [only] => only.parse().map(|it: f64| it * length).map_err(|_| "is no number".to_owned()),
            _ => Err("may have a fraction or thousands: say whether the file has a decimal point or comma".to_owned()),
        }
    }

    /// In microseconds since 1970. A time without a zone is in UTC.
    pub fn instant(&self, cell: &str) -> Result<i64, String> {
        let readings = [true, false].into_iter().filter(|order| self.day_first.is_none_or(|it| it == *order));
        let mut readings: Vec<_> = readings.filter_map(|day_first| written_instant(cell, day_first)).collect();
        readings.dedup();
        match readings[..] {
            [only] => Ok(only),
            [] => numbered_instant(cell).ok_or_else(|| "is no date: write it as 2026-03-01 22:00:00".to_owned()),
            _ => Err("may have its day or its month first: say which, or write it as 2026-03-01".to_owned()),
        }
    }

    /// The numbers that a cell may mean, as Rust reads them. There is at least one.
    fn readings(&self, cell: &str) -> Result<Vec<String>, String> {
        let marks = [Decimal::Point, Decimal::Comma].into_iter().filter(|it| self.decimal.is_none_or(|own| own == *it));
        let mut readings: Vec<_> = marks.filter_map(|mark| plain(cell, mark)).collect();
        readings.dedup();
        match (readings.is_empty(), [Decimal::Point, Decimal::Comma].iter().any(|it| plain(cell, *it).is_some())) {
            (false, _) => Ok(readings),
            (true, true) => Err("has another decimal mark than the file's other numbers".to_owned()),
            (true, false) => Err("is no number".to_owned()),
        }
    }
}

/// A number without its separators of thousands and with a decimal point, if it is one under this mark.
fn plain(cell: &str, mark: Decimal) -> Option<String> {
    let (point, separator) = if mark == Decimal::Point { ('.', ',') } else { (',', '.') };
    let (sign, cell) = match cell.strip_prefix(['-', '\u{2212}']) {
        Some(rest) => ("-", rest),
        None => ("", cell.strip_prefix('+').unwrap_or(cell)),
    };
    let (integer, rest) = cell.split_at(cell.find([point, 'e', 'E']).unwrap_or(cell.len()));
    let groups: Vec<_> = integer.split([separator, ' ', '\'', '\u{2019}', '_', '\u{a0}', '\u{202f}']).collect();
    let is_grouped = match groups[..] {
        [first, ref middle @ .., last] => {
            let is_lead = (1..=3).contains(&first.len()) && !first.starts_with('0');
            is_lead && last.len() == 3 && middle.iter().all(|group| (2..=3).contains(&group.len()))
        }
        _ => true,
    };
    let number = format!("{sign}{}{}", groups.concat(), rest.replace(point, "."));
    let is_digits = groups.iter().all(|group| group.bytes().all(|byte| byte.is_ascii_digit()));
    (is_grouped && is_digits && number.parse::<f64>().is_ok_and(f64::is_finite)).then_some(number)
}

fn written_instant(cell: &str, day_first: bool) -> Option<i64> {
    let slashed = if day_first { ["%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y"] } else { ["%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y"] };
    let clear = ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d.%m.%y", "%d %B %Y", "%B %d, %Y", "%d-%b-%Y", "%d-%b-%y"];
    let date =
        |format: &str| NaiveDate::parse_and_remainder(cell, format).ok().filter(|it| it.0 >= NaiveDate::default());
    let (date, rest) = clear.into_iter().chain(slashed).find_map(date)?;
    let rest = rest.trim_start_matches(['T', 't', ',', ' ']).replace(',', ".");
    if rest.is_empty() {
        return Some(date.and_time(NaiveTime::MIN).and_utc().timestamp_micros());
    }
    let times = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];
    let (time, zone) = times.into_iter().find_map(|format| NaiveTime::parse_and_remainder(&rest, format).ok())?;
    let local = date.and_time(time);
    match zone.trim() {
        "" | "Z" | "z" | "UTC" | "GMT" => Some(local.and_utc().timestamp_micros()),
        zone => Some(DateTime::parse_from_str(&format!("{local} {zone}"), "%F %T%.f %#z").ok()?.timestamp_micros()),
    }
}

/// A spreadsheet's day, `20260301`, or the seconds or milliseconds since 1970.
fn numbered_instant(cell: &str) -> Option<i64> {
    let seconds = match cell.replace(',', ".").parse::<f64>().ok()? {
        days @ 30_000.0..80_000.0 => ((days - SHEET_EPOCH) * DAY).round(),
        1.9e7..3e7 => {
            NaiveDate::parse_from_str(cell, "%Y%m%d").ok()?.and_time(NaiveTime::MIN).and_utc().timestamp() as f64
        }
        seconds @ 1e8..1e10 => seconds,
        milliseconds @ 1e11..1e13 => milliseconds / 1e3,
        _ => return None,
    };
    Some((seconds * 1e6).round() as i64)
}
