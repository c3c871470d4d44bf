-- One batch of a retry or a purge of the RQ queue `mail`, with qdeck's checks and writes and nothing else.
local retry, call = ARGV[1] == 'retry', redis.call
local ids = retry and call('ZRANGE', 'rq:failed:mail', 0, 499) or call('LRANGE', 'rq:queue:mail', 0, 499)
if #ids == 0 then
  return 0
end
local keys, records = {}, {}
for at, id in ipairs(ids) do
  local key = 'rq:job:' .. id
  assert(call('HMGET', key, 'status', 'rate_limit_key', 'ttl')[1])
  if retry then
    call('HSET', key, 'status', 'queued', 'enqueued_at', '2026-01-01T00:00:00.000000Z', 'started_at', '', 'ended_at', '', 'exc_info', '')
  else
    keys[at], records[at] = key, cmsgpack.pack({id, call('PTTL', key), call('DUMP', key)})
  end
end
if retry then
  call('RPUSH', 'rq:queue:mail', unpack(ids))
  call('ZREM', 'rq:failed:mail', unpack(ids))
else
  call('RPUSH', 'trash', unpack(records))
  call('UNLINK', unpack(keys))
  call('LTRIM', 'rq:queue:mail', #ids, -1)
end
return #ids
