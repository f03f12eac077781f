// How to run a flow as it is: in parallel, as a pipeline, or in batches.

import { numeric, parameter } from "../../lib/address.js";
import { h } from "../../lib/dom.js";
import { capitalized, duration, number, percent, spoken } from "../../lib/words.js";
import { checkbox, filters, textField } from "../../components/controls.js";
import { badge, card, few, figures, prose, remarks } from "../../components/page.js";
import { cutShort, later, notice } from "../../components/states.js";
import { table } from "../../components/table.js";

/** @import { Subject } from "../flow.js" */

const DEFAULTS = { cores: 4, rate: 10, latency: 5 };
const SIMULATED = "Simulated, not measured";

/** @param {Subject} subject */
export default async function (subject) {
  const whole = { type: "number", min: 1 };
  const amount = { type: "number", min: 0, step: "any" };
  const given = (/** @type {keyof typeof DEFAULTS} */ name) => numeric(name) ?? DEFAULTS[name];
  return [
    filters([
      textField("Cores", "cores", { ...whole, value: given("cores") }),
      textField("Messages a second", "rate", { ...amount, value: given("rate") }),
      textField("Latency limit, in seconds", "latency", { ...amount, value: given("latency") }),
      checkbox("Drop loose links, which no data needs", "reorder"),
    ]),
    card(
      { title: "In parallel", about: "Tasks that do not depend on each other run at once." },
      later(() => schedule(subject, given("cores"))),
    ),
    card(
      { title: "As a pipeline", about: "Each stage has a thread, and works on another message." },
      later(() => pipeline(subject, given("cores"))),
    ),
    card(
      { title: "In batches", about: "Messages with one key wait for each other and share their work." },
      later(() => batching(subject, given("rate"), given("latency"))),
    ),
  ];
}

/**
 * @param {Subject} subject
 * @param {number} cores
 */
async function schedule({ ask }, cores) {
  const { advice } = await ask(
    `advice { schedule(cores: $cores, keepOrder: $keepOrder) {
      certain truncated notes serialSeconds seconds worstSeconds longestPathSeconds simulation { meanSeconds truncated }
      tasks { name lane start end conditions doubts { message } } loops { name independent reason lanes }
    } }`,
    { cores: ["Int!", cores], keepOrder: ["Boolean!", !parameter("reorder")] },
  );
  const { truncated, notes, serialSeconds, seconds, worstSeconds, longestPathSeconds, simulation, tasks, loops } =
    advice.schedule;
  const [whole, byStart] = [worstSeconds || 1, tasks.toSorted((a, b) => a.start - b.start)];
  const task = (/** @type {Api.ScheduledTask} */ { name, conditions, doubts }) => [
    name,
    conditions.length > 0 && h("small", `Only if ${conditions.join(" and ")}`),
    few(
      doubts.map((doubt) => h("small", "Doubt: ", prose(doubt.message))),
      1,
    ),
  ];
  const loop = (/** @type {Api.ScheduledLoop} */ it) =>
    `The rounds of ${it.name} ${it.independent ? `can run on ${number(it.lanes)} cores` : `run in turn: ${it.reason}`}`;
  return [
    figures([
      { label: "One after the other", value: duration(serialSeconds) },
      {
        label: `On ${number(cores)} at once`,
        value: duration(seconds),
        note: !advice.schedule.certain && badge("In doubt", "warning", "warning"),
      },
      { label: "On any number", value: duration(longestPathSeconds) },
      { label: "In the mean", value: duration(simulation.meanSeconds), note: simulated(simulation) },
    ]),
    cutShort(truncated, "There may be a faster schedule."),
    remarks("warning", notes),
    few(loops.map(loop)),
    tasks.length > 0 &&
      table("Schedule", byStart, [
        ["Task", task],
        ["Core", (it) => it.lane + 1, "number"],
        ["Starts", (it) => duration(it.start), "number"],
        ["Ends", (it) => duration(it.end), "number"],
        ["Time line", (it) => h("span.span", { "--start": it.start / whole, "--length": (it.end - it.start) / whole })],
      ]),
  ];
}

/**
 * @param {Subject} subject
 * @param {number} threads
 */
async function pipeline({ ask }, threads) {
  const { advice } = await ask(
    `advice { pipeline(threads: $threads, messages: 1000) {
      reason notes doubts { message } serialSeconds seconds stages { steps { name } seconds bottleneck } simulation { seconds truncated }
    } }`,
    { threads: ["Int!", threads] },
  );
  const { reason, notes, doubts, serialSeconds, seconds, stages, simulation } = advice.pipeline;
  if (serialSeconds === null || seconds === null)
    return notice("info", "It does not apply. ", prose(capitalized(reason ?? "")));
  return [
    figures([
      { label: "1,000 messages in turn", value: duration(serialSeconds) },
      { label: "Through the pipeline", value: duration(seconds), note: "At most" },
      simulation && { label: "In a trial", value: duration(simulation.seconds), note: simulated(simulation) },
    ]),
    remarks("warning", [...notes, ...doubts.map((doubt) => capitalized(doubt.message))]),
    table("Stages", stages, [
      ["Stage", (it) => stages.indexOf(it) + 1, "tight"],
      [
        "Steps",
        (it) => [it.steps.map((step) => step.name).join(" → "), it.bottleneck && [" ", badge("Bottleneck", "warning")]],
      ],
      ["For a message", (it) => duration(it.seconds), "number"],
    ]),
  ];
}

/**
 * @param {Subject} subject
 * @param {number} rate
 * @param {number} limit
 */
async function batching({ ask }, rate, limit) {
  const { advice } = await ask(
    `advice { batching(rate: $rate, latencyLimit: $limit) {
      verdict warnings notes doubts { message } keys { column } batchSize waitSeconds latencySeconds simulation { lateShare truncated }
    } }`,
    { rate: ["Float!", rate], limit: ["Float!", limit] },
  );
  const { verdict, warnings, notes, doubts, keys, batchSize, waitSeconds, latencySeconds, simulation } =
    advice.batching;
  if (batchSize === null || waitSeconds === null) return remarks("info", warnings.map(capitalized));
  return [
    warnings.map((warning) => notice("error", prose(capitalized(warning)))),
    figures([
      {
        label: "Verdict",
        value: spoken(verdict),
        note: keys.length ? `By ${keys.map((key) => key.column).join(", then ")}` : "Without a key",
      },
      { label: "Messages in a batch", value: number(batchSize) },
      { label: "Waiting time", value: duration(waitSeconds) },
      { label: "Worst latency", value: latencySeconds === null ? "Unbounded" : duration(latencySeconds) },
      simulation && { label: "Late messages", value: percent(simulation.lateShare), note: simulated(simulation) },
    ]),
    remarks("warning", [...notes, ...doubts.map((doubt) => capitalized(doubt.message))]),
  ];
}

/** @param {{ truncated: boolean }} simulation */
function simulated({ truncated }) {
  return truncated ? `${SIMULATED}, and cut short` : SIMULATED;
}
