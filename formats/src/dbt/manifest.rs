//! The parts of `manifest.json` that bear on flows, in every version of its schema.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// Nodes are by their unique ids. Disabled ones stand apart from these, and are not read.
#[derive(Deserialize)]
pub(super) struct Manifest {
    pub metadata: Metadata,
    pub nodes: BTreeMap<String, Node>,
    #[serde(default, deserialize_with = "or_default")]
    pub sources: BTreeMap<String, Node>,
    #[serde(default, deserialize_with = "or_default")]
    pub exposures: BTreeMap<String, Node>,
}

#[derive(Deserialize)]
pub(super) struct Metadata {
    pub adapter_type: Option<String>,
    pub project_name: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Node {
    pub resource_type: Resource,
    pub name: String,
    pub package_name: String,
    /// A number or a text.
    #[serde(default)]
    version: Value,
    #[serde(default, deserialize_with = "or_default")]
    pub description: String,
    pub original_file_path: Option<String>,
    pub source_name: Option<String>,
    pub database: Option<String>,
    pub schema: Option<String>,
    pub alias: Option<String>,
    /// A source's name for its table.
    pub identifier: Option<String>,
    /// Quoted, as `ref` and `source` put it into SQL.
    pub relation_name: Option<String>,
    language: Option<String>,
    #[serde(default, alias = "raw_sql", deserialize_with = "or_default")]
    pub raw_code: String,
    #[serde(alias = "compiled_sql")]
    pub compiled_code: Option<String>,
    #[serde(default, deserialize_with = "or_default")]
    pub depends_on: Dependencies,
    #[serde(default)]
    pub config: Config,
    /// Those that YAML describes, in its order. Only an enforced contract makes them all.
    #[serde(default, deserialize_with = "described_columns")]
    pub columns: Vec<DescribedColumn>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Resource {
    Model,
    Snapshot,
    Seed,
    Source,
    /// A hook of the whole project: `on-run-start` or `on-run-end`.
    Operation,
    Exposure,
    /// Tests, analyses and functions.
    #[serde(other)]
    Other,
}

#[derive(Default, Deserialize)]
pub(super) struct Dependencies {
    #[serde(default, deserialize_with = "or_default")]
    pub nodes: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct DescribedColumn {
    pub name: String,
    pub data_type: Option<String>,
}

/// Adapters and users add keys of any shape.
#[derive(Default, Deserialize)]
pub(super) struct Config(Value);

impl Node {
    pub fn version(&self) -> Option<String> {
        spell(&self.version)
    }

    pub fn materialization(&self) -> &str {
        self.config.get("materialized").as_str().unwrap_or("view")
    }

    /// Those before it and those after it, as they run. The ones outside its transaction stand furthest out.
    pub fn hooks(&self) -> [Vec<&str>; 2] {
        [("pre-hook", true), ("post-hook", false)].map(|(key, is_before)| {
            // dbt never runs an ephemeral model by itself, and so never its hooks.
            let mut hooks: Vec<_> = self.config.items(key).iter().filter(|_| !self.is_ephemeral()).collect();
            hooks.sort_by_key(|hook| (hook["transaction"] == false) != is_before);
            hooks.into_iter().filter_map(|hook| text_of(hook, "sql")).collect()
        })
    }

    pub fn is_sql(&self) -> bool {
        self.language.as_ref().is_none_or(|language| language == "sql")
    }

    pub fn is_enabled(&self) -> bool {
        self.config.get("enabled") != false
    }

    pub fn is_ephemeral(&self) -> bool {
        self.resource_type == Resource::Model && self.materialization() == "ephemeral"
    }

    /// A public model of another project, which has no file and no code in this one.
    pub fn is_external(&self) -> bool {
        self.resource_type == Resource::Model && self.original_file_path.as_deref() == Some("")
    }

    pub fn has_contract(&self) -> bool {
        self.config.get("contract")["enforced"] == true && !self.columns.is_empty()
    }
}

impl Config {
    /// `Null` if it is not set.
    pub fn get(&self, key: &str) -> &Value {
        &self.0[key]
    }

    /// A setting of any shape as text, unless it is empty or off.
    pub fn text(&self, key: &str) -> Option<String> {
        spell(self.get(key))
    }

    /// A setting that is one item or a list of them.
    fn items(&self, key: &str) -> &[Value] {
        let value = self.get(key);
        value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
    }

    /// A setting that names one or more columns, or expressions over them.
    pub fn columns(&self, key: &str) -> Vec<&str> {
        let items = self.items(key).iter().filter_map(|item| text_of(item, "field"));
        // `a, b` is two columns, and `concat(a, b)` one expression.
        let parts = items.flat_map(|item| item.splitn(if item.contains(['(', '\'']) { 1 } else { usize::MAX }, ','));
        parts.map(str::trim).filter(|part| !part.is_empty()).collect()
    }
}

/// The parts that are given, with dots between them.
pub(super) fn qualified_name(database: Option<&str>, schema: Option<&str>, name: &str) -> String {
    [database, schema, Some(name)].into_iter().flatten().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(".")
}

/// A text, or this field of an object.
fn text_of<'a>(item: &'a Value, field: &str) -> Option<&'a str> {
    item.as_str().or_else(|| item[field].as_str()).map(str::trim).filter(|text| !text.is_empty())
}

fn spell(value: &Value) -> Option<String> {
    match value {
        Value::Null | Value::Bool(false) => None,
        Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        Value::Array(items) if items.is_empty() => None,
        other => Some(other.to_string()),
    }
}

/// Takes `null` for an empty value.
pub(super) fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(from: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(from)?.unwrap_or_default())
}

fn described_columns<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<DescribedColumn>, D::Error> {
    struct InOrder;
    impl<'de> Visitor<'de> for InOrder {
        type Value = Vec<DescribedColumn>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("columns by name")
        }

        fn visit_unit<E>(self) -> Result<Self::Value, E> {
            Ok(Vec::new())
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            let entries = std::iter::from_fn(|| map.next_entry::<String, DescribedColumn>().transpose());
            entries.map(|entry| entry.map(|(_, column)| column)).collect()
        }
    }
    from.deserialize_any(InOrder)
}
