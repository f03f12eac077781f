//! Builds estates, carries out their plans, and checks that each caller still does what it did.

mod candidates;
mod properties;

use std::collections::BTreeMap;
use std::sync::Arc;

use braid_formats::FileSet;
use braid_schema::{Dialect, Expr, Flow, Format, Literal, Operation, SourceFile, StepId, native};

use super::form::{Slot, visit_slots};
use super::{Caller, CandidateEntry, CandidateIndex, Candidates, Extraction, extract, maintenance_size};
use crate::Cancel;
use crate::canonical::fingerprint;
use crate::lineage::{FlowLineage, References};

type Estate = BTreeMap<Arc<str>, Flow>;

const SHOP: &str = "
    CREATE TABLE eu (id INTEGER, customer INTEGER, amount INTEGER, status TEXT);
    CREATE TABLE us (id INTEGER, customer INTEGER, amount INTEGER, status TEXT);
    CREATE TABLE asia (id INTEGER, buyer INTEGER, total INTEGER, status TEXT);
    CREATE TABLE customers (id INTEGER, tier INTEGER);";

fn import(format: Format, text: &str) -> Flow {
    let dialect = Some(Dialect::Sqlite);
    let tables = SourceFile { path: "tables.sql".into(), format: Format::Sql, dialect, text: SHOP.into() };
    let file = SourceFile { path: "flow".into(), format, dialect, text: text.into() };
    braid_formats::import(&file, &FileSet::from_iter([tables])).unwrap().flows.remove(0).flow
}

/// The flows `f1`, `f2` and so on.
fn estate(flows: impl IntoIterator<Item = Flow>) -> Estate {
    flows.into_iter().zip(1..).map(|(flow, number)| (format!("f{number}").into(), flow)).collect()
}

fn candidates(estate: &Estate) -> Arc<Candidates> {
    let mut index = CandidateIndex::default();
    for (name, flow) in estate {
        index.insert(name.clone(), CandidateEntry::new(Arc::new(flow.clone())));
    }
    index.candidates(&Cancel::default())
}

/// The estate after its whole plan, which must save what it says.
fn carry_out_plan(original: &Estate) -> Estate {
    let (found, mut estate) = (candidates(original), original.clone());
    for (number, planned) in found.plan.iter().enumerate() {
        let mut occurrences: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for occurrence in planned.occurrences.iter().map(|at| &planned.candidate.occurrences[*at]) {
            let places = estate[&occurrence.flow].places();
            let moved = |step: &StepId| StepId(places.binary_search(&step.0).unwrap() as u32);
            occurrences.entry(&occurrence.flow).or_default().push(occurrence.steps.iter().map(moved).collect());
        }
        let callers: Vec<_> =
            occurrences.iter().map(|(name, it)| Caller { flow: &estate[*name], occurrences: it.clone() }).collect();
        let name = format!("subflow {number}");
        let extraction = extract(&name, &name, &callers).unwrap();
        check_extraction(&name, &callers, &extraction);
        estate.extend(occurrences.into_keys().cloned().zip(extraction.callers));
        estate.insert(name.into(), extraction.subflow);
    }
    let saving: usize = found.plan.iter().map(|planned| planned.saving).sum();
    assert_eq!(estate.values().map(maintenance_size).sum::<usize>(), found.maintenance_size - saving);
    estate
}

fn check_extraction(name: &str, callers: &[Caller<'_>], extraction: &Extraction) {
    for (Caller { flow: before, .. }, after) in callers.iter().zip(&extraction.callers) {
        assert_eq!(native::read(&native::write_compact(after)).as_ref(), Ok(after));
        let original = before.inlined();
        let names = |flow: &Flow| flow.steps.iter().map(|step| step.name.clone()).collect::<Vec<_>>();
        assert_eq!(names(&after.inlined()), names(&original));
        assert_eq!(fingerprint(&after.inlined()), fingerprint(&original));
        let from_subflow = with_bodies_from(&extraction.subflow, name, after);
        assert_eq!(fingerprint(&from_subflow.inlined()), fingerprint(&original), "{original}\n{}", extraction.subflow);
        assert_eq!(FlowLineage::of(after).column_edges(), FlowLineage::of(&original).column_edges());
        let datasets = |References { reads, writes, .. }| (reads, writes);
        assert_eq!(datasets(References::of(after)), datasets(References::of(&original)));
    }
}

/// The caller with the subflow itself, its arguments filled in, as the body of each call to it.
fn with_bodies_from(subflow: &Flow, name: &str, caller: &Flow) -> Flow {
    let mut caller = caller.clone();
    for step in &mut caller.steps {
        let Operation::Call(call) = &mut step.operation else { continue };
        if call.callee != name {
            continue;
        }
        let mut body = subflow.clone();
        let fill = |name: &mut String| {
            let argument = name.strip_prefix("${").and_then(|it| call.arguments.get(it.strip_suffix('}')?));
            if let Some(Expr::Literal(Literal::Text(text))) = argument {
                name.clone_from(text);
            }
        };
        visit_slots(&mut body, &mut |slot| match slot {
            Slot::Name(_, name) => fill(name),
            Slot::Value(value) => {
                if let Expr::Variable(name) = value
                    && let Some(argument) = call.arguments.get(name)
                {
                    value.clone_from(argument);
                }
            }
        });
        call.body = Some(Box::new(body));
    }
    caller
}
