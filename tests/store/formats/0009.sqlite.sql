BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0009');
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
INSERT INTO "alerts" VALUES('07417514d8b79dcc','5c6e219fde7953aa:dff08c896aa91f5f:b7af05cb650d:292c904d7cb52cce','5c6e219fde7953aa','default','dff08c896aa91f5f','mail','plain','b7af05cb650d:292c904d7cb52cce','["default"]','firing',1.79871204524572968483e+09,1.79871204524572968483e+09,NULL,1.79871204524572968483e+09,'3 waiting, limit 2','critical');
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
	awaited BOOLEAN NOT NULL, 
	gave_up BOOLEAN NOT NULL, 
	seen_at DOUBLE NOT NULL, 
	PRIMARY KEY (scope, identity)
)
 WITHOUT ROWID

;
INSERT INTO "attempts" VALUES('4bf81438fa2219d3','i1',2,0,1.0,0,1,1099511627776.0);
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
INSERT INTO "changes" VALUES('9339f90cc2fc9f03',1.79871204492539548874e+09,'root','user','Add the user ann as operator',NULL,NULL,NULL);
INSERT INTO "changes" VALUES('7b9b39aea5eaf107',1.79871204496450281143e+09,'ann','token','Add the token ci as viewer',NULL,NULL,NULL);
INSERT INTO "changes" VALUES('b4b9163473a80be7',1.79871204496700406075e+09,'ann','rule','Add a rule: queue = mail, depth_above = 2',NULL,NULL,'mail');
INSERT INTO "changes" VALUES('24cceb35dde575f8',1.79871204497390460968e+09,'ann','policy','Add the policy “retry mail”. Retries dead letters after 24 h, up to 5 times each.',NULL,NULL,'mail');
CREATE TABLE findings (
	server_id TEXT NOT NULL, 
	layout TEXT NOT NULL, 
	"key" BLOB NOT NULL, 
	shape TEXT NOT NULL, 
	seen_at DOUBLE NOT NULL, 
	PRIMARY KEY (server_id, layout, "key")
);
INSERT INTO "findings" VALUES('5c6e219fde7953aa','plain',X'6D61696C','list',1.79871204506372570992e+09);
INSERT INTO "findings" VALUES('5c6e219fde7953aa','plain',X'6D61696C3A64656164','list',1.79871204506372690201e+09);
CREATE TABLE followed (
	id TEXT NOT NULL, 
	operation_id TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "followed" VALUES('70909a1310ec2b3a','26f1b404796f',1.79871204550082874298e+09,'bb1d5781111d84f7b');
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
INSERT INTO "history" VALUES(10,1798712040,670844891173233679,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "history" VALUES(10,1798712040,915961492249749315,4,NULL,NULL,50,4,0,0,3,NULL,NULL,NULL,NULL,NULL,NULL,0.0);
INSERT INTO "history" VALUES(60,1798712040,670844891173233679,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "history" VALUES(60,1798712040,915961492249749315,4,NULL,NULL,50,4,0,0,3,NULL,NULL,NULL,NULL,NULL,NULL,0.0);
INSERT INTO "history" VALUES(300,1798711800,670844891173233679,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "history" VALUES(300,1798711800,915961492249749315,4,NULL,NULL,50,4,0,0,3,NULL,NULL,NULL,NULL,NULL,NULL,0.0);
INSERT INTO "history" VALUES(3600,1798711200,670844891173233679,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "history" VALUES(3600,1798711200,915961492249749315,4,NULL,NULL,50,4,0,0,3,NULL,NULL,NULL,NULL,NULL,NULL,0.0);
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
	undoes TEXT, target_id TEXT, followed INTEGER, returned INTEGER, by_id BOOLEAN, unsettled BOOLEAN, run_id TEXT, prune_at DOUBLE, target_state TEXT, front BOOLEAN, resume_at DOUBLE, start_at DOUBLE, 
	PRIMARY KEY (id), 
	UNIQUE ("key")
);
INSERT INTO "operations" VALUES('7ea4054f075f','7ea4054f075f','b5e6084504df88b9','5c6e219fde7953aa','default','plain','mail','dff08c896aa91f5f','dead','delete','Delete 10 dead letters','tester',1.79871204542741560936e+09,1.79871204548279929161e+09,'done',10,10,0,0,NULL,'{"action":"delete","queue":{"server":"default","layout":"plain","name":"mail","bins":{"waiting":[{"key":"bWFpbA==","kind":"list","head":"right"}],"dead":[{"key":"bWFpbDpkZWFk","kind":"list","head":"right","may_rotate":true}]},"dead_order_fixed":true,"end_fixed":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"An operator has set its pop direction.","pop_source":"operator"},"state":"dead","total":10,"each":4,"strategy":"shift","undo":"restore","legs":[{"part":0,"span":{"count":10,"size":4,"anchor":"0ade7c2cf97f75d0fe5dbbcea5ce7e29902ba3cda1883801c1dfd96eea8cc2b6ac3478d69a3c81fa1b6453892473a46777de68daecd823bada4b9237bacccdf1","arrivals":40,"length":50,"mean":4},"newest":{"0ade7c2cf97f75d0":1,"fe5dbbcea5ce7e29":1,"902ba3cda1883801":1,"c1dfd96eea8cc2b6":1,"ac3478d69a3c81fa":1,"1b6453892473a467":1,"77de68daecd823ba":1,"da4b9237bacccdf1":1,"356a192b7913b04c":1,"b6589fc6ab0dc82c":1}}],"limit":10,"idle":60.0,"dead_before":50}','{"batch":2,"stamp":"877d2effca0f","leg":2,"changed":10,"run_id":"e08ebd451d5959e4366ccf94fdaeee3f005dce4a","finished":true,"closed":true}',0,'7101-2e674455acbd4583',1.79871205048279929161e+09,1.83024804548279929161e+09,NULL,NULL,NULL,NULL,NULL,NULL,0,'e08ebd451d5959e4366ccf94fdaeee3f005dce4a',1.83024804548279929161e+09,NULL,0,NULL,NULL);
INSERT INTO "operations" VALUES('26f1b404796f','26f1b404796f','43f2e1ad927be4f5','5c6e219fde7953aa','default','plain','mail','dff08c896aa91f5f','dead','requeue','Requeue 40 dead letters, at 0.1 a second','ann',1.79871204549619960785e+09,NULL,'running',40,1,0,0,NULL,'{"action":"requeue","queue":{"server":"default","layout":"plain","name":"mail","bins":{"waiting":[{"key":"bWFpbA==","kind":"list","head":"right"}],"dead":[{"key":"bWFpbDpkZWFk","kind":"list","head":"right","may_rotate":true}]},"dead_order_fixed":true,"end_fixed":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"An operator has set its pop direction.","pop_source":"operator"},"state":"dead","total":40,"each":5,"strategy":"pick","legs":[{"part":0,"span":{"count":40,"size":5,"anchor":"2e01e17467891f7c64e095fe763fc624827bfc458708f0b4fe2ef495a1152561fb644351560d829698fbc42faedc02490286dd552c9bea9a92cfceb39d57d914","arrivals":0,"length":40,"mean":5},"newest":{"2e01e17467891f7c":1,"64e095fe763fc624":1,"827bfc458708f0b4":1,"fe2ef495a1152561":1,"fb644351560d8296":1,"98fbc42faedc0249":1,"0286dd552c9bea9a":1,"92cfceb39d57d914":1,"761f22b2c1593d0b":1,"af3e133428b9e25c":1,"ca3512f4dfa95a03":1,"5b384ce32d8cdef0":1,"cb7a1d775e800fd1":1,"fc074d501302eb2b":1,"972a67c48192728a":1,"f1f836cb4ea6efb2":1,"b6692ea5df920cad":1,"cb4e5208b4cd8726":1,"632667547e7cd3e0":1,"22d200f8670dbdb3":1,"7719a1c782a1ba91":1,"0a57cb53ba59c46f":1,"bc33ea4e26e5e1af":1,"887309d048beef83":1,"f6e1126cedebf23e":1,"4d134bc072212ace":1,"d435a6cdd786300d":1,"12c6fc06c99a4623":1,"472b07b9fcf2c245":1,"91032ad7bbcb6cf7":1,"b3f0c7f6bb763af1":1,"9e6a55b6b4563e65":1,"0716d9708d321ffb":1,"1574bddb75c78a6f":1,"f1abd670358e036c":1,"fa35e192121eabf3":1,"bd307a3ec329e10a":1,"7b52009b64fd0a2a":1,"17ba0791499db908":1,"b1d5781111d84f7b":1}}],"target":{"queue":{"server":"default","layout":"plain","name":"mail","bins":{"waiting":[{"key":"bWFpbA==","kind":"list","head":"right"}],"dead":[{"key":"bWFpbDpkZWFk","kind":"list","head":"right","may_rotate":true}]},"dead_order_fixed":true,"end_fixed":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"An operator has set its pop direction.","pop_source":"operator"},"state":"waiting"},"rate":0.1,"stop_if_failing":true,"idle":60.0,"dead_before":40}','{"batch":1,"stamp":"00655315cb59","leg":1,"span":{"count":39,"size":5,"anchor":"2e01e17467891f7c64e095fe763fc624827bfc458708f0b4fe2ef495a1152561fb644351560d829698fbc42faedc02490286dd552c9bea9a92cfceb39d57d914","arrivals":0,"length":39,"reach":5000,"mean":5},"changed":1,"run_id":"e08ebd451d5959e4366ccf94fdaeee3f005dce4a"}',0,'7101-2e674455acbd4583',1.79871204601471447945e+09,NULL,NULL,NULL,'dff08c896aa91f5f',NULL,NULL,NULL,NULL,NULL,NULL,'waiting',0,NULL,NULL);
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
INSERT INTO "policies" VALUES('508539a8d5ddd8e6','{"id":"508539a8d5ddd8e6","kind":"retry","name":"retry mail","queue":"mail","server":"*","filter":{},"max_attempts":5,"after":86400.0,"typed":{"queue":"mail","after":"1d"},"server_ids":["5c6e219fde7953aa"],"actor":"ann","created_at":1798712044.970759}',NULL);
CREATE TABLE policy_runs (
	server_id TEXT NOT NULL, 
	policy_id TEXT NOT NULL, 
	queue_id TEXT NOT NULL, 
	version BIGINT NOT NULL, 
	at DOUBLE NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (server_id, policy_id, queue_id)
);
INSERT INTO "policy_runs" VALUES('5c6e219fde7953aa','508539a8d5ddd8e6','dff08c896aa91f5f',3,1.79871204538273501396e+09,'{"allowance":{"left":750,"untried":50,"since":1798712045.3769066},"pending":50,"next_at":1798798445.3696086,"read_at":1798712045.3769066,"dead":50}');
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
INSERT INTO "revisions" VALUES('5c6e219fde7953aa','936832492b417502');
INSERT INTO "revisions" VALUES('5c6e219fde7953aa/findings','1bfea04f7a75ffea');
CREATE TABLE rules (
	id TEXT NOT NULL, 
	body TEXT NOT NULL, 
	actor TEXT NOT NULL, 
	saved_at DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "rules" VALUES('b7af05cb650d','{"queue": "mail", "depth_above": 2}','ann',1.79871204496582484245e+09);
CREATE TABLE samples (
	server_id TEXT NOT NULL, 
	queue_id TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	body BLOB NOT NULL, 
	PRIMARY KEY (server_id, queue_id)
);
INSERT INTO "samples" VALUES('5c6e219fde7953aa','',1.79871204585369873047e+09,X'78017D52DBCADB300CBEDF53145D9BE21C6C27798CDD8E51141F5A53370EB1D3ED5FE9BB4F36DD60FCAC8680A5C8FA0ED20330C3D4A871504DCB7B711C44272960708ED19CFEF773B368FC724E307DFBCE406308E5DA324E518EF10A133F72DEA846F562A4A38646482519DC7DC652FB80BBDD928F0B4CF0D51A9F0EEAC88F8D00067BB286288956D2C720F89B278A9CC11A83D71FF46089F6EE752EAF19D46B7941157388FAFABAE3BADAA59084C911A46590F06E4F0E7D2815AFDCB62F274F21F44EF4CAB8593A310CA66FE149BAE2A2EDB654BAC6393EE861948863E3842B1266858E0B3D4BC1CDD48EAD1E796F949E45ABB52D05D9FE24EAD01F7EA0CF44851DAA9A434BBC93A7E6FF58DFF642B523598F73DCF369467D0D91E8E76DB74F3A5F1E90EC46BE514B631DEE21539F801F544DA935A02F862C78A3BE7023A11455719FC8176DFB92ABB21737987A466D91CCE84612FF179ED2174A97013FC0F8B34D056D904ED9BE530E51A072BA2AFA5504BD9596ACA5917FDEB767599C8D06567DFDA39CA0D3C53BC2A3AE31980ACD8F92AB5192D7427623EF8682485B55C7FAE6E7E98DE3378B69DFCA5E54B3AB11F952EDD930932A5A67F2648D2B49DFFCF992E1F91BC7DAF33A');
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
INSERT INTO "sign_ins" VALUES('4d515d1dcedd8093bd1f96091e6013a91b35af2bcfbd53525ee588056ae850cd','ann','177894ef9723a07e','127.0.0.1','a browser',1.79871204496044850349e+09,2.79871204496040344238e+09,0);
CREATE TABLE tokens (
	name TEXT NOT NULL, 
	role TEXT NOT NULL, 
	hash TEXT NOT NULL, 
	created_by TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	PRIMARY KEY (name), 
	UNIQUE (hash)
);
INSERT INTO "tokens" VALUES('ci','viewer','7e6d168e8e54f34b1959b3cf2a4c2cbfc03a045716c889111c5109454e84a365','ann',1.79871204496372532845e+09);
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
INSERT INTO "users" VALUES('ann','operator','$argon2id$v=19$m=19456,t=2,p=1$/DGRkuA4NzOEKIL784dz8Q$NGrMz786lUTCokv5COCRNEdaeqUnO7kCIdk6X2zNj5Q','177894ef9723a07e',1.79871204492196702957e+09);
CREATE INDEX ix_operations_ended_at ON operations (ended_at);
CREATE INDEX ix_operations_started_at ON operations (started_at);
CREATE INDEX ix_operations_status ON operations (status);
CREATE INDEX ix_operations_trash_until ON operations (trash_until);
CREATE INDEX ix_alerts_fired_at ON alerts (fired_at);
CREATE INDEX ix_alerts_queue_id ON alerts (queue_id);
CREATE INDEX ix_notices_status ON notices (status);
CREATE INDEX ix_notices_at ON notices (at);
CREATE INDEX ix_followed_operation_id ON followed (operation_id);
CREATE INDEX ix_operations_unsettled ON operations (unsettled);
CREATE INDEX ix_operations_prune_at ON operations (prune_at);
CREATE INDEX ix_sign_ins_name ON sign_ins (name);
CREATE INDEX ix_sign_ins_until ON sign_ins (until);
CREATE INDEX ix_changes_at ON changes (at);
CREATE INDEX ix_operations_resume_at ON operations (resume_at);
CREATE INDEX ix_shifts_at ON shifts (at);
COMMIT;
