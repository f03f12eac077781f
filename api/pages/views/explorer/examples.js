// Requests to start from. Each runs on any estate, and none writes.

/** @type {Record<string, string>} */
export const EXAMPLES = {
  "List flows": `{
  flows(first: 5) {
    totalCount
    nodes { name format version }
    pageInfo { hasNextPage endCursor }
  }
}`,
  Search: `{
  search(text: "orders", first: 5) {
    flow { name }
    snippet
  }
}`,
  "A flow's steps": `{
  flows(first: 1) {
    nodes {
      name
      steps { id kind name meaning }
      edges { from to kind }
    }
  }
}`,
  "Column lineage": `{
  flows(first: 1) {
    nodes {
      name
      columnLineage {
        source { dataset { name } name }
        target { dataset { name } name }
        certain
        derivations { expression }
      }
    }
  }
}`,
  "Duplicates and their differences": `{
  duplicateClusters(first: 3) {
    truncated
    nodes {
      kind
      members(first: 5) {
        nodes {
          flow { name }
          comparison { explanation { text } }
        }
      }
    }
  }
}`,
  "Missing flows": `{
  missing(kind: FLOW, first: 10) {
    nodes { name referredBy { name } }
  }
}`,
  "What refactoring would save": `{
  refactoringPlan {
    maintenanceSize
    saving
    truncated
  }
}`,
  "Read SQL without storing it": `{
  draft(file: {
    path: "spend.sql"
    text: "SELECT customer, sum(total) AS spent FROM orders GROUP BY customer"
  }) {
    status
    flows { steps { kind meaning } }
  }
}`,
  "The latest writes": `{
  history(first: 5) {
    nodes { revision at summary }
  }
}`,
};
