-- +goose Up

-- Saving a diagnosis adds a second entry to this index for each row. With free space for that entry, no page is split
-- or scanned for dead entries.
ALTER INDEX checkup.instances_pkey SET (fillfactor = 45);

-- Each state change of a job writes every index of river_job. No query filters by kind, and
-- river_job_prioritized_fetching_index also finds the finished jobs that River deletes.
DROP INDEX checkup.river_job_kind, checkup.river_job_state_and_finalized_at_index;
