//! What the names of columns, tables and ports say by the conventions of warehouses. In doubt they say nothing.

use braid_schema::{Dataset, DatasetKind, words};

/// As the whole of a name or its end, without separators.
const VALIDITY_ENDS: &str = "validto validtodate validtodatetime validuntil validthrough validthru effectiveto effto effectiveenddate gueltigbis";
const END_DATES: &str =
    "dateto enddate enddt enddatetime dateend expirydate expirationdate expiredate expdate datafim fechafin datefin";
const CURRENT_FLAGS: &str = "iscurrent currentflag currentflg currentind currentindicator currentrecord currentrow \
    flagcurrent islatest latestflag ltstflg";

pub(super) fn ends_validity(column: &str) -> bool {
    ends_with_any(&words(column), VALIDITY_ENDS)
}

/// An end that need not be that of a version.
pub(super) fn is_end_date(column: &str) -> bool {
    ends_with_any(&words(column), END_DATES) && !ends_validity(column)
}

pub(super) fn is_start(column: &str) -> bool {
    has_any(&words(column), "start from begin")
}

pub(super) fn is_hash(column: &str) -> bool {
    has_any(&words(column), "hash rowhash hashdiff checksum crc md sha digest")
}

pub(super) fn is_dimension(table: &Dataset) -> bool {
    let is_sign = |word: &String| ["dim", "hist", "scd"].iter().any(|stem| word.starts_with(stem));
    words(&table.name).iter().any(is_sign)
}

/// A record of runs, whose rows are opened and closed too.
pub(super) fn is_log(table: &Dataset) -> bool {
    has_any(&own_words(table), "log logs audit run runs batch batches execution executions")
}

/// `order_rejects` does, and `dim_error_code` only describes errors.
pub(super) fn holds_rejects(dataset: &Dataset) -> bool {
    let words = own_words(dataset);
    is_about_errors(&words.join(" ")) && !has_any(&words, "dim code codes type types")
}

/// Such as `customers` and `old_customer`.
pub(super) fn are_alike(table: &Dataset, other: &Dataset) -> bool {
    let stems = |table| {
        let telling = own_words(table)
            .into_iter()
            .filter(|word| word.len() > 3 && !["fact", "table", "stage", "staging"].contains(&&**word));
        telling.map(|word| word.trim_end_matches('s').to_owned()).take(16).collect::<Vec<_>>()
    };
    let others = stems(other);
    stems(table).iter().any(|stem| others.contains(stem))
}

pub(super) fn marks_current(column: &str) -> bool {
    let words = words(column);
    ends_with_any(&words, CURRENT_FLAGS) || matches!(&words[..], [.., last] if last == "current" && words.len() < 3)
}

/// `customer_key` in `dim_customer` is one, and so is `SK_CustomerID`. `store_key` there is another table's.
pub(super) fn is_surrogate_key(column: &str, table: &Dataset) -> bool {
    let mut words = words(column);
    let count = words.len();
    let is_marked = words.iter().any(|word| ["sk", "tk", "skey", "surrogate", "surr"].contains(&&**word));
    if !is_marked && words.last().is_none_or(|last| last != "key") {
        return false;
    }
    words.retain(|word| !["sk", "tk", "skey", "surrogate", "surr", "key", "id", "dim"].contains(&&**word));
    // In `api_keys` the keys are the data.
    if !is_marked && has_any(&own_words(table), "key keys") {
        return false;
    }
    let table: String = table.name.to_lowercase().chars().filter(|letter| letter.is_alphabetic()).collect();
    (is_marked || count > 1) && words.iter().all(|word| table.contains(word.trim_end_matches(['s', 'y'])))
}

/// `rejects`, `ErrorCode` and `invalid_rows` are, and `no_error` is not.
pub(super) fn is_about_errors(name: &str) -> bool {
    let words = words(name);
    let is_fault = |word: &String| ["reject", "error", "invalid"].iter().any(|stem| word.starts_with(stem));
    words.iter().any(is_fault) && !words.iter().any(|word| ["no", "not", "non", "without", "free"].contains(&&**word))
}

/// Without a table's schema, or a file's folders and extension.
fn own_words(dataset: &Dataset) -> Vec<String> {
    let name = match dataset.kind {
        DatasetKind::File => dataset.name.rsplit(['/', '\\']).next().and_then(|file| file.split('.').next()),
        _ => dataset.name_parts().last().copied(),
    };
    words(name.unwrap_or_default())
}

fn has_any(words: &[String], wanted: &str) -> bool {
    words.iter().any(|word| wanted.split(' ').any(|it| it == word))
}

/// Whether its last words, written together, are one of the endings. So `spend_date` does not end in `enddate`.
fn ends_with_any(words: &[String], endings: &str) -> bool {
    let tails = (words.len().saturating_sub(4)..words.len()).map(|start| words[start..].concat());
    tails.into_iter().any(|tail| endings.split_whitespace().any(|ending| ending == tail))
}
