//! The rules that give a table one name, as users set them.

use std::sync::Arc;

use braid_analysis::lineage::LineageIndex;
use braid_schema::{Dataset, DatasetKind, Identity, IdentityRule};
use braid_store::{Event, Revision};
use serde_json::Value;

use super::Service;
use super::catalog::Catalog;
use super::settings::Setting;
use super::view::DatasetName;
use crate::error::{Code, Error, Result};

const MAX_RULES: usize = 50_000;
const MAX_TEXT_CHARS: usize = 4096;
/// Those of datasets that are no tables or files.
const RESERVED_NAMESPACES: [&str; 3] = ["variable", "temporary", "port"];

/// A value of `None` removes the rule.
pub(crate) enum RuleChange {
    Variable { prefix: String, name: String, value: Option<String> },
    Connection { prefix: String, namespace: String, same_as: Option<String> },
    DefaultSchema { prefix: String, namespace: String, schema: Option<String> },
    Alias { dataset: DatasetName, same_as: Option<DatasetName> },
}

impl Setting for IdentityRule {
    const KIND: &str = "identity rule";
}

impl Catalog {
    /// Brings `identity` up to date with the settings, which a write has checked.
    pub(super) fn read_identity(&mut self) {
        let rules = self.settings::<IdentityRule>().unwrap_or_default();
        self.identity = Arc::new(Identity::new(rules.into_values()).unwrap_or_default());
    }
}

impl Service {
    /// One write, which also reads again the files whose datasets get other names. `None` if nothing changed.
    pub async fn set_identity(self: &Arc<Self>, changes: Vec<RuleChange>) -> Result<Option<Event>> {
        let standing = self.identity_rules(None).await?;
        let settling = self.with_lineage(None, move |view, _| {
            // Aliases are left out, since they apply after the other rules.
            let naming = standing.iter().filter(|rule| !matches!(rule, IdentityRule::Alias { .. })).cloned();
            let naming = Identity::new(naming).unwrap_or_default();
            changes.into_iter().map(|change| change.settle(&view.index, &standing, &naming)).collect::<Result<Vec<_>>>()
        });
        let changes = settling.await??;
        let writing = self.write(move |plan| {
            for (rule, is_kept) in changes {
                let key = key_of(&rule);
                if !is_kept && plan.setting::<IdentityRule>(&key)?.is_none() {
                    return Err(Code::NotFound.because(format!("there is no rule {key}")));
                }
                plan.set_setting(&key, is_kept.then_some(&rule));
            }
            let rules = plan.settings::<IdentityRule>()?;
            if rules.len() > MAX_RULES {
                return Err(Code::LimitExceeded.because(format!("a repository holds at most {MAX_RULES} rules")));
            }
            plan.relink(&Identity::new(rules.into_values()).map_err(|conflict| Code::Conflict.because(conflict))?)
        });
        Ok(writing.await?.event)
    }

    pub async fn identity_rules(&self, as_of: Option<Revision>) -> Result<Vec<IdentityRule>> {
        Ok(self.settings(as_of).await?.into_values().collect())
    }

    pub(super) async fn identity(&self, as_of: Option<Revision>) -> Result<Arc<Identity>> {
        match as_of {
            None => Ok(self.catalog().identity.clone()),
            Some(_) => Ok(Arc::new(Identity::new(self.identity_rules(as_of).await?).unwrap_or_default())),
        }
    }
}

impl RuleChange {
    /// The rule, and whether it is to be kept or removed.
    pub(super) fn settle(
        self,
        index: &LineageIndex,
        standing: &[IdentityRule],
        naming: &Identity,
    ) -> Result<(IdentityRule, bool)> {
        Ok(match self {
            Self::Variable { prefix, name, value } => {
                let name = name.strip_prefix("${").and_then(|it| it.strip_suffix('}')).unwrap_or(&name).to_owned();
                let (is_kept, value) = (value.is_some(), value.unwrap_or_default());
                if value.contains("${") || value.chars().count() > MAX_TEXT_CHARS {
                    return Err(invalid(&format!(
                        "a value holds no variable, and at most {MAX_TEXT_CHARS} characters"
                    )));
                }
                (IdentityRule::Variable { prefix: short(prefix)?, name: text(name)?, value }, is_kept)
            }
            Self::Connection { prefix, namespace, same_as } => {
                let (is_kept, same_as) = (same_as.is_some(), same_as.map(usable).transpose()?.unwrap_or_default());
                (IdentityRule::Connection { prefix: short(prefix)?, namespace: usable(namespace)?, same_as }, is_kept)
            }
            Self::DefaultSchema { prefix, namespace, schema } => {
                if schema.as_ref().is_some_and(|schema| schema.split('.').any(|part| part.trim().is_empty())) {
                    return Err(invalid("a default schema is a name, or names with dots between them"));
                }
                let (is_kept, schema) = (schema.is_some(), short(schema.unwrap_or_default())?);
                (IdentityRule::DefaultSchema { prefix: short(prefix)?, namespace: usable(namespace)?, schema }, is_kept)
            }
            Self::Alias { dataset, same_as } => {
                let dataset = end_of_alias(dataset, index, standing, naming)?;
                let target = same_as.map(|name| end_of_alias(name, index, standing, naming)).transpose()?;
                if target.as_ref().is_some_and(|target| target.key() == dataset.key()) {
                    return Err(invalid(&format!("{dataset} cannot be an alias of itself")));
                }
                let (is_kept, same_as) = (target.is_some(), target.unwrap_or_else(|| dataset.clone()));
                (IdentityRule::Alias { dataset, same_as }, is_kept)
            }
        })
    }
}

/// The dataset of this name that has an alias or that flows use. One that is neither needs its namespace.
fn end_of_alias(
    given: DatasetName,
    index: &LineageIndex,
    standing: &[IdentityRule],
    naming: &Identity,
) -> Result<Dataset> {
    let (name, namespace) = (text(given.name)?, given.namespace.map(usable).transpose()?);
    let aliased = standing.iter().filter_map(|rule| match rule {
        IdentityRule::Alias { dataset, .. } => Some(dataset),
        _ => None,
    });
    let is_meant = |dataset: &&Dataset| {
        let is_inside = namespace.as_ref().is_none_or(|it| it.eq_ignore_ascii_case(&dataset.namespace));
        is_inside && (dataset.name == name || (!dataset.case_sensitive && dataset.name.eq_ignore_ascii_case(&name)))
    };
    let mut found: Vec<_> = aliased.clone().filter(is_meant).chain(index.find(&name, namespace.as_deref())).collect();
    found.retain(|dataset| dataset.kind != DatasetKind::Variable);
    if found.is_empty() {
        let meanings = naming.meanings(&name, namespace.as_deref());
        let known = |key| aliased.clone().find(|it| it.key() == key).or(index.spelled(&key));
        found.extend(meanings.into_iter().filter_map(known));
    }
    match (&found[..], namespace) {
        ([only], _) if only.kind == DatasetKind::View => Ok(Dataset { kind: DatasetKind::Table, ..(*only).clone() }),
        ([only], _) => Ok((*only).clone().in_format(None)),
        ([], Some(namespace)) if namespace == "file" => Ok(Dataset::file(name)),
        ([], Some(namespace)) => Ok(Dataset::table(namespace, name)),
        ([], None) => Err(Code::NotFound.because(format!("no flow uses \"{name}\": check it, or give its namespace"))),
        (several, _) => Err(super::view::ambiguous(&name, several)),
    }
}

/// What a rule is stored under, and what the history calls it.
fn key_of(rule: &IdentityRule) -> String {
    let quoted = |text: &str| Value::from(text).to_string();
    let (what, subject, prefix) = match rule {
        IdentityRule::Variable { prefix, name, .. } => ("variable", quoted(name), prefix),
        IdentityRule::Connection { prefix, namespace, .. } => ("connection", quoted(&namespace.to_lowercase()), prefix),
        IdentityRule::DefaultSchema { prefix, namespace, .. } => {
            ("schema of", quoted(&namespace.to_lowercase()), prefix)
        }
        IdentityRule::Alias { dataset, .. } => {
            return format!("for the dataset {} in {}", quoted(&dataset.key().name), quoted(&dataset.key().namespace));
        }
    };
    let scope = if prefix.is_empty() { String::new() } else { format!(" under {}", quoted(prefix)) };
    format!("for the {what} {subject}{scope}")
}

fn usable(namespace: String) -> Result<String> {
    if RESERVED_NAMESPACES.contains(&namespace.to_lowercase().as_str()) {
        return Err(invalid(&format!("the namespace \"{namespace}\" holds no tables or files")));
    }
    text(namespace)
}

fn text(given: String) -> Result<String> {
    if given.trim().is_empty() { Err(invalid("a name or a namespace cannot be empty")) } else { short(given) }
}

fn short(given: String) -> Result<String> {
    let fits = given.chars().count() <= MAX_TEXT_CHARS;
    fits.then_some(given).ok_or_else(|| invalid(&format!("a text in a rule holds at most {MAX_TEXT_CHARS} characters")))
}

fn invalid(why: &str) -> Error {
    Code::InvalidInput.because(why)
}
