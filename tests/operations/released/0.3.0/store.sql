BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0012');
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
INSERT INTO "discovered_keys" VALUES('5c6e219fde7953aa','plain',X'7075726765643A64656164','list',1.79878615290114855766e+09);
INSERT INTO "discovered_keys" VALUES('5c6e219fde7953aa','plain',X'72657175657565643A64656164','list',1.7987861531329369545e+09);
INSERT INTO "discovered_keys" VALUES('5c6e219fde7953aa','plain',X'7061726B65643A64656164','list',1.79878615341850924492e+09);
INSERT INTO "discovered_keys" VALUES('5c6e219fde7953aa','parked',X'716465636B3A7B323139317D3A7061726B65643A706C61696E3A7061726B6564','list',1.79878615375681138039e+09);
INSERT INTO "discovered_keys" VALUES('5c6e219fde7953aa','plain',X'7061726B6564','list',1.79878615375680828094e+09);
INSERT INTO "discovered_keys" VALUES('5c6e219fde7953aa','plain',X'70616365643A64656164','list',1.79878615394553637505e+09);
CREATE TABLE followed_batches (
	operation_id TEXT NOT NULL, 
	first BIGINT NOT NULL, 
	size BIGINT NOT NULL, 
	fingerprints TEXT NOT NULL, 
	outcomes TEXT NOT NULL, 
	renamed TEXT NOT NULL, 
	marker TEXT NOT NULL, 
	PRIMARY KEY (operation_id, first)
);
INSERT INTO "followed_batches" VALUES('3180d71df7d3',0,60,'b40b84af01b7741da b8e133c5258336ec2 beeb5fe6189b4d515 b2db8ece5a4778510 b22dd7bfab3653ddd bff31282dc14094ec b3ca16756ce392fb7 bbe943ba4deaa5e55 bee900fe97f8325f7 b5d0c2724a244ac2f b8aa699a866b3b5a0 b74db76c363057eb7 b3b7f9d33ff275dee b588f556b9937afb9 b9b45884d00a7e291 be62dba938b163dc2 be3caa568ca224e03 b17c3d2245a638eb9 ba91cbe23ad0045e9 b1b50e7612da024e5 b4c9fa52705a32027 b083dab232fe350a3 b4eb7672bd37b193d b8dcdbf5fdb0cf61e bfb73c116b25a9be8 b7758d3959ba7f765 bbb0554af23b6cbc5 bb602625c628e81c2 bdafd07485dc5d3b3 bf0ccde22b8bf6ba9 b5d69369d1aab4954 b698d1071095743ec be8542c2289e6802e bdf84fce02091d0cb b03a8763df10f3b12 b6c3de52fb1758d08 b3cabd5e299dd4927 b724c89ede8d00f1b b37208c7988e7d03d b2818218450e877c5 ba865fba41140db0b b2ebe17a0c94c9132 b51903332419f9897 b7ab507d77627fe0f b95993f91d7a053cc b21687564884130c3 bc09fff4c2fd65521 b4c54460fac3ddc07 bbbf97def5c01a122 b68a4e954bf7de11c bcb0b61d73dbf9746 b4e4f4e5625e44b06 b7a0f88862385ca3d b15a899b8ebfb7e61 bda83889ed1d4986a bdef0ad0d8a47ceb2 ba80d27509db7ed27 b9dcc2f0bdb05a757 be1802073b03d27ed b55fb512ae346957f','wwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwww','{}','{}');
INSERT INTO "followed_batches" VALUES('fcea34a76b61',0,60,'b40b84af01b7741da b8e133c5258336ec2 beeb5fe6189b4d515 b2db8ece5a4778510 b22dd7bfab3653ddd bff31282dc14094ec b3ca16756ce392fb7 bbe943ba4deaa5e55 bee900fe97f8325f7 b5d0c2724a244ac2f b8aa699a866b3b5a0 b74db76c363057eb7 b3b7f9d33ff275dee b588f556b9937afb9 b9b45884d00a7e291 be62dba938b163dc2 be3caa568ca224e03 b17c3d2245a638eb9 ba91cbe23ad0045e9 b1b50e7612da024e5 b4c9fa52705a32027 b083dab232fe350a3 b4eb7672bd37b193d b8dcdbf5fdb0cf61e bfb73c116b25a9be8 b7758d3959ba7f765 bbb0554af23b6cbc5 bb602625c628e81c2 bdafd07485dc5d3b3 bf0ccde22b8bf6ba9 b5d69369d1aab4954 b698d1071095743ec be8542c2289e6802e bdf84fce02091d0cb b03a8763df10f3b12 b6c3de52fb1758d08 b3cabd5e299dd4927 b724c89ede8d00f1b b37208c7988e7d03d b2818218450e877c5 ba865fba41140db0b b2ebe17a0c94c9132 b51903332419f9897 b7ab507d77627fe0f b95993f91d7a053cc b21687564884130c3 bc09fff4c2fd65521 b4c54460fac3ddc07 bbbf97def5c01a122 b68a4e954bf7de11c bcb0b61d73dbf9746 b4e4f4e5625e44b06 b7a0f88862385ca3d b15a899b8ebfb7e61 bda83889ed1d4986a bdef0ad0d8a47ceb2 ba80d27509db7ed27 b9dcc2f0bdb05a757 be1802073b03d27ed b55fb512ae346957f','wwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwww','{}','{}');
INSERT INTO "followed_batches" VALUES('375b8e753801',0,2,'b40b84af01b7741da b8e133c5258336ec2','ww','{}','{}');
INSERT INTO "followed_batches" VALUES('375b8e753801',2,2,'beeb5fe6189b4d515 b2db8ece5a4778510','ww','{}','{}');
INSERT INTO "followed_batches" VALUES('375b8e753801',4,2,'b22dd7bfab3653ddd bff31282dc14094ec','ww','{}','{}');
INSERT INTO "followed_batches" VALUES('375b8e753801',6,2,'b3ca16756ce392fb7 bbe943ba4deaa5e55','ww','{}','{}');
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
	undoes TEXT, target_id TEXT, followed INTEGER, returned INTEGER, unsettled BOOLEAN, run_id TEXT, prune_at DOUBLE, target_state TEXT, front BOOLEAN, resume_at DOUBLE, start_at DOUBLE, policy_id TEXT, tracing BOOLEAN, traced TEXT, restored BIGINT, 
	PRIMARY KEY (id), 
	UNIQUE ("key")
);
INSERT INTO "operations" VALUES('b311539973b4','b311539973b4','','5c6e219fde7953aa','default','plain','purged','ad9a07201ca41202','dead','export','Export dead letters','tester',1.79878615240949225426e+09,NULL,'done',60,60,0,0,NULL,'','',0,'514-7eb1ed2c0abab9ed',1.79878615677179551125e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "operations" VALUES('5a802e9e9e2f','5a802e9e9e2f','7cdc4639c2feed5e','5c6e219fde7953aa','default','plain','purged','ad9a07201ca41202','dead','delete','Delete 60 dead letters','tester',1798786152.90723,1798786152.96402,'done',60,60,0,0,NULL,'{"action":"delete","queue":{"server":"default","layout":"plain","name":"purged","bins":{"waiting":[{"key":"cHVyZ2Vk","kind":"list","head":"right"}],"dead":[{"key":"cHVyZ2VkOmRlYWQ=","kind":"list","head":"right","head_assumed":true,"may_rotate":true}]},"configured":true,"seen":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"It is in the config.","pop_source":"config"},"state":"dead","total":60,"each":12,"strategy":"purge","undo":"restore","key_ranges":[{"part":0,"span":{"count":60,"size":12,"marker":"55fb512ae346957fe1802073b03d27ed9dcc2f0bdb05a757a80d27509db7ed27def0ad0d8a47ceb2da83889ed1d4986a15a899b8ebfb7e617a0f88862385ca3d","arrivals":0,"length":60,"mean":12},"newest":{"55fb512ae346957f":1,"e1802073b03d27ed":1,"9dcc2f0bdb05a757":1,"a80d27509db7ed27":1,"def0ad0d8a47ceb2":1,"da83889ed1d4986a":1,"15a899b8ebfb7e61":1,"7a0f88862385ca3d":1,"4e4f4e5625e44b06":1,"cb0b61d73dbf9746":1,"68a4e954bf7de11c":1,"bbf97def5c01a122":1,"4c54460fac3ddc07":1,"c09fff4c2fd65521":1,"21687564884130c3":1,"95993f91d7a053cc":1,"7ab507d77627fe0f":1,"51903332419f9897":1,"2ebe17a0c94c9132":1,"a865fba41140db0b":1,"2818218450e877c5":1,"37208c7988e7d03d":1,"724c89ede8d00f1b":1,"3cabd5e299dd4927":1,"6c3de52fb1758d08":1,"03a8763df10f3b12":1,"df84fce02091d0cb":1,"e8542c2289e6802e":1,"698d1071095743ec":1,"5d69369d1aab4954":1,"f0ccde22b8bf6ba9":1,"dafd07485dc5d3b3":1,"b602625c628e81c2":1,"bb0554af23b6cbc5":1,"7758d3959ba7f765":1,"fb73c116b25a9be8":1,"8dcdbf5fdb0cf61e":1,"4eb7672bd37b193d":1,"083dab232fe350a3":1,"4c9fa52705a32027":1,"1b50e7612da024e5":1,"a91cbe23ad0045e9":1,"17c3d2245a638eb9":1,"e3caa568ca224e03":1,"e62dba938b163dc2":1,"9b45884d00a7e291":1,"588f556b9937afb9":1,"3b7f9d33ff275dee":1,"74db76c363057eb7":1,"8aa699a866b3b5a0":1,"5d0c2724a244ac2f":1,"ee900fe97f8325f7":1,"be943ba4deaa5e55":1,"3ca16756ce392fb7":1,"ff31282dc14094ec":1,"22dd7bfab3653ddd":1,"2db8ece5a4778510":1,"eeb5fe6189b4d515":1,"8e133c5258336ec2":1,"40b84af01b7741da":1}}],"idle":60.0,"dead_before":60}','{"batch":2,"stamp":"4f4d279a4824","changed":60,"run_id":"156c6dc0c7057b38d2d115503431b5eefd66e9a3","finished":true,"closed":true}',0,'514-7eb1ed2c0abab9ed',1798786157.96402,1798789752.96402,NULL,NULL,NULL,NULL,NULL,0,'156c6dc0c7057b38d2d115503431b5eefd66e9a3',1798789752.96402,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "operations" VALUES('3180d71df7d3','3180d71df7d3','ee1e0cd137446db5','5c6e219fde7953aa','default','plain','requeued','1ecc72b50b0d0fe2','dead','requeue','Requeue 60 dead letters','tester',1.79878615313402462006e+09,1.79878615326838588715e+09,'done',60,60,0,0,NULL,'{"action":"requeue","queue":{"server":"default","layout":"plain","name":"requeued","bins":{"waiting":[{"key":"cmVxdWV1ZWQ=","kind":"list","head":"right"}],"dead":[{"key":"cmVxdWV1ZWQ6ZGVhZA==","kind":"list","head":"right","head_assumed":true,"may_rotate":true}]},"configured":true,"seen":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"It is in the config.","pop_source":"config"},"state":"dead","total":60,"each":12,"strategy":"shift","key_ranges":[{"part":0,"span":{"count":60,"size":12,"marker":"55fb512ae346957fe1802073b03d27ed9dcc2f0bdb05a757a80d27509db7ed27def0ad0d8a47ceb2da83889ed1d4986a15a899b8ebfb7e617a0f88862385ca3d","arrivals":0,"length":60,"mean":12},"newest":{"55fb512ae346957f":1,"e1802073b03d27ed":1,"9dcc2f0bdb05a757":1,"a80d27509db7ed27":1,"def0ad0d8a47ceb2":1,"da83889ed1d4986a":1,"15a899b8ebfb7e61":1,"7a0f88862385ca3d":1,"4e4f4e5625e44b06":1,"cb0b61d73dbf9746":1,"68a4e954bf7de11c":1,"bbf97def5c01a122":1,"4c54460fac3ddc07":1,"c09fff4c2fd65521":1,"21687564884130c3":1,"95993f91d7a053cc":1,"7ab507d77627fe0f":1,"51903332419f9897":1,"2ebe17a0c94c9132":1,"a865fba41140db0b":1,"2818218450e877c5":1,"37208c7988e7d03d":1,"724c89ede8d00f1b":1,"3cabd5e299dd4927":1,"6c3de52fb1758d08":1,"03a8763df10f3b12":1,"df84fce02091d0cb":1,"e8542c2289e6802e":1,"698d1071095743ec":1,"5d69369d1aab4954":1,"f0ccde22b8bf6ba9":1,"dafd07485dc5d3b3":1,"b602625c628e81c2":1,"bb0554af23b6cbc5":1,"7758d3959ba7f765":1,"fb73c116b25a9be8":1,"8dcdbf5fdb0cf61e":1,"4eb7672bd37b193d":1,"083dab232fe350a3":1,"4c9fa52705a32027":1,"1b50e7612da024e5":1,"a91cbe23ad0045e9":1,"17c3d2245a638eb9":1,"e3caa568ca224e03":1,"e62dba938b163dc2":1,"9b45884d00a7e291":1,"588f556b9937afb9":1,"3b7f9d33ff275dee":1,"74db76c363057eb7":1,"8aa699a866b3b5a0":1,"5d0c2724a244ac2f":1,"ee900fe97f8325f7":1,"be943ba4deaa5e55":1,"3ca16756ce392fb7":1,"ff31282dc14094ec":1,"22dd7bfab3653ddd":1,"2db8ece5a4778510":1,"eeb5fe6189b4d515":1,"8e133c5258336ec2":1,"40b84af01b7741da":1}}],"target":{"queue":{"server":"default","layout":"plain","name":"requeued","bins":{"waiting":[{"key":"cmVxdWV1ZWQ=","kind":"list","head":"right"}],"dead":[{"key":"cmVxdWV1ZWQ6ZGVhZA==","kind":"list","head":"right","head_assumed":true,"may_rotate":true}]},"configured":true,"seen":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"It is in the config.","pop_source":"config"},"state":"waiting"},"idle":60.0,"keeps_copy":true,"dead_before":60}','{"batch":2,"stamp":"b0bab24a5375","position":2,"changed":60,"trims":1,"run_id":"156c6dc0c7057b38d2d115503431b5eefd66e9a3","finished":true,"closed":true}',0,'514-7eb1ed2c0abab9ed',1.79878615826838588715e+09,1.79878975326838588715e+09,NULL,NULL,'1ecc72b50b0d0fe2',NULL,NULL,0,'156c6dc0c7057b38d2d115503431b5eefd66e9a3',1.79878975326838588715e+09,'waiting',0,NULL,NULL,NULL,1,'{"began_at":1798786153.1500258,"busy_at":1798786153.1500258}',NULL);
INSERT INTO "operations" VALUES('fcea34a76b61','fcea34a76b61','6f47aa05a6b988a9','5c6e219fde7953aa','default','plain','parked','0c89a3abb28f20e6','dead','requeue','Requeue 60 dead letters','tester',1.79878615341933894157e+09,1.79878615359527778625e+09,'done',60,60,0,0,NULL,'{"action":"requeue","queue":{"server":"default","layout":"plain","name":"parked","bins":{"waiting":[{"key":"cGFya2Vk","kind":"list","head":"right"}],"dead":[{"key":"cGFya2VkOmRlYWQ=","kind":"list","head":"right","head_assumed":true,"may_rotate":true}]},"configured":true,"seen":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"It is in the config.","pop_source":"config"},"state":"dead","total":60,"each":12,"strategy":"shift","key_ranges":[{"part":0,"span":{"count":60,"size":12,"marker":"55fb512ae346957fe1802073b03d27ed9dcc2f0bdb05a757a80d27509db7ed27def0ad0d8a47ceb2da83889ed1d4986a15a899b8ebfb7e617a0f88862385ca3d","arrivals":0,"length":60,"mean":12},"newest":{"55fb512ae346957f":1,"e1802073b03d27ed":1,"9dcc2f0bdb05a757":1,"a80d27509db7ed27":1,"def0ad0d8a47ceb2":1,"da83889ed1d4986a":1,"15a899b8ebfb7e61":1,"7a0f88862385ca3d":1,"4e4f4e5625e44b06":1,"cb0b61d73dbf9746":1,"68a4e954bf7de11c":1,"bbf97def5c01a122":1,"4c54460fac3ddc07":1,"c09fff4c2fd65521":1,"21687564884130c3":1,"95993f91d7a053cc":1,"7ab507d77627fe0f":1,"51903332419f9897":1,"2ebe17a0c94c9132":1,"a865fba41140db0b":1,"2818218450e877c5":1,"37208c7988e7d03d":1,"724c89ede8d00f1b":1,"3cabd5e299dd4927":1,"6c3de52fb1758d08":1,"03a8763df10f3b12":1,"df84fce02091d0cb":1,"e8542c2289e6802e":1,"698d1071095743ec":1,"5d69369d1aab4954":1,"f0ccde22b8bf6ba9":1,"dafd07485dc5d3b3":1,"b602625c628e81c2":1,"bb0554af23b6cbc5":1,"7758d3959ba7f765":1,"fb73c116b25a9be8":1,"8dcdbf5fdb0cf61e":1,"4eb7672bd37b193d":1,"083dab232fe350a3":1,"4c9fa52705a32027":1,"1b50e7612da024e5":1,"a91cbe23ad0045e9":1,"17c3d2245a638eb9":1,"e3caa568ca224e03":1,"e62dba938b163dc2":1,"9b45884d00a7e291":1,"588f556b9937afb9":1,"3b7f9d33ff275dee":1,"74db76c363057eb7":1,"8aa699a866b3b5a0":1,"5d0c2724a244ac2f":1,"ee900fe97f8325f7":1,"be943ba4deaa5e55":1,"3ca16756ce392fb7":1,"ff31282dc14094ec":1,"22dd7bfab3653ddd":1,"2db8ece5a4778510":1,"eeb5fe6189b4d515":1,"8e133c5258336ec2":1,"40b84af01b7741da":1}}],"target":{"queue":{"server":"default","layout":"plain","name":"parked","bins":{"waiting":[{"key":"cGFya2Vk","kind":"list","head":"right"}],"dead":[{"key":"cGFya2VkOmRlYWQ=","kind":"list","head":"right","head_assumed":true,"may_rotate":true}]},"configured":true,"seen":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"It is in the config.","pop_source":"config"},"state":"waiting"},"idle":60.0,"dead_before":60}','{"batch":2,"stamp":"4fea8729bed7","position":2,"changed":60,"trims":1,"run_id":"156c6dc0c7057b38d2d115503431b5eefd66e9a3","finished":true,"closed":true}',0,'514-7eb1ed2c0abab9ed',1.79878615859527778625e+09,NULL,NULL,NULL,'0c89a3abb28f20e6',NULL,NULL,0,'156c6dc0c7057b38d2d115503431b5eefd66e9a3',1.79878975359527778625e+09,'waiting',0,NULL,NULL,NULL,1,'{"began_at":1798786153.4377072,"busy_at":1798786153.4377072}',NULL);
INSERT INTO "operations" VALUES('3dfb57a40fdc','3dfb57a40fdc','07622404d1c22de9','5c6e219fde7953aa','default','plain','parked','0c89a3abb28f20e6','waiting','park','Park 60 waiting messages','tester',1.7987861537582192421e+09,1.79878615382627606392e+09,'done',60,60,0,0,NULL,'{"action":"park","queue":{"server":"default","layout":"plain","name":"parked","bins":{"waiting":[{"key":"cGFya2Vk","kind":"list","head":"right"}],"dead":[{"key":"cGFya2VkOmRlYWQ=","kind":"list","head":"right","head_assumed":true,"may_rotate":true}],"parked":[{"key":"cWRlY2s6ezIxOTF9OnBhcmtlZDpwbGFpbjpwYXJrZWQ=","kind":"list","head":"left"}]},"configured":true,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"It is in the config.","pop_source":"config"},"state":"waiting","total":60,"each":12,"strategy":"shift","key_ranges":[{"part":0,"span":{"count":60,"size":12,"marker":"55fb512ae346957fe1802073b03d27ed9dcc2f0bdb05a757a80d27509db7ed27def0ad0d8a47ceb2da83889ed1d4986a15a899b8ebfb7e617a0f88862385ca3d","arrivals":0,"length":60,"mean":12},"newest":{"55fb512ae346957f":1,"e1802073b03d27ed":1,"9dcc2f0bdb05a757":1,"a80d27509db7ed27":1,"def0ad0d8a47ceb2":1,"da83889ed1d4986a":1,"15a899b8ebfb7e61":1,"7a0f88862385ca3d":1,"4e4f4e5625e44b06":1,"cb0b61d73dbf9746":1,"68a4e954bf7de11c":1,"bbf97def5c01a122":1,"4c54460fac3ddc07":1,"c09fff4c2fd65521":1,"21687564884130c3":1,"95993f91d7a053cc":1,"7ab507d77627fe0f":1,"51903332419f9897":1,"2ebe17a0c94c9132":1,"a865fba41140db0b":1,"2818218450e877c5":1,"37208c7988e7d03d":1,"724c89ede8d00f1b":1,"3cabd5e299dd4927":1,"6c3de52fb1758d08":1,"03a8763df10f3b12":1,"df84fce02091d0cb":1,"e8542c2289e6802e":1,"698d1071095743ec":1,"5d69369d1aab4954":1,"f0ccde22b8bf6ba9":1,"dafd07485dc5d3b3":1,"b602625c628e81c2":1,"bb0554af23b6cbc5":1,"7758d3959ba7f765":1,"fb73c116b25a9be8":1,"8dcdbf5fdb0cf61e":1,"4eb7672bd37b193d":1,"083dab232fe350a3":1,"4c9fa52705a32027":1,"1b50e7612da024e5":1,"a91cbe23ad0045e9":1,"17c3d2245a638eb9":1,"e3caa568ca224e03":1,"e62dba938b163dc2":1,"9b45884d00a7e291":1,"588f556b9937afb9":1,"3b7f9d33ff275dee":1,"74db76c363057eb7":1,"8aa699a866b3b5a0":1,"5d0c2724a244ac2f":1,"ee900fe97f8325f7":1,"be943ba4deaa5e55":1,"3ca16756ce392fb7":1,"ff31282dc14094ec":1,"22dd7bfab3653ddd":1,"2db8ece5a4778510":1,"eeb5fe6189b4d515":1,"8e133c5258336ec2":1,"40b84af01b7741da":1}}],"target":{"queue":{"server":"default","layout":"plain","name":"parked","bins":{"waiting":[{"key":"cGFya2Vk","kind":"list","head":"right"}],"dead":[{"key":"cGFya2VkOmRlYWQ=","kind":"list","head":"right","head_assumed":true,"may_rotate":true}],"parked":[{"key":"cWRlY2s6ezIxOTF9OnBhcmtlZDpwbGFpbjpwYXJrZWQ=","kind":"list","head":"left"}]},"configured":true,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"It is in the config.","pop_source":"config"},"state":"parked"},"idle":60.0}','{"batch":2,"stamp":"ac2ef99cda86","position":2,"changed":60,"trims":1,"run_id":"156c6dc0c7057b38d2d115503431b5eefd66e9a3","finished":true,"closed":true}',0,'514-7eb1ed2c0abab9ed',1.79878615882627606392e+09,NULL,NULL,NULL,'0c89a3abb28f20e6',NULL,NULL,0,'156c6dc0c7057b38d2d115503431b5eefd66e9a3',1.79878975382627606392e+09,'parked',0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "operations" VALUES('375b8e753801','375b8e753801','d38c0c99de589a9c','5c6e219fde7953aa','default','plain','paced','532e2eed95296741','dead','requeue','Requeue 60 dead letters, at 20 a second','tester',1.79878615395655584335e+09,NULL,'running',60,8,0,0,NULL,'{"action":"requeue","queue":{"server":"default","layout":"plain","name":"paced","bins":{"waiting":[{"key":"cGFjZWQ=","kind":"list","head":"right"}],"dead":[{"key":"cGFjZWQ6ZGVhZA==","kind":"list","head":"right","head_assumed":true,"may_rotate":true}]},"configured":true,"seen":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"It is in the config.","pop_source":"config"},"state":"dead","total":60,"each":12,"strategy":"pick","key_ranges":[{"part":0,"span":{"count":60,"size":12,"marker":"55fb512ae346957fe1802073b03d27ed9dcc2f0bdb05a757a80d27509db7ed27def0ad0d8a47ceb2da83889ed1d4986a15a899b8ebfb7e617a0f88862385ca3d","arrivals":0,"length":60,"mean":12},"newest":{"55fb512ae346957f":1,"e1802073b03d27ed":1,"9dcc2f0bdb05a757":1,"a80d27509db7ed27":1,"def0ad0d8a47ceb2":1,"da83889ed1d4986a":1,"15a899b8ebfb7e61":1,"7a0f88862385ca3d":1,"4e4f4e5625e44b06":1,"cb0b61d73dbf9746":1,"68a4e954bf7de11c":1,"bbf97def5c01a122":1,"4c54460fac3ddc07":1,"c09fff4c2fd65521":1,"21687564884130c3":1,"95993f91d7a053cc":1,"7ab507d77627fe0f":1,"51903332419f9897":1,"2ebe17a0c94c9132":1,"a865fba41140db0b":1,"2818218450e877c5":1,"37208c7988e7d03d":1,"724c89ede8d00f1b":1,"3cabd5e299dd4927":1,"6c3de52fb1758d08":1,"03a8763df10f3b12":1,"df84fce02091d0cb":1,"e8542c2289e6802e":1,"698d1071095743ec":1,"5d69369d1aab4954":1,"f0ccde22b8bf6ba9":1,"dafd07485dc5d3b3":1,"b602625c628e81c2":1,"bb0554af23b6cbc5":1,"7758d3959ba7f765":1,"fb73c116b25a9be8":1,"8dcdbf5fdb0cf61e":1,"4eb7672bd37b193d":1,"083dab232fe350a3":1,"4c9fa52705a32027":1,"1b50e7612da024e5":1,"a91cbe23ad0045e9":1,"17c3d2245a638eb9":1,"e3caa568ca224e03":1,"e62dba938b163dc2":1,"9b45884d00a7e291":1,"588f556b9937afb9":1,"3b7f9d33ff275dee":1,"74db76c363057eb7":1,"8aa699a866b3b5a0":1,"5d0c2724a244ac2f":1,"ee900fe97f8325f7":1,"be943ba4deaa5e55":1,"3ca16756ce392fb7":1,"ff31282dc14094ec":1,"22dd7bfab3653ddd":1,"2db8ece5a4778510":1,"eeb5fe6189b4d515":1,"8e133c5258336ec2":1,"40b84af01b7741da":1}}],"target":{"queue":{"server":"default","layout":"plain","name":"paced","bins":{"waiting":[{"key":"cGFjZWQ=","kind":"list","head":"right"}],"dead":[{"key":"cGFjZWQ6ZGVhZA==","kind":"list","head":"right","head_assumed":true,"may_rotate":true}]},"configured":true,"seen":false,"refusals":{"claim":"only a stream''s entries can be claimed"},"evidence":"It is in the config.","pop_source":"config"},"state":"waiting"},"rate":20.0,"stop_if_failing":true,"idle":60.0,"keeps_copy":true,"dead_before":60}','{"batch":4,"stamp":"b2684a6f76b1","position":1,"span":{"count":52,"size":12,"marker":"55fb512ae346957fe1802073b03d27ed9dcc2f0bdb05a757a80d27509db7ed27def0ad0d8a47ceb2da83889ed1d4986a15a899b8ebfb7e617a0f88862385ca3d","arrivals":0,"length":52,"reach":5000,"mean":12},"changed":8,"trims":4,"run_id":"156c6dc0c7057b38d2d115503431b5eefd66e9a3"}',0,'514-7eb1ed2c0abab9ed',1.79878615458666276932e+09,NULL,NULL,NULL,'532e2eed95296741',2,0,NULL,NULL,NULL,'waiting',0,NULL,NULL,NULL,1,'{"waiting":2,"began_at":1798786153.9895144,"busy_at":1798786154.1985614}',NULL);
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
INSERT INTO "revisions" VALUES('5c6e219fde7953aa','302516deeac3a64e');
INSERT INTO "revisions" VALUES('5c6e219fde7953aa/findings','302516deeac3a64e');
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
INSERT INTO "samples" VALUES('5c6e219fde7953aa','ad9a07201ca41202',1.79878615294883203506e+09,X'7801758DCD0E82301006DF65CFC494FA03F4558C212B5D6A03B658BA1A4378779778F1E27166BFEC2C80194C593575559FCAA3DE3587BADEEB025C8CB6FD737B3031B573C63C83392F30537A520203967AE431430123BE23CB679846F44144C03B6DC8C99115F656086D83AAD2AAECF0506AA5C57731F4DE719291C98969331CB6D0022FF4D907074615924259A8B5802B76C318BF96C34C14DA81DEBFAD294E82C9BB5B86F5B27E0081974B3B');
INSERT INTO "samples" VALUES('5c6e219fde7953aa','1ecc72b50b0d0fe2',1.79878615326281809807e+09,X'78017590D152C4200C45FF25CF8C03DD6E8BFD1567A79342CA325BA152D0593BFD7783FAA2A36FC9B924F7861D30C3A0FA47DDEB4E9D4F0F4DD768A505B818EDF88FF652A8D0B865CC1B0C4F3B6C945E29C10096662C4B06010BDE63E1CDB02EE8038380CFC46DA2CF61CBC45BEE1519D337D3594ED2CA991AE62686D9BB9288F59C0A555242B5DAE10D7DF6C1C1D049C16EC84FE4216042735BE237BE32FECA65BDA3AD8668E5A45B9CA59AFABE5516D965F3EF9CA7AB45305CFDFA82569E58220A7F29C7454009551D6F74FF79D51AD70ABCBB66382EC7070BA468E3');
INSERT INTO "samples" VALUES('5c6e219fde7953aa','0c89a3abb28f20e6',1.79878615382467126846e+09,X'7801758D410E82301045EF32EBC614D0527B1563C840076CC0164BAB3184BB3B44B7EEE6BF79F97F054C608AFAAC6BAD8A5375D0E551D545256008C136FF9E8F4C999A25615AC05C5658283E2982014B3DE629818009DF217337CC133ACFC0E39DF6887124CBD9594EB2D367ACB06D4BDD979214F32EF8DE0D39B26452CCB493ECF7A1155EE892F3031829780AD9E0E3D76894DC04B4D88D53F81A73987922BAE19660BB6E1F082F47D7');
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
INSERT INTO "trace_cursors" VALUES('5c6e219fde7953aa','1ecc72b50b0d0fe2',1,'{"at":1798786153.1500258,"dead":60,"changed":{"3180d71df7d3":0},"run_ids":["156c6dc0c7057b38d2d115503431b5eefd66e9a3"],"caps":{"calls":[0,0,0,0]},"trims":{"3180d71df7d3":0}}');
INSERT INTO "trace_cursors" VALUES('5c6e219fde7953aa','0c89a3abb28f20e6',1,'{"at":1798786153.4377072,"dead":60,"changed":{"fcea34a76b61":0},"run_ids":["156c6dc0c7057b38d2d115503431b5eefd66e9a3"],"caps":{"calls":[1,1,0,0]},"trims":{"fcea34a76b61":0}}');
INSERT INTO "trace_cursors" VALUES('5c6e219fde7953aa','532e2eed95296741',2,'{"at":1798786154.1985614,"dead":58,"changed":{"375b8e753801":2},"run_ids":["156c6dc0c7057b38d2d115503431b5eefd66e9a3"],"caps":{"length":2,"calls":[4,1,0,0]},"trims":{"375b8e753801":1}}');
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
CREATE INDEX ix_operations_started_at ON operations (started_at);
CREATE INDEX ix_operations_trash_until ON operations (trash_until);
CREATE INDEX ix_operations_status ON operations (status);
CREATE INDEX ix_operations_ended_at ON operations (ended_at);
CREATE INDEX ix_alerts_queue_id ON alerts (queue_id);
CREATE INDEX ix_alerts_fired_at ON alerts (fired_at);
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
CREATE INDEX ix_runs_at ON runs (at);
CREATE INDEX ix_runs_type ON runs (type_id, outcome, at);
CREATE INDEX ix_run_gaps_end_at ON run_gaps (end_at);
COMMIT;
