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
CREATE TABLE findings (
	server_id TEXT NOT NULL, 
	layout TEXT NOT NULL, 
	"key" BLOB NOT NULL, 
	shape TEXT NOT NULL, 
	seen_at DOUBLE NOT NULL, 
	PRIMARY KEY (server_id, layout, "key")
);
INSERT INTO "findings" VALUES('5c6e219fde7953aa','plain',X'7075726765643A64656164','list',1.79868913240491867065e+09);
INSERT INTO "findings" VALUES('5c6e219fde7953aa','plain',X'66696C74657265643A64656164','list',1.79868913244924402237e+09);
INSERT INTO "findings" VALUES('5c6e219fde7953aa','plain',X'7472696D6D65643A64656164','seconds',1.79868913247639656067e+09);
INSERT INTO "findings" VALUES('5c6e219fde7953aa','plain',X'756E646F696E673A64656164','list',1.7986891325489397049e+09);
INSERT INTO "findings" VALUES('5c6e219fde7953aa','plain',X'70616365643A64656164','list',1.79868913255851721764e+09);
INSERT INTO "findings" VALUES('5c6e219fde7953aa','plain',X'7369667465643A64656164','list',1.7986891335962934494e+09);
CREATE TABLE followed (
	id TEXT NOT NULL, 
	operation_id TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "followed" VALUES('875d444089cbc2c4','42e6ca6e544c',1.79868913257297468185e+09,'b40b84af01b7741da b8e133c5258336ec2 beeb5fe6189b4d515 b2db8ece5a4778510 b22dd7bfab3653ddd');
INSERT INTO "followed" VALUES('bf46096374703c10','e49e98dacb88',1.79868913362407302856e+09,'b40b84af01b7741da b2db8ece5a4778510 b3ca16756ce392fb7 b5d0c2724a244ac2f b3b7f9d33ff275dee be62dba938b163dc2');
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
INSERT INTO "operations" VALUES('9fa1ed62b83e','9fa1ed62b83e','','5c6e219fde7953aa','default','plain','purged','ad9a07201ca41202','dead','export','Export dead letters','ann',1.79868913237279129028e+09,NULL,'done',60,60,0,0,NULL,'','{}',0,'10967-4bffaadb0faf895c',1.79868913639591050148e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "operations" VALUES('a9f685a7972e','a9f685a7972e','fc5e18b5691f4053','5c6e219fde7953aa','default','plain','purged','ad9a07201ca41202','dead','delete','Delete 60 dead letters','tester',1.79868913240880298615e+09,1.79868913242314076424e+09,'done',60,60,0,0,NULL,'{"action":"delete","queue":{"server":"default","layout":"plain","name":"purged","bins":{"waiting":[{"key":"cHVyZ2Vk","kind":"list","head":"right"}],"dead":[{"key":"cHVyZ2VkOmRlYWQ=","kind":"list","head":"right"}]},"configured":true,"seen":false,"refusals":{"claim":"only a stream''s entries can be claimed"}},"state":"dead","total":60,"each":12,"legs":[{"part":0,"span":{"count":60,"size":12,"anchor":"55fb512ae346957fe1802073b03d27ed9dcc2f0bdb05a757a80d27509db7ed27def0ad0d8a47ceb2da83889ed1d4986a15a899b8ebfb7e617a0f88862385ca3d","arrivals":0,"length":60,"landmarks":"4e4f4e5625e44b06cb0b61d73dbf974668a4e954bf7de11cbbf97def5c01a1224c54460fac3ddc07c09fff4c2fd6552121687564884130c395993f91d7a053cc7ab507d77627fe0f51903332419f98972ebe17a0c94c9132a865fba41140db0b2818218450e877c537208c7988e7d03d724c89ede8d00f1b3cabd5e299dd49276c3de52fb1758d0803a8763df10f3b12df84fce02091d0cbe8542c2289e6802e698d1071095743ec5d69369d1aab4954f0ccde22b8bf6ba9dafd07485dc5d3b3b602625c628e81c2bb0554af23b6cbc57758d3959ba7f765fb73c116b25a9be88dcdbf5fdb0cf61e4eb7672bd37b193d083dab232fe350a34c9fa52705a320271b50e7612da024e5a91cbe23ad0045e917c3d2245a638eb9e3caa568ca224e03e62dba938b163dc29b45884d00a7e291588f556b9937afb93b7f9d33ff275dee74db76c363057eb78aa699a866b3b5a05d0c2724a244ac2fee900fe97f8325f7be943ba4deaa5e553ca16756ce392fb7ff31282dc14094ec22dd7bfab3653ddd2db8ece5a4778510eeb5fe6189b4d5158e133c5258336ec240b84af01b7741dae1802073b03d27ed9dcc2f0bdb05a757a80d27509db7ed27def0ad0d8a47ceb2da83889ed1d4986a15a899b8ebfb7e617a0f88862385ca3d4e4f4e5625e44b06cb0b61d73dbf974668a4e954bf7de11cbbf97def5c01a1224c54460fac3ddc07c09fff4c2fd6552121687564884130c395993f91d7a053cc7ab507d77627fe0f51903332419f98972ebe17a0c94c9132a865fba41140db0b2818218450e877c537208c7988e7d03d724c89ede8d00f1b3cabd5e299dd49276c3de52fb1758d0803a8763df10f3b12df84fce02091d0cbe8542c2289e6802e698d1071095743ec5d69369d1aab4954f0ccde22b8bf6ba9dafd07485dc5d3b3b602625c628e81c2bb0554af23b6cbc57758d3959ba7f765fb73c116b25a9be88dcdbf5fdb0cf61e4eb7672bd37b193d083dab232fe350a34c9fa52705a320271b50e7612da024e5a91cbe23ad0045e917c3d2245a638eb9e3caa568ca224e03e62dba938b163dc29b45884d00a7e291588f556b9937afb93b7f9d33ff275dee74db76c363057eb78aa699a866b3b5a05d0c2724a244ac2fee900fe97f8325f7be943ba4deaa5e553ca16756ce392fb7ff31282dc14094ec22dd7bfab3653ddd2db8ece5a4778510eeb5fe6189b4d5158e133c5258336ec240b84af01b7741da"}}],"idle":60.0,"whole":true,"trash":true,"dead_before":60}','{"batch":1,"changed":60,"finished":true}',0,'10967-4bffaadb0faf895c',1.79868913640887331963e+09,4.95228913242314147949e+09,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "operations" VALUES('b3600baf42cb','b3600baf42cb','301b337d65a11c50','5c6e219fde7953aa','default','plain','filtered','1eafcb18a71aa454','dead','delete','Delete 20 dead letters, matching “smtp”','tester',1.79868913245756602287e+09,1.79868913247279524803e+09,'done',20,20,0,0,NULL,'{"action":"delete","queue":{"server":"default","layout":"plain","name":"filtered","bins":{"waiting":[{"key":"ZmlsdGVyZWQ=","kind":"list","head":"right"}],"dead":[{"key":"ZmlsdGVyZWQ6ZGVhZA==","kind":"list","head":"right"}]},"configured":true,"seen":false,"refusals":{"claim":"only a stream''s entries can be claimed"}},"state":"dead","total":20,"each":12,"legs":[{"part":0,"span":{"count":58,"size":12,"anchor":"9dcc2f0bdb05a757a80d27509db7ed27def0ad0d8a47ceb2da83889ed1d4986a15a899b8ebfb7e617a0f88862385ca3d4e4f4e5625e44b06cb0b61d73dbf9746","arrivals":2,"length":60,"landmarks":"40b84af01b7741da2db8ece5a47785103ca16756ce392fb75d0c2724a244ac2f3b7f9d33ff275deee62dba938b163dc2a91cbe23ad0045e9083dab232fe350a3fb73c116b25a9be8b602625c628e81c25d69369d1aab4954df84fce02091d0cb3cabd5e299dd49272818218450e877c551903332419f989721687564884130c3bbf97def5c01a1224e4f4e5625e44b06da83889ed1d4986a9dcc2f0bdb05a757"}}],"filter":{"match":"smtp"},"idle":60.0,"trash":true,"in_place":true,"dead_before":60}','{"batch":1,"leg":1,"changed":20,"finished":true}',0,'10967-4bffaadb0faf895c',1.79868913645764946938e+09,4.95228913247279548645e+09,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "operations" VALUES('f1ed7deac5e0','f1ed7deac5e0','9f7385b5896ec416','5c6e219fde7953aa','default','plain','trimmed','e1b2e830b571bcb4','dead','trim','Trim 50 dead letters','tester',1.79868913247986507416e+09,1.79868913248640179634e+09,'done',50,50,0,0,NULL,'{"action":"trim","queue":{"server":"default","layout":"plain","name":"trimmed","bins":{"waiting":[{"key":"dHJpbW1lZA==","kind":"list","head":"right"}],"dead":[{"key":"dHJpbW1lZDpkZWFk","kind":"zset","head":"left","scores":"seconds"}]},"configured":true,"seen":false,"refusals":{"claim":"only a stream''s entries can be claimed"}},"state":"dead","total":50,"each":18,"legs":[{"part":0,"span":{"count":50,"size":18,"low":{"score":"-inf","member":""},"high":{"score":"1700000050","member":""}}}],"idle":60.0,"trash":true,"dead_before":60}','{"batch":1,"leg":1,"changed":50,"finished":true}',0,'10967-4bffaadb0faf895c',1.79868913647994184494e+09,4.9522891324864025116e+09,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "operations" VALUES('41488d21ab1a','41488d21ab1a','4a7e1bff8d189269','5c6e219fde7953aa','default','plain','undoing','f92cf34fa030e363','dead','trim','Trim 50 dead letters','tester',1.79868913255234575272e+09,1.79868913255584740639e+09,'done',50,50,0,0,NULL,'{"action":"trim","queue":{"server":"default","layout":"plain","name":"undoing","bins":{"waiting":[{"key":"dW5kb2luZw==","kind":"list","head":"right"}],"dead":[{"key":"dW5kb2luZzpkZWFk","kind":"list","head":"right"}]},"configured":true,"seen":false,"refusals":{"claim":"only a stream''s entries can be claimed"}},"state":"dead","total":50,"each":12,"legs":[{"part":0,"span":{"count":50,"size":12,"anchor":"55fb512ae346957fe1802073b03d27ed9dcc2f0bdb05a757a80d27509db7ed27def0ad0d8a47ceb2da83889ed1d4986a15a899b8ebfb7e617a0f88862385ca3d","arrivals":0,"length":60,"landmarks":"4e4f4e5625e44b06cb0b61d73dbf974668a4e954bf7de11cbbf97def5c01a1224c54460fac3ddc07c09fff4c2fd6552121687564884130c395993f91d7a053cc7ab507d77627fe0f51903332419f98972ebe17a0c94c9132a865fba41140db0b2818218450e877c537208c7988e7d03d724c89ede8d00f1b3cabd5e299dd49276c3de52fb1758d0803a8763df10f3b12df84fce02091d0cbe8542c2289e6802e698d1071095743ec5d69369d1aab4954f0ccde22b8bf6ba9dafd07485dc5d3b3b602625c628e81c2bb0554af23b6cbc57758d3959ba7f765fb73c116b25a9be88dcdbf5fdb0cf61e4eb7672bd37b193d083dab232fe350a34c9fa52705a320271b50e7612da024e5a91cbe23ad0045e917c3d2245a638eb9e3caa568ca224e03e62dba938b163dc29b45884d00a7e291588f556b9937afb93b7f9d33ff275dee74db76c363057eb78aa699a866b3b5a05d0c2724a244ac2fee900fe97f8325f7be943ba4deaa5e553ca16756ce392fb7ff31282dc14094ec22dd7bfab3653ddd2db8ece5a4778510eeb5fe6189b4d5158e133c5258336ec240b84af01b7741dae1802073b03d27ed9dcc2f0bdb05a757a80d27509db7ed27def0ad0d8a47ceb2da83889ed1d4986a15a899b8ebfb7e617a0f88862385ca3d4e4f4e5625e44b06cb0b61d73dbf974668a4e954bf7de11cbbf97def5c01a1224c54460fac3ddc07c09fff4c2fd6552121687564884130c395993f91d7a053cc7ab507d77627fe0f51903332419f98972ebe17a0c94c9132a865fba41140db0b2818218450e877c537208c7988e7d03d724c89ede8d00f1b3cabd5e299dd49276c3de52fb1758d0803a8763df10f3b12df84fce02091d0cbe8542c2289e6802e698d1071095743ec5d69369d1aab4954f0ccde22b8bf6ba9dafd07485dc5d3b3b602625c628e81c2bb0554af23b6cbc57758d3959ba7f765fb73c116b25a9be88dcdbf5fdb0cf61e4eb7672bd37b193d083dab232fe350a34c9fa52705a320271b50e7612da024e5a91cbe23ad0045e917c3d2245a638eb9e3caa568ca224e03e62dba938b163dc29b45884d00a7e291588f556b9937afb93b7f9d33ff275dee74db76c363057eb78aa699a866b3b5a05d0c2724a244ac2fee900fe97f8325f7be943ba4deaa5e553ca16756ce392fb7ff31282dc14094ec22dd7bfab3653ddd2db8ece5a4778510eeb5fe6189b4d5158e133c5258336ec240b84af01b7741da"}}],"idle":60.0,"backward":true,"trash":true,"in_place":true,"dead_before":60}','{"batch":1,"leg":1,"changed":50,"finished":true}',0,'10967-4bffaadb0faf895c',1.79868913655243444443e+09,4.95228913255584812164e+09,'8ffe76789cc4',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "operations" VALUES('42e6ca6e544c','42e6ca6e544c','77b1699565468db3','5c6e219fde7953aa','default','plain','paced','532e2eed95296741','dead','requeue','Requeue 60 dead letters, at 50 a second','ann',1.79868913256830358505e+09,NULL,'running',60,20,0,0,NULL,'{"action":"requeue","queue":{"server":"default","layout":"plain","name":"paced","bins":{"waiting":[{"key":"cGFjZWQ=","kind":"list","head":"right"}],"dead":[{"key":"cGFjZWQ6ZGVhZA==","kind":"list","head":"right"}]},"configured":true,"seen":false,"refusals":{"claim":"only a stream''s entries can be claimed"}},"state":"dead","total":60,"each":12,"legs":[{"part":0,"span":{"count":60,"size":12,"anchor":"55fb512ae346957fe1802073b03d27ed9dcc2f0bdb05a757a80d27509db7ed27def0ad0d8a47ceb2da83889ed1d4986a15a899b8ebfb7e617a0f88862385ca3d","arrivals":0,"length":60,"landmarks":"4e4f4e5625e44b06cb0b61d73dbf974668a4e954bf7de11cbbf97def5c01a1224c54460fac3ddc07c09fff4c2fd6552121687564884130c395993f91d7a053cc7ab507d77627fe0f51903332419f98972ebe17a0c94c9132a865fba41140db0b2818218450e877c537208c7988e7d03d724c89ede8d00f1b3cabd5e299dd49276c3de52fb1758d0803a8763df10f3b12df84fce02091d0cbe8542c2289e6802e698d1071095743ec5d69369d1aab4954f0ccde22b8bf6ba9dafd07485dc5d3b3b602625c628e81c2bb0554af23b6cbc57758d3959ba7f765fb73c116b25a9be88dcdbf5fdb0cf61e4eb7672bd37b193d083dab232fe350a34c9fa52705a320271b50e7612da024e5a91cbe23ad0045e917c3d2245a638eb9e3caa568ca224e03e62dba938b163dc29b45884d00a7e291588f556b9937afb93b7f9d33ff275dee74db76c363057eb78aa699a866b3b5a05d0c2724a244ac2fee900fe97f8325f7be943ba4deaa5e553ca16756ce392fb7ff31282dc14094ec22dd7bfab3653ddd2db8ece5a4778510eeb5fe6189b4d5158e133c5258336ec240b84af01b7741dae1802073b03d27ed9dcc2f0bdb05a757a80d27509db7ed27def0ad0d8a47ceb2da83889ed1d4986a15a899b8ebfb7e617a0f88862385ca3d4e4f4e5625e44b06cb0b61d73dbf974668a4e954bf7de11cbbf97def5c01a1224c54460fac3ddc07c09fff4c2fd6552121687564884130c395993f91d7a053cc7ab507d77627fe0f51903332419f98972ebe17a0c94c9132a865fba41140db0b2818218450e877c537208c7988e7d03d724c89ede8d00f1b3cabd5e299dd49276c3de52fb1758d0803a8763df10f3b12df84fce02091d0cbe8542c2289e6802e698d1071095743ec5d69369d1aab4954f0ccde22b8bf6ba9dafd07485dc5d3b3b602625c628e81c2bb0554af23b6cbc57758d3959ba7f765fb73c116b25a9be88dcdbf5fdb0cf61e4eb7672bd37b193d083dab232fe350a34c9fa52705a320271b50e7612da024e5a91cbe23ad0045e917c3d2245a638eb9e3caa568ca224e03e62dba938b163dc29b45884d00a7e291588f556b9937afb93b7f9d33ff275dee74db76c363057eb78aa699a866b3b5a05d0c2724a244ac2fee900fe97f8325f7be943ba4deaa5e553ca16756ce392fb7ff31282dc14094ec22dd7bfab3653ddd2db8ece5a4778510eeb5fe6189b4d5158e133c5258336ec240b84af01b7741da"}}],"target":{"queue":{"server":"default","layout":"plain","name":"paced","bins":{"waiting":[{"key":"cGFjZWQ=","kind":"list","head":"right"}],"dead":[{"key":"cGFjZWQ6ZGVhZA==","kind":"list","head":"right"}]},"configured":true,"seen":false,"refusals":{"claim":"only a stream''s entries can be claimed"}},"state":"waiting"},"rate":50.0,"idle":60.0,"dead_before":60}','{"batch":4,"leg":1,"span":{"count":40,"size":7,"anchor":"55fb512ae346957fe1802073b03d27ed9dcc2f0bdb05a757a80d27509db7ed27def0ad0d8a47ceb2da83889ed1d4986a15a899b8ebfb7e617a0f88862385ca3d","arrivals":0,"length":40,"landmarks":"4e4f4e5625e44b06cb0b61d73dbf974668a4e954bf7de11cbbf97def5c01a1224c54460fac3ddc07c09fff4c2fd6552121687564884130c395993f91d7a053cc7ab507d77627fe0f51903332419f98972ebe17a0c94c9132a865fba41140db0b2818218450e877c537208c7988e7d03d724c89ede8d00f1b3cabd5e299dd49276c3de52fb1758d0803a8763df10f3b12df84fce02091d0cbe8542c2289e6802e698d1071095743ec5d69369d1aab4954f0ccde22b8bf6ba9dafd07485dc5d3b3b602625c628e81c2bb0554af23b6cbc57758d3959ba7f765fb73c116b25a9be88dcdbf5fdb0cf61e4eb7672bd37b193d083dab232fe350a34c9fa52705a320271b50e7612da024e5a91cbe23ad0045e917c3d2245a638eb9e3caa568ca224e03e62dba938b163dc29b45884d00a7e291588f556b9937afb93b7f9d33ff275dee74db76c363057eb78aa699a866b3b5a05d0c2724a244ac2fee900fe97f8325f7be943ba4deaa5e553ca16756ce392fb7ff31282dc14094ec22dd7bfab3653ddd2db8ece5a4778510eeb5fe6189b4d5158e133c5258336ec240b84af01b7741dae1802073b03d27ed9dcc2f0bdb05a757a80d27509db7ed27def0ad0d8a47ceb2da83889ed1d4986a15a899b8ebfb7e617a0f88862385ca3d4e4f4e5625e44b06cb0b61d73dbf974668a4e954bf7de11cbbf97def5c01a1224c54460fac3ddc07c09fff4c2fd6552121687564884130c395993f91d7a053cc7ab507d77627fe0f51903332419f98972ebe17a0c94c9132a865fba41140db0b2818218450e877c537208c7988e7d03d724c89ede8d00f1b3cabd5e299dd49276c3de52fb1758d0803a8763df10f3b12df84fce02091d0cbe8542c2289e6802e698d1071095743ec5d69369d1aab4954f0ccde22b8bf6ba9dafd07485dc5d3b3b602625c628e81c2bb0554af23b6cbc57758d3959ba7f765fb73c116b25a9be88dcdbf5fdb0cf61e4eb7672bd37b193d083dab232fe350a34c9fa52705a320271b50e7612da024e5a91cbe23ad0045e917c3d2245a638eb9e3caa568ca224e03e62dba938b163dc29b45884d00a7e291588f556b9937afb93b7f9d33ff275dee74db76c363057eb78aa699a866b3b5a05d0c2724a244ac2fee900fe97f8325f7be943ba4deaa5e553ca16756ce392fb7ff31282dc14094ec22dd7bfab3653ddd2db8ece5a4778510eeb5fe6189b4d5158e133c5258336ec240b84af01b7741da"},"changed":20}',0,'10967-4bffaadb0faf895c',1.7986891365684132576e+09,NULL,NULL,NULL,'532e2eed95296741',NULL,NULL,NULL);
INSERT INTO "operations" VALUES('8ffe76789cc4','8ffe76789cc4','','5c6e219fde7953aa','default','plain','undoing','f92cf34fa030e363','dead','undo','Restore 50 dead letters','ann',1.79868913307796525955e+09,NULL,'running',50,0,0,0,NULL,'{"action":"undo","queue":{"server":"default","layout":"plain","name":"undoing","bins":{"waiting":[{"key":"dW5kb2luZw==","kind":"list","head":"right"}],"dead":[{"key":"dW5kb2luZzpkZWFk","kind":"list","head":"right"}]},"configured":true,"seen":false,"refusals":{"claim":"only a stream''s entries can be claimed"}},"state":"dead","total":50,"legs":[{"part":1,"span":{"count":50,"size":39,"anchor":"2aeff9959b2015de101bfb443252f6a7c58d0d0ec70a3ad8ce8963de436f3786b6cb03c2bb779144c4e035af80f931363b71254b87d880eb0d56871a79a6ac8d","arrivals":0,"length":50}}],"in_place":true}','{}',0,'10967-4bffaadb0faf895c',1.79868913707803416252e+09,NULL,NULL,'41488d21ab1a',NULL,NULL,NULL,NULL);
INSERT INTO "operations" VALUES('e49e98dacb88','e49e98dacb88','ea2465a6ff5f7443','5c6e219fde7953aa','default','plain','sifted','540438e9a0eebf7f','dead','requeue','Requeue 20 dead letters, matching “smtp”','ann',1.79868913360274767876e+09,NULL,'running',20,0,0,0,NULL,'{"action":"requeue","queue":{"server":"default","layout":"plain","name":"sifted","bins":{"waiting":[{"key":"c2lmdGVk","kind":"list","head":"right"}],"dead":[{"key":"c2lmdGVkOmRlYWQ=","kind":"list","head":"right"}]},"configured":true,"seen":false,"refusals":{"claim":"only a stream''s entries can be claimed"}},"state":"dead","total":20,"each":12,"legs":[{"part":0,"span":{"count":58,"size":12,"anchor":"9dcc2f0bdb05a757a80d27509db7ed27def0ad0d8a47ceb2da83889ed1d4986a15a899b8ebfb7e617a0f88862385ca3d4e4f4e5625e44b06cb0b61d73dbf9746","arrivals":2,"length":60,"landmarks":"2818218450e877c551903332419f989721687564884130c3bbf97def5c01a1224e4f4e5625e44b06da83889ed1d4986a9dcc2f0bdb05a757"}}],"filter":{"match":"smtp"},"target":{"queue":{"server":"default","layout":"plain","name":"sifted","bins":{"waiting":[{"key":"c2lmdGVk","kind":"list","head":"right"}],"dead":[{"key":"c2lmdGVkOmRlYWQ=","kind":"list","head":"right"}]},"configured":true,"seen":false,"refusals":{"claim":"only a stream''s entries can be claimed"}},"state":"waiting"},"idle":60.0,"sift":true,"dead_before":60}','{}',0,'10967-4bffaadb0faf895c',1.79868913760284209251e+09,NULL,NULL,NULL,'540438e9a0eebf7f',NULL,NULL,NULL);
CREATE TABLE revisions (
	server_id TEXT NOT NULL, 
	stamp TEXT NOT NULL, 
	PRIMARY KEY (server_id)
);
INSERT INTO "revisions" VALUES('5c6e219fde7953aa','29c9e1fd9cd2da71');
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
INSERT INTO "samples" VALUES('5c6e219fde7953aa','ad9a07201ca41202',1.79868913241435098648e+09,X'7801758ED10EC2200C45FFA5CFC4004EB7F12BC6980A1D212218063366D9BFDBC5671FCF697B6F57C00A46F5E3701E4675D4874E75C79312E07376B73FB342E842F23398CB0A3395850A187034618B150444FCE4C6B1F08A18128B844FDAB1154F8E3938267423CA5E4B65B1535A6AF636A729F85678C9D4D248002DC151E2AC1FDADC52E5DE15DE182AFF00460A6E463E909B803BDA47CCBBDDAEDB1790294308');
INSERT INTO "samples" VALUES('5c6e219fde7953aa','1eafcb18a71aa454',1.7986891324712407589e+09,X'7801758ED10EC2200C45FFA5CFC40C45C7F815634C0765212218063366D9BFDBC5671FCF697B6F57C00A46F683BEE8419E8E07D5CBA3EAB480296777FF372C842EA46906735D61A6B25001038E3CB6584140C44F6E1C0CAF8821B148F824461F62A5428E4D70CC92D0DB516AEC25A23A2BF636271FA6B62F995A1A09A025384A9CF6439B5BAADCBCC21B43E52FC07482BB910F54B70918D13E62DEF576DBBE03744511');
INSERT INTO "samples" VALUES('5c6e219fde7953aa','e1b2e830b571bcb4',1.7986891324851231575e+09,X'7801758ED10EC2200C45FFA5CFC40CB639E4578C3105BA85B88161306396FDBB353EFB784EDB7BBB03163072B8E8B3BEC8569D3ADD4BD52A01534AFEFE6F98097D88D30AE6BAC34A79A30C063C8D58E70202667CA7CAC1F09C3144161117622C392C0B7916C13392B48A74DBD87E90D6D98EBD4B710C53CDBC644AAE2480B6E02972D80F5DAAB170F10E2F0C859F00D308AE463E90CD21C0A27BCCE9AB8FDBF101A56A4480');
INSERT INTO "samples" VALUES('5c6e219fde7953aa','f92cf34fa030e363',1.79868913255499887466e+09,X'7801758DC10EC2201044FF65CFC4D0D2D6D25F31C6ACB034440443A1C634FD77B7F1EC71DE64DE6C8005A6E6ACC761D48D6A4F7DDF693D6A01734AF6F6AFCC84D6C77981E9B2C14279A50C13587258430101013FA9B2185E017D6410F1491C6BB489770CBCE5E8746B9CEA1C4A25490D8AB949D1F9B966E2BEE44A0268F59622CB7ED1A41A0B1F6FF0465F0ED924055F230F1AB90BB8A3798474E0FDBA7F01BD8E448A');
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
CREATE INDEX ix_operations_status ON operations (status);
CREATE INDEX ix_operations_ended_at ON operations (ended_at);
CREATE INDEX ix_operations_trash_until ON operations (trash_until);
CREATE INDEX ix_alerts_fired_at ON alerts (fired_at);
CREATE INDEX ix_alerts_queue_id ON alerts (queue_id);
CREATE INDEX ix_notices_status ON notices (status);
CREATE INDEX ix_notices_at ON notices (at);
CREATE INDEX ix_followed_operation_id ON followed (operation_id);
COMMIT;
