//! Gives each new run to its flow's monitor, and logs the times that it optimizes again. Like the runs, that takes no
//! revision.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use braid_analysis::cost::{Engine, Model};
use braid_analysis::optimizer::{
    Advised, ConditionState, Facts, Monitor, MonitorState, Policy, Reoptimization, Trigger, Wishes,
};
use braid_store::StoredFlow;
use serde::{Deserialize, Serialize};

use super::Optimized;
use crate::error::{Code, Error, Result};
use crate::service::json::{from_json, to_json};
use crate::service::measurements::{Question, Recorded};
use crate::service::settings::Setting;
use crate::service::{Service, compute};

const POLICY_KEY: &str = "of the estate";
/// The monitors that are kept in memory. Any other is built again from its state.
const MAX_KEPT: usize = 256;
/// Of the runs that one request brings for a flow, evenly spread ones are tested if they are more.
const MAX_TESTED_RUNS: usize = 2000;

/// By flow, each with its state as it was stored.
#[derive(Default)]
pub(in crate::service) struct Watch(Mutex<BTreeMap<Arc<str>, (String, Monitor)>>);

#[derive(Serialize, Deserialize)]
struct Watched {
    subject: Subject,
    state: MonitorState,
}

/// A monitor starts afresh when any of this changes.
#[derive(PartialEq, Serialize, Deserialize)]
struct Subject {
    version: i32,
    model: String,
    engine: Engine,
    wishes: Wishes,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct LoggedReoptimization {
    #[serde(skip)]
    pub id: i64,
    pub flow: String,
    pub version: i32,
    pub event: Reoptimization,
}

impl Setting for Policy {
    const KIND: &str = "re-optimization setting";
}

impl Setting for Wishes {
    const KIND: &str = "watched advice";
}

impl Service {
    pub async fn reoptimization_policy(&self) -> Result<Policy> {
        Ok(self.setting(POLICY_KEY, None).await?.unwrap_or_default())
    }

    pub async fn set_reoptimization_policy(
        self: &Arc<Self>,
        change: impl FnOnce(&mut Policy) + Send + 'static,
    ) -> Result<Policy> {
        let writing = self.write(move |plan| {
            let mut policy: Policy = plan.setting(POLICY_KEY)?.unwrap_or_default();
            change(&mut policy);
            policy.validate().map_err(|why| Code::InvalidInput.because(why))?;
            plan.set_setting(POLICY_KEY, Some(&policy).filter(|it| **it != Policy::default()));
            Ok(policy)
        });
        Ok(writing.await?.value)
    }

    /// Refuses advice that does not apply to the flow.
    pub async fn watch_advice(self: &Arc<Self>, name: String, wishes: Wishes) -> Result<Arc<StoredFlow>> {
        let flow = self.flow(&name, None, None).await?.ok_or_else(|| Error::no_flow(&name))?;
        self.advised(&flow, wishes).await?.map_err(|why| Code::InvalidInput.because(why))?;
        let writing = self.write(move |plan| {
            plan.set_setting(&name, Some(&wishes).filter(|it| **it != Wishes::default()));
            Ok(flow)
        });
        Ok(writing.await?.value)
    }

    /// The latest first, and the number of all.
    pub async fn reoptimizations(
        &self,
        flow: Option<&str>,
        limit: usize,
    ) -> Result<(Vec<LoggedReoptimization>, usize)> {
        let (stored, total) = self.store.reoptimizations(flow, limit).await?;
        let parse = |it: braid_store::Reoptimization| Ok(LoggedReoptimization { id: it.id, ..from_json(&it.event)? });
        Ok((stored.into_iter().map(parse).collect::<Result<_>>()?, total))
    }

    /// Those of the plan that is watched, at the latest statistics, else those of the proposals.
    pub async fn conditions(&self, optimized: Arc<Optimized>) -> Result<Vec<ConditionState>> {
        let flow = optimized.costing.flow.clone();
        let subject = self.watched_subject(&flow, optimized.costing.settings.engine).await?;
        let is_on = self.reoptimization_policy().await?.trigger != Trigger::Off;
        let state = self.store.watch(&flow.name).await?.and_then(|json| state_of(&json, &subject)).filter(|_| is_on);
        compute(move |_| {
            let Some(state) = state else { return optimized.optimization.conditions() };
            let (mut monitor, costing) = (Monitor::resume(&flow.model, state), &optimized.costing);
            monitor.look_at(Facts::new(&flow.model, &costing.model(), &costing.summary.correlations));
            monitor.plan().conditions()
        })
        .await
    }

    /// The first run of a version is optimized for in full, which logs nothing.
    pub(in crate::service) async fn after_runs(
        self: &Arc<Self>,
        Recorded { flow, settings, before, runs }: Recorded,
    ) -> Result<()> {
        let policy = self.reoptimization_policy().await?;
        if policy.trigger == Trigger::Off || runs.is_empty() {
            return Ok(());
        }
        let (subject, stored) =
            (self.watched_subject(&flow, settings.engine).await?, self.store.watch(&flow.name).await?);
        let state = stored.as_ref().and_then(|json| state_of(json, &subject));
        let kept = self.optimizer.0.lock().expect("nothing panics under this lock").remove(&flow.name);
        let kept =
            kept.filter(|(json, _)| state.is_some() && Some(json) == stored.as_ref()).map(|(_, monitor)| monitor);
        let advised = if state.is_none() {
            self.advised(&flow, subject.wishes).await?.unwrap_or_default()
        } else {
            Advised::default()
        };
        let costing = self.costing(&flow).await?;
        let watching = compute(move |_| {
            let (model, mut summary, mut events) = (&*costing.flow.model, before, Vec::new());
            let mut monitor = kept.or_else(|| Some(Monitor::resume(model, state?)));
            let stride = runs.len().div_ceil(MAX_TESTED_RUNS);
            for (later, run) in (0..runs.len()).rev().zip(&runs) {
                if monitor.as_ref().is_some_and(|monitor| monitor.is_idle(&policy)) {
                    break;
                }
                summary.record(model, run, &settings);
                if later % stride != 0 || !summary.has_steps() {
                    continue;
                }
                let measured = summary.measured(model, &costing.statistics, &settings);
                let facts = Facts::new(model, &Model { measured: &measured, ..costing.model() }, &summary.correlations);
                match &mut monitor {
                    Some(monitor) => events.extend(monitor.observe(facts, run.at, &policy)),
                    None => monitor = Some(Monitor::start(model, facts, advised.clone(), run.at)),
                }
            }
            monitor.map(|monitor| (to_json(&Watched { subject, state: monitor.state() }), monitor, events))
        });
        let Some((state, monitor, events)) = watching.await? else { return Ok(()) };
        if Some(&state) != stored.as_ref() {
            let logged = |event| {
                to_json(&LoggedReoptimization { id: 0, flow: flow.name.to_string(), version: flow.version, event })
            };
            self.store.put_watch(&flow.name, state.clone(), events.into_iter().map(logged).collect()).await?;
        }
        let mut kept = self.optimizer.0.lock().expect("nothing panics under this lock");
        if kept.len() >= MAX_KEPT {
            kept.pop_first();
        }
        kept.insert(flow.name.clone(), (state, monitor));
        Ok(())
    }

    async fn watched_subject(&self, flow: &StoredFlow, engine: Engine) -> Result<Subject> {
        let wishes = self.setting(&flow.name, None).await?.unwrap_or_default();
        Ok(Subject { version: flow.version, model: flow.model_digest.to_string(), engine, wishes })
    }

    async fn advised(&self, flow: &Arc<StoredFlow>, wishes: Wishes) -> Result<std::result::Result<Advised, String>> {
        if wishes == Wishes::default() {
            return Ok(Ok(Advised::default()));
        }
        self.advise(flow, Question::default(), move |subject, _, cancel| Advised::of(subject, &wishes, cancel)).await
    }
}

/// A state is only a starting point, so one of another subject or release is as good as none.
fn state_of(json: &str, subject: &Subject) -> Option<MonitorState> {
    serde_json::from_str(json).ok().filter(|watched: &Watched| watched.subject == *subject).map(|watched| watched.state)
}
