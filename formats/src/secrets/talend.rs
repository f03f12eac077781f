//! Secrets in Talend jobs. Most settings are Java, in which only a string can be a secret: `context.password` is none.

use std::sync::LazyLock;

use braid_schema::Diagnostic;
use regex::Regex;
use roxmltree::Node;

use super::xml::{Rulings, Spot, Verdict, mask_with};
use super::{Kind, MASK, names, pattern, splice, string_literal};
use crate::talend::{from_hex, stored};

/// What the Studio writes in place of a password. Its default key is the same in every installation.
static ENCRYPTED: LazyLock<Regex> = pattern!(r"enc:[a-z.]+\.key\.v[0-9]+:[A-Za-z0-9+/=]+");

pub(super) fn mask(text: &str) -> Result<String, Diagnostic> {
    mask_with(text, rule)
}

fn rule<'a>(element: Node<'a, '_>) -> Rulings<'a> {
    let attribute = |name| element.attribute(name).unwrap_or_default();
    let on = |name, verdict| vec![(Spot::Attribute(name), verdict)];
    match element.tag_name().name() {
        "contextParameter" if attribute("type") == "id_Password" || ENCRYPTED.is_match(attribute("value")) => {
            vec![(Spot::Attribute("value"), Verdict::Secret), (Spot::Attribute("rawValue"), Verdict::Secret)]
        }
        "elementParameter" if attribute("field") == "PASSWORD" && element.has_attribute("rawValue") => {
            let masked = |name| (Spot::Attribute(name), Verdict::Masked(mask_secret(attribute(name))));
            vec![masked("value"), masked("rawValue")]
        }
        "elementParameter" => match (attribute("name"), attribute("value")) {
            (_, "" | "true" | "false") => on("value", Verdict::Harmless),
            ("PROPERTIES", json) if json.starts_with('{') => on("value", Verdict::Masked(mask_stored(json))),
            ("INLINECONTENT", lines) => on("value", Verdict::Masked(mask_pairs(lines))),
            ("COMMENT" | "HINT" | "LABEL", _) => on("value", Verdict::Search(Kind::Prose)),
            // The newest components keep plain values, which are judged by name and shape.
            (name, _) if name.starts_with("configuration.") && attribute("field") != "PASSWORD" => Vec::new(),
            (name, code) => {
                // The job's own connection for loading its context has the usual names, with this ending.
                let name = name.trim_end_matches("_IMPLICIT_CONTEXT");
                let is_secret =
                    matches!(attribute("field"), "PASSWORD" | "HIDDEN_TEXT") || names::holds_secret(name, code);
                on("value", Verdict::Masked(if is_secret { mask_secret(code) } else { mask_code(code) }))
            }
        },
        "elementValue" => on("value", mask_cell(element)),
        "mapperTableEntries" | "globalMapKeysValues" | "nodes" | "children" => {
            on("expression", Verdict::Masked(mask_named(attribute("name"), attribute("expression"))))
        }
        _ => Vec::new(),
    }
}

/// A value in a table may be named by its column, or by the cell before it.
fn mask_cell(cell: Node<'_, '_>) -> Verdict {
    let [column, written] = ["elementRef", "value"].map(|name| cell.attribute(name).unwrap_or_default());
    if matches!(written, "" | "true" | "false") || column == "SCHEMA_COLUMN" {
        return Verdict::Harmless;
    }
    let text = |cell: Node<'_, '_>| {
        let written = cell.attribute("value").unwrap_or_default();
        (cell.attribute("hexValue") == Some("true"))
            .then(|| from_hex(written))
            .flatten()
            .unwrap_or_else(|| written.to_owned())
    };
    let is_value = column == "ARRAY" || column.contains("VALUE") && column != "RVALUE";
    let name = cell.prev_sibling_element().filter(|_| is_value).map_or_else(|| column.to_owned(), text);
    let code = text(cell);
    let masked = mask_named(name.trim_matches('"'), &code);
    Verdict::Masked(match code == written {
        _ if masked == code => return Verdict::Harmless,
        true => masked,
        false => masked.bytes().map(|byte| format!("{byte:02x}")).collect(),
    })
}

/// An expression that gives a value to a column or a variable.
fn mask_named(name: &str, code: &str) -> String {
    if string_literal(code, '"').is_some_and(|constant| names::holds_secret(name, constant)) {
        format!("\"{MASK}\"")
    } else {
        mask_code(code)
    }
}

/// The value of a setting that is there for a secret, unless it only says where to find one.
fn mask_secret(code: &str) -> String {
    static REFERENCE: LazyLock<Regex> =
        pattern!(r#"^[\s(]*(?:""|context\.\w+|(?:String\s*\)\s*)?globalMap\.get\("[\w.]+"\))?[\s)]*$"#);
    if REFERENCE.is_match(code) { code } else { MASK }.to_owned()
}

fn mask_code(code: &str) -> String {
    let masked = super::mask(code, Kind::Script);
    if masked.contains("enc:") { ENCRYPTED.replace_all(&masked, MASK).into_owned() } else { masked.into_owned() }
}

/// Lines of a name and a value, as they feed a `tContextLoad`.
fn mask_pairs(lines: &str) -> String {
    static PAIR: LazyLock<Regex> = pattern!(r"(?m)^([A-Za-z0-9_.]+)[;=,|\t]([^\r\n]+)");
    let secrets = PAIR.captures_iter(lines).filter(|pair| names::holds_secret(&pair[1], &pair[2]));
    let edits = secrets.filter_map(|pair| Some((pair.get(2)?.range(), MASK.to_owned()))).collect();
    super::mask(&splice(lines, edits), Kind::Value).into_owned()
}

fn mask_stored(json: &str) -> String {
    let mut edits = Vec::new();
    // A schema holds only the descriptions of columns.
    for setting in stored::settings(json).into_iter().filter(|setting| !setting.path.ends_with(".schema")) {
        let (name, code) = (setting.path.rsplit('.').next().unwrap_or_default(), setting.text(json));
        let is_secret = setting.is_encrypted || names::holds_secret(name, &code);
        let masked = if is_secret { mask_secret(&code) } else { mask_code(&code) };
        if masked != code {
            edits.push((setting.value, serde_json::Value::String(masked).to_string()));
        }
    }
    ENCRYPTED.replace_all(&splice(json, edits), MASK).into_owned()
}
