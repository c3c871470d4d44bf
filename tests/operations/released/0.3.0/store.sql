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
CREATE TABLE "discovered_keys" (
	server_id TEXT NOT NULL, 
	layout TEXT NOT NULL, 
	"key" BLOB NOT NULL, 
	shape TEXT NOT NULL, 
	seen_at DOUBLE NOT NULL, 
	PRIMARY KEY (server_id, layout, "key")
);
INSERT INTO "discovered_keys" VALUES('5c6e219fde7953aa','plain',X'7075726765643A64656164','list',1.79879584600786614418e+09);
INSERT INTO "discovered_keys" VALUES('5c6e219fde7953aa','plain',X'72657175657565643A64656164','list',1.79879584605637788773e+09);
INSERT INTO "discovered_keys" VALUES('5c6e219fde7953aa','plain',X'7061726B65643A64656164','list',1.79879584610758829117e+09);
INSERT INTO "discovered_keys" VALUES('5c6e219fde7953aa','parked',X'716465636B3A7B323139317D3A7061726B65643A706C61696E3A7061726B6564','list',1798795846.13212);
INSERT INTO "discovered_keys" VALUES('5c6e219fde7953aa','plain',X'7061726B6564','list',1.79879584613211750984e+09);
INSERT INTO "discovered_keys" VALUES('5c6e219fde7953aa','plain',X'70616365643A64656164','list',1.79879584616899180412e+09);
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
INSERT INTO "followed_batches" VALUES('b784a633f4fb',0,60,'b40b84af01b7741da b8e133c5258336ec2 beeb5fe6189b4d515 b2db8ece5a4778510 b22dd7bfab3653ddd bff31282dc14094ec b3ca16756ce392fb7 bbe943ba4deaa5e55 bee900fe97f8325f7 b5d0c2724a244ac2f b8aa699a866b3b5a0 b74db76c363057eb7 b3b7f9d33ff275dee b588f556b9937afb9 b9b45884d00a7e291 be62dba938b163dc2 be3caa568ca224e03 b17c3d2245a638eb9 ba91cbe23ad0045e9 b1b50e7612da024e5 b4c9fa52705a32027 b083dab232fe350a3 b4eb7672bd37b193d b8dcdbf5fdb0cf61e bfb73c116b25a9be8 b7758d3959ba7f765 bbb0554af23b6cbc5 bb602625c628e81c2 bdafd07485dc5d3b3 bf0ccde22b8bf6ba9 b5d69369d1aab4954 b698d1071095743ec be8542c2289e6802e bdf84fce02091d0cb b03a8763df10f3b12 b6c3de52fb1758d08 b3cabd5e299dd4927 b724c89ede8d00f1b b37208c7988e7d03d b2818218450e877c5 ba865fba41140db0b b2ebe17a0c94c9132 b51903332419f9897 b7ab507d77627fe0f b95993f91d7a053cc b21687564884130c3 bc09fff4c2fd65521 b4c54460fac3ddc07 bbbf97def5c01a122 b68a4e954bf7de11c bcb0b61d73dbf9746 b4e4f4e5625e44b06 b7a0f88862385ca3d b15a899b8ebfb7e61 bda83889ed1d4986a bdef0ad0d8a47ceb2 ba80d27509db7ed27 b9dcc2f0bdb05a757 be1802073b03d27ed b55fb512ae346957f','wwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwww','{}','{}','[]');
INSERT INTO "followed_batches" VALUES('55a313a340a5',0,60,'b40b84af01b7741da b8e133c5258336ec2 beeb5fe6189b4d515 b2db8ece5a4778510 b22dd7bfab3653ddd bff31282dc14094ec b3ca16756ce392fb7 bbe943ba4deaa5e55 bee900fe97f8325f7 b5d0c2724a244ac2f b8aa699a866b3b5a0 b74db76c363057eb7 b3b7f9d33ff275dee b588f556b9937afb9 b9b45884d00a7e291 be62dba938b163dc2 be3caa568ca224e03 b17c3d2245a638eb9 ba91cbe23ad0045e9 b1b50e7612da024e5 b4c9fa52705a32027 b083dab232fe350a3 b4eb7672bd37b193d b8dcdbf5fdb0cf61e bfb73c116b25a9be8 b7758d3959ba7f765 bbb0554af23b6cbc5 bb602625c628e81c2 bdafd07485dc5d3b3 bf0ccde22b8bf6ba9 b5d69369d1aab4954 b698d1071095743ec be8542c2289e6802e bdf84fce02091d0cb b03a8763df10f3b12 b6c3de52fb1758d08 b3cabd5e299dd4927 b724c89ede8d00f1b b37208c7988e7d03d b2818218450e877c5 ba865fba41140db0b b2ebe17a0c94c9132 b51903332419f9897 b7ab507d77627fe0f b95993f91d7a053cc b21687564884130c3 bc09fff4c2fd65521 b4c54460fac3ddc07 bbbf97def5c01a122 b68a4e954bf7de11c bcb0b61d73dbf9746 b4e4f4e5625e44b06 b7a0f88862385ca3d b15a899b8ebfb7e61 bda83889ed1d4986a bdef0ad0d8a47ceb2 ba80d27509db7ed27 b9dcc2f0bdb05a757 be1802073b03d27ed b55fb512ae346957f','wwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwww','{}','{}','[]');
INSERT INTO "followed_batches" VALUES('46ae900dce4a',0,2,'b40b84af01b7741da b8e133c5258336ec2','ww','{}','{}','[]');
INSERT INTO "followed_batches" VALUES('46ae900dce4a',2,2,'beeb5fe6189b4d515 b2db8ece5a4778510','ww','{}','{}','[]');
INSERT INTO "followed_batches" VALUES('46ae900dce4a',4,2,'b22dd7bfab3653ddd bff31282dc14094ec','ww','{}','{}','[]');
INSERT INTO "followed_batches" VALUES('46ae900dce4a',6,2,'b3ca16756ce392fb7 bbe943ba4deaa5e55','ww','{}','{}','[]');
INSERT INTO "followed_batches" VALUES('46ae900dce4a',8,2,'bee900fe97f8325f7 b5d0c2724a244ac2f','ww','{}','{}','[]');
INSERT INTO "followed_batches" VALUES('46ae900dce4a',10,2,'b8aa699a866b3b5a0 b74db76c363057eb7','ww','{}','{}','[]');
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
CREATE TABLE incidents (
	alert_id TEXT NOT NULL, 
	target TEXT NOT NULL, 
	about TEXT NOT NULL, 
	PRIMARY KEY (alert_id, target)
);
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
INSERT INTO "operations" VALUES('edaf25dbcdcd','edaf25dbcdcd','','5c6e219fde7953aa','default','plain','purged','ad9a07201ca41202','dead','export','Export dead letters','tester',1.79879584597812604904e+09,NULL,'done',60,60,0,0,NULL,'','',0,'19149-def55b563469e5df',1.7987958499925122261e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "operations" VALUES('6c7db0798abe','6c7db0798abe','7cdc4639c2feed5e','5c6e219fde7953aa','default','plain','purged','ad9a07201ca41202','dead','delete','Delete 60 dead letters','tester',1.79879584600967812538e+09,1.79879584602960467339e+09,'done',60,60,0,0,NULL,'{"action":"delete","queue":{"server":"default","layout":"plain","name":"purged","bins":{"waiting":[{"key":"cHVyZ2Vk","kind":"list","head":"right"}],"dead":[{"key":"cHVyZ2VkOmRlYWQ=","kind":"list","head":"right","head_assumed":true,"may_rotate":true}]},"configured":true,"seen":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"It is in the config.","pop_source":"config"},"state":"dead","total":60,"each":12,"strategy":"purge","undo":"restore","key_ranges":[{"part":0,"span":{"count":60,"size":12,"marker":"55fb512ae346957fe1802073b03d27ed9dcc2f0bdb05a757a80d27509db7ed27def0ad0d8a47ceb2da83889ed1d4986a15a899b8ebfb7e617a0f88862385ca3d","arrivals":0,"length":60,"mean":12},"newest":{"55fb512ae346957f":1,"e1802073b03d27ed":1,"9dcc2f0bdb05a757":1,"a80d27509db7ed27":1,"def0ad0d8a47ceb2":1,"da83889ed1d4986a":1,"15a899b8ebfb7e61":1,"7a0f88862385ca3d":1,"4e4f4e5625e44b06":1,"cb0b61d73dbf9746":1,"68a4e954bf7de11c":1,"bbf97def5c01a122":1,"4c54460fac3ddc07":1,"c09fff4c2fd65521":1,"21687564884130c3":1,"95993f91d7a053cc":1,"7ab507d77627fe0f":1,"51903332419f9897":1,"2ebe17a0c94c9132":1,"a865fba41140db0b":1,"2818218450e877c5":1,"37208c7988e7d03d":1,"724c89ede8d00f1b":1,"3cabd5e299dd4927":1,"6c3de52fb1758d08":1,"03a8763df10f3b12":1,"df84fce02091d0cb":1,"e8542c2289e6802e":1,"698d1071095743ec":1,"5d69369d1aab4954":1,"f0ccde22b8bf6ba9":1,"dafd07485dc5d3b3":1,"b602625c628e81c2":1,"bb0554af23b6cbc5":1,"7758d3959ba7f765":1,"fb73c116b25a9be8":1,"8dcdbf5fdb0cf61e":1,"4eb7672bd37b193d":1,"083dab232fe350a3":1,"4c9fa52705a32027":1,"1b50e7612da024e5":1,"a91cbe23ad0045e9":1,"17c3d2245a638eb9":1,"e3caa568ca224e03":1,"e62dba938b163dc2":1,"9b45884d00a7e291":1,"588f556b9937afb9":1,"3b7f9d33ff275dee":1,"74db76c363057eb7":1,"8aa699a866b3b5a0":1,"5d0c2724a244ac2f":1,"ee900fe97f8325f7":1,"be943ba4deaa5e55":1,"3ca16756ce392fb7":1,"ff31282dc14094ec":1,"22dd7bfab3653ddd":1,"2db8ece5a4778510":1,"eeb5fe6189b4d515":1,"8e133c5258336ec2":1,"40b84af01b7741da":1}}],"idle":60.0,"dead_before":60}','{"batch":2,"stamp":"ca4c751fa6f8","changed":60,"run_id":"1f5c44b0071e2ad126466230ccdfc2d4c63f31f2","finished":true,"closed":true}',0,'19149-def55b563469e5df',1.79879585102960467339e+09,1.79879944602960467339e+09,NULL,NULL,NULL,NULL,NULL,0,'1f5c44b0071e2ad126466230ccdfc2d4c63f31f2',1.79879944602960467339e+09,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "operations" VALUES('b784a633f4fb','b784a633f4fb','ee1e0cd137446db5','5c6e219fde7953aa','default','plain','requeued','1ecc72b50b0d0fe2','dead','requeue','Requeue 60 dead letters','tester',1.79879584605744123459e+09,1.79879584608387947083e+09,'done',60,60,0,0,NULL,'{"action":"requeue","queue":{"server":"default","layout":"plain","name":"requeued","bins":{"waiting":[{"key":"cmVxdWV1ZWQ=","kind":"list","head":"right"}],"dead":[{"key":"cmVxdWV1ZWQ6ZGVhZA==","kind":"list","head":"right","head_assumed":true,"may_rotate":true}]},"configured":true,"seen":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"It is in the config.","pop_source":"config"},"state":"dead","total":60,"each":12,"strategy":"shift","key_ranges":[{"part":0,"span":{"count":60,"size":12,"marker":"55fb512ae346957fe1802073b03d27ed9dcc2f0bdb05a757a80d27509db7ed27def0ad0d8a47ceb2da83889ed1d4986a15a899b8ebfb7e617a0f88862385ca3d","arrivals":0,"length":60,"mean":12},"newest":{"55fb512ae346957f":1,"e1802073b03d27ed":1,"9dcc2f0bdb05a757":1,"a80d27509db7ed27":1,"def0ad0d8a47ceb2":1,"da83889ed1d4986a":1,"15a899b8ebfb7e61":1,"7a0f88862385ca3d":1,"4e4f4e5625e44b06":1,"cb0b61d73dbf9746":1,"68a4e954bf7de11c":1,"bbf97def5c01a122":1,"4c54460fac3ddc07":1,"c09fff4c2fd65521":1,"21687564884130c3":1,"95993f91d7a053cc":1,"7ab507d77627fe0f":1,"51903332419f9897":1,"2ebe17a0c94c9132":1,"a865fba41140db0b":1,"2818218450e877c5":1,"37208c7988e7d03d":1,"724c89ede8d00f1b":1,"3cabd5e299dd4927":1,"6c3de52fb1758d08":1,"03a8763df10f3b12":1,"df84fce02091d0cb":1,"e8542c2289e6802e":1,"698d1071095743ec":1,"5d69369d1aab4954":1,"f0ccde22b8bf6ba9":1,"dafd07485dc5d3b3":1,"b602625c628e81c2":1,"bb0554af23b6cbc5":1,"7758d3959ba7f765":1,"fb73c116b25a9be8":1,"8dcdbf5fdb0cf61e":1,"4eb7672bd37b193d":1,"083dab232fe350a3":1,"4c9fa52705a32027":1,"1b50e7612da024e5":1,"a91cbe23ad0045e9":1,"17c3d2245a638eb9":1,"e3caa568ca224e03":1,"e62dba938b163dc2":1,"9b45884d00a7e291":1,"588f556b9937afb9":1,"3b7f9d33ff275dee":1,"74db76c363057eb7":1,"8aa699a866b3b5a0":1,"5d0c2724a244ac2f":1,"ee900fe97f8325f7":1,"be943ba4deaa5e55":1,"3ca16756ce392fb7":1,"ff31282dc14094ec":1,"22dd7bfab3653ddd":1,"2db8ece5a4778510":1,"eeb5fe6189b4d515":1,"8e133c5258336ec2":1,"40b84af01b7741da":1}}],"target":{"queue":{"server":"default","layout":"plain","name":"requeued","bins":{"waiting":[{"key":"cmVxdWV1ZWQ=","kind":"list","head":"right"}],"dead":[{"key":"cmVxdWV1ZWQ6ZGVhZA==","kind":"list","head":"right","head_assumed":true,"may_rotate":true}]},"configured":true,"seen":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"It is in the config.","pop_source":"config"},"state":"waiting"},"idle":60.0,"keeps_copy":true,"dead_before":60}','{"batch":2,"stamp":"f9ebcec83aa7","position":2,"changed":60,"trims":1,"run_id":"1f5c44b0071e2ad126466230ccdfc2d4c63f31f2","finished":true,"closed":true}',0,'19149-def55b563469e5df',1.79879585108387947083e+09,1.79879944608387947083e+09,NULL,NULL,'1ecc72b50b0d0fe2',NULL,NULL,0,'1f5c44b0071e2ad126466230ccdfc2d4c63f31f2',1.79879944608387947083e+09,'waiting',0,NULL,NULL,NULL,1,'{"busy_at":1798795846.0658417}',NULL,'{"at":1798795846.0658417,"dead":60,"changed":{"b784a633f4fb":0},"run_ids":["1f5c44b0071e2ad126466230ccdfc2d4c63f31f2"],"caps":{"calls":[0,0,0,0]},"trims":{"b784a633f4fb":0}}');
INSERT INTO "operations" VALUES('55a313a340a5','55a313a340a5','6f47aa05a6b988a9','5c6e219fde7953aa','default','plain','parked','0c89a3abb28f20e6','dead','requeue','Requeue 60 dead letters','tester',1.79879584610834646225e+09,1.79879584612279510498e+09,'done',60,60,0,0,NULL,'{"action":"requeue","queue":{"server":"default","layout":"plain","name":"parked","bins":{"waiting":[{"key":"cGFya2Vk","kind":"list","head":"right"}],"dead":[{"key":"cGFya2VkOmRlYWQ=","kind":"list","head":"right","head_assumed":true,"may_rotate":true}]},"configured":true,"seen":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"It is in the config.","pop_source":"config"},"state":"dead","total":60,"each":12,"strategy":"shift","key_ranges":[{"part":0,"span":{"count":60,"size":12,"marker":"55fb512ae346957fe1802073b03d27ed9dcc2f0bdb05a757a80d27509db7ed27def0ad0d8a47ceb2da83889ed1d4986a15a899b8ebfb7e617a0f88862385ca3d","arrivals":0,"length":60,"mean":12},"newest":{"55fb512ae346957f":1,"e1802073b03d27ed":1,"9dcc2f0bdb05a757":1,"a80d27509db7ed27":1,"def0ad0d8a47ceb2":1,"da83889ed1d4986a":1,"15a899b8ebfb7e61":1,"7a0f88862385ca3d":1,"4e4f4e5625e44b06":1,"cb0b61d73dbf9746":1,"68a4e954bf7de11c":1,"bbf97def5c01a122":1,"4c54460fac3ddc07":1,"c09fff4c2fd65521":1,"21687564884130c3":1,"95993f91d7a053cc":1,"7ab507d77627fe0f":1,"51903332419f9897":1,"2ebe17a0c94c9132":1,"a865fba41140db0b":1,"2818218450e877c5":1,"37208c7988e7d03d":1,"724c89ede8d00f1b":1,"3cabd5e299dd4927":1,"6c3de52fb1758d08":1,"03a8763df10f3b12":1,"df84fce02091d0cb":1,"e8542c2289e6802e":1,"698d1071095743ec":1,"5d69369d1aab4954":1,"f0ccde22b8bf6ba9":1,"dafd07485dc5d3b3":1,"b602625c628e81c2":1,"bb0554af23b6cbc5":1,"7758d3959ba7f765":1,"fb73c116b25a9be8":1,"8dcdbf5fdb0cf61e":1,"4eb7672bd37b193d":1,"083dab232fe350a3":1,"4c9fa52705a32027":1,"1b50e7612da024e5":1,"a91cbe23ad0045e9":1,"17c3d2245a638eb9":1,"e3caa568ca224e03":1,"e62dba938b163dc2":1,"9b45884d00a7e291":1,"588f556b9937afb9":1,"3b7f9d33ff275dee":1,"74db76c363057eb7":1,"8aa699a866b3b5a0":1,"5d0c2724a244ac2f":1,"ee900fe97f8325f7":1,"be943ba4deaa5e55":1,"3ca16756ce392fb7":1,"ff31282dc14094ec":1,"22dd7bfab3653ddd":1,"2db8ece5a4778510":1,"eeb5fe6189b4d515":1,"8e133c5258336ec2":1,"40b84af01b7741da":1}}],"target":{"queue":{"server":"default","layout":"plain","name":"parked","bins":{"waiting":[{"key":"cGFya2Vk","kind":"list","head":"right"}],"dead":[{"key":"cGFya2VkOmRlYWQ=","kind":"list","head":"right","head_assumed":true,"may_rotate":true}]},"configured":true,"seen":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"It is in the config.","pop_source":"config"},"state":"waiting"},"idle":60.0,"dead_before":60}','{"batch":2,"stamp":"b19640b51f52","position":2,"changed":60,"trims":1,"run_id":"1f5c44b0071e2ad126466230ccdfc2d4c63f31f2","finished":true,"closed":true}',0,'19149-def55b563469e5df',1.79879585112279510498e+09,NULL,NULL,NULL,'0c89a3abb28f20e6',60,0,0,'1f5c44b0071e2ad126466230ccdfc2d4c63f31f2',1.79879944612279510498e+09,'waiting',0,NULL,NULL,NULL,1,'{"waiting":60,"busy_at":1798795846.1391876}',NULL,'{"at":1798795846.1134315,"dead":60,"changed":{"55a313a340a5":0},"run_ids":["1f5c44b0071e2ad126466230ccdfc2d4c63f31f2"],"caps":{"calls":[1,1,0,0]},"trims":{"55a313a340a5":0}}');
INSERT INTO "operations" VALUES('d58ef9318c54','d58ef9318c54','07622404d1c22de9','5c6e219fde7953aa','default','plain','parked','0c89a3abb28f20e6','waiting','park','Park 60 waiting messages','tester',1.79879584613333320618e+09,1.7987958461569621563e+09,'done',60,60,0,0,NULL,'{"action":"park","queue":{"server":"default","layout":"plain","name":"parked","bins":{"waiting":[{"key":"cGFya2Vk","kind":"list","head":"right"}],"dead":[{"key":"cGFya2VkOmRlYWQ=","kind":"list","head":"right","head_assumed":true,"may_rotate":true}],"parked":[{"key":"cWRlY2s6ezIxOTF9OnBhcmtlZDpwbGFpbjpwYXJrZWQ=","kind":"list","head":"left"}]},"configured":true,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"It is in the config.","pop_source":"config"},"state":"waiting","total":60,"each":12,"strategy":"shift","key_ranges":[{"part":0,"span":{"count":60,"size":12,"marker":"55fb512ae346957fe1802073b03d27ed9dcc2f0bdb05a757a80d27509db7ed27def0ad0d8a47ceb2da83889ed1d4986a15a899b8ebfb7e617a0f88862385ca3d","arrivals":0,"length":60,"mean":12},"newest":{"55fb512ae346957f":1,"e1802073b03d27ed":1,"9dcc2f0bdb05a757":1,"a80d27509db7ed27":1,"def0ad0d8a47ceb2":1,"da83889ed1d4986a":1,"15a899b8ebfb7e61":1,"7a0f88862385ca3d":1,"4e4f4e5625e44b06":1,"cb0b61d73dbf9746":1,"68a4e954bf7de11c":1,"bbf97def5c01a122":1,"4c54460fac3ddc07":1,"c09fff4c2fd65521":1,"21687564884130c3":1,"95993f91d7a053cc":1,"7ab507d77627fe0f":1,"51903332419f9897":1,"2ebe17a0c94c9132":1,"a865fba41140db0b":1,"2818218450e877c5":1,"37208c7988e7d03d":1,"724c89ede8d00f1b":1,"3cabd5e299dd4927":1,"6c3de52fb1758d08":1,"03a8763df10f3b12":1,"df84fce02091d0cb":1,"e8542c2289e6802e":1,"698d1071095743ec":1,"5d69369d1aab4954":1,"f0ccde22b8bf6ba9":1,"dafd07485dc5d3b3":1,"b602625c628e81c2":1,"bb0554af23b6cbc5":1,"7758d3959ba7f765":1,"fb73c116b25a9be8":1,"8dcdbf5fdb0cf61e":1,"4eb7672bd37b193d":1,"083dab232fe350a3":1,"4c9fa52705a32027":1,"1b50e7612da024e5":1,"a91cbe23ad0045e9":1,"17c3d2245a638eb9":1,"e3caa568ca224e03":1,"e62dba938b163dc2":1,"9b45884d00a7e291":1,"588f556b9937afb9":1,"3b7f9d33ff275dee":1,"74db76c363057eb7":1,"8aa699a866b3b5a0":1,"5d0c2724a244ac2f":1,"ee900fe97f8325f7":1,"be943ba4deaa5e55":1,"3ca16756ce392fb7":1,"ff31282dc14094ec":1,"22dd7bfab3653ddd":1,"2db8ece5a4778510":1,"eeb5fe6189b4d515":1,"8e133c5258336ec2":1,"40b84af01b7741da":1}}],"target":{"queue":{"server":"default","layout":"plain","name":"parked","bins":{"waiting":[{"key":"cGFya2Vk","kind":"list","head":"right"}],"dead":[{"key":"cGFya2VkOmRlYWQ=","kind":"list","head":"right","head_assumed":true,"may_rotate":true}],"parked":[{"key":"cWRlY2s6ezIxOTF9OnBhcmtlZDpwbGFpbjpwYXJrZWQ=","kind":"list","head":"left"}]},"configured":true,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"It is in the config.","pop_source":"config"},"state":"parked"},"idle":60.0}','{"batch":2,"stamp":"7c2f7a1b3f14","position":2,"changed":60,"trims":1,"run_id":"1f5c44b0071e2ad126466230ccdfc2d4c63f31f2","finished":true,"closed":true}',0,'19149-def55b563469e5df',1.7987958511569621563e+09,NULL,NULL,NULL,'0c89a3abb28f20e6',NULL,NULL,0,'1f5c44b0071e2ad126466230ccdfc2d4c63f31f2',1.7987994461569621563e+09,'parked',0,NULL,NULL,NULL,NULL,NULL,NULL,'{"at":1798795846.1391876,"changed":{"55a313a340a5":60,"d58ef9318c54":0},"run_ids":["1f5c44b0071e2ad126466230ccdfc2d4c63f31f2"],"caps":{"length":60,"calls":[2,1,0,0]},"trims":{"d58ef9318c54":0,"55a313a340a5":1}}');
INSERT INTO "operations" VALUES('46ae900dce4a','46ae900dce4a','d38c0c99de589a9c','5c6e219fde7953aa','default','plain','paced','532e2eed95296741','dead','requeue','Requeue 60 dead letters, at 20 a second','tester',1.79879584616983604431e+09,NULL,'running',60,10,0,0,NULL,'{"action":"requeue","queue":{"server":"default","layout":"plain","name":"paced","bins":{"waiting":[{"key":"cGFjZWQ=","kind":"list","head":"right"}],"dead":[{"key":"cGFjZWQ6ZGVhZA==","kind":"list","head":"right","head_assumed":true,"may_rotate":true}]},"configured":true,"seen":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"It is in the config.","pop_source":"config"},"state":"dead","total":60,"each":12,"strategy":"pick","key_ranges":[{"part":0,"span":{"count":60,"size":12,"marker":"55fb512ae346957fe1802073b03d27ed9dcc2f0bdb05a757a80d27509db7ed27def0ad0d8a47ceb2da83889ed1d4986a15a899b8ebfb7e617a0f88862385ca3d","arrivals":0,"length":60,"mean":12},"newest":{"55fb512ae346957f":1,"e1802073b03d27ed":1,"9dcc2f0bdb05a757":1,"a80d27509db7ed27":1,"def0ad0d8a47ceb2":1,"da83889ed1d4986a":1,"15a899b8ebfb7e61":1,"7a0f88862385ca3d":1,"4e4f4e5625e44b06":1,"cb0b61d73dbf9746":1,"68a4e954bf7de11c":1,"bbf97def5c01a122":1,"4c54460fac3ddc07":1,"c09fff4c2fd65521":1,"21687564884130c3":1,"95993f91d7a053cc":1,"7ab507d77627fe0f":1,"51903332419f9897":1,"2ebe17a0c94c9132":1,"a865fba41140db0b":1,"2818218450e877c5":1,"37208c7988e7d03d":1,"724c89ede8d00f1b":1,"3cabd5e299dd4927":1,"6c3de52fb1758d08":1,"03a8763df10f3b12":1,"df84fce02091d0cb":1,"e8542c2289e6802e":1,"698d1071095743ec":1,"5d69369d1aab4954":1,"f0ccde22b8bf6ba9":1,"dafd07485dc5d3b3":1,"b602625c628e81c2":1,"bb0554af23b6cbc5":1,"7758d3959ba7f765":1,"fb73c116b25a9be8":1,"8dcdbf5fdb0cf61e":1,"4eb7672bd37b193d":1,"083dab232fe350a3":1,"4c9fa52705a32027":1,"1b50e7612da024e5":1,"a91cbe23ad0045e9":1,"17c3d2245a638eb9":1,"e3caa568ca224e03":1,"e62dba938b163dc2":1,"9b45884d00a7e291":1,"588f556b9937afb9":1,"3b7f9d33ff275dee":1,"74db76c363057eb7":1,"8aa699a866b3b5a0":1,"5d0c2724a244ac2f":1,"ee900fe97f8325f7":1,"be943ba4deaa5e55":1,"3ca16756ce392fb7":1,"ff31282dc14094ec":1,"22dd7bfab3653ddd":1,"2db8ece5a4778510":1,"eeb5fe6189b4d515":1,"8e133c5258336ec2":1,"40b84af01b7741da":1}}],"target":{"queue":{"server":"default","layout":"plain","name":"paced","bins":{"waiting":[{"key":"cGFjZWQ=","kind":"list","head":"right"}],"dead":[{"key":"cGFjZWQ6ZGVhZA==","kind":"list","head":"right","head_assumed":true,"may_rotate":true}]},"configured":true,"seen":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"It is in the config.","pop_source":"config"},"state":"waiting"},"rate":20.0,"stop_if_failing":true,"idle":60.0,"keeps_copy":true,"dead_before":60}','{"batch":5,"stamp":"0f2f88fedb2f","position":1,"span":{"count":50,"size":12,"marker":"55fb512ae346957fe1802073b03d27ed9dcc2f0bdb05a757a80d27509db7ed27def0ad0d8a47ceb2da83889ed1d4986a15a899b8ebfb7e617a0f88862385ca3d","arrivals":0,"length":50,"reach":5000,"mean":12},"changed":10,"trims":5,"run_id":"1f5c44b0071e2ad126466230ccdfc2d4c63f31f2"}',0,'19149-def55b563469e5df',1.79879584668360066414e+09,NULL,NULL,NULL,'532e2eed95296741',10,0,NULL,NULL,NULL,'waiting',0,NULL,NULL,NULL,1,'{"waiting":10,"busy_at":1798795846.6740966}',NULL,'{"at":1798795846.1751764,"dead":60,"changed":{"46ae900dce4a":0},"run_ids":["1f5c44b0071e2ad126466230ccdfc2d4c63f31f2"],"caps":{"calls":[3,1,0,0]},"trims":{"46ae900dce4a":0}}');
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
INSERT INTO "revisions" VALUES('5c6e219fde7953aa','eb3ac51b9c15fd33');
INSERT INTO "revisions" VALUES('5c6e219fde7953aa/findings','eb3ac51b9c15fd33');
CREATE TABLE rules (
	id TEXT NOT NULL, 
	body TEXT NOT NULL, 
	actor TEXT NOT NULL, 
	saved_at DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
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
INSERT INTO "samples" VALUES('5c6e219fde7953aa','ad9a07201ca41202',1.79879584602001953125e+09,X'7801758D410E82301045EF326B620A01815EC51832D2A136608BA5A32184BB3BC48D1B97EFCDCFBC0D3081CEEBB6A9DBAA29CF27552895B755063604D3FD3B3E9998BA25615A405F365828BE2882064303F294208309D7C0F21BE6099D17E1F1410772B464849D1142D3A2AA0B95F758E6852AC4F7C10FCE7294914E91E930EC8FD0066F74C9790B5A65924259A83D831BF6E314BE96FD42E4BB91D6DFD61C66C1E8EC3DC17EDD3FD5E94B8D');
INSERT INTO "samples" VALUES('5c6e219fde7953aa','1ecc72b50b0d0fe2',1.7987958460829076767e+09,X'78017590416E84300C45EFE27554050404B84A35424E6232D1D08481A4D51471F73A6D37ADDA9DFD7EECFF9D0330C158A9A15743DB37DD93ECEB412A25C0C568A7FFC47BA64CD39E30ED303E1FB0D3F64A1B8C6069C6BC2410B0E02366DE0DEB823E3008F842DC6EF4396C9978CB7D45C6A85AB7524B2B67AA999B1866EFF246ACA72D53213914AB03DED0271F1C8C9D14EC86FC449E02349ADB12BFF195F1572EEB1DED25442375DFE02C2BAD5453596497DDBF739EAE14C170F5EB136AD5B24414FE52CE8B801C8A3ADDE8F1F3AA35AE0578774D705ECE0FC1FE6983');
INSERT INTO "samples" VALUES('5c6e219fde7953aa','0c89a3abb28f20e6',1.79879584615482020378e+09,X'7801758DCB0E82301045FF65D6C494CAA3F4578C21031DB0015B2CADC610FEDD21BA7537F7CCC9BD1B60049DD78DAA9B5215D5292F0B2585CC60F4DEB4FF9E8F4489DA35625C415F3658293C2980064303A639420633BE7DE26E5866B48E81C33B1D11C34486B3359C44AF1A3C63D74935484115F3DEBBC18E29B0A463487490E48EA10D5E68A375236891F114B2C1C7AF515762CFA0C37E9AFDD758FCC213C18EB708FB75FF00089B47D7');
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
CREATE TABLE trace_cursors (
	server_id TEXT NOT NULL, 
	queue_id TEXT NOT NULL, 
	version BIGINT NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (server_id, queue_id)
);
INSERT INTO "trace_cursors" VALUES('5c6e219fde7953aa','1ecc72b50b0d0fe2',1,'{"at":1798795846.0658417,"dead":60,"changed":{"b784a633f4fb":0},"run_ids":["1f5c44b0071e2ad126466230ccdfc2d4c63f31f2"],"caps":{"calls":[0,0,0,0]},"trims":{"b784a633f4fb":0}}');
INSERT INTO "trace_cursors" VALUES('5c6e219fde7953aa','0c89a3abb28f20e6',2,'{"at":1798795846.1391876,"changed":{"55a313a340a5":60,"d58ef9318c54":0},"run_ids":["1f5c44b0071e2ad126466230ccdfc2d4c63f31f2"],"caps":{"length":60,"calls":[2,1,0,0]},"trims":{"d58ef9318c54":0,"55a313a340a5":1}}');
INSERT INTO "trace_cursors" VALUES('5c6e219fde7953aa','532e2eed95296741',3,'{"at":1798795846.6740966,"dead":50,"changed":{"46ae900dce4a":10},"run_ids":["1f5c44b0071e2ad126466230ccdfc2d4c63f31f2"],"caps":{"length":10,"calls":[8,1,0,0]},"trims":{"46ae900dce4a":5}}');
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
CREATE INDEX ix_operations_ended_at ON operations (ended_at);
CREATE INDEX ix_operations_trash_until ON operations (trash_until);
CREATE INDEX ix_operations_started_at ON operations (started_at);
CREATE INDEX ix_operations_status ON operations (status);
CREATE INDEX ix_alerts_fired_at ON alerts (fired_at);
CREATE INDEX ix_alerts_queue_id ON alerts (queue_id);
CREATE INDEX ix_notices_status ON notices (status);
CREATE INDEX ix_notices_at ON notices (at);
CREATE INDEX ix_operations_unsettled ON operations (unsettled);
CREATE INDEX ix_operations_prune_at ON operations (prune_at);
CREATE INDEX ix_sign_ins_name ON sign_ins (name);
CREATE INDEX ix_sign_ins_until ON sign_ins (until);
CREATE INDEX ix_changes_at ON changes (at);
CREATE INDEX ix_operations_resume_at ON operations (resume_at);
CREATE INDEX ix_shifts_at ON shifts (at);
CREATE INDEX ix_operations_policy_id ON operations (policy_id);
CREATE INDEX ix_operations_tracing ON operations (tracing);
CREATE INDEX ix_runs_type ON runs (type_id, outcome, at);
CREATE INDEX ix_runs_at ON runs (at);
CREATE INDEX ix_run_gaps_end_at ON run_gaps (end_at);
COMMIT;
