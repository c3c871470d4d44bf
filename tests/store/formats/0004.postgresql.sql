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
    summary text NOT NULL
);
CREATE TABLE public.announcements (
    id text NOT NULL,
    at double precision NOT NULL,
    kind text NOT NULL,
    routes text NOT NULL,
    headline text NOT NULL,
    detail text NOT NULL
);
CREATE TABLE public.answers (
    server_id text NOT NULL,
    queue text NOT NULL,
    pop text NOT NULL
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
    floor bigint
);
CREATE TABLE public.leases (
    name text NOT NULL,
    holder text NOT NULL,
    until double precision NOT NULL
);
CREATE TABLE public.mutes (
    scope text NOT NULL,
    until double precision NOT NULL,
    actor text NOT NULL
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
    error text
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
    by_id boolean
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
INSERT INTO public.alembic_version VALUES ('0004');
INSERT INTO public.alerts VALUES ('8418b05e0711ad80', '5c6e219fde7953aa:dff08c896aa91f5f:a45b1c35017c', '5c6e219fde7953aa', 'default', 'dff08c896aa91f5f', 'mail', 'plain', 'a45b1c35017c', '["default"]', 'firing', 1798679991.9228654, 1798679991.9228654, NULL, 1798679991.9228654, '3 waiting, limit 2');
INSERT INTO public.answers VALUES ('5c6e219fde7953aa', 'mail', 'right');
INSERT INTO public.findings VALUES ('5c6e219fde7953aa', 'plain', '\x6d61696c', 'list', 1798679991.8821552);
INSERT INTO public.findings VALUES ('5c6e219fde7953aa', 'plain', '\x6d61696c3a64656164', 'list', 1798679991.882154);
INSERT INTO public.followed VALUES ('1ec636665fbc6b89', 'eff0c63934c7', 1798679992.4419305, 'bb1d5781111d84f7b');
INSERT INTO public.history VALUES (10, 1798679990, 915961492249749315, 4, NULL, NULL, 50, 4, 0, 0, 3);
INSERT INTO public.history VALUES (60, 1798679940, 915961492249749315, 4, NULL, NULL, 50, 4, 0, 0, 3);
INSERT INTO public.history VALUES (300, 1798679700, 915961492249749315, 4, NULL, NULL, 50, 4, 0, 0, 3);
INSERT INTO public.history VALUES (3600, 1798678800, 915961492249749315, 4, NULL, NULL, 50, 4, 0, 0, 3);
INSERT INTO public.operations VALUES ('2da6639562b6', '2da6639562b6', '1619f0d91166ad2c', '5c6e219fde7953aa', 'default', 'plain', 'mail', 'dff08c896aa91f5f', 'dead', 'delete', 'Delete 10 dead letters', 'tester', 1798679992.2508702, 1798679992.2940505, 'done', 10, 10, 0, 0, NULL, '{"action":"delete","queue":{"server":"default","layout":"plain","name":"mail","bins":{"waiting":[{"key":"bWFpbA==","kind":"list","head":"right"}],"dead":[{"key":"bWFpbDpkZWFk","kind":"list","head":"right"}]},"end_fixed":false,"refusals":{"claim":"only a stream''s entries can be claimed"}},"state":"dead","total":10,"each":4,"legs":[{"part":0,"span":{"count":10,"size":4,"anchor":"0ade7c2cf97f75d0fe5dbbcea5ce7e29902ba3cda1883801c1dfd96eea8cc2b6ac3478d69a3c81fa1b6453892473a46777de68daecd823bada4b9237bacccdf1","arrivals":40,"length":50,"landmarks":"356a192b7913b04cb6589fc6ab0dc82cfe5dbbcea5ce7e29902ba3cda1883801c1dfd96eea8cc2b6ac3478d69a3c81fa1b6453892473a46777de68daecd823bada4b9237bacccdf1356a192b7913b04cb6589fc6ab0dc82c"}}],"limit":10,"idle":60.0,"trash":true,"dead_before":50}', '{"batch":1,"leg":1,"changed":10,"finished":true}', false, '21786-d6352952c81f28b3', 1798679996.2509818, 1830215992.294051, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.operations VALUES ('eff0c63934c7', 'eff0c63934c7', '90410ea09ffdcbdb', '5c6e219fde7953aa', 'default', 'plain', 'mail', 'dff08c896aa91f5f', 'dead', 'requeue', 'Requeue 40 dead letters, at 0.1 a second', 'ann', 1798679992.4261365, NULL, 'running', 40, 1, 0, 0, NULL, '{"action":"requeue","queue":{"server":"default","layout":"plain","name":"mail","bins":{"waiting":[{"key":"bWFpbA==","kind":"list","head":"right"}],"dead":[{"key":"bWFpbDpkZWFk","kind":"list","head":"right"}]},"end_fixed":false,"refusals":{"claim":"only a stream''s entries can be claimed"}},"state":"dead","total":40,"each":5,"legs":[{"part":0,"span":{"count":40,"size":5,"anchor":"2e01e17467891f7c64e095fe763fc624827bfc458708f0b4fe2ef495a1152561fb644351560d829698fbc42faedc02490286dd552c9bea9a92cfceb39d57d914","arrivals":0,"length":40,"landmarks":"761f22b2c1593d0baf3e133428b9e25cca3512f4dfa95a035b384ce32d8cdef0cb7a1d775e800fd1fc074d501302eb2b972a67c48192728af1f836cb4ea6efb2b6692ea5df920cadcb4e5208b4cd8726632667547e7cd3e022d200f8670dbdb37719a1c782a1ba910a57cb53ba59c46fbc33ea4e26e5e1af887309d048beef83f6e1126cedebf23e4d134bc072212aced435a6cdd786300d12c6fc06c99a4623472b07b9fcf2c24591032ad7bbcb6cf7b3f0c7f6bb763af19e6a55b6b4563e650716d9708d321ffb1574bddb75c78a6ff1abd670358e036cfa35e192121eabf3bd307a3ec329e10a7b52009b64fd0a2a17ba0791499db908b1d5781111d84f7b64e095fe763fc624827bfc458708f0b4fe2ef495a1152561fb644351560d829698fbc42faedc02490286dd552c9bea9a92cfceb39d57d914761f22b2c1593d0baf3e133428b9e25cca3512f4dfa95a035b384ce32d8cdef0cb7a1d775e800fd1fc074d501302eb2b972a67c48192728af1f836cb4ea6efb2b6692ea5df920cadcb4e5208b4cd8726632667547e7cd3e022d200f8670dbdb37719a1c782a1ba910a57cb53ba59c46fbc33ea4e26e5e1af887309d048beef83f6e1126cedebf23e4d134bc072212aced435a6cdd786300d12c6fc06c99a4623472b07b9fcf2c24591032ad7bbcb6cf7b3f0c7f6bb763af19e6a55b6b4563e650716d9708d321ffb1574bddb75c78a6ff1abd670358e036cfa35e192121eabf3bd307a3ec329e10a7b52009b64fd0a2a17ba0791499db908b1d5781111d84f7b"}}],"target":{"queue":{"server":"default","layout":"plain","name":"mail","bins":{"waiting":[{"key":"bWFpbA==","kind":"list","head":"right"}],"dead":[{"key":"bWFpbDpkZWFk","kind":"list","head":"right"}]},"end_fixed":false,"refusals":{"claim":"only a stream''s entries can be claimed"}},"state":"waiting"},"rate":0.1,"idle":60.0,"dead_before":40}', '{"batch":1,"leg":1,"span":{"count":39,"size":3,"anchor":"2e01e17467891f7c64e095fe763fc624827bfc458708f0b4fe2ef495a1152561fb644351560d829698fbc42faedc02490286dd552c9bea9a92cfceb39d57d914","arrivals":0,"length":39,"landmarks":"761f22b2c1593d0baf3e133428b9e25cca3512f4dfa95a035b384ce32d8cdef0cb7a1d775e800fd1fc074d501302eb2b972a67c48192728af1f836cb4ea6efb2b6692ea5df920cadcb4e5208b4cd8726632667547e7cd3e022d200f8670dbdb37719a1c782a1ba910a57cb53ba59c46fbc33ea4e26e5e1af887309d048beef83f6e1126cedebf23e4d134bc072212aced435a6cdd786300d12c6fc06c99a4623472b07b9fcf2c24591032ad7bbcb6cf7b3f0c7f6bb763af19e6a55b6b4563e650716d9708d321ffb1574bddb75c78a6ff1abd670358e036cfa35e192121eabf3bd307a3ec329e10a7b52009b64fd0a2a17ba0791499db908b1d5781111d84f7b64e095fe763fc624827bfc458708f0b4fe2ef495a1152561fb644351560d829698fbc42faedc02490286dd552c9bea9a92cfceb39d57d914761f22b2c1593d0baf3e133428b9e25cca3512f4dfa95a035b384ce32d8cdef0cb7a1d775e800fd1fc074d501302eb2b972a67c48192728af1f836cb4ea6efb2b6692ea5df920cadcb4e5208b4cd8726632667547e7cd3e022d200f8670dbdb37719a1c782a1ba910a57cb53ba59c46fbc33ea4e26e5e1af887309d048beef83f6e1126cedebf23e4d134bc072212aced435a6cdd786300d12c6fc06c99a4623472b07b9fcf2c24591032ad7bbcb6cf7b3f0c7f6bb763af19e6a55b6b4563e650716d9708d321ffb1574bddb75c78a6ff1abd670358e036cfa35e192121eabf3bd307a3ec329e10a7b52009b64fd0a2a17ba0791499db908b1d5781111d84f7b"},"changed":1}', false, '21786-d6352952c81f28b3', 1798679993.01655, NULL, NULL, NULL, 'dff08c896aa91f5f', 1, 0, false);
INSERT INTO public.revisions VALUES ('5c6e219fde7953aa', '016a46d862331d17');
INSERT INTO public.rules VALUES ('a45b1c35017c', '{"queue": "mail", "depth_above": 2}', 'ann', 1798679991.544647);
INSERT INTO public.samples VALUES ('5c6e219fde7953aa', '', 1798679992.8118625, '\x780175515d6f1b2110fc2bd63e230beef8f4cfc86b5545840307198375704e52cbffbd0bb154596d79825d666776e606b6c18129a3a532c64c7bcd98969320702c6579fd5f73f57689f958e1f0e306d5af57bfc201161fec961a1048f6ab6c38182ec9c68c856ccf1e9f671b13bee2d27f8740b5d3465a6b581001ebfe1a179f11d7d6cd137065cb0d396ef06163433e3870822c16e1b3b91378b3ee94ca77f91dcbdf7a9678f4b5936b1994e7b30ad60aab8243861a7fa10ed62fd9f5db9fcd67c927aa666c799f9f3a0f4fee3f09b4d56764bf3d51d7f718ba8b044a5a0635dd73aea41013a546e84930838ed66653f288fe47f73e869772ea5d4a85e68c32a9a4e1d4304de01a113cac40ab6b2c28105efc12eb4eede99e095c6dab7d369b35351211299e238aa2042e2545f785805cd060d73a7a78edda50833ea6e24e8fbbbd5c70c56176404a8ca1daab7f0d985cff316a68bd2be8df9a87a4bf92447f2c176fcccd8232e5ba5fcd7ff648f8ee1125d90d81bb6984f29c05db9b69d252f03b9edfb133c54d');
INSERT INTO public.tokens VALUES ('ci', 'viewer', '92ea44877e33e8cd94886d224b3e48d142f5d0fb54d418efdb25568d8c05ad85', 'ann', 1798679991.5246165);
INSERT INTO public.users VALUES ('ann', 'operator', '$argon2id$v=19$m=19456,t=2,p=1$JrjWcpBeHr6XiJ4ET0A9Tg$BGj1g4LQ8E52tJCcnU541dPDwRUpbl5cHx+yN2PATqY', '0190401fb3737cf3', 1798679991.5019429);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT alerts_open_key_key UNIQUE (open_key);
ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT alerts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.announcements
    ADD CONSTRAINT announcements_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.answers
    ADD CONSTRAINT answers_pkey PRIMARY KEY (server_id, queue);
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
ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.mutes
    ADD CONSTRAINT mutes_pkey PRIMARY KEY (scope);
ALTER TABLE ONLY public.notices
    ADD CONSTRAINT notices_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.operations
    ADD CONSTRAINT operations_key_key UNIQUE (key);
ALTER TABLE ONLY public.operations
    ADD CONSTRAINT operations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.revisions
    ADD CONSTRAINT revisions_pkey PRIMARY KEY (server_id);
ALTER TABLE ONLY public.rules
    ADD CONSTRAINT rules_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.samples
    ADD CONSTRAINT samples_pkey PRIMARY KEY (server_id, queue_id);
ALTER TABLE ONLY public.secrets
    ADD CONSTRAINT secrets_pkey PRIMARY KEY (name);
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
CREATE INDEX ix_followed_operation_id ON public.followed USING btree (operation_id);
CREATE INDEX ix_notices_at ON public.notices USING btree (at);
CREATE INDEX ix_notices_status ON public.notices USING btree (status);
CREATE INDEX ix_operations_ended_at ON public.operations USING btree (ended_at);
CREATE INDEX ix_operations_started_at ON public.operations USING btree (started_at);
CREATE INDEX ix_operations_status ON public.operations USING btree (status);
CREATE INDEX ix_operations_trash_until ON public.operations USING btree (trash_until);
