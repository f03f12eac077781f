//! The limits that an operator can set. They hold for the whole process, and are fixed before it reads anything.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::OnceLock;

const MIB: usize = 1 << 20;
const ANY: RangeInclusive<usize> = 1..=usize::MAX / 4;

static CHOSEN: OnceLock<BTreeMap<Limit, usize>> = OnceLock::new();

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
    ArchiveFiles "archive-files" = 100_000, ANY, "Files in a zip";
    XmlDepth "xml-depth" = 512, 1..=1024, "Nesting of XML elements";
    JsonDepth "json-depth" = 1168, 1..=2048, "Nesting of a JSON file";
    SqlDepth "sql-depth" = 100, 1..=200, "Nesting of a SQL statement";
    FlowSteps "flow-steps" = 20_000, 1..=1_000_000, "Steps in a flow";
    RequestValues "request-values" = 10_000_000, ANY, "Values in a GraphQL request and its variables";
    QueryDepth "query-depth" = 32, 1..=128, "Nesting of a GraphQL request";
    QueryFields "query-fields" = 20_000, ANY, "Fields that a request selects, with its fragments written out";
    QueryAliases "query-aliases" = 2_000, ANY, "Aliases in a request, with its fragments written out";
    AnswerItems "answer-items" = 2_000_000, ANY, "Items in all the lists of an answer, where lists within lists multiply";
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
        CHOSEN.get().and_then(|chosen| chosen.get(&self).copied()).unwrap_or_else(|| self.default_value())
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
}
