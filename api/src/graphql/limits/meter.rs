//! Measures an answer as it is made. Lists within lists and aliases multiply, and by how much only the estate tells.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use async_graphql::async_trait::async_trait;
use async_graphql::extensions::{
    Extension, ExtensionContext, ExtensionFactory, NextExecute, NextPrepareRequest, NextResolve, ResolveInfo,
};
use async_graphql::parser::types::{ExecutableDocument, Field, OperationType, SelectionSet};
use async_graphql::{Name, Pos, QueryPathSegment, Request, Response, ServerResult, Value, Variables};
use braid_store::Revision;
use tokio::sync::OnceCell;

use super::allowance::{Allowance, Amount};
use super::forecast::{Forecaster, Question};
use super::weights::weight;
use super::{VALUE_BYTES, memory, too_much};
use crate::graphql::document::{fields, keeps, operation};
use crate::graphql::failure;
use crate::service::Service;

/// No forecast is made for a longer request, since it takes a copy.
const MAX_FORECAST_BYTES: usize = 1 << 20;

pub(in crate::graphql) struct Metering(Arc<Forecaster>);

struct Meter {
    forecaster: Arc<Forecaster>,
    /// That at which the request came.
    revision: Revision,
    sent: OnceLock<Sent>,
    forecast: OnceCell<()>,
}

/// What came with the request.
#[derive(Default)]
struct Sent {
    /// The memory that each variable takes.
    variables: HashMap<Name, usize>,
    /// Arguments are copied at each use, and count as part of the answer beyond this.
    free_bytes: usize,
    /// The memory of the `__typename` fields in an object, by the place of its field. No extension sees them resolved.
    type_names: HashMap<Pos, usize>,
    may_write: bool,
    question: Option<Question>,
}

impl Metering {
    pub fn new(service: Arc<Service>) -> Self {
        Self(Arc::new(Forecaster::new(service)))
    }
}

impl ExtensionFactory for Metering {
    fn create(&self) -> Arc<dyn Extension> {
        Arc::new(Meter {
            forecaster: self.0.clone(),
            revision: self.0.revision(),
            sent: OnceLock::new(),
            forecast: OnceCell::new(),
        })
    }
}

#[async_trait]
impl Extension for Meter {
    async fn prepare_request(
        &self,
        context: &ExtensionContext<'_>,
        mut request: Request,
        next: NextPrepareRequest<'_>,
    ) -> ServerResult<Request> {
        _ = self.sent.set(Sent::of(&mut request));
        next.run(context, request).await
    }

    /// Runs once for each event of a subscription.
    async fn execute(
        &self,
        context: &ExtensionContext<'_>,
        operation: Option<&str>,
        next: NextExecute<'_>,
    ) -> Response {
        let allowance: &Allowance = context.data_unchecked();
        allowance.renew(self.sent().free_bytes);
        allowance.watch(next.run(context, operation)).await.unwrap_or_else(|limit| {
            // The dropped answer takes nothing from the rest of its batch.
            allowance.renew(0);
            let mut refusal = too_much(limit);
            if self.sent().may_write {
                refusal.message += ". What the request has written stands";
            }
            failure(refusal)
        })
    }

    async fn resolve(
        &self,
        context: &ExtensionContext<'_>,
        info: ResolveInfo<'_>,
        next: NextResolve<'_>,
    ) -> ServerResult<Option<Value>> {
        let (allowance, sent, place): (&Allowance, _, _) = (context.data_unchecked(), self.sent(), info.field.name.pos);
        if let Some(question) = sent.question.as_ref().filter(|_| !self.forecast.initialized() && allowance.is_large())
        {
            Box::pin(self.await_forecast(question, allowance)).await;
        }
        allowance.spend(sent.amount(&info)).await;
        let value = next.run(context, info).await;
        let bytes = match &value {
            Ok(Some(Value::String(text))) => text.len(),
            Ok(Some(Value::Object(_))) => sent.type_names.get(&place).copied().unwrap_or(0),
            Ok(_) => 0,
            Err(error) => error.message.len(),
        };
        allowance.spend(Amount::bytes(bytes)).await;
        value
    }
}

impl Meter {
    /// The first field to come here makes the forecast, and no other begins meanwhile. After a write it tells nothing,
    /// since it has counted other flows than the answer holds.
    async fn await_forecast(&self, question: &Question, allowance: &Allowance) {
        let forecast = async || {
            if let Err(limit) = self.forecaster.count(question, &allowance.twin()).await
                && self.forecaster.revision() == self.revision
            {
                allowance.stop(limit);
            }
        };
        self.forecast.get_or_init(forecast).await;
    }

    fn sent(&self) -> &Sent {
        self.sent.get_or_init(Sent::default)
    }
}

impl Sent {
    fn of(request: &mut Request) -> Self {
        let given = request.variables.iter().map(|(name, value)| (name.clone(), memory(value)));
        let (mut sent, length) = (Self { variables: given.collect(), ..Self::default() }, request.query.len());
        let is_short = length + sent.variables.values().sum::<usize>() <= MAX_FORECAST_BYTES;
        // Of a long request, only the variables that can be conditions are copied.
        let mut variables = Variables::default();
        let copied = request.variables.iter().filter(|(_, value)| is_short || matches!(value, Value::Boolean(_)));
        variables.extend(copied.map(|(name, value)| (name.clone(), value.clone())));
        let Some((document, operation)) = operation(request) else { return sent };
        for definition in &operation.variable_definitions {
            let default = definition.node.default_value.as_ref().map_or(0, |value| memory(&value.node));
            *sent.variables.entry(definition.node.name.node.clone()).or_default() += default;
        }
        sent.free_bytes = length + sent.variables.values().sum::<usize>();
        sent.find_type_names(&operation.selection_set.node, document, &variables);
        sent.may_write = operation.ty == OperationType::Mutation;
        sent.question = (is_short && operation.ty == OperationType::Query).then(|| Question {
            document: document.clone(),
            operation: operation.clone(),
            variables,
        });
        sent
    }

    /// Gives the memory of those in the selection itself.
    fn find_type_names(
        &mut self,
        selections: &SelectionSet,
        document: &ExecutableDocument,
        variables: &Variables,
    ) -> usize {
        let mut bytes = 0;
        for field in fields(selections, document, &|directive| keeps(directive, variables)) {
            if field.name.node == "__typename" {
                bytes += VALUE_BYTES + field.response_key().node.len();
            } else if let inner @ 1.. = self.find_type_names(&field.selection_set.node, document, variables) {
                self.type_names.insert(field.name.pos, inner);
            }
        }
        bytes
    }

    /// What a field, or an item of a list, takes before its value is known.
    fn amount(&self, info: &ResolveInfo<'_>) -> Amount {
        let QueryPathSegment::Name(key) = info.path_node.segment else {
            let is_object = !info.field.selection_set.node.items.is_empty();
            return Amount { items: is_object.into(), ..Amount::bytes(VALUE_BYTES) };
        };
        let bytes = VALUE_BYTES + key.len() + self.arguments(info.field);
        Amount { work: weight(info.parent_type, info.name), ..Amount::bytes(bytes) }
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
