//! Secrets in JSON: parameters, arguments, settings, code, and any other string.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::{Kind, MASK, dbt, mask_setting, names, pattern, splice};

pub(super) static STRING: LazyLock<Regex> = pattern!(r#""(?:[^"\\]|\\.)*""#);

/// `compiled` are the secrets that dbt has put into SQL.
pub(super) fn mask(json: &str, compiled: &HashSet<String>) -> String {
    // dbt keeps lists under the ids of its nodes, which name no settings.
    static NODE_ID: LazyLock<Regex> = pattern!(r"^(?:model|seed|snapshot|source|test|exposure|analysis)\.\w+\.");
    let mut edits = Vec::new();
    let mut name = String::new();
    // The setting that an object of the form `{"name": ..., "value": ...}` holds.
    let mut label = String::new();
    let mut previous_end = 0;
    for found in STRING.find_iter(json) {
        let gap = &json[std::mem::replace(&mut previous_end, found.end())..found.start()];
        if gap.contains(['{', '}']) {
            label.clear();
        }
        let Ok(string) = serde_json::from_str::<String>(found.as_str()) else { continue };
        if json[found.end()..].trim_start().starts_with(':') {
            // An expression's text belongs to the name that the expression stands under.
            if !(gap.trim_end().ends_with('{') && matches!(string.as_str(), "literal" | "text")) {
                name = string;
            }
            continue;
        }
        let masked = match name.as_str() {
            "unknown" => mask_setting(&name, &string, || Kind::Sql),
            "raw_code" | "raw_sql" | "compiled_code" | "compiled_sql" | "macro_sql" | "sql" | "pre-hook"
            | "post-hook" | "pre_hook" | "post_hook" | "sql_header" => dbt::mask_code(&string, compiled).into(),
            "value" if names::holds_secret(&label, &string) => MASK.into(),
            id if gap.contains(['[', ',']) && NODE_ID.is_match(id) => super::mask(&string, Kind::Value),
            _ => mask_setting(&name, &string, || Kind::of(&name, &string)),
        };
        if masked != string {
            edits.push((found.range(), serde_json::Value::from(masked).to_string()));
        }
        if matches!(name.as_str(), "name" | "key") {
            label = string;
        }
    }
    splice(json, edits)
}
