//! Picks, from the spots in which copies differ, those worth a look, and tells each difference once.

use std::borrow::Borrow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use braid_schema::{Flow, StepId};

use super::{ABSENT, Difference, DriftIndex, Member, Scope, Spot, Wording, steps};

/// Copies that are the same but for one spot.
pub struct Drift {
    pub scope: Scope,
    pub difference: Difference,
    /// Two or more, the commonest first.
    pub variants: Vec<Variant>,
}

pub struct Variant {
    /// By the names of their flows.
    pub places: Vec<Place>,
}

pub struct Place {
    pub flow: Arc<str>,
    /// The flow with its extracted calls inlined.
    pub model: Arc<Flow>,
    spot: Spot,
}

impl DriftIndex {
    /// The drift among the flows that `counts` accepts. The clearest majorities come first.
    pub fn drift(&self, counts: impl Fn(&str) -> bool) -> Vec<Drift> {
        let flows: Vec<_> = self.flows.iter().map(|flow| flow.as_ref().filter(|(name, _)| counts(name))).collect();
        let mut spots = self.spots.iter().filter_map(|(spot, flow)| Some((*spot, flows[*flow as usize]?))).peekable();
        let (mut found, mut group) = (Vec::new(), Vec::new());
        while let Some(spot) = spots.next() {
            group.push(spot);
            if spots.peek().is_none_or(|(next, _)| next.surroundings != spot.0.surroundings) {
                if group[0].0.value != spot.0.value {
                    found.extend(Drift::among(&mut group));
                }
                group.clear();
            }
        }
        let mut found = each_once(found);
        found.sort_by_key(|it| (it.scope == Scope::Comparison, !it.has_majority(), it.difference, Reverse(it.lead())));
        found
    }
}

impl Drift {
    /// Copies that read other tables are one family only if most agree across tables. Otherwise the spot may well go
    /// with the table, as a region's code does, and those on each table are taken alone.
    fn among(group: &mut [(Spot, &Member)]) -> Vec<Self> {
        let all = Self::of(group);
        let usual = &all.variants[0].places;
        if all.has_majority()
            && usual.iter().any(|it| it.spot.sources != usual[0].spot.sources)
            && all.looks_unintended()
        {
            return vec![all];
        }
        group.sort_by_key(|(spot, _)| spot.sources);
        let families = group.chunk_by(|a, b| a.0.sources == b.0.sources).map(Self::of);
        families.filter(|it| it.variants.len() > 1 && it.looks_unintended()).collect()
    }

    /// Spots with equal values must be adjacent.
    fn of(group: &[(Spot, &Member)]) -> Self {
        let variants = group.chunk_by(|a, b| a.0.value == b.0.value).map(|spots| {
            let places = spots.iter().map(|(spot, (name, model))| Place {
                flow: name.clone(),
                model: model.clone(),
                spot: *spot,
            });
            let mut places: Vec<_> = places.collect();
            places.sort_by(|a, b| a.position().cmp(&b.position()));
            Variant { places }
        });
        let mut variants: Vec<_> = variants.collect();
        variants.sort_by(|a, b| a.rank().cmp(&b.rank()));
        Self { scope: group[0].0.scope, difference: group[0].0.difference, variants }
    }

    /// Whether more than half of the copies have the first variant.
    pub fn has_majority(&self) -> bool {
        self.lead() > 0
    }

    /// How each variant of each reads in its first place. That takes one pass over each of those flows.
    pub fn wordings_of(drifts: &[impl Borrow<Self>]) -> Vec<Vec<Wording>> {
        let mut flows: HashMap<&str, (&Flow, BTreeMap<Spot, Option<Wording>>)> = HashMap::new();
        for place in drifts.iter().flat_map(|drift| drift.borrow().first_places()) {
            flows.entry(&place.flow).or_insert_with(|| (&*place.model, BTreeMap::new())).1.insert(place.spot, None);
        }
        for (flow, wanted) in flows.values_mut() {
            steps::spots(flow, &mut |spot, word| {
                if let Some(wording) = wanted.get_mut(&spot) {
                    wording.get_or_insert_with(word);
                }
            });
        }
        let wordings = |drift: &Self| {
            let found = drift.first_places().map(|place| flows[&*place.flow].1[&place.spot].clone());
            let mut wordings: Vec<_> = found.map(Option::unwrap_or_default).collect();
            if (drift.scope, drift.difference) == (Scope::Script, Difference::Step) {
                drop_common_lines(&mut wordings);
            }
            wordings
        };
        drifts.iter().map(|drift| wordings(drift.borrow())).collect()
    }

    fn first_places(&self) -> impl Iterator<Item = &Place> {
        self.variants.iter().map(|variant| &variant.places[0])
    }

    /// How many more copies have the first variant than any of the others.
    fn lead(&self) -> isize {
        2 * self.variants[0].places.len() as isize - self.places().count() as isize
    }

    pub fn places(&self) -> impl Iterator<Item = &Place> {
        self.variants.iter().flat_map(|variant| &variant.places)
    }

    fn looks_unintended(&self) -> bool {
        // Where many copies each have their own value, the spot is a parameter.
        let is_short = self.scope == Scope::Expression && self.difference == Difference::Constant;
        if !self.has_majority() && (is_short || self.variants.len() > 2) {
            return false;
        }
        // Whoever put two variants into one flow meant them to differ.
        let mut held: HashMap<&str, BTreeSet<usize>> = HashMap::new();
        for (index, variant) in self.variants.iter().enumerate() {
            variant.places.iter().for_each(|place| _ = held.entry(&place.flow).or_default().insert(index));
        }
        let alone: HashSet<_> = held.values().filter(|held| held.len() == 1).flatten().collect();
        alone.len() > 1 || (self.difference == Difference::Operator && self.has_majority())
    }
}

impl Variant {
    fn rank(&self) -> impl Ord {
        (Reverse(self.places.len()), self.places[0].position())
    }
}

impl Place {
    /// The step that holds the spot. Where a step is absent, the first of its query, and none for a whole flow.
    pub fn step(&self) -> Option<StepId> {
        (self.spot.value != ABSENT || self.spot.scope != Scope::Flow).then_some(self.spot.step)
    }

    fn position(&self) -> (&str, Option<StepId>) {
        (&self.flow, (self.spot.value != ABSENT).then_some(self.spot.step))
    }
}

/// One changed operator shows in its expression, its step, its query and its flow. The finding with the most copies
/// is kept, and of those the most precise. A bare comparison is kept only if one of its variants is news.
fn each_once(mut found: Vec<Drift>) -> Vec<Drift> {
    found.sort_by_cached_key(|it| {
        let positions: Vec<_> = it.places().map(|place| (place.flow.clone(), place.spot.step)).collect();
        (
            it.scope == Scope::Comparison,
            Reverse(positions.len()),
            it.difference == Difference::Step,
            it.scope,
            positions,
        )
    });
    let mut told: HashMap<_, BTreeSet<usize>> = HashMap::new();
    let mut is_news = Vec::new();
    for (index, drift) in found.iter().enumerate() {
        let tellers: Vec<_> = drift.places().map(|place| told.get(&place.position())).collect();
        let is_told = if drift.scope == Scope::Comparison {
            drift.variants.iter().all(|it| it.places.iter().any(|place| told.contains_key(&place.position())))
        } else {
            let tells_all = |teller: &usize| tellers.iter().all(|it| it.is_some_and(|it| it.contains(teller)));
            tellers[0].into_iter().flatten().any(tells_all)
        };
        if !is_told {
            drift.places().for_each(|place| _ = told.entry(place.position()).or_default().insert(index));
        }
        is_news.push(!is_told);
    }
    found.into_iter().zip(is_news).filter_map(|(drift, is_news)| is_news.then_some(drift)).collect()
}

/// A run of lines is also found with its neighbours, which all variants share.
fn drop_common_lines(wordings: &mut [Wording]) {
    let mut texts: Vec<Vec<String>> = wordings.iter().map(|it| it.text.lines().map(str::to_owned).collect()).collect();
    for _end in 0..2 {
        while texts.iter().all(|lines| !lines.is_empty() && lines.last() == texts[0].last()) {
            texts.iter_mut().for_each(|lines| _ = lines.pop());
        }
        texts.iter_mut().for_each(|lines| lines.reverse());
    }
    wordings.iter_mut().zip(texts).for_each(|(wording, lines)| wording.text = lines.join("\n"));
}
