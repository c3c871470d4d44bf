-- What every writing script starts with.
-- KEYS[1]  the operation's receipt; the other KEYS are all that the job names
-- ARGV[1]  the operation's progress as JSON, numbered for this batch
-- ARGV[2]  the job, as MessagePack
-- A script answers with the new progress, or with nil if the bin has moved and nothing was written.

local progress = cjson.decode(ARGV[1])
local job = cmsgpack.unpack(ARGV[2])

-- A batch that has already run is answered from its receipt, so it is safe to send twice.
local receipt = redis.call('GET', KEYS[1])
if receipt and cjson.decode(receipt).batch >= progress.batch then
  return receipt
end

--include checks

-- At maxmemory Redis refuses a script whose first write could add data, and no later write.
local function begin_freeing()
  redis.call('UNLINK', KEYS[1])
end

local function commit(changed)
  progress.changed = (progress.changed or 0) + changed
  if job.trash then
    redis.call('EXPIRE', job.trash, job.trash_ttl)
  end
  local text = cjson.encode(progress)
  redis.call('SET', KEYS[1], text, 'EX', job.receipt_ttl)
  return text
end
