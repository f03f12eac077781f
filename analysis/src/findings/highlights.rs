//! What each topic comes to, in a sentence or two.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::census::Census;
use super::names::without_namespace;
use super::words::{agreeing, counted, doing, listed, number, sentences, unless_none};
use super::{FileStatus, Findings, MissingKind, Remark, Repeat, RepeatKind, Verdict, flows_of};

/// The most characters of an expression that a sentence quotes.
const MAX_QUOTED: usize = 60;
/// In fewer flows than this, a variable or an expression is listed and not worth a sentence.
const MIN_SPREAD: usize = 5;
const MIN_TEMPLATE_STEPS: usize = 3;
/// The most waves whose sizes a sentence gives.
const MAX_WAVES_TOLD: usize = 12;

#[derive(Debug, Clone, Serialize)]
pub struct Highlight {
    pub topic: Topic,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Topic {
    Inventory,
    Duplicates,
    Templates,
    Drift,
    Repeats,
    Refactoring,
    Merges,
    Twins,
    Retirement,
    Waves,
    Missing,
    Variables,
    HiddenReads,
    RowQueries,
    Connections,
    Files,
}

/// A topic with nothing to tell has none.
pub(super) fn of(findings: &Findings, census: &Census<'_>) -> Vec<Highlight> {
    type Teller = fn(&Findings, &Census<'_>) -> Option<String>;
    let tellers: [(Topic, Teller); 13] = [
        (Topic::Files, failures),
        (Topic::Missing, missing),
        (Topic::Drift, drift),
        (Topic::Retirement, needed),
        (Topic::HiddenReads, hidden_reads),
        (Topic::Templates, templates),
        (Topic::Twins, twins),
        (Topic::Variables, variables),
        (Topic::Repeats, repeats),
        (Topic::RowQueries, row_queries),
        (Topic::Waves, waves),
        (Topic::Connections, connections),
        (Topic::Inventory, tests),
    ];
    let told = tellers.into_iter().filter_map(|(topic, tell)| Some(Highlight { topic, text: tell(findings, census)? }));
    told.filter(|highlight| !highlight.text.is_empty()).collect()
}

fn failures(findings: &Findings, _: &Census<'_>) -> Option<String> {
    let failed: Vec<_> = findings.files.iter().filter(|it| it.status == FileStatus::Failed && !it.is_test).collect();
    let names = failed.iter().filter_map(|file| file.path.rsplit('/').next());
    unless_none(failed.len(), |count| {
        format!("{} could not be read, so every figure may be incomplete: {}.", counted(count, "file"), listed(names))
    })
}

fn missing(findings: &Findings, census: &Census<'_>) -> Option<String> {
    let of_kind = |kind| findings.missing.iter().filter(move |it| it.kind == kind && !it.flows.is_empty());
    let callees: Vec<_> = of_kind(MissingKind::Flow).map(|it| &*it.name).collect();
    let extension = |name: &str| Some(name.rsplit_once('.')?.1.to_lowercase()).filter(|it| it.len() <= 4);
    let mut by_extension = BTreeMap::<_, usize>::new();
    callees.iter().filter_map(|name| extension(name)).for_each(|it| *by_extension.entry(it).or_default() += 1);
    let callees = match by_extension.into_iter().max_by_key(|it| it.1).filter(|it| it.1 > 3) {
        Some((commonest, count)) => {
            let all = census.callees().into_keys().filter(|name| extension(name).as_ref() == Some(&commonest)).count();
            let part = if count == all { "all".to_owned() } else { format!("{} of the", number(count)) };
            Some(format!("The estate lacks {part} {} .{commonest} files that it calls.", number(all)))
        }
        None => unless_none(callees.len(), |count| {
            format!("{} {} called, and not among the files.", listed(&callees), agreeing(count, "are"))
        }),
    };
    let (elsewhere, unwritten): (Vec<_>, Vec<_>) = of_kind(MissingKind::Writer).partition(|it| it.written_as.is_some());
    let unwritten = unless_none(unwritten.len(), |count| {
        let tables = listed(unwritten.iter().map(|it| without_namespace(&it.name)));
        format!("{tables} {} readers and no writer.", agreeing(count, "have"))
    });
    let elsewhere = unless_none(elsewhere.len(), |count| {
        let tables = doing(count, "table", "are");
        format!("{tables} read under one connection and written under another, which may be the same.")
    });
    Some(sentences([callees, unwritten, elsewhere]))
}

fn drift(findings: &Findings, _: &Census<'_>) -> Option<String> {
    let is_quotable = |text: &str| (1..=MAX_QUOTED).contains(&text.chars().count()) && !text.contains('\n');
    let quotable = |drift: &&super::Drifted| drift.by_operator && drift.variants.iter().all(|it| is_quotable(&it.text));
    let example = findings.drift.iter().find(quotable).map(|drift| {
        let variants =
            drift.variants.iter().map(|it| format!("{} `{}`", doing(it.places.len(), "copy", "have"), it.text));
        format!("In one, {}.", listed(variants))
    });
    // Copies that differ by a constant or a step are mostly meant to.
    let telling = findings.drift.iter().filter(|drift| drift.by_operator).count();
    let count = unless_none(telling, |count| {
        format!(
            "{} of copies {} by a single operator, which is often a bug.",
            counted(count, "set"),
            agreeing(count, "differ")
        )
    });
    Some(sentences([count, example]))
}

fn needed(findings: &Findings, census: &Census<'_>) -> Option<String> {
    let needed: Vec<_> = findings.retirement.iter().filter(|it| it.verdict == Verdict::Needed && it.certain).collect();
    unless_none(needed.len(), |count| {
        let flows = listed(needed.iter().map(|it| census.names.get(&it.flow)));
        format!(
            "No entry point runs {flows}, yet what {} is in use.",
            if count == 1 { "it writes" } else { "they write" }
        )
    })
}

fn hidden_reads(findings: &Findings, _: &Census<'_>) -> Option<String> {
    let only: Vec<_> = findings.hidden_reads.iter().filter(|read| read.only).collect();
    unless_none(only.len(), |_| {
        let tables = listed(only.iter().map(|read| without_namespace(&read.dataset)));
        format!("Only scripts, or other steps that are not understood, read {tables}.")
    })
}

fn templates(findings: &Findings, _: &Census<'_>) -> Option<String> {
    let template = findings.templates.iter().find(|it| it.steps.len() >= MIN_TEMPLATE_STEPS)?;
    let (flows, steps) = (counted(template.flows.len(), "flow"), counted(template.steps.len(), "step"));
    let calls = template.shared_calls.first().map(|call| format!("The most shared call is {call}."));
    Some(sentences([
        Some(format!(
            "{flows} share a template of {steps} around work of their own. That does not make them duplicates."
        )),
        calls,
    ]))
}

fn twins(findings: &Findings, census: &Census<'_>) -> Option<String> {
    let pairs = findings.twins.chunk_by(|a, b| a.job == b.job).max_by_key(|pairs| pairs.len())?;
    let (job, pairs) = (census.names.get(&pairs[0].job), counted(pairs.len(), "pair"));
    Some(format!(
        "{job} chooses between twins that fill the same table, in {pairs}. They never run together, so merging them saves no run time."
    ))
}

fn variables(findings: &Findings, census: &Census<'_>) -> Option<String> {
    let most_read = findings.variables.first().filter(|it| it.readers.len() >= MIN_SPREAD).map(|shared| {
        let (setters, readers) = (doing(shared.setters.len(), "flow", "set"), shared.readers.len());
        format!("{setters} {}, which {}.", listed(&shared.names), doing(readers, "flow", "read"))
    })?;
    let setters = census.datasets.values().filter(|users| users.is_variable()).flat_map(|users| &users.fillers);
    let (plain, calling): (Vec<&usize>, Vec<_>) =
        setters.collect::<BTreeSet<_>>().into_iter().partition(|flow| census.flows[**flow].callees.is_empty());
    let all = match (plain.len(), calling.len()) {
        (count, 0) | (0, count) => format!("In all, {} variables.", doing(count, "flow", "set")),
        (plain, calling) => {
            format!("In all, {} variables, beside {} that run others.", doing(plain, "flow", "set"), number(calling))
        }
    };
    Some(sentences([Some(most_read), Some(all)]))
}

fn repeats(findings: &Findings, _: &Census<'_>) -> Option<String> {
    let flows = |repeat: &Repeat| flows_of(&repeat.places).count();
    let is_scaffolding = |repeat: &Repeat| {
        let holders: BTreeSet<_> = flows_of(&repeat.places).collect();
        findings.templates.iter().any(|template| template.flows.iter().all(|flow| holders.contains(flow)))
    };
    let script = |is_test: bool, lead: &str| {
        let repeat = findings.repeats.iter().find(|it| it.kind == RepeatKind::Script && it.is_test == is_test)?;
        let (size, how) =
            (counted(repeat.characters, "character"), if repeat.identical { "" } else { "almost unchanged " });
        Some(format!("{lead} script of {size} stands {how}in {}.", counted(flows(repeat), "flow")))
    };
    let spread = findings.repeats.iter().filter(|it| it.kind == RepeatKind::Expression && !it.is_test);
    let spread: Vec<_> = spread.filter(|it| flows(it) >= MIN_SPREAD && !is_scaffolding(it)).map(flows).collect();
    let expressions = spread.iter().max().map(|most| match spread.len() {
        1 => format!("One expression is spelled out in {} flows.", number(*most)),
        count => format!("{} expressions are each spelled out in up to {} flows.", number(count), number(*most)),
    });
    Some(sentences([script(false, "A"), expressions, script(true, "Among the tests, a")]))
}

fn row_queries(findings: &Findings, _: &Census<'_>) -> Option<String> {
    let per_row = findings.row_queries.iter().filter(|query| query.per_row).count();
    let all = unless_none(findings.row_queries.len(), |count| {
        format!("{} SQL with parameters from incoming rows.", doing(count, "step", "run"))
    });
    Some(sentences([
        all,
        unless_none(per_row, |count| format!("Of these, {} may send a query for each row.", number(count))),
    ]))
}

fn waves(findings: &Findings, _: &Census<'_>) -> Option<String> {
    let waves = findings.waves.last().map(|place| place.wave).filter(|waves| *waves > 1)?;
    let circling = unless_none(findings.waves.iter().filter(|place| place.cycle.is_some()).count(), |flows| {
        let cycles = findings.waves.iter().filter_map(|place| place.cycle).max().unwrap_or(0);
        format!("{} need one another, in {}. A cycle moves at once.", counted(flows, "flow"), counted(cycles, "cycle"))
    });
    let sizes: Vec<_> = findings.waves.chunk_by(|a, b| a.wave == b.wave).map(|wave| number(wave.len())).collect();
    let sizes = if waves <= MAX_WAVES_TOLD { format!(": {}", sizes.join(" + ")) } else { String::new() };
    Some(sentences([
        Some(format!("{} can move in {waves} waves{sizes}.", counted(findings.waves.len(), "flow"))),
        circling,
    ]))
}

fn connections(findings: &Findings, _: &Census<'_>) -> Option<String> {
    let with = |remark| findings.connections.iter().filter(move |it| it.remark == remark);
    let unused = with(Remark::Unused).next().map(|it| {
        format!("The connection {} is declared in {} and used by no step.", it.name, counted(it.files, "file"))
    });
    let named: Vec<_> = with(Remark::NoHost).filter(|it| it.flows > 0).map(|it| &it.name).collect();
    let hostless = unless_none(named.len(), |count| {
        format!("{} {} known by name only, with no host.", listed(&named), agreeing(count, "are"))
    });
    Some(sentences([unused, hostless]))
}

fn tests(findings: &Findings, census: &Census<'_>) -> Option<String> {
    let tests = findings.inventory.iter().filter(|item| item.is_test).count();
    let members = findings.clusters.iter().flat_map(|it| it.members.iter().map(|member| (&member.flow, it.is_test)));
    let clustered: BTreeSet<_> = members.collect();
    let how = if census.estate.tests_are_guessed { ", to judge by names" } else { "" };
    let all = number(findings.inventory.len());
    Some(sentences([
        unless_none(tests, |_| format!("Tests make {} of the {all} flows{how}, and are counted apart.", number(tests))),
        unless_none(clustered.iter().filter(|it| it.1).count(), |count| {
            format!("Of the {} flows that resemble another, they are {}.", number(clustered.len()), number(count))
        }),
    ]))
}
