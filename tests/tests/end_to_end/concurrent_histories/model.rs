//! A naive repository: what each request does to the estate, and what it is answered.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::request::{Caller, Load, Request, subflow};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Model {
    pub revision: i64,
    pub flows: BTreeMap<String, Flow>,
    /// From a table to the one that it stands for.
    pub aliases: BTreeMap<&'static str, &'static str>,
    pub multi_flows: BTreeMap<&'static str, MultiFlow>,
    /// Versions count on after a removal.
    last_versions: BTreeMap<String, i64>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Flow {
    version: i64,
    /// `None` for a subflow.
    pub load: Option<Load>,
    tags: BTreeSet<&'static str>,
    subflows: BTreeSet<String>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct MultiFlow {
    pub version: i64,
    pub revision: i64,
    members: BTreeSet<String>,
}

/// The value of the request's field, or the code of its error.
pub type Answer = Result<Value, String>;

impl Model {
    /// A request that is refused or changes nothing takes no revision.
    pub fn after(&self, request: &Request) -> (Self, Answer) {
        let mut next = Self { revision: self.revision + 1, ..self.clone() };
        if let Err(code) = next.apply(request) {
            return (self.clone(), Err(code.to_owned()));
        }
        if (Self { revision: self.revision, ..next.clone() }) == *self {
            next.revision = self.revision;
        }
        let answer = next.answer(request, self);
        (next, Ok(answer))
    }

    fn apply(&mut self, request: &Request) -> Result<(), &'static str> {
        match request {
            Request::Ingest(files) => {
                for (name, load) in files {
                    if self.load(name) != Some(*load) {
                        let flow = self.next_version(name);
                        (flow.load, flow.subflows) = (Some(*load), BTreeSet::new());
                    }
                }
            }
            Request::Remove(name) if !self.callers(name).is_empty() => return Err("CONFLICT"),
            Request::Remove(name) => self.remove(name)?,
            Request::Tag { flow, tag, is_added } => {
                let tags = &mut self.flows.get_mut(flow).ok_or("NOT_FOUND")?.tags;
                _ = if *is_added { tags.insert(tag) } else { tags.remove(tag) };
            }
            Request::Alias { table, same_as } => {
                let old = match same_as {
                    Some(target) => self.aliases.insert(table, target),
                    None => Some(self.aliases.remove(table).ok_or("NOT_FOUND")?),
                };
                let readers = self.names(|flow| old != *same_as && flow.load.is_some_and(|it| it.source == *table));
                readers.iter().for_each(|name| self.carry_into_multi_flows(name));
            }
            Request::Integrate { multi_flow, flow, expected_version } => {
                let MultiFlow { version, members, .. } = self.multi_flows.get(multi_flow).cloned().unwrap_or_default();
                if expected_version.is_some_and(|expected| expected != version) {
                    return Err("CONFLICT");
                }
                let load = self.flows.get(flow).ok_or("NOT_FOUND")?.load.ok_or("INVALID_INPUT")?;
                if !members.contains(flow) {
                    if members.iter().any(|member| self.load(member).is_some_and(|it| it.target == load.target)) {
                        return Err("CONFLICT");
                    }
                    self.multi_flows.entry(multi_flow).or_default().members.insert(flow.clone());
                    self.touch(multi_flow);
                }
            }
            Request::Withdraw { multi_flow, flow } => {
                if !self.multi_flows.get_mut(multi_flow).is_some_and(|it| it.members.remove(flow)) {
                    return Err("NOT_FOUND");
                }
                self.touch(multi_flow);
            }
            Request::Refactor { name, callers, .. } => {
                let is_as_previewed = |Caller { flow, version, reads }: &Caller| {
                    self.flows.get(flow).is_some_and(|it| it.version == *version && self.source(it) == Some(reads))
                };
                if !callers.iter().all(is_as_previewed) || self.flows.contains_key(&subflow(name)) {
                    return Err("CONFLICT");
                }
                self.next_version(&subflow(name));
                callers.iter().for_each(|it| _ = self.next_version(&it.flow).subflows.insert(subflow(name)));
            }
            Request::Undo(name) => {
                for caller in self.callers(&subflow(name)) {
                    self.next_version(&caller).subflows.remove(&subflow(name));
                }
                self.remove(&subflow(name))?;
            }
            Request::Flows { .. }
            | Request::Readers { .. }
            | Request::Search { .. }
            | Request::MultiFlow(_)
            | Request::Estate => {}
        }
        Ok(())
    }

    /// Given by the estate after the request.
    fn answer(&self, request: &Request, before: &Self) -> Value {
        let event = json!({ "revision": self.revision });
        match request {
            Request::Ingest(files) => {
                let report = |(name, load): (&String, &Load)| {
                    let status = if before.load(name) == Some(*load) { "UNCHANGED" } else { "COMPLETE" };
                    json!({ "status": status, "flows": self.versions([name]) })
                };
                json!({ "revision": self.revision, "files": files.iter().map(report).collect::<Value>() })
            }
            Request::Alias { .. } if self.revision == before.revision => Value::Null,
            Request::Remove(_) | Request::Alias { .. } | Request::Refactor { .. } | Request::Undo(_) => event,
            Request::Tag { flow, .. } => json!({ "version": self.flows[flow].version, "tags": self.flows[flow].tags }),
            Request::Integrate { multi_flow, .. } => json!({ "multiFlow": self.multi_flow(multi_flow) }),
            Request::Withdraw { multi_flow, .. } | Request::MultiFlow(multi_flow) => self.multi_flow(multi_flow),
            Request::Flows { .. } => {
                let node = |(name, flow): (&String, &Flow)| {
                    let (reads, writes) = (named(self.source(flow)), named(flow.load.map(|it| it.target)));
                    json!({ "name": name, "version": flow.version, "tags": flow.tags, "reads": reads, "writes": writes })
                };
                json!({ "nodes": self.flows.iter().map(node).collect::<Value>() })
            }
            Request::Readers { table, .. } => {
                let table = self.aliases.get(table).unwrap_or(table);
                let readers = self.names(|flow| self.source(flow) == Some(table));
                if readers.is_empty() { Value::Null } else { json!({ "flows": self.versions(&readers) }) }
            }
            Request::Search { flow, tag } => {
                let is_found = self.flows.get(flow).is_some_and(|it| it.tags.contains(tag));
                is_found.then(|| json!({ "flow": { "name": flow } })).into_iter().collect()
            }
            Request::Estate => {
                let requirements = self.versions(&self.names(|flow| flow.load.is_some()));
                json!({ "version": self.revision, "revision": self.revision, "requirements": requirements })
            }
        }
    }

    pub fn multi_flow(&self, name: &str) -> Value {
        self.multi_flows.get(name).map_or(Value::Null, |MultiFlow { version, revision, members }| {
            json!({ "version": version, "revision": revision, "requirements": self.versions(members) })
        })
    }

    /// What the history holds of this revision besides its flows.
    pub fn calls_and_aliases(&self) -> Value {
        let calls =
            self.flows.values().map(|flow| json!({ "callees": named(flow.subflows.iter().map(String::as_str)) }));
        let alias = |(table, target)| json!({ "dataset": { "name": table }, "sameAs": { "name": target } });
        json!({
            "flows": { "nodes": calls.collect::<Value>() },
            "identity": { "aliases": self.aliases.iter().map(alias).collect::<Value>() },
        })
    }

    fn next_version(&mut self, name: &str) -> &mut Flow {
        self.carry_into_multi_flows(name);
        let version = self.last_versions.entry(name.to_owned()).or_default();
        *version += 1;
        let flow = self.flows.entry(name.to_owned()).or_default();
        flow.version = *version;
        flow
    }

    fn remove(&mut self, name: &str) -> Result<(), &'static str> {
        self.flows.remove(name).ok_or("NOT_FOUND")?;
        self.carry_into_multi_flows(name);
        self.multi_flows.values_mut().for_each(|it| _ = it.members.remove(name));
        Ok(())
    }

    fn carry_into_multi_flows(&mut self, flow: &str) {
        let holders = self.multi_flows.iter().filter(|(_, it)| it.members.contains(flow));
        holders.map(|(name, _)| *name).collect::<Vec<_>>().into_iter().for_each(|name| self.touch(name));
    }

    /// One write gives a multi-flow one version, however many of its members it changes.
    fn touch(&mut self, name: &str) {
        if let Some(multi_flow) = self.multi_flows.get_mut(name).filter(|it| it.revision < self.revision) {
            (multi_flow.version, multi_flow.revision) = (multi_flow.version + 1, self.revision);
        }
    }

    fn load(&self, name: &str) -> Option<Load> {
        self.flows.get(name)?.load
    }

    fn source(&self, flow: &Flow) -> Option<&str> {
        flow.load.map(|load| self.aliases.get(load.source).copied().unwrap_or(load.source))
    }

    fn callers(&self, subflow: &str) -> Vec<String> {
        self.names(|flow| flow.subflows.contains(subflow))
    }

    fn names(&self, is_wanted: impl Fn(&Flow) -> bool) -> Vec<String> {
        self.flows.iter().filter(|(_, flow)| is_wanted(flow)).map(|(name, _)| name.clone()).collect()
    }

    fn versions<'a>(&self, names: impl IntoIterator<Item = &'a String>) -> Value {
        names.into_iter().map(|name| json!({ "name": name, "version": self.flows[name].version })).collect()
    }
}

fn named<'a>(names: impl IntoIterator<Item = &'a str>) -> Value {
    names.into_iter().map(|name| json!({ "name": name })).collect()
}
