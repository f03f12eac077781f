//! Ends a request whose answer grows past the limits. Lists within lists and aliases multiply, and by how much only
//! the estate tells, so the answer is measured as it is made.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};

use async_graphql::async_trait::async_trait;
use async_graphql::extensions::{
    Extension, ExtensionContext, ExtensionFactory, NextExecute, NextParseQuery, NextResolve, ResolveInfo,
};
use async_graphql::parser::types::{ExecutableDocument, Field, OperationType};
use async_graphql::{Name, QueryPathSegment, Response, ServerResult, Value, Variables};
use braid_schema::Limit;
use futures_util::future::{Either, select};
use tokio::sync::Notify;

use super::limits::{Allowance, VALUE_BYTES, memory, too_much};
use crate::error::Error;

/// What a computed field counts towards [`Limit::AnswerWork`], by its type and name. Each has a budget of its own too.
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

pub(super) struct Metering;

impl ExtensionFactory for Metering {
    fn create(&self) -> Arc<dyn Extension> {
        Arc::new(Meter::default())
    }
}

#[derive(Default)]
struct Meter {
    request: OnceLock<Sent>,
    items: AtomicUsize,
    bytes: AtomicUsize,
    work: AtomicUsize,
    passed: OnceLock<Limit>,
    alarm: Notify,
}

/// What came with the request.
struct Sent {
    /// The memory that each variable takes.
    variables: HashMap<Name, usize>,
    /// Arguments are copied at each use, and count as part of the answer beyond this.
    free_bytes: usize,
    may_write: bool,
}

#[async_trait]
impl Extension for Meter {
    async fn parse_query(
        &self,
        context: &ExtensionContext<'_>,
        query: &str,
        variables: &Variables,
        next: NextParseQuery<'_>,
    ) -> ServerResult<ExecutableDocument> {
        let document = next.run(context, query, variables).await?;
        _ = self.request.set(Sent::of(query, variables, &document));
        Ok(document)
    }

    /// Runs once for each event of a subscription.
    async fn execute(
        &self,
        context: &ExtensionContext<'_>,
        operation: Option<&str>,
        next: NextExecute<'_>,
    ) -> Response {
        [&self.items, &self.bytes, &self.work].into_iter().for_each(|count| count.store(0, Ordering::Relaxed));
        context.data_opt::<Allowance>().into_iter().for_each(Allowance::renew);
        let (running, alarm) = (pin!(next.run(context, operation)), pin!(self.refusal()));
        match select(alarm, running).await {
            Either::Left((refusal, _)) => super::failure(refusal),
            Either::Right((response, _)) => response,
        }
    }

    async fn resolve(
        &self,
        context: &ExtensionContext<'_>,
        info: ResolveInfo<'_>,
        next: NextResolve<'_>,
    ) -> ServerResult<Option<Value>> {
        if !self.admits(&info) {
            return std::future::pending().await;
        }
        let value = next.run(context, info).await;
        let text = match &value {
            Ok(Some(Value::String(text))) => text.len(),
            Ok(_) => 0,
            Err(error) => error.message.len(),
        };
        if self.takes(Limit::AnswerBytes, text) { value } else { std::future::pending().await }
    }
}

impl Meter {
    /// Counts a field, or an item of a list.
    fn admits(&self, info: &ResolveInfo<'_>) -> bool {
        let QueryPathSegment::Name(key) = info.path_node.segment else {
            let is_object = !info.field.selection_set.node.items.is_empty();
            return self.takes(Limit::AnswerItems, is_object.into()) && self.takes(Limit::AnswerBytes, VALUE_BYTES);
        };
        let arguments = self.request.get().map_or(0, |sent| sent.arguments(info.field));
        self.takes(Limit::AnswerWork, WEIGHT_OF.get(&(info.parent_type, info.name)).copied().unwrap_or(0))
            && self.takes(Limit::AnswerBytes, VALUE_BYTES + key.len() + arguments)
    }

    /// After the first `false` no field goes on, and the request is dropped with whatever it has begun.
    fn takes(&self, limit: Limit, amount: usize) -> bool {
        let (count, free) = match limit {
            Limit::AnswerItems => (&self.items, 0),
            Limit::AnswerWork => (&self.work, 0),
            _ => (&self.bytes, self.request.get().map_or(0, |sent| sent.free_bytes)),
        };
        if amount > 0 && count.fetch_add(amount, Ordering::Relaxed) + amount > limit.get() + free {
            _ = self.passed.set(limit);
            self.alarm.notify_one();
        }
        self.passed.get().is_none()
    }

    async fn refusal(&self) -> Error {
        loop {
            if let Some(limit) = self.passed.get() {
                let mut refusal = too_much(*limit);
                if self.request.get().is_some_and(|sent| sent.may_write) {
                    refusal.message += ". What the request has written stands";
                }
                return refusal;
            }
            self.alarm.notified().await;
        }
    }
}

impl Sent {
    fn of(query: &str, given: &Variables, document: &ExecutableDocument) -> Self {
        let operations = || document.operations.iter().map(|(_, operation)| &operation.node);
        let defined = operations().flat_map(|operation| &operation.variable_definitions);
        let defaults = defined.filter_map(|it| Some((&it.node.name.node, &it.node.default_value.as_ref()?.node)));
        let mut variables = HashMap::new();
        for (name, value) in defaults.chain(given.iter()) {
            *variables.entry(name.clone()).or_default() += memory(value);
        }
        Self {
            free_bytes: query.len() + variables.values().sum::<usize>(),
            variables,
            may_write: operations().any(|operation| operation.ty == OperationType::Mutation),
        }
    }

    fn arguments(&self, field: &Field) -> usize {
        let mut bytes = 0;
        for (_, argument) in &field.arguments {
            let Ok(literal) = argument.node.clone().into_const_with(|variable| {
                bytes += self.variables.get(&variable).copied().unwrap_or(0);
                Ok::<_, std::convert::Infallible>(Value::Null)
            });
            bytes += memory(&literal);
        }
        bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_weight_is_that_of_a_field() {
        for (object, field) in WEIGHT_OF.keys() {
            let fields = crate::graphql::shape::TYPES.get(*object);
            assert!(fields.is_some_and(|fields| fields.contains_key(*field)), "{object}.{field}");
        }
    }
}
