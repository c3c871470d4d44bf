-- The last batch of every operation. Its receipt keeps any batch that is still on its way from running.
-- request.expire    {key, seconds}: each gets that time to live, unless it has one
-- request.turn_key  a turn that this operation may still hold
--include batch

return run_batch(function(request, progress)
  ignore_memory_limit(request)
  for _, each in ipairs(request.expire) do
    if redis.call('PTTL', each.key) == -1 then
      redis.call('EXPIRE', each.key, each.seconds)
    end
  end
  if request.turn_key and holds_turn(request, redis.call('GET', request.turn_key) or '') then
    redis.call('UNLINK', request.turn_key)
  end
  progress.closed = true
  return 0
end)
