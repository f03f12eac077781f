//! The ways in which sessions run a mapping. Each that differs from the others is a flow in the mapping's file.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use super::element::{Element, Identity, contains};
use super::library::Library;
use super::mapping::graph::Class;

/// What is kept of a reader, a writer or a lookup beside its attributes, under names that no attribute has.
pub(super) const CONNECTION: &str = "#connection";
pub(super) const EXTENSION: &str = "#extension";
pub(super) const UNEVEN_PARTITIONS: &str = "#partitions";
pub(super) const LOADER: &str = "#loader";
pub(super) const REMOTE_FILE: &str = "#remote file";
const ROLE: &str = "#role";

/// The attributes of `FLATFILE` that decide how a file is read and written.
pub(super) const FILE_LAYOUT: &[&str] = &["DELIMITED", "DELIMITERS", "QUOTE_CHARACTER", "ESCAPE_CHARACTER", "SKIPROWS"];

const OF_SESSION: &[&str] =
    &["Treat source rows as", "$Source connection value", "$Target connection value", "Incremental Aggregation"];

/// Attributes with these words change how fast a session runs or what it logs, and not its result.
const TUNING: &[&str] = &[
    "cache size",
    "cache directory",
    "work directory",
    "tracing",
    "reject file",
    "merge file",
    "load type",
    "partition",
    "buffer",
    "commit",
];

pub(super) fn is_tuning(name: &str) -> bool {
    TUNING.iter().any(|word| contains(name, word))
}

/// What a session, and then one of its task instances, says about a mapping.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Overrides {
    own: BTreeMap<&'static str, String>,
    /// By the name of an instance in lower case. One inside a mapplet follows that of the mapplet's instance and a dot.
    instances: BTreeMap<(Class, String), BTreeMap<String, String>>,
    /// The type of database of each connection.
    databases: BTreeMap<String, String>,
}

impl Overrides {
    pub fn setting(&self, name: &str) -> &str {
        self.own.get(name).map_or("", String::as_str)
    }

    pub fn of_instance(&self, class: Class, name: &str) -> impl Iterator<Item = (&str, &str)> + use<'_> {
        let settings = self.instances.get(&(class, name.to_lowercase())).into_iter().flatten();
        settings.map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub fn database_type(&self, connection: &str) -> &str {
        self.databases.get(connection).map_or("", String::as_str)
    }

    /// The connections of all readers, or of all writers.
    pub fn connections(&self, role: &str) -> BTreeSet<&str> {
        let with_role = self.instances.values().filter(|it| it.get(ROLE).is_some_and(|own| own == role));
        with_role.filter_map(|it| it.get(CONNECTION)).map(String::as_str).collect()
    }

    /// Lays what a session or a task instance says over what is known.
    fn with(mut self, layer: Element<'_>) -> Self {
        for (name, value) in layer.settings() {
            if let Some(name) = OF_SESSION.iter().find(|own| own.eq_ignore_ascii_case(name)) {
                self.own.insert(name, value.trim().to_owned());
            }
        }
        // A source's FTP connection is that of its qualifier.
        let remote_files: HashMap<_, _> = layer
            .children("SESSIONEXTENSION")
            .filter(|it| it.is("TYPE", "READER"))
            .filter_map(|it| Some((it.get("SINSTANCENAME"), remote_file(it)?)))
            .collect();
        for part in layer.children("SESSTRANSFORMATIONINST").chain(layer.children("SESSIONEXTENSION")) {
            let attributes = attributes(part);
            let mut settings: BTreeMap<_, _> = attributes.iter().map(|(name, value)| (*name, &**value)).collect();
            let remote = remote_file(part).or(remote_files.get(part.get("DSQINSTNAME")).copied());
            settings.extend(remote.map(|name| (REMOTE_FILE, name)));
            for file in part.children("FLATFILE") {
                settings.extend(FILE_LAYOUT.iter().map(|&name| (name, file.get(name))));
            }
            if part.tag() == "SESSIONEXTENSION" {
                settings.extend([(EXTENSION, part.name()), (ROLE, part.get("TYPE"))]);
            }
            for reference in part.children("CONNECTIONREFERENCE") {
                let names = [reference.get("VARIABLE"), reference.get("CONNECTIONNAME")];
                let Some(name) = names.into_iter().find(|name| !name.is_empty()) else { continue };
                if *settings.entry(CONNECTION).or_insert(name) != name {
                    settings.insert(UNEVEN_PARTITIONS, "connection");
                }
                if contains(reference.get("CONNECTIONTYPE"), "loader") || contains(name, "$loaderconnection") {
                    settings.insert(LOADER, "YES");
                }
                if !reference.get("CONNECTIONSUBTYPE").is_empty() {
                    self.databases.insert(name.to_owned(), reference.get("CONNECTIONSUBTYPE").to_owned());
                }
            }
            if !settings.is_empty() {
                let class =
                    if part.is("TYPE", "WRITER") { Class::Target } else { Class::of(part.get("TRANSFORMATIONTYPE")) };
                let known = self.instances.entry((class, part.get("SINSTANCENAME").to_lowercase())).or_default();
                known.extend(settings.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())));
            }
        }
        self
    }
}

/// The attributes of one instance that bear on the result, each with one value for all partitions.
fn attributes(part: Element<'_>) -> BTreeMap<&str, Cow<'_, str>> {
    let merges = is_merged(part.setting("Merge Type"));
    let mut partitions = BTreeMap::<_, Vec<_>>::new();
    for (name, value) in part.settings().filter(|(name, _)| !is_tuning(name) || merges && contains(name, "merge file"))
    {
        partitions.entry(name).or_default().push(value);
    }
    let mut attributes = BTreeMap::new();
    for (name, values) in partitions {
        let all = of_all_partitions(name, &values);
        attributes.extend(all.is_none().then_some((UNEVEN_PARTITIONS, Cow::Borrowed(name))));
        attributes.insert(name, all.unwrap_or(Cow::Borrowed(values[0])));
    }
    attributes
}

/// The one value that stands for those of all partitions, if there is one. Their filters are taken not to overlap.
fn of_all_partitions<'a>(name: &str, values: &[&'a str]) -> Option<Cow<'a, str>> {
    if values.iter().all(|value| *value == values[0]) {
        return Some(values[0].into());
    }
    let between = match name {
        _ if values.iter().any(|value| value.trim().is_empty()) => return None,
        "Source Filter" => " OR ",
        "Sql Query" => " UNION ALL ",
        _ => return None,
    };
    let parts: Vec<_> = values.iter().map(|value| format!("({}\n)", value.trim().trim_end_matches(';'))).collect();
    Some(parts.join(between).into())
}

fn remote_file(extension: Element<'_>) -> Option<&str> {
    extension.children("CONNECTIONREFERENCE").map(|it| it.setting("Remote Filename")).find(|name| !name.is_empty())
}

/// Whether a target of this merge type puts the rows of all partitions into its merge file.
pub(super) fn is_merged(merge_type: &str) -> bool {
    contains(merge_type, "sequential") || contains(merge_type, "concurrent")
}

/// At least one: without a session, a mapping has a run with no overrides.
pub(super) struct Runs {
    /// Each with what follows `#` in its flow's name.
    pub all: Vec<(String, Overrides)>,
    by_user: HashMap<Identity, usize>,
}

impl Runs {
    pub fn of<'a>(library: &'a Library<'a>, mapping: Element<'a>) -> Rc<Self> {
        if let Some(known) = library.runs.borrow().get(&mapping.identity()) {
            return known.clone();
        }
        let runs = Rc::new(Self::gather(library, mapping));
        library.runs.borrow_mut().insert(mapping.identity(), runs.clone());
        runs
    }

    /// The part of the flow that a task instance runs.
    pub fn part(&self, instance: Element<'_>) -> &str {
        &self.all[self.by_user.get(&instance.identity()).copied().unwrap_or(0)].0
    }

    fn gather<'a>(library: &'a Library<'a>, mapping: Element<'a>) -> Self {
        let mut groups: HashMap<Overrides, Vec<(Element<'a>, Element<'a>)>> = HashMap::new();
        for session in library.users(mapping) {
            let (own, instances) = (Overrides::default().with(session), library.users(session));
            for &instance in &instances {
                groups.entry(own.clone().with(instance)).or_default().push((session, instance));
            }
            if instances.is_empty() {
                groups.entry(own).or_default().push((session, session));
            }
        }
        let mut groups: Vec<_> = groups.into_iter().collect();
        let label = |&(session, user): &(Element<'a>, Element<'a>)| {
            (session.name(), user.parent().name(), user.name(), user.index.path.as_str(), user.node.id().get())
        };
        groups.iter_mut().for_each(|(_, users)| users.sort_by_key(label));
        groups.sort_by_key(|(_, users)| label(&users[0]));
        let mut ways: HashMap<_, usize> = HashMap::new();
        groups.iter().for_each(|(_, users)| *ways.entry(users[0].0.name()).or_default() += 1);
        let (base, is_alone) = (&mapping.index.parts[&mapping.node.id()], groups.len() == 1);
        let (mut runs, mut taken) = (Self { all: Vec::new(), by_user: HashMap::new() }, HashSet::new());
        for (place, (overrides, users)) in groups.into_iter().enumerate() {
            let (session, workflow, instance, ..) = label(&users[0]);
            let part = match ways[session] {
                _ if is_alone => base.clone(),
                1 => format!("{base}@{session}"),
                _ => format!("{base}@{workflow}.{instance}"),
            };
            let part = if taken.insert(part.to_lowercase()) { part } else { format!("{part}.{}", place + 1) };
            runs.by_user.extend(users.iter().map(|(_, user)| (user.identity(), place)));
            runs.all.push((part.replace('#', "_"), overrides));
        }
        if runs.all.is_empty() {
            runs.all.push((base.clone(), Overrides::default()));
        }
        runs
    }
}
