BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0013');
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
INSERT INTO "alerts" VALUES('0dfa16a08a04dec0','5c6e219fde7953aa:dff08c896aa91f5f:0d5f84e5992b:292c904d7cb52cce','5c6e219fde7953aa','default','dff08c896aa91f5f','mail','plain','0d5f84e5992b:292c904d7cb52cce','["default"]','firing',1.79879584251545834541e+09,1.79879584251545834541e+09,NULL,1.79879584251545834541e+09,'3 waiting, limit 2','critical');
CREATE TABLE announcements (
	id TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	kind TEXT NOT NULL, 
	routes TEXT NOT NULL, 
	headline TEXT NOT NULL, 
	detail TEXT NOT NULL, about TEXT, 
	PRIMARY KEY (id)
);
CREATE TABLE attempts (
	scope TEXT NOT NULL, 
	identity TEXT NOT NULL, 
	attempts INTEGER NOT NULL, 
	copies_left INTEGER NOT NULL, 
	at DOUBLE NOT NULL, 
	gave_up INTEGER NOT NULL, 
	payload TEXT, 
	passed_at DOUBLE, 
	seen_at DOUBLE NOT NULL, 
	PRIMARY KEY (scope, identity)
)
 WITHOUT ROWID

;
INSERT INTO "attempts" VALUES('4bf81438fa2219d3','i1',2,0,1.0,1,NULL,NULL,1099511627776.0);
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
INSERT INTO "changes" VALUES('22ab27db19767464',1.79879584242063713074e+09,'root','user','Add the user ann as operator',NULL,NULL,NULL);
INSERT INTO "changes" VALUES('6f93177655d5e770',1.79879584245653653145e+09,'ann','token','Add the token ci as viewer',NULL,NULL,NULL);
INSERT INTO "changes" VALUES('ef1ee786b41e996b',1.79879584245883750916e+09,'ann','rule','Add a rule: queue = mail, depth_above = 2',NULL,NULL,'mail');
INSERT INTO "changes" VALUES('6e39947bcd15604f',1.79879584246433234215e+09,'ann','policy','Add the policy “retry mail”. Retries dead letters after 1 day, up to 5 times each.',NULL,NULL,'mail');
CREATE TABLE "discovered_keys" (
	server_id TEXT NOT NULL, 
	layout TEXT NOT NULL, 
	"key" BLOB NOT NULL, 
	shape TEXT NOT NULL, 
	seen_at DOUBLE NOT NULL, 
	PRIMARY KEY (server_id, layout, "key")
);
INSERT INTO "discovered_keys" VALUES('5c6e219fde7953aa','plain',X'6D61696C','list',1.79879584250053477287e+09);
INSERT INTO "discovered_keys" VALUES('5c6e219fde7953aa','plain',X'6D61696C3A64656164','list',1.79879584250053620338e+09);
CREATE TABLE followed_batches (
	operation_id TEXT NOT NULL, 
	first BIGINT NOT NULL, 
	size BIGINT NOT NULL, 
	fingerprints TEXT NOT NULL, 
	outcomes TEXT NOT NULL, 
	renamed TEXT NOT NULL, 
	marker TEXT NOT NULL, found_at TEXT, 
	PRIMARY KEY (operation_id, first)
);
INSERT INTO "followed_batches" VALUES('b4e18e4d1ee2',0,1,'bb1d5781111d84f7b','w','{}','{}','[]');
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
CREATE TABLE heard_workers (
	server_id TEXT NOT NULL, 
	layout TEXT NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (server_id, layout)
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
	lowest_backlog BIGINT, workers BIGINT, held BIGINT, overdue_for BIGINT, flow_bound BIGINT, inflow DOUBLE, outflow DOUBLE, dead_rate DOUBLE, 
	PRIMARY KEY (step, at, series)
)
 WITHOUT ROWID

;
INSERT INTO "history" VALUES(10,1798795840,670844891173233679,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "history" VALUES(10,1798795840,915961492249749315,4,NULL,NULL,50,4,0,0,3,NULL,NULL,NULL,NULL,NULL,NULL,0.0);
INSERT INTO "history" VALUES(60,1798795800,670844891173233679,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "history" VALUES(60,1798795800,915961492249749315,4,NULL,NULL,50,4,0,0,3,NULL,NULL,NULL,NULL,NULL,NULL,0.0);
INSERT INTO "history" VALUES(300,1798795800,670844891173233679,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "history" VALUES(300,1798795800,915961492249749315,4,NULL,NULL,50,4,0,0,3,NULL,NULL,NULL,NULL,NULL,NULL,0.0);
INSERT INTO "history" VALUES(3600,1798794000,670844891173233679,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "history" VALUES(3600,1798794000,915961492249749315,4,NULL,NULL,50,4,0,0,3,NULL,NULL,NULL,NULL,NULL,NULL,0.0);
CREATE TABLE incidents (
	alert_id TEXT NOT NULL, 
	target TEXT NOT NULL, 
	about TEXT NOT NULL, 
	PRIMARY KEY (alert_id, target)
);
INSERT INTO "incidents" VALUES('kept','pager','{"key":"kept","severity":"error","rule":"stalled","link":"link","started_at":1.0,"server":"default","queue":"mail","layout":"plain"}');
CREATE TABLE job_types (
	id BIGINT NOT NULL, 
	server_id TEXT NOT NULL, 
	layout TEXT NOT NULL, 
	queue_id TEXT NOT NULL, 
	queue TEXT, 
	name TEXT NOT NULL, 
	first_at DOUBLE NOT NULL, 
	last_at DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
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
	undoes TEXT, target_id TEXT, followed INTEGER, returned INTEGER, unsettled BOOLEAN, run_id TEXT, prune_at DOUBLE, target_state TEXT, front BOOLEAN, resume_at DOUBLE, start_at DOUBLE, policy_id TEXT, tracing BOOLEAN, traced TEXT, restored BIGINT, checkpoint TEXT, 
	PRIMARY KEY (id), 
	UNIQUE ("key")
);
INSERT INTO "operations" VALUES('ab0cdad37ac8','ab0cdad37ac8','05f9ad779e25823e','5c6e219fde7953aa','default','plain','mail','dff08c896aa91f5f','dead','delete','Delete 10 dead letters','tester',1.79879584263428473473e+09,1.7987958426604988575e+09,'done',10,10,0,0,NULL,'{"action":"delete","queue":{"server":"default","layout":"plain","name":"mail","bins":{"waiting":[{"key":"bWFpbA==","kind":"list","head":"right"}],"dead":[{"key":"bWFpbDpkZWFk","kind":"list","head":"right","may_rotate":true}]},"dead_order_fixed":true,"end_fixed":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"An operator has set its pop direction.","pop_source":"operator"},"state":"dead","total":10,"each":4,"strategy":"shift","undo":"restore","key_ranges":[{"part":0,"span":{"count":10,"size":4,"marker":"0ade7c2cf97f75d0fe5dbbcea5ce7e29902ba3cda1883801c1dfd96eea8cc2b6ac3478d69a3c81fa1b6453892473a46777de68daecd823bada4b9237bacccdf1","arrivals":40,"length":50,"mean":4},"newest":{"0ade7c2cf97f75d0":1,"fe5dbbcea5ce7e29":1,"902ba3cda1883801":1,"c1dfd96eea8cc2b6":1,"ac3478d69a3c81fa":1,"1b6453892473a467":1,"77de68daecd823ba":1,"da4b9237bacccdf1":1,"356a192b7913b04c":1,"b6589fc6ab0dc82c":1}}],"limit":10,"idle":60.0,"dead_before":50}','{"batch":2,"stamp":"5bd8f252b9a2","position":2,"changed":10,"trims":1,"run_id":"84ce2a1bc3a9fb515387e37bd266f22bc7b5f7ce","finished":true,"closed":true}',0,'19077-284107cb7399e284',1.7987958476604988575e+09,1.8303318426604988575e+09,NULL,NULL,NULL,NULL,NULL,0,'84ce2a1bc3a9fb515387e37bd266f22bc7b5f7ce',1.8303318426604988575e+09,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "operations" VALUES('b4e18e4d1ee2','b4e18e4d1ee2','c49478971e0acd35','5c6e219fde7953aa','default','plain','mail','dff08c896aa91f5f','dead','requeue','Requeue 40 dead letters, at 0.1 a second','ann',1.79879584268305706978e+09,NULL,'running',40,1,0,0,NULL,'{"action":"requeue","queue":{"server":"default","layout":"plain","name":"mail","bins":{"waiting":[{"key":"bWFpbA==","kind":"list","head":"right"}],"dead":[{"key":"bWFpbDpkZWFk","kind":"list","head":"right","may_rotate":true}]},"dead_order_fixed":true,"end_fixed":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"An operator has set its pop direction.","pop_source":"operator"},"state":"dead","total":40,"each":5,"strategy":"pick","key_ranges":[{"part":0,"span":{"count":40,"size":5,"marker":"2e01e17467891f7c64e095fe763fc624827bfc458708f0b4fe2ef495a1152561fb644351560d829698fbc42faedc02490286dd552c9bea9a92cfceb39d57d914","arrivals":0,"length":40,"mean":5},"newest":{"2e01e17467891f7c":1,"64e095fe763fc624":1,"827bfc458708f0b4":1,"fe2ef495a1152561":1,"fb644351560d8296":1,"98fbc42faedc0249":1,"0286dd552c9bea9a":1,"92cfceb39d57d914":1,"761f22b2c1593d0b":1,"af3e133428b9e25c":1,"ca3512f4dfa95a03":1,"5b384ce32d8cdef0":1,"cb7a1d775e800fd1":1,"fc074d501302eb2b":1,"972a67c48192728a":1,"f1f836cb4ea6efb2":1,"b6692ea5df920cad":1,"cb4e5208b4cd8726":1,"632667547e7cd3e0":1,"22d200f8670dbdb3":1,"7719a1c782a1ba91":1,"0a57cb53ba59c46f":1,"bc33ea4e26e5e1af":1,"887309d048beef83":1,"f6e1126cedebf23e":1,"4d134bc072212ace":1,"d435a6cdd786300d":1,"12c6fc06c99a4623":1,"472b07b9fcf2c245":1,"91032ad7bbcb6cf7":1,"b3f0c7f6bb763af1":1,"9e6a55b6b4563e65":1,"0716d9708d321ffb":1,"1574bddb75c78a6f":1,"f1abd670358e036c":1,"fa35e192121eabf3":1,"bd307a3ec329e10a":1,"7b52009b64fd0a2a":1,"17ba0791499db908":1,"b1d5781111d84f7b":1}}],"target":{"queue":{"server":"default","layout":"plain","name":"mail","bins":{"waiting":[{"key":"bWFpbA==","kind":"list","head":"right"}],"dead":[{"key":"bWFpbDpkZWFk","kind":"list","head":"right","may_rotate":true}]},"dead_order_fixed":true,"end_fixed":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"An operator has set its pop direction.","pop_source":"operator"},"state":"waiting"},"rate":0.1,"stop_if_failing":true,"idle":60.0,"keeps_copy":true,"dead_before":40}','{"batch":1,"stamp":"c9368e9f0eef","position":1,"span":{"count":39,"size":5,"marker":"2e01e17467891f7c64e095fe763fc624827bfc458708f0b4fe2ef495a1152561fb644351560d829698fbc42faedc02490286dd552c9bea9a92cfceb39d57d914","arrivals":0,"length":39,"reach":5000,"mean":5},"changed":1,"trims":1,"run_id":"84ce2a1bc3a9fb515387e37bd266f22bc7b5f7ce"}',0,'19077-284107cb7399e284',1.79879584323072099686e+09,NULL,NULL,NULL,'dff08c896aa91f5f',1,0,NULL,NULL,NULL,'waiting',0,NULL,NULL,NULL,1,'{"waiting":1,"busy_at":1798795843.1221633}',NULL,'{"at":1798795842.6894484,"dead":40,"changed":{"b4e18e4d1ee2":0,"ab0cdad37ac8":10},"run_ids":["84ce2a1bc3a9fb515387e37bd266f22bc7b5f7ce"],"caps":{"length":3,"calls":[1,0,0,0]},"newest_dead":["2e01e17467891f7c","64e095fe763fc624","827bfc458708f0b4","fe2ef495a1152561","fb644351560d8296","98fbc42faedc0249","0286dd552c9bea9a","92cfceb39d57d914"],"trims":{"b4e18e4d1ee2":0,"ab0cdad37ac8":1}}');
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
CREATE TABLE policies (
	id TEXT NOT NULL, 
	body TEXT NOT NULL, 
	ended_at DOUBLE, 
	PRIMARY KEY (id)
);
INSERT INTO "policies" VALUES('508539a8d5ddd8e6','{"id":"508539a8d5ddd8e6","kind":"retry","name":"retry mail","queue":"mail","server":"*","filter":{},"max_attempts":5,"after":86400.0,"typed":{"queue":"mail","after":"1d"},"server_ids":["5c6e219fde7953aa"],"actor":"ann","created_at":1798795842.461776}',NULL);
CREATE TABLE policy_runs (
	server_id TEXT NOT NULL, 
	policy_id TEXT NOT NULL, 
	queue_id TEXT NOT NULL, 
	version BIGINT NOT NULL, 
	at DOUBLE NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (server_id, policy_id, queue_id)
);
INSERT INTO "policy_runs" VALUES('5c6e219fde7953aa','508539a8d5ddd8e6','dff08c896aa91f5f',2,1.79879584261358594894e+09,'{"budget":{"left":750,"untried":50,"since":1798795842.6088924},"pending":50,"next_at":1798882242.6053617,"read_at":1798795842.6088924}');
CREATE TABLE policy_stops (
	scope TEXT NOT NULL, 
	actor TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	PRIMARY KEY (scope)
);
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
INSERT INTO "revisions" VALUES('5c6e219fde7953aa','3b328c93bd5cbf8a');
INSERT INTO "revisions" VALUES('5c6e219fde7953aa/findings','eb5fcc2332cde112');
CREATE TABLE rules (
	id TEXT NOT NULL, 
	body TEXT NOT NULL, 
	actor TEXT NOT NULL, 
	saved_at DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "rules" VALUES('0d5f84e5992b','{"queue": "mail", "depth_above": 2}','ann',1.79879584245782876015e+09);
CREATE TABLE run_coverage (
	server_id TEXT NOT NULL, 
	layout TEXT NOT NULL, 
	queue_id TEXT NOT NULL, 
	since DOUBLE NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (server_id, layout, queue_id)
);
CREATE TABLE run_cursors (
	server_id TEXT NOT NULL, 
	layout TEXT NOT NULL, 
	name TEXT NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (server_id, layout, name)
);
CREATE TABLE run_figures (
	step INTEGER NOT NULL, 
	at BIGINT NOT NULL, 
	type_id BIGINT NOT NULL, 
	succeeded BIGINT NOT NULL, 
	failed BIGINT NOT NULL, 
	retried BIGINT NOT NULL, 
	unknown BIGINT NOT NULL, 
	arrived BIGINT NOT NULL, 
	durations BLOB NOT NULL, 
	PRIMARY KEY (step, at, type_id)
)
 WITHOUT ROWID

;
CREATE TABLE run_gaps (
	server_id TEXT NOT NULL, 
	layout TEXT NOT NULL, 
	queue_id TEXT NOT NULL, 
	start_at DOUBLE NOT NULL, 
	end_at DOUBLE NOT NULL, 
	PRIMARY KEY (server_id, layout, queue_id, start_at)
);
CREATE TABLE run_progress (
	server_id TEXT NOT NULL, 
	version BIGINT NOT NULL, 
	through DOUBLE NOT NULL, 
	skipped TEXT NOT NULL, 
	PRIMARY KEY (server_id)
);
CREATE TABLE runs (
	number INTEGER NOT NULL, 
	type_id BIGINT NOT NULL, 
	id TEXT NOT NULL, 
	outcome TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	ended_at DOUBLE NOT NULL, 
	run_seconds DOUBLE, 
	wait_seconds DOUBLE, 
	worker TEXT, 
	error TEXT, 
	preview TEXT, 
	result TEXT, 
	PRIMARY KEY (number)
);
CREATE TABLE samples (
	server_id TEXT NOT NULL, 
	queue_id TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	body BLOB NOT NULL, 
	PRIMARY KEY (server_id, queue_id)
);
INSERT INTO "samples" VALUES('5c6e219fde7953aa','',1.79879584307099699974e+09,X'78017D52C18E9B3010BDF72BA2395BC8808D319FB1D755840663275608A6D8A4DD46F9F78E691A55AA76CDC57ECCCC9BF766EE8009BA52E95669D98ABAE08A6BAD189C4218FB4FFE7DDFEC66FB983045E8DE8F0C0C4E53BE568CE78F9014C2053A5E705E6A2154CDE9945C28292B06379F30C7DFE166D7E8C30C1DBCD9D1C7832A78514A60B0453B525F52D58D68194CFEEAA94FCE600993371F9430077BF326E56C06FB356750C430057379DE7159EC3CFAF9049D234ACB20E2CDF60EFD94239ED8BACDBDA727E851F0D2B465DD60A95565A9F28809078C36CB7BE7AC391E1F0C9C5FA9668F935DB30577189DE3AD697583A84B275DC6F8285D2BACD4BA1ABA4A574673312A33C8CA189B0392FD499A401C7EA04F548F1D7699878A68A39F73D06B3055214B29645B33C0216CA91FD05CA640BAD2BA912C74CE9A943589079D6F7788762577A9FE681D6E53A2A2137E502A41CB843EDB36E39548E04A76D06BB7E03F2534DDB0CD7F643E1B251232C622B1D59AEC78F542F099E0EC1579E24F3666B6B671CA8A5A394489CA995DDEAFACEE4B9DD15A5A8C97037F57F391B76BA5A9660BFF658E67EF888E8A8669DC997921E9D46D23455DA95A570D11D2EAEDB3FFE267FFA9FB249674A7F33EF4151389A01D2774090B295DFDE99CE0F11B7878FAC4');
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
INSERT INTO "sign_ins" VALUES('67fd42ef970dfefa289aab14c2c735eee1b44970112f3c15d635c7adca358c35','ann','da0638031ad8df8c','127.0.0.1','a browser',1.7987958424535984993e+09,2.79879584245356035233e+09,0);
CREATE TABLE snapshots (
	server_id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (server_id, name)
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
INSERT INTO "tokens" VALUES('ci','viewer','7f7717aedd3c0cc02c7f252fc62ec7718851cc4b04d12ac33451a56a340a1529','ann',1.79879584245566487312e+09);
CREATE TABLE trace_cursors (
	server_id TEXT NOT NULL, 
	queue_id TEXT NOT NULL, 
	version BIGINT NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (server_id, queue_id)
);
INSERT INTO "trace_cursors" VALUES('5c6e219fde7953aa','dff08c896aa91f5f',3,'{"at":1798795843.1221633,"dead":39,"changed":{"b4e18e4d1ee2":1,"ab0cdad37ac8":10},"run_ids":["84ce2a1bc3a9fb515387e37bd266f22bc7b5f7ce"],"caps":{"length":4,"calls":[2,0,0,0]},"newest_dead":["2e01e17467891f7c","64e095fe763fc624","827bfc458708f0b4","fe2ef495a1152561","fb644351560d8296","98fbc42faedc0249","0286dd552c9bea9a","92cfceb39d57d914"],"trims":{"b4e18e4d1ee2":1,"ab0cdad37ac8":1}}');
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
INSERT INTO "users" VALUES('ann','operator','$argon2id$v=19$m=19456,t=2,p=1$XxYNRZhNdKCGNfveIqFIRw$y2meJK/WFch4ifSQKpYKt/WRuNT68bCC12Ggifb3agQ','da0638031ad8df8c',1.79879584241812562943e+09);
CREATE INDEX ix_operations_started_at ON operations (started_at);
CREATE INDEX ix_operations_ended_at ON operations (ended_at);
CREATE INDEX ix_operations_status ON operations (status);
CREATE INDEX ix_operations_trash_until ON operations (trash_until);
CREATE INDEX ix_alerts_queue_id ON alerts (queue_id);
CREATE INDEX ix_alerts_fired_at ON alerts (fired_at);
CREATE INDEX ix_notices_at ON notices (at);
CREATE INDEX ix_notices_status ON notices (status);
CREATE INDEX ix_operations_unsettled ON operations (unsettled);
CREATE INDEX ix_operations_prune_at ON operations (prune_at);
CREATE INDEX ix_sign_ins_name ON sign_ins (name);
CREATE INDEX ix_sign_ins_until ON sign_ins (until);
CREATE INDEX ix_changes_at ON changes (at);
CREATE INDEX ix_operations_resume_at ON operations (resume_at);
CREATE INDEX ix_shifts_at ON shifts (at);
CREATE INDEX ix_operations_policy_id ON operations (policy_id);
CREATE INDEX ix_operations_tracing ON operations (tracing);
CREATE INDEX ix_runs_at ON runs (at);
CREATE INDEX ix_runs_type ON runs (type_id, outcome, at);
CREATE INDEX ix_run_gaps_end_at ON run_gaps (end_at);
COMMIT;
