BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0008');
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
	summary TEXT NOT NULL, severity TEXT DEFAULT 'critical' NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (open_key)
);
INSERT INTO "alerts" VALUES('5ac6ad580bc6f2fc','5c6e219fde7953aa:dff08c896aa91f5f:7e9296637608:292c904d7cb52cce','5c6e219fde7953aa','default','dff08c896aa91f5f','mail','plain','7e9296637608:292c904d7cb52cce','["default"]','firing',1.79870756470489454269e+09,1.79870756470489454269e+09,NULL,1.79870756470489454269e+09,'3 waiting, limit 2','critical');
CREATE TABLE announcements (
	id TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	kind TEXT NOT NULL, 
	routes TEXT NOT NULL, 
	headline TEXT NOT NULL, 
	detail TEXT NOT NULL, about TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "announcements" VALUES('078d40c57ab8a668',1.79870756470489454269e+09,'firing','["default"]','mail on default: 3 waiting, limit 2','3 waiting, 50 dead; too few samples for a trend, oldest at least 0 s
http://127.0.0.1:8000/queue?queue=mail&server=default&layout=plain','{"key":"5ac6ad580bc6f2fc","severity":"critical","rule":"depth_above","link":"http://127.0.0.1:8000/queue?queue=mail&server=default&layout=plain","started_at":1798707564.7048945,"server":"default","queue":"mail","layout":"plain"}');
CREATE TABLE changes (
	id TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	actor TEXT NOT NULL, 
	action TEXT NOT NULL, 
	summary TEXT NOT NULL, 
	server TEXT, 
	layout TEXT, 
	queue TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "changes" VALUES('ad699b13e027a0b3',1.79870756418372035027e+09,'root','user','Add the user ann as operator',NULL,NULL,NULL);
INSERT INTO "changes" VALUES('2d2bcdc97c338638',1.7987075642713341713e+09,'ann','token','Add the token ci as viewer',NULL,NULL,NULL);
INSERT INTO "changes" VALUES('7d73dbff52534985',1.79870756427800893784e+09,'ann','rule','Add a rule: queue = mail, depth_above = 2',NULL,NULL,'mail');
CREATE TABLE findings (
	server_id TEXT NOT NULL, 
	layout TEXT NOT NULL, 
	"key" BLOB NOT NULL, 
	shape TEXT NOT NULL, 
	seen_at DOUBLE NOT NULL, 
	PRIMARY KEY (server_id, layout, "key")
);
INSERT INTO "findings" VALUES('5c6e219fde7953aa','plain',X'6D61696C','list',1.79870756448181533813e+09);
INSERT INTO "findings" VALUES('5c6e219fde7953aa','plain',X'6D61696C3A64656164','list',1.79870756448181629181e+09);
CREATE TABLE followed (
	id TEXT NOT NULL, 
	operation_id TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "followed" VALUES('13e5ee69e46fe67b','bb5f8c03b733',1.79870756484769082069e+09,'bb1d5781111d84f7b');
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
	floor BIGINT, workers BIGINT, held BIGINT, overdue_for BIGINT, flow_bound BIGINT, inflow DOUBLE, outflow DOUBLE, dead_rate DOUBLE, 
	PRIMARY KEY (step, at, series)
)
 WITHOUT ROWID

;
INSERT INTO "history" VALUES(10,1798707560,670844891173233679,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "history" VALUES(10,1798707560,915961492249749315,4,NULL,NULL,50,4,0,0,3,NULL,NULL,NULL,NULL,NULL,NULL,0.0);
INSERT INTO "history" VALUES(60,1798707540,670844891173233679,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "history" VALUES(60,1798707540,915961492249749315,4,NULL,NULL,50,4,0,0,3,NULL,NULL,NULL,NULL,NULL,NULL,0.0);
INSERT INTO "history" VALUES(300,1798707300,670844891173233679,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "history" VALUES(300,1798707300,915961492249749315,4,NULL,NULL,50,4,0,0,3,NULL,NULL,NULL,NULL,NULL,NULL,0.0);
INSERT INTO "history" VALUES(3600,1798704000,670844891173233679,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "history" VALUES(3600,1798704000,915961492249749315,4,NULL,NULL,50,4,0,0,3,NULL,NULL,NULL,NULL,NULL,NULL,0.0);
CREATE TABLE incidents (
	alert_id TEXT NOT NULL, 
	target TEXT NOT NULL, 
	about TEXT NOT NULL, 
	PRIMARY KEY (alert_id, target)
);
INSERT INTO "incidents" VALUES('kept','pager','{"key":"kept","severity":"error","rule":"stalled","link":"link","started_at":1.0,"server":"default","queue":"mail","layout":"plain"}');
CREATE TABLE key_decisions (
	server_id TEXT NOT NULL, 
	pattern TEXT NOT NULL, 
	answer TEXT NOT NULL, 
	actor TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	PRIMARY KEY (server_id, pattern)
);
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
	actor TEXT NOT NULL, server TEXT, layout TEXT, queue TEXT, 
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
	error TEXT, about TEXT, audience TEXT, 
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
	undoes TEXT, target_id TEXT, followed INTEGER, returned INTEGER, by_id BOOLEAN, unsettled BOOLEAN, run_id TEXT, prune_at DOUBLE, target_state TEXT, front BOOLEAN, resume_at DOUBLE, 
	PRIMARY KEY (id), 
	UNIQUE ("key")
);
INSERT INTO "operations" VALUES('21f4ee715f22','21f4ee715f22','3921cd6c69cbe204','5c6e219fde7953aa','default','plain','mail','dff08c896aa91f5f','dead','delete','Delete 10 dead letters','tester',1.79870756480928492546e+09,1.7987075648345413208e+09,'done',10,10,0,0,NULL,'{"action":"delete","queue":{"server":"default","layout":"plain","name":"mail","bins":{"waiting":[{"key":"bWFpbA==","kind":"list","head":"right"}],"dead":[{"key":"bWFpbDpkZWFk","kind":"list","head":"right","may_rotate":true}]},"dead_order_fixed":true,"end_fixed":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"An operator has set its pop direction.","pop_source":"operator"},"state":"dead","total":10,"each":4,"strategy":"shift","undo":"restore","legs":[{"part":0,"span":{"count":10,"size":4,"anchor":"0ade7c2cf97f75d0fe5dbbcea5ce7e29902ba3cda1883801c1dfd96eea8cc2b6ac3478d69a3c81fa1b6453892473a46777de68daecd823bada4b9237bacccdf1","arrivals":40,"length":50,"mean":4},"newest":{"0ade7c2cf97f75d0":1,"fe5dbbcea5ce7e29":1,"902ba3cda1883801":1,"c1dfd96eea8cc2b6":1,"ac3478d69a3c81fa":1,"1b6453892473a467":1,"77de68daecd823ba":1,"da4b9237bacccdf1":1,"356a192b7913b04c":1,"b6589fc6ab0dc82c":1}}],"limit":10,"idle":60.0,"dead_before":50}','{"batch":2,"stamp":"7795d8e262ee","leg":2,"changed":10,"run_id":"715149905d2ae22ace1a15ccc54824aa53fd82d0","finished":true,"closed":true}',0,'31299-31bb2f8e7c58cc81',1.7987075698345413208e+09,1.8302435648345413208e+09,NULL,NULL,NULL,NULL,NULL,NULL,0,'715149905d2ae22ace1a15ccc54824aa53fd82d0',1.8302435648345413208e+09,NULL,0,NULL);
INSERT INTO "operations" VALUES('bb5f8c03b733','bb5f8c03b733','bcecbc8e1661da26','5c6e219fde7953aa','default','plain','mail','dff08c896aa91f5f','dead','requeue','Requeue 40 dead letters, at 0.1 a second','ann',1.79870756484357643127e+09,NULL,'running',40,1,0,0,NULL,'{"action":"requeue","queue":{"server":"default","layout":"plain","name":"mail","bins":{"waiting":[{"key":"bWFpbA==","kind":"list","head":"right"}],"dead":[{"key":"bWFpbDpkZWFk","kind":"list","head":"right","may_rotate":true}]},"dead_order_fixed":true,"end_fixed":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"An operator has set its pop direction.","pop_source":"operator"},"state":"dead","total":40,"each":5,"strategy":"pick","legs":[{"part":0,"span":{"count":40,"size":5,"anchor":"2e01e17467891f7c64e095fe763fc624827bfc458708f0b4fe2ef495a1152561fb644351560d829698fbc42faedc02490286dd552c9bea9a92cfceb39d57d914","arrivals":0,"length":40,"mean":5},"newest":{"2e01e17467891f7c":1,"64e095fe763fc624":1,"827bfc458708f0b4":1,"fe2ef495a1152561":1,"fb644351560d8296":1,"98fbc42faedc0249":1,"0286dd552c9bea9a":1,"92cfceb39d57d914":1,"761f22b2c1593d0b":1,"af3e133428b9e25c":1,"ca3512f4dfa95a03":1,"5b384ce32d8cdef0":1,"cb7a1d775e800fd1":1,"fc074d501302eb2b":1,"972a67c48192728a":1,"f1f836cb4ea6efb2":1,"b6692ea5df920cad":1,"cb4e5208b4cd8726":1,"632667547e7cd3e0":1,"22d200f8670dbdb3":1,"7719a1c782a1ba91":1,"0a57cb53ba59c46f":1,"bc33ea4e26e5e1af":1,"887309d048beef83":1,"f6e1126cedebf23e":1,"4d134bc072212ace":1,"d435a6cdd786300d":1,"12c6fc06c99a4623":1,"472b07b9fcf2c245":1,"91032ad7bbcb6cf7":1,"b3f0c7f6bb763af1":1,"9e6a55b6b4563e65":1,"0716d9708d321ffb":1,"1574bddb75c78a6f":1,"f1abd670358e036c":1,"fa35e192121eabf3":1,"bd307a3ec329e10a":1,"7b52009b64fd0a2a":1,"17ba0791499db908":1,"b1d5781111d84f7b":1}}],"target":{"queue":{"server":"default","layout":"plain","name":"mail","bins":{"waiting":[{"key":"bWFpbA==","kind":"list","head":"right"}],"dead":[{"key":"bWFpbDpkZWFk","kind":"list","head":"right","may_rotate":true}]},"dead_order_fixed":true,"end_fixed":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"An operator has set its pop direction.","pop_source":"operator"},"state":"waiting"},"rate":0.1,"idle":60.0,"dead_before":40}','{"batch":1,"stamp":"4180f733ae39","leg":1,"span":{"count":39,"size":5,"anchor":"2e01e17467891f7c64e095fe763fc624827bfc458708f0b4fe2ef495a1152561fb644351560d829698fbc42faedc02490286dd552c9bea9a92cfceb39d57d914","arrivals":0,"length":39,"reach":5000,"mean":5},"changed":1,"run_id":"715149905d2ae22ace1a15ccc54824aa53fd82d0"}',0,'31299-31bb2f8e7c58cc81',1.79870756538099479675e+09,NULL,NULL,NULL,'dff08c896aa91f5f',NULL,NULL,NULL,NULL,NULL,NULL,'waiting',0,NULL);
CREATE TABLE other_keys (
	server_id TEXT NOT NULL, 
	stamp TEXT NOT NULL, 
	body BLOB NOT NULL, 
	PRIMARY KEY (server_id)
);
CREATE TABLE overrides (
	name TEXT NOT NULL, 
	role TEXT, 
	actor TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "overrides" VALUES('bob@example.com',NULL,'ann',1.0);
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
INSERT INTO "revisions" VALUES('5c6e219fde7953aa','14695328b96593cb');
INSERT INTO "revisions" VALUES('5c6e219fde7953aa/findings','2b77fdf4e9712b88');
CREATE TABLE rules (
	id TEXT NOT NULL, 
	body TEXT NOT NULL, 
	actor TEXT NOT NULL, 
	saved_at DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "rules" VALUES('7e9296637608','{"queue": "mail", "depth_above": 2}','ann',1.7987075642768368721e+09);
CREATE TABLE samples (
	server_id TEXT NOT NULL, 
	queue_id TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	body BLOB NOT NULL, 
	PRIMARY KEY (server_id, queue_id)
);
INSERT INTO "samples" VALUES('5c6e219fde7953aa','',1.79870756531316256523e+09,X'78017D52CBAEDB2010DDF72BA259230B836DC09FD16D5559984782E218CBE0B4B751FEBD038AAA2B5D35AC6686799C73661EA0338CAD505250D10F7DC35BDE0E6C20708ED14EFFFBDC9DB6613D27187FFC2460F4B21493118A5E8EF10A236D28655D2B99A294B67DDB49CE3B02F79075C97DC0DDED29C41546F8EE6C4827D1D0A6ED81C0919C45483DC342496009B7801029812D2EC17C60C11ADD3D985CAA0954B35460C6BC44737DD97ADBDC5A40C2E871A42390F4DD4D5E87A564BC62FBB14E015D5072D69D539ECFAD1594727822AFB81AB7AF15AEF59E4A23D5A0B56A7DEF0B05E11453C3C0C540E5C814338A765698B967C6B89290DD6F840EDDE9970E19A19053657362883B056CFE49FAAE11B493AAEB09E8391E799AB5B92E11E1E7FD704F7CDF1E90DC8EBA614BEBBC3E968C7D16FD81D918DA161D8A20ABBE615FB82151F42AB92FE00BB763CD95D90B1B8CB81E8B7B85912B24FF6F3C862F182E0B7E800D6797CA343978E13A2EBCD6BD16DE54467F0AA1B7D49273B8F2AFF7F62C87B3E3C28A6C9F47A74BF0380FBBC6C5D6D1B441B9D92029633D178CB70830E155D5B5BEF99CDE287E733A1D7BB98B2A7615225FAA3CBBCEC80ACF1935D9E286D4F770BE6478FE05256FF1F8');
CREATE TABLE secrets (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (name)
);
CREATE TABLE shifts (
	id TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	server_id TEXT NOT NULL, 
	queue_id TEXT NOT NULL, 
	layout TEXT NOT NULL, 
	queue TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	text TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE sign_ins (
	id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	nonce TEXT NOT NULL, 
	address TEXT NOT NULL, 
	browser TEXT NOT NULL, 
	began_at DOUBLE NOT NULL, 
	until DOUBLE NOT NULL, 
	ended BOOLEAN NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "sign_ins" VALUES('41fcdbadd59fbc93f13535333babd2d061418ec87c850029806f1fa9bb37ae31','ann','3392b5ed85c1be29','127.0.0.1','a browser',1.79870756426795959473e+09,2.79870756426790904999e+09,0);
CREATE TABLE tokens (
	name TEXT NOT NULL, 
	role TEXT NOT NULL, 
	hash TEXT NOT NULL, 
	created_by TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	PRIMARY KEY (name), 
	UNIQUE (hash)
);
INSERT INTO "tokens" VALUES('ci','viewer','541539162f6417a976737c8a13fe4b8ac128a7fd0f4c189fa743bd0e092e736a','ann',1.79870756427040910721e+09);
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
INSERT INTO "users" VALUES('ann','operator','$argon2id$v=19$m=19456,t=2,p=1$tJ6YoGoij2uKsyh/FZEudA$UhLBGDv6Z+UxsfXH2GW3kKBCTiITHMPW8c54HhfusCY','3392b5ed85c1be29',1.79870756417121863365e+09);
CREATE INDEX ix_operations_ended_at ON operations (ended_at);
CREATE INDEX ix_operations_started_at ON operations (started_at);
CREATE INDEX ix_operations_status ON operations (status);
CREATE INDEX ix_operations_trash_until ON operations (trash_until);
CREATE INDEX ix_alerts_queue_id ON alerts (queue_id);
CREATE INDEX ix_alerts_fired_at ON alerts (fired_at);
CREATE INDEX ix_notices_status ON notices (status);
CREATE INDEX ix_notices_at ON notices (at);
CREATE INDEX ix_followed_operation_id ON followed (operation_id);
CREATE INDEX ix_operations_unsettled ON operations (unsettled);
CREATE INDEX ix_operations_prune_at ON operations (prune_at);
CREATE INDEX ix_sign_ins_until ON sign_ins (until);
CREATE INDEX ix_sign_ins_name ON sign_ins (name);
CREATE INDEX ix_changes_at ON changes (at);
CREATE INDEX ix_operations_resume_at ON operations (resume_at);
CREATE INDEX ix_shifts_at ON shifts (at);
COMMIT;
