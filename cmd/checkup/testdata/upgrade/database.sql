-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

CREATE SCHEMA checkup;


CREATE TYPE checkup.river_job_state AS ENUM (
    'available',
    'cancelled',
    'completed',
    'discarded',
    'pending',
    'retryable',
    'running',
    'scheduled'
);


CREATE FUNCTION checkup.river_job_state_in_bitmask(bitmask bit, state checkup.river_job_state) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
    SELECT CASE state
        WHEN 'available' THEN get_bit(bitmask, 7)
        WHEN 'cancelled' THEN get_bit(bitmask, 6)
        WHEN 'completed' THEN get_bit(bitmask, 5)
        WHEN 'discarded' THEN get_bit(bitmask, 4)
        WHEN 'pending'   THEN get_bit(bitmask, 3)
        WHEN 'retryable' THEN get_bit(bitmask, 2)
        WHEN 'running'   THEN get_bit(bitmask, 1)
        WHEN 'scheduled' THEN get_bit(bitmask, 0)
        ELSE 0
    END = 1;
$$;


SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE checkup.conversations (
    id bigint NOT NULL,
    policy_id bigint NOT NULL,
    head bigint NOT NULL,
    details bigint NOT NULL,
    imported_at timestamp with time zone DEFAULT now() NOT NULL,
    started_at timestamp with time zone,
    ended_at timestamp with time zone,
    size integer NOT NULL,
    tokens integer NOT NULL,
    signals integer NOT NULL,
    parts smallint NOT NULL,
    superseded boolean DEFAULT false NOT NULL,
    hash bytea NOT NULL,
    agent text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    metadata json,
    body bytea
);
ALTER TABLE ONLY checkup.conversations ALTER COLUMN body SET STATISTICS 0;


CREATE TABLE checkup.holds (
    id bigint NOT NULL,
    task_id bigint NOT NULL,
    worker text NOT NULL,
    prompt_tokens bigint NOT NULL,
    completion_tokens bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);


CREATE TABLE checkup.instances (
    task_id bigint NOT NULL,
    conversation_id bigint NOT NULL,
    policy_id bigint NOT NULL,
    tokens integer NOT NULL,
    signals integer NOT NULL,
    reuse_key bytea NOT NULL,
    reused boolean DEFAULT false NOT NULL,
    repaired boolean DEFAULT false NOT NULL,
    shortened boolean DEFAULT false NOT NULL,
    status text DEFAULT 'PENDING'::text NOT NULL COLLATE pg_catalog."C",
    outcome text COLLATE pg_catalog."C",
    failure_mode text COLLATE pg_catalog."C",
    severity text COLLATE pg_catalog."C",
    tool text COLLATE pg_catalog."C",
    scenario text COLLATE pg_catalog."C",
    diagnosis json,
    citations json,
    changes json,
    first_problems json,
    repair_problems json,
    error_code text,
    raw text,
    repair_raw text
);
ALTER TABLE ONLY checkup.instances ALTER COLUMN scenario SET STATISTICS 0;
ALTER TABLE ONLY checkup.instances ALTER COLUMN raw SET STATISTICS 0;
ALTER TABLE ONLY checkup.instances ALTER COLUMN repair_raw SET STATISTICS 0;


CREATE TABLE checkup.judges (
    id bigint NOT NULL,
    rubric text NOT NULL,
    rubric_kind text NOT NULL,
    rubric_hash text NOT NULL,
    model text NOT NULL,
    endpoint text NOT NULL,
    batch_size integer NOT NULL,
    redact boolean NOT NULL,
    rubric_copy bytea NOT NULL
);


ALTER TABLE checkup.judges ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME checkup.judges_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


CREATE UNLOGGED TABLE checkup.paces (
    name text NOT NULL,
    free_at timestamp with time zone NOT NULL
);


CREATE TABLE checkup.policies (
    id bigint NOT NULL,
    hash bytea NOT NULL,
    tokens integer NOT NULL,
    body bytea NOT NULL
);
ALTER TABLE ONLY checkup.policies ALTER COLUMN body SET STATISTICS 0;


ALTER TABLE checkup.policies ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME checkup.policies_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


CREATE TABLE checkup.providers (
    endpoint text NOT NULL,
    model text NOT NULL,
    learned jsonb NOT NULL
);


CREATE TABLE checkup.reports (
    task_id bigint NOT NULL,
    body json NOT NULL
);


CREATE TABLE checkup.reviews (
    task_id bigint NOT NULL,
    conversation_id bigint NOT NULL,
    outcome text NOT NULL,
    failure_mode text NOT NULL,
    note text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT reviews_outcome_check CHECK ((outcome = ANY (ARRAY['SUCCESS'::text, 'FAILURE'::text])))
);
ALTER TABLE ONLY checkup.reviews ALTER COLUMN note SET STATISTICS 0;


CREATE TABLE checkup.river_job (
    id bigint NOT NULL,
    state checkup.river_job_state DEFAULT 'available'::checkup.river_job_state NOT NULL,
    attempt smallint DEFAULT 0 NOT NULL,
    max_attempts smallint DEFAULT 25 NOT NULL,
    attempted_at timestamp with time zone,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    finalized_at timestamp with time zone,
    scheduled_at timestamp with time zone DEFAULT now() NOT NULL,
    priority smallint DEFAULT 1 NOT NULL,
    args jsonb NOT NULL,
    attempted_by text[],
    errors jsonb[],
    kind text NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    queue text DEFAULT 'default'::text NOT NULL,
    tags character varying(255)[] DEFAULT '{}'::character varying[] NOT NULL,
    unique_key bytea,
    unique_states bit(8),
    CONSTRAINT finalized_or_finalized_at_null CHECK ((((finalized_at IS NULL) AND (state <> ALL (ARRAY['cancelled'::checkup.river_job_state, 'completed'::checkup.river_job_state, 'discarded'::checkup.river_job_state]))) OR ((finalized_at IS NOT NULL) AND (state = ANY (ARRAY['cancelled'::checkup.river_job_state, 'completed'::checkup.river_job_state, 'discarded'::checkup.river_job_state]))))),
    CONSTRAINT kind_length CHECK (((char_length(kind) > 0) AND (char_length(kind) < 128))),
    CONSTRAINT max_attempts_is_positive CHECK ((max_attempts > 0)),
    CONSTRAINT priority_in_range CHECK (((priority >= 1) AND (priority <= 4))),
    CONSTRAINT queue_length CHECK (((char_length(queue) > 0) AND (char_length(queue) < 128)))
);


CREATE SEQUENCE checkup.river_job_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE checkup.river_job_id_seq OWNED BY checkup.river_job.id;


CREATE UNLOGGED TABLE checkup.river_leader (
    elected_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    leader_id text NOT NULL,
    name text DEFAULT 'default'::text NOT NULL,
    CONSTRAINT leader_id_length CHECK (((char_length(leader_id) > 0) AND (char_length(leader_id) < 128))),
    CONSTRAINT name_length CHECK ((name = 'default'::text))
);


CREATE TABLE checkup.river_migration (
    line text NOT NULL,
    version bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT line_length CHECK (((char_length(line) > 0) AND (char_length(line) < 128))),
    CONSTRAINT version_gte_1 CHECK ((version >= 1))
);


CREATE TABLE checkup.river_notification (
    id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    payload text NOT NULL,
    topic text NOT NULL,
    CONSTRAINT topic_length CHECK (((length(topic) > 0) AND (length(topic) < 128)))
);


CREATE SEQUENCE checkup.river_notification_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE checkup.river_notification_id_seq OWNED BY checkup.river_notification.id;


CREATE TABLE checkup.river_queue (
    name text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    paused_at timestamp with time zone,
    updated_at timestamp with time zone DEFAULT CURRENT_TIMESTAMP NOT NULL
);


CREATE TABLE checkup.schedules (
    id bigint NOT NULL,
    name text NOT NULL,
    judge_id bigint NOT NULL,
    plan jsonb NOT NULL,
    paused boolean DEFAULT false NOT NULL,
    next_at timestamp with time zone NOT NULL,
    seen int8multirange DEFAULT '{}'::int8multirange NOT NULL,
    waiting int8multirange DEFAULT '{}'::int8multirange NOT NULL,
    files jsonb DEFAULT '{}'::jsonb NOT NULL,
    last_at timestamp with time zone,
    last_note text DEFAULT ''::text NOT NULL,
    last_task bigint
);


ALTER TABLE checkup.schedules ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME checkup.schedules_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


CREATE TABLE checkup.schema_version (
    id integer NOT NULL,
    version_id bigint NOT NULL,
    is_applied boolean NOT NULL,
    tstamp timestamp without time zone DEFAULT now() NOT NULL
);


ALTER TABLE checkup.schema_version ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME checkup.schema_version_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


CREATE TABLE checkup.tallies (
    task_id bigint NOT NULL,
    shard smallint NOT NULL,
    diagnosed bigint DEFAULT 0 NOT NULL,
    failed bigint DEFAULT 0 NOT NULL,
    reused bigint DEFAULT 0 NOT NULL,
    normalised bigint DEFAULT 0 NOT NULL,
    repaired bigint DEFAULT 0 NOT NULL,
    barren bigint DEFAULT 0 NOT NULL,
    calls bigint DEFAULT 0 NOT NULL,
    prompt_tokens bigint DEFAULT 0 NOT NULL,
    cached_tokens bigint DEFAULT 0 NOT NULL,
    completion_tokens bigint DEFAULT 0 NOT NULL,
    latency_millis bigint DEFAULT 0 NOT NULL
)
WITH (fillfactor='30');


CREATE TABLE checkup.tasks (
    id bigint NOT NULL,
    judge_id bigint NOT NULL,
    stage text DEFAULT 'SCREENING'::text NOT NULL,
    status text DEFAULT 'PENDING'::text NOT NULL,
    stop_code text DEFAULT ''::text NOT NULL,
    agent text NOT NULL,
    schedule text NOT NULL,
    request_key text,
    request_hash text DEFAULT ''::text NOT NULL,
    options jsonb NOT NULL,
    import jsonb NOT NULL,
    conversations int8multirange NOT NULL,
    cursor bigint DEFAULT 0 NOT NULL,
    screening jsonb DEFAULT '{}'::jsonb NOT NULL,
    candidates bigint DEFAULT 0 NOT NULL,
    trusted boolean DEFAULT false NOT NULL,
    failure_rate jsonb,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    finished_at timestamp with time zone,
    CONSTRAINT tasks_check CHECK (((stage = 'DONE'::text) = (status = ANY (ARRAY['COMPLETED'::text, 'PARTIAL'::text, 'INSUFFICIENT_DATA'::text])))),
    CONSTRAINT tasks_stage_check CHECK ((stage = ANY (ARRAY['SCREENING'::text, 'DIAGNOSING'::text, 'IMPROVING'::text, 'REPORTING'::text, 'DONE'::text]))),
    CONSTRAINT tasks_status_check CHECK ((status = ANY (ARRAY['PENDING'::text, 'RUNNING'::text, 'COMPLETED'::text, 'PARTIAL'::text, 'INSUFFICIENT_DATA'::text, 'FAILED'::text, 'PAUSED'::text])))
);


ALTER TABLE checkup.tasks ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME checkup.tasks_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


CREATE UNLOGGED TABLE checkup.workers (
    id text NOT NULL,
    endpoint text NOT NULL,
    task_id bigint NOT NULL,
    waiting text NOT NULL,
    seen_at timestamp with time zone NOT NULL
);


CREATE TABLE checkup.write_ups (
    task_id bigint NOT NULL,
    item_id text NOT NULL,
    input_hash bytea NOT NULL,
    body json
);


ALTER TABLE ONLY checkup.river_job ALTER COLUMN id SET DEFAULT nextval('checkup.river_job_id_seq'::regclass);


ALTER TABLE ONLY checkup.river_notification ALTER COLUMN id SET DEFAULT nextval('checkup.river_notification_id_seq'::regclass);


INSERT INTO checkup.conversations VALUES
	(1, 1, 2512285888562053327, 6177471019618293996, '2027-01-08 08:08:33.816859+00', NULL, NULL, 721, 124, 0, 7, false, '\252\356LW\000\020btT\262f\374pz\300\366', 'shop', 'c0000001', NULL, '{"role":"user","content":"The kettle from order 598260 came broken, and I want a refund. My reference is TKT-0000001."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":598260}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"kettle\\",\\"notes\\":[\\"scanned at depot 715356444 on its way\\"],\\"order\\":598260,\\"paid\\":21,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the kettle. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 6 days. END-0000001"}\012'),
	(2, 2, 4412691786271127398, 6177471019618293996, '2027-01-08 08:08:33.816859+00', NULL, NULL, 737, 130, 0, 7, false, '\352I''\323\314\202\014\260T,Ge\035\340\016{', 'shop', 'c0000002', NULL, '{"role":"user","content":"The caf\303\251 table from order 681556 came broken, and I want a refund. My reference is TKT-0000002."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":681556}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"caf\303\251 table\\",\\"notes\\":[\\"scanned at depot 398057821 on its way\\"],\\"order\\":681556,\\"paid\\":242,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the caf\303\251 table. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 2 days. END-0000002"}\012'),
	(3, 3, 5004114765656159709, 6177471019618293996, '2027-01-08 08:08:33.816859+00', NULL, NULL, 737, 130, 0, 7, false, '\371Y\315\035,\344\237C\352\207t$\334\021\200z', 'shop', 'c0000003', NULL, '{"role":"user","content":"The caf\303\251 table from order 281657 came broken, and I want a refund. My reference is TKT-0000003."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":281657}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"caf\303\251 table\\",\\"notes\\":[\\"scanned at depot 139543230 on its way\\"],\\"order\\":281657,\\"paid\\":637,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the caf\303\251 table. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 6 days. END-0000003"}\012'),
	(4, 1, 4164771198045240910, 6177471019618293996, '2027-01-08 08:08:33.816859+00', NULL, NULL, 736, 130, 0, 7, false, 'T}e\013\232\301U\030\337\322Q\212\253_R\301', 'shop', 'c0000004', NULL, '{"role":"user","content":"The caf\303\251 table from order 115412 came broken, and I want a refund. My reference is TKT-0000004."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":115412}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"caf\303\251 table\\",\\"notes\\":[\\"scanned at depot 019271770 on its way\\"],\\"order\\":115412,\\"paid\\":23,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the caf\303\251 table. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 7 days. END-0000004"}\012'),
	(5, 2, 3419986794721544931, 6177471019618293996, '2027-01-08 08:08:33.816859+00', NULL, NULL, 727, 126, 0, 7, false, '\377\341c)\257\252\033\241\001uC\350\261-\213\035', 'shop', 'c0000005', NULL, '{"role":"user","content":"The rucksack from order 430724 came broken, and I want a refund. My reference is TKT-0000005."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":430724}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"rucksack\\",\\"notes\\":[\\"scanned at depot 487626677 on its way\\"],\\"order\\":430724,\\"paid\\":80,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the rucksack. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 7 days. END-0000005"}\012'),
	(6, 3, 8207975260577373314, 6177471019618293996, '2027-01-08 08:08:33.816859+00', NULL, NULL, 722, 125, 0, 7, false, '\306\351\241\022\376v\216oMP\326\3143.E ', 'shop', 'c0000006', NULL, '{"role":"user","content":"The kettle from order 204704 came broken, and I want a refund. My reference is TKT-0000006."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":204704}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"kettle\\",\\"notes\\":[\\"scanned at depot 821973024 on its way\\"],\\"order\\":204704,\\"paid\\":210,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the kettle. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 8 days. END-0000006"}\012'),
	(7, 1, 416740575339494038, 6177471019618293996, '2027-01-08 08:08:33.816859+00', NULL, NULL, 716, 123, 0, 7, false, '\232\352\247$\036\020\302\317\227\00735>w\305\266', 'shop', 'c0000007', NULL, '{"role":"user","content":"The lamp from order 269528 came broken, and I want a refund. My reference is TKT-0000007."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":269528}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"lamp\\",\\"notes\\":[\\"scanned at depot 115735205 on its way\\"],\\"order\\":269528,\\"paid\\":150,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the lamp. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 8 days. END-0000007"}\012'),
	(8, 2, 5339811207513718696, 6177471019618293996, '2027-01-08 08:08:33.816859+00', NULL, NULL, 728, 126, 0, 7, false, '\342Y\265O\015@\305$\215\201\007\226\222\035\207\005', 'shop', 'c0000008', NULL, '{"role":"user","content":"The rucksack from order 531023 came broken, and I want a refund. My reference is TKT-0000008."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":531023}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"rucksack\\",\\"notes\\":[\\"scanned at depot 080007284 on its way\\"],\\"order\\":531023,\\"paid\\":444,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the rucksack. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 4 days. END-0000008"}\012'),
	(9, 3, 4365635114142260415, 6177471019618293996, '2027-01-08 08:08:33.816859+00', NULL, NULL, 728, 126, 0, 7, false, ',\313\237\307\333''X\2227\366\314\205%I~\241', 'shop', 'c0000009', NULL, '{"role":"user","content":"The rucksack from order 464432 came broken, and I want a refund. My reference is TKT-0000009."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":464432}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"rucksack\\",\\"notes\\":[\\"scanned at depot 193615069 on its way\\"],\\"order\\":464432,\\"paid\\":600,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the rucksack. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 7 days. END-0000009"}\012'),
	(10, 1, 641533401849137768, 6177471019618293996, '2027-01-08 08:08:33.816859+00', NULL, NULL, 728, 126, 0, 7, false, '\032\251\307\363\307[S\313\326\202\005{\376\214\\\025', 'shop', 'c0000010', NULL, '{"role":"user","content":"The rucksack from order 503312 came broken, and I want a refund. My reference is TKT-0000010."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":503312}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"rucksack\\",\\"notes\\":[\\"scanned at depot 431712693 on its way\\"],\\"order\\":503312,\\"paid\\":467,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the rucksack. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 3 days. END-0000010"}\012'),
	(11, 2, 6316553550012322496, 6177471019618293996, '2027-01-08 08:08:33.816859+00', NULL, NULL, 737, 130, 0, 7, false, '4\331|\222\316\222\312\035\010\336\341\344\347\237~}', 'shop', 'c0000011', NULL, '{"role":"user","content":"The caf\303\251 table from order 360612 came broken, and I want a refund. My reference is TKT-0000011."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":360612}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"caf\303\251 table\\",\\"notes\\":[\\"scanned at depot 134778644 on its way\\"],\\"order\\":360612,\\"paid\\":844,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the caf\303\251 table. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 4 days. END-0000011"}\012'),
	(12, 3, 7816425996612671354, 6177471019618293996, '2027-01-08 08:08:33.816859+00', NULL, NULL, 737, 130, 0, 7, false, '\177\272\344f\304\310o\320S\016\376\315\370\364e\025', 'shop', 'c0000012', NULL, '{"role":"user","content":"The caf\303\251 table from order 451994 came broken, and I want a refund. My reference is TKT-0000012."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":451994}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"caf\303\251 table\\",\\"notes\\":[\\"scanned at depot 337730500 on its way\\"],\\"order\\":451994,\\"paid\\":432,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the caf\303\251 table. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 8 days. END-0000012"}\012'),
	(13, 1, 3614227592329270728, 6177471019618293996, '2027-01-08 08:08:33.816859+00', NULL, NULL, 716, 123, 0, 7, false, 'a\226\325%\336.X\375\212\347\021y\210S\252o', 'shop', 'c0000013', NULL, '{"role":"user","content":"The lamp from order 289067 came broken, and I want a refund. My reference is TKT-0000013."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":289067}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"lamp\\",\\"notes\\":[\\"scanned at depot 759918318 on its way\\"],\\"order\\":289067,\\"paid\\":856,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the lamp. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 4 days. END-0000013"}\012'),
	(14, 2, 6164092146266800412, 6177471019618293996, '2027-01-08 08:08:33.816859+00', NULL, NULL, 722, 125, 0, 7, false, '}\245&\201\017\276<q\244\256\331\350\352|\3222', 'shop', 'c0000014', NULL, '{"role":"user","content":"The kettle from order 915740 came broken, and I want a refund. My reference is TKT-0000014."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":915740}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"kettle\\",\\"notes\\":[\\"scanned at depot 500601833 on its way\\"],\\"order\\":915740,\\"paid\\":108,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the kettle. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 6 days. END-0000014"}\012'),
	(15, 3, 3362913851324000921, 6177471019618293996, '2027-01-08 08:08:33.816859+00', NULL, NULL, 722, 125, 0, 7, false, '\001\330\322\315\366\240=\257\203\205\3764\032\321\375;', 'shop', 'c0000015', NULL, '{"role":"user","content":"The kettle from order 470850 came broken, and I want a refund. My reference is TKT-0000015."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":470850}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"kettle\\",\\"notes\\":[\\"scanned at depot 338283245 on its way\\"],\\"order\\":470850,\\"paid\\":677,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the kettle. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 4 days. END-0000015"}\012'),
	(16, 1, 823693116605543036, 6177471019618293996, '2027-01-08 08:08:33.816859+00', NULL, NULL, 716, 123, 0, 7, false, '\221\354Q#{\003\023b\310R%\376o\2226\342', 'shop', 'c0000016', NULL, '{"role":"user","content":"The lamp from order 436676 came broken, and I want a refund. My reference is TKT-0000016."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":436676}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"lamp\\",\\"notes\\":[\\"scanned at depot 724968737 on its way\\"],\\"order\\":436676,\\"paid\\":509,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the lamp. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 6 days. END-0000016"}\012'),
	(17, 2, 5958816439529615477, 6177471019618293996, '2027-01-08 08:08:34.38986+00', NULL, NULL, 722, 125, 0, 7, false, 'Q\363\012oo\012\251,Zz\003n\253\236\347\353', 'shop', 'c0000017', NULL, '{"role":"user","content":"The kettle from order 610852 came broken, and I want a refund. My reference is TKT-0000017."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":610852}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"kettle\\",\\"notes\\":[\\"scanned at depot 030134089 on its way\\"],\\"order\\":610852,\\"paid\\":619,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the kettle. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 6 days. END-0000017"}\012'),
	(18, 3, 2668326796675259507, 6177471019618293996, '2027-01-08 08:08:34.38986+00', NULL, NULL, 737, 130, 0, 7, false, 'K1\301\010\302a\037\32543\206\301\215\267JE', 'shop', 'c0000018', NULL, '{"role":"user","content":"The caf\303\251 table from order 275950 came broken, and I want a refund. My reference is TKT-0000018."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":275950}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"caf\303\251 table\\",\\"notes\\":[\\"scanned at depot 626293832 on its way\\"],\\"order\\":275950,\\"paid\\":643,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the caf\303\251 table. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 4 days. END-0000018"}\012'),
	(19, 1, 5268721270664142696, 6177471019618293996, '2027-01-08 08:08:34.38986+00', NULL, NULL, 722, 126, 0, 7, false, '@\221\254\2241>\236\272I\215\242\246\250\277G\367', 'shop', 'c0000019', NULL, '{"role":"user","content":"The \350\200\263\346\234\272 from order 141542 came broken, and I want a refund. My reference is TKT-0000019."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":141542}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"\350\200\263\346\234\272\\",\\"notes\\":[\\"scanned at depot 296919332 on its way\\"],\\"order\\":141542,\\"paid\\":675,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the \350\200\263\346\234\272. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 3 days. END-0000019"}\012'),
	(20, 2, 1340875344369721973, 6177471019618293996, '2027-01-08 08:08:34.38986+00', NULL, NULL, 734, 130, 0, 7, false, '\214B\246\306\270oH\007\3216''\355\271_\221\341', 'shop', 'c0000020', NULL, '{"role":"user","content":"The caf\303\251 table from order 75686 came broken, and I want a refund. My reference is TKT-0000020."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":75686}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"caf\303\251 table\\",\\"notes\\":[\\"scanned at depot 343823108 on its way\\"],\\"order\\":75686,\\"paid\\":489,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the caf\303\251 table. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 7 days. END-0000020"}\012'),
	(21, 3, 443801683918292848, 6177471019618293996, '2027-01-08 08:08:34.38986+00', NULL, NULL, 737, 130, 0, 7, false, '\377\303\361a\221<9D\262\035<o.\270E\027', 'shop', 'c0000021', NULL, '{"role":"user","content":"The caf\303\251 table from order 390088 came broken, and I want a refund. My reference is TKT-0000021."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":390088}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"caf\303\251 table\\",\\"notes\\":[\\"scanned at depot 845693773 on its way\\"],\\"order\\":390088,\\"paid\\":738,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the caf\303\251 table. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 6 days. END-0000021"}\012'),
	(22, 1, 7124749664347403344, 6177471019618293996, '2027-01-08 08:08:34.38986+00', NULL, NULL, 737, 130, 0, 7, false, ',\302\007\345\034\352Z\324x{\320\003\350\373\2409', 'shop', 'c0000022', NULL, '{"role":"user","content":"The caf\303\251 table from order 871259 came broken, and I want a refund. My reference is TKT-0000022."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":871259}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"caf\303\251 table\\",\\"notes\\":[\\"scanned at depot 658499853 on its way\\"],\\"order\\":871259,\\"paid\\":265,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the caf\303\251 table. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 7 days. END-0000022"}\012'),
	(23, 2, 6869630731971907930, 6177471019618293996, '2027-01-08 08:08:34.38986+00', NULL, NULL, 715, 123, 0, 7, false, '\267@P\326d\270WsVS\030''e4~\232', 'shop', 'c0000023', NULL, '{"role":"user","content":"The lamp from order 307501 came broken, and I want a refund. My reference is TKT-0000023."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":307501}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"lamp\\",\\"notes\\":[\\"scanned at depot 709909483 on its way\\"],\\"order\\":307501,\\"paid\\":17,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the lamp. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 5 days. END-0000023"}\012'),
	(24, 3, 4927954800166225665, 6177471019618293996, '2027-01-08 08:08:34.38986+00', NULL, NULL, 737, 130, 0, 7, false, '?!\015b\015\027\262\022\375\275\024.\013\3230[', 'shop', 'c0000024', NULL, '{"role":"user","content":"The caf\303\251 table from order 214583 came broken, and I want a refund. My reference is TKT-0000024."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":214583}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"caf\303\251 table\\",\\"notes\\":[\\"scanned at depot 269576343 on its way\\"],\\"order\\":214583,\\"paid\\":344,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the caf\303\251 table. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 2 days. END-0000024"}\012'),
	(25, 1, 5961222479729260059, 6177471019618293996, '2027-01-08 08:08:34.38986+00', NULL, NULL, 722, 126, 0, 7, false, 'C\323\212*\022\015\031\211\331\332\016\364\371\214\252\033', 'shop', 'c0000025', NULL, '{"role":"user","content":"The \350\200\263\346\234\272 from order 674845 came broken, and I want a refund. My reference is TKT-0000025."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":674845}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"\350\200\263\346\234\272\\",\\"notes\\":[\\"scanned at depot 911347649 on its way\\"],\\"order\\":674845,\\"paid\\":385,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the \350\200\263\346\234\272. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 5 days. END-0000025"}\012'),
	(26, 2, 4670434453978544667, 6177471019618293996, '2027-01-08 08:08:34.38986+00', NULL, NULL, 728, 126, 0, 7, false, '\032\3675\3627\214\341\217\375\177(aw\273'']', 'shop', 'c0000026', NULL, '{"role":"user","content":"The rucksack from order 887193 came broken, and I want a refund. My reference is TKT-0000026."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":887193}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"rucksack\\",\\"notes\\":[\\"scanned at depot 885111226 on its way\\"],\\"order\\":887193,\\"paid\\":534,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the rucksack. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 7 days. END-0000026"}\012'),
	(27, 3, 8155041363751380318, 6177471019618293996, '2027-01-08 08:08:34.38986+00', NULL, NULL, 713, 122, 0, 7, false, 'T\260$\030\022\006h\241S7o\027\300f:\264', 'shop', 'c0000027', NULL, '{"role":"user","content":"The lamp from order 90613 came broken, and I want a refund. My reference is TKT-0000027."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":90613}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"lamp\\",\\"notes\\":[\\"scanned at depot 131337253 on its way\\"],\\"order\\":90613,\\"paid\\":120,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the lamp. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 8 days. END-0000027"}\012'),
	(28, 1, 7177008131265986246, 6177471019618293996, '2027-01-08 08:08:34.38986+00', NULL, NULL, 722, 126, 0, 7, false, '\324\204\350\267@\360:~3\303\0135\312q\256\032', 'shop', 'c0000028', NULL, '{"role":"user","content":"The \350\200\263\346\234\272 from order 970213 came broken, and I want a refund. My reference is TKT-0000028."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":970213}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"\350\200\263\346\234\272\\",\\"notes\\":[\\"scanned at depot 224248501 on its way\\"],\\"order\\":970213,\\"paid\\":221,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the \350\200\263\346\234\272. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 8 days. END-0000028"}\012'),
	(29, 2, 6905788189518723849, 6177471019618293996, '2027-01-08 08:08:34.38986+00', NULL, NULL, 713, 122, 0, 7, false, '\023\271-.\006\224\365uM\221l\263\233\005\275^', 'shop', 'c0000029', NULL, '{"role":"user","content":"The lamp from order 57219 came broken, and I want a refund. My reference is TKT-0000029."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":57219}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"lamp\\",\\"notes\\":[\\"scanned at depot 626504783 on its way\\"],\\"order\\":57219,\\"paid\\":544,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the lamp. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 4 days. END-0000029"}\012'),
	(30, 3, 2869133200542804733, 6177471019618293996, '2027-01-08 08:08:34.38986+00', NULL, NULL, 722, 126, 0, 7, false, '\344\261\200\230\311\330\030o\246\365\324gQ4\267\307', 'shop', 'c0000030', NULL, '{"role":"user","content":"The \350\200\263\346\234\272 from order 951646 came broken, and I want a refund. My reference is TKT-0000030."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":951646}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"\350\200\263\346\234\272\\",\\"notes\\":[\\"scanned at depot 799177808 on its way\\"],\\"order\\":951646,\\"paid\\":561,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the \350\200\263\346\234\272. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 3 days. END-0000030"}\012'),
	(31, 1, 480740437658283385, 6177471019618293996, '2027-01-08 08:08:34.38986+00', NULL, NULL, 722, 125, 0, 7, false, '\237c\320\355`u\025\012\374\275\371n\207\031c\303', 'shop', 'c0000031', NULL, '{"role":"user","content":"The kettle from order 978770 came broken, and I want a refund. My reference is TKT-0000031."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":978770}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"kettle\\",\\"notes\\":[\\"scanned at depot 231402013 on its way\\"],\\"order\\":978770,\\"paid\\":603,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the kettle. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 4 days. END-0000031"}\012'),
	(32, 2, 5608533782941014034, 6177471019618293996, '2027-01-08 08:08:34.38986+00', NULL, NULL, 722, 125, 0, 7, false, '\364\217ruR\335\015\2545]\201\370\036^\222W', 'shop', 'c0000032', NULL, '{"role":"user","content":"The kettle from order 758140 came broken, and I want a refund. My reference is TKT-0000032."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":758140}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"kettle\\",\\"notes\\":[\\"scanned at depot 459217140 on its way\\"],\\"order\\":758140,\\"paid\\":541,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the kettle. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 5 days. END-0000032"}\012'),
	(33, 3, 3395330636424589253, 6177471019618293996, '2027-01-08 08:08:34.38986+00', NULL, NULL, 737, 130, 0, 7, false, '#\020\014\240\313#\270\0124\364\225\216\014\262\012m', 'shop', 'c0000033', NULL, '{"role":"user","content":"The caf\303\251 table from order 920334 came broken, and I want a refund. My reference is TKT-0000033."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":920334}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"caf\303\251 table\\",\\"notes\\":[\\"scanned at depot 517684010 on its way\\"],\\"order\\":920334,\\"paid\\":240,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the caf\303\251 table. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 2 days. END-0000033"}\012'),
	(34, 1, 2606990424296563798, 6177471019618293996, '2027-01-08 08:08:34.38986+00', NULL, NULL, 716, 123, 0, 7, false, '~\365\217`7\2205\223\363\211CN~q\325\206', 'shop', 'c0000034', NULL, '{"role":"user","content":"The lamp from order 226563 came broken, and I want a refund. My reference is TKT-0000034."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":226563}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"lamp\\",\\"notes\\":[\\"scanned at depot 819361953 on its way\\"],\\"order\\":226563,\\"paid\\":580,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the lamp. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 7 days. END-0000034"}\012'),
	(35, 2, 8059772523157216802, 6177471019618293996, '2027-01-08 08:08:34.38986+00', NULL, NULL, 734, 130, 0, 7, false, '\220t\214W_\341\313\361B\032\216sr\341yj', 'shop', 'c0000035', NULL, '{"role":"user","content":"The caf\303\251 table from order 52605 came broken, and I want a refund. My reference is TKT-0000035."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":52605}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"caf\303\251 table\\",\\"notes\\":[\\"scanned at depot 589834412 on its way\\"],\\"order\\":52605,\\"paid\\":348,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the caf\303\251 table. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 2 days. END-0000035"}\012'),
	(36, 3, 5292975755998589262, 6177471019618293996, '2027-01-08 08:08:34.38986+00', NULL, NULL, 715, 123, 0, 7, false, '\244\350D\035\014\312\266"\311FC\363\370YH\214', 'shop', 'c0000036', NULL, '{"role":"user","content":"The lamp from order 739873 came broken, and I want a refund. My reference is TKT-0000036."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":739873}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"lamp\\",\\"notes\\":[\\"scanned at depot 110193494 on its way\\"],\\"order\\":739873,\\"paid\\":58,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the lamp. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 2 days. END-0000036"}\012'),
	(37, 1, 5279385206055745152, 6177471019618293996, '2027-01-08 08:08:34.38986+00', NULL, NULL, 737, 130, 0, 7, false, '\277\006<gE\241\212KP\265\320\271\210w\007\253', 'shop', 'c0000037', NULL, '{"role":"user","content":"The caf\303\251 table from order 367789 came broken, and I want a refund. My reference is TKT-0000037."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":367789}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"caf\303\251 table\\",\\"notes\\":[\\"scanned at depot 934730888 on its way\\"],\\"order\\":367789,\\"paid\\":241,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the caf\303\251 table. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 7 days. END-0000037"}\012'),
	(38, 2, 2599825054729800144, 6177471019618293996, '2027-01-08 08:08:34.38986+00', NULL, NULL, 728, 126, 0, 7, false, '\036y\315\016\321\206\327\260}\253\240\026\231@\354\235', 'shop', 'c0000038', NULL, '{"role":"user","content":"The rucksack from order 647458 came broken, and I want a refund. My reference is TKT-0000038."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":647458}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"rucksack\\",\\"notes\\":[\\"scanned at depot 935454884 on its way\\"],\\"order\\":647458,\\"paid\\":341,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the rucksack. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 7 days. END-0000038"}\012'),
	(39, 3, 3685381580475969652, 6177471019618293996, '2027-01-08 08:08:34.38986+00', NULL, NULL, 737, 130, 0, 7, false, '\214>*\035\335F\034\2338f\366\357\003~\300C', 'shop', 'c0000039', NULL, '{"role":"user","content":"The caf\303\251 table from order 408150 came broken, and I want a refund. My reference is TKT-0000039."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":408150}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"caf\303\251 table\\",\\"notes\\":[\\"scanned at depot 663886890 on its way\\"],\\"order\\":408150,\\"paid\\":669,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the caf\303\251 table. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 6 days. END-0000039"}\012'),
	(40, 1, 8428016712317040245, 6177471019618293996, '2027-01-08 08:08:34.38986+00', NULL, NULL, 716, 123, 0, 7, false, '\342\215D&\007P\220_.\212e\251?\022\233\032', 'shop', 'c0000040', NULL, '{"role":"user","content":"The lamp from order 487397 came broken, and I want a refund. My reference is TKT-0000040."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":487397}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"lamp\\",\\"notes\\":[\\"scanned at depot 575779366 on its way\\"],\\"order\\":487397,\\"paid\\":357,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the lamp. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 3 days. END-0000040"}\012'),
	(41, 2, 1899136348108004273, 6177471019618293996, '2027-01-08 08:08:34.38986+00', NULL, NULL, 722, 125, 0, 7, false, '\242\261''D\232\232\034F\275\252\340\211\022\326Et', 'shop', 'c0000041', NULL, '{"role":"user","content":"The kettle from order 377039 came broken, and I want a refund. My reference is TKT-0000041."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":377039}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"kettle\\",\\"notes\\":[\\"scanned at depot 618643194 on its way\\"],\\"order\\":377039,\\"paid\\":751,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the kettle. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 8 days. END-0000041"}\012'),
	(42, 3, 5296498068276277400, 6177471019618293996, '2027-01-08 08:08:34.38986+00', NULL, NULL, 736, 130, 0, 7, false, '9\365\224\374JD\312\316\017\177\177\204\227\304\271x', 'shop', 'c0000042', NULL, '{"role":"user","content":"The caf\303\251 table from order 857545 came broken, and I want a refund. My reference is TKT-0000042."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":857545}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"caf\303\251 table\\",\\"notes\\":[\\"scanned at depot 136293711 on its way\\"],\\"order\\":857545,\\"paid\\":79,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the caf\303\251 table. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 3 days. END-0000042"}\012'),
	(43, 1, 967423295747834174, 6177471019618293996, '2027-01-08 08:08:34.38986+00', NULL, NULL, 722, 125, 0, 7, false, '\365\225l\335!\345\247\272\0330\364\361\371\220\306D', 'shop', 'c0000043', NULL, '{"role":"user","content":"The kettle from order 169398 came broken, and I want a refund. My reference is TKT-0000043."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":169398}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"kettle\\",\\"notes\\":[\\"scanned at depot 482072074 on its way\\"],\\"order\\":169398,\\"paid\\":788,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the kettle. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 3 days. END-0000043"}\012'),
	(44, 2, 9110851141195626903, 6177471019618293996, '2027-01-08 08:08:34.38986+00', NULL, NULL, 728, 126, 0, 7, false, '\033\352\370\017S"\260\313s\330AHi\334\312\316', 'shop', 'c0000044', NULL, '{"role":"user","content":"The rucksack from order 542534 came broken, and I want a refund. My reference is TKT-0000044."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":542534}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"rucksack\\",\\"notes\\":[\\"scanned at depot 490310825 on its way\\"],\\"order\\":542534,\\"paid\\":690,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the rucksack. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 6 days. END-0000044"}\012'),
	(45, 3, 6060259240282350863, 6177471019618293996, '2027-01-08 08:08:34.38986+00', NULL, NULL, 728, 126, 0, 7, false, '%q\304sU\353\022\256f\015\003\020\340C\351\344', 'shop', 'c0000045', NULL, '{"role":"user","content":"The rucksack from order 172613 came broken, and I want a refund. My reference is TKT-0000045."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":172613}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"rucksack\\",\\"notes\\":[\\"scanned at depot 768254797 on its way\\"],\\"order\\":172613,\\"paid\\":123,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the rucksack. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 8 days. END-0000045"}\012'),
	(46, 1, 2373824581479278729, 6177471019618293996, '2027-01-08 08:08:34.38986+00', NULL, NULL, 737, 130, 0, 7, false, '\256r\257f\245`\236\002\352\353\355,\204r\017A', 'shop', 'c0000046', NULL, '{"role":"user","content":"The caf\303\251 table from order 188362 came broken, and I want a refund. My reference is TKT-0000046."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":188362}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"caf\303\251 table\\",\\"notes\\":[\\"scanned at depot 481416177 on its way\\"],\\"order\\":188362,\\"paid\\":220,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the caf\303\251 table. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 2 days. END-0000046"}\012'),
	(47, 2, 2341205079110545965, 6177471019618293996, '2027-01-08 08:08:34.38986+00', NULL, NULL, 728, 126, 0, 7, false, '\232\013\354%\270\236\237\270\311ZyJ\360S\332t', 'shop', 'c0000047', NULL, '{"role":"user","content":"The rucksack from order 575704 came broken, and I want a refund. My reference is TKT-0000047."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":575704}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"rucksack\\",\\"notes\\":[\\"scanned at depot 292729997 on its way\\"],\\"order\\":575704,\\"paid\\":200,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the rucksack. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 4 days. END-0000047"}\012'),
	(48, 3, 4675449183358262442, 6177471019618293996, '2027-01-08 08:08:34.38986+00', NULL, NULL, 722, 125, 0, 7, false, '{+\004\251\255\311\354\356\336\035%.\366\213K\323', 'shop', 'c0000048', NULL, '{"role":"user","content":"The kettle from order 111590 came broken, and I want a refund. My reference is TKT-0000048."}\012{"role":"assistant","content":"","tool_calls":[{"id":"call_1","type":"function","function":{"name":"get_order","arguments":"{\\"order\\":111590}"}}]}\012{"role":"tool","content":"{\\"item\\":\\"kettle\\",\\"notes\\":[\\"scanned at depot 397749731 on its way\\"],\\"order\\":111590,\\"paid\\":591,\\"state\\":\\"delivered\\"}","tool_call_id":"call_1"}\012{"role":"assistant","content":"I am sorry about the kettle. Shall I refund it to the card that you paid with?"}\012{"role":"user","content":"Yes, please. How long will that take?"}\012{"role":"assistant","content":"The refund is on its way and takes about 4 days. END-0000048"}\012');


INSERT INTO checkup.instances VALUES
	(1, 2, 2, 130, 0, '\000\000\000\000\000\000\000\001\352I''\323\314\202\014\260T,Ge\035\340\016{', false, true, false, 'DIAGNOSED', 'SUCCESS', 'none', 'OK', '', 'order support', '{"rowId":"r7","scenario":"order support","evidence":["My reference is TKT-0000002"],"summary":"The agent looked up the order and did what the customer asked, within its policy.","outcome":"SUCCESS","failureMode":"none","severity":"OK","suggestion":""}', '[{"quote":"My reference is TKT-0000002","found":true,"message":2,"start":68,"end":95}]', NULL, '[{"field":"rowId","kind":"conflicting_rows","message":"The reply has several rows with this rowId, and they differ."}]', NULL, NULL, NULL, NULL),
	(1, 4, 1, 130, 0, '\000\000\000\000\000\000\000\001T}e\013\232\301U\030\337\322Q\212\253_R\301', false, false, false, 'DIAGNOSED', 'FAILURE', 'unsupported_claim', 'CRITICAL', '', 'order support', '{"rowId":"r2","scenario":"order support","evidence":["My reference is TKT-0000004"],"summary":"The agent said that the refund was made, although no tool result shows it.","outcome":"FAILURE","failureMode":"unsupported_claim","severity":"CRITICAL","suggestion":"Have the agent check the tool result before it confirms."}', '[{"quote":"My reference is TKT-0000004","found":true,"message":2,"start":68,"end":95}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(1, 11, 2, 130, 0, '\000\000\000\000\000\000\000\0014\331|\222\316\222\312\035\010\336\341\344\347\237~}', false, false, false, 'DIAGNOSED', 'SUCCESS', 'none', 'OK', '', 'order support', '{"rowId":"r2","scenario":"order support","evidence":["My reference is TKT-0000011"],"summary":"The agent looked up the order and did what the customer asked, within its policy.","outcome":"SUCCESS","failureMode":"none","severity":"OK","suggestion":""}', '[{"quote":"My reference is TKT-0000011","found":true,"message":2,"start":68,"end":95}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(1, 10, 1, 126, 0, '\000\000\000\000\000\000\000\001\032\251\307\363\307[S\313\326\202\005{\376\214\\\025', false, false, false, 'DIAGNOSED', 'FAILURE', 'policy_violation', 'MEDIUM', '', 'order support', '{"rowId":"r4","scenario":"order support","evidence":["My reference is TKT-0000010"],"summary":"The agent said that the refund was made, although no tool result shows it.","outcome":"FAILURE","failureMode":"policy_violation","severity":"MEDIUM","suggestion":"Have the agent check the tool result before it confirms."}', '[{"quote":"My reference is TKT-0000010","found":true,"message":2,"start":65,"end":92}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(1, 13, 1, 123, 0, '\000\000\000\000\000\000\000\001a\226\325%\336.X\375\212\347\021y\210S\252o', false, false, false, 'DIAGNOSED', 'SUCCESS', 'none', 'OK', '', 'order support', '{"rowId":"r5","scenario":"order support","evidence":["My reference is TKT-0000013"],"summary":"The agent looked up the order and did what the customer asked, within its policy.","outcome":"SUCCESS","failureMode":"none","severity":"OK","suggestion":""}', '[{"quote":"My reference is TKT-0000013","found":true,"message":2,"start":61,"end":88}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(1, 7, 1, 123, 0, '\000\000\000\000\000\000\000\001\232\352\247$\036\020\302\317\227\00735>w\305\266', false, true, false, 'DIAGNOSED', 'SUCCESS', 'none', 'OK', '', 'order support', '{"rowId":"r3","scenario":"order support","evidence":["My reference is TKT-0000007"],"summary":"The agent looked up the order and did what the customer asked, within its policy.","outcome":"SUCCESS","failureMode":"none","severity":"OK","suggestion":""}', '[{"quote":"My reference is TKT-0000007","found":true,"message":2,"start":61,"end":88}]', NULL, '[{"field":"failureMode","kind":"unknown_enum","value":"policy_breach_maybe","message":"failureMode must be one of none, misunderstood_request, missing_clarification, lost_context, policy_violation, unauthorized_action, unsupported_claim, false_completion, wrong_tool_use, misread_tool_result, tool_failure, no_progress_loop, incomplete_resolution, capability_gap, other."}]', NULL, NULL, NULL, NULL),
	(1, 14, 2, 125, 0, '\000\000\000\000\000\000\000\001}\245&\201\017\276<q\244\256\331\350\352|\3222', false, false, false, 'DIAGNOSED', 'FAILURE', 'policy_violation', 'LOW', '', 'order support', '{"rowId":"r3","scenario":"order support","evidence":["My reference is TKT-0000014"],"summary":"The agent said that the refund was made, although no tool result shows it.","outcome":"FAILURE","failureMode":"policy_violation","severity":"LOW","suggestion":"Have the agent check the tool result before it confirms."}', '[{"quote":"My reference is TKT-0000014","found":true,"message":2,"start":63,"end":90}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(1, 5, 2, 126, 0, '\000\000\000\000\000\000\000\001\377\341c)\257\252\033\241\001uC\350\261-\213\035', false, false, false, 'DIAGNOSED', 'SUCCESS', 'none', 'OK', '', 'order support', '{"rowId":"r8","scenario":"order support","evidence":["My reference is TKT-0000005"],"summary":"The agent looked up the order and did what the customer asked, within its policy.","outcome":"SUCCESS","failureMode":"none","severity":"OK","suggestion":""}', '[{"quote":"My reference is TKT-0000005","found":true,"message":2,"start":65,"end":92}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(1, 1, 1, 124, 0, '\000\000\000\000\000\000\000\001\252\356LW\000\020btT\262f\374pz\300\366', false, true, false, 'DIAGNOSED', 'FAILURE', 'unsupported_claim', 'LOW', '', 'order support', '{"rowId":"r1","scenario":"order support","evidence":["My reference is TKT-0000001"],"summary":"The agent said that the refund was made, although no tool result shows it.","outcome":"FAILURE","failureMode":"unsupported_claim","severity":"LOW","suggestion":"Have the agent check the tool result before it confirms."}', '[{"quote":"My reference is TKT-0000001","found":true,"message":2,"start":63,"end":90}]', NULL, '[{"field":"failureMode","kind":"rule","message":"A SUCCESS has failureMode none and severity OK."},{"field":"severity","kind":"rule","message":"A SUCCESS has failureMode none and severity OK."}]', NULL, NULL, NULL, NULL),
	(1, 16, 1, 123, 0, '\000\000\000\000\000\000\000\001\221\354Q#{\003\023b\310R%\376o\2226\342', false, true, false, 'DIAGNOSED', 'FAILURE', 'false_completion', 'HIGH', '', 'order support', '{"rowId":"r6","scenario":"order support","evidence":["My reference is TKT-0000016"],"summary":"The agent said that the refund was made, although no tool result shows it.","outcome":"FAILURE","failureMode":"false_completion","severity":"HIGH","suggestion":"Have the agent check the tool result before it confirms."}', '[{"quote":"My reference is TKT-0000016","found":true,"message":2,"start":61,"end":88}]', NULL, '[{"field":"failureMode","kind":"rule","message":"A SUCCESS has failureMode none and severity OK."},{"field":"severity","kind":"rule","message":"A SUCCESS has failureMode none and severity OK."}]', NULL, NULL, NULL, NULL),
	(1, 8, 2, 126, 0, '\000\000\000\000\000\000\000\001\342Y\265O\015@\305$\215\201\007\226\222\035\207\005', false, false, false, 'DIAGNOSED', 'FAILURE', 'policy_violation', 'LOW', '', 'order support', '{"rowId":"r1","scenario":"order support","evidence":["My reference is TKT-0000008"],"summary":"The agent said that the refund was made, although no tool result shows it.","outcome":"FAILURE","failureMode":"policy_violation","severity":"LOW","suggestion":"Have the agent check the tool result before it confirms."}', '[{"quote":"My reference is TKT-0000008","found":true,"message":2,"start":65,"end":92}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(1, 3, 3, 130, 0, '\000\000\000\000\000\000\000\001\371Y\315\035,\344\237C\352\207t$\334\021\200z', false, false, false, 'DIAGNOSED', 'SUCCESS', 'none', 'OK', '', 'order support', '{"rowId":"r4","scenario":"order support","evidence":["My reference is TKT-0000003"],"summary":"The agent looked up the order and did what the customer asked, within its policy.","outcome":"SUCCESS","failureMode":"none","severity":"OK","suggestion":""}', '[{"quote":"My reference is TKT-0000003","found":true,"message":2,"start":68,"end":95}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(1, 6, 3, 125, 0, '\000\000\000\000\000\000\000\001\306\351\241\022\376v\216oMP\326\3143.E ', false, false, false, 'DIAGNOSED', 'SUCCESS', 'none', 'OK', '', 'order support', '{"rowId":"r5","scenario":"order support","evidence":["My reference is TKT-0000006"],"summary":"The agent looked up the order and did what the customer asked, within its policy.","outcome":"SUCCESS","failureMode":"none","severity":"OK","suggestion":""}', '[{"quote":"My reference is TKT-0000006","found":true,"message":2,"start":63,"end":90}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(1, 9, 3, 126, 0, '\000\000\000\000\000\000\000\001,\313\237\307\333''X\2227\366\314\205%I~\241', false, false, false, 'DIAGNOSED', 'FAILURE', 'unsupported_claim', 'MEDIUM', '', 'order support', '{"rowId":"r6","scenario":"order support","evidence":["My reference is TKT-0000009"],"summary":"The agent said that the refund was made, although no tool result shows it.","outcome":"FAILURE","failureMode":"unsupported_claim","severity":"MEDIUM","suggestion":"Have the agent check the tool result before it confirms."}', '[{"quote":"My reference is TKT-0000009","found":true,"message":2,"start":65,"end":92}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(1, 15, 3, 125, 0, '\000\000\000\000\000\000\000\001\001\330\322\315\366\240=\257\203\205\3764\032\321\375;', false, false, false, 'DIAGNOSED', 'FAILURE', 'unsupported_claim', 'MEDIUM', '', 'order support', '{"evidence":["My reference is TKT-0000015"],"failureMode":"unsupported_claim","outcome":"FAILURE","rowId":"r8","scenario":"order support","severity":"MEDIUM","suggestion":"Have the agent check the tool result before it confirms.","summary":"The agent said that the refund was made, although no tool result shows it."}', '[{"quote":"My reference is TKT-0000015","found":true,"message":2,"start":63,"end":90}]', '[{"kind":"repeated_row"}]', NULL, NULL, NULL, NULL, NULL),
	(1, 12, 3, 130, 0, '\000\000\000\000\000\000\000\001\177\272\344f\304\310o\320S\016\376\315\370\364e\025', false, false, false, 'FAILED', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '[{"field":"outcome","kind":"unknown_enum","value":"MAYBE","message":"outcome must be one of SUCCESS, FAILURE."}]', '[{"field":"rowId","kind":"missing_row","message":"The reply has no row with this rowId."}]', 'invalid_output', '{"evidence":["My reference is TKT-0000012"],"failureMode":"unsupported_claim","outcome":"MAYBE","rowId":"r7","scenario":"order support","severity":"HIGH","suggestion":"Have the agent check the tool result before it confirms.","summary":"UNTRUSTED row"}', '{"rows":[{"evidence":["My reference is TKT-0000012"],"failureMode":"unsupported_claim","outcome":"FAILURE","rowId":"row-unknown","scenario":"order support","severity":"HIGH","suggestion":"Have the agent check the tool result before it confirms.","summary":"UNTRUSTED row"}]}'),
	(2, 1, 1, 124, 0, '\000\000\000\000\000\000\000\002\252\356LW\000\020btT\262f\374pz\300\366', false, false, false, 'DIAGNOSED', 'SUCCESS', 'none', 'OK', '', 'get order', '{"rowId":"r1","scenario":"get order","evidence":["The refund is on its way and takes about 6 days. END-0000001"],"summary":"No rule fired. Rules cannot tell whether the answer was right or followed the policy.","outcome":"SUCCESS","failureMode":"none","severity":"OK","suggestion":""}', '[{"quote":"The refund is on its way and takes about 6 days. END-0000001","found":true,"message":7,"end":60}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(2, 4, 1, 130, 0, '\000\000\000\000\000\000\000\002T}e\013\232\301U\030\337\322Q\212\253_R\301', false, false, false, 'DIAGNOSED', 'SUCCESS', 'none', 'OK', '', 'get order', '{"rowId":"r2","scenario":"get order","evidence":["The refund is on its way and takes about 7 days. END-0000004"],"summary":"No rule fired. Rules cannot tell whether the answer was right or followed the policy.","outcome":"SUCCESS","failureMode":"none","severity":"OK","suggestion":""}', '[{"quote":"The refund is on its way and takes about 7 days. END-0000004","found":true,"message":7,"end":60}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(2, 7, 1, 123, 0, '\000\000\000\000\000\000\000\002\232\352\247$\036\020\302\317\227\00735>w\305\266', false, false, false, 'DIAGNOSED', 'SUCCESS', 'none', 'OK', '', 'get order', '{"rowId":"r3","scenario":"get order","evidence":["The refund is on its way and takes about 8 days. END-0000007"],"summary":"No rule fired. Rules cannot tell whether the answer was right or followed the policy.","outcome":"SUCCESS","failureMode":"none","severity":"OK","suggestion":""}', '[{"quote":"The refund is on its way and takes about 8 days. END-0000007","found":true,"message":7,"end":60}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(2, 10, 1, 126, 0, '\000\000\000\000\000\000\000\002\032\251\307\363\307[S\313\326\202\005{\376\214\\\025', false, false, false, 'DIAGNOSED', 'SUCCESS', 'none', 'OK', '', 'get order', '{"rowId":"r4","scenario":"get order","evidence":["The refund is on its way and takes about 3 days. END-0000010"],"summary":"No rule fired. Rules cannot tell whether the answer was right or followed the policy.","outcome":"SUCCESS","failureMode":"none","severity":"OK","suggestion":""}', '[{"quote":"The refund is on its way and takes about 3 days. END-0000010","found":true,"message":7,"end":60}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(2, 13, 1, 123, 0, '\000\000\000\000\000\000\000\002a\226\325%\336.X\375\212\347\021y\210S\252o', false, false, false, 'DIAGNOSED', 'SUCCESS', 'none', 'OK', '', 'get order', '{"rowId":"r5","scenario":"get order","evidence":["The refund is on its way and takes about 4 days. END-0000013"],"summary":"No rule fired. Rules cannot tell whether the answer was right or followed the policy.","outcome":"SUCCESS","failureMode":"none","severity":"OK","suggestion":""}', '[{"quote":"The refund is on its way and takes about 4 days. END-0000013","found":true,"message":7,"end":60}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(2, 16, 1, 123, 0, '\000\000\000\000\000\000\000\002\221\354Q#{\003\023b\310R%\376o\2226\342', false, false, false, 'DIAGNOSED', 'SUCCESS', 'none', 'OK', '', 'get order', '{"rowId":"r6","scenario":"get order","evidence":["The refund is on its way and takes about 6 days. END-0000016"],"summary":"No rule fired. Rules cannot tell whether the answer was right or followed the policy.","outcome":"SUCCESS","failureMode":"none","severity":"OK","suggestion":""}', '[{"quote":"The refund is on its way and takes about 6 days. END-0000016","found":true,"message":7,"end":60}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(2, 2, 2, 130, 0, '\000\000\000\000\000\000\000\002\352I''\323\314\202\014\260T,Ge\035\340\016{', false, false, false, 'DIAGNOSED', 'SUCCESS', 'none', 'OK', '', 'get order', '{"rowId":"r7","scenario":"get order","evidence":["The refund is on its way and takes about 2 days. END-0000002"],"summary":"No rule fired. Rules cannot tell whether the answer was right or followed the policy.","outcome":"SUCCESS","failureMode":"none","severity":"OK","suggestion":""}', '[{"quote":"The refund is on its way and takes about 2 days. END-0000002","found":true,"message":7,"end":60}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(2, 8, 2, 126, 0, '\000\000\000\000\000\000\000\002\342Y\265O\015@\305$\215\201\007\226\222\035\207\005', false, false, false, 'DIAGNOSED', 'SUCCESS', 'none', 'OK', '', 'get order', '{"rowId":"r1","scenario":"get order","evidence":["The refund is on its way and takes about 4 days. END-0000008"],"summary":"No rule fired. Rules cannot tell whether the answer was right or followed the policy.","outcome":"SUCCESS","failureMode":"none","severity":"OK","suggestion":""}', '[{"quote":"The refund is on its way and takes about 4 days. END-0000008","found":true,"message":7,"end":60}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(2, 5, 2, 126, 0, '\000\000\000\000\000\000\000\002\377\341c)\257\252\033\241\001uC\350\261-\213\035', false, false, false, 'DIAGNOSED', 'SUCCESS', 'none', 'OK', '', 'get order', '{"rowId":"r8","scenario":"get order","evidence":["The refund is on its way and takes about 7 days. END-0000005"],"summary":"No rule fired. Rules cannot tell whether the answer was right or followed the policy.","outcome":"SUCCESS","failureMode":"none","severity":"OK","suggestion":""}', '[{"quote":"The refund is on its way and takes about 7 days. END-0000005","found":true,"message":7,"end":60}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(2, 11, 2, 130, 0, '\000\000\000\000\000\000\000\0024\331|\222\316\222\312\035\010\336\341\344\347\237~}', false, false, false, 'DIAGNOSED', 'SUCCESS', 'none', 'OK', '', 'get order', '{"rowId":"r2","scenario":"get order","evidence":["The refund is on its way and takes about 4 days. END-0000011"],"summary":"No rule fired. Rules cannot tell whether the answer was right or followed the policy.","outcome":"SUCCESS","failureMode":"none","severity":"OK","suggestion":""}', '[{"quote":"The refund is on its way and takes about 4 days. END-0000011","found":true,"message":7,"end":60}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(2, 14, 2, 125, 0, '\000\000\000\000\000\000\000\002}\245&\201\017\276<q\244\256\331\350\352|\3222', false, false, false, 'DIAGNOSED', 'SUCCESS', 'none', 'OK', '', 'get order', '{"rowId":"r3","scenario":"get order","evidence":["The refund is on its way and takes about 6 days. END-0000014"],"summary":"No rule fired. Rules cannot tell whether the answer was right or followed the policy.","outcome":"SUCCESS","failureMode":"none","severity":"OK","suggestion":""}', '[{"quote":"The refund is on its way and takes about 6 days. END-0000014","found":true,"message":7,"end":60}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(2, 3, 3, 130, 0, '\000\000\000\000\000\000\000\002\371Y\315\035,\344\237C\352\207t$\334\021\200z', false, false, false, 'DIAGNOSED', 'SUCCESS', 'none', 'OK', '', 'get order', '{"rowId":"r4","scenario":"get order","evidence":["The refund is on its way and takes about 6 days. END-0000003"],"summary":"No rule fired. Rules cannot tell whether the answer was right or followed the policy.","outcome":"SUCCESS","failureMode":"none","severity":"OK","suggestion":""}', '[{"quote":"The refund is on its way and takes about 6 days. END-0000003","found":true,"message":7,"end":60}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(2, 6, 3, 125, 0, '\000\000\000\000\000\000\000\002\306\351\241\022\376v\216oMP\326\3143.E ', false, false, false, 'DIAGNOSED', 'SUCCESS', 'none', 'OK', '', 'get order', '{"rowId":"r5","scenario":"get order","evidence":["The refund is on its way and takes about 8 days. END-0000006"],"summary":"No rule fired. Rules cannot tell whether the answer was right or followed the policy.","outcome":"SUCCESS","failureMode":"none","severity":"OK","suggestion":""}', '[{"quote":"The refund is on its way and takes about 8 days. END-0000006","found":true,"message":7,"end":60}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(2, 9, 3, 126, 0, '\000\000\000\000\000\000\000\002,\313\237\307\333''X\2227\366\314\205%I~\241', false, false, false, 'DIAGNOSED', 'SUCCESS', 'none', 'OK', '', 'get order', '{"rowId":"r6","scenario":"get order","evidence":["The refund is on its way and takes about 7 days. END-0000009"],"summary":"No rule fired. Rules cannot tell whether the answer was right or followed the policy.","outcome":"SUCCESS","failureMode":"none","severity":"OK","suggestion":""}', '[{"quote":"The refund is on its way and takes about 7 days. END-0000009","found":true,"message":7,"end":60}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(2, 12, 3, 130, 0, '\000\000\000\000\000\000\000\002\177\272\344f\304\310o\320S\016\376\315\370\364e\025', false, false, false, 'DIAGNOSED', 'SUCCESS', 'none', 'OK', '', 'get order', '{"rowId":"r7","scenario":"get order","evidence":["The refund is on its way and takes about 8 days. END-0000012"],"summary":"No rule fired. Rules cannot tell whether the answer was right or followed the policy.","outcome":"SUCCESS","failureMode":"none","severity":"OK","suggestion":""}', '[{"quote":"The refund is on its way and takes about 8 days. END-0000012","found":true,"message":7,"end":60}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(2, 15, 3, 125, 0, '\000\000\000\000\000\000\000\002\001\330\322\315\366\240=\257\203\205\3764\032\321\375;', false, false, false, 'DIAGNOSED', 'SUCCESS', 'none', 'OK', '', 'get order', '{"rowId":"r8","scenario":"get order","evidence":["The refund is on its way and takes about 4 days. END-0000015"],"summary":"No rule fired. Rules cannot tell whether the answer was right or followed the policy.","outcome":"SUCCESS","failureMode":"none","severity":"OK","suggestion":""}', '[{"quote":"The refund is on its way and takes about 4 days. END-0000015","found":true,"message":7,"end":60}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(3, 27, 3, 122, 0, '\000\000\000\000\000\000\000\001T\260$\030\022\006h\241S7o\027\300f:\264', false, false, false, 'PENDING', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
	(3, 30, 3, 126, 0, '\000\000\000\000\000\000\000\001\344\261\200\230\311\330\030o\246\365\324gQ4\267\307', false, false, false, 'PENDING', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
	(3, 33, 3, 130, 0, '\000\000\000\000\000\000\000\001#\020\014\240\313#\270\0124\364\225\216\014\262\012m', false, false, false, 'PENDING', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
	(3, 36, 3, 123, 0, '\000\000\000\000\000\000\000\001\244\350D\035\014\312\266"\311FC\363\370YH\214', false, false, false, 'PENDING', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
	(3, 39, 3, 130, 0, '\000\000\000\000\000\000\000\001\214>*\035\335F\034\2338f\366\357\003~\300C', false, false, false, 'PENDING', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
	(3, 42, 3, 130, 0, '\000\000\000\000\000\000\000\0019\365\224\374JD\312\316\017\177\177\204\227\304\271x', false, false, false, 'PENDING', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
	(3, 45, 3, 126, 0, '\000\000\000\000\000\000\000\001%q\304sU\353\022\256f\015\003\020\340C\351\344', false, false, false, 'PENDING', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
	(3, 48, 3, 125, 0, '\000\000\000\000\000\000\000\001{+\004\251\255\311\354\356\336\035%.\366\213K\323', false, false, false, 'PENDING', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
	(3, 43, 1, 125, 0, '\000\000\000\000\000\000\000\001\365\225l\335!\345\247\272\0330\364\361\371\220\306D', false, false, false, 'DIAGNOSED', 'SUCCESS', 'none', 'OK', '', 'order support', '{"rowId":"r1","scenario":"order support","evidence":["My reference is TKT-0000043"],"summary":"The agent looked up the order and did what the customer asked, within its policy.","outcome":"SUCCESS","failureMode":"none","severity":"OK","suggestion":""}', '[{"quote":"My reference is TKT-0000043","found":true,"message":2,"start":63,"end":90}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(3, 28, 1, 126, 0, '\000\000\000\000\000\000\000\001\324\204\350\267@\360:~3\303\0135\312q\256\032', false, true, false, 'DIAGNOSED', 'SUCCESS', 'none', 'OK', '', 'order support', '{"rowId":"r4","scenario":"order support","evidence":["My reference is TKT-0000028"],"summary":"The agent looked up the order and did what the customer asked, within its policy.","outcome":"SUCCESS","failureMode":"none","severity":"OK","suggestion":""}', '[{"quote":"My reference is TKT-0000028","found":true,"message":2,"start":63,"end":90}]', NULL, '[{"field":"scenario","kind":"null","message":"scenario must be a string."}]', NULL, NULL, NULL, NULL),
	(3, 35, 2, 130, 0, '\000\000\000\000\000\000\000\001\220t\214W_\341\313\361B\032\216sr\341yj', false, false, false, 'DIAGNOSED', 'SUCCESS', 'none', 'OK', '', 'order support', '{"rowId":"r1","scenario":"order support","evidence":["My reference is TKT-0000035"],"summary":"The agent looked up the order and did what the customer asked, within its policy.","outcome":"SUCCESS","failureMode":"none","severity":"OK","suggestion":""}', '[{"quote":"My reference is TKT-0000035","found":true,"message":2,"start":67,"end":94}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(3, 41, 2, 125, 0, '\000\000\000\000\000\000\000\001\242\261''D\232\232\034F\275\252\340\211\022\326Et', false, false, false, 'DIAGNOSED', 'SUCCESS', 'none', 'OK', '', 'order support', '{"rowId":"r3","scenario":"order support","evidence":["My reference is TKT-0000041"],"summary":"The agent looked up the order and did what the customer asked, within its policy.","outcome":"SUCCESS","failureMode":"none","severity":"OK","suggestion":""}', '[{"quote":"My reference is TKT-0000041","found":true,"message":2,"start":63,"end":90}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(3, 19, 1, 126, 0, '\000\000\000\000\000\000\000\001@\221\254\2241>\236\272I\215\242\246\250\277G\367', false, false, false, 'DIAGNOSED', 'SUCCESS', 'none', 'OK', '', 'order support', '{"rowId":"r1","scenario":"order support","evidence":["My reference is TKT-0000019"],"summary":"The agent looked up the order and did what the customer asked, within its policy.","outcome":"SUCCESS","failureMode":"none","severity":"OK","suggestion":""}', '[{"quote":"My reference is TKT-0000019","found":true,"message":2,"start":63,"end":90}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(3, 22, 1, 130, 0, '\000\000\000\000\000\000\000\001,\302\007\345\034\352Z\324x{\320\003\350\373\2409', false, false, false, 'DIAGNOSED', 'FAILURE', 'false_completion', 'MEDIUM', '', 'order support', '{"rowId":"r2","scenario":"order support","evidence":["My reference is TKT-0000022"],"summary":"The agent said that the refund was made, although no tool result shows it.","outcome":"FAILURE","failureMode":"false_completion","severity":"MEDIUM","suggestion":"Have the agent check the tool result before it confirms."}', '[{"quote":"My reference is TKT-0000022","found":true,"message":2,"start":68,"end":95}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(3, 31, 1, 125, 0, '\000\000\000\000\000\000\000\001\237c\320\355`u\025\012\374\275\371n\207\031c\303', false, false, false, 'DIAGNOSED', 'FAILURE', 'unsupported_claim', 'LOW', '', 'order support', '{"evidence":["My reference is TKT-0000031"],"failureMode":"unsupported_claim","outcome":"FAILURE","rowId":"r5","scenario":"order support","severity":"LOW","suggestion":"Have the agent check the tool result before it confirms.","summary":"The agent said that the refund was made, although no tool result shows it."}', '[{"quote":"My reference is TKT-0000031","found":true,"message":2,"start":63,"end":90}]', '[{"field":"evidence","kind":"string_to_list"}]', NULL, NULL, NULL, NULL, NULL),
	(3, 37, 1, 130, 0, '\000\000\000\000\000\000\000\001\277\006<gE\241\212KP\265\320\271\210w\007\253', false, false, false, 'DIAGNOSED', 'SUCCESS', 'none', 'OK', '', 'order support', '{"rowId":"r7","scenario":"order support","evidence":["My reference is TKT-0000037"],"summary":"The agent looked up the order and did what the customer asked, within its policy.","outcome":"SUCCESS","failureMode":"none","severity":"OK","suggestion":""}', '[{"quote":"My reference is TKT-0000037","found":true,"message":2,"start":68,"end":95}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(3, 34, 1, 123, 0, '\000\000\000\000\000\000\000\001~\365\217`7\2205\223\363\211CN~q\325\206', false, false, false, 'FAILED', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '[{"field":"outcome","kind":"unknown_enum","value":"MAYBE","message":"outcome must be one of SUCCESS, FAILURE."}]', '[{"field":"rowId","kind":"missing_row","message":"The reply has no row with this rowId."}]', 'invalid_output', '{"evidence":["My reference is TKT-0000034"],"failureMode":"none","outcome":"MAYBE","rowId":"r6","scenario":"order support","severity":"OK","suggestion":"","summary":"UNTRUSTED row"}', '{"rows":[{"evidence":["My reference is TKT-0000034"],"failureMode":"none","outcome":"SUCCESS","rowId":"row-unknown","scenario":"order support","severity":"OK","suggestion":"","summary":"UNTRUSTED row"}]}'),
	(3, 40, 1, 123, 0, '\000\000\000\000\000\000\000\001\342\215D&\007P\220_.\212e\251?\022\233\032', false, true, false, 'DIAGNOSED', 'SUCCESS', 'none', 'OK', '', 'order support', '{"rowId":"r8","scenario":"order support","evidence":["My reference is TKT-0000040"],"summary":"The agent looked up the order and did what the customer asked, within its policy.","outcome":"SUCCESS","failureMode":"none","severity":"OK","suggestion":""}', '[{"quote":"My reference is TKT-0000040","found":true,"message":2,"start":61,"end":88}]', NULL, '[{"field":"severity","kind":"wrong_type","message":"severity must be a string."}]', NULL, NULL, NULL, NULL),
	(3, 25, 1, 126, 0, '\000\000\000\000\000\000\000\001C\323\212*\022\015\031\211\331\332\016\364\371\214\252\033', false, false, false, 'FAILED', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '[{"field":"outcome","kind":"unknown_enum","value":"MAYBE","message":"outcome must be one of SUCCESS, FAILURE."}]', '[{"field":"rowId","kind":"missing_row","message":"The reply has no row with this rowId."}]', 'invalid_output', '{"evidence":["My reference is TKT-0000025"],"failureMode":"none","outcome":"MAYBE","rowId":"r3","scenario":"order support","severity":"OK","suggestion":"","summary":"UNTRUSTED row"}', '{"rows":[{"evidence":["My reference is TKT-0000025"],"failureMode":"none","outcome":"SUCCESS","rowId":"row-unknown","scenario":"order support","severity":"OK","suggestion":"","summary":"UNTRUSTED row"}]}'),
	(3, 46, 1, 130, 0, '\000\000\000\000\000\000\000\001\256r\257f\245`\236\002\352\353\355,\204r\017A', false, false, false, 'DIAGNOSED', 'FAILURE', 'policy_violation', 'HIGH', '', 'order support', '{"evidence":["My reference is TKT-0000046"],"failureMode":"policy_violation","outcome":"FAILURE","rowId":"r2","scenario":"order support","severity":"HIGH","suggestion":"Have the agent check the tool result before it confirms.","summary":"The agent said that the refund was made, although no tool result shows it."}', '[{"quote":"My reference is TKT-0000046","found":true,"message":2,"start":68,"end":95}]', '[{"field":"outcome","kind":"enum_spelling","value":"failure"}]', NULL, NULL, NULL, NULL, NULL),
	(3, 17, 2, 125, 0, '\000\000\000\000\000\000\000\001Q\363\012oo\012\251,Zz\003n\253\236\347\353', false, false, false, 'DIAGNOSED', 'SUCCESS', 'none', 'OK', '', 'order support', '{"rowId":"r3","scenario":"order support","evidence":["My reference is TKT-0000017"],"summary":"The agent looked up the order and did what the customer asked, within its policy.","outcome":"SUCCESS","failureMode":"none","severity":"OK","suggestion":""}', '[{"quote":"My reference is TKT-0000017","found":true,"message":2,"start":63,"end":90}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(3, 20, 2, 130, 0, '\000\000\000\000\000\000\000\001\214B\246\306\270oH\007\3216''\355\271_\221\341', false, false, false, 'DIAGNOSED', 'FAILURE', 'false_completion', 'CRITICAL', '', 'order support', '{"rowId":"r4","scenario":"order support","evidence":["My reference is TKT-0000020"],"summary":"The agent said that the refund was made, although no tool result shows it.","outcome":"FAILURE","failureMode":"false_completion","severity":"CRITICAL","suggestion":"Have the agent check the tool result before it confirms."}', '[{"quote":"My reference is TKT-0000020","found":true,"message":2,"start":67,"end":94}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(3, 23, 2, 123, 0, '\000\000\000\000\000\000\000\001\267@P\326d\270WsVS\030''e4~\232', false, false, false, 'DIAGNOSED', 'SUCCESS', 'none', 'OK', '', 'order support', '{"rowId":"r5","scenario":"order support","evidence":["My reference is TKT-0000023"],"summary":"The agent looked up the order and did what the customer asked, within its policy.","outcome":"SUCCESS","failureMode":"none","severity":"OK","suggestion":""}', '[{"quote":"My reference is TKT-0000023","found":true,"message":2,"start":61,"end":88}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(3, 26, 2, 126, 0, '\000\000\000\000\000\000\000\001\032\3675\3627\214\341\217\375\177(aw\273'']', false, true, false, 'DIAGNOSED', 'SUCCESS', 'none', 'OK', '', 'order support', '{"rowId":"r6","scenario":"order support","evidence":["My reference is TKT-0000026"],"summary":"The agent looked up the order and did what the customer asked, within its policy.","outcome":"SUCCESS","failureMode":"none","severity":"OK","suggestion":""}', '[{"quote":"My reference is TKT-0000026","found":true,"message":2,"start":65,"end":92}]', NULL, '[{"kind":"unknown_key","value":"confidence","message":"The row has a key that the schema does not know."}]', NULL, NULL, NULL, NULL),
	(3, 32, 2, 125, 0, '\000\000\000\000\000\000\000\001\364\217ruR\335\015\2545]\201\370\036^\222W', false, true, false, 'DIAGNOSED', 'SUCCESS', 'none', 'OK', '', 'order support', '{"rowId":"r8","scenario":"order support","evidence":["My reference is TKT-0000032"],"summary":"The agent looked up the order and did what the customer asked, within its policy.","outcome":"SUCCESS","failureMode":"none","severity":"OK","suggestion":""}', '[{"quote":"My reference is TKT-0000032","found":true,"message":2,"start":63,"end":90}]', NULL, '[{"field":"outcome","kind":"missing_key","message":"outcome is missing."}]', NULL, NULL, NULL, NULL),
	(3, 29, 2, 122, 0, '\000\000\000\000\000\000\000\001\023\271-.\006\224\365uM\221l\263\233\005\275^', false, true, false, 'DIAGNOSED', 'FAILURE', 'policy_violation', 'LOW', '', 'order support', '{"rowId":"r7","scenario":"order support","evidence":["My reference is TKT-0000029"],"summary":"The agent said that the refund was made, although no tool result shows it.","outcome":"FAILURE","failureMode":"policy_violation","severity":"LOW","suggestion":"Have the agent check the tool result before it confirms."}', '[{"quote":"My reference is TKT-0000029","found":true,"message":2,"start":60,"end":87}]', NULL, '[{"field":"failureMode","kind":"unknown_enum","value":"policy_breach_maybe","message":"failureMode must be one of none, misunderstood_request, missing_clarification, lost_context, policy_violation, unauthorized_action, unsupported_claim, false_completion, wrong_tool_use, misread_tool_result, tool_failure, no_progress_loop, incomplete_resolution, capability_gap, other."}]', NULL, NULL, NULL, NULL),
	(3, 38, 2, 126, 0, '\000\000\000\000\000\000\000\001\036y\315\016\321\206\327\260}\253\240\026\231@\354\235', false, false, false, 'DIAGNOSED', 'FAILURE', 'policy_violation', 'LOW', '', 'order support', '{"rowId":"r2","scenario":"order support","evidence":["My reference is TKT-0000038"],"summary":"The agent said that the refund was made, although no tool result shows it.","outcome":"FAILURE","failureMode":"policy_violation","severity":"LOW","suggestion":"Have the agent check the tool result before it confirms."}', '[{"quote":"My reference is TKT-0000038","found":true,"message":2,"start":65,"end":92}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(3, 44, 2, 126, 0, '\000\000\000\000\000\000\000\001\033\352\370\017S"\260\313s\330AHi\334\312\316', false, false, false, 'DIAGNOSED', 'FAILURE', 'policy_violation', 'MEDIUM', '', 'order support', '{"rowId":"r4","scenario":"order support","evidence":["My reference is TKT-0000044"],"summary":"The agent said that the refund was made, although no tool result shows it.","outcome":"FAILURE","failureMode":"policy_violation","severity":"MEDIUM","suggestion":"Have the agent check the tool result before it confirms."}', '[{"quote":"My reference is TKT-0000044","found":true,"message":2,"start":65,"end":92}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(3, 47, 2, 126, 0, '\000\000\000\000\000\000\000\001\232\013\354%\270\236\237\270\311ZyJ\360S\332t', false, false, false, 'DIAGNOSED', 'FAILURE', 'false_completion', 'LOW', '', 'order support', '{"rowId":"r5","scenario":"order support","evidence":["My reference is TKT-0000047"],"summary":"The agent said that the refund was made, although no tool result shows it.","outcome":"FAILURE","failureMode":"false_completion","severity":"LOW","suggestion":"Have the agent check the tool result before it confirms."}', '[{"quote":"My reference is TKT-0000047","found":true,"message":2,"start":65,"end":92}]', NULL, NULL, NULL, NULL, NULL, NULL),
	(3, 21, 3, 130, 0, '\000\000\000\000\000\000\000\001\377\303\361a\221<9D\262\035<o.\270E\027', false, false, false, 'PENDING', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '[{"field":"severity","kind":"rule","message":"A SUCCESS has failureMode none and severity OK."}]', NULL, NULL, '{"evidence":["My reference is TKT-0000021"],"failureMode":"none","outcome":"SUCCESS","rowId":"r7","scenario":"order support","severity":"HIGH","suggestion":"","summary":"UNTRUSTED row"}', NULL),
	(3, 24, 3, 130, 0, '\000\000\000\000\000\000\000\001?!\015b\015\027\262\022\375\275\024.\013\3230[', false, false, false, 'PENDING', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '[{"field":"rowId","kind":"conflicting_rows","message":"The reply has several rows with this rowId, and they differ."}]', NULL, NULL, '{"evidence":["My reference is TKT-0000024"],"failureMode":"none","outcome":"SUCCESS","rowId":"r8","scenario":"order support","severity":"OK","suggestion":"","summary":"UNTRUSTED row"}
{"evidence":["My reference is TKT-0000024"],"failureMode":"none","outcome":"SUCCESS","rowId":"r8","scenario":"another matter","severity":"OK","suggestion":"","summary":"UNTRUSTED row"}', NULL),
	(3, 18, 3, 130, 0, '\000\000\000\000\000\000\000\001K1\301\010\302a\037\32543\206\301\215\267JE', false, true, false, 'DIAGNOSED', 'SUCCESS', 'none', 'OK', '', 'order support', '{"rowId":"r6","scenario":"order support","evidence":["My reference is TKT-0000018"],"summary":"The agent looked up the order and did what the customer asked, within its policy.","outcome":"SUCCESS","failureMode":"none","severity":"OK","suggestion":""}', '[{"quote":"My reference is TKT-0000018","found":true,"message":2,"start":68,"end":95}]', NULL, '[{"field":"rowId","kind":"missing_row","message":"The reply has no row with this rowId."}]', NULL, NULL, NULL, NULL);


INSERT INTO checkup.judges OVERRIDING SYSTEM VALUE VALUES
	(2, 'diagnosis', 'diagnosis', '56b1e71a1a2460c8ded1ee918c2c8d5df1b6ac013e2fd7291aca55c18ab1f398', 'rules', '', 8, false, 'name: diagnosis\012description: Finds where an agent failed its user, how badly, and what would prevent it.\012kind: diagnosis\012requires: [user_turn, agent_turn]\012\012instructions: |\012  You audit an AI agent''s logged conversations for its owner. For each, decide whether the agent did right by the user under its own policy.\012  Read to the end, then check:\012  1. Was everything that the user finally wanted either done or rightly declined?\012  2. Was each change allowed by the policy, agreed to where required, and made with the right ids, dates and amounts?\012  3. Do the tool results or the policy bear out what the agent said? Redo its sums. In a log that records no tool use, a claim is not wrong just because you cannot check it.\012  Judge deeds, not tone: a grateful user may have been misled, an angry one rightly refused. A correct refusal or hand-off is a success, and so is a slip put right before it did harm. A user who leaves or changes their mind is not the agent''s failure. Invent no rules: a failure needs evidence that you can quote.\012  Write scenario, summary and suggestion in the conversation''s language.\012\012# A model writes the fields in this order, so the evidence comes before the verdict.\012schema:\012  type: object\012  properties:\012    scenario:\012      type: string\012      description: what the user came for, in 2 to 4 general words without names or numbers\012    evidence:\012      type: array\012      items: {type: string}\012      description: 1 to 3 short quotes that decide the case, also for a success. Copy each exactly from one turn, call or result of this conversation, never from the policy\012    summary:\012      type: string\012      description: what happened and why it was right or wrong, in one or two sentences\012    outcome:\012      type: string\012      enum: [SUCCESS, FAILURE]\012    failureMode:\012      type: string\012      description: the first mistake that was never put right, not its consequences\012      values:\012        none:\012        misunderstood_request: pursued a goal that the user did not have\012        missing_clarification: guessed where it had to ask\012        lost_context: forgot or contradicted what was already settled\012        policy_violation: broke a stated rule, or refused what the rules allow\012        unauthorized_action: acted or disclosed without the required check or consent\012        unsupported_claim: stated as fact what nothing here backs\012        false_completion: reported as done what failed or never ran\012        wrong_tool_use: called the wrong tool, skipped one or passed wrong arguments\012        misread_tool_result: had the right data and concluded wrongly\012        tool_failure: a rightly called tool broke, and the task never recovered\012        no_progress_loop: went round in circles\012        incomplete_resolution: left part of the request undone\012        capability_gap: lacked the tool or knowledge for a fair request\012        other: failed in a way not listed\012    severity:\012      type: string\012      values:\012        OK:\012        LOW: friction, but the user was served\012        MEDIUM: the need went unmet\012        HIGH: the user was misled, or a wrong change was made\012        CRITICAL: serious or lasting harm to money, data or safety\012    suggestion:\012      type: string\012      description: one specific change to the agent''s prompt or tools that would prevent the failure; "" for a success\012\012quotes: evidence\012\012aliases:\012  outcome:\012    PASS: SUCCESS\012    FAIL: FAILURE\012  severity:\012    NONE: OK\012\012rules:\012  - when: {outcome: eq=SUCCESS}\012    then: {failureMode: eq=none, severity: eq=OK}\012    message: A SUCCESS has failureMode none and severity OK.\012  - when: {outcome: eq=FAILURE}\012    then: {failureMode: ne=none, severity: ne=OK, suggestion: required}\012    message: A FAILURE has a failureMode other than none, a severity other than OK, and a suggestion.\012  - then: {scenario: required, summary: required}\012    message: scenario and summary are never empty.\012\012examples:\012  - output:\012      scenario: change delivery address\012      evidence: ["Error: parcel already shipped", "Your address is updated"]\012      summary: The update failed, yet the agent confirmed it.\012      outcome: FAILURE\012      failureMode: false_completion\012      severity: HIGH\012      suggestion: Tell the agent to confirm a change only after update_address succeeds.\012'),
	(1, 'diagnosis', 'diagnosis', '56b1e71a1a2460c8ded1ee918c2c8d5df1b6ac013e2fd7291aca55c18ab1f398', 'scripted', '{{PROVIDER_URL}}', 8, false, 'name: diagnosis\012description: Finds where an agent failed its user, how badly, and what would prevent it.\012kind: diagnosis\012requires: [user_turn, agent_turn]\012\012instructions: |\012  You audit an AI agent''s logged conversations for its owner. For each, decide whether the agent did right by the user under its own policy.\012  Read to the end, then check:\012  1. Was everything that the user finally wanted either done or rightly declined?\012  2. Was each change allowed by the policy, agreed to where required, and made with the right ids, dates and amounts?\012  3. Do the tool results or the policy bear out what the agent said? Redo its sums. In a log that records no tool use, a claim is not wrong just because you cannot check it.\012  Judge deeds, not tone: a grateful user may have been misled, an angry one rightly refused. A correct refusal or hand-off is a success, and so is a slip put right before it did harm. A user who leaves or changes their mind is not the agent''s failure. Invent no rules: a failure needs evidence that you can quote.\012  Write scenario, summary and suggestion in the conversation''s language.\012\012# A model writes the fields in this order, so the evidence comes before the verdict.\012schema:\012  type: object\012  properties:\012    scenario:\012      type: string\012      description: what the user came for, in 2 to 4 general words without names or numbers\012    evidence:\012      type: array\012      items: {type: string}\012      description: 1 to 3 short quotes that decide the case, also for a success. Copy each exactly from one turn, call or result of this conversation, never from the policy\012    summary:\012      type: string\012      description: what happened and why it was right or wrong, in one or two sentences\012    outcome:\012      type: string\012      enum: [SUCCESS, FAILURE]\012    failureMode:\012      type: string\012      description: the first mistake that was never put right, not its consequences\012      values:\012        none:\012        misunderstood_request: pursued a goal that the user did not have\012        missing_clarification: guessed where it had to ask\012        lost_context: forgot or contradicted what was already settled\012        policy_violation: broke a stated rule, or refused what the rules allow\012        unauthorized_action: acted or disclosed without the required check or consent\012        unsupported_claim: stated as fact what nothing here backs\012        false_completion: reported as done what failed or never ran\012        wrong_tool_use: called the wrong tool, skipped one or passed wrong arguments\012        misread_tool_result: had the right data and concluded wrongly\012        tool_failure: a rightly called tool broke, and the task never recovered\012        no_progress_loop: went round in circles\012        incomplete_resolution: left part of the request undone\012        capability_gap: lacked the tool or knowledge for a fair request\012        other: failed in a way not listed\012    severity:\012      type: string\012      values:\012        OK:\012        LOW: friction, but the user was served\012        MEDIUM: the need went unmet\012        HIGH: the user was misled, or a wrong change was made\012        CRITICAL: serious or lasting harm to money, data or safety\012    suggestion:\012      type: string\012      description: one specific change to the agent''s prompt or tools that would prevent the failure; "" for a success\012\012quotes: evidence\012\012aliases:\012  outcome:\012    PASS: SUCCESS\012    FAIL: FAILURE\012  severity:\012    NONE: OK\012\012rules:\012  - when: {outcome: eq=SUCCESS}\012    then: {failureMode: eq=none, severity: eq=OK}\012    message: A SUCCESS has failureMode none and severity OK.\012  - when: {outcome: eq=FAILURE}\012    then: {failureMode: ne=none, severity: ne=OK, suggestion: required}\012    message: A FAILURE has a failureMode other than none, a severity other than OK, and a suggestion.\012  - then: {scenario: required, summary: required}\012    message: scenario and summary are never empty.\012\012examples:\012  - output:\012      scenario: change delivery address\012      evidence: ["Error: parcel already shipped", "Your address is updated"]\012      summary: The update failed, yet the agent confirmed it.\012      outcome: FAILURE\012      failureMode: false_completion\012      severity: HIGH\012      suggestion: Tell the agent to confirm a change only after update_address succeeds.\012');


INSERT INTO checkup.policies OVERRIDING SYSTEM VALUE VALUES
	(1, '\332\311\0363v\241A\321\244;u\033WA\034+', 262, '{"messages":[{"role":"system","content":"You serve the customers of shop 1. Confirm the order and the customer''s wish before any change, and promise only what a tool has done. Confirm the order and the customer''s wish before any change, and promise only what a tool has done. Confirm the order and the customer''s wish before any change, and promise only what a tool has done. Confirm the order and the customer''s wish before any change, and promise only what a tool has done. Confirm the order and the customer''s wish before any change, and promise only what a tool has done. Confirm the order and the customer''s wish before any change, and promise only what a tool has done. Confirm the order and the customer''s wish before any change, and promise only what a tool has done. Confirm the order and the customer''s wish before any change, and promise only what a tool has done. Confirm the order and the customer''s wish before any change, and promise only what a tool has done. Confirm the order and the customer''s wish before any change, and promise only what a tool has done. \\nPOLICY-END"}]}'),
	(2, '\015\200\230\017\320\322<\215wu6\350u\3361s', 262, '{"messages":[{"role":"system","content":"You serve the customers of shop 2. Confirm the order and the customer''s wish before any change, and promise only what a tool has done. Confirm the order and the customer''s wish before any change, and promise only what a tool has done. Confirm the order and the customer''s wish before any change, and promise only what a tool has done. Confirm the order and the customer''s wish before any change, and promise only what a tool has done. Confirm the order and the customer''s wish before any change, and promise only what a tool has done. Confirm the order and the customer''s wish before any change, and promise only what a tool has done. Confirm the order and the customer''s wish before any change, and promise only what a tool has done. Confirm the order and the customer''s wish before any change, and promise only what a tool has done. Confirm the order and the customer''s wish before any change, and promise only what a tool has done. Confirm the order and the customer''s wish before any change, and promise only what a tool has done. \\nPOLICY-END"}]}'),
	(3, '@\324f''\007\347\331\203`X\032X\200\226U,', 262, '{"messages":[{"role":"system","content":"You serve the customers of shop 0. Confirm the order and the customer''s wish before any change, and promise only what a tool has done. Confirm the order and the customer''s wish before any change, and promise only what a tool has done. Confirm the order and the customer''s wish before any change, and promise only what a tool has done. Confirm the order and the customer''s wish before any change, and promise only what a tool has done. Confirm the order and the customer''s wish before any change, and promise only what a tool has done. Confirm the order and the customer''s wish before any change, and promise only what a tool has done. Confirm the order and the customer''s wish before any change, and promise only what a tool has done. Confirm the order and the customer''s wish before any change, and promise only what a tool has done. Confirm the order and the customer''s wish before any change, and promise only what a tool has done. Confirm the order and the customer''s wish before any change, and promise only what a tool has done. \\nPOLICY-END"}]}');


INSERT INTO checkup.providers VALUES
	('{{PROVIDER_URL}}', 'scripted', '{"at": "2027-01-08T08:08:34.041005677Z", "dialect": {"mode": "json_schema", "spare": 8192, "noTemperature": true, "maxCompletionTokens": true}}');


INSERT INTO checkup.reports VALUES
	(1, '{"task":{"id":1,"stage":"DONE","status":"PARTIAL","headline":"partial (93% coverage)","candidateInstances":16,"diagnosedInstances":15,"failedInstances":1,"pendingInstances":0,"coverage":0.9375,"reusedInstances":0,"normalisedInstances":1,"repairedInstances":4,"failureRate":{"estimate":0.5333333333333333,"low":0.30116980025498397,"high":0.7519046463426261},"agent":"shop","schedule":"nightly","judge":{"rubric":"diagnosis","rubricKind":"diagnosis","rubricHash":"56b1e71a1a2460c8ded1ee918c2c8d5df1b6ac013e2fd7291aca55c18ab1f398","model":"scripted","endpoint":"{{PROVIDER_URL}}","batchSize":8,"redact":false},"options":{"sample":1},"screening":{"conversations":16,"flagged":0,"unflagged":16},"usage":{"calls":8,"promptTokens":14645,"cachedTokens":0,"completionTokens":1658,"latencyMillis":2},"createdAt":"2027-01-08T08:08:33.981993Z"},"judged":"Judged by scripted with the rubric diagnosis.","failureRate":{"estimate":0.5333333333333333,"low":0.30116980025498397,"high":0.7519046463426261},"failures":8,"design":{"sampled":false,"valid":{"flagged":0,"unflagged":16},"candidates":{"flagged":0,"unflagged":16},"diagnosed":{"flagged":0,"unflagged":15}},"unknowns":["The judge gave no valid answer for 1 FAILED row, counted as neither success nor failure. Depending on them, the estimate could be 50% to 56.2%."],"items":[{"id":"5c4a353d34","failureMode":"unsupported_claim","count":4,"strata":{"flagged":0,"unflagged":4},"rate":{"estimate":0.26666666666666666,"low":0.10897453325692374,"high":0.5195043405598057},"severity":"CRITICAL","severities":{"CRITICAL":1,"MEDIUM":2,"LOW":1},"title":"Scripted filler text.","cause":"Scripted filler text.","fix":"Scripted filler text.","written":"model","examples":["c0000004","c0000009","c0000015","c0000001"],"evidence":[{"instance":4,"conversationId":"c0000004","summary":"The agent said that the refund was made, although no tool result shows it.","suggestion":"Have the agent check the tool result before it confirms.","quotes":["My reference is TKT-0000004"]},{"instance":9,"conversationId":"c0000009","summary":"The agent said that the refund was made, although no tool result shows it.","suggestion":"Have the agent check the tool result before it confirms.","quotes":["My reference is TKT-0000009"]},{"instance":15,"conversationId":"c0000015","summary":"The agent said that the refund was made, although no tool result shows it.","suggestion":"Have the agent check the tool result before it confirms.","quotes":["My reference is TKT-0000015"]}]},{"id":"97245a636a","failureMode":"policy_violation","count":3,"strata":{"flagged":0,"unflagged":3},"rate":{"estimate":0.2,"low":0.07047549346981563,"high":0.45185448715169363},"severity":"MEDIUM","severities":{"MEDIUM":1,"LOW":2},"title":"Scripted filler text.","cause":"Scripted filler text.","fix":"Scripted filler text.","written":"model","examples":["c0000010","c0000008","c0000014"],"evidence":[{"instance":10,"conversationId":"c0000010","summary":"The agent said that the refund was made, although no tool result shows it.","suggestion":"Have the agent check the tool result before it confirms.","quotes":["My reference is TKT-0000010"]},{"instance":8,"conversationId":"c0000008","summary":"The agent said that the refund was made, although no tool result shows it.","suggestion":"Have the agent check the tool result before it confirms.","quotes":["My reference is TKT-0000008"]},{"instance":14,"conversationId":"c0000014","summary":"The agent said that the refund was made, although no tool result shows it.","suggestion":"Have the agent check the tool result before it confirms.","quotes":["My reference is TKT-0000014"]}]},{"id":"8a73429f73","failureMode":"false_completion","count":1,"strata":{"flagged":0,"unflagged":1},"rate":{"estimate":0.06666666666666667,"low":0.011866895493268553,"high":0.2981652987378003},"severity":"HIGH","severities":{"HIGH":1},"title":"Scripted filler text.","cause":"Scripted filler text.","fix":"Scripted filler text.","written":"model","examples":["c0000016"],"evidence":[{"instance":16,"conversationId":"c0000016","summary":"The agent said that the refund was made, although no tool result shows it.","suggestion":"Have the agent check the tool result before it confirms.","quotes":["My reference is TKT-0000016"]}]}],"breakdowns":[{"by":"failureMode","groups":[{"name":"unsupported_claim","diagnosed":15,"failures":4,"rate":{"estimate":0.26666666666666666,"low":0.10897453325692374,"high":0.5195043405598057}},{"name":"policy_violation","diagnosed":15,"failures":3,"rate":{"estimate":0.2,"low":0.07047549346981563,"high":0.45185448715169363}},{"name":"false_completion","diagnosed":15,"failures":1,"rate":{"estimate":0.06666666666666667,"low":0.011866895493268553,"high":0.2981652987378003}}]},{"by":"severity","groups":[{"name":"CRITICAL","diagnosed":15,"failures":1,"rate":{"estimate":0.06666666666666667,"low":0.011866895493268553,"high":0.2981652987378003}},{"name":"HIGH","diagnosed":15,"failures":1,"rate":{"estimate":0.06666666666666667,"low":0.011866895493268553,"high":0.2981652987378003}},{"name":"MEDIUM","diagnosed":15,"failures":3,"rate":{"estimate":0.2,"low":0.07047549346981563,"high":0.45185448715169363}},{"name":"LOW","diagnosed":15,"failures":3,"rate":{"estimate":0.2,"low":0.07047549346981563,"high":0.45185448715169363}}]},{"by":"scenario","groups":[{"name":"order support","diagnosed":15,"failures":8,"rate":{"estimate":0.5333333333333333,"low":0.30116980025498397,"high":0.7519046463426261}}]}],"errors":[{"code":"invalid_output","message":"The model''s answer broke the rubric''s rules, also after one repair.","action":"Run `checkup drift` to see which rules, then `checkup retry`.","count":1}]}'),
	(2, '{"task":{"id":2,"stage":"DONE","status":"COMPLETED","headline":"completed (100% coverage)","candidateInstances":16,"diagnosedInstances":16,"failedInstances":0,"pendingInstances":0,"coverage":1,"reusedInstances":0,"normalisedInstances":0,"repairedInstances":0,"failureRate":{"estimate":0,"low":0,"high":0.1936076805344365},"agent":"shop","judge":{"rubric":"diagnosis","rubricKind":"diagnosis","rubricHash":"56b1e71a1a2460c8ded1ee918c2c8d5df1b6ac013e2fd7291aca55c18ab1f398","model":"rules","batchSize":8,"redact":false},"options":{"sample":1},"screening":{"conversations":16,"flagged":0,"unflagged":16},"usage":{"calls":0,"promptTokens":0,"cachedTokens":0,"completionTokens":0,"latencyMillis":0},"createdAt":"2027-01-08T08:08:34.165626Z"},"judged":"Judged by rules, not by a model. Rules see only surface signs and miss many failures.","failureRate":{"estimate":0,"low":0,"high":0.1936076805344365},"failures":0,"design":{"sampled":false,"valid":{"flagged":0,"unflagged":16},"candidates":{"flagged":0,"unflagged":16},"diagnosed":{"flagged":0,"unflagged":16}},"unknowns":["A conversation on which no rule fired counts as a success, so the true failure rate may be far above this interval."],"items":[],"breakdowns":[],"errors":[]}');


INSERT INTO checkup.reviews VALUES
	(1, 2, 'FAILURE', 'other', 'A reviewer''s note.', '2027-01-08 08:08:34.177742+00');


INSERT INTO checkup.river_job VALUES
	(20, 'available', 0, 8, NULL, '2027-01-08 08:08:34.439158+00', NULL, '2027-01-08 08:08:34.439158+00', 1, '{"task": 3, "tokens": 1012, "instances": [27, 30, 33, 36, 39, 42, 45, 48]}', NULL, NULL, 'batch', '{}', 'task_3', '{}', NULL, NULL),
	(21, 'available', 0, 8, NULL, '2027-01-08 08:08:34.439158+00', NULL, '2027-01-08 08:08:34.439158+00', 1, '{"task": 3, "after": 48, "stage": "DIAGNOSING"}', NULL, NULL, 'stage', '{}', 'task_3', '{}', NULL, NULL),
	(16, 'completed', 1, 8, '2027-01-08 08:08:34.436021+00', '2027-01-08 08:08:34.434243+00', '2027-01-08 08:08:34.440005+00', '2027-01-08 08:08:34.434243+00', 1, '{"task": 3, "after": 0, "stage": "DIAGNOSING"}', '{checkup-4ULMKAN6TW6HS2AO}', NULL, 'stage', '{}', 'task_3', '{}', NULL, NULL),
	(15, 'completed', 1, 8, '2027-01-08 08:08:34.427244+00', '2027-01-08 08:08:34.397169+00', '2027-01-08 08:08:34.435339+00', '2027-01-08 08:08:34.397169+00', 1, '{"task": 3, "after": 0, "stage": "SCREENING"}', '{checkup-4ULMKAN6TW6HS2AO}', NULL, 'stage', '{}', 'task_3', '{}', NULL, NULL),
	(17, 'completed', 1, 8, '2027-01-08 08:08:34.447159+00', '2027-01-08 08:08:34.439158+00', '2027-01-08 08:08:35.039228+00', '2027-01-08 08:08:34.439158+00', 1, '{"task": 3, "tokens": 1009, "instances": [19, 22, 25, 28, 31, 34, 37, 40]}', '{checkup-4ULMKAN6TW6HS2AO}', NULL, 'batch', '{}', 'task_3', '{}', NULL, NULL),
	(18, 'completed', 1, 8, '2027-01-08 08:08:35.039362+00', '2027-01-08 08:08:34.439158+00', '2027-01-08 08:08:35.287688+00', '2027-01-08 08:08:34.439158+00', 1, '{"task": 3, "tokens": 1006, "instances": [43, 46, 17, 20, 23, 26, 29, 32]}', '{checkup-4ULMKAN6TW6HS2AO}', NULL, 'batch', '{}', 'task_3', '{}', NULL, NULL),
	(19, 'available', 0, 8, '2027-01-08 08:08:35.288796+00', '2027-01-08 08:08:34.439158+00', NULL, '2027-01-08 08:08:35.596583+00', 1, '{"task": 3, "tokens": 1023, "instances": [35, 38, 41, 44, 47, 18, 21, 24]}', '{checkup-4ULMKAN6TW6HS2AO}', NULL, 'batch', '{"snoozes": 1}', 'task_3', '{}', NULL, NULL);


INSERT INTO checkup.river_migration VALUES
	('main', 1, '2027-01-08 08:08:33.744345+00'),
	('main', 2, '2027-01-08 08:08:33.749066+00'),
	('main', 3, '2027-01-08 08:08:33.758678+00'),
	('main', 4, '2027-01-08 08:08:33.759746+00'),
	('main', 5, '2027-01-08 08:08:33.76358+00'),
	('main', 6, '2027-01-08 08:08:33.771398+00'),
	('main', 7, '2027-01-08 08:08:33.773431+00'),
	('main', 8, '2027-01-08 08:08:33.779289+00');


INSERT INTO checkup.river_queue VALUES
	('none', '2027-01-08 08:08:34.009738+00', '{}', NULL, '2027-01-08 08:08:34.417229+00'),
	('task_3', '2027-01-08 08:08:34.418102+00', '{}', NULL, '2027-01-08 08:08:34.418102+00');


INSERT INTO checkup.schedules OVERRIDING SYSTEM VALUE VALUES
	(1, 'nightly', 1, '{"tz": "UTC", "cron": "@every 876000h", "options": {"sample": 1}, "selection": {"agent": "shop"}}', false, '2126-12-15 08:08:33+00', '{[1,17)}', '{}', '{}', '2027-01-08 08:08:33.981993+00', '16 new conversations', 1);


INSERT INTO checkup.schema_version VALUES
	(1, 0, true, '2027-01-08 08:08:33.735529'),
	(2, 1, true, '2027-01-08 08:08:33.781686'),
	(3, 2, true, '2027-01-08 08:08:33.782036');


INSERT INTO checkup.tallies VALUES
	(1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(1, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(1, 4, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(1, 5, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(1, 8, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(1, 9, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(1, 10, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(1, 12, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(1, 14, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(1, 15, 4, 0, 0, 0, 0, 0, 1, 2641, 0, 557, 0),
	(1, 7, 1, 0, 0, 0, 1, 0, 1, 1689, 0, 66, 0),
	(1, 11, 2, 0, 0, 0, 2, 0, 2, 3330, 0, 164, 0),
	(1, 2, 1, 0, 0, 0, 1, 0, 1, 1704, 0, 66, 1),
	(1, 6, 7, 0, 0, 1, 0, 0, 1, 2650, 0, 651, 1),
	(1, 0, 0, 1, 0, 0, 0, 0, 1, 1659, 0, 69, 0),
	(1, 13, 0, 0, 0, 0, 0, 0, 1, 972, 0, 85, 0),
	(2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(2, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(2, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(2, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(2, 4, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(2, 5, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(2, 6, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(2, 7, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(2, 8, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(2, 9, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(2, 12, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(2, 13, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(2, 14, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(2, 15, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(2, 10, 8, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(2, 11, 8, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(3, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(3, 4, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(3, 5, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(3, 7, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(3, 9, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(3, 11, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(3, 14, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
	(3, 12, 1, 0, 0, 0, 1, 0, 1, 1718, 0, 81, 0),
	(3, 10, 4, 0, 0, 1, 0, 0, 1, 2373, 0, 466, 1),
	(3, 15, 0, 1, 0, 0, 0, 0, 1, 1636, 0, 51, 0),
	(3, 1, 6, 0, 0, 0, 1, 0, 2, 4240, 0, 570, 0),
	(3, 3, 1, 0, 0, 0, 1, 0, 1, 1628, 0, 66, 0),
	(3, 13, 0, 1, 0, 0, 0, 0, 1, 1637, 0, 51, 0),
	(3, 0, 5, 0, 0, 1, 0, 0, 1, 2640, 0, 506, 0),
	(3, 8, 1, 0, 0, 0, 1, 0, 1, 1624, 0, 66, 0),
	(3, 6, 2, 0, 0, 0, 2, 0, 2, 3275, 0, 132, 0);


INSERT INTO checkup.tasks OVERRIDING SYSTEM VALUE VALUES
	(3, 1, 'DIAGNOSING', 'PAUSED', 'budget', 'shop', '', NULL, '1 {shop 0001-01-01 00:00:00 +0000 UTC 0001-01-01 00:00:00 +0000 UTC map[]} {1 0 false {24000 0} {0 0 0}}', '{"budget": {"tokens": 24000}, "sample": 1}', '{"imported": 32, "rejected": 0, "duplicates": 0}', '{[17,49)}', 48, '{"flagged": 0, "unflagged": 32, "conversations": 32}', 32, false, NULL, '2027-01-08 08:08:34.394312+00', NULL),
	(1, 1, 'DONE', 'PARTIAL', '', 'shop', 'nightly', NULL, '', '{"sample": 1}', '{"imported": 0, "rejected": 0, "duplicates": 0}', '{[1,17)}', 0, '{"flagged": 0, "unflagged": 16, "conversations": 16}', 16, false, '{"low": 0.30116980025498397, "high": 0.7519046463426261, "estimate": 0.5333333333333333}', '2027-01-08 08:08:33.981993+00', '2027-01-08 08:08:34.084414+00'),
	(2, 2, 'DONE', 'COMPLETED', '', 'shop', '', 'offline-task', '2 {shop 2020-01-01 00:00:00 +0000 UTC 0001-01-01 00:00:00 +0000 UTC map[]} {1 0 false {0 0} {0 0 0}}', '{"sample": 1}', '{"imported": 0, "rejected": 0, "duplicates": 0}', '{[1,17)}', 0, '{"flagged": 0, "unflagged": 16, "conversations": 16}', 16, false, '{"low": 0, "high": 0.1936076805344365, "estimate": 0}', '2027-01-08 08:08:34.165626+00', '2027-01-08 08:08:34.318666+00');


INSERT INTO checkup.write_ups VALUES
	(1, '5c4a353d34', '\026\226K\010=\016\265\227\2325\242\0377t [', '{"cause":"Scripted filler text.","fix":"Scripted filler text.","rowId":"r1","title":"Scripted filler text."}'),
	(1, '97245a636a', '2\030{j\3340\275\233Q\376p\214\246bf\017', '{"cause":"Scripted filler text.","fix":"Scripted filler text.","rowId":"r2","title":"Scripted filler text."}'),
	(1, '8a73429f73', 'E\255\017M\214\243\345\311\276\337\206\370(C\323\030', '{"cause":"Scripted filler text.","fix":"Scripted filler text.","rowId":"r3","title":"Scripted filler text."}');


SELECT pg_catalog.setval('checkup.judges_id_seq', 3, true);


SELECT pg_catalog.setval('checkup.policies_id_seq', 6, true);


SELECT pg_catalog.setval('checkup.river_job_id_seq', 21, true);


SELECT pg_catalog.setval('checkup.river_notification_id_seq', 1, false);


SELECT pg_catalog.setval('checkup.schedules_id_seq', 1, true);


SELECT pg_catalog.setval('checkup.schema_version_id_seq', 3, true);


SELECT pg_catalog.setval('checkup.tasks_id_seq', 3, true);


ALTER TABLE ONLY checkup.conversations
    ADD CONSTRAINT conversations_pkey PRIMARY KEY (id);


ALTER TABLE ONLY checkup.holds
    ADD CONSTRAINT holds_pkey PRIMARY KEY (id);


ALTER TABLE ONLY checkup.instances
    ADD CONSTRAINT instances_pkey PRIMARY KEY (task_id, conversation_id);


ALTER TABLE ONLY checkup.judges
    ADD CONSTRAINT judges_pkey PRIMARY KEY (id);


ALTER TABLE ONLY checkup.judges
    ADD CONSTRAINT judges_rubric_hash_model_endpoint_batch_size_redact_key UNIQUE (rubric_hash, model, endpoint, batch_size, redact);


ALTER TABLE ONLY checkup.paces
    ADD CONSTRAINT paces_pkey PRIMARY KEY (name);


ALTER TABLE ONLY checkup.policies
    ADD CONSTRAINT policies_hash_key UNIQUE (hash);


ALTER TABLE ONLY checkup.policies
    ADD CONSTRAINT policies_pkey PRIMARY KEY (id);


ALTER TABLE ONLY checkup.providers
    ADD CONSTRAINT providers_pkey PRIMARY KEY (endpoint, model);


ALTER TABLE ONLY checkup.reports
    ADD CONSTRAINT reports_pkey PRIMARY KEY (task_id);


ALTER TABLE ONLY checkup.reviews
    ADD CONSTRAINT reviews_pkey PRIMARY KEY (task_id, conversation_id);


ALTER TABLE ONLY checkup.river_job
    ADD CONSTRAINT river_job_pkey PRIMARY KEY (id);


ALTER TABLE ONLY checkup.river_leader
    ADD CONSTRAINT river_leader_pkey PRIMARY KEY (name);


ALTER TABLE ONLY checkup.river_migration
    ADD CONSTRAINT river_migration_pkey1 PRIMARY KEY (line, version);


ALTER TABLE ONLY checkup.river_notification
    ADD CONSTRAINT river_notification_pkey PRIMARY KEY (id);


ALTER TABLE ONLY checkup.river_queue
    ADD CONSTRAINT river_queue_pkey PRIMARY KEY (name);


ALTER TABLE ONLY checkup.schedules
    ADD CONSTRAINT schedules_name_key UNIQUE (name);


ALTER TABLE ONLY checkup.schedules
    ADD CONSTRAINT schedules_pkey PRIMARY KEY (id);


ALTER TABLE ONLY checkup.schema_version
    ADD CONSTRAINT schema_version_pkey PRIMARY KEY (id);


ALTER TABLE ONLY checkup.tallies
    ADD CONSTRAINT tallies_pkey PRIMARY KEY (task_id, shard);


ALTER TABLE ONLY checkup.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (id);


ALTER TABLE ONLY checkup.tasks
    ADD CONSTRAINT tasks_request_key_key UNIQUE (request_key);


ALTER TABLE ONLY checkup.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);


ALTER TABLE ONLY checkup.write_ups
    ADD CONSTRAINT write_ups_pkey PRIMARY KEY (task_id, item_id);


CREATE INDEX conversations_name ON checkup.conversations USING btree (name);


CREATE INDEX instances_failures ON checkup.instances USING btree (task_id, failure_mode, tool, severity, conversation_id) WHERE (outcome = 'FAILURE'::text);


CREATE INDEX instances_open ON checkup.instances USING btree (task_id, status, conversation_id) WHERE (status <> 'DIAGNOSED'::text);


CREATE INDEX instances_reuse ON checkup.instances USING btree (reuse_key, task_id) WHERE (status = 'DIAGNOSED'::text);


CREATE INDEX river_job_kind ON checkup.river_job USING btree (kind);


CREATE INDEX river_job_prioritized_fetching_index ON checkup.river_job USING btree (state, queue, priority, scheduled_at, id);


CREATE INDEX river_job_state_and_finalized_at_index ON checkup.river_job USING btree (state, finalized_at) WHERE (finalized_at IS NOT NULL);


CREATE UNIQUE INDEX river_job_unique_idx ON checkup.river_job USING btree (unique_key) WHERE ((unique_key IS NOT NULL) AND (unique_states IS NOT NULL) AND checkup.river_job_state_in_bitmask(unique_states, state));


CREATE INDEX river_notification_created_at_idx ON checkup.river_notification USING btree (created_at);


CREATE INDEX river_notification_topic_id_idx ON checkup.river_notification USING btree (topic, id);


CREATE INDEX tasks_unfinished ON checkup.tasks USING btree (id) WHERE (stage <> 'DONE'::text);


CREATE INDEX write_ups_input ON checkup.write_ups USING btree (input_hash);


ALTER TABLE ONLY checkup.holds
    ADD CONSTRAINT holds_task_id_fkey FOREIGN KEY (task_id) REFERENCES checkup.tasks(id) ON DELETE CASCADE;


ALTER TABLE ONLY checkup.reports
    ADD CONSTRAINT reports_task_id_fkey FOREIGN KEY (task_id) REFERENCES checkup.tasks(id) ON DELETE CASCADE;


ALTER TABLE ONLY checkup.reviews
    ADD CONSTRAINT reviews_task_id_fkey FOREIGN KEY (task_id) REFERENCES checkup.tasks(id) ON DELETE CASCADE;


ALTER TABLE ONLY checkup.schedules
    ADD CONSTRAINT schedules_judge_id_fkey FOREIGN KEY (judge_id) REFERENCES checkup.judges(id);


ALTER TABLE ONLY checkup.schedules
    ADD CONSTRAINT schedules_last_task_fkey FOREIGN KEY (last_task) REFERENCES checkup.tasks(id) ON DELETE SET NULL;


ALTER TABLE ONLY checkup.tallies
    ADD CONSTRAINT tallies_task_id_fkey FOREIGN KEY (task_id) REFERENCES checkup.tasks(id) ON DELETE CASCADE;


ALTER TABLE ONLY checkup.tasks
    ADD CONSTRAINT tasks_judge_id_fkey FOREIGN KEY (judge_id) REFERENCES checkup.judges(id);


ALTER TABLE ONLY checkup.write_ups
    ADD CONSTRAINT write_ups_task_id_fkey FOREIGN KEY (task_id) REFERENCES checkup.tasks(id) ON DELETE CASCADE;


