//! A flow as BPMN, with the patterns that were found in it.

use std::sync::Arc;

use async_graphql::{Context, Enum, ID, Object};
use braid_analysis::dictionary::{Match, Translation, Wishes};
use braid_formats::bpmn::{self, MAX_STEPS, Options, RenderError};
use braid_store::Revision;

use crate::error::{Code, Result};
use crate::graphql::limits::allowed;
use crate::graphql::service;
use crate::graphql::step::{Graph, Step};
use crate::service::compute;

/// In each of `toggle` and `prefer`.
const MAX_WISHES: usize = 1000;

pub(in crate::graphql) struct Bpmn {
    drawn: bpmn::Bpmn,
    found: Arc<Translation>,
    graph: Graph,
}

struct PatternMatch {
    found: Arc<Translation>,
    graph: Graph,
    index: usize,
}

#[derive(Enum, Clone, Copy, PartialEq, Eq)]
enum PatternDrawing {
    SubProcess,
    /// A text annotation on one of its steps.
    Note,
}

/// From the arguments of a `bpmn` field.
pub(in crate::graphql) fn wishes(
    patterns: bool,
    expanded: bool,
    toggle: Option<Vec<ID>>,
    prefer: Option<Vec<ID>>,
) -> Wishes {
    let texts = |ids: Option<Vec<ID>>| ids.into_iter().flatten().map(|id| id.0).collect();
    Wishes { plain: !patterns, expanded, toggle: texts(toggle), prefer: texts(prefer) }
}

impl Bpmn {
    /// With the dictionary of now, or of a revision.
    pub(in crate::graphql) async fn of(
        context: &Context<'_>,
        graph: Graph,
        title: String,
        as_of: Option<Revision>,
        wishes: Wishes,
    ) -> Result<Self> {
        if wishes.toggle.len().max(wishes.prefer.len()) > MAX_WISHES {
            return Err(Code::LimitExceeded.because(format!("`toggle` and `prefer` name at most {MAX_WISHES} matches")));
        }
        let steps = graph.flow().steps.len();
        if steps > MAX_STEPS {
            return Err(Code::LimitExceeded.because(RenderError::TooManySteps { steps }));
        }
        let dictionary = service(context).dictionary(as_of).await?;
        let drawing = compute(move |cancel| {
            let (flow, mut options) = (graph.flow(), Options { title: Some(title), ..Options::default() });
            braid_schema::Topology::new(flow).map_err(|error| Code::Conflict.because(RenderError::Invalid(error)))?;
            if let Graph::Merged(plan) = &graph {
                let users = |step| (step, plan.used_by(step).iter().map(ToString::to_string).collect());
                options.requirements = flow.step_ids().map(users).collect();
            }
            let found = dictionary.translate(flow, &wishes, cancel).map_err(|it| Code::InvalidInput.because(it))?;
            let drawn = bpmn::render(flow, &found.notation, &options).map_err(|it| Code::LimitExceeded.because(it))?;
            Ok(Self { drawn, found: Arc::new(found), graph })
        });
        drawing.await?
    }
}

#[Object]
impl Bpmn {
    /// BPMN 2.0, with diagram interchange.
    async fn xml(&self) -> &str {
        &self.drawn.xml
    }

    async fn svg(&self) -> &str {
        &self.drawn.svg
    }

    /// The composite patterns in the flow, whether chosen or not. The largest come first, and so parents before children.
    async fn matches(&self, context: &Context<'_>) -> Result<Vec<PatternMatch>> {
        let at = |index| PatternMatch { found: self.found.clone(), graph: self.graph.clone(), index };
        allowed(context, (0..self.found.matches.len()).map(at))
    }

    /// The search for some pattern used up its budget, so matches or some of their steps may be missing.
    async fn truncated(&self) -> bool {
        !self.found.cut_short.is_empty()
    }

    /// The names of those patterns.
    async fn truncated_patterns(&self) -> &[String] {
        &self.found.cut_short
    }
}

impl PatternMatch {
    fn own(&self) -> &Match {
        &self.found.matches[self.index]
    }

    fn id_of(&self, index: usize) -> ID {
        ID(self.found.matches[index].id.clone())
    }
}

/// Steps that form a pattern of the dictionary.
#[Object]
impl PatternMatch {
    /// For `prefer` and `toggle`. It holds for one version of the flow and of the dictionary.
    async fn id(&self) -> ID {
        self.id_of(self.index)
    }

    /// The name of its entry in the dictionary.
    async fn pattern(&self) -> &str {
        &self.own().entry.name
    }

    /// The pattern's name for readers.
    async fn title(&self) -> &str {
        &self.own().entry.title
    }

    /// The title, with the name of the match's main step.
    async fn label(&self) -> String {
        let step = self.graph.flow().step(self.own().anchor);
        match step.name_in_file().trim() {
            "" => self.own().entry.title.clone(),
            name => format!("{}: {name}", self.own().entry.title),
        }
    }

    async fn steps(&self, context: &Context<'_>) -> Result<Vec<Step>> {
        allowed(context, self.own().steps.iter().map(|&id| Step { graph: self.graph.clone(), id }))
    }

    /// It is in the diagram. Otherwise it lost to those in `overlaps`, and wins if its id is in `prefer`.
    async fn chosen(&self) -> bool {
        self.own().is_chosen
    }

    /// The smallest chosen match that holds this chosen one.
    async fn parent(&self) -> Option<ID> {
        self.own().parent.map(|index| self.id_of(index))
    }

    /// For a chosen match, those that lost to it. For another, those that it lost to.
    async fn overlaps(&self, context: &Context<'_>) -> Result<Vec<ID>> {
        allowed(context, self.own().rivals.iter().map(|&index| self.id_of(index)))
    }

    /// Null if it is not chosen.
    async fn drawn_as(&self) -> Option<PatternDrawing> {
        let Match { is_chosen, is_sub_process, .. } = *self.own();
        is_chosen.then_some(if is_sub_process { PatternDrawing::SubProcess } else { PatternDrawing::Note })
    }
}
