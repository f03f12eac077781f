//! Copies that differ by one operator, constant or step.

use std::sync::Arc;

use async_graphql::{ComplexObject, Context, Enum, Object, SimpleObject};
use braid_analysis::drift;
use braid_schema::StepId;
use braid_store::StoredFlow;

use super::arguments::at_least;
use super::flow::Flow;
use super::limits::allowed;
use super::page::{Connection, slice};
use super::service;
use super::step::Step;
use crate::error::Result;
use crate::service::{FlowFilter, compute};

/// Copies that are the same but for one spot.
#[derive(SimpleObject)]
pub(super) struct Drift {
    /// What was copied.
    scope: DriftScope,
    difference: DriftDifference,
    /// More than half of the copies have the first variant. That does not make it the right one.
    has_majority: bool,
    /// Two or more, the commonest first.
    variants: Vec<DriftVariant>,
}

#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "drift::Scope")]
enum DriftScope {
    Flow,
    /// A SQL statement, or the SQL of one step.
    Query,
    /// Code that Braid does not understand, compared as text.
    Script,
    Expression,
    /// One bound on a table's column, which some flows include and others exclude. They need have nothing else in common.
    Comparison,
}

#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "drift::Difference")]
enum DriftDifference {
    /// An operator, a function or a cast.
    Operator,
    /// A step that is absent or does something else. In a script, a few adjacent lines.
    Step,
    /// A constant or a variable.
    Constant,
}

#[derive(SimpleObject)]
#[graphql(complex)]
struct DriftVariant {
    /// What stands in the spot, in words for people. Empty where a step or line is absent.
    text: String,
    /// The expression or line around it in the first place, if that is more than `text`.
    example: Option<String>,
    /// How many copies have this variant.
    count: usize,
    #[graphql(skip)]
    found: Vec<DriftPlace>,
}

struct DriftPlace {
    flow: Arc<StoredFlow>,
    /// With the inlined flow that it is a step of.
    step: Option<(Arc<braid_schema::Flow>, StepId)>,
}

#[ComplexObject]
impl DriftVariant {
    /// By the names of their flows.
    async fn places(&self, context: &Context<'_>, #[graphql(default = 100)] first: i32) -> Result<Vec<&DriftPlace>> {
        allowed(context, self.found.iter().take(at_least(0, "first", first)?))
    }
}

#[Object]
impl DriftPlace {
    async fn flow(&self) -> Flow {
        Flow::now(&self.flow)
    }

    /// The step that holds the spot. Where a step is absent, the first of its query, and null for a whole flow.
    async fn step(&self) -> Option<Step> {
        self.step.as_ref().map(|(flow, id)| Step::of(flow, *id))
    }
}

impl Drift {
    pub async fn find(
        context: &Context<'_>,
        filter: FlowFilter,
        flow: Option<String>,
        first: Option<i32>,
        after: Option<String>,
    ) -> Result<Connection<Self>> {
        if let Some(name) = &flow {
            Flow::named(context, name).await?;
        }
        let kept = service(context).kept_drift(filter).await?;
        let paging = compute(move |_| {
            let (all, flows) = &*kept;
            let has_part = |drift: &drift::Drift, flow: &str| drift.places().any(|place| *place.flow == *flow);
            let found = all.iter().filter(|drift| flow.as_ref().is_none_or(|flow| has_part(drift, flow)));
            let place = |place: &drift::Place| DriftPlace {
                flow: flows[&place.flow].clone(),
                step: place.step().map(|id| (place.model.clone(), id)),
            };
            let variant = |(variant, wording): (&drift::Variant, drift::Wording)| DriftVariant {
                text: wording.text,
                example: wording.within,
                count: variant.places.len(),
                found: variant.places.iter().map(place).collect(),
            };
            let (page, page_info) = slice(found, first, after)?;
            let mut wordings = drift::Drift::wordings_of(&page.items).into_iter();
            let page = page.map(|drift| Self {
                scope: drift.scope.into(),
                difference: drift.difference.into(),
                has_majority: drift.has_majority(),
                variants: drift.variants.iter().zip(wordings.next().unwrap_or_default()).map(variant).collect(),
            });
            Ok(Connection::new(page, page_info))
        });
        paging.await?
    }
}
