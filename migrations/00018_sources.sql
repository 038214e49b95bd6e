-- +goose Up

CREATE TABLE checkup.sources (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name          text COLLATE "C" NOT NULL UNIQUE,
    agent         text COLLATE "C" NOT NULL,
    address       text NOT NULL,
    input_options jsonb NOT NULL DEFAULT '{}',
    write_back    boolean NOT NULL DEFAULT false,
    cursor        json,
    synced_until  timestamptz,
    last_sync_at  timestamptz,
    last_error    text NOT NULL DEFAULT '',
    created_at    timestamptz NOT NULL DEFAULT now()
);

COMMENT ON TABLE checkup.sources IS 'A location from which the conversations of an agent are imported repeatedly.';
COMMENT ON COLUMN checkup.sources.address IS
    'A product name, an object store URL, or an absolute path or glob. It contains no credentials.';
COMMENT ON COLUMN checkup.sources.write_back IS 'Whether verdicts are posted to the traces of the source.';
COMMENT ON COLUMN checkup.sources.cursor IS
    'The position after the last imported page, in the format of the kind of source. NULL before the first page.';
COMMENT ON COLUMN checkup.sources.synced_until IS 'The time up to which all data is imported. The lag is its age.';
COMMENT ON COLUMN checkup.sources.last_sync_at IS 'The end of the latest sync, successful or not.';
COMMENT ON COLUMN checkup.sources.last_error IS 'The error of the latest sync, or the empty string.';
