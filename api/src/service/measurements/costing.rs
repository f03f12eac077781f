//! Prices flows with their forecasts, and jobs through the flows that they call.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use braid_analysis::cost::{self, Basis, Callee, Callees, Estimate, Model, Statistics, WhatIf};
use braid_analysis::statistics::{Measured, Settings, Summary};
use braid_schema::{Flow, Operation};
use braid_store::{Revision, StoredFlow};

use super::learned::{History, Known};
use super::merge::Logged;
use super::subject::{Subject, Version};
use super::what_if::what_if;
use crate::error::Result;
use crate::service::catalog::Flows;
use crate::service::{Service, compute};

/// Jobs that call each other deeper than this are left unpriced.
const MAX_DEPTH: usize = 64;

/// All that one flow's price depends on.
#[derive(Clone)]
pub(crate) struct Costing {
    pub flow: Arc<StoredFlow>,
    pub settings: Settings,
    /// That of this version, which may have no runs yet.
    pub summary: Summary,
    pub measured: Measured,
    /// The earlier version whose forecasts stand in.
    pub carried_from: Option<i32>,
    /// That version is the very same flow, as after an undo.
    pub is_restored: bool,
    /// The forecast of a whole run's duration, if the runs of this version or of the restored one were timed.
    pub duration: Option<f64>,
    /// Only whole runs were timed, and the steps' times are parts of that.
    pub is_divided: bool,
    pub statistics: Statistics,
    what_if: Arc<WhatIf>,
    callees: Callees,
}

#[derive(Default)]
pub(crate) struct Question {
    /// For the called flows and the stated sizes. Runs take no revisions, so all of them count.
    pub as_of: Option<Revision>,
    /// The flow is not the stored version of its name and number, so it has no runs of its own.
    pub is_draft: bool,
    /// Other rows for datasets, which go by name and namespace, and a factor for all the rest.
    pub sizes: Vec<(String, Option<String>, u64)>,
    pub scale: Option<f64>,
}

/// The estate and its forecasts at one moment. It remembers the price of each flow that is called.
pub(crate) struct Pricer {
    flows: Flows,
    histories: BTreeMap<Arc<str>, History>,
    settings: Settings,
    statistics: Statistics,
    what_if: Arc<WhatIf>,
    /// Each flow's price as it is and under the what-if. `None` also while it is being priced, which ends a cycle.
    priced: HashMap<String, Option<[Callee; 2]>>,
}

/// One run, as a trend shows it.
pub(crate) struct Point {
    pub run: String,
    pub at: i64,
    pub duration: Option<f64>,
    /// Of all its steps that were timed.
    pub work: Option<f64>,
    pub rows_read: Option<u64>,
}

impl Costing {
    pub fn model(&self) -> Model<'_> {
        let model = Model::new(&self.statistics, &self.measured, self.settings.engine);
        Model { what_if: &self.what_if, callees: &self.callees, ..model }
    }

    pub fn is_what_if(&self) -> bool {
        *self.what_if != WhatIf::default()
    }

    /// The version whose runs show the trend.
    pub fn observed_version(&self) -> i32 {
        self.carried_from.filter(|_| self.is_restored && self.summary.runs == 0).unwrap_or(self.flow.version)
    }

    pub fn estimate(&self) -> Estimate {
        cost::price(&self.flow.model, &self.model())
    }
}

impl Pricer {
    /// What one run of a flow of the estate costs.
    pub fn callee(&mut self, name: &str) -> Option<Callee> {
        self.price(name, 0).map(|[_, supposed]| supposed)
    }

    fn price(&mut self, name: &str, depth: usize) -> Option<[Callee; 2]> {
        if let Some(known) = self.priced.get(name) {
            return known.clone();
        }
        let flow = self.flows.get(name).filter(|_| depth < MAX_DEPTH)?.clone();
        self.priced.insert(name.to_owned(), None);
        let [present, supposed] = self.costings(&flow, false, depth);
        let whole = |costing: &Costing| Callee::of(&flow.model, &costing.estimate());
        let as_it_is = whole(&present);
        let mut prices =
            [as_it_is.clone(), if present.what_if == supposed.what_if { as_it_is } else { whole(&supposed) }];
        let growth = if prices[0].seconds > 0.0 { prices[1].seconds / prices[0].seconds } else { 1.0 };
        prices[1].growth = growth;
        // A run's measured duration is better than any guess at its steps.
        if let Some(duration) = present.duration.filter(|_| prices[0].basis == Basis::Default) {
            for price in &mut prices {
                (price.seconds, price.elapsed) = (duration * price.growth, duration * price.growth);
                (price.basis, price.is_partial) =
                    (if price.growth == 1.0 { Basis::Scaled } else { Basis::Default }, false);
            }
        } else if present.is_divided {
            for price in &mut prices {
                price.elapsed = price.seconds;
            }
        }
        self.priced.insert(name.to_owned(), Some(prices.clone()));
        Some(prices)
    }

    /// As things are, and under the what-if.
    fn costings(&mut self, flow: &Arc<StoredFlow>, is_draft: bool, depth: usize) -> [Costing; 2] {
        let mut callees = [Callees::new(), Callees::new()];
        for name in called(&flow.model) {
            let prices = self.price(name, depth + 1).into_iter().flatten();
            callees.iter_mut().zip(prices).for_each(|(callees, price)| _ = callees.insert(name.to_owned(), price));
        }
        let history = self.histories.get(&flow.name).cloned().unwrap_or_default();
        let is_own = |known: &Known| known.version.number == flow.version && !is_draft;
        let forecasts = |known: &Known, model: &Flow| {
            known.summary.measured(
                model,
                &self.statistics,
                &Settings { engine: self.settings.engine, ..known.settings },
            )
        };
        let is_alike = |known: &Known| is_own(known) || (!is_draft && known.version.model == flow.model);
        let best = history.versions().max_by_key(|it| (it.summary.has_steps(), is_alike(it), it.version.number));
        let restored = best.filter(|known| !is_own(known) && is_alike(known));
        let (measured, carried_from) = match best {
            None => (Measured::default(), None),
            Some(known) if is_alike(known) => (forecasts(known, &flow.model), restored.map(|it| it.version.number)),
            Some(known) => {
                let Version { model, number, .. } = &known.version;
                (forecasts(known, model).carried(model, &flow.model), Some(*number))
            }
        };
        let own = history.latest().filter(|known| is_own(known));
        let inherited = || history.latest().map(|known| known.summary.following(&flow.model)).unwrap_or_default();
        let [callees, supposed_callees] = callees;
        let present = Costing {
            flow: flow.clone(),
            settings: self.settings,
            summary: own.map_or_else(inherited, |known| known.summary.clone()),
            measured,
            carried_from,
            is_restored: restored.is_some(),
            duration: own.into_iter().chain(restored).find_map(|known| known.summary.seconds(&known.settings)),
            is_divided: best.is_some_and(|known| known.summary.divides_duration(&known.version.model)),
            statistics: self.statistics.clone(),
            what_if: Arc::default(),
            callees,
        };
        [present.clone(), Costing { what_if: self.what_if.clone(), callees: supposed_callees, ..present }]
    }
}

/// The flows that a flow calls, in its sub-flows too.
fn called(flow: &Flow) -> Vec<&str> {
    let mut names = Vec::new();
    for step in flow.enabled_steps() {
        if let Operation::Call(call) = &step.operation {
            names.extend((!call.missing && !call.extracted).then_some(call.callee.as_str()));
            names.extend(call.body.iter().flat_map(|body| called(body)));
        }
    }
    names
}

impl Service {
    pub async fn costing(&self, flow: &Arc<StoredFlow>) -> Result<Costing> {
        self.costing_for(flow, Question::default()).await
    }

    pub async fn costing_for(&self, flow: &Arc<StoredFlow>, question: Question) -> Result<Costing> {
        let (mut flows, mut open) = (Flows::new(), vec![flow.clone()]);
        while let Some(caller) = open.pop() {
            for name in called(&caller.model) {
                if flows.contains_key(name) || name == &*flow.name {
                    continue;
                }
                if let Some(callee) = self.flow(name, None, question.as_of).await? {
                    flows.insert(callee.name.clone(), callee.clone());
                    open.push(callee);
                }
            }
        }
        let mut histories = BTreeMap::new();
        for flow in flows.values().chain([flow]) {
            histories.insert(flow.name.clone(), self.history_up_to(flow).await?);
        }
        let mut pricer = self.pricer_of(flows, histories)?;
        if question.as_of.is_some() {
            pricer.statistics.stated = self.run_time(question.as_of).await?.statistics().stated.clone();
        }
        let flow = flow.clone();
        compute(move |_| {
            pricer.what_if = Arc::new(what_if(&question, pricer.flows.values().chain([&flow]))?);
            let [_, supposed] = pricer.costings(&flow, question.is_draft, 0);
            Ok(supposed)
        })
        .await?
    }

    /// For pricing many of the estate's flows in one job.
    pub fn pricer(&self) -> Result<Pricer> {
        let (flows, histories) = {
            let catalog = self.catalog();
            let histories = catalog.learned().flows.clone();
            (catalog.flows.clone(), histories)
        };
        self.pricer_of(flows, histories)
    }

    /// The latest runs of a version, the oldest of them first.
    pub async fn latest_runs(&self, flow: &Arc<StoredFlow>, version: i32, limit: usize) -> Result<Vec<Point>> {
        let stored = self.store.latest_measurements(&Version::of(flow).subject.key(), version, limit).await?;
        let model = flow.model.clone();
        let point = move |stored| {
            let Logged { id, run, .. } = Logged::of(&stored, &model)?;
            let work = run.steps.values().filter_map(|step| step.seconds).reduce(|sum, seconds| sum + seconds);
            Ok(Point { run: id, at: run.at, duration: run.seconds, work, rows_read: run.rows_read(&model) })
        };
        compute(move |_| stored.into_iter().map(point).collect()).await?
    }

    fn pricer_of(&self, flows: Flows, histories: BTreeMap<Arc<str>, History>) -> Result<Pricer> {
        let catalog = self.catalog();
        let (settings, statistics) = (catalog.statistics_settings()?, catalog.dataset_statistics());
        Ok(Pricer { flows, histories, settings, statistics, what_if: Arc::default(), priced: HashMap::new() })
    }

    /// Only that of a version which later ones with runs have followed is read from the store.
    async fn history_up_to(&self, flow: &StoredFlow) -> Result<History> {
        let held = self.catalog().learned().flows.get(&flow.name).cloned().unwrap_or_default();
        if held.latest().is_none_or(|known| known.version.number <= flow.version) {
            return Ok(held);
        }
        let (subject, mut history, mut up_to) = (Subject::Flow(flow.name.clone()), History::default(), flow.version);
        while !history.is_full()
            && let Some(stored) = self.store.forecast(&subject.key(), up_to).await?
        {
            history
                .take(Known::of(Version::stored(&self.store, &subject, stored.version, None).await?, &stored.state)?);
            up_to = stored.version - 1;
        }
        Ok(history)
    }
}
