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
	gave_up INTEGER NOT NULL, 
	payload TEXT, 
	passed_at DOUBLE, 
	seen_at DOUBLE NOT NULL, 
	PRIMARY KEY (scope, identity)
)
 WITHOUT ROWID

;
INSERT INTO "attempts" VALUES('0df7f8dc4819e750','b3b7f9d33ff275dee',1,0,1.79873234142564892769e+09,1,0,NULL,NULL,1.79873234142564892769e+09);
INSERT INTO "attempts" VALUES('0df7f8dc4819e750','b3cabd5e299dd4927',1,0,1.79873234142564892769e+09,1,0,NULL,NULL,1.79873234142564892769e+09);
INSERT INTO "attempts" VALUES('0df7f8dc4819e750','b40b84af01b7741da',1,0,1.79873234142564892769e+09,1,0,NULL,NULL,1.79873234142564892769e+09);
INSERT INTO "attempts" VALUES('0df7f8dc4819e750','bbbf97def5c01a122',1,0,1.79873234142564892769e+09,1,0,NULL,NULL,1.79873234142564892769e+09);
INSERT INTO "attempts" VALUES('0df7f8dc4819e750','bfb73c116b25a9be8',1,0,1.79873234142564892769e+09,1,0,NULL,NULL,1.79873234142564892769e+09);
INSERT INTO "attempts" VALUES('e675232a6bdc9837','b3b7f9d33ff275dee',1,0,1.79873234147849941254e+09,1,0,NULL,NULL,1.79873234147849941254e+09);
INSERT INTO "attempts" VALUES('e675232a6bdc9837','b3cabd5e299dd4927',1,0,1.79873234147849941254e+09,1,0,NULL,NULL,1.79873234147849941254e+09);
INSERT INTO "attempts" VALUES('e675232a6bdc9837','b40b84af01b7741da',1,0,1.79873234147849941254e+09,1,0,NULL,NULL,1.79873234147849941254e+09);
INSERT INTO "attempts" VALUES('e675232a6bdc9837','bbbf97def5c01a122',1,0,1.79873234147849941254e+09,1,0,NULL,NULL,1.79873234147849941254e+09);
INSERT INTO "attempts" VALUES('e675232a6bdc9837','bfb73c116b25a9be8',1,0,1.79873234147849941254e+09,1,0,NULL,NULL,1.79873234147849941254e+09);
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
CREATE TABLE findings (
	server_id TEXT NOT NULL, 
	layout TEXT NOT NULL, 
	"key" BLOB NOT NULL, 
	shape TEXT NOT NULL, 
	seen_at DOUBLE NOT NULL, 
	PRIMARY KEY (server_id, layout, "key")
);
INSERT INTO "findings" VALUES('5c6e219fde7953aa','plain',X'6465636964696E673A64656164','list',1.79873234108558607101e+09);
INSERT INTO "findings" VALUES('5c6e219fde7953aa','plain',X'70616365643A64656164','list',1.79873234108558487892e+09);
INSERT INTO "findings" VALUES('5c6e219fde7953aa','plain',X'70726F62696E673A64656164','list',1.79873234108558702469e+09);
INSERT INTO "findings" VALUES('5c6e219fde7953aa','plain',X'7075726765643A64656164','list',1.79873234108558726311e+09);
INSERT INTO "findings" VALUES('5c6e219fde7953aa','plain',X'7061636564','list',1.79873234143352413177e+09);
INSERT INTO "findings" VALUES('5c6e219fde7953aa','plain',X'70726F62696E67','list',1.79873234153912806511e+09);
CREATE TABLE followed (
	id TEXT NOT NULL, 
	operation_id TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "followed" VALUES('026fb8a51053b0b0','fc73b484579b',1.79873234138277196884e+09,'b40b84af01b7741da b8e133c5258336ec2 beeb5fe6189b4d515 b2db8ece5a4778510 b22dd7bfab3653ddd bff31282dc14094ec b3ca16756ce392fb7 bbe943ba4deaa5e55 bee900fe97f8325f7 b5d0c2724a244ac2f b8aa699a866b3b5a0 b74db76c363057eb7 b3b7f9d33ff275dee b588f556b9937afb9 b9b45884d00a7e291 be62dba938b163dc2 be3caa568ca224e03 b17c3d2245a638eb9 ba91cbe23ad0045e9 b1b50e7612da024e5');
INSERT INTO "followed" VALUES('42b1f5d363e1a4b0','ace61af81aca',1.7987323414612429142e+09,'bbbf97def5c01a122 b3cabd5e299dd4927 bfb73c116b25a9be8 b3b7f9d33ff275dee b40b84af01b7741da');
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
INSERT INTO "history" VALUES(10,1798732340,181911828417265598,5,NULL,NULL,60,5,2,2,0,NULL,NULL,NULL,1,0.0,0.0,0.0);
INSERT INTO "history" VALUES(10,1798732340,207011673228635461,20,NULL,NULL,60,20,2,2,0,NULL,NULL,NULL,1,0.0,0.0,0.0);
INSERT INTO "history" VALUES(10,1798732340,533431547740873125,0,NULL,NULL,60,0,NULL,0,0,NULL,NULL,NULL,1,NULL,NULL,0.0);
INSERT INTO "history" VALUES(10,1798732340,670844891173233679,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "history" VALUES(10,1798732340,968157440939038384,0,NULL,NULL,60,0,NULL,0,0,NULL,NULL,NULL,1,NULL,NULL,0.0);
INSERT INTO "history" VALUES(60,1798732320,181911828417265598,5,NULL,NULL,60,5,2,2,0,NULL,NULL,NULL,1,0.0,0.0,0.0);
INSERT INTO "history" VALUES(60,1798732320,207011673228635461,20,NULL,NULL,60,20,2,2,0,NULL,NULL,NULL,1,0.0,0.0,0.0);
INSERT INTO "history" VALUES(60,1798732320,533431547740873125,0,NULL,NULL,60,0,NULL,0,0,NULL,NULL,NULL,1,NULL,NULL,0.0);
INSERT INTO "history" VALUES(60,1798732320,670844891173233679,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "history" VALUES(60,1798732320,968157440939038384,0,NULL,NULL,60,0,NULL,0,0,NULL,NULL,NULL,1,NULL,NULL,0.0);
INSERT INTO "history" VALUES(300,1798732200,181911828417265598,5,NULL,NULL,60,5,2,2,0,NULL,NULL,NULL,1,0.0,0.0,0.0);
INSERT INTO "history" VALUES(300,1798732200,207011673228635461,20,NULL,NULL,60,20,2,2,0,NULL,NULL,NULL,1,0.0,0.0,0.0);
INSERT INTO "history" VALUES(300,1798732200,533431547740873125,0,NULL,NULL,60,0,NULL,0,0,NULL,NULL,NULL,1,NULL,NULL,0.0);
INSERT INTO "history" VALUES(300,1798732200,670844891173233679,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "history" VALUES(300,1798732200,968157440939038384,0,NULL,NULL,60,0,NULL,0,0,NULL,NULL,NULL,1,NULL,NULL,0.0);
INSERT INTO "history" VALUES(3600,1798729200,181911828417265598,5,NULL,NULL,60,5,2,2,0,NULL,NULL,NULL,1,0.0,0.0,0.0);
INSERT INTO "history" VALUES(3600,1798729200,207011673228635461,20,NULL,NULL,60,20,2,2,0,NULL,NULL,NULL,1,0.0,0.0,0.0);
INSERT INTO "history" VALUES(3600,1798729200,533431547740873125,0,NULL,NULL,60,0,NULL,0,0,NULL,NULL,NULL,1,NULL,NULL,0.0);
INSERT INTO "history" VALUES(3600,1798729200,670844891173233679,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "history" VALUES(3600,1798729200,968157440939038384,0,NULL,NULL,60,0,NULL,0,0,NULL,NULL,NULL,1,NULL,NULL,0.0);
CREATE TABLE incidents (
	alert_id TEXT NOT NULL, 
	target TEXT NOT NULL, 
	about TEXT NOT NULL, 
	PRIMARY KEY (alert_id, target)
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
	undoes TEXT, target_id TEXT, followed INTEGER, returned INTEGER, by_id BOOLEAN, unsettled BOOLEAN, run_id TEXT, prune_at DOUBLE, target_state TEXT, front BOOLEAN, resume_at DOUBLE, start_at DOUBLE, 
	PRIMARY KEY (id), 
	UNIQUE ("key")
);
INSERT INTO "operations" VALUES('599da7103e61','599da7103e61','a54bfdc867a1d10b','5c6e219fde7953aa','default','plain','purged','ad9a07201ca41202','dead','delete','Delete 60 dead letters','tester',1.79873234132397508621e+09,1.79873234136768770218e+09,'done',60,60,0,0,NULL,'{"action":"delete","queue":{"server":"default","layout":"plain","name":"purged","bins":{"waiting":[{"key":"cHVyZ2Vk","kind":"list","head":"right"}],"dead":[{"key":"cHVyZ2VkOmRlYWQ=","kind":"list","head":"right","head_assumed":true,"may_rotate":true}]},"configured":true,"seen":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"It is in the config.","pop_source":"config"},"state":"dead","total":60,"each":12,"strategy":"purge","undo":"restore","legs":[{"part":0,"span":{"count":60,"size":12,"anchor":"55fb512ae346957fe1802073b03d27ed9dcc2f0bdb05a757a80d27509db7ed27def0ad0d8a47ceb2da83889ed1d4986a15a899b8ebfb7e617a0f88862385ca3d","arrivals":0,"length":60,"mean":12},"newest":{"55fb512ae346957f":1,"e1802073b03d27ed":1,"9dcc2f0bdb05a757":1,"a80d27509db7ed27":1,"def0ad0d8a47ceb2":1,"da83889ed1d4986a":1,"15a899b8ebfb7e61":1,"7a0f88862385ca3d":1,"4e4f4e5625e44b06":1,"cb0b61d73dbf9746":1,"68a4e954bf7de11c":1,"bbf97def5c01a122":1,"4c54460fac3ddc07":1,"c09fff4c2fd65521":1,"21687564884130c3":1,"95993f91d7a053cc":1,"7ab507d77627fe0f":1,"51903332419f9897":1,"2ebe17a0c94c9132":1,"a865fba41140db0b":1,"2818218450e877c5":1,"37208c7988e7d03d":1,"724c89ede8d00f1b":1,"3cabd5e299dd4927":1,"6c3de52fb1758d08":1,"03a8763df10f3b12":1,"df84fce02091d0cb":1,"e8542c2289e6802e":1,"698d1071095743ec":1,"5d69369d1aab4954":1,"f0ccde22b8bf6ba9":1,"dafd07485dc5d3b3":1,"b602625c628e81c2":1,"bb0554af23b6cbc5":1,"7758d3959ba7f765":1,"fb73c116b25a9be8":1,"8dcdbf5fdb0cf61e":1,"4eb7672bd37b193d":1,"083dab232fe350a3":1,"4c9fa52705a32027":1,"1b50e7612da024e5":1,"a91cbe23ad0045e9":1,"17c3d2245a638eb9":1,"e3caa568ca224e03":1,"e62dba938b163dc2":1,"9b45884d00a7e291":1,"588f556b9937afb9":1,"3b7f9d33ff275dee":1,"74db76c363057eb7":1,"8aa699a866b3b5a0":1,"5d0c2724a244ac2f":1,"ee900fe97f8325f7":1,"be943ba4deaa5e55":1,"3ca16756ce392fb7":1,"ff31282dc14094ec":1,"22dd7bfab3653ddd":1,"2db8ece5a4778510":1,"eeb5fe6189b4d515":1,"8e133c5258336ec2":1,"40b84af01b7741da":1}}],"idle":60.0,"dead_before":60}','{"batch":2,"stamp":"b84f2280f428","changed":60,"run_id":"ddf9613760afa9b97cb4056cf23391dd753f8ba2","finished":true,"closed":true}',0,'31803-b36d35f4af1cb123',1.79873234636768770218e+09,2.11409234136768770218e+09,NULL,NULL,NULL,NULL,NULL,NULL,0,'ddf9613760afa9b97cb4056cf23391dd753f8ba2',2.11409234136768770218e+09,NULL,0,NULL,NULL);
INSERT INTO "operations" VALUES('fc73b484579b','fc73b484579b','03171607529d6815','5c6e219fde7953aa','default','plain','paced','532e2eed95296741','dead','requeue','Requeue 60 dead letters','ann',1.79873234137601780891e+09,NULL,'running',60,20,0,0,'Paused while paced holds 20 or more.','{"action":"requeue","queue":{"server":"default","layout":"plain","name":"paced","bins":{"waiting":[{"key":"cGFjZWQ=","kind":"list","head":"right"}],"dead":[{"key":"cGFjZWQ6ZGVhZA==","kind":"list","head":"right","head_assumed":true,"may_rotate":true}]},"configured":true,"seen":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"It is in the config.","pop_source":"config"},"state":"dead","total":60,"each":12,"strategy":"pick","legs":[{"part":0,"span":{"count":60,"size":12,"anchor":"55fb512ae346957fe1802073b03d27ed9dcc2f0bdb05a757a80d27509db7ed27def0ad0d8a47ceb2da83889ed1d4986a15a899b8ebfb7e617a0f88862385ca3d","arrivals":0,"length":60,"mean":12},"newest":{"55fb512ae346957f":1,"e1802073b03d27ed":1,"9dcc2f0bdb05a757":1,"a80d27509db7ed27":1,"def0ad0d8a47ceb2":1,"da83889ed1d4986a":1,"15a899b8ebfb7e61":1,"7a0f88862385ca3d":1,"4e4f4e5625e44b06":1,"cb0b61d73dbf9746":1,"68a4e954bf7de11c":1,"bbf97def5c01a122":1,"4c54460fac3ddc07":1,"c09fff4c2fd65521":1,"21687564884130c3":1,"95993f91d7a053cc":1,"7ab507d77627fe0f":1,"51903332419f9897":1,"2ebe17a0c94c9132":1,"a865fba41140db0b":1,"2818218450e877c5":1,"37208c7988e7d03d":1,"724c89ede8d00f1b":1,"3cabd5e299dd4927":1,"6c3de52fb1758d08":1,"03a8763df10f3b12":1,"df84fce02091d0cb":1,"e8542c2289e6802e":1,"698d1071095743ec":1,"5d69369d1aab4954":1,"f0ccde22b8bf6ba9":1,"dafd07485dc5d3b3":1,"b602625c628e81c2":1,"bb0554af23b6cbc5":1,"7758d3959ba7f765":1,"fb73c116b25a9be8":1,"8dcdbf5fdb0cf61e":1,"4eb7672bd37b193d":1,"083dab232fe350a3":1,"4c9fa52705a32027":1,"1b50e7612da024e5":1,"a91cbe23ad0045e9":1,"17c3d2245a638eb9":1,"e3caa568ca224e03":1,"e62dba938b163dc2":1,"9b45884d00a7e291":1,"588f556b9937afb9":1,"3b7f9d33ff275dee":1,"74db76c363057eb7":1,"8aa699a866b3b5a0":1,"5d0c2724a244ac2f":1,"ee900fe97f8325f7":1,"be943ba4deaa5e55":1,"3ca16756ce392fb7":1,"ff31282dc14094ec":1,"22dd7bfab3653ddd":1,"2db8ece5a4778510":1,"eeb5fe6189b4d515":1,"8e133c5258336ec2":1,"40b84af01b7741da":1}}],"target":{"queue":{"server":"default","layout":"plain","name":"paced","bins":{"waiting":[{"key":"cGFjZWQ=","kind":"list","head":"right"}],"dead":[{"key":"cGFjZWQ6ZGVhZA==","kind":"list","head":"right","head_assumed":true,"may_rotate":true}]},"configured":true,"seen":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"It is in the config.","pop_source":"config"},"state":"waiting"},"max_depth":20,"stop_if_failing":true,"idle":60.0,"dead_before":60}','{"batch":1,"stamp":"6d26e6bf0e2d","leg":1,"span":{"count":40,"size":12,"anchor":"55fb512ae346957fe1802073b03d27ed9dcc2f0bdb05a757a80d27509db7ed27def0ad0d8a47ceb2da83889ed1d4986a15a899b8ebfb7e617a0f88862385ca3d","arrivals":0,"length":40,"reach":5000,"mean":12},"changed":20,"run_id":"ddf9613760afa9b97cb4056cf23391dd753f8ba2"}',0,'31803-b36d35f4af1cb123',1.79873234396131682396e+09,NULL,NULL,NULL,'532e2eed95296741',20,0,0,NULL,NULL,NULL,'waiting',0,NULL,NULL);
INSERT INTO "operations" VALUES('ace61af81aca','given:a5f7773a62a552ce','b79a108d819effd6','5c6e219fde7953aa','default','plain','probing','cb2bf27967387da6','dead','requeue','Requeue 5 dead letters, to the front','policy “retry probing”',1.79873234145759248734e+09,1.79873234147291207314e+09,'done',5,5,0,0,NULL,'{"action":"requeue","queue":{"server":"default","layout":"plain","name":"probing","bins":{"waiting":[{"key":"cHJvYmluZw==","kind":"list","head":"right"}],"dead":[{"key":"cHJvYmluZzpkZWFk","kind":"list","head":"right","head_assumed":true,"may_rotate":true}]},"configured":true,"seen":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"It is in the config.","pop_source":"config"},"state":"dead","total":5,"each":12,"strategy":"refs","refs":[{"queue_id":"cb2bf27967387da6","state":"dead","part":0,"digest":"bbf97def5c01a122","index":11,"length":60},{"queue_id":"cb2bf27967387da6","state":"dead","part":0,"digest":"3cabd5e299dd4927","index":23,"length":60},{"queue_id":"cb2bf27967387da6","state":"dead","part":0,"digest":"fb73c116b25a9be8","index":35,"length":60},{"queue_id":"cb2bf27967387da6","state":"dead","part":0,"digest":"3b7f9d33ff275dee","index":47,"length":60},{"queue_id":"cb2bf27967387da6","state":"dead","part":0,"digest":"40b84af01b7741da","index":59,"length":60}],"target":{"queue":{"server":"default","layout":"plain","name":"probing","bins":{"waiting":[{"key":"cHJvYmluZw==","kind":"list","head":"right"}],"dead":[{"key":"cHJvYmluZzpkZWFk","kind":"list","head":"right","head_assumed":true,"may_rotate":true}]},"configured":true,"seen":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"It is in the config.","pop_source":"config"},"state":"waiting"},"idle":60.0,"front":true,"backward":true,"dead_before":60}','{"batch":2,"stamp":"bbcb261c9927","changed":5,"run_id":"ddf9613760afa9b97cb4056cf23391dd753f8ba2","finished":true,"closed":true}',0,'31803-b36d35f4af1cb123',1.79873234647291207314e+09,NULL,NULL,NULL,'cb2bf27967387da6',5,0,0,0,'ddf9613760afa9b97cb4056cf23391dd753f8ba2',2.11409234147291207314e+09,'waiting',1,NULL,NULL);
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
CREATE TABLE policies (
	id TEXT NOT NULL, 
	body TEXT NOT NULL, 
	ended_at DOUBLE, 
	PRIMARY KEY (id)
);
CREATE TABLE policy_runs (
	server_id TEXT NOT NULL, 
	policy_id TEXT NOT NULL, 
	queue_id TEXT NOT NULL, 
	version BIGINT NOT NULL, 
	at DOUBLE NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (server_id, policy_id, queue_id)
);
INSERT INTO "policy_runs" VALUES('5c6e219fde7953aa','d02a1192cfba2909','cb2bf27967387da6',5,1.79873234147728776932e+09,'{"batch":{"key":"32f920e84a52801a049876de361e33ff","refs":[],"identities":["b40b84af01b7741da","b3b7f9d33ff275dee","bfb73c116b25a9be8","b3cabd5e299dd4927","bbbf97def5c01a122"],"front":true,"ended":true},"requeued":5,"breaker":{"phase":"probing","round":{"first_tries":true,"asked":5,"batch":5,"sent_at":1798732341.425649}},"allowance":{"left":175,"untried":55,"recent":5,"since":1798732341.322294},"outcomes":{"began_at":1798732341.425649,"sent":5,"without_id":5,"causes":{"b40b84af01b7741da":"fd1bd03c87ea0fb8","b3b7f9d33ff275dee":"fd1bd03c87ea0fb8","bfb73c116b25a9be8":"fd1bd03c87ea0fb8","b3cabd5e299dd4927":"fd1bd03c87ea0fb8","bbbf97def5c01a122":"fd1bd03c87ea0fb8"}},"rounds":1,"pending":55,"read_at":1798732341.322294,"dead":55}');
INSERT INTO "policy_runs" VALUES('5c6e219fde7953aa','fa167047565ea07e','90a5310fe75edb71',5,1.79873234150904679298e+09,'{"batch":{"key":"9741b03aa8aed01dd77a5d612834977e","refs":["90a5310fe75edb71~dead~0~40b84af01b7741da~59~60","90a5310fe75edb71~dead~0~3b7f9d33ff275dee~47~60","90a5310fe75edb71~dead~0~fb73c116b25a9be8~35~60","90a5310fe75edb71~dead~0~3cabd5e299dd4927~23~60","90a5310fe75edb71~dead~0~bbf97def5c01a122~11~60"],"identities":["b40b84af01b7741da","b3b7f9d33ff275dee","bfb73c116b25a9be8","b3cabd5e299dd4927","bbbf97def5c01a122"],"front":true},"problem":"x","breaker":{"phase":"probing","round":{"first_tries":true,"asked":5,"batch":5,"sent_at":1798732341.4784994}},"allowance":{"left":175,"untried":55,"recent":5,"since":1798732341.3526595},"outcomes":{"began_at":1798732341.4784994,"without_id":5,"causes":{"b40b84af01b7741da":"fd1bd03c87ea0fb8","b3b7f9d33ff275dee":"fd1bd03c87ea0fb8","bfb73c116b25a9be8":"fd1bd03c87ea0fb8","b3cabd5e299dd4927":"fd1bd03c87ea0fb8","bbbf97def5c01a122":"fd1bd03c87ea0fb8"}},"rounds":1,"pending":55,"read_at":1798732341.3526595,"dead":60}');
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
CREATE TABLE revisions (
	server_id TEXT NOT NULL, 
	stamp TEXT NOT NULL, 
	PRIMARY KEY (server_id)
);
INSERT INTO "revisions" VALUES('5c6e219fde7953aa','fb3b9907bfa99ae6');
INSERT INTO "revisions" VALUES('5c6e219fde7953aa/findings','fb3b9907bfa99ae6');
CREATE TABLE rules (
	id TEXT NOT NULL, 
	body TEXT NOT NULL, 
	actor TEXT NOT NULL, 
	saved_at DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE samples (
	server_id TEXT NOT NULL, 
	queue_id TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	body BLOB NOT NULL, 
	PRIMARY KEY (server_id, queue_id)
);
INSERT INTO "samples" VALUES('5c6e219fde7953aa','',1.79873234385735917091e+09,X'7801CD545D8BDB30107CEFAF28FB6C8C244B969C9FD1D752C2DA921D11C732FE48B886FCF7AE9CE04B68EF7AA194364FABDD95673433E40C38C186EBC2E84C64324B8DD2992A44024D0876FBD67070687DD78CB0F9FA2D810ADB36963C61749A42D8C386A58C6586E5B928E86734374C64091CFD8471F70C47378C3E74B0812FCEFAF1B34E59CA1524308FCE12A55C6B9EB3045A7FF04491AA3EB4BE7AA10B5D70475F4DF176024B196FD046D9866A7FABB1EF5D1749C2A6264897C08847B7ADD1B771E3D61BE66EEBE9089AD7A86A23B890B9B146C2E5F2E90CA31B88278DADAB716E27C26BF125CC4408FA167D24D0E1C1C5E310CA8896C0F2BDAA14652D7491EBCC688B39F5ABD0D5BE9987083F0D3331AAC2DC4D8B1A27F4D3C255258485B4A1D4851E84D5BE0DF4046AEFA81D553E83F58D1B2305C94A23B166BCD45A728B0432FAEFC4268F455751B55ACB5395296904593B3A47BAAF93D5F44B746F20D5A23FF7D0E3CED7844724069CE8A3646E02A1B50B0B9166821BAD1913D1B15CD2DA482E2F32BF33DCBEC3F0E070BC17AA6EC32992F2DDB5BA1298A7F57421B148B769B7A8B9B2A46E1F7A526AF0CD6E82272DB5AEF24B826E9E160C55C659EDB472B6D4FCA39E9258574F7376EF29B57F569B9A2BFB047EFB6ECA6338B9615B52926EB1FA2B52F458516C6F3AA84C38E19C2D94A07CCB0FEB205621E48310B1FFC7E996191746C5E03F95EE887D8B772CEFB47FCDB71439A37F45C5B9D685368FF97E73F88B7CAF1CFF8F7CF7F3D0BCBA8AB640A605E3154A2E98783ADD0F9E9296FF30DC3F0044FC0DE3');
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
INSERT INTO "shifts" VALUES('46b40b19635394b7',1.79873234143128561974e+09,'5c6e219fde7953aa','532e2eed95296741','plain','paced','stalled','No consumer has been seen since 15:52 UTC, when qdeck first saw this backlog; none arrive.');
INSERT INTO "shifts" VALUES('b27c2d0e83dad297',1.7987323415354821682e+09,'5c6e219fde7953aa','cb2bf27967387da6','plain','probing','stalled','No consumer has been seen since 15:52 UTC, when qdeck first saw this backlog; none arrive.');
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
CREATE TABLE tokens (
	name TEXT NOT NULL, 
	role TEXT NOT NULL, 
	hash TEXT NOT NULL, 
	created_by TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	PRIMARY KEY (name), 
	UNIQUE (hash)
);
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
CREATE INDEX ix_operations_trash_until ON operations (trash_until);
CREATE INDEX ix_operations_started_at ON operations (started_at);
CREATE INDEX ix_operations_ended_at ON operations (ended_at);
CREATE INDEX ix_operations_status ON operations (status);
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
