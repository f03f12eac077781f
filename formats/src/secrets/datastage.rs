//! Secrets in IBM DataStage exports and flows.
//!
//! An export repeats its settings in generated code and in compiled jobs, each time with other escapes. Braid reads
//! neither, so compiled jobs are always emptied, and a job's generated code is if the job holds a secret.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use braid_schema::Diagnostic;
use regex::{Captures, Regex};
use serde_json::Value as Json;

use super::json::STRING;
use super::{Edit, Kind, MASK, is_plain, is_worth_hiding, line_breaks, names, pattern, splice, string_literal};
use crate::datastage::Assembly;
use crate::datastage::record::{self, Form, Record, Value};

const GENERATED: &[&str] = &["OrchestrateCode", "TrxGenCode", "JobControlCode"];
/// The type of a parameter whose value is encrypted.
const ENCRYPTED: &str = "1";

/// How compressed data begins in Base64.
const GZIP: &str = "H4sIA";

pub(super) fn mask(text: &str) -> Result<String, Diagnostic> {
    if text.trim_start().starts_with('{') {
        return Ok(mask_json(text));
    }
    let mut edits = Vec::new();
    record::sections(text, &[], |section| {
        let (first, mut generated) = (edits.len(), Vec::new());
        let mut pending = vec![&section];
        while let Some(record) = pending.pop() {
            pending.extend(&record.children);
            for value in record.values.iter().filter(|value| !matches!(value.raw, "" | "0" | "1")) {
                let is_generated = GENERATED.contains(&value.name)
                    || (value.name == "Value" && GENERATED.contains(&&*record.text("Name")));
                if value.form == Form::Compiled {
                    edits.push((place(text, value), "\n".repeat(line_breaks(value.raw))));
                } else if is_generated {
                    generated.push(value);
                } else {
                    edits.extend(mask_value(record, value).map(|masked| (place(text, value), masked)));
                }
            }
        }
        let has_secret = edits.len() > first;
        edits.extend(generated.into_iter().filter_map(|code| mask_generated(text, code, has_secret)));
    })?;
    Ok(splice(text, edits))
}

fn place(text: &str, value: &Value<'_>) -> Range<usize> {
    let start = value.raw.as_ptr().addr() - text.as_ptr().addr();
    start..start + value.raw.len()
}

fn mask_generated(text: &str, code: &Value<'_>, job_has_secret: bool) -> Option<Edit> {
    let plain = code.text();
    // Job control may be written by hand, and is then kept as far as it can be.
    let masked = match code.name == "JobControlCode" && !plain.contains("Sequencer generated code") {
        true => mask_text(&plain, Kind::Script),
        false if job_has_secret => (MASK.to_owned() + &"\n".repeat(line_breaks(code.raw))).into(),
        false => mask_text(&plain, Kind::Value),
    };
    let spelled =
        if code.form == Form::Quoted { code.spell(&masked) } else { code.spell(&masked).replace("\\(A)", "\n") };
    (masked != plain).then(|| (place(text, code), spelled))
}

/// The new spelling of a value that holds a secret.
fn mask_value(record: &Record<'_>, value: &Value<'_>) -> Option<String> {
    let is_given =
        matches!(value.name, "Value" | "Default" | "DisplayValue" | "InitialValue" | "Expression" | "ParsedExpression")
            || (value.name == "Description" && record.kind.ends_with("Values"));
    if !is_given && !names::may_name_secret(value.name) && is_plain(value.raw) && !value.raw.contains('{') {
        return None;
    }
    let (plain, own_name) = (value.text(), record.text("Name"));
    let name = if is_given { &own_name } else { value.name };
    let is_code = matches!(value.name, "DisplayValue" | "InitialValue")
        || value.name.ends_with("Expression")
        || value.name.ends_with("Derivation")
        || value.name.ends_with("Constraint");
    let masked = if value.name == "Default" && record.text("ParamType") == ENCRYPTED {
        if is_reference(&plain) { plain.clone() } else { MASK.into() }
    } else if is_code {
        mask_code(if value.name.ends_with("Derivation") { &own_name } else { name }, &plain)
    } else if name == "XMLProperties" {
        mask_document(&plain)
    } else if plain.starts_with('\u{2}') {
        mask_list(&plain)
    } else if value.name == "Value" && plain.starts_with("/Connection/") {
        // It only says where a connector's document keeps the setting.
        return None;
    } else {
        mask_setting(name, &plain)
    };
    (masked != plain).then(|| value.spell(&masked))
}

/// Whether a value only says where the real one comes from.
fn is_reference(value: &str) -> bool {
    static REFERENCE: LazyLock<Regex> = pattern!(r"^(?:#[\w$. ]+#)+$|^\(As pre-defined\)$");
    REFERENCE.is_match(value.trim()) || !is_worth_hiding(value)
}

fn mask_setting<'a>(name: &str, value: &'a str) -> Cow<'a, str> {
    // `username_password_encryption` only says how a password is sent.
    let is_method = name.ends_with("_encryption") || name.ends_with("_security");
    if names::holds_secret(name, value) && !is_reference(value) && !is_method {
        return MASK.into();
    }
    if value.starts_with(GZIP) && !name.starts_with("wsdl") {
        // A Hierarchical stage's assembly may hold logins. A digest tells apart two that have one outline.
        let digest = value.bytes().fold(0_u32, |digest, byte| digest.wrapping_mul(31).wrapping_add(byte.into()));
        let outline =
            Assembly::unpack(value).unwrap_or_default().outline(|file| mask_text(file, Kind::Value).into_owned());
        return format!("{MASK}-{digest:08x}{outline}{}", "\n".repeat(line_breaks(value))).into();
    }
    if is_plain(value) && !value.contains('{') {
        return value.into();
    }
    let kind = if name.to_lowercase().ends_with("statement") { Kind::Sql } else { Kind::of(name, value) };
    mask_text(value, kind)
}

fn mask_text(text: &str, kind: Kind) -> Cow<'_, str> {
    static ENCODED: LazyLock<Regex> = pattern!(r"\{(?:iisenc|dsnextenc|xor|aes)\}[\w+/=]+");
    match ENCODED.replace_all(text, MASK) {
        Cow::Borrowed(_) => around_parameters(text, kind),
        Cow::Owned(plain) => around_parameters(&plain, kind).into_owned().into(),
    }
}

/// An expression is a secret only if it is a constant.
fn mask_code<'a>(name: &str, code: &'a str) -> Cow<'a, str> {
    let constant = string_literal(code, '"').or_else(|| string_literal(code, '\''));
    match constant.map(|text| (text, mask_setting(name, text))) {
        Some((text, masked)) if masked != text => code.replacen(text, &masked, 1).into(),
        Some(_) => code.into(),
        None => mask_text(code, Kind::Script),
    }
}

/// Masks a text in which `#name#` is a variable, by lending those the spelling that the other tools have.
fn around_parameters(text: &str, kind: Kind) -> Cow<'_, str> {
    static PARAMETER: LazyLock<Regex> = pattern!(r#"#[A-Za-z_$][\w$.]*#|\[&"[\w$.]+"\]"#);
    static LENT: LazyLock<Regex> = pattern!(r"\$\{#(\d+)\}");
    let masked = super::mask(text, kind);
    if masked == text || text.contains("${#") {
        return masked;
    }
    let mut parameters = Vec::new();
    let lent = PARAMETER.replace_all(text, |found: &Captures<'_>| {
        parameters.push(found[0].to_owned());
        format!("${{#{}}}", parameters.len() - 1)
    });
    let own = |found: &Captures<'_>| {
        found[1].parse().ok().and_then(|place: usize| parameters.get(place)).cloned().unwrap_or_default()
    };
    LENT.replace_all(&super::mask(&lent, kind), own).into_owned().into()
}

/// A connector's properties: XML in which each value is a CDATA section, or else plain text.
fn mask_document(document: &str) -> Cow<'_, str> {
    static PROPERTY: LazyLock<Regex> = pattern!(r"<([A-Za-z0-9_]+)([^<>]*)>(?s:<!\[CDATA\[(.*?)\]\]>|([^<]+))");
    let mut edits = Vec::new();
    for found in PROPERTY.captures_iter(document) {
        let Some(value) = found.get(3).or(found.get(4)) else { continue };
        let is_protected = found[2].contains("protectedstring") && !is_reference(value.as_str());
        let masked = if is_protected { MASK.into() } else { mask_setting(&found[1], value.as_str()) };
        edits.extend((masked != value.as_str()).then(|| (value.range(), masked.into_owned())));
    }
    if edits.is_empty() { document.into() } else { splice(document, edits).into() }
}

/// A nested list, whose items each have a name and a value.
fn mask_list(list: &str) -> Cow<'_, str> {
    static ITEM: LazyLock<Regex> = pattern!("\u{3}([^\u{1}-\u{3}]+)\u{2}([^\u{1}-\u{3}]+)");
    ITEM.replace_all(list, |found: &Captures<'_>| {
        format!("\u{3}{}\u{2}{}", &found[1], mask_setting(&found[1], &found[2]))
    })
}

/// Each text is judged where it stands in the tree, and then replaced wherever it is spelled under the same key.
fn mask_json(text: &str) -> String {
    let Ok(root) = braid_schema::json::parse::<Json>(text) else { return super::json::mask(text, &Default::default()) };
    let mut secrets = std::collections::HashMap::new();
    // Each value with its key, and with the name and encryption of the parameter that it belongs to.
    let mut pending = vec![(&root, "", "", false)];
    while let Some((value, key, label, is_encrypted)) = pending.pop() {
        match value {
            Json::Array(items) => pending.extend(items.iter().map(|item| (item, key, label, is_encrypted))),
            Json::Object(members) => {
                let named = ["name", "Name", "columnName", "key"].iter().find_map(|it| members.get(*it)?.as_str());
                let label = named.unwrap_or(if key == "value_from" { label } else { "" });
                let is_encrypted =
                    members.get("type").and_then(Json::as_str).is_some_and(|it| it.eq_ignore_ascii_case("encrypted"))
                        || (is_encrypted && key == "value_from");
                pending.extend(members.iter().map(|(key, member)| (member, key.as_str(), label, is_encrypted)));
            }
            Json::String(plain) => {
                let masked = match key {
                    "value" | "default" if is_encrypted && !is_reference(plain) => MASK.into(),
                    "expression" | "parsedExpression" | "Derivation" | "InitialValue" => {
                        mask_code(if is_encrypted { "password" } else { label }, plain)
                    }
                    "value" | "default" => mask_setting(label, plain),
                    _ => mask_setting(key, plain),
                };
                secrets.extend((masked != *plain).then(|| ((key, plain.as_str()), masked.into_owned())));
            }
            _ => {}
        }
    }
    let (mut edits, mut key) = (Vec::new(), String::new());
    for found in STRING.find_iter(text).take_while(|_| !secrets.is_empty()) {
        let Ok(plain) = serde_json::from_str::<String>(found.as_str()) else { continue };
        if text[found.end()..].trim_start().starts_with(':') {
            key = plain;
        } else if let Some(masked) = secrets.get(&(key.as_str(), plain.as_str())) {
            edits.push((found.range(), Json::from(masked.as_str()).to_string()));
        }
    }
    splice(text, edits)
}
