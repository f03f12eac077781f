// Generated from the GraphQL schema by tests/browser/pages.types.js.

declare namespace Api {
  interface Adoption { version: number; from: number; techniques: Array<Technique>; reasons: Array<string>; secondsBefore: number; secondsAfter: number; usesDefaults: boolean }
  interface Advice { schedule: Schedule; pipeline: Pipeline; batching: Batching }
  type AdviceBasis = "MEASURED" | "MIXED" | "DEFAULTS";
  interface AdviceDoubt { kind: AdviceDoubtKind; message: string }
  type AdviceDoubtKind = "CYCLE" | "MISSING_CALLEE" | "OPAQUE_STEP" | "NOT_FOLLOWED" | "GUESSED_CALLEE" | "UNKNOWN_EXPRESSION" | "RUN_TIME_NAME" | "FILE_PATTERN" | "OTHER_SPELLING" | "ASSUMED_ORDER";
  interface AdviceLink { task: number | null; name: string; kind: AdviceLinkKind; dataset: Dataset | null; certain: boolean }
  type AdviceLinkKind = "DATA" | "OUTPUT" | "ANTI" | "ORDER";
  type AggregationMethod = "EXPONENTIAL" | "MOVING" | "WEIGHTED" | "REGRESSION";
  interface Alias { dataset: Dataset; sameAs: Dataset }
  interface AliasSuggestion { dataset: Dataset; sameAs: Dataset; closesGap: boolean; sharedColumns: number }
  interface AliasSuggestions { nodes: Array<AliasSuggestion>; truncated: boolean }
  interface Alternative { id: string; description: string; chosen: boolean; cost: number; totalSteps: number; reusedSteps: number; addedSteps: number; steps: Array<Step>; rewrites: Array<Rewrite> }
  type BatchGoal = "LEAST_LATENCY" | "LEAST_WORK";
  interface BatchKey { column: string; kind: BatchKeyKind; distinctValues: number; assumed: boolean }
  type BatchKeyKind = "VALUE" | "VALUE_LIST" | "RANGE";
  interface BatchTotals { batches: number; workSeconds: number; elapsedSeconds: number; unbatchedSeconds: number }
  type BatchVerdict = "FEASIBLE" | "UNNEEDED" | "OVERLOADED" | "INFEASIBLE" | "NOT_APPLICABLE";
  interface Batching { verdict: BatchVerdict; warnings: Array<string>; notes: Array<string>; basis: AdviceBasis; doubts: Array<AdviceDoubt>; input: Step | null; keys: Array<BatchKey>; partitions: number | null; outline: Array<string>; sharedSeconds: number | null; messageSeconds: number | null; batchSize: number | null; waitSeconds: number | null; latencySeconds: number | null; throughput: number | null; totals: BatchTotals | null; simulation: SimulatedBatches | null }
  interface Blocker { kind: BlockerKind; flow: string; step: StepPlace | null; subject: string | null }
  type BlockerKind = "SEEMS_TO_READ" | "MENTIONS" | "OTHER_SPELLING" | "RUNS_UNKNOWN_CODE" | "MISSING_CALLEE";
  interface Blockers { nodes: Array<Blocker>; truncated: boolean }
  interface Bpmn { xml: string; svg: string; matches: Array<PatternMatch>; truncated: boolean; truncatedPatterns: Array<string> }
  interface Break { column: Column; flow: string; writes: boolean; certain: boolean }
  interface ChangedStep { here: ComparedStep; there: ComparedStep; differences: Array<Difference> }
  interface ClusterFinding { kind: DuplicateKind; isTest: boolean; parameters: Array<string>; members: Array<ClusterFindingMember> }
  interface ClusterFindingConnection { totalCount: number; nodes: Array<ClusterFinding>; pageInfo: PageInfo }
  interface ClusterFindingMember { flow: string; differences: Array<string> | null }
  interface Column { dataset: Dataset; name: string }
  interface ColumnChange { kind: ColumnChangeKind; column: Column; flow: string | null; before: string | null; after: string | null }
  type ColumnChangeKind = "ADDED" | "CHANGED" | "REMOVED";
  interface ColumnEdge { source: Column; target: Column; direct: boolean; certain: boolean; transformations: Array<LineageTransformation>; derivations: Array<Derivation> }
  interface ColumnMatch { subflow: string; draft: string | null }
  interface ComparedLink { from: ComparedStep; to: ComparedStep }
  interface ComparedStep { id: string; name: string; meaning: string }
  interface Comparison { other: Flow; distance: number; lowerBound: number; exact: boolean; similarity: number; matches: Array<NodeMatch>; explanation: Explanation }
  interface ComparisonEdge { from: string; to: string; label: string }
  interface ComparisonGraph { nodes: Array<ComparisonNode>; edges: Array<ComparisonEdge> }
  interface ComparisonNode { id: string; label: string; tokens: Array<string> }
  type ComplexityGrade = "LOW" | "MEDIUM" | "HIGH" | "VERY_HIGH";
  interface Conflict { message: string; requirements: Array<string> }
  interface ConnectionFinding { name: string; remark: ConnectionRemark; files: number; flows: number; tests: number }
  interface ConnectionFindingConnection { totalCount: number; nodes: Array<ConnectionFinding>; pageInfo: PageInfo }
  type ConnectionRemark = "UNUSED" | "NO_HOST" | "UNRESOLVED" | "ADDRESSED";
  interface ConnectionRule { namespace: string; sameAs: string | null; prefix: string }
  interface ContainingFlows { nodes: Array<Containment>; truncated: boolean }
  interface Containment { share: number; comparison: Comparison }
  interface Correlation { first: string; second: string; firstKeeps: number | null; secondKeeps: number | null; bothKeep: number }
  interface Cost { workSeconds: number; busySeconds: number; elapsedSeconds: number; measuredSeconds: number | null; basis: CostBasis; partial: boolean; runs: number; carriedFromVersion: number | null; notes: Array<string>; assumed: Array<Dataset>; steps: Array<StepCost>; bottleneck: StepCost | null; criticalPath: Array<StepCost>; trend: CostTrend | null; correlations: Array<Correlation> }
  type CostBasis = "MEASURED" | "SCALED" | "DEFAULT";
  type CostEngine = "HASHING" | "NESTED_LOOP";
  interface CostTrend { direction: TrendDirection; secondsPerRun: number | null; changePerRun: number | null; rowsChangePerRun: number | null; points: Array<TrendPoint> }
  interface Dataset { namespace: string; name: string }
  interface DatasetStatistics { dataset: Dataset; rows: number | null; storage: Storage | null; used: boolean }
  interface DatasetStatisticsConnection { totalCount: number; nodes: Array<DatasetStatistics>; pageInfo: PageInfo }
  interface DatasetUse { dataset: Dataset; readers: Array<Flow>; writers: Array<Flow>; readerCount: number; writerCount: number; writes: Array<DatasetWrite> }
  interface DatasetUseConnection { totalCount: number; nodes: Array<DatasetUse>; pageInfo: PageInfo }
  interface DatasetWrite { flow: Flow; steps: Array<WritingStep>; calls: Array<JobCall> }
  interface DbtFile { path: string; text: string }
  interface DbtProject { files: Array<DbtFile> }
  type DecimalMark = "POINT" | "COMMA";
  interface DefaultSchemaRule { namespace: string; schema: string | null; prefix: string }
  interface Derivation { flow: string | null; step: StepPlace; expression: string }
  interface Diagnostic { code: string; severity: Severity; message: string; line: number | null; step: string | null }
  type Dialect = "ANSI" | "POSTGRES" | "TSQL" | "SNOWFLAKE" | "MYSQL" | "BIGQUERY" | "ORACLE" | "HIVE" | "SPARK" | "DUCKDB" | "SQLITE";
  interface Dictionary { entries: Array<DictionaryEntry> }
  interface DictionaryEntry { name: string; title: string; description: string; origin: DictionaryEntryOrigin; composite: boolean; json: string; flowCount: number | null }
  type DictionaryEntryOrigin = "BUILT_IN" | "REPLACED" | "ADDED" | "REMOVED";
  interface Difference { aspect: string; here: string | null; there: string | null }
  type Direction = "UPSTREAM" | "DOWNSTREAM";
  interface Drift { scope: DriftScope; difference: DriftDifference; hasMajority: boolean; variants: Array<DriftVariant> }
  interface DriftConnection { totalCount: number; nodes: Array<Drift>; pageInfo: PageInfo }
  type DriftDifference = "OPERATOR" | "STEP" | "CONSTANT";
  interface DriftFinding { title: string; variants: Array<DriftFindingVariant> }
  interface DriftFindingConnection { totalCount: number; nodes: Array<DriftFinding>; pageInfo: PageInfo }
  interface DriftFindingVariant { text: string; example: string | null; places: Array<FindingPlace> }
  interface DriftPlace { flow: Flow; step: Step | null }
  type DriftScope = "FLOW" | "QUERY" | "SCRIPT" | "EXPRESSION" | "COMPARISON";
  interface DriftVariant { text: string; example: string | null; count: number; places: Array<DriftPlace> }
  interface Duplicate { flow: Flow; kind: DuplicateKind; sameText: boolean; values: Array<string>; comparison: Comparison }
  interface DuplicateCluster { kind: DuplicateKind; representative: Flow; members: DuplicateConnection; parameters: Array<DuplicateParameter> }
  interface DuplicateClusterConnection { totalCount: number; nodes: Array<DuplicateCluster>; pageInfo: PageInfo; truncated: boolean }
  interface DuplicateConnection { totalCount: number; nodes: Array<Duplicate>; pageInfo: PageInfo }
  type DuplicateKind = "EXACT" | "PARAMETERS" | "NEAR";
  interface DuplicateParameter { places: Array<string> }
  interface Edge { from: string; to: string; kind: EdgeKind; output: string | null; input: number; back: boolean; usedBy: Array<string>; shareCount: number }
  type EdgeKind = "DATA" | "CONTROL" | "ERROR";
  interface EntryPoint { flow: string; reason: string }
  interface EntryPointConnection { totalCount: number; nodes: Array<EntryPoint>; pageInfo: PageInfo }
  interface EstateSchedule { basis: AdviceBasis; certain: boolean; truncated: boolean; notes: Array<string>; serialSeconds: number; seconds: number; longestPathSeconds: number; waves: number; jobs: ScheduledJobConnection; simulation: SimulatedRuns }
  interface Estimate { seconds: number; assumed: Array<Dataset>; partial: boolean; steps: StepEstimateConnection }
  interface Event { revision: number; at: string; summary: string; author: string | null; changes: FlowChangeConnection }
  interface EventConnection { totalCount: number; nodes: Array<Event>; pageInfo: PageInfo }
  interface ExcludedOccurrence { flow: Flow; steps: Array<Step>; reason: ExclusionReason; explanation: string }
  interface ExcludedOccurrenceConnection { totalCount: number; nodes: Array<ExcludedOccurrence>; pageInfo: PageInfo }
  type ExclusionReason = "PATH_LEAVES_AND_RETURNS" | "OPAQUE_SETTINGS_DIFFER" | "STEPS_DIFFER" | "TIED_TO_OTHER_STEPS" | "SEVERAL_STARTS" | "OUTPUTS_MEET" | "NEEDS_MORE_PARAMETERS";
  interface Explanation { text: string; unchangedSteps: number; changedSteps: Array<ChangedStep>; removedSteps: Array<ComparedStep>; addedSteps: Array<ComparedStep>; removedLinks: Array<ComparedLink>; addedLinks: Array<ComparedLink> }
  interface Facet { name: string; json: string }
  interface File { path: string; format: Format; dialect: Dialect | null; status: ImportStatus; flows: Array<Flow>; diagnostics: Array<Diagnostic>; source: string }
  interface FileConnection { totalCount: number; nodes: Array<File>; pageInfo: PageInfo }
  interface FileOutcome { path: string; status: FileOutcomeStatus; isTest: boolean; flows: number; diagnostics: Array<Diagnostic> }
  interface FileOutcomeConnection { totalCount: number; nodes: Array<FileOutcome>; pageInfo: PageInfo }
  type FileOutcomeStatus = "FAILED" | "PARTIAL" | "SKIPPED" | "COMPLETE" | "EXCLUDED";
  interface FileReport { path: string; status: ImportStatus; flows: Array<Flow>; diagnostics: Array<Diagnostic> }
  interface FindingFigure { topic: FindingTopic; label: string; value: number; unit: string; detail: string; tests: number | null; atLeast: boolean; method: string }
  interface FindingNote { topic: FindingTopic; text: string }
  interface FindingPlace { flow: string; step: string | null; line: number | null }
  type FindingTopic = "INVENTORY" | "DUPLICATES" | "TEMPLATES" | "DRIFT" | "REPEATS" | "REFACTORING" | "MERGES" | "TWINS" | "RETIREMENT" | "WAVES" | "MISSING" | "VARIABLES" | "HIDDEN_READS" | "ROW_QUERIES" | "CONNECTIONS" | "FILES";
  interface Findings { revision: number; figures: Array<FindingFigure>; highlights: Array<FindingNote>; steps: StepShares; cuts: Array<string>; warnings: Array<string>; retirementDoubts: Array<string>; gaps: MissingPartConnection; sources: MissingPartConnection; inventory: InventoryItemConnection; files: FileOutcomeConnection; missing: MissingPartConnection; clusters: ClusterFindingConnection; templates: TemplateFindingConnection; drift: DriftFindingConnection; repeats: RepeatFindingConnection; refactorings: RefactoringFindingConnection; merges: MergeFindingConnection; twins: TwinFindingConnection; retirement: RetirementFindingConnection; entryPoints: EntryPointConnection; waves: WavePlaceConnection; variables: VariableFindingConnection; hiddenReads: HiddenReadConnection; rowQueries: RowQueryConnection; connections: ConnectionFindingConnection }
  interface Flow { name: string; title: string; description: string; path: string; version: number | null; revision: number | null; format: Format; tags: Array<string>; fingerprint: string; inlinedFingerprint: string; isSubflow: boolean; steps: Array<Step>; estimate: Estimate; cost: Cost; optimization: Optimization; advice: Advice; edges: Array<Edge>; disabledEdges: Array<Edge>; reads: Array<Dataset>; writes: Array<Dataset>; columnLineage: Array<ColumnEdge>; targetColumns: Array<TargetColumn>; callers: Array<Flow>; callees: Array<Flow>; missingCallees: Array<string>; diagnostics: Array<Diagnostic>; versions: Array<Flow>; runs: RunConnection; diff: FlowDiff | null; similar: SimilarFlows | null; containedIn: ContainingFlows | null; suggestions: Suggestions | null; compare: Comparison | null; comparisonGraph: ComparisonGraph; bpmn: Bpmn | null; sql: string | null; dbt: DbtProject | null; json: string; xlm: string; openLineage: string; source: string | null }
  interface FlowChange { flow: string; kind: FlowChangeKind; version: number }
  interface FlowChangeConnection { totalCount: number; nodes: Array<FlowChange>; pageInfo: PageInfo }
  type FlowChangeKind = "ADDED" | "CHANGED" | "RESOLVED" | "TAGGED" | "REMOVED" | "INTEGRATED" | "WITHDRAWN" | "PURGED";
  interface FlowConnection { totalCount: number; nodes: Array<Flow>; pageInfo: PageInfo }
  interface FlowDiff { from: number; steps: Array<StepChange>; addedEdges: Array<Edge>; removedEdges: Array<Edge>; parameters: Array<string>; addedReads: Array<Dataset>; removedReads: Array<Dataset>; addedWrites: Array<Dataset>; removedWrites: Array<Dataset> }
  type Format = "BRAID" | "XLM" | "KETTLE" | "HOP" | "SQL" | "GRAPH" | "DBT" | "OPENLINEAGE" | "INFORMATICA" | "DATASTAGE" | "SSIS" | "TALEND";
  type GedAlgorithm = "AUTO" | "HUNGARIAN" | "ASTAR" | "ASTAR_TOP" | "ASTAR_CUT";
  interface HiddenRead { dataset: string; only: boolean; places: Array<FindingPlace> }
  interface HiddenReadConnection { totalCount: number; nodes: Array<HiddenRead>; pageInfo: PageInfo }
  interface Identity { variables: Array<VariableRule>; connections: Array<ConnectionRule>; defaultSchemas: Array<DefaultSchemaRule>; aliases: Array<Alias> }
  interface Impact { files: Array<FileReport>; changes: Array<ColumnChange>; breaks: Array<Break>; downstream: Lineage; blockers: Blockers }
  type ImportStatus = "COMPLETE" | "PARTIAL" | "UNCHANGED" | "SKIPPED" | "FAILED";
  interface IngestReport { revision: number; files: Array<FileReport> }
  interface Integration { multiFlow: MultiFlow; requirement: string; reusedSteps: number; addedSteps: number; alternatives: Array<Alternative> }
  interface InventoryItem { flow: string; format: Format; isTest: boolean; grade: ComplexityGrade; score: number; steps: number; opaqueSteps: number; reads: number; writes: number; callers: number; wave: number | null }
  interface InventoryItemConnection { totalCount: number; nodes: Array<InventoryItem>; pageInfo: PageInfo }
  interface JobCall { job: string; callee: string; conditions: Array<string> }
  interface Layout { width: number; height: number; nodes: Array<LayoutBox>; edges: Array<LayoutRoute> }
  interface LayoutBox { x: number; y: number; width: number; height: number }
  interface LayoutRoute { points: Array<Array<number>>; label: LayoutBox | null }
  type Lifter = "OPERATOR" | "SETTINGS";
  type LifterAspect = "VENDOR_TYPE" | "MODE" | "DATASETS" | "CALLEE" | "COLUMNS" | "FUNCTIONS" | "EXPRESSIONS" | "EXPRESSIONS_WITHOUT_CONSTANTS" | "SETTINGS";
  interface LifterRule { kind: StepKind | null; vendorType: string | null; label: string | null; compare: Array<LifterAspect>; settings: Array<string> }
  interface Lineage { datasets: Array<Dataset>; flows: Array<Flow>; columnEdges: Array<ColumnEdge>; truncated: boolean }
  interface LineageNode { dataset: Dataset; readerCount: number; writerCount: number; hops: Array<Lineage> }
  interface LineagePath { hops: Array<ColumnEdge>; truncated: boolean }
  type LineageTransformation = "IDENTITY" | "TRANSFORMATION" | "AGGREGATION" | "JOIN" | "GROUP_BY" | "FILTER" | "SORT" | "WINDOW" | "CONDITIONAL";
  interface LooseLink { from: ScheduledTask; to: ScheduledTask }
  interface MappingExport { files: Array<MappingFile>; refusals: Array<MappingRefusal>; notes: Array<string> }
  interface MappingFile { path: string; text: string; flow: string; isSubflow: boolean }
  interface MappingRefusal { flow: string; subflow: string; step: string | null; reason: string }
  interface MeasuredDataset { dataset: Dataset; rows: number }
  interface MeasuredDatasetConnection { totalCount: number; nodes: Array<MeasuredDataset>; pageInfo: PageInfo }
  interface MeasuredFlow { flow: Flow; version: number; runs: number }
  interface MeasuredFlowConnection { totalCount: number; nodes: Array<MeasuredFlow>; pageInfo: PageInfo }
  interface MergeFinding { flows: Array<string>; sharedSteps: number; savedSteps: number; savedTimeShare: number; counted: boolean; sources: Array<string>; obstacles: Array<string> }
  interface MergeFindingConnection { totalCount: number; nodes: Array<MergeFinding>; pageInfo: PageInfo }
  interface MergeObstacle { kind: MergeObstacleKind; message: string }
  type MergeObstacleKind = "CONFLICT" | "FLOW_BETWEEN" | "OPPOSITE_BRANCHES";
  type MissingKind = "FLOW" | "VARIABLE" | "DATASET";
  interface MissingPart { kind: MissingPartKind; name: string; flows: Array<string>; tests: number; writtenAs: string | null }
  interface MissingPartConnection { totalCount: number; nodes: Array<MissingPart>; pageInfo: PageInfo }
  type MissingPartKind = "FLOW" | "WRITER" | "VARIABLE" | "SOURCE";
  interface MissingReference { kind: MissingKind; name: string; namespace: string | null; referredBy: Array<Flow>; referrerCount: number }
  interface MissingReferenceConnection { totalCount: number; nodes: Array<MissingReference>; pageInfo: PageInfo }
  interface MultiFlow { name: string; version: number | null; revision: number | null; objective: Objective; cost: number; picks: Array<Pick>; requirementCount: number; requirements: Array<Flow>; steps: Array<Step>; edges: Array<Edge>; estimate: Estimate; savings: SavingConnection; conflicts: Array<Conflict>; sql: string | null; dbt: DbtProject | null; json: string | null; xlm: string | null; bpmn: Bpmn | null }
  interface Mutation { ingest: IngestReport; removeFlow: Event; removeFiles: Event; setDatasetStatistics: Array<DatasetStatistics>; tagFlow: Flow; setLifter: NamedLifter; removeLifter: Event; integrateRequirement: Integration; removeRequirement: MultiFlow; setObjective: MultiFlow; setIdentity: Event | null; applyRefactoring: Refactoring; undoRefactoring: Event; setDictionaryEntries: Array<DictionaryEntry>; removeDictionaryEntry: Event; restoreDictionaryEntry: Event; recordStatistics: StatisticsReceipt; importStatistics: StatisticsReceipt; setStatisticsSettings: StatisticsSettings; adoptProposal: Flow; undoOptimization: Flow; setReoptimization: ReoptimizationSettings; watchAdvice: Flow; setReportSettings: Event | null; forgetUnreadFiles: number; createToken: NewToken; revokeToken: Token; rebuild: Event | null; purgeFlow: Purge }
  interface NamedLifter { name: string; base: Lifter; rules: Array<LifterRule> }
  interface NewToken { token: Token; secret: string }
  interface NextStep { label: string; context: Array<string>; support: number; contextSupport: number; confidence: number; exampleFlow: Flow; exampleStep: Step }
  interface NodeMatch { here: string; there: string }
  type Objective = "FEWEST_STEPS" | "RUN_TIME";
  interface Occurrence { flow: Flow; steps: Array<Step> }
  interface OpenEnd { step: Step; nextSteps: Array<NextStep> }
  interface OptimalityCondition { technique: Technique; text: string; left: number; right: number; holds: boolean; implied: boolean }
  interface Optimization { seconds: number; optimizedSeconds: number; usesDefaults: boolean; exact: boolean; notes: Array<string>; proposals: Array<OptimizationProposal>; best: OptimizationProposal | null; adopted: Adoption | null; conditions: Array<OptimalityCondition>; conditionCount: number; events: ReoptimizationConnection }
  interface OptimizationProposal { id: string; technique: Technique; reason: string; secondsBefore: number; secondsAfter: number; usesDefaults: boolean; steps: Array<string>; flow: Flow; diff: FlowDiff }
  interface PageInfo { hasNextPage: boolean; endCursor: string | null }
  interface ParentRun { id: string; jobNamespace: string; jobName: string }
  interface PathCost { port: string; share: number; measured: boolean; secondsPerRow: number | null }
  interface Pattern { id: string; labels: Array<string>; edges: Array<PatternEdge>; support: number; flowCount: number; score: number; occurrences: Array<Occurrence> }
  interface PatternConnection { totalCount: number; nodes: Array<Pattern>; pageInfo: PageInfo; truncated: boolean; completeFromSupport: number | null; completeUpToSteps: number | null; advice: string | null; unfinishedFlows: Array<Flow>; unfinishedFlowCount: number }
  type PatternDrawing = "SUB_PROCESS" | "NOTE";
  interface PatternEdge { from: number; to: number; label: string }
  interface PatternHolder { flow: Flow; count: number }
  interface PatternHolderConnection { totalCount: number; nodes: Array<PatternHolder>; pageInfo: PageInfo; truncated: boolean }
  interface PatternMatch { id: string; pattern: string; title: string; label: string; steps: Array<Step>; chosen: boolean; parent: string | null; overlaps: Array<string>; drawnAs: PatternDrawing | null }
  interface Pick { requirement: string; alternative: string }
  interface Pipeline { applies: boolean; reason: string | null; basis: AdviceBasis; notes: Array<string>; doubts: Array<AdviceDoubt>; serialSeconds: number | null; seconds: number | null; throughput: number | null; stages: Array<PipelineStage>; operators: Array<PipelineOperator>; change: PipelineChange | null; simulation: SimulatedPipeline | null }
  interface PipelineChange { flushSeconds: number; changeSeconds: number; pays: boolean }
  interface PipelineOperator { kind: PipelineOperatorKind; name: string; steps: Array<Step>; seconds: number; inputs: Array<number>; tokenInputs: Array<number> }
  type PipelineOperatorKind = "STEPS" | "COPY" | "XOR" | "AND" | "SPLIT" | "UNION_ALL";
  interface PipelineStage { steps: Array<Step>; operators: Array<number>; seconds: number; bottleneck: boolean }
  interface PlannedExtraction { candidate: RefactoringCandidate; occurrences: RefactoringOccurrenceConnection; saving: number }
  interface PlannedExtractionConnection { totalCount: number; nodes: Array<PlannedExtraction>; pageInfo: PageInfo }
  interface PotentialSaving { saving: number; potentialMaintenanceSize: number; patternCount: number; truncated: boolean }
  interface PreviewedCaller { before: Flow; after: Flow; diff: FlowDiff; arguments: Array<Array<SubflowArgument>> }
  interface PreviewedCallerConnection { totalCount: number; nodes: Array<PreviewedCaller>; pageInfo: PageInfo }
  interface Progress { revision: number; flows: number; write: WriteProgress | null; views: Array<ViewProgress> }
  interface Purge { event: Event | null; erasedVersions: Array<number>; keptVersions: Array<number>; sharedWith: Array<string> }
  interface Query { revision: number; progress: Progress; revisionAt: number; flow: Flow | null; flows: FlowConnection; drift: DriftConnection; file: File | null; files: FileConnection; draft: FileReport; mappingExport: MappingExport; search: Array<SearchHit>; datasetStatistics: DatasetStatisticsConnection; patterns: PatternConnection; lifters: Array<NamedLifter>; multiFlow: MultiFlow | null; multiFlowNames: Array<string>; event: Event | null; history: EventConnection; lineage: Lineage | null; lineageNode: LineageNode | null; lineagePath: LineagePath | null; sourceToTarget: string; dropImpact: Impact | null; draftImpact: Impact; datasets: DatasetUseConnection; unread: UnreadConnection; variables: VariableUseConnection; missing: MissingReferenceConnection; identity: Identity; aliasSuggestions: AliasSuggestions; duplicateClusters: DuplicateClusterConnection; similarPairs: SimilarPairConnection; templates: TemplateConnection; comparison: Comparison; refactoringCandidates: RefactoringCandidateConnection; refactoringCandidate: RefactoringCandidate | null; refactoringPlan: RefactoringPlan; refactoringPreview: RefactoringPreview; refactorings: RefactoringConnection; refactoring: Refactoring | null; dictionary: Dictionary; flowsWithPattern: PatternHolderConnection; measuredFlows: MeasuredFlowConnection; measuredDatasets: MeasuredDatasetConnection; statisticsSettings: StatisticsSettings; reoptimizations: ReoptimizationConnection; reoptimizationSettings: ReoptimizationSettings; estateSchedule: EstateSchedule; sharedPipelines: Array<ThreadShare>; findings: Findings; reportSettings: ReportSettings; layout: Layout; viewer: Viewer; tokens: Array<Token>; check: Array<string> }
  interface RefactoredFlow { standing: boolean; occurrenceCount: number; flow: Flow }
  interface RefactoredFlowConnection { totalCount: number; nodes: Array<RefactoredFlow>; pageInfo: PageInfo }
  interface Refactoring { name: string; revision: number; subflow: Flow; stepCount: number; saving: number; callers: RefactoredFlowConnection }
  interface RefactoringCandidate { id: string; stepCount: number; saving: number; additionalSaving: number; overParameterized: boolean; parameters: Array<SubflowParameter>; occurrences: RefactoringOccurrenceConnection; exclusions: ExcludedOccurrenceConnection; variants: RefactoringCandidateConnection }
  interface RefactoringCandidateConnection { totalCount: number; nodes: Array<RefactoringCandidate>; pageInfo: PageInfo; truncated: boolean }
  interface RefactoringConnection { totalCount: number; nodes: Array<Refactoring>; pageInfo: PageInfo }
  interface RefactoringFinding { steps: Array<string>; saving: number; parameters: number; places: Array<FindingPlace> }
  interface RefactoringFindingConnection { totalCount: number; nodes: Array<RefactoringFinding>; pageInfo: PageInfo }
  interface RefactoringOccurrence { number: number; flow: Flow; steps: Array<Step>; arguments: Array<SubflowArgument> }
  interface RefactoringOccurrenceConnection { totalCount: number; nodes: Array<RefactoringOccurrence>; pageInfo: PageInfo }
  interface RefactoringPlan { maintenanceSize: number; saving: number; plannedMaintenanceSize: number; truncated: boolean; extractions: PlannedExtractionConnection; potential: PotentialSaving }
  interface RefactoringPreview { id: string; subflow: Flow; stepCount: number; saving: number; parameters: Array<SubflowParameter>; callers: PreviewedCallerConnection }
  interface Reoptimization { number: number; flow: string; version: number; at: string; trigger: ReoptimizationTrigger; conditions: Array<OptimalityCondition>; searched: number; kept: number; changed: boolean; secondsBefore: number; secondsAfter: number; plan: Array<string> }
  interface ReoptimizationConnection { totalCount: number; nodes: Array<Reoptimization>; pageInfo: PageInfo }
  interface ReoptimizationSettings { trigger: ReoptimizationTrigger; periodSeconds: number; minimumAgeSeconds: number; margin: number; patience: number }
  type ReoptimizationTrigger = "ON_DEMAND" | "PERIODIC" | "OFF";
  interface RepeatFinding { kind: RepeatKind; isTest: boolean; text: string; characters: number; identical: boolean; places: Array<FindingPlace> }
  interface RepeatFindingConnection { totalCount: number; nodes: Array<RepeatFinding>; pageInfo: PageInfo }
  type RepeatKind = "SCRIPT" | "EXPRESSION";
  interface ReportSettings { exclude: Array<string>; tests: Array<string> | null; entryPoints: Array<string>; readOutside: Array<string> | null; writtenOutside: Array<string> }
  interface RetirementFinding { flow: string; verdict: RetirementVerdict; certain: boolean; steps: number; evidence: Array<string>; doubts: Array<string> }
  interface RetirementFindingConnection { totalCount: number; nodes: Array<RetirementFinding>; pageInfo: PageInfo }
  type RetirementVerdict = "UNREACHABLE" | "DISABLED" | "NEEDED" | "DISABLED_STEPS";
  type Rewrite = "SWAP" | "DISTRIBUTE" | "FACTORIZE" | "MERGE" | "SPLIT" | "REASSOCIATE" | "FULL_MATCH" | "PARTIAL_MATCH" | "ROLL_UP" | "DECORRELATE";
  type Role = "READER" | "WRITER" | "ADMIN";
  interface RowQuery { place: FindingPlace; parameters: Array<string>; perRow: boolean; datasets: Array<string> }
  interface RowQueryConnection { totalCount: number; nodes: Array<RowQuery>; pageInfo: PageInfo }
  interface Run { id: string; state: RunState; startedAt: string | null; endedAt: string | null; parent: ParentRun | null; inputs: Array<RunDataset>; outputs: Array<RunDataset>; facets: Array<Facet>; jobFacets: Array<Facet> }
  interface RunConnection { totalCount: number; nodes: Array<Run>; pageInfo: PageInfo }
  interface RunDataset { dataset: Dataset; rows: number | null; bytes: number | null; files: number | null; facets: Array<Facet> }
  type RunState = "RUNNING" | "COMPLETED" | "ABORTED" | "FAILED" | "UNKNOWN";
  interface Saving { flows: Array<Flow>; sharedSteps: number; sharedSources: Array<Dataset>; separateSteps: number; savedSteps: number; separateSeconds: number; savedSeconds: number; assumed: Array<Dataset>; partial: boolean; obstacles: Array<MergeObstacle> }
  interface SavingConnection { totalCount: number; nodes: Array<Saving>; pageInfo: PageInfo }
  type SavingOrder = "RUN_TIME" | "STEPS";
  interface Schedule { basis: AdviceBasis; certain: boolean; parallel: boolean; truncated: boolean; notes: Array<string>; serialSeconds: number; seconds: number; worstSeconds: number; longestPathSeconds: number; reorderedSeconds: number | null; looseLinks: Array<LooseLink>; outline: Array<string>; tasks: Array<ScheduledTask>; loops: Array<ScheduledLoop>; simulation: SimulatedRuns }
  interface ScheduledJob { flow: Flow; wave: number; core: number; start: number; end: number; measured: boolean; critical: boolean; doubts: Array<AdviceDoubt>; waitsFor: Array<AdviceLink> }
  interface ScheduledJobConnection { totalCount: number; nodes: Array<ScheduledJob>; pageInfo: PageInfo }
  interface ScheduledLoop { name: string; tasks: Array<number>; rounds: number; assumed: boolean; independent: boolean; reason: string | null; lanes: number; serialSeconds: number; seconds: number }
  interface ScheduledTask { name: string; steps: Array<Step>; lane: number; start: number; end: number; measured: boolean; conditions: Array<string>; doubts: Array<AdviceDoubt>; waitsFor: Array<AdviceLink> }
  interface SearchHit { flow: Flow; score: number; snippet: string }
  type Severity = "NOTE" | "WARNING" | "ERROR";
  interface SimilarFlows { nodes: Array<Comparison>; truncated: boolean }
  interface SimilarPair { here: Flow; there: Flow; similarity: number; comparison: Comparison }
  interface SimilarPairConnection { nodes: Array<SimilarPair>; pageInfo: PageInfo; truncated: boolean }
  interface SimulatedBatches { simulated: boolean; messages: number; batches: number; meanBatchSize: number; meanLatencySeconds: number; maxLatencySeconds: number; lateShare: number; longestQueue: number; mostOvertaken: number; outOfOrder: number; truncated: boolean }
  interface SimulatedPipeline { simulated: boolean; messages: number; seconds: number; throughput: number | null; meanLatencySeconds: number; longestQueue: number; outOfOrder: number; truncated: boolean }
  interface SimulatedRuns { simulated: boolean; runs: number; meanSeconds: number; p95Seconds: number; maxSeconds: number; utilization: number; brokenDependencies: number; truncated: boolean }
  interface StatisticsReceipt { recorded: number; repeated: number; rejected: number; runs: number; problems: Array<StatisticsRemark>; warnings: Array<StatisticsRemark> }
  interface StatisticsRemark { place: string; message: string }
  interface StatisticsSettings { method: AggregationMethod; alpha: number; windowRuns: number; windowSeconds: number | null; aging: number; engine: CostEngine; threadStartSeconds: number }
  interface Step { id: string; name: string; kind: StepKind; origin: string | null; vendorType: string | null; meaning: string; line: number | null; disabled: boolean; usedBy: Array<string>; shareCount: number }
  interface StepChange { kind: StepChangeKind; before: Step | null; after: Step | null }
  type StepChangeKind = "ADDED" | "REMOVED" | "CHANGED" | "RENAMED";
  interface StepCost { step: Step; rowsIn: Array<number>; rowsOut: number; selectivity: number | null; seconds: number; wholeSeconds: number; waitSeconds: number | null; share: number; frequency: number; rounds: number | null; rowsBasis: CostBasis; timeBasis: CostBasis; critical: boolean; partial: boolean; runs: number; paths: Array<PathCost> }
  interface StepEstimate { step: Step; rows: number; seconds: number; partial: boolean }
  interface StepEstimateConnection { totalCount: number; nodes: Array<StepEstimate>; pageInfo: PageInfo }
  type StepKind = "SOURCE" | "TARGET" | "FILTER" | "DERIVE" | "PROJECT" | "JOIN" | "LOOKUP" | "AGGREGATE" | "WINDOW" | "DISTINCT" | "SORT" | "LIMIT" | "UNION" | "ROUTER" | "CALL" | "PASS" | "OPAQUE";
  interface StepPlace { name: string; line: number | null }
  interface StepShares { total: number; retired: number; copies: number; refactored: number; merged: number }
  type Storage = "TABLE" | "FILE";
  interface SubflowArgument { parameter: string; value: string }
  type SubflowFit = "REPLACES" | "COMPLETES" | "FOLLOWS";
  interface SubflowParameter { name: string; kind: SubflowParameterKind }
  type SubflowParameterKind = "VALUE" | "DATASET" | "CONNECTION" | "FIELD";
  interface SubflowSuggestion { subflow: Flow; fit: SubflowFit; steps: Array<Step>; arguments: Array<SuggestedArgument>; inputs: Array<ColumnMatch>; renames: Array<ColumnMatch>; callerCount: number; certain: boolean; reason: string }
  interface Subscription { events: Event; progress: Progress }
  interface SuggestedArgument { name: string; value: string | null; example: string | null }
  interface Suggestions { subflows: Array<SubflowSuggestion>; openEnds: Array<OpenEnd>; hasMore: boolean; truncated: boolean }
  interface TargetColumn { column: Column; certain: boolean }
  type TaskGrain = "STEPS" | "STATEMENTS";
  type Technique = "EARLY_SELECTION" | "FILTER_ORDER" | "EARLY_PROJECTION" | "JOIN_ORDER" | "EARLY_GROUP_BY" | "SWITCH_ORDER" | "SWITCH_MERGE" | "SORT_VARIANT" | "VECTORIZATION" | "BATCHING";
  interface Template { folder: string; example: Flow; steps: Array<ComparedStep>; flows: FlowConnection }
  interface TemplateConnection { totalCount: number; nodes: Array<Template>; pageInfo: PageInfo }
  interface TemplateFinding { folder: string; flows: Array<string>; steps: Array<string>; sharedCalls: Array<string> }
  interface TemplateFindingConnection { totalCount: number; nodes: Array<TemplateFinding>; pageInfo: PageInfo }
  interface ThreadShare { flow: Flow; load: number; quota: number; threads: number; overloaded: boolean; pipeline: Pipeline }
  interface Token { name: string; role: Role; createdAt: string; revokedAt: string | null }
  type TrendDirection = "RISING" | "FALLING" | "STEADY";
  interface TrendPoint { run: string; at: string; seconds: number | null; rows: number | null }
  interface TwinFinding { job: string; flows: Array<string>; datasets: Array<string> }
  interface TwinFindingConnection { totalCount: number; nodes: Array<TwinFinding>; pageInfo: PageInfo }
  interface Unread { dataset: Dataset; columns: Array<string>; unused: boolean; blockers: Blockers; writers: Array<Flow> }
  interface UnreadConnection { totalCount: number; nodes: Array<Unread>; pageInfo: PageInfo }
  interface VariableFinding { names: Array<string>; setters: Array<string>; readers: Array<string> }
  interface VariableFindingConnection { totalCount: number; nodes: Array<VariableFinding>; pageInfo: PageInfo }
  interface VariableRule { name: string; value: string | null; prefix: string }
  interface VariableUse { name: string; namespace: string; setters: Array<Flow>; suppliers: Array<Flow>; readers: Array<Flow> }
  interface VariableUseConnection { totalCount: number; nodes: Array<VariableUse>; pageInfo: PageInfo }
  interface ViewProgress { name: string; revision: number; lag: number }
  interface Viewer { name: string | null; role: Role }
  interface WavePlace { wave: number; flow: string; cycle: number | null; after: string | null; through: string | null }
  interface WavePlaceConnection { totalCount: number; nodes: Array<WavePlace>; pageInfo: PageInfo }
  type WriteMode = "APPEND" | "REPLACE" | "UPSERT" | "UPDATE" | "DELETE";
  interface WriteProgress { stage: WriteStage; filesRead: number; files: number }
  type WriteStage = "PLANNING" | "STORING";
  interface WritingStep { step: StepPlace; mode: WriteMode | null; conditions: Array<string> }
}
