//! Random requests about so few flows, tables and names that they often collide.

use std::collections::BTreeMap;

use braid_tests::Server;
use rand::Rng;
use rand::seq::IndexedRandom;
use serde_json::{Value, json};

use super::model::Answer;

/// Each is the name of a flow and of its own table.
const LOADS: [&str; 6] = ["ash", "birch", "cedar", "elm", "fir", "oak"];
/// The others may become aliases of the first.
const SOURCES: [&str; 3] = ["eu", "uk", "us"];
const TAGS: [&str; 2] = ["daily", "weekly"];
const MULTI_FLOWS: [&str; 2] = ["day", "night"];
pub const REFACTORINGS: [&str; 2] = ["best", "top"];
pub const MULTI_FLOW_FIELDS: &str = "version revision requirements { name version }";

#[derive(Debug, Clone)]
pub enum Request {
    Ingest(BTreeMap<String, Load>),
    Remove(String),
    Tag { flow: String, tag: &'static str, is_added: bool },
    Alias { table: &'static str, same_as: Option<&'static str> },
    Integrate { multi_flow: &'static str, flow: String, expected_version: Option<i64> },
    Withdraw { multi_flow: &'static str, flow: String },
    Refactor { name: &'static str, preview: Value, callers: Vec<Caller> },
    Undo(&'static str),
    Flows { as_of: Option<i64> },
    Readers { table: &'static str, as_of: Option<i64> },
    Search { flow: String, tag: &'static str },
    MultiFlow(&'static str),
    Estate,
}

/// A file of one flow.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Load {
    pub source: &'static str,
    pub target: &'static str,
    least: u32,
}

/// A flow as the preview of a refactoring saw it.
#[derive(Debug, Clone)]
pub struct Caller {
    pub flow: String,
    pub version: i64,
    pub reads: String,
}

impl Request {
    /// Some requests rest on what the server says now, which other clients may outdate before they are sent.
    pub fn random(rng: &mut impl Rng, server: &Server, latest: i64) -> Self {
        let (tag, multi_flow, name) = (pick(rng, &TAGS), pick(rng, &MULTI_FLOWS), pick(rng, &REFACTORINGS));
        let flow = if rng.random_bool(0.1) { subflow(name) } else { path(pick(rng, &LOADS)) };
        let as_of = rng.random_bool(0.3).then(|| rng.random_range(0..=latest));
        let is_added = rng.random_bool(0.6);
        match rng.random_range(0..24) {
            0..4 => Self::Ingest((0..rng.random_range(1..=2)).map(|_| Load::random(rng)).collect()),
            4 => Self::Remove(flow),
            5..7 => Self::Tag { flow, tag, is_added },
            7 => Self::Alias { table: pick(rng, &SOURCES[1..]), same_as: is_added.then_some(SOURCES[0]) },
            8..11 => {
                let seen = || Self::MultiFlow(multi_flow).send(server).ok().and_then(|it| it["version"].as_i64());
                Self::Integrate { multi_flow, flow, expected_version: is_added.then(|| seen().unwrap_or(0)) }
            }
            11 => Self::Withdraw { multi_flow, flow },
            12..15 => Self::previewed(name, server).unwrap_or(Self::Undo(name)),
            15 => Self::Undo(name),
            16..18 => Self::Flows { as_of },
            18..20 => Self::Readers { table: pick(rng, &SOURCES), as_of },
            20..22 => Self::Search { flow: path(pick(rng, &LOADS)), tag },
            22 => Self::MultiFlow(multi_flow),
            _ => Self::Estate,
        }
    }

    /// `None` if there is no candidate, if it is gone before its preview, or if the name is taken.
    fn previewed(name: &'static str, server: &Server) -> Option<Self> {
        let candidates = server.ask(r#"{ refactoringCandidates(prefix: "loads/") { nodes { id } } }"#);
        let id = candidates["nodes"][0].get("id")?;
        let query = format!(
            r#"{{ refactoringPreview(candidate: {id}, prefix: "loads/", name: "{name}", occurrences: [1, 2]) {{
                id callers {{ nodes {{ before {{ name version reads {{ name }} }} }} }} }} }}"#
        );
        let refused = |code: &String| assert!(code == "NOT_FOUND" || code == "CONFLICT", "{code} for {query}");
        let preview = send(server, &query).inspect_err(refused).ok()?;
        let caller = |node: &Value| {
            let (flow, text) = (&node["before"], |value: &Value| value.as_str().unwrap().to_owned());
            let version = flow["version"].as_i64().unwrap();
            Caller { flow: text(&flow["name"]), version, reads: text(&flow["reads"][0]["name"]) }
        };
        let callers = preview["callers"]["nodes"].as_array().unwrap().iter().map(caller).collect();
        Some(Self::Refactor { name, preview: preview["id"].clone(), callers })
    }

    pub fn as_of(&self) -> Option<i64> {
        match self {
            Self::Flows { as_of } | Self::Readers { as_of, .. } => *as_of,
            _ => None,
        }
    }

    pub fn send(&self, server: &Server) -> Answer {
        let as_of = json!(self.as_of());
        let write = |field: String| format!("mutation {{ {field} }}");
        let read = |field: String| format!("{{ {field} }}");
        let query = match self {
            Self::Ingest(files) => {
                let file = |(path, load): (_, &Load)| format!("{{ path: {path:?}, text: {:?} }}", load.sql());
                let files = files.iter().map(file).collect::<String>();
                write(format!("ingest(files: [{files}]) {{ revision files {{ status flows {{ name version }} }} }}"))
            }
            Self::Remove(flow) => write(format!("removeFlow(name: {flow:?}) {{ revision }}")),
            Self::Tag { flow, tag, is_added } => {
                let verb = if *is_added { "add" } else { "remove" };
                write(format!("tagFlow(name: {flow:?}, {verb}: [{tag:?}]) {{ version tags }}"))
            }
            Self::Alias { table, same_as } => {
                let dataset = |name: &str| format!(r#"{{ name: {name:?}, namespace: "default" }}"#);
                let (table, target) = (dataset(table), same_as.map_or("null".to_owned(), dataset));
                write(format!("setIdentity(aliases: [{{ dataset: {table}, sameAs: {target} }}]) {{ revision }}"))
            }
            Self::Integrate { multi_flow, flow, expected_version } => write(format!(
                "integrateRequirement(multiFlow: {multi_flow:?}, flow: {flow:?}, expectedVersion: {}) {{
                    multiFlow {{ {MULTI_FLOW_FIELDS} }} }}",
                json!(expected_version)
            )),
            Self::Withdraw { multi_flow, flow } => {
                write(format!("removeRequirement(multiFlow: {multi_flow:?}, flow: {flow:?}) {{ {MULTI_FLOW_FIELDS} }}"))
            }
            Self::Refactor { preview, .. } => write(format!("applyRefactoring(preview: {preview}) {{ revision }}")),
            Self::Undo(name) => write(format!("undoRefactoring(name: {name:?}) {{ revision }}")),
            Self::Flows { .. } => read(format!(
                "flows(asOf: {as_of}) {{ nodes {{ name version tags reads {{ name }} writes {{ name }} }} }}"
            )),
            Self::Readers { table, .. } => read(format!(
                "lineage(dataset: {table:?}, direction: DOWNSTREAM, asOf: {as_of}) {{ flows {{ name version }} }}"
            )),
            Self::Search { flow, tag } => read(format!(r#"search(text: "{flow} {tag}") {{ flow {{ name }} }}"#)),
            Self::MultiFlow(name) => read(format!("multiFlow(name: {name:?}) {{ {MULTI_FLOW_FIELDS} }}")),
            Self::Estate => return Self::MultiFlow("estate").send(server),
        };
        send(server, &query)
    }
}

impl Load {
    /// With its path. Two loads of the common table conflict in a multi-flow.
    fn random(rng: &mut impl Rng) -> (String, Self) {
        let name = pick(rng, &LOADS);
        let target = if rng.random_bool(0.3) { "common" } else { name };
        (path(name), Self { source: pick(rng, &SOURCES), target, least: rng.random_range(1..=2) })
    }

    fn sql(&self) -> String {
        let Self { source, target, least } = self;
        format!(
            "CREATE TABLE {target} AS SELECT customer, sum(amount) AS total FROM {source} WHERE amount > {least} \
             GROUP BY customer ORDER BY total LIMIT 10;"
        )
    }
}

pub fn subflow(refactoring: &str) -> String {
    format!("subflows/{refactoring}.braid.json")
}

fn path(load: &str) -> String {
    format!("loads/{load}.sql")
}

fn pick(rng: &mut impl Rng, names: &[&'static str]) -> &'static str {
    names.choose(rng).unwrap()
}

fn send(server: &Server, query: &str) -> Answer {
    let response = server.send(query, json!({}));
    match response["errors"][0]["extensions"]["code"].as_str() {
        Some("INTERNAL") => panic!("{response} for {query}"),
        Some(code) => Err(code.to_owned()),
        None => Ok(response["data"].as_object().and_then(|data| data.values().next()).expect(query).clone()),
    }
}
