//! Which flows no entry point reaches, and which of those are needed all the same.
//!
//! `reach` follows calls from the entry points, and then data back to its writers. `evidence` says in words what was
//! found. Whatever was not understood keeps a flow if it points at it, and is a doubt if it might use anything.

mod evidence;
mod reach;

use std::sync::Arc;

use braid_schema::StepKind;
use reach::{Reach, Standing};
use serde::Serialize;

use super::census::Census;
use super::words::{counted, listed};
use super::{EntryPoint, Missing, launch};
use crate::lineage::LineageIndex;

#[derive(Debug, Clone, Serialize)]
pub struct Retirement {
    pub flow: Arc<str>,
    pub verdict: Verdict,
    /// Nothing that Braid has seen, or has failed to read, speaks against the verdict.
    pub certain: bool,
    /// Those of the flow, or only the disabled ones.
    pub steps: usize,
    pub evidence: Vec<String>,
    /// Its own, beside those that hold for every candidate.
    pub doubts: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Verdict {
    /// No entry point leads to it, and no flow in use reads what it writes.
    Unreachable,
    /// Only disabled steps lead to it, or it has no others.
    Disabled,
    /// No entry point leads to it, but what it does is used, or may be.
    Needed,
    /// It is in use, and holds steps that never run.
    DisabledSteps,
}

#[derive(Default)]
pub(super) struct Assessment {
    /// By verdict.
    pub retirement: Vec<Retirement>,
    pub doubts: Vec<String>,
    pub entry_points: Vec<EntryPoint>,
    /// For each flow.
    pub is_retired: Vec<bool>,
}

impl Verdict {
    /// Whether the whole flow could go.
    pub fn is_candidate(self) -> bool {
        matches!(self, Self::Unreachable | Self::Disabled)
    }
}

pub(super) fn assess(census: &Census<'_>, index: &LineageIndex, missing: &[Missing]) -> Assessment {
    let (starts, entry_points): (Vec<_>, _) = launch::entry_points(census).into_iter().unzip();
    let (reach, callers) = (Reach::of(census, index, &starts), census.callees());
    let general = evidence::general_doubts(census, index, missing);
    let (mut retirement, mut is_retired) = (Vec::new(), vec![false; census.flows.len()]);
    for (position, flow) in census.production() {
        let (verdict, certain) = match &reach.standings[position] {
            Standing::Called => {
                retirement.extend(disabled_steps(census, position));
                continue;
            }
            Standing::Needed { is_certain, .. } => (Verdict::Needed, *is_certain),
            Standing::Disabled => (Verdict::Disabled, general.is_empty()),
            Standing::Unreached => (Verdict::Unreachable, general.is_empty()),
        };
        is_retired[position] = verdict.is_candidate();
        let doubts =
            if verdict.is_candidate() { evidence::doubts(census, &reach, position, &callers) } else { Vec::new() };
        retirement.push(Retirement {
            flow: flow.name.clone(),
            verdict,
            certain: certain && doubts.is_empty(),
            steps: flow.flow.steps.len(),
            evidence: evidence::of(census, &reach, position),
            doubts,
        });
    }
    retirement.sort_by_key(|it| it.verdict);
    Assessment { retirement, doubts: general, entry_points, is_retired }
}

fn disabled_steps(census: &Census<'_>, position: usize) -> Option<Retirement> {
    let flow = &census.flows[position];
    let steps: Vec<_> = flow.flow.steps.iter().filter(|step| step.disabled && step.kind() != StepKind::Pass).collect();
    let mut names: Vec<_> = steps.iter().map(|step| format!("\"{}\"", step.name_in_file())).collect();
    names.dedup();
    (!steps.is_empty()).then(|| Retirement {
        flow: flow.name.clone(),
        verdict: Verdict::DisabledSteps,
        certain: true,
        steps: steps.len(),
        evidence: vec![format!(
            "It is in use, and holds {}: {}.",
            counted(names.len(), "disabled step"),
            listed(&names)
        )],
        doubts: Vec::new(),
    })
}
