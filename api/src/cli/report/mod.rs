//! `braid report`. It opens no repository: the files are read into memory, and only the report is written.

mod settings;
mod starter;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use braid_analysis::Cancel;
use braid_analysis::findings::words::{counted, number};
use braid_analysis::findings::{FileStatus, Findings, MissingKind};
use braid_analysis::similarity::duplicates::ClusterKind;
use clap::{Args, ValueEnum};
use serde_json::json;
use settings::SettingsFile;

use super::exit::Tripped;
use super::ingest::collect::{self, Found, Root};
use super::output::{print_json, progress, say, table, warn};
use crate::graphql::Dialect;
use crate::report::{PAGE_FILE, WORKBOOK_FILE, Workbook, page};
use crate::service::findings::{LooseFile, Report, budget, read_loose};

const SETTINGS_FILE: &str = "braid-report.toml";

#[derive(Args)]
pub(super) struct Arguments {
    /// Files, folders and zips
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The folder for report.html, report.xlsx and a starter of the settings. It is created if need be
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The settings [default: braid-report.toml in the --out folder, if it is there]
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// The dialect of the SQL
    #[arg(long, value_enum, ignore_case = true, value_name = "NAME")]
    dialect: Option<Dialect>,
    /// Search all flows for fragments and merges, and spell out all differences, however long that takes
    #[arg(long)]
    thorough: bool,
    /// Exit with 3 if production has any of these. The report is written all the same
    #[arg(long, value_enum, ignore_case = true, value_delimiter = ',', value_name = "FINDING")]
    fail_on: Vec<Watched>,
    /// Print all findings as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Watched {
    /// A file that could not be read
    Unread,
    /// A callee that is not among the files
    Missing,
    /// Copies that differ in one spot
    Drift,
    /// Only the drift that is seldom meant: an operator, or a step by which a few copies differ from most
    SuspectDrift,
    /// A flow that is an exact copy of another
    Duplicates,
    /// A candidate for retirement
    Retirement,
}

pub(super) async fn run(arguments: Arguments) -> Result<()> {
    tokio::task::spawn_blocking(move || report(&arguments)).await?
}

fn report(arguments: &Arguments) -> Result<()> {
    let Arguments { out, json, .. } = arguments;
    let mut roots = collect::roots(&arguments.paths, None)?;
    let [page_file, workbook_file, own_settings] = [PAGE_FILE, WORKBOOK_FILE, SETTINGS_FILE].map(|name| out.join(name));
    let settings_file = arguments.settings.as_ref().or(own_settings.exists().then_some(&own_settings));
    let settings = settings_file.map(|path| SettingsFile::read(path)).transpose()?.unwrap_or_default();
    std::fs::create_dir_all(out).with_context(|| format!("cannot create the folder {}", out.display()))?;
    // A report that lies among the files must not count itself the next time.
    let own = [&page_file, &workbook_file, &own_settings].into_iter().chain(settings_file);
    let own: Vec<_> = own.filter_map(|path| path.canonicalize().ok()).collect();
    roots.iter_mut().for_each(|root| root.leave_out(&own));

    let reading = progress("reading", roots.iter().map(Root::file_count).sum());
    let files = roots.iter().flat_map(Root::files).map(|Found { path, bytes }| LooseFile { path, bytes }).collect();
    drop(roots);
    let (settings, rules) = settings.split();
    let estate = read_loose(files, arguments.dialect.map(Into::into), (&settings, rules), &|| reading.inc(1));
    let estate = estate.map_err(anyhow::Error::from).context("the settings cannot be applied")?;
    drop(reading);

    let working = progress("analysing", None);
    let mapping = estate.mapping();
    let (workbook, report) =
        rayon::join(|| Workbook::begin(&mapping), || estate.assess(budget(arguments.thorough), &Cancel::default()));
    working.set_message("writing");
    let (workbook, page) = rayon::join(|| workbook?.finish(&report), || page(&report));
    replace(&page_file, page.html.as_bytes())?;
    replace(&workbook_file, &workbook?)?;
    if settings_file.is_none() {
        let starter =
            std::fs::File::create_new(&own_settings).and_then(|mut it| it.write_all(starter::of(&report).as_bytes()));
        starter.with_context(|| format!("cannot write {}", own_settings.display()))?;
    }
    drop(working);

    report.warnings.iter().for_each(|warning| warn(format!("warning: {warning}")));
    let written =
        [&page_file, &workbook_file, settings_file.unwrap_or(&own_settings)].map(|path| path.display().to_string());
    if *json {
        let [html, workbook, settings] = &written;
        let (warnings, findings) = (&report.warnings, &report.findings);
        print_json(
            &json!({ "html": html, "workbook": workbook, "settings": settings, "warnings": warnings, "findings": findings }),
        )?;
    } else {
        show(&report, &written, settings_file.is_none())?;
    }
    ensure!(!report.findings.inventory.is_empty(), "no flow was read: the report says what came of each file");
    let found: Vec<_> = arguments.fail_on.iter().filter_map(|watched| watched.found_in(&report.findings)).collect();
    ensure!(found.is_empty(), Tripped(format!("found {}", found.join(", and "))));
    Ok(())
}

/// A reader, or a failure half way, never finds a part of a file.
fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let partial = path.with_added_extension("partial");
    let written = std::fs::write(&partial, bytes).and_then(|()| std::fs::rename(&partial, path));
    written
        .inspect_err(|_| _ = std::fs::remove_file(&partial))
        .with_context(|| format!("cannot write {}", path.display()))
}

fn show(report: &Report, [page, workbook, settings]: &[String; 3], is_starter: bool) -> Result<()> {
    let findings = &report.findings;
    let rows = findings.figures.iter().map(|figure| {
        let value = format!("{}{}", if figure.at_least { "at least " } else { "" }, counted(figure.value, figure.unit));
        [figure.label.to_owned(), value, figure.tests.map(number).unwrap_or_default(), figure.detail.clone()]
    });
    if !findings.inventory.is_empty() {
        table(["figure", ">production", ">tests", "detail"], rows)?;
        say("")?;
    }
    findings.highlights.iter().try_for_each(|highlight| say(format!("- {}", highlight.text)))?;
    findings.cuts.iter().try_for_each(|cut| say(format!("- Cut short: {}", cut.text)))?;
    if !findings.cuts.is_empty() {
        say("  --thorough lifts the report's own budgets.")?;
    }
    say("")?;
    say(format!("Wrote {page} and {workbook}"))?;
    match is_starter {
        true => say(format!("To name tests, entry points and aliases, edit {settings} and run this again")),
        false => say(format!("with the settings in {settings}")),
    }
}

impl Watched {
    fn found_in(self, findings: &Findings) -> Option<String> {
        let (count, noun) = match self {
            Self::Unread => (
                findings.files.iter().filter(|it| it.status == FileStatus::Failed && !it.is_test).count(),
                "unread file",
            ),
            Self::Missing => {
                let callees = findings.missing.iter().filter(|it| it.kind == MissingKind::Flow && !it.flows.is_empty());
                (callees.count(), "missing callee")
            }
            Self::Drift => (findings.drift.len(), "drifted spot"),
            Self::SuspectDrift => (findings.drift.iter().filter(|it| it.is_suspect).count(), "drifted spot"),
            Self::Duplicates => (findings.copies(ClusterKind::Exact, false), "exact copy"),
            Self::Retirement => {
                (findings.retirement.iter().filter(|it| it.verdict.is_candidate()).count(), "retirement candidate")
            }
        };
        (count > 0).then(|| counted(count, noun))
    }
}
