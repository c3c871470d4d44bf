BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0005');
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
INSERT INTO "alerts" VALUES('56cff87ad2e18e65','5c6e219fde7953aa:dff08c896aa91f5f:4ebf38b7a978','5c6e219fde7953aa','default','dff08c896aa91f5f','mail','plain','4ebf38b7a978','["default"]','firing',1.79869117302176308632e+09,1.79869117302176308632e+09,NULL,1.79869117302176308632e+09,'3 waiting, limit 2');
CREATE TABLE announcements (
	id TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	kind TEXT NOT NULL, 
	routes TEXT NOT NULL, 
	headline TEXT NOT NULL, 
	detail TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "announcements" VALUES('0d2173fbbd441980',1.79869117302176308632e+09,'firing','["default"]','mail on default: 3 waiting, limit 2','3 waiting, 50 dead; too few samples for a trend, oldest at least 0 s
http://127.0.0.1:8000/queue?queue=mail&server=default&layout=plain');
CREATE TABLE findings (
	server_id TEXT NOT NULL, 
	layout TEXT NOT NULL, 
	"key" BLOB NOT NULL, 
	shape TEXT NOT NULL, 
	seen_at DOUBLE NOT NULL, 
	PRIMARY KEY (server_id, layout, "key")
);
INSERT INTO "findings" VALUES('5c6e219fde7953aa','plain',X'6D61696C','list',1.798691172987855196e+09);
INSERT INTO "findings" VALUES('5c6e219fde7953aa','plain',X'6D61696C3A64656164','list',1.79869117298785638809e+09);
CREATE TABLE followed (
	id TEXT NOT NULL, 
	operation_id TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "followed" VALUES('239514f9ac90396e','6dd12efc0066',1.79869117312659525871e+09,'bb1d5781111d84f7b');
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
INSERT INTO "history" VALUES(10,1798691170,915961492249749315,4,NULL,NULL,50,4,0,0,3);
INSERT INTO "history" VALUES(60,1798691160,915961492249749315,4,NULL,NULL,50,4,0,0,3);
INSERT INTO "history" VALUES(300,1798691100,915961492249749315,4,NULL,NULL,50,4,0,0,3);
INSERT INTO "history" VALUES(3600,1798689600,915961492249749315,4,NULL,NULL,50,4,0,0,3);
CREATE TABLE leases (
	name TEXT NOT NULL, 
	holder TEXT NOT NULL, 
	until DOUBLE NOT NULL, 
	PRIMARY KEY (name)
);
CREATE TABLE manifests (
	operation_id TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	body BLOB NOT NULL, 
	PRIMARY KEY (operation_id, number)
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
	undoes TEXT, target_id TEXT, followed INTEGER, returned INTEGER, by_id BOOLEAN, unsettled BOOLEAN, run_id TEXT, prune_at DOUBLE, 
	PRIMARY KEY (id), 
	UNIQUE ("key")
);
INSERT INTO "operations" VALUES('0e1e7d2ad023','0e1e7d2ad023','51a15c2358c4c5df','5c6e219fde7953aa','default','plain','mail','dff08c896aa91f5f','dead','delete','Delete 10 dead letters','tester',1.79869117309199357033e+09,1.79869117311418700218e+09,'done',10,10,0,0,NULL,'{"action":"delete","queue":{"server":"default","layout":"plain","name":"mail","bins":{"waiting":[{"key":"bWFpbA==","kind":"list","head":"right"}],"dead":[{"key":"bWFpbDpkZWFk","kind":"list","head":"right","may_rotate":true}]},"dead_order_fixed":true,"end_fixed":false,"refusals":{"claim":"only a stream''s entries can be claimed"}},"state":"dead","total":10,"each":4,"strategy":"shift","undo":"restore","legs":[{"part":0,"span":{"count":10,"size":4,"anchor":"0ade7c2cf97f75d0fe5dbbcea5ce7e29902ba3cda1883801c1dfd96eea8cc2b6ac3478d69a3c81fa1b6453892473a46777de68daecd823bada4b9237bacccdf1","arrivals":40,"length":50,"mean":4},"newest":{"0ade7c2cf97f75d0":1,"fe5dbbcea5ce7e29":1,"902ba3cda1883801":1,"c1dfd96eea8cc2b6":1,"ac3478d69a3c81fa":1,"1b6453892473a467":1,"77de68daecd823ba":1,"da4b9237bacccdf1":1,"356a192b7913b04c":1,"b6589fc6ab0dc82c":1}}],"limit":10,"idle":60.0,"dead_before":50}','{"batch":2,"stamp":"7cfd07a08f2f","leg":2,"changed":10,"run_id":"6b6114da8d7e713e519a1050b8e6540a8c62c968","finished":true,"closed":true}',0,'3932-422d48d3c590c9f2',1.79869117811418700218e+09,1.83022717311418700218e+09,NULL,NULL,NULL,NULL,NULL,NULL,0,'6b6114da8d7e713e519a1050b8e6540a8c62c968',1.83022717311418700218e+09);
INSERT INTO "operations" VALUES('6dd12efc0066','6dd12efc0066','6761fee56b4f37bc','5c6e219fde7953aa','default','plain','mail','dff08c896aa91f5f','dead','requeue','Requeue 40 dead letters, at 0.1 a second','ann',1.79869117312225723267e+09,NULL,'running',40,1,0,0,NULL,'{"action":"requeue","queue":{"server":"default","layout":"plain","name":"mail","bins":{"waiting":[{"key":"bWFpbA==","kind":"list","head":"right"}],"dead":[{"key":"bWFpbDpkZWFk","kind":"list","head":"right","may_rotate":true}]},"dead_order_fixed":true,"end_fixed":false,"refusals":{"claim":"only a stream''s entries can be claimed"}},"state":"dead","total":40,"each":5,"strategy":"pick","legs":[{"part":0,"span":{"count":40,"size":5,"anchor":"2e01e17467891f7c64e095fe763fc624827bfc458708f0b4fe2ef495a1152561fb644351560d829698fbc42faedc02490286dd552c9bea9a92cfceb39d57d914","arrivals":0,"length":40,"mean":5},"newest":{"2e01e17467891f7c":1,"64e095fe763fc624":1,"827bfc458708f0b4":1,"fe2ef495a1152561":1,"fb644351560d8296":1,"98fbc42faedc0249":1,"0286dd552c9bea9a":1,"92cfceb39d57d914":1,"761f22b2c1593d0b":1,"af3e133428b9e25c":1,"ca3512f4dfa95a03":1,"5b384ce32d8cdef0":1,"cb7a1d775e800fd1":1,"fc074d501302eb2b":1,"972a67c48192728a":1,"f1f836cb4ea6efb2":1,"b6692ea5df920cad":1,"cb4e5208b4cd8726":1,"632667547e7cd3e0":1,"22d200f8670dbdb3":1,"7719a1c782a1ba91":1,"0a57cb53ba59c46f":1,"bc33ea4e26e5e1af":1,"887309d048beef83":1,"f6e1126cedebf23e":1,"4d134bc072212ace":1,"d435a6cdd786300d":1,"12c6fc06c99a4623":1,"472b07b9fcf2c245":1,"91032ad7bbcb6cf7":1,"b3f0c7f6bb763af1":1,"9e6a55b6b4563e65":1,"0716d9708d321ffb":1,"1574bddb75c78a6f":1,"f1abd670358e036c":1,"fa35e192121eabf3":1,"bd307a3ec329e10a":1,"7b52009b64fd0a2a":1,"17ba0791499db908":1,"b1d5781111d84f7b":1}}],"target":{"queue":{"server":"default","layout":"plain","name":"mail","bins":{"waiting":[{"key":"bWFpbA==","kind":"list","head":"right"}],"dead":[{"key":"bWFpbDpkZWFk","kind":"list","head":"right","may_rotate":true}]},"dead_order_fixed":true,"end_fixed":false,"refusals":{"claim":"only a stream''s entries can be claimed"}},"state":"waiting"},"rate":0.1,"idle":60.0,"dead_before":40}','{"batch":1,"stamp":"ebe3c35e2104","leg":1,"span":{"count":39,"size":5,"anchor":"2e01e17467891f7c64e095fe763fc624827bfc458708f0b4fe2ef495a1152561fb644351560d829698fbc42faedc02490286dd552c9bea9a92cfceb39d57d914","arrivals":0,"length":39,"reach":5000,"mean":5},"changed":1,"run_id":"6b6114da8d7e713e519a1050b8e6540a8c62c968"}',0,'3932-422d48d3c590c9f2',1.79869117363872122765e+09,NULL,NULL,NULL,'dff08c896aa91f5f',NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE queue_settings (
	server_id TEXT NOT NULL, 
	queue TEXT NOT NULL, 
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (server_id, queue, name)
);
INSERT INTO "queue_settings" VALUES('5c6e219fde7953aa','mail','dead_oldest','right');
INSERT INTO "queue_settings" VALUES('5c6e219fde7953aa','mail','pop','right');
CREATE TABLE revisions (
	server_id TEXT NOT NULL, 
	stamp TEXT NOT NULL, 
	PRIMARY KEY (server_id)
);
INSERT INTO "revisions" VALUES('5c6e219fde7953aa','be54cefebf8bc853');
CREATE TABLE rules (
	id TEXT NOT NULL, 
	body TEXT NOT NULL, 
	actor TEXT NOT NULL, 
	saved_at DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "rules" VALUES('4ebf38b7a978','{"queue": "mail", "depth_above": 2}','ann',1.79869117293461966515e+09);
CREATE TABLE samples (
	server_id TEXT NOT NULL, 
	queue_id TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	body BLOB NOT NULL, 
	PRIMARY KEY (server_id, queue_id)
);
INSERT INTO "samples" VALUES('5c6e219fde7953aa','',1.79869117353933310509e+09,X'780175515D6F1B2110FC2B16CFC882E3F8F2CFE86B55456B0E1C640CD6C1B9492CFFF72E38529546E50976999DD9993B81460E5C5BA32CE75AECA5B042084A4EA52C2FFFE9AD1E96984F951C7EDE49F5EBCDAFE440161F604B8D5092E0BD6C38965C13C48C850C178FCF0BC484AFB8F4DF2130E38C5500960719B0EE6F71F119716DDD3C25AE6CB921C79DFC86D8908F1C668A2C8070611F941CC19D5379965FB1FCD4B3C493AF9DDCA8A0FD2C740090A08343861A3F5007EF97ECFAEDEFDE5C58A68CC296F7F94BE7E9C8E317256DF519C9EF5F98EB6B0CDD424A4A5A0633DBCF8C4D6A968C4BCD959468676D909247F0F7E6638C2EE5DC9B0C31566A21E56CEDA4B4D486925B44F470029DAEB1A03EF2C32FB1EEF49EEDB9C4CDB6DA87F3D9183D2122C54B44518C926B49D1BD232017F4D7B58E1E56BB36E4A08DA9B8F3E71DAE575C71781D901253A870F32F0183EB3F460D9D7705ED5BF390F42D48F467F6C720CC5183D5A6FBD5FC5B4F64DE7D26497743E06E1A99FC1B059BB856E281E70FC369C467');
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
INSERT INTO "tokens" VALUES('ci','viewer','51c2feb3887b684f1daadd61139a276585990b3ed8052b99c967fdf7e852022f','ann',1.79869117293243741989e+09);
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
INSERT INTO "users" VALUES('ann','operator','$argon2id$v=19$m=19456,t=2,p=1$FKD+gevp+YKwShn0Z0SlnQ$LDDtJTY9qDJ3eDbm8LoRu0rkqoLKmZ6j39zECYCnnlY','094966288795dbc6',1.79869117293029046059e+09);
CREATE INDEX ix_operations_status ON operations (status);
CREATE INDEX ix_operations_trash_until ON operations (trash_until);
CREATE INDEX ix_operations_ended_at ON operations (ended_at);
CREATE INDEX ix_operations_started_at ON operations (started_at);
CREATE INDEX ix_alerts_queue_id ON alerts (queue_id);
CREATE INDEX ix_alerts_fired_at ON alerts (fired_at);
CREATE INDEX ix_notices_status ON notices (status);
CREATE INDEX ix_notices_at ON notices (at);
CREATE INDEX ix_followed_operation_id ON followed (operation_id);
CREATE INDEX ix_operations_unsettled ON operations (unsettled);
CREATE INDEX ix_operations_prune_at ON operations (prune_at);
COMMIT;
