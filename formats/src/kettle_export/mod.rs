//! Refactored Kettle and Hop flows, written in their own format: each subflow as a mapping or a sub-job, and its callers.
//!
//! Nothing is generated from the model. It only says which steps of a file a call stands for. Those are moved as text
//! ([`callee`]), the rest of the file stays as it is ([`caller`]), and the result is imported again ([`verify`]).

mod border;
mod callee;
mod caller;
mod hazards;
mod markup;
mod names;
mod occurrence;
mod parameters;
mod settings;
mod source;
mod template;
mod tool;
mod verify;

use std::collections::BTreeMap;

use braid_schema::{Flow, Format, SourceFile, StepId};

use self::occurrence::Occurrence;
use self::source::Source;
use self::template::Template;
use crate::{Estate, secrets, xml};

/// A refactored flow, and the file that it was read from.
#[derive(Clone, Copy)]
pub struct Caller<'a> {
    pub name: &'a str,
    pub file: &'a SourceFile,
    pub flow: &'a Flow,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Export {
    /// The mappings and sub-jobs, and then the callers. Each caller has imported again to its refactored flow.
    pub files: Vec<ExportedFile>,
    /// The calls that the tool cannot express. Their steps stay in their files.
    pub refusals: Vec<Refusal>,
    /// What to know before running the files.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ExportedFile {
    /// In the estate. A caller keeps its own.
    pub path: String,
    pub text: String,
    /// The name of the caller or the subflow that it holds.
    pub flow: String,
    pub is_subflow: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Refusal {
    pub flow: String,
    pub subflow: String,
    /// The step's name in the flow's file, if one is at fault.
    pub step: Option<String>,
    pub reason: String,
}

/// Why one call cannot be written.
#[derive(Debug, Clone)]
struct Obstacle {
    step: Option<String>,
    reason: String,
}

/// A call, by the position of its caller.
type CallId = (usize, StepId);

/// Writes every extracted call of these flows. `is_same` decides whether two flows without such calls mean the same.
/// `None` means that `is_cancelled` said so.
pub fn export(
    callers: &[Caller<'_>],
    estate: &dyn Estate,
    is_same: &dyn Fn(&Flow, &Flow) -> bool,
    is_cancelled: &dyn Fn() -> bool,
) -> Option<Export> {
    let mut refused: BTreeMap<CallId, Obstacle> = BTreeMap::new();
    let is_drawn = |file: &SourceFile| matches!(file.format, Format::Kettle | Format::Hop);
    let trees: Vec<_> = callers.iter().map(|it| is_drawn(it.file).then(|| xml::parse(&it.file.text).ok())?).collect();
    let sources: Vec<_> =
        callers.iter().zip(&trees).map(|(it, tree)| Source::read(*it, tree.as_ref()?, estate)).collect();
    let mut occurrences = Vec::new();
    for (place, (caller, source)) in callers.iter().zip(&sources).enumerate() {
        for (step, call) in caller.flow.extracted_calls() {
            let source = source.as_ref().ok_or_else(|| Obstacle::new("its file is not one of Kettle or Hop"));
            match source.and_then(|source| Occurrence::find((place, step), source, call, estate)) {
                Ok(occurrence) => occurrences.push(occurrence),
                Err(obstacle) => _ = refused.insert((place, step), obstacle),
            }
        }
    }
    // A call that fails changes the parameters of the others, so those are written and verified anew.
    let mut export = loop {
        let standing = occurrences.iter().filter(|it| !refused.contains_key(&it.id));
        let (templates, unlike) = template::group(standing, estate);
        let obstacles: Vec<_> = templates.iter().flat_map(Template::obstacles).collect();
        let (export, failures) = match obstacles.is_empty() {
            true => write(&templates, estate, is_same, is_cancelled)?,
            false => (Export::default(), obstacles),
        };
        if failures.is_empty() {
            refused.extend(unlike);
            break export;
        }
        let failures = failures.into_iter().collect();
        refused.extend(templates.iter().flat_map(|template| template.blame(&failures)));
    };
    export.refusals = refused.into_iter().map(|(id, obstacle)| refusal(callers, id, obstacle)).collect();
    Some(export)
}

/// The files, and the calls that did not import again to the same steps.
fn write(
    templates: &[Template<'_>],
    estate: &dyn Estate,
    is_same: &dyn Fn(&Flow, &Flow) -> bool,
    is_cancelled: &dyn Fn() -> bool,
) -> Option<(Export, Vec<(CallId, Obstacle)>)> {
    let (mut export, mut failures) = (Export::default(), Vec::new());
    let mut by_caller: BTreeMap<usize, Vec<_>> = BTreeMap::new();
    let callees: Vec<_> = templates.iter().map(callee::write).collect();
    for (template, callee) in templates.iter().zip(&callees) {
        let (path, text, flow) = (callee.path.clone(), callee.text.clone(), template.first().call.callee.clone());
        export.files.push(ExportedFile { path, text, flow, is_subflow: true });
        export.notes.extend(hazards::notes(template));
        for member in &template.members {
            by_caller.entry(member.occurrence.id.0).or_default().push(caller::Site { template, member, callee });
        }
    }
    for sites in by_caller.values() {
        (!is_cancelled()).then_some(())?;
        let attempt = |sites: &[caller::Site<'_>]| {
            let rewritten = caller::write(sites);
            verify::check(&rewritten, sites, estate, is_same).map(|()| rewritten.file)
        };
        match attempt(sites) {
            Ok(SourceFile { path, text, .. }) => {
                let flow = sites[0].member.occurrence.source.caller.name.to_owned();
                export.files.push(ExportedFile { path, text, flow, is_subflow: false });
            }
            Err(together) => {
                let alone = sites
                    .iter()
                    .filter(|_| sites.len() > 1 && !is_cancelled())
                    .filter_map(|site| Some((site.member.occurrence.id, attempt(&[*site]).err()?)));
                let mut alone: Vec<_> = alone.collect();
                if alone.is_empty() {
                    alone.extend(sites.last().map(|site| (site.member.occurrence.id, together)));
                }
                failures.extend(alone);
            }
        }
    }
    export.notes.extend(note_on_secrets(&export.files));
    Some((export, failures))
}

fn note_on_secrets(files: &[ExportedFile]) -> Option<String> {
    let masked = files.iter().filter(|file| file.text.contains(secrets::MASK)).count();
    (masked > 0).then(|| {
        format!(
            "Braid keeps no passwords, tokens or keys. They read {} in {masked} of these files: put them back before \
             you run the files or replace yours with them.",
            secrets::MASK
        )
    })
}

fn refusal(callers: &[Caller<'_>], (place, step): CallId, Obstacle { step: at, reason }: Obstacle) -> Refusal {
    let caller = callers[place];
    let call = caller.flow.extracted_calls().find(|(id, _)| *id == step);
    let subflow = call.map(|(_, call)| call.callee.clone()).unwrap_or_default();
    Refusal { flow: caller.name.to_owned(), subflow, step: at, reason }
}

impl Obstacle {
    fn new(reason: impl Into<String>) -> Self {
        Self { step: None, reason: reason.into() }
    }

    fn at(step: &str, reason: impl Into<String>) -> Self {
        Self { step: Some(step.to_owned()), reason: reason.into() }
    }
}
