//! A subflow, and the calls that stand for its occurrences.

use std::collections::BTreeMap;

use braid_schema::{Call, Expr, Flow, Operation, StepId, StepKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::form::{Form, Wording};
use super::host::Host;
use super::outlet::Outlet;
use super::piece::{Piece, is_border, with_border};
use super::replace::{Replacement, replace};
use super::{Obstacle, Refusal, template};

/// A flow that a refactoring made, prepared for being called.
pub struct Subflow<'a> {
    name: &'a str,
    flow: &'a Flow,
    /// Of its steps without the ports, as written and in normal form.
    forms: [Form; 2],
    started: Vec<StepId>,
    /// By output port.
    outlets: Vec<Outlet>,
}

impl<'a> Subflow<'a> {
    /// `name` is what calls name it by. The flow is valid.
    pub fn new(name: &'a str, flow: &'a Flow) -> Self {
        let steps: Vec<_> = flow.step_ids().filter(|step| !is_border(&flow.step(*step).operation)).collect();
        let piece = Piece::cut(&Host::new(flow), &steps);
        let forms = [Wording::AsWritten, Wording::Normal].map(|wording| Form::of(&piece, wording));
        Self { name, flow, forms, outlets: piece.outlets(), started: piece.started }
    }

    /// The flow with a call in the place of each occurrence. The steps of one are in the order of the subflow's.
    pub(super) fn call_from(&self, flow: &Flow, occurrences: &[Vec<StepId>]) -> Result<Flow, Refusal> {
        let host = Host::new(flow);
        let calls = cut_all(&host, occurrences)?.into_iter().map(|piece| {
            let arguments = self.arguments(&piece)?;
            Ok(self.call(Replacement::new(&host, piece, self.outlets.clone()), &self.started, arguments))
        });
        replace(&host, calls.collect::<Result<_, _>>()?, &self.flow.title)
    }

    /// Makes the calls of `caller` in a new reading of its file, and tells whether their steps still are the subflow's.
    /// If they are not, each call keeps its arguments and runs the steps as they are now.
    pub fn call_again(&self, caller: &Flow, fresh: &Flow) -> Result<(Flow, bool), Refusal> {
        let calls: Vec<_> =
            caller.extracted_calls().map(|(_, call)| call).filter(|it| it.callee == self.name).collect();
        let occurrences = find_again(caller, &calls, fresh);
        if let Ok(flow) = self.call_from(fresh, &occurrences) {
            return Ok((flow, true));
        }
        let host = Host::new(fresh);
        let calls = cut_all(&host, &occurrences)?.into_iter().zip(calls).map(|(piece, call)| {
            let (started, outlets) = (piece.started.clone(), piece.outlets());
            self.call(Replacement::new(&host, piece, outlets), &started, call.arguments.clone())
        });
        Ok((replace(&host, calls.collect(), &self.flow.title)?, false))
    }

    fn call<'p>(
        &self,
        mut it: Replacement<'p>,
        started: &[StepId],
        arguments: BTreeMap<String, Expr>,
    ) -> Replacement<'p> {
        let body = Some(Box::new(with_border(it.piece.flow.clone(), started, &it.outlets)));
        it.call = Call { callee: self.name.to_owned(), arguments, body, extracted: true, ..it.call };
        it
    }

    fn arguments(&self, piece: &Piece<'_>) -> Result<BTreeMap<String, Expr>, Refusal> {
        if !piece.started.is_empty() && piece.started != self.started {
            return Err(Refusal::new(Obstacle::SeveralStarts, "control enters it at another step".into()));
        }
        let in_wording = |wording| {
            let given = Form::of(piece, wording);
            self.forms.iter().find_map(|own| template::arguments(self.flow, own, &given))
        };
        let has_ports = piece.leaving.iter().all(|(outlet, _)| self.outlets.binary_search(outlet).is_ok());
        let arguments = in_wording(Wording::AsWritten).or_else(|| in_wording(Wording::Normal));
        let message = "its steps differ from the subflow's in more than the parameters can hold";
        arguments.filter(|_| has_ports).ok_or_else(|| Refusal::new(Obstacle::StepsDiffer, message.into()))
    }
}

/// The occurrences, if each can be cut out beside the others.
fn cut_all<'a>(host: &Host<'a>, occurrences: &[Vec<StepId>]) -> Result<Vec<Piece<'a>>, Refusal> {
    let mut taken: FxHashMap<StepId, &[StepId]> = FxHashMap::default();
    for steps in occurrences {
        host.check(steps)?;
        if let Some(&step) = steps.iter().find(|step| taken.contains_key(step)) {
            return Err(host.refuse(Obstacle::TiedToOtherSteps, step, "is in two occurrences"));
        }
        host.check_paths(steps, |step| taken.get(&step).copied().unwrap_or_default())?;
        taken.extend(steps.iter().map(|step| (*step, &steps[..])));
    }
    Ok(occurrences.iter().map(|steps| Piece::cut(host, steps)).collect())
}

/// For each call of a caller, its steps that `fresh` still has, and then whatever else their origins have become.
fn find_again(caller: &Flow, calls: &[&Call], fresh: &Flow) -> Vec<Vec<StepId>> {
    let (old, new) = (caller.inlined(), fresh.inlined());
    let (old, new): (Vec<_>, FxHashMap<_, _>) = (identities(&old).collect(), identities(&new).zip(0..).collect());
    let own = fresh.places().into_iter().zip(fresh.step_ids());
    let own: FxHashMap<_, _> =
        own.filter(|(_, step)| !matches!(&fresh.step(*step).operation, Operation::Call(it) if it.extracted)).collect();
    let find = |place: &u32| own.get(new.get(old.get(*place as usize)?)?).copied();
    let steps = |call: &&Call| {
        let mut steps: Vec<_> = call.places.iter().filter_map(find).collect();
        let origins: FxHashSet<_> = call.body.iter().flat_map(|it| &it.steps).flat_map(|it| &it.origin).collect();
        let found: FxHashSet<_> = steps.iter().copied().collect();
        let belongs = |step: &StepId| fresh.step(*step).origin.as_ref().is_some_and(|it| origins.contains(it));
        steps.extend(fresh.step_ids().filter(belongs).filter(|step| !found.contains(step)));
        steps
    };
    calls.iter().map(steps).collect()
}

/// What tells each step from the others in any reading of one file.
fn identities(flow: &Flow) -> impl Iterator<Item = ((&Option<String>, &String, StepKind), usize)> {
    let mut counts = FxHashMap::default();
    flow.steps.iter().map(move |step| {
        let identity = (&step.origin, &step.name, step.kind());
        (identity, *counts.entry(identity).and_modify(|count| *count += 1).or_insert(0))
    })
}
