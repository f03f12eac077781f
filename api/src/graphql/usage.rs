//! Who reads and writes each dataset and variable, and what nobody does.

use std::sync::Arc;

use async_graphql::{ComplexObject, Context, Enum, Object, SimpleObject};
use braid_analysis::lineage;

use super::arguments::at_least;
use super::dataset::Dataset;
use super::flow::{Flow, FlowList};
use super::impact::Blockers;
use super::limits::allowed;
use super::lineage::StepPlace;
use super::page::{Connection, slice};
use super::service;
use crate::error::Result;

#[derive(Default)]
pub(super) struct UsageQueries;

#[Object]
impl UsageQueries {
    /// The datasets that flows read or write, by name.
    async fn datasets(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "A part of the name, in any case.")] containing: Option<String>,
        #[graphql(default, desc = "Only the tables and files that several flows write.")] several_writers: bool,
        as_of: Option<i32>,
        first: Option<i32>,
        after: Option<String>,
    ) -> Result<Connection<DatasetUse>> {
        let as_of = service(context).revision_meant(as_of, None).await?;
        let all = service(context).kept_datasets(containing.unwrap_or_default(), several_writers, as_of).await?;
        let (page, page_info) = slice(all.iter(), first, after)?;
        let page = page.map(|(dataset, readers, writers)| DatasetUse {
            dataset: dataset.clone(),
            readers: FlowList(readers.clone(), as_of),
            writers: FlowList(writers.clone(), as_of),
        });
        Ok(Connection::new(page, page_info))
    }

    /// The tables and files, or their columns, that flows write and none is known to read, by name.
    async fn unread(
        &self,
        context: &Context<'_>,
        #[graphql(default, desc = "Lists the unread columns of datasets that are read, instead of datasets.")]
        columns: bool,
        #[graphql(desc = "Only those that are unused, or only those that have blockers.")] unused: Option<bool>,
        as_of: Option<i32>,
        first: Option<i32>,
        after: Option<String>,
    ) -> Result<Connection<Unread>> {
        let as_of = service(context).revision_meant(as_of, None).await?;
        let all = service(context).unread(as_of).await?;
        let chosen = all.iter().filter(|(unread, _)| {
            unread.columns.is_empty() != columns && unused.is_none_or(|it| it == unread.blockers.listed.is_empty())
        });
        let (page, page_info) = slice(chosen, first, after)?;
        let page = page.map(|(unread, writers)| Unread {
            dataset: unread.dataset.clone().into(),
            columns: unread.columns.clone(),
            unused: unread.blockers.listed.is_empty(),
            blockers: unread.blockers.clone().into(),
            writers: FlowList(writers.clone(), as_of),
        });
        Ok(Connection::new(page, page_info))
    }

    /// The variables that flows set or read, by name.
    async fn variables(
        &self,
        context: &Context<'_>,
        as_of: Option<i32>,
        first: Option<i32>,
        after: Option<String>,
    ) -> Result<Connection<VariableUse>> {
        let as_of = service(context).revision_meant(as_of, None).await?;
        let variables = service(context).variables(as_of).await?.into_iter().map(|(name, namespace, flows)| {
            let [setters, suppliers, readers] = flows.map(|flows| FlowList(flows, as_of));
            VariableUse { name, namespace, setters, suppliers, readers }
        });
        Connection::slice(variables, first, after)
    }

    /// What flows refer to and the estate does not provide, by kind and name.
    async fn missing(
        &self,
        context: &Context<'_>,
        kind: Option<MissingKind>,
        as_of: Option<i32>,
        first: Option<i32>,
        after: Option<String>,
    ) -> Result<Connection<MissingReference>> {
        let as_of = service(context).revision_meant(as_of, None).await?;
        let all = service(context).kept_missing(as_of).await?;
        let chosen = all.iter().filter(|(missing, _)| kind.is_none_or(|kind| kind == missing.kind.into()));
        let (page, page_info) = slice(chosen, first, after)?;
        let page = page.map(|(missing, flows)| MissingReference {
            kind: missing.kind.into(),
            name: missing.name.clone(),
            namespace: missing.namespace.clone(),
            referred_by: FlowList(flows.clone(), as_of),
        });
        Ok(Connection::new(page, page_info))
    }
}

/// A dataset and the flows that use it.
pub(super) struct DatasetUse {
    dataset: braid_schema::Dataset,
    readers: FlowList,
    writers: FlowList,
}

#[Object]
impl DatasetUse {
    async fn dataset(&self) -> Dataset {
        self.dataset.clone().into()
    }

    async fn readers(&self, context: &Context<'_>) -> Result<Vec<Flow>> {
        self.readers.resolve(context)
    }

    async fn writers(&self, context: &Context<'_>) -> Result<Vec<Flow>> {
        self.writers.resolve(context)
    }

    async fn reader_count(&self) -> usize {
        self.readers.0.len()
    }

    async fn writer_count(&self) -> usize {
        self.writers.0.len()
    }

    /// How and when each writer writes it. The caller of a sub-flow that writes it is among that one's `calls`.
    async fn writes(&self, context: &Context<'_>) -> Result<Vec<Write>> {
        let (writers, flows) = service(context).writers(self.dataset.key(), self.writers.1).await?;
        let writes = writers.into_iter().zip(flows).map(|(writer, flow)| {
            let steps = writer.steps.into_iter().map(|it| WritingStep {
                step: it.step.into(),
                mode: it.mode.map(Into::into),
                conditions: it.conditions,
            });
            Write { flow: Flow::at(&flow, self.writers.1), steps: steps.collect() }
        });
        allowed(context, writes)
    }
}

#[derive(SimpleObject)]
#[graphql(name = "DatasetWrite", complex)]
struct Write {
    flow: Flow,
    steps: Vec<WritingStep>,
}

#[ComplexObject]
impl Write {
    /// The calls of the flow, and then the conditional calls of its callers, the nearest first.
    async fn calls(&self, context: &Context<'_>) -> Result<Vec<JobCall>> {
        let calls = service(context).calls_leading_to(self.flow.stored.name.clone(), self.flow.as_of).await?;
        allowed(
            context,
            calls.into_iter().map(|it| JobCall { job: it.job, callee: it.callee, conditions: it.conditions }),
        )
    }
}

#[derive(SimpleObject)]
struct WritingStep {
    step: StepPlace,
    /// Null for an opaque step, which only seems to write.
    mode: Option<WriteMode>,
    /// The decisions in its own flow that it depends on.
    conditions: Vec<String>,
}

#[derive(SimpleObject)]
struct JobCall {
    /// The name of the calling flow.
    job: Arc<str>,
    callee: Arc<str>,
    /// The call is made only if all of these hold.
    conditions: Vec<String>,
}

#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "braid_schema::WriteMode")]
enum WriteMode {
    Append,
    /// Creates the dataset, or empties it first.
    Replace,
    Upsert,
    Update,
    Delete,
}

/// A dataset without a known reader, or the columns of one that no reader names.
#[derive(SimpleObject)]
#[graphql(complex)]
pub(super) struct Unread {
    dataset: Dataset,
    /// Empty if the whole dataset is meant.
    columns: Vec<String>,
    /// Nothing in the estate can read it: it has no blockers. Reports and people outside the estate still may.
    unused: bool,
    blockers: Blockers,
    #[graphql(skip)]
    writers: FlowList,
}

#[ComplexObject]
impl Unread {
    async fn writers(&self, context: &Context<'_>) -> Result<Vec<Flow>> {
        self.writers.resolve(context)
    }
}

/// A variable and the flows that use it. `lineage` walks from it in its namespace.
pub(super) struct VariableUse {
    name: String,
    namespace: String,
    setters: FlowList,
    suppliers: FlowList,
    readers: FlowList,
}

#[Object]
impl VariableUse {
    async fn name(&self) -> &str {
        &self.name
    }

    /// `variable`, or `variable:` and the flow or file that alone can see it.
    async fn namespace(&self) -> &str {
        &self.namespace
    }

    async fn setters(&self, context: &Context<'_>) -> Result<Vec<Flow>> {
        self.setters.resolve(context)
    }

    /// They pass it to a flow that they call, or have a default for it.
    async fn suppliers(&self, context: &Context<'_>) -> Result<Vec<Flow>> {
        self.suppliers.resolve(context)
    }

    async fn readers(&self, context: &Context<'_>) -> Result<Vec<Flow>> {
        self.readers.resolve(context)
    }
}

/// Something that flows refer to and the estate does not provide.
#[derive(SimpleObject)]
#[graphql(complex)]
pub(super) struct MissingReference {
    kind: MissingKind,
    name: String,
    /// That of a dataset.
    namespace: Option<String>,
    #[graphql(skip)]
    referred_by: FlowList,
}

#[ComplexObject]
impl MissingReference {
    /// In name order. Without `first`, all of them.
    async fn referred_by(&self, context: &Context<'_>, first: Option<i32>) -> Result<Vec<Flow>> {
        let (FlowList(flows, as_of), first) =
            (&self.referred_by, first.map(|it| at_least(0, "first", it)).transpose()?);
        allowed(context, flows.iter().take(first.unwrap_or(usize::MAX)).map(|flow| Flow::at(flow, *as_of)))
    }

    async fn referrer_count(&self) -> usize {
        self.referred_by.0.len()
    }
}

#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "lineage::MissingKind")]
enum MissingKind {
    /// A flow, procedure or script that is called.
    Flow,
    /// A variable that is read, and that no flow sets, passes or has a default for, and no rule gives a value.
    Variable,
    /// A table or file that is read and that no flow writes: an outside source, or the output of a missing flow.
    Dataset,
}
