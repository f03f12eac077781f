//! The BPMN pattern dictionary: what its entries match, and which it refuses.

mod built_in;
mod entries;
mod overlaps;

use std::collections::HashMap;
use std::sync::Arc;

use braid_analysis::Cancel;
use braid_analysis::dictionary::{Dictionary, Translation, Wishes, read};
use braid_schema::{
    Dataset, Edge, EdgeKind, Expr, Flow, JoinKind, Matching, Opaque, Operation, Routing, SideEffect, Step, Target,
    WriteMode,
};
use expect_test::Expect;

/// Chains of steps, parted by `;`. In a chain `>` hands on rows and `>!` rejected ones. A step is a kind with any number,
/// and a source or a target may name its dataset after `@`. An unknown kind is an opaque step of that vendor type.
fn flow(chains: &str) -> Flow {
    let (mut flow, mut known) = (Flow::default(), HashMap::new());
    for chain in chains.split(';') {
        let mut before = None;
        for name in chain.split('>').map(str::trim) {
            let (kind, name) =
                name.strip_prefix('!').map_or((EdgeKind::Data, name), |name| (EdgeKind::Error, name.trim()));
            let to = *known.entry(name).or_insert_with(|| flow.add_step(step(name)));
            let input = flow.edges.iter().filter(|edge| edge.to == to).count() as u32;
            let port =
                |from| matches!(flow.step(from).operation, Operation::Router { .. }).then(|| format!("{}", to.0));
            let edge = before.replace(to).map(|from| Edge { kind, output: port(from), ..Edge::data(from, to, input) });
            flow.edges.extend(edge);
        }
    }
    flow
}

fn step(name: &str) -> Step {
    let (kind, dataset) = name.split_once('@').unwrap_or((name, name));
    let kind = kind.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let dataset = if dataset.contains('.') { Dataset::file(dataset) } else { Dataset::table("db", dataset) };
    let write = |mode| {
        Operation::Target(Target { dataset: dataset.clone(), mode, fields: vec![], keys: vec![], returns: vec![] })
    };
    let operation = match kind {
        "read" => Operation::Source { dataset: dataset.clone(), columns: vec![] },
        "insert" => write(WriteMode::Append),
        "update" => write(WriteMode::Update),
        "upsert" => write(WriteMode::Upsert),
        "delete" => write(WriteMode::Delete),
        "sort" => Operation::Sort { keys: vec![] },
        "filter" => Operation::Filter { condition: Expr::TRUE },
        "project" => Operation::Project { columns: vec![] },
        "distinct" => Operation::Distinct { keys: vec![], sorted: false },
        "join" => Operation::Join { kind: JoinKind::Inner, condition: Expr::TRUE, sorted: true },
        "lookup" => Operation::Lookup { condition: Expr::TRUE, matching: Matching::First, required: false },
        "union" => Operation::Union { operator: Default::default(), columns: vec![] },
        "router" => Operation::Router { routing: Routing::First, cases: vec![] },
        "log" => Operation::Pass { effect: SideEffect::Log },
        _ => Operation::Opaque(Opaque::default()),
    };
    Step { vendor_type: Some(kind.to_owned()), origin: Some(name.to_owned()), ..Step::new(name, operation) }
}

/// The built-in dictionary with these entries.
fn with(json: &str) -> Dictionary {
    let mut dictionary = Dictionary::built_in().clone();
    read(json).unwrap().into_iter().for_each(|entry| dictionary.insert(Arc::new(entry)));
    dictionary
}

fn translate(dictionary: &Dictionary, flow: &Flow, prefer: &[&str]) -> Translation {
    let wishes = Wishes { prefer: prefer.iter().map(ToString::to_string).collect(), ..Wishes::default() };
    dictionary.translate(flow, &wishes, &Cancel::default()).unwrap()
}

/// A line for each match: how it is drawn, and its steps.
fn list(dictionary: &Dictionary, flow: &Flow, prefer: &[&str]) -> String {
    let found = translate(dictionary, flow, prefer);
    assert_eq!(found.cut_short, [""; 0]);
    let mut lines = String::new();
    for it in &found.matches {
        let name = |index: &usize| &*found.matches[*index].id;
        lines += &match (it.is_chosen, it.is_sub_process) {
            (false, _) => format!("{} lost to {}", it.id, it.rivals.iter().map(name).collect::<Vec<_>>().join(", ")),
            (_, is_folded) => format!("{} {}", it.id, if is_folded { "folded" } else { "noted" }),
        };
        lines.extend(it.parent.iter().map(|parent| format!(" in {}", name(parent))));
        let steps: Vec<_> = it.steps.iter().map(|&step| flow.step(step).name.clone()).collect();
        lines += &format!(": {}\n", steps.join(", "));
    }
    lines
}

#[track_caller]
fn check(chains: &str, expected: Expect) {
    expected.assert_eq(&list(Dictionary::built_in(), &flow(chains), &[]));
}
