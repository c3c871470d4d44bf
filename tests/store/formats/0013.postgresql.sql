CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.alerts (
    id text NOT NULL,
    open_key text,
    server_id text NOT NULL,
    server text NOT NULL,
    queue_id text NOT NULL,
    queue text,
    layout text,
    rule_id text NOT NULL,
    routes text NOT NULL,
    status text NOT NULL,
    since double precision NOT NULL,
    fired_at double precision,
    resolved_at double precision,
    announced_at double precision,
    summary text NOT NULL,
    severity text DEFAULT 'critical'::text NOT NULL
);
CREATE TABLE public.announcements (
    id text NOT NULL,
    at double precision NOT NULL,
    kind text NOT NULL,
    routes text NOT NULL,
    headline text NOT NULL,
    detail text NOT NULL,
    about text
);
CREATE TABLE public.attempts (
    scope text NOT NULL,
    identity text NOT NULL,
    attempts integer NOT NULL,
    copies_left integer NOT NULL,
    at double precision NOT NULL,
    gave_up integer NOT NULL,
    payload text,
    passed_at double precision,
    seen_at double precision NOT NULL
);
CREATE TABLE public.changes (
    id text NOT NULL,
    at double precision NOT NULL,
    actor text NOT NULL,
    action text NOT NULL,
    summary text NOT NULL,
    server text,
    layout text,
    queue text
);
CREATE TABLE public.discovered_keys (
    server_id text NOT NULL,
    layout text NOT NULL,
    key bytea NOT NULL,
    shape text NOT NULL,
    seen_at double precision NOT NULL
);
CREATE TABLE public.followed_batches (
    operation_id text NOT NULL,
    first bigint NOT NULL,
    size bigint NOT NULL,
    fingerprints text NOT NULL,
    outcomes text NOT NULL,
    renamed text NOT NULL,
    marker text NOT NULL,
    found_at text
);
CREATE TABLE public.groupings (
    key text NOT NULL,
    at double precision NOT NULL,
    body text NOT NULL
);
CREATE TABLE public.guesses (
    bucket text NOT NULL,
    guess text NOT NULL,
    at double precision NOT NULL
);
CREATE TABLE public.heard_workers (
    server_id text NOT NULL,
    layout text NOT NULL,
    body text NOT NULL
);
CREATE TABLE public.history (
    step integer NOT NULL,
    at bigint NOT NULL,
    series bigint NOT NULL,
    waiting bigint,
    delayed bigint,
    active bigint,
    dead bigint,
    backlog bigint,
    oldest bigint,
    stalled bigint,
    lowest_backlog bigint,
    workers bigint,
    held bigint,
    overdue_for bigint,
    flow_bound bigint,
    inflow double precision,
    outflow double precision,
    dead_rate double precision
);
CREATE TABLE public.incidents (
    alert_id text NOT NULL,
    target text NOT NULL,
    about text NOT NULL
);
CREATE TABLE public.job_types (
    id bigint NOT NULL,
    server_id text NOT NULL,
    layout text NOT NULL,
    queue_id text NOT NULL,
    queue text,
    name text NOT NULL,
    first_at double precision NOT NULL,
    last_at double precision NOT NULL
);
CREATE TABLE public.key_decisions (
    server_id text NOT NULL,
    pattern text NOT NULL,
    answer text NOT NULL,
    actor text NOT NULL,
    at double precision NOT NULL
);
CREATE TABLE public.leases (
    name text NOT NULL,
    holder text NOT NULL,
    until double precision NOT NULL
);
CREATE TABLE public.manifests (
    operation_id text NOT NULL,
    number integer NOT NULL,
    body bytea NOT NULL
);
CREATE TABLE public.mutes (
    scope text NOT NULL,
    until double precision NOT NULL,
    actor text NOT NULL,
    server text,
    layout text,
    queue text
);
CREATE TABLE public.notices (
    id text NOT NULL,
    at double precision NOT NULL,
    target text NOT NULL,
    label text NOT NULL,
    kind text NOT NULL,
    title text NOT NULL,
    body text NOT NULL,
    status text NOT NULL,
    attempts integer NOT NULL,
    next_at double precision NOT NULL,
    error text,
    about text,
    audience text
);
CREATE TABLE public.operations (
    id text NOT NULL,
    key text NOT NULL,
    request text NOT NULL,
    server_id text NOT NULL,
    server text NOT NULL,
    layout text NOT NULL,
    queue text NOT NULL,
    queue_id text NOT NULL,
    state text NOT NULL,
    action text NOT NULL,
    summary text NOT NULL,
    actor text NOT NULL,
    started_at double precision NOT NULL,
    ended_at double precision,
    status text NOT NULL,
    total bigint,
    changed bigint NOT NULL,
    gone bigint NOT NULL,
    refused bigint NOT NULL,
    note text,
    plan text NOT NULL,
    progress text NOT NULL,
    cancelling boolean NOT NULL,
    owner text,
    owned_until double precision NOT NULL,
    trash_until double precision,
    undone_by text,
    undoes text,
    target_id text,
    followed integer,
    returned integer,
    unsettled boolean,
    run_id text,
    prune_at double precision,
    target_state text,
    front boolean,
    resume_at double precision,
    start_at double precision,
    policy_id text,
    tracing boolean,
    traced text,
    restored bigint,
    checkpoint text
);
CREATE TABLE public.other_keys (
    server_id text NOT NULL,
    stamp text NOT NULL,
    body bytea NOT NULL
);
CREATE TABLE public.overrides (
    name text NOT NULL,
    role text,
    actor text NOT NULL,
    at double precision NOT NULL
);
CREATE TABLE public.policies (
    id text NOT NULL,
    body text NOT NULL,
    ended_at double precision
);
CREATE TABLE public.policy_runs (
    server_id text NOT NULL,
    policy_id text NOT NULL,
    queue_id text NOT NULL,
    version bigint NOT NULL,
    at double precision NOT NULL,
    body text NOT NULL
);
CREATE TABLE public.policy_stops (
    scope text NOT NULL,
    actor text NOT NULL,
    at double precision NOT NULL
);
CREATE TABLE public.queue_settings (
    server_id text NOT NULL,
    queue text NOT NULL,
    name text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.revisions (
    server_id text NOT NULL,
    stamp text NOT NULL
);
CREATE TABLE public.rules (
    id text NOT NULL,
    body text NOT NULL,
    actor text NOT NULL,
    saved_at double precision NOT NULL
);
CREATE TABLE public.run_coverage (
    server_id text NOT NULL,
    layout text NOT NULL,
    queue_id text NOT NULL,
    since double precision NOT NULL,
    body text NOT NULL
);
CREATE TABLE public.run_cursors (
    server_id text NOT NULL,
    layout text NOT NULL,
    name text NOT NULL,
    body text NOT NULL
);
CREATE TABLE public.run_figures (
    step integer NOT NULL,
    at bigint NOT NULL,
    type_id bigint NOT NULL,
    succeeded bigint NOT NULL,
    failed bigint NOT NULL,
    retried bigint NOT NULL,
    unknown bigint NOT NULL,
    arrived bigint NOT NULL,
    durations bytea NOT NULL
);
CREATE TABLE public.run_gaps (
    server_id text NOT NULL,
    layout text NOT NULL,
    queue_id text NOT NULL,
    start_at double precision NOT NULL,
    end_at double precision NOT NULL
);
CREATE TABLE public.run_progress (
    server_id text NOT NULL,
    version bigint NOT NULL,
    through double precision NOT NULL,
    skipped text NOT NULL
);
CREATE TABLE public.runs (
    number bigint NOT NULL,
    type_id bigint NOT NULL,
    id text NOT NULL,
    outcome text NOT NULL,
    at double precision NOT NULL,
    ended_at double precision NOT NULL,
    run_seconds double precision,
    wait_seconds double precision,
    worker text,
    error text,
    preview text,
    result text
);
CREATE SEQUENCE public.runs_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.runs_number_seq OWNED BY public.runs.number;
CREATE TABLE public.samples (
    server_id text NOT NULL,
    queue_id text NOT NULL,
    at double precision NOT NULL,
    body bytea NOT NULL
);
CREATE TABLE public.secrets (
    name text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.shifts (
    id text NOT NULL,
    at double precision NOT NULL,
    server_id text NOT NULL,
    queue_id text NOT NULL,
    layout text NOT NULL,
    queue text NOT NULL,
    kind text NOT NULL,
    text text NOT NULL
);
CREATE TABLE public.sign_ins (
    id text NOT NULL,
    name text NOT NULL,
    nonce text NOT NULL,
    address text NOT NULL,
    browser text NOT NULL,
    began_at double precision NOT NULL,
    until double precision NOT NULL,
    ended boolean NOT NULL
);
CREATE TABLE public.snapshots (
    server_id text NOT NULL,
    name text NOT NULL,
    at double precision NOT NULL,
    body text NOT NULL
);
CREATE TABLE public.tokens (
    name text NOT NULL,
    role text NOT NULL,
    hash text NOT NULL,
    created_by text NOT NULL,
    created_at double precision NOT NULL
);
CREATE TABLE public.trace_cursors (
    server_id text NOT NULL,
    queue_id text NOT NULL,
    version bigint NOT NULL,
    body text NOT NULL
);
CREATE TABLE public.uploads (
    id text NOT NULL,
    first bigint NOT NULL,
    count integer NOT NULL,
    at double precision NOT NULL,
    body bytea NOT NULL
);
CREATE TABLE public.users (
    name text NOT NULL,
    role text NOT NULL,
    password_hash text,
    nonce text NOT NULL,
    created_at double precision NOT NULL
);
ALTER TABLE ONLY public.runs ALTER COLUMN number SET DEFAULT nextval('public.runs_number_seq'::regclass);
INSERT INTO public.alembic_version VALUES ('0013');
INSERT INTO public.alerts VALUES ('fd5907fe8657a9e3', '5c6e219fde7953aa:dff08c896aa91f5f:fbdc1e85af2a:292c904d7cb52cce', '5c6e219fde7953aa', 'default', 'dff08c896aa91f5f', 'mail', 'plain', 'fbdc1e85af2a:292c904d7cb52cce', '["default"]', 'firing', 1798795843.622737, 1798795843.622737, NULL, 1798795843.622737, '3 waiting, limit 2', 'critical');
INSERT INTO public.attempts VALUES ('4bf81438fa2219d3', 'i1', 2, 0, 1, 1, NULL, NULL, 1099511627776);
INSERT INTO public.changes VALUES ('e343e66d82566566', 1798795843.4377794, 'root', 'user', 'Add the user ann as operator', NULL, NULL, NULL);
INSERT INTO public.changes VALUES ('eaac578927b74f1a', 1798795843.4854958, 'ann', 'token', 'Add the token ci as viewer', NULL, NULL, NULL);
INSERT INTO public.changes VALUES ('7540839474cbaf64', 1798795843.4906173, 'ann', 'rule', 'Add a rule: queue = mail, depth_above = 2', NULL, NULL, 'mail');
INSERT INTO public.changes VALUES ('a3c3dfa8e7f221c0', 1798795843.5041437, 'ann', 'policy', 'Add the policy “retry mail”. Retries dead letters after 1 day, up to 5 times each.', NULL, NULL, 'mail');
INSERT INTO public.discovered_keys VALUES ('5c6e219fde7953aa', 'plain', '\x6d61696c', 'list', 1798795843.5884814);
INSERT INTO public.discovered_keys VALUES ('5c6e219fde7953aa', 'plain', '\x6d61696c3a64656164', 'list', 1798795843.5884838);
INSERT INTO public.followed_batches VALUES ('4233d9de40dd', 0, 1, 'bb1d5781111d84f7b', 'w', '{}', '{}', '[]');
INSERT INTO public.history VALUES (10, 1798795840, 915961492249749315, 4, NULL, NULL, 50, 4, 0, 0, 3, NULL, NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.history VALUES (10, 1798795840, 670844891173233679, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.history VALUES (60, 1798795800, 670844891173233679, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.history VALUES (60, 1798795800, 915961492249749315, 4, NULL, NULL, 50, 4, 0, 0, 3, NULL, NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.history VALUES (300, 1798795800, 670844891173233679, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.history VALUES (300, 1798795800, 915961492249749315, 4, NULL, NULL, 50, 4, 0, 0, 3, NULL, NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.history VALUES (3600, 1798794000, 670844891173233679, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.history VALUES (3600, 1798794000, 915961492249749315, 4, NULL, NULL, 50, 4, 0, 0, 3, NULL, NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.incidents VALUES ('kept', 'pager', '{"key":"kept","severity":"error","rule":"stalled","link":"link","started_at":1.0,"server":"default","queue":"mail","layout":"plain"}');
INSERT INTO public.operations VALUES ('2838829c8b06', '2838829c8b06', '05f9ad779e25823e', '5c6e219fde7953aa', 'default', 'plain', 'mail', 'dff08c896aa91f5f', 'dead', 'delete', 'Delete 10 dead letters', 'tester', 1798795843.7694488, 1798795843.7830508, 'done', 10, 10, 0, 0, NULL, '{"action":"delete","queue":{"server":"default","layout":"plain","name":"mail","bins":{"waiting":[{"key":"bWFpbA==","kind":"list","head":"right"}],"dead":[{"key":"bWFpbDpkZWFk","kind":"list","head":"right","may_rotate":true}]},"dead_order_fixed":true,"end_fixed":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"An operator has set its pop direction.","pop_source":"operator"},"state":"dead","total":10,"each":4,"strategy":"shift","undo":"restore","key_ranges":[{"part":0,"span":{"count":10,"size":4,"marker":"0ade7c2cf97f75d0fe5dbbcea5ce7e29902ba3cda1883801c1dfd96eea8cc2b6ac3478d69a3c81fa1b6453892473a46777de68daecd823bada4b9237bacccdf1","arrivals":40,"length":50,"mean":4},"newest":{"0ade7c2cf97f75d0":1,"fe5dbbcea5ce7e29":1,"902ba3cda1883801":1,"c1dfd96eea8cc2b6":1,"ac3478d69a3c81fa":1,"1b6453892473a467":1,"77de68daecd823ba":1,"da4b9237bacccdf1":1,"356a192b7913b04c":1,"b6589fc6ab0dc82c":1}}],"limit":10,"idle":60.0,"dead_before":50}', '{"batch":2,"stamp":"6a9f7a9d6571","position":2,"changed":10,"trims":1,"run_id":"a2941e0f884886eb7e2777e8fe23000b6850bd8f","finished":true,"closed":true}', false, '19077-8832c2bba6861d0f', 1798795848.7830508, 1830331843.7830508, NULL, NULL, NULL, NULL, NULL, false, 'a2941e0f884886eb7e2777e8fe23000b6850bd8f', 1830331843.7830508, NULL, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.operations VALUES ('4233d9de40dd', '4233d9de40dd', 'c49478971e0acd35', '5c6e219fde7953aa', 'default', 'plain', 'mail', 'dff08c896aa91f5f', 'dead', 'requeue', 'Requeue 40 dead letters, at 0.1 a second', 'ann', 1798795843.802488, NULL, 'running', 40, 1, 0, 0, NULL, '{"action":"requeue","queue":{"server":"default","layout":"plain","name":"mail","bins":{"waiting":[{"key":"bWFpbA==","kind":"list","head":"right"}],"dead":[{"key":"bWFpbDpkZWFk","kind":"list","head":"right","may_rotate":true}]},"dead_order_fixed":true,"end_fixed":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"An operator has set its pop direction.","pop_source":"operator"},"state":"dead","total":40,"each":5,"strategy":"pick","key_ranges":[{"part":0,"span":{"count":40,"size":5,"marker":"2e01e17467891f7c64e095fe763fc624827bfc458708f0b4fe2ef495a1152561fb644351560d829698fbc42faedc02490286dd552c9bea9a92cfceb39d57d914","arrivals":0,"length":40,"mean":5},"newest":{"2e01e17467891f7c":1,"64e095fe763fc624":1,"827bfc458708f0b4":1,"fe2ef495a1152561":1,"fb644351560d8296":1,"98fbc42faedc0249":1,"0286dd552c9bea9a":1,"92cfceb39d57d914":1,"761f22b2c1593d0b":1,"af3e133428b9e25c":1,"ca3512f4dfa95a03":1,"5b384ce32d8cdef0":1,"cb7a1d775e800fd1":1,"fc074d501302eb2b":1,"972a67c48192728a":1,"f1f836cb4ea6efb2":1,"b6692ea5df920cad":1,"cb4e5208b4cd8726":1,"632667547e7cd3e0":1,"22d200f8670dbdb3":1,"7719a1c782a1ba91":1,"0a57cb53ba59c46f":1,"bc33ea4e26e5e1af":1,"887309d048beef83":1,"f6e1126cedebf23e":1,"4d134bc072212ace":1,"d435a6cdd786300d":1,"12c6fc06c99a4623":1,"472b07b9fcf2c245":1,"91032ad7bbcb6cf7":1,"b3f0c7f6bb763af1":1,"9e6a55b6b4563e65":1,"0716d9708d321ffb":1,"1574bddb75c78a6f":1,"f1abd670358e036c":1,"fa35e192121eabf3":1,"bd307a3ec329e10a":1,"7b52009b64fd0a2a":1,"17ba0791499db908":1,"b1d5781111d84f7b":1}}],"target":{"queue":{"server":"default","layout":"plain","name":"mail","bins":{"waiting":[{"key":"bWFpbA==","kind":"list","head":"right"}],"dead":[{"key":"bWFpbDpkZWFk","kind":"list","head":"right","may_rotate":true}]},"dead_order_fixed":true,"end_fixed":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"An operator has set its pop direction.","pop_source":"operator"},"state":"waiting"},"rate":0.1,"stop_if_failing":true,"idle":60.0,"keeps_copy":true,"dead_before":40}', '{"batch":1,"stamp":"a1653b875104","position":1,"span":{"count":39,"size":5,"marker":"2e01e17467891f7c64e095fe763fc624827bfc458708f0b4fe2ef495a1152561fb644351560d829698fbc42faedc02490286dd552c9bea9a92cfceb39d57d914","arrivals":0,"length":39,"reach":5000,"mean":5},"changed":1,"trims":1,"run_id":"a2941e0f884886eb7e2777e8fe23000b6850bd8f"}', false, '19077-8832c2bba6861d0f', 1798795844.3778636, NULL, NULL, NULL, 'dff08c896aa91f5f', 1, 0, NULL, NULL, NULL, 'waiting', false, NULL, NULL, NULL, true, '{"waiting":1,"busy_at":1798795844.2619605}', NULL, '{"at":1798795843.8077724,"dead":40,"changed":{"2838829c8b06":10,"4233d9de40dd":0},"run_ids":["a2941e0f884886eb7e2777e8fe23000b6850bd8f"],"caps":{"length":3,"calls":[1,0,0,0]},"newest_dead":["2e01e17467891f7c","64e095fe763fc624","827bfc458708f0b4","fe2ef495a1152561","fb644351560d8296","98fbc42faedc0249","0286dd552c9bea9a","92cfceb39d57d914"],"trims":{"2838829c8b06":1,"4233d9de40dd":0}}');
INSERT INTO public.overrides VALUES ('bob@example.com', NULL, 'ann', 1);
INSERT INTO public.policies VALUES ('508539a8d5ddd8e6', '{"id":"508539a8d5ddd8e6","kind":"retry","name":"retry mail","queue":"mail","server":"*","filter":{},"max_attempts":5,"after":86400.0,"typed":{"queue":"mail","after":"1d"},"server_ids":["5c6e219fde7953aa"],"actor":"ann","created_at":1798795843.4957182}', NULL);
INSERT INTO public.policy_runs VALUES ('5c6e219fde7953aa', '508539a8d5ddd8e6', 'dff08c896aa91f5f', 2, 1798795843.7169113, '{"budget":{"left":750,"untried":50,"since":1798795843.7055185},"pending":50,"next_at":1798882243.695235,"read_at":1798795843.7055185}');
INSERT INTO public.queue_settings VALUES ('5c6e219fde7953aa', 'mail', 'dead_oldest', 'right');
INSERT INTO public.queue_settings VALUES ('5c6e219fde7953aa', 'mail', 'pop', 'right');
INSERT INTO public.revisions VALUES ('5c6e219fde7953aa/findings', 'e798fc8bf72c6ee9');
INSERT INTO public.revisions VALUES ('5c6e219fde7953aa', '656a18cd61456669');
INSERT INTO public.rules VALUES ('fbdc1e85af2a', '{"queue": "mail", "depth_above": 2}', 'ann', 1798795843.487605);
INSERT INTO public.samples VALUES ('5c6e219fde7953aa', '', 1798795844.1280286, '\x78017d52c18edb2010bdf72ba239a30863638c3fa3d755648d31246889710d4ebb8df2ef1ddc28aa54edda171866e6cd7bf3ee8019fa4ae94e69d935cdb1121d175dcbe01ce3347cf6f863b39b1d52c69ca07f3b31301842390ac6cb4f911ce33bf4fcc8a91dd76dabb5565ca9a69635839bcf58f2ef70b36bf271861ebedbc9a7833af2632581c196ec4493495955523008feea6952ce6089c19b0f2a98a3bd79934b3583fd582a28630cd1bc3fcfb82c769efc7c86de11a46590f06607873e948c676cdde6c1d3151cb6538395d5ade44e759c3a4f9871c4640bbd37cedad3e9c1c0f9957a0e18ec5a24b8c3e41cef4ca75b445d39e94acc8d93a96c27d109ec851646f366526694c2185b12b2fd459ca039fc449fa91f3bec340f8260939f4bd26b35f5b11542d58a018e71cbc388e63d44a295d78d58a173d6e442a979d0f7ed0ec9ae242eb59facc32d64ea19f0834a29b404f445b519af84015752836ebb02ff11a1e5c66dfecbf2392781902e1609add6a4c66b160a5f285ca42249fcd9a682d6b54ed9a6560e51a2726667f7bb90fb8a66b2966cf1e2ffb2e6a3986ba5a51605ff454e17ef088e9ac630edc8fc28b914ba529cd76d5d494d4622d3867df55f3c0e9f8b7fb598b6b5e85c7427ee2443beec1658311327723c4597b810f1d59f2f191e7f005e3b0188');
INSERT INTO public.sign_ins VALUES ('e9cae7e7e38831e7bd5c8db10b7d0c03d8f22f75849b0ec05ad54f16b4530956', 'ann', 'e3a6719c35377795', '127.0.0.1', 'a browser', 1798795843.4808197, 2798795843.4807825, false);
INSERT INTO public.tokens VALUES ('ci', 'viewer', '1a8480abad1ffd5aaa70de06e3ae26e1c7c148ce21f9082c5a9a62edfa4a7434', 'ann', 1798795843.4843326);
INSERT INTO public.trace_cursors VALUES ('5c6e219fde7953aa', 'dff08c896aa91f5f', 3, '{"at":1798795844.2619605,"dead":39,"changed":{"4233d9de40dd":1,"2838829c8b06":10},"run_ids":["a2941e0f884886eb7e2777e8fe23000b6850bd8f"],"caps":{"length":4,"calls":[2,0,0,0]},"newest_dead":["2e01e17467891f7c","64e095fe763fc624","827bfc458708f0b4","fe2ef495a1152561","fb644351560d8296","98fbc42faedc0249","0286dd552c9bea9a","92cfceb39d57d914"],"trims":{"2838829c8b06":1,"4233d9de40dd":1}}');
INSERT INTO public.users VALUES ('ann', 'operator', '$argon2id$v=19$m=19456,t=2,p=1$uJavP4j1pGaelu2RXDdCww$KJATFsXCEphjL/g7xVdcYd+b9QtnQovQwFk2U4sUBmc', 'e3a6719c35377795', 1798795843.4334507);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT alerts_open_key_key UNIQUE (open_key);
ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT alerts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.announcements
    ADD CONSTRAINT announcements_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.attempts
    ADD CONSTRAINT attempts_pkey PRIMARY KEY (scope, identity);
ALTER TABLE ONLY public.changes
    ADD CONSTRAINT changes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.discovered_keys
    ADD CONSTRAINT findings_pkey PRIMARY KEY (server_id, layout, key);
ALTER TABLE ONLY public.followed_batches
    ADD CONSTRAINT followed_batches_pkey PRIMARY KEY (operation_id, first);
ALTER TABLE ONLY public.groupings
    ADD CONSTRAINT groupings_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.guesses
    ADD CONSTRAINT guesses_pkey PRIMARY KEY (bucket, guess);
ALTER TABLE ONLY public.heard_workers
    ADD CONSTRAINT heard_workers_pkey PRIMARY KEY (server_id, layout);
ALTER TABLE ONLY public.history
    ADD CONSTRAINT history_pkey PRIMARY KEY (step, at, series);
ALTER TABLE ONLY public.incidents
    ADD CONSTRAINT incidents_pkey PRIMARY KEY (alert_id, target);
ALTER TABLE ONLY public.job_types
    ADD CONSTRAINT job_types_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.key_decisions
    ADD CONSTRAINT key_decisions_pkey PRIMARY KEY (server_id, pattern);
ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.manifests
    ADD CONSTRAINT manifests_pkey PRIMARY KEY (operation_id, number);
ALTER TABLE ONLY public.mutes
    ADD CONSTRAINT mutes_pkey PRIMARY KEY (scope);
ALTER TABLE ONLY public.notices
    ADD CONSTRAINT notices_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.operations
    ADD CONSTRAINT operations_key_key UNIQUE (key);
ALTER TABLE ONLY public.operations
    ADD CONSTRAINT operations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.other_keys
    ADD CONSTRAINT other_keys_pkey PRIMARY KEY (server_id);
ALTER TABLE ONLY public.overrides
    ADD CONSTRAINT overrides_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.policies
    ADD CONSTRAINT policies_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.policy_runs
    ADD CONSTRAINT policy_runs_pkey PRIMARY KEY (server_id, policy_id, queue_id);
ALTER TABLE ONLY public.policy_stops
    ADD CONSTRAINT policy_stops_pkey PRIMARY KEY (scope);
ALTER TABLE ONLY public.queue_settings
    ADD CONSTRAINT queue_settings_pkey PRIMARY KEY (server_id, queue, name);
ALTER TABLE ONLY public.revisions
    ADD CONSTRAINT revisions_pkey PRIMARY KEY (server_id);
ALTER TABLE ONLY public.rules
    ADD CONSTRAINT rules_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.run_coverage
    ADD CONSTRAINT run_coverage_pkey PRIMARY KEY (server_id, layout, queue_id);
ALTER TABLE ONLY public.run_cursors
    ADD CONSTRAINT run_cursors_pkey PRIMARY KEY (server_id, layout, name);
ALTER TABLE ONLY public.run_figures
    ADD CONSTRAINT run_figures_pkey PRIMARY KEY (step, at, type_id);
ALTER TABLE ONLY public.run_gaps
    ADD CONSTRAINT run_gaps_pkey PRIMARY KEY (server_id, layout, queue_id, start_at);
ALTER TABLE ONLY public.run_progress
    ADD CONSTRAINT run_progress_pkey PRIMARY KEY (server_id);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.samples
    ADD CONSTRAINT samples_pkey PRIMARY KEY (server_id, queue_id);
ALTER TABLE ONLY public.secrets
    ADD CONSTRAINT secrets_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.shifts
    ADD CONSTRAINT shifts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.sign_ins
    ADD CONSTRAINT sign_ins_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.snapshots
    ADD CONSTRAINT snapshots_pkey PRIMARY KEY (server_id, name);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_hash_key UNIQUE (hash);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.trace_cursors
    ADD CONSTRAINT trace_cursors_pkey PRIMARY KEY (server_id, queue_id);
ALTER TABLE ONLY public.uploads
    ADD CONSTRAINT uploads_pkey PRIMARY KEY (id, first);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (name);
CREATE INDEX ix_alerts_fired_at ON public.alerts USING btree (fired_at);
CREATE INDEX ix_alerts_queue_id ON public.alerts USING btree (queue_id);
CREATE INDEX ix_changes_at ON public.changes USING btree (at);
CREATE INDEX ix_notices_at ON public.notices USING btree (at);
CREATE INDEX ix_notices_status ON public.notices USING btree (status);
CREATE INDEX ix_operations_ended_at ON public.operations USING btree (ended_at);
CREATE INDEX ix_operations_policy_id ON public.operations USING btree (policy_id);
CREATE INDEX ix_operations_prune_at ON public.operations USING btree (prune_at);
CREATE INDEX ix_operations_resume_at ON public.operations USING btree (resume_at);
CREATE INDEX ix_operations_started_at ON public.operations USING btree (started_at);
CREATE INDEX ix_operations_status ON public.operations USING btree (status);
CREATE INDEX ix_operations_tracing ON public.operations USING btree (tracing);
CREATE INDEX ix_operations_trash_until ON public.operations USING btree (trash_until);
CREATE INDEX ix_operations_unsettled ON public.operations USING btree (unsettled);
CREATE INDEX ix_run_gaps_end_at ON public.run_gaps USING btree (end_at);
CREATE INDEX ix_runs_at ON public.runs USING btree (at);
CREATE INDEX ix_runs_type ON public.runs USING btree (type_id, outcome, at);
CREATE INDEX ix_shifts_at ON public.shifts USING btree (at);
CREATE INDEX ix_sign_ins_name ON public.sign_ins USING btree (name);
CREATE INDEX ix_sign_ins_until ON public.sign_ins USING btree (until);
