-- Runs the writes of a batch that was staged in another slot of a Cluster, once.
-- KEYS[1]  the target's own receipt; ARGV[2] the request
-- request.follows  what that receipt must be, or false for none; request.receipt is what it becomes
-- request.writes   with none, it only fails where a delivery would
-- The reply is 'done', or one word that says why nothing was written.
--include checks
--include changes

local request = cmsgpack.unpack(ARGV[2])
if redis.call('GET', KEYS[1]) ~= request.follows then
  return 'diverged'
end
check(request)
if request.writes then
  for _, write in ipairs(request.writes) do
    if write[1] == 'ZADD' and redis.call('ZSCORE', write[2], write[4]) then
      return 'merge'
    end
  end
  -- The messages have left their source, so they must get in even if memory has run out since.
  ignore_memory_limit(request)
  run_writes(request.writes)
end
redis.call('SET', KEYS[1], request.receipt)
return 'done'
