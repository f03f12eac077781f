//! Turns the changes that a search has made into a series of flows, each cheaper than the one before.

use std::collections::BTreeSet;

use braid_schema::{Flow, StepId};

use super::search::Change;
use super::{Optimization, Technique};
use crate::cost::is_same;
use crate::findings::words::in_groups;
use crate::rewrite::{Node, Role, Rows, Share, Tree, check, spell_columns};

/// The last of them takes in all further changes.
const MAX_PROPOSALS: usize = 50;
/// The most steps that the reason for pruning names.
const MAX_NAMED: usize = 4;
/// A reason that has grown this long tells of no further changes.
const MAX_REASON_BYTES: usize = 2000;
const AND_MORE: &str = "The diff shows further changes.";

/// A change, on top of the proposals before it.
#[derive(Clone)]
pub struct Proposal {
    pub technique: Technique,
    pub reason: String,
    /// The steps of the original flow that it moves or changes.
    pub steps: BTreeSet<StepId>,
    /// The whole flow's time without it and with it.
    pub seconds_before: f64,
    pub seconds_after: f64,
    /// Its saving rests on rows or times that no run has measured.
    pub uses_defaults: bool,
    trees: Vec<Tree>,
}

impl Proposal {
    fn and(mut self, later: Self) -> Self {
        if !self.reason.ends_with(AND_MORE) {
            self.reason += &format!(" {}", if self.reason.len() < MAX_REASON_BYTES { &later.reason } else { AND_MORE });
        }
        self.steps.extend(later.steps);
        Self { technique: later.technique, uses_defaults: self.uses_defaults || later.uses_defaults, ..self }
    }
}

impl Optimization {
    /// None if all of them together save next to nothing. Each has passed the checker.
    pub fn proposals(&self) -> Vec<Proposal> {
        let mut proposals = self.unchecked_proposals();
        let original = &self.prices.problem.original.flow;
        let is_sound = |proposal: &&Proposal| {
            let verdict = check(original, &self.flow(proposal));
            debug_assert!(verdict.is_ok(), "{:?} broke a rule: {verdict:?}: {}", proposal.technique, proposal.reason);
            verdict.is_ok()
        };
        proposals.truncate(proposals.iter().take_while(is_sound).count());
        proposals
    }

    /// The flow with a proposal and all before it.
    pub fn flow(&self, proposal: &Proposal) -> Flow {
        self.prices.parts().assemble(&proposal.trees)
    }

    /// A change that saves next to nothing by itself becomes a part of the next, or at the end of the one before. Small
    /// guessed gains at the end are left out.
    pub(super) fn unchecked_proposals(&self) -> Vec<Proposal> {
        let mut trees = self.outcome.start.clone();
        let (mut before, mut seconds) = (self.seconds(), self.prices.total(&trees));
        let (mut proposals, mut pending) = (Vec::<Proposal>::new(), self.pruning());
        let mut changes = self.outcome.changes.iter();
        let least = self.seconds() * self.prices.problem.least_gain;
        let is_slight = |before: f64, after: f64| before - after < least / 2.0;
        loop {
            let is_due = (proposals.len() + 1 < MAX_PROPOSALS && !is_slight(before, seconds)) || changes.len() == 0;
            if let Some(proposal) = pending.take_if(|_| is_due && seconds < before && !is_same(seconds, before)) {
                proposals.push(Proposal {
                    seconds_before: before,
                    seconds_after: seconds,
                    trees: trees.clone(),
                    ..proposal
                });
                before = seconds;
            }
            let Some(change) = changes.next() else { break };
            seconds += self.prices.of(&change.tree).seconds - self.prices.of(&trees[change.part]).seconds;
            (seconds, trees[change.part]) = (seconds.max(0.0), change.tree.clone());
            let proposal = self.describe(change);
            pending = Some(match pending {
                Some(earlier) => earlier.and(proposal),
                None => proposal,
            });
        }
        let is_noise = |it: &mut Proposal| it.uses_defaults && it.seconds_before - it.seconds_after < least;
        while proposals.pop_if(is_noise).is_some() {}
        if let Some(last) = proposals.pop_if(|it| is_slight(it.seconds_before, it.seconds_after))
            && let Some(earlier) = proposals.pop()
        {
            let (technique, seconds_after, trees) = (earlier.technique, last.seconds_after, last.trees.clone());
            proposals.push(Proposal { technique, seconds_after, trees, ..earlier.and(last) });
        }
        let is_worthwhile = proposals.last().is_some_and(|last| last.seconds_after <= self.seconds() - least);
        if is_worthwhile { proposals } else { Vec::new() }
    }

    fn pruning(&self) -> Option<Proposal> {
        let (parts, losses) = (self.prices.parts(), &self.prices.problem.losses);
        let place =
            |(step, lost): &(StepId, Vec<_>)| format!("{} in {}", spell_columns(&parts.flow, lost), parts.name(*step));
        let mut places: Vec<_> = losses.iter().take(MAX_NAMED).map(place).collect();
        places.extend(
            (losses.len() > MAX_NAMED).then(|| format!("and those of {} more steps", losses.len() - MAX_NAMED)),
        );
        let steps: BTreeSet<_> = losses.iter().map(|(step, _)| *step).collect();
        let reason = format!("Leave out the columns that no later step needs: {}.", places.join("; "));
        let uses_defaults = steps.iter().any(|step| self.is_guessed(*step));
        (!steps.is_empty()).then(|| draft(Technique::EarlyProjection, reason, steps, uses_defaults))
    }

    fn describe(&self, Change { technique, what, site: [old, new], .. }: &Change) -> Proposal {
        let [before, after] = [old, new].map(|tree| self.prices.of(tree).handled);
        let why = match technique {
            Technique::FilterOrder => {
                format!("Each then costs less for a row that it drops than the next: {}.", self.shares(new))
            }
            Technique::SwitchOrder => "The cases that take the most rows for their time are then tested first.".into(),
            Technique::SwitchMerge => "Each case that a row reaches works it out again.".into(),
            Technique::EarlyProjection => "No later step on that path needs that, and narrower rows move faster.".into(),
            Technique::SortVariant if new.nodes().count() > old.nodes().count() => {
                "Sorting costs less than comparing each row with each.".into()
            }
            Technique::SortVariant if new.operation().needs_order() => "Comparing adjacent rows costs less.".into(),
            Technique::SortVariant => {
                "No later step relies on the order. The new step holds its groups or its second input in memory. If the \
                 tool has no such step, the sorts must stay."
                    .into()
            }
            Technique::JoinOrder if after > before * (1.0 - super::LEAST_GAIN) => {
                "Each join then has its inputs on the cheaper sides.".into()
            }
            _ if after >= before => "The dearest steps then get fewer rows.".into(),
            _ => format!("The steps up to there then take in {} rows, and not {}.", rows(after), rows(before)),
        };
        let digests = |tree: &Tree| -> BTreeSet<_> { tree.nodes().map(|node| node.digest).collect() };
        let (known, kept) = (digests(old), digests(new));
        let touched = new
            .nodes()
            .filter(|it| !known.contains(&it.digest))
            .chain(old.nodes().filter(|it| !kept.contains(&it.digest)));
        let touched: Vec<_> = touched.collect();
        let steps: BTreeSet<_> = touched.iter().map(|node| node.piece.origin).collect();
        let uses_defaults = steps.iter().any(|step| self.is_guessed(*step)) || touched.iter().any(|node| is_new(node));
        let mut letters = what.chars();
        let what: String = letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
        draft(*technique, format!("{what}. {why}"), steps, uses_defaults)
    }

    fn shares(&self, last: &Tree) -> String {
        let share = |filter: &&Tree| {
            format!(
                "{} keeps {:.1}%",
                self.prices.parts().name(filter.piece.origin),
                self.prices.share(filter, true) * 100.0
            )
        };
        last.filters().0.iter().map(share).collect::<Vec<_>>().join(", ")
    }

    fn is_guessed(&self, step: StepId) -> bool {
        let facts = self.prices.facts.step(step);
        !facts.is_counted || !facts.is_timed
    }
}

/// Whether no run can have measured a node: a rule has added it, or it has only some of the conditions of its step.
fn is_new(node: &Node) -> bool {
    let is_whole = |shares: &[Share]| {
        let power = |step| shares.iter().filter(|it| it.step == step).map(|it| it.power).sum();
        shares.iter().all(|share| is_same(power(share.step), 1.0))
    };
    matches!(node.piece.role, Role::Added(_)) || matches!(&node.piece.rows, Rows::Shares(shares) if !is_whole(shares))
}

fn draft(technique: Technique, reason: String, steps: BTreeSet<StepId>, uses_defaults: bool) -> Proposal {
    Proposal { technique, reason, steps, seconds_before: 0.0, seconds_after: 0.0, uses_defaults, trees: Vec::new() }
}

/// `1,250,000`.
fn rows(count: f64) -> String {
    in_groups(&format!("{count:.0}"))
}
