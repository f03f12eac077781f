//! What the names of columns and ports say by the conventions of warehouses. In doubt they say nothing.

use braid_schema::words;

/// As the whole of a name or its end, without separators.
const VALIDITY_ENDS: &str = "validto validtodate validtodatetime validuntil validthrough validthru effectiveto effto \
    dateto enddate enddt enddatetime dateend expirydate expirationdate expiredate expdate datafim fechafin datefin gueltigbis";
const CURRENT_FLAGS: &str = "iscurrent currentflag currentflg currentind currentindicator currentrecord currentrow \
    flagcurrent islatest latestflag ltstflg";

pub(super) fn ends_validity(column: &str) -> bool {
    ends_with_any(&words(column), VALIDITY_ENDS)
}

pub(super) fn marks_current(column: &str) -> bool {
    let words = words(column);
    ends_with_any(&words, CURRENT_FLAGS) || matches!(&words[..], [.., last] if last == "current" && words.len() < 3)
}

/// `customer_key` in `dim_customer` is one, and so is `SK_CustomerID`. `store_key` there is another table's.
pub(super) fn is_surrogate_key(column: &str, table: &str) -> bool {
    let mut words = words(column);
    let count = words.len();
    let is_marked = words.iter().any(|word| ["sk", "tk", "skey", "surrogate", "surr"].contains(&&**word));
    if !is_marked && words.last().is_none_or(|last| last != "key") {
        return false;
    }
    words.retain(|word| !["sk", "tk", "skey", "surrogate", "surr", "key", "id", "dim"].contains(&&**word));
    let table: String = table.to_lowercase().chars().filter(|letter| letter.is_alphabetic()).collect();
    (is_marked || count > 1) && words.iter().all(|word| table.contains(word.trim_end_matches(['s', 'y'])))
}

/// `rejects`, `ErrorCode` and `invalid_rows` are, and `no_error` is not.
pub(super) fn is_about_errors(name: &str) -> bool {
    let words = words(name);
    let is_fault = |word: &String| ["reject", "error", "invalid"].iter().any(|stem| word.starts_with(stem));
    words.iter().any(is_fault) && !words.iter().any(|word| ["no", "not", "non", "without", "free"].contains(&&**word))
}

/// Whether its last words, written together, are one of the endings. So `spend_date` does not end in `enddate`.
fn ends_with_any(words: &[String], endings: &str) -> bool {
    let tails = (words.len().saturating_sub(4)..words.len()).map(|start| words[start..].concat());
    tails.into_iter().any(|tail| endings.split_whitespace().any(|ending| ending == tail))
}
