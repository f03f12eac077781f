//! Respells what the SQL importer does not read: the tool's braces around an outer join, and a parameter that is a column.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::canvas::expression::mentions;
use crate::canvas::respell::{HIDING, standard_sql};
use crate::informatica::expression::Kind;
use crate::informatica::variables::Variables;

static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!(r"{HIDING}|(\{{\s*(?i:oj)\s|[{{}}])")).expect("it is valid"));

pub(super) fn plain(text: &str, variables: &Variables<'_>) -> String {
    if !text.contains(['{', '}']) {
        return standard_sql(text).into_owned();
    }
    let respell = |found: &Captures<'_>| {
        if found.get(1).is_some() {
            return " ".to_owned();
        }
        // A variable alone in a select list could hold several columns, unless it is declared as a number.
        let (token, whole) = (&found[0], found.get_match());
        let name = token.strip_prefix("${").and_then(|it| it.strip_suffix('}'));
        let is_number = |name: &&str| variables.value(name).kind == Kind::Number;
        match name.filter(is_number).filter(|_| is_selected(&text[..whole.start()], &text[whole.end()..])) {
            Some(name) => format!("{token} AS \"{name}\""),
            None => token.to_owned(),
        }
    };
    standard_sql(&TOKEN.replace_all(text, respell)).into_owned()
}

/// Whether what stands between two texts is a whole item of the outermost select list.
fn is_selected(before: &str, after: &str) -> bool {
    const LONGEST_LIST: usize = 16 << 10;
    let after = after.trim_start();
    let ends_item = after.starts_with(',') || after.get(..4).is_some_and(|it| it.eq_ignore_ascii_case("from"));
    if !ends_item || before.len() > LONGEST_LIST {
        return false;
    }
    let before = before.trim_end().to_lowercase();
    (before.ends_with(',') || before.ends_with("select"))
        && mentions(&before, "select")
        && !mentions(&before, "from")
        && before.matches('(').count() == before.matches(')').count()
}
