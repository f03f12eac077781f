//! The answers of `braid refactor`, for people.

use anyhow::Result;
use serde_json::Value;

use crate::cli::output::{drawn_names, list, number, say, shortened, text};
use crate::service::count;

/// The most characters of a line that lists steps or arguments.
const MAX_LINE_CHARS: usize = 300;

pub(super) fn candidates(page: &Value) -> Result<()> {
    if page["totalCount"] == 0 {
        say("No recurring fragment would save a step as a subflow.")?;
    }
    for candidate in list(&page["nodes"]) {
        let beyond = match candidate["additionalSaving"] == candidate["saving"] {
            true => String::new(),
            false => format!(", {} beyond those above", candidate["additionalSaving"]),
        };
        let doubt = if candidate["overParameterized"] == true { " (more parameters than it saves steps)" } else { "" };
        say(format!("{}{beyond}{doubt}", headline(candidate)))?;
        occurrences(&candidate["occurrences"])?;
        for it in list(&candidate["exclusions"]["nodes"]) {
            say(format!("  excluded  {}: {}", text(&it["flow"]["name"]), text(&it["explanation"])))?;
        }
        rest(&candidate["exclusions"], "  ", "exclusion", "--occurrences")?;
        list(&candidate["variants"]["nodes"]).iter().try_for_each(|it| say(format!("  variant  {}", headline(it))))?;
        rest(&candidate["variants"], "  ", "variant", "--occurrences")?;
        say("")?;
    }
    rest(page, "", "candidate", "--first")?;
    if page["truncated"] == true {
        say(
            "The work budget ended before the search did, so candidates may be missing. Narrow it with --prefix or --tag.",
        )?;
    }
    Ok(())
}

pub(super) fn plan(plan: &Value) -> Result<()> {
    let (size, potential) = (number(&plan["maintenanceSize"]), &plan["potential"]);
    let share = |saving: &Value| format!("{saving} ({:.1}%)", 100.0 * number(saving) as f64 / size.max(1) as f64);
    let extractions = count(number(&plan["extractions"]["totalCount"]), "extraction");
    say(format!("Maintenance size (MS): {}", count(size, "step")))?;
    say(format!("After {extractions}: {}, a saving of {}", plan["plannedMaintenanceSize"], share(&plan["saving"])))?;
    say(format!(
        "The paper's estimate (PMS), which ignores overlaps: {}, a saving of {}{}",
        potential["potentialMaintenanceSize"],
        share(&potential["saving"]),
        if potential["truncated"] == true { " or more" } else { "" },
    ))?;
    for extraction in list(&plan["extractions"]["nodes"]) {
        let (candidate, chosen) = (&extraction["candidate"], &extraction["occurrences"]);
        let (id, steps) = (text(&candidate["id"]), &candidate["stepCount"]);
        let of = format!("{} of {} occurrences", chosen["totalCount"], candidate["occurrences"]["totalCount"]);
        say("")?;
        say(format!("{id}  {steps} steps in {of}: saves {}", extraction["saving"]))?;
        occurrences(chosen)?;
    }
    rest(&plan["extractions"], "", "extraction", "--first")?;
    if plan["truncated"] == true {
        say("The work budget ended before the search did, so a better plan may exist.")?;
    }
    Ok(())
}

pub(super) fn preview(preview: &Value) -> Result<()> {
    let (subflow, parameters) = (&preview["subflow"], count(list(&preview["parameters"]).len(), "parameter"));
    say(format!(
        "{}: {} steps, {parameters}, saves {}",
        text(&subflow["name"]),
        preview["stepCount"],
        preview["saving"]
    ))?;
    for step in list(&subflow["steps"]) {
        let line = format!("{}: {}", text(&step["name"]), text(&step["meaning"]));
        say(format!("  {}", shortened(&line, MAX_LINE_CHARS)))?;
    }
    for caller in list(&preview["callers"]["nodes"]) {
        let before = &caller["before"];
        let verdict = if before["fingerprint"] == caller["after"]["fingerprint"] { "the same" } else { "ANOTHER" };
        say("")?;
        say(format!(
            "{}, version {}: inlined, it has {verdict} fingerprint",
            text(&before["name"]),
            before["version"]
        ))?;
        list(&caller["arguments"]).iter().try_for_each(|call| say(format!("  call{}", arguments(call))))?;
    }
    rest(&preview["callers"], "", "caller", "")?;
    say("")?;
    say("Nothing was stored. `braid refactor apply` takes the same arguments.")
}

pub(super) fn refactorings(page: &Value) -> Result<()> {
    if page["totalCount"] == 0 {
        say("No refactoring is applied.")?;
    }
    list(&page["nodes"]).iter().try_for_each(refactoring)?;
    rest(page, "", "refactoring", "")
}

pub(super) fn refactoring(it: &Value) -> Result<()> {
    let subflow = text(&it["subflow"]["name"]);
    say(format!("{subflow}: {} steps, saves {} (revision {})", it["stepCount"], it["saving"], it["revision"]))?;
    for caller in list(&it["callers"]["nodes"]) {
        let (flow, calls) = (&caller["flow"], count(number(&caller["occurrenceCount"]), "call"));
        let since = if caller["standing"] == true { "" } else { ", replaced or removed since" };
        say(format!("  {}, version {}: {calls}{since}", text(&flow["name"]), flow["version"]))?;
    }
    rest(&it["callers"], "  ", "caller", "")
}

pub(super) fn event(event: &Value) -> Result<()> {
    say(format!("Revision {}: {}", event["revision"], text(&event["summary"])))
}

fn headline(candidate: &Value) -> String {
    let (id, parameters) = (text(&candidate["id"]), count(list(&candidate["parameters"]).len(), "parameter"));
    let (steps, places) = (&candidate["stepCount"], &candidate["occurrences"]["totalCount"]);
    format!("{id}  {steps} steps in {places} occurrences, {parameters}: saves {}", candidate["saving"])
}

fn occurrences(page: &Value) -> Result<()> {
    if let Some(first) = list(&page["nodes"]).first() {
        say(format!("  steps  {}", shortened(&drawn_names(&first["steps"]).join(", "), MAX_LINE_CHARS)))?;
    }
    for it in list(&page["nodes"]) {
        say(format!("  {}. {}{}", it["number"], text(&it["flow"]["name"]), arguments(&it["arguments"])))?;
    }
    rest(page, "  ", "occurrence", "--occurrences")
}

fn arguments(arguments: &Value) -> String {
    let pairs: Vec<_> =
        list(arguments).iter().map(|it| format!("{} = {}", text(&it["parameter"]), text(&it["value"]))).collect();
    if pairs.is_empty() { String::new() } else { format!(" with {}", shortened(&pairs.join(", "), MAX_LINE_CHARS)) }
}

/// Says how much of a list is not shown, and which flag shows more.
fn rest(page: &Value, indent: &str, noun: &str, flag: &str) -> Result<()> {
    match (number(&page["totalCount"]).saturating_sub(list(&page["nodes"]).len()), flag) {
        (0, _) => Ok(()),
        (more, "") => say(format!("{indent}and {}", count(more, &format!("more {noun}")))),
        (more, _) => say(format!("{indent}and {}: raise {flag}", count(more, &format!("more {noun}")))),
    }
}
