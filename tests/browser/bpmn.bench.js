// Compares Braid's layout with bpmn-auto-layout's on the same processes: `node tests/browser/bpmn.bench.js FILE`.
// The `diagrams` benchmark of braid-formats writes the file, with Braid's XML and time for each process.

import { readFileSync } from "node:fs";
// @ts-expect-error It comes without types.
import { layoutProcess } from "bpmn-auto-layout";

const RUNS = 3;

/**
 * The straight pieces of each sequence flow, as [x1, y1, x2, y2].
 * @param {string} xml
 */
function routes(xml) {
  const edges = xml.matchAll(/<bpmndi:BPMNEdge [^>]*bpmnElement="flow_\d+"[^>]*>(.*?)<\/bpmndi:BPMNEdge>/gs);
  return [...edges].map(([, edge]) => {
    const points = [...edge.matchAll(/waypoint x="(.*?)" y="(.*?)"/g)].map(([, x, y]) => [Number(x), Number(y)]);
    return points.slice(1).map((point, index) => [...points[index], ...point]);
  });
}

/**
 * The places at which a horizontal and a vertical piece cut through each other. Touching or running along is none.
 * @param {number[][]} pieces
 */
function crossings(pieces) {
  const within = (/** @type {number[]} */ [at, a, b]) => Math.min(a, b) < at && at < Math.max(a, b);
  const upright = pieces.filter(([x1, , x2]) => x1 === x2);
  const places = new Set();
  for (const [left, y, right] of pieces.filter(([, y1, , y2]) => y1 === y2)) {
    for (const [x, top, , bottom] of upright) {
      if (within([x, left, right]) && within([y, top, bottom])) places.add(`${x} ${y}`);
    }
  }
  return places.size;
}

/** @param {string} xml */
async function peer(xml) {
  const bare = xml.replace(/<bpmndi:BPMNDiagram.*<\/bpmndi:BPMNDiagram>/s, "");
  const times = [];
  let laidOut = "";
  for (let run = 0; run < RUNS; run++) {
    const start = performance.now();
    laidOut = await layoutProcess(bare);
    times.push(performance.now() - start);
  }
  return { xml: laidOut, ms: times.sort((a, b) => a - b)[RUNS >> 1] };
}

/** @type {{ name: string, ms: number, xml: string }[]} */
const processes = JSON.parse(readFileSync(process.argv[2], "utf8"));
const zero = { crossings: 0, ms: 0, "processes with fewer": 0 };
const sums = { braid: { ...zero }, peer: { ...zero } };
let compared = 0;
for (const ours of processes) {
  const theirs = await peer(ours.xml).catch(() => undefined);
  const [own, other] = [ours.xml, theirs?.xml ?? ""].map(routes);
  if (!theirs || own.length !== other.length) continue;
  compared += 1;
  const [a, b] = [own, other].map((it) => crossings(it.flat()));
  sums.braid.crossings += a;
  sums.peer.crossings += b;
  sums.braid.ms += ours.ms;
  sums.peer.ms += theirs.ms;
  if (a !== b) sums[a < b ? "braid" : "peer"]["processes with fewer"] += 1;
  if (a > b) console.log(`${a} crossings against ${b}: ${ours.name}`);
}
console.log(`${compared} of ${processes.length} processes; the peer fails on the rest, or leaves out sequence flows`);
console.table(sums);
console.log(`Braid is ${(sums.peer.ms / sums.braid.ms).toFixed(1)} times as fast`);
