//! Counts what the answer to a query will come to.
//!
//! It runs the query's [`Outline`] and keeps no value. It never counts more than the answer holds, so it only brings
//! forward a refusal that would come anyway.

use std::sync::{Arc, OnceLock};

use async_graphql::async_trait::async_trait;
use async_graphql::extensions::{Extension, ExtensionContext, ExtensionFactory, NextResolve, ResolveInfo};
use async_graphql::parser::types::{ExecutableDocument, OperationDefinition};
use async_graphql::{Context, QueryPathSegment, Request, ServerResult, ValidationMode, Value, Variables};
use braid_schema::Limit;
use braid_store::Revision;

use super::allowance::{Allowance, Amount};
use super::outline::{Outline, Prices};
use crate::graphql::{Schema, builder};
use crate::service::Service;

/// A query that has passed validation.
pub(super) struct Question {
    pub document: ExecutableDocument,
    pub operation: OperationDefinition,
    pub variables: Variables,
}

pub(super) struct Forecaster {
    service: Arc<Service>,
    schema: OnceLock<Schema>,
}

struct Counter;

impl Forecaster {
    pub fn new(service: Arc<Service>) -> Self {
        Self { service, schema: OnceLock::new() }
    }

    pub fn revision(&self) -> Revision {
        self.service.revision()
    }

    /// Fails with the first limit that the answer is bound to pass.
    pub async fn count(&self, question: &Question, allowance: &Allowance) -> Result<(), Limit> {
        let Outline { document, prices, root } = Outline::of(question);
        let mut request = Request::new("").variables(question.variables.clone()).data(prices).data(allowance.clone());
        request.set_parsed_query(document);
        // An outline may leave a variable unused, which full validation refuses.
        let build = || builder().data(self.service.clone()).extension(Counter).validation_mode(ValidationMode::Fast);
        let counting = async {
            allowance.spend(root).await;
            self.schema.get_or_init(|| build().finish()).execute(request).await;
        };
        allowance.watch(counting).await
    }
}

/// In a forecast, counts a list by its length if nothing in its items has to be run, and says whether it did.
pub(super) fn counts_at_once(context: &Context<'_>, length: usize) -> bool {
    let price = context.data_opt::<Prices>().and_then(|prices| prices.get(context.field().alias()?));
    let Some(price) = price.filter(|price| price.is_list && price.is_last) else { return false };
    super::allowance(context).count(price.item().times(length));
    true
}

impl ExtensionFactory for Counter {
    fn create(&self) -> Arc<dyn Extension> {
        Arc::new(Self)
    }
}

#[async_trait]
impl Extension for Counter {
    async fn resolve(
        &self,
        context: &ExtensionContext<'_>,
        info: ResolveInfo<'_>,
        next: NextResolve<'_>,
    ) -> ServerResult<Option<Value>> {
        let (allowance, prices): (&Allowance, &Prices) = (context.data_unchecked(), context.data_unchecked());
        let Some(price) = info.alias.and_then(|alias| prices.get(alias)) else { return Ok(Some(Value::Null)) };
        // All is counted before it is begun, or a chain of objects could start work without end.
        let (is_item, amount) = match info.path_node.segment {
            QueryPathSegment::Name(_) => (false, price.own),
            QueryPathSegment::Index(_) if info.return_type.starts_with('[') => (false, Amount::default()),
            QueryPathSegment::Index(_) => (true, price.item()),
        };
        allowance.spend(amount).await;
        if !(is_item && price.is_last) {
            let amount = match next.run(context, info).await {
                Ok(Some(Value::String(text))) => Amount::bytes(text.len() * price.repeats),
                Ok(Some(Value::Object(_))) if !is_item => price.members,
                _ => Amount::default(),
            };
            allowance.spend(amount).await;
        }
        Ok(Some(Value::Null))
    }
}
