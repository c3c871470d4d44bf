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
INSERT INTO public.alerts VALUES ('a35d081a776a129d', '5c6e219fde7953aa:dff08c896aa91f5f:4523e08b35d1:292c904d7cb52cce', '5c6e219fde7953aa', 'default', 'dff08c896aa91f5f', 'mail', 'plain', '4523e08b35d1:292c904d7cb52cce', '["default"]', 'firing', 1798707566.4779918, 1798707566.4779918, NULL, 1798707566.4779918, '3 waiting, limit 2', 'critical');
INSERT INTO public.changes VALUES ('cc7885f1fbc85e4d', 1798707565.8237894, 'root', 'user', 'Add the user ann as operator', NULL, NULL, NULL);
INSERT INTO public.changes VALUES ('2fb339a5d7a52e96', 1798707565.9852958, 'ann', 'token', 'Add the token ci as viewer', NULL, NULL, NULL);
INSERT INTO public.changes VALUES ('9075ad99d30fd7f5', 1798707565.9957693, 'ann', 'rule', 'Add a rule: queue = mail, depth_above = 2', NULL, NULL, 'mail');
INSERT INTO public.findings VALUES ('5c6e219fde7953aa', 'plain', '\x6d61696c', 'list', 1798707566.402477);
INSERT INTO public.findings VALUES ('5c6e219fde7953aa', 'plain', '\x6d61696c3a64656164', 'list', 1798707566.4024794);
INSERT INTO public.followed VALUES ('e6f5140a4b08397a', '8b225908a9bd', 1798707566.9388494, 'bb1d5781111d84f7b');
INSERT INTO public.history VALUES (10, 1798707560, 670844891173233679, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.history VALUES (10, 1798707560, 915961492249749315, 4, NULL, NULL, 50, 4, 0, 0, 3, NULL, NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.history VALUES (60, 1798707540, 670844891173233679, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.history VALUES (60, 1798707540, 915961492249749315, 4, NULL, NULL, 50, 4, 0, 0, 3, NULL, NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.history VALUES (300, 1798707300, 670844891173233679, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.history VALUES (300, 1798707300, 915961492249749315, 4, NULL, NULL, 50, 4, 0, 0, 3, NULL, NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.history VALUES (3600, 1798704000, 670844891173233679, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.history VALUES (3600, 1798704000, 915961492249749315, 4, NULL, NULL, 50, 4, 0, 0, 3, NULL, NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.incidents VALUES ('kept', 'pager', '{"key":"kept","severity":"error","rule":"stalled","link":"link","started_at":1.0,"server":"default","queue":"mail","layout":"plain"}');
INSERT INTO public.operations VALUES ('fd458492fe6f', 'fd458492fe6f', '3921cd6c69cbe204', '5c6e219fde7953aa', 'default', 'plain', 'mail', 'dff08c896aa91f5f', 'dead', 'delete', 'Delete 10 dead letters', 'tester', 1798707566.8026686, 1798707566.8525445, 'done', 10, 10, 0, 0, NULL, '{"action":"delete","queue":{"server":"default","layout":"plain","name":"mail","bins":{"waiting":[{"key":"bWFpbA==","kind":"list","head":"right"}],"dead":[{"key":"bWFpbDpkZWFk","kind":"list","head":"right","may_rotate":true}]},"dead_order_fixed":true,"end_fixed":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"An operator has set its pop direction.","pop_source":"operator"},"state":"dead","total":10,"each":4,"strategy":"shift","undo":"restore","legs":[{"part":0,"span":{"count":10,"size":4,"anchor":"0ade7c2cf97f75d0fe5dbbcea5ce7e29902ba3cda1883801c1dfd96eea8cc2b6ac3478d69a3c81fa1b6453892473a46777de68daecd823bada4b9237bacccdf1","arrivals":40,"length":50,"mean":4},"newest":{"0ade7c2cf97f75d0":1,"fe5dbbcea5ce7e29":1,"902ba3cda1883801":1,"c1dfd96eea8cc2b6":1,"ac3478d69a3c81fa":1,"1b6453892473a467":1,"77de68daecd823ba":1,"da4b9237bacccdf1":1,"356a192b7913b04c":1,"b6589fc6ab0dc82c":1}}],"limit":10,"idle":60.0,"dead_before":50}', '{"batch":2,"stamp":"21451c6e38f6","leg":2,"changed":10,"run_id":"cc22b4623f4b896026a336a4b955de4ffc3fcb32","finished":true,"closed":true}', false, '31299-608f08b765f9e84f', 1798707571.8525445, 1830243566.8525445, NULL, NULL, NULL, NULL, NULL, NULL, false, 'cc22b4623f4b896026a336a4b955de4ffc3fcb32', 1830243566.8525445, NULL, false, NULL);
INSERT INTO public.operations VALUES ('8b225908a9bd', '8b225908a9bd', 'bcecbc8e1661da26', '5c6e219fde7953aa', 'default', 'plain', 'mail', 'dff08c896aa91f5f', 'dead', 'requeue', 'Requeue 40 dead letters, at 0.1 a second', 'ann', 1798707566.9244509, NULL, 'running', 40, 1, 0, 0, NULL, '{"action":"requeue","queue":{"server":"default","layout":"plain","name":"mail","bins":{"waiting":[{"key":"bWFpbA==","kind":"list","head":"right"}],"dead":[{"key":"bWFpbDpkZWFk","kind":"list","head":"right","may_rotate":true}]},"dead_order_fixed":true,"end_fixed":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"An operator has set its pop direction.","pop_source":"operator"},"state":"dead","total":40,"each":5,"strategy":"pick","legs":[{"part":0,"span":{"count":40,"size":5,"anchor":"2e01e17467891f7c64e095fe763fc624827bfc458708f0b4fe2ef495a1152561fb644351560d829698fbc42faedc02490286dd552c9bea9a92cfceb39d57d914","arrivals":0,"length":40,"mean":5},"newest":{"2e01e17467891f7c":1,"64e095fe763fc624":1,"827bfc458708f0b4":1,"fe2ef495a1152561":1,"fb644351560d8296":1,"98fbc42faedc0249":1,"0286dd552c9bea9a":1,"92cfceb39d57d914":1,"761f22b2c1593d0b":1,"af3e133428b9e25c":1,"ca3512f4dfa95a03":1,"5b384ce32d8cdef0":1,"cb7a1d775e800fd1":1,"fc074d501302eb2b":1,"972a67c48192728a":1,"f1f836cb4ea6efb2":1,"b6692ea5df920cad":1,"cb4e5208b4cd8726":1,"632667547e7cd3e0":1,"22d200f8670dbdb3":1,"7719a1c782a1ba91":1,"0a57cb53ba59c46f":1,"bc33ea4e26e5e1af":1,"887309d048beef83":1,"f6e1126cedebf23e":1,"4d134bc072212ace":1,"d435a6cdd786300d":1,"12c6fc06c99a4623":1,"472b07b9fcf2c245":1,"91032ad7bbcb6cf7":1,"b3f0c7f6bb763af1":1,"9e6a55b6b4563e65":1,"0716d9708d321ffb":1,"1574bddb75c78a6f":1,"f1abd670358e036c":1,"fa35e192121eabf3":1,"bd307a3ec329e10a":1,"7b52009b64fd0a2a":1,"17ba0791499db908":1,"b1d5781111d84f7b":1}}],"target":{"queue":{"server":"default","layout":"plain","name":"mail","bins":{"waiting":[{"key":"bWFpbA==","kind":"list","head":"right"}],"dead":[{"key":"bWFpbDpkZWFk","kind":"list","head":"right","may_rotate":true}]},"dead_order_fixed":true,"end_fixed":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"An operator has set its pop direction.","pop_source":"operator"},"state":"waiting"},"rate":0.1,"idle":60.0,"dead_before":40}', '{"batch":1,"stamp":"e32d3d8ceeda","leg":1,"span":{"count":39,"size":5,"anchor":"2e01e17467891f7c64e095fe763fc624827bfc458708f0b4fe2ef495a1152561fb644351560d829698fbc42faedc02490286dd552c9bea9a92cfceb39d57d914","arrivals":0,"length":39,"reach":5000,"mean":5},"changed":1,"run_id":"cc22b4623f4b896026a336a4b955de4ffc3fcb32"}', false, '31299-608f08b765f9e84f', 1798707567.503682, NULL, NULL, NULL, 'dff08c896aa91f5f', NULL, NULL, NULL, NULL, NULL, NULL, 'waiting', false, NULL);
INSERT INTO public.overrides VALUES ('bob@example.com', NULL, 'ann', 1);
INSERT INTO public.queue_settings VALUES ('5c6e219fde7953aa', 'mail', 'dead_oldest', 'right');
INSERT INTO public.queue_settings VALUES ('5c6e219fde7953aa', 'mail', 'pop', 'right');
INSERT INTO public.revisions VALUES ('5c6e219fde7953aa/findings', '786a09e6e0e50dab');
INSERT INTO public.revisions VALUES ('5c6e219fde7953aa', 'f111c005d2a60417');
INSERT INTO public.rules VALUES ('4523e08b35d1', '{"queue": "mail", "depth_above": 2}', 'ann', 1798707565.9906163);
INSERT INTO public.samples VALUES ('5c6e219fde7953aa', '', 1798707567.287849, '\x78017d52ddaedb200cbedf5354be46112110481e63b7d31439405ad4344481743babfaee3351351de968e5ca18e3efc77e0066e86bdd19cdb56a75258c36b263708ed10dff79db3cbab09c13f43f7e32b038cf25148cd32dc778859e579c2b291a23391ddd70cd5b06f790b1943ee0eeb714e2023d7cf72ea493ae78552b60b027ef888f12821bc3600eb740fc388335cec17ed08725fa7bb0b9fc667084e507558c73b4d7578cebea97c211fa89203d8384773f4c18e652f1ca6dfb3204ba02a1b5a343239434d26a0f4f921517ebb7e5a0eba6891b6bba16b1ab273515095289c6733336cad5bde884edb874da8e4a58eb4b41f6bf893ac8d32f0c99a8b0d3a1e62488770ad4fc93ef6d25b5eeba9a24e318f73c8c68af7324fa79dbfd93ceb70724bf916fd4d2f909f739539f193fa89a52eb8ca118b2e08dfac28d84d2ed10f7857cd1b62ff950f6e206bd64d416c98ca623f1ffe0297da17499ef035c38fb54d04c3b692f1b3d212ad4933d14fd2982de4a4bded3c8bf2cdbb3accd46f32aae7d464e9730111c358db33b907965786794ae1bda2fdeaa4e10202dd531d5378fc31bc36f1ed3be95b538bc3e7cc897c39d0d3389a265264bd6b892f22d9c2f199e7f012e51f1b7');
INSERT INTO public.sign_ins VALUES ('493d9f47c22ff9d86aa2d42e73fe551b3868f765a23edcd1ebe991c2cc4f8b00', 'ann', '78d8f50b582a8499', '127.0.0.1', 'a browser', 1798707565.9692807, 2798707565.969238, false);
INSERT INTO public.tokens VALUES ('ci', 'viewer', '59dd987e7e11c160101ef6642aebebe2c14a4125f10e613993545a568140b612', 'ann', 1798707565.9817939);
INSERT INTO public.users VALUES ('ann', 'operator', '$argon2id$v=19$m=19456,t=2,p=1$InQlEvHsGDeDYF3V8mqxPA$pB+pz1OzDy0NLMkl8djdbOOPsWf/nahKk1ALVg/baqg', '78d8f50b582a8499', 1798707565.7836351);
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
