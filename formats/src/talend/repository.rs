//! Finds jobs in a project: by the id in their `.properties`, or else by the name and version in a file's name.

use std::cmp::Reverse;
use std::collections::HashMap;

use braid_schema::{SourceFile, TableDefinition};
use roxmltree::Document;

use crate::canvas::catalog::{find, publish};
use crate::estate::folder_of;
use crate::xml::{self, child};
use crate::{Estate, file_key};

/// Published by a `.properties` under the job's id, with its version.
const ID: &str = "Talend job id";
/// Published by a `.properties` under its own name, with the label, the description and whether the job is deleted.
const DESCRIPTION: &str = "Talend job description";
/// Published by an `.item` under its name, with its version.
const JOB: &str = "Talend job";
const JOBLET: &str = "Talend joblet";

pub(super) struct Properties<'a> {
    id: &'a str,
    pub label: &'a str,
    version: &'a str,
    description: &'a str,
    is_deleted: bool,
}

pub(super) struct About {
    pub name: String,
    pub description: String,
    /// It is in the project's recycle bin.
    pub is_deleted: bool,
}

impl<'a> Properties<'a> {
    pub fn read(tree: &'a Document<'a>) -> Option<Self> {
        let property = child(tree.root_element(), "Property")?;
        // Beside `id` there is an `xmi:id`.
        let own = |name| property.attributes().find(|it| it.name() == name && it.namespace().is_none());
        let text = |name| own(name).map_or("", |attribute| attribute.value().trim());
        let description = if text("description").is_empty() { text("purpose") } else { text("description") };
        let state = child(tree.root_element(), "ItemState");
        let is_deleted = state.is_some_and(|state| state.attribute("deleted") == Some("true"));
        Some(Self { id: text("id"), label: text("label"), version: text("version"), description, is_deleted })
    }
}

pub(crate) fn definitions(file: &SourceFile) -> Vec<TableDefinition> {
    if !file.path.to_lowercase().ends_with(".properties") {
        let (name, version) = name_and_version(&file.path);
        let opening = &file.text[..file.text.floor_char_boundary(4096)];
        return vec![publish(if opening.contains(":JobletProcess") { JOBLET } else { JOB }, name, &[version])];
    }
    let tree = xml::parse(&file.text).ok();
    let Some(it) = tree.as_ref().and_then(Properties::read) else { return Vec::new() };
    let facts = [it.label, it.description, if it.is_deleted { "deleted" } else { "" }];
    vec![publish(ID, it.id, &[it.version]), publish(DESCRIPTION, &file_key(stem(&file.path)), &facts)]
}

/// What the `.properties` beside a job says of it, or else its file's name.
pub(super) fn about(file: &SourceFile, estate: &dyn Estate) -> About {
    let own = stem(&file.path);
    let entry = find(estate, &file.path, DESCRIPTION, &file_key(own)).into_iter().find(|it| stem(&it.path) == own);
    let fact = |place| entry.as_ref().map_or("", |entry| entry.fact(place));
    let name = if fact(0).is_empty() { name_and_version(&file.path).0 } else { fact(0) };
    About { name: name.to_owned(), description: fact(1).to_owned(), is_deleted: !fact(2).is_empty() }
}

/// The paths of the jobs that fit a `tRunJob`, the nearest first. The name counts only if the id is not known, since
/// a component keeps the name that the job had when it was chosen.
pub(super) fn jobs(estate: &dyn Estate, from: &str, id: &str, name: &str, version: &str) -> Vec<String> {
    // Another project's job has that project's name before its id and its name.
    let [id, name] = [id, name].map(|it| it.rsplit(':').next().unwrap_or(it).trim());
    let described = if id.is_empty() { Vec::new() } else { find(estate, from, ID, id) };
    let items = described.iter().map(|entry| (format!("{}.item", stem(&entry.path)), entry.fact(0).to_owned()));
    let present: Vec<_> = items.filter(|(path, _)| estate.paths(&file_key(path)).contains(path)).collect();
    in_version(if present.is_empty() { named(estate, from, JOB, name) } else { present }, version)
}

pub(super) fn joblets(estate: &dyn Estate, from: &str, name: &str, version: &str) -> Vec<String> {
    in_version(named(estate, from, JOBLET, name), version)
}

fn named(estate: &dyn Estate, from: &str, kind: &str, name: &str) -> Vec<(String, String)> {
    find(estate, from, kind, name).iter().map(|entry| (entry.path.clone(), entry.fact(0).to_owned())).collect()
}

/// The files of this version, or for `Latest` the highest in each folder, since a job's versions lie side by side.
fn in_version(mut files: Vec<(String, String)>, wanted: &str) -> Vec<String> {
    let is_latest = !wanted.starts_with(|first: char| first.is_ascii_digit());
    files.retain(|(_, version)| is_latest || version == wanted || version.is_empty());
    let folder = |path: &str| folder_of(path).to_owned();
    let mut nearness = HashMap::new();
    for (rank, (path, _)) in files.iter().enumerate() {
        nearness.entry(folder(path)).or_insert(rank);
    }
    files.sort_by_cached_key(|(path, version)| (nearness[&folder(path)], Reverse(numbers(version))));
    files.dedup_by_key(|(path, _)| folder(path));
    files.into_iter().map(|(path, _)| path).collect()
}

/// Each of these `.item` files that has a later version beside it, with the latest.
pub fn earlier_versions<'a>(paths: &[&'a str]) -> HashMap<&'a str, &'a str> {
    let mut jobs = HashMap::<_, Vec<_>>::new();
    for &path in paths {
        let (name, version) = name_and_version(path);
        jobs.entry((folder_of(path), name))
            .or_default()
            .extend((!version.is_empty()).then(|| (numbers(version), path)));
    }
    let mut earlier = HashMap::new();
    for mut versions in jobs.into_values() {
        versions.sort();
        let Some((_, latest)) = versions.pop() else { continue };
        earlier.extend(versions.into_iter().map(|(_, path)| (path, latest)));
    }
    earlier
}

fn numbers(version: &str) -> Vec<Option<u32>> {
    version.split('.').map(|number| number.parse().ok()).collect()
}

fn stem(path: &str) -> &str {
    path.rsplit_once('.').map_or(path, |(stem, _)| stem)
}

/// The two parts of `process/load_orders_0.1.item`.
fn name_and_version(path: &str) -> (&str, &str) {
    let name = stem(path.rsplit('/').next().unwrap_or(path));
    let is_version = |it: &str| it.contains('.') && it.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    name.rsplit_once('_').filter(|(_, version)| is_version(version)).unwrap_or((name, ""))
}
