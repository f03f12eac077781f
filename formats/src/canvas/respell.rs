//! Respells the habits of Teradata and Db2, which have no dialect of their own, so that the SQL importer reads them.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Matches what may look like code and is none: comments, strings, quoted names and variables.
pub(crate) const HIDING: &str = r#"--.*|/\*(?s:.*?)\*/|'[^']*'|"[^"]*"|`[^`\n]*`|\$\{[^}]*\}"#;

/// Each pattern has one group, for which `{}` stands in its replacement.
const RESPELLINGS: &[(&str, &str)] = &[
    (r"(\^=)", "<>"),
    // A column may be called `sel`.
    (r"(\(\s*sel\s+(?:[-+=<>!,)|/]|(?:is|in|not|like|between|as|and|or)\b))", "{}"),
    (r"((?:\A|;)\s*|\(\s*|\b(?:union|all|minus)\s+)sel\s", "{}SELECT "),
    (r"((?:\A|;)\s*)del\s+from\s", "{}DELETE FROM "),
    (
        r"(\block(?:ing)?\s+(?:row|(?:table\s+|view\s+|database\s+)?[\w.${}]+)\s+for\s+access\s+sel(?:ect)?\s)",
        "SELECT ",
    ),
    (r"(\b(?:with\s+(?:ur|cs|rs|rr)|for\s+(?:fetch|read)\s+only(?:\s+with\s+(?:ur|cs|rs|rr))?)[\s;]*\z)", " "),
    (r"\bcurrent\s+(date|timestamp|time)\b", "CURRENT_{}"),
    // MySQL's `INTERVAL -1 DAY` ends as Db2's `d - 1 DAY` does, and stays as it is.
    (r"(\binterval\s+(?:\w+\s*)?[-+]\s*\d+)", "{}"),
    (r"\+\s*(\d+\s+(?:day|month|year|hour|minute))s?\b", "+ INTERVAL {}"),
    (r"-\s*(\d+\s+(?:day|month|year|hour|minute))s?\b", "- INTERVAL {}"),
];

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let patterns: Vec<_> = RESPELLINGS.iter().map(|(pattern, _)| pattern.replace(r"\b", r"(?-u:\b)")).collect();
    Regex::new(&format!("(?i){HIDING}|{}", patterns.join("|"))).expect("it is valid")
});

pub(crate) fn standard_sql(text: &str) -> Cow<'_, str> {
    TOKEN.replace_all(text, |found: &Captures<'_>| {
        let mut groups = RESPELLINGS.iter().zip(found.iter().skip(1));
        let respelled = groups.find_map(|((_, replacement), group)| Some(replacement.replace("{}", group?.as_str())));
        respelled.unwrap_or_else(|| found[0].to_owned())
    })
}

#[cfg(test)]
mod tests {
    use super::standard_sql;

    #[test]
    fn a_duration_becomes_an_interval_unless_it_is_one() {
        assert_eq!(standard_sql("d - 14 MONTHS + 1 DAY"), "d - INTERVAL 14 MONTH + INTERVAL 1 DAY");
        for kept in ["DATE_ADD(d, INTERVAL -1 DAY)", "d + INTERVAL n + 1 DAY", "'d - 1 DAY'"] {
            assert_eq!(standard_sql(kept), kept);
        }
    }

    #[test]
    fn names_stay() {
        assert_eq!(standard_sql("a IN (sel id FROM t)"), "a IN (SELECT id FROM t)");
        for kept in ["WHERE (sel = 1) OR (sel IS NULL)", "SELECT `Sales - 12 Months` FROM t"] {
            assert_eq!(standard_sql(kept), kept);
        }
    }
}
