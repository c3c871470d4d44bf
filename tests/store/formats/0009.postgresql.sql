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
    awaited boolean NOT NULL,
    gave_up boolean NOT NULL,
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
    by_id boolean,
    unsettled boolean,
    run_id text,
    prune_at double precision,
    target_state text,
    front boolean,
    resume_at double precision,
    start_at double precision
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
INSERT INTO public.alembic_version VALUES ('0009');
INSERT INTO public.alerts VALUES ('f66742f4de5d09ab', '5c6e219fde7953aa:dff08c896aa91f5f:4a346baa54c9:292c904d7cb52cce', '5c6e219fde7953aa', 'default', 'dff08c896aa91f5f', 'mail', 'plain', '4a346baa54c9:292c904d7cb52cce', '["default"]', 'firing', 1798712046.7372515, 1798712046.7372515, NULL, 1798712046.7372515, '3 waiting, limit 2', 'critical');
INSERT INTO public.attempts VALUES ('4bf81438fa2219d3', 'i1', 2, 0, 1, false, true, 1099511627776);
INSERT INTO public.changes VALUES ('337039d5e52237c1', 1798712046.2628307, 'root', 'user', 'Add the user ann as operator', NULL, NULL, NULL);
INSERT INTO public.changes VALUES ('fcdab98d4c5ea06b', 1798712046.3098822, 'ann', 'token', 'Add the token ci as viewer', NULL, NULL, NULL);
INSERT INTO public.changes VALUES ('9780d4efecb8a437', 1798712046.3139482, 'ann', 'rule', 'Add a rule: queue = mail, depth_above = 2', NULL, NULL, 'mail');
INSERT INTO public.changes VALUES ('3f2fff2fe6a5b090', 1798712046.318499, 'ann', 'policy', 'Add the policy “retry mail”. Retries dead letters after 24 h, up to 5 times each.', NULL, NULL, 'mail');
INSERT INTO public.findings VALUES ('5c6e219fde7953aa', 'plain', '\x6d61696c', 'list', 1798712046.4737608);
INSERT INTO public.findings VALUES ('5c6e219fde7953aa', 'plain', '\x6d61696c3a64656164', 'list', 1798712046.4737644);
INSERT INTO public.followed VALUES ('b1f4bd3e74bf908a', 'd83f4a4f5110', 1798712047.0160756, 'bb1d5781111d84f7b');
INSERT INTO public.history VALUES (10, 1798712040, 915961492249749315, 4, NULL, NULL, 50, 4, 0, 0, 3, NULL, NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.history VALUES (10, 1798712040, 670844891173233679, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.history VALUES (60, 1798712040, 670844891173233679, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.history VALUES (60, 1798712040, 915961492249749315, 4, NULL, NULL, 50, 4, 0, 0, 3, NULL, NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.history VALUES (300, 1798711800, 670844891173233679, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.history VALUES (300, 1798711800, 915961492249749315, 4, NULL, NULL, 50, 4, 0, 0, 3, NULL, NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.history VALUES (3600, 1798711200, 670844891173233679, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.history VALUES (3600, 1798711200, 915961492249749315, 4, NULL, NULL, 50, 4, 0, 0, 3, NULL, NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.incidents VALUES ('kept', 'pager', '{"key":"kept","severity":"error","rule":"stalled","link":"link","started_at":1.0,"server":"default","queue":"mail","layout":"plain"}');
INSERT INTO public.operations VALUES ('e512b93ba9e2', 'e512b93ba9e2', 'b5e6084504df88b9', '5c6e219fde7953aa', 'default', 'plain', 'mail', 'dff08c896aa91f5f', 'dead', 'delete', 'Delete 10 dead letters', 'tester', 1798712046.965807, 1798712046.9834232, 'done', 10, 10, 0, 0, NULL, '{"action":"delete","queue":{"server":"default","layout":"plain","name":"mail","bins":{"waiting":[{"key":"bWFpbA==","kind":"list","head":"right"}],"dead":[{"key":"bWFpbDpkZWFk","kind":"list","head":"right","may_rotate":true}]},"dead_order_fixed":true,"end_fixed":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"An operator has set its pop direction.","pop_source":"operator"},"state":"dead","total":10,"each":4,"strategy":"shift","undo":"restore","legs":[{"part":0,"span":{"count":10,"size":4,"anchor":"0ade7c2cf97f75d0fe5dbbcea5ce7e29902ba3cda1883801c1dfd96eea8cc2b6ac3478d69a3c81fa1b6453892473a46777de68daecd823bada4b9237bacccdf1","arrivals":40,"length":50,"mean":4},"newest":{"0ade7c2cf97f75d0":1,"fe5dbbcea5ce7e29":1,"902ba3cda1883801":1,"c1dfd96eea8cc2b6":1,"ac3478d69a3c81fa":1,"1b6453892473a467":1,"77de68daecd823ba":1,"da4b9237bacccdf1":1,"356a192b7913b04c":1,"b6589fc6ab0dc82c":1}}],"limit":10,"idle":60.0,"dead_before":50}', '{"batch":2,"stamp":"079c76ff482a","leg":2,"changed":10,"run_id":"c8b8df1a3b444070c945d46370d29fafbfe38444","finished":true,"closed":true}', false, '7101-11543a06fcbdc004', 1798712051.9834232, 1830248046.9834232, NULL, NULL, NULL, NULL, NULL, NULL, false, 'c8b8df1a3b444070c945d46370d29fafbfe38444', 1830248046.9834232, NULL, false, NULL, NULL);
INSERT INTO public.operations VALUES ('d83f4a4f5110', 'd83f4a4f5110', '43f2e1ad927be4f5', '5c6e219fde7953aa', 'default', 'plain', 'mail', 'dff08c896aa91f5f', 'dead', 'requeue', 'Requeue 40 dead letters, at 0.1 a second', 'ann', 1798712047.006013, NULL, 'running', 40, 1, 0, 0, NULL, '{"action":"requeue","queue":{"server":"default","layout":"plain","name":"mail","bins":{"waiting":[{"key":"bWFpbA==","kind":"list","head":"right"}],"dead":[{"key":"bWFpbDpkZWFk","kind":"list","head":"right","may_rotate":true}]},"dead_order_fixed":true,"end_fixed":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"An operator has set its pop direction.","pop_source":"operator"},"state":"dead","total":40,"each":5,"strategy":"pick","legs":[{"part":0,"span":{"count":40,"size":5,"anchor":"2e01e17467891f7c64e095fe763fc624827bfc458708f0b4fe2ef495a1152561fb644351560d829698fbc42faedc02490286dd552c9bea9a92cfceb39d57d914","arrivals":0,"length":40,"mean":5},"newest":{"2e01e17467891f7c":1,"64e095fe763fc624":1,"827bfc458708f0b4":1,"fe2ef495a1152561":1,"fb644351560d8296":1,"98fbc42faedc0249":1,"0286dd552c9bea9a":1,"92cfceb39d57d914":1,"761f22b2c1593d0b":1,"af3e133428b9e25c":1,"ca3512f4dfa95a03":1,"5b384ce32d8cdef0":1,"cb7a1d775e800fd1":1,"fc074d501302eb2b":1,"972a67c48192728a":1,"f1f836cb4ea6efb2":1,"b6692ea5df920cad":1,"cb4e5208b4cd8726":1,"632667547e7cd3e0":1,"22d200f8670dbdb3":1,"7719a1c782a1ba91":1,"0a57cb53ba59c46f":1,"bc33ea4e26e5e1af":1,"887309d048beef83":1,"f6e1126cedebf23e":1,"4d134bc072212ace":1,"d435a6cdd786300d":1,"12c6fc06c99a4623":1,"472b07b9fcf2c245":1,"91032ad7bbcb6cf7":1,"b3f0c7f6bb763af1":1,"9e6a55b6b4563e65":1,"0716d9708d321ffb":1,"1574bddb75c78a6f":1,"f1abd670358e036c":1,"fa35e192121eabf3":1,"bd307a3ec329e10a":1,"7b52009b64fd0a2a":1,"17ba0791499db908":1,"b1d5781111d84f7b":1}}],"target":{"queue":{"server":"default","layout":"plain","name":"mail","bins":{"waiting":[{"key":"bWFpbA==","kind":"list","head":"right"}],"dead":[{"key":"bWFpbDpkZWFk","kind":"list","head":"right","may_rotate":true}]},"dead_order_fixed":true,"end_fixed":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"An operator has set its pop direction.","pop_source":"operator"},"state":"waiting"},"rate":0.1,"stop_if_failing":true,"idle":60.0,"dead_before":40}', '{"batch":1,"stamp":"7f220fba952b","leg":1,"span":{"count":39,"size":5,"anchor":"2e01e17467891f7c64e095fe763fc624827bfc458708f0b4fe2ef495a1152561fb644351560d829698fbc42faedc02490286dd552c9bea9a92cfceb39d57d914","arrivals":0,"length":39,"reach":5000,"mean":5},"changed":1,"run_id":"c8b8df1a3b444070c945d46370d29fafbfe38444"}', false, '7101-11543a06fcbdc004', 1798712047.540842, NULL, NULL, NULL, 'dff08c896aa91f5f', NULL, NULL, NULL, NULL, NULL, NULL, 'waiting', false, NULL, NULL);
INSERT INTO public.overrides VALUES ('bob@example.com', NULL, 'ann', 1);
INSERT INTO public.policies VALUES ('508539a8d5ddd8e6', '{"id":"508539a8d5ddd8e6","kind":"retry","name":"retry mail","queue":"mail","server":"*","filter":{},"max_attempts":5,"after":86400.0,"typed":{"queue":"mail","after":"1d"},"server_ids":["5c6e219fde7953aa"],"actor":"ann","created_at":1798712046.316512}', NULL);
INSERT INTO public.policy_runs VALUES ('5c6e219fde7953aa', '508539a8d5ddd8e6', 'dff08c896aa91f5f', 3, 1798712046.8828962, '{"allowance":{"left":750,"untried":50,"since":1798712046.8668232},"pending":50,"next_at":1798798446.8616543,"read_at":1798712046.8668232,"dead":50}');
INSERT INTO public.queue_settings VALUES ('5c6e219fde7953aa', 'mail', 'dead_oldest', 'right');
INSERT INTO public.queue_settings VALUES ('5c6e219fde7953aa', 'mail', 'pop', 'right');
INSERT INTO public.revisions VALUES ('5c6e219fde7953aa/findings', 'f9cf9f49044f77ea');
INSERT INTO public.revisions VALUES ('5c6e219fde7953aa', '1529f0c4ea33bc02');
INSERT INTO public.rules VALUES ('4a346baa54c9', '{"queue": "mail", "depth_above": 2}', 'ann', 1798712046.3119485);
INSERT INTO public.samples VALUES ('5c6e219fde7953aa', '', 1798712047.340342, '\x78017d52ddaedb200cbedf5354be46110112421e63b7d354b9045ad4344481743babfaee33a89a8e74b472658cf1f7633f00338cad36836e0557ba918a4b25189c639c8eff79db1c4e613927187ffc6460719e4b2818a75b8ef10a236f38176ae88de025685bd9898ec13d642cb50fb8bb2d85b8c008dfdd14d24137bc693b60b027371121658c943d8339dc0211e40cd63807fb411f96e8eec1e6f29b410dcb0faa38cdd15e5f31aeab5b0a49183d413a0609efeee831cca5e295dbf6e518e80a5d6f07297a6d6de751730e4fd21517ebb6a5d29dbce7831d4c8f685adff92241a154fd09b153d68cc2086bb89ab43d75c25a570ab2fb4dd4411d7e61c844851daa9a8320de2950f34fc6f78d965a742d9984a7b8e7e309ed758e443f6fbb7bd2f9f680e436f28d5a4ecee33e67ea33e30755536a9d31144316bc515fb89150ba55715fc8176dfb92abb217371815a3b648664843e2ffc153fa42e932e0074ce1ec52411b7aaf9d92da937cd4de56457f8aa0b7d2927334f22fdbf62c7bb3d1bc8a6b9f91d3257882a3a6719e2a326f7a2eb9e19d50bd26ff5b4380b45475aa6f1e8f6f0cbf394cfb56d6a27a5d7dc897eace869944d13693256b5c49f916ce970ccfbf8bbaf1a1');
INSERT INTO public.sign_ins VALUES ('a67fe233ef69c362348393435652c8a647ba8d7b7b9ef36c7661a85b17111d24', 'ann', 'cb09514ec883b3ec', '127.0.0.1', 'a browser', 1798712046.303727, 2798712046.3036885, false);
INSERT INTO public.tokens VALUES ('ci', 'viewer', '820a30aa6a906e213627d238ce32d1deb10061f979d82aaf57d7cb473ba5d7a0', 'ann', 1798712046.3085024);
INSERT INTO public.users VALUES ('ann', 'operator', '$argon2id$v=19$m=19456,t=2,p=1$o4S27p5r/PFYS0b076cBHQ$zdPgnvdjIUGmFR6PYzRmSO4J4v7/TkwYL8EG87pvp6s', 'cb09514ec883b3ec', 1798712046.2505558);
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
