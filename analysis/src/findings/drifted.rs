//! Copies in production that differ in one spot.

use braid_schema::Operation;
use rayon::prelude::*;
use serde::Serialize;

use super::census::Census;
use super::names::is_part_of;
use super::{Place, Template};
use crate::drift::{self, Difference, Drift, DriftEntry, DriftIndex, Scope, Wording};

#[derive(Debug, Clone, Serialize)]
pub struct Drifted {
    /// What was copied, and what the copies differ by.
    pub title: String,
    /// The commonest first.
    pub variants: Vec<Variant>,
    /// They differ by an operator, which is seldom meant.
    #[serde(skip)]
    pub by_operator: bool,
    /// They differ by an operator, or a few differ from most by a step. Copies that differ by a constant are mostly meant to.
    #[serde(skip)]
    pub is_suspect: bool,
    #[serde(skip)]
    is_of_whole_flows: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct Variant {
    /// Empty where a step or line is absent.
    pub text: String,
    /// The expression or line around it.
    pub example: Option<String>,
    pub places: Vec<Place>,
}

/// The likeliest bugs first.
pub(super) fn find(census: &Census<'_>) -> Vec<Drifted> {
    let flows = census.flows.par_iter().filter(|flow| !flow.is_test);
    let entries: Vec<_> = flows.map(|flow| (flow.name.clone(), DriftEntry::of(flow.flow.clone()))).collect();
    let mut index = DriftIndex::default();
    entries.into_iter().for_each(|(name, entry)| index.insert(name, entry));
    let mut found = index.drift(|_| true);
    found.retain(|drift| !is_of_own_parts(drift));
    let shares = found.par_chunks(found.len().div_ceil(rayon::current_num_threads()).max(1));
    let worded = shares.flat_map_iter(|share| share.iter().zip(Drift::wordings_of(share)));
    worded.map(|(drift, wordings)| in_words(drift, wordings)).collect()
}

/// Flows of one template differ by a step where that step is all the work that one of them adds to it.
pub(super) fn excuse_scaffolding(drift: &mut [Drifted], templates: &[Template]) {
    for drift in drift.iter_mut().filter(|drift| drift.is_suspect && drift.is_of_whole_flows && !drift.by_operator) {
        let places = || drift.variants.iter().flat_map(|variant| &variant.places);
        drift.is_suspect =
            !templates.iter().any(|it| places().all(|place| it.flows.binary_search(&place.flow).is_ok()));
    }
}

/// Copies of a package each call their own data flow, which is no difference.
fn is_of_own_parts(drift: &Drift) -> bool {
    drift.places().all(|place| {
        let operation = place.step().map(|step| &place.model.step(step).operation);
        matches!(operation, Some(Operation::Call(call)) if is_part_of(&call.callee, &place.flow))
    })
}

/// In a drawn join that follows from whether a key is declared nullable, so nobody need have chosen it.
fn is_only_of_nulls(variants: &[Variant]) -> bool {
    let texts: Vec<_> = variants.iter().map(|it| it.text.replace(" IS NOT DISTINCT FROM ", " = ")).collect();
    texts.windows(2).all(|pair| pair[0] == pair[1])
}

fn in_words(drift: &Drift, wordings: Vec<Wording>) -> Drifted {
    let place = |place: &drift::Place| match place.step() {
        Some(step) => Place::of(&place.flow, place.model.step(step)),
        None => Place { flow: place.flow.clone(), step: None, line: None },
    };
    let variants = drift.variants.iter().zip(wordings).map(|(variant, wording)| Variant {
        text: wording.text,
        example: wording.within,
        places: variant.places.iter().map(place).collect(),
    });
    let variants: Vec<_> = variants.collect();
    let is_of_nulls = drift.difference == Difference::Operator && is_only_of_nulls(&variants);
    let difference = match (drift.scope, drift.difference) {
        _ if is_of_nulls => "whether NULL equals NULL".to_owned(),
        (Scope::Script, Difference::Step) => "a few lines".to_owned(),
        (_, difference) => format!("one {difference:?}").to_lowercase(),
    };
    Drifted {
        title: format!("Copies of one {} differ by {difference}", format!("{:?}", drift.scope).to_lowercase()),
        variants,
        by_operator: drift.difference == Difference::Operator && !is_of_nulls,
        is_of_whole_flows: drift.scope == Scope::Flow,
        is_suspect: match drift.difference {
            Difference::Operator => !is_of_nulls,
            Difference::Step => drift.has_majority(),
            Difference::Constant => false,
        },
    }
}
