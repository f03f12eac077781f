//! What computed fields count towards the limit `answer-work`. Each has a budget of its own too.

use std::collections::HashMap;
use std::sync::LazyLock;

/// A weight, a type and its fields.
const WEIGHTS: &[(usize, &str, &str)] = &[
    (1000, "Query", "aliasSuggestions draftImpact drift duplicateClusters estateSchedule findings flowsWithPattern"),
    (1000, "Query", "mappingExport patterns refactoringCandidates refactoringPlan refactoringPreview sharedPipelines"),
    (1000, "Query", "check similarPairs sourceToTarget templates"),
    (1000, "MultiFlow", "bpmn cost dbt estimate json savings sql xlm"),
    (1000, "RefactoringPlan", "potential"),
    (1000, "EstateSchedule", "simulation"),
    (100, "Query", "comparison datasets draft dropImpact layout lineage lineagePath measuredDatasets measuredFlows"),
    (100, "Query", "missing refactoringCandidate unread variables"),
    (100, "MultiFlow", "conflicts edges steps"),
    (100, "Integration", "alternatives"),
    (20, "Flow", "compare containedIn optimization similar suggestions"),
    (20, "Advice", "batching pipeline schedule"),
    (20, "Batching", "simulation"),
    (20, "Pipeline", "simulation"),
    (20, "Schedule", "simulation"),
    (1, "Flow", "bpmn callees callers columnLineage comparisonGraph cost dbt diff estimate fingerprint"),
    (1, "Flow", "inlinedFingerprint json missingCallees openLineage reads runs source sql targetColumns versions"),
    (1, "Flow", "writes xlm"),
    (1, "Comparison", "explanation"),
    (1, "Cost", "trend"),
    (1, "DictionaryEntry", "flowCount"),
    (1, "Duplicate", "comparison values"),
    (1, "DuplicateCluster", "parameters"),
    (1, "Event", "changes"),
    (1, "File", "source"),
    (1, "LineageNode", "hops"),
    (1, "OptimizationProposal", "diff flow"),
    (1, "PreviewedCaller", "diff"),
    (1, "RefactoredFlow", "flow"),
    (1, "RefactoringCandidate", "exclusions parameters"),
    (1, "RefactoringOccurrence", "arguments"),
    (1, "SimilarPair", "comparison"),
    (1, "Template", "steps"),
];

static WEIGHT_OF: LazyLock<HashMap<(&str, &str), usize>> = LazyLock::new(|| {
    let rows = WEIGHTS.iter().copied();
    rows.flat_map(|(weight, object, fields)| fields.split(' ').map(move |field| ((object, field), weight))).collect()
});

pub(super) fn weight(object: &str, field: &str) -> usize {
    WEIGHT_OF.get(&(object, field)).copied().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_weight_is_that_of_a_field() {
        for (object, field) in WEIGHT_OF.keys() {
            assert!(crate::graphql::shape::field_type(object, field).is_some(), "{object}.{field}");
        }
    }
}
