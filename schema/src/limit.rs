//! The limits that an operator can set. They hold for the whole process, and are fixed before it reads anything.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::OnceLock;

use crate::{Diagnostic, MAX_CALL_DEPTH, MAX_EXPR_DEPTH};

const MIB: usize = 1 << 20;
const ANY: RangeInclusive<usize> = 1..=usize::MAX / 4;
/// The nesting of the deepest expression in the deepest sub-flow, so that whatever Braid writes it also reads.
const DEEPEST_FLOW: usize = 4 * MAX_EXPR_DEPTH + 8 * MAX_CALL_DEPTH + 16;

/// The limits that an importer meets on its way. The others on files are checked once, when a file arrives.
const OF_IMPORTERS: [Limit; 2] = [Limit::SqlDepth, Limit::FlowSteps];

static CHOSEN: OnceLock<BTreeMap<Limit, usize>> = OnceLock::new();

thread_local! {
    /// The values of [`OF_IMPORTERS`] while a stored file is read again.
    static AS_STORED: Cell<Option<[usize; 2]>> = const { Cell::new(None) };
}

macro_rules! limits {
    ($($variant:ident $name:literal = $default:expr, $range:expr, $meaning:literal;)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Limit {
            $(#[doc = $meaning] $variant,)*
        }

        impl Limit {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// As `--limit` spells it.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub fn meaning(self) -> &'static str {
                match self { $(Self::$variant => $meaning,)* }
            }

            pub fn default_value(self) -> usize {
                match self { $(Self::$variant => $default,)* }
            }

            /// What it may be set to. A depth ends where the stack would.
            pub fn range(self) -> RangeInclusive<usize> {
                match self { $(Self::$variant => $range,)* }
            }
        }
    };
}

limits! {
    BodyBytes "body-bytes" = 384 * MIB, ANY, "The body of a GraphQL request";
    EventBytes "event-bytes" = 32 * MIB, ANY, "The body of an OpenLineage request, as sent and unpacked";
    HeldBytes "held-bytes" = 1024 * MIB, ANY, "The bodies of all requests in progress";
    UploadSeconds "upload-seconds" = 60, 1..=86_400, "A pause in a body's arrival";
    FileBytes "file-bytes" = 256 * MIB, ANY, "One file, or one zip";
    UnzippedBytes "unzipped-bytes" = 2048 * MIB, ANY, "What the zips of one request unpack to";
    ArchiveFiles "archive-files" = 100_000, ANY, "Files in the zips of one request";
    XmlDepth "xml-depth" = 512, 1..=1024, "Nesting of XML elements";
    JsonDepth "json-depth" = DEEPEST_FLOW, 1..=2048, "Nesting of a JSON file or an OpenLineage event";
    SqlDepth "sql-depth" = 100, 1..=200, "Nesting of a SQL statement";
    FlowSteps "flow-steps" = 20_000, 1..=100_000, "Steps in a flow";
    RequestValues "request-values" = 5_000_000, ANY, "Values in a GraphQL request and its variables";
    QueryDepth "query-depth" = 32, 1..=64, "Nesting of a GraphQL request";
    QueryFields "query-fields" = 20_000, ANY, "Fields that a request selects, with its fragments written out";
    QueryAliases "query-aliases" = 2_000, ANY, "Aliases in a request, with its fragments written out";
    AnswerItems "answer-items" = 2_000_000, ANY, "Objects in all the lists of an answer, where lists within lists multiply";
    AnswerBytes "answer-bytes" = 1024 * MIB, ANY, "The memory that an answer takes";
    AnswerWork "answer-work" = 200_000, ANY, "The computed fields of an answer, by their weights";
    Batch "batch" = 20, ANY, "GraphQL requests in one batch";
    Requests "requests" = 1024, 1..=1_000_000, "Requests in progress";
    HeavyJobs "heavy-jobs" = 0, 0..=4096, "Searches, imports and other computations that run at once; 0 is four for each core";
    WaitingJobs "waiting-jobs" = 256, 0..=1_000_000, "Computations that wait for their turn";
    Sockets "sockets" = 256, 1..=1_000_000, "Open WebSockets";
    Subscriptions "subscriptions" = 16, 1..=1_000_000, "Operations in progress on one WebSocket";
}

impl Limit {
    /// Only the first call counts. Each value must lie in its limit's [range](Self::range).
    pub fn choose(values: BTreeMap<Self, usize>) {
        _ = CHOSEN.set(values);
    }

    pub fn get(self) -> usize {
        let as_stored = || Some(AS_STORED.get()?[OF_IMPORTERS.iter().position(|limit| *limit == self)?]);
        as_stored().or_else(|| CHOSEN.get()?.get(&self).copied()).unwrap_or_else(|| self.default_value())
    }

    /// The most that it may be set to, and so the most that anything stored can have.
    pub fn ceiling(self) -> usize {
        *self.range().end()
    }

    /// Reads again a file that was stored with these diagnostics, so that a limit which has fallen since takes
    /// nothing away. A limit that the file met is at least what it was then, and any other is out of the way.
    pub fn as_stored<T>(diagnostics: &[&Diagnostic], reading: impl FnOnce() -> T) -> T {
        struct Restore(Option<[usize; 2]>);
        impl Drop for Restore {
            fn drop(&mut self) {
                AS_STORED.set(self.0);
            }
        }
        let values = OF_IMPORTERS.map(|limit| {
            limit.met_in(diagnostics).map_or(limit.ceiling(), |met| met.clamp(limit.get(), limit.ceiling()))
        });
        let _restore = Restore(AS_STORED.replace(Some(values)));
        reading()
    }

    /// Whether a file that was stored with these diagnostics met a limit that is higher now.
    pub fn has_risen(diagnostics: &[&Diagnostic]) -> bool {
        OF_IMPORTERS.iter().any(|limit| limit.met_in(diagnostics).is_some_and(|met| met < limit.get()))
    }

    /// The value for people: `256 MiB`, or `512`.
    pub fn shown(self) -> String {
        let value = self.get();
        if !self.name().ends_with("-bytes") {
            return value.to_string();
        }
        let units = [(30, "GiB"), (20, "MiB"), (10, "KiB")];
        let (shift, unit) =
            units.into_iter().find(|(shift, _)| value.trailing_zeros() >= *shift).unwrap_or((0, "bytes"));
        format!("{} {unit}", value >> shift)
    }

    /// Ends a rule such as "a zip holds at most" with the value and the name under which it can be raised.
    pub fn refusal(self, rule: &str, unit: &str) -> String {
        let space = if unit.is_empty() { "" } else { " " };
        format!("{rule} {}{space}{unit} (the limit {})", self.shown(), self.name())
    }

    /// The [refusal](Self::refusal) of a file.
    pub fn exceeded(self, rule: &str, unit: &str) -> Diagnostic {
        Diagnostic::error("LIMIT_EXCEEDED", self.refusal(rule, unit))
    }

    /// The value that it had in a [refusal](Self::refusal) which one of these diagnostics quotes.
    fn met_in(self, diagnostics: &[&Diagnostic]) -> Option<usize> {
        let mark = format!(" (the limit {})", self.name());
        let rules = diagnostics.iter().filter_map(|diagnostic| Some(diagnostic.message.split_once(&mark)?.0));
        rules.filter_map(|rule| rule.rsplit(' ').find_map(|word| word.parse().ok())).max()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_file_is_held_only_to_the_limits_that_it_met() {
        let values = || (Limit::SqlDepth.get(), Limit::FlowSteps.get());
        let met = |steps| Diagnostic::warning("", format!("7 left: at most {steps} steps (the limit flow-steps), so"));
        let as_stored = |met: &Diagnostic| (Limit::as_stored(&[met], values), Limit::has_risen(&[met]));
        assert_eq!(Limit::as_stored(&[], values), (200, 100_000));
        assert_eq!(as_stored(&met(30_000)), ((200, 30_000), false));
        assert_eq!(as_stored(&met(50)), ((200, 20_000), true));
        assert_eq!(as_stored(&Limit::SqlDepth.exceeded("SQL nests at most", "deep")), ((100, 100_000), false));
        assert_eq!(values(), (100, 20_000));
    }
}
