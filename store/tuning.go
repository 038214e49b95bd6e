package store

// counterShardCount is the number of task_counters rows per task, which reduces contention between workers. It must
// never be increased, because existing tasks have no rows for the additional shards.
const counterShardCount = 16

// sessionPlannerSettings configures each new connection. Without enable_seqscan = off, a plan that was cached while a
// table was small would still use a sequential scan after the table has grown.
var sessionPlannerSettings = map[string]string{
	"random_page_cost":          "1.1",
	"jit":                       "off",
	"default_statistics_target": "10",
	"enable_seqscan":            "off",
}

// Overrides of the query planner. A table can grow from zero to millions of rows between two runs of ANALYZE, and the
// statistics contain no row of a new task, so the planner underestimates row counts by orders of magnitude.
const (
	// indexPlanSettingsSQL makes the planner prefer index scans and hash aggregation until the transaction ends.
	// Otherwise the query for one page would read and sort all instances of a new task.
	indexPlanSettingsSQL = `
		SELECT set_config('enable_sort', 'off', true), set_config('enable_seqscan', 'off', true),
			set_config('enable_bitmapscan', 'off', true), set_config('work_mem', '64MB', true)`

	// mergePlanSettingsSQL joins tables by scanning their primary keys in order. It also lets each parallel worker run
	// whole branches of a UNION ALL: with a parallel index scan, every worker would repeat the other side of the join.
	mergePlanSettingsSQL = indexPlanSettingsSQL + `,
			set_config('enable_nestloop', 'off', true), set_config('enable_hashjoin', 'off', true),
			set_config('parallel_setup_cost', '0', true), set_config('min_parallel_index_scan_size', '1TB', true),
			set_config('parallel_tuple_cost', '0', true)`

	// hashPlanSettingsSQL allows a nested loop only for a LATERAL subquery. A parallel hash table could exceed the
	// shared memory of a container.
	hashPlanSettingsSQL = indexPlanSettingsSQL + `,
			set_config('enable_nestloop', 'off', true), set_config('max_parallel_workers_per_gather', '0', true)`

	// optimizationFence ends a subquery that must not be merged into its parent query. A LATERAL subquery then
	// remains one index lookup per outer row.
	optimizationFence = ` OFFSET 0`
)

// buildOrderedEqualitySQL returns the condition that column equals value, for a query that is ordered by column.
// With "=", the planner removes column from the ORDER BY, and may then choose the primary key instead of the partial
// index that contains column.
func buildOrderedEqualitySQL(column, value string) string {
	return column + ` BETWEEN ` + value + ` AND ` + value
}
