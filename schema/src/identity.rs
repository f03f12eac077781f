//! The rules by which users give one table one name, however tools and files spell it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{Dataset, DatasetKey, DatasetKind, Flow, Operation};

/// `prefix` limits a rule to the files whose paths begin with it. Of rival rules, that with the longest prefix holds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IdentityRule {
    /// Fills a variable in the names of datasets.
    Variable {
        prefix: String,
        name: String,
        value: String,
    },
    /// Two namespaces are one database.
    Connection {
        prefix: String,
        namespace: String,
        same_as: String,
    },
    /// Gives the tables of a namespace the qualifiers that they lack: `sales`, or `warehouse.sales`.
    DefaultSchema {
        prefix: String,
        namespace: String,
        schema: String,
    },
    Alias {
        dataset: Dataset,
        same_as: Dataset,
    },
}

/// Rules that agree with one another. They apply in the order of [`IdentityRule`]'s kinds.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Identity {
    variables: Scoped,
    connections: Scoped,
    schemas: Scoped,
    /// Both ends are as the other rules spell them, and no target has an alias of its own.
    aliases: BTreeMap<DatasetKey, Dataset>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum IdentityConflict {
    #[error("the rules lead from {0} back to itself")]
    Cycle(String),
    #[error("{dataset} would be an alias of both {first} and {second}")]
    TwoAliases { dataset: String, first: String, second: String },
}

/// Values by key, and then by prefix.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
struct Scoped(BTreeMap<String, BTreeMap<String, String>>);

impl Identity {
    pub fn new(rules: impl IntoIterator<Item = IdentityRule>) -> Result<Self, IdentityConflict> {
        let (mut identity, mut aliases) = (Self::default(), Vec::new());
        for rule in rules {
            match rule {
                IdentityRule::Variable { prefix, name, value } => identity.variables.set(name, prefix, value),
                IdentityRule::Connection { prefix, namespace, same_as } => {
                    identity.connections.set(namespace.to_lowercase(), prefix, same_as);
                }
                IdentityRule::DefaultSchema { prefix, namespace, schema } => {
                    identity.schemas.set(namespace.to_lowercase(), prefix, schema);
                }
                IdentityRule::Alias { dataset, same_as } => aliases.push([dataset, same_as]),
            }
        }
        // A circle of connections holds a rule with the longest prefix, under which all its rules apply.
        for (namespace, prefixes) in &identity.connections.0 {
            if prefixes.keys().any(|prefix| identity.namespaces(namespace, prefix).is_none()) {
                return Err(IdentityConflict::Cycle(namespace.clone()));
            }
        }
        identity.aliases = ends(aliases.into_iter().map(|ends| ends.map(|end| identity.qualify(&end, ""))))?;
        Ok(identity)
    }

    pub fn has_value(&self, variable: &str, path: &str) -> bool {
        self.variables.get(variable, path).is_some()
    }

    /// What a dataset is called that the file at this path spells so.
    pub fn resolve(&self, dataset: &Dataset, path: &str) -> Dataset {
        if !dataset.is_lasting() || dataset.kind == DatasetKind::Variable {
            return dataset.clone();
        }
        let qualified = self.qualify(dataset, path);
        match self.aliases.get(&qualified.key()) {
            Some(target) if (target.kind == DatasetKind::File) == (dataset.kind == DatasetKind::File) => {
                Dataset { kind: dataset.kind, format: qualified.format, ..target.clone() }
            }
            Some(target) => target.clone(),
            None => qualified,
        }
    }

    /// Renames a flow's datasets, and gives the spellings that it replaced. A subflow's callers hold its steps.
    pub fn apply(&self, flow: &mut Flow, path: &str) -> BTreeSet<Dataset> {
        let mut replaced = BTreeSet::new();
        if flow.subflow || *self == Self::default() {
            return replaced;
        }
        for step in &mut flow.steps {
            if let Operation::Call(call) = &mut step.operation {
                replaced
                    .extend(call.body.iter_mut().chain(&mut call.procedure).flat_map(|body| self.apply(body, path)));
            }
            for dataset in step.operation.datasets_mut() {
                let resolved = self.resolve(dataset, path);
                if resolved != *dataset {
                    replaced.insert(std::mem::replace(dataset, resolved));
                }
            }
        }
        replaced
    }

    /// Whether [`Self::apply`] would change the flow.
    pub fn renames(&self, flow: &Flow, path: &str) -> bool {
        let renames = |operation: &Operation| match operation {
            Operation::Call(call) => call.inner().is_some_and(|body| self.renames(body, path)),
            _ => operation.datasets().any(|it| self.resolve(it, path) != *it),
        };
        !flow.subflow && flow.steps.iter().any(|step| renames(&step.operation))
    }

    /// What the rules without a prefix make of a name that a user gives, in a namespace or in any that they know.
    pub fn meanings(&self, name: &str, namespace: Option<&str>) -> BTreeSet<DatasetKey> {
        let ruled = self.connections.0.keys().chain(self.schemas.0.keys());
        let ruled = ruled.chain(self.aliases.keys().map(|alias| &alias.namespace)).map(String::as_str);
        let known: BTreeSet<_> = ruled.chain([Dataset::DEFAULT_NAMESPACE, "file"]).collect();
        let namespaces = namespace.map_or(known, |given| BTreeSet::from([given]));
        let spellings = namespaces.into_iter().flat_map(|namespace| {
            [Dataset::table(namespace, name), Dataset { namespace: namespace.to_owned(), ..Dataset::file(name) }]
        });
        spellings.map(|dataset| self.resolve(&dataset, "").key()).collect()
    }

    /// Applies all but the aliases.
    fn qualify(&self, dataset: &Dataset, path: &str) -> Dataset {
        let mut dataset = dataset.clone();
        for text in [&mut dataset.namespace, &mut dataset.name].into_iter().chain(&mut dataset.parts) {
            *text = self.fill(text, path);
        }
        let namespaces = self.namespaces(&dataset.namespace, path).unwrap_or_default();
        let schema = namespaces.iter().find_map(|namespace| self.schemas.get(&namespace.to_lowercase(), path));
        let namespace = namespaces.last().map_or(&*dataset.namespace, |last| last).to_owned();
        // A variable at the start of a name may hold qualifiers of its own.
        if let Some(schema) = schema.filter(|_| dataset.kind != DatasetKind::File && !dataset.name.starts_with("${")) {
            let (qualifiers, own) = (schema.split('.').collect::<Vec<_>>(), dataset.name_parts());
            let lacking = &qualifiers[..(qualifiers.len() + 1).saturating_sub(own.len())];
            let parts: Box<[String]> = lacking.iter().chain(&own).map(|part| (*part).to_owned()).collect();
            dataset.name = parts.join(".");
            dataset.parts = if dataset.parts.is_empty() { Box::default() } else { parts };
        }
        Dataset { namespace, ..dataset }
    }

    /// The namespace and those that it leads to. `None` if they make a circle.
    fn namespaces<'a>(&'a self, namespace: &'a str, path: &str) -> Option<Vec<&'a str>> {
        let (mut chain, mut seen) = (vec![namespace], BTreeSet::new());
        loop {
            let key = chain[chain.len() - 1].to_lowercase();
            let Some(next) = self.connections.get(&key, path) else { return Some(chain) };
            seen.insert(key).then(|| chain.push(next))?;
        }
    }

    fn fill(&self, text: &str, path: &str) -> String {
        let mut pieces = text.split("${");
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            match piece.split_once('}').and_then(|(name, rest)| Some([self.variables.get(name, path)?, rest])) {
                Some(texts) => filled.extend(texts),
                None => filled.extend(["${", piece]),
            }
        }
        filled
    }
}

/// Leads each alias to the end of its chain.
fn ends(aliases: impl Iterator<Item = [Dataset; 2]>) -> Result<BTreeMap<DatasetKey, Dataset>, IdentityConflict> {
    let mut pending: BTreeMap<_, Vec<[Dataset; 2]>> = BTreeMap::new();
    for alias in aliases.filter(|[dataset, target]| dataset.key() != target.key()) {
        pending.entry(alias[0].key()).or_default().push(alias);
    }
    let mut ends: BTreeMap<DatasetKey, Dataset> = BTreeMap::new();
    for start in pending.values().map(|aliases| &aliases[0][0]) {
        let (mut end, mut chain) = (start, BTreeSet::new());
        while let Some(aliases) = pending.get(&end.key()).filter(|_| !ends.contains_key(&end.key())) {
            if !chain.insert(end.key()) {
                return Err(IdentityConflict::Cycle(end.to_string()));
            }
            end = &aliases[0][1];
        }
        let end = ends.get(&end.key()).unwrap_or(end).clone();
        ends.extend(chain.into_iter().map(|key| (key, end.clone())));
    }
    for [dataset, target] in pending.values().flatten() {
        let (first, second) = (&ends[&dataset.key()], ends.get(&target.key()).unwrap_or(target));
        if first.key() != second.key() {
            let [dataset, first, second] = [dataset, first, second].map(Dataset::to_string);
            return Err(IdentityConflict::TwoAliases { dataset, first, second });
        }
    }
    Ok(ends)
}

impl Scoped {
    fn set(&mut self, key: String, prefix: String, value: String) {
        self.0.entry(key).or_default().insert(prefix, value);
    }

    fn get(&self, key: &str, path: &str) -> Option<&str> {
        let mut longest_first = self.0.get(key)?.iter().rev();
        longest_first.find(|(prefix, _)| path.starts_with(*prefix)).map(|(_, value)| value.as_str())
    }
}

#[cfg(test)]
mod tests;
