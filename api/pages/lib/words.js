// Numbers, times and the API's enums, as people read them.

/** @type {Record<Api.Format, string>} */
export const FORMATS = {
  KETTLE: "Kettle",
  HOP: "Hop",
  SQL: "SQL",
  DBT: "dbt",
  INFORMATICA: "Informatica",
  DATASTAGE: "DataStage",
  SSIS: "SSIS",
  TALEND: "Talend",
  OPENLINEAGE: "OpenLineage",
  XLM: "xLM",
  BRAID: "Braid JSON",
  GRAPH: "Graph",
};

/** @type {Record<Api.Dialect, string>} */
export const DIALECTS = {
  POSTGRES: "PostgreSQL",
  DUCKDB: "DuckDB",
  SQLITE: "SQLite",
  SPARK: "Spark",
  ANSI: "ANSI",
  TSQL: "T-SQL",
  SNOWFLAKE: "Snowflake",
  MYSQL: "MySQL",
  BIGQUERY: "BigQuery",
  ORACLE: "Oracle",
  HIVE: "Hive",
};

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const ROUGH = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const INSTANT = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "long" });

/** @param {number} value */
export function number(value) {
  if (Math.abs(value) >= 1e15) return value.toExponential(1);
  return Math.abs(value) < 100 ? ROUGH.format(value) : WHOLE.format(value);
}

/**
 * @param {number} value
 * @param {string} noun
 */
export function count(value, noun, plural = `${noun}s`) {
  return `${number(value)} ${value === 1 ? noun : plural}`;
}

/**
 * Only all is 100%, and only nothing 0%.
 * @param {number} share
 */
export function percent(share) {
  const rounded = Math.round(share * 100);
  if (share > 0 && rounded === 0) return "<1%";
  return `${share < 1 ? Math.min(rounded, 99) : rounded}%`;
}

/** @param {number} seconds */
export function duration(seconds) {
  const size = Math.abs(seconds);
  if (size === 0) return "0 s";
  if (size < 0.001) return `${ROUGH.format(seconds * 1e6)} µs`;
  if (size < 1) return `${ROUGH.format(seconds * 1000)} ms`;
  if (size < 120) return `${ROUGH.format(seconds)} s`;
  return size < 7200 ? `${ROUGH.format(seconds / 60)} min` : `${number(seconds / 3600)} h`;
}

/**
 * In the reader's time zone, which it names.
 * @param {string} at
 */
export function instant(at) {
  return INSTANT.format(new Date(at));
}

/**
 * `EARLY_SELECTION` as "Early selection".
 * @param {string} name
 */
export function spoken(name) {
  return capitalized(name.toLowerCase().replaceAll("_", " "));
}

/** @param {string} text */
export function capitalized(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/**
 * A flow's or file's name as its folder, with the slash, and the rest. What follows `#` may hold slashes of its own.
 * @param {string} name
 */
export function splitName(name) {
  const end = name.lastIndexOf("/", name.includes("#") ? name.indexOf("#") : Infinity) + 1;
  return { folder: name.slice(0, end), leaf: name.slice(end) };
}

/** @param {string} name Of a flow or a file. */
export function withoutExtension(name) {
  return name.replace(/\.(braid\.json|\w+)$/, "");
}
