BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0004');
CREATE TABLE alerts (
	id TEXT NOT NULL, 
	open_key TEXT, 
	server_id TEXT NOT NULL, 
	server TEXT NOT NULL, 
	queue_id TEXT NOT NULL, 
	queue TEXT, 
	layout TEXT, 
	rule_id TEXT NOT NULL, 
	routes TEXT NOT NULL, 
	status TEXT NOT NULL, 
	since DOUBLE NOT NULL, 
	fired_at DOUBLE, 
	resolved_at DOUBLE, 
	announced_at DOUBLE, 
	summary TEXT NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (open_key)
);
INSERT INTO "alerts" VALUES('a0419412ccfad395','5c6e219fde7953aa:dff08c896aa91f5f:a8f26483efb4','5c6e219fde7953aa','default','dff08c896aa91f5f','mail','plain','a8f26483efb4','["default"]','firing',1.79867998940817546844e+09,1.79867998940817546844e+09,NULL,1.79867998940817546844e+09,'3 waiting, limit 2');
CREATE TABLE announcements (
	id TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	kind TEXT NOT NULL, 
	routes TEXT NOT NULL, 
	headline TEXT NOT NULL, 
	detail TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE answers (
	server_id TEXT NOT NULL, 
	queue TEXT NOT NULL, 
	pop TEXT NOT NULL, 
	PRIMARY KEY (server_id, queue)
);
INSERT INTO "answers" VALUES('5c6e219fde7953aa','mail','right');
CREATE TABLE findings (
	server_id TEXT NOT NULL, 
	layout TEXT NOT NULL, 
	"key" BLOB NOT NULL, 
	shape TEXT NOT NULL, 
	seen_at DOUBLE NOT NULL, 
	PRIMARY KEY (server_id, layout, "key")
);
INSERT INTO "findings" VALUES('5c6e219fde7953aa','plain',X'6D61696C','list',1.79867998938455080986e+09);
INSERT INTO "findings" VALUES('5c6e219fde7953aa','plain',X'6D61696C3A64656164','list',1.79867998938455224037e+09);
CREATE TABLE followed (
	id TEXT NOT NULL, 
	operation_id TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "followed" VALUES('97a7a1ebc6381e72','047154f81f79',1.79867998999944376945e+09,'bb1d5781111d84f7b');
CREATE TABLE groupings (
	"key" TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY ("key")
);
CREATE TABLE guesses (
	bucket TEXT NOT NULL, 
	guess TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	PRIMARY KEY (bucket, guess)
);
CREATE TABLE history (
	step INTEGER NOT NULL, 
	at BIGINT NOT NULL, 
	series BIGINT NOT NULL, 
	waiting BIGINT, 
	delayed BIGINT, 
	active BIGINT, 
	dead BIGINT, 
	backlog BIGINT, 
	oldest BIGINT, 
	stalled BIGINT, 
	floor BIGINT, 
	PRIMARY KEY (step, at, series)
)
 WITHOUT ROWID

;
INSERT INTO "history" VALUES(10,1798679980,915961492249749315,3,NULL,NULL,50,3,0,0,3);
INSERT INTO "history" VALUES(10,1798679990,915961492249749315,4,NULL,NULL,39,4,0,0,3);
INSERT INTO "history" VALUES(60,1798679940,915961492249749315,4,NULL,NULL,50,4,0,0,3);
INSERT INTO "history" VALUES(300,1798679700,915961492249749315,4,NULL,NULL,50,4,0,0,3);
INSERT INTO "history" VALUES(3600,1798678800,915961492249749315,4,NULL,NULL,50,4,0,0,3);
CREATE TABLE leases (
	name TEXT NOT NULL, 
	holder TEXT NOT NULL, 
	until DOUBLE NOT NULL, 
	PRIMARY KEY (name)
);
CREATE TABLE mutes (
	scope TEXT NOT NULL, 
	until DOUBLE NOT NULL, 
	actor TEXT NOT NULL, 
	PRIMARY KEY (scope)
);
CREATE TABLE notices (
	id TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	target TEXT NOT NULL, 
	label TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	title TEXT NOT NULL, 
	body TEXT NOT NULL, 
	status TEXT NOT NULL, 
	attempts INTEGER NOT NULL, 
	next_at DOUBLE NOT NULL, 
	error TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE operations (
	id TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	request TEXT NOT NULL, 
	server_id TEXT NOT NULL, 
	server TEXT NOT NULL, 
	layout TEXT NOT NULL, 
	queue TEXT NOT NULL, 
	queue_id TEXT NOT NULL, 
	state TEXT NOT NULL, 
	action TEXT NOT NULL, 
	summary TEXT NOT NULL, 
	actor TEXT NOT NULL, 
	started_at DOUBLE NOT NULL, 
	ended_at DOUBLE, 
	status TEXT NOT NULL, 
	total BIGINT, 
	changed BIGINT NOT NULL, 
	gone BIGINT NOT NULL, 
	refused BIGINT NOT NULL, 
	note TEXT, 
	"plan" TEXT NOT NULL, 
	progress TEXT NOT NULL, 
	cancelling BOOLEAN NOT NULL, 
	owner TEXT, 
	owned_until DOUBLE NOT NULL, 
	trash_until DOUBLE, 
	undone_by TEXT, 
	undoes TEXT, target_id TEXT, followed INTEGER, returned INTEGER, by_id BOOLEAN, 
	PRIMARY KEY (id), 
	UNIQUE ("key")
);
INSERT INTO "operations" VALUES('4606a2a1406e','4606a2a1406e','1619f0d91166ad2c','5c6e219fde7953aa','default','plain','mail','dff08c896aa91f5f','dead','delete','Delete 10 dead letters','tester',1.79867998986326980591e+09,1.79867998993664360046e+09,'done',10,10,0,0,NULL,'{"action":"delete","queue":{"server":"default","layout":"plain","name":"mail","bins":{"waiting":[{"key":"bWFpbA==","kind":"list","head":"right"}],"dead":[{"key":"bWFpbDpkZWFk","kind":"list","head":"right"}]},"end_fixed":false,"refusals":{"claim":"only a stream''s entries can be claimed"}},"state":"dead","total":10,"each":4,"legs":[{"part":0,"span":{"count":10,"size":4,"anchor":"0ade7c2cf97f75d0fe5dbbcea5ce7e29902ba3cda1883801c1dfd96eea8cc2b6ac3478d69a3c81fa1b6453892473a46777de68daecd823bada4b9237bacccdf1","arrivals":40,"length":50,"landmarks":"356a192b7913b04cb6589fc6ab0dc82cfe5dbbcea5ce7e29902ba3cda1883801c1dfd96eea8cc2b6ac3478d69a3c81fa1b6453892473a46777de68daecd823bada4b9237bacccdf1356a192b7913b04cb6589fc6ab0dc82c"}}],"limit":10,"idle":60.0,"trash":true,"dead_before":50}','{"batch":1,"leg":1,"changed":10,"finished":true}',0,'21786-d0b7d0fb6a38b594',1.79867999390656471252e+09,1.8302159899366440773e+09,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "operations" VALUES('047154f81f79','047154f81f79','90410ea09ffdcbdb','5c6e219fde7953aa','default','plain','mail','dff08c896aa91f5f','dead','requeue','Requeue 40 dead letters, at 0.1 a second','ann',1.79867998997478294373e+09,NULL,'running',40,1,0,0,NULL,'{"action":"requeue","queue":{"server":"default","layout":"plain","name":"mail","bins":{"waiting":[{"key":"bWFpbA==","kind":"list","head":"right"}],"dead":[{"key":"bWFpbDpkZWFk","kind":"list","head":"right"}]},"end_fixed":false,"refusals":{"claim":"only a stream''s entries can be claimed"}},"state":"dead","total":40,"each":5,"legs":[{"part":0,"span":{"count":40,"size":5,"anchor":"2e01e17467891f7c64e095fe763fc624827bfc458708f0b4fe2ef495a1152561fb644351560d829698fbc42faedc02490286dd552c9bea9a92cfceb39d57d914","arrivals":0,"length":40,"landmarks":"761f22b2c1593d0baf3e133428b9e25cca3512f4dfa95a035b384ce32d8cdef0cb7a1d775e800fd1fc074d501302eb2b972a67c48192728af1f836cb4ea6efb2b6692ea5df920cadcb4e5208b4cd8726632667547e7cd3e022d200f8670dbdb37719a1c782a1ba910a57cb53ba59c46fbc33ea4e26e5e1af887309d048beef83f6e1126cedebf23e4d134bc072212aced435a6cdd786300d12c6fc06c99a4623472b07b9fcf2c24591032ad7bbcb6cf7b3f0c7f6bb763af19e6a55b6b4563e650716d9708d321ffb1574bddb75c78a6ff1abd670358e036cfa35e192121eabf3bd307a3ec329e10a7b52009b64fd0a2a17ba0791499db908b1d5781111d84f7b64e095fe763fc624827bfc458708f0b4fe2ef495a1152561fb644351560d829698fbc42faedc02490286dd552c9bea9a92cfceb39d57d914761f22b2c1593d0baf3e133428b9e25cca3512f4dfa95a035b384ce32d8cdef0cb7a1d775e800fd1fc074d501302eb2b972a67c48192728af1f836cb4ea6efb2b6692ea5df920cadcb4e5208b4cd8726632667547e7cd3e022d200f8670dbdb37719a1c782a1ba910a57cb53ba59c46fbc33ea4e26e5e1af887309d048beef83f6e1126cedebf23e4d134bc072212aced435a6cdd786300d12c6fc06c99a4623472b07b9fcf2c24591032ad7bbcb6cf7b3f0c7f6bb763af19e6a55b6b4563e650716d9708d321ffb1574bddb75c78a6ff1abd670358e036cfa35e192121eabf3bd307a3ec329e10a7b52009b64fd0a2a17ba0791499db908b1d5781111d84f7b"}}],"target":{"queue":{"server":"default","layout":"plain","name":"mail","bins":{"waiting":[{"key":"bWFpbA==","kind":"list","head":"right"}],"dead":[{"key":"bWFpbDpkZWFk","kind":"list","head":"right"}]},"end_fixed":false,"refusals":{"claim":"only a stream''s entries can be claimed"}},"state":"waiting"},"rate":0.1,"idle":60.0,"dead_before":40}','{"batch":1,"leg":1,"span":{"count":39,"size":3,"anchor":"2e01e17467891f7c64e095fe763fc624827bfc458708f0b4fe2ef495a1152561fb644351560d829698fbc42faedc02490286dd552c9bea9a92cfceb39d57d914","arrivals":0,"length":39,"landmarks":"761f22b2c1593d0baf3e133428b9e25cca3512f4dfa95a035b384ce32d8cdef0cb7a1d775e800fd1fc074d501302eb2b972a67c48192728af1f836cb4ea6efb2b6692ea5df920cadcb4e5208b4cd8726632667547e7cd3e022d200f8670dbdb37719a1c782a1ba910a57cb53ba59c46fbc33ea4e26e5e1af887309d048beef83f6e1126cedebf23e4d134bc072212aced435a6cdd786300d12c6fc06c99a4623472b07b9fcf2c24591032ad7bbcb6cf7b3f0c7f6bb763af19e6a55b6b4563e650716d9708d321ffb1574bddb75c78a6ff1abd670358e036cfa35e192121eabf3bd307a3ec329e10a7b52009b64fd0a2a17ba0791499db908b1d5781111d84f7b64e095fe763fc624827bfc458708f0b4fe2ef495a1152561fb644351560d829698fbc42faedc02490286dd552c9bea9a92cfceb39d57d914761f22b2c1593d0baf3e133428b9e25cca3512f4dfa95a035b384ce32d8cdef0cb7a1d775e800fd1fc074d501302eb2b972a67c48192728af1f836cb4ea6efb2b6692ea5df920cadcb4e5208b4cd8726632667547e7cd3e022d200f8670dbdb37719a1c782a1ba910a57cb53ba59c46fbc33ea4e26e5e1af887309d048beef83f6e1126cedebf23e4d134bc072212aced435a6cdd786300d12c6fc06c99a4623472b07b9fcf2c24591032ad7bbcb6cf7b3f0c7f6bb763af19e6a55b6b4563e650716d9708d321ffb1574bddb75c78a6ff1abd670358e036cfa35e192121eabf3bd307a3ec329e10a7b52009b64fd0a2a17ba0791499db908b1d5781111d84f7b"},"changed":1}',0,'21786-d0b7d0fb6a38b594',1798679990.59074,NULL,NULL,NULL,'dff08c896aa91f5f',1,0,0);
CREATE TABLE revisions (
	server_id TEXT NOT NULL, 
	stamp TEXT NOT NULL, 
	PRIMARY KEY (server_id)
);
INSERT INTO "revisions" VALUES('5c6e219fde7953aa','3d3d21f4f7f59c7d');
CREATE TABLE rules (
	id TEXT NOT NULL, 
	body TEXT NOT NULL, 
	actor TEXT NOT NULL, 
	saved_at DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "rules" VALUES('a8f26483efb4','{"queue": "mail", "depth_above": 2}','ann',1.79867998903001594543e+09);
CREATE TABLE samples (
	server_id TEXT NOT NULL, 
	queue_id TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	body BLOB NOT NULL, 
	PRIMARY KEY (server_id, queue_id)
);
INSERT INTO "samples" VALUES('5c6e219fde7953aa','',1.79867999042692708969e+09,X'78017591DD6EE32010855F259A6B2B021BF393C7E8ED6A554D31A428042283D376A3BCFB0EA4D22ADA5D5FE11966CEE13B37C00A07AE8C96CA18C3F662946654031C735E5EFFD35B1D2E211D0B1C7EDCA0B8F5EA5638C0E23C6EB1C20011BFF2466BE11231242A243C3BFA3D6388F4179676DB7BA6AD3612D1703F7BAABB6B585CA2B9BA6E6E009BB75449E3061F182AE9C1410CA482343E99FB006F684F313FCAEF547EF859C2D19526AEA5574E4CCA23CEA8BC2585127E910FDE0EC9B6D39F77333E4BD63ACEA5A7C603C8FDE700757589B46F4FC2E53DF84670801C972E4C0C399F46C9A53152C9994F84B3548CD1D1F43FBAF7BE3CE753EB32C947618CE293364AB199165F030D771004BA844CFEE0C52DA1ECD49EEDF94C0FDB4ADBCD051352680A209C039962035C720CF68B065226BCB6B6E94EDAD6EE8628C66C4FDF67BC5CE8891DB527490AA1E0D5BD7ACAADDDE835026F33D15B53B7F4578EC407B51FC9C7E4FC9B68BCAAFB6C8188DD7790C3AE1BDC8D3D92A724B4D90BA6B99AE73B7DBF0164CFC4BD');
CREATE TABLE secrets (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (name)
);
CREATE TABLE tokens (
	name TEXT NOT NULL, 
	role TEXT NOT NULL, 
	hash TEXT NOT NULL, 
	created_by TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	PRIMARY KEY (name), 
	UNIQUE (hash)
);
INSERT INTO "tokens" VALUES('ci','viewer','79483458bbb3ba96bae1f47e60a212b4f29e11f5426ad24962d6a85f4d5810ae','ann',1.79867998901070475578e+09);
CREATE TABLE uploads (
	id TEXT NOT NULL, 
	first BIGINT NOT NULL, 
	count INTEGER NOT NULL, 
	at DOUBLE NOT NULL, 
	body BLOB NOT NULL, 
	PRIMARY KEY (id, first)
);
CREATE TABLE users (
	name TEXT NOT NULL, 
	role TEXT NOT NULL, 
	password_hash TEXT, 
	nonce TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "users" VALUES('ann','operator','$argon2id$v=19$m=19456,t=2,p=1$tGfsvWYUdZHgDQi7WguJMA$OqShfVwArElN1n9ZC3tieauxTF9WH8W2f1cEcZ/XV88','ef07710488dab643',1.79867998900893163681e+09);
CREATE INDEX ix_operations_ended_at ON operations (ended_at);
CREATE INDEX ix_operations_status ON operations (status);
CREATE INDEX ix_operations_trash_until ON operations (trash_until);
CREATE INDEX ix_operations_started_at ON operations (started_at);
CREATE INDEX ix_alerts_queue_id ON alerts (queue_id);
CREATE INDEX ix_alerts_fired_at ON alerts (fired_at);
CREATE INDEX ix_notices_at ON notices (at);
CREATE INDEX ix_notices_status ON notices (status);
CREATE INDEX ix_followed_operation_id ON followed (operation_id);
COMMIT;
