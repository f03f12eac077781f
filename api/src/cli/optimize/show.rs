//! The optimizer's answers, for people.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use serde_json::Value;

use crate::cli::estimate::duration;
use crate::cli::output::{list, say, table, text, words};

pub(super) fn optimization(flow: &Value) -> Result<()> {
    let found = &flow["optimization"];
    let proposals = list(&found["proposals"]);
    let verdict = match proposals {
        [] => format!("{} a run, and nothing to propose", duration(&found["seconds"])),
        _ => format!("{} a run with all proposals", change(&found["seconds"], &found["optimizedSeconds"])),
    };
    say(format!("{}, version {}: {verdict}", text(&flow["name"]), flow["version"]))?;
    if !found["adopted"].is_null() {
        say(format!("The optimizer made it from version {}.", found["adopted"]["from"]))?;
    }
    let mut before = flow;
    for (proposal, number) in proposals.iter().zip(1..) {
        let basis = if proposal["usesDefaults"] == true { ", in part on defaults" } else { "" };
        let times = change(&proposal["secondsBefore"], &proposal["secondsAfter"]);
        say("")?;
        say(format!("{number}. {}: {times}{basis}", words(&proposal["technique"])))?;
        say(format!("   {}", text(&proposal["reason"])))?;
        diff(&proposal["diff"], [before, &proposal["flow"]])?;
        before = &proposal["flow"];
    }
    if !found["conditions"].is_null() {
        say("")?;
        say(format!("Conditions: {}, the closest to breaking first", found["conditionCount"]))?;
        list(&found["conditions"]).iter().try_for_each(condition)?;
    }
    if !list(&found["notes"]).is_empty() {
        say("")?;
    }
    list(&found["notes"]).iter().try_for_each(|note| say(text(note)))
}

pub(super) fn estate(answer: &Value) -> Result<()> {
    let row = |flow: &Value| {
        let found = &flow["optimization"];
        let techniques: BTreeSet<_> = list(&found["proposals"]).iter().map(|it| words(&it["technique"])).collect();
        let basis = if found["usesDefaults"] == true { "defaults" } else { "measured" };
        let (now, best) = (duration(&found["seconds"]), duration(&found["optimizedSeconds"]));
        [now, best, basis.to_owned(), text(&flow["name"]).to_owned(), Vec::from_iter(techniques).join(", ")]
    };
    if !list(&answer["nodes"]).is_empty() {
        table([">now", ">best", "rests on", "flow", "techniques"], list(&answer["nodes"]).iter().map(row))?;
    }
    say(format!("Flows with proposals: {} of {}.", answer["totalCount"], answer["flowCount"]))
}

pub(super) fn adoption(flow: &Value) -> Result<()> {
    let adopted = &flow["optimization"]["adopted"];
    let times = change(&adopted["secondsBefore"], &adopted["secondsAfter"]);
    say(format!("{} is now at version {}, estimated at {times} a run.", text(&flow["name"]), flow["version"]))?;
    list(&adopted["reasons"]).iter().try_for_each(|reason| say(format!("   {}", text(reason))))?;
    say("Its file is as it was. `braid export` writes the new version, and `braid optimize undo` takes it back.")?;
    say(format!(
        "Runs that name no version now count for this one. Until it is deployed, record them with `braid statistics import \
         --version {}`.",
        adopted["from"]
    ))
}

pub(super) fn undoing(flow: &Value) -> Result<()> {
    say(format!("{} is now at version {}, as it was before its latest adoption.", text(&flow["name"]), flow["version"]))
}

pub(super) fn watching(flow: &Value) -> Result<()> {
    say(format!("That holds for {} from its next run on.", text(&flow["name"])))
}

pub(super) fn events(answer: &Value) -> Result<()> {
    for event in list(&answer["nodes"]) {
        let outcome = match event["changed"] == true {
            true => format!("a new plan, {}", change(&event["secondsBefore"], &event["secondsAfter"])),
            false => "the same plan".to_owned(),
        };
        say(format!("{} {}, version {}: {outcome}", text(&event["at"]), text(&event["flow"]), event["version"]))?;
        say(format!(
            "   {}; decisions searched: {}, kept: {}",
            words(&event["trigger"]),
            event["searched"],
            event["kept"]
        ))?;
        list(&event["conditions"]).iter().try_for_each(condition)?;
        say("")?;
    }
    say(format!("Re-optimizations: {}.", answer["totalCount"]))
}

pub(super) fn settings(answer: &Value) -> Result<()> {
    let rows = [
        ("trigger", words(&answer["trigger"])),
        ("period", format!("{} s", answer["periodSeconds"])),
        ("minimum age", format!("{} s", answer["minimumAgeSeconds"])),
        ("margin", answer["margin"].to_string()),
        ("patience", format!("{} runs", answer["patience"])),
    ];
    table(["setting", "value"], rows.map(|(name, value)| [name.to_owned(), value]))
}

fn diff(diff: &Value, [before, after]: [&Value; 2]) -> Result<()> {
    for step in list(&diff["steps"]) {
        for (sign, side) in [('-', &step["before"]), ('+', &step["after"])].into_iter().filter(|it| !it.1.is_null()) {
            say(format!("   {sign} {}: {}", text(&side["name"]), text(&side["meaning"])))?;
        }
    }
    for (sign, edges, flow) in [('-', &diff["removedEdges"], before), ('+', &diff["addedEdges"], after)] {
        let names: HashMap<_, _> = list(&flow["steps"]).iter().map(|it| (text(&it["id"]), text(&it["name"]))).collect();
        let name = |id: &Value| names.get(text(id)).copied().unwrap_or_default();
        list(edges).iter().try_for_each(|it| say(format!("   {sign} {} -> {}", name(&it["from"]), name(&it["to"]))))?;
    }
    Ok(())
}

fn condition(condition: &Value) -> Result<()> {
    let figure = |side: &str| match condition[side].as_f64().unwrap_or(0.0) {
        value if value == 0.0 || (0.01..1e6).contains(&value.abs()) => format!("{value:.3}"),
        value => format!("{value:.2e}"),
    };
    let state = if condition["holds"] == true { "holds " } else { "broken" };
    say(format!("   {state}  {} ({} against {})", text(&condition["text"]), figure("left"), figure("right")))
}

/// `2.0 s -> 500 ms (-75%)`.
fn change(before: &Value, after: &Value) -> String {
    let saved = before.as_f64().zip(after.as_f64()).filter(|it| it.0 > 0.0).map_or(0.0, |(old, new)| 1.0 - new / old);
    let digits = usize::from(saved < 0.1);
    format!("{} -> {} (-{:.digits$}%)", duration(before), duration(after), saved.max(0.0) * 100.0)
}
