-- Runs one batch of an operation, and writes its receipt in the same step.
-- KEYS[1]  the receipt; the other KEYS are all that the request names
-- ARGV[1]  the operation's progress as JSON, numbered and stamped for this batch
-- ARGV[2]  the request, as MessagePack
--   request.follows    the stamp of the batch before
--   request.turns      keys that say which operation is rotating a list
--   request.operation  this operation's id
--   request.persist    keys that must not expire while the operation runs
-- `work` returns how many messages it changed, or nil if the bin has moved and it wrote nothing.
-- It finds the progress's span as request.span too, and may set request.afterwards to run after all its writes.
-- The reply is {'done', receipt}, or one word that says why nothing was written.
--include checks

local function holds_turn(request, holder)
  return string.sub(holder, 1, #request.operation + 1) == request.operation .. ':'
end

local function run_batch(work)
  local progress, request = cjson.decode(ARGV[1]), cmsgpack.unpack(ARGV[2])
  -- Any other receipt means that this batch has run already, or that Redis has gone back in time.
  local last = cjson.decode(redis.call('GET', KEYS[1]) or '{"batch": 0}')
  if last.batch ~= progress.batch - 1 or (last.stamp or '') ~= request.follows then
    return {'diverged'}
  end
  for _, key in ipairs(request.turns) do
    local holder = redis.call('GET', key)
    if holder and not holds_turn(request, holder) then
      return {'busy'}
    end
  end
  check(request)
  progress.changed, progress.gone, progress.refused = progress.changed or 0, progress.gone or 0, progress.refused or 0
  request.span = progress.span
  local changed = work(request, progress)
  if not changed then
    return {'moved'}
  end
  progress.changed = progress.changed + changed
  for _, key in ipairs(request.persist) do
    redis.call('PERSIST', key)
  end
  if request.afterwards then
    request.afterwards(progress)
  end
  local receipt = cjson.encode(progress)
  redis.call('SET', KEYS[1], receipt)
  return {'done', receipt}
end
