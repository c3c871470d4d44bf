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
CREATE TABLE public.findings (
    server_id text NOT NULL,
    layout text NOT NULL,
    key bytea NOT NULL,
    shape text NOT NULL,
    seen_at double precision NOT NULL
);
CREATE TABLE public.followed (
    id text NOT NULL,
    operation_id text NOT NULL,
    at double precision NOT NULL,
    body text NOT NULL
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
    floor bigint,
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
    about text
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
    by_id boolean,
    unsettled boolean,
    run_id text,
    prune_at double precision,
    target_state text,
    front boolean,
    resume_at double precision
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
CREATE TABLE public.tokens (
    name text NOT NULL,
    role text NOT NULL,
    hash text NOT NULL,
    created_by text NOT NULL,
    created_at double precision NOT NULL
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
INSERT INTO public.alembic_version VALUES ('0008');
INSERT INTO public.alerts VALUES ('1081e3e5da2c8ae6', '5c6e219fde7953aa:dff08c896aa91f5f:10aec2c8f0d5:292c904d7cb52cce', '5c6e219fde7953aa', 'default', 'dff08c896aa91f5f', 'mail', 'plain', '10aec2c8f0d5:292c904d7cb52cce', '["default"]', 'firing', 1798705981.682311, 1798705981.682311, NULL, 1798705981.682311, '3 waiting, limit 2', 'critical');
INSERT INTO public.changes VALUES ('5e785724f587a57b', 1798705981.1285763, 'root', 'user', 'Add the user ann as operator', NULL, NULL, NULL);
INSERT INTO public.changes VALUES ('7063f31c8da910af', 1798705981.1929278, 'ann', 'token', 'Add the token ci as viewer', NULL, NULL, NULL);
INSERT INTO public.changes VALUES ('57f25abf8fc2b7bf', 1798705981.2062213, 'ann', 'rule', 'Add a rule: queue = mail, depth_above = 2', NULL, NULL, 'mail');
INSERT INTO public.findings VALUES ('5c6e219fde7953aa', 'plain', '\x6d61696c', 'list', 1798705981.465321);
INSERT INTO public.findings VALUES ('5c6e219fde7953aa', 'plain', '\x6d61696c3a64656164', 'list', 1798705981.4653225);
INSERT INTO public.followed VALUES ('76e9a1fd3a572897', '0921ee8138c2', 1798705981.973595, 'bb1d5781111d84f7b');
INSERT INTO public.history VALUES (10, 1798705980, 915961492249749315, 4, NULL, NULL, 50, 4, 0, 0, 3, NULL, NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.history VALUES (10, 1798705980, 670844891173233679, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.history VALUES (60, 1798705980, 670844891173233679, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.history VALUES (60, 1798705980, 915961492249749315, 4, NULL, NULL, 50, 4, 0, 0, 3, NULL, NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.history VALUES (300, 1798705800, 670844891173233679, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.history VALUES (300, 1798705800, 915961492249749315, 4, NULL, NULL, 50, 4, 0, 0, 3, NULL, NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.history VALUES (3600, 1798704000, 670844891173233679, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.history VALUES (3600, 1798704000, 915961492249749315, 4, NULL, NULL, 50, 4, 0, 0, 3, NULL, NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.operations VALUES ('ec02df01b4c6', 'ec02df01b4c6', '3921cd6c69cbe204', '5c6e219fde7953aa', 'default', 'plain', 'mail', 'dff08c896aa91f5f', 'dead', 'delete', 'Delete 10 dead letters', 'tester', 1798705981.9121373, 1798705981.9312062, 'done', 10, 10, 0, 0, NULL, '{"action":"delete","queue":{"server":"default","layout":"plain","name":"mail","bins":{"waiting":[{"key":"bWFpbA==","kind":"list","head":"right"}],"dead":[{"key":"bWFpbDpkZWFk","kind":"list","head":"right","may_rotate":true}]},"dead_order_fixed":true,"end_fixed":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"An operator has set its pop direction.","pop_source":"operator"},"state":"dead","total":10,"each":4,"strategy":"shift","undo":"restore","legs":[{"part":0,"span":{"count":10,"size":4,"anchor":"0ade7c2cf97f75d0fe5dbbcea5ce7e29902ba3cda1883801c1dfd96eea8cc2b6ac3478d69a3c81fa1b6453892473a46777de68daecd823bada4b9237bacccdf1","arrivals":40,"length":50,"mean":4},"newest":{"0ade7c2cf97f75d0":1,"fe5dbbcea5ce7e29":1,"902ba3cda1883801":1,"c1dfd96eea8cc2b6":1,"ac3478d69a3c81fa":1,"1b6453892473a467":1,"77de68daecd823ba":1,"da4b9237bacccdf1":1,"356a192b7913b04c":1,"b6589fc6ab0dc82c":1}}],"limit":10,"idle":60.0,"dead_before":50}', '{"batch":2,"stamp":"b320528e9b1e","leg":2,"changed":10,"run_id":"d33375fa964b13e142f5dab330a0ce52042aec32","finished":true,"closed":true}', false, '3105-6f93e0406af25090', 1798705986.9312062, 1830241981.9312062, NULL, NULL, NULL, NULL, NULL, NULL, false, 'd33375fa964b13e142f5dab330a0ce52042aec32', 1830241981.9312062, NULL, false, NULL);
INSERT INTO public.operations VALUES ('0921ee8138c2', '0921ee8138c2', 'bcecbc8e1661da26', '5c6e219fde7953aa', 'default', 'plain', 'mail', 'dff08c896aa91f5f', 'dead', 'requeue', 'Requeue 40 dead letters, at 0.1 a second', 'ann', 1798705981.9640574, NULL, 'running', 40, 1, 0, 0, NULL, '{"action":"requeue","queue":{"server":"default","layout":"plain","name":"mail","bins":{"waiting":[{"key":"bWFpbA==","kind":"list","head":"right"}],"dead":[{"key":"bWFpbDpkZWFk","kind":"list","head":"right","may_rotate":true}]},"dead_order_fixed":true,"end_fixed":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"An operator has set its pop direction.","pop_source":"operator"},"state":"dead","total":40,"each":5,"strategy":"pick","legs":[{"part":0,"span":{"count":40,"size":5,"anchor":"2e01e17467891f7c64e095fe763fc624827bfc458708f0b4fe2ef495a1152561fb644351560d829698fbc42faedc02490286dd552c9bea9a92cfceb39d57d914","arrivals":0,"length":40,"mean":5},"newest":{"2e01e17467891f7c":1,"64e095fe763fc624":1,"827bfc458708f0b4":1,"fe2ef495a1152561":1,"fb644351560d8296":1,"98fbc42faedc0249":1,"0286dd552c9bea9a":1,"92cfceb39d57d914":1,"761f22b2c1593d0b":1,"af3e133428b9e25c":1,"ca3512f4dfa95a03":1,"5b384ce32d8cdef0":1,"cb7a1d775e800fd1":1,"fc074d501302eb2b":1,"972a67c48192728a":1,"f1f836cb4ea6efb2":1,"b6692ea5df920cad":1,"cb4e5208b4cd8726":1,"632667547e7cd3e0":1,"22d200f8670dbdb3":1,"7719a1c782a1ba91":1,"0a57cb53ba59c46f":1,"bc33ea4e26e5e1af":1,"887309d048beef83":1,"f6e1126cedebf23e":1,"4d134bc072212ace":1,"d435a6cdd786300d":1,"12c6fc06c99a4623":1,"472b07b9fcf2c245":1,"91032ad7bbcb6cf7":1,"b3f0c7f6bb763af1":1,"9e6a55b6b4563e65":1,"0716d9708d321ffb":1,"1574bddb75c78a6f":1,"f1abd670358e036c":1,"fa35e192121eabf3":1,"bd307a3ec329e10a":1,"7b52009b64fd0a2a":1,"17ba0791499db908":1,"b1d5781111d84f7b":1}}],"target":{"queue":{"server":"default","layout":"plain","name":"mail","bins":{"waiting":[{"key":"bWFpbA==","kind":"list","head":"right"}],"dead":[{"key":"bWFpbDpkZWFk","kind":"list","head":"right","may_rotate":true}]},"dead_order_fixed":true,"end_fixed":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"An operator has set its pop direction.","pop_source":"operator"},"state":"waiting"},"rate":0.1,"idle":60.0,"dead_before":40}', '{"batch":1,"stamp":"1a624af9821b","leg":1,"span":{"count":39,"size":5,"anchor":"2e01e17467891f7c64e095fe763fc624827bfc458708f0b4fe2ef495a1152561fb644351560d829698fbc42faedc02490286dd552c9bea9a92cfceb39d57d914","arrivals":0,"length":39,"reach":5000,"mean":5},"changed":1,"run_id":"d33375fa964b13e142f5dab330a0ce52042aec32"}', false, '3105-6f93e0406af25090', 1798705982.5088067, NULL, NULL, NULL, 'dff08c896aa91f5f', NULL, NULL, NULL, NULL, NULL, NULL, 'waiting', false, NULL);
INSERT INTO public.overrides VALUES ('bob@example.com', NULL, 'ann', 1);
INSERT INTO public.queue_settings VALUES ('5c6e219fde7953aa', 'mail', 'dead_oldest', 'right');
INSERT INTO public.queue_settings VALUES ('5c6e219fde7953aa', 'mail', 'pop', 'right');
INSERT INTO public.revisions VALUES ('5c6e219fde7953aa/findings', '643a21e7f0bd46af');
INSERT INTO public.revisions VALUES ('5c6e219fde7953aa', 'b30ae7cfcc4bd692');
INSERT INTO public.rules VALUES ('10aec2c8f0d5', '{"queue": "mail", "depth_above": 2}', 'ann', 1798705981.2016323);
INSERT INTO public.samples VALUES ('5c6e219fde7953aa', '', 1798705982.2902915, '\x78017d52dbae1b210c7cef57447e462b606fb09fd1d7aa8a1c2e09ca66592d6cdad328ff5e83a2ea4847294fc6187b663c0fc00c9318b51a79af956ca4e6528b9ec139467b7cf7b839b4613927987efc6460709e4b2819a75b8ef10a136f386f8594aad79afaf683d2ba63700f194bed03ee6e4b212e30c17767433a8c0d6f440f0cf6e42c41eaa594626030875b20889cc11ae7603ee8c312dd3d985c7e33a861f94115a7399aeb2bc675754b010993a7918e41c2bb3b7a0c73a978e5b67d3906ba42a7841fb5d5c27ac9bbd6c19378c5c5b86da970adf75c19a507442d7cef0b05c1d1196994e7b69fa49646f3ce8ee6d44b635c29c8ee374187eef00b432628ec50d91c24e14e819a7f925e348392ad100cf014f77c3ca1b9ce91d0e76d774f3adf1e90dc46b25147eb3cee73a636337e5035a5d61943d163c11bb5851bf1a45be5f6057ba1b62fb9127b418389b66369ad30b59ab8ff1b4fe90ba5cb7e1f60c3d9a5324d0d7e745d3b7ac41e476f2aa13f85cfff9825e768e15fddf62cb6d9685d45b4cf93d325781a474de36ceb64de0c9cdcca3ba5c796ab969c9ac85275a7efdf8eefd5be394cfb562c5185ae22e44b9566c34c8cc8c9a4c71a57a2bd85f325c3f32faca4f1ee');
INSERT INTO public.sign_ins VALUES ('5412ee0b70f3214af8907c553c2346e7f269207b5224c813012b85dffd612b71', 'ann', '43925c9e6a918bc9', '127.0.0.1', 'a browser', 1798705981.1781173, 2798705981.1780815, false);
INSERT INTO public.tokens VALUES ('ci', 'viewer', '77310a65537291bc0ee78c1f4ecab72ee5727b22331b57212b3fdfc759f64b2d', 'ann', 1798705981.1901975);
INSERT INTO public.users VALUES ('ann', 'operator', '$argon2id$v=19$m=19456,t=2,p=1$yKWNwmP38IQ8AEH0twxX3A$0Q/JUoD+PcjkYcUc5NuOPRGL1pyxddRAIZTX6mZL3fY', '43925c9e6a918bc9', 1798705981.1086662);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT alerts_open_key_key UNIQUE (open_key);
ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT alerts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.announcements
    ADD CONSTRAINT announcements_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.changes
    ADD CONSTRAINT changes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.findings
    ADD CONSTRAINT findings_pkey PRIMARY KEY (server_id, layout, key);
ALTER TABLE ONLY public.followed
    ADD CONSTRAINT followed_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.groupings
    ADD CONSTRAINT groupings_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.guesses
    ADD CONSTRAINT guesses_pkey PRIMARY KEY (bucket, guess);
ALTER TABLE ONLY public.history
    ADD CONSTRAINT history_pkey PRIMARY KEY (step, at, series);
ALTER TABLE ONLY public.incidents
    ADD CONSTRAINT incidents_pkey PRIMARY KEY (alert_id, target);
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
ALTER TABLE ONLY public.queue_settings
    ADD CONSTRAINT queue_settings_pkey PRIMARY KEY (server_id, queue, name);
ALTER TABLE ONLY public.revisions
    ADD CONSTRAINT revisions_pkey PRIMARY KEY (server_id);
ALTER TABLE ONLY public.rules
    ADD CONSTRAINT rules_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.samples
    ADD CONSTRAINT samples_pkey PRIMARY KEY (server_id, queue_id);
ALTER TABLE ONLY public.secrets
    ADD CONSTRAINT secrets_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.shifts
    ADD CONSTRAINT shifts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.sign_ins
    ADD CONSTRAINT sign_ins_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_hash_key UNIQUE (hash);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.uploads
    ADD CONSTRAINT uploads_pkey PRIMARY KEY (id, first);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (name);
CREATE INDEX ix_alerts_fired_at ON public.alerts USING btree (fired_at);
CREATE INDEX ix_alerts_queue_id ON public.alerts USING btree (queue_id);
CREATE INDEX ix_changes_at ON public.changes USING btree (at);
CREATE INDEX ix_followed_operation_id ON public.followed USING btree (operation_id);
CREATE INDEX ix_notices_at ON public.notices USING btree (at);
CREATE INDEX ix_notices_status ON public.notices USING btree (status);
CREATE INDEX ix_operations_ended_at ON public.operations USING btree (ended_at);
CREATE INDEX ix_operations_prune_at ON public.operations USING btree (prune_at);
CREATE INDEX ix_operations_resume_at ON public.operations USING btree (resume_at);
CREATE INDEX ix_operations_started_at ON public.operations USING btree (started_at);
CREATE INDEX ix_operations_status ON public.operations USING btree (status);
CREATE INDEX ix_operations_trash_until ON public.operations USING btree (trash_until);
CREATE INDEX ix_operations_unsettled ON public.operations USING btree (unsettled);
CREATE INDEX ix_shifts_at ON public.shifts USING btree (at);
CREATE INDEX ix_sign_ins_name ON public.sign_ins USING btree (name);
CREATE INDEX ix_sign_ins_until ON public.sign_ins USING btree (until);
