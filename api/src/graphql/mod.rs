//! The GraphQL API. A resolver checks its arguments, calls one operation of the service and maps the result.

mod access;
mod advice;
mod arguments;
mod cluster;
mod cost;
mod dataset;
mod dictionary;
mod diff;
mod document;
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
mod maintenance;
mod mappings;
mod multi_flow;
mod mutation;
mod openlineage;
mod optimizer;
mod page;
mod patterns;
mod query;
mod refactoring;
mod saving;
mod search;
mod shape;
mod similarity;
mod statistics;
mod step;
mod subscription;
mod suggestions;
mod usage;

use std::sync::Arc;

pub(crate) use access::Role;
use async_graphql::parser::types::OperationType;
use async_graphql::{Context, ErrorExtensions, Request, Response, SchemaBuilder};
use async_stream::stream;
use braid_schema::Limit;
pub(crate) use cluster::DuplicateKind;
use document::operation;
pub(crate) use enums::{Dialect, Format};
use futures_util::Stream;
pub(crate) use limits::check_body;
pub(crate) use multi_flow::Objective;
use mutation::Mutation;
use query::Query;
pub(crate) use saving::SavingOrder;
use shape::Shape;
pub(crate) use statistics::Storage;
use subscription::Subscription;

use crate::error::{Code, Error, Result};
use crate::service::{Caller, Service, compute, on_behalf_of};

/// A request up to this length is checked at once, so that a lookup never queues behind heavy work.
const SHORT_BYTES: usize = 4096;

type Schema = async_graphql::Schema<Query, Mutation, Subscription>;

#[derive(Clone)]
pub(crate) struct Api(Schema);

/// A request that is within the limits, and that its caller may make.
struct Checked {
    request: Request,
    shape: Shape,
    is_subscription: bool,
}

impl Api {
    pub fn new(service: Arc<Service>) -> Self {
        Self(builder().extension(limits::Metering::new(service.clone())).data(service).finish())
    }

    /// Every error in the response has a code.
    pub async fn execute(&self, request: Request, caller: Caller) -> Response {
        self.execute_all(vec![request], caller).await.remove(0)
    }

    /// One after the other. The limits on an answer hold for all together.
    pub async fn execute_all(&self, requests: Vec<Request>, caller: Caller) -> Vec<Response> {
        let (mut allowance, mut responses) = (limits::Allowance::default(), Vec::new());
        for request in requests {
            let running = async { self.run(check(request, &caller).await?, allowance.clone()).await };
            responses.push(on_behalf_of(caller.clone(), running).await.unwrap_or_else(failure));
            allowance = allowance.rest();
        }
        responses
    }

    /// A subscription's responses, or the one response to a query or a mutation.
    pub fn stream(self, request: Request, caller: Caller) -> impl Stream<Item = Response> {
        stream! {
            let allowance = limits::Allowance::default();
            match on_behalf_of(caller.clone(), check(request, &caller)).await {
                Ok(Checked { request, shape, is_subscription: true }) => {
                    for await response in self.0.execute_stream(request.data(allowance.clone())) {
                        yield finish(response, shape.clone());
                    }
                }
                Ok(checked) => yield on_behalf_of(caller, self.run(checked, allowance)).await.unwrap_or_else(failure),
                Err(refusal) => yield failure(refusal),
            }
        }
    }

    async fn run(&self, checked: Checked, allowance: limits::Allowance) -> Result<Response> {
        if checked.is_subscription {
            return Err(Code::InvalidInput.because("a subscription takes a WebSocket to /graphql"));
        }
        Ok(finish(self.0.execute(checked.request.data(allowance)).await, checked.shape))
    }
}

async fn check(mut request: Request, caller: &Caller) -> Result<Checked> {
    let is_short = request.query.len() <= SHORT_BYTES;
    let checking = move || limits::check(&mut request).map(|()| (Shape::of(&mut request), request));
    let (shape, mut request) = if is_short { checking() } else { compute(|_| checking()).await? }?;
    document::give_conditions_their_defaults(&mut request);
    let kind = operation(&mut request).map(|(_, operation)| operation.ty);
    if kind == Some(OperationType::Mutation) {
        caller.require(braid_store::Role::Writer)?;
    }
    Ok(Checked { request, shape, is_subscription: kind == Some(OperationType::Subscription) })
}

fn finish(mut response: Response, shape: Shape) -> Response {
    shape.impose(&mut response);
    for error in response.errors.iter_mut().filter(|error| error.extensions.is_none()) {
        error.extensions.get_or_insert_default().set("code", Code::InvalidInput.name());
    }
    response
}

/// The message of the first error in a response that has this code.
pub(crate) fn error_of(response: &Response, code: Code) -> Option<&str> {
    let code = async_graphql::Value::from(code.name());
    let has_code =
        |error: &&async_graphql::ServerError| error.extensions.as_ref().and_then(|it| it.get("code")) == Some(&code);
    response.errors.iter().find(has_code).map(|error| &*error.message)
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

fn builder() -> SchemaBuilder<Query, Mutation, Subscription> {
    Schema::build(Query::default(), Mutation::default(), Subscription)
        .limit_recursive_depth(Limit::QueryDepth.ceiling())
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
