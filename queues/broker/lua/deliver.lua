-- Runs the writes of a batch that was staged in another slot, once.
-- KEYS[1]      the set of tickets that have been delivered
-- job.ticket, job.writes   with no ticket, it only fails where a delivery would
-- Answers nil, having written nothing, if a member would merge with an equal one.

local job = cmsgpack.unpack(ARGV[2])
if job.ticket and redis.call('SISMEMBER', KEYS[1], job.ticket) == 1 then
  return 1
end
--include checks

if not job.ticket then
  -- A Redis at maxmemory refuses this, and so before anything has left its source.
  redis.call('SADD', KEYS[1], '')
  return redis.call('SREM', KEYS[1], '')
end
for _, write in ipairs(job.writes) do
  if write[1] == 'ZADD' and redis.call('ZSCORE', write[2], write[4]) then
    return nil
  end
end
-- The messages have left their source, so they must get in even if memory has run out since.
redis.call('SREM', KEYS[1], '')
for _, write in ipairs(job.writes) do
  redis.call(unpack(write))
end
return redis.call('SADD', KEYS[1], job.ticket)
