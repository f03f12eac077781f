// What a run of a flow is expected to cost, step by step, and what that rests on.

import { numeric } from "../../lib/address.js";
import { GRAPH } from "../../lib/api.js";
import { h, svg } from "../../lib/dom.js";
import { count, duration, instant, number, percent, spoken } from "../../lib/words.js";
import { filters, textField } from "../../components/controls.js";
import { legendOf } from "../../components/diagram/canvas.js";
import { stepDiagram } from "../../components/diagram/steps.js";
import { icon, STEP_ICONS } from "../../components/icons.js";
import { badge, card, facts, figures, meter, remarks } from "../../components/page.js";
import { table } from "../../components/table.js";

/** @type {Record<Api.CostBasis, [string, import("../../components/page.js").Tone]>} */
const BASES = { MEASURED: ["Measured", "good"], SCALED: ["Scaled", "accent"], DEFAULT: ["Guessed", "warning"] };
const CHART = { width: 600, height: 90 };

/** @param {import("../flow.js").Subject} subject */
export default async function ({ name, ask }) {
  const flow = await ask(
    `${GRAPH} cost(scale: $scale) {
      workSeconds elapsedSeconds measuredSeconds basis partial runs notes bottleneck { step { id name } share }
      steps { step { id name kind } rowsIn rowsOut seconds share rowsBasis timeBasis critical partial }
      trend { direction changePerRun points { at seconds } }
    }`,
    { scale: ["Float!", numeric("scale") ?? 1] },
  );
  const { cost } = flow;
  const costs = new Map(cost.steps.map((it) => [it.step.id, it]));
  const time = (/** @type {number} */ seconds) => [cost.partial && h("span.unit", "over "), duration(seconds)];
  const diagram = await stepDiagram(`Cost of each step of ${name}`, flow, {
    start: cost.bottleneck?.step.id,
    marking({ id }) {
      const [own, isBottleneck] = [costs.get(id), id === cost.bottleneck?.step.id];
      const role = isBottleneck ? "bottleneck · " : own?.critical ? "critical · " : "";
      return own && { look: isBottleneck ? "warning" : own.critical ? "accent" : "", mark: role + percent(own.share) };
    },
    details({ id }) {
      const own = costs.get(id);
      return (
        own &&
        facts({
          Time: [duration(own.seconds), " ", basis(own)],
          "Rows in": own.rowsIn.map(number).join(" and "),
          "Rows out": number(own.rowsOut),
        })
      );
    },
    legend: legendOf("box", { warning: "Bottleneck", accent: "Critical path" }),
  });
  return [
    figures([
      { label: "Critical path", value: time(cost.elapsedSeconds), note: "If steps run as soon as they can" },
      { label: "All steps together", value: time(cost.workSeconds), note: badge(...BASES[cost.basis]) },
      cost.measuredSeconds !== null && {
        label: "A whole run",
        value: duration(cost.measuredSeconds),
        note: "Forecast from its runs",
      },
      {
        label: "Recorded runs",
        value: number(cost.runs),
        note: !cost.runs && ["Add some with ", h("code", "braid statistics import")],
      },
    ]),
    remarks(cost.basis === "MEASURED" ? "info" : "warning", cost.notes),
    filters(
      textField("What if the input were this many times as large", "scale", {
        type: "number",
        min: 0,
        step: "any",
        placeholder: "1",
      }),
    ),
    diagram,
    cost.trend && trend(cost.trend),
    table(
      "Cost of each step",
      cost.steps.toSorted((a, b) => b.seconds - a.seconds),
      [
        ["Step", ({ step }) => h("span.iconed", icon(STEP_ICONS[step.kind]), step.name)],
        ["Share of the time", (it) => meter(it.share), "tight"],
        ["Time", (it) => duration(it.seconds), "number"],
        ["Its time is", basis, "tight"],
        ["Rows out", (it) => number(it.rowsOut), "number"],
        ["Its rows are", (it) => badge(...BASES[it.rowsBasis]), "tight"],
      ],
    ),
  ];
}

/** @param {Api.StepCost} step */
function basis({ timeBasis, partial }) {
  return partial ? badge("Partly unknown", "warning", "warning") : badge(...BASES[timeBasis]);
}

/** @param {Api.CostTrend} trend */
function trend({ direction, changePerRun, points }) {
  const timed = points.flatMap(({ at, seconds }) => (seconds === null ? [] : { at, seconds }));
  const [most, width] = [Math.max(...timed.map((it) => it.seconds)), CHART.width / timed.length];
  const bars = timed.map(({ at, seconds }, index) => {
    const height = (seconds / (most || 1)) * CHART.height;
    return svg(
      "rect",
      { x: index * width, y: CHART.height - height, width: width * 0.8, height },
      svg("title", `${instant(at)}: ${duration(seconds)}`),
    );
  });
  const label = `The times of ${count(timed.length, "run")}, the oldest first. The longest took ${duration(most)}.`;
  const attributes = {
    viewBox: `0 0 ${CHART.width} ${CHART.height}`,
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": label,
  };
  return card(
    {
      title: `Trend: ${spoken(direction).toLowerCase()}`,
      about: changePerRun === null ? "That of its rows." : `${label} The change is ${duration(changePerRun)} a run.`,
    },
    timed.length > 0 && svg("svg.chart", attributes, bars),
  );
}
