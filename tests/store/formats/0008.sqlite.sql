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
INSERT INTO "alerts" VALUES('b47967386647b8f5','5c6e219fde7953aa:dff08c896aa91f5f:18a39c4448d7:292c904d7cb52cce','5c6e219fde7953aa','default','dff08c896aa91f5f','mail','plain','18a39c4448d7:292c904d7cb52cce','["default"]','firing',1.79870624254528880119e+09,1.79870624254528880119e+09,NULL,1.79870624254528880119e+09,'3 waiting, limit 2','critical');
CREATE TABLE announcements (
	id TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	kind TEXT NOT NULL, 
	routes TEXT NOT NULL, 
	headline TEXT NOT NULL, 
	detail TEXT NOT NULL, about TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "announcements" VALUES('9d578dfb8770f346',1.79870624254528880119e+09,'firing','["default"]','mail on default: 3 waiting, limit 2','3 waiting, 50 dead; too few samples for a trend, oldest at least 0 s
http://127.0.0.1:8000/queue?queue=mail&server=default&layout=plain','{"key":"b47967386647b8f5","severity":"critical","rule":"depth_above","link":"http://127.0.0.1:8000/queue?queue=mail&server=default&layout=plain","started_at":1798706242.5452888,"server":"default","queue":"mail","layout":"plain"}');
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
INSERT INTO "changes" VALUES('c487e3a1e90d5825',1.79870624217872786522e+09,'root','user','Add the user ann as operator',NULL,NULL,NULL);
INSERT INTO "changes" VALUES('6c76fc771edf6558',1.79870624222203826904e+09,'ann','token','Add the token ci as viewer',NULL,NULL,NULL);
INSERT INTO "changes" VALUES('89016d63cc0b2ec6',1.79870624222870826721e+09,'ann','rule','Add a rule: queue = mail, depth_above = 2',NULL,NULL,'mail');
CREATE TABLE findings (
	server_id TEXT NOT NULL, 
	layout TEXT NOT NULL, 
	"key" BLOB NOT NULL, 
	shape TEXT NOT NULL, 
	seen_at DOUBLE NOT NULL, 
	PRIMARY KEY (server_id, layout, "key")
);
INSERT INTO "findings" VALUES('5c6e219fde7953aa','plain',X'6D61696C','list',1.79870624232115936279e+09);
INSERT INTO "findings" VALUES('5c6e219fde7953aa','plain',X'6D61696C3A64656164','list',1.79870624232116055489e+09);
CREATE TABLE followed (
	id TEXT NOT NULL, 
	operation_id TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "followed" VALUES('b3c27eb6ac878ca8','7fcbcd2987e9',1.79870624269426965714e+09,'bb1d5781111d84f7b');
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
INSERT INTO "history" VALUES(10,1798706240,670844891173233679,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "history" VALUES(10,1798706240,915961492249749315,4,NULL,NULL,50,4,0,0,3,NULL,NULL,NULL,NULL,NULL,NULL,0.0);
INSERT INTO "history" VALUES(60,1798706220,670844891173233679,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "history" VALUES(60,1798706220,915961492249749315,4,NULL,NULL,50,4,0,0,3,NULL,NULL,NULL,NULL,NULL,NULL,0.0);
INSERT INTO "history" VALUES(300,1798706100,670844891173233679,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "history" VALUES(300,1798706100,915961492249749315,4,NULL,NULL,50,4,0,0,3,NULL,NULL,NULL,NULL,NULL,NULL,0.0);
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
	error TEXT, about TEXT, 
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
INSERT INTO "operations" VALUES('5e0dbbe084de','5e0dbbe084de','3921cd6c69cbe204','5c6e219fde7953aa','default','plain','mail','dff08c896aa91f5f','dead','delete','Delete 10 dead letters','tester',1.79870624265061378479e+09,1.79870624267751789093e+09,'done',10,10,0,0,NULL,'{"action":"delete","queue":{"server":"default","layout":"plain","name":"mail","bins":{"waiting":[{"key":"bWFpbA==","kind":"list","head":"right"}],"dead":[{"key":"bWFpbDpkZWFk","kind":"list","head":"right","may_rotate":true}]},"dead_order_fixed":true,"end_fixed":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"An operator has set its pop direction.","pop_source":"operator"},"state":"dead","total":10,"each":4,"strategy":"shift","undo":"restore","legs":[{"part":0,"span":{"count":10,"size":4,"anchor":"0ade7c2cf97f75d0fe5dbbcea5ce7e29902ba3cda1883801c1dfd96eea8cc2b6ac3478d69a3c81fa1b6453892473a46777de68daecd823bada4b9237bacccdf1","arrivals":40,"length":50,"mean":4},"newest":{"0ade7c2cf97f75d0":1,"fe5dbbcea5ce7e29":1,"902ba3cda1883801":1,"c1dfd96eea8cc2b6":1,"ac3478d69a3c81fa":1,"1b6453892473a467":1,"77de68daecd823ba":1,"da4b9237bacccdf1":1,"356a192b7913b04c":1,"b6589fc6ab0dc82c":1}}],"limit":10,"idle":60.0,"dead_before":50}','{"batch":2,"stamp":"f2a22a3dc07c","leg":2,"changed":10,"run_id":"05efc04d53b5b41c500bd52b24626b2cca1a9651","finished":true,"closed":true}',0,'9670-ac2aa2f4a91f420b',1.79870624767751789093e+09,1.83024224267751789093e+09,NULL,NULL,NULL,NULL,NULL,NULL,0,'05efc04d53b5b41c500bd52b24626b2cca1a9651',1.83024224267751789093e+09,NULL,0,NULL);
INSERT INTO "operations" VALUES('7fcbcd2987e9','7fcbcd2987e9','bcecbc8e1661da26','5c6e219fde7953aa','default','plain','mail','dff08c896aa91f5f','dead','requeue','Requeue 40 dead letters, at 0.1 a second','ann',1.79870624268612122536e+09,NULL,'running',40,1,0,0,NULL,'{"action":"requeue","queue":{"server":"default","layout":"plain","name":"mail","bins":{"waiting":[{"key":"bWFpbA==","kind":"list","head":"right"}],"dead":[{"key":"bWFpbDpkZWFk","kind":"list","head":"right","may_rotate":true}]},"dead_order_fixed":true,"end_fixed":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"An operator has set its pop direction.","pop_source":"operator"},"state":"dead","total":40,"each":5,"strategy":"pick","legs":[{"part":0,"span":{"count":40,"size":5,"anchor":"2e01e17467891f7c64e095fe763fc624827bfc458708f0b4fe2ef495a1152561fb644351560d829698fbc42faedc02490286dd552c9bea9a92cfceb39d57d914","arrivals":0,"length":40,"mean":5},"newest":{"2e01e17467891f7c":1,"64e095fe763fc624":1,"827bfc458708f0b4":1,"fe2ef495a1152561":1,"fb644351560d8296":1,"98fbc42faedc0249":1,"0286dd552c9bea9a":1,"92cfceb39d57d914":1,"761f22b2c1593d0b":1,"af3e133428b9e25c":1,"ca3512f4dfa95a03":1,"5b384ce32d8cdef0":1,"cb7a1d775e800fd1":1,"fc074d501302eb2b":1,"972a67c48192728a":1,"f1f836cb4ea6efb2":1,"b6692ea5df920cad":1,"cb4e5208b4cd8726":1,"632667547e7cd3e0":1,"22d200f8670dbdb3":1,"7719a1c782a1ba91":1,"0a57cb53ba59c46f":1,"bc33ea4e26e5e1af":1,"887309d048beef83":1,"f6e1126cedebf23e":1,"4d134bc072212ace":1,"d435a6cdd786300d":1,"12c6fc06c99a4623":1,"472b07b9fcf2c245":1,"91032ad7bbcb6cf7":1,"b3f0c7f6bb763af1":1,"9e6a55b6b4563e65":1,"0716d9708d321ffb":1,"1574bddb75c78a6f":1,"f1abd670358e036c":1,"fa35e192121eabf3":1,"bd307a3ec329e10a":1,"7b52009b64fd0a2a":1,"17ba0791499db908":1,"b1d5781111d84f7b":1}}],"target":{"queue":{"server":"default","layout":"plain","name":"mail","bins":{"waiting":[{"key":"bWFpbA==","kind":"list","head":"right"}],"dead":[{"key":"bWFpbDpkZWFk","kind":"list","head":"right","may_rotate":true}]},"dead_order_fixed":true,"end_fixed":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"An operator has set its pop direction.","pop_source":"operator"},"state":"waiting"},"rate":0.1,"idle":60.0,"dead_before":40}','{"batch":1,"stamp":"756306cf7a22","leg":1,"span":{"count":39,"size":5,"anchor":"2e01e17467891f7c64e095fe763fc624827bfc458708f0b4fe2ef495a1152561fb644351560d829698fbc42faedc02490286dd552c9bea9a92cfceb39d57d914","arrivals":0,"length":39,"reach":5000,"mean":5},"changed":1,"run_id":"05efc04d53b5b41c500bd52b24626b2cca1a9651"}',0,'9670-ac2aa2f4a91f420b',1.79870624325277400017e+09,NULL,NULL,NULL,'dff08c896aa91f5f',NULL,NULL,NULL,NULL,NULL,NULL,'waiting',0,NULL);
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
INSERT INTO "revisions" VALUES('5c6e219fde7953aa','0284086c03c2b244');
INSERT INTO "revisions" VALUES('5c6e219fde7953aa/findings','eb4d755555199203');
CREATE TABLE rules (
	id TEXT NOT NULL, 
	body TEXT NOT NULL, 
	actor TEXT NOT NULL, 
	saved_at DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "rules" VALUES('18a39c4448d7','{"queue": "mail", "depth_above": 2}','ann',1.79870624222318816185e+09);
CREATE TABLE samples (
	server_id TEXT NOT NULL, 
	queue_id TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	body BLOB NOT NULL, 
	PRIMARY KEY (server_id, queue_id)
);
INSERT INTO "samples" VALUES('5c6e219fde7953aa','',1.79870624315713047981e+09,X'78017D52CBAEDB2010DDF72BA2595B11C6D8803FA3DBAAB2263C1214C75806A7BD8DF2EF1D50545DE9AA6105C3705ECC0330C3D84AAD241BB8E88E6D2FDB8EF50D9C63B4D3FF2E3787362CE704E38F9F0D189CE7B2E50DA3538EF10A233B3246A8420E9A96D2DDD012E83D642CAD0FB8BB2D85B8C008DF9D0DE9208F8CB8A1813D394B8A7ACE18530DCCE11648216B608D73301FF46089EE1E4C2EAF1BA8DBF2823A4E7334D7D71ED7D52D45238C9E285D0309EF6EF218E6D2F1AA6DFB32053A422F9DE4DAEAC132DE11313CC9565C8CDB962AD77ACF94517A40D4ADEF7DB1D02AECB41142282B47AEB9D14C58694E3D37C69586EC7E937410875F183249690ED5CD8193EE1408FC53F2FCD88B9E2B4596F114F73C9DD05CE748F2F3B6BB27AD6F0F486EA3DC08D23A8FFB9C0967C60FEAA6D23A6328812C78235CB891513A55735FC4176FFB92ABB39736184543B04861749ACCFFA3A7F285CAE57F1F60C3D9A5C2A6062F9DE8A447EC517A531DFD2986DE5A4BCED1977F1DB767999B8D3EACC4F6993A5D82273E428DB3ADD4EC38B4AD12ED20D5D0EA4E094A2CD154D56F7D7339BD49FCE630ED5B998B1A760D225F6A3C1B667245D34C99AC7125EB5B385F323CFF026423F1CE');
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
INSERT INTO "sign_ins" VALUES('534cacd18515fe82f404ea3f7a6689947b4f486dd377d1c410b3f0197a8c8d32','ann','2cc7a11005fd49c2','127.0.0.1','a browser',1.79870624221760749817e+09,2.79870624221756601334e+09,0);
CREATE TABLE tokens (
	name TEXT NOT NULL, 
	role TEXT NOT NULL, 
	hash TEXT NOT NULL, 
	created_by TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	PRIMARY KEY (name), 
	UNIQUE (hash)
);
INSERT INTO "tokens" VALUES('ci','viewer','5cec984328bfc1c3cbae1057c797c298a6f090d49cb560028a5fab7d9562ef27','ann',1.79870624222109127045e+09);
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
INSERT INTO "users" VALUES('ann','operator','$argon2id$v=19$m=19456,t=2,p=1$g+prYzT6udw+6hEPq5PtIQ$W/DOxTge1FxLEdnCjB3QuzFyXPdd9fV38GM3FYQj15w','2cc7a11005fd49c2',1.79870624217494153976e+09);
CREATE INDEX ix_operations_started_at ON operations (started_at);
CREATE INDEX ix_operations_ended_at ON operations (ended_at);
CREATE INDEX ix_operations_status ON operations (status);
CREATE INDEX ix_operations_trash_until ON operations (trash_until);
CREATE INDEX ix_alerts_fired_at ON alerts (fired_at);
CREATE INDEX ix_alerts_queue_id ON alerts (queue_id);
CREATE INDEX ix_notices_at ON notices (at);
CREATE INDEX ix_notices_status ON notices (status);
CREATE INDEX ix_followed_operation_id ON followed (operation_id);
CREATE INDEX ix_operations_unsettled ON operations (unsettled);
CREATE INDEX ix_operations_prune_at ON operations (prune_at);
CREATE INDEX ix_sign_ins_until ON sign_ins (until);
CREATE INDEX ix_sign_ins_name ON sign_ins (name);
CREATE INDEX ix_changes_at ON changes (at);
CREATE INDEX ix_operations_resume_at ON operations (resume_at);
CREATE INDEX ix_shifts_at ON shifts (at);
COMMIT;
