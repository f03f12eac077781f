//! The flows and files that a report is about, and what the settings make of them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use braid_analysis::Cancel;
use braid_analysis::consolidation::RunTime;
use braid_analysis::findings::words::listed;
use braid_analysis::findings::{Budget, EARLIER_VERSION, Estate, File, FileStatus, Findings, Member, guess_tests};
use braid_analysis::lineage::References;
use braid_formats::talend;
use braid_schema::{Diagnostic, Flow, Format, Identity, Severity};
use rayon::prelude::*;

use super::ReportSettings;
use super::settings::Globs;
use crate::error::Result;
use crate::service::source_to_target::{BATCH, Row, rows};

pub(super) struct Subject {
    /// In name order.
    pub flows: Vec<Named>,
    /// In the order of their paths.
    pub files: Vec<File>,
    pub identity: Arc<Identity>,
    pub run_time: Arc<RunTime>,
}

pub(super) struct Named {
    pub name: Arc<str>,
    pub path: Arc<str>,
    pub format: Format,
    pub model: Arc<Flow>,
    pub is_tagged_test: bool,
    pub is_trigger: bool,
}

/// An estate that is ready to be assessed.
pub(crate) struct Prepared {
    estate: Estate,
    guessed_tests: BTreeSet<String>,
    pub(super) warnings: Vec<String>,
}

pub(crate) struct Report {
    /// The names of the estate's top folders.
    pub title: String,
    pub findings: Findings,
    pub mapping: Mapping,
    /// The folders and files that were taken for tests by their names.
    pub guessed_tests: BTreeSet<String>,
    /// About the settings.
    pub warnings: Vec<String>,
}

/// The source-to-target mapping of production. It outweighs all findings, so it is traced only as it is written.
#[derive(Default)]
pub(crate) struct Mapping(Vec<(Arc<str>, Arc<Flow>)>);

impl Subject {
    /// A stored file whose last import failed is listed as failed, beside the flows that it had before.
    pub fn add_unread(&mut self, mut unread: BTreeMap<String, Diagnostic>) {
        let status =
            |why: &Diagnostic| if why.severity == Severity::Error { FileStatus::Failed } else { FileStatus::Skipped };
        for file in &mut self.files {
            if let Some(why) = unread.remove(&*file.path) {
                file.status = file.status.min(status(&why));
                file.diagnostics.insert(0, why);
            }
        }
        self.files.extend(unread.into_iter().map(|(path, why)| File {
            path: path.into(),
            status: status(&why),
            is_test: false,
            flows: 0,
            diagnostics: vec![why],
            connections: Arc::default(),
        }));
        self.files.sort_by(|a, b| a.path.cmp(&b.path));
    }

    pub fn prepare(mut self, settings: &ReportSettings) -> Result<Prepared> {
        let globs = settings.globs()?;
        let (warnings, has_idle_names) = self.warnings(&globs, settings);
        let [exclude, tests, entry_points, read_outside, written_outside] = globs;
        let excluded = self.flows.extract_if(.., |flow| exclude.hold_name(&flow.name));
        let excluded = excluded.map(|flow| (flow.name, References::of(&flow.model))).collect();
        self.skip_earlier_versions(&entry_points);

        let (nothing, flowless) = (Flow::default(), self.files.iter().filter(|file| file.flows == 0));
        let named = self.flows.iter().map(|flow| (&*flow.name, &*flow.model));
        let named: Vec<_> = named.chain(flowless.map(|file| (&*file.path, &nothing))).collect();
        let mut guessed = if settings.tests.is_none() { guess_tests(&named) } else { Default::default() };
        guessed.retain(|name, _| !entry_points.hold_name(name));
        let is_test = |name: &str| guessed.contains_key(name) || tests.hold_name(name);
        let members = self.flows.iter().map(|flow| Member {
            name: flow.name.clone(),
            format: flow.format,
            flow: flow.model.clone(),
            is_test: flow.is_tagged_test || is_test(&flow.name),
            is_entry_point: entry_points.hold_name(&flow.name),
            is_trigger: flow.is_trigger,
        });
        let members: Vec<_> = members.collect();
        let mut holds_only_tests = HashMap::new();
        for (flow, member) in self.flows.iter().zip(&members) {
            *holds_only_tests.entry(&flow.path).or_insert(true) &= member.is_test;
        }
        let roles = self
            .files
            .iter()
            .map(|file| holds_only_tests.get(&file.path).copied().unwrap_or_else(|| is_test(&file.path)));
        let roles: Vec<_> = roles.collect();
        let guessed_tests: BTreeSet<_> = guessed.values().map(|part| (*part).to_owned()).collect();
        for (file, is_test) in self.files.iter_mut().zip(roles) {
            file.is_test = is_test;
            if exclude.hold_name(&file.path) {
                (file.status, file.is_test) = (FileStatus::Excluded, false);
                (file.diagnostics, file.connections) = Default::default();
            }
        }
        let estate = Estate {
            flows: members,
            excluded,
            files: self.files,
            tests_are_guessed: !guessed_tests.is_empty(),
            has_idle_names,
            is_read_outside: match settings.read_outside {
                Some(_) => Some(Box::new(move |dataset| read_outside.hold_dataset(dataset))),
                None => None,
            },
            is_written_outside: Box::new(move |dataset| written_outside.hold_dataset(dataset)),
            identity: self.identity,
            run_time: self.run_time,
        };
        Ok(Prepared { estate, guessed_tests, warnings })
    }

    /// Talend keeps each saved version of a job as a file. An earlier one is history, unless something still runs it.
    fn skip_earlier_versions(&mut self, entry_points: &Globs) {
        let jobs = self.flows.iter().filter(|flow| flow.format == Format::Talend);
        let jobs: HashMap<&str, &Named> = jobs.map(|flow| (&*flow.path, flow)).collect();
        let mut earlier = talend::earlier_versions(&Vec::from_iter(jobs.keys().copied()));
        // A glob that takes in the latest version too does not single out an earlier one.
        earlier.retain(|path, latest| !entry_points.hold_name(path) || entry_points.hold_name(latest));
        let mut pending: Vec<_> = jobs.keys().copied().filter(|path| !earlier.contains_key(path)).collect();
        while let Some(path) = pending.pop().filter(|_| !earlier.is_empty()) {
            let calls = References::of(&jobs[path].model).calls;
            pending.extend(calls.iter().filter_map(|callee| earlier.remove_entry(&*callee.name)).map(|(path, _)| path));
        }
        for file in &mut self.files {
            let Some(latest) = earlier.get(&*file.path) else { continue };
            let note = Diagnostic::note(EARLIER_VERSION, format!("it is an earlier version of {latest}"));
            (file.status, file.diagnostics) = (FileStatus::Skipped, vec![note]);
        }
        let earlier: BTreeSet<String> = earlier.into_keys().map(str::to_owned).collect();
        self.flows.retain(|flow| !earlier.contains(&*flow.path));
    }

    /// With whether one is about a name that would keep a flow in use.
    fn warnings(
        &self,
        [exclude, tests, entry_points, read, written]: &[Globs; 5],
        settings: &ReportSettings,
    ) -> (Vec<String>, bool) {
        let flows = || self.flows.iter().map(|flow| &*flow.name);
        let names = || flows().chain(self.files.iter().map(|file| &*file.path));
        let mut warnings = Vec::new();
        for globs in [exclude, tests] {
            warnings.extend(globs.idle(names().flat_map(|name| globs.matching_name(name)), "file or flow"));
        }
        let mut grave = entry_points.idle(flows().flat_map(|name| entry_points.matching_name(name)), "flow");
        if settings.read_outside.iter().flatten().chain(&settings.written_outside).next().is_some() {
            let references = self.flows.par_iter().map(|flow| References::of(&flow.model));
            let datasets: BTreeSet<_> = references.flat_map_iter(|it| it.reads.into_iter().chain(it.writes)).collect();
            let idle =
                |globs: &Globs| globs.idle(datasets.iter().flat_map(|it| globs.matching_dataset(it)), "table or file");
            grave.extend(idle(read));
            warnings.extend(idle(written));
        }
        let has_grave = !grave.is_empty();
        ([grave, warnings].concat(), has_grave)
    }
}

/// By the diagnostics of a flow.
pub(super) fn is_trigger(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().any(|diagnostic| diagnostic.code == "TRIGGER")
}

impl Prepared {
    pub fn mapping(&self) -> Mapping {
        let production = self.estate.flows.iter().filter(|it| !it.is_test && !it.flow.subflow);
        Mapping(production.map(|it| (it.name.clone(), it.flow.clone())).collect())
    }

    pub fn assess(self, budget: Budget, cancel: &Cancel) -> Report {
        let tops: BTreeSet<_> = self.estate.files.iter().filter_map(|file| file.path.split('/').next()).collect();
        Report {
            title: if tops.is_empty() { "An empty estate".to_owned() } else { listed(tops) },
            findings: Findings::of(&self.estate, budget, cancel),
            mapping: self.mapping(),
            guessed_tests: self.guessed_tests,
            warnings: self.warnings,
        }
    }
}

impl Mapping {
    /// As `sourceToTarget` gives them, without the sources that only steer.
    pub fn rows(&self) -> impl Iterator<Item = Row> {
        let traced = |flows: &[(Arc<str>, Arc<Flow>)]| -> Vec<Row> {
            flows.par_iter().flat_map_iter(|(name, flow)| rows(name, flow, false)).collect()
        };
        self.0.chunks(BATCH).flat_map(traced)
    }
}
