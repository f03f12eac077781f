//! Secrets in Informatica PowerCenter exports. Connections are not exported, so secrets stand in commands, in the
//! defaults of parameters, in expressions and in the attributes of plug-ins.

use std::sync::LazyLock;

use braid_schema::Diagnostic;
use regex::{Captures, Regex};
use roxmltree::Node;

use super::xml::{Rulings, Spot, Verdict};
use super::{Kind, MASK, is_worth_hiding, names, pattern, string_literal};

/// Elements whose attributes only name and describe a structure. They are most of a file.
const STRUCTURE: &[&str] = &["CONNECTOR", "SOURCEFIELD", "TARGETFIELD", "TRANSFORMFIELD", "INSTANCE"];

/// Each captures the secret.
static SHAPES: [LazyLock<Regex>; 6] = [
    // The tool's own commands, and the shells of databases.
    pattern!(
        r#"(?:(?i-u:\b(?:pmcmd|infacmd)\b)[^\n]*? -(?i-u:p|pd|password)|(?i-u:\bpmrep\b)[^\n]*? -x"#,
        r#"|(?i-u:\b(?:isql|dbisql|zip|unzip)\b)[^\n]*? -P|(?i-u:\bnz(?:sql|load)\b)[^\n]*? -pw)\s+("[^"\n]*"|'[^'\n]*'|[^\s;]+)"#
    ),
    pattern!(r#"(?i-u:\bconnect\s+to\s+)\S+(?i-u:\s+user\s+)\S+(?i-u:\s+using\s+)('[^'\n]*'|[^\s;"]+)"#),
    pattern!(r#"(?i-u:\blftp\b)[^\n]*? -u +"?[^\s,]+,([^\s;"]+)"#),
    pattern!(r#"(?i-u:\bnet +use\b)[^\n]*? (?i-u:/user:)\S+ +("[^"\n]*"|[^\s/*;&][^\s;]*)"#),
    pattern!(r"(?i-u:\bpmpasswd +)([^\s;-][^\s;]*)"),
    pattern!(r"(?i-u:\baes_(?:en|de)crypt\s*)\((?:[^()']|'[^']*'|\((?:[^()]|\([^()]*\))*\))*?,\s*('[^']*')\s*\)"),
];

pub(super) fn mask(text: &str) -> Result<String, Diagnostic> {
    super::xml::mask_with(text, rule)
}

fn rule<'a>(element: Node<'a, '_>) -> Rulings<'a> {
    let (tag, name) = (element.tag_name().name(), element.attribute("NAME").unwrap_or_default());
    let is_structure = STRUCTURE.contains(&tag);
    let verdict = |attribute: &str, value: &str| match attribute {
        _ if value.is_empty() => Some(Verdict::Harmless),
        "EXPRESSION" | "CONDITION" => Some(expression(name, value)),
        "DEFAULTVALUE" if is_structure => Some(expression(name, value)),
        "VALUE" if tag == "VALUEPAIR" && name.starts_with('$') => Some(expression(name, value)),
        "VALUE" | "DEFAULTVALUE" => Some(setting(name, value)),
        "DESCRIPTION" | "COMMENTS" => Some(Verdict::Search(Kind::Prose)),
        _ => is_structure.then_some(Verdict::Harmless),
    };
    element.attributes().filter_map(|it| Some((Spot::Attribute(it.name()), verdict(it.name(), it.value())?))).collect()
}

/// The expression of a port or variable that is named like a secret holds one only if it is a plain string.
fn expression(name: &str, code: &str) -> Verdict {
    match string_literal(code, '\'') {
        Some(text) if names::holds_secret(name, text) && !is_reference(text) => Verdict::Masked(format!("'{MASK}'")),
        _ => search(code, Kind::Sql),
    }
}

fn setting(name: &str, value: &str) -> Verdict {
    if matches!(value, "YES" | "NO") || is_reference(value) {
        return Verdict::Harmless;
    }
    if names::holds_secret(name, value) {
        return Verdict::Secret;
    }
    let is_among = |words: &[&str]| words.iter().any(|word| name.contains(word));
    let kind = match Kind::of(name, value) {
        _ if is_among(&["Filter", "Join", "ondition", "Override", "Expression", "Decision Name"]) => Kind::Sql,
        _ if is_among(&["Snippet", "_Code"]) => Kind::Script,
        _ if name == "Email Text" => Kind::Prose,
        kind => kind,
    };
    search(value, kind)
}

fn is_reference(value: &str) -> bool {
    static REFERENCE: LazyLock<Regex> = pattern!(r"^['\x22]?(?:\$\$|\$(?i-u:param|pm))\w+['\x22]?$");
    value.contains('$') && REFERENCE.is_match(value.trim())
}

/// While the text is searched, each `$$name` is dressed as `${$$name}`, which the shared rules know as a reference.
fn search(text: &str, kind: Kind) -> Verdict {
    static BARE: LazyLock<Regex> = pattern!(r"(?:\$\$|\$(?i-u:param|pm))\w+");
    static DRESSED: LazyLock<Regex> = pattern!(r"\$\{(\$+\w+)\}");
    if !text.contains([' ', '(', '$']) {
        return Verdict::Search(kind);
    }
    let mut text = BARE.replace_all(text, "$${$0}").into_owned();
    for shape in SHAPES.iter().filter(|shape| shape.is_match(&text)).collect::<Vec<_>>() {
        text = shape.replace_all(&text, hide).into_owned();
    }
    Verdict::Masked(DRESSED.replace_all(&super::mask(&text, kind), "$1").into_owned())
}

/// The match with its secret masked, inside any quotes.
fn hide(found: &Captures<'_>) -> String {
    let (whole, secret) = (found.get_match(), &found[1]);
    let (inside, start) = (secret.trim_matches(['\'', '"']), found.get(1).map_or(0, |it| it.start() - whole.start()));
    let masked = if is_worth_hiding(inside) { secret.replacen(inside, MASK, 1) } else { secret.to_owned() };
    [&whole.as_str()[..start], &masked, &whole.as_str()[start + secret.len()..]].concat()
}
