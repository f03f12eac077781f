//! What each view is asked. What it holds is asked for every flow, and what takes a search for a sample of them.

use std::sync::Arc;

use braid_analysis::Cancel;
use braid_analysis::consolidation::MultiFlow;
use braid_analysis::drift::DriftIndex;
use braid_analysis::lineage::{Direction, Edges, FlowLineage, LineageIndex, Walk};
use braid_analysis::patterns::PatternQuery;
use braid_analysis::similarity::duplicates::{ClusterKind, Scope};
use braid_analysis::similarity::{Query, SimilarityIndex};
use braid_analysis::suggestions::{SuggestionIndex, SuggestionQuery};
use braid_store::StoredFlow;

use super::answers::Answers;
use crate::service::catalog::Flows;
use crate::service::view::patterns::{EstatePatterns, mine};
use crate::service::view::{DuplicateIndex, Index, NamelessIndex};

/// The most flows that a search is made for.
const SAMPLE: usize = 64;
const SIMILAR: Query<'static> = Query { min_similarity: 0.6, first: 10, except: None };
const PAIRS: usize = 100;
const ESTATE: &str = "the estate";

pub(super) trait Audited: Index {
    fn answer(&self, flows: &Flows, answers: &mut Answers, cancel: &Cancel);
}

impl Audited for LineageIndex {
    fn answer(&self, flows: &Flows, answers: &mut Answers, cancel: &Cancel) {
        self.datasets().for_each(|(dataset, readers, writers)| {
            answers.give("the readers and writers of", dataset, (dataset, readers, writers));
        });
        flows.keys().for_each(|name| answers.give("the callers of", name, self.callers(name)));
        self.variables().for_each(|variable| answers.give("the uses of the variable", &variable.name, &variable));
        self.missing().iter().for_each(|missing| answers.give("the references to", &missing.name, missing));
        let aliases = self.alias_suggestions(cancel);
        answers.give_unless_cut(aliases.truncated, "the aliases suggested for", ESTATE, aliases.found);
        let hop = Walk { depth: Some(1), ..Walk::whole(Direction::Downstream, Edges::Unwanted) };
        for flow in sample(flows) {
            let Some(edge) = FlowLineage::of(&flow.model).column_edges().pop() else { continue };
            let (dataset, column) = (edge.source.dataset.key(), edge.source.name);
            let subject = format!("{column} in {}", edge.source.dataset);
            answers.give("the lineage of", subject, self.walk(&dataset, Some(&column), hop, cancel));
            answers.give("what else may read", &edge.source.dataset, self.blockers(&[dataset]));
        }
    }
}

impl Audited for SimilarityIndex {
    fn answer(&self, flows: &Flows, answers: &mut Answers, cancel: &Cancel) {
        flows.keys().for_each(|name| answers.give("the graph of", name, self.entry(name)));
        for StoredFlow { name, .. } in sample(flows) {
            let Some(entry) = self.entry(name) else { continue };
            let found = self.similar(&entry, SIMILAR, cancel);
            let is_cut = found.truncated || found.hits.iter().any(|hit| !hit.comparison.is_exact());
            let hits: Vec<_> = found.hits.iter().map(|hit| (&hit.name, hit.comparison.distance)).collect();
            answers.give_unless_cut(is_cut, "the flows like", name, hits);
        }
    }
}

impl Audited for NamelessIndex {
    fn answer(&self, flows: &Flows, answers: &mut Answers, cancel: &Cancel) {
        self.0.answer(flows, answers, cancel);
    }
}

impl<const IGNORES_NAMES: bool> Audited for DuplicateIndex<IGNORES_NAMES> {
    fn answer(&self, _: &Flows, answers: &mut Answers, cancel: &Cancel) {
        let mut duplicates = self.lock();
        duplicates.settle(cancel);
        let found = duplicates.clusters(Scope::default(), cancel);
        const NEAR: &str = "the near-copies of";
        if found.truncated {
            answers.leave_open(NEAR);
        }
        for cluster in &found.clusters {
            let (representative, members) = (&cluster.members[0].name, &cluster.members);
            match cluster.kind {
                ClusterKind::Exact => answers.give("the copies of", representative, members),
                ClusterKind::Parameters => answers.give("the copies with other constants of", representative, members),
                ClusterKind::Near => answers.give_unless_cut(found.truncated, NEAR, representative, members),
            }
        }
        let found = duplicates.pairs(Scope::default(), PAIRS, cancel);
        answers.give_unless_cut(found.truncated, "the closest pairs of", ESTATE, found.pairs);
        for template in duplicates.templates() {
            answers.give("the template around", &template.example, (&template.folder, &template.flows));
        }
    }
}

impl<const WITH_SETTINGS: bool> Audited for EstatePatterns<WITH_SETTINGS> {
    fn answer(&self, _: &Flows, answers: &mut Answers, cancel: &Cancel) {
        const PATTERN: &str = "the pattern";
        let patterns = mine(&self.0, PatternQuery::default(), cancel);
        if patterns.is_truncated() {
            answers.leave_open(PATTERN);
        }
        answers.give("the distinct flows of", ESTATE, patterns.most_support());
        patterns.iter().for_each(|it| answers.give(PATTERN, it.id(), (it.support(), it.flow_count())));
    }
}

impl Audited for Arc<MultiFlow> {
    fn answer(&self, _: &Flows, answers: &mut Answers, _: &Cancel) {
        self.requirements().for_each(|it| answers.give("the requirement", it.name(), ()));
        answers.give("the conflicts of", ESTATE, self.conflicts());
        // The view would keep a plan that it made itself until the next write.
        let plan = MultiFlow::clone(self).plan();
        for step in plan.graph().step_ids() {
            answers.give("the users of the step", plan.step_key(step), plan.used_by(step));
        }
        for edge in &plan.graph().edges {
            answers.give("the inputs of the step", plan.step_key(edge.to), plan.step_key(edge.from));
        }
    }
}

impl Audited for DriftIndex {
    fn answer(&self, _: &Flows, answers: &mut Answers, _: &Cancel) {
        for drift in self.drift(|_| true) {
            let places: Vec<_> = drift.places().map(|place| (&place.flow, place.step())).collect();
            answers.give("the drift of", places[0].0, (drift.scope, drift.difference, &places));
        }
    }
}

impl Audited for SuggestionIndex {
    fn answer(&self, flows: &Flows, answers: &mut Answers, cancel: &Cancel) {
        for StoredFlow { name, model, .. } in sample(flows) {
            let found = self.suggest(model, SuggestionQuery { name, min_support: 1, first: SIMILAR.first }, cancel);
            answers.give_unless_cut(found.truncated, "the suggestions for", name, found);
        }
    }
}

/// Spread evenly over the names.
fn sample(flows: &Flows) -> impl Iterator<Item = &StoredFlow> {
    flows.values().step_by(flows.len().div_ceil(SAMPLE).max(1)).map(Arc::as_ref)
}
