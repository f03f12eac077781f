//! The conditions under which advice stays right (Böhm, §6.4.2 and §6.4.3): `2k - 1` for `k` stages, and `h + 3` for
//! batches on `h` keys.

use std::sync::Arc;

use braid_schema::StepId;
use serde::{Deserialize, Serialize};

use super::Technique;
use super::optimality::{Condition, Expression, Statistic};
use super::prices::Prices;
use crate::Cancel;
use crate::advice::Subject;
use crate::advice::batching::{self, BatchCost, BatchStep, Goal, Load, Messages};
use crate::advice::pipeline::{capacity, fill, vectorize};

/// The share of a message's time that a key must let messages share.
const LEAST_SAVING: f64 = 0.01;
/// A batch takes just its waiting time, and rounding must not make that a failure.
const ROUNDING: f64 = 1e-9;
/// What a waiting time is taken to be when none is long enough.
const MAX_WAIT: f64 = 1e18;

/// The advice that a user wants watched.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Wishes {
    pub stages: bool,
    pub batches: Option<Arrivals>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Arrivals {
    /// Messages a second.
    pub rate: f64,
    pub latency_limit: f64,
}

/// What the advice says of a flow's structure. The rest follows from its statistics.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Advised {
    /// The steps of each operator of a pipeline, in order.
    pub(super) operators: Vec<Vec<StepId>>,
    pub(super) batches: Option<Batches>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Batches {
    /// Each of its rows is a message.
    pub input: StepId,
    /// The steps that run once for a batch, and those that run for each message or each subpartition.
    pub steps: [Vec<StepId>; 2],
    /// From the top, each with the number of its values.
    pub keys: Vec<(String, f64)>,
    pub arrivals: Arrivals,
}

impl Advised {
    /// An error says why some of that advice does not apply.
    pub fn of(subject: Subject<'_>, wishes: &Wishes, cancel: &Cancel) -> Result<Self, String> {
        let mut advised = Self::default();
        if wishes.stages {
            let network =
                vectorize(subject, 0.0, cancel).map_err(|why| format!("the flow has no stages: {why}"))?.network;
            advised.operators = network.operators.into_iter().map(|it| it.steps).filter(|it| !it.is_empty()).collect();
        }
        if let Some(arrivals) = wishes.batches {
            advised.batches =
                Some(Batches::of(subject, arrivals, cancel).map_err(|why| format!("the flow has no batches: {why}"))?);
        }
        Ok(advised)
    }

    /// One that fails already is turned round, so that what is watched is its recovery.
    pub(super) fn conditions(&self, prices: &Prices) -> Vec<Condition> {
        let all = self.stage_conditions(prices).into_iter().chain(self.batches.iter().flat_map(Batches::conditions));
        let true_one = |it: Condition| match it.holds(prices) {
            true => it,
            false => Condition { left: it.right, right: it.left, is_strict: !it.is_strict, ..it },
        };
        all.map(true_one).collect()
    }

    /// The advice in words that change only when it does.
    pub(super) fn summary(&self, prices: &Prices) -> Vec<String> {
        let starts: Vec<_> = self.stages(prices).iter().map(|stage| prices.parts().name(stage[0][0])).collect();
        let stages = (!starts.is_empty()).then(|| format!("Start a stage at {}.", starts.join(", ")));
        let batches = self.batches.iter().map(|batches| match batches.conditions().iter().all(|it| it.holds(prices)) {
            true => "Batches keep up within the latency limit.".to_owned(),
            false => "Batches are overloaded: no waiting time both keeps up and meets the latency limit.".to_owned(),
        });
        stages.into_iter().chain(batches).collect()
    }

    fn stages(&self, prices: &Prices) -> Vec<&[Vec<StepId>]> {
        let (times, mut rest) = (times(prices, &self.operators), &self.operators[..]);
        fill(&times, capacity(&times, 0.0)).into_iter().filter_map(|size| rest.split_off(..size)).collect()
    }

    /// Each stage fits into the time of the slowest operator, and would not with the next operator too.
    fn stage_conditions(&self, prices: &Prices) -> Vec<Condition> {
        let (technique, operators) = (Technique::Vectorization, self.operators.clone());
        let reads = |steps: Vec<StepId>| steps.into_iter().map(Statistic::Time);
        let slowest = Expression::new(
            technique,
            "seconds of the slowest step".into(),
            reads(operators.concat()),
            move |prices| capacity(&times(prices, &operators), 0.0),
        );
        let time = |steps: Vec<StepId>| {
            let [first, last] = [0, steps.len() - 1].map(|place| prices.parts().name(steps[place]));
            let text = if steps.len() == 1 {
                format!("seconds of {first}")
            } else {
                format!("seconds from {first} to {last}")
            };
            Expression::new((technique, steps.clone()), text, reads(steps.clone()), move |prices| {
                seconds(prices, &steps)
            })
        };
        let stages = self.stages(prices);
        let fits = stages.iter().map(|stage| Condition {
            technique,
            left: time(stage.concat()),
            right: slowest.clone(),
            is_strict: false,
        });
        let is_full = |pair: &[&[Vec<StepId>]]| {
            let right = time([pair[0], &pair[1][..1]].concat().concat());
            Condition { technique, left: slowest.clone(), right, is_strict: true }
        };
        fits.chain(stages.windows(2).map(is_full)).collect()
    }
}

impl Batches {
    fn of(subject: Subject<'_>, arrivals: Arrivals, cancel: &Cancel) -> Result<Self, String> {
        let (input, ..) = *batching::inputs(subject.flow).first().ok_or("it reads no rows")?;
        let options = batching::Options {
            rate: arrivals.rate,
            latency_limit: arrivals.latency_limit,
            goal: Goal::LeastLatency,
            keys: None,
            distinct: Default::default(),
            least_saving: LEAST_SAVING,
            cost: None,
        };
        let advice = Messages::of(subject, input, cancel)?.batch(&options)?;
        let mut steps = [Vec::new(), Vec::new()];
        for line in &advice.plan {
            if let BatchStep::Run { step, level } = *line {
                steps[usize::from(level != Some(0))].push(step);
            }
        }
        let keys = advice.scheme.iter().map(|key| (subject.flow.column(key.column).name.clone(), key.distinct as f64));
        Ok(Self { input, steps, keys: keys.collect(), arrivals })
    }

    /// The waiting time is derived from the statistics, so it is always current.
    fn conditions(&self) -> Vec<Condition> {
        let technique = Technique::Batching;
        let constant = |text: String, value: f64| Expression::new((technique, &text), text.clone(), [], move |_| value);
        let derived = |text: &str, formula: fn(&BatchCost, &Load, f64) -> f64| {
            let reads = self.steps.concat().into_iter().map(Statistic::Time).chain([Statistic::Rows(self.input)]);
            let Self { input, steps, keys, arrivals: Arrivals { rate, latency_limit } } = self.clone();
            let load = Load { rate, partitions: keys.first().map_or(1.0, |top| top.1), latency_limit };
            Expression::new((technique, text), text.to_owned(), reads, move |prices| {
                let messages = prices.facts.step(input).counts.rows.max(1.0);
                let cost =
                    BatchCost::linear(seconds(prices, &steps[0]) / messages, seconds(prices, &steps[1]) / messages);
                let wait = cost.smallest_wait(rate);
                formula(&cost, &load, if wait.is_finite() { wait } else { MAX_WAIT })
            })
        };
        let batch = derived("seconds of a batch", |cost, load, wait| cost.seconds(load.rate * wait));
        let wait = derived("seconds between batches", |_, _, wait| wait + wait.abs() * ROUNDING);
        let latency = derived("seconds of the longest latency", |cost, load, wait| cost.latency(load, wait));
        let (zero, limit) =
            (constant("0".into(), 0.0), constant("the latency limit".into(), self.arrivals.latency_limit));
        let keys: Vec<_> =
            self.keys.iter().map(|(name, values)| constant(format!("values of {name}"), *values)).collect();
        let pairs = keys.windows(2).map(|pair| [&pair[0], &pair[1]]);
        let pairs = pairs.chain([[&zero, &batch], [&batch, &wait], [&zero, &latency], [&latency, &limit]]);
        pairs
            .map(|[left, right]| Condition {
                technique,
                left: Arc::clone(left),
                right: Arc::clone(right),
                is_strict: false,
            })
            .collect()
    }
}

fn times(prices: &Prices, operators: &[Vec<StepId>]) -> Vec<f64> {
    operators.iter().map(|steps| seconds(prices, steps)).collect()
}

fn seconds(prices: &Prices, steps: &[StepId]) -> f64 {
    steps.iter().map(|step| prices.facts.step(*step).seconds).sum()
}
