CREATE TABLE settle_ledger (
	id         bytea PRIMARY KEY,
	key        bytea NOT NULL,
	token      text NOT NULL,
	state      text NOT NULL,
	started    timestamptz NOT NULL,
	ended      timestamptz,
	succeeded  timestamptz,
	last_error bytea,
	result     bytea,
	holder     text,
	lease_end  timestamptz NOT NULL,
	revision   bigint NOT NULL DEFAULT 0
);
CREATE INDEX ON settle_ledger (started, id);
CREATE INDEX ON settle_ledger (started, id) WHERE state <> 'succeeded';
COMMENT ON TABLE settle_ledger IS 'settle ledger, version 1';

INSERT INTO settle_ledger VALUES
	(sha256('create bucket logs'), 'create bucket logs', '0b9c1f5e-7a52-4c1d-9e0f-3d6a8b2c4e71', 'succeeded',
		'2025-03-14 09:26:00Z', NULL, '2025-03-14 09:26:01Z', NULL, '{"ID":"b-17"}',
		'6f0d2b57-31c8-4e9a-b7d4-90a1c5e3f826', '2025-03-14 09:26:30Z', 1),
	(sha256('delete bucket old'), 'delete bucket old', '9e63a2d8-05f1-47bc-a84e-4b7d1c30f695', 'succeeded',
		'2025-03-14 09:27:00Z', NULL, '2025-03-14 09:27:01Z', NULL, 'null',
		'1ac4e8f0-5b26-4d73-89e1-c7f3062b4d9a', '2025-03-14 09:27:30Z', 1),
	(sha256('create queue jobs'), 'create queue jobs', '5d1e7c30-94ab-4f62-8c07-e2b9a4d613f8', 'unsettled',
		'2025-03-14 09:28:00Z', NULL, NULL, '', NULL,
		'83b7d1c9-e042-4a6f-a5d8-2e91f7c0b364', '2025-03-14 09:28:30Z', 1),
	(sha256('caf\351'), 'caf\351', 'c2480d6f-e1b7-4a95-9f3c-186d5e7b0a29', 'unsettled',
		'2025-03-14 09:29:00Z', '2025-03-14 09:29:01Z', NULL, 'reply lost', NULL,
		NULL, '2025-03-14 09:29:01Z', 2),
	(sha256('create topic news'), 'create topic news', 'a7f04b19-2c6e-48d3-b5a1-70c8e9f2d354', 'reserved',
		'2025-03-14 09:30:00Z', NULL, NULL, NULL, NULL,
		'd95e3a62-78f1-4c0b-9b47-5a8c1e6d20f3', '2025-03-14 09:30:30Z', 0);
