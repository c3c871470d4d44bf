-- One batch of a retry or a purge of the BullMQ queue `mail`, with qdeck's checks and writes and nothing else.
local retry, base, call = ARGV[1] == 'retry', 'bull:mail:', redis.call
local ids = retry and call('ZRANGE', base .. 'failed', 0, 499) or call('LRANGE', base .. 'wait', -500, -1)
if #ids == 0 then
  return 0
end
local keys, records = {}, {}
for _, ending in ipairs({':lock', ':dependencies', ':processed', ':failed', ':unsuccessful'}) do
  for at, id in ipairs(ids) do
    keys[at] = base .. id .. ending
  end
  assert(call('EXISTS', unpack(keys)) == 0)
end
for at, id in ipairs(ids) do
  local key = base .. id
  assert(call('HMGET', key, 'timestamp', 'parentKey', 'rjk', 'opts')[1])
  if retry then
    call('HDEL', key, 'finishedOn', 'processedOn', 'failedReason')
  else
    keys[at], records[at] = key, cmsgpack.pack({id, call('PTTL', key), call('DUMP', key)})
  end
  call('XADD', base .. 'events', 'MAXLEN', '~', '10000', '*', 'event', retry and 'waiting' or 'removed', 'jobId', id, 'prev', 'x')
end
if retry then
  call('LPUSH', base .. 'wait', unpack(ids))
  call('ZREM', base .. 'failed', unpack(ids))
else
  call('RPUSH', 'trash', unpack(records))
  call('UNLINK', unpack(keys))
  call('LTRIM', base .. 'wait', 0, -#ids - 1)
end
return #ids
