//! The GraphQL API. A resolver checks its arguments, calls one operation of the service and maps the result.

mod advice;
mod cluster;
mod cost;
mod dataset;
mod dictionary;
mod diff;
mod drawing;
mod drift;
mod duplicates;
mod enums;
mod estimate;
mod export;
mod file;
mod findings;
mod flow;
mod history;
mod identity;
mod impact;
mod integration;
mod lifter;
mod limits;
mod lineage;
mod mappings;
mod meter;
mod multi_flow;
mod mutation;
mod openlineage;
mod optimizer;
mod page;
mod patterns;
mod query;
mod refactoring;
mod shape;
mod similarity;
mod statistics;
mod step;
mod suggestions;
mod usage;

use std::sync::Arc;

use async_graphql::{Context, EmptySubscription, ErrorExtensions, Request, Response, Schema, SchemaBuilder};
pub(crate) use cluster::DuplicateKind;
pub(crate) use enums::{Dialect, Format};
pub(crate) use estimate::SavingOrder;
pub(crate) use multi_flow::Objective;
use mutation::Mutation;
use query::Query;
use shape::Shape;
pub(crate) use statistics::Storage;

use crate::error::{Code, Error, Result};
use crate::service::{Service, compute};

#[derive(Clone)]
pub(crate) struct Api(Schema<Query, Mutation, EmptySubscription>);

impl Api {
    pub fn new(service: Arc<Service>) -> Self {
        Self(builder().data(service).finish())
    }

    /// Every error in the response has a code.
    pub async fn execute(&self, mut request: Request) -> Response {
        let checking = compute(move |_| limits::check(&mut request).map(|()| (Shape::of(&mut request), request)));
        let (shape, request) = match checking.await.flatten() {
            Ok(checked) => checked,
            Err(refusal) => return failure(refusal),
        };
        let mut response = self.0.execute(request.data(limits::Allowance::default())).await;
        shape.impose(&mut response);
        for error in response.errors.iter_mut().filter(|error| error.extensions.is_none()) {
            error.extensions.get_or_insert_default().set("code", Code::InvalidInput.name());
        }
        response
    }
}

/// The schema in GraphQL's definition language.
pub(crate) fn sdl() -> String {
    builder().finish().sdl()
}

/// The response to a request that was not run.
pub(crate) fn failure(error: Error) -> Response {
    let async_graphql::Error { message, extensions, .. } = error.into();
    Response::from_errors(vec![async_graphql::ServerError {
        extensions,
        ..async_graphql::ServerError::new(message, None)
    }])
}

fn builder() -> SchemaBuilder<Query, Mutation, EmptySubscription> {
    Schema::build(Query::default(), Mutation::default(), EmptySubscription)
        .extension(meter::Metering)
        .limit_recursive_depth(limits::MAX_DEPTH)
}

impl From<Error> for async_graphql::Error {
    fn from(error: Error) -> Self {
        Self::new(error.message).extend_with(|_, extensions| extensions.set("code", error.code.name()))
    }
}

fn service<'a>(context: &Context<'a>) -> &'a Arc<Service> {
    context.data_unchecked()
}

/// The value of a field that may be null. With the error inside, a failure nulls this field and not its parent.
type Nullable<T> = Option<Result<T>>;

async fn nullable<T>(resolving: impl Future<Output = Result<Option<T>>>) -> Nullable<T> {
    resolving.await.transpose()
}
